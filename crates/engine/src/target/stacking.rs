//! Which window is in front, and bringing one there.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use model::{Error, Point, Rect, Result, Window, WindowChange, WindowId, bail, error, quoted};

use super::brief;
use crate::call::{Call, route};
use crate::wait::poll;

/// An X11 window manager can be busy for seconds after the keymap has changed.
const ACTIVATION: Duration = Duration::from_secs(5);

/// How long after a change windows may still be gliding to their places.
const GLIDING: Duration = Duration::from_millis(250);

/// Which windows are where, and when that was last found to have changed.
#[derive(Default)]
pub struct Arrangement {
    places: RefCell<Option<HashMap<WindowId, Option<Rect>>>>,
    changed: Cell<Option<Instant>>,
}

impl Arrangement {
    pub fn note(&self, windows: &[Window]) {
        let now = windows.iter().map(|window| (window.id, window.bounds)).collect();
        let before = self.places.replace(Some(now));
        if before.is_some() && before != *self.places.borrow() {
            self.changed.set(Some(Instant::now()));
        }
    }
}

pub fn footprint(window: &Window) -> Option<Rect> {
    window.decorated.or(window.bounds).filter(|_| window.visible)
}

pub fn topmost_at(windows: &[Window], point: Point) -> Option<&Window> {
    windows.iter().find(|window| footprint(window).is_some_and(|area| area.contains(point)))
}

fn covers<'a>(
    windows: &'a [Window],
    window: &Window,
    area: Rect,
) -> impl Iterator<Item = (&'a Window, Rect)> {
    let (id, above) = (window.id, windows.iter());
    above
        .take_while(move |other| other.id != id)
        .filter(|other| other.visible)
        // One that could be anywhere could be over all of it.
        .filter_map(move |other| Some((other, footprint(other).unwrap_or(area).intersection(area)?)))
}

/// The parts of `area` in which `window` can be seen.
pub fn uncovered(windows: &[Window], window: &Window, area: Rect) -> Vec<Rect> {
    let whole = Vec::from_iter(window.visible.then_some(area));
    covers(windows, window, area)
        .fold(whole, |parts, (_, cover)| parts.iter().flat_map(|part| part.minus(cover)).collect())
}

impl Call {
    /// The error for a part of a window that cannot be seen.
    pub fn occluded(windows: &[Window], window: &Window, area: Rect) -> Error {
        match covers(windows, window, area).next() {
            Some((cover, _)) if window.visible => error!(
                Occluded,
                "window {} is covered there by {}; move or close that one",
                window.id,
                quoted(&cover.title)
            )
            .with("covered_by", brief(cover)),
            _ => error!(
                Occluded,
                "that part of window {} is not on screen; try activate_window or move_window", window.id
            ),
        }
    }

    pub async fn let_windows_come_to_rest(&self) -> Result<()> {
        let Some(changed) = self.engine.arrangement.changed.take() else { return Ok(()) };
        let is_recent = changed.elapsed() < GLIDING;
        let placed = changed + route(&self.capabilities.windows)?.lists_ahead_by();
        if is_recent {
            self.mark_unsettled();
            self.settle().await?;
        }
        tokio::time::sleep_until(placed.into()).await;
        Ok(())
    }

    pub async fn change_window(&self, window: &Window, change: &WindowChange) -> Result<()> {
        self.require_permitted(window)?;
        self.yield_to_person().await?;
        // The backend reasons from bounds in its own coordinates.
        let windows = route(&self.capabilities.windows)?;
        let Some(native) = windows.list().await?.into_iter().find(|listed| listed.id == window.id) else {
            bail!(NotFound, "window {} has closed", window.id);
        };
        self.mark_unsettled();
        self.forget_windows();
        self.engine.as_ours(windows.lag(), windows.change(&native, change)).await
    }

    /// Shows, raises and focuses a window, and returns it as it then is.
    pub async fn activate(&self, window: &Window) -> Result<Window> {
        self.change_window(window, &WindowChange::Activate).await?;
        let focused = poll(ACTIVATION, async || {
            Ok(Some(self.window(window.id).await?).filter(|now| now.focused && now.visible))
        });
        let Some(window) = focused.await? else {
            let holder = self.focused_window().await?;
            let error = error!(
                FocusLost,
                "window {} would not take the focus; a dialog may be in its way", window.id
            );
            return Err(error.with("focus", holder.as_ref().map(brief)));
        };
        self.let_catch_up(&window, ACTIVATION / 4).await;
        Ok(window)
    }

    /// Where a window's content is, also on desktops that have to search for it.
    pub async fn bounds_of(&self, window: &Window) -> Result<Rect> {
        match window.bounds {
            Some(bounds) => Ok(bounds),
            None => Box::pin(self.search_for(window)).await,
        }
    }
}
