//! The person sees the indicator, and the agent never does.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::halting::{Switch, halt};
use crate::apps::{App, NEW_COLOUR, python};
use crate::events::merged;
use crate::geometry::{Point, Rect};
use crate::patience::eventually;
use crate::picture::{Colour, Picture};
use crate::process::{ensure_ended, installed, output_of, signal};
use crate::program::Reply;
use crate::scenario::scenarios;
use crate::stage::Stage;

const KILLED: Signal = Signal::KILL;
const STOPPED: Signal = Signal::STOP;

scenarios! {
    it_is_on_the_screen_and_not_in_our_pictures: Onlooker,
    it_is_shown_during_a_long_action: Onlooker,
    it_is_no_change: Onlooker,
    a_change_around_it_is_measured_exactly: Onlooker,
    it_takes_no_clicks_and_is_no_window: Onlooker,
    actions_outlive_it(KILLED): Onlooker,
    actions_outlive_it(STOPPED): Onlooker,
    it_follows_a_monitor_that_comes_and_goes: Onlooker + Monitors,
    it_ends_with_the_daemon: Onlooker,
    a_halt_takes_it_away: Onlooker,
    the_settings_switch_it_off: Onlooker,
    picom_keeps_every_window_painted: Compositing,
    a_private_desktop_has_none: NoLogin,
}

const FIRST_TINT: Colour = [132, 94, 255];
const SPOT: Point = Point::new(120.0, 120.0);
/// From a cursor's tip to the middle of its body.
const BODY: Point = Point::new(11.0, 12.0);
/// Above this are a panel's clock and icons.
const PANEL: u32 = 33;

/// A canvas under a new daemon, which has yet to show anything.
struct Scene<'stage> {
    stage: &'stage Stage<'stage>,
    app: App<'stage>,
    area: Rect,
    bare: Picture,
}

impl<'stage> Scene<'stage> {
    fn new(stage: &'stage Stage) -> Result<Self> {
        // A headless compositor draws the pointer into every capture.
        let options = json!({"floating": true, "size": [500, 400], "hides_pointer": true});
        let app = App::gtk3(stage, python::CANVAS, options)?;
        let area = app.canvas_on_screen()?;
        stage.call("pointer", merged(area.centre().arguments(), json!({"action": "move"})))?;
        stage.stop_daemon()?;
        stage.call("wait_for", json!({"condition": "idle"}))?;
        Ok(Self { stage, app, area, bare: stage.screen()? })
    }

    fn at(&self, spot: Point, arguments: Value) -> Value {
        merged(self.area.at(spot).arguments(), arguments)
    }

    /// Waits until another program's screenshot has the cursor at `spot`, the glow and the pill.
    fn await_overlay(&self, spot: Point) -> Result<()> {
        let [x, y] = self.area.at(spot).pair();
        let cursor = ((x as f64 + BODY.x) as u32, (y as f64 + BODY.y) as u32);
        let (width, height) = self.bare.pixels.dimensions();
        eventually(|| {
            let seen = onlookers_view(self.stage)?.pixels;
            for (part, (x, y)) in [("cursor", cursor), ("glow", (width - 1, height / 2))] {
                let found = seen[(x, y)].0;
                ensure!(is_tinted(found), "where the {part} should be, the screen has {found:?}");
            }
            let pill = (width / 2, 44);
            ensure!(seen[pill] != self.bare.pixels[pill], "there is no pill");
            Ok(())
        })
    }

    fn click_and_await_overlay(&self) -> Result<()> {
        self.stage.call("click", self.at(SPOT, json!({})))?;
        self.app.expect_at("release", SPOT)?;
        self.await_overlay(SPOT)
    }

    fn ensure_bare(&self, picture: &Picture) -> Result<()> {
        let start = (PANEL * self.bare.pixels.width() * 3) as usize;
        let is_same = picture.pixels.as_raw().get(start..) == self.bare.pixels.as_raw().get(start..);
        ensure!(is_same, "the picture differs from one taken before there was an indicator");
        Ok(())
    }
}

fn is_tinted(colour: Colour) -> bool {
    colour.iter().zip(FIRST_TINT).all(|(a, b)| a.abs_diff(b) < 48)
}

fn onlookers_view(stage: &Stage) -> Result<Picture> {
    let path = stage.path("onlooker.png");
    stage.desktop.photograph(path.to_str().context("the folder's name is not text")?)?;
    Picture::decode(fs::read(path)?)
}

