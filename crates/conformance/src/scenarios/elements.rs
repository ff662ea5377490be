//! Selecting an element and acting on it through accessibility.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::App;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    a_plain_click_needs_no_pointer,
    selectors_combine,
    twins_are_ambiguous,
    a_selector_waits_for_its_element,
    a_disabled_element_is_refused,
    a_selector_scrolls_into_view,
    selectors_follow_a_context_menu,
    selectors_follow_a_dialog,
    actions_are_performed_by_name,
    set_value_sets_each_kind_of_control,
    background_work_leaves_focus_and_pointer,
}

fn a_plain_click_needs_no_pointer(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let index = app.outline()?.index_of("Save")?;
    let direct = stage.call("click", json!({"element_index": index}))?;
    app.sync()?;
    ensure!(app.recorded("pressed").is_empty(), "the pointer was used");
    app.expect_click("Save")?;
    let by_pointer = stage.call("click", json!({"element_index": index, "pointer": true}))?;
    app.expect(json!({"event": "pressed", "name": "Save"}))?;
    app.expect_click("Save")?;
    ensure!(
        direct["route"].is_string() && direct["route"] != by_pointer["route"],
        "{direct} and {by_pointer}"
    );
    app.ensure_no_input()
}

fn selectors_combine(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    for role in ["button", "push button"] {
        app.call("click", json!({"role": role, "name": "First"}))?;
        app.expect_click("First")?;
    }
    app.call("click", json!({"name": "Save A"}))?;
    app.expect_click("Save As…")?;
    app.call("click", json!({"name": "Item 2"}))?;
    app.expect_value("Item 2", true)?;
    app.call("click", json!({"role": "check box", "states": ["checked"]}))?;
    app.expect_value("Item 2", false)?;
    app.call("set_value", json!({"name": "City", "value": "Lisbon"}))?;
    app.call("set_value", json!({"text": "Lisbon", "value": "Porto"}))?;
    app.expect_value("City", "Porto")?;
    app.refuses("click", json!({"role": "check box", "name": "First"}), "not_found").map(drop)
}

fn twins_are_ambiguous(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let mut reply = app.refuses("click", json!({"name": "Delete"}), "ambiguous")?;
    let twins: Vec<_> =
        app.outline()?.elements.into_iter().filter(|element| element.name == "Delete").collect();
    ensure!(twins.len() == 2);
    for twin in twins {
        reply = reply.mentioning(&twin.index.to_string())?;
    }
    Ok(())
}

fn a_selector_waits_for_its_element(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    for (command, name) in [("insert", "Latecomer"), ("enable", "Locked")] {
        app.command_soon(command, json!({"name": name}))?;
        app.call("click", json!({"name": name}))?;
        app.expect_click(name)?;
    }
    Ok(())
}

fn a_disabled_element_is_refused(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.attempt("click", json!({"name": "Locked"}))?.with(json!({"ok": false, "input_sent": "none"}))?;
    app.ensure_no_input()
}

fn a_selector_scrolls_into_view(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"rows": 300}))?;
    app.outline()?.ensure_lacks("Item 250")?;
    app.call("click", json!({"name": "Item 290"}))?;
    app.expect_value("Item 290", true)?;
    app.call("click", json!({"name": "Item 150", "pointer": true}))?;
    app.expect_value("Item 150", true)
}

fn selectors_follow_a_context_menu(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("click", json!({"name": "Document", "button": "right"}))?;
    app.call("click", json!({"name": "Duplicate"}))?;
    app.expect_click("Duplicate")
}

fn selectors_follow_a_dialog(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("click", json!({"name": "Rename"}))?;
    app.call("set_value", json!({"name": "New name", "value": "draft.txt"}))?;
    app.expect_value("New name", "draft.txt")
}

fn actions_are_performed_by_name(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("perform_action", json!({"name": "Save", "action": "click"}))?;
    app.expect_click("Save")?;
    app.call("set_value", json!({"name": "Sum", "value": "2+3"}))?;
    app.call("perform_action", json!({"name": "Sum", "action": "activate"}))?;
    app.expect_value("Sum", "5")?;
    let unknown = app.attempt("perform_action", json!({"name": "Save", "action": "explode"}))?;
    unknown.with(json!({"ok": false, "input_sent": "none"}))?.mentioning("click")?;
    app.ensure_no_input()
}

fn set_value_sets_each_kind_of_control(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    for (name, value, recorded) in [
        ("Name", "first", json!("first")),
        ("Name", "replaced", json!("replaced")),
        ("Name", "", json!("")),
        ("Notes", "two\nlines", json!("two\nlines")),
        ("Agree", "true", json!(true)),
        ("Agree", "true", json!(true)),
        ("Agree", "false", json!(false)),
        ("Volume", "37", json!(37)),
        ("Fruit", "Cherry", json!("Cherry")),
    ] {
        app.call("set_value", json!({"name": name, "value": value}))?.with(json!({"verified": true}))?;
        app.sync()?;
        app.expect_value(name, recorded)?;
    }
    let unknown = app.attempt("set_value", json!({"name": "Fruit", "value": "Durian"}))?;
    unknown.with(json!({"ok": false}))?.mentioning("Banana")?;
    app.expect_value("Fruit", "Cherry")
}

fn background_work_leaves_focus_and_pointer(stage: &Stage) -> Result<()> {
    let (behind, front) = (App::form(stage)?, App::cover(stage)?);
    front.call("pointer", json!({"action": "move", "x": 30, "y": 30, "relative": true}))?;
    front.expect(json!({"event": "motion"}))?;
    front.forget_events()?;
    behind.call("set_value", json!({"name": "City", "value": "Köln"}))?;
    behind.call("type_text", json!({"name": "Name", "text": "日本語 🎉", "background": true}))?;
    behind.call("perform_action", json!({"name": "Save", "action": "click"}))?;
    behind.expect_value("City", "Köln")?;
    behind.expect_value("Name", "日本語 🎉")?;
    behind.expect_click("Save")?;
    front.ensure_no_input()?;
    ensure!(front.recorded("motion").is_empty(), "the pointer moved");
    front.ensure_focused()
}
