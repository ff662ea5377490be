//! Finding and starting the few programs that we need.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Child;

/// Folders that a package names when it builds us. Wrapping the program to set `PATH` would instead leak into
/// what we launch, and change the executable that KWin grants its capture to.
const HELPERS: Option<&str> = option_env!("COMPUTER_USE_HELPERS");
/// For clients that pass no `PATH`.
const USUAL: &str = "/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin";

pub fn helper_folders() -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(HELPERS.unwrap_or_default()).filter(|folder| folder.is_absolute())
}

pub fn search_path() -> Vec<PathBuf> {
    let own = std::env::var_os("PATH").unwrap_or_default();
    let others = std::env::split_paths(&own).chain(std::env::split_paths(USUAL));
    helper_folders().chain(others.filter(|folder| folder.is_absolute())).collect()
}

/// Our own helpers lie beside us.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let can_run = |path: &PathBuf| {
        path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    let beside = std::env::current_exe().ok().filter(|_| name.starts_with("computer-use-"));
    let beside = beside.and_then(|own| Some(own.parent()?.to_owned()));
    beside.into_iter().chain(search_path()).map(|folder| folder.join(name)).find(can_run)
}

pub fn require_program(name: &str, package: &str) -> model::Result<PathBuf> {
    find_program(name).ok_or_else(|| {
        model::error!(Unsupported, "a private desktop needs {name}; install the package {package}")
    })
}

/// Waits for a child's first line. The rest is read and dropped, since a closed pipe would kill whatever the child
/// starts.
pub fn first_line(child: &mut Child) -> Option<String> {
    let (mut said, mut line) = (BufReader::new(child.stdout.take()?), String::new());
    said.read_line(&mut line).ok().filter(|length| *length > 0)?;
    std::thread::spawn(move || std::io::copy(&mut said, &mut std::io::sink()));
    Some(line.trim_end().into())
}
