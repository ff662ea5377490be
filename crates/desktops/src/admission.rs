//! Whether another private desktop may start.

use model::settings::PrivateDesktop;
use model::{Result, Session, bail};

use crate::folders::{Lock, make_private};
use crate::{Private, memory, sweep};

/// A socket's path has room for 107 bytes, and this many are needed below the runtime folder.
const LONGEST_RUNTIME_PATH: usize = 107 - "/computer-use/daemon.sock".len();

/// Returns the lock on the desktop's runtime folder, which is empty.
pub fn claim(desktop: &Private, own: &Session, limits: &PrivateDesktop) -> Result<Lock> {
    if desktop.runtime.as_os_str().len() > LONGEST_RUNTIME_PATH {
        bail!(
            Unsupported,
            "{} is too long a path for sockets; shorten the name or XDG_RUNTIME_DIR",
            desktop.runtime.display()
        );
    }
    Private::all(own)?;
    let alone = loop {
        if desktop.settled().is_some() {
            bail!(Busy, "the private desktop {} is running already; stop it first", desktop.name);
        }
        let alone = desktop.exclude_other_claims()?;
        if !desktop.is_claimed() {
            break alone;
        }
    };
    check_room(Private::present(own)?.iter().filter(|other| other.is_claimed()).count(), limits)?;
    let claim = Lock::wait_for(&make_private(desktop.runtime.clone())?)?;
    drop(alone);
    if desktop.runtime.read_dir().is_ok_and(|mut left| left.next().is_some()) {
        sweep::empty(&desktop.runtime);
    }
    Ok(claim)
}

fn check_room(running: usize, limits: &PrivateDesktop) -> Result<()> {
    if running >= limits.max_count as usize {
        bail!(
            Busy,
            "as many private desktops are running as private_desktop.max_count allows ({}); stop one",
            limits.max_count
        );
    }
    let floor = u64::from(limits.min_free_memory_mb);
    if let Some(free) = memory::available().map(|bytes| bytes >> 20).filter(|free| *free < floor) {
        bail!(
            Busy,
            "{free} MB of memory are free, and private_desktop.min_free_memory_mb asks for {floor}; stop a \
             desktop or close an application"
        );
    }
    Ok(())
}
