//! Screen lockers that tell nobody, and are known only by running.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use model::Session;
use parking_lot::Mutex;
use procfs::process::Process;
use rustix::process::getuid;

/// As the kernel names them, in 15 bytes at most.
const LOCKERS: &str = "swaylock swaylock-plugin hyprlock gtklock waylock i3lock slock sxlock xsecurelock xtrlock \
    xlock alock physlock kscreenlocker_g";
/// A process may become a locker by `exec`. A young one's name is read at each look, and all others' this often.
const REREAD: Duration = Duration::from_secs(1);

struct Known {
    /// When each process was first seen, or last seen to be a locker.
    since: HashMap<i32, Instant>,
    all_read: Instant,
}

fn is_locker(pid: i32) -> bool {
    let name = std::fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default();
    // A wrapped program's name is cut within "-wrapped".
    let unwrapped = name.strip_prefix('.').and_then(|name| Some(name.rsplit_once("-w")?.0));
    LOCKERS.split(' ').any(|locker| locker == unwrapped.unwrap_or(name.trim_end()))
}

pub struct Lockers {
    session: Session,
    known: Mutex<Known>,
}

impl Lockers {
    pub fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            known: Mutex::new(Known { since: HashMap::new(), all_read: Instant::now() }),
        }
    }

    /// A locker may keep its environment from us, and is then taken for this desktop's.
    fn is_ours(&self, process: &Process) -> bool {
        let is_the_users = process
            .status()
            .is_ok_and(|status| status.ruid == getuid().as_raw() && !status.state.starts_with('Z'));
        let theirs = Session::from_os_environment(process.environ().unwrap_or_default());
        is_the_users && theirs.display().is_none_or(|display| Some(display) == self.session.display())
    }

    pub fn is_one_running(&self) -> bool {
        let (mut known, now) = (self.known.lock(), Instant::now());
        let (earlier, is_due) = (std::mem::take(&mut known.since), now - known.all_read > REREAD);
        if is_due {
            known.all_read = now;
        }
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut is_running = false;
        for pid in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
            let since = earlier.get(&pid).copied().unwrap_or(now);
            let locks = (is_due || now - since <= REREAD)
                && is_locker(pid)
                && Process::new(pid).is_ok_and(|process| self.is_ours(&process));
            known.since.insert(pid, if locks { now } else { since });
            is_running |= locks;
        }
        is_running
    }
}
