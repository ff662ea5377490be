//! What is remembered for each client between its calls.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use accessibility::OutlineOptions;
use model::WindowId;
use serde::{Deserialize, Serialize};

use crate::tools::Asking;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caller {
    /// The same for all calls of one MCP server, and for all of the command line.
    pub id: String,
    pub name: String,
}

/// The outline that a client was last given.
pub struct LastTree {
    /// Its window, and the one that had the focus then. A selector means the first for as long as the second
    /// keeps the focus and the client acts on no other.
    pub meant: Option<(WindowId, Option<WindowId>)>,
    pub lines: Vec<String>,
    pub page_length: usize,
}

pub struct Seen {
    pub options: OutlineOptions,
    pub elements: Vec<(u64, String)>,
}

#[derive(Default)]
pub struct Client {
    pub last_tree: RefCell<Option<LastTree>>,
    /// What it knows of each window, which `include_tree` is the difference from.
    pub seen: RefCell<HashMap<WindowId, Seen>>,
    /// Whether it has been told which desktop this is.
    pub greeted: Cell<bool>,
    /// Its last request for a secret.
    pub asking: RefCell<Option<Rc<Asking>>>,
}
