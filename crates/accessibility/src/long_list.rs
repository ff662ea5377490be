//! Finding the part of a long list that is in view, without asking about every child.
//!
//! What is in view comes in runs: one for a list, one a row or column for a grid. Each run that is met is followed to
//! its ends, and the rest is sampled so finely that no other run as long can lie between two samples.

use std::collections::{BTreeMap, BTreeSet};

use model::Result;

use crate::Presence;
use crate::read::pipelined;

/// A run ends after this many children that are out of view.
const MARGIN: usize = 8;

/// The children that are shown, and how many are out of view.
pub async fn in_view<T>(
    count: usize,
    ask: impl AsyncFn(usize) -> Result<Option<(T, Presence)>>,
) -> Result<(Vec<T>, usize)> {
    let (mut asked, mut shown, mut hidden) = (BTreeSet::new(), BTreeMap::new(), 0);
    let around = |place: usize| place.saturating_sub(MARGIN)..count.min(place + MARGIN + 1);
    let mut next: BTreeSet<_> = around(0).chain(around(count)).collect();
    let mut stride = count.next_power_of_two();
    loop {
        next.retain(|place| asked.insert(*place));
        let places = std::mem::take(&mut next);
        for (answer, place) in
            pipelined(places.iter().map(|&place| ask(place)).collect()).await?.into_iter().zip(places)
        {
            match answer {
                Some((child, Presence::Shown)) => {
                    shown.insert(place, child);
                    next.extend(around(place));
                }
                Some((_, Presence::Hidden)) | None => hidden += 1,
                Some(_) => {}
            }
        }
        if next.is_empty() {
            let places: Vec<_> = shown.keys().collect();
            let longest_run = places.chunk_by(|a, b| *a + 1 == **b).map(<[_]>::len).max();
            // What a filter lets through can be anywhere.
            if stride <= longest_run.filter(|_| hidden == 0).unwrap_or(1) {
                let out_of_view = count - shown.len() - hidden;
                return Ok((shown.into_values().collect(), out_of_view));
            }
            stride /= 2;
            next.extend((0..count).step_by(stride));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::FutureExt;

    use super::*;

    /// How many of 10,000 children were asked about.
    fn ensure_all_found(presence: impl Fn(usize) -> Presence) -> usize {
        let questions = Cell::new(0);
        let ask = async |place| {
            questions.set(questions.get() + 1);
            Ok(Some((place, presence(place))))
        };
        let (shown, out_of_view) = in_view(10_000, ask).now_or_never().unwrap().unwrap();
        let with = |wanted| (0..10_000).filter(|&place| presence(place) == wanted).collect::<Vec<_>>();
        assert_eq!((shown, out_of_view), (with(Presence::Shown), with(Presence::ScrolledAway).len()));
        questions.get()
    }

    fn shown_if(is_shown: bool) -> Presence {
        if is_shown { Presence::Shown } else { Presence::ScrolledAway }
    }

    #[test]
    fn a_list_is_found_wherever_it_is_scrolled() {
        for top in [0, 4321, 9965] {
            assert!(ensure_all_found(|place| shown_if((top..top + 35).contains(&place))) < 400);
        }
        ensure_all_found(|place| shown_if(place == 777));
        ensure_all_found(|_| Presence::ScrolledAway);
    }

    #[test]
    fn a_grid_is_found_whichever_way_it_was_filled() {
        for line in [25, 100, 2500] {
            ensure_all_found(|place| {
                shown_if((1..4).contains(&(place / line)) && (7..20).contains(&(place % line)))
            });
        }
    }

    #[test]
    fn a_filtered_list_is_read_whole() {
        ensure_all_found(
            |place| if place < 40 || place % 997 == 0 { Presence::Shown } else { Presence::Hidden },
        );
    }
}
