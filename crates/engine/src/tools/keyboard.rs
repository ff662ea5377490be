//! The keyboard's tools.

use model::{Chord, Code, Window};

use super::Input;
use super::elements::AT_SPI;
use super::prelude::*;
use crate::InputSent;
use crate::app::Field;
use crate::input::{Pasting, Text, Typing};

/// Gives the focus to the window that keys are meant for. With none named, they go wherever the focus is.
async fn focus(call: &Call, target: &WindowTarget, input: Input) -> Result<Option<Window>> {
    call.keyboard()?;
    let window = match target.resolve_if_given(call).await? {
        Some(named) => Some(call.focus_window(&named).await?),
        None => call.focused_window().await?,
    };
    if let Some(window) = &window {
        super::batch::require_expected(call, target, window, input).await?;
        call.aim_at(window);
    }
    Ok(window)
}

/// Another program can take the focus between the last look and the last keys.
async fn require_no_thief(call: &Call, window: &Window) -> Result<()> {
    let windows = call.windows().await.unwrap_or_default();
    let is_open = windows.iter().any(|open| open.id == window.id);
    if let Some(thief) = windows.iter().find(|other| is_open && other.focused && other.pid != window.pid) {
        let error = error!(FocusLost, "another window took the focus, and may have got the end of the text");
        return Err(error.with("focus", crate::target::brief(thief)));
    }
    Ok(())
}

/// Press a key or chord, such as Return or Ctrl+L.
#[derive(Deserialize, JsonSchema)]
pub struct PressKey {
    /// X keysym names work too, in any letter case.
    key: String,
    /// How many times.
    #[schemars(range(min = 1, max = 1000))]
    repeat: Option<u32>,
    #[schemars(range(max = 30_000))]
    hold_ms: Option<u32>,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for PressKey {
    const NAME: &str = "press_key";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        if self.repeat.unwrap_or(1) * self.hold_ms.unwrap_or(0) > 45_000 {
            bail!(InvalidArgument, "repeat times hold_ms must be at most 45000");
        }
        crate::safety::require_harmless(&self.key.parse()?)
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let Chord(symbols) = self.key.parse()?;
        let window = focus(call, &self.window, Input::Key).await?;
        if let Some(window) = &window {
            call.require_no_copy(&symbols, window).await?;
        }
        let keys = call.keys_for(&symbols).await?;
        call.show_chord(&symbols);
        // Without a window named, a chord such as Alt+Tab is meant to move the focus.
        let named = window.as_ref().filter(|_| self.window.is_given());
        for pressed in 0..self.repeat.unwrap_or(1) {
            let press = call.press_keys(named, &keys, millis(self.hold_ms.unwrap_or(0)));
            press.await.map_err(|error| error.with("pressed", pressed))?;
        }
        Ok(Reply::acted(call.keyboard()?.route(), false)
            .with_some("window_id", window.map(|window| window.id.0)))
    }
}

/// Type any text where the focus is, or into an element. A newline is Enter.
#[derive(Deserialize, JsonSchema)]
pub struct TypeText {
    // First, so that the text below takes the place of the selector's in the schema.
    #[serde(flatten)]
    element: ElementTarget,
    /// What to type.
    #[schemars(length(min = 1, max = 100_000))]
    text: String,
    /// Insert it without keys or focus.
    #[serde(default)]
    background: bool,
    /// Go by the clipboard, which is restored.
    #[serde(default)]
    paste: bool,
    #[serde(flatten)]
    window: WindowTarget,
}

impl TypeText {
    async fn in_background(&self, call: &Call, text: &Text) -> Result<(&'static str, Option<Field>)> {
        let refusal = match self.insert(call, &text.whole()).await {
            Err(error) if error.code == Code::Unsupported && call.sent.get() == InputSent::None => error,
            inserted => return inserted,
        };
        // Keys go wherever the window has its own focus, which need not be a named element.
        let windows = route(&call.capabilities.windows)?;
        let subject = call.subject.borrow().clone().filter(|_| !self.element.is_given());
        let window = subject.filter(|window| windows.can_type_into(window)).ok_or(refusal)?;
        Typing::in_background(call, &window, text).await.map(|()| (windows.route(), None))
    }

