//! The process that a private desktop lives and ends with.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use model::{Context, Result, Session, bail, error};
use rustix::process::{Pid, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::folders::{Lock, make_private};
use crate::programs::{first_line, helper_folders, require_program};
use crate::sweep::sweep;
use crate::{Private, Running, Shape, sway};

const STARTING: Duration = Duration::from_secs(30);
/// A socket's path has room for 107 bytes, and this many are needed below the runtime folder.
const LONGEST_RUNTIME_PATH: usize = 107 - "/computer-use/daemon.sock".len();

/// Runs the desktop until it is told to stop or a part of it ends, and then leaves nothing but its home.
///
/// Prints one line: an empty one when the desktop is ready, or else why it is not. `on_ready` is called first.
pub fn supervise(
    desktop: &Private,
    own: &Session,
    shape: Shape,
    on_ready: impl FnOnce(&Session) -> Result<()>,
) {
    let _ = rustix::process::setsid();
    // Programs that detach themselves then stay among our descendants, where they can be found and reaped.
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    let signals = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGCHLD]).context("listening for signals");
    let started = signals.and_then(|signals| Ok((signals, start(desktop, own, shape, on_ready)?)));
    match started {
        Ok((mut signals, (_alive, parts))) => {
            let _ = writeln!(std::io::stdout());
            signals
                .forever()
                .find(|signal| *signal != SIGCHLD || reap().iter().any(|ended| parts.contains(ended)));
            sweep(&desktop.runtime);
        }
        Err(error) => {
            let log = std::fs::read_to_string(desktop.runtime.join("desktop.log")).unwrap_or_default();
            sweep(&desktop.runtime);
            let last_words: Vec<_> = log.lines().rev().take(3).collect();
            let _ = writeln!(std::io::stdout(), "{error}. {}", last_words.join(" "));
        }
    }
    reap();
}

fn reap() -> Vec<Pid> {
    std::iter::from_fn(|| Some(rustix::process::wait(WaitOptions::NOHANG).ok()??.0)).collect()
}

/// Returns the lock that shows the desktop to be running, and the processes that it cannot do without.
fn start(
    desktop: &Private,
    own: &Session,
    shape: Shape,
    on_ready: impl FnOnce(&Session) -> Result<()>,
) -> Result<(Lock, [Pid; 2])> {
    if desktop.runtime.as_os_str().len() > LONGEST_RUNTIME_PATH {
        bail!(
            Unsupported,
            "{} is too long a path for sockets; shorten the name or XDG_RUNTIME_DIR",
            desktop.runtime.display()
        );
    }
    let runtime = make_private(desktop.runtime.clone())?;
    let log = || {
        File::options()
            .create(true)
            .append(true)
            .open(runtime.join("desktop.log"))
            .context("opening the desktop's log")
    };
    let mut session = desktop.session(own)?;
    sway::describe(&mut session, &runtime);

    // Ending what hangs makes the reads below return.
    let (_starting, given_up) = std::sync::mpsc::channel::<()>();
    let folder = runtime.clone();
    std::thread::spawn(move || {
        if given_up.recv_timeout(STARTING) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
            sweep(&folder);
        }
    });
    let mut compositor = sway::spawn(&session, &runtime, &shape, log()?)?;
    let bus = start_bus(&session, &runtime, log()?)?;
    sway::await_ready(&mut compositor, &mut session)?;

    let record = serde_json::to_vec(&Running {
        session: session.clone(),
        outside: own.clone(),
        shape,
        pid: std::process::id(),
    });
    std::fs::write(desktop.record(), record.context("describing the desktop")?)
        .context("writing the desktop's record")?;
    let alive = Lock::wait_for(&desktop.record())?;
    on_ready(&session)?;
    Ok((alive, [&compositor, &bus].map(Pid::from_child)))
}

/// The session bus, which starts the accessibility bus when that is first asked for.
///
/// It is not told XWayland's display: the accessibility services would connect, and so start an X server.
fn start_bus(session: &Session, runtime: &Path, log: File) -> Result<Child> {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;");
    let services = helper_folders().filter_map(|folder| Some(folder.parent()?.join("share/dbus-1/services")));
    let services: String = services
        .map(|folder| format!("<servicedir>{}</servicedir>", escaped(&folder.to_string_lossy())))
        .collect();
    let configuration = format!(
        r#"<busconfig><type>session</type><listen>{}</listen><auth>EXTERNAL</auth>{services}<standard_session_servicedirs/>
<policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy>
<limit name="max_match_rules_per_connection">50000</limit><limit name="max_replies_per_connection">50000</limit></busconfig>"#,
        escaped(&session.bus_address().unwrap_or_default())
    );
    let file = runtime.join("bus.conf");
    std::fs::write(&file, configuration).context("writing the bus's configuration")?;
    let mut bus = Command::new(require_program("dbus-daemon", "dbus")?)
        .args(["--nofork", "--print-address", "--config-file"])
        .arg(file)
        .env_clear()
        .envs(&session.variables)
        // dbus-broker can start services only through systemd, which is not on this bus.
        .env("ATSPI_DBUS_IMPLEMENTATION", "dbus-daemon")
        .stdout(Stdio::piped())
        .stderr(log)
        .spawn()
        .context("starting the session bus")?;
    first_line(&mut bus).ok_or_else(|| error!(Unavailable, "the session bus ended"))?;
    Ok(bus)
}
