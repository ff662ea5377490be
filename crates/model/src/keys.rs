//! Keys and buttons, from the names that people write down to device events.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xkbcommon::xkb;
pub use xkbcommon::xkb::Keysym;

use crate::{Error, Point, Result, bail, error, quoted};

/// A Linux input event code. XKB and X11 number the same key 8 higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Keycode(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyEvent {
    pub key: Keycode,
    pub down: bool,
}

/// A key, and the keys to hold so that it gives the wanted symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stroke {
    pub key: Keycode,
    pub holding: Vec<Keycode>,
}

impl Stroke {
    /// In the order in which they go down.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = Keycode> + Clone {
        self.holding.iter().copied().chain([self.key])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
    Back,
    Forward,
}

impl Button {
    /// `BTN_LEFT`, `BTN_RIGHT`, `BTN_MIDDLE`, `BTN_SIDE` and `BTN_EXTRA`.
    pub fn evdev_code(self) -> u32 {
        0x110 + self as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointerEvent {
    Move(Point),
    Button {
        button: Button,
        down: bool,
    },
    /// Wheel notches; positive is right and down.
    Scroll {
        dx: i32,
        dy: i32,
    },
}

/// The symbol that types a character. Control characters have none, but newline and tab.
pub fn keysym_for(character: char) -> Option<Keysym> {
    match character {
        '\n' => Some(Keysym::Return),
        '\t' => Some(Keysym::Tab),
        _ if character.is_control() => None,
        // Toolkits disagree on the older names of other characters, but not on their code points.
        ' '..='\u{ff}' => Some(Keysym::new(character.into())),
        _ => Some(Keysym::new(0x0100_0000 | u32::from(character))),
    }
}

/// A name without its case, spaces, hyphens and underscores.
fn folded(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, ' ' | '_' | '-')).flat_map(char::to_lowercase).collect()
}

fn modifier(name: &str) -> Option<Keysym> {
    Some(match folded(name).as_str() {
        _ if name.contains('\0') => return None,
        "ctrl" | "control" | "ctl" | "strg" | "controlleft" | "leftctrl" | "ctrlleft" => Keysym::Control_L,
        "shift" | "shiftleft" | "leftshift" => Keysym::Shift_L,
        "alt" | "option" | "altleft" | "leftalt" => Keysym::Alt_L,
        "super" | "meta" | "win" | "windows" | "cmd" | "command" | "logo" | "mod4" => Keysym::Super_L,
        "altgr" | "altgraph" => Keysym::ISO_Level3_Shift,
        _ => {
            return Some(xkb::keysym_from_name(name, xkb::KEYSYM_CASE_INSENSITIVE))
                .filter(|k| k.is_modifier_key());
        }
    })
}

pub fn modifier_named(name: &str) -> Result<Keysym> {
    modifier(name.trim()).ok_or_else(|| {
        error!(InvalidArgument, "{} is not a modifier; use Ctrl, Shift, Alt, Super or AltGr", quoted(name))
    })
}

fn key_named(name: &str) -> Option<Keysym> {
    let mut characters = name.chars();
    if let (Some(only), None) = (characters.next(), characters.next()) {
        return keysym_for(only);
    }
    let folded = folded(name);
    let x_name = match folded.as_str() {
        "enter" | "ret" => "Return",
        "esc" => "Escape",
        "del" => "Delete",
        "ins" => "Insert",
        "bksp" | "backspace" => "BackSpace",
        "pageup" | "pgup" => "Prior",
        "pagedown" | "pgdn" | "pgdown" => "Next",
        "arrowup" | "uparrow" => "Up",
        "arrowdown" | "downarrow" => "Down",
        "arrowleft" | "leftarrow" => "Left",
        "arrowright" | "rightarrow" => "Right",
        "spacebar" => "space",
        "capslock" => "Caps_Lock",
        "numlock" => "Num_Lock",
        "scrolllock" => "Scroll_Lock",
        "printscreen" | "prtsc" | "prtscr" => "Print",
        "contextmenu" | "apps" => "Menu",
        "dash" => "minus",
        "dot" => "period",
        "equals" => "equal",
        "backtick" | "backquote" => "grave",
        "hyphen" => "minus",
        "tilde" => "asciitilde",
        "quote" => "apostrophe",
        "numpadenter" | "kpenter" => "KP_Enter",
        "volumeup" => "XF86AudioRaiseVolume",
        "volumedown" => "XF86AudioLowerVolume",
        // A browser's names for keys, which models know best.
        code if code.len() == 4 && code.starts_with("key") => &code[3..],
        code if code.len() == 6 && code.starts_with("digit") => &code[5..],
        code if code.len() == 7 && code.starts_with("numpad") => &format!("KP_{}", &code[6..]),
        _ => &name.replace(' ', "_"),
    };
    let exact_then_any_case = [xkb::KEYSYM_NO_FLAGS, xkb::KEYSYM_CASE_INSENSITIVE];
    let mut named = exact_then_any_case.into_iter().map(|flags| xkb::keysym_from_name(x_name, flags));
    modifier(name).or_else(|| named.find(|symbol| *symbol != Keysym::NoSymbol))
}

/// Keys that are held together, such as `Ctrl+Shift+T`; the modifiers come first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord(pub Vec<Keysym>);

impl FromStr for Chord {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        if written.contains('\0') || written.len() > 100 {
            bail!(InvalidArgument, "key must be one key or chord, such as Return or Ctrl+L");
        }
        let mut rest = if written == " " { written } else { written.trim() };
        let mut symbols = Vec::new();
        // A separator in last place is the key itself, as in `Ctrl++`.
        while let Some((name, after)) = rest.split_once(['+', '-']).filter(|(_, after)| !after.is_empty()) {
            match modifier_named(name) {
                Ok(symbol) => symbols.push(symbol),
                Err(_) if key_named(rest).is_some() => break,
                Err(error) => return Err(error),
            }
            rest = after.trim();
        }
        // In a chord, a capital is how the key is labelled and not a request for Shift.
        let is_labelled_letter = !symbols.is_empty() && rest.chars().count() == 1;
        let Some(key) = key_named(&if is_labelled_letter { rest.to_lowercase() } else { rest.into() }) else {
            bail!(
                InvalidArgument,
                "{} is not a key; use a name such as Return, F5 or Ctrl+L, or type_text for text",
                quoted(rest)
            );
        };
        symbols.push(key);
        Ok(Self(symbols))
    }
}
