//! `record`.

mod sampler;
mod sheet;
mod video;

use std::time::Duration;

use model::Settings;

use self::sampler::{Aim, Sampler};
use super::prelude::*;
use crate::screen::ImageOptions;
use crate::target::Region;

/// Watch the screen, a window or a region for a time. Returns the frames that differ, as one picture, or saves a video.
#[derive(Deserialize, JsonSchema)]
pub struct Record {
    /// Default 3.
    #[schemars(range(min = 0.1, max = 40.0))]
    seconds: Option<f64>,
    /// Looks a second; default 10.
    #[schemars(range(min = 1, max = 30))]
    fps: Option<u32>,
    /// Default 6.
    #[schemars(range(min = 2, max = 16))]
    max_frames: Option<u32>,
    /// Save a WebM file for the person instead.
    #[serde(default)]
    video: bool,
    #[serde(flatten)]
    region: Region,
    #[serde(flatten)]
    window: WindowTarget,
    #[serde(flatten)]
    image: ImageOptions,
}

impl Tool for Record {
    const NAME: &str = "record";
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(settings: &Settings) -> bool {
        settings.tools.record
    }

    fn check(&self) -> Result<()> {
        if self.video && self.max_frames.is_some() {
            bail!(InvalidArgument, "max_frames is not for a video");
        }
        self.region.check()
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let aim = match self.region.resolve(call, &self.window).await? {
            Some(area) => Aim::Region(area),
            None => {
                self.window.resolve_if_given(call).await?.map_or(Aim::Screen, |window| Aim::Window(window.id))
            }
        };
        let length = Duration::from_secs_f64(self.seconds.unwrap_or(3.0));
        if length > call.time_left() {
            bail!(Timeout, "this call has no time left to record for so long; record in a call of its own");
        }
        let limits = self.image.limits(&call.settings, 1.0);
        let mut sampler = Sampler::new(call, aim, length, self.fps.unwrap_or(10), self.video);
        let reply = match self.video {
            true => video::save(call, &mut sampler, &limits).await?,
            false => sheet::compose(&mut sampler, self.max_frames.unwrap_or(6) as usize, limits).await?,
        };
        Ok(reply.with_some("masked", sampler.was_masked.then_some(true)).with_some("ended", sampler.ended_by))
    }
}
