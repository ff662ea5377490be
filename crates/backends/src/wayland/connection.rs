//! The connection to the compositor. Each object carries the closure that handles its events, so no
//! module shares state with another.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;

use model::{Context, Result, bail, error};
use parking_lot::Mutex;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use rustix::process::Pid;
use tokio::io::Interest;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;
use wayland_client::backend::{ObjectId, WaylandError};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle};

use crate::deadline::answered;

/// The queue's state, which is none.
pub struct Events;

type Callback<E> = Box<dyn FnMut(E) + Send>;

pub struct Handler<I: Proxy>(Mutex<Callback<I::Event>>);

impl<I: Proxy> Handler<I> {
    pub fn new(handle: impl FnMut(I::Event) + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(handle)))
    }

    pub fn ignore() -> Self {
        Self::new(|_| {})
    }

    /// Hands the events to whoever awaits them.
    pub fn channel() -> (Self, mpsc::UnboundedReceiver<I::Event>)
    where
        I::Event: Send + 'static,
    {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self::new(move |event| drop(sender.send(event))), receiver)
    }
}

impl<I: Proxy> Dispatch<I, Handler<I>> for Events {
    fn event(
        _: &mut Self,
        _: &I,
        event: I::Event,
        handler: &Handler<I>,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        (handler.0.lock())(event);
    }
}

/// Destroys an object when it goes out of scope, which Wayland's proxies do not do by themselves.
pub struct Owned<I: Proxy>(pub I, pub fn(&I));

impl<I: Proxy> Drop for Owned<I> {
    fn drop(&mut self) {
        (self.1)(&self.0);
        // No other request may follow for hours, and until then a sheet would stay up or a capture go on.
        if let Some(backend) = self.0.backend().upgrade() {
            let _ = backend.flush();
        }
    }
}

#[derive(Clone)]
pub struct Global {
    pub name: u32,
    interface: String,
    version: u32,
}

pub struct Wayland {
    connection: Connection,
    pub queue: QueueHandle<Events>,
    registry: WlRegistry,
    globals: Arc<Mutex<Vec<Global>>>,
    /// By the name of the global.
    shared: Mutex<HashMap<u32, ObjectId>>,
    compositor: Option<Pid>,
    /// Why the connection ended, once it has.
    lost: watch::Receiver<Option<String>>,
    reader: AbortHandle,
}

fn listener_of(socket: &UnixStream) -> Option<Pid> {
    rustix::net::sockopt::socket_peercred(socket).ok().map(|peer| peer.pid)
}

impl Wayland {
    pub async fn connect(path: &Path) -> Result<Arc<Self>> {
        let attempt = format!("connecting to the compositor at {}", path.display());
        let socket =
            tokio::net::UnixStream::connect(path).await.and_then(|s| s.into_std()).context(&attempt)?;
        let compositor = listener_of(&socket);
        let readiness = socket.try_clone().context(&attempt)?;
        let connection = Connection::from_socket(socket).context(&attempt)?;
        let queue = connection.new_event_queue();
        let handle = queue.handle();

        let globals = Arc::<Mutex<Vec<Global>>>::default();
        let known = globals.clone();
        let on_global = Handler::<WlRegistry>::new(move |event| match event {
            wl_registry::Event::Global { name, interface, version } => {
                known.lock().push(Global { name, interface, version });
            }
            wl_registry::Event::GlobalRemove { name } => known.lock().retain(|global| global.name != name),
            _ => {}
        });
        let registry = connection.display().get_registry(&handle, on_global);

        let (report_loss, lost) = watch::channel(None);
        let reader = tokio::spawn(async move {
            let Err(error) = read_events(queue, readiness).await;
            report_loss.send_replace(Some(error.message));
        });
        let reader = reader.abort_handle();
        let wayland = Self {
            connection,
            queue: handle,
            registry,
            globals,
            shared: Mutex::default(),
            compositor,
            lost,
            reader,
        };
        wayland.roundtrip().await?;
        Ok(Arc::new(wayland))
    }

    pub fn is_connected(&self) -> bool {
        self.lost.borrow().is_none()
    }

