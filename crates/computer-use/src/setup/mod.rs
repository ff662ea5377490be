//! Preparing a user's desktop without Nix or root. Every step can be repeated, and undone.

mod accessibility;
mod files;
mod gnome;
mod gsettings;
mod kwin;

pub use self::accessibility::guard as guard_accessibility;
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
        Setup::WindowTargeting => {
            let mut steps = [gnome::apply(session).await?, kwin::apply(session).await?].concat();
            if steps.is_empty() {
                steps.push("Windows need no set-up on this desktop.".into());
            }
            Ok(steps)
        }
    }
}

pub async fn undo(session: &Session, part: Setup) -> Result<Vec<String>> {
    match part {
        Setup::Accessibility => accessibility::undo(session).await,
        Setup::WindowTargeting => Ok([gnome::undo(session).await?, kwin::undo(session)?].concat()),
    }
}

pub async fn blockers(session: &Session) -> Vec<Blocker> {
    let refused = backends::refusal::check(session).err();
    let refused = refused.map(|error| Blocker::new(error, "The person runs `computer-use resume`."));
    accessibility::blockers(session).into_iter().chain(gnome::blocker(session).await).chain(refused).collect()
}
