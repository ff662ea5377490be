//! Terminals that run `cat` into a file.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Looks;
use crate::desktops::Feature;
use crate::patience::{self, eventually, eventually_within};
use crate::process::installed;
use crate::stage::Stage;

#[derive(Clone, Copy)]
pub enum Emulator {
    Foot,
    Xterm,
}

impl Emulator {
    pub fn native(stage: &Stage) -> Self {
        if stage.desktop.has(Feature::Wayland) { Self::Foot } else { Self::Xterm }
    }
}

pub struct Terminal {
    pub window_id: u64,
    pub folder: PathBuf,
    /// Of the command in the terminal.
    pub pid: u32,
    pub tty: String,
}

impl Terminal {
    /// `copier` is a shell command that copies its input to its output.
    pub fn start(stage: &Stage, emulator: Emulator, copier: &str) -> Result<Self> {
        let (program, flags): (_, &[&str]) = match emulator {
            Emulator::Foot => ("foot", &["--config=/dev/null", "--font=monospace:size=14"]),
            Emulator::Xterm => ("xterm", &["-u8", "-fa", "monospace", "-fs", "14"]),
        };
        let title = Looks::new(stage).title;
        let folder = stage.path(&title);
        fs::create_dir(&folder)?;
        let mut command = stage.desktop.command(installed(&[program])?.as_os_str(), &[("LC_ALL", "C.UTF-8")]);
        let script = format!(r#"cd "$1" && echo "$$ $(tty)" >identity && exec {copier} >typed"#);
        command.args(flags).args(["-T", &title, "-e", "sh", "-c", &script, "sh"]).arg(&folder);
        stage.start_application(&title, &mut command)?;

        eventually_within(patience::seconds(20), || Ok(fs::metadata(folder.join("typed"))?))
            .with_context(|| format!("{program} did not start"))?;
        let identity = fs::read_to_string(folder.join("identity"))?;
        let (pid, tty) = identity.trim().split_once(' ').context("the terminal gave no tty")?;
        Ok(Self { window_id: stage.await_window(&title)?, pid: pid.parse()?, tty: tty.into(), folder })
    }

    pub fn expect_typed(&self, wanted: &str) -> Result<()> {
        eventually(|| {
            let typed = fs::read(self.folder.join("typed"))?;
            ensure!(
                typed == wanted.as_bytes(),
                "the file has {:?}, expected {wanted:?}",
                String::from_utf8_lossy(&typed)
            );
            Ok(())
        })
    }
}
