//! Choosing keys under a keymap that is the person's.

use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};

use model::{Keycode, Keysym, Result, Stroke, bail, error};
use xkbcommon::xkb;

use crate::layout::{Layout, XKB_OFFSET};
use crate::sharing::SeatState;

const LARGEST_KEYMAP: u32 = 8 << 20;

pub struct Keymap {
    text: String,
    /// The layout of each group, with Caps Lock off and on.
    groups: [OnceLock<Arc<[Layout]>>; 2],
}

impl Keymap {
    fn new(text: String) -> Self {
        Self { text, groups: Default::default() }
    }

    pub fn read(file: OwnedFd, size: u32) -> Option<Self> {
        let mut text = vec![0; size.min(LARGEST_KEYMAP) as usize];
        std::fs::File::from(file).read_exact_at(&mut text, 0).ok()?;
        Some(Self::new(String::from_utf8_lossy(text.split(|byte| *byte == 0).next()?).into()))
    }

    fn compile(&self) -> Option<xkb::Keymap> {
        let context = xkb::Context::new(xkb::CONTEXT_NO_DEFAULT_INCLUDES);
        xkb::Keymap::new_from_string(&context, self.text.clone(), xkb::KEYMAP_FORMAT_TEXT_V1, 0)
    }

    fn groups(&self, caps_lock: bool) -> Arc<[Layout]> {
        let compile = || {
            let keymap = self.compile();
            let layouts = keymap.iter().flat_map(|keymap| {
                let locked = u32::from(caps_lock) << keymap.mod_get_index(xkb::MOD_NAME_CAPS);
                (0..keymap.num_layouts()).map(move |group| Layout::from_xkb(keymap, group, locked))
            });
            layouts.collect()
        };
        self.groups[usize::from(caps_lock)].get_or_init(compile).clone()
    }

    pub fn group_count(&self) -> u32 {
        self.groups(false).len() as u32
    }

    /// Whether each tap of the key leads to the next group.
    pub fn cycles_groups_with(&self, key: Keycode) -> bool {
        let Some(keymap) = self.compile() else { return false };
        let (mut state, count) = (xkb::State::new(&keymap), keymap.num_layouts());
        (1..=count).all(|taps| {
            for direction in [xkb::KeyDirection::Down, xkb::KeyDirection::Up] {
                state.update_key((key.0 + XKB_OFFSET).into(), direction);
            }
            state.serialize_layout(xkb::STATE_LAYOUT_EFFECTIVE) == taps % count
        })
    }

    pub fn typist(&self, state: SeatState) -> Result<Typist> {
        let plain = self.groups(false);
        let active = state.group.map(|group| group as usize).filter(|group| *group < plain.len());
        let Some(layout) = plain.get(active.unwrap_or(0)) else {
            bail!(Unsupported, "the compositor's keymap does not compile");
        };
        // Lifted where a plain key does that, since Shift in its place would change what a chord means.
        let lifter = layout.stroke(Keysym::Caps_Lock).filter(|stroke| stroke.holding.is_empty());
        let caps_lock_to_lift = lifter.map(|stroke| stroke.key).filter(|_| state.caps_lock);
        let groups = self.groups(state.caps_lock && caps_lock_to_lift.is_none());
        Ok(Typist { groups, plain, active, caps_lock_to_lift })
    }
}

fn is_shortcut(symbols: &[Keysym]) -> bool {
    symbols.first().is_some_and(|symbol| symbol.is_modifier_key())
}

pub struct Typist {
    groups: Arc<[Layout]>,
    /// The same with no lock on, which is how shortcuts are matched.
    plain: Arc<[Layout]>,
    active: Option<usize>,
    pub caps_lock_to_lift: Option<Keycode>,
}

impl Typist {
    /// Where the active group is not known, only a stroke that all groups agree on.
    pub fn certain_stroke(&self, symbol: Keysym) -> Option<&Stroke> {
        let stroke = self.groups[self.active.unwrap_or(0)].stroke(symbol)?;
        let agreed = || self.groups.iter().all(|group| group.stroke(symbol) == Some(stroke));
        (self.active.is_some() || agreed()).then_some(stroke)
    }

