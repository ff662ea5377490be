//! The mechanisms behind the capability traits, a module each, and the probe that chooses among them.
//!
//! Nothing here knows about tools or MCP, and nothing runs a helper program.

mod deadline;
mod i3_ipc;
mod layout;
mod probe;
mod shared_memory;
mod sway;
mod transfer;
mod wayland;
mod x11;

pub use probe::probe;
