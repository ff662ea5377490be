//! What is fixed about a private desktop once it has started.

use std::fmt;

use model::settings::{DesktopKind, PrivateDesktop};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub kind: DesktopKind,
    pub width: u32,
    pub height: u32,
    pub scale: f64,
    pub share_home: bool,
}

impl From<&PrivateDesktop> for Shape {
    fn from(&PrivateDesktop { kind, width, height, scale, share_home, .. }: &PrivateDesktop) -> Self {
        Self { kind, width, height, scale, share_home }
    }
}

/// As the flags that ask for it.
impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, width, height, scale, share_home } = self;
        let kind = kind.name();
        write!(formatter, "--kind={kind} --size={width}x{height} --scale={scale} --share-home={share_home}")
    }
}
