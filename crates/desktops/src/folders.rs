//! The folders that hold sockets, which no other user may enter.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use model::{Context, Result, Session, bail};
use rustix::process::getuid;

fn is_ours(folder: &Path) -> bool {
    folder.is_absolute()
        && folder.metadata().is_ok_and(|found| found.is_dir() && found.uid() == getuid().as_raw())
}

/// The login's runtime folder, also when the variable for it was not passed on.
pub fn runtime_folder(session: &Session) -> Option<PathBuf> {
    let usual = PathBuf::from(format!("/run/user/{}", getuid().as_raw()));
    session.runtime_dir().map(PathBuf::from).into_iter().chain([usual]).find(|folder| is_ours(folder))
}

pub fn make_private(folder: PathBuf) -> Result<PathBuf> {
    machine::create_private_folder(&folder).context(format_args!("making {}", folder.display()))?;
    // Under /tmp, someone else may have made it first.
    let found = folder.symlink_metadata().context(folder.display())?;
    if !found.is_dir() || found.uid() != getuid().as_raw() || found.mode() & 0o077 != 0 {
        bail!(Denied, "{} must be a folder that only this user can enter; remove it", folder.display());
    }
    Ok(folder)
}

/// Our own folder in a desktop's runtime folder, which holds its daemon's socket.
pub fn state_folder(session: &Session) -> Result<PathBuf> {
    if let (Some(name), false) = (&session.private, session.runtime_dir().is_some_and(is_ours)) {
        bail!(Unavailable, "the private desktop {name} has ended");
    }
    match runtime_folder(session) {
        Some(runtime) => make_private(runtime.join("computer-use")),
        None => make_private(
            make_private(format!("/tmp/computer-use-{}", getuid().as_raw()).into())?.join("computer-use"),
        ),
    }
}

/// Held until dropped, or until its process ends in whatever way.
pub struct Lock(#[expect(dead_code, reason = "closing it is what unlocks")] File);

impl Lock {
    pub fn wait_for(path: &Path) -> Result<Self> {
        let file = File::open(path).and_then(|file| file.lock().map(|()| file));
        file.map(Self).context(format_args!("locking {}", path.display()))
    }

    /// Shared, so that two who ask at once do not take each other for the holder.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    pub fn wait_for_release(path: &Path) {
        let _ = File::open(path).and_then(|file| file.lock_shared());
    }
}
