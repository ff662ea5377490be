//! Plasma: windows through a KWin script, input over EI, and screenshots.

mod input;
mod screenshot;
mod script;

pub use input::{Eis, KwinSeat};
pub use screenshot::{Screenshots, lacks_opengl};
pub use script::Script;
