//! Decoded screenshots, and finding a fixture's colour in them.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use image::{ImageFormat, Rgb, RgbImage};

use crate::geometry::{Point, Rect};

pub type Colour = [u8; 3];

/// Wide enough for lossy formats, and far below the distance between two fixtures' colours.
const TOLERANCE: u8 = 10;
/// A stray pixel of an icon or of smoothed text can match; a run this long does not.
const SHORTEST_RUN: usize = 8;

pub struct Picture {
    pub bytes: Vec<u8>,
    pub format: ImageFormat,
    pub pixels: RgbImage,
}

impl Picture {
    pub fn decode(bytes: Vec<u8>) -> Result<Self> {
        let format = image::guess_format(&bytes).context("not an image")?;
        let pixels = image::load_from_memory_with_format(&bytes, format)?.into_rgb8();
        Ok(Self { bytes, format, pixels })
    }

    pub fn filled(width: u32, height: u32, colour: Colour) -> Result<Self> {
        let mut png = Cursor::new(Vec::new());
        RgbImage::from_pixel(width, height, Rgb(colour)).write_to(&mut png, ImageFormat::Png)?;
        Self::decode(png.into_inner())
    }

    pub fn size(&self) -> Point {
        Point::new(self.pixels.width().into(), self.pixels.height().into())
    }

    /// The smallest rectangle around everything of that colour.
    pub fn find(&self, colour: Colour) -> Result<Rect> {
        let (mut left, mut top, mut right, mut bottom) = (usize::MAX, usize::MAX, 0, 0);
        let width = self.pixels.width() as usize;
        // Plain indexing: iterators make this ten times slower in an unoptimised build.
        for (y, row) in self.pixels.as_raw().chunks(width * 3).enumerate() {
            let (mut x, mut run) = (0, 0);
            while x < width {
                let close = row[x * 3].abs_diff(colour[0]) <= TOLERANCE
                    && row[x * 3 + 1].abs_diff(colour[1]) <= TOLERANCE
                    && row[x * 3 + 2].abs_diff(colour[2]) <= TOLERANCE;
                run = if close { run + 1 } else { 0 };
                x += 1;
                if run == SHORTEST_RUN {
                    (left, top, bottom) = (left.min(x - run), top.min(y), y + 1);
                }
                if run >= SHORTEST_RUN && x > right {
                    right = x;
                }
            }
        }
        ensure!(right > 0, "the {}×{} image has no {colour:?}", width, self.pixels.height());
        Ok(Rect {
            x: left as f64,
            y: top as f64,
            width: (right - left) as f64,
            height: (bottom - top) as f64,
        })
    }

    pub fn ensure_lacks(&self, colour: Colour) -> Result<()> {
        let found = self.find(colour).ok();
        ensure!(found.is_none(), "the image shows {colour:?} at {found:?}");
        Ok(())
    }

    pub fn ensure_filled_with(&self, colour: Colour) -> Result<()> {
        self.find(colour)?.size().ensure_near(self.size(), 2.0).context("the colour does not fill the image")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_found_and_a_stray_pixel_is_not() -> Result<()> {
        let mut picture = Picture::filled(60, 40, [0, 0, 0])?;
        picture.pixels.put_pixel(1, 1, Rgb([200, 0, 0]));
        assert!(picture.find([200, 0, 0]).is_err());
        image::imageops::replace(&mut picture.pixels, &RgbImage::from_pixel(20, 5, Rgb([203, 2, 0])), 30, 10);
        assert_eq!(picture.find([200, 0, 0])?, Rect { x: 30.0, y: 10.0, width: 20.0, height: 5.0 });
        Ok(())
    }
}
