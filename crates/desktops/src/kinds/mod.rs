//! The kinds of private desktop. Each starts its compositor and the session bus, in the order that it needs.

mod gnome;
mod gnome_services;
mod kwin;
mod sway;
mod x11;

use model::settings::DesktopKind;
use model::{Result, Session};

use crate::site::Site;

type SetUp = fn(&Session) -> Result<()>;

/// Returns when the desktop can be used, with `site.session` complete.
pub fn start(site: &mut Site, set_up: SetUp) -> Result<()> {
    match site.shape.kind {
        DesktopKind::Sway => sway::start(site),
        DesktopKind::Gnome => gnome::start(site, set_up),
        DesktopKind::Kwin => kwin::start(site, set_up),
        DesktopKind::X11 => x11::start(site),
    }
}

fn describe_wayland(site: &mut Site, desktop: &str, socket: &str) {
    site.session.set("XDG_CURRENT_DESKTOP", desktop);
    site.session.set("XDG_SESSION_TYPE", "wayland");
    site.session.set("WAYLAND_DISPLAY", socket);
}
