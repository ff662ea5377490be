//! The person's switch, and their lock screen.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::apps::App;
use crate::patience::{eventually, seconds};
use crate::scenario::scenarios;
use crate::stage::Stage;
use Switch::*;

scenarios! {
    a_halt_lets_go_of_a_key(Command): Disposable,
    a_halt_lets_go_of_a_key(Shortcut): HaltShortcut,
    the_shortcut_halts_between_actions: HaltShortcut,
    a_halt_stops_a_text_and_a_kept_button: Disposable,
    a_halt_outlasts_the_daemon_by_every_route: Disposable,
    a_locked_screen_is_neither_read_nor_typed_into: Lock,
}

#[derive(Clone, Copy)]
pub enum Switch {
    Command,
    Shortcut,
}

/// Until the scenario ends.
pub fn halt(stage: &Stage, switch: Switch) -> Result<()> {
    stage.afterwards(resume);
    match switch {
        Command => stage.cli(&["halt"])?.exited_with(0).map(drop),
        Shortcut => stage.desktop.press_halt_shortcut(),
    }
}

fn resume(stage: &Stage) -> Result<()> {
    stage.cli(&["resume"])?.exited_with(0).map(drop)
}

fn a_halt_lets_go_of_a_key(stage: &Stage, switch: Switch) -> Result<()> {
    let app = App::canvas(stage)?;
    let held = stage.client()?.begin("press_key", json!({"key": "Shift+Right", "hold_ms": 20_000}))?;
    app.expect_value("held", 2)?;
    halt(stage, switch)?;
    stage.client()?.reply(held)?.with(json!({"error": "halted", "input_sent": "some"}))?;
    app.expect_value_within(seconds(1), "held", 0)?;
    app.refuses("press_key", json!({"key": "a"}), "halted")?;
    resume(stage)?;
    stage.call("press_key", json!({"key": "F9"}))?;
    app.expect(json!({"event": "key", "key": "F9", "modifiers": []})).map(drop)
}

fn the_shortcut_halts_between_actions(stage: &Stage) -> Result<()> {
    let report = stage.call("doctor", json!({}))?;
    ensure!(report["capabilities"]["presence"]["halt_shortcut"]["keys"].is_string(), "{report}");
    halt(stage, Shortcut)?;
    eventually(|| {
        ensure!(stage.cli(&["status", "--json"])?.json()?["halted"] == true, "nothing is halted");
        Ok(())
    })?;
    stage.attempt("press_key", json!({"key": "F9"}))?.refused("halted").map(drop)
}

fn a_halt_stops_a_text_and_a_kept_button(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let typing = stage.client()?.begin("type_text", json!({"text": "abcdefghij".repeat(10_000)}))?;
    app.expect(json!({"event": "key"}))?;
    halt(stage, Command)?;
    stage.client()?.reply(typing)?.with(json!({"error": "halted", "input_sent": "some"}))?;
    app.expect_value("held", 0)?;
    app.forget_events()?;
    app.ensure_no_input()?;

    resume(stage)?;
    let [x, y] = app.canvas_on_screen()?.centre().pair();
    stage.call("pointer", json!({"action": "down", "x": x, "y": y}))?;
    app.expect_value("held", 1)?;
    halt(stage, Command)?;
    app.expect_value_within(seconds(1), "held", 0)
}

fn a_halt_outlasts_the_daemon_by_every_route(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    halt(stage, Command)?;
    stage.stop_daemon()?;
    let click = json!({"title": app.title, "name": "Save"});
    stage.new_client()?.attempt("click", click.clone())?.refused("halted")?;
    stage
        .attempt("do_steps", json!({"steps": [{"tool": "click", "arguments": click}]}))?
        .refused("halted")?;
    let compact = stage.connect(&mut stage.program.command(&["mcp", "--compact-tools"]))?;
    compact.attempt("dispatch", json!({"tool": "click", "arguments": click}))?.refused("halted")?;
    compact.attempt("dispatch", json!({"tool": "resume"}))?.refused("invalid_argument")?;
    stage.cli(&["click", "--title", &app.title, "--name", "Save"])?.exited_with(3)?;
    ensure!(stage.cli(&["status", "--json"])?.json()?["halted"] == true);
    stage.call("find", json!({"query": "Save"})).context("reading goes on")?.mentioning("Save As")?;
    app.ensure_no_input()?;

    resume(stage)?;
    stage.call("click", click)?;
    app.expect_click("Save")
}

fn a_locked_screen_is_neither_read_nor_typed_into(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let save = app.outline()?.index_of("Save")?;
    let waiting = stage
        .client()?
        .begin("wait_for", json!({"condition": "clipboard", "query": "never", "timeout_ms": 40_000}))?;
    stage.afterwards(|stage| {
        stage.desktop.set_locked(false)?;
        eventually(|| stage.windows()).map(drop)
    });
    stage.desktop.set_locked(true)?;
    ensure!(!stage.client()?.reply(waiting)?.is_ok());
    eventually(|| stage.attempt("list_windows", json!({}))?.refused("locked"))?;
    app.forget_events()?;
    for (tool, arguments) in [
        ("screenshot", json!({})),
        ("get_tree_page", json!({})),
        ("read_text", json!({"element_index": save})),
        ("clipboard_read", json!({})),
        ("click", json!({"element_index": save})),
        ("click", json!({"x": 50, "y": 50})),
        ("type_text", json!({"text": "guess\n"})),
    ] {
        stage.attempt(tool, arguments)?.refused("locked")?;
    }
    stage.call("doctor", json!({}))?.mentioning("the screen is locked")?;
    app.ensure_no_input()?;

    stage.desktop.set_locked(false)?;
    eventually(|| stage.call("click", json!({"title": app.title, "name": "Save", "pointer": true})))?;
    app.expect_click("Save")
}
