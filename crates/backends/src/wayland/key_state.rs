//! The lock keys by KDE's `keystate`. The core protocol tells them only to a window that has the focus.

use std::path::Path;

use model::Result;
use wayland_protocols_plasma::keystate::client::org_kde_kwin_keystate::{
    Event, Key, OrgKdeKwinKeystate, State,
};

use super::connection::{Handler, Wayland};

/// On a connection of its own, since KWin decides what to offer a program when it connects.
pub async fn is_caps_locked(socket: &Path) -> Result<bool> {
    let wayland = Wayland::connect(socket).await?;
    let (handler, mut events) = Handler::<OrgKdeKwinKeystate>::channel();
    let keys: OrgKdeKwinKeystate = wayland.bind_global(&wayland.global::<OrgKdeKwinKeystate>(1)?, 1, handler);
    keys.fetchStates();
    loop {
        if let Event::StateChanged { key, state } = wayland.next(&mut events).await?
            && key == Key::Capslock as u32
        {
            return Ok(state == State::Locked as u32);
        }
    }
}
