//! Reading a window for the sake of a selector.
//!
//! Reading an element whole takes six calls, which for a web page of 20,000 is many seconds. So in long lists
//! and pages only names are asked for, and only the elements whose names fit are read, with their rows.

use std::collections::{HashMap, HashSet};

use atspi::{Role, State};
use model::Result;

use crate::details::{cell_position, is_cut};
use crate::object::optional;
use crate::read::pipelined;
use crate::{Kind, Node, Object, Presence, Scope, Selector, Toolkit, Tree, read, read_node, read_part};

/// More than are ever listed as matches or candidates.
const MOST_READ: usize = 24;
/// Their words are in their text, and they have no name.
const PROSE: [Role; 5] =
    [Role::Paragraph, Role::Section, Role::BlockQuote, Role::DescriptionValue, Role::Caption];

/// A tree with every element that `selector` could choose. With `controls_first`, plain text is not searched
/// once a control has been found.
pub async fn search(roots: &[Object], selector: &Selector, controls_first: bool) -> Result<Tree> {
    let mut tree = read(roots, Scope::Search).await?;
    if let Some(words) = selector.words().filter(|_| !controls_first) {
        for field in tree.nodes.iter_mut().filter(|node| is_cut(node)) {
            let whole = optional(field.object.text(0, -1).await)?.unwrap_or_default();
            // What is shown of the field is then the line that matches.
            let wanted = words.to_lowercase();
            if let Some(line) = whole.lines().find(|line| line.to_lowercase().contains(&wanted)) {
                field.value = Some(line.into());
            }
        }
    }
    for at in 0..tree.nodes.len() {
        if tree.nodes[at].unread > 0 {
            add_cell(&mut tree, at, selector.words().unwrap_or_default()).await?;
        } else if tree.nodes[at].sparse
            && tree.in_order([at].into_iter()).any(|below| tree.nodes[below].out_of_view > 0)
        {
            let is_control = |role| Kind::of(role).is_interactive() && role != Role::TableCell;
            let control_found = |tree: &Tree| {
                let mut best = selector.best(tree).into_iter().map(|best| &tree.nodes[best]);
                best.find(|node| controls_first && is_control(node.role) && selector.is_whole_match(node))
                    .map(|node| node.role)
            };
            // With one in view, all that is left to learn is whether it has a twin.
            let twin = control_found(&tree);
            add_matches(&mut tree, at, selector, |role| twin.map_or(is_control(role), |twin| role == twin))
                .await?;
            if control_found(&tree).is_none() && !selector.for_value {
                add_matches(&mut tree, at, selector, |role| !is_control(role)).await?;
            }
        }
    }
    Ok(tree)
}

/// Adds the cell that `address` (such as `B7`) names, to a table too large to have been read.
async fn add_cell(tree: &mut Tree, at: usize, address: &str) -> Result<()> {
    let table = &tree.nodes[at];
    if let Some((row, column)) = cell_position(address).filter(|_| table.interfaces.table)
        && let Some(cell) = optional(table.object.cell(row, column).await)?.flatten()
    {
        let cell = read_node(&cell).await?;
        if table.children.iter().all(|&known| tree.nodes[known].name != cell.name) {
            tree.add(Some(at), cell);
        }
    }
    Ok(())
}

/// What the elements below `top` that have one of these roles are called.
async fn labels_below(top: &Node, roles: Vec<Role>, wants_words: bool) -> Result<Vec<(Object, String)>> {
    let toolkit = top.object.application.toolkit().await?;
    let says_nothing_new = |role: &Role| {
        // Chromium has all words on leaves; their ancestors only repeat them.
        wants_words
            && (*role == Role::TableRow
                || (toolkit == Toolkit::Chromium && (*role == Role::TableCell || PROSE.contains(role))))
    };
    let (prose, named): (Vec<_>, Vec<_>) =
        roles.iter().copied().filter(|role| !says_nothing_new(role)).partition(|role| PROSE.contains(role));
    let (named, prose) =
        match optional(tokio::try_join!(top.object.descendants(&named), top.object.descendants(&prose)))? {
            Some(found) => found,
            None if roles.contains(&Role::TableCell) || roles.len() == 1 => return names_of_rows(top).await,
            None => Default::default(),
        };
    let all =
        named.into_iter().map(|object| (object, false)).chain(prose.into_iter().map(|object| (object, true)));
    let ask = async |(object, is_prose): (Object, bool)| {
        let label = match (wants_words, is_prose) {
            (false, _) => None,
            (true, true) => optional(object.text(0, -1).await)?,
            (true, false) => optional(object.name().await)?,
        };
        Ok((object, label.unwrap_or_default()))
    };
    pipelined(all.map(ask).collect()).await
}

