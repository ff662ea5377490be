//! The clipboard, with a fixture at the other end.

use anyhow::{Result, ensure};
use base64::prelude::*;
use serde_json::json;

use crate::apps::{App, NEW_COLOUR, UNICODE_SAMPLE};
use crate::patience::eventually;
use crate::picture::Picture;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    copied_text_is_read: Disposable,
    written_text_outlives_its_writer: Disposable,
    a_copied_image_is_read: Disposable,
    large_data_is_written: Disposable,
    a_late_paste_arrives_and_the_image_comes_back: Disposable,
}

/// Has the fixture copy an image, and returns it.
fn copy_image(app: &App) -> Result<Picture> {
    let image = Picture::filled(48, 32, NEW_COLOUR)?;
    app.clipboard_command("copy_image", json!({"png": BASE64_STANDARD.encode(&image.bytes)}))?;
    Ok(image)
}

fn copied_text_is_read(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    app.clipboard_command("copy_text", json!({"text": UNICODE_SAMPLE}))?;
    stage.call("clipboard_read", json!({}))?.with(json!({"text": UNICODE_SAMPLE})).map(drop)
}

fn written_text_outlives_its_writer(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let text = format!("{UNICODE_SAMPLE} {}", app.title);
    stage.cli(&["clipboard-write", "--text", &text])?.exited_with(0)?;
    app.call("press_key", json!({"key": "Ctrl+V"}))?;
    app.expect_value("Name", text)
}

fn a_copied_image_is_read(stage: &Stage) -> Result<()> {
    let image = copy_image(&App::canvas(stage)?)?;
    let reply = stage.call("clipboard_read", json!({"mime_type": "image/png"}))?;
    let read = Picture::decode(BASE64_STANDARD.decode(reply["data"].as_str().unwrap_or_default())?)?;
    ensure!(read.pixels == image.pixels && reply["mime_type"] == "image/png", "{reply}");
    Ok(())
}

fn large_data_is_written(stage: &Stage) -> Result<()> {
    const MIME_TYPE: &str = "application/x-conformance";
    let app = App::canvas(stage)?;
    // More than a pipe holds, and more than X11 takes in one ordinary request.
    let data: Vec<u8> = (0..400_000_u32).map(|position| (position % 251) as u8).collect();
    stage.call("clipboard_write", json!({"mime_type": MIME_TYPE, "data": BASE64_STANDARD.encode(&data)}))?;
    let received = app.clipboard_bytes(MIME_TYPE)?;
    ensure!(received == data, "the {} bytes received differ from those written", received.len());
    Ok(())
}

fn a_late_paste_arrives_and_the_image_comes_back(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let image = copy_image(&app)?;
    app.call("type_text", json!({"name": "Late", "text": UNICODE_SAMPLE, "paste": true}))?;
    app.expect_value("Late", UNICODE_SAMPLE)?;
    eventually(|| {
        ensure!(Picture::decode(app.clipboard_bytes("image/png")?)?.pixels == image.pixels, "another image");
        Ok(())
    })
}
