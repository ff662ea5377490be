//! `find` and `read_text`, through the tree and through pixels.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::apps::{App, UNICODE_SAMPLE};
use crate::events::{items, merged};
use crate::geometry::Point;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    find_reaches_what_is_scrolled_away,
    find_invents_nothing,
    find_reads_pixels_and_gives_a_point,
    accessible_text_is_read_exactly,
    pixels_are_read_afresh,
}

pub fn show_caption(app: &App, text: &str) -> Result<()> {
    // A compositor with no hardware cursor paints the pointer over the caption.
    let aside = app.canvas_on_screen()?.at(Point::new(5.0, 90.0));
    app.call("pointer", merged(aside.arguments(), json!({"action": "move"})))?;
    app.command("caption", json!({"text": text}))?;
    app.expect(json!({"event": "painted", "caption": text}))?;
    app.sync()
}

fn find_reaches_what_is_scrolled_away(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"rows": 500}))?;
    let found = app.call("find", json!({"query": "item 499"}))?;
    stage.call("click", json!({"element_index": found["matches"][0]["element_index"]}))?;
    app.expect_value("Item 499", true)
}

fn find_invents_nothing(stage: &Stage) -> Result<()> {
    let reply = App::form(stage)?.attempt("find", json!({"query": "xylophone"}))?;
    ensure!(
        items(&reply["matches"]).is_empty() && (reply.is_ok() || reply["error"] == "not_found"),
        "{reply}"
    );
    Ok(())
}

fn find_reads_pixels_and_gives_a_point(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    show_caption(&app, "Launch")?;
    let found = app.call("find", json!({"query": "Launch"}))?;
    stage.call("click", Point::of(&found["matches"][0]).with_context(|| found.to_string())?.arguments())?;
    let middle_of_the_word = Point::new(58.0, 35.0);
    Point::of(&app.expect(json!({"event": "press"}))?)?.ensure_near(middle_of_the_word, 15.0)
}

fn accessible_text_is_read_exactly(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let text = format!("{UNICODE_SAMPLE}\n").repeat(40) + "end";
    app.call("set_value", json!({"name": "Notes", "value": text}))?;
    app.expect_value("Notes", text.as_str())?;
    app.call("read_text", json!({"name": "Notes"}))?.with(json!({"text": text}))?;
    app.call("read_text", json!({}))?.mentioning("Ready when you are").map(drop)
}

fn pixels_are_read_afresh(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let region = json!({"region": app.canvas_on_screen()?.region()});
    for (caption, target) in [("Invoice 20481", app.target(json!({}))), ("Receipt 77356", region)] {
        show_caption(&app, caption)?;
        stage.call("read_text", target)?.mentioning(caption)?;
    }
    Ok(())
}
