//! Capture of a compositor that fills the one monitor of another, by that other.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use model::{Capture, Frames, Output, Outputs as _, Result, Route, error};

use crate::wayland::{self, Outputs, Wayland};

pub struct Nested {
    outputs: Arc<Outputs>,
    capture: Arc<dyn Capture>,
}

impl Nested {
    pub async fn connect(outer_socket: &Path) -> Result<Self> {
        let outer = Wayland::connect(outer_socket).await?;
        let outputs = Outputs::new(&outer)?;
        Ok(Self { capture: wayland::capture(&outer, &outputs)?, outputs })
    }
}

impl Route for Nested {
    fn route(&self) -> &'static str {
        self.capture.route()
    }

    fn is_connected(&self) -> bool {
        self.capture.is_connected()
    }
}

#[async_trait]
impl Capture for Nested {
    async fn watch(&self, _inner: &Output, cursor: bool) -> Result<Frames> {
        let outputs = self.outputs.outputs().await?;
        let outer =
            outputs.first().ok_or_else(|| error!(Unavailable, "the outer compositor has no monitor"))?;
        self.capture.watch(outer, cursor).await
    }
}
