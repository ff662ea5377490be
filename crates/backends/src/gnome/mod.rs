//! GNOME: Mutter's sharing session, and windows through our Shell extension.

mod clipboard;
mod extension;
mod mutter;
mod seat;
mod top_levels;

pub use extension::Extension;
pub use mutter::Mutter;
pub use seat::ShellSeat;
pub use top_levels::TopLevels;
