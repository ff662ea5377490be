//! Clicks, drags and scrolling, judged by where they land on a canvas.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::apps::App;
use crate::events::merged;
use crate::geometry::{Point, Rect};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    a_click_lands_where_the_screenshot_says,
    relative_points_start_at_the_window,
    image_points_follow_crop_and_scale,
    buttons_counts_and_modifiers,
    a_drag_presses_moves_and_releases,
    a_drag_follows_a_path,
    an_element_is_dropped_on_another,
    the_wheel_turns_each_way,
    pages_set_how_far_an_element_scrolls,
    moves_and_presses_come_apart,
    inspect_names_what_is_at_a_point,
}

const SPOT: Point = Point::new(120.0, 80.0);

fn canvas<'stage>(stage: &'stage Stage) -> Result<(App<'stage>, Rect)> {
    let app = App::canvas(stage)?;
    let area = app.canvas_on_screen()?;
    Ok((app, area))
}

fn at(point: Point, arguments: Value) -> Value {
    merged(point.arguments(), arguments)
}

fn a_click_lands_where_the_screenshot_says(stage: &Stage) -> Result<()> {
    let (app, area) = canvas(stage)?;
    for point in [Point::new(2.0, 2.0), SPOT, Point::new(area.width - 3.0, area.height - 3.0)] {
        stage.call("click", area.at(point).arguments())?.with(json!({"verified": false}))?;
        ensure!(app.expect_at("press", point)?["button"] == 1);
        app.expect_at("release", point)?;
    }
    Ok(())
}

fn relative_points_start_at_the_window(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("click", at(app.canvas_in_window()?.at(SPOT), json!({"relative": true})))?;
    app.expect_at("press", SPOT).map(drop)
}

fn image_points_follow_crop_and_scale(stage: &Stage) -> Result<()> {
    let (app, area) = canvas(stage)?;
    let wider = Rect { x: area.x - 30.0, y: area.y - 20.0, ..area };
    let views = [json!({"scale": 0.5}), app.target(json!({"scale": 0.5})), json!({"region": wider.region()})];
    // All are taken first: an image stays usable after newer ones.
    let replies: Result<Vec<_>> = views.into_iter().map(|view| stage.call("screenshot", view)).collect();
    for reply in replies? {
        let scale = reply["scale"].as_f64().context("no scale")?;
        let pixel = reply.picture()?.find(app.colour)?.at(Point::new(SPOT.x * scale, SPOT.y * scale));
        stage.call("click", at(pixel, json!({"image_id": reply["image_id"]})))?;
        let press = app.expect(json!({"event": "press"}))?;
        Point::of(&press)?.ensure_near(SPOT, 2.0 / scale.min(1.0)).with_context(|| reply.to_string())?;
    }
    Ok(())
}

fn buttons_counts_and_modifiers(stage: &Stage) -> Result<()> {
    let (app, area) = canvas(stage)?;
    let clicks = [
        (json!({"button": "right"}), json!({"event": "press", "button": 3})),
        (json!({"button": "middle"}), json!({"event": "press", "button": 2})),
        (json!({"click_count": 2}), json!({"event": "double", "button": 1})),
        (json!({"click_count": 3}), json!({"event": "triple", "button": 1})),
        (json!({"modifiers": ["ctrl", "shift"]}), json!({"event": "press", "modifiers": ["ctrl", "shift"]})),
        (json!({}), json!({"event": "press", "modifiers": []})),
    ];
    for (number, (arguments, event)) in (1..).zip(clicks) {
        // Far enough apart not to count as one multiple click.
        let point = area.at(Point::new(50.0 * f64::from(number), 100.0));
        stage.call("click", at(point, arguments))?;
        app.expect(event)?;
        app.forget_events()?;
    }
    app.expect_value("held", 0)
}

