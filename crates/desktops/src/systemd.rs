//! A supervisor as a transient unit of the user's systemd, which then outlives its client's unit and ends whole.

use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::environment::HOME_FOLDERS;
use crate::{Private, find_program};

/// Names the file that takes the supervisor's report, since a unit has no pipe to whoever started it.
pub const REPORT_VARIABLE: &str = "COMPUTER_USE_REPORT";

/// One word of a command line in a unit.
fn as_word(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    text.bytes().map(escape).collect()
}

/// Returns what the supervisor reported while it started, or nothing if systemd did not run it.
pub fn start_as_unit(desktop: &Private, supervisor: &Command) -> Option<String> {
    let user_runtime =
        desktop.runtime.ancestors().nth(3).filter(|folder| folder.join("systemd/private").exists())?;
    // To systemd, `/proc/self` would be itself.
    let program = supervisor.get_program().to_str().filter(|path| !path.starts_with("/proc/"))?;
    // The last unit of this desktop may not have gone yet.
    let serial = SystemTime::UNIX_EPOCH.elapsed().ok()?.subsec_nanos();
    let unit = format!("computer-use-desktop-{}-{serial:x}.service", desktop.name);
    let report = desktop.runtime.with_file_name(&unit);

    let mut variables: Vec<_> =
        supervisor.get_envs().filter_map(|(name, value)| Some((name, value?))).collect();
    variables.push(("XDG_RUNTIME_DIR".as_ref(), user_runtime.as_os_str()));
    variables.push((REPORT_VARIABLE.as_ref(), report.as_os_str()));
    let unset = HOME_FOLDERS.iter().filter(|folder| variables.iter().all(|(name, _)| name != *folder));
    let properties = [
        "Type=notify".into(),
        "KillMode=mixed".into(),
        "OOMPolicy=continue".into(),
        "TimeoutStopSec=10".into(),
        "StandardOutput=null".into(),
        "StandardError=journal".into(),
        // Listing clears what a crash has left.
        format!("ExecStopPost=-:{} desktop list", as_word(program)),
    ];
    let properties = properties.into_iter().chain(unset.map(|name| format!("UnsetEnvironment={name}")));
    let systemd_run = find_program("systemd-run")?;
    std::fs::write(&report, "").ok()?;
    let _ = Command::new(systemd_run)
        .args(["--user", "--quiet", "--collect", "--working-directory=/", "--unit", &unit])
        .arg(format!("--description=Private desktop {}", desktop.name))
        .args(properties.map(|property| format!("--property={property}")))
        // By name, since every user can read a command line.
        .args(variables.iter().map(|(name, _)| format!("--setenv={}", name.display())))
        .args(["--", program])
        .args(supervisor.get_args())
        .env_clear()
        .envs(variables)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    let printed = std::fs::read_to_string(&report).unwrap_or_default();
    let _ = std::fs::remove_file(report);
    printed.lines().next().map(String::from)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_one_word() {
        assert_eq!(super::as_word("/a b/\"$é;"), r"/a\x20b/\x22\x24\xc3\xa9\x3b");
    }
}
