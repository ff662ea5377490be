//! An MCP client over stdio.

use std::cell::Cell;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::Reply;
use crate::events::items;
use crate::patience;
use crate::process::{Process, Transcript};

pub struct Client {
    pub process: Process,
    last_id: Cell<u64>,
}

impl Client {
    pub fn spawn(command: &mut Command, transcript: &Transcript) -> Result<Self> {
        Ok(Self { process: Process::spawn("mcp", command, transcript)?, last_id: Cell::new(0) })
    }

    pub fn initialize(&self, revision: &str) -> Result<Value> {
        let client = json!({"name": "conformance", "version": env!("CARGO_PKG_VERSION")});
        let offer = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
        let answer = self.request("initialize", offer)?;
        self.notify("notifications/initialized", json!({}))?;
        Ok(answer)
    }

    pub fn notify(&self, method: &str, params: Value) -> Result<()> {
        self.process.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}))
    }

    fn begin_request(&self, method: &str, params: Value) -> Result<u64> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        self.process.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        Ok(id)
    }

    fn result(&self, id: u64) -> Result<Value> {
        let events = &self.process.events;
        let mut answer =
            events.find(patience::call(), &json!({"id": id})).context("the server did not answer")?;
        let noise = events.read(|lines| lines.iter().find(|line| line["jsonrpc"] != "2.0").cloned());
        ensure!(noise.is_none(), "stdout carries something other than JSON-RPC: {noise:?}");
        if let Some(error) = answer.get("error") {
            bail!("JSON-RPC error {error}");
        }
        Ok(answer["result"].take())
    }

    pub fn request(&self, method: &str, params: Value) -> Result<Value> {
        self.result(self.begin_request(method, params)?)
    }

    pub fn tools(&self) -> Result<Vec<Value>> {
        Ok(items(&self.request("tools/list", json!({}))?["tools"]).to_vec())
    }

    /// Sends a call without waiting, and returns its id.
    pub fn begin(&self, tool: &str, arguments: Value) -> Result<u64> {
        self.begin_request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn reply(&self, id: u64) -> Result<Reply> {
        Reply::parse(&self.result(id)?)
    }

    pub fn attempt(&self, tool: &str, arguments: Value) -> Result<Reply> {
        let call = format!("{tool} {:.200}", arguments.to_string());
        self.reply(self.begin(tool, arguments)?).map(|reply| reply.answering(&call)).context(call)
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Result<Reply> {
        self.attempt(tool, arguments)?.succeeded()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.process.close_stdin();
        // Whatever has not left by then is stopped with the process.
        let _ = self.process.wait(patience::seconds(2));
    }
}
