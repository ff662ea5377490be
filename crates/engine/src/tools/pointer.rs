//! The pointer's tools.

use model::{Button, Keysym, Point, PointerEvent, modifier_named};

use super::elements::{click_action, invoke, read_back};
use super::prelude::*;
use crate::target::{Space, details, topmost_at};

pub fn modifiers(names: &[String]) -> Result<Vec<Keysym>> {
    names.iter().flat_map(|name| name.split('+')).map(modifier_named).collect()
}

fn require_one_of(element: &ElementTarget, point: &PointTarget) -> Result<()> {
    if element.is_given() && point.point().is_some() {
        bail!(InvalidArgument, "give an element or x and y, not both");
    }
    element.check().and(point.check())
}

fn at(reply: Reply, point: Point) -> Reply {
    reply.with("x", point.pixel().0).with("y", point.pixel().1)
}

/// Click an element or a point. A plain click on an element uses its own action, and needs no focus.
#[derive(Deserialize, JsonSchema)]
pub struct Click {
    #[serde(default)]
    button: Button,
    #[schemars(range(min = 1, max = 10))]
    click_count: Option<u32>,
    /// Held meanwhile, such as Ctrl.
    #[serde(default)]
    modifiers: Vec<String>,
    /// Use the real pointer on the element.
    #[serde(default)]
    pointer: bool,
    #[serde(flatten)]
    element: ElementTarget,
    #[serde(flatten)]
    point: PointTarget,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Click {
    async fn with_pointer(&self, call: &Call, point: Point) -> Result<&'static str> {
        let click = async || call.click_at(point, self.button, self.click_count.unwrap_or(1)).await;
        call.holding(&modifiers(&self.modifiers)?, click).await?;
        Ok(call.pointer()?.route())
    }
}

