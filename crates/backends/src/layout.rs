//! Which keys give which symbols, and spare places for the symbols that no key gives.

use std::collections::HashMap;

use model::{Keycode, Keysym, Stroke, keysym_for};
use xkbcommon::xkb;

/// How much higher XKB and X11 number a key than the kernel does.
pub const XKB_OFFSET: u32 = 8;

/// The level-choosing modifiers that are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    pub shift: bool,
    pub level3: bool,
}

#[derive(Debug, Default)]
pub struct Layout {
    strokes: HashMap<Keysym, Stroke>,
}

/// One name for a character that has several, such as `lstroke` and `U0142`.
fn canonical(symbol: Keysym) -> Keysym {
    let character = symbol.key_char().filter(|c| !c.is_control() && !symbol.is_keypad_key());
    character.and_then(keysym_for).unwrap_or(symbol)
}

impl Layout {
    pub fn new(
        keys: impl Iterator<Item = Keycode> + Clone,
        symbol_of: impl Fn(Keycode, Held) -> Keysym,
    ) -> Self {
        let mut layout = Self::default();
        // The fewest modifiers win, and then the lowest key, which is on the main block.
        for (shift, level3) in [(false, false), (true, false), (false, true), (true, true)] {
            let wanted = [(shift, Keysym::Shift_L), (level3, Keysym::ISO_Level3_Shift)];
            let holding = wanted.iter().filter(|(held, _)| *held).map(|(_, symbol)| layout.key(*symbol));
            let Some(holding) = holding.collect::<Option<Vec<_>>>() else { continue };
            for key in keys.clone() {
                let symbol = canonical(symbol_of(key, Held { shift, level3 }));
                layout.strokes.entry(symbol).or_insert_with(|| Stroke { key, holding: holding.clone() });
            }
        }
        layout.strokes.remove(&Keysym::NoSymbol);
        layout
    }

    /// The layout of one group of a keymap, while the modifiers in `locked` are on.
    pub fn from_xkb(keymap: &xkb::Keymap, group: u32, locked: xkb::ModMask) -> Self {
        let mask = |name| 1u32.checked_shl(keymap.mod_get_index(name)).unwrap_or(0);
        let (shift, level3) = (mask(xkb::MOD_NAME_SHIFT), mask(xkb::MOD_NAME_ISO_LEVEL3_SHIFT));
        let state = std::cell::RefCell::new(xkb::State::new(keymap));
        // X clients cannot be sent the keys above 255.
        Self::new((1..256 - XKB_OFFSET).map(Keycode), |key, held| {
            let depressed = (shift * u32::from(held.shift)) | (level3 * u32::from(held.level3));
            let mut state = state.borrow_mut();
            state.update_mask(depressed, 0, locked, 0, 0, group);
            state.key_get_one_sym((key.0 + XKB_OFFSET).into())
        })
    }

    pub fn stroke(&self, symbol: Keysym) -> Option<&Stroke> {
        self.strokes.get(&canonical(symbol))
    }

    pub fn key(&self, symbol: Keysym) -> Option<Keycode> {
        self.stroke(symbol).map(|stroke| stroke.key)
    }
}

/// Places in a keymap that we may bind to any symbol.
#[derive(Debug, Default)]
pub struct Spares {
    pub places: Vec<Stroke>,
    /// What the first places are bound to now.
    pub bound: Vec<Keysym>,
}

impl Spares {
    /// Strokes for as many of the first `symbols` as there is room for, and whether `bound` changed.
    pub fn plan(&mut self, layout: &Layout, symbols: &[Keysym]) -> (Vec<Stroke>, bool) {
        let known = |bound: &[Keysym], symbol: Keysym| {
            let spare = || bound.iter().position(|bound| *bound == symbol).map(|place| &self.places[place]);
            layout.stroke(symbol).or_else(spare).cloned()
        };
        if let Some(strokes) = symbols.iter().map(|symbol| known(&self.bound, *symbol)).collect() {
            return (strokes, false);
        }
        let mut bound = Vec::new();
        let strokes = symbols.iter().map_while(|&symbol| {
            known(&bound, symbol).or_else(|| {
                let place = self.places.get(bound.len())?;
                bound.push(symbol);
                Some(place.clone())
            })
        });
        let strokes = strokes.collect();
        self.bound = bound;
        (strokes, true)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn keymap(layout: &str) -> xkb::Keymap {
        let context = xkb::Context::new(xkb::CONTEXT_NO_ENVIRONMENT_NAMES);
        xkb::Keymap::new_from_names(&context, "evdev", "pc105", layout, "", None, 0)
            .expect("xkb-data is installed")
    }

    #[test]
    fn strokes_give_their_characters_under_each_layout() {
        for (name, text) in
            [("us", "yz:#@/_|{}~^"), ("de", "yz:#@/_|{}~äß€"), ("fr", "aq1é@"), ("ru", "привет")]
        {
            let keymap = keymap(name);
            let layout = Layout::from_xkb(&keymap, 0, 0);
            for character in text.chars() {
                let stroke = layout.stroke(keysym_for(character).unwrap()).unwrap();
                let mut state = xkb::State::new(&keymap);
                for key in &stroke.holding {
                    state.update_key((key.0 + XKB_OFFSET).into(), xkb::KeyDirection::Down);
                }
                assert_eq!(state.key_get_utf8((stroke.key.0 + XKB_OFFSET).into()), character.to_string());
            }
        }
    }

    #[test]
    fn a_dead_key_is_not_taken_for_its_accent() {
        assert_eq!(Layout::from_xkb(&keymap("de"), 0, 0).stroke(Keysym::asciicircum), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_planned_stroke_is_bound_to_its_symbol(text in "[一-丠]{1,60}", room in 1..12u32) {
            let places = (0..room).map(|key| Stroke { key: Keycode(key), holding: vec![] }).collect();
            let mut spares = Spares { places, bound: vec![] };
            let symbols: Vec<_> = text.chars().filter_map(keysym_for).collect();
            let mut typed = Vec::new();
            while typed.len() < symbols.len() {
                let (strokes, _) = spares.plan(&Layout::default(), &symbols[typed.len()..]);
                prop_assert!(!strokes.is_empty());
                typed.extend(strokes.iter().map(|stroke| spares.bound[stroke.key.0 as usize]));
            }
            prop_assert_eq!(typed, symbols);
        }
    }
}
