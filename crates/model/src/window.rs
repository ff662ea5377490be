//! Top-level windows.

use serde::{Deserialize, Serialize};

use crate::{Rect, Size};

/// Names one window for as long as it lives. Under 2^53, so that JavaScript clients keep it whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WindowId(pub u64);

impl std::fmt::Display for WindowId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// What the compositor does not tell is `None`, never a guess.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub id: WindowId,
    pub title: String,
    pub app_id: Option<String>,
    pub wm_class: Option<String>,
    pub pid: Option<u32>,
    pub focused: bool,
    /// What the application draws, less its shadow.
    pub bounds: Option<Rect>,
    /// `bounds` with the compositor's title bar and border, where they are known.
    pub decorated: Option<Rect>,
    /// The size of `bounds`, where the compositor tells that but no position.
    pub size: Option<Size>,
    /// False when minimized, on another workspace or behind a tab.
    pub visible: bool,
    pub maximized: bool,
    pub fullscreen: bool,
    pub workspace: Option<String>,
    /// Drawn through an X server, which may be XWayland.
    pub x11: bool,
    /// Its name in `ext-foreign-toplevel-list`, by which it can be captured.
    pub identifier: Option<String>,
    /// Drawn small somewhere outside its bounds, as in an overview.
    pub previewed: bool,
    /// Set by the engine, for a window that the policy keeps from agents.
    pub denied: bool,
}

impl Window {
    /// Whether a pointer can be aimed at it as it is. One that has no bounds is found only while in front.
    pub fn is_within_reach(&self) -> bool {
        self.visible && (self.bounds.is_some() || self.focused)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum WindowChange {
    /// Show, raise and focus.
    Activate,
    /// Put the corner of `bounds` here.
    Move {
        x: i32,
        y: i32,
    },
    /// Give `bounds` this size.
    Resize(Size),
    Close,
    Minimize,
    Maximize,
    Fullscreen,
    /// Undo the three before.
    Restore,
    ToWorkspace(String),
}