/// For Qt, which cannot search. A row without a name of its own has its words further in.
async fn names_of_rows(list: &Node) -> Result<Vec<(Object, String)>> {
    const DEEPEST_ROW: usize = 4;
    let (mut level, mut labels) = (list.object.many_children().await?, Vec::new());
    for _ in 0..DEEPEST_ROW {
        let ask = async |object: Object| {
            let name = optional(object.name().await)?.unwrap_or_default();
            let inner = if name.is_empty() && !list.interfaces.table {
                optional(object.children().await)?
            } else {
                None
            };
            Ok(((object, name), inner.unwrap_or_default()))
        };
        for (label, inner) in pipelined(std::mem::take(&mut level).into_iter().map(ask).collect()).await? {
            labels.push(label);
            level.extend(inner);
        }
    }
    Ok(labels)
}

async fn add_matches(
    tree: &mut Tree,
    top: usize,
    selector: &Selector,
    is_wanted: impl Fn(Role) -> bool,
) -> Result<()> {
    let roles: Vec<_> =
        crate::roles::all().filter(|role| is_wanted(*role) && selector.allows(*role)).collect();
    let fields: Vec<_> = roles
        .iter()
        .copied()
        .filter(|role| Kind::of(*role) == Kind::Field || *role == Role::ComboBox)
        .collect();
    let mut labels = labels_below(&tree.nodes[top], roles, selector.words().is_some()).await?;
    // A field may be known by its label or by what it holds, and a page has few.
    let fields = optional(tree.nodes[top].object.descendants(&fields).await)?.unwrap_or_default();
    for field in pipelined(fields.iter().map(async |field| optional(read_node(field).await)).collect())
        .await?
        .into_iter()
        .flatten()
    {
        labels.extend(field.value.into_iter().chain([field.name]).map(|words| (field.object.clone(), words)));
    }
    let mut known: HashMap<_, _> =
        tree.nodes.iter().enumerate().map(|(at, node)| (node.object.clone(), at)).collect();
    let mut found = selector.by_label(labels);
    let mut seen = HashSet::new();
    found.retain(|object| !known.contains_key(object) && seen.insert(object.clone()));
    let states =
        pipelined(found.iter().map(async |object| optional(object.states().await)).collect()).await?;
    let is_qt = tree.nodes[top].object.application.toolkit().await? == Toolkit::Qt;
    let may_fit = |states: &atspi::StateSet| {
        (is_qt || states.contains(State::Visible)) && selector.allows_states(*states)
    };
    let found: Vec<_> =
        found.into_iter().zip(states).filter(|(_, states)| states.as_ref().is_some_and(may_fit)).collect();

    tree.unread_matches += found.len().saturating_sub(MOST_READ);
    for (object, _) in found.into_iter().take(MOST_READ) {
        if !known.contains_key(&object) {
            let start = tree.nodes.len();
            optional(add_with_row(tree, top, &known, object).await)?;
            known.extend((start..).zip(&tree.nodes[start..]).map(|(at, node)| (node.object.clone(), at)));
        }
    }
    Ok(())
}

async fn add_with_row(
    tree: &mut Tree,
    top: usize,
    known: &HashMap<Object, usize>,
    found: Object,
) -> Result<()> {
    let (mut row, mut outermost, mut anchor) = (None, found.clone(), top);
    for _ in 0..50 {
        let (role, parent) = tokio::try_join!(outermost.role(), outermost.parent())?;
        row = row
            .or(matches!(role, Role::TableRow | Role::ListItem | Role::TreeItem).then(|| outermost.clone()));
        let Some(parent) = parent else { break };
        if let Some(&at) = known.get(&parent) {
            anchor = at;
            break;
        }
        outermost = parent;
    }
    let (table, columns) = (tree.nodes[anchor].object.clone(), tree.nodes[anchor].columns);
    if row.is_some() || columns == 0 {
        tree.graft(anchor, read_part(&row.unwrap_or(found)).await?);
        return Ok(());
    }
    // This table has no rows of its own, so one is made for the cells.
    let first = usize::try_from(outermost.index_in_parent().await?).unwrap_or(0) / columns * columns;
    let made = Node {
        presence: Presence::ScrolledAway,
        ..Node::new(table.clone(), Role::TableRow, "", Default::default())
    };
    let made = tree.add(Some(anchor), made);
    for place in first..first + columns.min(50) {
        if let Some(cell) = table.child(place).await? {
            tree.graft(made, read_part(&cell).await?);
        }
    }
    Ok(())
}
