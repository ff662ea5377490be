//! niri, whose tiles have no position.

use std::path::PathBuf;

use anyhow::Result;

use super::Feature::{self, *};
use super::{Desktop, send_away_with};

pub struct Niri {
    pub program: PathBuf,
}

impl Desktop for Niri {
    fn features(&self) -> &[Feature] {
        &[Disposable, Wayland, Placement, Workspaces, NoPositions, Onlooker]
    }

    fn send_away(&self, title: &str) -> Result<()> {
        send_away_with(&self.program, title)
    }
}
