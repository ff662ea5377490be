//! Keys and programs, by the names that people give them.

use computer_use_model::{Chord, Keysym, keysym_for, program_name};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn chords_are_read_as_people_write_them() {
    let control = |key| vec![Keysym::Control_L, key];
    let written = [
        (&["Ctrl+L", "ctrl+l", " CONTROL + l ", "Ctrl-L"][..], control(Keysym::l)),
        (&["Ctrl++", "ctrl+plus"], control(Keysym::plus)),
        (&["Ctrl+-", "Ctrl--", "ctrl+minus"], control(Keysym::minus)),
        (&["Ctrl+Page Down", "ctrl+PgDn", "Ctrl+page-down", "Control_L+Next"], control(Keysym::Next)),
        (&["Return", "enter", "ENTER"], vec![Keysym::Return]),
        (&["A"], vec![Keysym::A]),
        (&[" ", "Space"], vec![Keysym::space]),
        (&["cmd+shift+f5"], vec![Keysym::Super_L, Keysym::Shift_L, Keysym::F5]),
        (&["Super"], vec![Keysym::Super_L]),
        (&["Ctrl+KeyA", "ControlLeft+a"], control(Keysym::a)),
        (&["Numpad7", "kp_7"], vec![Keysym::KP_7]),
    ];
    for (spellings, symbols) in written {
        for spelling in spellings {
            assert_eq!(spelling.parse::<Chord>().unwrap().0, symbols, "{spelling}");
        }
    }
    for wrong in ["", "Ctrl+", "Ctlr+L", "a+b", "hello", "Ctrl+\0"] {
        assert!(wrong.parse::<Chord>().is_err(), "{wrong}");
    }
}

#[test]
fn a_wrapped_program_goes_by_its_own_name() {
    let paths =
        ["/nix/store/abc-foo/bin/.foo-wrapped", ".foo-wrapped_", "..foo-wrapped-wrapped", "/usr/bin/foo"];
    assert_eq!(paths.map(program_name), ["foo"; 4]);
    assert_eq!(program_name("gift-wrapped"), "gift-wrapped");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_characters_symbol_types_that_character(character in any::<char>().prop_filter("printable", |c| !c.is_control())) {
        prop_assert_eq!(keysym_for(character).unwrap().key_char(), Some(character));
    }

    #[test]
    fn a_chord_has_only_modifiers_before_its_key(written in "(ctrl|alt|a|É|f1|[+ _-]|\\PC){0,6}") {
        if let Ok(Chord(symbols)) = written.parse() {
            prop_assert!(symbols[..symbols.len() - 1].iter().all(|symbol| symbol.is_modifier_key()));
        }
    }
}
