//! Emulated input: the EI protocol, which Mutter, KWin and the portal hand out sockets for.

mod seat;

use std::os::fd::OwnedFd;
use std::sync::Arc;

use model::{Context, KeyEvent, Point, PointerEvent, Result, bail, error};
use reis::ei;
use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::sync::{oneshot, watch};

use self::seat::{Device, Seat};
use crate::deadline::answered;
use crate::sharing::SeatState;
use crate::task::Task;
use crate::typist::Keymap;

/// One notch of a wheel.
const NOTCH: i32 = 120;

struct Socket {
    context: ei::Context,
    /// The same socket again, to wait on.
    readiness: UnixStream,
}

impl Socket {
    fn new(socket: OwnedFd) -> std::io::Result<Self> {
        let context = ei::Context::new(socket.try_clone()?.into())?;
        Ok(Self { context, readiness: UnixStream::from_std(socket.into())? })
    }

    async fn read(&self) -> std::io::Result<()> {
        let read = || match self.context.read()? {
            0 => Err(std::io::ErrorKind::WouldBlock.into()),
            _ => Ok(()),
        };
        self.readiness.async_io(Interest::READABLE, read).await
    }

    async fn flush(&self) -> std::io::Result<()> {
        self.readiness.async_io(Interest::WRITABLE, || Ok(self.context.flush()?)).await
    }
}

pub struct Devices {
    socket: Arc<Socket>,
    seat: watch::Sender<Seat>,
    /// Where the pointer was last put, which picks the device where each monitor has its own.
    position: parking_lot::Mutex<Option<Point>>,
    _reader: Task,
}

async fn follow(socket: &Socket, seat: &watch::Sender<Seat>) -> std::io::Result<()> {
    let mut handshake =
        reis::handshake::EiHandshaker::new("computer-use", ei::handshake::ContextType::Sender);
    loop {
        socket.read().await?;
        while let Some(pending) = socket.context.pending_event() {
            match pending {
                reis::PendingRequestResult::Request(event @ ei::Event::Handshake(..)) => {
                    if let Some(done) = handshake.handle_event(event).map_err(std::io::Error::other)? {
                        seat.send_modify(|seat| seat.begin(done));
                    }
                }
                reis::PendingRequestResult::Request(event) => seat.send_modify(|seat| seat.apply(event)),
                reis::PendingRequestResult::ParseError(error) => return Err(std::io::Error::other(error)),
                reis::PendingRequestResult::InvalidObject(_) => {}
            }
        }
        socket.flush().await?;
    }
}

fn closed() -> model::Error {
    error!(Unavailable, "the compositor has closed the input connection")
}

impl Devices {
    pub fn connect(socket: OwnedFd) -> Result<Self> {
        let socket = Socket::new(socket).context("opening the EI socket")?;
        let (socket, seat) = (Arc::new(socket), watch::Sender::new(Seat::default()));
        let (reading, state) = (socket.clone(), seat.clone());
        let _reader = Task::spawn(async move {
            let ending = follow(&reading, &state).await;
            tracing::debug!(?ending, "the EI connection ended");
            state.send_modify(Seat::close);
        });
        Ok(Self { socket, seat, position: Default::default(), _reader })
    }

    pub fn is_open(&self) -> bool {
        !self.seat.borrow().closed
    }

    pub async fn await_first(&self) -> Result<()> {
        self.with("input device", |_| true, |_, _| ()).await?;
        self.round_trip().await
    }

    /// Waits for a fitting device, since they are replaced whenever the monitors or the keymap change.
    async fn with<T>(
        &self,
        kind: &str,
        fits: impl Fn(&Device) -> bool,
        work: impl FnOnce(&Seat, &Device) -> T,
    ) -> Result<T> {
        let mut changes = self.seat.subscribe();
        let offered = changes.wait_for(|seat| seat.closed || seat.device(&fits).is_some());
        let Ok(Ok(seat)) = tokio::time::timeout(model::SERVICE_DEADLINE, offered).await else {
            bail!(Unavailable, "the sharing session has no {kind}");
        };
        seat.device(&fits).map(|device| work(&seat, device)).ok_or_else(closed)
    }

    async fn round_trip(&self) -> Result<()> {
        let (waiter, done) = oneshot::channel();
        self.seat.send_modify(|seat| seat.sync(waiter));
        let exchange = async {
            self.socket.flush().await.map_err(|_| closed())?;
            done.await.map_err(|_| closed())
        };
        answered("the compositor", exchange).await
    }

    /// The keymap as it is now, and its state if the compositor tells that.
    pub async fn keymap(&self) -> Result<(Arc<Keymap>, Option<SeatState>)> {
        self.round_trip().await?;
        let known = |_: &Seat, device: &Device| device.keymap.clone().map(|keymap| (keymap, device.state));
        let known = self.with("keyboard", |device| device.keyboard.is_some(), known).await?;
        known.ok_or_else(|| error!(Unsupported, "the compositor does not say what its keymap is"))
    }

    pub async fn press(&self, events: &[KeyEvent]) -> Result<()> {
        let send = |seat: &Seat, device: &Device| {
            for (keyboard, event) in device.keyboard.iter().cycle().zip(events) {
                use ei::keyboard::KeyState::{Press, Released};
                keyboard.key(event.key.0, if event.down { Press } else { Released });
                seat.frame(device);
            }
        };
        self.with("keyboard", |device| device.keyboard.is_some(), send).await?;
        self.round_trip().await
    }

    pub async fn point(&self, events: &[PointerEvent]) -> Result<()> {
        for event in events {
            let moved_to = if let PointerEvent::Move(point) = event { Some(*point) } else { None };
            let (position, last) = (moved_to, *self.position.lock());
            let reaches = |point: Option<Point>| move |device: &Device| device.reaches(point);
            // The monitor that the pointer was left on may have gone.
            let position = position.or(last.filter(|_| self.seat.borrow().device(reaches(last)).is_some()));
            let send = |seat: &Seat, device: &Device| {
                emit(device, *event);
                seat.frame(device);
            };
            self.with("pointer on that monitor", reaches(position), send).await?;
            *self.position.lock() = position;
        }
        self.round_trip().await
    }
}

fn emit(device: &Device, event: PointerEvent) {
    use ei::button::ButtonState::{Press, Released};
    match (event, &device.pointer, &device.buttons, &device.wheel) {
        (PointerEvent::Move(to), Some(pointer), ..) => pointer.motion_absolute(to.x as f32, to.y as f32),
        (PointerEvent::Button { button, down }, _, Some(buttons), _) => {
            buttons.button(button.evdev_code(), if down { Press } else { Released });
        }
        (PointerEvent::Scroll { dx, dy }, .., Some(wheel)) => wheel.scroll_discrete(dx * NOTCH, dy * NOTCH),
        _ => {}
    }
}
