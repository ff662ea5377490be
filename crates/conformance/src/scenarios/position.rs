//! The pointer lands true with shadows, popups, scales and several monitors.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::apps::{App, python};
use crate::desktops::Monitor;
use crate::events::merged;
use crate::geometry::Point;
use crate::patience::eventually;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    small_targets_are_hit,
    small_targets_are_hit_at_scale(1.25): Scales,
    small_targets_are_hit_at_scale(2.0): Scales,
    an_xwayland_window_is_hit_at_scale(1.25): Scales + X11 + Wayland,
    the_corners_of_unlike_monitors_are_hit: Monitors,
    a_gap_and_an_old_image_are_refused: Monitors,
}

fn small_targets_are_hit(stage: &Stage) -> Result<()> {
    let app = App::gtk3(stage, python::TARGETS, json!({"floating": true, "size": [360, 280]}))?;
    let spot = Point::new(40.0, 30.0);
    stage.call("click", app.canvas_on_screen()?.at(spot).arguments())?;
    app.expect_at("press", spot)?;
    for name in ["A1", "B2", "C3", "A3", "C1"] {
        app.call("click", json!({"name": name, "pointer": true}))?;
        app.expect(json!({"event": "pressed"}))?;
        app.expect_click(name)?;
    }
    for name in ["Choice 2", "Choice 5"] {
        app.call("click", json!({"name": "Choices", "pointer": true}))?;
        app.expect(json!({"event": "menu-shown"}))?;
        app.call("click", json!({"name": name, "pointer": true}))?;
        app.expect(json!({"event": "menu-released"}))?;
        app.expect_click(name)?;
    }
    Ok(())
}

fn small_targets_are_hit_at_scale(stage: &Stage, scale: f64) -> Result<()> {
    let before = stage.screen()?.size();
    stage.desktop.set_scale(scale)?;
    eventually(|| stage.screen()?.size().ensure_near(Point::new(before.x / scale, before.y / scale), 1.0))
        .context("the screenshot's size")?;
    small_targets_are_hit(stage)
}

fn an_xwayland_window_is_hit_at_scale(stage: &Stage, scale: f64) -> Result<()> {
    stage.desktop.set_scale(scale)?;
    let app = App::gtk3(stage, python::FORM_ON_X11, json!({"floating": true}))?;
    app.call("click", json!({"name": "Second", "pointer": true}))?;
    app.expect_click("Second")
}

fn canvas_filling<'stage>(stage: &'stage Stage, monitor: &Monitor) -> Result<App<'stage>> {
    let app = App::gtk3(stage, python::CANVAS, json!({}))?;
    stage.desktop.fill_monitor(&app.title, monitor)?;
    eventually(|| app.size()?.ensure_near(monitor.area.size(), 0.0))?;
    app.canvas_on_screen()?.corner().ensure_near(monitor.area.corner(), 1.0)?;
    Ok(app)
}

fn the_corners_of_unlike_monitors_are_hit(stage: &Stage) -> Result<()> {
    for monitor in &stage.desktop.add_monitor()? {
        let app = canvas_filling(stage, monitor)?;
        let (right, bottom) = (monitor.area.width - 1.0, monitor.area.height - 1.0);
        for corner in
            [(0.0, 0.0), (right, 0.0), (0.0, bottom), (right, bottom)].map(|(x, y)| Point::new(x, y))
        {
            stage.call("click", monitor.area.at(corner).arguments())?;
            app.expect_at("press", corner).with_context(|| monitor.name.clone())?;
        }
        // The caption is in the top left corner, which shows that the image is upright.
        app.command("caption", json!({"text": "Up"}))?;
        eventually(|| {
            let picture = stage.call("screenshot", json!({"monitor": monitor.name}))?.picture()?;
            picture.ensure_filled_with(app.colour)?;
            picture.size().ensure_near(monitor.area.size(), 1.0)?;
            picture.find([255; 3])?.corner().ensure_near(Point::new(10.0, 10.0), 2.0)
        })?;
        app.quit()?;
    }
    Ok(())
}

fn a_gap_and_an_old_image_are_refused(stage: &Stage) -> Result<()> {
    let [first, second] = stage.desktop.add_monitor()?;
    let app = canvas_filling(stage, &first)?;
    let click = |point: Point| stage.attempt("click", point.arguments());
    click(Point::new(second.area.x - 50.0, second.area.y + 50.0))?.refused("invalid_argument")?;
    let image_id = stage.call("screenshot", json!({}))?["image_id"].clone();

    stage.desktop.restore()?;
    eventually(|| {
        ensure!(stage.screen()?.size() == first.area.size(), "the unplugged monitor is still shown");
        Ok(())
    })?;
    click(second.area.centre())?.refused("invalid_argument")?;
    let spot = Point::new(100.0, 100.0);
    stage
        .attempt("click", merged(spot.arguments(), json!({"image_id": image_id})))?
        .refused("stale_image")?;
    app.ensure_no_input()?;
    click(first.area.at(spot))?.succeeded()?;
    app.expect_at("press", spot).map(drop)
}
