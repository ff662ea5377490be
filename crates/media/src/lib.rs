//! Pixels: composing monitors into one picture, comparing frames, and encoding.
//!
//! Nothing here knows where a frame came from.

mod compare;
mod compose;
mod edges;
mod encode;
mod marks;
pub mod ocr;
mod pixels;

pub use compare::{changed_area, changed_outside};
pub use compose::{Shot, View};
pub use edges::{Edges, unchanged_block};
pub use encode::{Encoded, Limits, encode};
pub use image::RgbImage;
pub use marks::Mark;
