//! Words and their places, as lines to read or to search.

use std::fmt;

use model::{Point, Rect};

pub(super) struct Word {
    pub text: String,
    pub bounds: Rect,
    /// The width of a cell, in fixed-width text.
    pub pitch: Option<i32>,
}

/// From top to bottom, each line from left to right.
pub struct Text {
    lines: Vec<Vec<Word>>,
}

#[derive(Debug, PartialEq)]
pub struct Match {
    /// The middle of what matched, in the picture's pixels.
    pub point: Point,
    /// The line that it is in, as far as the next wide gap on each side.
    pub text: String,
}

fn is_far(word: &Word, next: &Word) -> bool {
    next.bounds.x - word.bounds.right() > 2 * word.bounds.height.max(next.bounds.height)
}

fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// Each character of `words` and the spaces between them, with its place.
fn characters(words: &[Word]) -> Vec<(char, Point)> {
    let mut placed = Vec::new();
    for Word { text, bounds, .. } in words {
        let step = f64::from(bounds.width) / folded(text).count() as f64;
        let place = |at: usize| Point::new(f64::from(bounds.x) + (at as f64 + 0.5) * step, bounds.center().y);
        placed.extend(folded(text).chain([' ']).enumerate().map(|(at, character)| (character, place(at))));
    }
    placed.pop();
    placed
}

impl Text {
    pub(super) fn new(mut words: Vec<Word>) -> Self {
        let middle = |word: &Word| word.bounds.y + word.bounds.height / 2;
        words.sort_by_key(middle);
        let mut lines = Vec::<Vec<Word>>::new();
        for word in words {
            let is_level = |first: &Word| {
                2 * (middle(&word) - middle(first)) <= word.bounds.height.min(first.bounds.height)
            };
            match lines.last_mut().filter(|line| is_level(&line[0])) {
                Some(line) => line.push(word),
                None => lines.push(vec![word]),
            }
        }
        lines.iter_mut().for_each(|line| line.sort_by_key(|word| word.bounds.x));
        Self { lines }
    }

    /// Ignores case and the width of spaces. Whole labels come first, then whole words, then parts.
    pub fn find(&self, query: &str) -> Vec<Match> {
        let query: Vec<char> = folded(&query.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        let mut found = Vec::new();
        for line in self.lines.iter().filter(|_| !query.is_empty()) {
            let placed = characters(line);
            for (start, window) in placed.windows(query.len()).enumerate() {
                if !window.iter().map(|(character, _)| character).eq(&query) {
                    continue;
                }
                let (first, last) = (window[0].1, window[query.len() - 1].1);
                let touched = line.chunk_by(|word, next| !is_far(word, next)).filter(|label| {
                    f64::from(label[0].bounds.x) <= last.x
                        && first.x <= f64::from(label[label.len() - 1].bounds.right())
                });
                let text = touched.flatten().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
                let neighbours = [start.wrapping_sub(1), start + query.len()].map(|at| placed.get(at));
                let is_part = neighbours.iter().flatten().any(|(character, _)| character.is_alphanumeric());
                let rank = (is_part, folded(&text).count() > query.len());
                found.push((rank, Match { point: first.towards(last, 0.5), text }));
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        found.into_iter().map(|(_, found)| found).collect()
    }
}

/// Fixed-width text keeps its columns. In other text a wide gap is a tab.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fixed = self.lines.iter().map(|line| &line[0]).filter(|word| word.pitch.is_some());
        let margin = fixed.map(|word| word.bounds.x).min().unwrap_or(0);
        for (row, line) in self.lines.iter().enumerate() {
            f.write_str(if row == 0 { "" } else { "\n" })?;
            for (at, word) in line.iter().enumerate() {
                let before = line[..at].last();
                let gap = word.bounds.x - before.map_or(margin, |before| before.bounds.right());
                let cells = word.pitch.map(|pitch| ((gap + pitch / 2) / pitch).max(0) as usize);
                let space = match (before, cells) {
                    (_, Some(cells)) => " ".repeat(cells.max(before.is_some().into())),
                    (None, None) => String::new(),
                    (Some(before), None) => if is_far(before, word) { "\t" } else { " " }.into(),
                };
                write!(f, "{space}{}", word.text)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(words: &[(&str, i32, i32)], pitch: Option<i32>) -> Text {
        let word = |&(text, x, y): &(&str, i32, i32)| Word {
            text: text.into(),
            bounds: Rect::new(x, y, 10 * text.len() as i32, 12),
            pitch,
        };
        Text::new(words.iter().map(word).collect())
    }

    #[test]
    fn only_fixed_width_text_keeps_its_columns() {
        let words = [("b", 65, 1), ("c", 25, 20), ("a", 5, 0)];
        assert_eq!(text(&words, Some(10)).to_string(), "a     b\n  c");
        assert_eq!(text(&words, None).to_string(), "a\tb\nc");
    }

    #[test]
    fn a_whole_label_is_found_before_a_word_and_a_part() {
        let text = text(&[("Unsaved", 0, 0), ("Save", 0, 20), ("as", 50, 20), ("Save", 200, 20)], None);
        let found: Vec<_> = text.find("save").into_iter().map(|found| (found.text, found.point.x)).collect();
        assert_eq!(found, [("Save".into(), 220.0), ("Save as".into(), 20.0), ("Unsaved".into(), 40.0)]);
        assert_eq!(text.find("save  AS").len(), 1);
        assert!(text.find(" ").is_empty());
    }
}
