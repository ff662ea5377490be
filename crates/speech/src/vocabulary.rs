//! Whisper's tokens, as `tokenizer.json` lists them.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Vocabulary {
    added_tokens: Vec<Marker>,
    model: Pieces,
}

/// A token such as `<|transcribe|>`, which is no text.
#[derive(Deserialize)]
struct Marker {
    id: usize,
    content: String,
}

#[derive(Deserialize)]
struct Pieces {
    vocab: HashMap<String, usize>,
}

impl Vocabulary {
    fn markers(&self) -> impl Iterator<Item = (&str, usize)> {
        let markers = self.added_tokens.iter();
        markers.filter_map(|marker| Some((marker.content.strip_prefix("<|")?.strip_suffix("|>")?, marker.id)))
    }

    pub fn marker(&self, name: &str) -> Result<usize> {
        let found = self.markers().find(|(known, _)| *known == name);
        found.map(|(_, token)| token).with_context(|| format!("the model has no token <|{name}|>"))
    }

    pub fn languages(&self) -> impl Iterator<Item = (&str, usize)> {
        self.markers().filter(|(name, _)| name.len() <= 3 && name.chars().all(|c| c.is_ascii_lowercase()))
    }

    /// Pieces are bytes of UTF-8. A byte that Latin-1 cannot print is written as a character from U+0100 on.
    pub fn text(&self, tokens: &[usize]) -> String {
        let unprintable: Vec<_> = (0..=b' ').chain(0x7f..=0xa0).chain([0xad]).collect();
        let byte = |c: char| u8::try_from(c).ok().or_else(|| unprintable.get(c as usize - 0x100).copied());
        let pieces: HashMap<_, _> = self.model.vocab.iter().map(|(piece, token)| (token, piece)).collect();
        let written = tokens.iter().filter_map(|token| pieces.get(token)).flat_map(|piece| piece.chars());
        String::from_utf8_lossy(&written.filter_map(byte).collect::<Vec<_>>()).trim().into()
    }
}
