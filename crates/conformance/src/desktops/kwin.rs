//! KWin, changed through its settings and the session bus.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};

use super::Feature::{self, *};
use super::{Desktop, Keyboard, send_away_with};
use crate::patience::eventually;
use crate::process::output_of;

pub struct Kwin {
    program: PathBuf,
    has_opengl: bool,
    keyboard: Cell<Option<Keyboard>>,
}

fn layouts(method: &str, arguments: &[&str]) -> Result<String> {
    let method = format!("org.kde.KeyboardLayouts.{method}");
    let call =
        ["call", "--session", "--dest", "org.kde.KWin", "--object-path", "/Layouts", "--method", &method];
    output_of("gdbus", &[&call, arguments].concat())
}

fn press(codes: &[&str]) -> Result<()> {
    output_of("python3", &[&["-c", include_str!("../../fixtures/kwin_keys.py")], codes].concat()).map(drop)
}

fn set_layouts(names: &str) -> Result<()> {
    let settings = Path::new(&env::var("HOME")?).join(".config/kxkbrc");
    fs::write(settings, format!("[Layout]\nUse=true\nLayoutList={names}\n"))?;
    let emit = |path, signal, arguments: &[&str]| {
        output_of(
            "gdbus",
            &[&["emit", "--session", "--object-path", path, "--signal", signal], arguments].concat(),
        )
    };
    // Older versions listen for the first signal, and newer ones for the second.
    emit("/Layouts", "org.kde.keyboard.reloadConfig", &[])?;
    emit("/kxkbrc", "org.kde.kconfig.notify.ConfigChanged", &["{'Layout': [[byte 0x55, 0x73, 0x65]]}"])?;
    let Some((earlier, last)) = names.rsplit_once(',') else { return Ok(()) };
    eventually(|| {
        ensure!(
            layouts("getLayoutsList", &[])?.contains(&format!("'{last}'")),
            "KWin has not loaded {names}"
        );
        layouts("setLayout", &[&earlier.split(',').count().to_string()]).map(drop)
    })
}

impl Kwin {
    pub fn new(program: &Path, has_opengl: bool) -> Self {
        Self { program: program.into(), has_opengl, keyboard: Cell::new(None) }
    }

    /// KWin has no tool for keys, so the program itself presses it.
    fn toggle_caps_lock(&self, keyboard: Keyboard) -> Result<()> {
        if keyboard.caps_lock {
            output_of(&self.program.to_string_lossy(), &["press-key", "--key", "Caps_Lock"])?;
        }
        Ok(())
    }
}

impl Desktop for Kwin {
    fn features(&self) -> &[Feature] {
        &[Disposable, Wayland, Placement, Maximizing, Workspaces, Layouts, HaltShortcut]
    }

    fn lacks_capture(&self) -> Option<&str> {
        (!self.has_opengl).then_some("KWin takes no screenshots")
    }

    fn needs_bus(&self) -> bool {
        true
    }

    fn send_away(&self, title: &str) -> Result<()> {
        send_away_with(&self.program, title)
    }

    fn set_keyboard(&self, keyboard: Keyboard) -> Result<()> {
        self.keyboard.set(Some(keyboard));
        set_layouts(keyboard.layouts)?;
        self.toggle_caps_lock(keyboard)
    }

    fn press_halt_shortcut(&self) -> Result<()> {
        let [logo, ctrl, escape] = ["125", "29", "1"];
        press(&[logo, ctrl, escape])?;
        // Kill Window may have begun too, and would keep the keyboard.
        press(&[escape])
    }

    fn restore(&self) -> Result<()> {
        let Some(keyboard) = self.keyboard.take() else { return Ok(()) };
        self.toggle_caps_lock(keyboard)?;
        set_layouts("us")
    }
}
