//! Devices of our own, through `/dev/uinput`. The kernel releases their keys when the daemon ends.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use async_trait::async_trait;
use model::{Button, Context, Point, Pointer, PointerEvent, Result};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};

use super::keyboard::NEXT_LAYOUT;
use super::{Device, Report, Seat, kernel, send_in_place};

/// How finely the absolute axes divide the desktop.
const STEPS: i32 = 1 << 16;

pub struct Uinput {
    is_pointer: bool,
    seat: Seat,
    /// Made on first use, so that probing adds nothing to the person's seat.
    device: OnceCell<File>,
}

impl Uinput {
    pub fn keyboard(seat: &Seat) -> Result<Self> {
        kernel::open_uinput().context("opening /dev/uinput")?;
        Ok(Self { is_pointer: false, seat: seat.clone(), device: OnceCell::new() })
    }

    /// Events are lost until the compositor has opened the device, which it does when udev announces it.
    async fn plug_in(&self) -> Result<File> {
        const OPENING: Duration = Duration::from_millis(150);
        let created = if self.is_pointer {
            // The shape of a virtual machine's tablet, which compositors map to the whole desktop.
            let buttons = Button::Left.evdev_code() as u16..=Button::Forward.evdev_code() as u16;
            kernel::create_device("computer-use pointer", buttons, Some(STEPS))
        } else {
            kernel::create_device("computer-use keyboard", (1..=247).chain([NEXT_LAYOUT.0 as u16]), None)
        };
        let (device, sysname) = created.context("creating a uinput device")?;
        let announced = async {
            while !kernel::is_known_to_udev(&sysname) {
                sleep(Duration::from_millis(10)).await;
            }
        };
        // A container may have no udev to wait for.
        let _ = timeout(Duration::from_secs(3), announced).await;
        for _ in 0..2 {
            sleep(OPENING).await;
            self.seat.catch_up().await?;
        }
        Ok(device)
    }
}

#[async_trait]
impl Device for Uinput {
    fn name(&self) -> &'static str {
        "uinput"
    }

    async fn emit(&self, reports: &[Report]) -> Result<()> {
        let mut device = self.device.get_or_try_init(|| self.plug_in()).await?;
        let events: Vec<_> = reports.iter().flat_map(Report::events).flatten().collect();
        device.write_all(&events).context("writing to uinput")
    }
}

pub struct AbsolutePointer {
    device: Uinput,
    seat: Seat,
    last: Mutex<[i32; 2]>,
}

crate::route::route!(AbsolutePointer, |this| this.device.name(), this.seat.wayland.is_connected());

impl AbsolutePointer {
    pub fn new(seat: &Seat) -> Result<Self> {
        let device = Uinput { is_pointer: true, ..Uinput::keyboard(seat)? };
        Ok(Self { device, seat: seat.clone(), last: Mutex::default() })
    }

    async fn move_to(&self, point: Point) -> Result<()> {
        let monitors = self.seat.monitors().await?;
        let (point, desktop) = (monitors.point_to_desktop(point), monitors.desktop());
        let steps =
            |at: f64, length: i32| ((at * f64::from(STEPS) / f64::from(length)) as i32 + 1).min(STEPS - 2);
        let mut place = [steps(point.x, desktop.width), steps(point.y, desktop.height)];
        // The kernel drops a value that it already has, though the person may have moved the pointer since.
        place[0] += i32::from(place == *self.last.lock());
        *self.last.lock() = place;
        self.device.emit(&[Report::position(place[0], place[1])]).await
    }
}

#[async_trait]
impl Pointer for AbsolutePointer {
    async fn prepare(&self) -> Result<()> {
        self.device.emit(&[]).await
    }

    async fn send(&self, events: &[PointerEvent]) -> Result<()> {
        for &event in events {
            match event {
                PointerEvent::Move(point) => self.move_to(point).await?,
                _ => send_in_place(&self.device, event).await?,
            }
        }
        self.seat.catch_up().await
    }
}
