//! `wl_shm` buffers for the compositor to copy frames into.

use std::os::fd::AsFd;
use std::sync::Arc;

use model::{Frame, PixelFormat, Result, Size, Transform};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_shm::{Format, WlShm};

use super::connection::{Handler, Owned, Wayland};
use crate::shared_memory::{Buffer, Pool};

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub size: Size,
    pub stride: u32,
    wire_format: Format,
    format: PixelFormat,
}

impl Shape {
    /// With no padding between rows.
    pub fn packed(size: Size, wire_format: Format) -> Option<Self> {
        let format = Self::new(size, size.width.checked_mul(4)?, wire_format)?.format;
        Self::new(size, size.width * format.bytes_per_pixel() as u32, wire_format)
    }

    /// Nothing if we cannot read the format, or no pool could hold it.
    pub fn new(size: Size, stride: u32, wire_format: Format) -> Option<Self> {
        let format = match wire_format {
            Format::Xrgb8888 | Format::Argb8888 => PixelFormat::Bgrx,
            Format::Xbgr8888 | Format::Abgr8888 => PixelFormat::Rgbx,
            Format::Rgb888 => PixelFormat::Bgr,
            Format::Bgr888 => PixelFormat::Rgb,
            Format::Xrgb2101010 | Format::Argb2101010 => PixelFormat::Xrgb2101010,
            Format::Xbgr2101010 | Format::Abgr2101010 => PixelFormat::Xbgr2101010,
            _ => return None,
        };
        let holds_a_row = stride as usize >= size.width as usize * format.bytes_per_pixel();
        let fits_a_pool = i32::try_from(u64::from(stride) * u64::from(size.height)).is_ok();
        (holds_a_row && fits_a_pool && size.width > 0 && size.height > 0).then_some(Self {
            size,
            stride,
            wire_format,
            format,
        })
    }
}

pub struct Shared {
    pub buffer: Owned<WlBuffer>,
    shape: Shape,
}

pub struct Shm {
    wayland: Arc<Wayland>,
    shm: WlShm,
    pool: Pool<Shared>,
}

impl Shm {
    pub fn new(wayland: &Arc<Wayland>) -> Result<Self> {
        Ok(Self { wayland: wayland.clone(), shm: wayland.shared(1)?, pool: Pool::default() })
    }

    pub fn buffer(&self, shape: Shape) -> Result<Buffer<Shared>> {
        if let Some(buffer) = self.pool.take_if(|buffer| buffer.handle.shape == shape) {
            return Ok(buffer);
        }
        let length = shape.stride as usize * shape.size.height as usize;
        Buffer::new(length, |file| {
            let queue = &self.wayland.queue;
            let (width, height, stride) =
                (shape.size.width as i32, shape.size.height as i32, shape.stride as i32);
            let pool = self.shm.create_pool(file.as_fd(), length as i32, queue, Handler::ignore());
            let buffer =
                pool.create_buffer(0, width, height, stride, shape.wire_format, queue, Handler::ignore());
            pool.destroy();
            Ok(Shared { buffer: Owned(buffer, WlBuffer::destroy), shape })
        })
    }

    pub fn frame(&self, filled: Buffer<Shared>, transform: Transform) -> Frame {
        let Shape { size, stride, format, .. } = filled.handle.shape;
        Frame { size, stride: stride as usize, format, transform, pixels: self.pool.lend(filled) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_that_the_protocol_cannot_carry_has_no_shape() {
        let stride =
            |width, height| Shape::packed(Size { width, height }, Format::Xrgb8888).map(|it| it.stride);
        assert_eq!(stride(1920, 1080), Some(7680));
        assert_eq!([stride(0, 1), stride(1 << 30, 1), stride(1 << 15, 1 << 14)], [None; 3]);
    }
}
