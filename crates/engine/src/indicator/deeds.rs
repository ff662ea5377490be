//! What the indicator is told of an action. Text that is typed, whole or key by key, is never part of it.

use std::time::Duration;

use model::indicator::Order;
use model::{Keysym, Point, PointerEvent, Result, shortened};

use super::helper::Task;
use crate::call::Call;
use crate::safety::may_be_shown;
use crate::target::{Element, topmost_at};

const LONGEST_NAME: usize = 28;
const MOST_KEYS: usize = 6;
/// The application has the action to deal with first.
const BEFORE_LOCATING: Duration = Duration::from_millis(40);

impl Call {
    pub fn show_action(&self) {
        let indicator = &self.engine.indicator;
        if self.lease.borrow().is_none() {
            return;
        }
        indicator.locating.take();
        if !super::is_wanted(&self.engine, &self.settings) {
            return indicator.dismiss();
        }
        indicator.start(&self.engine);
        let name = self.caller.name.replace(char::is_control, " ");
        let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("An agent");
        indicator.tell(Order::Begin { agent: self.caller.id.clone(), name: shortened(name, LONGEST_NAME) });
    }

    pub fn show_end(&self) {
        if !self.guards.is_persons.get() {
            self.engine.indicator.tell(Order::End);
        }
    }

    /// Positions are in the compositor's coordinates.
    pub fn show_pointer(&self, events: &[PointerEvent]) {
        let indicator = &self.engine.indicator;
        if self.guards.is_persons.get() {
            return;
        }
        if let Some(&PointerEvent::Move(Point { x, y })) = events.last() {
            indicator.tell(Order::Point { x, y });
        }
        if events.iter().any(|event| matches!(event, PointerEvent::Button { down: true, .. })) {
            indicator.tell(Order::Click);
        }
    }

    pub fn show_chord(&self, symbols: &[Keysym]) {
        self.engine.indicator.tell(keycaps(symbols).map_or(Order::Typing, Order::Keys));
    }

    pub fn show_typing(&self) {
        self.engine.indicator.tell(Order::Typing);
    }

    /// An element's own action needs no position, so that is found out afterwards and beside the call.
    pub fn show_click_on(&self, element: &Element) {
        let indicator = &self.engine.indicator;
        if indicator.running.borrow().is_none() || element.window.bounds.is_none() {
            return;
        }
        let (call, element) = (self.beside(), element.clone());
        indicator.locating.set(Some(Task::spawn(async move {
            tokio::time::sleep(BEFORE_LOCATING).await;
            if let Ok(Some(Point { x, y })) = call.visible_centre(&element).await {
                call.engine.indicator.tell(Order::Point { x, y });
                call.engine.indicator.tell(Order::Click);
            }
        })));
    }

    async fn visible_centre(&self, element: &Element) -> Result<Option<Point>> {
        let shown = self.shown_part(element, &self.surroundings(element).await?).await?;
        let (windows, monitors) = tokio::try_join!(self.windows(), self.monitors())?;
        let is_in_front =
            |at: &Point| topmost_at(&windows, *at).is_some_and(|top| top.id == element.window.id);
        Ok(shown.map(|shown| shown.center()).filter(is_in_front).map(|at| monitors.to_compositor(at)))
    }
}

/// Nothing if the chord could be a part of some text.
fn keycaps(symbols: &[Keysym]) -> Option<Vec<String>> {
    may_be_shown(symbols).then(|| symbols.iter().take(MOST_KEYS).map(|symbol| label(*symbol)).collect())
}

fn modifier_label(symbol: Keysym) -> Option<&'static str> {
    Some(match symbol {
        Keysym::Control_L | Keysym::Control_R => "Ctrl",
        Keysym::Alt_L | Keysym::Alt_R => "Alt",
        Keysym::Super_L | Keysym::Super_R => "Super",
        Keysym::Shift_L | Keysym::Shift_R => "Shift",
        Keysym::ISO_Level3_Shift => "AltGr",
        _ => return None,
    })
}

fn label(symbol: Keysym) -> String {
    let name = match (symbol, symbol.key_char()) {
        (Keysym::Page_Up, _) => "Page Up",
        (Keysym::Page_Down, _) => "Page Down",
        (Keysym::space, _) => "Space",
        (_, Some(character)) if !character.is_control() => return character.to_uppercase().collect(),
        _ => modifier_label(symbol).or(symbol.name()).unwrap_or("?"),
    };
    name.rsplit("XK_").next().unwrap_or(name).replace('_', " ")
}

#[cfg(test)]
mod tests {
    use model::Chord;

    use super::*;

    fn shown(chord: &str) -> Option<String> {
        keycaps(&chord.parse::<Chord>().unwrap().0).map(|labels| labels.join("+"))
    }

    #[test]
    fn only_commands_and_named_keys_are_shown() {
        for chord in ["Ctrl+L", "Ctrl+Shift+T", "Alt+F4", "Super+Space", "Return", "Shift+Tab", "Page Down"] {
            assert_eq!(shown(chord).as_deref(), Some(chord));
        }
        assert_eq!(shown("Shift+a"), None);
    }
}
