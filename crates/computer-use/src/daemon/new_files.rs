//! Sleeping until a file appears.

use std::io;
use std::path::PathBuf;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

/// Asks `has_come` now, and whenever one of the folders that exist gains a file.
pub async fn until_a_new_file(
    folders: impl Iterator<Item = PathBuf>,
    has_come: impl Fn() -> bool,
) -> io::Result<()> {
    let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
    for folder in folders.filter(|folder| folder.is_dir()) {
        inotify::add_watch(&events, folder, WatchFlags::CREATE | WatchFlags::MOVED_TO)?;
    }
    let (mut events, mut unread) = (Receiver::from_owned_fd_unchecked(events)?, [0; 1024]);
    while !has_come() {
        let _length = events.read(&mut unread).await?;
    }
    Ok(())
}
