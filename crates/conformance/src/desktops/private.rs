//! A desktop that the program runs itself, which applications enter through `desktop run`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Desktop;
use super::Feature::{self, *};
use crate::process;

pub struct Private {
    program: PathBuf,
    /// `None` leaves the program to choose its default.
    name: Option<String>,
    features: &'static [Feature],
    stop_afterwards: bool,
}

impl Private {
    pub fn embedded(program: &Path) -> Self {
        let features = &[Disposable, NoLogin, Wayland, X11, Placement];
        Self { program: program.into(), name: None, features, stop_afterwards: true }
    }

    /// Someone's own, which stays as it is.
    pub fn named(program: &Path, name: String) -> Self {
        Self {
            program: program.into(),
            name: Some(name),
            features: &[Wayland, Placement],
            stop_afterwards: false,
        }
    }

    pub fn temporary(program: &Path) -> Self {
        let mut desktop = Self::named(program, format!("self-test-{}", std::process::id()));
        desktop.stop_afterwards = true;
        desktop
    }

    fn desktop_command(&self, action: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["desktop", action]).args(&self.name);
        command
    }
}

impl Desktop for Private {
    fn features(&self) -> &[Feature] {
        self.features
    }

    fn private_name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn command(&self, program: &OsStr, variables: &[(&str, &str)]) -> Command {
        let mut command = self.desktop_command("run");
        command.args(["--", "env"]).args(variables.iter().map(|(name, value)| format!("{name}={value}")));
        command.arg(program);
        command
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        if self.stop_afterwards
            && let Err(error) = process::finish(&mut self.desktop_command("stop"))
        {
            eprintln!("the private desktop was not stopped: {error:#}");
        }
    }
}
