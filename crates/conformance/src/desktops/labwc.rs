//! labwc, changed through `wlr-randr`.

use std::process::Command;

use anyhow::{Context, Result};

use super::Desktop;
use super::Feature::{self, *};
use crate::process::output_of;

pub struct Labwc;

impl Desktop for Labwc {
    fn features(&self) -> &[Feature] {
        &[Disposable, Wayland, X11, Maximizing, Scales, NoPositions, Person, Onlooker]
    }

    fn typist(&self) -> Result<Command> {
        super::wtype_typist()
    }

    fn set_scale(&self, scale: f64) -> Result<()> {
        let listing = output_of("wlr-randr", &[])?;
        let first = listing.split_whitespace().next().context("wlr-randr lists no output")?;
        output_of("wlr-randr", &["--output", first, "--scale", &scale.to_string()]).map(drop)
    }

    fn restore(&self) -> Result<()> {
        self.set_scale(1.0)
    }
}
