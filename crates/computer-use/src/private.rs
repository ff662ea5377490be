//! Starting, supervising and describing private desktops, for the command line and the `desktop` tool alike.

use desktops::{Plan, Private, Running, Shape};
use engine::Setup;
use model::settings::PrivateDesktop;
use model::{Result, Session};
use serde_json::{Value, json};

/// Starts it in the background, unless it is running.
pub fn start(desktop: &Private, shape: &Shape) -> Result<Running> {
    let mut supervisor = crate::own_command(&["supervise", &desktop.name]);
    supervisor.args(shape.to_string().split(' '));
    desktop.start(supervisor)
}

/// The same, as the settings would have it.
pub fn ensure_running(desktop: &Private) -> Result<Running> {
    desktop.running().map_or_else(|| start(desktop, &(&crate::settings::load()?.private_desktop).into()), Ok)
}

fn set_up(session: &Session) -> Result<()> {
    crate::block_on(crate::setup::apply(session, Setup::WindowTargeting)).map(drop)
}

/// Runs the desktop in this process until it ends, calling `on_ready` once it can be used.
pub fn supervise(
    desktop: Private,
    settings: PrivateDesktop,
    foreground: bool,
    on_ready: impl FnOnce(&Running),
) -> Result<()> {
    let (outside, start_daemon) = (desktops::user_session(), crate::reaching::start_daemon);
    let plan = Plan { desktop, outside, settings, foreground, set_up, start_daemon };
    let mut supervisor = desktops::Supervisor::start(&plan)?;
    on_ready(&supervisor.running);
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Ready]);
    let ended = supervisor.wait();
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Stopping]);
    ended
}

pub fn facts(Running { session, shape, pid, .. }: &Running) -> Value {
    json!({
        "name": session.private, "kind": shape.kind, "width": shape.width, "height": shape.height,
        "scale": shape.scale, "share_home": shape.share_home, "pid": pid,
        "home": session.get("HOME"), "runtime_dir": session.get("XDG_RUNTIME_DIR"),
    })
}
