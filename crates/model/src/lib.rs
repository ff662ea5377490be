//! What every other crate agrees on: geometry, keys, errors, settings and the capability traits.
//!
//! Nothing here does I/O.

mod capability;
mod error;
mod frame;
mod geometry;
pub mod indicator;
mod keys;
mod phrase;
mod session;
pub mod settings;
mod spaces;
mod text;
mod window;

pub use capability::*;
pub use error::{Code, Context, Error, Result};
pub use frame::{Frame, PixelFormat, Transform};
pub use geometry::{Point, Rect, Size};
pub use keys::{Button, Chord, KeyEvent, Keycode, Keysym, PointerEvent, Stroke, keysym_for, modifier_named};
pub use phrase::{Likeness, Phrase};
pub use session::{OUTER_DISPLAY, Session};
pub use settings::Settings;
pub use spaces::{ImageSpace, Monitors, Output, PixelRect, ToolkitRect, ToolkitSpace};
pub use text::{letters, program_name, quoted, shortened, utf8_or_latin1};
pub use window::{Window, WindowChange, WindowId};
