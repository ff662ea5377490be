//! `drag`.

use model::{Button, Point};

use super::pointer::modifiers;
use super::prelude::*;
use crate::target::Space;

/// Drag between two points or elements, or along a path.
#[derive(Deserialize, JsonSchema)]
pub struct Drag {
    start_x: Option<f64>,
    start_y: Option<f64>,
    end_x: Option<f64>,
    end_y: Option<f64>,
    /// Points as [x, y].
    #[schemars(length(min = 2, max = 1000))]
    path: Option<Vec<[f64; 2]>>,
    /// An element_index.
    start_element: Option<u64>,
    end_element: Option<u64>,
    /// An element's name.
    #[schemars(length(max = 1000))]
    start_name: Option<String>,
    #[schemars(length(max = 1000))]
    end_name: Option<String>,
    #[schemars(range(max = 30_000))]
    duration_ms: Option<u32>,
    #[serde(default)]
    button: Button,
    #[serde(default)]
    modifiers: Vec<String>,
    #[serde(flatten)]
    space: Space,
    #[serde(flatten)]
    window: WindowTarget,
}

enum End {
    Point(Point),
    Element(ElementTarget),
}

impl End {
    fn new(
        which: &str,
        x: Option<f64>,
        y: Option<f64>,
        index: Option<u64>,
        name: &Option<String>,
    ) -> Result<Self> {
        let element = ElementTarget { element_index: index, name: name.clone(), ..Default::default() };
        match (x, y, element.is_given()) {
            (Some(x), Some(y), false) => Ok(Self::Point(Point::new(x, y))),
            (None, None, true) => element.check().map(|()| Self::Element(element)),
            _ => bail!(
                InvalidArgument,
                "give {which}_x and {which}_y, or {which}_element, or {which}_name, or else a path"
            ),
        }
    }
}

impl Drag {
    fn ends(&self) -> Result<[End; 2]> {
        Ok([
            End::new("start", self.start_x, self.start_y, self.start_element, &self.start_name)?,
            End::new("end", self.end_x, self.end_y, self.end_element, &self.end_name)?,
        ])
    }

    async fn path(&self, call: &Call) -> Result<Vec<Point>> {
        if let Some(path) = &self.path {
            return self
                .space
                .aim(call, &self.window, &path.iter().map(|[x, y]| Point::new(*x, *y)).collect::<Vec<_>>())
                .await;
        }
        let [start, end] = self.ends()?;
        let to = match &end {
            End::Point(point) => {
                let point = self.space.place(call, &self.window, &[*point]).await?.0[0];
                call.monitors().await?.require_on_screen(point).map(|()| point)?
            }
            End::Element(element) => {
                call.reachable_part(&element.to_read(call, &self.window).await?).await?.center()
            }
        };

        let from = match &start {
            End::Point(point) => self.space.aim(call, &self.window, &[*point]).await?[0],
            End::Element(element) => {
                call.reachable_part(&element.to_act_on(call, &self.window).await?).await?.center()
            }
        };
        // Reaching the start may have scrolled the end away, or covered it.
        if let End::Element(element) = &end
            && !call.shows_at(&element.to_read(call, &self.window).await?, to).await?
        {
            bail!(
                NotActionable,
                "the two ends cannot be seen at once; use pointer down, scroll and pointer up"
            );
        }
        Ok(vec![from, to])
    }
}

impl Tool for Drag {
    const NAME: &str = "drag";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        let has_points = [self.start_x, self.start_y, self.end_x, self.end_y].iter().any(Option::is_some);
        let has_elements = self.start_element.or(self.end_element).is_some()
            || self.start_name.is_some()
            || self.end_name.is_some();
        match self.path {
            Some(_) if has_points || has_elements => {
                bail!(InvalidArgument, "give a path, or a start and an end, not both")
            }
            Some(_) => {}
            None => drop(self.ends()?),
        }
        modifiers(&self.modifiers).and(self.space.check())
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let (path, duration) = (self.path(call).await?, millis(self.duration_ms.unwrap_or(150)));
        call.holding(&modifiers(&self.modifiers)?, async || {
            call.drag_along(&path, self.button, duration).await
        })
        .await?;
        Ok(Reply::acted(call.pointer()?.route(), false))
    }
}
