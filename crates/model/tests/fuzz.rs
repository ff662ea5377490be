//! Damaged names are understood or refused, and never a panic.

use computer_use_model::{Chord, Keysym, Phrase};

#[test]
fn a_chord_is_modifiers_and_one_key() {
    for sample in
        ["Ctrl+Shift+T", "ctrl-alt-Page Down", "Super_L + +", "XF86AudioPlay", "U+1F389", "0x1000041"]
    {
        for written in mutations::of_text(sample) {
            let Ok(Chord(symbols)) = written.parse() else { continue };
            let (key, modifiers) = symbols.split_last().unwrap();
            assert!(
                *key != Keysym::NoSymbol && modifiers.iter().all(|held| held.is_modifier_key()),
                "{written:?}"
            );
        }
    }
}

#[test]
fn a_phrase_matches_itself() {
    for written in
        ["Save _As…", "İstanbul straße:", "Item 12 (beta)"].into_iter().flat_map(mutations::of_text)
    {
        let Ok(phrase) = Phrase::new("name", &written) else { continue };
        assert!(phrase.likeness(written.trim()).is_some(), "{written:?}");
        phrase.likeness("Save As... Item 12 İSTANBUL");
    }
}
