//! Hyprland, changed through `hyprctl`.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Feature::{self, *};
use super::{Desktop, send_away_with};
use crate::patience::eventually;
use crate::process::output_of;

pub struct Hyprland {
    program: PathBuf,
    is_scaled: Cell<bool>,
}

impl Hyprland {
    pub fn new(program: &Path) -> Self {
        Self { program: program.into(), is_scaled: Cell::new(false) }
    }

    /// Each kind of config refuses the other's command.
    fn scale_monitors(&self, scale: f64) -> Result<()> {
        let classic = format!(",preferred,auto,{scale}");
        let lua = format!("hl.monitor({{output='', mode='preferred', position='auto', scale={scale}}})");
        let obeys = |order: &[&str]| output_of("hyprctl", order).is_ok_and(|reply| reply.trim() == "ok");
        ensure!(obeys(&["keyword", "monitor", &classic]) || obeys(&["eval", &lua]), "hyprctl set no scale");
        eventually(|| {
            // Hyprland applies it with the next frame, and draws none until someone looks.
            output_of(&self.program.to_string_lossy(), &["wait-for", "--condition", "idle"])?;
            let monitors: Value = serde_json::from_str(&output_of("hyprctl", &["-j", "monitors"])?)?;
            ensure!(monitors[0]["scale"] == scale, "the scale is still {}", monitors[0]["scale"]);
            Ok(())
        })
    }
}

impl Desktop for Hyprland {
    /// Not `Maximizing`: Hyprland tells every window that it is maximized.
    fn features(&self) -> &[Feature] {
        &[Disposable, Wayland, Placement, Workspaces, Scales, BackgroundKeys, HaltShortcut]
    }

    fn send_away(&self, title: &str) -> Result<()> {
        send_away_with(&self.program, title)
    }

    fn press_halt_shortcut(&self) -> Result<()> {
        super::wtype_halt_shortcut()
    }

    fn set_scale(&self, scale: f64) -> Result<()> {
        self.is_scaled.set(true);
        self.scale_monitors(scale)
    }

    fn restore(&self) -> Result<()> {
        if self.is_scaled.take() { self.scale_monitors(1.0) } else { Ok(()) }
    }
}
