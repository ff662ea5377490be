//! What changed between two frames.

use model::{PixelRect, Rect};

use crate::Shot;
use crate::pixels::{buffer_to_upright, upright_to_buffer};

/// The least rectangle of the desktop that holds every pixel that differs between two shots of a monitor.
pub fn changed_area(before: &Shot, after: &Shot) -> Option<Rect> {
    changed_within(before, after, after.frame.size.into())
}

/// The same, but for what lies in `ignored` or touches it: scaling smears an edge.
pub fn changed_outside(before: &Shot, after: &Shot, ignored: &[Rect]) -> Option<Rect> {
    let whole = changed_area(before, after)?;
    let widened = ignored.iter().map(|area| area.shifted(-1, -1).union(area.shifted(1, 1)));
    let parts =
        widened.fold(vec![whole], |parts, hole| parts.iter().flat_map(|part| part.minus(hole)).collect());
    if parts == [whole] {
        return Some(whole);
    }
    let pixels = parts.into_iter().filter_map(|part| after.space().to_pixels(part));
    pixels
        .filter_map(|part| changed_within(before, after, upright_to_buffer(&after.frame, part)))
        .reduce(Rect::union)
}

fn changed_within(before: &Shot, after: &Shot, part: PixelRect) -> Option<Rect> {
    let (old, new) = (&before.frame, &after.frame);
    if (old.size, old.format, old.transform) != (new.size, new.format, new.transform) {
        return Some(after.bounds);
    }
    let pixel = new.format.bytes_per_pixel();
    let columns = part.x as usize * pixel..(part.x + part.width) as usize * pixel;
    let rows = |y: u32| (&old.row(y)[columns.clone()], &new.row(y)[columns.clone()]);
    let differs = |y: &u32| matches!(rows(*y), (old, new) if old != new);
    let top = (part.y..part.y + part.height).find(differs)?;
    let bottom = (top..part.y + part.height).rfind(differs)? + 1;

    // Each row is searched only outside the columns already known to differ.
    let (mut left, mut right) = (columns.len(), 0);
    for y in top..bottom {
        let (old, new) = rows(y);
        if old[..left] != new[..left] {
            left = old.iter().zip(new).position(|(a, b)| a != b)?;
        }
        if old[right..] != new[right..] {
            right = old.iter().zip(new).rposition(|(a, b)| a != b)? + 1;
        }
    }
    let (left, right) = ((left / pixel) as u32, right.div_ceil(pixel) as u32);
    let changed = PixelRect { x: part.x + left, y: top, width: right - left, height: bottom - top };
    Some(after.space().rect_to_desktop(buffer_to_upright(new, changed)))
}
