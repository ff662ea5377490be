//! The record of what agents did.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::App;
use crate::events::matches;
use crate::process::output_of;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    calls_are_recorded_without_their_text: Disposable,
    an_image_is_recorded_by_its_hash: Disposable,
}

fn calls_are_recorded_without_their_text(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("type_text", json!({"name": "Name", "text": "Dear diary"}))?;
    app.attempt("press_key", json!({"key": "Ctrl+Alt+F1"}))?.refused("denied")?;
    stage.stop_daemon()?;
    let reply = stage.call("journal", json!({"limit": 3}))?;
    let typing = json!({
        "version": 1,
        "client": "conformance",
        "tool": "type_text",
        "target": {"name": "Name", "text_length": 10},
        "window": {"window_id": app.window_id},
        "outcome": "ok",
    });
    let expected =
        [json!({"client": "cli"}), json!({"target": {"key": "Ctrl+Alt+F1"}, "outcome": "denied"}), typing];
    for (at, pattern) in expected.iter().enumerate() {
        ensure!(
            matches(&reply["entries"][at], pattern) && reply["entries"][at]["time"].is_string(),
            "no {pattern} in {reply}"
        );
    }
    for file in
        fs::read_dir(Stage::users_folder("XDG_STATE_HOME", ".local/state")?.join("journal"))?.flatten()
    {
        ensure!(file.metadata()?.permissions().mode() & 0o777 == 0o600);
        ensure!(!fs::read_to_string(file.path())?.contains("diary"));
    }
    Ok(())
}

fn an_image_is_recorded_by_its_hash(stage: &Stage) -> Result<()> {
    fs::write(stage.path("image"), stage.screen()?.bytes)?;
    let sum = output_of("sha256sum", &[&stage.path("image").to_string_lossy()])?;
    let reply = stage.call("journal", json!({"limit": 1}))?;
    ensure!(reply["entries"][0]["image_sha256"] == sum[..64], "{reply}");
    Ok(())
}
