//! `do_steps`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::apps::{App, NEW_COLOUR};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    steps_run_in_order_with_one_look_at_the_end,
    all_steps_are_validated_first,
    the_first_failure_stops_the_rest,
    a_dialog_that_stays_open_stops_the_rest,
}

fn step(app: &App, tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": app.target(arguments)})
}

fn steps_run_in_order_with_one_look_at_the_end(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.command("arm_repaint", json!({"frames": [(80, NEW_COLOUR)]}))?;
    let steps = [
        step(&app, "type_text", json!({"text": "Ada"})),
        step(&app, "press_key", json!({"key": "Tab"})),
        step(&app, "type_text", json!({"text": "London"})),
        step(&app, "click", json!({"name": "Repaint"})),
    ];
    let reply = stage.call("do_steps", json!({"steps": steps, "screenshot_after": true}))?;
    app.expect_value("Name", "Ada")?;
    app.expect_value("City", "London")?;
    reply.picture()?.find(NEW_COLOUR).map(drop)
}

fn all_steps_are_validated_first(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    for (bad, cause) in [
        (step(&app, "press_key", json!({"key": "Nonesuch"})), "Nonesuch"),
        (step(&app, "click", json!({"nmae": "Save"})), "nmae"),
        (step(&app, "clik", json!({})), "clik"),
    ] {
        let steps = [step(&app, "click", json!({"name": "Save"})), bad];
        stage.attempt("do_steps", json!({"steps": steps}))?.refused("invalid_argument")?.mentioning(cause)?;
    }
    app.ensure_no_input()
}

fn the_first_failure_stops_the_rest(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let steps = ["First", "Delete", "Second"].map(|name| step(&app, "click", json!({"name": name})));
    stage
        .attempt("do_steps", json!({"steps": steps}))?
        .with(json!({"error": "ambiguous", "input_sent": "some"}))?;
    app.expect_click("First")?;
    app.ensure_no_input()
}

fn a_dialog_that_stays_open_stops_the_rest(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.command("keep_dialog_open", json!({}))?;
    let steps = [
        step(&app, "click", json!({"name": "Rename"})),
        step(&app, "type_text", json!({"name": "New name", "text": "draft\n"})),
        step(&app, "type_text", json!({"text": "meant for the main window"})),
    ];
    let reply = stage.attempt("do_steps", json!({"steps": steps}))?;
    app.expect(json!({"event": "clicked", "name": "Apply"}))?;
    app.sync()?;
    app.expect_value("New name", "draft")?;
    reply.with(json!({"ok": false, "input_sent": "some"})).map(drop)
}
