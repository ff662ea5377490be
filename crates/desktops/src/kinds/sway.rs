//! Headless Sway.

use std::path::Path;
use std::process::{Command, Stdio};

use model::Result;

use crate::programs::require_program;
use crate::site::{Part, Site};
use crate::{Shape, bus, x_displays};

/// The first name that Sway tries.
pub const SOCKET: &str = "wayland-1";

pub fn start(site: &mut Site) -> Result<()> {
    super::describe_wayland(site, "sway", SOCKET);
    site.session.set("SWAYSOCK", site.runtime.join("sway.sock").display());
    let mut sway = spawn(site, "")?;
    bus::start(site)?;
    let display = Some(sway.first_line()?).filter(|display| !display.is_empty());
    x_displays::adopt(site, display.as_slice())
}

/// Once it is ready it prints a line, with XWayland's display if it has one.
pub fn spawn(site: &mut Site, more_configuration: &str) -> Result<Part> {
    let mut command = command(site, &require_program("sway", "sway")?)?;
    command
        .args(["--unsupported-gpu", "--config"])
        .arg(site.write("sway.conf", configuration(&site.shape, more_configuration))?)
        .env_remove("WAYLAND_DISPLAY")
        .envs([("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman"), ("WLR_LIBINPUT_NO_DEVICES", "1")])
        .stdout(Stdio::piped());
    site.start("Sway", &mut command)
}

fn configuration(Shape { width, height, scale, .. }: &Shape, more: &str) -> String {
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
{more}
exec echo "$DISPLAY"
"#
    )
}

/// Before 1.8, Sway will not run where it could become root. In a user namespace it cannot.
fn command(site: &Site, sway: &Path) -> Result<Command> {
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
        return site.command_in(&site.session, sway);
    }
    let mut command = site.command("unshare", "util-linux")?;
    command.args(["--map-user=1000", "--map-group=1000"]).arg(sway);
    Ok(command)
}
