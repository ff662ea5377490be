//! What has been read, so that nothing is read twice.
//!
//! In fixed-width text, each reading of a cell is a vote on what its shape means. A shape with enough votes
//! is known wherever it appears, and is spelt as most readings had it.

use std::collections::{BTreeMap, HashMap, HashSet};

use model::Rect;

use super::piece::{Shape, words_in};
use super::text::Word;
use super::{Page, Piece, Recognised, Text};

/// Beyond so many pieces and shapes, all is forgotten.
const CAPACITY: usize = 50_000;
/// More than one reading can give, however confident.
const DECISIVE_LEAD: u32 = 150;
const MOST_VOTES: usize = 6;

#[derive(Default)]
struct Votes {
    count: usize,
    weights: BTreeMap<char, u32>,
}

impl Votes {
    /// How many more readings are worth having.
    fn lacking(&self) -> usize {
        let best = self.weights.values().copied().max().unwrap_or(0);
        let lead = (2 * best).saturating_sub(self.weights.values().sum());
        usize::from(lead < DECISIVE_LEAD && self.count < MOST_VOTES)
    }
}

#[derive(Default)]
pub struct Memory {
    readings: HashMap<Shape, Vec<Recognised>>,
    votes: HashMap<Shape, Votes>,
}

/// Tesseract's models prefer the punctuation of print, which fixed-width text rarely has.
fn as_typed(character: char) -> char {
    match character {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '—' | '–' => '-',
        other => other,
    }
}

/// Icons and borders come back as a character or two that Tesseract doubts.
fn is_noise(word: &Recognised) -> bool {
    word.confidence < 50 && word.text.chars().count() <= 2
}

impl Memory {
    /// To be called between pages.
    pub fn make_room(&mut self) {
        if self.readings.len() + self.votes.len() > CAPACITY {
            *self = Self::default();
        }
    }

    /// The pieces to recognise next. Ask again after learning them, until there are none.
    pub fn unread<'a>(&self, page: &'a Page) -> Vec<&'a Piece> {
        let (mut chosen, mut expected) = (HashSet::new(), HashMap::<Shape, usize>::new());
        let mut is_needed = |piece: &Piece| {
            let shapes = || piece.cells.iter().flatten();
            let is_wanted = |shape: &Shape| {
                self.votes.get(shape).map_or(2, Votes::lacking) > *expected.get(shape).unwrap_or(&0)
            };
            let needed = !self.readings.contains_key(&piece.shape)
                && (piece.pitch.is_none() || shapes().any(is_wanted))
                && chosen.insert(piece.shape);
            for shape in shapes().filter(|_| needed) {
                *expected.entry(*shape).or_default() += 1;
            }
            needed
        };
        page.pieces.iter().filter(|piece| is_needed(piece)).collect()
    }

    pub fn learn(&mut self, piece: &Piece, words: Vec<Recognised>) {
        let length = |word: &Recognised| word.text.chars().count();
        let stretches: Vec<_> = words_in(&piece.cells).map(|cells| &piece.cells[cells]).collect();
        // A reading counts where it has one character for each cell.
        if words.iter().map(length).sum::<usize>() == piece.cells.iter().flatten().count() {
            self.vote(&piece.cells, &words);
        } else if stretches.len() == words.len() {
            for (cells, word) in
                stretches.iter().zip(&words).filter(|(cells, word)| cells.len() == length(word))
            {
                self.vote(cells, std::slice::from_ref(word));
            }
        }
        self.readings.insert(piece.shape, words);
    }

    fn vote(&mut self, cells: &[Option<Shape>], words: &[Recognised]) {
        let characters = words.iter().flat_map(|word| word.text.chars().map(|read| (read, word.confidence)));
        for (shape, (character, confidence)) in cells.iter().flatten().zip(characters) {
            let votes = self.votes.entry(*shape).or_default();
            votes.count += 1;
            *votes.weights.entry(as_typed(character)).or_default() += confidence + 20;
        }
    }

    fn spelt(&self, piece: &Piece) -> Option<Vec<(String, Rect)>> {
        let pitch = piece.pitch?;
        let meaning = |shape: &Shape| {
            self.votes.get(shape)?.weights.iter().max_by_key(|(_, weight)| **weight).map(|(read, _)| *read)
        };
        let words = words_in(&piece.cells).map(|cells| {
            let (x, width) = (piece.bounds.x + cells.start as i32 * pitch, cells.len() as i32 * pitch);
            let text = piece.cells[cells].iter().flatten().map(meaning).collect::<Option<String>>()?;
            Some((text, Rect { x, width, ..piece.bounds }))
        });
        words.collect()
    }

    fn as_read(&self, piece: &Piece) -> Vec<(String, Rect)> {
        let words = self.readings.get(&piece.shape).filter(|words| !words.iter().all(is_noise));
        words.into_iter().flatten().map(|word| (word.text.clone(), piece.place(&word.columns))).collect()
    }

    pub fn text(&self, page: &Page) -> Text {
        let words = page.pieces.iter().flat_map(|piece| {
            let (words, pitch) =
                self.spelt(piece).map_or_else(|| (self.as_read(piece), None), |words| (words, piece.pitch));
            words.into_iter().map(move |(text, bounds)| Word { text, bounds, pitch })
        });
        Text::new(words.collect())
    }
}
