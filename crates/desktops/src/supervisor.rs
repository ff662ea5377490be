//! The process that a private desktop lives and ends with.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use model::settings::PrivateDesktop;
use model::{Code, Context, Error, Result, Session, error};
use rustix::process::{Pid, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::folders::Lock;
use crate::private::start_time;
use crate::site::{Site, read_log, write_file};
use crate::sweep::{end_processes, sweep};
use crate::{Private, Running, admission, keyring, kinds, sound};

const STARTING: Duration = Duration::from_secs(50);

pub struct Plan {
    pub desktop: Private,
    /// The user's own environment.
    pub outside: Session,
    pub settings: PrivateDesktop,
    pub foreground: bool,
    /// Installs what GNOME Shell and KWin need for their windows to be listed, before they start.
    pub set_up: fn(&Session) -> Result<()>,
    pub start_daemon: fn(&Session) -> Result<()>,
}

/// Dropping it leaves nothing of the desktop but its home.
struct Claim {
    desktop: Private,
    _lock: Lock,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.desktop.record());
        sweep(&self.desktop.runtime);
        reap();
    }
}

/// Makes this process the parent of a desktop. It must stay on the main thread, and have no other children.
pub struct Supervisor {
    pub running: Running,
    signals: Signals,
    vital: Vec<(Pid, &'static str)>,
    claim: Claim,
    _usable: Lock,
}

impl Supervisor {
    pub fn start(plan: &Plan) -> Result<Self> {
        let _lock = admission::claim(&plan.desktop, &plan.outside, &plan.settings)?;
        let claim = Claim { desktop: plan.desktop.clone(), _lock };
        // Programs that detach themselves then stay among our descendants, where they can be found and reaped.
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let signals = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGCHLD]).context("listening for signals")?;
        let Site { session, shape, vital, .. } = start_parts(plan).map_err(|cause| match cause.code {
            Code::Unavailable => with_last_words(&plan.desktop.runtime, &format!("did not start: {cause}")),
            _ => cause,
        })?;

        let (outside, foreground, pid) = (plan.outside.clone(), plan.foreground, std::process::id());
        let running = Running { session, outside, shape, foreground, pid, started: start_time(pid) };
        let record = serde_json::to_vec(&running).context("describing the desktop")?;
        let _usable = Lock::wait_for(&write_file(plan.desktop.record(), record)?)?;
        (plan.start_daemon)(&running.session)?;
        Ok(Self { running, signals, vital, claim, _usable })
    }

    /// Returns when the desktop is told to stop, and fails when a vital part of it ends.
    pub fn wait(&mut self) -> Result<()> {
        loop {
            // When all are told to stop at once, a part's end is no failure.
            if self.signals.wait().any(|signal| signal != SIGCHLD) {
                return Ok(());
            }
            let ended = reap();
            if let Some((_, part)) = self.vital.iter().find(|(pid, _)| ended.contains(pid)) {
                return Err(with_last_words(&self.claim.desktop.runtime, &format!("has lost {part}")));
            }
        }
    }
}

fn reap() -> Vec<Pid> {
    std::iter::from_fn(|| Some(rustix::process::wait(WaitOptions::NOHANG).ok()??.0)).collect()
}

fn with_last_words(runtime: &Path, what_happened: &str) -> Error {
    let log = read_log(runtime);
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let last_words = lines[lines.len().saturating_sub(3)..].join(" ");
    error!(Unavailable, "the private desktop {what_happened}. {last_words}")
}

fn start_parts(plan: &Plan) -> Result<Site> {
    // Ending what hangs makes the waits for it return.
    let (_starting, given_up) = mpsc::channel::<()>();
    let runtime = plan.desktop.runtime.clone();
    std::thread::spawn(move || {
        if given_up.recv_timeout(STARTING) == Err(RecvTimeoutError::Timeout) {
            end_processes(&runtime);
        }
    });
    let mut site = Site::new(&plan.desktop, &plan.outside, (&plan.settings).into())?;
    sound::offer(&mut site)?;
    kinds::start(&mut site, plan.set_up)?;
    keyring::provide(&site, &plan.outside)?;
    Ok(site)
}
