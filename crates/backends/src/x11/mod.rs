//! X11 and its extensions, over one connection.

mod authority;
mod connection;
mod ewmh;
mod input;
mod keymap;
mod presence;
mod screen;
mod selection;
mod text;

pub use connection::X11;
pub use ewmh::Ewmh;
pub use input::Input;
pub use presence::{grab_halt_shortcut, idle_time};
pub use screen::Screen;
pub use selection::Selection;
