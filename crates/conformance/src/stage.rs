//! What one scenario works with: the program, the desktop, a folder, and the processes it has started.

use std::cell::{Cell, OnceCell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::desktops::Desktop;
use crate::events::items;
use crate::patience::{eventually, eventually_within, seconds};
use crate::picture::Picture;
use crate::process::{self, Finished, Process, Transcript};
use crate::program::{Client, Program, Reply};

const TRANSCRIPT: &str = "transcript.log";

type Undo = Box<dyn FnOnce(&Stage) -> Result<()>>;

pub struct Stage<'run> {
    pub program: &'run Program,
    pub desktop: &'run dyn Desktop,
    pub transcript: Transcript,
    pub is_long: bool,
    client: OnceCell<Client>,
    /// Kept here so that a failure's screenshot still shows their windows.
    applications: RefCell<Vec<Rc<Process>>>,
    windows: RefCell<Vec<u64>>,
    serial: Cell<usize>,
    undoing: RefCell<Vec<Undo>>,
    folder: TempDir,
}

impl<'run> Stage<'run> {
    pub fn new(program: &'run Program, desktop: &'run dyn Desktop) -> Result<Self> {
        let folder = TempDir::with_prefix("conformance-")?;
        Ok(Self {
            program,
            desktop,
            transcript: Transcript::create(&folder.path().join(TRANSCRIPT))?,
            is_long: false,
            client: OnceCell::new(),
            applications: RefCell::default(),
            windows: RefCell::default(),
            serial: Cell::new(0),
            undoing: RefCell::default(),
            folder,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Counts from 0 within the scenario.
    pub fn next_serial(&self) -> usize {
        self.serial.replace(self.serial.get() + 1)
    }

    /// The scenario's main MCP client, which connects on first use.
    pub fn client(&self) -> Result<&Client> {
        match self.client.get() {
            Some(client) => Ok(client),
            None => self.new_client().map(|client| self.client.get_or_init(|| client)),
        }
    }

    pub fn new_client(&self) -> Result<Client> {
        self.connect(&mut self.program.command(&["mcp"]))
    }

    pub fn connect(&self, command: &mut Command) -> Result<Client> {
        let client = Client::spawn(command, &self.transcript)?;
        client.initialize("2025-06-18")?;
        Ok(client)
    }

    /// A call that may fail.
    pub fn attempt(&self, tool: &str, arguments: Value) -> Result<Reply> {
        self.client()?.attempt(tool, arguments)
    }

    /// A call that must succeed.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<Reply> {
        self.client()?.call(tool, arguments)
    }

    pub fn cli(&self, arguments: &[&str]) -> Result<Finished> {
        let finished = process::finish(&mut self.program.command(arguments))?;
        self.transcript.note("cli", &format!("{arguments:?} {finished:?}"));
        Ok(finished)
    }

    pub fn windows(&self) -> Result<Vec<Value>> {
        Ok(items(&self.call("list_windows", json!({}))?["windows"]).to_vec())
    }

    /// Waits until a window whose title starts so is listed, and returns its id.
    pub fn await_window(&self, title: &str) -> Result<u64> {
        let id = eventually(|| {
            let windows = self.windows()?;
            let window = windows.iter().find(|w| w["title"].as_str().is_some_and(|t| t.starts_with(title)));
            window
                .and_then(|window| window["window_id"].as_u64())
                .with_context(|| format!("{title:?} is not listed"))
        })?;
        self.windows.borrow_mut().push(id);
        // A new window gets the focus a frame after it is listed, if at all.
        let _ = eventually_within(seconds(1), || {
            ensure!(
                self.windows()?.iter().any(|window| window["window_id"] == id && window["focused"] == true)
            );
            Ok(())
        });
        Ok(id)
    }

    pub fn await_no_window(&self, id: u64) -> Result<()> {
        eventually(|| {
            ensure!(
                self.windows()?.iter().all(|w| w["window_id"] != id),
                "closed window {id} is still listed"
            );
            Ok(())
        })
    }

    /// The whole desktop, one pixel for each unit of its coordinates.
    pub fn screen(&self) -> Result<Picture> {
        let limits = json!({"full_screen": true, "max_width": 8192, "max_height": 8192});
        self.call("screenshot", limits)?.picture()
    }

    pub fn start_application(&self, label: &str, command: &mut Command) -> Result<Rc<Process>> {
        let process = Rc::new(Process::spawn(label, command, &self.transcript)?);
        self.applications.borrow_mut().push(process.clone());
        Ok(process)
    }

    /// To be done when the scenario ends, however it does.
    pub fn afterwards(&self, undo: impl FnOnce(&Stage) -> Result<()> + 'static) {
        self.undoing.borrow_mut().push(Box::new(undo));
    }

    /// The program's own folder in one of the user's, such as `.config`.
    pub fn users_folder(variable: &str, usual: &str) -> Result<PathBuf> {
        let home = || std::env::var("HOME").map(|home| Path::new(&home).join(usual));
        Ok(std::env::var(variable).map(PathBuf::from).or_else(|_| home())?.join("computer-use"))
    }

    /// Adds tables to the user's settings, for this scenario.
    pub fn add_settings(&self, tables: &str) -> Result<()> {
        let folder = Self::users_folder("XDG_CONFIG_HOME", ".config")?;
        let file = fs::create_dir_all(&folder).map(|()| folder.join("config.toml"))?;
        let earlier = fs::read_to_string(&file).ok();
        fs::write(&file, format!("{}\n{tables}", earlier.as_deref().unwrap_or_default()))?;
        self.afterwards(move |_| {
            Ok(earlier.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text))?)
        });
        Ok(())
    }

    /// Starts the daemon if need be.
    pub fn daemon_pid(&self) -> Result<u32> {
        self.cli(&["windows"])?.exited_with(0)?;
        let status = self.cli(&["status", "--json"])?.exited_with(0)?.json()?;
        Ok(status["pid"].as_u64().with_context(|| format!("no pid in {status}"))?.try_into()?)
    }

    pub fn stop_daemon(&self) -> Result<()> {
        let pid = self.daemon_pid()?;
        process::signal(pid, Signal::TERM)?;
        eventually(|| process::ensure_ended(pid))
    }

    pub fn keep_evidence(&self, folder: &Path, scenario: &str) -> Result<()> {
        let stem = scenario.replace("::", "-").replace(['(', '.'], "-").replace(')', "");
        fs::create_dir_all(folder)?;
        fs::copy(self.path(TRANSCRIPT), folder.join(format!("{stem}.log")))?;
        let screen = self.new_client()?.call("screenshot", json!({"full_screen": true}))?.picture()?;
        Ok(fs::write(folder.join(format!("{stem}.png")), screen.bytes)?)
    }

    /// Leaves the desktop as the scenario found it.
    pub fn clear(mut self) -> Result<()> {
        // A new client, since the scenario may have ended this one or its daemon.
        self.client.take();
        self.applications.take().iter().for_each(|application| application.stop());
        let undone: Vec<_> = self.undoing.take().into_iter().rev().map(|undo| undo(&self)).collect();
        self.desktop.restore()?;
        undone.into_iter().collect::<Result<()>>()?;
        self.windows.take().into_iter().try_for_each(|id| self.await_no_window(id))
    }
}
