//! Cutting proportional text into glyphs and words, where no stroke joins one column to the next.

use std::ops::Range;

use super::ink::strongest;
use super::phrases::Phrase;

/// A shorter phrase is a label, which is quick to read whole and too short to tell its spacing.
const FEWEST_GLYPHS: usize = 24;

/// What lies before a glyph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    Letter,
    /// Too wide to be surely within a word, and too narrow to be surely a space.
    Doubtful,
    Space,
}

/// Stronger ink is a stroke, and weaker its fringe.
pub fn stroke(phrase: &Phrase) -> u8 {
    (u16::from(strongest(&phrase.ink)) * 2 / 5) as u8
}

/// The columns of each character, or of each few that touch.
fn spans(phrase: &Phrase) -> Vec<Range<i32>> {
    let (width, stroke) = (phrase.ink.width() as usize, stroke(phrase));
    let (mut inked, mut joined) = (vec![false; width], vec![false; width]);
    let rows: Vec<_> = phrase.ink.chunks_exact(width).collect();
    for (y, row) in rows.iter().enumerate() {
        let near = &rows[y.saturating_sub(1)..rows.len().min(y + 2)];
        for x in (0..width).filter(|x| row[*x] > stroke) {
            inked[x] = true;
            joined[x] |= x > 0 && near.iter().any(|row| row[x - 1] > stroke);
        }
    }
    let mut spans = Vec::<Range<i32>>::new();
    for x in (0..width).filter(|x| inked[*x]) {
        match spans.last_mut() {
            Some(last) if joined[x] => last.end += 1,
            _ => spans.push(x as i32..x as i32 + 1),
        }
    }
    spans
}

fn gap(before: &Range<i32>, after: &Range<i32>, ascent: i32) -> Gap {
    let blank = f64::from(after.start - before.end) / f64::from(ascent);
    // A narrow sign in a wide cell, such as a 1 among digits, has blanks beside it but is no further on.
    let advance = blank + (before.len() + after.len()) as f64 / f64::from(2 * ascent);
    if blank <= 0.2 {
        Gap::Letter
    } else if blank >= 0.33 && advance >= 0.8 {
        Gap::Space
    } else {
        Gap::Doubtful
    }
}

/// From left to right. A short phrase has none.
pub fn find(phrase: &Phrase) -> Option<Vec<(Gap, Range<i32>)>> {
    let (spans, ascent) = (spans(phrase), phrase.baseline - phrase.bounds.y);
    let gaps = spans.windows(2).map(|pair| gap(&pair[0], &pair[1], ascent));
    (spans.len() >= FEWEST_GLYPHS).then(|| [Gap::Space].into_iter().chain(gaps).zip(spans.clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_is_a_space_only_if_it_is_wide_and_moves_the_text_on() {
        assert_eq!(gap(&(0..7), &(9..16), 12), Gap::Letter);
        assert_eq!(gap(&(0..7), &(10..17), 12), Gap::Doubtful);
        assert_eq!(gap(&(0..7), &(12..19), 12), Gap::Space);
        assert_eq!(gap(&(0..3), &(8..11), 12), Gap::Doubtful);
    }
}
