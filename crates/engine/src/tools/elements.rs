//! An element's own actions.

use std::time::Duration;

use accessibility::{Kind, Presence, Role, State, Toolkit, read_node};

use super::prelude::*;

pub const AT_SPI: &str = "at-spi";
/// How long an application has to show a change in its tree. Browsers gather theirs for a moment.
pub const READ_BACK: Duration = Duration::from_millis(700);

/// The action that does what a click would, if there is one.
pub async fn click_action(element: &Element) -> Result<Option<usize>> {
    let node = &element.node;
    let names: &[&str] = match node.role {
        // Their actions stand for Enter or a double click; a click places the caret or selects.
        _ if node.kind() == Kind::Field => &[],
        Role::TableCell | Role::TreeItem | Role::ListItem
            if element.frame.application.toolkit().await? == Toolkit::Qt =>
        {
            &[]
        }
        Role::Static | Role::Label | Role::Canvas | Role::DrawingArea => &[],
        Role::PageTab | Role::RadioButton | Role::MenuItem => {
            &["click", "press", "toggle", "check", "select", "switch", "showmenu", "dodefault"]
        }
        Role::ComboBox => &["press", "open", "showmenu"],
        _ => &["click", "press", "toggle", "check", "uncheck", "jump", "showmenu"],
    };
    if names.is_empty() || !node.interfaces.action {
        return Ok(None);
    }
    let actions = node.object.actions().await?;
    Ok(names.iter().find_map(|name| actions.iter().position(|action| action.eq_ignore_ascii_case(name))))
}

/// Returns the route.
pub async fn invoke(call: &Call, element: &Element, action: usize) -> Result<&'static str> {
    if element.node.presence == Presence::ScrolledAway {
        // Only so that the result can be seen: the action works without.
        let _ = async { call.scroll_to(element, &call.surroundings(element).await?).await }.await;
    }
    call.sending();
    element.node.object.do_action(action).await?;
    // GTK 3 runs a button's handler within the action. An ellipsis promises a dialog, which may come later.
    let is_plain_button = matches!(element.node.role, Role::Button | Role::CheckBox | Role::RadioButton)
        && !element.node.name.ends_with(['…', '.']);
    call.is_handled_at_once
        .set(is_plain_button && element.frame.application.toolkit().await? == Toolkit::Gtk3);
    call.show_click_on(element);
    Ok(AT_SPI)
}

/// The reply for a click or an action. Only a change of state can be read back.
pub async fn read_back(call: &Call, route: &str, mut element: Element) -> Reply {
    call.all_sent();
    let before = element.node.clone();
    let state =
        |node: &accessibility::Node| (node.is_on(), node.has(State::Selected), node.has(State::Expanded));
    let stays_on = matches!(before.role, Role::RadioButton | Role::RadioMenuItem) && before.is_on();
    let is_stateful =
        before.kind() == Kind::Switch || (before.role == Role::PageTab && !before.has(State::Selected));
    let changed = if is_stateful && !stays_on {
        poll(READ_BACK, async || {
            Ok(Some(read_node(&before.object).await?).filter(|now| state(now) != state(&before)))
        })
        .await
    } else {
        Ok(None)
    };
    let changed = changed.unwrap_or_default();
    let verified = changed.is_some();
    element.node = changed.unwrap_or(before);
    Reply::acted(route, verified).with("element", element.line())
}

/// Run one of an element's own actions, without taking the focus.
#[derive(Deserialize, JsonSchema)]
pub struct PerformAction {
    /// Name or number; default its first.
    #[schemars(length(max = 200))]
    action: Option<String>,
    #[serde(flatten)]
    element: ElementTarget,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for PerformAction {
    const NAME: &str = "perform_action";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        self.element.require()
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let element = self.element.to_act_on(call, &self.window).await?;
        let actions =
            if element.node.interfaces.action { element.node.object.actions().await? } else { Vec::new() };
        let wanted = self.action.as_deref().map(str::trim);
        let named = actions
            .iter()
            .position(|action| wanted.is_some_and(|wanted| action.eq_ignore_ascii_case(wanted)));
        let numbered = wanted.and_then(|wanted| wanted.parse().ok());
        // Toolkits each have their own word for a click.
        let as_click = match wanted.map(str::to_lowercase).as_deref() {
            None => click_action(&element).await?.or(Some(0)),
            Some("click" | "press" | "toggle") => click_action(&element).await?,
            Some(_) => None,
        };
        let Some(action) = named.or(numbered).or(as_click).filter(|action| *action < actions.len()) else {
            return Err(error!(Unsupported, "{} has no such action", element.line()).with("actions", actions));
        };
        let route = invoke(call, &element, action).await?;
        Ok(read_back(call, route, element).await.with("action", actions[action].as_str()))
    }
}
