//! Which fields hold secrets. One that has done so stays secret, or a Show Password button would give it away.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use atspi::{Role, State};
use model::Result;

use crate::object::optional;
use crate::{Kind, Node, Object, Toolkit, Tree};

type Path = Arc<str>;

#[derive(Default)]
pub struct Secrets {
    /// And the elements that repeat their text.
    fields: HashSet<Path>,
    /// For each parent of a password field in a browser, the children that it had then.
    families: HashMap<Path, Vec<Path>>,
}

impl Object {
    /// From now on its text is never read.
    pub fn conceal(&self) {
        self.application.secrets.lock().fields.insert(self.path.clone());
    }

    pub(crate) fn is_concealed(&self) -> bool {
        self.application.secrets.lock().fields.contains(&self.path)
    }
}

/// To be done for each field before its value is read.
pub async fn examine(node: &mut Node) -> Result<()> {
    if node.kind() != Kind::Field {
        node.concealed = node.has(State::Editable) && node.object.is_concealed();
        return Ok(());
    }
    let mut was_password = false;
    match node.object.application.toolkit().await? {
        Toolkit::Gtk4 => match shows_dots(node).await? {
            Some(true) => node.role = Role::PasswordText,
            Some(false) if node.role == Role::PasswordText => (node.role, was_password) = (Role::Text, true),
            _ => {}
        },
        Toolkit::Gecko | Toolkit::Chromium if !node.object.is_concealed() => {
            was_password = optional(is_or_replaces_password(node).await)? == Some(true);
        }
        _ => {}
    }
    if was_password || node.role == Role::PasswordText {
        node.object.conceal();
    }
    node.concealed = node.object.is_concealed();
    Ok(())
}

/// Browsers repeat a visible field's text: Chromium in its children, Firefox in the names of what contains it.
pub async fn hide_echoes(tree: &mut Tree) -> Result<()> {
    for (at, field) in tree.nodes.iter().enumerate().filter(|(_, node)| node.is_secret()) {
        let inside = tree.in_order(field.children.iter().copied()).map(|inner| &tree.nodes[inner]);
        inside.filter(|inner| inner.kind() == Kind::Content).for_each(|inner| inner.object.conceal());
        if field.role != Role::PasswordText && field.interfaces.text {
            let text = optional(field.object.text(0, -1).await)?.unwrap_or_default();
            let around = tree
                .ancestors(at)
                .map(|outer| &tree.nodes[outer])
                .filter(|outer| !matches!(outer.role, Role::Frame | Role::Dialog));
            let repeats = |outer: &&Node| !text.trim().is_empty() && outer.name.contains(text.trim());
            around.filter(repeats).for_each(|outer| outer.object.conceal());
        }
    }
    if tree.nodes.first().is_some_and(|root| !root.object.application.secrets.lock().fields.is_empty()) {
        tree.nodes.iter_mut().for_each(silence_if_echo);
    }
    Ok(())
}

pub fn silence_if_echo(node: &mut Node) {
    if !node.is_secret() && node.object.is_concealed() {
        (node.name, node.value) = Default::default();
    }
}

/// GTK 4's role does not say whether an entry's text is hidden, but it gives single characters as they are drawn.
/// None for an empty one.
async fn shows_dots(node: &Node) -> Result<Option<bool>> {
    if !node.interfaces.text || node.has(State::MultiLine) {
        return Ok(None);
    }
    let characters = optional(tokio::try_join!(node.object.drawn_character(0), node.object.text(0, 1)))?;
    Ok(characters
        .filter(|(drawn, _)| !drawn.is_empty())
        .map(|(drawn, real)| real.is_empty() || !drawn.starts_with(&real)))
}

/// To reveal a password, Firefox and many pages put another field in its place.
async fn is_or_replaces_password(node: &Node) -> Result<bool> {
    let (secrets, is_password) = (&node.object.application.secrets, node.role == Role::PasswordText);
    if !is_password && secrets.lock().families.is_empty() {
        return Ok(false);
    }
    let Some(parent) = node.object.parent().await? else { return Ok(is_password) };
    if !is_password && !secrets.lock().families.contains_key(&parent.path) {
        return Ok(false);
    }
    let family: Vec<_> = parent.children().await?.into_iter().map(|child| child.path).collect();
    let mut secrets = secrets.lock();
    let earlier = secrets.families.get(&parent.path).map_or(&[][..], Vec::as_slice);
    let has_lost_one = earlier.iter().any(|child| secrets.fields.contains(child) && !family.contains(child));
    let is_secret = is_password || (has_lost_one && !earlier.contains(&node.object.path));
    if is_secret {
        secrets.families.insert(parent.path, family);
    }
    Ok(is_secret)
}
