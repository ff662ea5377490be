//! Choosing from a drop-down.

use accessibility::{Node, Role, Selector, State, Toolkit, Tree};
use model::{Button, Keysym, Window};

use super::confirm;
use crate::tools::elements::AT_SPI;
use crate::tools::prelude::*;

fn is_item(node: &Node) -> bool {
    matches!(
        node.role,
        Role::MenuItem | Role::ListItem | Role::TableCell | Role::RadioMenuItem | Role::CheckMenuItem
    )
}

/// An item's words may be on a label inside it.
fn words_of(tree: &Tree, item: usize) -> &str {
    tree.in_order([item].into_iter())
        .map(|at| tree.nodes[at].label())
        .find(|label| !label.is_empty())
        .unwrap_or_default()
}

/// The one item called `value`. A part of a name is not enough to choose by.
fn item_named(tree: &Tree, items: &[usize], value: &str) -> Result<usize> {
    if let Some(exact) = items.iter().copied().find(|&item| words_of(tree, item) == value) {
        return Ok(exact);
    }
    let selector = Selector::new(None, Some(value), None, &[])?;
    let is_called =
        |&item: &usize| tree.in_order([item].into_iter()).any(|at| selector.is_whole_match(&tree.nodes[at]));
    items.iter().copied().find(is_called).ok_or_else(|| {
        let options: Value = items.iter().take(60).map(|&item| words_of(tree, item)).collect();
        error!(NotFound, "the drop-down has no item {}", quoted(value)).with("options", options)
    })
}

pub async fn set(call: &Call, element: Element, value: &str) -> Result<Reply> {
    let combo = element.node.object.clone();
    let toolkit = combo.application.toolkit().await?;
    let tree = accessibility::read_part(&combo).await?;
    let items: Vec<_> = tree.in_order(tree.roots()).filter(|&at| is_item(&tree.nodes[at])).collect();
    let entry = tree.nodes.iter().find(|node| node.has(State::Editable) && node.interfaces.text);
    let item = match (item_named(&tree, &items, value), entry) {
        (Err(_), Some(entry)) => {
            return super::text::set(call, Element { node: entry.clone(), ..element }, value).await;
        }
        (Err(error), None) if !items.is_empty() => return Err(error),
        (item, _) => item.ok(),
    };
    let (route, words) = match item.map(|at| (&tree.nodes[at], words_of(&tree, at).to_owned())) {
        Some((item, words)) if !item.is_enabled() => {
            bail!(NotActionable, "the item {} cannot be chosen now", quoted(&words))
        }
        Some((item, words)) if toolkit == Toolkit::Gtk3 && element.node.interfaces.selection => {
            let place = item.object.index_in_parent().await?;
            call.sending();
            combo.select_child(place).await?;
            (AT_SPI, words)
        }
        Some((item, words)) if toolkit == Toolkit::Chromium => {
            call.sending();
            item.object.do_action(0).await?;
            (AT_SPI, words)
        }
        Some((item, words)) if toolkit == Toolkit::Gecko => {
            let usable = items.iter().map(|&at| &tree.nodes[at]).filter(|other| other.is_enabled());
            let place = usable.take_while(|other| other.object != item.object).count();
            call.focus_element(&element).await?;
            by_keys(call, &element.window, place).await?;
            (call.keyboard()?.route(), words)
        }
        _ => from_open_list(call, &element, value).await?,
    };
    let shows_it = async |now: &Node| {
        let tree = accessibility::read_part(&now.object).await?;
        let outside_list = |&at: &usize| {
            !is_item(&tree.nodes[at]) && !tree.ancestors(at).any(|above| is_item(&tree.nodes[above]))
        };
        let says_it = |node: &Node| node.name == words || node.value.as_ref() == Some(&words);
        Ok(tree.in_order(tree.roots()).filter(outside_list).any(|at| says_it(&tree.nodes[at])))
    };
    Ok(confirm(call, route, element, shows_it).await?.with("value", words.as_str()))
}

/// In the open list, so that the page sees one change and not one for each item passed.
async fn by_keys(call: &Call, window: &Window, place: usize) -> Result<()> {
    // Not Alt+Down, which labwc keeps for itself.
    call.press_in(window, &[Keysym::space]).await?;
    call.mark_unsettled();
    call.settle().await?;
    for key in
        [Keysym::Home].into_iter().chain(std::iter::repeat_n(Keysym::Down, place)).chain([Keysym::Return])
    {
        call.press_in(window, &[key]).await?;
    }
    Ok(())
}

/// Opens the list and clicks the item, as a person would: Qt and GTK 4 commit a choice in no other way.
async fn from_open_list(call: &Call, element: &Element, value: &str) -> Result<(&'static str, String)> {
    let element = Element { window: call.focus_window(&element.window).await?, ..element.clone() };
    call.click_at(call.reachable_part(&element).await?.center(), Button::Left, 1).await?;
    call.mark_unsettled();
    call.settle().await?;
    let chosen = async {
        let tree = accessibility::read_part(&element.node.object).await?;
        let items: Vec<_> = tree.in_order(tree.roots()).filter(|&at| is_item(&tree.nodes[at])).collect();
        let at = item_named(&tree, &items, value)?;
        let item = Element { node: tree.nodes[at].clone(), ..element.clone() };
        call.click_at(call.reachable_part(&item).await?.center(), Button::Left, 1).await?;
        Ok((call.pointer()?.route(), words_of(&tree, at).to_owned()))
    };
    let chosen = chosen.await;
    if chosen.is_err() {
        call.press_in(&element.window, &[Keysym::Escape]).await?;
    }
    chosen
}
