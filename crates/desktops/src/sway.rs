//! Headless Sway as a private desktop's compositor.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use model::{Context, Result, Session, bail};

use crate::Shape;
use crate::programs::{first_line, require_program, search_path};

/// What every program in the desktop is told before the compositor has started.
pub fn describe(session: &mut Session, runtime: &Path) {
    session.set("XDG_CURRENT_DESKTOP", "sway");
    session.set("XDG_SESSION_TYPE", "wayland");
    session.set("WAYLAND_DISPLAY", "wayland-1");
    session.set("SWAYSOCK", runtime.join("sway.sock").display());
}

fn configuration(Shape { width, height, scale }: &Shape) -> String {
    format!(
        r#"output * resolution {width}x{height} scale {scale}
swaybg_command -
swaynag_command -
default_border none
default_floating_border pixel 2
focus_follows_mouse no
focus_on_window_activation focus
mouse_warping none
# With no hardware cursor the pointer is in every capture, where it would hide typed text.
seat * hide_cursor when-typing enable
exec echo "$DISPLAY"
"#
    )
}

/// Before 1.8, Sway will not run where it could become root. In a user namespace it cannot.
fn command(sway: &Path) -> Result<Command> {
    let is_old = || {
        let version =
            Command::new(sway).arg("--version").output().map(|said| said.stdout).unwrap_or_default();
        let version = String::from_utf8_lossy(&version);
        let minor = version
            .split("version 1.")
            .nth(1)
            .and_then(|rest| rest.split(['.', '-', '\n']).next()?.parse::<u32>().ok());
        minor.is_some_and(|minor| minor < 8)
    };
    if !(rustix::process::getuid().is_root() && is_old()) {
        return Ok(Command::new(sway));
    }
    let mut command = Command::new(require_program("unshare", "util-linux")?);
    command.args(["--map-user=1000", "--map-group=1000"]).arg(sway);
    Ok(command)
}

pub fn spawn(session: &Session, runtime: &Path, shape: &Shape, log: std::fs::File) -> Result<Child> {
    let file = runtime.join("sway.conf");
    std::fs::write(&file, configuration(shape)).context("writing Sway's configuration")?;
    command(&require_program("sway", "sway")?)?
        .args(["--unsupported-gpu", "--config"])
        .arg(file)
        .env_clear()
        .envs(&session.variables)
        .env_remove("WAYLAND_DISPLAY")
        .env("PATH", std::env::join_paths(search_path()).unwrap_or_default())
        .envs([("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman"), ("WLR_LIBINPUT_NO_DEVICES", "1")])
        .stdout(Stdio::piped())
        .stderr(log)
        .spawn()
        .context("starting Sway")
}

/// Waits for the configuration's last line to run, which also tells XWayland's display.
pub fn await_ready(sway: &mut Child, session: &mut Session) -> Result<()> {
    let Some(display) = first_line(sway) else {
        bail!(Unavailable, "Sway ended");
    };
    if !display.is_empty() {
        session.set("DISPLAY", display);
    }
    Ok(())
}
