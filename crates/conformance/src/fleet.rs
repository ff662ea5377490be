//! Private desktops under a home, settings and runtime folder of their own, where whatever is left shows.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::desktops::Private;
use crate::events::items;
use crate::patience::eventually;
use crate::process::{self, Finished};
use crate::program::Program;
use crate::stage::Stage;

pub struct Fleet {
    pub program: Program,
    x_files_before: Vec<PathBuf>,
    folder: TempDir,
}

/// One desktop of a fleet, whether or not it is running.
pub struct Member {
    program: Program,
    desktop: Private,
}

impl Member {
    pub fn stage(&self) -> Result<Stage<'_>> {
        Stage::new(&self.program, &self.desktop)
    }
}

pub struct FleetProcess {
    pub pid: u32,
    pub name: String,
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn x_files() -> Vec<PathBuf> {
    let locks = entries("/tmp").filter(|file| file.to_string_lossy().ends_with("-lock"));
    locks.chain(entries("/tmp/.X11-unix")).collect()
}

impl Fleet {
    pub fn new(program: &Program, settings: &str) -> Result<Self> {
        let folder = TempDir::with_prefix("fleet-")?;
        let variables = [("HOME", "home"), ("XDG_RUNTIME_DIR", "run"), ("XDG_CONFIG_HOME", "home/.config")]
            .into_iter()
            .chain([("XDG_DATA_HOME", "home/.local/share"), ("XDG_STATE_HOME", "home/.local/state")])
            .map(|(name, path)| (name, OsString::from(folder.path().join(path))));
        let fleet = Self { program: program.with_variables(variables), x_files_before: x_files(), folder };
        fs::create_dir(fleet.path("run"))?;
        fs::create_dir_all(fleet.path("home/.config/computer-use"))?;
        fs::write(fleet.path("home/.config/computer-use/config.toml"), settings)?;
        Ok(fleet)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn home_of(&self, name: &str) -> PathBuf {
        self.path(&format!("home/.local/share/computer-use/desktops/{name}/home"))
    }

    pub fn member(&self, name: &str) -> Member {
        let program = self.program.on_desktop(name);
        Member { desktop: Private::of(program.clone()), program }
    }

    pub fn attempt(&self, arguments: &[&str]) -> Result<Finished> {
        process::finish(&mut self.program.command(arguments))
    }

    pub fn cli(&self, arguments: &[&str]) -> Result<Finished> {
        self.attempt(arguments)?.exited_with(0).with_context(|| format!("{arguments:?}"))
    }

    /// Returns its supervisor's pid.
    pub fn start(&self, name: &str, flags: &[&str]) -> Result<u32> {
        let started = self.cli(&[&["desktop", "start", name, "--json"], flags].concat())?.json()?;
        Ok(started["desktop"]["pid"].as_u64().context("no pid")?.try_into()?)
    }

    pub fn stop(&self, name: &str) -> Result<()> {
        self.cli(&["desktop", "stop", name]).map(drop)
    }

    /// Runs shell code in a desktop, and returns what it printed.
    pub fn shell(&self, name: &str, code: &str) -> Result<String> {
        Ok(self.cli(&["desktop", "run", name, "--", "sh", "-ec", code])?.stdout.trim().into())
    }

    pub fn running(&self) -> Result<Vec<String>> {
        let listed = self.cli(&["desktop", "list", "--json"])?.json()?;
        let name = |desktop: &Value| desktop["name"].as_str().map(String::from);
        Ok(items(&listed["desktops"]).iter().filter_map(name).collect())
    }

    /// Every live process that has the fleet's folder in its environment.
    pub fn processes(&self) -> Vec<FleetProcess> {
        let mark = self.folder.path().to_string_lossy();
        let ours = |process: PathBuf| {
            let pid = process.file_name()?.to_str()?.parse().ok()?;
            let is_ours = String::from_utf8_lossy(&fs::read(process.join("environ")).ok()?).contains(&*mark);
            let name = fs::read_to_string(process.join("comm")).ok()?.trim().into();
            is_ours.then_some(FleetProcess { pid, name })
        };
        entries("/proc").filter_map(ours).collect()
    }

    pub fn pids_of(&self, name: &str) -> Vec<u32> {
        self.processes().iter().filter(|process| process.name == name).map(|process| process.pid).collect()
    }

    pub fn ensure_no_process(&self) -> Result<()> {
        let left: Vec<_> = self.processes().into_iter().map(|process| process.name).collect();
        ensure!(left.is_empty(), "still running: {left:?}");
        Ok(())
    }

    /// Looks without asking the program, which would clear up first.
    pub fn await_nothing_left(&self) -> Result<()> {
        eventually(|| {
            self.ensure_no_process()?;
            let x_files = x_files().into_iter().filter(|file| !self.x_files_before.contains(file));
            let left: Vec<_> = entries(self.path("run/computer-use/desktops")).chain(x_files).collect();
            ensure!(left.is_empty(), "left behind: {left:?}");
            Ok(())
        })
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.running().unwrap_or_default().iter().for_each(|name| drop(self.stop(name)));
    }
}
