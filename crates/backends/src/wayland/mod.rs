//! Wayland protocols, a module each, over one connection.

mod connection;
mod data_control;
mod foreign_toplevel;
mod idle_notify;
mod image_copy;
mod key_state;
mod outputs;
mod screencopy;
mod seat;
mod sheet;
mod shm;
mod silhouette;
#[cfg(test)]
mod tests;
mod toplevel_list;
mod virtual_keyboard;
mod virtual_pointer;

use std::sync::Arc;

pub use connection::Wayland;
pub use data_control::data_control;
pub use foreign_toplevel::ForeignToplevels;
pub use idle_notify::IdleNotify;
use image_copy::ImageCopy;
pub use key_state::is_caps_locked;
pub use outputs::Outputs;
use screencopy::Screencopy;
pub use seat::{PointerGauge, keyboard_state, seat_keymap};
pub use virtual_keyboard::VirtualKeyboard;
pub use virtual_pointer::VirtualPointer;

/// The clock that compositors stamp their own events with.
fn event_time() -> u32 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    (now.tv_sec * 1000 + now.tv_nsec / 1_000_000) as u32
}

/// By the newer protocol where the compositor has both.
pub fn capture(wayland: &Arc<Wayland>, outputs: &Arc<Outputs>) -> model::Result<Arc<dyn model::Capture>> {
    match ImageCopy::new(wayland, outputs) {
        Ok(route) => Ok(route),
        Err(_) => Screencopy::new(wayland, outputs).map(|route| route as _),
    }
}
