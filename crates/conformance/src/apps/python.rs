//! The Python fixtures, which travel inside this program.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Looks, Starting};
use crate::events::merged;
use crate::patience;
use crate::process::{self, Process};
use crate::scenario::Unavailable;
use crate::stage::Stage;

macro_rules! embed {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../fixtures/", $name)))),*] };
}

const FILES: [(&str, &str); 9] = embed!(
    "endless_tree.py",
    "protocol.py",
    "gtk3.py",
    "gtk3_canvas.py",
    "gtk3_form.py",
    "gtk3_targets.py",
    "gtk3_viewer.py",
    "gtk4_form.py",
    "qt_form.py"
);

#[derive(Clone, Copy)]
pub struct Script {
    file: &'static str,
    library: &'static str,
    /// Code that fails when the library is missing.
    probe: &'static str,
    variables: &'static [(&'static str, &'static str)],
}

pub const FORM: Script = Script {
    file: "gtk3_form.py",
    library: "PyGObject, pycairo and GTK 3",
    probe: "import cairo, gi; gi.require_version('Gtk', '3.0'); gi.require_foreign('cairo')",
    variables: &[],
};
pub const FORM_ON_X11: Script = Script { variables: &[("GDK_BACKEND", "x11")], ..FORM };
pub const CANVAS: Script = Script { file: "gtk3_canvas.py", ..FORM };
pub const TARGETS: Script = Script { file: "gtk3_targets.py", ..FORM };
pub const ENDLESS_TREE: Script = Script { file: "endless_tree.py", ..FORM };
pub const VIEWER: Script = Script { file: "gtk3_viewer.py", ..FORM };
pub const GTK4: Script = Script {
    file: "gtk4_form.py",
    library: "PyGObject and GTK 4",
    probe: "import gi; gi.require_version('Gtk', '4.0')",
    // Software OpenGL takes seconds to start.
    variables: &[("GSK_RENDERER", "cairo"), ("GDK_DISABLE", "gl,vulkan")],
};
pub const QT: Script =
    Script { file: "qt_form.py", library: "PyQt6", probe: "import PyQt6.QtWidgets", variables: &[] };

impl Script {
    /// The first `python3` on `PATH` may be a virtual environment that lacks the system's libraries.
    pub fn interpreter(self) -> Result<PathBuf> {
        static KNOWN: Mutex<BTreeMap<&str, Option<PathBuf>>> = Mutex::new(BTreeMap::new());
        let has_library = |python: &PathBuf| {
            process::finish(Command::new(python).args(["-c", self.probe]))
                .is_ok_and(|run| run.code == Some(0))
        };
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known
            .entry(self.probe)
            .or_insert_with(|| process::on_path("python3").into_iter().find(has_library));
        found.clone().ok_or_else(|| Unavailable(format!("no python3 on PATH has {}", self.library)).into())
    }

    /// Writes the fixtures into the scenario's folder, and returns this one's path.
    pub fn unpack(self, stage: &Stage) -> Result<PathBuf> {
        for (name, source) in FILES.iter().filter(|(name, _)| !stage.path(name).exists()) {
            fs::write(stage.path(name), source)?;
        }
        Ok(stage.path(self.file))
    }
}

pub fn start<'stage>(stage: &'stage Stage, script: Script, options: Value) -> Result<Starting<'stage>> {
    let looks = Looks::new(stage);
    let options = merged(json!({"title": looks.title, "colour": looks.colour}), options);
    let mut command = stage.desktop.command(script.interpreter()?.as_os_str(), script.variables);
    let process =
        stage.start_application(&looks.title, command.arg(script.unpack(stage)?).arg(options.to_string()))?;
    Ok(Starting { stage, events: process.events.clone(), process, looks })
}

pub(super) fn command(process: &Process, name: &str, arguments: Value) -> Result<Value> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let id = COUNT.fetch_add(1, Ordering::Relaxed);
    process.send(&json!({"id": id, "do": name, "with": arguments}))?;
    let done = process.events.find(patience::seconds(20), &json!({"event": "done", "id": id}));
    Ok(done.with_context(|| format!("the fixture did not carry out {name}"))?["result"].take())
}