impl Tool for Click {
    const NAME: &str = "click";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        require_one_of(&self.element, &self.point)?;
        if !self.element.is_given() && self.point.point().is_none() {
            bail!(InvalidArgument, "say what to click: element_index, a selector such as name, or x and y");
        }
        modifiers(&self.modifiers).map(drop)
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        if let Some(point) = self.point.point() {
            let point = self.point.space.aim(call, &self.window, &[point]).await?[0];
            return Ok(at(Reply::acted(self.with_pointer(call, point).await?, false), point));
        }
        let element = self.element.to_act_on(call, &self.window).await?;
        let is_plain =
            self.button == Button::Left && self.click_count.unwrap_or(1) == 1 && self.modifiers.is_empty();
        let route = match click_action(&element).await?.filter(|_| is_plain && !self.pointer) {
            Some(action) => invoke(call, &element, action).await?,
            None => self.with_pointer(call, call.reachable_part(&element).await?.center()).await?,
        };
        Ok(read_back(call, route, element).await)
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// Turn the wheel over an element, a point, or the middle of a window.
#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    direction: Direction,
    /// Roughly; default 1.
    #[schemars(range(min = 0.01, max = 100.0))]
    pages: Option<f64>,
    #[serde(flatten)]
    element: ElementTarget,
    #[serde(flatten)]
    point: PointTarget,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for Scroll {
    const NAME: &str = "scroll";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        require_one_of(&self.element, &self.point)
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        // Toolkits move 50 to 120 pixels a notch, and too short a page is better than skipping text.
        const NOTCHES_A_PAGE: f64 = 5.0;
        let point = if let Some(point) = self.point.point() {
            self.point.space.aim(call, &self.window, &[point]).await?[0]
        } else if self.element.is_given() {
            call.reachable_part(&self.element.to_act_on(call, &self.window).await?).await?.center()
        } else {
            let window = self.window.resolve(call).await?;
            let window = if window.is_within_reach() { window } else { call.activate(&window).await? };
            Space::default()
                .aim(call, &WindowTarget::of(&window), &[call.bounds_of(&window).await?.center()])
                .await?[0]
        };
        let step = match self.direction {
            Direction::Up => (0, -1),
            Direction::Down => (0, 1),
            Direction::Left => (-1, 0),
            Direction::Right => (1, 0),
        };
        call.turn_wheel(point, step, (self.pages.unwrap_or(1.0) * NOTCHES_A_PAGE).round().max(1.0) as u32)
            .await?;
        Ok(at(Reply::acted(call.pointer()?.route(), false), point))
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PointerAction {
    Move,
    Down,
    Up,
    Position,
    Inspect,
}

/// Move the pointer, press or release a button, get its position, or inspect the window and element at a point.
#[derive(Deserialize, JsonSchema)]
pub struct Pointer {
    action: PointerAction,
    #[serde(default)]
    button: Button,
    #[serde(flatten)]
    element: ElementTarget,
    #[serde(flatten)]
    point: PointTarget,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Pointer {
    async fn inspect(&self, call: &Call) -> Result<Reply> {
        call.settle().await?;
        let point = match self.point.point() {
            Some(point) => self.point.space.place(call, &self.window, &[point]).await?.0[0],
            None => call.pointer_position().await?.0.ok_or_else(|| {
                error!(InvalidArgument, "the pointer's position is not known; give x and y")
            })?,
        };
        call.monitors().await?.require_on_screen(point)?;
        let mut all = call.windows().await?;
        if let Some(front) = all.iter_mut().find(|window| window.focused && window.bounds.is_none()) {
            front.bounds = call.bounds_of(front).await.ok();
        }
        let window = topmost_at(&all, point);
        let reply = at(Reply::ok(), point).with("window", window.map(|window| details(window, &all)));
        let element = if let Some(window) = window { call.element_at(window, point).await } else { Ok(None) };
        Ok(match element {
            Ok(element) => reply
                .with("element", element.as_ref().map(Element::line))
                .with_some("element_index", element.map(|element| element.index)),
            Err(error) => reply.with("element", Value::Null).with("no_tree", error.message),
        })
    }
}

impl Tool for Pointer {
    const NAME: &str = "pointer";
    const EFFECT: Effect = Effect::Acts;

    fn acts(&self) -> bool {
        !matches!(self.action, PointerAction::Position | PointerAction::Inspect)
    }

    fn check(&self) -> Result<()> {
        require_one_of(&self.element, &self.point)?;
        match self.action {
            _ if self.window.is_given() && !self.element.is_given() && self.point.point().is_none() => {
                bail!(InvalidArgument, "a window needs x and y, or an element, to go with it")
            }
            PointerAction::Move if !self.element.is_given() && self.point.point().is_none() => {
                bail!(InvalidArgument, "move needs x and y, or an element")
            }
            PointerAction::Position | PointerAction::Inspect if self.element.is_given() => {
                bail!(InvalidArgument, "position and inspect take no element")
            }
            _ => Ok(()),
        }
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        match self.action {
            PointerAction::Inspect => return self.inspect(call).await,
            PointerAction::Position => {
                let (point, verified) = call.pointer_position().await?;
                let reply =
                    Reply::ok().with("x", Value::Null).with("y", Value::Null).with("verified", verified);
                return Ok(point.map_or(reply.clone(), |point| at(reply, point)));
            }
            PointerAction::Down if call.is_down(self.button) => {
                bail!(InvalidArgument, "that button is down already")
            }
            _ => {}
        }
        let target = match self.point.point() {
            Some(point) => Some(self.point.space.aim(call, &self.window, &[point]).await?[0]),
            None if self.element.is_given() => {
                Some(call.reachable_part(&self.element.to_act_on(call, &self.window).await?).await?.center())
            }
            None => None,
        };
        if let Some(point) = target {
            call.move_pointer(point).await?;
            call.let_subject_react().await;
        }
        let down = self.action == PointerAction::Down;
        if down || (self.action == PointerAction::Up && call.is_down(self.button)) {
            call.send_pointer(&[PointerEvent::Button { button: self.button, down }]).await?;
        }
        if down {
            call.keep_down(self.button)?;
        }
        let (now, reported) = call.pointer_position().await?;
        let verified = self.action == PointerAction::Move
            && reported
            && now.map(Point::pixel) == target.map(Point::pixel);
        let reply = Reply::acted(call.pointer()?.route(), verified);
        Ok(now.map_or(reply.clone(), |point| at(reply, point)))
    }
}
