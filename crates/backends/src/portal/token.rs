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
            // Some file systems tell only now that they are full.
            file.as_file().sync_data()?;
            Ok(file.persist(path).map(drop)?)
        };
        write().context(path.display())
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const FILE_VARIABLE: &str = "COMPUTER_USE_TEST_TOKEN";

    /// Runs itself again where no file can grow, since that limit is the whole process's.
    #[test]
    fn a_write_that_finds_no_room_leaves_the_earlier_token() {
        if let Some(file) = std::env::var_os(FILE_VARIABLE) {
            return println!("{}", Token(Some(file.into())).store(Some("later")).unwrap_err());
        }
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("portal.json");
        let token = Token(Some(file.clone()));
        token.store(Some("earlier")).unwrap();

        let limited = Command::new("sh")
            .args(["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$@""#, "sh"])
            .arg(std::env::current_exe().unwrap())
            .args(["--nocapture", "a_write_that_finds_no_room_leaves_the_earlier_token"])
            .env(FILE_VARIABLE, file)
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&limited.stdout).contains("File too large"), "{limited:?}");
        assert_eq!(token.load().as_deref(), Some("earlier"));
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    }
}
