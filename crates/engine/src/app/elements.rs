//! Element indices. One names an element for as long as it lives, and is never given to another.

use std::collections::{HashMap, HashSet};

use accessibility::{Kind, Object, Role, State, describe, read_node};
use model::{Code, Result, WindowId, bail, error};
use serde_json::{Value, json};

use super::WindowTree;
use crate::call::Call;
use crate::target::Element;

/// Past this many, the half that was seen longest ago is forgotten.
const MOST_REMEMBERED: usize = 100_000;

#[derive(Clone)]
struct Entry {
    object: Object,
    window: WindowId,
    frame: Object,
    role: Role,
    /// Lists reuse their elements for row after row, so a row's first name is part of what its elements are.
    row_label: Option<(Object, String)>,
    last_seen: u64,
}

#[derive(Default)]
pub struct Elements {
    entries: HashMap<u64, Entry>,
    indices: HashMap<Object, u64>,
    windows: HashSet<WindowId>,
    clock: u64,
}

impl Elements {
    fn retain(&mut self, keep: impl Fn(&Entry) -> bool) {
        self.entries.retain(|_, entry| keep(entry));
        self.indices.retain(|_, index| self.entries.contains_key(index));
    }

    pub fn keep_only(&mut self, is_open: impl Fn(WindowId) -> bool) {
        if self.windows.extract_if(|window| !is_open(*window)).count() > 0 {
            self.retain(|entry| is_open(entry.window));
        }
    }
}

impl Call {
    pub fn index_of(&self, read: &WindowTree, at: usize) -> u64 {
        let (node, mut elements) = (&read.tree.nodes[at], self.engine.elements.borrow_mut());
        let in_row = read.tree.in_order(read.tree.row_of(at).into_iter()).map(|at| &read.tree.nodes[at]);
        let row_label = in_row.take(20).find(|node| !node.name.is_empty() && !node.holds_value());
        elements.clock += 1;
        elements.windows.insert(read.window.id);
        let entry = Entry {
            object: node.object.clone(),
            window: read.window.id,
            frame: read.tree.nodes[0].object.clone(),
            role: node.role,
            row_label: row_label.map(|label| (label.object.clone(), label.name.clone())),
            last_seen: elements.clock,
        };
        let is_same =
            |index: &u64| elements.entries.get(index).is_some_and(|old| old.row_label == entry.row_label);
        let index = elements
            .indices
            .get(&node.object)
            .copied()
            .filter(is_same)
            .unwrap_or_else(|| self.engine.counters.elements.next());
        elements.indices.insert(node.object.clone(), index);
        if node.is_secret() {
            self.watch_for_reveal(index, read.window.id, node);
        }
        elements.entries.insert(index, entry);
        if elements.entries.len() > MOST_REMEMBERED {
            let recent = elements.clock - MOST_REMEMBERED as u64 / 2;
            elements.retain(|entry| entry.last_seen > recent);
        }
        index
    }

    pub fn indexed(&self, read: &WindowTree, at: usize) -> Element {
        let (node, frame) = (read.tree.nodes[at].clone(), read.tree.nodes[0].object.clone());
        Element { index: self.index_of(read, at), node, window: read.window.clone(), frame }
    }

    /// An element as a match or a candidate, with the rest of its row, which is what tells twins apart.
    pub fn match_facts(&self, read: &WindowTree, at: usize) -> Value {
        let node = &read.tree.nodes[at];
        let mut facts = json!({ "element_index": self.index_of(read, at), "element": describe(node), "window_id": read.window.id });
        if let row @ [_, ..] = read.tree.row_of(at).as_slice() {
            let others = accessibility::outline_of(&read.tree, row)
                .into_iter()
                .filter(|line| line.text.contains('"'))
                .take(12);
            let others =
                others.filter_map(|line| Some(format!("[{}] {}", self.index_of(read, line.at?), line.text)));
            facts["row"] = others.collect();
        }
        facts
    }

    /// The element as it is now.
    pub async fn element(&self, index: u64) -> Result<Element> {
        let stale = |why: &str| error!(StaleElement, "element {index} {why}; read the tree again");
        let Some(entry) = self.engine.elements.borrow().entries.get(&index).cloned() else {
            if self.engine.counters.elements.has_given(index) {
                return Err(stale("has gone"));
            }
            bail!(NotFound, "no element has the index {index}; get one from get_app_state or find");
        };
        let (node, window) = tokio::join!(read_node(&entry.object), self.window(entry.window));
        let gone = |error: model::Error| {
            if matches!(error.code, Code::StaleElement | Code::NotFound) { stale("has gone") } else { error }
        };
        let (node, window) = (node.map_err(gone)?, window.map_err(gone)?);
        self.require_permitted(&window)?;
        // A password field changes its role when its text is revealed.
        let is_same_kind = Kind::of(node.role) == Kind::of(entry.role);
        let is_same_row = match &entry.row_label {
            Some((label, name)) => read_node(label).await.map_err(gone)?.name == *name,
            None => true,
        };
        if !is_same_kind || !is_same_row {
            return Err(stale("now shows something else"));
        }
        // A widget that was taken out of its window lives on for as long as the application refers to it.
        if !node.has(State::Showing)
            && !self.ancestors(&node.object).await?.iter().any(|(_, role)| *role == Role::Application)
        {
            return Err(stale("was removed"));
        }
        Ok(Element { index, node, window, frame: entry.frame })
    }

    /// Nearest first.
    pub async fn ancestors(&self, object: &Object) -> Result<Vec<(Object, Role)>> {
        let mut found: Vec<(Object, Role)> = Vec::new();
        let mut next = object.parent().await?;
        while let Some(object) = next
            .filter(|_| found.len() < 200 && found.last().is_none_or(|(_, role)| *role != Role::Application))
        {
            let (role, parent) = tokio::join!(object.role(), object.parent());
            next = parent.unwrap_or_default();
            found.push((object, role?));
        }
        Ok(found)
    }
}
