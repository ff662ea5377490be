//! Listing, choosing, focusing and arranging windows.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::apps::{App, python};
use crate::desktops::Feature;
use crate::events::{items, matches, merged};
use crate::geometry::Rect;
use crate::patience::eventually;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    a_window_is_listed_as_it_is(python::FORM),
    a_window_is_listed_as_it_is(python::TARGETS),
    a_window_is_listed_as_it_is(python::FORM_ON_X11): Wayland + X11,
    applications_are_listed,
    each_selector_picks_its_window,
    activation_moves_the_keyboard,
    activation_reaches_another_workspace: Workspaces,
    a_window_moves_and_resizes(python::CANVAS): Placement,
    a_window_moves_and_resizes(python::TARGETS): Placement,
    a_window_closes,
    fullscreen_and_back,
    maximize_minimize_and_back: Maximizing,
    a_window_moves_to_another_workspace: Workspaces,
}

/// `bounds` without the frame that the application itself may draw.
fn inside_own_frame(app: &App, bounds: &Value) -> Result<Rect> {
    let frame = app.command("geometry", json!({}))?["frame"].as_f64().context("no frame")?;
    let Rect { x, y, width, height } = Rect::of(bounds)?;
    Ok(Rect { x: x + frame, y: y + frame, width: width - 2.0 * frame, height: height - 2.0 * frame })
}

fn a_window_is_listed_as_it_is(stage: &Stage, script: python::Script) -> Result<()> {
    let app = App::gtk3(stage, script, json!({}))?;
    let canvas = app.canvas_on_screen()?;
    let window = app.listed()?;
    let identity =
        json!({"title": app.title, "pid": app.pid, "app_id": "conformance-fixture", "focused": true});
    ensure!(matches(&window, &identity) && app.window_id < 1 << 53, "expected {identity}, got {window}");

    if stage.desktop.has(Feature::NoPositions) && window["bounds"].is_null() {
        return Ok(());
    }
    let (bounds, inside, size) =
        (inside_own_frame(&app, &window["bounds"])?, app.canvas_in_window()?, app.size()?);
    let by_bounds = bounds.at(inside.corner());
    by_bounds
        .ensure_near(canvas.corner(), 1.0)
        .with_context(|| format!("the canvas's corner by {bounds:?}"))?;
    ensure!(
        bounds.width == size.x && (0.0..=60.0).contains(&(bounds.height - size.y)),
        "{bounds:?} for {size:?}"
    );
    Ok(())
}

fn applications_are_listed(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let reply = stage.call("list_apps", json!({}))?;
    let wanted = json!({"name": "conformance-fixture", "pid": app.pid});
    ensure!(items(&reply["apps"]).iter().any(|listed| matches(listed, &wanted)), "no {wanted} in {reply}");
    Ok(())
}

fn each_selector_picks_its_window(stage: &Stage) -> Result<()> {
    let apps = [App::form(stage)?, App::form(stage)?];
    let press = |selector: Value| stage.attempt("click", merged(selector, json!({"name": "Save"})));
    for app in &apps {
        let title = &app.title;
        for selector in [json!({"pid": app.pid}), json!({"title": title}), json!({"window_title": title})] {
            press(selector)?.succeeded()?;
            app.expect_click("Save")?;
        }
    }
    press(json!({"pid": apps[0].pid, "title": apps[1].title}))?.refused("not_found")?;
    apps[0].ensure_no_input()?;
    apps[0].quit()?;
    apps[1].ensure_no_input()?;
    for key in ["app_id", "wm_class"] {
        press(json!({key: "conformance-fixture"}))?.succeeded()?;
        apps[1].expect_click("Save")?;
    }
    Ok(())
}

fn activation_moves_the_keyboard(stage: &Stage) -> Result<()> {
    let apps = [App::form(stage)?, App::form(stage)?];
    for (chosen, other) in [(&apps[0], &apps[1]), (&apps[1], &apps[0])] {
        chosen.call("activate_window", json!({}))?;
        stage.call("focused_window", json!({}))?.with(json!({"window": {"window_id": chosen.window_id}}))?;
        ensure!(other.listed()?["focused"] == false);
        chosen.ensure_focused()?;
        other.ensure_no_input()?;
    }
    Ok(())
}

fn await_hidden(stage: &Stage, app: &App) -> Result<()> {
    eventually(|| {
        ensure!(app.listed()?["visible"] == false, "the window is still listed as visible");
        stage.screen()?.ensure_lacks(app.colour)
    })
}

fn activation_reaches_another_workspace(stage: &Stage) -> Result<()> {
    let (home, away) = (App::form(stage)?, App::canvas(stage)?);
    stage.desktop.send_away(&away.title)?;
    await_hidden(stage, &away)?;
    away.call("activate_window", json!({}))?;
    let reached = away.ensure_focused().and_then(|()| away.canvas_on_screen());
    home.call("activate_window", json!({}))?;
    reached.map(drop)
}

fn a_window_moves_and_resizes(stage: &Stage, script: python::Script) -> Result<()> {
    let app = App::gtk3(stage, script, json!({}))?;
    stage.desktop.float(&app.title)?;
    let mut offsets = Vec::new();
    for (corner, size) in [([140, 110], [520, 410]), ([310, 190], [450, 330])] {
        app.call("resize_window", json!({"width": size[0], "height": size[1]}))?;
        app.call("move_window", json!({"x": corner[0], "y": corner[1]}))?;
        let bounds = json!({"x": corner[0], "y": corner[1], "width": size[0], "height": size[1]});
        ensure!(app.listed()?["bounds"] == bounds, "asked for {bounds}, got {}", app.listed()?["bounds"]);
        let (canvas, bounds) = (app.canvas_on_screen()?, inside_own_frame(&app, &bounds)?);
        ensure!(canvas.x == bounds.x && canvas.width == bounds.width, "{canvas:?} does not span {bounds:?}");
        offsets.push((canvas.y - bounds.y, bounds.height - canvas.height));
    }
    ensure!(offsets[0] == offsets[1], "the canvas did not follow vertically: {offsets:?}");
    Ok(())
}

fn manage(app: &App, action: &str) -> Result<()> {
    app.call("manage_window", json!({"action": action})).map(drop)
}

fn a_window_closes(stage: &Stage) -> Result<()> {
    let (closing, staying) = (App::form(stage)?, App::form(stage)?);
    manage(&closing, "close")?;
    closing.expect(json!({"event": "closed"}))?;
    stage.await_no_window(closing.window_id)?;
    staying.listed().map(drop)
}

fn fullscreen_and_back(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    manage(&app, "fullscreen")?;
    app.expect_value("fullscreen", true)?;
    manage(&app, "restore")?;
    app.expect_value("fullscreen", false)
}

fn maximize_minimize_and_back(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    manage(&app, "maximize")?;
    app.expect_value("maximized", true)?;
    manage(&app, "restore")?;
    app.expect_value("maximized", false)?;
    manage(&app, "minimize")?;
    await_hidden(stage, &app)?;
    manage(&app, "restore")?;
    app.canvas_on_screen().map(drop)
}

fn a_window_moves_to_another_workspace(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    app.canvas_on_screen()?;
    let before = app.listed()?["workspace"].clone();
    app.call("manage_window", json!({"action": "move", "workspace": "3"}))?;
    await_hidden(stage, &app)?;
    ensure!(app.listed()?["workspace"] != before);
    Ok(())
}
