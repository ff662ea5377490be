//! The unit that is recognised and remembered: a phrase, or a few words of a fixed-width one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use fast_image_resize::PixelType;
use image::{GrayImage, imageops};
use model::{Rect, Result, Size};

use super::grid::Grid;
use super::ink::strongest;
use super::phrases::{FAINTEST_INK, Phrase};
use crate::compose::resize;

/// The height that Tesseract's models scale a line to.
const STRIP_HEIGHT: u32 = 36;
/// Words are added to a piece until it has this many cells, since a lone sign is often misread.
const FEWEST_CELLS: usize = 10;

/// A hash of some ink, the same wherever it is drawn.
pub type Shape = u64;

pub struct Piece {
    pub(super) bounds: Rect,
    pub(super) baseline: i32,
    /// How far its phrase rises above the baseline.
    pub(super) ascent: i32,
    /// The width of a cell, in fixed-width text.
    pub(super) pitch: Option<i32>,
    /// What is in each cell, in fixed-width text.
    pub(super) cells: Vec<Option<Shape>>,
    pub(super) shape: Shape,
    ink: GrayImage,
}

fn hash(value: impl Hash) -> Shape {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The columns of `ink`, blank where they lie outside it.
fn columns(ink: &GrayImage, columns: Range<i32>) -> GrayImage {
    let mut part = GrayImage::new(columns.len() as u32, ink.height());
    imageops::replace(&mut part, ink, -i64::from(columns.start), 0);
    part
}

fn shape_of(cell: &GrayImage, baseline: i32) -> Option<Shape> {
    let (last, half) = (cell.width() as usize - 1, strongest(cell) / 2);
    // Neighbours spill faintly into the outer columns, so only strong ink counts there.
    let rows: Vec<_> =
        cell.chunks_exact(last + 1).map(|row| (&row[1..last], [row[0] > half, row[last] > half])).collect();
    let is_inked = |(inner, _): &(&[u8], _)| inner.iter().any(|ink| *ink >= FAINTEST_INK);
    let (top, bottom) = (rows.iter().position(is_inked)?, rows.iter().rposition(is_inked)?);
    Some(hash((baseline - top as i32, &rows[top..=bottom])))
}

/// The stretches of cells between the blank ones.
pub fn words_in(cells: &[Option<Shape>]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    cells.chunk_by(|one, other| one.is_some() == other.is_some()).filter_map(move |stretch| {
        end += stretch.len();
        stretch[0].map(|_| end - stretch.len()..end)
    })
}

impl Piece {
    pub(super) fn cut(phrase: &Phrase, grid: Option<Grid>) -> Vec<Self> {
        let Some(grid) = grid else { return vec![Self::new(phrase, 0..phrase.bounds.width, None, &[])] };
        let starts: Vec<i32> = grid.cells(phrase).collect();
        let cell = |start: &i32| columns(&phrase.ink, *start..start + grid.pitch);
        let baseline = phrase.baseline - phrase.bounds.y;
        let cells: Vec<_> = starts.iter().map(|start| shape_of(&cell(start), baseline)).collect();
        let mut stretches = Vec::<Range<usize>>::new();
        for word in words_in(&cells) {
            match stretches.last_mut() {
                Some(last) if last.len() < FEWEST_CELLS => last.end = word.end,
                _ => stretches.push(word),
            }
        }
        let piece = |stretch: Range<usize>| {
            let span = starts[stretch.start]..starts[stretch.end - 1] + grid.pitch;
            Self::new(phrase, span, Some(grid.pitch), &cells[stretch])
        };
        stretches.into_iter().map(piece).collect()
    }

    fn new(phrase: &Phrase, span: Range<i32>, pitch: Option<i32>, cells: &[Option<Shape>]) -> Self {
        let bounds = Rect { x: phrase.bounds.x + span.start, width: span.len() as i32, ..phrase.bounds };
        let (ink, ascent) = (columns(&phrase.ink, span), phrase.baseline - bounds.y);
        let shape = if pitch.is_some() { hash(cells) } else { hash((ink.width(), ink.as_raw())) };
        Self { bounds, baseline: phrase.baseline, ascent, pitch, cells: cells.into(), shape, ink }
    }

    /// The blank beside and above the ink, and the height of it all, in the picture's pixels. Tesseract makes
    /// up punctuation for a wider margin.
    fn frame(&self) -> (i32, i32, i32) {
        let above = (3 * self.ascent + 5) / 10;
        let below = ((self.ascent + 1) / 2).max(self.bounds.bottom() - self.baseline + 1);
        (self.ascent / 10, above, above + self.ascent + below)
    }

    fn scale(&self) -> f64 {
        f64::from(STRIP_HEIGHT) / f64::from(self.frame().2)
    }

    pub fn area(&self) -> i64 {
        self.bounds.area()
    }

    /// Black on white at the size that Tesseract's models take, as a PGM file.
    pub fn strip(&self) -> Result<Vec<u8>> {
        let (beside, above, height) = self.frame();
        let mut framed = GrayImage::new((self.bounds.width + 2 * beside) as u32, height as u32);
        imageops::replace(&mut framed, &self.ink, beside.into(), above.into());
        let full = u32::from(strongest(&self.ink));
        framed.iter_mut().for_each(|ink| *ink = 255 - (u32::from(*ink) * 255 / full) as u8);

        let width = (f64::from(framed.width()) * self.scale()).ceil() as u32;
        let strip = resize(&framed, Size { width, height: STRIP_HEIGHT }, PixelType::U8)?;
        Ok([format!("P5\n{width} {STRIP_HEIGHT}\n255\n").as_bytes(), &strip].concat())
    }

    /// Where some columns of the strip are in the picture.
    pub(super) fn place(&self, columns: &Range<i32>) -> Rect {
        let x = |column: i32| self.bounds.x - self.frame().0 + (f64::from(column) / self.scale()) as i32;
        let placed = Rect::from_edges(x(columns.start), self.bounds.y, x(columns.end), self.bounds.bottom());
        placed.intersection(self.bounds).unwrap_or(self.bounds)
    }
}
