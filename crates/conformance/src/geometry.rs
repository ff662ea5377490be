//! Points and rectangles as replies and fixtures give them.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Point {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn of(value: &Value) -> Result<Self> {
        Self::deserialize(value).with_context(|| format!("no point in {value}"))
    }

    /// As the `x` and `y` of a call.
    pub fn arguments(self) -> Value {
        json!({"x": self.x.round() as i64, "y": self.y.round() as i64})
    }

    pub fn pair(self) -> [i64; 2] {
        [self.x.round() as i64, self.y.round() as i64]
    }

    pub fn is_near(self, other: Self, tolerance: f64) -> bool {
        (self.x - other.x).abs() <= tolerance && (self.y - other.y).abs() <= tolerance
    }

    pub fn ensure_near(self, wanted: Self, tolerance: f64) -> Result<()> {
        ensure!(self.is_near(wanted, tolerance), "got {self:?}, expected {wanted:?}");
        Ok(())
    }
}

impl Rect {
    pub fn of(value: &Value) -> Result<Self> {
        Self::deserialize(value).with_context(|| format!("no rectangle in {value}"))
    }

    /// The point that lies `offset` from the top left corner.
    pub fn at(self, offset: Point) -> Point {
        Point::new(self.x + offset.x, self.y + offset.y)
    }

    pub fn corner(self) -> Point {
        Point::new(self.x, self.y)
    }

    pub fn size(self) -> Point {
        Point::new(self.width, self.height)
    }

    pub fn centre(self) -> Point {
        self.at(Point::new(self.width / 2.0, self.height / 2.0))
    }

    /// As the `region` of a call.
    pub fn region(self) -> Value {
        json!([self.corner().pair(), self.at(self.size()).pair()].concat())
    }
}
