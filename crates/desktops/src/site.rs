//! A private desktop while its parts are being started.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use model::{Context, Result, Session, bail, error};
use rustix::process::{Pid, Signal};

use crate::programs::{first_line, require_program, search_path};
use crate::{Private, Shape, environment};

/// Marks the desktop's own processes and what they start, which do not keep it from being idle.
pub const PART_VARIABLE: &str = "COMPUTER_USE_PART";
const LOG: &str = "desktop.log";

pub struct Site {
    pub runtime: PathBuf,
    pub own_home: PathBuf,
    pub shape: Shape,
    /// What its programs will be given.
    pub session: Session,
    /// The processes that it cannot do without, each with its name.
    pub vital: Vec<(Pid, &'static str)>,
}

/// A vital process that has been started.
pub struct Part {
    child: Child,
    name: &'static str,
}

pub fn read_log(runtime: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(runtime.join(LOG)).unwrap_or_default()).into()
}

pub fn write_file(path: PathBuf, content: impl AsRef<[u8]>) -> Result<PathBuf> {
    let written =
        path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, content));
    written.context(format_args!("writing {}", path.display()))?;
    Ok(path)
}

/// For a file in a lasting home, where later changes are to stay.
pub fn seed_file(path: PathBuf, content: &str) -> Result<()> {
    if path.exists() { Ok(()) } else { write_file(path, content).map(drop) }
}

impl Site {
    pub fn new(desktop: &Private, outside: &Session, shape: Shape) -> Result<Self> {
        let own_home = environment::own_home(desktop, outside)?;
        let mut session = environment::inside(desktop, outside);
        if !shape.share_home {
            environment::move_home(&mut session, &own_home);
        }
        Ok(Self { runtime: desktop.runtime.clone(), own_home, shape, session, vital: Vec::new() })
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        write_file(self.runtime.join(name), content)
    }

    /// For a compositor that keeps settings, which must never be the person's.
    pub fn session_in_own_home(&self) -> Session {
        let mut session = self.session.clone();
        environment::move_home(&mut session, &self.own_home);
        session
    }

    pub fn command(&self, program: &str, package: &str) -> Result<Command> {
        self.command_in(&self.session, &require_program(program, package)?)
    }

    /// The process is told to end when the thread that started it does, even if the supervisor is killed.
    pub fn command_in(&self, session: &Session, program: &Path) -> Result<Command> {
        let log = || {
            let opened = File::options().create(true).append(true).open(self.runtime.join(LOG));
            opened.context("opening the desktop's log")
        };
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&session.variables)
            .env(PART_VARIABLE, "1")
            .current_dir("/")
            .process_group(0);
        command.env("PATH", std::env::join_paths(search_path()).unwrap_or_default());
        command.stdin(Stdio::null()).stdout(log()?).stderr(log()?);
        #[expect(unsafe_code, reason = "std has no safe way to set the parent-death signal")]
        // SAFETY: between fork and exec, the closure makes one system call and allocates nothing.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?));
        }
        Ok(command)
    }

    pub fn start(&mut self, name: &'static str, command: &mut Command) -> Result<Part> {
        let child = command.spawn().context(format_args!("starting {name}"))?;
        self.vital.push((Pid::from_child(&child), name));
        Ok(Part { child, name })
    }
}

impl Part {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn first_line(&mut self) -> Result<String> {
        first_line(&mut self.child).ok_or_else(|| error!(Unavailable, "{} ended", self.name))
    }

    /// For a part that does not say when it is ready.
    pub fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) -> Result<()> {
        while !is_ready() {
            if !matches!(self.child.try_wait(), Ok(None)) {
                bail!(Unavailable, "{} ended", self.name);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}
