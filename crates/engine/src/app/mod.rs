//! Joining the compositor's windows to the applications' accessibility trees.

mod dialogs;
mod elements;
mod field;
mod focus;
mod frames;
mod launcher;
mod locate;
mod menus;
mod owners;
mod reading;
mod reveal;
mod view;

pub use elements::Elements;
pub use field::Field;
pub use frames::{Frames, GLANCE};
pub use launcher::Launcher;
pub use owners::Owners;
pub use reading::{WindowTree, has_toolkit};
pub use view::TreeOptions;
