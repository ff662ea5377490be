//! `set_value`: one tool for whatever holds a value, whichever toolkit draws it.

mod choice;
mod date;
mod file;
pub mod text;

use accessibility::{Kind, Node, Role, State, read_node};
use model::Button;

use super::elements::{AT_SPI, click_action, invoke};
use super::prelude::*;

/// Long, since a value that is only late must not be reported as refused.
const ARRIVAL: std::time::Duration = std::time::Duration::from_secs(4);

/// Set a field, check box, slider, drop-down or date (2025-12-31), and read it back. An absolute path sets an
/// upload button, or a file dialog named as the window.
#[derive(Deserialize, JsonSchema)]
pub struct SetValue {
    #[schemars(length(max = 1_000_000))]
    value: String,
    #[serde(flatten)]
    element: ElementTarget,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for SetValue {
    const NAME: &str = "set_value";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        if self.value.contains('\0') {
            bail!(InvalidArgument, "value has a NUL character, which no field can hold");
        }
        if self.value.starts_with('/') && self.window.is_given() {
            self.element.check()
        } else {
            self.element.require()
        }
    }

    /// Where a toolkit takes a value only from the keyboard or pointer, the focus is borrowed and given back.
    async fn run(&self, call: &Call) -> Result<Reply> {
        let earlier = call.focused_window().await?;
        let reply = self.set(call).await;
        let (now, subject) = (
            call.focused_window().await?.map(|window| window.id),
            call.subject.borrow().as_ref().map(|window| window.id),
        );
        let lender = earlier.filter(|earlier| now == subject && now != Some(earlier.id));
        // The window that a dialog blocks cannot have it back.
        if let Some(lender) = lender
            && call.require_unblocked(&lender).await.is_ok()
            && call.activate(&lender).await.is_ok()
        {
            return Ok(reply?.with("borrowed_focus", true));
        }
        reply
    }
}

impl SetValue {
    async fn set(&self, call: &Call) -> Result<Reply> {
        if !self.element.is_given() {
            return file::enter_path(call, &self.window.resolve(call).await?, &self.value).await;
        }
        let element = self.element.to_fill(call, &self.window).await?;
        let (node, value) = (&element.node, self.value.as_str());
        match node.kind() {
            _ if node.role == Role::ComboBox => choice::set(call, element, value).await,
            _ if node.role == Role::DateEditor => date::set(call, element, value).await,
            _ if matches!(node.role, Role::FileChooser | Role::Dialog) => {
                file::enter_path(call, &element.window, value).await
            }
            _ if node.role == Role::Button && value.starts_with('/') => {
                file::upload(call, element, value).await
            }
            Kind::Switch => set_switch(call, element, value).await,
            Kind::Gauge if node.interfaces.value => set_number(call, element, value).await,
            _ if node.has(State::Editable) => text::set(call, element, value).await,
            Kind::Field => bail!(NotActionable, "{} cannot be edited", element.line()),
            _ => bail!(Unsupported, "{} holds no value; use click or type_text", element.line()),
        }
    }
}

/// The reply once `holds` is true of the element, or the error that says what it has instead.
async fn confirm(
    call: &Call,
    route: &str,
    mut element: Element,
    holds: impl AsyncFn(&Node) -> Result<bool>,
) -> Result<Reply> {
    call.all_sent();
    let arrived = until(ARRIVAL, async || {
        element.node = read_node(&element.node.object).await?;
        holds(&element.node).await
    });
    if !arrived.await? {
        bail!(NotApplied, "the application did not keep that value; the element is {}", element.line());
    }
    element.node = read_node(&element.node.object).await.unwrap_or(element.node);
    Ok(Reply::acted(route, !element.node.is_secret()).with("element", element.line()))
}

async fn set_switch(call: &Call, element: Element, value: &str) -> Result<Reply> {
    let on = match value.trim().to_lowercase().as_str() {
        "true" | "on" | "yes" | "1" | "checked" => true,
        "false" | "off" | "no" | "0" | "unchecked" => false,
        _ => bail!(InvalidArgument, "the value of a {} is true or false", element.node.role),
    };
    if element.node.is_on() == on && !element.node.has(State::Indeterminate) {
        return Ok(Reply::acted(AT_SPI, true).with("element", element.line()));
    }
    if !on && matches!(element.node.role, Role::RadioButton | Role::RadioMenuItem) {
        bail!(InvalidArgument, "a radio button is switched off by setting another of its group");
    }
    let route = press(call, &element).await?;
    confirm(call, route, element, async |now| Ok(now.is_on() == on)).await
}

/// Clicks an element by its own action, or else with the pointer. Returns the route.
async fn press(call: &Call, element: &Element) -> Result<&'static str> {
    match click_action(element).await? {
        Some(action) => invoke(call, element, action).await,
        None => {
            call.click_at(call.reachable_part(element).await?.center(), Button::Left, 1).await?;
            Ok(call.pointer()?.route())
        }
    }
}

async fn set_number(call: &Call, element: Element, value: &str) -> Result<Reply> {
    let Some(number) = value.trim().parse::<f64>().ok().filter(|number| number.is_finite()) else {
        bail!(InvalidArgument, "the value of a {} is a number, such as 12.5", element.node.role);
    };
    if let Ok(range) = element.node.object.range().await
        && range.minimum < range.maximum
        && !(range.minimum..=range.maximum).contains(&number)
    {
        bail!(InvalidArgument, "{} goes from {} to {}", element.line(), range.minimum, range.maximum);
    }
    call.sending();
    element.node.object.set_value(number).await?;
    confirm(call, AT_SPI, element, async |now| {
        Ok((now.object.value().await? - number).abs() <= number.abs() * 1e-6)
    })
    .await
}