    /// Whether the socket at `path` is live and belongs to this compositor.
    pub fn also_listens_on(&self, path: &Path) -> bool {
        // A blocking connect would wait for ever on a stopped compositor whose backlog is full.
        let connect = || -> rustix::io::Result<UnixStream> {
            let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
            let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
            rustix::net::connect(&socket, &SocketAddrUnix::new(path)?)?;
            Ok(socket.into())
        };
        connect().is_ok_and(|socket| listener_of(&socket) == self.compositor)
    }

    /// For an interface that we have no bindings for.
    pub fn offers(&self, interface: &str) -> bool {
        self.globals.lock().iter().any(|global| global.interface == interface)
    }

    pub fn globals<I: Proxy>(&self) -> Vec<Global> {
        self.globals.lock().iter().filter(|global| global.interface == I::interface().name).cloned().collect()
    }

    pub fn bind_global<I, U>(&self, global: &Global, newest: u32, data: U) -> I
    where
        I: Proxy + 'static,
        U: Send + Sync + 'static,
        Events: Dispatch<I, U>,
    {
        self.registry.bind(global.name, global.version.min(newest), &self.queue, data)
    }

    /// The global of this interface, if its version is `oldest` or later.
    pub fn global<I: Proxy>(&self, oldest: u32) -> Result<Global> {
        let name = I::interface().name;
        let Some(global) = self.globals::<I>().into_iter().next() else {
            bail!(Unsupported, "the compositor does not offer {name}");
        };
        if global.version < oldest {
            bail!(Unsupported, "the compositor offers {name} version {}, not {oldest}", global.version);
        }
        Ok(global)
    }

    /// Binds a global whose events do not matter.
    pub fn bind<I: Proxy + 'static>(&self, versions: RangeInclusive<u32>) -> Result<I> {
        Ok(self.bind_global(&self.global::<I>(*versions.start())?, *versions.end(), Handler::<I>::ignore()))
    }

    /// Binds it only once, for an interface whose objects can never be destroyed.
    pub fn shared<I: Proxy + 'static>(&self, version: u32) -> Result<I> {
        let (global, mut shared) = (self.global::<I>(version)?, self.shared.lock());
        let bind = || self.bind_global::<I, _>(&global, version, Handler::<I>::ignore()).id();
        I::from_id(&self.connection, shared.entry(global.name).or_insert_with(bind).clone())
            .context(I::interface().name)
    }

    pub fn seat(&self) -> Result<WlSeat> {
        self.shared(1)
    }

    /// Sends what is queued and waits for the next event of a [`Handler::channel`], however long it takes.
    pub async fn next<E>(&self, events: &mut mpsc::UnboundedReceiver<E>) -> Result<E> {
        let mut lost = self.lost.clone();
        // A full socket is flushed again by the reader, when the compositor next answers.
        let _ = self.connection.flush();
        tokio::select! {
            biased;
            Some(event) = events.recv() => Ok(event),
            reason = lost.wait_for(Option::is_some) => {
                Err(error!(Unavailable, "{}", reason.ok().and_then(|r| r.clone()).unwrap_or_default()))
            }
        }
    }

    /// Returns when the compositor has handled all requests so far, and we all events that they caused.
    pub async fn roundtrip(&self) -> Result<()> {
        let (handler, mut done) = Handler::channel();
        self.connection.display().sync(&self.queue, handler);
        answered("the compositor", self.next(&mut done)).await.map(drop)
    }
}

impl Drop for Wayland {
    fn drop(&mut self) {
        self.reader.abort();
        // Handlers can keep the connection referenced, and with it our virtual devices.
        let _ = rustix::net::shutdown(self.connection.as_fd(), rustix::net::Shutdown::Both);
    }
}

async fn read_events(mut queue: EventQueue<Events>, socket: UnixStream) -> Result<std::convert::Infallible> {
    const LOST: &str = "the connection to the compositor was lost";
    let socket = tokio::net::UnixStream::from_std(socket).context(LOST)?;
    loop {
        let read = || match queue.prepare_read().map(|reading| reading.read()) {
            Some(Err(WaylandError::Io(error))) => Err(error),
            Some(Err(error)) => Err(std::io::Error::other(error)),
            _ => Ok(()),
        };
        socket.async_io(Interest::READABLE, read).await.context(LOST)?;
        queue.dispatch_pending(&mut Events).context(LOST)?;
        let _ = queue.flush();
    }
}
