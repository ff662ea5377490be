//! `record`, which is absent unless switched on.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::apps::{App, NEW_COLOUR};
use crate::events::{items, merged};
use crate::geometry::Rect;
use crate::picture::Picture;
use crate::process::{installed, output_of};
use crate::program::Reply;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    frames_show_what_changed_and_where: Disposable,
    a_video_plays_the_change: Disposable,
    a_denied_application_is_in_no_frame: Disposable,
}

const SWITCHED_ON: &str = "[tools]\nrecord = true\n";

/// The canvas is repainted while the call runs.
fn record_a_repaint(stage: &Stage, app: &App, arguments: Value) -> Result<Reply> {
    let repaint = json!({"delay_ms": 1200, "do": "paint", "arguments": {"colour": NEW_COLOUR}});
    app.command("after", repaint)?;
    stage.call("record", merged(json!({"seconds": 3}), arguments))
}

fn frames_show_what_changed_and_where(stage: &Stage) -> Result<()> {
    stage.attempt("record", json!({}))?.refused("denied")?;
    stage.add_settings(SWITCHED_ON)?;
    let app = App::form(stage)?;
    let canvas = app.canvas_on_screen()?;
    let reply = record_a_repaint(stage, &app, app.target(json!({"max_frames": 2})))?;
    let sheet = reply.picture()?;
    ensure!(sheet.find(app.colour)?.x < sheet.find(NEW_COLOUR)?.x, "the frames are out of order");
    let changed = Rect::of(&items(&reply["frames"]).last().context("no frames")?["changed"])?;
    changed.corner().ensure_near(canvas.corner(), 2.0).and(changed.size().ensure_near(canvas.size(), 2.0))?;

    let still = app.call("record", json!({"seconds": 0.5}))?.with(json!({"changes": 0}))?;
    still.picture()?.ensure_lacks(app.colour)
}

/// The video's frames at one a second, decoded by ffmpeg.
fn frames_of(stage: &Stage, reply: &Reply) -> Result<Vec<Picture>> {
    let (video, pattern) = (reply["path"].as_str().context("no path")?, stage.path("frame-%d.png"));
    output_of(
        "ffmpeg",
        &["-i", video, "-vf", r"select=not(mod(n\,10))", "-vsync", "vfr", &pattern.to_string_lossy()],
    )?;
    fs::remove_file(video)?;
    let files = (1..).map_while(|number| fs::read(stage.path(&format!("frame-{number}.png"))).ok());
    files.map(Picture::decode).collect()
}

fn a_video_plays_the_change(stage: &Stage) -> Result<()> {
    installed(&["ffmpeg"])?;
    stage.add_settings(SWITCHED_ON)?;
    let app = App::form(stage)?;
    let Rect { x, y, .. } = app.canvas_on_screen()?;
    let region = [x + 20.0, y + 20.0, x + 221.0, y + 121.0];
    let frames = frames_of(stage, &record_a_repaint(stage, &app, json!({"video": true, "region": region}))?)?;
    ensure!(frames.len() == 4, "3 s at 10 frames a second gave {} at one a second", frames.len());
    frames[0].ensure_filled_with(app.colour).and(frames[3].ensure_filled_with(NEW_COLOUR))
}

fn a_denied_application_is_in_no_frame(stage: &Stage) -> Result<()> {
    installed(&["ffmpeg"])?;
    let app = App::canvas(stage)?;
    let Rect { x, y, .. } = app.canvas_on_screen()?;
    stage.add_settings(&format!("{SWITCHED_ON}[policy]\ndeny = [\"*\"]"))?;
    let sheet = stage.call("record", json!({"seconds": 0.3}))?.with(json!({"masked": true}))?.picture()?;
    sheet.ensure_lacks(app.colour)?;
    let region = [x + 20.0, y + 20.0, x + 220.0, y + 120.0];
    let frames =
        frames_of(stage, &stage.call("record", json!({"video": true, "seconds": 0.3, "region": region}))?)?;
    ensure!(!frames.is_empty());
    frames.iter().try_for_each(|frame| frame.ensure_filled_with([0, 0, 0]))?;
    app.attempt("record", json!({}))?.refused("denied").map(drop)
}
