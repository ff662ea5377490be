//! Starting a desktop's supervisor in the background, and hearing how the start went.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use model::{Code, Context, Error, Result, error};

use crate::programs::first_line;
use crate::{Private, Running, systemd};

type Report = Result<(), (Code, String)>;

/// For the supervisor to tell whoever started it.
pub fn report_start(outcome: Result<(), &Error>) {
    let report: Report = outcome.map_err(|error| (error.code, error.message.clone()));
    let line = format!("{}\n", serde_json::json!(report));
    let _ = match std::env::var_os(systemd::REPORT_VARIABLE) {
        // Once it has been read it is gone, and must stay so.
        Some(file) => {
            File::options().append(true).open(file).and_then(|mut file| file.write_all(line.as_bytes()))
        }
        None => std::io::stdout().write_all(line.as_bytes()),
    };
}

fn start_directly(mut supervisor: Command) -> Result<Option<String>> {
    let started = supervisor.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = started.context("starting the desktop's supervisor")?;
    let report = first_line(&mut child);
    std::thread::spawn(move || child.wait());
    Ok(report)
}

impl Private {
    /// Starts it unless it is running. `supervisor` is a command that calls [`report_start`].
    pub fn start(&self, supervisor: Command) -> Result<Running> {
        if let Some(running) = self.settled() {
            return Ok(running);
        }
        let report = match systemd::start_as_unit(self, &supervisor) {
            Some(report) => Some(report),
            None => start_directly(supervisor)?,
        };
        // If another start won the race, ours has failed and the desktop is there all the same.
        self.running().ok_or_else(|| match serde_json::from_str(&report.unwrap_or_default()) {
            Ok(Report::Err((code, message))) => Error::new(code, message),
            _ => error!(Unavailable, "the private desktop {} ended as soon as it had started", self.name),
        })
    }
}
