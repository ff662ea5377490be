//! A desktop's X displays, whose sockets and locks are in `/tmp`, where a server that is killed leaves them.

use std::path::{Path, PathBuf};

use model::Result;

use crate::login::{x_listens, x_socket};
use crate::site::Site;
use crate::sweep::stat_if_alive;

/// In the runtime folder, with a display on each line.
const LIST: &str = "x-displays";

fn lock_of(display: &str) -> PathBuf {
    format!("/tmp/.X{}-lock", display.trim_start_matches(':')).into()
}

fn holder_of(display: &str) -> Option<u32> {
    std::fs::read_to_string(lock_of(display)).ok()?.trim().parse().ok()
}

/// For a compositor that does not tell, lowest first.
pub fn locked_by(pid: u32) -> Vec<String> {
    let files = Path::new("/tmp").read_dir().into_iter().flatten().flatten();
    let mut numbers: Vec<u32> = files
        .filter_map(|file| file.file_name().to_str()?.strip_prefix(".X")?.strip_suffix("-lock")?.parse().ok())
        .collect();
    numbers.sort_unstable();
    numbers
        .iter()
        .map(|number| format!(":{number}"))
        .filter(|display| holder_of(display) == Some(pid))
        .collect()
}

/// The first is the one for applications.
pub fn adopt(site: &mut Site, displays: &[String]) -> Result<()> {
    if let Some(display) = displays.first() {
        site.session.set("DISPLAY", display);
    }
    site.write(LIST, displays.join("\n")).map(drop)
}

/// To be called when the desktop's processes have ended. Another server may have taken a number since.
pub fn release(runtime: &Path) {
    for display in std::fs::read_to_string(runtime.join(LIST)).unwrap_or_default().lines() {
        if holder_of(display).and_then(stat_if_alive).is_none() && x_listens(display) == Some(false) {
            let files = x_socket(display).map(PathBuf::from).into_iter().chain([lock_of(display)]);
            files.for_each(|file| drop(std::fs::remove_file(file)));
        }
    }
}
