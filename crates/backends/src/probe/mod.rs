//! Choosing a route for each capability by what the desktop advertises, never by its name.

mod bus;
mod devices;
pub mod wayland;
mod x11;

use std::sync::Arc;

pub use bus::lacks_gnome_extension;
use model::{Blocker, Capabilities, Error, Found, Result, Route, Session, Settings};

/// Routes in `earlier` that are still connected are kept, and with them their devices and grants.
pub async fn probe(session: &Session, settings: &Settings, earlier: Option<Capabilities>) -> Capabilities {
    let found = match (session.wayland_socket(), session.get("DISPLAY")) {
        // Never XWayland in its place, which would show and reach only some of the windows.
        (Some(socket), _) => match wayland::probe(session, &socket).await {
            Ok(routes) => Ok(bus::complete(routes, session, settings, &socket).await),
            unreachable => unreachable,
        },
        (None, Some(display)) => x11::probe(session, display).await,
        (None, None) => Err(model::error!(Unavailable, "neither WAYLAND_DISPLAY nor DISPLAY is set")),
    };
    let found = found.unwrap_or_else(|error| {
        Capabilities::none(&Blocker::new(
            error,
            "Log in again, or use a private desktop with --desktop NAME.",
        ))
    });
    let found = devices::with_last_resorts(session, settings, found).await;
    match earlier {
        Some(earlier) => first_of(earlier, found),
        None => found,
    }
}

/// For each capability, the preferred route if it is there and connected, and else the other or its blocker.
fn first_of(preferred: Capabilities, other: Capabilities) -> Capabilities {
    fn or<T: Route + ?Sized>(preferred: Found<T>, other: Found<T>) -> Found<T> {
        preferred.ok().filter(|route| route.is_connected()).map_or(other, Ok)
    }
    Capabilities {
        outputs: or(preferred.outputs, other.outputs),
        windows: or(preferred.windows, other.windows),
        capture: or(preferred.capture, other.capture),
        pointer: or(preferred.pointer, other.pointer),
        keyboard: or(preferred.keyboard, other.keyboard),
        clipboard: or(preferred.clipboard, other.clipboard),
    }
}

/// Keeps the reason why a route is missing, with the fix for it.
fn found<T: ?Sized>(route: Result<Arc<T>>, fix: &str) -> Found<T> {
    route.map_err(|error: Error| Blocker::new(error, fix))
}
