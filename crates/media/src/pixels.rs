//! From a compositor's buffer to upright RGB.

use image::{RgbImage, imageops};
use model::{Frame, PixelFormat, PixelRect, Size};

/// Fills `rgb` with the pixels of row `y` from column `x` on.
pub fn convert_row(frame: &Frame, x: u32, y: u32, rgb: &mut [u8]) {
    let source = &frame.row(y)[x as usize * frame.format.bytes_per_pixel()..];
    let ten_bits = |pixel: [u8; 4]| [22, 12, 2].map(|shift| (u32::from_le_bytes(pixel) >> shift) as u8);
    match frame.format {
        PixelFormat::Bgrx => convert_words(source, rgb, |word| word.swap_bytes() >> 8),
        PixelFormat::Rgbx => convert_words(source, rgb, |word| word & 0xff_ffff),
        PixelFormat::Rgb => rgb.copy_from_slice(&source[..rgb.len()]),
        PixelFormat::Bgr => convert(source, rgb, |[b, g, r]| [r, g, b]),
        PixelFormat::Xrgb2101010 => convert(source, rgb, ten_bits),
        PixelFormat::Xbgr2101010 => convert(source, rgb, |pixel| {
            let [b, g, r] = ten_bits(pixel);
            [r, g, b]
        }),
    }
}

fn convert<const N: usize>(source: &[u8], rgb: &mut [u8], to_rgb: impl Fn([u8; N]) -> [u8; 3]) {
    for (pixel, converted) in source.as_chunks().0.iter().zip(rgb.as_chunks_mut().0) {
        *converted = to_rgb(*pixel);
    }
}

/// Packs four pixels into three words at a time, which is several times faster than moving bytes.
fn convert_words(source: &[u8], rgb: &mut [u8], to_rgb: impl Fn(u32) -> u32) {
    let (groups, rest) = rgb.as_chunks_mut::<12>();
    let done = groups.len() * 16;
    for (pixels, group) in source.as_chunks::<4>().0.as_chunks::<4>().0.iter().zip(groups) {
        let [a, b, c, d] = pixels.map(|pixel| to_rgb(u32::from_le_bytes(pixel)));
        group[..4].copy_from_slice(&(a | b << 24).to_le_bytes());
        group[4..8].copy_from_slice(&(b >> 8 | c << 16).to_le_bytes());
        group[8..].copy_from_slice(&(c >> 16 | d << 8).to_le_bytes());
    }
    convert(&source[done..], rest, |pixel| {
        let [r, g, b, _] = to_rgb(u32::from_le_bytes(pixel)).to_le_bytes();
        [r, g, b]
    });
}

/// Where a rectangle of a picture of `size` lies after one clockwise quarter turn, and the new size.
fn turned((rect, size): (PixelRect, Size)) -> (PixelRect, Size) {
    let x = size.height - rect.y - rect.height;
    (
        PixelRect { x, y: rect.x, width: rect.height, height: rect.width },
        Size { width: size.height, height: size.width },
    )
}

fn mirrored_if(mirrored: bool, (rect, size): (PixelRect, Size)) -> (PixelRect, Size) {
    (if mirrored { PixelRect { x: size.width - rect.x - rect.width, ..rect } } else { rect }, size)
}

pub fn buffer_to_upright(frame: &Frame, rect: PixelRect) -> PixelRect {
    let upright = (0..frame.transform.quarter_turns).fold((rect, frame.size), |placed, _| turned(placed));
    mirrored_if(frame.transform.mirrored, upright).0
}

pub fn upright_to_buffer(frame: &Frame, rect: PixelRect) -> PixelRect {
    let unmirrored = mirrored_if(frame.transform.mirrored, (rect, frame.upright_size()));
    (frame.transform.quarter_turns..4).fold(unmirrored, |placed, _| turned(placed)).0
}

/// The part of the upright frame that `rect` names.
pub fn upright_crop(frame: &Frame, rect: PixelRect) -> RgbImage {
    let source = upright_to_buffer(frame, rect);
    let mut image = RgbImage::new(source.width, source.height);
    for (y, row) in (source.y..).zip(image.chunks_exact_mut(source.width as usize * 3)) {
        convert_row(frame, source.x, y, row);
    }
    let mut image = match frame.transform.quarter_turns {
        0 => image,
        1 => imageops::rotate90(&image),
        2 => imageops::rotate180(&image),
        _ => imageops::rotate270(&image),
    };
    if frame.transform.mirrored {
        imageops::flip_horizontal_in_place(&mut image);
    }
    image
}
