//! Shows the person at a desktop which agent is using it, and what that agent does.
//!
//! The daemon starts it with a socket for standard input, and it ends when that closes. With `--check` it
//! prints the route by which it would draw here.

mod display;
mod figures;
mod layout;
mod overlay;
mod scene;
mod socket;
mod text;

use std::process::ExitCode;

use anyhow::{Result, bail};
use rustix::process::{Signal, set_parent_process_death_signal};

fn run() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        None => {
            // Stopped, it would never see the socket close, and would stay on the screen.
            set_parent_process_death_signal(Some(Signal::KILL))?;
            overlay::run(display::open()?)
        }
        Some("--check") => {
            println!("{}", display::open()?.route());
            Ok(())
        }
        Some(_) => bail!("computer-use starts this program by itself; its only option is --check"),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("the indicator cannot be shown: {error:#}");
            ExitCode::FAILURE
        }
    }
}
