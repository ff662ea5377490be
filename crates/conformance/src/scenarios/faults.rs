//! A part dies or is stopped in the middle of a call: the error is timely and true, and the next call works.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::json;

use crate::apps::App;
use crate::events::items;
use crate::patience::{eventually, seconds, within};
use crate::process::{self, running, signal};
use crate::program::Reply;
use crate::scenario::scenarios;
use crate::stage::Stage;

const KILLED: Signal = Signal::KILL;
const STOPPED: Signal = Signal::STOP;

scenarios! {
    the_application_is(KILLED),
    the_application_is(STOPPED),
    the_client_is_stopped,
    the_daemon_is_stopped_in_a_wait: Disposable,
    the_compositor_is(STOPPED): NoLogin,
    the_compositor_is(KILLED): NoLogin,
    pipewire_is(STOPPED): Portal,
    pipewire_is(KILLED): Portal,
    a_read_only_state_folder_loses_nothing: Disposable,
    a_full_disk_loses_nothing: Login,
    the_accessibility_bus_is(STOPPED): Disposable,
    the_accessibility_bus_is(KILLED): Disposable,
}

/// Sends the signal, and lets a stopped process go on when the scenario ends.
fn strike(stage: &Stage, pid: u32, fault: Signal) -> Result<()> {
    stage.afterwards(move |_| signal(pid, Signal::CONT).or(Ok(())));
    signal(pid, fault)
}

fn failure_of(stage: &Stage, call: u64) -> Result<Reply> {
    within(seconds(15), || stage.client()?.reply(call))?.with(json!({"ok": false}))
}

fn ensure_it_works(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("type_text", json!({"name": "City", "text": "again"}))?;
    app.expect_value("City", "again")
}

fn the_application_is(stage: &Stage, fault: Signal) -> Result<()> {
    let (bystander, app) = (App::form(stage)?, App::canvas(stage)?);
    let typing =
        stage.client()?.begin("type_text", app.target(json!({"text": "abcdefghij".repeat(10_000)})))?;
    app.expect(json!({"event": "key"}))?;
    strike(stage, app.process.pid(), fault)?;
    let reply = failure_of(stage, typing)?.with(json!({"input_sent": "some"}))?;
    bystander.sync()?;
    // What was on its way as the window went.
    ensure!(bystander.recorded("key").len() <= 50, "another window got the text");
    if fault == STOPPED {
        signal(app.process.pid(), Signal::CONT)?;
        eventually(|| {
            ensure!(
                reply["typed"] == app.recorded("key").len() + 1,
                "{} keys arrived, and {reply}",
                app.recorded("key").len() + 1
            );
            app.expect_value("held", 0)
        })?;
    }
    ensure_it_works(stage)
}

fn the_client_is_stopped(stage: &Stage) -> Result<()> {
    let (app, client) = (App::canvas(stage)?, stage.new_client()?);
    let held = client.begin("press_key", json!({"key": "Shift_L", "hold_ms": 700, "include_tree": true}))?;
    app.expect_value("held", 1)?;
    strike(stage, client.process.pid(), STOPPED)?;
    app.expect_value("held", 0)?;
    app.ensure_focused()?;
    signal(client.process.pid(), Signal::CONT)?;
    client.reply(held)?.succeeded()?;
    app.ensure_no_input()
}

fn the_daemon_is_stopped_in_a_wait(stage: &Stage) -> Result<()> {
    let (app, daemon) = (App::form(stage)?, stage.daemon_pid()?);
    let steps = [
        json!({"tool": "click", "arguments": app.target(json!({"name": "First"}))}),
        json!({"tool": "wait_for", "arguments": app.target(json!({"condition": "element", "query": "Late-comer"}))}),
        json!({"tool": "click", "arguments": app.target(json!({"name": "Second"}))}),
    ];
    let batch = stage.client()?.begin("do_steps", json!({"steps": steps}))?;
    app.expect_click("First")?;
    strike(stage, daemon, STOPPED)?;
    failure_of(stage, batch)?.with(json!({"input_sent": "some"}))?.mentioning("stopped")?;
    app.command("insert", json!({"name": "Late-comer"}))?;
    signal(daemon, Signal::CONT)?;
    app.call("click", json!({"name": "Save"}))?;
    app.expect_click("Save")
}

fn the_compositor_is(stage: &Stage, fault: Signal) -> Result<()> {
    let app = App::canvas(stage)?;
    let [(compositor, _)] = running("sway")[..] else { anyhow::bail!("not exactly one Sway is running") };
    let held = stage.client()?.begin("press_key", json!({"key": "Shift+Right", "hold_ms": 1500}))?;
    app.expect_value("held", 2)?;
    strike(stage, compositor, fault)?;
    failure_of(stage, held)?.with(json!({"input_sent": "some"}))?;
    if fault == STOPPED {
        signal(compositor, Signal::CONT)?;
        app.expect_value("held", 0)?;
    }
    eventually(|| stage.windows())?;
    ensure_it_works(stage)
}

