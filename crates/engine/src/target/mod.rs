//! From the arguments that name a window, an element or a point to the thing itself.

mod element;
mod point;
mod region;
mod search;
mod stacking;
mod terminal;
mod window;

pub use element::{Element, ElementTarget};
pub use point::{PointTarget, Space};
pub use region::Region;
pub use search::Places;
pub use stacking::{Arrangement, footprint, topmost_at, uncovered};
pub use terminal::is_terminal;
pub use window::{WindowTarget, brief, details, is_named, means};
