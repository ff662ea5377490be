//! The pointer and keyboard of a shared session. The keymap is the person's and cannot be changed.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use model::{KeyEvent, Keyboard, Keycode, Keysym, Point, Pointer, PointerEvent, Result, Stroke};
use parking_lot::Mutex;
use serde::Deserialize;

use super::Sharing;
use crate::ei::Devices;
use crate::typist::Typist;

/// On a seat that had no such device, applications miss what is sent before they have heard of it.
const INTRODUCTION: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SeatState {
    /// Which of the keymap's layouts is active.
    pub group: Option<u32>,
    pub caps_lock: bool,
}

impl SeatState {
    /// From XKB's group and its mask of locked modifiers.
    pub fn of(group: u32, locked: u32) -> Self {
        /// XKB gives Lock the same place in every keymap.
        const LOCK: u32 = 1 << 1;
        Self { group: Some(group), caps_lock: locked & LOCK != 0 }
    }
}

/// What EI does not tell, or not in older compositors.
#[async_trait]
pub trait Seat: Send + Sync {
    async fn state(&self) -> SeatState;

    /// Where that cannot be done, a shortcut is pressed as the person would press it.
    async fn switch_group(&self, group: u32);

    async fn pointer(&self) -> Option<Point>;
}

pub struct SharedInput {
    name: &'static str,
    sharing: Arc<Sharing>,
    seat: Option<Arc<dyn Seat>>,
    /// The key with which Caps Lock was lifted.
    lifted: Mutex<Option<Keycode>>,
    /// The person's group, while another is active for a shortcut.
    left_group: Mutex<Option<u32>>,
}

impl model::Route for SharedInput {
    fn route(&self) -> &'static str {
        self.name
    }

    fn is_connected(&self) -> bool {
        self.sharing.grantor.is_connected()
    }

    /// Mutter passes input through a thread of its own, and then waits for a frame.
    fn lag(&self) -> Duration {
        Duration::from_millis(80)
    }
}

fn tap(key: Keycode) -> [KeyEvent; 2] {
    [true, false].map(|down| KeyEvent { key, down })
}

impl SharedInput {
    pub fn new(name: &'static str, sharing: &Arc<Sharing>, seat: Option<Arc<dyn Seat>>) -> Arc<Self> {
        Arc::new(Self {
            name,
            sharing: sharing.clone(),
            seat,
            lifted: Mutex::default(),
            left_group: Mutex::default(),
        })
    }

    async fn devices(&self) -> Result<Arc<Devices>> {
        let live = self.sharing.live().await?;
        let mut devices = live.devices.lock().await;
        if let Some(open) = devices.as_ref().filter(|devices| devices.is_open()) {
            return Ok(open.clone());
        }
        let connected = devices.insert(Arc::new(Devices::connect(live.grant.input().await?)?)).clone();
        connected.await_first().await?;
        tokio::time::sleep(INTRODUCTION).await;
        Ok(connected)
    }

    /// A session lets go of everything when it ends, so none is started just to release.
    fn is_over(&self, only_releases: bool) -> bool {
        only_releases && self.sharing.if_live().is_none()
    }

    async fn return_to_group(&self) {
        let left = self.left_group.lock().take();
        if let Some((seat, group)) = self.seat.as_ref().zip(left) {
            seat.switch_group(group).await;
        }
    }

    async fn typist(&self, devices: &Devices) -> Result<Typist> {
        self.return_to_group().await;
        let (keymap, told) = devices.keymap().await?;
        let state = match (told, &self.seat) {
            (None, Some(seat)) => seat.state().await,
            _ => told.unwrap_or_default(),
        };
        keymap.typist(state)
    }
}

#[async_trait]
impl Pointer for SharedInput {
    async fn prepare(&self) -> Result<()> {
        self.devices().await.map(drop)
    }

    async fn send(&self, events: &[PointerEvent]) -> Result<()> {
        let is_release = |event: &PointerEvent| matches!(event, PointerEvent::Button { down: false, .. });
        if !self.is_over(events.iter().all(is_release)) {
            return self.devices().await?.point(events).await;
        }
        if !self.sharing.grantor.leaves_buttons_down() {
            return Ok(());
        }
        // A device can release only what it has pressed itself.
        let pressed_first = events.iter().flat_map(|event| match *event {
            PointerEvent::Button { button, .. } => vec![PointerEvent::Button { button, down: true }, *event],
            other => vec![other],
        });
        self.devices().await?.point(&pressed_first.collect::<Vec<_>>()).await
    }

    async fn position(&self) -> Result<Option<Point>> {
        let Some(seat) = &self.seat else { return Ok(None) };
        Ok(seat.pointer().await)
    }
}

#[async_trait]
impl Keyboard for SharedInput {
    async fn can_type(&self, symbols: &[Keysym]) -> Result<bool> {
        let typist = self.typist(&*self.devices().await?).await?;
        Ok(symbols.iter().all(|symbol| typist.certain_stroke(*symbol).is_some()))
    }

    async fn prepare(&self, symbols: &[Keysym]) -> Result<Vec<Stroke>> {
        let devices = self.devices().await?;
        let typist = self.typist(&devices).await?;
        let strokes = typist.strokes(symbols)?;
        if let Some(key) = typist.caps_lock_to_lift
            && self.lifted.lock().replace(key).is_none()
        {
            devices.press(&tap(key)).await?;
        }
        if let Some((seat, (active, other))) = self.seat.as_ref().zip(typist.detour(symbols)) {
            *self.left_group.lock() = Some(active);
            seat.switch_group(other).await;
        }
        Ok(strokes)
    }

    async fn send(&self, events: &[KeyEvent]) -> Result<()> {
        if self.is_over(events.iter().all(|event| !event.down)) {
            return Ok(());
        }
        self.devices().await?.press(events).await
    }

    async fn restore(&self) -> Result<()> {
        self.return_to_group().await;
        let Some(key) = self.lifted.lock().take() else { return Ok(()) };
        Keyboard::send(self, &tap(key)).await
    }
}
