//! What changed between two frames.

use model::{PixelRect, Rect};

use crate::Shot;
use crate::pixels::buffer_to_upright;

/// The least rectangle of the desktop that holds every pixel that differs between two shots of a monitor.
pub fn changed_area(before: &Shot, after: &Shot) -> Option<Rect> {
    let (old, new) = (&before.frame, &after.frame);
    if (old.size, old.format, old.transform) != (new.size, new.format, new.transform) {
        return Some(after.bounds);
    }
    let differs = |y: &u32| old.row(*y) != new.row(*y);
    let top = (0..new.size.height).find(differs)?;
    let bottom = (top..new.size.height).rfind(differs)? + 1;

    // Each row is searched only outside the columns already known to differ.
    let (mut left, mut right) = (new.row(top).len(), 0);
    for y in top..bottom {
        let (old, new) = (old.row(y), new.row(y));
        if old[..left] != new[..left] {
            left = old.iter().zip(new).position(|(a, b)| a != b)?;
        }
        if old[right..] != new[right..] {
            right = old.iter().zip(new).rposition(|(a, b)| a != b)? + 1;
        }
    }
    let pixel = new.format.bytes_per_pixel();
    let (left, right) = ((left / pixel) as u32, right.div_ceil(pixel) as u32);
    let changed = PixelRect { x: left, y: top, width: right - left, height: bottom - top };
    Some(after.space().rect_to_desktop(buffer_to_upright(new, changed)))
}
