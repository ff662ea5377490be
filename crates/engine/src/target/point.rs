//! Naming a point.

use model::{Point, Rect, Result, Window, bail, error};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{WindowTarget, topmost_at, uncovered};
use crate::call::Call;

/// What coordinates are measured in.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Space {
    /// Coordinates are pixels of the image with this id.
    image_id: Option<u64>,
    /// Coordinates are from the corner of the window.
    #[serde(default)]
    relative: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PointTarget {
    /// From the left of the desktop, in logical pixels.
    x: Option<f64>,
    /// From the top of the desktop, in logical pixels.
    y: Option<f64>,
    #[serde(flatten)]
    pub space: Space,
}

impl PointTarget {
    pub fn point(&self) -> Option<Point> {
        Some(Point::new(self.x?, self.y?))
    }

    pub fn check(&self) -> Result<()> {
        if self.x.is_some() != self.y.is_some() {
            bail!(InvalidArgument, "give both x and y");
        }
        if self.x.is_none() && self.space.image_id.is_some() {
            bail!(InvalidArgument, "image_id needs x and y");
        }
        self.space.check()
    }
}

impl Space {
    pub fn check(&self) -> Result<()> {
        if self.relative && self.image_id.is_some() {
            bail!(InvalidArgument, "give image_id or relative, not both");
        }
        Ok(())
    }

    /// The desktop's coordinates for `points`, and the window that they were meant for, if any was named.
    pub async fn place(
        &self,
        call: &Call,
        target: &WindowTarget,
        points: &[Point],
    ) -> Result<(Vec<Point>, Option<Window>)> {
        let mut window = if self.relative {
            Some(target.resolve(call).await?)
        } else {
            target.resolve_if_given(call).await?
        };
        let mut placed = points.to_vec();
        if let Some(id) = self.image_id {
            let (space, pictured) = call.image_space(id).await?;
            window = window.or(pictured);
            let (width, height) = (space.size.width, space.size.height);
            for point in &mut placed {
                *point = space.to_desktop(*point).ok_or_else(|| {
                    error!(InvalidArgument, "{point} is outside image {id}, which is {width}x{height}")
                })?;
            }
        } else if let (true, Some(window)) = (self.relative, &window) {
            let bounds = call.bounds_of(window).await?;
            for point in &mut placed {
                *point = Point::new(point.x + f64::from(bounds.x), point.y + f64::from(bounds.y));
            }
        }
        Ok((placed, window))
    }

    /// As [`Self::place`], for input: all are on a monitor, and the first is on the window that was named.
    pub async fn aim(&self, call: &Call, target: &WindowTarget, points: &[Point]) -> Result<Vec<Point>> {
        let named = target.resolve_if_given(call).await?;
        if let Some(unplaced) = named.filter(|window| window.bounds.is_none() && !window.is_within_reach()) {
            call.activate(&unplaced).await?;
        }
        let (mut placed, mut window) = self.place(call, target, points).await?;
        if let Some(hidden) = window.as_ref().filter(|window| !window.is_within_reach()) {
            // Showing a window may move it.
            call.activate(hidden).await?;
            (placed, window) = self.place(call, target, points).await?;
        }
        let (monitors, windows) = tokio::try_join!(call.monitors(), call.windows_if_known())?;
        placed.iter().try_for_each(|point| monitors.require_on_screen(*point))?;
        let first = placed[0];
        let Some(window) = window else {
            call.subject.replace(topmost_at(&windows, first).cloned());
            return Ok(placed);
        };
        call.aim_at(&window);
        let bounds = call.bounds_of(&window).await?;
        if !window.decorated.unwrap_or(bounds).contains(first) && !call.has_popup_at(&window, first).await {
            bail!(InvalidArgument, "{first} is outside window {}, which is {bounds}", window.id);
        }
        let pixel = Rect::new(first.pixel().0, first.pixel().1, 1, 1);
        if uncovered(&windows, &window, pixel).is_empty() && !call.has_popup_at(&window, first).await {
            let window = call.activate(&window).await?;
            let windows = call.windows().await?;
            if uncovered(&windows, &window, pixel).is_empty() {
                return Err(Call::occluded(&windows, &window, pixel));
            }
        }
        Ok(placed)
    }
}
