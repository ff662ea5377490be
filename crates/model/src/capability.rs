//! What a desktop can do, as traits that each mechanism implements.
//!
//! All positions here are in the compositor's own coordinates. Clicks, drags, chords and pasting are
//! composed above these traits. Every method gives up with `timeout` within [`SERVICE_DEADLINE`] unless it
//! waits for a person, and is safe to drop half way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use serde::Serialize;

use crate::{Error, Frame, KeyEvent, Keysym, Output, Point, PointerEvent, Rect, Result, Stroke};
use crate::{Window, WindowChange, bail, error};

/// How long a compositor or bus may take to answer.
pub const SERVICE_DEADLINE: Duration = Duration::from_secs(5);

pub trait Route: Send + Sync {
    /// The mechanism's name in replies and in `doctor`.
    fn route(&self) -> &'static str;

    /// False once the connection is lost for good, which has the desktop probed again.
    fn is_connected(&self) -> bool;

    /// For input: how long after it was sent the compositor may still be taking it in.
    fn lag(&self) -> Duration {
        Duration::ZERO
    }
}

#[async_trait]
pub trait Outputs: Route {
    async fn outputs(&self) -> Result<Vec<Output>>;
}

#[async_trait]
pub trait Windows: Route {
    /// The windows as they are now, topmost first.
    async fn list(&self) -> Result<Vec<Window>>;

    /// Asks for a change. The caller reads back whether it happened.
    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()>;

    /// Narrows down where the focused window is, if [`Windows::list`] gave it no bounds: to an area that
    /// holds it with its decorations, and no other window of its size. It may disturb the focus or the view.
    async fn locate(&self, window: &Window) -> Result<Rect> {
        bail!(
            Unsupported,
            "this desktop does not say where window {} is; click by position instead",
            window.id
        )
    }

    /// Types into a window without focusing it. Returns how many of the first `symbols` it sent, one at least.
    async fn type_into(&self, _window: &Window, _symbols: &[Keysym]) -> Result<usize> {
        bail!(Unsupported, "this desktop sends keys only to the focused window; leave out background")
    }

    /// Whether [`Windows::type_into`] works for this window.
    fn can_type_into(&self, _window: &Window) -> bool {
        false
    }

    /// How long a window may be listed at a place before the pointer finds it there.
    fn lists_ahead_by(&self) -> Duration {
        Duration::ZERO
    }

    /// Returns once the window has taken in all input sent so far, or with false if there is no way to ask it.
    async fn ping(&self, _window: &Window) -> Result<bool> {
        Ok(false)
    }
}

/// The screen as it is now, then again whenever it may have changed.
pub type Frames = BoxStream<'static, Result<Frame>>;

#[async_trait]
pub trait Capture: Route {
    async fn watch(&self, output: &Output, cursor: bool) -> Result<Frames>;

    /// How much older than the screen a frame can be.
    fn staleness(&self) -> Duration {
        Duration::ZERO
    }

    /// The window's own pixels, covering just its bounds, where they can be had while it is covered.
    async fn window(&self, _window: &Window) -> Result<Option<Frame>> {
        Ok(None)
    }
}

#[async_trait]
pub trait Pointer: Route {
    /// Does whatever may prompt or fail, so that a refusal comes before any input.
    async fn prepare(&self) -> Result<()> {
        Ok(())
    }

    /// Returns once the compositor has handled the events.
    async fn send(&self, events: &[PointerEvent]) -> Result<()>;

    async fn position(&self) -> Result<Option<Point>> {
        Ok(None)
    }
}

#[async_trait]
pub trait Keyboard: Route {
    /// Whether [`Keyboard::prepare`] can give a stroke for every one of `symbols`.
    async fn can_type(&self, _symbols: &[Keysym]) -> Result<bool> {
        Ok(true)
    }

    /// Gives the strokes for as many of the first `symbols` as one keymap can hold, and for one at least.
    ///
    /// It may change the keymap and lift Caps Lock to do so. Earlier strokes are void afterwards, but those
    /// of modifier keys.
    async fn prepare(&self, symbols: &[Keysym]) -> Result<Vec<Stroke>>;

    /// Returns once the compositor has handled the events. With none, it is just that round trip.
    async fn send(&self, events: &[KeyEvent]) -> Result<()>;

    /// Undoes what [`Keyboard::prepare`] changed.
    async fn restore(&self) -> Result<()> {
        Ok(())
    }
}