    /// Under a layout with no Latin letters, most applications match a shortcut by the keymap's other layouts.
    fn shortcut_stroke(&self, symbol: Keysym) -> Option<&Stroke> {
        let active = &self.plain[self.active.unwrap_or(0)];
        [active].into_iter().chain(self.plain.iter()).find_map(|group| group.stroke(symbol))
    }

    /// The active group and another, if only that other has all of a shortcut's keys.
    pub fn detour(&self, symbols: &[Keysym]) -> Option<(u32, u32)> {
        let active = self.active.filter(|_| is_shortcut(symbols))?;
        let has_all = |group: &Layout| symbols.iter().all(|symbol| group.stroke(*symbol).is_some());
        let other = self.plain.iter().position(has_all).filter(|_| !has_all(&self.plain[active]))?;
        Some((active as u32, other as u32))
    }

    pub fn strokes(&self, symbols: &[Keysym]) -> Result<Vec<Stroke>> {
        let stroke = |&symbol: &Keysym| {
            let likely = || self.groups[self.active.unwrap_or(0)].stroke(symbol);
            let stroke = if is_shortcut(symbols) { self.shortcut_stroke(symbol) } else { likely() };
            stroke.cloned().ok_or_else(|| {
                let name = xkb::keysym_get_name(symbol);
                error!(Unsupported, "the keyboard layout has no key for {name}; type_text can enter any text")
            })
        };
        symbols.iter().map(stroke).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY_Y: Keycode = Keycode(21);
    const KEY_A: Keycode = Keycode(30);
    const KEY_V: Keycode = Keycode(47);

    fn keymap(layouts: &str, options: &str) -> Keymap {
        let context = xkb::Context::new(xkb::CONTEXT_NO_ENVIRONMENT_NAMES);
        let keymap =
            xkb::Keymap::new_from_names(&context, "evdev", "pc105", layouts, "", Some(options.into()), 0);
        Keymap::new(keymap.expect("xkb-data is installed").get_as_string(xkb::KEYMAP_FORMAT_TEXT_V1))
    }

    fn typist(layouts: &str, options: &str, group: Option<u32>, caps_lock: bool) -> Typist {
        keymap(layouts, options).typist(SeatState { group, caps_lock }).unwrap()
    }

    #[test]
    fn only_a_key_that_the_keymap_gives_that_job_cycles_its_groups() {
        const KEY_MENU: Keycode = Keycode(127);
        assert!(keymap("us,ru,de", "grp:menu_toggle").cycles_groups_with(KEY_MENU));
        assert!(!keymap("us,ru,de", "").cycles_groups_with(KEY_MENU));
    }

    #[test]
    fn an_unknown_group_leaves_only_what_all_groups_agree_on() {
        let unsure = typist("us,de", "", None, false);
        assert_eq!(unsure.certain_stroke(Keysym::z), None);
        assert_eq!(unsure.certain_stroke(Keysym::a).unwrap().key, KEY_A);
        assert_eq!(typist("us,de", "", Some(1), false).certain_stroke(Keysym::z).unwrap().key, KEY_Y);
    }

    #[test]
    fn a_latin_letter_under_a_cyrillic_layout_serves_in_a_shortcut_but_not_as_text() {
        let russian = typist("ru,us", "", Some(0), false);
        assert_eq!(russian.strokes(&[Keysym::Control_L, Keysym::v]).unwrap()[1].key, KEY_V);
        assert_eq!(russian.detour(&[Keysym::Control_L, Keysym::v]), Some((0, 1)));
        assert!(russian.strokes(&[Keysym::v]).is_err());
    }

    #[test]
    fn caps_lock_with_no_key_to_lift_it_is_undone_by_shift() {
        let remapped = typist("us", "caps:escape", Some(0), true);
        assert_eq!(remapped.caps_lock_to_lift, None);
        assert_eq!(remapped.certain_stroke(Keysym::a).unwrap().holding.len(), 1);
    }
}
