//! Points and rectangles in logical pixels.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Fractional, because one logical pixel spans several real ones on a scaled monitor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn new(x: impl Into<f64>, y: impl Into<f64>) -> Self {
        Self { x: x.into(), y: y.into() }
    }

    /// The point that lies `share` of the way to `end`.
    pub fn towards(self, end: Self, share: f64) -> Self {
        Self::new(self.x + (end.x - self.x) * share, self.y + (end.y - self.y) * share)
    }

    pub fn distance(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// The pixel that holds this point.
    pub fn pixel(self) -> (i32, i32) {
        (self.x.floor() as i32, self.y.floor() as i32)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.x.floor(), self.y.floor())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

/// Edges saturate: toolkits report hidden widgets at the limits of `i32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    pub fn from_edges(left: i32, top: i32, right: i32, bottom: i32) -> Self {
        Self::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
    }

    pub fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    pub fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    pub fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    pub fn size(self) -> Size {
        Size { width: self.width.max(0) as u32, height: self.height.max(0) as u32 }
    }

    pub fn corner(self) -> Point {
        Point::new(self.x, self.y)
    }

    pub fn center(self) -> Point {
        self.corner().towards(Point::new(self.right(), self.bottom()), 0.5)
    }

    pub fn contains(self, point: Point) -> bool {
        (f64::from(self.x)..f64::from(self.right())).contains(&point.x)
            && (f64::from(self.y)..f64::from(self.bottom())).contains(&point.y)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let shared = Self::from_edges(
            self.x.max(other.x),
            self.y.max(other.y),
            self.right().min(other.right()),
            self.bottom().min(other.bottom()),
        );
        (!shared.is_empty()).then_some(shared)
    }

    pub fn union(self, other: Self) -> Self {
        Self::from_edges(
            self.x.min(other.x),
            self.y.min(other.y),
            self.right().max(other.right()),
            self.bottom().max(other.bottom()),
        )
    }

    pub fn shifted(self, dx: i32, dy: i32) -> Self {
        Self { x: self.x.saturating_add(dx), y: self.y.saturating_add(dy), ..self }
    }

    /// The parts of this rectangle that `hole` leaves free.
    pub fn minus(self, hole: Self) -> Vec<Self> {
        let Some(hole) = self.intersection(hole) else { return vec![self] };
        [
            Self::from_edges(self.x, self.y, self.right(), hole.y),
            Self::from_edges(self.x, hole.bottom(), self.right(), self.bottom()),
            Self::from_edges(self.x, hole.y, hole.x, hole.bottom()),
            Self::from_edges(hole.right(), hole.y, self.right(), hole.bottom()),
        ]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect()
    }

    pub fn area(self) -> i64 {
        i64::from(self.width.max(0)) * i64::from(self.height.max(0))
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{} at ({}, {})", self.width, self.height, self.x, self.y)
    }
}

impl From<Rect> for serde_json::Value {
    fn from(rect: Rect) -> Self {
        serde_json::json!(rect)
    }
}
