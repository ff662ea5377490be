//! A pointer by `wlr-virtual-pointer`. It lives as long as the daemon, so that clients stay bound to it.

use std::sync::Arc;

use async_trait::async_trait;
use model::{Point, Pointer, PointerEvent, Result};
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::connection::{Handler, Wayland};
use super::{Outputs, event_time};

/// Positions are whole numbers out of an extent of our choosing; this gives them Wayland's own precision.
const STEPS_PER_PIXEL: f64 = 256.0;
/// What libinput reports for one notch of a wheel.
const NOTCH: f64 = 15.0;

pub struct VirtualPointer {
    wayland: Arc<Wayland>,
    outputs: Arc<Outputs>,
    device: ZwlrVirtualPointerV1,
}

crate::route::route!(VirtualPointer, "virtual-pointer", wayland);

impl VirtualPointer {
    pub fn new(wayland: &Arc<Wayland>, outputs: &Arc<Outputs>) -> Result<Arc<Self>> {
        let manager: ZwlrVirtualPointerManagerV1 = wayland.bind(1..=1)?;
        let device =
            manager.create_virtual_pointer(Some(&wayland.seat()?), &wayland.queue, Handler::ignore());
        Ok(Arc::new(Self { wayland: wayland.clone(), outputs: outputs.clone(), device }))
    }

    fn move_to(&self, time: u32, point: Point) {
        let Some(extent) = self.outputs.extent() else { return };
        let steps = |length: f64| (length * STEPS_PER_PIXEL) as u32;
        // One step in, lest the compositor's rounding put a monitor's first pixel just outside it.
        let (x, y) = (steps(point.x - f64::from(extent.x)) + 1, steps(point.y - f64::from(extent.y)) + 1);
        self.device.motion_absolute(time, x, y, steps(extent.width.into()), steps(extent.height.into()));
        // Hyprland ends only a relative motion with a frame, and applications act on nothing before that.
        self.device.motion(time, 0.0, 0.0);
    }
}

#[async_trait]
impl Pointer for VirtualPointer {
    async fn send(&self, events: &[PointerEvent]) -> Result<()> {
        let time = event_time();
        for event in events {
            match *event {
                PointerEvent::Move(point) => self.move_to(time, point),
                PointerEvent::Button { button, down } => {
                    let state = if down { ButtonState::Pressed } else { ButtonState::Released };
                    self.device.button(time, button.evdev_code(), state);
                }
                PointerEvent::Scroll { dx, dy } => {
                    for (axis, notches) in [(Axis::HorizontalScroll, dx), (Axis::VerticalScroll, dy)] {
                        if notches != 0 {
                            self.device.axis_discrete(time, axis, NOTCH * f64::from(notches), notches);
                            self.device.axis_source(AxisSource::Wheel);
                        }
                    }
                }
            }
            self.device.frame();
        }
        self.wayland.roundtrip().await
    }
}
