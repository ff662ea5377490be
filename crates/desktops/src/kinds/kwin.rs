//! KWin, as the one window of a headless Sway.
//!
//! With no GPU, KWin takes no screenshots. Sway takes them in its place, and has no other job.

use model::{OUTER_DISPLAY, Result, Session, bail};
use serde_json::json;

use super::{SetUp, sway};
use crate::programs::require_program;
use crate::site::{Site, seed_file, write_file};
use crate::{Shape, bus, find_program, x_displays};

const SOCKET: &str = "wayland-0";
const SETTINGS: &str = "[Desktops]\nNumber=4\n\n[Xwayland]\nXwaylandEavesdrops=None\n";

pub fn start(site: &mut Site, set_up: SetUp) -> Result<()> {
    let Shape { width, height, scale, .. } = site.shape;
    if scale.fract() != 0.0 {
        bail!(
            InvalidArgument,
            "with no GPU, KWin draws only whole scales rightly; use 1 or 2, or another kind"
        );
    }
    let program = require_program("kwin_wayland", "kwin-wayland")?;
    super::describe_wayland(site, "KDE", SOCKET);
    site.session.set("KDE_SESSION_VERSION", 6);
    site.session.set(OUTER_DISPLAY, sway::SOCKET);
    let mut outer = sway::spawn(site, "xwayland disable")?;
    bus::start(site)?;
    let own = site.session_in_own_home();
    seed_file(site.own_home.join(".config/kwinrc"), SETTINGS)?;
    set_up(&Session { private: None, ..own.clone() })?;
    outer.first_line()?;

    let [width, height] = [width, height].map(|side| (f64::from(side) / scale).floor());
    // Without this, it would overrule `--scale` with one of its own choice.
    let outputs = json!([
        { "name": "outputs", "data": [{ "connectorName": "WL-0", "scale": scale }] },
        { "name": "setups", "data": [] },
    ]);
    write_file(site.own_home.join(".config/kwinoutputconfig.json"), outputs.to_string())?;
    let ready = site.runtime.join("kwin.ready");
    let mut command = site.command_in(&own, &program)?;
    command
        .args(["--wayland-display", sway::SOCKET, "--socket", SOCKET, "--no-lockscreen"])
        .args([format!("--width={width}"), format!("--height={height}"), format!("--scale={scale}")])
        .args(find_program("Xwayland").map(|_| "--xwayland"))
        .arg(r#"/bin/sh -c ': >"$XDG_RUNTIME_DIR/kwin.ready"'"#)
        .env_remove("WAYLAND_DISPLAY")
        .env("KWIN_COMPOSE", "Q");
    let mut kwin = site.start("KWin", &mut command)?;
    kwin.wait_until(|| ready.exists())?;
    x_displays::adopt(site, &x_displays::locked_by(kwin.pid()))
}
