//! Sending a viewer the parts of the screen that change.

use std::time::Duration;

use media::{Limits, View};
use model::settings::{ImageFormat, LONGEST_SIDE};
use model::{ImageSpace, Monitors, Rect, Result, Size, shortened};
use tokio::time::{Instant, sleep, sleep_until};

use super::{Update, Viewer};
use crate::screen::Watcher;

const FRAME_TIME: Duration = Duration::from_millis(40);
/// Multiples of this are whole pixels at the usual fractional scales, so parts join without a seam.
const GRID: i32 = 40;
/// Above this a part is a photograph or a film, and goes as a JPEG.
const LARGEST_PNG: usize = 1 << 20;
const REARRANGING: Duration = Duration::from_millis(200);

fn on_grid(area: Rect) -> Rect {
    let (down, up) = (|edge: i32| edge / GRID * GRID, |edge: i32| (edge + GRID - 1) / GRID * GRID);
    Rect::from_edges(down(area.x), down(area.y), up(area.right()), up(area.bottom()))
}

impl Viewer<'_> {
    pub(super) async fn feed(&self) -> Result<()> {
        self.wants_picture.notified().await;
        loop {
            let (monitors, watcher) =
                (self.call.monitors().await?, Watcher::for_the_person(&self.call).await?);
            self.follow(&monitors, watcher).await?;
            sleep(REARRANGING).await;
        }
    }

    /// Returns when the monitors have changed. On entry and return, the viewer is waiting for a picture.
    async fn follow(&self, monitors: &Monitors, mut watcher: Watcher) -> Result<()> {
        let (desktop, mut changed) = (monitors.desktop(), monitors.desktop());
        let scale = monitors.scale_of(desktop);
        loop {
            let due = Instant::now() + FRAME_TIME;
            let focused = self.call.focused_window().await.ok().flatten();
            self.tell(|status| {
                (status.size, status.scale) = (desktop.size(), scale);
                status.title = focused.map(|window| shortened(&window.title, 200));
            })
            .await?;
            let area = on_grid(changed).intersection(desktop).filter(|_| self.fit.get().is_none());
            self.send_picture(
                View { shots: watcher.shots(), area: area.unwrap_or(desktop), marks: Vec::new() },
                scale,
            )
            .await?;

            self.wants_picture.notified().await;
            sleep_until(due).await;
            let change = tokio::select! {
                change = watcher.any_change() => change,
                () = self.refitted.notified() => Ok(desktop),
            };
            match change {
                Ok(change) if self.call.monitors().await?.iter().eq(monitors.iter()) => changed = change,
                _ => return Ok(()),
            }
        }
    }

    async fn send_picture(&self, view: View, scale: f64) -> Result<()> {
        let area = view.area;
        if let Some(room) = self.fit.get() {
            let fits = |room: u32, length: i32| f64::from(room) / f64::from(length);
            let scale = scale.min(fits(room.width, area.width)).min(fits(room.height, area.height));
            let size = ImageSpace::scaled(area, scale).size;
            return self.send(Update::Picture { area, size }, &view.render(size)?).await;
        }
        let limits = Limits {
            format: ImageFormat::Png,
            may_use_jpeg: true,
            quality: self.call.settings.image.quality,
            scale,
            max_size: Size { width: LONGEST_SIDE, height: LONGEST_SIDE },
            max_bytes: LARGEST_PNG,
        };
        let encoded = media::encode(&view, &limits)?;
        self.send(Update::Picture { area, size: encoded.space.size }, &encoded.data).await
    }
}
