//! The keyboard focus within a window.

use std::time::Duration;

use accessibility::{Kind, Role, Scope, State, Toolkit};
use model::{Button, Result, Window, bail};

use super::frames::GLANCE;
use crate::call::Call;
use crate::target::Element;
use crate::wait::until;

const TAKING_FOCUS: Duration = Duration::from_millis(700);

impl Call {
    pub async fn focus_window(&self, window: &Window) -> Result<Window> {
        self.require_unblocked(window).await?;
        if window.focused && window.visible { Ok(window.clone()) } else { self.activate(window).await }
    }

    /// Focuses an element and returns its window. A field that did not have the focus gets its caret at the end.
    pub async fn focus_element(&self, element: &Element) -> Result<Window> {
        let (object, window) = (&element.node.object, self.focus_window(&element.window).await?);
        let is_focused = async || Ok(object.states().await?.contains(State::Focused));
        if is_focused().await? {
            return Ok(window);
        }
        let is_field = element.node.kind() == Kind::Field && element.node.interfaces.text;
        let grabbed =
            object.application.toolkit().await? != Toolkit::Gtk4 && object.grab_focus().await.is_ok();
        if !(grabbed && until(TAKING_FOCUS, is_focused).await?) {
            // GTK 4 gives the focus only to a click, which is harmless only on these.
            if !is_field
                && !matches!(
                    element.node.role,
                    Role::TableCell | Role::SpinButton | Role::Canvas | Role::DrawingArea | Role::Terminal
                )
            {
                bail!(NotActionable, "{} does not take the keyboard focus", element.line());
            }
            self.click_at(self.reachable_part(element).await?.center(), Button::Left, 1).await?;
            if !until(TAKING_FOCUS, is_focused).await? && is_field {
                bail!(FocusLost, "{} did not take the focus; nothing was typed", element.line());
            }
        }
        // Focusing selects a field's text, which the first key would then wipe out.
        if is_field && object.set_caret(object.character_count().await?).await.is_err() {
            self.press_in(&window, &[model::Keysym::Control_L, model::Keysym::End]).await?;
        }
        Ok(window)
    }

    /// The field that has the focus, if the application says so promptly.
    pub async fn focused_field(&self, window: &Window) -> Option<Element> {
        let look = async {
            let is_it = |node: &accessibility::Node| {
                node.has(State::Focused) && node.has(State::Editable) && node.interfaces.text
            };
            // It is usually the same as last time, and asking that one spares a large tree.
            if let Some(index) = self.engine.frames.last_field.get()
                && let Ok(last) = self.element(index).await
                && last.window.id == window.id
                && is_it(&last.node)
            {
                return Some(last);
            }
            let read = self.read_window_now(window, Scope::InView).await.ok()?;
            let field = self.indexed(&read, read.tree.nodes.iter().rposition(is_it)?);
            self.engine.frames.last_field.set(Some(field.index));
            Some(field)
        };
        tokio::time::timeout(GLANCE, look).await.ok()?
    }

    /// Where text for a window in the background belongs: its focused field, or its only one.
    pub async fn text_target(&self, window: &Window) -> Result<Element> {
        let read = self.read_window(window, Scope::InView).await?;
        let nodes = &read.tree.nodes;
        let fields: Vec<_> = (0..nodes.len())
            .filter(|&at| nodes[at].kind() == Kind::Field && nodes[at].has(State::Editable))
            .collect();
        match (fields.iter().find(|&&at| nodes[at].has(State::Focused)), fields.as_slice()) {
            (Some(&at), _) | (None, &[at]) => Ok(self.indexed(&read, at)),
            (None, []) => bail!(
                Unsupported,
                "the window has no field that takes text without the focus; leave out background"
            ),
            (None, _) => {
                let candidates: Vec<_> =
                    fields.iter().take(10).map(|&at| self.match_facts(&read, at)).collect();
                Err(model::error!(Ambiguous, "the window has several fields; name one")
                    .with("candidates", candidates))
            }
        }
    }
}