fn a_drag_presses_moves_and_releases(stage: &Stage) -> Result<()> {
    const DURATION_MS: u64 = 400;
    let (app, area) = canvas(stage)?;
    let end = Point::new(400.0, 300.0);
    let ([start_x, start_y], [end_x, end_y]) = (area.at(SPOT).pair(), area.at(end).pair());
    let drag = json!({"start_x": start_x, "start_y": start_y, "end_x": end_x, "end_y": end_y});
    stage.call("drag", merged(drag, json!({"duration_ms": DURATION_MS})))?;
    let press = app.expect_at("press", SPOT)?;
    app.sync()?;
    ensure!(app.recorded("motion").len() >= 3, "the pointer jumped");
    let release = app.expect_at("release", end)?;
    let elapsed =
        release["time"].as_u64().zip(press["time"].as_u64()).map(|(end, start)| end.wrapping_sub(start));
    ensure!(elapsed >= Some(DURATION_MS * 3 / 4), "the drag took {elapsed:?} ms");
    Ok(())
}

fn a_drag_follows_a_path(stage: &Stage) -> Result<()> {
    let (app, area) = canvas(stage)?;
    let path = [SPOT, Point::new(420.0, 60.0), Point::new(380.0, 330.0), Point::new(60.0, 300.0)];
    stage.call("drag", json!({"path": path.map(|point| area.at(point).pair())}))?;
    app.expect_at("press", SPOT)?;
    path[1..].iter().try_for_each(|corner| app.expect_motion_to(*corner))?;
    app.expect_at("release", path[3]).map(drop)
}

fn an_element_is_dropped_on_another(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let outline = app.outline()?;
    for ends in [
        json!({"start_name": "Parcel", "end_name": "Letterbox"}),
        json!({"start_element": outline.index_of("Parcel")?, "end_element": outline.index_of("Letterbox")?}),
    ] {
        app.call("drag", ends)?;
        app.expect(json!({"event": "dropped", "name": "Parcel"}))?;
    }
    Ok(())
}

fn the_wheel_turns_each_way(stage: &Stage) -> Result<()> {
    let (app, area) = canvas(stage)?;
    for direction in ["down", "up", "left", "right"] {
        stage.call("scroll", at(area.at(SPOT), json!({"direction": direction})))?;
        ensure!(app.expect_at("scroll", SPOT)?["direction"] == direction);
        app.forget_events()?;
    }
    Ok(())
}

fn pages_set_how_far_an_element_scrolls(stage: &Stage) -> Result<()> {
    let app = App::form_with(stage, json!({"rows": 400}))?;
    let scroll = |direction: &str, pages: u32| {
        app.call("scroll", json!({"name": "List", "direction": direction, "pages": pages}))?;
        app.sync()?;
        app.value("pages scrolled").as_f64().context("the list did not move")
    };
    let (one, four) = (scroll("down", 1)?, scroll("down", 3)?);
    ensure!(
        one > 0.0 && (3.0..5.0).contains(&(four / one)),
        "one page went to {one:.2}, three more to {four:.2}"
    );
    ensure!(scroll("up", 5)? == 0.0);
    Ok(())
}

fn moves_and_presses_come_apart(stage: &Stage) -> Result<()> {
    let (app, area) = canvas(stage)?;
    let end = Point::new(300.0, 200.0);
    stage.call("pointer", at(area.at(SPOT), json!({"action": "move"})))?;
    app.expect_motion_to(SPOT)?;
    app.ensure_no_input()?;
    Point::of(&stage.call("pointer", json!({"action": "position"}))?.facts)?
        .ensure_near(area.at(SPOT), 1.0)?;
    stage.call("pointer", json!({"action": "down"}))?;
    app.expect_at("press", SPOT)?;
    stage.call("pointer", at(area.at(end), json!({"action": "move"})))?;
    app.expect_motion_to(end)?;
    app.expect_value("held", 1)?;
    stage.call("pointer", json!({"action": "up"}))?;
    app.expect_at("release", end).map(drop)
}

fn inspect_names_what_is_at_a_point(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let centre = app.canvas_on_screen()?.centre();
    let reply = stage.call("pointer", at(centre, json!({"action": "inspect"})))?;
    ensure!(reply["window"]["window_id"] == app.window_id, "{reply}");
    ensure!(reply["element"].to_string().contains("Canvas"), "{reply}");
    app.ensure_no_input()
}
