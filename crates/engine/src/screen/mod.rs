//! Looking at the screen: waiting for it to settle, and taking pictures of it.

mod images;
mod picture;
mod watcher;

pub use images::{ImageOptions, Images};
pub use picture::{Picture, Subject};
pub use watcher::{Watcher, is_caret};
