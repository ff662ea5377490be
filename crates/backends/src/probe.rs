//! Choosing a route for each capability by what the desktop advertises, never by its name.

use std::path::PathBuf;
use std::sync::Arc;

use model::{Blocker, Capabilities, Error, Found, Result, Route, Session, Settings};

use crate::i3_ipc::Ipc;
use crate::sway::Sway;
use crate::wayland::{self, Wayland};
use crate::x11::{self, X11};

/// Routes in `earlier` that are still connected are kept, and with them their devices and grants.
pub async fn probe(session: &Session, _settings: &Settings, earlier: Option<Capabilities>) -> Capabilities {
    let found = match (session.wayland_socket(), session.get("DISPLAY")) {
        // Never XWayland in its place, which would show and reach only some of the windows.
        (Some(socket), _) => on_wayland(session, socket).await,
        (None, Some(display)) => on_x11(session, display).await,
        (None, None) => Err(model::error!(Unavailable, "neither WAYLAND_DISPLAY nor DISPLAY is set")),
    };
    let found = found.unwrap_or_else(|error| {
        Capabilities::none(&Blocker::new(
            error,
            "Log in again, or use a private desktop with --desktop NAME.",
        ))
    });
    let Some(earlier) = earlier else { return found };
    Capabilities {
        outputs: kept(earlier.outputs, found.outputs),
        windows: kept(earlier.windows, found.windows),
        capture: kept(earlier.capture, found.capture),
        pointer: kept(earlier.pointer, found.pointer),
        keyboard: kept(earlier.keyboard, found.keyboard),
        clipboard: kept(earlier.clipboard, found.clipboard),
    }
}

fn kept<T: Route + ?Sized>(earlier: Found<T>, found: Found<T>) -> Found<T> {
    earlier.ok().filter(|route| route.is_connected()).map_or(found, Ok)
}

/// Keeps the reason why a route is missing, with the fix for it.
fn found<T: ?Sized>(route: Result<Arc<T>>, fix: &str) -> Found<T> {
    route.map_err(|error: Error| Blocker::new(error, fix))
}

async fn on_wayland(session: &Session, socket: PathBuf) -> Result<Capabilities> {
    const FIX: &str = "Use a supported desktop, or a private one with --desktop NAME.";
    let wayland = Wayland::connect(&socket).await?;
    let outputs = wayland::Outputs::new(&wayland)?;
    let capabilities = Capabilities {
        windows: found(sway_socket(session, &wayland).map(|path| Arc::new(Sway(Ipc::new(path))) as _), FIX),
        capture: found(wayland::Screencopy::new(&wayland, &outputs).map(|route| route as _), FIX),
        pointer: found(wayland::VirtualPointer::new(&wayland, &outputs).map(|route| route as _), FIX),
        keyboard: found(wayland::VirtualKeyboard::new(&wayland).map(|route| route as _), FIX),
        clipboard: found(wayland::data_control(&wayland), FIX),
        outputs: Ok(outputs),
    };
    wayland.roundtrip().await?;
    Ok(capabilities)
}

/// The IPC socket of this very compositor: `SWAYSOCK` may be left over from an outer or earlier one.
fn sway_socket(session: &Session, wayland: &Wayland) -> Result<PathBuf> {
    let siblings = session.runtime_dir().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let named_so =
        siblings.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with("sway-ipc."));
    let mut candidates =
        session.get("SWAYSOCK").map(PathBuf::from).into_iter().chain(named_so.map(|e| e.path()));
    candidates
        .find(|path| wayland.also_listens_on(path))
        .ok_or_else(|| model::error!(Unsupported, "the compositor offers no way to list windows"))
}

async fn on_x11(session: &Session, display: &str) -> Result<Capabilities> {
    const FIX: &str = "Start the X server with that extension.";
    let x = X11::connect(session, display).await?;
    let screen = x11::Screen::new(&x).await;
    let input = x11::Input::new(&x).await;
    Ok(Capabilities {
        windows: found(x11::Ewmh::new(&x).await.map(|route| route as _), FIX),
        outputs: found(screen.clone().map(|route| route as _), FIX),
        capture: found(screen.map(|route| route as _), FIX),
        pointer: found(input.clone().map(|route| route as _), FIX),
        keyboard: found(input.map(|route| route as _), FIX),
        clipboard: found(x11::Selection::new(&x).await.map(|route| route as _), FIX),
    })
}
