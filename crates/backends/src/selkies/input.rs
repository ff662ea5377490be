//! Input through pixelflux, which takes whole clicks, chords and texts rather than events.
//!
//! So a keycode here is the keysym itself, modifiers are kept until a key or click needs them, and nothing
//! but the left button can be held.

use std::sync::Arc;

use async_trait::async_trait;
use model::{
    Button, KeyEvent, Keyboard, Keycode, Keysym, Outputs, Pointer, PointerEvent, Result, Route, Stroke, bail,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use xkbcommon::xkb;

use super::Pixelflux;

pub struct Input {
    server: Pixelflux,
    outputs: Arc<dyn Outputs>,
    modifiers: Mutex<Vec<Keysym>>,
}

fn name_of(symbol: Keysym) -> String {
    match symbol {
        Keysym::Control_L | Keysym::Control_R => "ctrl".into(),
        Keysym::Shift_L | Keysym::Shift_R => "shift".into(),
        Keysym::Alt_L | Keysym::Alt_R => "alt".into(),
        Keysym::Super_L | Keysym::Super_R => "super".into(),
        _ => xkb::keysym_get_name(symbol),
    }
}

impl Input {
    pub fn new(server: Pixelflux, outputs: Arc<dyn Outputs>) -> Self {
        Self { server, outputs, modifiers: Mutex::default() }
    }

    fn actions_for_keys(&self, events: &[KeyEvent]) -> Vec<Value> {
        let mut modifiers = self.modifiers.lock();
        let mut actions = Vec::<Value>::new();
        for (at, event) in events.iter().enumerate() {
            let symbol = Keysym::new(event.key.0);
            // A modifier that is let go at once is the chord's key, as in "super" or "alt+shift".
            let is_tapped = events.get(at + 1).is_some_and(|next| next.key == event.key && !next.down);
            if symbol.is_modifier_key() && !is_tapped {
                modifiers.retain(|held| *held != symbol);
                modifiers.extend(event.down.then_some(symbol));
            } else if event.down {
                let character = symbol.key_char().filter(|c| !c.is_control() && modifiers.is_empty());
                match (
                    character,
                    actions.last_mut().filter(|last| last["action"] == "type").map(|last| &mut last["text"]),
                ) {
                    (Some(character), Some(Value::String(text))) => text.push(character),
                    (Some(character), _) => actions.push(json!({"action": "type", "text": character})),
                    (None, _) => {
                        let names: Vec<_> = modifiers.iter().copied().chain([symbol]).map(name_of).collect();
                        actions.push(json!({"action": "key", "text": names.join("+")}));
                    }
                }
            }
        }
        actions
    }

    async fn actions_for_pointer(&self, event: PointerEvent) -> Result<Vec<Value>> {
        let modifier = match self.modifiers.lock()[..] {
            [] => None,
            [only] => Some(name_of(only)),
            _ => bail!(Unsupported, "pixelflux holds one modifier at most with the pointer"),
        };
        let action = match event {
            PointerEvent::Move(point) => {
                let [output] = &self.outputs.outputs().await?[..] else {
                    bail!(
                        Unsupported,
                        "pixelflux's pointer reaches a single monitor, and this desktop has more"
                    );
                };
                let (x, y) = (point.x - f64::from(output.bounds.x), point.y - f64::from(output.bounds.y));
                json!({"action": "mouse_move", "coordinate": [x * output.scale, y * output.scale]})
            }
            PointerEvent::Button { button: Button::Left, down } if modifier.is_none() => {
                json!({"action": if down { "left_mouse_down" } else { "left_mouse_up" }})
            }
            PointerEvent::Button { down: false, .. } => return Ok(Vec::new()),
            PointerEvent::Button { button, .. } => {
                let action = match button {
                    Button::Left => "left_click",
                    Button::Right => "right_click",
                    Button::Middle => "middle_click",
                    Button::Back | Button::Forward => bail!(Unsupported, "pixelflux has no side buttons"),
                };
                json!({"action": action, "text": modifier})
            }
            PointerEvent::Scroll { dx, dy } => {
                let turns = [("left", -dx), ("right", dx), ("up", -dy), ("down", dy)].into_iter();
                let scroll = |(way, notches)| json!({"action": "scroll", "scroll_direction": way, "scroll_amount": notches, "text": modifier});
                return Ok(turns.filter(|(_, notches)| *notches > 0).map(scroll).collect());
            }
        };
        Ok(vec![action])
    }

    async fn perform(&self, actions: Vec<Value>) -> Result<()> {
        for action in actions {
            self.server.ask(action).await?;
        }
        Ok(())
    }
}

impl Route for Input {
    fn route(&self) -> &'static str {
        self.server.route()
    }

    fn is_connected(&self) -> bool {
        self.outputs.is_connected()
    }
}

#[async_trait]
impl Keyboard for Input {
    async fn prepare(&self, symbols: &[Keysym]) -> Result<Vec<Stroke>> {
        Ok(symbols.iter().map(|symbol| Stroke { key: Keycode(symbol.raw()), holding: Vec::new() }).collect())
    }

    async fn send(&self, events: &[KeyEvent]) -> Result<()> {
        self.perform(self.actions_for_keys(events)).await
    }
}

#[async_trait]
impl Pointer for Input {
    async fn send(&self, events: &[PointerEvent]) -> Result<()> {
        for event in events {
            self.perform(self.actions_for_pointer(*event).await?).await?;
        }
        Ok(())
    }
}
