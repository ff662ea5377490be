//! The person's switch. It is a file, so that it needs no daemon and outlasts any.

use std::fs;
use std::path::PathBuf;

use model::{Context, Result, bail};

const EVERYWHERE: &str = "halted";

#[derive(Clone)]
pub struct Switch {
    /// Either is enough. The state folder outlasts a reboot; the runtime folder works when the disk is full.
    pub folders: Vec<PathBuf>,
    /// The private desktop that it is for, or else all desktops.
    desktop: Option<String>,
}

impl Switch {
    pub fn of(desktop: Option<&str>) -> Self {
        let user = desktops::user_session();
        let folders = user.lasting_folder().into_iter().chain(desktops::state_folder(&user)).collect();
        Self { folders, desktop: desktop.map(String::from) }
    }

    fn own_name(&self) -> String {
        self.desktop.as_ref().map_or(EVERYWHERE.into(), |desktop| format!("{EVERYWHERE}-{desktop}"))
    }

    pub fn halt(&self) -> Result<()> {
        let mut outcome = Err(model::error!(Unavailable, "there is no folder to keep the halt in"));
        for folder in &self.folders {
            let file = folder.join(self.own_name());
            let made = machine::create_private_folder(folder).and_then(|()| fs::write(&file, ""));
            outcome = outcome.or(made.context(file.display()));
        }
        outcome
    }

    /// Returns whether there was a halt. The switch for all desktops lifts each one's own too.
    pub fn resume(&self) -> Result<bool> {
        // The daemon may have been started without the variable that moves the state folder.
        let usual = desktops::user_session().xdg_dir("", ".local/state/computer-use");
        let (mut was_halted, own) = (false, self.own_name());
        for entry in self.folders.iter().chain(&usual).flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name == own || (self.desktop.is_none() && name.starts_with("halted-")) {
                fs::remove_file(entry.path()).context(entry.path().display())?;
                was_halted = true;
            }
        }
        Ok(was_halted)
    }

    pub fn check(&self) -> Result<()> {
        let is_set = |name: &str| self.folders.iter().any(|folder| folder.join(name).exists());
        if is_set(EVERYWHERE) {
            bail!(
                Halted,
                "the person has halted all agents. Only they can end that, with `computer-use resume`"
            );
        }
        if let Some(desktop) = self.desktop.as_ref().filter(|_| is_set(&self.own_name())) {
            bail!(
                Halted,
                "the person has halted this desktop. Only they can end that, with `computer-use resume --desktop {desktop}`"
            );
        }
        Ok(())
    }
}
