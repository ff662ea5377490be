//! Replacing a field's text.

use accessibility::{Node, Role, State, Toolkit};
use model::Keysym;

use super::confirm;
use crate::input::{Pasting, Text, Typing};
use crate::tools::elements::AT_SPI;
use crate::tools::prelude::*;

/// GTK 3 ignores Enter until 150 ms after the last change to the path.
const CHOOSER_DELAY: std::time::Duration = std::time::Duration::from_millis(250);

pub async fn set(call: &Call, element: Element, value: &str) -> Result<Reply> {
    let holds = async |now: &Node| {
        let length = now.object.character_count().await? as usize;
        // A password can only be counted.
        if now.is_secret() {
            return Ok(length == value.chars().count() || length == value.encode_utf16().count());
        }
        Ok(value == if length == 0 { String::new() } else { now.object.text(0, length as i32).await? })
    };
    let toolkit = element.frame.application.toolkit().await?;
    // GTK 3's file chooser shows a path that is set for it, but acts only on one that was typed.
    let in_chooser = toolkit == Toolkit::Gtk3
        && call.ancestors(&element.node.object).await?.iter().any(|(_, role)| *role == Role::FileChooser);
    // Firefox accepts text for a page's field, and drops it.
    if element.node.interfaces.editable_text && toolkit != Toolkit::Gecko && !in_chooser {
        call.sending();
        element.node.object.set_text(value).await?;
        return confirm(call, AT_SPI, element, holds).await;
    }
    if value.contains('\t') || (value.contains(['\n', '\r']) && !element.node.has(State::MultiLine)) {
        bail!(
            InvalidArgument,
            "this field is set by keys, where a tab or a newline would leave it or submit its form"
        );
    }
    let text = Text::new(value)?;
    let clipboard = if element.node.is_secret() { Pasting::Never } else { Pasting::IfNeeded };
    clipboard.check(call, Some(&element.window), &text).await?;
    let window = &call.focus_element(&element).await?;
    call.press_in(window, &[Keysym::Control_L, Keysym::a]).await?;
    let route = if value.is_empty() {
        call.press_in(window, &[Keysym::BackSpace]).await?;
        call.keyboard()?.route()
    } else {
        let route = Typing::run(call, Some(window), &text, clipboard).await?;
        // Drops what the field has suggested to complete it with.
        call.press_in(window, &[Keysym::Delete]).await?;
        route
    };
    if in_chooser {
        tokio::time::sleep(CHOOSER_DELAY).await;
    }
    confirm(call, route, element, holds).await
}
