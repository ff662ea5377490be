//! The mechanisms behind the capability traits, a module each, and the probe that chooses among them.
//!
//! Nothing here knows about tools or MCP, and nothing runs a helper program.

mod bus;
mod deadline;
mod ei;
mod gnome;
mod i3_ipc;
mod kwin;
mod layout;
mod pipewire;
mod portal;
mod probe;
mod scripted;
mod shared_memory;
mod sharing;
mod sway;
mod task;
mod transfer;
mod wayland;
mod x11;

pub use probe::{lacks_gnome_extension, probe};
pub use sharing::refusal;
