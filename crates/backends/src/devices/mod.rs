//! The last resorts for input: kernel devices, our own or ydotoold's.
//!
//! They reach the real seat, whichever desktop is on it, and send keycodes that the person's layout interprets.

mod kernel;
mod keyboard;
mod uinput;
mod ydotoold;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use model::{Outputs as _, PointerEvent, Result};

pub use keyboard::DeviceKeyboard;
pub use uinput::{AbsolutePointer, Uinput};
pub use ydotoold::{RelativePointer, Ydotoold};

use crate::wayland::{Outputs, Wayland};
use kernel::Report;

#[async_trait]
pub trait Device: Send + Sync {
    fn name(&self) -> &'static str;

    async fn emit(&self, reports: &[Report]) -> Result<()>;
}

/// The compositor that reads the devices.
#[derive(Clone)]
pub struct Seat {
    pub wayland: Arc<Wayland>,
    pub outputs: Arc<Outputs>,
}

impl Seat {
    /// A device gives no receipt, and its reader's queue is short. But a compositor that has answered
    /// twice has also read what was waiting before.
    async fn catch_up(&self) -> Result<()> {
        tokio::time::sleep(Duration::from_millis(1)).await;
        self.wayland.roundtrip().await?;
        self.wayland.roundtrip().await
    }

    async fn monitors(&self) -> Result<model::Monitors> {
        model::Monitors::new(self.outputs.outputs().await?)
    }
}

/// Sends a button or a turn of the wheel. Each kind of pointer moves in its own way.
async fn send_in_place(device: &dyn Device, event: PointerEvent) -> Result<()> {
    /// libinput takes a button that changes again sooner than 25 ms for a bouncing contact.
    const DEBOUNCE: Duration = Duration::from_millis(30);
    match event {
        PointerEvent::Button { button, down } => {
            device.emit(&[Report::key(button.evdev_code(), down)]).await?;
            tokio::time::sleep(DEBOUNCE).await;
            Ok(())
        }
        PointerEvent::Scroll { dx, dy } => device.emit(&[Report::wheel(dx, dy)]).await,
        PointerEvent::Move(_) => Ok(()),
    }
}
