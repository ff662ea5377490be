//! What takes further calls to learn about an element: its text or value, and a name if it has none.

use atspi::{Role, State};
use model::Result;

use crate::object::optional;
use crate::read::pipelined;
use crate::{Kind, Node, Object, Tree, secrecy};

/// How much of a text is read with the tree.
const TEXT_START: i32 = 2000;
/// Stands in an element's text for each of its children.
pub const EMBEDDED_OBJECT: char = '\u{fffc}';

pub async fn fill_all(tree: &mut Tree) -> Result<()> {
    // Chromium repeats an element's text in children; Firefox has it only in the element.
    let is_text_leaf = |&at: &usize| tree.nodes[at].role == Role::Static;
    let own_text: Vec<_> = tree.nodes.iter().map(|node| !node.children.iter().any(is_text_leaf)).collect();
    let wanting = tree
        .nodes
        .iter_mut()
        .zip(own_text)
        .filter(|(node, own)| node.kind() == Kind::Field || lacks_name(node) || has_value(node, *own));
    pipelined(wanting.map(|(node, own_text)| fill(node, own_text)).collect()).await?;

    secrecy::hide_echoes(tree).await?;

    for at in 0..tree.nodes.len() {
        let node = &tree.nodes[at];
        let below = || tree.in_order(node.children.iter().copied()).map(|below| &tree.nodes[below]);
        let roles = || node.children.iter().map(|&child| tree.nodes[child].role);
        match node.role {
            _ if node.value.as_ref().is_some_and(|text| text.contains(EMBEDDED_OBJECT)) => {
                let text = node.value.as_deref().unwrap_or_default();
                let inserts =
                    node.children.iter().map(|&child| tree.nodes[child].label()).chain(std::iter::repeat(""));
                tree.nodes[at].value =
                    Some(text.split(EMBEDDED_OBJECT).zip(inserts).flat_map(<[_; 2]>::from).collect());
            }
            Role::ComboBox if node.value.is_none() => {
                let chosen = below().find(|item| item.has(State::Selected)).map(|item| item.name.clone());
                tree.nodes[at].value = chosen;
            }
            Role::Table | Role::TreeTable | Role::Tree
                if node.unread == 0 && roles().any(|role| role == Role::TableCell) =>
            {
                let has_row_headers =
                    roles().any(|role| matches!(role, Role::TableRowHeader | Role::RowHeader));
                let columns =
                    optional(node.object.column_count().await)?.unwrap_or(0) + usize::from(has_row_headers);
                let (cells, is_whole) = (node.children.clone(), node.out_of_view == 0);
                let place = async |(place, &cell): (usize, &usize)| {
                    if is_whole {
                        Ok(Some(place))
                    } else {
                        Ok(optional(tree.nodes[cell].object.index_in_parent().await)?
                            .and_then(|place| usize::try_from(place).ok()))
                    }
                };
                let places = pipelined(cells.iter().enumerate().map(place).collect()).await?;
                for (cell, place) in cells.into_iter().zip(places) {
                    let cell = &mut tree.nodes[cell];
                    cell.table_row = place
                        .and_then(|place| place.checked_div(columns))
                        .filter(|_| cell.role == Role::TableCell);
                }
                tree.nodes[at].columns = columns;
            }
            // Such as a list's item, whose words are on a label inside it.
            _ if node.label().is_empty() && node.kind() == Kind::Control && node.role != Role::TableCell => {
                let label =
                    below().take(8).find(|below| below.role == Role::Label && !below.label().is_empty());
                tree.nodes[at].value = label.map(|label| label.label().into());
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether the node may have only the start of its text.
pub fn is_cut(node: &Node) -> bool {
    node.kind() == Kind::Field
        && node.value.as_ref().is_some_and(|text| text.len() >= TEXT_START as usize / 2)
}

fn lacks_name(node: &Node) -> bool {
    let is_row = matches!(node.role, Role::TableCell | Role::ListItem | Role::TreeItem);
    node.name.is_empty() && node.kind().is_interactive() && !is_row
}

fn has_value(node: &Node, own_text: bool) -> bool {
    match node.kind() {
        _ if node.is_secret() => false,
        Kind::Field => node.interfaces.text,
        Kind::Gauge => node.interfaces.value || node.interfaces.text,
        _ if node.role == Role::ComboBox => true,
        // A spreadsheet's cell is named by its address.
        _ if node.role == Role::TableCell && cell_position(&node.name).is_some() => node.interfaces.text,
        _ => node.interfaces.text && node.name.is_empty() && own_text,
    }
}

pub async fn fill(node: &mut Node, own_text: bool) -> Result<()> {
    secrecy::examine(node).await?;
    if has_value(node, own_text) {
        node.value = optional(value(node).await)?.flatten();
    }
    if lacks_name(node) {
        node.name = borrowed_name(node).await?.unwrap_or_default();
    }
    secrecy::silence_if_echo(node);
    Ok(())
}

async fn value(node: &Node) -> Result<Option<String>> {
    let object = &node.object;
    if node.kind() == Kind::Gauge && node.interfaces.value {
        // Through f32, which drops the noise that toolkits' arithmetic leaves.
        let number = object.value().await?;
        return Ok(Some(if number.fract() == 0.0 {
            number.to_string()
        } else {
            (number as f32).to_string()
        }));
    }
    if node.role == Role::ComboBox
        && let Some(chosen) = chosen_item(node).await?
    {
        return chosen.name().await.map(Some);
    }
    if !node.interfaces.text {
        return Ok(None);
    }
    let end = if node.kind() == Kind::Field { object.character_count().await?.min(TEXT_START) } else { -1 };
    let text = if end == 0 { String::new() } else { object.text(0, end).await? };
    let text = if node.kind() == Kind::Field { text } else { text.trim().into() };
    Ok(Some(text).filter(|text| {
        !text.is_empty()
            && (node.kind() == Kind::Field
                || text.contains(|c: char| c != EMBEDDED_OBJECT && !c.is_whitespace()))
    }))
}

/// In browsers it is the list inside a drop-down that knows.
async fn chosen_item(combo: &Node) -> Result<Option<Object>> {
    if combo.interfaces.selection
        && let Some(chosen) = optional(combo.object.selected_child().await)?.flatten()
    {
        return Ok(Some(chosen));
    }
    match combo.object.child(0).await? {
        Some(list) if list.role().await? == Role::Menu => {
            Ok(optional(list.selected_child().await)?.flatten())
        }
        _ => Ok(None),
    }
}

async fn borrowed_name(node: &Node) -> Result<Option<String>> {
    let object = &node.object;
    let label = async {
        match object.labelled_by().await? {
            Some(label) => label.name().await,
            None => Ok(String::new()),
        }
    };
    let placeholder = async {
        let mut attributes =
            if node.kind() == Kind::Field { object.attributes().await? } else { Default::default() };
        Ok(attributes.remove("placeholder-text").or(attributes.remove("placeholder")).unwrap_or_default())
    };
    let (label, placeholder, description) = tokio::join!(label, placeholder, object.description());
    let names = [optional(label)?, optional(placeholder)?, optional(description)?];
    Ok(names
        .into_iter()
        .flatten()
        .map(|name| name.trim().to_owned())
        .find(|name| !name.is_empty() && !name.starts_with("Gtk")))
}

/// The row and column, from 0, of an address such as `B7`.
pub fn cell_position(address: &str) -> Option<(i32, i32)> {
    let (letters, digits) = address.split_at(address.find(|c: char| c.is_ascii_digit())?);
    let is_column =
        (1..=3).contains(&letters.len()) && letters.bytes().all(|byte| byte.is_ascii_alphabetic());
    let row = digits.parse::<i32>().ok().filter(|row| *row > 0 && is_column)?;
    let column =
        letters.to_ascii_uppercase().bytes().fold(0, |column, letter| column * 26 + i32::from(letter - b'@'));
    Some((row - 1, column - 1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_count_columns_in_letters() {
        let positions = ["A1", "b7", "AA10", "A0", "7", "Item3", "é1"].map(super::cell_position);
        assert_eq!(positions, [Some((0, 0)), Some((6, 1)), Some((9, 26)), None, None, None, None]);
    }
}
