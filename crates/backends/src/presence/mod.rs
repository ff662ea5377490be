//! The person at the desktop: when they last gave input, whether they have locked it, and their halt shortcut.
//!
//! It has connections of its own, so that probing the other capabilities again leaves it alone.

mod bus;
mod hyprland;
mod lockers;
mod plasma;
mod shortcut;
mod sway;

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use model::{HaltShortcut, Presence, PresenceRoutes, Session};
use tokio::sync::SetOnce;

use self::bus::OnBus;
use self::lockers::Lockers;
use self::shortcut::Shortcut;
use crate::probe::wayland::{hyprland_socket, sway_socket};
use crate::task::Task;
use crate::wayland::{IdleNotify, Wayland};
use crate::x11::{self, X11};

/// A session bus that is silent for this long holds up no more calls.
const BUS_PATIENCE: Duration = Duration::from_secs(2);
/// Idle times are whole milliseconds, from two clock readings.
const ROUNDING: Duration = Duration::from_millis(2);

type Halt = Arc<dyn Fn() + Send + Sync>;

enum Display {
    Wayland(IdleNotify),
    X11(Arc<X11>),
}

struct Person {
    display: Option<Display>,
    shortcut: Arc<SetOnce<Option<Shortcut>>>,
    lockers: Lockers,
    on_bus: Arc<SetOnce<OnBus>>,
    bus_deadline: Instant,
    _connecting: Task,
    _binding: Task,
}

/// `halt` is called whenever the person presses the shortcut.
pub async fn presence(session: &Session, halt: impl Fn() + Send + Sync + 'static) -> Arc<dyn Presence> {
    let (halt, on_bus): (Halt, _) = (Arc::new(halt), Arc::new(SetOnce::new()));
    let (found, login, on_signal) = (on_bus.clone(), session.clone(), halt.clone());
    let connecting = Task::spawn(async move { drop(found.set(OnBus::find(&login, on_signal).await)) });
    let (mut display, mut shortcut, mut asks_plasma) = (None, None, None);
    if let Some(socket) = session.wayland_socket() {
        if let Ok(wayland) = Wayland::connect(&socket).await {
            display = IdleNotify::new(&wayland).ok().map(Display::Wayland);
            if let Some(path) = sway_socket(session, &wayland) {
                shortcut = sway::bind(path, halt).await.ok();
            } else if let Some(path) = hyprland_socket(session, &wayland) {
                shortcut = hyprland::bind(path, halt).await.ok();
            } else {
                asks_plasma = Some((session.clone(), halt));
            }
        }
    } else if let Ok(x) = X11::connect(session, session.get("DISPLAY").unwrap_or_default()).await {
        let grab = x11::grab_halt_shortcut(x.clone(), move || halt()).await;
        shortcut = grab.ok().map(|listening| Shortcut::heard_by(HaltShortcut::usual("x11-grab"), listening));
        display = x11::idle_time(&x).await.is_ok().then_some(Display::X11(x));
    }
    let bound = Arc::new(SetOnce::new());
    let offered = bound.clone();
    // Apart, so that a silent bus or KWin holds up neither calls nor the search for a lock.
    let binding = Task::spawn(async move {
        if let Some((login, halt)) = asks_plasma {
            shortcut = plasma::bind(&login, halt).await.ok();
        }
        drop(offered.set(shortcut));
    });
    let (lockers, bus_deadline) = (Lockers::new(session), Instant::now() + BUS_PATIENCE);
    Arc::new(Person {
        display,
        shortcut: bound,
        lockers,
        on_bus,
        bus_deadline,
        _connecting: connecting,
        _binding: binding,
    })
}

impl Person {
    async fn on_bus(&self) -> Option<&OnBus> {
        tokio::time::timeout_at(self.bus_deadline.into(), self.on_bus.wait()).await.ok()
    }
}

#[async_trait]
impl Presence for Person {
    async fn last_input(&self) -> Option<Instant> {
        let asked = Instant::now();
        let idle = match &self.display {
            Some(Display::Wayland(notify)) => return notify.last_input().await,
            Some(Display::X11(x)) => x11::idle_time(x).await.ok()?,
            None => self.on_bus().await?.idle_time().await?,
        };
        asked.checked_sub(idle + ROUNDING)
    }

    async fn catch_up(&self) {
        if let Some(Display::Wayland(notify)) = &self.display {
            notify.catch_up().await;
        }
    }

    async fn is_locked(&self) -> bool {
        self.lockers.is_one_running()
            || if let Some(bus) = self.on_bus().await { bus.is_locked().await } else { false }
    }

    async fn routes(&self) -> PresenceRoutes {
        let mut routes =
            if let Some(bus) = self.on_bus().await { bus.routes().await } else { PresenceRoutes::default() };
        routes.lock.push("processes");
        let shortcut = tokio::time::timeout_at(self.bus_deadline.into(), self.shortcut.wait()).await.ok();
        routes.halt_shortcut = shortcut.and_then(|bound| bound.as_ref()?.offer()).or(routes.halt_shortcut);
        routes.activity = match self.display {
            Some(Display::Wayland(_)) => Some("ext-idle-notify"),
            Some(Display::X11(_)) => Some("x11-screensaver"),
            None => routes.activity,
        };
        routes
    }
}
