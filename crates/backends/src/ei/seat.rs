//! The devices that the compositor offers, as a fold over its events.

use std::collections::HashMap;
use std::sync::Arc;

use model::{Point, Rect};
use reis::handshake::HandshakeResp;
use reis::{Interface, ei};
use tokio::sync::oneshot;

use crate::sharing::SeatState;
use crate::typist::Keymap;

const WANTED: [&str; 4] = [ei::PointerAbsolute::NAME, ei::Button::NAME, ei::Scroll::NAME, ei::Keyboard::NAME];
/// From this version of `ei_device` on, the compositor waits to be told that a device is ready.
const READY_SINCE: u32 = 3;

pub struct Device {
    device: ei::Device,
    resumed: bool,
    regions: Vec<Rect>,
    pub pointer: Option<ei::PointerAbsolute>,
    pub buttons: Option<ei::Button>,
    pub wheel: Option<ei::Scroll>,
    pub keyboard: Option<ei::Keyboard>,
    pub keymap: Option<Arc<Keymap>>,
    pub state: Option<SeatState>,
}

impl Device {
    fn new(device: ei::Device) -> Self {
        let (resumed, regions, pointer, buttons, wheel, keyboard, keymap, state) = Default::default();
        Self { device, resumed, regions, pointer, buttons, wheel, keyboard, keymap, state }
    }

    /// Whether it is a whole pointer, and can be put at `point` if one is given.
    pub fn reaches(&self, point: Option<Point>) -> bool {
        (self.pointer.is_some() && self.buttons.is_some() && self.wheel.is_some())
            && point.is_none_or(|point| self.regions.iter().any(|region| region.contains(point)))
    }
}

#[derive(Default)]
pub struct Seat {
    connection: Option<ei::Connection>,
    device_version: u32,
    serial: u32,
    emulations: u32,
    capabilities: u64,
    devices: Vec<Device>,
    syncs: HashMap<ei::Callback, oneshot::Sender<()>>,
    pub closed: bool,
}

impl Seat {
    pub fn begin(&mut self, handshake: HandshakeResp) {
        self.device_version = handshake.negotiated_interfaces.get(ei::Device::NAME).copied().unwrap_or(1);
        (self.connection, self.serial) = (Some(handshake.connection), handshake.serial);
    }

    pub fn close(&mut self) {
        *self = Self { closed: true, ..Self::default() };
    }

    pub fn device(&self, fits: impl Fn(&Device) -> bool) -> Option<&Device> {
        self.devices.iter().rev().find(|device| device.resumed && fits(device))
    }

    pub fn sync(&mut self, waiter: oneshot::Sender<()>) {
        if let Some(connection) = &self.connection {
            self.syncs.insert(connection.sync(1), waiter);
        }
    }

    pub fn frame(&self, device: &Device) {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        device.device.frame(self.serial, (now.tv_sec * 1_000_000 + now.tv_nsec / 1000) as u64);
    }

    pub fn apply(&mut self, event: ei::Event) {
        match event {
            ei::Event::Connection(_, ei::connection::Event::Ping { ping }) => ping.done(0),
            ei::Event::Connection(_, ei::connection::Event::Disconnected { explanation, .. }) => {
                tracing::debug!(?explanation, "the compositor disconnected our input devices");
                self.close();
            }
            ei::Event::Callback(callback, _) => drop(self.syncs.remove(&callback).map(|done| done.send(()))),
            ei::Event::Seat(seat, event) => match event {
                ei::seat::Event::Capability { mask, interface } if WANTED.contains(&interface.as_str()) => {
                    self.capabilities |= mask;
                }
                ei::seat::Event::Done => seat.bind(std::mem::take(&mut self.capabilities)),
                ei::seat::Event::Device { device } => self.devices.push(Device::new(device)),
                _ => {}
            },
            ei::Event::Device(device, event) => self.apply_to_device(&device, event),
            ei::Event::Keyboard(keyboard, event) => self.apply_to_keyboard(&keyboard, event),
            _ => {}
        }
    }

    fn apply_to_device(&mut self, proxy: &ei::Device, event: ei::device::Event) {
        use ei::device::Event;
        let Some(device) = self.devices.iter_mut().find(|known| known.device == *proxy) else { return };
        match event {
            Event::Region { offset_x, offset_y, width, hight, .. } => {
                device.regions.push(Rect::new(offset_x as i32, offset_y as i32, width as i32, hight as i32));
            }
            Event::Interface { object } => match object.interface() {
                ei::PointerAbsolute::NAME => device.pointer = object.downcast(),
                ei::Button::NAME => device.buttons = object.downcast(),
                ei::Scroll::NAME => device.wheel = object.downcast(),
                ei::Keyboard::NAME => device.keyboard = object.downcast(),
                _ => {}
            },
            Event::Done if self.device_version >= READY_SINCE => proxy.ready(),
            Event::Resumed { serial } => {
                (self.serial, self.emulations, device.resumed) = (serial, self.emulations + 1, true);
                proxy.start_emulating(serial, self.emulations);
            }
            Event::Paused { serial } => (self.serial, device.resumed) = (serial, false),
            Event::Destroyed { serial } => {
                self.serial = serial;
                self.devices.retain(|known| known.device != *proxy);
            }
            _ => {}
        }
    }

    fn apply_to_keyboard(&mut self, proxy: &ei::Keyboard, event: ei::keyboard::Event) {
        let owner = self.devices.iter_mut().find(|device| device.keyboard.as_ref() == Some(proxy));
        match (owner, event) {
            (Some(device), ei::keyboard::Event::Keymap { size, keymap, .. }) => {
                device.keymap = Keymap::read(keymap, size).map(Arc::new);
            }
            (Some(device), ei::keyboard::Event::Modifiers { serial, locked, group, .. }) => {
                self.serial = serial;
                device.state = Some(SeatState::of(group, locked));
            }
            _ => {}
        }
    }
}
