//! Applications as AT-SPI shows them.
//!
//! [`Registry`] finds applications, [`Object`] asks and operates one element, and [`read`] gathers many into
//! a [`Tree`]. Nothing about an element is cached. What is done with a tree (outline, selection and
//! difference) is pure. Nothing here knows about compositors.

mod application;
mod bulk;
mod details;
mod diff;
mod link;
mod long_list;
mod object;
mod outline;
mod read;
mod registry;
mod roles;
mod search;
mod secrecy;
mod select;
mod tree;

pub use application::{Application, Toolkit};
pub use atspi::{Role, State, StateSet};
pub use details::EMBEDDED_OBJECT;
pub use diff::diff;
pub use object::{Interfaces, Object, Range};
pub use outline::{Line, OutlineOptions, describe, outline, outline_of};
pub use read::{Scope, read, read_node, read_part};
pub use registry::{Registry, session_bus};
pub use roles::Kind;
pub use search::search;
pub use select::Selector;
pub use tree::{Node, Presence, Tree};
