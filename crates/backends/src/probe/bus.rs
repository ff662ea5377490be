//! The routes on the session bus: the compositor's own, and the portal.

use std::path::Path;
use std::sync::Arc;

use model::settings::Preference;
use model::{Blocker, Capabilities, Found, OUTER_DISPLAY, Session, Settings};

use super::found;
use crate::bus::{Bus, Object};
use crate::gnome::{Extension, Mutter, ShellSeat, TopLevels};
use crate::kwin::{Eis, KwinSeat, Screenshots, Script, lacks_opengl};
use crate::nested::Nested;
use crate::portal::Portal;
use crate::sharing::{Seat, SharedClipboard, SharedInput, SharedScreen, Sharing};

enum Compositor {
    Mutter(Mutter),
    Kwin(Object),
    /// One that has nothing on the bus.
    Other,
    /// The bus, and so the portal too, is that of a desktop around this one.
    Outer,
}

/// Whether the process is the one behind the socket. KWin's is opened by the wrapper that starts it.
async fn serves(object: &Object, socket: &Path) -> bool {
    let listener = tokio::net::UnixStream::connect(socket).await.and_then(|stream| stream.peer_cred());
    // From inside a container, neither process has a number.
    let Some(listener) = listener.ok().and_then(|peer| peer.pid()).filter(|pid| *pid > 0) else {
        return true;
    };
    let Ok(pid) = object.pid().await.map(|pid| pid as i32) else { return false };
    let parent = procfs::process::Process::new(pid).and_then(|process| process.stat());
    pid == listener || parent.is_ok_and(|stat| stat.ppid == listener)
}

async fn compositor(bus: &Bus, session: &Session, socket: &Path) -> Compositor {
    match tokio::join!(Mutter::find(bus, session), bus.running("org.kde.KWin", "/KWin")) {
        (Ok(mutter), _) if serves(&mutter.remote_desktop, socket).await => Compositor::Mutter(mutter),
        (_, Ok(kwin)) if serves(&kwin, socket).await => Compositor::Kwin(kwin),
        (Err(_), Err(_)) => Compositor::Other,
        _ => Compositor::Outer,
    }
}

/// Whether this is GNOME, with our extension not loaded.
pub async fn lacks_gnome_extension(session: &Session) -> bool {
    let Some(socket) = session.wayland_socket().filter(|_| session.private.is_none()) else { return false };
    let Ok(bus) = Bus::connect(session).await else { return false };
    match compositor(&bus, session, &socket).await {
        Compositor::Mutter(mutter) => !Extension::of(&mutter.remote_desktop).is_loaded().await,
        _ => false,
    }
}

fn lacks_what_portals_offer(routes: &Capabilities) -> bool {
    routes.capture.is_err()
        || routes.pointer.is_err()
        || routes.keyboard.is_err()
        || routes.clipboard.is_err()
}

fn fill<T: ?Sized>(route: &mut Found<T>, other: Found<T>) {
    if route.is_err() {
        *route = other;
    }
}

