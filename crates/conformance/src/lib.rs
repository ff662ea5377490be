//! Fixture applications and scenarios that drive the real program.

use std::path::Path;
use std::process::ExitCode;

/// Which scenarios to run, and how.
#[derive(Debug, Clone, clap::Args)]
pub struct Options {
    /// Run only the scenarios whose name contains one of these
    pub filters: Vec<String>,
}

/// Runs the scenarios against the desktop of this process's environment.
pub fn run(program: &Path, _options: &Options) -> ExitCode {
    eprintln!("no scenario to run against {}", program.display());
    ExitCode::FAILURE
}
