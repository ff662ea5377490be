//! Typing on a kernel keyboard, with the keys that the active layout has.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use model::{KeyEvent, Keyboard, Keycode, Keysym, Result, Stroke};
use parking_lot::Mutex;

use super::{Device, Report, Seat};
use crate::sharing::SeatState;
use crate::typist::{Keymap, Typist};
use crate::wayland::{keyboard_state, seat_keymap};

const LEFT_SHIFT: Keycode = Keycode(42);
/// `KEY_KBD_LAYOUT_NEXT`, which XKB's rules bind whatever the person's options are.
pub const NEXT_LAYOUT: Keycode = Keycode(584);
/// A reading serves the rest of its action, which ends in `restore` unless nothing was typed.
const READING_LASTS: Duration = Duration::from_secs(2);

struct Reading {
    keymap: Keymap,
    typist: Typist,
    taken: Instant,
}

#[derive(Default)]
struct State {
    reading: Option<Arc<Reading>>,
    /// The key with which Caps Lock was lifted.
    lifted: Option<Keycode>,
    /// How many taps lead back to the person's layout, while another is active for a shortcut.
    layouts_to_go: u32,
}

pub struct DeviceKeyboard {
    device: Box<dyn Device>,
    seat: Seat,
    state: Mutex<State>,
}

crate::route::route!(DeviceKeyboard, |this| this.device.name(), this.seat.wayland.is_connected());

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
        Self { device: Box::new(device), seat: seat.clone(), state: Mutex::default() }
    }

    async fn tap(&self, key: Keycode, times: u32) -> Result<()> {
        self.send(&[true, false].map(|down| KeyEvent { key, down }).repeat(times as usize)).await
    }

    async fn return_to_layout(&self) -> Result<()> {
        let taps = std::mem::take(&mut self.state.lock().layouts_to_go);
        if taps > 0 { self.tap(NEXT_LAYOUT, taps).await } else { Ok(()) }
    }

    fn known_reading(&self) -> Option<Arc<Reading>> {
        let state = self.state.lock();
        state.reading.clone().filter(|it| state.lifted.is_some() || it.taken.elapsed() < READING_LASTS)
    }

    async fn reading(&self) -> Result<Arc<Reading>> {
        self.return_to_layout().await?;
        if let Some(known) = self.known_reading() {
            return Ok(known);
        }
        // Each keyboard may have its own layout, and the compositor tells that of the one last used.
        self.tap(LEFT_SHIFT, 1).await?;
        let keymap = seat_keymap(&self.seat.wayland).await?;
        let state = match self.seat.monitors().await?.iter().next() {
            Some((monitor, _)) if keymap.group_count() > 1 || may_have_caps_lock() => {
                keyboard_state(&self.seat.wayland, &self.seat.outputs, monitor).await?
            }
            _ => SeatState::default(),
        };
        let reading = Reading { typist: keymap.typist(state)?, keymap, taken: Instant::now() };
        Ok(self.state.lock().reading.insert(Arc::new(reading)).clone())
    }
}

#[async_trait]
impl Keyboard for DeviceKeyboard {
    async fn can_type(&self, symbols: &[Keysym]) -> Result<bool> {
        let reading = self.reading().await?;
        Ok(symbols.iter().all(|symbol| reading.typist.certain_stroke(*symbol).is_some()))
    }

    async fn prepare(&self, symbols: &[Keysym]) -> Result<Vec<Stroke>> {
        let Reading { keymap, typist, .. } = &*self.reading().await?;
        let strokes = typist.strokes(symbols)?;
        if let Some(key) = typist.caps_lock_to_lift
            && self.state.lock().lifted.replace(key).is_none()
        {
            self.tap(key, 1).await?;
        }
        if let Some((active, other)) = typist.detour(symbols)
            && keymap.cycles_groups_with(NEXT_LAYOUT)
        {
            let count = keymap.group_count();
            let taps = (other + count - active) % count;
            self.state.lock().layouts_to_go = count - taps;
            self.tap(NEXT_LAYOUT, taps).await?;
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
        self.return_to_layout().await?;
        let State { lifted, .. } = std::mem::take(&mut *self.state.lock());
        match lifted {
            Some(key) => self.tap(key, 1).await,
            None => Ok(()),
        }
    }
}
