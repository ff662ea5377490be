//! Which chords may be sent, and which may be shown.

use model::{Chord, Keysym, Result, Window, bail};

use crate::call::Call;

fn has_any(symbols: &[Keysym], any: &[Keysym]) -> bool {
    symbols.iter().any(|symbol| any.contains(symbol))
}

/// Whether the journal and the indicator may name it. A chord that types could be a part of a password.
pub fn may_be_shown(symbols: &[Keysym]) -> bool {
    // On some layouts the right-hand ones choose a character.
    let is_command = |symbol: &Keysym| [Keysym::Control_L, Keysym::Alt_L, Keysym::Super_L].contains(symbol);
    // X11's function keys and the vendors' media keys. Dead keys lie elsewhere.
    let is_named = |symbol: &Keysym| {
        matches!(symbol.raw(), 0xff00..=0xffff | 0x1008_0000..=0x1008_ffff)
            && symbol.key_char().is_none_or(char::is_control)
    };
    symbols.iter().any(is_command) || symbols.iter().all(is_named)
}

/// Refuses one that ends the login, or switches to a console from which nothing could be seen or undone.
pub fn require_harmless(Chord(symbols): &Chord) -> Result<()> {
    let has = |any: &[Keysym]| has_any(symbols, any);
    let has_between =
        |first: Keysym, last: Keysym| symbols.iter().any(|symbol| (first..=last).contains(symbol));
    let control = has(&[Keysym::Control_L, Keysym::Control_R]);
    let alt = has(&[Keysym::Alt_L, Keysym::Alt_R, Keysym::Meta_L, Keysym::Meta_R, Keysym::ISO_Level3_Shift]);
    let shift = has(&[Keysym::Shift_L, Keysym::Shift_R]);
    let logo = has(&[Keysym::Super_L, Keysym::Super_R]);

    let switches_console = has_between(Keysym::XF86_Switch_VT_1, Keysym::XF86_Switch_VT_12)
        || (control && alt && has_between(Keysym::F1, Keysym::F12));
    let ends_login = has(&[Keysym::Terminate_Server, Keysym::Sys_Req, Keysym::XF86_LogOff])
        || has(&[Keysym::XF86_PowerOff, Keysym::XF86_PowerDown])
        || has(&[Keysym::XF86_Sleep, Keysym::XF86_Suspend, Keysym::XF86_Hibernate, Keysym::XF86_Standby])
        || (control && alt && has(&[Keysym::BackSpace, Keysym::Delete, Keysym::KP_Delete, Keysym::KP_Decimal]))
        // Plasma's shutdown and reboot.
        || (control && alt && shift && has(&[Keysym::Prior, Keysym::Next]))
        // The usual exits of Sway, i3 and niri; COSMIC's; Hyprland's.
        || ((logo || alt) && !control && shift && has(&[Keysym::e, Keysym::E]))
        || (logo && !control && shift && has(&[Keysym::Escape]))
        || (logo && symbols.len() == 2 && has(&[Keysym::m]));
    if switches_console || ends_login {
        bail!(Denied, "that chord can end the login or switch consoles, and is never sent");
    }
    Ok(())
}

impl Call {
    /// A field that shows dots cannot be copied from, and one that shows its secret must not be.
    pub async fn require_no_copy(&self, symbols: &[Keysym], window: &Window) -> Result<()> {
        let has = |any: &[Keysym]| has_any(symbols, any);
        let copies = has(&[Keysym::XF86_Copy, Keysym::XF86_Cut])
            || (has(&[Keysym::Control_L, Keysym::Control_R]) && has(&[Keysym::c, Keysym::x, Keysym::Insert]))
            || (has(&[Keysym::Shift_L, Keysym::Shift_R]) && has(&[Keysym::Delete]));
        if copies
            && self.has_secret_fields(window)
            && self.focused_field(window).await.is_some_and(|field| field.node.is_secret())
        {
            bail!(Denied, "a secret is never copied to the clipboard");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_types_a_character_is_shown() {
        for chord in "a A Shift+a AltGr+q Alt_R+q 7 KP_7 KP_Add space dead_acute é 日".split(' ') {
            assert!(!may_be_shown(&chord.parse::<Chord>().unwrap().0), "{chord}");
        }
    }

    #[test]
    fn however_it_is_written() {
        let is_refused = |chord: &str| require_harmless(&chord.parse().unwrap()).is_err();
        for chord in
            ["Ctrl+Alt+F2", "alt-control-f12", "Control_R+Alt_R+Shift+del", "XF86Switch_VT_3", "Win+Shift+E"]
        {
            assert!(is_refused(chord), "{chord}");
        }
        for chord in
            ["Alt+F4", "Ctrl+F2", "Ctrl+Delete", "Ctrl+Alt+T", "Super+E", "Ctrl+Shift+E", "Alt+Print"]
        {
            assert!(!is_refused(chord), "{chord}");
        }
    }
}
