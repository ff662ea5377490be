//! A private desktop, as those outside it see it.
//!
//! Its runtime folder holds all its sockets. Whoever has that folder locked is starting, supervising or clearing
//! the desktop. The supervisor also keeps a record there locked, exactly while the desktop can be used.

use std::path::{Path, PathBuf};
use std::time::Duration;

use model::{Context, Result, Session, bail, quoted};
use procfs::process::all_processes;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use crate::Shape;
use crate::folders::{Lock, make_private, state_folder};
use crate::login::session_of;
use crate::site::PART_VARIABLE;
use crate::sweep::{stat_if_alive, sweep};

pub const DEFAULT_NAME: &str = "default";
/// Stands for the user's graphical login, so no private desktop has it.
pub const LOGIN_NAME: &str = "login";
const GLANCE: Duration = Duration::from_millis(3);
const RECORD: &str = "desktop.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Running {
    pub session: Session,
    /// The environment that it was started from.
    pub outside: Session,
    pub shape: Shape,
    /// Whether a person or a service keeps it running, however idle it is.
    pub foreground: bool,
    /// The supervisor's.
    pub pid: u32,
    /// Tells the supervisor from the process that has its pid in another namespace.
    pub(crate) started: Option<u64>,
}

pub(crate) fn start_time(pid: u32) -> Option<u64> {
    Some(stat_if_alive(pid)?.starttime)
}

impl Running {
    fn is_supervisor_here(&self) -> bool {
        start_time(self.pid).is_some_and(|started| Some(started) == self.started)
    }

    /// Returns at once.
    pub fn ask_to_stop(&self) -> Result<()> {
        let Some(pid) = Pid::from_raw(self.pid as i32).filter(|_| self.is_supervisor_here()) else {
            bail!(Denied, "that desktop was started in another container; stop it from there");
        };
        // It may itself be stopped.
        for signal in [Signal::TERM, Signal::CONT] {
            let _ = kill_process(pid, signal);
        }
        Ok(())
    }

    /// Whether a program runs in it that is no part of the desktop itself, with or without a window.
    pub fn has_programs(&self) -> bool {
        all_processes().into_iter().flatten().flatten().any(|process| {
            session_of(&process).is_some_and(|session| session.runtime_dir() == self.session.runtime_dir())
                && process.environ().is_ok_and(|all| !all.contains_key(std::ffi::OsStr::new(PART_VARIABLE)))
        })
    }
}

#[derive(Clone, Debug)]
pub struct Private {
    pub name: String,
    pub(crate) runtime: PathBuf,
}

impl Private {
    /// The desktop of this name among those of the user whose environment `own` is.
    pub fn named(own: &Session, name: &str) -> Result<Self> {
        let is_plain =
            name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) && !name.starts_with('-');
        if !is_plain || !(1..=32).contains(&name.len()) {
            bail!(
                InvalidArgument,
                "a desktop's name is 1 to 32 letters, digits, - and _, not {}",
                quoted(name)
            );
        }
        if name == LOGIN_NAME {
            bail!(
                InvalidArgument,
                "{LOGIN_NAME} stands for the person's desktop; a private one needs another name"
            );
        }
        Ok(Self { name: name.into(), runtime: Self::parent_folder(own)?.join(name) })
    }

    fn parent_folder(own: &Session) -> Result<PathBuf> {
        match Self::around(own).and_then(|inside| inside.runtime.parent().map(PathBuf::from)) {
            Some(folder) => Ok(folder),
            None => make_private(state_folder(own)?.join("desktops")),
        }
    }

    /// The private desktop that a process with this environment is in.
    pub fn around(session: &Session) -> Option<Self> {
        let runtime = session
            .runtime_dir()
            .filter(|runtime| runtime.parent().is_some_and(|all| all.ends_with("computer-use/desktops")))?;
        Some(Self { name: runtime.file_name()?.to_str()?.into(), runtime: runtime.into() })
    }

    /// The private desktop that this process is in, though its client may have passed on no display.
    pub fn enclosing(own: &Session) -> Option<Self> {
        if own.display().is_some() {
            return Self::around(own);
        }
        Self::around(&crate::login::ancestors().find(|ancestor| ancestor.display().is_some())?)
    }

    /// Those that have a folder, in whatever state.
    pub(crate) fn present(own: &Session) -> Result<Vec<Self>> {
        let folders = Self::parent_folder(own)?.read_dir().context("listing the private desktops")?.flatten();
        Ok(folders.filter_map(|folder| Self::named(own, folder.file_name().to_str()?).ok()).collect())
    }

    /// Those that are running. What is left of any that crashed is cleared on the way.
    pub fn all(own: &Session) -> Result<Vec<Running>> {
        let present = Self::present(own)?;
        present.iter().try_for_each(Self::clear_if_abandoned)?;
        let mut running: Vec<_> = present.iter().filter_map(Self::running).collect();
        running.sort_by(|a, b| a.session.private.cmp(&b.session.private));
        Ok(running)
    }

    pub(crate) fn record(&self) -> PathBuf {
        self.runtime.join(RECORD)
    }

    pub fn running(&self) -> Option<Running> {
        Lock::is_held(&self.record())
            .then(|| serde_json::from_slice(&std::fs::read(self.record()).ok()?).ok())?
    }

    pub(crate) fn is_claimed(&self) -> bool {
        Lock::is_held(&self.runtime)
    }

    /// Held only for a moment, so that a slow desktop holds up no other.
    pub(crate) fn exclude_other_claims(&self) -> Result<Lock> {
        Lock::wait_for(self.runtime.parent().unwrap_or(Path::new("/")))
    }

    /// Like `running`, but waits while it is starting or ending.
    pub(crate) fn settled(&self) -> Option<Running> {
        loop {
            match self.running() {
                None if self.is_claimed() => std::thread::sleep(GLANCE),
                settled => return settled,
            }
        }
    }

    pub(crate) fn clear_if_abandoned(&self) -> Result<()> {
        let alone = self.exclude_other_claims()?;
        if !self.is_claimed()
            && let Ok(_claim) = Lock::wait_for(&self.runtime)
        {
            drop(alone);
            sweep(&self.runtime);
        }
        Ok(())
    }

    /// Ends everything in it. Its home stays. Returns whether it was running.
    pub fn stop(&self) -> Result<bool> {
        let running = self.settled();
        if let Some(running) = &running {
            // It may have ended meanwhile.
            running.ask_to_stop().or_else(|refusal| self.running().map_or(Ok(()), |_| Err(refusal)))?;
            while running.is_supervisor_here() {
                std::thread::sleep(GLANCE);
            }
        }
        self.clear_if_abandoned().map(|()| running.is_some())
    }

    /// Returns once the supervisor has ended, having cleared up in its place if it was killed.
    pub fn outlive_supervisor(&self) {
        Lock::wait_for_release(&self.runtime);
        let _ = self.clear_if_abandoned();
    }
}
