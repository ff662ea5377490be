//! Captured pixels, as the compositor wrote them.

use bytes::Bytes;

use crate::Size;

/// Named by the order of the bytes in memory; the 10-bit formats by the bits of a little-endian word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    Bgrx,
    Rgbx,
    Bgr,
    Rgb,
    Xrgb2101010,
    Xbgr2101010,
}

impl PixelFormat {
    pub fn bytes_per_pixel(self) -> usize {
        if matches!(self, Self::Bgr | Self::Rgb) { 3 } else { 4 }
    }
}

/// What turns a buffer upright: first the clockwise turns, then the mirroring of left and right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transform {
    pub quarter_turns: u8,
    pub mirrored: bool,
}

impl Transform {
    /// From the number that `wl_output.transform` gives it.
    pub fn from_wayland(value: u32) -> Self {
        Self { quarter_turns: (value & 3) as u8, mirrored: value & 4 != 0 }
    }

    /// The same, for a buffer whose rows run from bottom to top.
    pub fn with_rows_reversed(self) -> Self {
        Self { quarter_turns: (6 - self.quarter_turns) % 4, mirrored: !self.mirrored }
    }
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub size: Size,
    pub stride: usize,
    pub format: PixelFormat,
    pub transform: Transform,
    /// Often shared memory, which goes back to its backend when the last clone is dropped.
    pub pixels: Bytes,
}

impl Frame {
    pub fn row(&self, y: u32) -> &[u8] {
        &self.pixels[y as usize * self.stride..][..self.size.width as usize * self.format.bytes_per_pixel()]
    }

    pub fn upright_size(&self) -> Size {
        let Size { width, height } = self.size;
        if self.transform.quarter_turns % 2 == 1 { Size { width: height, height: width } } else { self.size }
    }
}
