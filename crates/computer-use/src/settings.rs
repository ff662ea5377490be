//! Reading the settings: the user's file over the system's.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use model::{Result, Settings, bail, error};
use toml::{Table, Value};

fn files() -> Vec<PathBuf> {
    let own = desktops::user_session().xdg_dir("XDG_CONFIG_HOME", ".config");
    [Some("/etc".into()), own]
        .into_iter()
        .flatten()
        .map(|folder: PathBuf| folder.join("computer-use/config.toml"))
        .collect()
}

pub fn load() -> Result<Settings> {
    layered(&files())
}

pub fn load_only(file: &Path) -> Result<Settings> {
    if !file.exists() {
        bail!(InvalidArgument, "there is no file {}", file.display());
    }
    layered(&[file.into()])
}

fn layered(files: &[PathBuf]) -> Result<Settings> {
    let mut merged = Table::new();
    for file in files {
        let wrong = |cause: &dyn std::fmt::Display| {
            error!(InvalidSettings, "{}: {}", file.display(), cause.to_string().trim_end())
        };
        let text = match std::fs::read_to_string(file) {
            Err(absent) if matches!(absent.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                continue;
            }
            read => read.map_err(|cause| wrong(&cause))?,
        };
        let mut table: Table = text.parse().map_err(|cause| wrong(&cause))?;
        if let Ok(defaults) = Table::try_from(Settings::default()) {
            take_as_meant(&mut table, &defaults);
        }
        // Each on its own first, so that an error names its file.
        table
            .clone()
            .try_into::<Settings>()
            .map_err(|cause| wrong(&cause))?
            .check()
            .map_err(|cause| wrong(&cause))?;
        overlay(&mut merged, table);
    }
    merged.try_into().map_err(|cause| error!(InvalidSettings, "{cause}"))
}

/// Reads `"55"` for 55, `"PNG"` for `"png"` and one name for a list, going by each key's default.
fn take_as_meant(table: &mut Table, defaults: &Table) {
    for (key, value) in table {
        let meant = match (&mut *value, defaults.get(key)) {
            (Value::Table(inner), Some(Value::Table(defaults))) => {
                take_as_meant(inner, defaults);
                None
            }
            (Value::String(text), Some(Value::Integer(_) | Value::Float(_) | Value::Boolean(_))) => {
                text.trim().to_lowercase().parse().ok()
            }
            (Value::String(text), Some(Value::Array(_))) => {
                Some(text.split(',').map(str::trim).collect::<Vec<_>>().into())
            }
            (Value::String(text), Some(Value::String(usual))) => {
                let is_choice = !usual.is_empty() && usual.bytes().all(|byte| byte.is_ascii_lowercase());
                is_choice.then(|| text.trim().to_lowercase().into())
            }
            _ => None,
        };
        if let Some(meant) = meant {
            *value = meant;
        }
    }
}

fn overlay(under: &mut Table, over: Table) {
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => overlay(under, over),
            (_, value) => drop(under.insert(key, value)),
        }
    }
}

/// The settings as the files now have them, read again only when one has changed.
pub struct Watched {
    files: Vec<PathBuf>,
    last: Option<(Vec<Option<Stamp>>, Rc<Settings>)>,
}

/// Files in the Nix store all have the same time, so the inode counts too.
type Stamp = (SystemTime, u64, u64);

impl Watched {
    pub fn new() -> Self {
        Self { files: files(), last: None }
    }

    pub fn current(&mut self) -> Result<Rc<Settings>> {
        let stamp = |file: &PathBuf| {
            let found = file.metadata().ok()?;
            Some((found.modified().ok()?, found.len(), std::os::unix::fs::MetadataExt::ino(&found)))
        };
        let stamps: Vec<_> = self.files.iter().map(stamp).collect();
        match &self.last {
            Some((known, settings)) if *known == stamps => Ok(settings.clone()),
            _ => Ok(self.last.insert((stamps, layered(&self.files)?.into())).1.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: &[&str]) -> Result<Settings> {
        let folder = tempfile::tempdir().unwrap();
        let files: Vec<_> =
            (0..texts.len()).map(|number| folder.path().join(format!("{number}.toml"))).collect();
        files.iter().zip(texts).for_each(|(file, text)| std::fs::write(file, text).unwrap());
        layered(&files)
    }

    #[test]
    fn the_later_file_wins_key_by_key() {
        let settings =
            read(&["[image]\nquality = 10\nmax_width = 800", "\u{feff}[image]\r\nquality = 20\r\n"]).unwrap();
        assert_eq!(
            (settings.image.quality, settings.image.max_width, settings.image.max_height),
            (20, 800, 1920)
        );
    }

    #[test]
    fn values_are_taken_as_people_write_them() {
        let loose =
            "[image]\nformat = 'JPG'\nquality = '55'\n[policy]\ndeny = 'Mail, Bank'\nread_only = 'True'";
        let exact =
            "[image]\nformat = 'jpeg'\nquality = 55\n[policy]\ndeny = ['Mail', 'Bank']\nread_only = true";
        assert_eq!(read(&[loose]).unwrap(), read(&[exact]).unwrap());
    }

    #[test]
    fn errors_name_the_file_and_the_key() {
        for (text, key) in [
            ("[image]\nqualty = 1", "qualty"),
            ("[image]\nquality = 0", "image.quality"),
            ("[image]\nquality = 'high'", "image.quality"),
        ] {
            let message = read(&["", text]).unwrap_err().message;
            assert!(message.contains("1.toml") && message.contains(key), "{message}");
        }
    }
}
