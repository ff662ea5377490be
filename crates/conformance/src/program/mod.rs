//! The program under test, as a client sees it.

mod client;
pub mod http;
mod outline;
mod reply;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

pub use client::Client;
pub use outline::Outline;
pub use reply::Reply;

pub const DESKTOP_VARIABLE: &str = "COMPUTER_USE_DESKTOP";

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    desktop: Option<String>,
    variables: Vec<(&'static str, OsString)>,
}

impl Program {
    pub fn new(path: PathBuf, desktop: Option<&str>) -> Self {
        Self { path, desktop: desktop.map(String::from), variables: Vec::new() }
    }

    pub fn on_desktop(&self, name: &str) -> Self {
        Self { desktop: Some(name.into()), ..self.clone() }
    }

    pub fn with_variables(&self, variables: impl Iterator<Item = (&'static str, OsString)>) -> Self {
        Self { variables: variables.collect(), ..self.clone() }
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &OsString)> {
        self.variables.iter().map(|(name, value)| (*name, value))
    }

    pub fn desktop(&self) -> Option<&str> {
        self.desktop.as_deref()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.path);
        command.args(arguments).envs(self.variables());
        command.envs(self.desktop.iter().map(|name| (DESKTOP_VARIABLE, name)));
        command
    }
}
