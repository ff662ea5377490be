//! Putting the monitors' frames together into a picture of any part of the desktop.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::{GenericImage, ImageBuffer, Pixel, RgbImage};
use model::{Context, Frame, ImageSpace, PixelRect, Rect, Result, Size, Transform};

use crate::marks::{self, Mark};
use crate::pixels::{upright_crop, upright_to_buffer};

/// A frame, and the part of the desktop that it shows.
#[derive(Clone, Debug)]
pub struct Shot {
    pub bounds: Rect,
    pub frame: Frame,
}

impl Shot {
    pub(crate) fn space(&self) -> ImageSpace {
        ImageSpace { area: self.bounds, size: self.frame.upright_size() }
    }

    /// Paints these parts of the desktop black, before anything is scaled.
    pub fn black_out(&mut self, areas: &[Rect]) {
        let space = self.space();
        let mut hidden = areas.iter().filter_map(|area| space.to_pixels(*area)).peekable();
        if hidden.peek().is_none() {
            return;
        }
        let (mut pixels, depth) = (self.frame.pixels.to_vec(), self.frame.format.bytes_per_pixel());
        for rect in hidden.map(|rect| upright_to_buffer(&self.frame, rect)) {
            for row in pixels.chunks_mut(self.frame.stride).skip(rect.y as usize).take(rect.height as usize) {
                row[rect.x as usize * depth..][..rect.width as usize * depth].fill(0);
            }
        }
        self.frame.pixels = pixels.into();
    }
}

/// What to make a picture of. What no shot covers is black.
#[derive(Clone, Debug)]
pub struct View {
    pub shots: Vec<Shot>,
    pub area: Rect,
    pub marks: Vec<Mark>,
}

impl View {
    pub fn render(&self, size: Size) -> Result<RgbImage> {
        let space = ImageSpace { area: self.area, size };
        let mut canvas = RgbImage::new(size.width, size.height);
        for shot in &self.shots {
            let (Some(source), Some(target)) =
                (shot.space().to_pixels(self.area), space.to_pixels(shot.bounds))
            else {
                continue;
            };
            let part = resized(upright_crop(&shot.frame, source), target.size())?;
            if target.size() == size {
                canvas = part;
            } else {
                canvas.copy_from(&part, target.x, target.y).context("placing a monitor in the image")?;
            }
        }
        marks::draw(&mut canvas, &space, &self.marks);
        Ok(canvas)
    }

    /// The part of one frame that already is the picture, pixel for pixel.
    pub(crate) fn as_crop(&self, size: Size) -> Option<(&Frame, PixelRect)> {
        let shot = self.shots.iter().find(|shot| shot.bounds.intersection(self.area) == Some(self.area))?;
        let crop = shot.space().to_pixels(self.area)?;
        let is_exact = crop.size() == size && shot.frame.transform == Transform::default();
        (is_exact && self.marks.is_empty()).then_some((&shot.frame, crop))
    }
}

fn resized(image: RgbImage, size: Size) -> Result<RgbImage> {
    if image.dimensions() == (size.width, size.height) {
        return Ok(image);
    }
    let pixels = resize::<U8x3>(&image, size)?;
    Ok(RgbImage::from_raw(size.width, size.height, pixels).expect("it was made at this size"))
}

/// Naming the kind of pixel spares compiling the resizer for every other kind.
pub(crate) fn resize<Kind: PixelTrait>(
    image: &ImageBuffer<impl Pixel<Subpixel = u8>, Vec<u8>>,
    size: Size,
) -> Result<Vec<u8>> {
    let source =
        TypedImageRef::<Kind>::from_buffer(image.width(), image.height(), image).context("resizing")?;
    let mut pixels = vec![0; size.width as usize * size.height as usize * Kind::size()];
    let mut target = TypedImage::from_buffer(size.width, size.height, &mut pixels).context("resizing")?;
    // Sharp enough for small text, at half the work of Lanczos.
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
    Resizer::new().resize_typed(&source, &mut target, &options).context("resizing")?;
    Ok(pixels)
}
