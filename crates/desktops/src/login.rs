//! Finding the user's graphical login, even for a client that passed on none of its variables.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::PathBuf;

use model::{Result, Session, bail};
use procfs::process::{Process, all_processes};

use crate::folders::runtime_folder;
use crate::private::Private;

pub fn own_session() -> Session {
    Session::from_os_environment(std::env::vars_os())
}

/// The user's own environment, even when this process runs inside a private desktop.
pub fn user_session() -> Session {
    let own = own_session();
    Private::around(&own).and_then(|inside| inside.running()).map_or(own, |running| running.outside)
}

pub fn session_of(process: &Process) -> Option<Session> {
    (process.uid().ok()? == rustix::process::getuid().as_raw())
        .then(|| process.environ().ok().map(Session::from_os_environment))?
}

pub fn x_socket(display: &str) -> Option<String> {
    let number = display.strip_prefix("unix").unwrap_or(display).strip_prefix(':')?.split('.').next()?;
    Some(format!("/tmp/.X11-unix/X{number}"))
}

/// Whether a local X server listens; nothing for a display on another host.
pub fn x_listens(display: &str) -> Option<bool> {
    let path = x_socket(display)?;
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

/// Nearest first. A client that passed on no variables still has them itself.
pub fn ancestors() -> impl Iterator<Item = Session> {
    let parent = |process: &Process| Process::new(process.stat().ok()?.ppid).ok();
    std::iter::successors(Process::myself().ok(), parent).skip(1).filter_map(|process| session_of(&process))
}

/// The logins that other processes of this user are in, the likeliest first.
fn logins() -> impl Iterator<Item = Session> {
    let others = std::iter::once(()).flat_map(|()| {
        let processes = all_processes().into_iter().flatten().flatten();
        let mut others: Vec<_> = processes
            .filter_map(|process| {
                Some((session_of(&process).filter(is_graphical)?, process.stat().ok()?.starttime))
            })
            .collect();
        // An old process may be left from an earlier login on the same display.
        others.sort_by_key(|(session, started)| {
            (session.get("DBUS_SESSION_BUS_ADDRESS").is_none(), std::cmp::Reverse(*started))
        });
        others.into_iter().map(|(session, _)| session)
    });
    let mut tried = std::collections::HashSet::new();
    let untried = move |session: &Session| session.display().is_some_and(|display| tried.insert(display));
    ancestors()
        .chain(others)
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

/// Nothing if the user has no graphical login.
pub fn find_login(own: &Session) -> Result<Option<Session>> {
    let Some(named) = if_alive(own.clone(), true) else {
        let found = logins().next().or_else(|| bare_compositor(own));
        if let (Some(dead), Some(login)) = (own.display(), &found) {
            // Whoever named a display of its own would not want the person's screen in its place.
            bail!(
                Unavailable,
                "nothing listens on the display {dead}; unset DISPLAY and WAYLAND_DISPLAY to use the {}",
                login.label()
            );
        }
        return Ok(found);
    };
    let is_complete = own.get("DBUS_SESSION_BUS_ADDRESS").or(own.get("XDG_RUNTIME_DIR")).is_some();
    if is_complete && (named.get("WAYLAND_DISPLAY").is_some() || named.get("XDG_SESSION_TYPE") == Some("x11"))
    {
        return Ok(Some(named));
    }
    // What was not passed on, and the compositor behind an XWayland, are the login's.
    let is_same = |login: &Session| {
        let shares_x = login.get("DISPLAY").is_some() && login.get("DISPLAY") == named.get("DISPLAY");
        (login.display() == named.display() && !is_complete) || (shares_x && serves_x_display(login))
    };
    Ok(logins().find(is_same).or(Some(named)))
}

/// Whether the session's X display is its compositor's XWayland, and not an X server started from within it.
fn serves_x_display(session: &Session) -> bool {
    let listener = |path: PathBuf| {
        Some(rustix::net::sockopt::socket_peercred(UnixStream::connect(path).ok()?).ok()?.pid)
    };
    let Some(x) = session.get("DISPLAY").and_then(x_socket).and_then(|path| listener(path.into())) else {
        return false;
    };
    let is_xwayland = Process::new(x.as_raw_nonzero().get())
        .and_then(|process| process.stat())
        .is_ok_and(|stat| stat.comm.contains("Xwayland"));
    session.wayland_socket().and_then(listener).is_some_and(|compositor| compositor == x || is_xwayland)
}
