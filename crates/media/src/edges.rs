//! Finding a window in a picture, for desktops that do not say where it is.

use image::RgbImage;
use model::{Rect, Size};

/// The least step in a channel that is an edge and not a gradient.
const CONTRAST: u8 = 4;
/// Outlines this close are one: a border or a fractional scale gives an edge two sides.
const NEAR: u32 = 3;
/// Panels are thinner than this, and windows are not.
const THICKEST_PANEL: u32 = 56;

/// Running totals of the edges along each boundary between two columns or two rows.
pub struct Edges {
    image: RgbImage,
    /// At `y * (width + 1) + x`: how many rows above `y` have an edge left of column `x`.
    upright: Vec<u32>,
    /// At the same index: how many columns left of `x` have an edge above row `y`.
    level: Vec<u32>,
}

impl Edges {
    pub fn of(image: RgbImage) -> Self {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let span = width + 1;
        let (mut upright, mut level) = (vec![0; span * (height + 1)], vec![0; span * (height + 1)]);
        let pixels = image.as_chunks::<3>().0;
        let differ = |a: usize, b: usize| step(pixels[a], pixels[b]) >= CONTRAST;
        // The picture's own sides count as edges, since a window may end there.
        for y in 0..height {
            for x in 0..=width {
                let is_edge = x == 0 || x == width || differ(y * width + x - 1, y * width + x);
                upright[(y + 1) * span + x] = upright[y * span + x] + u32::from(is_edge);
            }
        }
        for y in 0..=height {
            for x in 0..width {
                let is_edge = y == 0 || y == height || differ((y - 1) * width + x, y * width + x);
                level[y * span + x + 1] = level[y * span + x] + u32::from(is_edge);
            }
        }
        Self { image, upright, level }
    }

    fn whole(&self) -> Rect {
        Rect::new(0, 0, self.image.width() as i32, self.image.height() as i32)
    }

    /// The share of each side of `rect` that lies on an edge.
    pub fn sides(&self, rect: Rect) -> [f32; 4] {
        if rect.intersection(self.whole()) != Some(rect) {
            return [0.0; 4];
        }
        let at = |x: i32, y: i32| y as usize * (self.image.width() as usize + 1) + x as usize;
        let down = |x| self.upright[at(x, rect.bottom())] - self.upright[at(x, rect.y)];
        let across = |y| self.level[at(rect.right(), y)] - self.level[at(rect.x, y)];
        let (width, height) = (rect.width as f32, rect.height as f32);
        [
            down(rect.x) as f32 / height,
            down(rect.right()) as f32 / height,
            across(rect.y) as f32 / width,
            across(rect.bottom()) as f32 / width,
        ]
    }

    /// How sharp the faintest side is.
    fn sharpness(&self, rect: Rect) -> u32 {
        let pixel = |x: i32, y: i32| self.image.get_pixel_checked(x as u32, y as u32).map(|pixel| pixel.0);
        let between = |a: Option<_>, b: Option<_>| a.zip(b).map_or(255, |(a, b)| u32::from(step(a, b)));
        let down = |x| (rect.y..rect.bottom()).map(|y| between(pixel(x - 1, y), pixel(x, y))).sum::<u32>();
        let across = |y| (rect.x..rect.right()).map(|x| between(pixel(x, y - 1), pixel(x, y))).sum::<u32>();
        down(rect.x).min(down(rect.right())) + across(rect.y).min(across(rect.bottom()))
    }

    /// The rectangles of `size` within `area` that have an edge along `least` of each side, best first.
    /// Nothing if the picture is so busy that they say nothing.
    pub fn outlines(&self, size: Size, area: Rect, least: f32) -> Vec<Rect> {
        const MOST: usize = 500;
        let Some(area) = area.intersection(self.whole()) else { return Vec::new() };
        let (width, height) = (size.width as i32, size.height as i32);
        let places = (area.y..=area.bottom() - height)
            .flat_map(|y| (area.x..=area.right() - width).map(move |x| Rect::new(x, y, width, height)));
        let mut found: Vec<_> =
            places.filter(|rect| self.sides(*rect).iter().all(|side| *side >= least)).take(MOST).collect();
        if found.len() == MOST {
            return Vec::new();
        }
        found.sort_by_cached_key(|rect| std::cmp::Reverse(self.sharpness(*rect)));
        let mut distinct = Vec::<Rect>::new();
        for rect in found {
            if distinct.iter().all(|kept| kept.x.abs_diff(rect.x).max(kept.y.abs_diff(rect.y)) > NEAR) {
                distinct.push(rect);
            }
        }
        distinct
    }
}

fn step(a: [u8; 3], b: [u8; 3]) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

/// The least rectangle around all that is the same in two pictures of one size, and thicker than a panel.
pub fn unchanged_block(before: &RgbImage, after: &RgbImage) -> Option<Rect> {
    let side = THICKEST_PANEL as i32;
    // For each column, over how many rows a long enough run has ended there.
    let mut depths = vec![0; before.width() as usize];
    let mut block: Option<Rect> = None;
    for (y, (old, new)) in (1..).zip(before.rows().zip(after.rows())) {
        let mut run = 0;
        for (x, ((old, new), depth)) in (1..).zip(old.zip(new).zip(&mut depths)) {
            run = if old == new { run + 1 } else { 0 };
            *depth = if run >= side { *depth + 1 } else { 0 };
            if *depth >= side {
                let square = Rect::new(x - side, y - side, side, side);
                block = Some(block.map_or(square, |block| block.union(square)));
            }
        }
    }
    block
}

#[cfg(test)]
mod tests {
    use model::Point;

    use super::*;

    /// Later rectangles are drawn over earlier ones.
    fn picture(background: u8, rects: &[(Rect, u8)]) -> RgbImage {
        RgbImage::from_fn(400, 300, |x, y| {
            let top = rects.iter().rfind(|(rect, _)| rect.contains(Point::new(x, y)));
            [top.map_or(background, |(_, grey)| *grey); 3].into()
        })
    }

    #[test]
    fn a_covered_twin_has_no_outline_and_an_uncovered_one_has() {
        let (back, front) = (Rect::new(20, 20, 120, 90), Rect::new(50, 40, 120, 90));
        let corner = Rect::new(280, 210, 120, 90);
        let edges = Edges::of(picture(0, &[(back, 200), (front, 240), (corner, 240)]));
        let mut found = edges.outlines(front.size(), edges.whole(), 0.9);
        found.sort_by_key(|rect| rect.x);
        assert_eq!(found, [front, corner]);
        assert_eq!(edges.outlines(front.size(), Rect::new(0, 0, 200, 200), 0.9), [front]);
    }

    #[test]
    fn noise_has_no_outlines() {
        let noise = RgbImage::from_fn(400, 300, |x, y| [((x + y) % 2 * 200) as u8; 3].into());
        let edges = Edges::of(noise);
        assert_eq!(edges.outlines(Size { width: 100, height: 80 }, edges.whole(), 0.9), []);
    }

    #[test]
    fn a_panel_is_no_part_of_the_unchanged_block() {
        let (panel, window) = (Rect::new(0, 0, 400, 30), Rect::new(70, 90, 200, 120));
        let [before, after] = [10, 14].map(|grey| picture(grey, &[(panel, 90), (window, 200)]));
        assert_eq!(unchanged_block(&before, &after), Some(window));
        assert_eq!(unchanged_block(&picture(10, &[(panel, 90)]), &picture(14, &[(panel, 90)])), None);
    }
}
