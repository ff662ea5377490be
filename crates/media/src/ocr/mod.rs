//! Everything about reading text from pixels except recognising a line, which is Tesseract's part.
//!
//! Screen text is not a scan: it is level, sits on flat colour, and draws a character the same way each time.
//! So a [`Page`] is cut into short pieces without layout analysis, a [`Memory`] tells which of them hold
//! anything not seen before, and only those are recognised.

mod grid;
mod hocr;
mod ink;
mod memory;
mod phrases;
mod piece;
mod regions;
mod text;

use image::RgbImage;

pub use hocr::{Recognised, ends_page, parse_word};
pub use memory::Memory;
pub use piece::Piece;
pub use text::{Match, Text};

/// The pieces of text in a picture, not yet read.
pub struct Page {
    pub pieces: Vec<Piece>,
}

impl Page {
    pub fn new(image: &RgbImage) -> Self {
        let ink = ink::separate(image);
        let phrases = phrases::find(&ink);
        let grids = grid::assign(&phrases);
        let pieces = phrases.iter().zip(grids).flat_map(|(phrase, grid)| Piece::cut(phrase, grid));
        Self { pieces: pieces.collect() }
    }
}
