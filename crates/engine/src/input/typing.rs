//! Typing text into the focused window, and stopping when it is no longer focused.

use std::time::Duration;

use model::{Error, KeyEvent, Keysym, Result, Stroke, Window, bail, error, keysym_for};
use tokio::time::Instant;

use super::gestures::{pressed, released};
use super::pacing::Activity;
use crate::call::{Call, route};

use crate::wait::millis;

/// Characters between two checks of the focus.
const BATCH: usize = 50;
/// How long a busy application gets for one batch before the next follows anyway.
const PATIENCE: Duration = Duration::from_millis(1000);

/// Text in which every character can be typed.
pub struct Text {
    pub characters: Vec<char>,
    symbols: Vec<Keysym>,
}

impl Text {
    pub fn new(written: &str) -> Result<Self> {
        let characters: Vec<_> = written.replace("\r\n", "\n").replace('\r', "\n").chars().collect();
        let symbols = characters.iter().enumerate().map(|(at, &character)| {
            let code = u32::from(character);
            keysym_for(character).ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "character {} is the control code U+{code:04X}; use press_key",
                    at + 1
                )
            })
        });
        Ok(Self { symbols: symbols.collect::<Result<_>>()?, characters })
    }

    pub fn may_move_focus(&self) -> bool {
        self.characters.iter().copied().any(may_move_focus)
    }

    pub fn whole(&self) -> String {
        self.characters.iter().collect()
    }
}

/// Whether a key can submit a form, close a dialog or move the focus.
fn may_move_focus(character: char) -> bool {
    matches!(character, '\n' | '\t')
}

/// Chromium on Wayland cuts a key's character to 16 bits. It is known by the resources beside its program.
fn cuts_long_characters(window: &Window) -> bool {
    let program = window.pid.and_then(|pid| std::fs::read_link(format!("/proc/{pid}/exe")).ok());
    program.is_some_and(|program| program.with_file_name("resources.pak").exists())
}

/// Modifiers stay down for as long as the next character needs the same ones.
fn events_for(strokes: &[Stroke]) -> Vec<KeyEvent> {
    let mut events = Vec::new();
    for run in strokes.chunk_by(|a, b| a.holding == b.holding) {
        events.extend(pressed(&run[0].holding));
        events.extend(
            run.iter().flat_map(|stroke| [true, false].map(|down| KeyEvent { key: stroke.key, down })),
        );
        events.extend(released(&run[0].holding));
    }
    events
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pasting {
    IfNeeded,
    Always,
    /// For a secret, which a clipboard's history could keep.
    Never,
}

impl Pasting {
    /// Whether the text will be pasted.
    pub async fn check(self, call: &Call, window: Option<&Window>, text: &Text) -> Result<bool> {
        let pastes = self == Self::Always || Typing::needs_clipboard(call, window, text).await?;
        if pastes && self == Self::Never {
            bail!(
                Unsupported,
                "keys cannot carry that text here, and a password is never put on the clipboard"
            );
        }
        Ok(pastes)
    }
}

pub struct Typing<'a> {
    call: &'a Call,
    /// None where the focus is on something that is not a window, such as a launcher.
    window: Option<&'a Window>,
    text: &'a Text,
    typed: usize,
    last_reaction: Instant,
}

