//! One list of scenarios that drives the real program on the desktop of this process's environment.
//!
//! The application is the judge: a scenario passes on what a fixture recorded, on saved bytes or on
//! pixels, never on the program's own `ok`. Nothing here knows the program's insides.

mod apps;
mod benchmark;
mod desktops;
mod events;
mod fleet;
mod fleet_benchmark;
mod geometry;
mod patience;
mod picture;
mod process;
mod program;
mod runner;
mod scenario;
mod scenarios;
mod stage;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub use desktops::Profile;

/// Which scenarios to run, and how.
#[derive(Debug, Clone, clap::Args)]
pub struct Options {
    /// Run only the scenarios whose name contains one of these
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Leave out the scenarios whose name contains this
    #[arg(long, value_name = "FILTER")]
    pub except: Vec<String>,
    /// Print the scenarios' names and run nothing
    #[arg(long)]
    pub list: bool,
    /// Fail on anything that this kind of desktop must support, and allow changes to its layout,
    /// monitors, clipboard and daemon. For test desktops only
    #[arg(long, value_name = "PROFILE")]
    pub require: Option<Profile>,
    /// Keep a transcript and a screenshot of each failure here
    #[arg(long, value_name = "FOLDER")]
    pub artefacts: Option<PathBuf>,
    /// Run a failed scenario once more. If it then passes, its first failure is printed as `flaky`
    #[arg(long)]
    pub second_chance: bool,
    /// Give the endurance scenarios their full length: 10,000 calls, 1,000 screenshots, 50 applications
    #[arg(long)]
    pub long: bool,
    /// Time the tools instead, and print the figures
    #[arg(long)]
    pub benchmark: bool,
    /// Measure private desktops against their targets, and run no scenario
    #[arg(long, conflicts_with_all = ["filters", "list", "require"])]
    pub benchmark_desktops: bool,
    /// Multiply every deadline, for a slow machine
    #[arg(long, value_name = "FACTOR", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub patience: u32,
}

/// Runs the scenarios against `program`, printing a line for each and then the totals.
pub fn run(program: &Path, options: &Options) -> ExitCode {
    match runner::run(program, options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
