//! The X server's keymap as a [`Layout`], read by XKB, which unlike the core protocol tells groups apart.

use model::{Keycode, Keysym, Stroke};
use x11rb::connection::Connection;
use x11rb::protocol::xkb::{ConnectionExt, GetMapReply, ID, KeySymMap, MapPart};
use x11rb::protocol::xproto::ModMask;

use super::connection::{Server, XResult};
use crate::layout::{Held, Layout, XKB_OFFSET};

pub struct Keymap {
    pub layout: Layout,
    /// Both levels of each key that has no symbol.
    pub unused: Vec<Stroke>,
    pub caps_locked: bool,
}

/// The group that a key uses while `active` is the keyboard's. One that has fewer says what stands in.
fn group_of_key(group_info: u8, active: u8) -> Option<u8> {
    const CLAMP: u8 = 0x40;
    const REDIRECT: u8 = 0x80;
    let (count, named) = (group_info & 0x0f, (group_info >> 4) & 3);
    let last = count.checked_sub(1)?;
    Some(match group_info & (CLAMP | REDIRECT) {
        _ if active <= last => active,
        CLAMP => last,
        REDIRECT if named <= last => named,
        REDIRECT => 0,
        _ => active % count,
    })
}

struct Map(GetMapReply);

impl Map {
    fn keys(&self) -> impl Iterator<Item = (Keycode, &KeySymMap)> + Clone {
        let numbered = (u32::from(self.0.first_key_sym)..).zip(self.0.map.syms_rtrn.iter().flatten());
        numbered.filter(|(code, _)| *code > XKB_OFFSET).map(|(code, key)| (Keycode(code - XKB_OFFSET), key))
    }

    fn symbol(&self, key: Keycode, group: u8, modifiers: u16) -> Option<Keysym> {
        let key = self
            .0
            .map
            .syms_rtrn
            .as_ref()?
            .get((key.0 + XKB_OFFSET - u32::from(self.0.first_key_sym)) as usize)?;
        let group = usize::from(group_of_key(key.group_info, group)?);
        let kind = self.0.map.types_rtrn.as_ref()?.get(usize::from(key.kt_index[group]))?;
        let relevant = modifiers & u16::from(kind.mods_mask);
        let entry = kind.map.iter().find(|entry| entry.active && u16::from(entry.mods_mask) == relevant);
        let level = entry.map_or(0, |entry| usize::from(entry.level));
        key.syms.get(group * usize::from(key.width) + level).map(|&raw| Keysym::new(raw))
    }

    /// The modifier that the key for `symbol` sets.
    fn mask_of(&self, symbol: Keysym, group: u8) -> u16 {
        let gives_it =
            |code: u8| self.symbol(Keycode(u32::from(code) - XKB_OFFSET), group, 0) == Some(symbol);
        let mut modifiers = self.0.map.modmap_rtrn.iter().flatten();
        modifiers.find(|modifier| gives_it(modifier.keycode)).map_or(0, |modifier| modifier.mods.into())
    }
}

impl Keymap {
    /// The active group, as it will be with Caps Lock off.
    pub fn read(x: &Server) -> XResult<Self> {
        let keyboard = ID::USE_CORE_KBD.into();
        let state = x.connection.xkb_get_state(keyboard)?;
        let parts = MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP;
        let (no_parts, no_modifiers) = (0u16.into(), 0u16.into());
        let map = x.connection.xkb_get_map(
            keyboard,
            parts,
            no_parts,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            no_modifiers,
            0,
            0,
            0,
            0,
            0,
            0,
        )?;
        let (state, map) = (state.reply()?, Map(map.reply()?));

        let group = u8::from(state.group);
        let locked = u16::from(state.locked_mods) & !u16::from(ModMask::LOCK);
        let (shift, level3) = (u16::from(ModMask::SHIFT), map.mask_of(Keysym::ISO_Level3_Shift, group));
        let layout = Layout::new(map.keys().map(|(key, _)| key), |key, held: Held| {
            let modifiers = locked | (shift * u16::from(held.shift)) | (level3 * u16::from(held.level3));
            map.symbol(key, group, modifiers).unwrap_or(Keysym::NoSymbol)
        });

        let highest = u32::from(x.connection.setup().max_keycode) - XKB_OFFSET;
        let levels = [Vec::new(), layout.key(Keysym::Shift_L).into_iter().collect()];
        let unused =
            map.keys().filter(|(key, map)| key.0 <= highest && map.syms.iter().all(|&symbol| symbol == 0));
        let unused =
            unused.flat_map(|(key, _)| levels.clone().map(|holding| Stroke { key, holding })).collect();
        Ok(Self { layout, unused, caps_locked: state.locked_mods.contains(ModMask::LOCK) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_with_two_groups_wraps_clamps_or_redirects_the_third() {
        let third = [0x02, 0x42, 0x92, 0xb2, 0x00].map(|group_info| group_of_key(group_info, 2));
        assert_eq!(third, [Some(0), Some(1), Some(1), Some(0), None]);
        assert_eq!(group_of_key(0x92, 0), Some(0));
    }
}