impl<'a> Typing<'a> {
    /// Types all of `text`, and returns the route that it took.
    pub async fn run(
        call: &'a Call,
        window: Option<&'a Window>,
        text: &'a Text,
        pasting: Pasting,
    ) -> Result<&'static str> {
        let mut typing = Self { call, window, text, typed: 0, last_reaction: Instant::now() };
        typing.all(pasting).await.map_err(|error| error.with("typed", typing.typed))
    }

    /// Types all of `text` into a window that need not have the focus.
    pub async fn in_background(call: &'a Call, window: &'a Window, text: &'a Text) -> Result<()> {
        let mut typing = Self { call, window: Some(window), text, typed: 0, last_reaction: Instant::now() };
        if text.characters.iter().any(|c| c.len_utf16() > 1) && cuts_long_characters(window) {
            return Err(error!(
                Unsupported,
                "that text must be pasted into this application; leave out background"
            ));
        }
        call.require_permitted(window)?;
        call.require_unblocked(window).await?;
        while typing.typed < text.symbols.len() {
            if call.time_left().is_zero() {
                return Err(typing
                    .stopped(error!(Timeout, "the call ran out of time"))
                    .with("typed", typing.typed));
            }
            let batch = &text.symbols[typing.typed..text.symbols.len().min(typing.typed + BATCH)];
            call.sending();
            let windows = route(&call.capabilities.windows)?;
            let sent = call.engine.as_ours(windows.lag(), windows.type_into(window, batch)).await;
            typing.typed += sent.map_err(|error| error.with("typed", typing.typed))?;
            call.let_catch_up(window, PATIENCE).await;
        }
        Ok(())
    }

    pub async fn needs_clipboard(call: &Call, window: Option<&Window>, text: &Text) -> Result<bool> {
        let is_cut =
            text.characters.iter().any(|c| c.len_utf16() > 1) && window.is_some_and(cuts_long_characters);
        Ok(is_cut || !call.can_type(&text.symbols).await?)
    }

    async fn all(&mut self, pasting: Pasting) -> Result<&'static str> {
        let (call, text, paste) = (self.call, self.text, pasting == Pasting::Always);
        if !pasting.check(call, self.window, text).await? {
            self.by_keys(text.symbols.len()).await?;
            return Ok(call.keyboard()?.route());
        }
        call.save_clipboard(self.window).await?;
        // Pasted, a newline or tab would not submit, run or move on, as the same text does when it is typed.
        for run in text.characters.chunk_by(|a, b| may_move_focus(*a) == may_move_focus(*b)) {
            let end = self.typed + run.len();
            let is_plain = !paste
                && run.iter().all(|c| c.len_utf16() == 1)
                && call.can_type(&text.symbols[self.typed..end]).await?;
            if may_move_focus(run[0]) || is_plain {
                self.by_keys(end).await?;
            } else {
                call.require_focus(self.window).await.map_err(|cause| self.stopped(cause))?;
                if self.typed > 0 && self.is_in_secret_field().await {
                    let rest = Text::new(&String::from_iter(run))?;
                    Pasting::Never
                        .check(call, self.window, &rest)
                        .await
                        .map_err(|cause| self.stopped(cause))?;
                    self.by_keys(end).await?;
                    continue;
                }
                call.paste(&String::from_iter(run), self.window).await?;
                self.typed = end;
                self.last_reaction = Instant::now();
            }
        }
        Ok("paste")
    }

    async fn is_in_secret_field(&self) -> bool {
        let Some(window) = self.window else { return false };
        self.call.focused_field(window).await.is_some_and(|field| field.node.is_secret())
    }

    async fn by_keys(&mut self, end: usize) -> Result<()> {
        while self.typed < end {
            let strokes =
                self.call.strokes(&self.text.symbols[self.typed..end.min(self.typed + 100 * BATCH)]).await?;
            let mut rest = strokes.as_slice();
            while !rest.is_empty() {
                let upcoming = &self.text.characters[self.typed..][..rest.len().min(BATCH)];
                let length =
                    upcoming.iter().position(|c| may_move_focus(*c)).map_or(upcoming.len(), |at| at + 1);
                let runs_on = length < rest.len() && !may_move_focus(upcoming[length - 1]);
                self.batch(rest.split_off(..length).unwrap_or_default(), runs_on).await?;
            }
        }
        Ok(())
    }

    /// With `runs_on`, more of the same follows, and need not wait for the application to draw.
    async fn batch(&mut self, strokes: &[Stroke], runs_on: bool) -> Result<()> {
        let before = self.window.and_then(Activity::of);
        let patience = millis(self.call.settings.timing.application_timeout_ms);
        if before.is_some_and(Activity::is_stopped) || self.last_reaction.elapsed() > patience + PATIENCE {
            return Err(self.stopped(error!(Timeout, "the application is not taking its input")));
        }
        if self.call.time_left().is_zero() {
            return Err(self.stopped(error!(Timeout, "the call ran out of time")));
        }
        let last_look = async || self.call.require_focus(self.window).await;
        self.call
            .send_keys_after(last_look, &events_for(strokes))
            .await
            .map_err(|cause| self.stopped(cause))?;
        self.typed += strokes.len();

        let Some(window) = self.window else {
            tokio::time::sleep(millis(strokes.len() as u32)).await;
            self.last_reaction = Instant::now();
            return Ok(());
        };
        let deadline = Instant::now() + PATIENCE;
        let has_receipt = runs_on && self.call.receipt(window, PATIENCE).await;
        if !has_receipt {
            self.call.let_catch_up(window, deadline.saturating_duration_since(Instant::now())).await;
        }
        if has_receipt || before.is_none() || Activity::of(window) != before {
            self.last_reaction = Instant::now();
        } else {
            // It may be hung. Going on slowly keeps its queue from filling before that is certain.
            tokio::time::sleep(millis(60)).await;
        }
        Ok(())
    }

    fn stopped(&self, cause: Error) -> Error {
        let message = format!(
            "{cause}; typing stopped after {} of {} characters",
            self.typed,
            self.text.characters.len()
        );
        Error { message, ..cause }
    }
}
