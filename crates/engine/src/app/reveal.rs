//! Scrolling an element into view, without touching the pointer or the focus.

use std::time::Duration;

use accessibility::{Object, Role, State, Toolkit};
use model::{Rect, Result};

use super::locate::Surroundings;
use crate::call::Call;
use crate::target::Element;
use crate::wait::poll;

/// How long a toolkit may take to lay out after it has scrolled.
const LAYOUT: Duration = Duration::from_millis(600);
const MOST_STEPS: usize = 2000;

impl Call {
    /// The part of the element that is shown afterwards.
    pub async fn reveal(&self, element: &Element, around: &Surroundings) -> Result<Option<Rect>> {
        let object = &element.node.object;
        let (shown, own) = tokio::try_join!(self.shown_part(element, around), object.extents())?;
        if shown.is_some_and(|shown| {
            shown.height >= own.0.height.min(12) / 2 && shown.width >= own.0.width.min(12) / 2
        }) {
            return Ok(shown);
        }
        let mut scrolled = object.scroll_into_view().await.is_ok();
        for clipper in around.clippers.iter().filter(|_| !scrolled).collect::<Vec<_>>() {
            for (bar, is_vertical) in scroll_bars(clipper).await? {
                scrolled |= self.steer(element, clipper, &bar, is_vertical).await?;
            }
        }
        if !scrolled {
            return Ok(shown);
        }
        self.mark_unsettled();
        // Some toolkits glide there, so it has arrived when two looks agree.
        let mut last = None;
        poll(LAYOUT, async || {
            self.let_catch_up(&element.window, LAYOUT).await;
            let now = self.shown_part(element, around).await?;
            Ok(now.filter(|_| std::mem::replace(&mut last, now) == now))
        })
        .await
    }

    /// Moves one scroll bar until the element is within `view` along its axis. Returns whether it moved.
    async fn steer(&self, element: &Element, view: &Object, bar: &Object, is_vertical: bool) -> Result<bool> {
        let object = &element.node.object;
        let (view, range, start) = tokio::try_join!(view.extents(), bar.range(), bar.value())?;
        let span = |rect: Rect| if is_vertical { (rect.y, rect.height) } else { (rect.x, rect.width) };
        let (view_start, view_length) = span(view.0);
        let lays_out_later = object.application.toolkit().await? != Toolkit::Gtk3;
        let (mut low, mut high, mut value) = (range.minimum, range.maximum, start);
        let mut sweep = (0..).map(|page| range.minimum + f64::from(page * view_length.max(20)) * 0.8);
        for _ in 0..MOST_STEPS {
            let (own_start, own_length) = span(object.extents().await?.0);
            let next = if own_start < i32::MIN / 2 || own_length <= 0 {
                // GTK 3 does not say where anything out of view is, so every page is tried.
                match sweep.next().filter(|next| *next < range.maximum) {
                    Some(next) => next,
                    None => return bar.set_value(start).await.map(|()| false),
                }
            } else {
                let above = view_start - own_start;
                let below = own_start + own_length.min(view_length) - view_start - view_length;
                if (above <= 0 && below <= 0) || high - low < 1.0 {
                    break;
                }
                if above > 0 {
                    high = value
                } else {
                    low = value
                }
                // A bar counts pixels or rows. If taking it for pixels overshoots, halving finds the row.
                let by_pixels = value + f64::from(if above > 0 { -above } else { below });
                if (low..=high).contains(&by_pixels) { by_pixels } else { (low + high) / 2.0 }
            };
            value = next;
            bar.set_value(value).await?;
            if lays_out_later {
                self.mark_unsettled();
                self.settle().await?;
            }
        }
        Ok(value != start)
    }
}

/// A pane's bars, the vertical first. Qt wraps each in a container.
async fn scroll_bars(pane: &Object) -> Result<Vec<(Object, bool)>> {
    let mut bars = Vec::new();
    let mut pending = vec![(pane.clone(), 0)];
    while let Some((object, depth)) = pending.pop() {
        if object.role().await? == Role::ScrollBar {
            let (states, extents) = tokio::try_join!(object.states(), object.extents())?;
            let is_tall = !states.contains(State::Horizontal) && extents.0.height > extents.0.width;
            bars.push((object, states.contains(State::Vertical) || is_tall));
        } else if depth < 2 && object.child_count().await? <= 6 {
            pending.extend(object.children().await?.into_iter().map(|child| (child, depth + 1)));
        }
    }
    bars.sort_by_key(|(_, is_vertical)| !is_vertical);
    Ok(bars)
}