/// Nothing changed, unless a panel's clock did.
fn ensure_unchanged(reply: &Reply) -> Result<()> {
    let is_clock = |area: Rect| area.y + area.height <= PANEL.into() && area.width < 200.0;
    ensure!(reply["changed"].is_null() || is_clock(Rect::of(&reply["changed"])?), "{reply}");
    Ok(())
}

fn indicator_pid(stage: &Stage) -> Result<u32> {
    let daemon = stage.daemon_pid()?.to_string();
    Ok(output_of("pgrep", &["--parent", &daemon, "--full", "computer-use-indicator$"])?.trim().parse()?)
}

fn it_is_on_the_screen_and_not_in_our_pictures(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    for spot in [Point::new(200.0, 150.0), Point::new(60.0, 170.0), SPOT] {
        scene.ensure_bare(
            &stage.call("click", scene.at(spot, json!({"screenshot_after": true})))?.picture()?,
        )?;
        scene.await_overlay(spot)?;
        stage.call("press_key", json!({"key": "Ctrl+F9"}))?;
        scene.ensure_bare(&stage.screen()?)?;
        scene.ensure_bare(&stage.screen()?)?;
    }
    (0..4).try_for_each(|_| scene.ensure_bare(&stage.screen()?))?;
    scene.await_overlay(SPOT)
}

fn it_is_shown_during_a_long_action(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    let steps = json!([
        {"tool": "click", "arguments": scene.at(SPOT, json!({}))},
        {"tool": "wait_for", "arguments": {"condition": "change", "timeout_ms": 30_000}},
    ]);
    let batch = stage.client()?.begin("do_steps", json!({"steps": steps, "screenshot_after": true}))?;
    scene.await_overlay(SPOT)?;
    scene.app.command("paint", json!({"colour": NEW_COLOUR}))?;
    let picture = stage.client()?.reply(batch)?.succeeded()?.picture()?;
    picture.find(NEW_COLOUR)?;
    picture.ensure_lacks(FIRST_TINT)
}

fn it_is_no_change(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    scene.click_and_await_overlay()?;
    stage.call("wait_for", json!({"condition": "idle"}))?;
    for (tool, arguments) in [
        ("click", scene.at(Point::new(200.0, 150.0), json!({}))),
        ("press_key", json!({"key": "Ctrl+F9"})),
        ("press_key", json!({"key": "F8", "hold_ms": 700})),
    ] {
        let reply = stage.call(tool, merged(arguments, json!({"screenshot_after": true})))?;
        ensure_unchanged(&reply.with(json!({"settled": true}))?)?;
    }

    // Another agent's cursor appears, and the overlay hides for its pictures.
    let other = stage.new_client()?;
    let waiting = stage.client()?.begin("wait_for", json!({"condition": "change", "timeout_ms": 3000}))?;
    other.call("click", scene.at(SPOT, json!({})))?;
    for _ in 0..3 {
        scene.ensure_bare(&other.call("screenshot", json!({"full_screen": true}))?.picture()?)?;
    }
    let reply = stage.client()?.reply(waiting)?;
    if reply.is_ok() { ensure_unchanged(&reply) } else { reply.refused("timeout").map(drop) }
}

fn a_change_around_it_is_measured_exactly(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    scene.click_and_await_overlay()?;
    scene.app.command_soon("paint", json!({"colour": NEW_COLOUR}))?;
    let changed = Rect::of(&stage.call("wait_for", json!({"condition": "change"}))?["changed"])?;
    // Without a compositor, X11's rim is opaque.
    changed.corner().ensure_near(scene.area.corner(), 3.0)?;
    changed.size().ensure_near(scene.area.size(), 6.0)
}

fn it_takes_no_clicks_and_is_no_window(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    let windows = stage.windows()?.len();
    scene.click_and_await_overlay()?;
    let on_cursor = Point::new(SPOT.x + BODY.x, SPOT.y + BODY.y);
    // On some desktops a window has another id under a new daemon.
    let title = &scene.app.title;
    stage.call("click", scene.at(on_cursor, json!({"title": title})))?;
    scene.app.expect_at("press", on_cursor)?;
    let listed = stage.windows()?;
    ensure!(listed.len() == windows, "it is listed: {listed:?}");
    ensure!(listed.iter().any(|window| window["title"] == *title && window["focused"] == true), "{listed:?}");
    let alone = stage.call("screenshot", json!({"title": title, "raise_window": false}))?;
    alone.picture()?.ensure_filled_with(scene.app.colour)
}

