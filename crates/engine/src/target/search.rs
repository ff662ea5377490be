//! Finding a window on the screen, on desktops that do not say where it is.
//!
//! Only the window in front is sought, by its outline. Where that could be another's, the backend narrows
//! the place down. That disturbs the desktop, so the answer is kept for as long as the outline stays.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use media::{Edges, View};
use model::{Code, Rect, Result, Size, Window, WindowId, bail, error};
use tokio::time::Instant;

use crate::call::{Call, route};
use crate::indicator::Hold;

/// The share of each side that shows, of a window that nothing covers. Corners may be round.
const WHOLE: f32 = 0.85;
/// The same, under a menu or against a background of nearly its colour.
const PARTLY: f32 = 0.4;
/// One action asks many times.
const FRESH: Duration = Duration::from_millis(100);
const WIDEST_BORDER: i32 = 12;
const TALLEST_TITLE_BAR: i32 = 80;
const WIDEST_SHADOW: i32 = 70;

#[derive(Clone)]
struct Place {
    bounds: Rect,
    /// The sizes and outlines that there were to choose from.
    evidence: (Vec<Size>, Vec<Rect>),
    seen: Instant,
}

#[derive(Default)]
pub struct Places(RefCell<HashMap<WindowId, Place>>);

fn outlines(edges: &Edges, sizes: &[Size], area: Rect, least: f32) -> Vec<Rect> {
    let of_each = sizes.iter().map(|size| edges.outlines(*size, area, least));
    of_each.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

/// A title bar's lower edge and the screen's can be as far apart as the window is high, but the sides then fall short.
fn most_complete(edges: &Edges, mut outlines: Vec<Rect>) -> Option<Rect> {
    const CLEAR_LEAD: f32 = 0.02;
    let completeness = |rect: &Rect| edges.sides(*rect).iter().sum::<f32>();
    outlines.sort_by(|a, b| completeness(a).total_cmp(&completeness(b)));
    let best = outlines.pop()?;
    outlines.last().is_none_or(|next| completeness(&best) > completeness(next) + CLEAR_LEAD).then_some(best)
}

/// Content of `size` in a frame that is a title bar and an even border.
fn inside_decorations(frame: Rect, size: Size) -> Option<Rect> {
    let (width, height) = (size.width as i32, size.height as i32);
    let (border, above) = ((frame.width - width) / 2, frame.height - height);
    ((0..=WIDEST_BORDER).contains(&border) && (border..=TALLEST_TITLE_BAR).contains(&above))
        .then(|| Rect::new(frame.x + border, frame.bottom() - border - height, width, height))
}

/// The window within `silhouette`, which may take in its decorations and the window that it is a dialog of.
fn within_silhouette(edges: &Edges, sizes: &[Size], silhouette: Rect, desktop: Rect) -> Option<Rect> {
    let with_margin =
        Rect::new(silhouette.x - 2, silhouette.y - 2, silhouette.width + 4, silhouette.height + 4);
    let may_be_cut_off = with_margin.intersection(desktop) != Some(with_margin);
    let mut framed = sizes.iter().filter_map(|size| inside_decorations(silhouette, *size));
    let is_outlined = |rect: &Rect| edges.sides(*rect).iter().all(|side| *side >= PARTLY);
    if let Some(content) = framed.find(|content| !may_be_cut_off || is_outlined(content)) {
        return Some(content);
    }
    for least in [WHOLE, PARTLY] {
        if let [only] = outlines(edges, sizes, with_margin, least)[..] {
            return Some(only);
        }
    }
    let is_with_shadow = |size: &Size| {
        let excess = [size.width as i32 - silhouette.width, size.height as i32 - silhouette.height];
        !may_be_cut_off && excess.iter().all(|excess| (-2..=2 * WIDEST_SHADOW).contains(excess))
    };
    (sizes.is_empty() || sizes.iter().any(is_with_shadow)).then_some(silhouette)
}

impl Call {
    pub(super) async fn search_for(&self, window: &Window) -> Result<Rect> {
        let places = &self.engine.places.0;
        let known = places.borrow().get(&window.id).cloned();
        let last_action = self.engine.unsettled_since.get();
        let is_fresh =
            |known: &&Place| known.seen.elapsed() < FRESH && last_action.is_none_or(|at| at < known.seen);
        if let Some(known) = known.as_ref().filter(is_fresh) {
            return Ok(known.bounds);
        }
        let all = self.windows().await?;
        places.borrow_mut().retain(|id, _| all.iter().any(|open| open.id == *id));
        let Some(window) = all.iter().find(|now| now.id == window.id && now.is_within_reach()) else {
            bail!(
                Occluded,
                "this desktop shows where window {} is only while it is in front; use activate_window",
                window.id
            );
        };
        let (desktop, sizes) = (self.monitors().await?.desktop(), self.sizes_of(window).await);
        let edges = self.edges(desktop).await?;
        let evidence = (sizes.clone(), outlines(&edges, &sizes, desktop, WHOLE));
        // A tile's twin can scroll into its very place.
        let has_stayed = |known: &Place| {
            let sides = edges.sides(known.bounds).iter().filter(|side| **side >= PARTLY).count();
            window.size.is_none()
                && sides >= if sizes.is_empty() { 4 } else { 3 }
                && known.evidence.0 == sizes
                && evidence.1.iter().all(|outline| known.evidence.1.contains(outline))
        };
        let may_be_twin = |other: &Window| other.size.zip(window.size).is_none_or(|(a, b)| a == b);
        let is_alone = !all.iter().any(|other| other.id != window.id && other.visible && may_be_twin(other));
        let place = match (known.filter(has_stayed), &evidence.1[..]) {
            (Some(known), _) => known,
            (None, &[bounds]) if is_alone => Place { bounds, evidence, seen: Instant::now() },
            _ => {
                // An application that is late with a repaint spoils a search.
                let bounds = match self.narrow_down(window, &sizes, desktop).await {
                    Err(error) if error.code == Code::Ambiguous => {
                        self.narrow_down(window, &sizes, desktop).await
                    }
                    found => found,
                };
                Place { bounds: bounds?, evidence, seen: Instant::now() }
            }
        };
        places.borrow_mut().insert(window.id, Place { seen: Instant::now(), ..place });
        Ok(place.bounds)
    }

    async fn narrow_down(&self, window: &Window, sizes: &[Size], desktop: Rect) -> Result<Rect> {
        // It may move the focus, which must not happen in the middle of someone's typing.
        let had_lease = self.lease.borrow().is_some();
        self.require_permitted(window)?;
        self.take_lease().await?;
        self.yield_to_person().await?;
        let _hidden = Hold::hidden(self).await;
        let area =
            self.monitors().await?.to_desktop(route(&self.capabilities.windows)?.locate(window).await?);
        if !had_lease {
            self.end_action().await;
        }
        self.mark_unsettled();
        self.settle().await?;
        let edges = self.edges(desktop).await?;
        let found = match window.size {
            Some(_) => [WHOLE, PARTLY]
                .into_iter()
                .find_map(|least| most_complete(&edges, outlines(&edges, sizes, area, least))),
            None => within_silhouette(&edges, sizes, area, desktop),
        };
        found.ok_or_else(|| {
            error!(
                Ambiguous,
                "window {} cannot be made out on the screen; make it fullscreen, or click by position",
                window.id
            )
        })
    }

    async fn edges(&self, area: Rect) -> Result<Edges> {
        let shots = self.look(false).await?;
        Ok(Edges::of(View { shots, area, marks: Vec::new() }.render(area.size())?))
    }

    /// What size the window may have: a toolkit's frame can take in a shadow, and its children a margin.
    async fn sizes_of(&self, window: &Window) -> Vec<Size> {
        let by_toolkit = async {
            let frame = self.roots_of(window).await.ok()?.swap_remove(0);
            let (own, children) = tokio::try_join!(frame.extents(), frame.children()).ok()?;
            let children = join_all(children.iter().take(16).map(|child| child.extents())).await;
            let inside = children.into_iter().flatten().filter(|child| child.0.intersection(own.0).is_some());
            let rects = [own.0].into_iter().chain(inside.map(|child| child.0).reduce(Rect::union));
            Some(rects.filter(|rect| !rect.is_empty()).map(Rect::size).collect())
        };
        let mut sizes = match window.size {
            Some(size) => vec![size],
            None => by_toolkit.await.unwrap_or_default(),
        };
        sizes.dedup();
        sizes
    }
}
