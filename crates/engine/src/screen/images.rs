//! Images in replies, and what their pixels stand for when a later call points at one.

use std::collections::VecDeque;

use media::Limits;
use model::settings::ImageFormat;
use model::{Context, ImageSpace, Monitors, Rect, Result, Settings, Size, Window, WindowId, bail, error};
use schemars::JsonSchema;
use serde::Deserialize;

use super::picture::Picture;
use crate::call::Call;
use crate::{Image, Reply};

const REMEMBERED: usize = 256;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ImageOptions {
    /// PNG unless the settings say otherwise, or JPEG if a PNG would have too many bytes.
    format: Option<ImageFormat>,
    /// For JPEG. PNG and WebP are lossless.
    #[schemars(range(min = 1, max = 100))]
    quality: Option<u8>,
    /// Image pixels for each logical pixel.
    #[schemars(range(min = 0.01, max = 8.0))]
    scale: Option<f64>,
    /// In pixels.
    #[schemars(range(min = 16, max = 8192))]
    max_width: Option<u32>,
    /// In pixels.
    #[schemars(range(min = 16, max = 8192))]
    max_height: Option<u32>,
    /// The image is made smaller until it fits.
    #[schemars(range(min = 1024, max = 33_554_432))]
    max_bytes: Option<u32>,
}

impl ImageOptions {
    /// `scale` holds unless the caller asks for another.
    pub fn limits(&self, settings: &Settings, scale: f64) -> Limits {
        let defaults = &settings.image;
        Limits {
            format: self.format.unwrap_or(defaults.format),
            may_use_jpeg: self.format.is_none(),
            quality: self.quality.unwrap_or(defaults.quality),
            scale: self.scale.unwrap_or(scale),
            max_size: Size {
                width: self.max_width.unwrap_or(defaults.max_width),
                height: self.max_height.unwrap_or(defaults.max_height),
            },
            max_bytes: self.max_bytes.unwrap_or(defaults.max_bytes) as usize,
        }
    }
}

#[derive(Clone)]
struct Record {
    id: u64,
    space: ImageSpace,
    monitors: Monitors,
    window: Option<(WindowId, Rect)>,
}

#[derive(Default)]
pub struct Images(VecDeque<Record>);

impl Call {
    pub async fn attach_picture(
        &self,
        reply: &mut Reply,
        picture: Picture,
        options: &ImageOptions,
    ) -> Result<()> {
        let limits = options.limits(&self.settings, picture.scale);
        let Picture { view, monitors, window, masked, .. } = picture;
        let encoded = tokio::task::spawn_blocking(move || media::encode(&view, &limits))
            .await
            .context("encoding the image")??;

        let (id, space) = (self.engine.counters.images.next(), encoded.space);
        reply.set("image_id", id);
        reply.set("width", space.size.width);
        reply.set("height", space.size.height);
        reply.set("scale", (space.scale() * 10_000.0).round() / 10_000.0);
        reply.set("coordinate_width", space.area.width);
        reply.set("coordinate_height", space.area.height);
        if (space.area.x, space.area.y) != (0, 0) {
            reply.set("origin", [space.area.x, space.area.y].as_slice());
        }
        if !masked.is_empty() {
            reply.set("masked", masked);
        }
        reply.image = Some(Image { mime_type: encoded.format.mime_type().into(), data: encoded.data });

        let Images(records) = &mut *self.engine.images.borrow_mut();
        records.push_front(Record {
            id,
            space,
            monitors,
            window: window.map(|(window, bounds)| (window.id, bounds)),
        });
        records.truncate(REMEMBERED);
        Ok(())
    }

    /// What an earlier image shows now. The image of a window moves with the window.
    pub async fn image_space(&self, id: u64) -> Result<(ImageSpace, Option<Window>)> {
        let stale = |why: &str| error!(StaleImage, "image {id} {why}; take a new screenshot");
        let Some(record) = self.engine.images.borrow().0.iter().find(|record| record.id == id).cloned()
        else {
            if self.engine.counters.images.has_given(id) {
                return Err(stale("is too old"));
            }
            bail!(NotFound, "there is no image {id}; use the image_id of a screenshot");
        };
        if record.monitors != self.monitors().await? {
            return Err(stale("is from before the monitors changed"));
        }
        let Some((window, then)) = record.window else { return Ok((record.space, None)) };
        let window = self.window(window).await.map_err(|_| stale("shows a window that has closed"))?;
        let now = self.bounds_of(&window).await?;
        if now.size() != then.size() {
            return Err(stale("shows the window at another size"));
        }
        Ok((
            ImageSpace { area: record.space.area.shifted(now.x - then.x, now.y - then.y), ..record.space },
            Some(window),
        ))
    }
}