/// Fills in what the compositor's own socket does not offer. Starts no session and shows no dialog.
pub async fn complete(
    mut routes: Capabilities,
    session: &Session,
    settings: &Settings,
    socket: &Path,
) -> Capabilities {
    // Nobody would answer a portal's dialog on a private desktop.
    let may_ask = session.private.is_none();
    let wants_portal = may_ask && settings.routes.prefer == Preference::Portal;
    if let Some(outer) = session.get(OUTER_DISPLAY) {
        let nested = Nested::connect(&socket.with_file_name(outer)).await;
        routes.capture = found(nested.map(|route| Arc::new(route) as _), "Start the private desktop again.");
    }
    if !(wants_portal || routes.windows.is_err() || lacks_what_portals_offer(&routes)) {
        return routes;
    }
    let bus = Bus::connect(session).await.inspect_err(|error| {
        if routes.windows.is_err() {
            let problem = format!("the session bus is out of reach, and with it the windows: {error}");
            routes.windows = Err(Blocker::new(problem, "Correct or unset DBUS_SESSION_BUS_ADDRESS."));
        }
    });
    let (mut seat, mut bus, mut is_blind) = (None, bus.ok(), false);
    if let Some(connected) = &bus {
        match compositor(connected, session, socket).await {
            Compositor::Mutter(mutter) => seat = Some(add_gnome(&mut routes, session, mutter).await),
            Compositor::Kwin(kwin) => {
                is_blind = lacks_opengl(&kwin).await;
                seat = Some(add_plasma(&mut routes, session, kwin, socket).await);
            }
            Compositor::Other => {}
            Compositor::Outer => bus = None,
        }
    }
    let portal = match bus.filter(|_| wants_portal || (may_ask && lacks_what_portals_offer(&routes))) {
        Some(bus) => Some(Portal::find(&bus, session).await),
        None => None,
    };
    if wants_portal {
        let missing = match &portal {
            Some(Err(silence)) => Blocker::new(silence, "Try again, or restart xdg-desktop-portal."),
            _ => Blocker::new(
                "the settings prefer the portal, and it does not offer this",
                "Install xdg-desktop-portal with this desktop's backend, or remove routes.prefer.",
            )
            .on_nixos("portals.enable"),
        };
        routes =
            Capabilities { outputs: routes.outputs, windows: routes.windows, ..Capabilities::none(&missing) };
    }
    if let Some(Ok(mut portal)) = portal {
        portal.offers.screen &= !is_blind;
        add_portal(&mut routes, session, portal, seat);
    }
    routes
}

async fn add_gnome(routes: &mut Capabilities, session: &Session, mutter: Mutter) -> Arc<dyn Seat> {
    let (sharing, seat) = (Sharing::new(session, mutter.clone()), Arc::new(ShellSeat::new(mutter.clone())));
    let input = SharedInput::new("mutter-ei", &sharing, Some(seat.clone()));
    let extension = Extension::of(&mutter.remote_desktop);
    let windows = match extension.is_loaded().await {
        true => Arc::new(extension) as _,
        false => Arc::new(TopLevels::new(session, extension, input.clone())) as _,
    };
    let screen = SharedScreen { name: "mutter-screencast", sharing: sharing.clone() };
    let screen =
        found(mutter.pipewire_socket().map(|_| Arc::new(screen) as _), "Start PipeWire and WirePlumber.");
    routes.windows = Ok(windows);
    fill(&mut routes.capture, screen.map_err(|blocker| blocker.on_nixos("portals.enable")));
    fill(&mut routes.pointer, Ok(input.clone()));
    fill(&mut routes.keyboard, Ok(input));
    fill(&mut routes.clipboard, Ok(Arc::new(SharedClipboard { name: "mutter-clipboard", sharing })));
    seat
}

async fn add_plasma(
    routes: &mut Capabilities,
    session: &Session,
    kwin: Object,
    socket: &Path,
) -> Arc<dyn Seat> {
    let script = Script::new(&kwin, session);
    let (screenshots, eis) = tokio::join!(Screenshots::find(&kwin, &script, session), Eis::find(&kwin));
    let seat = Arc::new(KwinSeat { kwin, script: script.clone(), socket: socket.into() });
    let input = eis.map(|eis| SharedInput::new("kwin-ei", &Sharing::new(session, eis), Some(seat.clone())));
    let input = found(input, "Use Plasma 6.1 or later.");
    routes.windows = Ok(script);
    fill(&mut routes.capture, screenshots.map(|route| Arc::new(route) as _));
    fill(&mut routes.pointer, input.clone().map(|route| route as _));
    fill(&mut routes.keyboard, input.map(|route| route as _));
    seat
}

fn add_portal(routes: &mut Capabilities, session: &Session, portal: Portal, seat: Option<Arc<dyn Seat>>) {
    let (offers, sharing) = (portal.offers, Sharing::new(session, portal));
    if offers.screen {
        let screen = SharedScreen { name: "portal-screencast", sharing: sharing.clone() };
        fill(&mut routes.capture, Ok(Arc::new(screen)));
    }
    if offers.input {
        let input = SharedInput::new("portal-ei", &sharing, seat);
        fill(&mut routes.pointer, Ok(input.clone()));
        fill(&mut routes.keyboard, Ok(input));
    }
    if offers.clipboard {
        fill(&mut routes.clipboard, Ok(Arc::new(SharedClipboard { name: "portal-clipboard", sharing })));
    }
}
