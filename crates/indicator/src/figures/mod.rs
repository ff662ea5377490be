//! What each figure looks like. A unit is a pixel of a monitor at 96 dots an inch.

mod canvas;

pub use canvas::{Sprite, Style};
use fontdb::Weight;
use model::Rect;
use tiny_skia::PathBuilder;

use self::canvas::{Canvas, SHADOW, circle, colour, rounded};
use crate::text::Fonts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tint([u8; 3]);

pub const TINTS: [Tint; 4] =
    [Tint([132, 94, 255]), Tint([255, 116, 72]), Tint([16, 190, 160]), Tint([240, 72, 160])];
const WHITE: Tint = Tint([255; 3]);
const GREY: Tint = Tint([178, 180, 196]);
const PLATE: Tint = Tint([20, 20, 28]);
const KEY: Tint = Tint([58, 58, 74]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    Top,
    Bottom,
    Left,
    Right,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Figure {
    /// A strip of that width and height, in the compositor's coordinates.
    Glow(Tint, Edge, i32, i32),
    /// With the name, and the shortcut that halts.
    Pill(Tint, String, Option<String>),
    Keys(Tint, Vec<String>),
    Typing(Tint),
    /// So many hundredths along.
    Ripple(Tint, u8),
    Cursor(Tint),
}

impl Figure {
    /// The origin is a strip's corner, the middle of a plate's top, or the point that is pointed at.
    pub fn draw(&self, style: Style, fonts: &mut Fonts) -> Sprite {
        let canvas = match self {
            Self::Glow(tint, edge, width, height) => {
                glow(style, *tint, *edge, Rect::new(0, 0, *width, *height))
            }
            Self::Pill(tint, name, shortcut) => pill(style, *tint, name, shortcut.as_deref(), fonts),
            Self::Keys(tint, labels) => keys(style, *tint, labels, fonts),
            Self::Typing(tint) => typing(style, *tint, fonts),
            Self::Ripple(tint, hundredths) => ripple(style, *tint, f32::from(*hundredths) / 100.0),
            Self::Cursor(tint) => cursor(style, *tint),
        };
        canvas.finish()
    }
}

pub fn glow_depth(blends: bool) -> f32 {
    if blends { 22.0 } else { 3.0 }
}

fn glow(style: Style, tint: Tint, edge: Edge, extent: Rect) -> Canvas {
    let mut canvas = Canvas::over(style, extent);
    let (width, height) = (canvas.pixmap.width(), canvas.pixmap.height());
    let clearness = |pixels_in: u32| {
        let inward = (pixels_in as f32 + 0.5) / style.density();
        let rest = (1.0 - inward / glow_depth(style.blends)).max(0.0);
        let is_rim = inward < 2.0 || (!style.blends && rest > 0.0);
        if is_rim { 0.15 } else { 1.0 - 0.6 * rest.powi(3) }
    };
    let profile = |length: u32, from_start: bool, from_end: bool| -> Vec<f32> {
        let lit = |is_lit, pixels_in| if is_lit { clearness(pixels_in) } else { 1.0 };
        (0..length).map(|at| lit(from_start, at) * lit(from_end, length - 1 - at)).collect()
    };
    let columns = profile(width, edge != Edge::Right, edge != Edge::Left);
    let rows = profile(height, edge == Edge::Top, edge == Edge::Bottom);
    for (pixels, row) in canvas.pixmap.pixels_mut().chunks_mut(width as usize).zip(rows) {
        for (pixel, column) in pixels.iter_mut().zip(&columns) {
            *pixel = colour(tint, 1.0 - row * column).to_color_u8().premultiply();
        }
    }
    canvas
}

/// A dark ground for words, and where its left edge is.
fn plate(style: Style, tint: Tint, width: f32, height: f32, radius: f32) -> (Canvas, f32) {
    let left = (-width / 2.0).round();
    // Cut to shape, a faint rim would look ragged.
    let (rim, alpha) = if style.blends { (1.0, 0.7) } else { (2.0, 1.0) };
    let mut canvas = Canvas::new(style, [left - SHADOW, -SHADOW, left + width + SHADOW, height + SHADOW]);
    let shape = rounded(left, 0.0, width, height, radius);
    canvas.shadow(&shape, SHADOW);
    canvas.fill(&shape, colour(PLATE, 0.93));
    let inset = rim / 2.0;
    canvas.stroke(
        &rounded(left + inset, inset, width - rim, height - rim, radius - inset),
        rim,
        colour(tint, alpha),
    );
    (canvas, left)
}

fn pill(style: Style, tint: Tint, name: &str, shortcut: Option<&str>, fonts: &mut Fonts) -> Canvas {
    const MIDDLE: f32 = 17.0;
    let name = fonts.label(name, 13.0, Weight::SEMIBOLD);
    let doing = fonts.label(" is using this desktop", 13.0, Weight::NORMAL);
    let hint = shortcut.map(|keys| fonts.label(&format!("{keys} stops"), 11.0, Weight::NORMAL));
    let words_end = 34.0 + name.width + doing.width + 14.0;
    let width = words_end + hint.as_ref().map_or(2.0, |hint| hint.width + 26.0);
    let (mut canvas, left) = plate(style, tint, width, 2.0 * MIDDLE, MIDDLE);
    canvas.fill(&circle(left + MIDDLE + 1.0, MIDDLE, 8.0), colour(tint, 0.28));
    canvas.fill(&circle(left + MIDDLE + 1.0, MIDDLE, 4.5), colour(tint, 1.0));
    canvas.write(&name, left + 34.0, MIDDLE, colour(WHITE, 1.0));
    canvas.write(&doing, left + 34.0 + name.width, MIDDLE, colour(GREY, 1.0));
    if let Some(hint) = hint {
        canvas.fill(&rounded(left + words_end, 6.0, hint.width + 20.0, 22.0, 11.0), colour(KEY, 0.8));
        canvas.write(&hint, left + words_end + 10.0, MIDDLE, colour(WHITE, 0.85));
    }
    canvas
}

fn keys(style: Style, tint: Tint, labels: &[String], fonts: &mut Fonts) -> Canvas {
    const SIDE: f32 = 36.0;
    const GAP: f32 = 6.0;
    const PADDING: f32 = 8.0;
    let labels = labels.iter().map(|label| fonts.label(label, 15.0, Weight::SEMIBOLD));
    let caps: Vec<_> = labels.map(|label| ((label.width + 24.0).max(SIDE), label)).collect();
    let row = caps.iter().map(|(width, _)| width + GAP).sum::<f32>() - GAP;
    let (mut canvas, left) = plate(style, tint, row + 2.0 * PADDING, SIDE + 2.0 * PADDING, 15.0);
    let mut left = left + PADDING;
    for (at, (width, label)) in caps.iter().enumerate() {
        let face = if at + 1 == caps.len() { tint } else { KEY };
        canvas.fill(&rounded(left, PADDING, *width, SIDE, 8.0), colour(face, 0.55));
        canvas.fill(&rounded(left, PADDING, *width, SIDE - 3.0, 8.0), colour(face, 1.0));
        canvas.write(
            label,
            left + (width - label.width) / 2.0,
            PADDING + SIDE / 2.0 - 1.0,
            colour(WHITE, 1.0),
        );
        left += width + GAP;
    }
    canvas
}

fn typing(style: Style, tint: Tint, fonts: &mut Fonts) -> Canvas {
    const MIDDLE: f32 = 22.0;
    let label = fonts.label("Typing", 15.0, Weight::SEMIBOLD);
    let (mut canvas, left) = plate(style, tint, label.width + 76.0, 2.0 * MIDDLE, 15.0);
    canvas.write(&label, left + 18.0, MIDDLE, colour(WHITE, 1.0));
    for (offset, alpha) in [(32.0, 1.0), (43.0, 0.7), (54.0, 0.4)] {
        canvas.fill(&circle(left + label.width + offset, MIDDLE + 1.0, 3.5), colour(tint, alpha));
    }
    canvas
}

fn ripple(style: Style, tint: Tint, progress: f32) -> Canvas {
    const REACH: f32 = 32.0;
    let mut canvas = Canvas::new(style, [-REACH, -REACH, REACH, REACH]);
    let rest = 1.0 - progress;
    let ring = circle(0.0, 0.0, REACH - 3.0 - 23.0 * rest.powi(3));
    if style.blends {
        canvas.fill(&ring, colour(tint, 0.3 * rest));
        canvas.stroke(&ring, 3.0 + 2.0 * rest, colour(WHITE, 0.5 * rest));
    }
    canvas.stroke(&ring, 1.0 + 2.5 * rest, colour(tint, if style.blends { rest.sqrt() } else { 1.0 }));
    canvas
}

/// Larger than the system's pointer, which often lies on top of it.
fn cursor(style: Style, tint: Tint) -> Canvas {
    let mut canvas = Canvas::new(style, [-4.0, -4.0, 30.0, 33.0]);
    let mut arrow = PathBuilder::new();
    arrow.move_to(2.0, 2.0);
    [(23.0, 13.0), (13.0, 16.0), (7.5, 25.0)].into_iter().for_each(|(x, y)| arrow.line_to(x, y));
    arrow.close();
    let arrow = arrow.finish().expect("it has an area");
    canvas.shadow(&arrow, 7.0);
    canvas.stroke(&arrow, 5.0, colour(WHITE, 1.0));
    canvas.stroke(&arrow, 1.8, colour(tint, 1.0));
    canvas.fill(&arrow, colour(tint, 1.0));
    canvas
}
