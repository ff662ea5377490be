//! Elements as they were when read.

use atspi::{Role, State, StateSet};
use model::ToolkitRect;

use crate::{Interfaces, Kind, Object};

/// Whether a person could get at an element; best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    #[default]
    Shown,
    ScrolledAway,
    /// In a closed menu or drop-down.
    Folded,
    Hidden,
}

/// `O` is the handle on the live element, which the pure code never looks into.
#[derive(Clone, Debug)]
pub struct Node<O = Object> {
    pub object: O,
    pub role: Role,
    /// Its own, or else its label, placeholder or description.
    pub name: String,
    pub states: StateSet,
    pub interfaces: Interfaces,
    pub presence: Presence,
    /// The start of its text, its number or its chosen item. Never a password's.
    pub value: Option<String>,
    pub extents: Option<ToolkitRect>,
    pub actions: Vec<String>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Children that are scrolled away or folded, and were only counted.
    pub out_of_view: usize,
    /// Children that a limit kept from being read.
    pub unread: usize,
    /// For a table whose cells are its own children, how many make a row.
    pub columns: usize,
    /// For a cell of such a table, the row that it is in.
    pub table_row: Option<usize>,
    /// Below it, only what is in view was read.
    pub sparse: bool,
    /// It has been a password field, or was given a secret.
    pub concealed: bool,
}

impl<O> Node<O> {
    pub fn new(object: O, role: Role, name: &str, states: StateSet) -> Self {
        Self {
            object,
            role,
            name: name.trim().into(),
            states,
            interfaces: Interfaces::default(),
            presence: Presence::Shown,
            value: None,
            extents: None,
            actions: Vec::new(),
            parent: None,
            children: Vec::new(),
            out_of_view: 0,
            unread: 0,
            columns: 0,
            table_row: None,
            sparse: false,
            concealed: false,
        }
    }

    pub fn kind(&self) -> Kind {
        match Kind::of(self.role) {
            // Rich editors are sections and paragraphs that can be edited.
            Kind::Layout | Kind::Content if self.has(State::Editable) && self.has(State::Focusable) => {
                Kind::Field
            }
            kind => kind,
        }
    }

    pub fn has(&self, state: State) -> bool {
        self.states.contains(state)
    }

    /// GTK 4 sets only one of the two.
    pub fn is_enabled(&self) -> bool {
        self.has(State::Sensitive) || self.has(State::Enabled)
    }

    pub fn is_on(&self) -> bool {
        self.has(State::Checked) || (self.role == Role::ToggleButton && self.has(State::Pressed))
    }

    pub fn holds_value(&self) -> bool {
        matches!(self.kind(), Kind::Field | Kind::Switch | Kind::Gauge)
            || matches!(self.role, Role::ComboBox | Role::DateEditor)
    }

    pub fn is_secret(&self) -> bool {
        self.role == Role::PasswordText || self.concealed
    }

    /// What a person would call it: its name, or else what it says.
    pub fn label(&self) -> &str {
        let says = self
            .value
            .as_deref()
            .filter(|_| self.name.is_empty() && !matches!(self.kind(), Kind::Field | Kind::Gauge));
        says.unwrap_or(&self.name)
    }
}

/// A window and its popups. A parent comes before its children.
#[derive(Clone, Debug)]
pub struct Tree<O = Object> {
    pub nodes: Vec<Node<O>>,
    /// How many more elements a search found than it read.
    pub unread_matches: usize,
}

impl<O> Default for Tree<O> {
    fn default() -> Self {
        Self { nodes: Vec::new(), unread_matches: 0 }
    }
}

impl<O> Tree<O> {
    pub fn add(&mut self, parent: Option<usize>, node: Node<O>) -> usize {
        let at = self.nodes.len();
        self.nodes.push(Node { parent, ..node });
        if let Some(parent) = parent {
            self.nodes[parent].children.push(at);
        }
        at
    }

    /// Adds another tree's elements below `parent`, as scrolled away.
    pub fn graft(&mut self, parent: usize, other: Self) {
        let start = self.nodes.len();
        for node in other.nodes {
            let presence = node.presence.max(Presence::ScrolledAway);
            self.add(
                Some(node.parent.map_or(parent, |own| start + own)),
                Node { presence, children: Vec::new(), ..node },
            );
        }
    }

    pub fn roots(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.nodes.len()).filter(|&at| self.nodes[at].parent.is_none())
    }

    /// Nearest first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[at].parent, |&at| self.nodes[at].parent)
    }

    /// These elements and all below them, as they are read on a page.
    pub fn in_order(&self, tops: impl DoubleEndedIterator<Item = usize>) -> impl Iterator<Item = usize> {
        let mut pending: Vec<_> = tops.rev().collect();
        std::iter::from_fn(move || {
            pending.pop().inspect(|&at| pending.extend(self.nodes[at].children.iter().rev()))
        })
    }

    /// The row of a list or table that an element is in: the row's own element, or else its cells.
    pub fn row_of(&self, at: usize) -> Vec<usize> {
        for at in std::iter::once(at).chain(self.ancestors(at)) {
            let node = &self.nodes[at];
            if matches!(node.role, Role::TableRow | Role::ListItem | Role::TreeItem) {
                return vec![at];
            }
            if let Some(row) = node.table_row {
                // Siblings are neighbours in the list of nodes.
                let is_beside = |cell: &usize| {
                    self.nodes
                        .get(*cell)
                        .is_some_and(|cell| cell.parent == node.parent && cell.table_row == Some(row))
                };
                let first = (0..at).rev().take_while(is_beside).last().unwrap_or(at);
                return (first..).take_while(is_beside).collect();
            }
        }
        Vec::new()
    }
}

#[cfg(test)]
pub(crate) mod testing {
    use super::*;

    /// A tree from lines of `role|name|flags`, indented by one space a level. Each object is its line number.
    pub fn tree(sketch: &str) -> Tree<u64> {
        let (mut tree, mut path) = (Tree::default(), Vec::new());
        for (number, line) in (0..).zip(sketch.lines()) {
            let mut parts = line.trim_start().split('|');
            let role = crate::roles::roles_named(parts.next().unwrap())[0];
            let mut node = Node::new(number, role, parts.next().unwrap_or(""), State::Sensitive.into());
            for flag in parts {
                match flag {
                    "scrolled" => node.presence = Presence::ScrolledAway,
                    "folded" => node.presence = Presence::Folded,
                    "disabled" => node.states.remove(State::Sensitive),
                    _ if flag.starts_with('=') => node.value = Some(flag[1..].into()),
                    _ if flag.starts_with('+') => node.out_of_view = flag[1..].parse().unwrap(),
                    _ => node.states.insert(State::from(flag)),
                }
            }
            path.truncate(line.len() - line.trim_start().len());
            path.push(tree.add(path.last().copied(), node));
        }
        tree
    }
}
