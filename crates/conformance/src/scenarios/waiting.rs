//! `wait_for` returns once its condition holds, and not before.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::apps::{App, NEW_COLOUR};
use crate::events::merged;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    an_element_comes_and_goes,
    text_appears,
    a_window_opens,
    the_focus_moves,
    the_clipboard_changes: Disposable,
    the_screen_changes_and_rests,
}

/// The condition must be false now, and the wait must end well once `cause` has run.
fn wait_across(stage: &Stage, condition: Value, cause: impl FnOnce() -> Result<()>) -> Result<()> {
    stage.attempt("wait_for", merged(condition.clone(), json!({"timeout_ms": 0})))?.refused("timeout")?;
    let pending =
        stage.client()?.begin("wait_for", merged(condition.clone(), json!({"timeout_ms": 20_000})))?;
    cause()?;
    stage.client()?.reply(pending)?.succeeded()?;
    stage.call("wait_for", merged(condition, json!({"timeout_ms": 0}))).map(drop)
}

fn an_element_comes_and_goes(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    for (command, gone) in [("insert", false), ("remove", true)] {
        let condition = app.target(json!({"condition": "element", "query": "Latecomer", "gone": gone}));
        wait_across(stage, condition, || app.command_soon(command, json!({"name": "Latecomer"})))?;
    }
    Ok(())
}

fn text_appears(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let condition = app.target(json!({"condition": "text", "query": "finished"}));
    wait_across(stage, condition, || app.command_soon("insert", json!({"name": "Upload finished"})))
}

fn a_window_opens(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let title = format!("Late {}", app.title);
    let condition = json!({"condition": "window", "query": title});
    wait_across(stage, condition, || app.command_soon("open_window", json!({"title": title})))
}

fn the_focus_moves(stage: &Stage) -> Result<()> {
    let (app, front) = (App::form(stage)?, App::canvas(stage)?);
    wait_across(stage, app.target(json!({"condition": "focus"})), || {
        front.process.stop();
        Ok(())
    })?;
    app.ensure_focused()
}

fn the_clipboard_changes(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.ensure_focused()?;
    let condition = json!({"condition": "clipboard", "query": app.title});
    wait_across(stage, condition, || app.command_soon("copy_text", json!({"text": app.title})))
}

fn the_screen_changes_and_rests(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let region = app.canvas_on_screen()?.region();
    app.call("wait_for", json!({"condition": "idle"}))?;
    app.attempt("wait_for", json!({"condition": "change", "timeout_ms": 300}))?.refused("timeout")?;
    app.command_soon("paint", json!({"colour": NEW_COLOUR}))?;
    app.call("wait_for", json!({"condition": "change"}))?;
    let shown = stage.call("screenshot", json!({"region": region}))?.picture()?;
    ensure!(shown.find(NEW_COLOUR).is_ok(), "the wait ended before the change");
    Ok(())
}
