//! Preparing a user's desktop without Nix or root. Every step can be repeated, and undone.

mod accessibility;
mod files;
mod gsettings;

use engine::Setup;
use model::{Blocker, Result, Session};

pub const PARTS: [Setup; 2] = [Setup::Accessibility, Setup::WindowTargeting];

pub fn is_nixos() -> bool {
    std::path::Path::new("/etc/NIXOS").exists()
}

/// Returns a sentence for each step.
pub async fn apply(session: &Session, part: Setup) -> Result<Vec<String>> {
    match part {
        Setup::Accessibility => accessibility::apply(session).await,
        Setup::WindowTargeting => Ok(vec!["Windows need no set-up on this desktop.".into()]),
    }
}

pub async fn undo(session: &Session, part: Setup) -> Result<Vec<String>> {
    match part {
        Setup::Accessibility => accessibility::undo(session).await,
        Setup::WindowTargeting => Ok(Vec::new()),
    }
}

pub async fn blockers(session: &Session) -> Vec<Blocker> {
    accessibility::blockers(session)
}
