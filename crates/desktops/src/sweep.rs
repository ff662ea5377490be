//! Ending every process of a private desktop, and removing its runtime folder.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use procfs::process::{Process, Stat, all_processes};
use rustix::process::{Pid, Signal, kill_process};

use crate::login::session_of;
use crate::x_displays;

/// How long programs have to save their state and go.
const GRACE: Duration = Duration::from_secs(2);

/// A process shows as a zombie once its first thread has ended, while the others still hold its files.
fn is_alive(stat: &Stat) -> bool {
    stat.state != 'Z' || stat.num_threads > 1
}

pub fn stat_if_alive(pid: u32) -> Option<Stat> {
    Process::new(pid as i32).ok()?.stat().ok().filter(is_alive)
}

/// Processes that have the folder in their environment, and their descendants, which may have dropped it.
fn members(runtime: &Path) -> Vec<i32> {
    let (mut members, mut children) = (Vec::new(), HashMap::<i32, Vec<i32>>::new());
    for process in all_processes().into_iter().flatten().flatten() {
        let Some(stat) = process.stat().ok().filter(is_alive) else { continue };
        children.entry(stat.ppid).or_default().push(stat.pid);
        if session_of(&process).is_some_and(|session| session.runtime_dir() == Some(runtime)) {
            members.push(stat.pid);
        }
    }
    // A supervisor adopts the desktop's orphans, and has no other children.
    let own = std::process::id() as i32;
    if rustix::process::child_subreaper().is_ok_and(|reaper| reaper.is_some()) {
        members.push(own);
    }
    let mut next = 0;
    while let Some(parent) = members.get(next) {
        members.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    members.retain(|member| *member != own);
    members
}

pub fn end_processes(runtime: &Path) {
    let (started, mut asked) = (Instant::now(), Vec::new());
    while started.elapsed() < GRACE * 2 {
        let alive = members(runtime);
        if alive.is_empty() {
            break;
        }
        for pid in alive.into_iter().filter_map(Pid::from_raw) {
            if started.elapsed() > GRACE {
                let _ = kill_process(pid, Signal::KILL);
            } else if !asked.contains(&pid) {
                let _ = kill_process(pid, Signal::TERM);
                asked.push(pid);
            }
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Leaves the folder itself, whose lock is the claim to the desktop's name.
pub fn empty(runtime: &Path) {
    end_processes(runtime);
    x_displays::release(runtime);
    if let Ok(found) = runtime.symlink_metadata() {
        remove_within(runtime, found.dev());
    }
}

pub fn sweep(runtime: &Path) {
    empty(runtime);
    let _ = std::fs::remove_dir(runtime);
}

fn remove_within(folder: &Path, device: u64) {
    folder.read_dir().into_iter().flatten().flatten().for_each(|entry| remove(&entry.path(), device));
}

/// Stays on one file system: the document portal mounts the user's own files in a runtime folder.
fn remove(path: &Path, device: u64) {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() && found.dev() != device => {}
        Ok(found) if found.is_dir() => {
            remove_within(path, device);
            let _ = std::fs::remove_dir(path);
        }
        _ => drop(std::fs::remove_file(path)),
    }
}
