//! The daemon: one for each runtime folder, with an engine for each display that its clients name.

mod guard;
mod host;
mod listener;
mod new_files;
mod reaping;
mod viewer;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use desktops::Private;
use engine::{Counters, Engine, InputSent, Reply};
pub use guard::release_when_orphaned;
use model::{Context, Result, Session, Settings, bail};
use tokio::net::UnixStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::host::ProgramHost;
use crate::settings::Watched;
use crate::wire::{Greeting, Request, VERSION, Wire, Wish, socket_path};

/// How long calls have to let go of keys when the daemon is told to end.
const WINDING_DOWN: Duration = Duration::from_millis(700);

struct Daemon {
    private: Option<Session>,
    settings: RefCell<Watched>,
    /// By display and session bus.
    engines: RefCell<HashMap<[Option<String>; 2], Rc<Engine>>>,
    counters: Rc<Counters>,
    connections: watch::Sender<usize>,
    ending: CancellationToken,
    owns_log_file: bool,
}

pub async fn serve(desktop: Option<Private>, socket_on_stdin: bool) -> Result<()> {
    let mut settings = Watched::new();
    // With bad settings it still runs, so that each call can say what is wrong with them.
    crate::logging::start(settings.current().unwrap_or_default().daemon.log_level);
    let running = |desktop: &Private| {
        desktop.running().ok_or_else(|| model::error!(Unavailable, "the desktop has ended"))
    };
    let private = desktop.as_ref().map(running).transpose()?.map(|running| running.session);
    let listener =
        listener::open(&socket_path(private.as_ref().unwrap_or(&desktops::own_session()))?, socket_on_stdin)?;
    let daemon = Rc::new(Daemon {
        counters: Rc::new(Counters::kept_in(&listener::folder_of(&listener)?)),
        private,
        settings: RefCell::new(settings),
        engines: RefCell::default(),
        connections: watch::Sender::new(0),
        ending: CancellationToken::new(),
        owns_log_file: socket_on_stdin,
    });
    if let Some(session) = &daemon.private {
        // A headless seat has no keyboard or pointer until ours, and applications want them from the start.
        let (engine, settings) = (daemon.engine(session)?, daemon.settings_or_default());
        tokio::task::spawn_local(async move { engine.capabilities(&settings, false).await });
    }
    let mut terminated = signal(SignalKind::terminate()).context("listening for signals")?;
    let supervisor_gone =
        desktop.clone().map(|desktop| tokio::task::spawn_blocking(move || desktop.outlive_supervisor()));
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Ready]);
    tracing::info!(version = VERSION, "ready");

    let accepting = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::task::spawn_local(daemon.clone().converse(stream))),
                Err(error) => {
                    tracing::warn!(%error, "could not accept a client");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    let unneeded = async {
        match supervisor_gone.zip(desktop) {
            Some((gone, desktop)) => tokio::select! {
                _ = gone => {}
                () = daemon.stop_when_unused(&desktop) => {}
            },
            None => daemon.idle().await,
        }
    };
    tokio::select! {
        () = accepting => {}
        () = unneeded => {}
        _ = terminated.recv() => {}
        _ = tokio::signal::ctrl_c() => {}
    }
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Stopping]);
    drop(listener);
    daemon.ending.cancel();
    let _ =
        tokio::time::timeout(WINDING_DOWN, daemon.connections.subscribe().wait_for(|open| *open == 0)).await;
    Ok(())
}

impl Daemon {
    fn settings_or_default(&self) -> Rc<Settings> {
        self.settings.borrow_mut().current().unwrap_or_default()
    }

    /// Returns when no client has been connected for long enough, and nothing would be lost.
    async fn idle(&self) {
        let mut connections = self.connections.subscribe();
        loop {
            let _ = connections.wait_for(|open| *open == 0).await;
            let patience = match self.settings_or_default().daemon.idle_exit_seconds {
                0 => Duration::MAX,
                seconds => Duration::from_secs(seconds.into()),
            };
            let stayed_idle = tokio::time::timeout(patience, connections.changed()).await.is_err();
            if stayed_idle && !self.engines.borrow().values().any(|engine| engine.is_needed()) {
                return;
            }
        }
    }

    fn engine(&self, session: &Session) -> Result<Rc<Engine>> {
        if session.private != self.private.as_ref().and_then(|own| own.private.clone()) {
            bail!(Denied, "this daemon serves another desktop");
        }
        let session = self.private.as_ref().unwrap_or(session);
        let mut engines = self.engines.borrow_mut();
        // A new login on the same display has a new cookie.
        engines.retain(|_, engine| !engine.is_disconnected());
        let bus = session.bus_address().and_then(|address| Some(address.split(",guid=").next()?.into()));
        let engine = engines.entry([session.display(), bus]);
        Ok(engine
            .or_insert_with(|| {
                Engine::new(
                    session.clone(),
                    Box::new(ProgramHost::new(session.clone())),
                    self.counters.clone(),
                )
            })
            .clone())
    }

    async fn converse(self: Rc<Self>, stream: UnixStream) {
        self.connections.send_modify(|open| *open += 1);
        let _closing = Closing(&self.connections);
        if let Err(error) = self.answer(stream).await {
            tracing::debug!(%error, "a connection ended early");
        }
    }

    async fn until_gone(&self, client: &mut Wire) {
        self.ending.run_until_cancelled(client.closed()).await;
    }

    async fn answer(&self, stream: UnixStream) -> Result<()> {
        let mut wire = Wire::new(stream)?;
        wire.send(&Greeting { version: VERSION.into(), pid: std::process::id() }).await?;
        let Request { session, caller, wish } = wire.receive().await?;
        if let Wish::Watch { may_control } = wish {
            return self.show(wire, &session, caller, may_control).await;
        }
        let Wish::Call { tool, arguments } = wish else {
            let engine = self.engine(&session)?;
            engine.capabilities(&self.settings_or_default(), false).await;
            self.until_gone(&mut wire).await;
            engine.detach(&caller).await;
            return Ok(());
        };
        let started = Instant::now();
        let settings = self.settings.borrow_mut().current();
        let reply = match settings.and_then(|settings| Ok((self.engine(&session)?, settings))) {
            Ok((engine, settings)) => {
                engine.call(&caller, settings, &tool, arguments, self.until_gone(&mut wire)).await
            }
            Err(error) => Reply::failure(error, InputSent::None),
        };
        let outcome = reply.facts.get("error").and_then(|code| code.as_str()).unwrap_or("ok").to_owned();
        let sent = wire.send_reply(reply).await;
        tracing::info!(
            tool,
            outcome,
            client = caller.name,
            milliseconds = started.elapsed().as_millis() as u64,
            "call"
        );
        if self.owns_log_file {
            crate::logging::trim_own_file();
        }
        sent
    }
}

/// Counts a connection as closed even if its call panics.
struct Closing<'a>(&'a watch::Sender<usize>);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|open| *open -= 1);
    }
}
