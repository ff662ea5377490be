//! Clicks, drags, chords, typing and pasting, composed from the devices' plain events.

mod devices;
mod gestures;
mod pacing;
mod paste;
mod typing;

pub use devices::{Borrowed, Devices, Held, anywhere};
pub use paste::{public_types, read_text, text_content};
pub use typing::{Pasting, Text, Typing};
