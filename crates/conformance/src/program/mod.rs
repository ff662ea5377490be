//! The program under test, as a client sees it.

mod client;
pub mod http;
mod outline;
mod reply;

use std::path::PathBuf;
use std::process::Command;

pub use client::Client;
pub use outline::Outline;
pub use reply::Reply;

pub const DESKTOP_VARIABLE: &str = "COMPUTER_USE_DESKTOP";

pub struct Program {
    pub path: PathBuf,
    desktop: Option<String>,
}

impl Program {
    pub fn new(path: PathBuf, desktop: Option<&str>) -> Self {
        Self { path, desktop: desktop.map(String::from) }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.path);
        command.args(arguments).envs(self.desktop.iter().map(|name| (DESKTOP_VARIABLE, name)));
        command
    }
}
