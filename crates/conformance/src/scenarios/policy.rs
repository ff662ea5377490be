//! What the settings keep from agents.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::reading::show_caption;
use crate::apps::{App, python};
use crate::geometry::Point;
use crate::patience::eventually;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    a_denied_application_is_out_of_reach: Disposable,
    a_window_in_front_of_a_denied_one_works: Disposable,
    an_allowance_shuts_out_the_rest: Disposable,
    a_password_manager_is_denied_unasked,
    the_shells_own_prompt_is_denied: Portal,
    read_only_mode_only_looks: Disposable,
    a_chord_that_ends_the_login_is_refused: Disposable,
}

fn a_denied_application_is_out_of_reach(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"app_id": "org.example.Ledger"}))?;
    show_caption(&app, "Balance 60394")?;
    let (outline, canvas) = (app.outline()?, app.canvas_on_screen()?);
    let (save, name, [x, y]) = (outline.index_of("Save")?, outline.index_of("Name")?, canvas.centre().pair());
    app.ensure_focused()?;
    stage.call("pointer", json!({"action": "move", "x": x, "y": y}))?;
    stage.add_settings("[policy]\ndeny = [\"ledger\"]")?;

    for (tool, arguments) in [
        ("click", json!({"element_index": save})),
        ("click", app.target(json!({"name": "Save"}))),
        ("click", json!({"x": x, "y": y})),
        ("scroll", json!({"x": x, "y": y, "direction": "down"})),
        ("drag", json!({"path": [[0, 0], [x, y]]})),
        ("pointer", json!({"action": "down"})),
        ("perform_action", json!({"element_index": save})),
        ("set_value", json!({"element_index": name, "value": "x"})),
        ("type_text", json!({"text": "x"})),
        ("type_text", json!({"text": "x", "paste": true})),
        ("type_text", json!({"text": "x", "app_id": "Ledger", "background": true})),
        ("press_key", json!({"key": "Return"})),
        ("do_steps", json!({"steps": [{"tool": "press_key", "arguments": {"key": "x"}}]})),
        ("manage_window", app.target(json!({"action": "close"}))),
        ("get_app_state", json!({})),
        ("get_app_state", json!({"app_name_or_bundle_identifier": "Ledger"})),
        ("find", json!({"query": "Balance", "app_id": "Ledger"})),
        ("read_text", json!({"element_index": name})),
        ("screenshot", app.target(json!({}))),
    ] {
        stage.attempt(tool, arguments)?.refused("denied")?;
    }
    app.ensure_no_input()?;
    ensure!(app.listed()?["denied"] == true);
    ensure!(stage.call("pointer", json!({"action": "inspect", "x": x, "y": y}))?["element"].is_null());
    if stage.desktop.lacks_capture().is_none() {
        stage.screen()?.ensure_lacks(app.colour)?;
        stage
            .call("screenshot", json!({"region": canvas.region()}))?
            .picture()?
            .ensure_filled_with([0; 3])?;
        stage.call("read_text", json!({"region": canvas.region()}))?.with(json!({"text": ""}))?;
    }
    Ok(())
}

fn a_window_in_front_of_a_denied_one_works(stage: &Stage) -> Result<()> {
    let behind =
        App::gtk3(stage, python::CANVAS, json!({"floating": true, "size": [900, 700], "app_id": "ledger"}))?;
    behind.canvas_on_screen()?;
    stage.add_settings("[policy]\ndeny = [\"Ledger\"]")?;
    let front = App::canvas(stage)?;
    let [x, y] = front.canvas_on_screen()?.at(Point::new(40.0, 30.0)).pair();
    let after = stage.call("click", json!({"x": x, "y": y, "screenshot_after": true}))?;
    front.expect_at("press", Point::new(40.0, 30.0))?;
    after.picture()?.ensure_lacks(behind.colour)?;
    after.picture()?.find(front.colour)?;
    behind.ensure_no_input()
}

fn an_allowance_shuts_out_the_rest(stage: &Stage) -> Result<()> {
    let other = App::form(stage)?;
    let allowed = App::form_with(stage, json!({"app_id": "org.example.Editor"}))?;
    stage.add_settings("[policy]\nallow = [\"org.example.Editor\"]")?;
    other.refuses("click", json!({"name": "Save"}), "denied")?;
    allowed.call("click", json!({"name": "Save", "pointer": true}))?;
    allowed.expect_click("Save")
}

fn a_password_manager_is_denied_unasked(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"app_id": "org.keepassxc.KeePassXC"}))?;
    app.refuses("get_app_state", json!({}), "denied")?;
    app.refuses("type_text", json!({"text": "x"}), "denied")?;
    stage.screen()?.ensure_lacks(app.colour)
}

fn the_shells_own_prompt_is_denied(stage: &Stage) -> Result<()> {
    let mut python = Command::new(python::FORM.interpreter()?);
    let asker = stage
        .start_application("prompt", python.args(["-c", include_str!("../../fixtures/gnome_prompt.py")]))?;
    stage.await_window("Authentication")?;
    stage.attempt("type_text", json!({"text": "guess\n"}))?.refused("denied")?;
    stage.attempt("press_key", json!({"key": "Return"}))?.refused("denied")?;
    eventually(|| stage.call("screenshot", json!({}))?.mentioning("masked"))?;
    ensure!(asker.events.read(<[Value]>::is_empty), "the prompt was answered");
    Ok(())
}

fn read_only_mode_only_looks(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    stage.add_settings("[policy]\nread_only = true")?;
    app.refuses("click", json!({"name": "Save"}), "denied")?;
    app.refuses("set_value", json!({"name": "Name", "value": "x"}), "denied")?;
    app.refuses("press_key", json!({"key": "x"}), "denied")?;
    stage.attempt("clipboard_write", json!({"text": "x"}))?.refused("denied")?;
    stage.attempt("setup_accessibility", json!({}))?.refused("denied")?;
    let look = json!({"tool": "find", "arguments": app.target(json!({"query": "Ready when"}))});
    stage.call("do_steps", json!({"steps": [look]}))?.mentioning("Ready when you are").map(drop)
}

fn a_chord_that_ends_the_login_is_refused(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    for key in ["Ctrl+Alt+F3", "ctrl+alt+del", "Ctrl+Alt+BackSpace", "Super+Shift+E"] {
        app.refuses("press_key", json!({"key": key}), "denied")?;
    }
    let steps = ["x", "Ctrl+Alt+F1"].map(|key| json!({"tool": "press_key", "arguments": {"key": key}}));
    stage.attempt("do_steps", json!({"steps": steps}))?.refused("denied")?;
    app.ensure_no_input()
}
