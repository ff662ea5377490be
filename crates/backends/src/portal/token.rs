//! The token with which the portal restores a session without asking. It is as good as the person's yes.

use std::io::Write;
use std::path::PathBuf;

use model::{Context, Result, Session, error};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    restore_token: Option<String>,
}

pub struct Token(Option<PathBuf>);

impl Token {
    pub fn of(session: &Session) -> Self {
        Self(session.lasting_folder().map(|folder| folder.join("portal.json")))
    }

    pub fn load(&self) -> Option<String> {
        let stored: Stored = serde_json::from_slice(&std::fs::read(self.0.as_ref()?).ok()?).ok()?;
        stored.restore_token.filter(|_| stored.format == FORMAT)
    }

    /// Replaces the file in one step. A temporary file is readable by its owner alone.
    pub fn store(&self, token: Option<&str>) -> Result<()> {
        let path = self.0.as_ref().ok_or_else(|| error!(Unavailable, "HOME is not set"))?;
        let write = || -> std::io::Result<()> {
            let folder = path.with_file_name("");
            machine::create_private_folder(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(&Stored {
                format: FORMAT,
                restore_token: token.map(Into::into),
            })?)?;
            Ok(file.persist(path).map(drop)?)
        };
        write().context(path.display())
    }
}
