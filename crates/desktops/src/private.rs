//! A private desktop, as those outside it see it.
//!
//! Its runtime folder holds all its sockets and one record, which its supervisor keeps locked. So the
//! desktop is running exactly when that lock is held.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use model::settings::PrivateDesktop;
use model::{Context, Result, Session, bail, error, quoted};
use serde::{Deserialize, Serialize};

use crate::folders::{Lock, make_private, state_folder};
use crate::programs::first_line;
use crate::sweep::sweep;

pub const DEFAULT_NAME: &str = "default";
const RECORD: &str = "desktop.json";
/// Variables that lead to another desktop or to the user's own home.
const NOT_INHERITED: &str = "DISPLAY XAUTHORITY WAYLAND_DISPLAY WAYLAND_SOCKET SWAYSOCK I3SOCK NIRI_SOCKET YDOTOOL_SOCKET \
    HYPRLAND_INSTANCE_SIGNATURE AT_SPI_BUS_ADDRESS NO_AT_BRIDGE GTK_A11Y GDK_BACKEND GDK_SCALE QT_QPA_PLATFORM \
    DESKTOP_SESSION KDE_FULL_SESSION KDE_SESSION_VERSION XDG_SESSION_DESKTOP XDG_SESSION_ID XDG_SEAT XDG_VTNR \
    XDG_ACTIVATION_TOKEN XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME PIPEWIRE_REMOTE PIPEWIRE_RUNTIME_DIR \
    PULSE_SERVER PIXELFLUX_CU PIXELFLUX_CU_TOKEN GTK_IM_MODULE QT_IM_MODULE XMODIFIERS SSH_AUTH_SOCK COMPUTER_USE_DESKTOP";

pub type Shape = PrivateDesktop;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Running {
    pub session: Session,
    /// The environment that it was started from.
    pub outside: Session,
    pub shape: Shape,
    /// The supervisor's.
    pub pid: u32,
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

    pub fn all(own: &Session) -> Result<Vec<Running>> {
        let folders = Self::parent_folder(own)?.read_dir().context("listing the private desktops")?.flatten();
        let desktops = folders.filter_map(|folder| Self::named(own, folder.file_name().to_str()?).ok());
        let mut running: Vec<_> = desktops.filter_map(|desktop| desktop.running()).collect();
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

    fn exclude_other_starts(&self) -> Result<Lock> {
        Lock::wait_for(self.runtime.parent().unwrap_or(Path::new("/")))
    }

    /// Starts it unless it is running. `supervisor` is the command that calls [`crate::supervise`].
    pub fn start(&self, mut supervisor: Command) -> Result<Running> {
        if let Some(running) = self.running() {
            return Ok(running);
        }
        let _alone = self.exclude_other_starts()?;
        if let Some(running) = self.running() {
            return Ok(running);
        }
        if self.runtime.exists() {
            sweep(&self.runtime);
        }
        let started = supervisor.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = started.context("starting the desktop's supervisor")?;
        let complaint = first_line(&mut child).unwrap_or_default();
        std::thread::spawn(move || child.wait());
        self.running().ok_or_else(|| error!(Unavailable, "the private desktop did not start: {complaint}"))
    }

    /// Ends everything in it. Its home stays. Returns whether it was running.
    pub fn stop(&self) -> Result<bool> {
        let _alone = self.exclude_other_starts()?;
        let running = self.running();
        if let Some(Running { pid, .. }) = running {
            // The record may have been written in another pid namespace.
            let words = procfs::process::Process::new(pid as i32)
                .and_then(|process| process.cmdline())
                .unwrap_or_default();
            let is_supervisor = words.windows(2).any(|pair| pair[0] == "supervise" && pair[1] == self.name);
            let Some(pid) = rustix::process::Pid::from_raw(pid as i32).filter(|_| is_supervisor) else {
                bail!(Denied, "that desktop was started in another container; stop it from there");
            };
            // It may itself be stopped.
            for signal in [rustix::process::Signal::TERM, rustix::process::Signal::CONT] {
                let _ = rustix::process::kill_process(pid, signal);
            }
            Lock::wait_for_release(&self.record());
        }
        sweep(&self.runtime);
        Ok(running.is_some())
    }

    /// Returns once the supervisor has ended, having cleared up in its place if it was killed.
    pub fn outlive_supervisor(&self) {
        Lock::wait_for_release(&self.record());
        if let (Ok(_alone), None) = (self.exclude_other_starts(), self.running()) {
            sweep(&self.runtime);
        }
    }

    /// The environment inside, but for what the compositor adds.
    pub(crate) fn session(&self, own: &Session) -> Result<Session> {
        let data = own
            .xdg_dir("XDG_DATA_HOME", ".local/share")
            .ok_or_else(|| error!(Unavailable, "HOME is not set"))?;
        let home = make_private(data.join("computer-use/desktops").join(&self.name).join("home"))?;
        let mut session = Session { private: Some(self.name.clone()), ..own.clone() };
        session
            .variables
            .retain(|name, _| !NOT_INHERITED.split_whitespace().any(|withheld| withheld == name));
        session.set("HOME", home.display());
        session.set("XDG_RUNTIME_DIR", self.runtime.display());
        session.variables.remove("DBUS_SESSION_BUS_ADDRESS");
        session.set("DBUS_SESSION_BUS_ADDRESS", session.bus_address().unwrap_or_default());
        session.variables.entry("LANG".into()).or_insert_with(|| "C.UTF-8".into());
        let fixed = [
            ("ACCESSIBILITY_ENABLED", "1"),
            ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
            // There is no GPU, and emulating one costs GTK 4 seconds and hundreds of megabytes.
            ("GSK_RENDERER", "cairo"),
            ("GIO_USE_VFS", "local"),
        ];
        fixed.into_iter().for_each(|(name, value)| session.set(name, value));
        Ok(session)
    }
}

impl Running {
    /// Makes `command` run in this desktop, with the rest of the caller's environment.
    pub fn enter(&self, command: &mut Command) {
        for name in NOT_INHERITED.split_whitespace() {
            command.env_remove(name);
        }
        let is_callers = |name: &str| matches!(name, "PATH" | "LANG") && std::env::var_os(name).is_some();
        command.envs(self.session.variables.iter().filter(|(name, _)| !is_callers(name)));
    }
}
