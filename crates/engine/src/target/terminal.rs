//! Which terminal sessions a window shows, from the process table.

use std::path::{Path, PathBuf};

use model::{Window, program_name};
use procfs::process::Process;
use serde_json::{Value, json};

const PSEUDO_TERMINAL_MAJOR: i32 = 136;

pub struct Terminal {
    device: i32,
    pub tty: String,
    /// The session's leader, usually a shell.
    shell: Process,
    foreground: Option<Process>,
}

fn children(pid: u32) -> Vec<Process> {
    let tasks = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("children")).ok());
    lists
        .collect::<String>()
        .split_whitespace()
        .filter_map(|child| Process::new(child.parse().ok()?).ok())
        .collect()
}

impl Terminal {
    /// Every session of the window's process: one for each of its tabs and windows.
    pub fn all_of(window: &Window) -> Vec<Self> {
        let sessions = window.pid.map(children).unwrap_or_default().into_iter().filter_map(|shell| {
            let stat = shell.stat().ok()?;
            let (major, minor) = stat.tty_nr();
            (stat.session == stat.pid && major == PSEUDO_TERMINAL_MAJOR).then(|| Self {
                device: stat.tty_nr,
                tty: format!("/dev/pts/{minor}"),
                foreground: Process::new(stat.tpgid).ok(),
                shell,
            })
        });
        sessions.collect()
    }

    /// The session that `window` shows, where that is certain.
    pub fn of(window: &Window, all: &[Window]) -> Option<Self> {
        let mut sessions = Self::all_of(window);
        if all.iter().any(|other| other.pid == window.pid && other.id != window.id) {
            let id = std::ffi::OsString::from((window.id.0 as u32).to_string());
            let is_here = |shell: &Process| {
                shell.environ().is_ok_and(|env| env.get(std::ffi::OsStr::new("WINDOWID")) == Some(&id))
            };
            sessions.retain(|session| window.x11 && is_here(&session.shell));
        }
        sessions.pop().filter(|_| sessions.is_empty())
    }

    fn running(&self) -> &Process {
        self.foreground.as_ref().unwrap_or(&self.shell)
    }

    fn command(&self) -> Option<String> {
        Some(program_name(self.running().cmdline().ok()?.first()?).trim_start_matches('-').into())
    }

    fn cwd(&self) -> Option<PathBuf> {
        self.running().cwd().or_else(|_| self.shell.cwd()).ok()
    }

    pub fn is_at(&self, tty: &str) -> bool {
        self.tty == tty || self.tty.ends_with(&format!("/{tty}"))
    }

    pub fn holds(&self, pid: u32) -> bool {
        Process::new(pid as i32)
            .and_then(|process| process.stat())
            .is_ok_and(|stat| stat.tty_nr == self.device)
    }

    /// By the program's name, or by whole words of its command line.
    pub fn runs(&self, command: &str) -> bool {
        let line = self.running().cmdline().unwrap_or_default();
        let names: Vec<_> = line.iter().map(|word| program_name(word)).collect();
        let has = |words: String| format!(" {words} ").contains(&format!(" {} ", command.trim()));
        has(line.join(" ")) || has(names.join(" ")) || self.command().as_deref() == Some(command)
    }

    /// By the whole path, or by its last parts.
    pub fn works_in(&self, folder: &Path) -> bool {
        let real = folder.is_absolute().then(|| folder.canonicalize().ok()).flatten();
        self.cwd().is_some_and(|cwd| cwd.ends_with(real.as_deref().unwrap_or(folder)))
    }

    /// The command's arguments are left out, since they may hold secrets.
    pub fn facts(&self) -> Value {
        let cwd = self.cwd().map(|cwd| cwd.display().to_string());
        json!({ "tty": self.tty, "pid": self.shell.pid, "command": self.command(), "cwd": cwd })
    }
}

pub fn is_terminal(window: &Window) -> bool {
    !Terminal::all_of(window).is_empty()
}
