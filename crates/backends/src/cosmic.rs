//! COSMIC's windows, through `computer-use-cosmic`. That is a program of its own because COSMIC's protocols
//! are under the GPL. It answers each line of JSON with one.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use async_trait::async_trait;
use model::{Context, Rect, Result, Route, Session, Window, WindowChange, WindowId, Windows, bail, error};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::deadline::answered;

const PROGRAM: &str = "computer-use-cosmic";

struct Helper {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Helper {
    fn if_running(mut self) -> Option<Self> {
        matches!(self.process.try_wait(), Ok(None)).then_some(self)
    }
}

pub struct Cosmic {
    program: PathBuf,
    socket: PathBuf,
    /// Taken out during a request, so that one dropped half way cannot leave its reply to the next.
    idle: Mutex<Option<Helper>>,
    turn: tokio::sync::Mutex<()>,
}

#[derive(Deserialize)]
struct Toplevel {
    identifier: String,
    title: String,
    app_id: Option<String>,
    bounds: Option<Rect>,
    workspace: Option<String>,
    focused: bool,
    visible: bool,
    maximized: bool,
    fullscreen: bool,
}

/// The windows, or why the compositor did not obey.
type Reply = Result<Vec<Toplevel>, String>;

/// The same for as long as the window lives, even across daemons: 48 bits of FNV-1a.
fn id_of(identifier: &str) -> WindowId {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    WindowId(identifier.bytes().fold(0xcbf2_9ce4_8422_2325, mix) & 0xffff_ffff_ffff)
}

impl From<Toplevel> for Window {
    fn from(toplevel: Toplevel) -> Self {
        Self {
            id: id_of(&toplevel.identifier),
            identifier: Some(toplevel.identifier),
            title: toplevel.title,
            app_id: toplevel.app_id,
            bounds: toplevel.bounds,
            workspace: toplevel.workspace,
            focused: toplevel.focused,
            visible: toplevel.visible,
            maximized: toplevel.maximized,
            fullscreen: toplevel.fullscreen,
            ..Self::default()
        }
    }
}

impl Cosmic {
    pub fn new(session: &Session, socket: &Path) -> Result<Self> {
        let beside = std::env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
        let folders =
            beside.into_iter().chain(std::env::split_paths(session.get("PATH").unwrap_or_default()));
        let mut candidates = folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join(PROGRAM));
        let Some(program) = candidates.find(|path| path.is_file()) else {
            bail!(
                Unsupported,
                "COSMIC's windows need {PROGRAM}, which is neither beside computer-use nor on PATH"
            );
        };
        Ok(Self { program, socket: socket.into(), idle: Mutex::default(), turn: Default::default() })
    }

    fn start(&self) -> std::io::Result<Helper> {
        let mut command = Command::new(&self.program);
        command.env("WAYLAND_DISPLAY", &self.socket).env_remove("WAYLAND_SOCKET");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Ok(Helper { process, requests, replies: BufReader::new(replies) })
    }

    async fn exchange(&self, request: Value) -> std::io::Result<Reply> {
        let _turn = self.turn.lock().await;
        let idle = self.idle.lock().take().and_then(Helper::if_running);
        let mut helper = idle.map_or_else(|| self.start(), Ok)?;
        helper.requests.write_all(format!("{request}\n").as_bytes()).await?;
        let mut line = String::new();
        if helper.replies.read_line(&mut line).await? == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        // After a line that is no reply, the helper is not kept: each later reply would be one behind.
        let reply = serde_json::from_str(&line)?;
        *self.idle.lock() = Some(helper);
        Ok(reply)
    }

    /// Every reply has the windows as they are afterwards.
    async fn ask(&self, request: Value) -> Result<Vec<Window>> {
        let attempt = format!("talking to {PROGRAM}");
        let reply = answered(PROGRAM, async { self.exchange(request).await.context(&attempt) }).await?;
        Ok(reply.map_err(|reason| error!(NotApplied, "{reason}"))?.into_iter().map(Window::from).collect())
    }
}

impl Route for Cosmic {
    fn route(&self) -> &'static str {
        "cosmic-toplevel"
    }

    /// A helper that has ended is started again.
    fn is_connected(&self) -> bool {
        self.socket.exists()
    }
}

#[async_trait]
impl Windows for Cosmic {
    async fn list(&self) -> Result<Vec<Window>> {
        self.ask(json!("list")).await
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        let change = match change {
            WindowChange::Activate => json!("activate"),
            WindowChange::Close => json!("close"),
            WindowChange::Minimize => json!("minimize"),
            WindowChange::Maximize => json!("maximize"),
            WindowChange::Fullscreen => json!("fullscreen"),
            WindowChange::Restore => json!("restore"),
            WindowChange::ToWorkspace(name) => json!({"workspace": name}),
            WindowChange::Move { .. } | WindowChange::Resize(_) => {
                bail!(
                    Unsupported,
                    "COSMIC lets no program place a window; drag its title bar or edge, or maximize it"
                )
            }
        };
        self.ask(json!({"change": [window.identifier, change]})).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use model::Code;

    use super::*;

    #[test]
    fn a_damaged_line_is_read_or_refused() {
        let sample = json!({"Ok": [{"identifier": "Zx81", "title": "a", "app_id": "b", "workspace": "1",
            "bounds": {"x": 2, "y": 27, "width": 600, "height": 400},
            "focused": true, "visible": true, "maximized": false, "fullscreen": false}]});
        let whole = sample.to_string();
        let read = |line: &str| serde_json::from_str::<Reply>(line).ok()?.ok();
        let sample_id = Window::from(read(&whole).unwrap().remove(0)).id;
        for damaged in mutations::of_json(sample).map(|it| it.to_string()).chain(mutations::of_text(&whole)) {
            for window in read(&damaged).into_iter().flatten().map(Window::from) {
                assert!(window.id.0 < 1 << 53, "{damaged}");
                assert_eq!(window.id == sample_id, window.identifier.as_deref() == Some("Zx81"), "{damaged}");
            }
        }
    }

    #[tokio::test]
    async fn a_helper_is_kept_after_a_refusal_but_not_after_a_stray_line() {
        let echo = Cosmic {
            program: "cat".into(),
            socket: PathBuf::new(),
            idle: Mutex::default(),
            turn: Default::default(),
        };
        assert_eq!(echo.ask(json!({"Err": "no"})).await.unwrap_err().code, Code::NotApplied);
        assert!(echo.idle.lock().is_some());
        assert_eq!(echo.ask(json!("a warning")).await.unwrap_err().code, Code::Unavailable);
        assert!(echo.idle.lock().is_none());
        assert_eq!(echo.ask(json!({"Ok": []})).await.unwrap(), []);
    }
}
