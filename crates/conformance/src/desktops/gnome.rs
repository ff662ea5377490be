//! GNOME, changed through its settings and Mutter's interfaces.

use std::cell::Cell;
use std::process::Command;

use anyhow::Result;

use super::Feature::{self, *};
use super::{Desktop, KEY_CAPS_LOCK, Keyboard};
use crate::process::output_of;

const CONTROLS: &str = include_str!("../../fixtures/gnome_controls.py");

#[derive(Default)]
pub struct Gnome {
    keyboard: Cell<Option<Keyboard>>,
    is_scaled: Cell<bool>,
}

fn control(action: &str, argument: &str) -> Result<()> {
    output_of("python3", &["-c", CONTROLS, action, argument]).map(drop)
}

fn set_sources<'a>(layouts: impl Iterator<Item = &'a str>) -> Result<()> {
    let sources: Vec<_> = layouts.map(|layout| format!("('xkb', '{layout}')")).collect();
    let sources = format!("[{}]", sources.join(", "));
    output_of("gsettings", &["set", "org.gnome.desktop.input-sources", "sources", &sources])?;
    // The Shell has taken the change in once it has passed a key on.
    control("tap", "42")
}

impl Desktop for Gnome {
    fn features(&self) -> &[Feature] {
        &[
            Disposable,
            Wayland,
            Placement,
            Maximizing,
            Workspaces,
            Layouts,
            PersonsKeyboard,
            Scales,
            Portal,
            Person,
            HaltShortcut,
            Lock,
            Onlooker,
        ]
    }

    fn typist(&self) -> Result<Command> {
        let mut python = Command::new("python3");
        python.args(["-c", CONTROLS, "keep-tapping", "66"]);
        Ok(python)
    }

    fn press_halt_shortcut(&self) -> Result<()> {
        control("tap", "125+29+1")
    }

    fn set_locked(&self, is_locked: bool) -> Result<()> {
        control("lock", &is_locked.to_string())
    }

    /// Through `scripts/desktops/onlooker`.
    fn photograph(&self, file: &str) -> Result<()> {
        let call = |path: &str, method: &str, argument: &str| {
            let shell = ["call", "--session", "--dest", "org.gnome.Shell"];
            output_of("gdbus", &[&shell[..], &["--object-path", path, "--method", method, argument]].concat())
        };
        call(
            "/org/gnome/Shell",
            "org.gnome.Shell.Extensions.EnableExtension",
            "onlooker@computer-use.invalid",
        )?;
        call("/invalid/ComputerUse/Onlooker", "invalid.ComputerUse.Onlooker1.Save", file).map(drop)
    }

    fn needs_bus(&self) -> bool {
        true
    }

    fn send_away(&self, title: &str) -> Result<()> {
        control("send-away", title)
    }

    fn set_keyboard(&self, keyboard: Keyboard) -> Result<()> {
        self.keyboard.set(Some(keyboard));
        // The layout in use stays so when others are added.
        set_sources(keyboard.layouts.rsplit(',').take(1))?;
        if keyboard.layouts.contains(',') {
            set_sources(keyboard.layouts.split(','))?;
        }
        if keyboard.caps_lock { self.tap_key(KEY_CAPS_LOCK) } else { Ok(()) }
    }

    fn tap_key(&self, code: u16) -> Result<()> {
        control("tap", &code.to_string())
    }

    fn set_scale(&self, scale: f64) -> Result<()> {
        self.is_scaled.set(true);
        control("scale", &scale.to_string())
    }

    fn restore(&self) -> Result<()> {
        if let Some(keyboard) = self.keyboard.take() {
            if keyboard.caps_lock {
                self.tap_key(KEY_CAPS_LOCK)?;
            }
            set_sources(["us"].into_iter())?;
        }
        if self.is_scaled.take() { control("scale", "1") } else { Ok(()) }
    }
}
