//! Screen lockers that tell nobody, and are known only by running.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use model::{Session, program_name};
use parking_lot::Mutex;
use procfs::process::Process;
use rustix::process::getuid;

/// As the kernel names them, in 15 bytes at most.
const LOCKERS: &str = "swaylock swaylock-plugin hyprlock gtklock waylock i3lock slock sxlock xsecurelock xtrlock \
    xlock alock physlock kscreenlocker_g";
/// These may yet become a locker, however long they have run. Other programs do so at once or never.
const LAUNCHERS: &str = "sh bash dash zsh fish";
const YOUNG: Duration = Duration::from_secs(1);
/// Within this, no number is used for a second process.
const MEMORY: Duration = Duration::from_secs(10);

struct Known {
    /// When each process was first seen, or nothing once it is known to be no locker.
    undecided: HashMap<i32, Option<Instant>>,
    looked: Instant,
}

pub struct Lockers {
    session: Session,
    known: Mutex<Known>,
}

impl Lockers {
    pub fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            known: Mutex::new(Known { undecided: HashMap::new(), looked: Instant::now() }),
        }
    }

    /// A locker may keep its environment from us, and is then taken for this desktop's.
    fn is_ours(&self, process: &Process) -> bool {
        let is_the_users = process
            .status()
            .is_ok_and(|status| status.ruid == getuid().as_raw() && !status.state.starts_with('Z'));
        let variables = process.environ().unwrap_or_default().into_iter();
        let theirs = Session::from_environment(
            variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())),
        );
        is_the_users && theirs.display().is_none_or(|display| Some(display) == self.session.display())
    }

    pub fn is_one_running(&self) -> bool {
        let (mut known, now) = (self.known.lock(), Instant::now());
        let mut earlier = std::mem::take(&mut known.undecided);
        if now - std::mem::replace(&mut known.looked, now) > MEMORY {
            earlier.clear();
        }
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut is_running = false;
        for pid in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
            let undecided = earlier.get(&pid).copied().unwrap_or(Some(now)).filter(|first_seen| {
                let name = std::fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default();
                // A wrapped program's name is cut within "-wrapped".
                let name = name
                    .trim_end()
                    .strip_prefix('.')
                    .and_then(|name| Some(name.rsplit_once("-w")?.0))
                    .unwrap_or(name.trim_end());
                let is_among = |names: &str| names.split(' ').any(|known| known == program_name(name));
                is_running |=
                    is_among(LOCKERS) && Process::new(pid).is_ok_and(|process| self.is_ours(&process));
                is_among(LOCKERS) || is_among(LAUNCHERS) || now - *first_seen < YOUNG
            });
            known.undecided.insert(pid, undecided);
        }
        is_running
    }
}
