//! The routes of an X server.

use model::{Capabilities, Result, Session};

use super::found;
use crate::x11::{self, X11};

pub async fn probe(session: &Session, display: &str) -> Result<Capabilities> {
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
