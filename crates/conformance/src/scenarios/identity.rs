//! An index or a window id keeps its meaning while things change around it.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::App;
use crate::patience::eventually;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    an_index_survives_an_insertion,
    a_removed_element_is_stale,
    an_index_is_stale_after_a_restart,
    an_index_follows_its_moved_window: Placement,
    a_covered_element_is_hit_or_refused,
    a_window_keeps_its_id_under_a_new_title,
    an_exact_name_beats_a_partial_one,
}

fn click_by_pointer(stage: &Stage, app: &App, index: u64, name: &str) -> Result<()> {
    stage.call("click", json!({"element_index": index, "pointer": true}))?;
    app.expect_click(name)
}

fn an_index_survives_an_insertion(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let index = app.outline()?.index_of("First")?;
    app.command("insert", json!({"name": "A wide newcomer"}))?;
    stage.call("click", json!({"element_index": index}))?;
    app.expect_click("First")?;
    click_by_pointer(stage, &app, index, "First")?;
    ensure!(app.outline()?.index_of("First")? == index);
    Ok(())
}

fn a_removed_element_is_stale(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let index = app.outline()?.index_of("First")?;
    app.command("remove", json!({"name": "First"}))?;
    app.command("insert", json!({"name": "First"}))?;
    app.refuses("click", json!({"element_index": index}), "stale_element")?;
    ensure!(app.outline()?.index_of("First")? != index, "the index was reused");
    app.refuses("click", json!({"element_index": index, "pointer": true}), "stale_element").map(drop)
}

fn an_index_is_stale_after_a_restart(stage: &Stage) -> Result<()> {
    let before = App::form(stage)?;
    let index = before.outline()?.index_of("Save")?;
    before.quit()?;
    let after = App::form(stage)?;
    ensure!(after.outline()?.elements.iter().all(|element| element.index != index), "the index was reused");
    stage.attempt("click", json!({"element_index": index}))?.refused("stale_element")?;
    after.ensure_no_input()
}

fn an_index_follows_its_moved_window(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"floating": true}))?;
    let (index, before) = (app.outline()?.index_of("Second")?, app.canvas_on_screen()?);
    app.call("move_window", json!({"x": 40, "y": 60}))?;
    ensure!(app.canvas_on_screen()? != before, "the window did not move");
    app.listed()?;
    click_by_pointer(stage, &app, index, "Second")
}

fn a_covered_element_is_hit_or_refused(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"floating": true}))?;
    let index = app.outline()?.index_of("Second")?;
    let cover = App::cover(stage)?;
    let reply = stage.attempt("click", json!({"element_index": index, "pointer": true}))?;
    if reply.is_ok() {
        app.expect_click("Second")?;
    } else {
        reply.refused("occluded")?;
    }
    cover.ensure_no_input()
}

fn a_window_keeps_its_id_under_a_new_title(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let index = app.outline()?.index_of("Second")?;
    let title = "Ünïcode \"quoted\" 日本語";
    app.command("retitle", json!({"title": title}))?;
    eventually(|| {
        ensure!(app.listed()?["title"] == title, "the new title is not listed");
        Ok(())
    })?;
    click_by_pointer(stage, &app, index, "Second")?;
    ensure!(app.outline()?.index_of("Second")? == index);
    Ok(())
}

fn an_exact_name_beats_a_partial_one(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    for name in ["Save", "Save As…"] {
        app.call("click", json!({"name": name}))?;
        app.expect_click(name)?;
    }
    Ok(())
}