fn actions_outlive_it(stage: &Stage, harm: Signal) -> Result<()> {
    let scene = Scene::new(stage)?;
    scene.click_and_await_overlay()?;
    let indicator = indicator_pid(stage)?;
    signal(indicator, harm)?;
    let reply = stage.call("click", scene.at(SPOT, json!({"screenshot_after": true})))?;
    scene.app.expect_at("release", SPOT)?;
    scene.ensure_bare(&reply.picture()?)?;

    signal(indicator, Signal::KILL).ok();
    eventually(|| ensure_ended(indicator))?;
    scene.click_and_await_overlay()
}

fn it_follows_a_monitor_that_comes_and_goes(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    scene.click_and_await_overlay()?;
    let indicator = indicator_pid(stage)?;

    let [_, added] = stage.desktop.add_monitor()?;
    let middle = added.area.centre();
    stage.call("pointer", merged(middle.arguments(), json!({"action": "move"})))?;
    eventually(|| {
        let seen = onlookers_view(stage)?.pixels;
        let scale = f64::from(seen.width()) / (added.area.x + added.area.width);
        let found = seen[(seen.width() - 1, (middle.y * scale) as u32)].0;
        ensure!(is_tinted(found), "where the new monitor's glow should be, the screen has {found:?}");
        Ok(())
    })?;

    stage.desktop.restore()?;
    eventually(|| {
        ensure!(onlookers_view(stage)?.pixels.dimensions() == scene.bare.pixels.dimensions());
        Ok(())
    })?;
    let elsewhere = Point::new(200.0, 150.0);
    stage.call("click", scene.at(elsewhere, json!({})))?;
    scene.await_overlay(elsewhere)?;
    ensure!(indicator_pid(stage)? == indicator, "the indicator was started again");
    Ok(())
}

fn it_ends_with_the_daemon(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    scene.click_and_await_overlay()?;
    let indicator = indicator_pid(stage)?;
    signal(indicator, Signal::STOP)?;
    signal(stage.daemon_pid()?, Signal::KILL)?;
    eventually(|| ensure_ended(indicator))?;
    eventually(|| onlookers_view(stage)?.ensure_lacks(FIRST_TINT))
}

fn a_halt_takes_it_away(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    scene.click_and_await_overlay()?;
    let indicator = indicator_pid(stage)?;
    halt(stage, Switch::Command)?;
    eventually(|| ensure_ended(indicator))?;
    eventually(|| onlookers_view(stage)?.ensure_lacks(FIRST_TINT))
}

fn the_settings_switch_it_off(stage: &Stage) -> Result<()> {
    let scene = Scene::new(stage)?;
    scene.click_and_await_overlay()?;
    let indicator = indicator_pid(stage)?;
    stage.add_settings("[indicator]\nenabled = false\n")?;
    stage.call("click", scene.at(SPOT, json!({})))?;
    eventually(|| ensure_ended(indicator))?;
    eventually(|| onlookers_view(stage)?.ensure_lacks(FIRST_TINT))
}

fn picom_keeps_every_window_painted(stage: &Stage) -> Result<()> {
    let mut picom = Command::new(installed(&["picom"])?);
    stage.start_application("picom", picom.args(["--backend", "xrender", "--config", "/dev/null"]))?;
    // It makes this window in order to announce itself.
    eventually(|| output_of("xwininfo", &["-name", "picom"]))?;
    let scene = Scene::new(stage)?;
    let is_painted = |app: &App, area: Rect| {
        eventually(|| onlookers_view(stage)?.find(app.colour)?.size().ensure_near(area.size(), 2.0))
    };
    scene.click_and_await_overlay()?;
    is_painted(&scene.app, scene.area)?;
    scene.ensure_bare(&stage.screen()?)?;

    let newcomer = App::cover(stage)?;
    let area = newcomer.canvas_on_screen()?;
    stage.call("click", scene.at(SPOT, json!({})))?;
    scene.await_overlay(SPOT)?;
    is_painted(&newcomer, area)?;

    halt(stage, Switch::Command)?;
    eventually(|| onlookers_view(stage)?.ensure_lacks(FIRST_TINT))?;
    is_painted(&newcomer, area)
}

fn a_private_desktop_has_none(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("click", json!({"name": "Save"}))?;
    app.expect_click("Save")?;
    ensure!(indicator_pid(stage).is_err(), "an indicator is running");
    let report = stage.call("doctor", json!({}))?;
    ensure!(report["capabilities"]["indicator"]["missing"].is_string(), "{report}");
    Ok(())
}
