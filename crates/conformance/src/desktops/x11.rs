//! X11, under i3 or a stacking window manager.

use std::cell::Cell;
use std::process::Command;

use anyhow::Result;
use rustix::process::Signal;

use super::Feature::{self, *};
use super::{Desktop, KEY_CAPS_LOCK, Keyboard, Locker};
use crate::process::{installed, output_of};

const KEY_SCROLL_LOCK: u16 = 70;
const EVDEV_TO_X_KEYCODE: u16 = 8;

#[derive(PartialEq)]
pub enum WindowManager {
    I3,
    Stacking,
}

pub struct Xorg {
    manager: WindowManager,
    features: Vec<Feature>,
    keyboard: Cell<Option<Keyboard>>,
    locker: Locker,
}

impl Xorg {
    pub fn new(manager: WindowManager) -> Self {
        let mut features = vec![
            Disposable,
            X11,
            Placement,
            Workspaces,
            Layouts,
            PersonsKeyboard,
            Person,
            HaltShortcut,
            Lock,
            Onlooker,
        ];
        if manager == WindowManager::Stacking {
            features.extend([Maximizing, Compositing]);
        }
        Self { manager, features, keyboard: Cell::new(None), locker: Locker::default() }
    }

    /// Doing it a second time undoes it.
    fn toggle_locks(&self, keyboard: Keyboard) -> Result<()> {
        if keyboard.layouts.contains(',') {
            self.tap_key(KEY_SCROLL_LOCK)?;
        }
        if keyboard.caps_lock { self.tap_key(KEY_CAPS_LOCK) } else { Ok(()) }
    }
}

fn order_i3(title: &str, command: &str) -> Result<()> {
    output_of("i3-msg", &[&format!("[title=\"^{title}\"] {command}")]).map(drop)
}

impl Desktop for Xorg {
    fn features(&self) -> &[Feature] {
        &self.features
    }

    fn photograph(&self, file: &str) -> Result<()> {
        output_of("python3", &["-c", include_str!("../../fixtures/x11_screen.py"), file]).map(drop)
    }

    fn float(&self, title: &str) -> Result<()> {
        if self.manager == WindowManager::I3 { order_i3(title, "floating enable") } else { Ok(()) }
    }

    fn send_away(&self, title: &str) -> Result<()> {
        match self.manager {
            WindowManager::I3 => order_i3(title, "move to workspace 9"),
            WindowManager::Stacking => {
                let arguments = ["search", "--onlyvisible", "--name", title, "set_desktop_for_window", "3"];
                output_of("xdotool", &arguments).map(drop)
            }
        }
    }

    fn set_keyboard(&self, keyboard: Keyboard) -> Result<()> {
        output_of("setxkbmap", &["-layout", keyboard.layouts, "-option", "", "-option", "grp:sclk_toggle"])?;
        self.keyboard.set(Some(keyboard));
        self.toggle_locks(keyboard)
    }

    fn tap_key(&self, code: u16) -> Result<()> {
        let keycode = (code + EVDEV_TO_X_KEYCODE).to_string();
        output_of("python3", &["-c", include_str!("../../fixtures/x11_key.py"), &keycode]).map(drop)
    }

    fn typist(&self) -> Result<Command> {
        // X11 repeats a key for ever if whoever pressed it is ended first.
        let typing = "trap '$0 keyup F8; exit' TERM; $0 key --delay 0 --repeat 2000 --repeat-delay 60 F8";
        let mut shell = Command::new("sh");
        shell.args(["-c", typing]).arg(installed(&["xdotool"])?);
        Ok(shell)
    }

    fn press_halt_shortcut(&self) -> Result<()> {
        output_of("xdotool", &["key", "super+ctrl+Escape"]).map(drop)
    }

    fn set_locked(&self, is_locked: bool) -> Result<()> {
        if is_locked { self.locker.start("i3lock", &["--nofork"]) } else { self.locker.end(Signal::TERM) }
    }

    fn restore(&self) -> Result<()> {
        let Some(keyboard) = self.keyboard.take() else { return Ok(()) };
        self.toggle_locks(keyboard)?;
        output_of("setxkbmap", &["-layout", "us", "-option", ""]).map(drop)
    }
}
