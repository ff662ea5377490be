//! The daemon's socket: from systemd, from the client that started it, or its own.

use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use model::{Context, Result, error};
use tokio::net::UnixListener;

pub fn open(socket: &Path, on_stdin: bool) -> Result<UnixListener> {
    const ATTEMPT: &str = "taking over the daemon's socket";
    let listener = if on_stdin {
        let _ = rustix::process::setsid();
        let listener = std::io::stdin().as_fd().try_clone_to_owned().context(ATTEMPT)?.into();
        // Left open, it would go on accepting clients for a daemon that is ending, or in its children.
        rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null").context(ATTEMPT)?).context(ATTEMPT)?;
        listener
    } else if let Some(activated) = listenfd::ListenFd::from_env().take_unix_listener(0).context(ATTEMPT)? {
        activated
    } else {
        crate::reaching::claim_socket(socket)?
            .ok_or_else(|| error!(Busy, "a daemon already listens on {}", socket.display()))?
    };
    listener.set_nonblocking(true).and_then(|()| UnixListener::from_std(listener)).context(ATTEMPT)
}

pub fn folder_of(listener: &UnixListener) -> Result<PathBuf> {
    let address = listener.local_addr().context("asking where the socket is")?;
    let folder = address.as_pathname().and_then(Path::parent).map(PathBuf::from);
    folder.ok_or_else(|| error!(Unavailable, "the daemon's socket must be a file in a folder"))
}
