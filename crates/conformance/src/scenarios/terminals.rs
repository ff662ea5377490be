//! Terminals, judged by the bytes that reach the command inside.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::apps::UNICODE_SAMPLE;
use crate::apps::terminal::Emulator::{self, Foot, Xterm};
use crate::apps::terminal::Terminal;
use crate::events::{matches, merged};
use crate::patience::eventually;
use crate::process::{self, installed};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    unicode_arrives(Foot): Wayland,
    unicode_arrives(Xterm): X11,
    each_selector_picks_its_terminal,
    a_wrapped_command_goes_by_its_own_name,
    a_control_chord_reaches_the_command,
    the_screen_is_read,
    keys_arrive_in_the_background: BackgroundKeys,
}

fn unicode_arrives(stage: &Stage, emulator: Emulator) -> Result<()> {
    let terminal = Terminal::start(stage, emulator, "cat")?;
    let text = format!("{UNICODE_SAMPLE}\n\t~/a_B|c\n");
    stage.call("type_text", json!({"window_id": terminal.window_id, "text": text}))?;
    terminal.expect_typed(&text)
}

fn keys_arrive_in_the_background(stage: &Stage) -> Result<()> {
    let behind = Terminal::start(stage, Foot, "cat")?;
    let focused = Terminal::start(stage, Foot, "cat")?;
    let text = format!("{UNICODE_SAMPLE} \"A\";b\n");
    stage.call("type_text", json!({"window_id": behind.window_id, "text": text, "background": true}))?;
    behind.expect_typed(&text)?;
    stage.call("type_text", json!({"text": "here\n"}))?;
    focused.expect_typed("here\n")
}

fn each_selector_picks_its_terminal(stage: &Stage) -> Result<()> {
    let wanted = Terminal::start(stage, Emulator::native(stage), "tee")?;
    let other = Terminal::start(stage, Emulator::native(stage), "cat")?;
    let window = stage.windows()?.into_iter().find(|window| window["window_id"] == wanted.window_id);
    let listed = &window.context("the terminal is not listed")?["terminal"];
    let details = json!({"tty": wanted.tty, "pid": wanted.pid, "command": "tee", "cwd": wanted.folder});
    ensure!(matches(listed, &details), "expected {details}, got {listed}");

    let mut sent = String::new();
    for (selector, detail) in
        [("tty", "tty"), ("terminal_pid", "pid"), ("terminal_command", "command"), ("terminal_cwd", "cwd")]
    {
        stage.call("activate_window", json!({"window_id": other.window_id}))?;
        let text = format!("{selector}\n");
        stage.call("type_text", merged(json!({selector: details[detail]}), json!({"text": text})))?;
        sent += &text;
        wanted.expect_typed(&sent)?;
    }
    other.expect_typed("")
}

fn a_wrapped_command_goes_by_its_own_name(stage: &Stage) -> Result<()> {
    let wrapped = stage.path(".scribbler-wrapped");
    fs::copy(installed(&["bash"])?, &wrapped)?;
    fs::write(stage.path("copy.sh"), r#"while read -r line; do echo "$line"; done"#)?;
    let command = format!("'{}' '{}'", wrapped.display(), stage.path("copy.sh").display());
    let terminal = Terminal::start(stage, Emulator::native(stage), &command)?;
    stage.call("type_text", json!({"terminal_command": "scribbler", "text": "found\n"}))?;
    terminal.expect_typed("found\n")
}

fn a_control_chord_reaches_the_command(stage: &Stage) -> Result<()> {
    let terminal = Terminal::start(stage, Emulator::native(stage), "cat")?;
    stage.call("press_key", json!({"tty": terminal.tty, "key": "Ctrl+C"}))?;
    eventually(|| process::ensure_ended(terminal.pid))
}

fn the_screen_is_read(stage: &Stage) -> Result<()> {
    let terminal = Terminal::start(stage, Emulator::native(stage), "cat")?;
    stage.call("type_text", json!({"tty": terminal.tty, "text": "\n  harbour lantern 4827\n"}))?;
    stage.call("read_text", json!({"tty": terminal.tty}))?.mentioning("harbour lantern").map(drop)
}
