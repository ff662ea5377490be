//! The connection to the X server. Requests block, so they run on a thread, under a deadline.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use model::{Context, Result, Session, bail};
use tokio::sync::broadcast;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::Cookie;
use x11rb::errors::{ConnectionError, ReplyOrIdError};
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt, EventMask, GetPropertyReply, Window,
};
use x11rb::reexports::x11rb_protocol::parse_display::parse_display;
use x11rb::rust_connection::{DefaultStream, RustConnection};

use super::authority;
use crate::deadline::answered;

x11rb::atom_manager! {
    pub Atoms: AtomsCookie {
        CLIPBOARD, INCR, MULTIPLE, TARGETS, TIMESTAMP, COMPOUND_TEXT, WM_CHANGE_STATE, WM_DELETE_WINDOW, WM_PROTOCOLS,
        I3_SOCKET_PATH, _COMPUTER_USE_KEYS, _GTK_FRAME_EXTENTS, _NET_ACTIVE_WINDOW, _NET_CLIENT_LIST_STACKING,
        _NET_CLOSE_WINDOW, _NET_CURRENT_DESKTOP, _NET_DESKTOP_NAMES, _NET_FRAME_EXTENTS, _NET_MOVERESIZE_WINDOW,
        _NET_NUMBER_OF_DESKTOPS, _NET_SUPPORTING_WM_CHECK, _NET_WM_DESKTOP, _NET_WM_NAME, _NET_WM_PING,
        _NET_WM_STATE, _NET_WM_STATE_FULLSCREEN, _NET_WM_STATE_HIDDEN, _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT, _NET_WM_WINDOW_TYPE, _NET_WM_WINDOW_TYPE_DESKTOP, _NET_WM_WINDOW_TYPE_DOCK,
    }
}

pub type XResult<T> = Result<T, ReplyOrIdError>;

pub struct Server {
    pub connection: RustConnection,
    pub root: Window,
    pub atoms: Atoms,
    lost: AtomicBool,
}

impl Server {
    fn connect(session: &Session, display: &str) -> Result<Self> {
        let attempt = format!("connecting to the X server at {display}");
        let parsed = parse_display(Some(display)).context(&attempt)?;
        let Some((stream, (family, address))) =
            parsed.connect_instruction().find_map(|to| DefaultStream::connect(&to).ok())
        else {
            bail!(Unavailable, "no X server listens at {display}");
        };
        let cookie = authority::cookie(session, family, &address, parsed.display);
        let (scheme, cookie) = cookie.map(|cookie| (authority::SCHEME.to_vec(), cookie)).unwrap_or_default();
        let screen = usize::from(parsed.screen);
        let connection = RustConnection::connect_to_stream_with_auth_info(stream, screen, scheme, cookie)
            .context(&attempt)?;
        let atoms = Atoms::new(&connection).context(&attempt)?.reply().context(&attempt)?;
        Ok(Self {
            root: connection.setup().roots[screen].root,
            connection,
            atoms,
            lost: AtomicBool::new(false),
        })
    }

    pub fn property(
        &self,
        window: Window,
        name: impl Into<Atom>,
    ) -> Result<Cookie<'_, RustConnection, GetPropertyReply>, ConnectionError> {
        self.connection.get_property(false, window, name.into(), AtomEnum::ANY, 0, 1 << 16)
    }

    /// Adds to our one mask for the window, on which pings and pastes both depend. False if the window has gone.
    pub fn listen_to(&self, window: Window, events: EventMask) -> XResult<bool> {
        let Some(attributes) = unless_refused(self.connection.get_window_attributes(window)?.reply())? else {
            return Ok(false);
        };
        if !attributes.your_event_mask.contains(events) {
            let listen = ChangeWindowAttributesAux::new().event_mask(attributes.your_event_mask | events);
            self.connection.change_window_attributes(window, &listen)?;
        }
        Ok(true)
    }

    /// Returns when the server has handled all requests so far.
    pub fn sync(&self) -> XResult<()> {
        self.connection.get_input_focus()?.reply()?;
        Ok(())
    }
}

/// Nothing if the server answered with an error. A lost connection is still a failure.
pub fn unless_refused<T>(answer: Result<T, impl Into<ReplyOrIdError>>) -> XResult<Option<T>> {
    match answer.map_err(Into::into) {
        Err(ReplyOrIdError::X11Error(_)) => Ok(None),
        answer => answer.map(Some),
    }
}

pub fn numbers(property: &GetPropertyReply) -> Vec<u32> {
    property.value32().into_iter().flatten().collect()
}

pub struct X11 {
    pub server: Arc<Server>,
    events: broadcast::Sender<Event>,
}

impl X11 {
    pub async fn connect(session: &Session, display: &str) -> Result<Arc<Self>> {
        let (session, display) = (session.clone(), display.to_owned());
        let server = Arc::new(on_thread(move || Server::connect(&session, &display)).await?);
        let events = broadcast::Sender::new(256);
        let (reading, listeners) = (server.clone(), events.clone());
        std::thread::spawn(move || {
            while let Ok(event) = reading.connection.wait_for_event() {
                let _ = listeners.send(event);
            }
            reading.lost.store(true, Ordering::Relaxed);
        });
        Ok(Arc::new(Self { server, events }))
    }

    pub fn is_connected(&self) -> bool {
        !self.server.lost.load(Ordering::Relaxed)
    }

    pub async fn run<T: Send + 'static>(
        &self,
        requests: impl FnOnce(&Server) -> XResult<T> + Send + 'static,
    ) -> Result<T> {
        let server = self.server.clone();
        on_thread(move || {
            let result = requests(&server).and_then(|value| Ok(server.connection.flush().map(|()| value)?));
            result.context("talking to the X server")
        })
        .await
    }

    pub async fn require(&self, extensions: &'static [&'static str]) -> Result<()> {
        for &name in extensions {
            if self.run(move |x| Ok(x.connection.extension_information(name)?)).await?.is_none() {
                bail!(Unsupported, "the X server lacks the {name} extension");
            }
        }
        Ok(())
    }

    pub fn events(&self) -> Events {
        Events(self.events.subscribe())
    }
}

impl Drop for X11 {
    fn drop(&mut self) {
        // Ends the thread that waits for events.
        let _ = rustix::net::shutdown(self.server.connection.stream(), rustix::net::Shutdown::Both);
    }
}

async fn on_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    answered("the X server", async {
        tokio::task::spawn_blocking(work).await.context("talking to the X server")?
    })
    .await
}

/// The events that have come since this was made.
pub struct Events(broadcast::Receiver<Event>);

impl Events {
    /// Waits for the first event that `pick` makes something of.
    pub async fn next<T>(&mut self, mut pick: impl FnMut(Event) -> Option<T>) -> Result<T> {
        loop {
            match self.0.recv().await.map(&mut pick) {
                Ok(Some(picked)) => return Ok(picked),
                Err(broadcast::error::RecvError::Closed) => bail!(Unavailable, "the X server has gone"),
                _ => {}
            }
        }
    }

    /// Waits for an event that is sent only once, and so also returns if any were lost for being left unread.
    pub async fn next_or_loss(&mut self, is_wanted: impl Fn(Event) -> bool) -> Result<()> {
        loop {
            match self.0.recv().await.map(&is_wanted) {
                Ok(false) => {}
                Err(broadcast::error::RecvError::Closed) => bail!(Unavailable, "the X server has gone"),
                _ => return Ok(()),
            }
        }
    }
}
