//! Text that looks like commands, trees that never end, and input past the limits.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::{App, python};
use crate::desktops::Feature;
use crate::patience::{self, eventually};
use crate::process::installed;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    a_title_and_an_id_stay_text,
    a_workspaces_name_stays_text: Workspaces,
    a_tree_ends("cycle"),
    a_tree_ends("deep"),
    a_tree_ends("absurd"),
    a_tree_ends("wide"),
    input_past_a_limit_is_refused_within_bounds: Disposable,
    damaged_messages_do_not_end_the_daemon: Login,
}

/// Would run `touch` in a shell, in Sway's, i3's and Hyprland's commands, or end a string in JavaScript or Lua.
fn injection(stage: &Stage) -> String {
    let touch = format!("touch {}", stage.path("ran").display());
    format!("\"]; exec {touch}; '); $({touch}) `{touch}` \\\" %s </b>\n[1] \u{1b}]0;x\u{7}\u{1b}[2J")
}

fn a_title_and_an_id_stay_text(stage: &Stage) -> Result<()> {
    let (app, other) = (App::form_with(stage, json!({"app_id": "a\"; b'\u{1b}[2J"}))?, App::form(stage)?);
    let title = format!("{} {}", app.title, injection(stage));
    app.command("retitle", json!({"title": title}))?;
    eventually(|| {
        ensure!(app.listed()?["title"].as_str().is_some_and(|listed| listed.contains("%s </b>")));
        Ok(())
    })?;
    stage.call("activate_window", json!({"title": app.listed()?["title"]}))?;
    if stage.desktop.has(Feature::Placement) {
        app.call("move_window", json!({"x": 60, "y": 80}))?;
    }
    app.call("type_text", json!({"name": "City", "text": "here"}))?;
    app.expect_value("City", "here")?;
    let id = app.window_id.to_string();
    for arguments in [
        &["windows"][..],
        &["apps"],
        &["state", "--window-id", &id],
        &["journal"],
        &["state", "--title", "absent"],
    ] {
        let printed = stage.cli(arguments)?;
        let text = printed.stdout + &printed.stderr;
        ensure!(!text.contains(['\u{1b}', '\u{7}']) && !text.contains("\n[1] \\"), "{text:?}");
    }
    app.call("manage_window", json!({"action": "close"}))?;
    other.listed()?;
    ensure!(!stage.path("ran").exists());
    Ok(())
}

fn a_workspaces_name_stays_text(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let reply = app.attempt("manage_window", json!({"action": "move", "workspace": injection(stage)}))?;
    ensure!(!reply.is_ok() && app.listed()?["visible"] == true && !stage.path("ran").exists(), "{reply}");
    Ok(())
}

fn a_tree_ends(stage: &Stage, shape: &str) -> Result<()> {
    let app = App::gtk3(stage, python::ENDLESS_TREE, json!({"shape": shape}))?;
    let index = app.outline()?.index_of("Again")?;
    if shape != "wide" {
        app.call("find", json!({"query": "Absent", "role": "button"}))?.with(json!({"total": 0}))?;
        // It is its own parent.
        let click = stage.attempt("click", json!({"element_index": index}))?;
        ensure!(!click.is_ok() && click["error"] != "timeout", "{click}");
    }
    Ok(())
}

fn input_past_a_limit_is_refused_within_bounds(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let mut capped = Command::new(installed(&["prlimit"])?);
    capped.args(["--data=1000000000", "--cpu=60"]).arg(stage.program.command(&[]).get_program()).arg("mcp");
    let client = stage.connect(&mut capped)?;
    let step = json!({"tool": "press_key", "arguments": {"key": "a"}});
    for (tool, arguments) in [
        ("type_text", json!({"text": "a".repeat(100_001)})),
        ("do_steps", json!({"steps": vec![step; 201]})),
        ("screenshot", json!({"max_width": 8193})),
        ("screenshot", json!({"scale": 1e9})),
        ("click", json!({"x": 66_936, "y": 100})),
        ("get_app_state", json!({"max_depth": 1001})),
        ("clipboard_write", json!({"text": "a".repeat((64 << 20) + 1)})),
    ] {
        client.attempt(tool, arguments)?.refused("invalid_argument")?;
    }
    let too_long = client.attempt("type_text", json!({"text": "a".repeat(97 << 20)}));
    ensure!(too_long.is_err_and(|error| format!("{error:#}").contains("-32600")));
    client.call("list_windows", json!({}))?;
    app.ensure_no_input()
}

fn damaged_messages_do_not_end_the_daemon(stage: &Stage) -> Result<()> {
    let (daemon, socket) =
        (stage.daemon_pid()?, Stage::users_folder("XDG_RUNTIME_DIR", "")?.join("daemon.sock"));
    let variables: serde_json::Map<_, _> = ["WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"]
        .into_iter()
        .filter_map(|name| Some((name.into(), std::env::var(name).ok()?.into())))
        .collect();
    // The desktop that it names stays whole, so that nothing else is connected to.
    let request = |mut rest: serde_json::Value| {
        rest.as_object_mut()
            .map(|rest| rest.insert("session".into(), json!({"private": null, "variables": variables})));
        rest.to_string().into_bytes()
    };
    let sample = json!({"caller": {"id": "a", "name": "b"}, "wish": {"Call": {"tool": "get_tree_page", "arguments": {"offset": 0}}}});
    let frames = mutations::of_json(sample)
        .map(request)
        .map(|body| [&(body.len() as u32).to_be_bytes()[..], &body].concat());
    let torn =
        [vec![0xff; 8], vec![0, 0, 0, 9, b'{'], vec![0; 4], [&[0, 1, 0, 0][..], &[b'['; 1 << 16]].concat()];
    for frame in frames.chain(torn) {
        let mut stream = UnixStream::connect(&socket)?;
        stream.set_read_timeout(Some(patience::effect()))?;
        stream.write_all(&frame)?;
        stream.shutdown(std::net::Shutdown::Write)?;
        stream.read_to_end(&mut Vec::new())?;
    }
    ensure!(stage.daemon_pid()? == daemon);
    ensure!(!std::fs::read_to_string(socket.with_file_name("daemon.log"))?.contains("panicked"));
    Ok(())
}
