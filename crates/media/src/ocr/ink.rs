//! Telling text from what it is drawn on, whatever their colours.

use image::{GrayImage, RgbImage};

use super::regions::{Region, Run, connect, runs_of};

/// No character is taller or wider, in pixels.
pub const LARGEST_CHARACTER: i32 = 110;

type Colour = [u8; 3];

/// Loose enough to follow a gradient.
fn alike(one: &Colour, other: &Colour) -> bool {
    one == other || (0..3).all(|channel| one[channel].abs_diff(other[channel]) <= 6)
}

fn contrast(one: Colour, other: Colour) -> u8 {
    let [red, green, blue] = [0, 1, 2].map(|channel| u16::from(one[channel].abs_diff(other[channel])));
    ((red + 2 * green + blue) / 4) as u8
}

/// Never 0, so that it can be divided by.
pub fn strongest(ink: &[u8]) -> u8 {
    ink.iter().copied().max().unwrap_or(0).max(1)
}

/// A background or a frame: too large for a character, or too solid.
fn is_surface(region: &Region, image: &RgbImage) -> bool {
    let (width, height) = (region.bounds.width, region.bounds.height);
    width.max(height) > LARGEST_CHARACTER
        || width as u32 == image.width()
        || (width >= 14 && height >= 12 && region.density() >= 0.68)
}

/// How far each pixel stands out from the surface beside it. Surfaces are 0.
pub fn separate(image: &RgbImage) -> GrayImage {
    let (pixels, width) = (image.as_chunks::<3>().0, image.width() as usize);
    let colour = |x: usize, y: usize| pixels[y * width + x];
    let runs: Vec<Run> = runs_of(pixels, width, alike).collect();
    let (regions, labels) = connect(&runs, |run, above| {
        let x = run.columns.start.max(above.columns.start);
        x < run.columns.end.min(above.columns.end) && alike(&colour(x, run.y), &colour(x, above.y))
    });
    let surfaces: Vec<_> = (runs.iter().zip(labels.iter().map(|label| &regions[*label])))
        .filter(|(_, region)| is_surface(region, image))
        .collect();

    let mut ink = GrayImage::new(image.width(), image.height());
    for row in surfaces.chunk_by(|(one, _), (other, _)| one.y == other.y) {
        let y = row[0].0.y;
        for gap in 0..=row.len() {
            let (before, after) = (gap.checked_sub(1).map(|at| row[at]), row.get(gap).copied());
            let start = before.map_or(0, |(run, _)| run.columns.end);
            let end = after.map_or(width, |(run, _)| run.columns.start);
            // Text that touches a border is on the larger of the two.
            let size = |side: Option<(&Run, &Region)>| side.map(|(_, region)| region.pixels);
            let background = colour(if size(before) >= size(after) { start - 1 } else { end }, y);
            for x in start..end {
                (*ink)[y * width + x] = contrast(colour(x, y), background);
            }
        }
    }
    ink
}