    async fn insert(&self, call: &Call, text: &str) -> Result<(&'static str, Option<Field>)> {
        let element = if self.element.is_given() {
            self.element.to_fill(call, &self.window).await?
        } else {
            let window = self.window.resolve(call).await?;
            call.aim_at(&window);
            call.text_target(&window).await?
        };
        if !element.node.interfaces.editable_text || !element.node.has(accessibility::State::Editable) {
            bail!(Unsupported, "{} takes no text without the focus; leave out background", element.line());
        }
        let field = Field::before(element).await?;
        call.sending();
        field.insert(text).await?;
        Ok((AT_SPI, Some(field)))
    }

    async fn with_keys(&self, call: &Call, text: &Text) -> Result<(&'static str, Option<Field>)> {
        let (window, element) = if self.element.is_given() {
            call.keyboard()?;
            let element = self.element.to_fill(call, &self.window).await?;
            (Some(call.focus_element(&element).await?), Some(element))
        } else {
            let window = focus(call, &self.window, Input::Text).await?;
            let focused = if let Some(window) = &window { call.focused_field(window).await } else { None };
            (window, focused)
        };
        let is_secret = element.as_ref().is_some_and(|element| element.node.is_secret());
        let field = if let Some(element) = element { Field::before(element).await.ok() } else { None };
        if let Some(field) =
            field.as_ref().filter(|field| is_secret && field.element.node.interfaces.editable_text)
            && !text.characters.contains(&'\n')
            && Typing::needs_clipboard(call, window.as_ref(), text).await?
        {
            call.sending();
            field.insert(&text.whole()).await?;
            return Ok((AT_SPI, None));
        }
        let clipboard = if is_secret {
            Pasting::Never
        } else if self.paste {
            Pasting::Always
        } else {
            Pasting::IfNeeded
        };
        Ok((Typing::run(call, window.as_ref(), text, clipboard).await?, field))
    }
}

impl Tool for TypeText {
    const NAME: &str = "type_text";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        if self.background && self.paste {
            bail!(InvalidArgument, "give background or paste, not both: pasting needs the focus");
        }
        Text::new(&self.text).and(self.element.check())
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let text = Text::new(&self.text)?;
        call.show_typing();
        let (route, field) = if self.background {
            self.in_background(call, &text).await?
        } else {
            self.with_keys(call, &text).await?
        };
        call.all_sent();
        // A command has been run, and its output is in pixels.
        if self.text.ends_with('\n')
            && field.is_none()
            && call.subject.borrow().as_ref().is_some_and(crate::target::is_terminal)
        {
            crate::ocr::Reader::warm_up(call);
        }
        let value_before = field.as_ref().map(|field| field.element.node.value.clone());
        let (verified, element) = match field {
            Some(field) => field.after(&text.whole()).await,
            None => (false, None),
        };
        if self.background
            && !verified
            && element
                .as_ref()
                .is_some_and(|now| !now.node.is_secret() && Some(&now.node.value) == value_before.as_ref())
        {
            bail!(NotApplied, "the application accepted the text and dropped it; leave out background");
        }
        let window = call.subject.borrow().clone();
        if let Some(window) =
            window.as_ref().filter(|_| !verified && !self.background && !text.may_move_focus())
        {
            require_no_thief(call, window)
                .await
                .map_err(|error| error.with("typed", text.characters.len()))?;
        }
        Ok(Reply::acted(route, verified)
            .with("typed", text.characters.len())
            .with_some("element", element.as_ref().map(Element::line))
            .with_some("window_id", window.map(|window| window.id.0)))
    }
}
