//! Getting a connection to the daemon, and starting it when there is none.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::time::Duration;

use model::{Context, Result, Session, bail};
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::wire::{Greeting, VERSION, Wire, socket_path};

pub const GREETING: Duration = Duration::from_secs(10);

/// Nothing if no daemon listens, or it ended before it had spoken.
pub async fn greet(socket: &Path) -> Result<Option<(Wire, Greeting)>> {
    let Ok(stream) = UnixStream::connect(socket).await else { return Ok(None) };
    let mut wire = Wire::new(stream)?;
    let Ok(greeting) = timeout(GREETING, wire.receive::<Greeting>()).await else {
        bail!(Timeout, "the daemon at {} does not answer; it may have been stopped", socket.display());
    };
    Ok(greeting.ok().map(|greeting| (wire, greeting)))
}

pub async fn reach(session: &Session) -> Result<(Wire, Greeting)> {
    let socket = socket_path(session)?;
    for _ in 0..3 {
        match greet(&socket).await? {
            Some((_, Greeting { version, pid })) if version != VERSION => {
                bail!(
                    Unavailable,
                    "the daemon is version {version} and this is {VERSION}; end it with `kill {pid}`"
                );
            }
            Some(reached) => return Ok(reached),
            None => start_daemon(session)?,
        }
    }
    let log = std::fs::read_to_string(socket.with_file_name("daemon.log")).unwrap_or_default();
    bail!(
        Unavailable,
        "the daemon ends as soon as it starts: {}",
        log.lines().last().unwrap_or("it gives no reason")
    )
}

/// Binds the socket unless a daemon listens on it.
pub fn claim_socket(socket: &Path) -> Result<Option<UnixListener>> {
    let _alone = desktops::Lock::wait_for(socket.parent().unwrap_or(socket))?;
    if std::os::unix::net::UnixStream::connect(socket).is_ok() {
        return Ok(None);
    }
    let _ = std::fs::remove_file(socket);
    UnixListener::bind(socket).map(Some).context(format_args!("listening on {}", socket.display()))
}

/// Binds the socket and hands it to a new daemon, so that there is no moment at which to wait for it.
pub fn start_daemon(session: &Session) -> Result<()> {
    let socket = socket_path(session)?;
    let Some(listener) = claim_socket(&socket)? else { return Ok(()) };
    let log = std::fs::File::options().create(true).append(true).open(socket.with_file_name("daemon.log"));
    let mut command = crate::own_command(&["serve", "--socket-on-stdin"]);
    command.args(session.private.iter().flat_map(|name| ["--desktop", name]));
    command.stdin(OwnedFd::from(listener)).stdout(std::process::Stdio::null());
    let mut daemon = command
        .stderr(log.map_or(std::process::Stdio::null(), Into::into))
        .spawn()
        .context("starting the daemon")?;
    std::thread::spawn(move || daemon.wait());
    Ok(())
}
