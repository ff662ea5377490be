//! Finding the user's graphical login, even for a client that passed on none of its variables.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};

use model::Session;
use procfs::process::{Process, all_processes};

use crate::folders::runtime_folder;
use crate::private::Private;

pub fn own_session() -> Session {
    session_from(std::env::vars_os())
}

fn session_from(environment: impl IntoIterator<Item = (std::ffi::OsString, std::ffi::OsString)>) -> Session {
    let text = environment
        .into_iter()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Session::from_environment(text)
}

pub fn session_of(process: &Process) -> Option<Session> {
    (process.uid().ok()? == rustix::process::getuid().as_raw())
        .then(|| process.environ().ok().map(session_from))?
}

/// Whether a local X server listens; nothing for a display on another host.
fn x_listens(display: &str) -> Option<bool> {
    let number = display.strip_prefix("unix").unwrap_or(display).strip_prefix(':')?.split('.').next()?;
    let path = format!("/tmp/.X11-unix/X{number}");
    let is_abstract = || {
        SocketAddr::from_abstract_name(&path).and_then(|address| UnixStream::connect_addr(&address)).is_ok()
    };
    Some(UnixStream::connect(&path).is_ok() || is_abstract())
}

/// The session, if its display is alive. `trusted` lets a display on another host count, as over SSH.
fn if_alive(mut session: Session, trusted: bool) -> Option<Session> {
    if let Some(runtime) = runtime_folder(&session) {
        session.set("XDG_RUNTIME_DIR", runtime.display());
    }
    if session.wayland_socket().is_some_and(|socket| UnixStream::connect(socket).is_ok()) {
        return Some(session);
    }
    // With its compositor gone, DISPLAY may be another desktop's by now.
    let is_x11 = session.get("WAYLAND_DISPLAY").is_none() || session.get("XDG_SESSION_TYPE") == Some("x11");
    session.variables.remove("WAYLAND_DISPLAY");
    (is_x11 && x_listens(session.get("DISPLAY")?).unwrap_or(trusted)).then_some(session)
}

fn is_graphical(session: &Session) -> bool {
    session.get("XDG_CURRENT_DESKTOP").is_some()
        || matches!(session.get("XDG_SESSION_TYPE"), Some("wayland" | "x11"))
}

/// The logins that other processes of this user are in: first our ancestors', since the client that stripped
/// the variables has them itself.
fn logins() -> impl Iterator<Item = Session> {
    let parent = |process: &Process| Process::new(process.stat().ok()?.ppid).ok();
    let ancestors = std::iter::successors(Process::myself().ok(), parent)
        .skip(1)
        .filter_map(|process| session_of(&process));
    let others = std::iter::once(()).flat_map(|()| all_processes().into_iter().flatten().flatten());
    let others = others.filter_map(|process| session_of(&process)).filter(is_graphical);
    let mut tried = Vec::new();
    let untried = move |session: &Session| {
        let display = session.display();
        let is_new = display.is_some() && !tried.contains(&display);
        tried.extend(is_new.then_some(display));
        is_new
    };
    // What was started without the bus's address cannot tell us where it is.
    let (complete, partial): (Vec<_>, Vec<_>) =
        ancestors.chain(others).partition(|session| session.get("DBUS_SESSION_BUS_ADDRESS").is_some());
    complete
        .into_iter()
        .chain(partial)
        .filter(|session| Private::around(session).is_none())
        .filter(untried)
        .filter_map(|session| if_alive(session, false))
}

/// A compositor that has started nothing yet has only its socket to show.
fn bare_compositor(own: &Session) -> Option<Session> {
    let names = runtime_folder(own)?
        .read_dir()
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    names
        .filter(|name| name.strip_prefix("wayland-").is_some_and(|number| number.parse::<u32>().is_ok()))
        .find_map(|name| {
            let mut session = own.clone();
            session.set("WAYLAND_DISPLAY", name);
            if_alive(session, false)
        })
}

pub fn find_login(own: &Session) -> Option<Session> {
    let Some(named) = if_alive(own.clone(), true) else {
        return logins().next().or_else(|| bare_compositor(own));
    };
    if own.get("DBUS_SESSION_BUS_ADDRESS").is_some() || own.get("XDG_RUNTIME_DIR").is_some() {
        return Some(named);
    }
    // Only a display was passed on. The rest, and the compositor behind an XWayland, are the login's.
    let is_same = |login: &Session| {
        login.display() == named.display()
            || (login.get("DISPLAY").is_some() && login.get("DISPLAY") == named.get("DISPLAY"))
    };
    logins().find(is_same).or(Some(named))
}
