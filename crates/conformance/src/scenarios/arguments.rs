//! A bad call is explained and sends nothing.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::App;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    bad_arguments_are_named,
    a_missing_target_never_means_anywhere,
    an_unknown_tool_does_not_end_the_session,
}

fn bad_arguments_are_named(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let [x, y] = app.canvas_on_screen()?.centre().pair();
    for (tool, arguments, cause) in [
        ("click", json!({"x": x, "y": y, "buton": "right"}), "buton"),
        ("click", json!({"x": x, "y": y, "button": "fourth"}), "button"),
        ("click", json!({"x": x, "y": y, "click_count": 0}), "click_count"),
        ("click", json!({"x": x, "y": y, "modifiers": ["hyperspace"]}), "hyperspace"),
        ("click", json!({"x": x}), "y"),
        ("click", json!({"x": "left", "y": y}), "x"),
        ("click", json!({"x": 100_000, "y": y}), "100000"),
        ("click", json!({"x": -40, "y": y}), "-40"),
        ("drag", json!({"start_x": x, "start_y": y}), "end"),
        ("drag", json!({"start_x": x, "start_y": y, "end_x": 100_000, "end_y": y}), "100000"),
        ("drag", json!({"path": [[x, y]]}), "path"),
        ("scroll", json!({"x": x, "y": y, "direction": "sideways"}), "direction"),
        ("press_key", json!({"key": "Ctrl+Nonesuch"}), "Nonesuch"),
        ("press_key", json!({"key": ""}), "key"),
        ("press_key", json!({"key": "a", "hold_ms": 3_600_000}), "hold_ms"),
        ("type_text", json!({}), "text"),
        ("type_text", json!({"text": "lost", "tittle": "Another window"}), "tittle"),
        ("set_value", json!({"name": "Name"}), "value"),
        ("pointer", json!({"action": "wiggle"}), "action"),
        ("screenshot", json!({"format": "bmp"}), "format"),
        ("screenshot", json!({"scale": 0}), "scale"),
        ("screenshot", json!({"region": [200, 200, 100, 100]}), "region"),
        ("resize_window", app.target(json!({"width": 0, "height": 300})), "width"),
    ] {
        let reply = stage.attempt(tool, arguments)?.refused("invalid_argument")?;
        ensure!(
            reply["message"].as_str().is_some_and(|message| message.contains(cause)),
            "no {cause:?} in {reply}"
        );
        app.ensure_no_input()?;
    }
    Ok(())
}

fn a_missing_target_never_means_anywhere(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    for (tool, arguments) in [
        ("type_text", json!({"text": "lost", "title": "No such window anywhere"})),
        ("press_key", json!({"key": "a", "window_id": (1_u64 << 53) - 1})),
        ("press_key", json!({"key": "a", "tty": "/dev/pts/98765"})),
        ("type_text", app.target(json!({"text": "lost", "name": "No such field"}))),
    ] {
        stage.attempt(tool, arguments)?.refused("not_found")?;
    }
    for arguments in [json!({"element_index": 987_654_321}), json!({})] {
        stage.attempt("click", arguments)?.with(json!({"ok": false, "input_sent": "none"}))?;
    }
    app.ensure_no_input()
}

fn an_unknown_tool_does_not_end_the_session(stage: &Stage) -> Result<()> {
    // MCP allows either a protocol error or a failed result.
    let complaint = match stage.attempt("clik", json!({})) {
        Ok(reply) => reply.with(json!({"ok": false}))?.text(),
        Err(error) => error.root_cause().to_string(),
    };
    ensure!(complaint.contains("clik"), "{complaint}");
    stage.windows().map(drop)
}
