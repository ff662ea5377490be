//! Sway, changed through `swaymsg`.

use std::cell::RefCell;
use std::process::{Child, Command};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::Value;

use super::Feature::{self, *};
use super::{Desktop, Keyboard, Locker, Monitor};
use crate::geometry::Rect;
use crate::patience::eventually;
use crate::process::{installed, output_of};

#[derive(Default)]
pub struct Sway {
    undo: RefCell<Vec<String>>,
    locker: Locker,
    caps_lock_keyboard: RefCell<Option<Child>>,
}

fn order(command: &str) -> Result<()> {
    output_of("swaymsg", &["--", command]).map(drop)
}

fn query(kind: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_str(&output_of("swaymsg", &["--raw", "--type", kind])?)?)
}

fn monitors() -> Result<Vec<Monitor>> {
    let monitor = |output: &Value| {
        let name = output["name"].as_str().context("an output has no name")?.into();
        Ok(Monitor { name, area: Rect::of(&output["rect"])? })
    };
    query("get_outputs")?.iter().map(monitor).collect()
}

impl Sway {
    fn change(&self, command: &str, undo: &str) -> Result<()> {
        self.undo.borrow_mut().push(undo.into());
        order(command)
    }

    /// A headless seat has no keyboard to press Caps Lock on, so a second virtual one holds it.
    fn lock_caps(&self) -> Result<()> {
        let before = query("get_inputs")?.len();
        let wtype = Command::new(installed(&["wtype"])?).args(["-M", "capslock", "-s", "3600000"]).spawn()?;
        self.caps_lock_keyboard.replace(Some(wtype));
        eventually(|| {
            ensure!(query("get_inputs")?.len() > before, "wtype's keyboard did not appear");
            Ok(())
        })
    }
}

impl Desktop for Sway {
    fn features(&self) -> &[Feature] {
        &[
            Disposable,
            Wayland,
            X11,
            Placement,
            Workspaces,
            Layouts,
            Scales,
            Monitors,
            Person,
            HaltShortcut,
            Lock,
            Onlooker,
        ]
    }

    fn typist(&self) -> Result<Command> {
        super::wtype_typist()
    }

    fn press_halt_shortcut(&self) -> Result<()> {
        super::wtype_halt_shortcut()
    }

    fn set_locked(&self, is_locked: bool) -> Result<()> {
        if is_locked { self.locker.start("swaylock", &[]) } else { self.locker.end(Signal::USR1) }
    }

    fn float(&self, title: &str) -> Result<()> {
        order(&format!("[title=\"^{title}\"] floating enable"))
    }

    fn send_away(&self, title: &str) -> Result<()> {
        order(&format!("[title=\"^{title}\"] move to workspace 9"))
    }

    fn set_keyboard(&self, keyboard: Keyboard) -> Result<()> {
        let layouts = keyboard.layouts;
        self.change(
            &format!("input type:keyboard xkb_layout \"{layouts}\""),
            "input type:keyboard xkb_layout us",
        )?;
        order(&format!("input type:keyboard xkb_switch_layout {}", layouts.matches(',').count()))?;
        if keyboard.caps_lock { self.lock_caps() } else { Ok(()) }
    }

    fn set_scale(&self, scale: f64) -> Result<()> {
        self.change(&format!("output * scale {scale}"), "output * scale 1")
    }

    fn add_monitor(&self) -> Result<[Monitor; 2]> {
        let both = || -> Result<[Monitor; 2]> { monitors()?.try_into().ok().context("expected two outputs") };
        order("create_output")?;
        let [first, Monitor { name, .. }] = eventually(both)?;
        order(&format!("output {} position 0 0", first.name))?;
        let left = first.area.width + 200.0;
        let layout = format!("output {name} resolution 1200x800 transform 90 scale 2 position {left} 100");
        self.change(&layout, &format!("output {name} unplug"))?;
        eventually(|| {
            let monitors = both()?;
            ensure!(monitors[1].area == Rect { x: left, y: 100.0, width: 400.0, height: 600.0 });
            Ok(monitors)
        })
    }

    fn fill_monitor(&self, title: &str, monitor: &Monitor) -> Result<()> {
        order(&format!("[title=\"^{title}\"] move to output {}, fullscreen enable", monitor.name))
    }

    fn restore(&self) -> Result<()> {
        if let Some(mut wtype) = self.caps_lock_keyboard.take() {
            wtype.kill()?;
            wtype.wait()?;
        }
        self.undo.take().iter().rev().try_for_each(|command| order(command))
    }
}
