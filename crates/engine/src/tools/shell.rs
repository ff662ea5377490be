//! `run_shell`.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::{join, maybe_done};
use model::{Context, Settings};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::prelude::*;
use crate::safety::digest;

/// What a command needs to find programs and the desktop. Agents, proxies and tokens are not passed on.
const INHERITED: &str = "HOME USER LOGNAME PATH LANG TZ XDG_RUNTIME_DIR DISPLAY XAUTHORITY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS \
    PULSE_SERVER ALSA_CARD";
/// Of each stream.
const KEPT_BYTES: usize = 12_000;
/// A process that has left the group may keep the pipes open for ever.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

/// Run a command with sh, as the user, in a clean environment. Whatever it started ends with it.
#[derive(Deserialize, JsonSchema)]
pub struct RunShell {
    #[schemars(length(min = 1, max = 30_000))]
    command: String,
    /// An absolute path; default the home folder.
    #[schemars(length(min = 1, max = 4096))]
    cwd: Option<String>,
    /// Variables to add.
    #[serde(default)]
    #[schemars(with = "crate::Object")]
    env: BTreeMap<String, Value>,
    /// Default 30.
    #[schemars(range(min = 1, max = 50))]
    timeout_seconds: Option<u32>,
}

/// Ends the group however the call does.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.map(|leader| kill_process_group(leader, Signal::KILL));
    }
}

#[derive(Default)]
struct Output {
    start: Vec<u8>,
    length: usize,
}

impl Output {
    /// Reads on past the cap, so that the command is never blocked.
    async fn drain(&mut self, stream: Option<impl AsyncRead + Unpin>) {
        let (Some(mut stream), mut chunk) = (stream, vec![0; 1 << 16]) else { return };
        while let Ok(count @ 1..) = stream.read(&mut chunk).await {
            self.start.extend(&chunk[..count.min(KEPT_BYTES - self.start.len())]);
            self.length += count;
        }
    }

    fn facts(&self, name: &str) -> impl Iterator<Item = (String, Value)> {
        let whole = (self.length > self.start.len()).then(|| (format!("{name}_bytes"), self.length.into()));
        [(name.into(), String::from_utf8_lossy(&self.start).into())].into_iter().chain(whole)
    }
}

impl Tool for RunShell {
    const NAME: &str = "run_shell";
    const EFFECT: Effect = Effect::Acts;

    fn is_offered(settings: &Settings) -> bool {
        settings.tools.run_shell
    }

    fn check(&self) -> Result<()> {
        let is_unfit = |(name, value): (&String, &Value)| {
            name.is_empty()
                || name.contains(['=', '\0'])
                || value.is_array()
                || value.is_object()
                || value.is_null()
        };
        if self.env.iter().any(is_unfit) {
            bail!(InvalidArgument, "env maps names, which have no =, to text");
        }
        if self.command.contains('\0') {
            bail!(InvalidArgument, "command has a NUL character");
        }
        Ok(())
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let session = &call.engine.session;
        let folder = Path::new(self.cwd.as_deref().or(session.get("HOME")).unwrap_or("/"));
        if !folder.is_absolute() || !folder.is_dir() {
            bail!(InvalidArgument, "cwd must be the absolute path of a folder");
        }
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let mut child = tokio::process::Command::new("/bin/sh")
            .args(["-c", "--", &self.command])
            .env_clear()
            .envs(INHERITED.split(' ').filter_map(|name| Some((name, session.get(name)?))))
            .envs(self.env.iter().map(|(name, value)| (name, text(value))))
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .context("starting sh")?;
        call.all_sent();
        let group = Group(child.id().and_then(|id| Pid::from_raw(id as i32)));
        let limit = Duration::from_secs(self.timeout_seconds.unwrap_or(30).into()).min(call.time_left());

        let (mut stdout, mut stderr) = (Output::default(), Output::default());
        let pipes = (child.stdout.take(), child.stderr.take());
        let status = {
            let mut draining = std::pin::pin!(maybe_done(join(stdout.drain(pipes.0), stderr.drain(pipes.1))));
            let ending = async {
                tokio::select! {
                    status = child.wait() => status,
                    () = &mut draining => child.wait().await,
                }
            };
            let status = tokio::time::timeout(limit, ending).await;
            drop(group);
            let _ = tokio::time::timeout(LAST_OUTPUT, draining).await;
            status
        };
        let hash = ("command_sha256".into(), digest(self.command.as_bytes()).into());
        let facts = stdout.facts("stdout").chain(stderr.facts("stderr")).chain([hash]);
        let Ok(status) = status else {
            let mut error = error!(Timeout, "the command was ended after {} s", limit.as_secs());
            error.facts.extend(facts);
            return Err(error);
        };
        let status = status.context("waiting for sh")?;
        let mut reply =
            Reply::acted("sh", false).with("exit_code", status.code()).with_some("signal", status.signal());
        reply.facts.extend(facts);
        Ok(reply)
    }
}
