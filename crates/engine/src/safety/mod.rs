//! What keeps an agent safe beside a person. Every guard is on the one action path, so no client can differ.

mod chords;
mod gate;
mod journal;
mod masks;
mod page;
mod policy;
mod yielding;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};

use std::sync::Arc;

pub use chords::{may_be_shown, require_harmless};
pub use gate::{TakenOver, VIGIL};
pub use journal::{Entry, digest};
use model::{Presence, WindowId};
pub use page::{Attempt, Page, Question};
use tokio::sync::OnceCell;

/// What the guards keep between calls.
#[derive(Default)]
pub struct Safety {
    pub presence: OnceCell<Option<Arc<dyn Presence>>>,
    takeovers: Cell<usize>,
    seat: yielding::Seat,
    /// The names of the program behind each window.
    programs: RefCell<HashMap<WindowId, Vec<String>>>,
    /// The indices of fields that hold secrets.
    secret_fields: RefCell<BTreeMap<u64, masks::SecretField>>,
}

/// What they keep for one call.
#[derive(Default)]
pub struct Guards {
    /// The person's own input, through the viewer, which no guard holds back.
    pub is_persons: Cell<bool>,
    /// Until the deed has sent something, it can begin again after waiting for the person.
    pub may_restart: Cell<bool>,
    /// Once the action has happened, nothing turns it into a failure.
    pub is_done: Cell<bool>,
    /// A denied window has been listed, so pixels from earlier in the call cannot be masked by where it is now.
    pub saw_denied: Cell<bool>,
    /// The pointer is where this call put it.
    pub has_pointed: Cell<bool>,
    sees_desktop: Cell<bool>,
    yielding: yielding::Turn,
}
