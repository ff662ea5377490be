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
        if !self.scroll_to(element, around).await? {
            return Ok(shown);
        }
        // Some toolkits glide there, and the pointer must not be aimed at where the element is passing.
        self.settle().await?;
        let placed = poll(LAYOUT, async || {
            Ok(self.shown_part(element, around).await?.filter(|now| Some(*now) != shown))
        })
        .await?;
        Ok(placed.or(shown))
    }

    /// Returns whether anything may have moved.
    pub async fn scroll_to(&self, element: &Element, around: &Surroundings) -> Result<bool> {
        self.take_lease().await?;
        let mut scrolled = element.node.object.scroll_into_view().await.is_ok();
        if !scrolled {
            for clipper in &around.clippers {
                for (bar, is_vertical) in scroll_bars(clipper).await? {
                    scrolled |= self.steer(element, clipper, &bar, is_vertical).await?;
                }
            }
        }
        if scrolled {
            self.mark_unsettled();
        }
        Ok(scrolled)
    }

    /// Moves one scroll bar until the element is within `view` along its axis. Returns whether it moved.
    async fn steer(&self, element: &Element, view: &Object, bar: &Object, is_vertical: bool) -> Result<bool> {
        let object = &element.node.object;
        let (view, range, start) = tokio::try_join!(view.extents(), bar.range(), bar.value())?;
        let span = |rect: Rect| if is_vertical { (rect.y, rect.height) } else { (rect.x, rect.width) };
        let (view_start, view_length) = span(view.0);
        let lays_out_later = object.application.toolkit().await? != Toolkit::Gtk3;
        let (mut low, mut high, mut value) = (range.minimum, range.maximum, start);
        let pages =
            ((range.maximum - range.minimum) / f64::from(view_length.max(20))).ceil().min(MOST_STEPS as f64);
        let mut sweep: Vec<_> = (0..=pages as u32).map(|page| f64::from(page) / pages.max(1.0)).collect();
        // An element's place among its siblings is usually its place in the list, counted from one end.
        let share = share_of_siblings(object).await.unwrap_or(0.0);
        let distance = |tried: &f64| (tried - share).abs().min((1.0 - tried - share).abs());
        sweep.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut sweep =
            sweep.into_iter().map(|tried| range.minimum + tried * (range.maximum - range.minimum));
        for _ in 0..MOST_STEPS {
            let own = object.extents().await?;
            let (own_start, own_length) = span(own.0);
            let next = if !own.is_known() {
                // GTK 3 does not say where anything out of view is, so every page is tried.
                match sweep.next() {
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

async fn share_of_siblings(object: &Object) -> Option<f64> {
    let (index, parent) = tokio::try_join!(object.index_in_parent(), object.parent()).ok()?;
    Some(f64::from(index) / parent?.child_count().await.ok()?.max(1) as f64)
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
