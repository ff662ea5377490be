//! Drawing in the figures' units, whatever the monitor's density.

use model::Rect;
use tiny_skia::{
    Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, PremultipliedColorU8, Stroke, Transform,
};

use super::Tint;
use crate::display::Monitor;
use crate::text::Label;

/// How far a shadow reaches.
pub const SHADOW: f32 = 10.0;

/// Ratios are kept in 120ths, as Wayland's scales are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Style {
    scale: u32,
    zoom: u32,
    /// Without blending, a pixel is either opaque or absent.
    pub blends: bool,
    opacity: u8,
}

impl Style {
    pub fn new(monitor: &Monitor, blends: bool, opacity: u8) -> Self {
        let [scale, zoom] = [monitor.scale, monitor.zoom].map(|ratio| (ratio * 120.0).round() as u32);
        Self { scale, zoom, blends, opacity: if blends { opacity } else { u8::MAX } }
    }

    fn scale(self) -> f32 {
        self.scale as f32 / 120.0
    }

    fn zoom(self) -> f32 {
        self.zoom as f32 / 120.0
    }

    /// Pixels for each unit.
    pub fn density(self) -> f32 {
        self.scale() * self.zoom()
    }
}

pub struct Sprite {
    /// In the compositor's coordinates, from the figure's origin.
    pub extent: Rect,
    pub width: u32,
    pub height: u32,
    /// Blue, green, red and alpha, premultiplied.
    pub pixels: Vec<u8>,
}

pub struct Canvas {
    pub pixmap: Pixmap,
    style: Style,
    extent: Rect,
    transform: Transform,
}

pub fn colour(Tint([red, green, blue]): Tint, alpha: f32) -> Color {
    Color::from_rgba8(red, green, blue, (alpha.clamp(0.0, 1.0) * 255.0) as u8)
}

fn paint(colour: Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(colour);
    paint
}

pub fn circle(x: f32, y: f32, radius: f32) -> Path {
    PathBuilder::from_circle(x, y, radius).expect("the radius is positive")
}

pub fn rounded(left: f32, top: f32, width: f32, height: f32, radius: f32) -> Path {
    // How far from the corner a quarter circle's control points lie.
    let (right, bottom, near) = (left + width, top + height, radius * 0.448);
    let mut path = PathBuilder::new();
    path.move_to(left + radius, top);
    path.line_to(right - radius, top);
    path.cubic_to(right - near, top, right, top + near, right, top + radius);
    path.line_to(right, bottom - radius);
    path.cubic_to(right, bottom - near, right - near, bottom, right - radius, bottom);
    path.line_to(left + radius, bottom);
    path.cubic_to(left + near, bottom, left, bottom - near, left, bottom - radius);
    path.line_to(left, top + radius);
    path.cubic_to(left, top + near, left + near, top, left + radius, top);
    path.close();
    path.finish().expect("it has an area")
}

impl Canvas {
    /// Its edges are given in units from the figure's origin.
    pub fn new(style: Style, [left, top, right, bottom]: [f32; 4]) -> Self {
        let [left, top] = [left, top].map(|edge| (edge * style.zoom()).floor() as i32);
        let [right, bottom] = [right, bottom].map(|edge| (edge * style.zoom()).ceil() as i32);
        Self::over(style, Rect::from_edges(left, top, right, bottom))
    }

    pub fn over(style: Style, extent: Rect) -> Self {
        let [x, y, width, height] =
            [extent.x, extent.y, extent.width, extent.height].map(|n| (n as f32 * style.scale()).round());
        Self {
            pixmap: Pixmap::new(width.max(1.0) as u32, height.max(1.0) as u32).expect("it fits a monitor"),
            transform: Transform::from_scale(style.density(), style.density()).post_translate(-x, -y),
            style,
            extent,
        }
    }

    pub fn fill(&mut self, path: &Path, colour: Color) {
        self.pixmap.fill_path(path, &paint(colour), FillRule::Winding, self.transform, None);
    }

    pub fn stroke(&mut self, path: &Path, width: f32, colour: Color) {
        let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
        self.pixmap.stroke_path(path, &paint(colour), &stroke, self.transform, None);
    }

    /// Ever wider faint strokes, which pass for a blur.
    pub fn shadow(&mut self, path: &Path, reach: f32) {
        let lowered = path.clone().transform(Transform::from_translate(0.0, reach * 0.2));
        let Some(lowered) = lowered.filter(|_| self.style.blends) else { return };
        for step in 1..=8 {
            let faint = colour(Tint([0, 0, 10]), 0.05 - step as f32 * 0.005);
            self.stroke(&lowered, reach * 0.2 * step as f32, faint);
        }
    }

    pub fn write(&mut self, label: &Label, x: f32, y: f32, colour: Color) {
        if let Some(placed) =
            label.outline.clone().and_then(|path| path.transform(Transform::from_translate(x, y)))
        {
            self.fill(&placed, colour);
        }
    }

    pub fn finish(self) -> Sprite {
        let Style { blends, opacity, .. } = self.style;
        let convert = |pixel: &PremultipliedColorU8| {
            if blends {
                let faded = |channel| (u16::from(channel) * u16::from(opacity) / 255) as u8;
                [pixel.blue(), pixel.green(), pixel.red(), pixel.alpha()].map(faded)
            } else if pixel.alpha() >= 128 {
                let solid = pixel.demultiply();
                [solid.blue(), solid.green(), solid.red(), u8::MAX]
            } else {
                [0; 4]
            }
        };
        let pixels = self.pixmap.pixels().iter().flat_map(convert).collect();
        Sprite { extent: self.extent, width: self.pixmap.width(), height: self.pixmap.height(), pixels }
    }
}
