//! Pictures at even intervals, each masked as a screenshot is.

use std::time::Duration;

use media::Shot;
use model::{Code, Context, Frame, PixelFormat, Rect, Result, Transform, WindowId};
use tokio::time::{Instant, sleep_until};

use crate::call::Call;
use crate::screen::{Picture, Subject};

pub enum Aim {
    Screen,
    Region(Rect),
    Window(WindowId),
}

pub struct Sample {
    /// Since the first.
    pub at: Duration,
    /// A pixel for each logical one, in memory of its own.
    pub shot: Shot,
}

pub struct Sampler<'call> {
    call: &'call Call,
    aim: Aim,
    length: Duration,
    pub fps: u32,
    cursor: bool,
    started: Option<Instant>,
    last: Option<Duration>,
    pub was_masked: bool,
    /// Why it ended before its time.
    pub ended_by: Option<String>,
}

impl<'call> Sampler<'call> {
    pub fn new(call: &'call Call, aim: Aim, length: Duration, fps: u32, cursor: bool) -> Self {
        Self { call, aim, length, fps, cursor, started: None, last: None, was_masked: false, ended_by: None }
    }

    /// How many intervals have passed at that moment.
    pub fn ticks(&self, at: Duration) -> u32 {
        (at.min(self.length).as_secs_f64() * f64::from(self.fps)) as u32
    }

    async fn picture(&self) -> Result<Picture> {
        self.call.forget_windows();
        let subject = match self.aim {
            Aim::Screen => Subject::Screen,
            Aim::Region(area) => Subject::Detail(area),
            Aim::Window(id) => Subject::Window(self.call.window(id).await?),
        };
        self.call.picture(subject, None, self.cursor).await
    }

    /// A look that is due while another is being taken is left out. The last is at the end of the time.
    pub async fn next(&mut self) -> Result<Option<Sample>> {
        if let Some((started, last)) = self.started.zip(self.last) {
            if last >= self.length {
                return Ok(None);
            }
            let due = Duration::from_secs(1) * (self.ticks(started.elapsed()) + 1) / self.fps;
            sleep_until(started + due.min(self.length)).await;
        }
        let Picture { view, masked, .. } = match self.picture().await {
            Err(gone) if self.last.is_some() && matches!(gone.code, Code::NotFound | Code::Occluded) => {
                self.ended_by = Some(gone.message);
                return Ok(None);
            }
            picture => picture?,
        };
        let at = self.started.get_or_insert_with(Instant::now).elapsed();
        self.last = Some(at);
        self.was_masked |= !masked.is_empty();
        let (bounds, size) = (view.area, view.area.size());
        let image =
            tokio::task::spawn_blocking(move || view.render(size)).await.context("copying a frame")??;
        let (stride, pixels) = (size.width as usize * 3, image.into_raw().into());
        let frame = Frame { size, stride, format: PixelFormat::Rgb, transform: Transform::default(), pixels };
        Ok(Some(Sample { at, shot: Shot { bounds, frame } }))
    }
}
