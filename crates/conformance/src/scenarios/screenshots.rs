//! What a screenshot shows, and in which size and format.

use anyhow::{Result, ensure};
use image::ImageFormat::{self, Jpeg, Png, WebP};
use serde_json::json;

use crate::apps::{App, NEW_COLOUR};
use crate::desktops::Feature;
use crate::events::merged;
use crate::geometry::Point;
use crate::program::Reply;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    the_default_is_fresh_and_one_to_one,
    a_window_alone,
    a_region_and_an_element,
    a_monitor_by_name_or_number,
    format(Png),
    format(Jpeg),
    format(WebP),
    sizes_and_limits_are_kept,
    annotations_are_drawn,
    the_cursor_shows_on_request,
    a_covered_window_is_raised,
    a_covered_window_never_shows_another,
    a_hidden_window_never_shows_another,
}

fn the_default_is_fresh_and_one_to_one(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let canvas = app.canvas_on_screen()?;
    app.command("paint", json!({"colour": NEW_COLOUR}))?;
    app.expect(json!({"event": "painted", "colour": NEW_COLOUR}))?;
    app.sync()?;
    let reply = stage.call("screenshot", json!({}))?;
    let picture = reply.picture()?;
    ensure!(picture.format == Png && picture.bytes.len() <= 2 << 20);
    let desktop = Point::of(&json!({"x": reply["coordinate_width"], "y": reply["coordinate_height"]}))?;
    let scale = (1920.0 / desktop.x.max(desktop.y)).min(1.0);
    picture.size().ensure_near(Point::new(desktop.x * scale, desktop.y * scale), 1.0)?;
    picture.find(NEW_COLOUR)?.corner().ensure_near(Point::new(canvas.x * scale, canvas.y * scale), 1.5)
}

fn a_window_alone(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let picture = app.call("screenshot", json!({}))?.picture()?;
    picture.ensure_filled_with(app.colour)?;
    picture.size().ensure_near(app.size()?, 1.0)?;
    let whole = app.call("screenshot", json!({"full_screen": true}))?.picture()?;
    ensure!(whole.size().x > picture.size().x);
    whole.find(app.colour).map(drop)
}

fn a_region_and_an_element(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let canvas = app.canvas_on_screen()?;
    let region = stage.call("screenshot", json!({"region": canvas.region()}))?.picture()?;
    let element = app.call("screenshot", json!({"name": "Canvas"}))?.picture()?;
    for picture in [region, element] {
        picture.ensure_filled_with(app.colour)?;
        ensure!(picture.size().y >= canvas.height, "{:?} is smaller than {canvas:?}", picture.size());
    }
    Ok(())
}

fn a_monitor_by_name_or_number(stage: &Stage) -> Result<()> {
    let name = stage.call("doctor", json!({}))?["monitors"][0]["name"].clone();
    let by_number = stage.call("screenshot", json!({"monitor": "0"}))?.picture()?;
    ensure!(stage.call("screenshot", json!({"monitor": name}))?.picture()?.size() == by_number.size());
    let unknown = stage.attempt("screenshot", json!({"monitor": "NO-SUCH-1"}))?.with(json!({"ok": false}))?;
    unknown.mentioning(name.as_str().unwrap_or("a monitor's name")).map(drop)
}

fn format(stage: &Stage, format: ImageFormat) -> Result<()> {
    let app = App::form(stage)?;
    let name = format.to_mime_type().trim_start_matches("image/");
    let picture = app.call("screenshot", json!({"format": name}))?.picture()?;
    ensure!(picture.format == format);
    picture.find(app.colour)?;
    if format == Jpeg {
        let coarse = app.call("screenshot", json!({"format": name, "quality": 15}))?.picture()?;
        ensure!(coarse.bytes.len() < picture.bytes.len());
    }
    Ok(())
}

fn sizes_and_limits_are_kept(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let size = app.size()?;
    for (limit, scale) in
        [(json!({"scale": 0.5}), 0.5), (json!({"max_width": 100}), 0.2), (json!({"max_height": 100}), 0.25)]
    {
        let reply = app.call("screenshot", limit)?;
        reply.picture()?.size().ensure_near(Point::new(size.x * scale, size.y * scale), 1.0)?;
        ensure!(reply["scale"].as_f64().is_some_and(|stated| (stated - scale).abs() < 0.01), "{reply}");
    }
    app.quit()?;
    let form = App::form(stage)?;
    let max_bytes = form.call("screenshot", json!({}))?.picture()?.bytes.len() / 2;
    let small = form.call("screenshot", json!({"max_bytes": max_bytes}))?.picture()?;
    ensure!(small.bytes.len() <= max_bytes);
    small.find(form.colour).map(drop)
}

/// How many pixels differ between two replies' images.
fn difference(first: &Reply, second: &Reply) -> Result<usize> {
    let (first, second) = (first.picture()?, second.picture()?);
    ensure!(first.size() == second.size());
    Ok(first.pixels.pixels().zip(second.pixels.pixels()).filter(|(a, b)| a != b).count())
}

fn annotations_are_drawn(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"floating": true}))?;
    let plain = app.call("screenshot", json!({}))?;
    let annotated = app.call("screenshot", json!({"annotate": true}))?;
    // Far more than a blinking caret.
    ensure!(difference(&plain, &annotated)? > 1000);
    annotated.picture()?.find(app.colour).map(drop)
}

/// The opposite cannot be required: a compositor with no cursor plane draws it into every frame.
fn the_cursor_shows_on_request(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let spot = Point::new(200.0, 200.0);
    stage.call("pointer", merged(app.canvas_on_screen()?.at(spot).arguments(), json!({"action": "move"})))?;
    app.expect_motion_to(spot)?;
    app.sync()?;
    let picture = app.call("screenshot", json!({"include_cursor": true}))?.picture()?;
    let marks = picture.pixels.enumerate_pixels().filter(|(_, _, pixel)| pixel.0 != app.colour);
    let near_spot = marks.filter(|(x, y, _)| Point::new((*x).into(), (*y).into()).is_near(spot, 32.0));
    ensure!(near_spot.count() > 20, "nothing is drawn where the pointer is");
    Ok(())
}

fn a_covered_window_is_raised(stage: &Stage) -> Result<()> {
    let (app, cover) = (App::canvas(stage)?, App::cover(stage)?);
    let picture = app.call("screenshot", json!({}))?.picture()?;
    picture.ensure_lacks(cover.colour)?;
    picture.ensure_filled_with(app.colour)
}

fn ensure_own_pixels_or_refusal(app: &App, cover: &App) -> Result<()> {
    let reply = app.attempt("screenshot", json!({"raise_window": false}))?;
    if reply.is_ok() {
        let picture = reply.picture()?;
        picture.ensure_lacks(cover.colour)?;
        picture.ensure_filled_with(app.colour)?;
    } else {
        ensure!(!reply.refused("occluded")?.has_picture());
    }
    cover.ensure_focused()
}

fn a_covered_window_never_shows_another(stage: &Stage) -> Result<()> {
    ensure_own_pixels_or_refusal(&App::canvas(stage)?, &App::cover(stage)?)
}

fn a_hidden_window_never_shows_another(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    app.canvas_on_screen()?;
    if stage.desktop.has(Feature::Workspaces) {
        stage.desktop.send_away(&app.title)?;
    } else {
        app.command("minimize", json!({}))?;
    }
    ensure_own_pixels_or_refusal(&app, &App::cover(stage)?)
}
