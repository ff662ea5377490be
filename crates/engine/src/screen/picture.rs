//! Getting the pixels of the screen, a part of it or a window.

use media::{Shot, View};
use model::{Monitors, Rect, Result, Window, error};

use crate::call::{Call, route};
use crate::target::uncovered;

pub enum Subject {
    Screen,
    Monitor(Rect),
    /// A part of the screen, to be seen in all the detail that the monitor has.
    Detail(Rect),
    Window(Window),
}

pub struct Picture {
    pub view: View,
    pub monitors: Monitors,
    /// Image pixels for each logical one, unless the caller asks for another scale.
    pub scale: f64,
    /// The window that it shows, with the bounds that it had.
    pub window: Option<(Window, Rect)>,
    /// What the policy has painted black.
    pub masked: Vec<Rect>,
}

impl Call {
    /// `shots` are frames that are already at hand and still current.
    pub async fn picture(&self, subject: Subject, shots: Option<Vec<Shot>>, cursor: bool) -> Result<Picture> {
        let monitors = self.monitors().await?;
        let mut shots = shots.filter(|shots| {
            !cursor
                && !self.guards.saw_denied.get()
                && shots.iter().map(|shot| shot.bounds).eq(monitors.iter().map(|(_, bounds)| bounds))
        });
        let on_screen = |area: Rect| {
            area.intersection(monitors.desktop()).ok_or_else(|| {
                error!(InvalidArgument, "{area} is outside the desktop, which is {}", monitors.desktop())
            })
        };
        let mut has_own_pixels = false;
        let (area, scale, window) = match subject {
            Subject::Screen => (monitors.desktop(), 1.0, None),
            Subject::Monitor(area) => (area, 1.0, None),
            Subject::Detail(area) => (on_screen(area)?, monitors.scale_of(area), None),
            Subject::Window(window) => {
                self.require_permitted(&window)?;
                let bounds = self.bounds_of(&window).await?;
                // Searching for it may have scrolled the view.
                shots = shots.filter(|_| window.bounds.is_some());
                let area = match self.seen_whole(&window, bounds, &monitors).await {
                    Ok(area) => area,
                    Err(covered) => {
                        let frame =
                            route(&self.capabilities.capture)?.window(&window).await?.ok_or(covered)?;
                        (shots, has_own_pixels) = (Some(vec![Shot { bounds, frame }]), true);
                        bounds
                    }
                };
                (area, 1.0, Some((window, bounds)))
            }
        };
        let alone = window.as_ref().map(|(window, _)| window).filter(|_| has_own_pixels);
        let mut masked = self.areas_to_mask(alone).await?;
        let mut shots = if let Some(shots) = shots { shots } else { self.look(cursor).await? };
        // A window may have opened or moved meanwhile.
        self.forget_windows();
        if alone.is_none() {
            masked.extend(self.denied_parts().await?);
        }
        masked = masked.into_iter().filter_map(|mask| mask.intersection(area)).collect();
        masked.sort_by_key(|mask| (mask.x, mask.y, mask.width, mask.height));
        masked.dedup();
        shots.iter_mut().for_each(|shot| shot.black_out(&masked));
        Ok(Picture { view: View { shots, area, marks: Vec::new() }, monitors, scale, window, masked })
    }

    /// The part of `area` that is on the desktop, provided that only `window` is to be seen there.
    pub async fn seen_whole(&self, window: &Window, area: Rect, monitors: &Monitors) -> Result<Rect> {
        let windows = self.windows().await?;
        let shown = area.intersection(monitors.desktop());
        shown
            .filter(|shown| uncovered(&windows, window, *shown) == [*shown])
            .ok_or_else(|| Self::occluded(&windows, window, area))
    }
}
