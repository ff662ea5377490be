//! The routes that a Wayland compositor offers on its own sockets.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::{Capabilities, Result, Session};

use super::found;
use crate::i3_ipc::Ipc;
use crate::sway::Sway;
use crate::wayland::{self, Wayland};

pub async fn probe(session: &Session, socket: &Path) -> Result<Capabilities> {
    const FIX: &str = "Use a supported desktop, or a private one with --desktop NAME.";
    let wayland = Wayland::connect(socket).await?;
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
