//! The frames that differ, side by side in one picture, each with a box around what changed.

use media::{Limits, Mark, Shot, View, changed_area};
use model::{Context, Rect, Result};
use serde_json::json;

use super::sampler::{Sample, Sampler};
use crate::screen::is_caret;
use crate::{Image, Reply};

/// Between the frames.
const GAP: i32 = 8;

fn difference(before: &Sample, after: &Sample) -> Option<Rect> {
    changed_area(&before.shot, &after.shot).filter(|change| !is_caret(*change))
}

/// The one whose neighbours are closest in time, so that the rest stay spread out. Never the first or the last.
fn least_needed(moments: &[u128]) -> usize {
    (1..moments.len() - 1).min_by_key(|index| moments[index + 1] - moments[index - 1]).unwrap_or(1)
}

pub async fn compose(sampler: &mut Sampler<'_>, most: usize, limits: Limits) -> Result<Reply> {
    let (mut kept, mut changes) = (Vec::<Sample>::new(), 0);
    while let Some(sample) = sampler.next().await? {
        if kept.last().is_none_or(|last| difference(last, &sample).is_some()) {
            changes += usize::from(!kept.is_empty());
            kept.push(sample);
        }
        if kept.len() > most {
            kept.remove(least_needed(&kept.iter().map(|sample| sample.at.as_millis()).collect::<Vec<_>>()));
        }
    }

    let longest =
        |side: fn(Rect) -> i32| kept.iter().map(|sample| side(sample.shot.bounds)).max().unwrap_or(0);
    let (width, height) = (longest(|bounds| bounds.width) + GAP, longest(|bounds| bounds.height) + GAP);
    let columns = (kept.len() as f64).sqrt().ceil() as i32;
    let (mut shots, mut marks, mut frames) = (Vec::new(), Vec::new(), Vec::new());
    for (index, sample) in kept.iter().enumerate() {
        let (bounds, number) = (sample.shot.bounds, index as i32);
        let (dx, dy) = (number % columns * width - bounds.x, number / columns * height - bounds.y);
        let changed = kept[..index].last().and_then(|earlier| difference(earlier, sample));
        shots.push(Shot { bounds: bounds.shifted(dx, dy), frame: sample.shot.frame.clone() });
        marks.extend(changed.map(|area| Mark { number: index as u64, bounds: area.shifted(dx, dy) }));
        frames.push(json!({ "frame": index, "at_ms": sample.at.as_millis() as u64, "changed": changed }));
    }
    let area = shots.iter().map(|shot| shot.bounds).reduce(Rect::union).unwrap_or_default();
    let encoding = tokio::task::spawn_blocking(move || media::encode(&View { shots, area, marks }, &limits));
    let encoded = encoding.await.context("encoding the frames")??;

    // No `image_id`, since its pixels are no place on the screen.
    let mime_type = encoded.format.mime_type();
    let mut reply = Reply::ok().with("changes", changes).with("frames", frames).with("columns", columns);
    reply.image = Some(Image { mime_type: mime_type.into(), data: encoded.data });
    Ok(reply.with("mime_type", mime_type))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_burst_is_thinned_before_a_lone_change() {
        assert_eq!(super::least_needed(&[0, 1000, 2000, 2010, 2020]), 3);
        assert_eq!(super::least_needed(&[0, 1, 2]), 1);
    }
}
