//! `doctor` and the setup tools.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::App;
use crate::events::items;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    each_capability_has_a_route_or_a_reason,
    nothing_is_missing: Disposable,
    setup_can_be_repeated: Disposable,
}

const CAPABILITIES: [&str; 7] =
    ["windows", "capture", "pointer", "keyboard", "clipboard", "accessibility", "ocr"];

fn each_capability_has_a_route_or_a_reason(stage: &Stage) -> Result<()> {
    let report = stage.call("doctor", json!({}))?;
    ensure!(!report["desktop"].is_null() && !items(&report["monitors"]).is_empty(), "{report}");
    for name in CAPABILITIES {
        let capability = &report["capabilities"][name];
        ensure!(
            capability["route"].is_string() != capability["missing"].is_string(),
            "{name} is {capability}"
        );
    }
    let blockers = items(&report["readiness"]["blockers"]);
    ensure!(report["readiness"]["ready"] == blockers.is_empty(), "{report}");
    ensure!(
        blockers.iter().all(|blocker| blocker["problem"].is_string() && blocker["fix"].is_string()),
        "{report}"
    );
    Ok(())
}

fn nothing_is_missing(stage: &Stage) -> Result<()> {
    let blind = stage.desktop.lacks_capture();
    let report = stage.call("doctor", json!({}))?;
    let problems = items(&report["readiness"]["blockers"]).iter().map(|blocker| blocker["problem"].as_str());
    ensure!(
        problems.eq(blind.map(Some)),
        "the blockers are not those expected: {}",
        report["readiness"]["blockers"]
    );
    for name in CAPABILITIES.into_iter().filter(|name| *name != "capture" || blind.is_none()) {
        ensure!(
            report["capabilities"][name]["route"].is_string(),
            "{name} is {}",
            report["capabilities"][name]
        );
    }
    Ok(())
}

fn setup_can_be_repeated(stage: &Stage) -> Result<()> {
    for _ in 0..2 {
        stage.call("setup_accessibility", json!({}))?;
        stage.call("setup_window_targeting", json!({}))?;
    }
    let app = App::form(stage)?;
    app.call("click", json!({"name": "Save"}))?;
    app.expect_click("Save")
}
