//! What Selkies containers add to their compositor.

mod input;
mod labwc;
mod pixelflux;
#[cfg(test)]
mod tests;

pub use input::Input;
pub use labwc::Labwc;
pub use pixelflux::Pixelflux;