/// The same content in each of its MIME types.
pub type Content = Vec<(String, Bytes)>;

/// The types of plain text, best first. The names in capitals are X11's.
pub const TEXT_TYPES: [&str; 3] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];

/// The most that is read from, or written to, the clipboard in one type.
pub const CLIPBOARD_LIMIT: usize = 64 << 20;

/// What has become of content that we put on the clipboard.
#[derive(Debug, Default)]
pub struct Offer {
    /// How often a program has been sent its data.
    pub reads: AtomicU64,
    pub replaced: AtomicBool,
}

#[async_trait]
pub trait Clipboard: Route {
    async fn types(&self) -> Result<Vec<String>>;

    async fn read(&self, mime_type: &str) -> Result<Bytes>;

    /// Takes the clipboard and serves `content` until another program takes it. No content clears it.
    async fn offer(&self, content: Content) -> Result<Arc<Offer>>;

    /// The selection that the middle button pastes, where this route reaches it.
    fn primary(&self) -> Option<Arc<dyn Clipboard>> {
        None
    }

    /// Whether the clipboard holds content of ours, which would go when the daemon does.
    fn is_owned(&self) -> bool;
}

/// What can be known of the person at the desktop. It blocks nothing by being unknown.
#[async_trait]
pub trait Presence: Send + Sync {
    /// The latest moment at which the seat is known to have had input, ours included.
    async fn last_input(&self) -> Option<Instant>;

    /// Returns once [`Presence::last_input`] has taken in all that the compositor has handled.
    async fn catch_up(&self);

    async fn is_locked(&self) -> bool;

    async fn routes(&self) -> PresenceRoutes;
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PresenceRoutes {
    pub activity: Option<&'static str>,
    pub lock: Vec<&'static str>,
    pub halt_shortcut: Option<HaltShortcut>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct HaltShortcut {
    pub route: &'static str,
    pub keys: &'static str,
}

impl HaltShortcut {
    pub fn usual(route: &'static str) -> Self {
        Self { route, keys: "Super+Ctrl+Esc" }
    }
}

/// Why something does not work, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Blocker {
    pub problem: String,
    pub fix: String,
    /// The option under `services.computer-use` that is the fix where Nix manages the system.
    #[serde(skip)]
    pub nix_option: Option<&'static str>,
}

impl Blocker {
    pub fn new(problem: impl ToString, fix: impl Into<String>) -> Self {
        Self { problem: problem.to_string(), fix: fix.into(), nix_option: None }
    }

    pub fn on_nixos(self, option: &'static str) -> Self {
        Self { nix_option: Some(option), ..self }
    }
}

impl From<&Blocker> for Error {
    fn from(blocker: &Blocker) -> Self {
        error!(Unsupported, "{}. {}", blocker.problem, blocker.fix)
    }
}

pub type Found<T> = Result<Arc<T>, Blocker>;

/// What probing a desktop found. `doctor` prints this very value.
#[derive(Clone)]
pub struct Capabilities {
    pub outputs: Found<dyn Outputs>,
    pub windows: Found<dyn Windows>,
    pub capture: Found<dyn Capture>,
    pub pointer: Found<dyn Pointer>,
    pub keyboard: Found<dyn Keyboard>,
    pub clipboard: Found<dyn Clipboard>,
}

impl Capabilities {
    pub fn none(reason: &Blocker) -> Self {
        Self {
            outputs: Err(reason.clone()),
            windows: Err(reason.clone()),
            capture: Err(reason.clone()),
            pointer: Err(reason.clone()),
            keyboard: Err(reason.clone()),
            clipboard: Err(reason.clone()),
        }
    }

    pub fn routes(&self) -> [(&'static str, Result<&dyn Route, &Blocker>); 6] {
        [
            ("outputs", self.outputs.as_deref().map(|found| found as &dyn Route)),
            ("windows", self.windows.as_deref().map(|found| found as &dyn Route)),
            ("capture", self.capture.as_deref().map(|found| found as &dyn Route)),
            ("pointer", self.pointer.as_deref().map(|found| found as &dyn Route)),
            ("keyboard", self.keyboard.as_deref().map(|found| found as &dyn Route)),
            ("clipboard", self.clipboard.as_deref().map(|found| found as &dyn Route)),
        ]
    }
}
