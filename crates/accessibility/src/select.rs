//! Choosing elements by role, name, text and states.

use std::collections::HashSet;
use std::fmt;

use atspi::{Role, State, StateSet};
use model::{Likeness, Phrase, Result, bail, quoted};

use crate::roles::roles_named;
use crate::{Kind, Node, Presence, Tree};

#[derive(Clone, Debug, Default)]
pub struct Selector {
    roles: Vec<Role>,
    name: Option<Phrase>,
    text: Option<Phrase>,
    /// Each state, and whether it is to hold.
    states: Vec<(State, bool)>,
    /// Among equals, choose what holds a value.
    pub for_value: bool,
    /// Leave out what is in closed menus.
    pub open_only: bool,
}

fn state_named(name: &str) -> Result<(State, bool)> {
    let name = name.trim().to_lowercase().replace([' ', '_'], "-");
    Ok(match name.as_str() {
        "disabled" => (State::Enabled, false),
        "unchecked" => (State::Checked, false),
        "collapsed" => (State::Expanded, false),
        "read-only" => (State::Editable, false),
        "mixed" => (State::Indeterminate, true),
        "invalid" => (State::InvalidEntry, true),
        name => match State::from(name) {
            State::Invalid => bail!(
                InvalidArgument,
                "{} is not a state; use ones such as focused, checked or enabled",
                quoted(name)
            ),
            state => (state, true),
        },
    })
}

impl Selector {
    pub fn new(
        role: Option<&str>,
        name: Option<&str>,
        text: Option<&str>,
        states: &[String],
    ) -> Result<Self> {
        let roles = role.map(roles_named).unwrap_or_default();
        if let (Some(role), []) = (role, roles.as_slice()) {
            bail!(
                InvalidArgument,
                "{} is not a role; use one from the tree, such as button or check box",
                quoted(role)
            );
        }
        Ok(Self {
            roles,
            name: name.map(|name| Phrase::new("name", name)).transpose()?,
            text: text.map(|text| Phrase::new("text", text)).transpose()?,
            states: states.iter().map(|state| state_named(state)).collect::<Result<_>>()?,
            for_value: false,
            open_only: false,
        })
    }

    /// The name or text asked for.
    pub fn words(&self) -> Option<&str> {
        self.name.as_ref().or(self.text.as_ref()).map(|phrase| phrase.written.as_str())
    }

    pub(crate) fn allows(&self, role: Role) -> bool {
        self.roles.is_empty() || self.roles.contains(&role)
    }

    pub(crate) fn allows_states(&self, states: StateSet) -> bool {
        let holds = |state| match state {
            State::Enabled | State::Sensitive => states.intersects(State::Enabled | State::Sensitive),
            State::Checked => states.intersects(State::Checked | State::Pressed),
            state => states.contains(state),
        };
        self.states.iter().all(|&(state, wanted)| holds(state) == wanted)
    }

    /// Those whose label fits, the most alike first.
    pub(crate) fn by_label<T>(&self, labelled: Vec<(T, String)>) -> Vec<T> {
        let likeness = |label: &str| {
            self.name
                .as_ref()
                .or(self.text.as_ref())
                .map_or(Some(Likeness::Exact), |words| words.likeness(label.trim()))
        };
        let mut found: Vec<_> =
            labelled.into_iter().filter_map(|(item, label)| Some((likeness(&label)?, item))).collect();
        found.sort_by_key(|(likeness, _)| *likeness);
        found.into_iter().map(|(_, item)| item).collect()
    }

    fn likeness<O>(&self, node: &Node<O>) -> Option<Likeness> {
        let is_useless = self.for_value && self.roles.is_empty() && !node.kind().is_interactive();
        if is_useless
            || (self.open_only && node.presence == Presence::Folded)
            || !self.allows(node.role)
            || !self.allows_states(node.states)
        {
            return None;
        }
        let name = self.name.as_ref().map_or(Some(Likeness::Exact), |name| name.likeness(node.label()))?;
        let text = self.text.as_ref().map_or(Some(Likeness::Exact), |text| {
            node.value.iter().chain([&node.name]).filter_map(|said| text.likeness(said)).min()
        })?;
        Some(name.max(text))
    }

    /// Every match in reading order, but each thing once: a button, and not also the label in it.
    fn matches<O>(&self, tree: &Tree<O>) -> Vec<(usize, Likeness)> {
        let is_window = |at: usize| tree.nodes[at].parent.is_none() && self.roles.is_empty();
        let candidates = tree.in_order(tree.roots()).filter(|&at| !is_window(at));
        let found: Vec<_> = candidates.filter_map(|at| Some((at, self.likeness(&tree.nodes[at])?))).collect();
        let likeness: std::collections::HashMap<_, _> = found.iter().copied().collect();

        let mut repeats = HashSet::new();
        for &(inner, inner_likeness) in found.iter().filter(|_| self.words().is_some()) {
            for outer in tree.ancestors(inner) {
                let Some(&outer_likeness) = likeness.get(&outer) else { continue };
                let usable = |at: usize| {
                    let node = &tree.nodes[at];
                    node.kind().is_interactive()
                        && (!self.for_value || node.holds_value() || !tree.nodes[outer].holds_value())
                };
                let outer_wins = outer_likeness <= inner_likeness
                    && (usable(outer) && !usable(inner)
                        || tree.nodes[outer].presence < tree.nodes[inner].presence);
                repeats.insert(if outer_wins || outer_likeness < inner_likeness { inner } else { outer });
            }
        }
        found.into_iter().filter(|(at, _)| !repeats.contains(at)).collect()
    }

