//! Naming a part of the screen.

use model::{Point, Rect, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Space, WindowTarget};
use crate::call::Call;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Region {
    /// x0, y0, x1, y1
    region: Option<[f64; 4]>,
    #[serde(flatten)]
    space: Space,
}

impl Region {
    pub fn is_given(&self) -> bool {
        self.region.is_some()
    }

    pub fn check(&self) -> Result<()> {
        if self.region.is_some_and(|[x0, y0, x1, y1]| x1 < x0 + 1.0 || y1 < y0 + 1.0) {
            bail!(InvalidArgument, "region is [x0, y0, x1, y1], with x1 right of x0 and y1 below y0");
        }
        self.space.check()
    }

    pub async fn resolve(&self, call: &Call, window: &WindowTarget) -> Result<Option<Rect>> {
        let Some([x0, y0, x1, y1]) = self.region else { return Ok(None) };
        // The far edges are not part of the region, and may be those of the image.
        let corners = [Point::new(x0, y0), Point::new(x1 - 0.01, y1 - 0.01)];
        let (corners, window) = self.space.place(call, window, &corners).await?;
        let ((left, top), (right, bottom)) = (corners[0].pixel(), corners[1].pixel());
        let area = Rect::from_edges(left, top, right.saturating_add(1), bottom.saturating_add(1));
        match window {
            Some(window) => call.seen_whole(&window, area, &call.monitors().await?).await.map(Some),
            None => Ok(Some(area)),
        }
    }
}
