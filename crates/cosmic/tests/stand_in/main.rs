//! The real helper against a stand-in for COSMIC, by itself and as the daemon uses it.

mod compositor;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use model::{Code, Found, Rect, Session, Settings, Window, WindowChange, Windows};
use serde_json::Value;
use tempfile::TempDir;

const HELPER: &str = env!("CARGO_BIN_EXE_computer-use-cosmic");
const SOCKET: &str = "wayland-1";

/// A runtime folder with the compositor's socket. It is also the whole of `PATH`.
struct Login(TempDir);

impl Login {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        compositor::start(&folder.path().join(SOCKET));
        Self(folder)
    }

    async fn probe(&self) -> Found<dyn Windows> {
        let folder = self.0.path().to_str().unwrap();
        let variables = [("XDG_RUNTIME_DIR", folder), ("WAYLAND_DISPLAY", SOCKET), ("PATH", folder)];
        let session = Session::from_environment(variables.map(|(name, value)| (name.into(), value.into())));
        backends::probe(&session, &Settings::default(), None).await.windows
    }

    /// Installs the helper behind a script that notes each start.
    async fn windows(&self) -> Arc<dyn Windows> {
        let script = self.0.path().join("computer-use-cosmic");
        fs::write(&script, format!("#!/bin/sh\necho $$ >>\"$0.pids\"\nexec '{HELPER}'\n")).unwrap();
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
        self.probe().await.unwrap()
    }

    fn helper_pids(&self) -> Vec<String> {
        let pids = fs::read_to_string(self.0.path().join("computer-use-cosmic.pids")).unwrap();
        pids.lines().map(String::from).collect()
    }
}

async fn after(windows: &dyn Windows, window: &Window, change: WindowChange) -> Option<Window> {
    windows.change(window, &change).await.unwrap();
    windows.list().await.unwrap().into_iter().find(|listed| listed.id == window.id)
}

#[tokio::test]
async fn without_the_helper_there_is_no_route() {
    assert!(Login::new().probe().await.is_err());
}

#[tokio::test]
async fn one_helper_lists_and_changes_windows() {
    let login = Login::new();
    let windows = &*login.windows().await;
    assert_eq!(windows.route(), "cosmic-toplevel");
    let [a, b] = &windows.list().await.unwrap()[..] else { panic!("expected two windows") };
    assert_eq!((a.title.as_str(), a.bounds), ("\"a\"\n", Some(Rect::new(1930, 20, 300, 200))));
    assert_eq!((a.focused, a.visible, a.workspace.as_deref()), (true, true, Some("1")));
    assert_eq!((b.focused, b.visible, b.workspace.as_deref()), (false, false, Some("2")));

    assert!(after(windows, b, WindowChange::ToWorkspace("1".into())).await.unwrap().visible);
    assert!(after(windows, b, WindowChange::Activate).await.unwrap().focused);
    assert_eq!(windows.list().await.unwrap()[0].id, b.id);
    assert!(after(windows, a, WindowChange::Maximize).await.unwrap().maximized);
    assert!(after(windows, a, WindowChange::Fullscreen).await.unwrap().fullscreen);
    assert!(!after(windows, a, WindowChange::Minimize).await.unwrap().visible);
    assert!(after(windows, a, WindowChange::Restore).await.unwrap().visible);
    assert!(after(windows, a, WindowChange::Close).await.is_none());

    for (window, change, code, words) in [
        (a, WindowChange::Activate, Code::NotApplied, "the window has closed"),
        (b, WindowChange::ToWorkspace("9".into()), Code::NotApplied, "there is no such workspace"),
        (b, WindowChange::ToWorkspace("ungrouped".into()), Code::NotApplied, "there is no such workspace"),
        (b, WindowChange::ToWorkspace("unplugged".into()), Code::NotApplied, "on no monitor"),
        (b, WindowChange::Move { x: 0, y: 0 }, Code::Unsupported, "lets no program place a window"),
    ] {
        let error = windows.change(window, &change).await.unwrap_err();
        assert!(error.code == code && error.message.contains(words), "{error:?}");
    }
    assert_eq!(login.helper_pids().len(), 1);
}

#[tokio::test]
async fn a_killed_helper_is_replaced_and_windows_keep_their_ids() {
    let login = Login::new();
    let windows = login.windows().await;
    let ids = async || windows.list().await.unwrap().iter().map(|window| window.id).collect::<Vec<_>>();
    let before = ids().await;
    let pid = &login.helper_pids()[0];
    assert!(Command::new("sh").args(["-c", "kill -9 $0", pid]).status().unwrap().success());
    // Its main thread is a zombie a moment before the other has ended.
    let status = || fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    while !["(zombie)", "Threads:\t1\n"].iter().all(|sign| status().contains(sign)) {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    assert_eq!(ids().await, before);
    assert_eq!(login.helper_pids().len(), 2);
}

#[test]
fn a_bad_request_is_refused_and_the_helper_ends_with_its_input() {
    let login = Login::new();
    let mut command = Command::new(HELPER);
    command.env_clear().env("WAYLAND_DISPLAY", login.0.path().join(SOCKET));
    let mut helper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    helper.stdin.take().unwrap().write_all(b"{\"change\": [\"a\", \"explode\"]}\n\"list\"\n").unwrap();
    let output = helper.wait_with_output().unwrap();
    let replies: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();
    assert!(replies[0]["Err"].as_str().unwrap().starts_with("not a request"));
    assert_eq!(replies[1]["Ok"].as_array().unwrap().len(), 2);
    assert!(output.status.success());
}