    /// All matches, the most alike first.
    pub fn search<O>(&self, tree: &Tree<O>) -> Vec<usize> {
        let mut found = self.matches(tree);
        found.sort_by_key(|(_, likeness)| *likeness);
        found.into_iter().map(|(at, _)| at).collect()
    }

    /// The matches that nothing tells apart. More than one means that the selector is ambiguous.
    pub fn best<O>(&self, tree: &Tree<O>) -> Vec<usize> {
        let rank = |&(at, likeness): &(usize, Likeness)| {
            let node = &tree.nodes[at];
            // The label "Name:" is an exact match, but the field that it names is what is meant.
            let is_usable = node.kind().is_interactive();
            let misses_purpose = self.for_value && !node.holds_value();
            let is_bare = matches!(node.kind(), Kind::Layout | Kind::Ornament);
            let is_other_role =
                self.roles.first().is_some_and(|role| *role == Role::Button && *role != node.role);
            (
                likeness.max(Likeness::Plain),
                !is_usable,
                misses_purpose,
                node.presence == Presence::Folded,
                likeness,
                is_bare,
                is_other_role,
            )
        };
        let mut found = self.matches(tree);
        // What nobody can see is not meant by a part of its name.
        found.retain(|&(at, likeness)| {
            tree.nodes[at].presence != Presence::Folded || likeness <= Likeness::Plain
        });
        let best = found.iter().map(rank).min();
        found.iter().filter(|found| Some(rank(found)) == best).map(|(at, _)| *at).collect()
    }

    pub fn fits<O>(&self, node: &Node<O>) -> bool {
        self.likeness(node).is_some()
    }

    /// Whether the whole name or text matches, and not only a part.
    pub fn is_whole_match<O>(&self, node: &Node<O>) -> bool {
        self.likeness(node).is_some_and(|likeness| likeness <= Likeness::Plain)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.roles.first().map_or("element", |role| role.name()))?;
        if let Some(name) = &self.name {
            write!(f, " named {}", quoted(&name.written))?;
        }
        if let Some(text) = &self.text {
            write!(f, " with the text {}", quoted(&text.written))?;
        }
        self.states
            .iter()
            .try_for_each(|(state, wanted)| write!(f, ", {}{state}", if *wanted { "" } else { "not " }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::testing::tree;

    fn best(sketch: &str, role: Option<&str>, name: &str) -> Vec<usize> {
        Selector::new(role, Some(name), None, &[]).unwrap().best(&tree(sketch))
    }

    #[test]
    fn an_exact_name_beats_a_partial_one() {
        let sketch = "frame|Save\n button|Save As…\n button|Save\n  label|Save";
        assert_eq!(best(sketch, None, "Save"), [2]);
        assert_eq!(best(sketch, Some("push button"), "save as..."), [1]);
        assert!(best(sketch, Some("check box"), "Save").is_empty());
    }

    #[test]
    fn whole_words_beat_parts_of_words() {
        assert_eq!(best("frame\n button|Item 12 here\n button|Item 1 here", None, "Item 1"), [2]);
    }

    #[test]
    fn a_field_beats_its_label_and_a_button_beats_a_closed_menu() {
        assert_eq!(best("frame\n label|Name\n text|Name:", None, "Name"), [2]);
        assert_eq!(best("frame\n menu|File\n  menu item|Open|folded\n button|Open", None, "Open"), [3]);
    }

    #[test]
    fn a_closed_menus_item_takes_its_whole_name() {
        let sketch = "frame\n menu|Edit\n  menu item|Delete All…|folded";
        assert_eq!((best(sketch, None, "Delete"), best(sketch, None, "delete all")), (vec![], vec![2]));
    }

    #[test]
    fn a_twin_that_is_scrolled_away_is_still_a_twin() {
        assert_eq!(best("frame\n button|Delete\n button|Delete|scrolled", None, "Delete"), [1, 2]);
    }

    #[test]
    fn a_cell_gives_way_to_the_button_in_it() {
        assert_eq!(best("frame\n row\n  cell|Edit\n   button|Edit\n    static|Edit", None, "Edit"), [3]);
    }

    #[test]
    fn what_would_match_anything_is_refused() {
        assert!(Selector::new(None, Some(" "), None, &[]).is_err());
        assert!(Selector::new(Some("buton"), None, None, &[]).is_err());
        assert!(Selector::new(None, None, None, &["cheked".into()]).is_err());
    }
}
