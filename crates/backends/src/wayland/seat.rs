//! What the compositor makes of input from a kernel device: the keymap in force, and where the pointer is.

use std::sync::Arc;

use model::{Output, Point, Result, error};
use tokio::sync::mpsc::UnboundedReceiver;
use wayland_client::protocol::wl_keyboard::{self, WlKeyboard};
use wayland_client::protocol::wl_pointer::{self, WlPointer};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};

use super::Outputs;
use super::connection::{Handler, Owned, Wayland};
use super::sheet::Sheet;
use crate::deadline::answered;
use crate::sharing::SeatState;
use crate::typist::Keymap;

/// The seat, once it has a device of this kind. Asking sooner is a protocol error.
async fn seat_with(wayland: &Wayland, wanted: Capability) -> Result<Owned<WlSeat>> {
    let (handler, mut events) = Handler::<WlSeat>::channel();
    let seat = Owned(wayland.bind_global(&wayland.global::<WlSeat>(5)?, 5, handler), WlSeat::release);
    loop {
        if let wl_seat::Event::Capabilities { capabilities } = wayland.next(&mut events).await?
            && u32::from(capabilities) & wanted.bits() != 0
        {
            return Ok(seat);
        }
    }
}

/// The first event of a new `wl_keyboard` that `pick` takes.
async fn keyboard_event<T>(wayland: &Wayland, pick: impl Fn(wl_keyboard::Event) -> Option<T>) -> Result<T> {
    let listen = async {
        let (handler, mut events) = Handler::channel();
        let seat = seat_with(wayland, Capability::Keyboard).await?;
        let _keyboard = Owned(seat.0.get_keyboard(&wayland.queue, handler), WlKeyboard::release);
        loop {
            if let Some(picked) = pick(wayland.next(&mut events).await?) {
                return Ok(picked);
            }
        }
    };
    answered("the compositor's keyboard", listen).await
}

/// The keymap of the keyboard last used.
pub async fn seat_keymap(wayland: &Wayland) -> Result<Keymap> {
    let keymap = keyboard_event(wayland, |event| match event {
        wl_keyboard::Event::Keymap { fd, size, .. } => Some(Keymap::read(fd, size)),
        _ => None,
    });
    keymap.await?.ok_or_else(|| error!(Unavailable, "the compositor's keymap cannot be read"))
}

/// Only who has the focus is told, so this takes it for a moment.
pub async fn keyboard_state(wayland: &Arc<Wayland>, outputs: &Outputs, on: &Output) -> Result<SeatState> {
    let sheet = Sheet::in_front(wayland, &outputs.proxy(on)?.0, on.bounds.size(), true).await?;
    let state = keyboard_event(wayland, |event| match event {
        wl_keyboard::Event::Modifiers { group, mods_locked, .. } => Some(SeatState::of(group, mods_locked)),
        _ => None,
    });
    let state = state.await;
    drop(sheet);
    wayland.roundtrip().await.and(state)
}

/// Sees the pointer anywhere on one monitor, for as long as it lives.
pub struct PointerGauge {
    wayland: Arc<Wayland>,
    events: UnboundedReceiver<wl_pointer::Event>,
    _pointer: Owned<WlPointer>,
    /// wlroots sends nothing more to the pointers of a client that has released its seat.
    _seat: Owned<WlSeat>,
    _sheet: Sheet,
}

impl PointerGauge {
    pub async fn new(wayland: &Arc<Wayland>, outputs: &Outputs, on: &Output) -> Result<Self> {
        let seat = answered("the compositor's pointer", seat_with(wayland, Capability::Pointer)).await?;
        let (handler, events) = Handler::channel();
        let pointer = Owned(seat.0.get_pointer(&wayland.queue, handler), WlPointer::release);
        let sheet = Sheet::in_front(wayland, &outputs.proxy(on)?.0, on.bounds.size(), false).await?;
        Ok(Self { wayland: wayland.clone(), events, _pointer: pointer, _seat: seat, _sheet: sheet })
    }

    /// Where on the monitor the pointer has gone since the last reading.
    pub async fn read(&mut self) -> Result<Option<Point>> {
        self.wayland.roundtrip().await?;
        let positions = std::iter::from_fn(|| self.events.try_recv().ok()).filter_map(|event| match event {
            wl_pointer::Event::Enter { surface_x, surface_y, .. }
            | wl_pointer::Event::Motion { surface_x, surface_y, .. } => {
                Some(Point::new(surface_x, surface_y))
            }
            _ => None,
        });
        Ok(positions.last())
    }
}
