//! A desktop that the program runs itself, which applications enter through `desktop run`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use super::Desktop;
use super::Feature::{self, *};
use crate::process;
use crate::program::Program;

pub struct Private {
    /// If it names no desktop, it chooses its default.
    program: Program,
    features: &'static [Feature],
    stop_afterwards: bool,
}

impl Private {
    pub fn embedded(program: &Path) -> Self {
        let features = &[Disposable, NoLogin, Wayland, X11, Placement];
        Self { program: Program::new(program.into(), None), features, stop_afterwards: true }
    }

    /// Someone's own, which stays as it is.
    pub fn of(program: Program) -> Self {
        Self { program, features: &[Wayland, Placement], stop_afterwards: false }
    }

    pub fn named(program: &Path, name: String) -> Self {
        Self::of(Program::new(program.into(), Some(&name)))
    }

    pub fn temporary(program: &Path) -> Self {
        let mut desktop = Self::named(program, format!("self-test-{}", std::process::id()));
        desktop.stop_afterwards = true;
        desktop
    }

    fn desktop_command(&self, action: &str) -> Command {
        self.program.command(&["desktop", action])
    }
}

impl Desktop for Private {
    fn features(&self) -> &[Feature] {
        self.features
    }

    fn private_name(&self) -> Option<&str> {
        self.program.desktop()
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
