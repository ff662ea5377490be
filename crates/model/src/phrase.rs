//! How closely a name or title fits the words that someone gave for it.

use crate::{Result, bail};

#[derive(Clone, Debug)]
pub struct Phrase {
    pub written: String,
    plain: String,
}

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Exact,
    /// But for case, spacing and the dots or colon at the end.
    Plain,
    /// `Item 1` in `Item 1 of 20`.
    Words,
    /// `Item 1` in `Item 12`.
    Part,
}

fn plain(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let text = words.join(" ").replace('’', "'").replace('…', "...").to_lowercase();
    let bare = text.trim_end_matches(['.', ':', ' ']);
    if bare.is_empty() { text } else { bare.into() }
}

impl Phrase {
    pub fn new(argument: &str, written: &str) -> Result<Self> {
        if written.trim().is_empty() {
            bail!(InvalidArgument, "{argument} is empty, and would match anything");
        }
        Ok(Self { written: written.trim().into(), plain: plain(written) })
    }

    pub fn likeness(&self, text: &str) -> Option<Likeness> {
        if text == self.written {
            return Some(Likeness::Exact);
        }
        let text = plain(text);
        let stands_alone = |(start, found): (usize, &str)| {
            !text[..start].ends_with(char::is_alphanumeric)
                && !text[start + found.len()..].starts_with(char::is_alphanumeric)
        };
        let partly = |found| if stands_alone(found) { Likeness::Words } else { Likeness::Part };
        if text == self.plain {
            Some(Likeness::Plain)
        } else {
            text.match_indices(&self.plain).map(partly).min()
        }
    }
}
