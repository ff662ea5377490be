//! The person's no. It is a file, so that it outlasts the daemon and ends with the login.

use std::path::PathBuf;

use model::{Context, Error, Result, Session, error};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// The dialog was answered with no.
    Denied,
    /// The dialog ended with no answer, which is also how some portals report that it was closed.
    Failed,
    /// A running session was stopped.
    Stopped,
}

fn path(session: &Session) -> Option<PathBuf> {
    Some(session.runtime_dir()?.join("computer-use/sharing-refused"))
}

impl Refusal {
    pub fn error(self) -> Error {
        const NEXT: &str = "It stays off until the person runs `computer-use resume`";
        match self {
            Self::Denied => error!(Denied, "the person declined to share the desktop. {NEXT}"),
            Self::Failed => error!(Unavailable, "the portal failed, or its dialog was closed. {NEXT}"),
            Self::Stopped => error!(Halted, "the person stopped sharing the desktop. {NEXT}"),
        }
    }

    pub(super) fn record(self, session: &Session) -> Result<()> {
        let path = path(session).ok_or_else(|| error!(Unavailable, "XDG_RUNTIME_DIR is not set"))?;
        let folder = machine::create_private_folder(&path.with_file_name(""));
        folder
            .and_then(|()| std::fs::write(&path, serde_json::json!(self).to_string()))
            .context(path.display())
    }
}

/// Fails while a refusal stands.
pub fn check(session: &Session) -> Result<()> {
    match path(session).and_then(|path| std::fs::read(path).ok()) {
        Some(recorded) => Err(serde_json::from_slice(&recorded).unwrap_or(Refusal::Stopped).error()),
        None => Ok(()),
    }
}

/// Returns whether there was a refusal to lift.
pub fn lift(session: &Session) -> Result<bool> {
    let Some(path) = path(session).filter(|path| path.exists()) else { return Ok(false) };
    std::fs::remove_file(&path).context(path.display()).map(|()| true)
}
