//! `serve --http`, and requests to it with every header under the scenario's control.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::OpenOptionsExt;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Reply;
use crate::patience;
use crate::process::Process;
use crate::stage::Stage;

const STATELESS: &str = "2026-07-28";

pub struct Server {
    pub process: Rc<Process>,
    pub address: String,
    pub token: String,
}

/// A request whose answer has not been read. Dropping it closes the connection.
pub struct Pending(TcpStream);

pub struct Answer {
    pub status: u16,
    head: String,
    pub body: String,
}

pub type Headers = Vec<(&'static str, String)>;

/// Writes a token that nobody else knows, and returns it with its file.
pub fn new_token(stage: &Stage, name: &str) -> Result<(String, String)> {
    let mut random = [0; 16];
    std::fs::File::open("/dev/urandom")?.read_exact(&mut random)?;
    let (token, path) = (format!("{:032x}", u128::from_ne_bytes(random)), stage.path(name));
    writeln!(std::fs::File::options().create_new(true).write(true).mode(0o600).open(&path)?, "{token}")?;
    Ok((token, path.display().to_string()))
}

/// Starts a command that prints where its viewer is, and returns that link.
pub fn start_serving(stage: &Stage, arguments: &[&str]) -> Result<(Rc<Process>, String)> {
    let process = stage
        .start_application("server", stage.program.command(arguments).args(["--http", "0", "--json"]))?;
    let ready =
        process.events.find(patience::call(), &json!({"ok": true})).context("the server did not start")?;
    Ok((process, ready["viewer"].as_str().context("it printed no link")?.into()))
}

impl Server {
    pub fn start(stage: &Stage, more: &[&str]) -> Result<Self> {
        let (token, file) = new_token(stage, "token")?;
        let (process, link) = start_serving(stage, &[&["serve", "--token-file", &file], more].concat())?;
        Ok(Self { process, address: link.trim_start_matches("http://").trim_end_matches('/').into(), token })
    }

    /// `headers` replace the usual ones, and an empty value leaves one out.
    pub fn send(&self, target: &str, headers: &[(&str, String)], body: &str) -> Result<Pending> {
        let usual = [
            ("Host", self.address.clone()),
            ("Authorization", format!("Bearer {}", self.token)),
            ("Accept", "application/json, text/event-stream".into()),
            ("Content-Type", "application/json".into()),
            ("Content-Length", body.len().to_string()),
        ];
        let kept = usual.iter().filter(|(name, _)| headers.iter().all(|(other, _)| other != name));
        let lines = kept.chain(headers).filter(|(_, value)| !value.is_empty());
        let head: String = lines.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address)?;
        stream.set_read_timeout(Some(patience::call()))?;
        // In this version an answer is not chunked. The server may give it before it has read everything.
        let _ = stream.write_all(format!("{target} HTTP/1.0\r\n{head}\r\n{body}").as_bytes());
        Ok(Pending(stream))
    }

    pub fn post(
        &self,
        headers: &[(&str, String)],
        id: Option<u32>,
        method: &str,
        params: Value,
    ) -> Result<Pending> {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        if let Some(id) = id {
            message["id"] = id.into();
        }
        self.send("POST /mcp", headers, &message.to_string())
    }

    /// Returns the header that names the session.
    pub fn open_session(&self) -> Result<Headers> {
        let offer = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client_info()});
        let answer = self.post(&[], Some(0), "initialize", offer)?.answer()?;
        let id = answer.head.lines().find_map(|line| line.strip_prefix("mcp-session-id: "));
        let session = vec![("Mcp-Session-Id", id.context("no session was opened")?.into())];
        self.post(&session, None, "notifications/initialized", json!({}))?.expect(202)?;
        Ok(session)
    }

    /// Request 1 of the session that `headers` name, or else a stateless request.
    pub fn begin(&self, headers: &[(&'static str, String)], tool: &str, arguments: Value) -> Result<Pending> {
        let (mut headers, mut params) = (headers.to_vec(), json!({"name": tool, "arguments": arguments}));
        if headers.iter().all(|(name, _)| *name != "Mcp-Session-Id") {
            let required =
                [("MCP-Protocol-Version", STATELESS), ("Mcp-Method", "tools/call"), ("Mcp-Name", tool)];
            headers.extend(required.map(|(name, value)| (name, value.into())));
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        self.post(&headers, Some(1), "tools/call", params)
    }
}

fn client_info() -> Value {
    json!({"name": "conformance", "version": env!("CARGO_PKG_VERSION")})
}

impl Pending {
    pub fn answer(mut self) -> Result<Answer> {
        let mut bytes = Vec::new();
        // A refusal can end in a reset, after the answer.
        let _ = self.0.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes)?;
        let (head, body) = text.split_once("\r\n\r\n").context("the server did not answer")?;
        Ok(Answer {
            status: head.split(' ').nth(1).unwrap_or_default().parse()?,
            head: head.into(),
            body: body.into(),
        })
    }

    pub fn expect(self, status: u16) -> Result<Answer> {
        let answer = self.answer()?;
        ensure!(
            answer.status == status,
            "expected status {status}, not {}: {:.300}",
            answer.status,
            answer.body
        );
        Ok(answer)
    }

    pub fn reply(self) -> Result<Reply> {
        let body = self.expect(200)?.body;
        let mut lines = body.lines().map(|line| line.trim_start_matches("data:"));
        let message = lines.find_map(|line| serde_json::from_str::<Value>(line).ok());
        Reply::parse(&message.with_context(|| format!("no message in {body:.300}"))?["result"])
    }
}