fn pipewire_is(stage: &Stage, fault: Signal) -> Result<()> {
    let app = App::canvas(stage)?;
    app.canvas_on_screen()?;
    let (server, _) = *running("pipewire").first().context("PipeWire is not running")?;
    strike(stage, server, fault)?;
    // Whatever it answers, it must not be the picture from before.
    app.command("paint", json!({"colour": crate::apps::NEW_COLOUR}))?;
    app.expect(json!({"event": "painted", "colour": crate::apps::NEW_COLOUR}))?;
    std::thread::sleep(std::time::Duration::from_millis(300));
    let reply = within(seconds(15), || stage.attempt("screenshot", json!({})))?;
    if reply.is_ok() {
        reply.picture()?.ensure_lacks(app.colour)?;
    }
    if fault == STOPPED {
        signal(server, Signal::CONT)?;
    } else {
        // As the user's service manager would.
        let restart =
            "until timeout 2 pw-cli info 0; do setsid -f pipewire; sleep 0.3; done; setsid -f wireplumber";
        process::finish(Command::new("sh").args(["-c", restart]))?.exited_with(0)?;
    }
    eventually(|| stage.screen()?.find(crate::apps::NEW_COLOUR)).map(drop)
}

fn the_accessibility_bus_is(stage: &Stage, fault: Signal) -> Result<()> {
    let app = App::of(stage, crate::apps::Toolkit::Gtk4)?;
    app.outline()?;
    let launchers: Vec<_> = running("at-spi-bus-launcher").into_iter().map(|(pid, _)| pid).collect();
    let buses = ["dbus-daemon", "dbus-broker-launch"]
        .into_iter()
        .flat_map(running)
        .filter(|(_, parent)| launchers.contains(parent));
    let buses: Vec<_> = buses.map(|(bus, _)| bus).collect();
    ensure!(!buses.is_empty(), "there is no accessibility bus");
    let gone = json!({"condition": "element", "query": "Save", "gone": true, "timeout_ms": 40_000});
    let waiting = stage.client()?.begin("wait_for", app.target(gone))?;
    buses.iter().try_for_each(|bus| strike(stage, *bus, fault))?;
    failure_of(stage, waiting).context("the button has not gone")?;
    if fault == STOPPED {
        buses.iter().try_for_each(|bus| signal(*bus, Signal::CONT))?;
    } else {
        app.quit()?;
        eventually(|| stage.call("list_apps", json!({})))?;
    }
    ensure_it_works(stage)
}

fn journal_length(stage: &Stage) -> Result<usize> {
    Ok(items(&stage.call("journal", json!({"limit": 3}))?["entries"]).len())
}

fn a_read_only_state_folder_loses_nothing(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    (0..3).try_for_each(|_| stage.windows().map(drop))?;
    let state = Stage::users_folder("XDG_STATE_HOME", ".local/state")?;
    let files = fs::read_dir(state.join("journal"))?.flatten().map(|file| file.path());
    for path in files.chain([state.clone()]) {
        let earlier = fs::metadata(&path)?.permissions();
        fs::set_permissions(&path, fs::Permissions::from_mode(earlier.mode() & 0o555))?;
        stage.afterwards(move |_| Ok(fs::set_permissions(path, earlier)?));
    }
    let reply = app.call("click", json!({"name": "Save"}))?;
    app.expect_click("Save")?;
    // Nothing is read-only to root.
    ensure!(reply["not_journalled"].is_string() || rustix::process::geteuid().is_root(), "{reply}");
    ensure!(journal_length(stage)? == 3);
    stage.afterwards(|stage| stage.cli(&["resume"]).map(drop));
    stage.cli(&["halt"])?.exited_with(0)?;
    app.refuses("click", json!({"name": "Save"}), "halted").map(drop)
}

/// The daemon gets a small disk of its own, which the scenario reaches through `/proc`.
fn a_full_disk_loses_nothing(stage: &Stage) -> Result<()> {
    let state = Stage::users_folder("XDG_STATE_HOME", ".local/state")?;
    stage.stop_daemon()?;
    stage.afterwards(|stage| stage.stop_daemon());
    let mut unshare = Command::new(process::installed(&["unshare"])?);
    unshare.args([
        "--map-current-user",
        "--keep-caps",
        "--mount",
        "sh",
        "-c",
        r#"mount -t tmpfs -o size=32k none "$0" && "$@""#,
    ]);
    process::finish(unshare.arg(&state).arg(stage.program.command(&[]).get_program()).arg("windows"))?
        .exited_with(0)?;
    let disk = format!("/proc/{}/root{}", stage.daemon_pid()?, state.display());
    let (filler, journal) = (format!("{disk}/filler"), format!("{disk}/journal/login.jsonl"));
    ensure!(fs::write(&filler, [0; 64 << 10]).is_err());

    let is_refused = |_: &usize| {
        stage.call("focused_window", json!({})).is_ok_and(|reply| reply["not_journalled"].is_string())
    };
    let written = (0..100).find(is_refused).context("the disk never filled")?;
    fs::remove_file(filler)?;
    stage.windows()?;
    let lines = fs::read_to_string(journal)?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<Vec<serde_json::Value>, _>>()?;
    ensure!(lines.iter().filter(|line| line["tool"] == "focused_window").count() == written, "{lines:?}");
    ensure!(lines.last().is_some_and(|line| line["tool"] == "list_windows"));
    Ok(())
}
