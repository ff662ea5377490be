//! What the daemon and `computer-use-indicator` tell each other: JSON, a message to a packet.
//!
//! Positions are in the compositor's coordinates. No message can carry typed text.

use serde::{Deserialize, Serialize};

use crate::Rect;

pub const PROGRAM: &str = "computer-use-indicator";
pub const LONGEST_MESSAGE: usize = 16 << 10;

/// What captures need of the overlay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pose {
    #[default]
    Free,
    /// Frames are being compared.
    Still,
    /// A picture is being taken.
    Hidden,
}

/// Actions never overlap, so a deed is that of the agent which last began one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Pose(Pose),
    Begin {
        agent: String,
        name: String,
    },
    End,
    Leave {
        agent: String,
    },
    Point {
        x: f64,
        y: f64,
    },
    Click,
    Keys(Vec<String>),
    Typing,
    /// The desktop has given us these keys as the shortcut that halts.
    MentionShortcut(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    /// The first. Where the compositor keeps the overlay out of captures, it is also the last.
    Ready { is_captured: bool },
    /// Sent before a pixel of these areas is touched.
    Changing(Vec<Rect>),
    /// The screen now has this many poses behind it, and the overlay in these areas.
    Shown { poses: u64, areas: Vec<Rect> },
}
