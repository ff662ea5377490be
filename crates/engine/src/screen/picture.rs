//! Getting the pixels of the screen, a part of it or a window.

use std::time::Duration;

use media::{Shot, View};
use model::{Monitors, Rect, Result, Window, error};

use crate::call::{Call, route};
use crate::target::{footprint, uncovered};

const TRIES: usize = 4;
const REDRAWING: Duration = Duration::from_millis(100);

#[derive(Clone)]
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
    has_own_pixels: bool,
}

impl Call {
    /// `shots` are frames that are already at hand and still current.
    pub async fn picture(
        &self,
        subject: Subject,
        mut shots: Option<Vec<Shot>>,
        cursor: bool,
    ) -> Result<Picture> {
        for _ in 0..TRIES {
            let picture = self.picture_once(subject.clone(), shots.take(), cursor).await?;
            if !self.may_show_another(&picture).await? {
                return Ok(picture);
            }
            shots = self.settle().await?.shots;
        }
        Err(error!(Occluded, "other windows keep moving over that one; try again"))
    }

    /// Another agent may just have raised or moved a window, which the list knows before the screen shows it.
    async fn may_show_another(&self, picture: &Picture) -> Result<bool> {
        let Some((window, bounds)) = picture.window.as_ref().filter(|_| !picture.has_own_pixels) else {
            return Ok(false);
        };
        let windows = self.recent_windows().await?;
        let is_near = |other: &Window| {
            other.id != window.id && footprint(other).is_some_and(|area| area.intersection(*bounds).is_some())
        };
        let is_recent = self.engine.unsettled_since.get().is_some_and(|action| action.elapsed() < REDRAWING);
        let has_moved =
            windows.iter().any(|now| now.id == window.id && now.bounds.is_some_and(|now| now != *bounds));
        let area = picture.view.area;
        Ok(has_moved
            || uncovered(&windows, window, area) != [area]
            || (is_recent && windows.iter().any(is_near)))
    }

    async fn picture_once(
        &self,
        subject: Subject,
        shots: Option<Vec<Shot>>,
        cursor: bool,
    ) -> Result<Picture> {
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
                let listed = self.recent_windows().await?.iter().find(|now| now.id == window.id).cloned();
                let window = listed.unwrap_or(window);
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
        Ok(Picture {
            view: View { shots, area, marks: Vec::new() },
            monitors,
            scale,
            window,
            masked,
            has_own_pixels,
        })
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
