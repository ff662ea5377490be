//! Numbered boxes drawn over a picture.

use image::{Rgb, RgbImage};
use model::{ImageSpace, Rect};

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub number: u64,
    pub bounds: Rect,
}

/// Seven rows of five pixels a digit, so that no font has to be installed.
const DIGITS: [[u8; 7]; 10] = [
    [14, 17, 17, 17, 17, 17, 14],
    [4, 12, 4, 4, 4, 4, 14],
    [14, 17, 1, 2, 4, 8, 31],
    [30, 1, 1, 14, 1, 1, 30],
    [2, 6, 10, 18, 31, 2, 2],
    [31, 16, 30, 1, 1, 17, 14],
    [6, 8, 16, 30, 17, 17, 14],
    [31, 1, 2, 4, 8, 8, 8],
    [14, 17, 17, 14, 17, 17, 14],
    [14, 17, 17, 15, 1, 2, 12],
];
const DOT: u32 = 2;
const COLOURS: [Rgb<u8>; 4] = [Rgb([200, 20, 60]), Rgb([0, 90, 200]), Rgb([0, 120, 60]), Rgb([130, 40, 180])];

pub fn draw(image: &mut RgbImage, space: &ImageSpace, marks: &[Mark]) {
    let placed = || {
        marks
            .iter()
            .filter_map(|mark| Some((mark, space.to_pixels(mark.bounds)?)))
            .zip(COLOURS.iter().cycle())
    };
    for ((_, rect), &colour) in placed() {
        fill(image, (rect.x, rect.y), (rect.width, 1), colour);
        fill(image, (rect.x, rect.y + rect.height - 1), (rect.width, 1), colour);
        fill(image, (rect.x, rect.y), (1, rect.height), colour);
        fill(image, (rect.x + rect.width - 1, rect.y), (1, rect.height), colour);
    }
    // After all the boxes, so that none crosses a number.
    for ((mark, rect), &colour) in placed() {
        let digits = mark.number.to_string();
        let (width, height) = (digits.len() as u32 * 6 * DOT, 7 * DOT + 2);
        let left = rect.x.min(image.width().saturating_sub(width));
        let top = rect.y.saturating_sub(height / 2);
        fill(image, (left, top), (width, height), colour);
        for (place, digit) in (0..).zip(digits.bytes()) {
            for (row, bits) in (0..).zip(DIGITS[usize::from(digit - b'0')]) {
                for column in (0..5).filter(|column| bits & (16 >> column) != 0) {
                    let dot = (left + 1 + (place * 6 + column) * DOT, top + 1 + row * DOT);
                    fill(image, dot, (DOT, DOT), Rgb([255; 3]));
                }
            }
        }
    }
}

fn fill(image: &mut RgbImage, (left, top): (u32, u32), (width, height): (u32, u32), colour: Rgb<u8>) {
    for y in top..(top + height).min(image.height()) {
        for x in left..(left + width).min(image.width()) {
            image.put_pixel(x, y, colour);
        }
    }
}
