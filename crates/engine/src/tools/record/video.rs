//! A WebM file, by ffmpeg.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::SystemTime;

use media::{Limits, View};
use model::{Context, ImageSpace, Result, Size, bail, error};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, Command};

use super::sampler::{Sample, Sampler};
use crate::Reply;
use crate::call::Call;

/// Removed unless it has been renamed.
struct Unfinished(PathBuf);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// The agent chooses no path, so that it can overwrite nothing.
fn new_file(call: &Call) -> Result<PathBuf> {
    let state = call.engine.session.lasting_folder();
    let folder = state.ok_or_else(|| error!(Unavailable, "HOME is not set"))?.join("recordings");
    machine::create_private_folder(&folder).context(folder.display())?;
    Ok(folder.join(format!("{}.webm", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros())))
}

/// Its sides are even, as the colours of a video have half the resolution.
fn size_for(first: &Sample, limits: &Limits) -> Size {
    let area = first.shot.bounds;
    let fits = |limit: u32, length: i32| f64::from(limit) / f64::from(length);
    let scale = fits(limits.max_size.width, area.width).min(fits(limits.max_size.height, area.height));
    let Size { width, height } = ImageSpace::scaled(area, scale.min(limits.scale)).size;
    Size { width: (width & !1).max(2), height: (height & !1).max(2) }
}

pub async fn save(call: &Call, sampler: &mut Sampler<'_>, limits: &Limits) -> Result<Reply> {
    let Some(ffmpeg) = call.engine.host.find_program("ffmpeg") else {
        bail!(Unsupported, "a video needs the program ffmpeg; install it, or record frames");
    };
    let file = new_file(call)?;
    let unfinished = Unfinished(file.with_extension("unfinished"));
    let first = sampler.next().await?.ok_or_else(|| error!(Unavailable, "there was no frame"))?;
    let size = size_for(&first, limits);
    let mut encoder = Command::new(ffmpeg)
        .args(["-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgb24"])
        .args(["-video_size", &format!("{}x{}", size.width, size.height)])
        .args(["-framerate", &sampler.fps.to_string(), "-i", "pipe:0"])
        .args(["-c:v", "libvpx", "-deadline", "realtime", "-cpu-used", "8", "-crf", "8", "-b:v", "4M"])
        .args(["-pix_fmt", "yuv420p", "-f", "webm"])
        .arg(&unfinished.0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .context("starting ffmpeg")?;

    let input = encoder.stdin.take().expect("it is piped");
    let (fed, ended) = tokio::join!(feed(input, sampler, first, size), encoder.wait_with_output());
    let ended = ended.context("waiting for ffmpeg")?;
    if !ended.status.success() {
        let complaint = String::from_utf8_lossy(&ended.stderr);
        bail!(Unavailable, "ffmpeg failed ({}): {}", ended.status, model::shortened(complaint.trim(), 500));
    }
    let frames = fed?;
    std::fs::rename(&unfinished.0, &file).context(file.display())?;
    Ok(Reply::ok()
        .with("path", file.display().to_string())
        .with("seconds", f64::from(frames) / f64::from(sampler.fps))
        .with("width", size.width)
        .with("height", size.height))
}

/// Returns the number of frames. Each sample is repeated until the next, so that a slow capture keeps real time.
async fn feed(mut input: ChildStdin, sampler: &mut Sampler<'_>, first: Sample, size: Size) -> Result<u32> {
    let (mut frames, mut current) = (0, Some(first));
    while let Some(Sample { shot, .. }) = current {
        current = sampler.next().await?;
        let until = current.as_ref().map_or(frames + 1, |next| sampler.ticks(next.at));
        let view = View { area: shot.bounds, shots: vec![shot], marks: Vec::new() };
        let image =
            tokio::task::spawn_blocking(move || view.render(size)).await.context("scaling a frame")??;
        while frames < until {
            input.write_all(&image).await.context("writing to ffmpeg")?;
            frames += 1;
        }
    }
    Ok(frames)
}
