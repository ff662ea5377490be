//! Typing on a kernel keyboard, with the keys that the active layout has.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use model::{KeyEvent, Keyboard, Keycode, Keysym, Result, Stroke, bail, error};
use parking_lot::Mutex;
use xkbcommon::xkb;

use super::{Device, Report, Seat};
use crate::layout::Layout;
use crate::wayland::{keyboard_state, seat_keymap};

const LEFT_SHIFT: Keycode = Keycode(42);
/// A reading serves the rest of its action, which ends in `restore` unless nothing was typed.
const READING_LASTS: Duration = Duration::from_secs(2);

struct Reading {
    active: Layout,
    /// Applications look for a shortcut's letter in the other groups when the active one lacks it.
    others: Vec<Layout>,
    caps_lock: bool,
    taken: Instant,
}

impl Reading {
    fn stroke(&self, symbol: Keysym) -> Option<Stroke> {
        self.active
            .stroke(symbol)
            .or_else(|| self.others.iter().find_map(|layout| layout.stroke(symbol)))
            .cloned()
    }
}

pub struct DeviceKeyboard {
    device: Box<dyn Device>,
    seat: Seat,
    reading: Mutex<Option<Arc<Reading>>>,
    has_lifted_caps_lock: AtomicBool,
}

super::route!(DeviceKeyboard);

fn compile(keymap: &str) -> Result<xkb::Keymap> {
    let context = xkb::Context::new(xkb::CONTEXT_NO_ENVIRONMENT_NAMES);
    xkb::Keymap::new_from_string(
        &context,
        keymap.into(),
        xkb::KEYMAP_FORMAT_TEXT_V1,
        xkb::KEYMAP_COMPILE_NO_FLAGS,
    )
    .ok_or_else(|| error!(Unavailable, "the compositor's keymap does not compile"))
}

/// False only if there is a Caps Lock light and none is on, or no keyboard that could have locked it.
fn may_have_caps_lock() -> bool {
    let Ok(lights) = std::fs::read_dir("/sys/class/leds") else { return true };
    let mut lights =
        lights.flatten().filter(|light| light.file_name().to_string_lossy().ends_with("::capslock"));
    lights.any(|light| {
        std::fs::read_to_string(light.path().join("brightness")).is_ok_and(|on| on.trim() != "0")
    })
}

impl DeviceKeyboard {
    pub fn new(device: impl Device + 'static, seat: &Seat) -> Self {
        Self {
            device: Box::new(device),
            seat: seat.clone(),
            reading: Mutex::default(),
            has_lifted_caps_lock: false.into(),
        }
    }

    async fn tap(&self, key: Keycode) -> Result<()> {
        self.send(&[true, false].map(|down| KeyEvent { key, down })).await
    }

    async fn reading(&self) -> Result<Arc<Reading>> {
        let is_in_use = self.has_lifted_caps_lock.load(Ordering::Relaxed);
        if let Some(known) =
            self.reading.lock().clone().filter(|it| is_in_use || it.taken.elapsed() < READING_LASTS)
        {
            return Ok(known);
        }
        // Each keyboard may have its own layout, and the compositor tells that of the one last used.
        self.tap(LEFT_SHIFT).await?;
        let text = seat_keymap(&self.seat.wayland).await?;
        let groups = compile(&text)?.num_layouts();
        let (group, locked) = match self.seat.monitors().await?.iter().next() {
            Some((monitor, _)) if groups > 1 || may_have_caps_lock() => {
                keyboard_state(&self.seat.wayland, &self.seat.outputs, monitor).await?
            }
            _ => (0, 0),
        };
        let keymap = compile(&text)?;
        let caps = 1u32.checked_shl(keymap.mod_get_index(xkb::MOD_NAME_CAPS)).unwrap_or(0);
        let layout = |group| Layout::from_xkb(&keymap, group, locked & !caps);
        let reading = Reading {
            active: layout(group),
            others: (0..groups).filter(|other| *other != group).map(layout).collect(),
            caps_lock: locked & caps != 0,
            taken: Instant::now(),
        };
        Ok(self.reading.lock().insert(Arc::new(reading)).clone())
    }

    async fn toggle_caps_lock(&self, reading: &Reading) -> Result<()> {
        let Some(stroke) = reading.active.stroke(Keysym::Caps_Lock) else {
            bail!(Unsupported, "Caps Lock is on, and the layout has no key that lifts it");
        };
        let presses = stroke.keys().map(|key| KeyEvent { key, down: true });
        let releases = stroke.keys().rev().map(|key| KeyEvent { key, down: false });
        self.send(&presses.chain(releases).collect::<Vec<_>>()).await
    }
}

#[async_trait]
impl Keyboard for DeviceKeyboard {
    async fn can_type(&self, symbols: &[Keysym]) -> Result<bool> {
        let reading = self.reading().await?;
        Ok(symbols.iter().all(|symbol| reading.active.stroke(*symbol).is_some()))
    }

    async fn prepare(&self, symbols: &[Keysym]) -> Result<Vec<Stroke>> {
        let reading = self.reading().await?;
        let is_shortcut = symbols.first().is_some_and(|first| first.is_modifier_key());
        let stroke = |symbol: &Keysym| {
            if is_shortcut { reading.stroke(*symbol) } else { reading.active.stroke(*symbol).cloned() }
        };
        let strokes: Vec<_> = symbols.iter().map_while(stroke).collect();
        if strokes.is_empty() {
            bail!(Unsupported, "the keyboard layout has no such key; type_text can paste a character");
        }
        if reading.caps_lock && !self.has_lifted_caps_lock.load(Ordering::Relaxed) {
            self.toggle_caps_lock(&reading).await?;
            self.has_lifted_caps_lock.store(true, Ordering::Relaxed);
        }
        Ok(strokes)
    }

    async fn send(&self, events: &[KeyEvent]) -> Result<()> {
        /// Well within the 64 events that a reader's queue holds at least.
        const BURST: usize = 12;
        let mut unread = 0;
        for event in events {
            self.device.emit(&[Report::key(event.key.0, event.down)]).await?;
            unread += 1;
            // Never while a key is down, which would start to repeat.
            if unread >= BURST && !event.down {
                self.seat.catch_up().await?;
                unread = 0;
            }
        }
        self.seat.catch_up().await
    }

    async fn restore(&self) -> Result<()> {
        let reading = self.reading.lock().take();
        match reading.filter(|_| self.has_lifted_caps_lock.swap(false, Ordering::Relaxed)) {
            Some(reading) => self.toggle_caps_lock(&reading).await,
            None => Ok(()),
        }
    }
}
