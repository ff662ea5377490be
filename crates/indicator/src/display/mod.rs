//! Putting pictures over everything else, where they take no input. A module for each mechanism.

mod gnome;
mod layer_shell;
mod x11;
mod x11_sheet;

use std::rc::Rc;

use anyhow::{Context, Result};
use model::Rect;

use crate::figures::Sprite;

#[derive(Clone, Copy)]
pub struct Monitor {
    pub id: u32,
    pub bounds: Rect,
    /// Pixels for each of the compositor's coordinates.
    pub scale: f64,
    /// Coordinates for each of the figures' units, where a desktop scales by drawing larger.
    pub zoom: f64,
}

#[derive(Default)]
pub struct Screen {
    pub monitors: Vec<Monitor>,
    pub blends: bool,
    pub animates: bool,
}

#[derive(Clone)]
pub struct Piece {
    pub monitor: u32,
    pub area: Rect,
    pub sprite: Rc<Sprite>,
}

impl Piece {
    fn looks_like(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.sprite, &other.sprite)
    }
}

impl PartialEq for Piece {
    fn eq(&self, other: &Self) -> bool {
        (self.monitor, self.area) == (other.monitor, other.area) && self.looks_like(other)
    }
}

pub trait Display {
    fn route(&self) -> &'static str;

    /// Whether the daemon's captures would show the overlay.
    fn is_captured(&self) -> bool {
        true
    }

    fn survey(&mut self) -> Result<Screen>;

    /// Returns once a capture would show `after`.
    fn show(&mut self, before: &[Piece], after: &[Piece]) -> Result<()>;

    /// Goes back in front of whatever has come to cover it.
    fn raise(&mut self) -> Result<()> {
        Ok(())
    }

    /// Gives up what was kept for showing the last pieces again.
    fn rest(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The places in the list that differ, each with what it held and what it holds.
fn changes<'a>(
    before: &'a [Piece],
    after: &'a [Piece],
) -> impl Iterator<Item = (usize, Option<&'a Piece>, Option<&'a Piece>)> {
    let places = 0..before.len().max(after.len());
    places.map(|at| (at, before.get(at), after.get(at))).filter(|(_, old, new)| old != new)
}

pub fn changed_areas(before: &[Piece], after: &[Piece]) -> Vec<Rect> {
    changes(before, after)
        .flat_map(|(_, old, new)| old.into_iter().chain(new))
        .map(|piece| piece.area)
        .collect()
}

pub fn open() -> Result<Box<dyn Display>> {
    if std::env::var_os("WAYLAND_DISPLAY").is_none() {
        return Ok(Box::new(x11::Windows::open()?));
    }
    Ok(match layer_shell::Layers::open()? {
        Some(layers) => Box::new(layers),
        None => Box::new(
            gnome::Extension::open()
                .context("the compositor has neither layer-shell nor our GNOME extension")?,
        ),
    })
}
