//! The person's yes and no: GNOME's sharing indicator, its real portal, and a portal that misbehaves.
//!
//! The portal is used by a daemon of the scenario's own, while the usual one plays the person.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::apps::{App, UNICODE_SAMPLE, python};
use crate::geometry::Point;
use crate::patience::{self, eventually, within};
use crate::process::{self, Process};
use crate::program::Client;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    stop_sharing_holds_until_resume: Portal,
    one_prompt_serves_two_clients_and_three_restarts: Portal,
    a_stopped_portal_is_named_and_nothing_is_replayed: Portal,
    a_real_denial_is_not_asked_again: Portal,
    a_refusal_is_named_and_asked_once(DENIED): Portal,
    a_refusal_is_named_and_asked_once(FAILED): Portal,
    a_refusal_is_named_and_asked_once(CLOSED): Portal,
    a_waiting_dialog_is_named: Portal,
}

/// What the mock portal does, and the error that must follow.
const DENIED: (&str, &str) = ("deny", "denied");
const FAILED: (&str, &str) = ("fail", "unavailable");
const CLOSED: (&str, &str) = ("allow-then-close", "halted");
const DIALOG: &str = "xdg-desktop-portal-gnome";

/// The program with folders of its own, and settings that prefer the portal.
struct PortalUser<'stage> {
    stage: &'stage Stage<'stage>,
    variables: Vec<(&'static str, OsString)>,
}

impl<'stage> PortalUser<'stage> {
    fn new(stage: &'stage Stage) -> Result<Self> {
        let display = Path::new(&std::env::var("XDG_RUNTIME_DIR")?).join(std::env::var("WAYLAND_DISPLAY")?);
        let mut variables = vec![("WAYLAND_DISPLAY", display.into())];
        for name in ["XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME"] {
            fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(stage.path(name).join("computer-use"))?;
            variables.push((name, stage.path(name).into()));
        }
        let user = Self { stage, variables };
        user.prefer("portal").map(|()| user)
    }

    /// On a bus that has nothing but the mock portal.
    fn with_mock(stage: &'stage Stage, behaviour: &str) -> Result<(Self, Rc<Process>)> {
        let (mut user, socket) = (Self::new(stage)?, stage.path("bus"));
        let address = format!("unix:path={}", socket.display());
        stage.start_application(
            "bus",
            Command::new("dbus-daemon").args(["--session", "--address", &address]),
        )?;
        eventually(|| Ok(fs::metadata(&socket)?))?;
        let mut mock = Command::new(python::FORM.interpreter()?);
        mock.args(["-c", include_str!("../../fixtures/portal.py"), behaviour]);
        let mock = stage.start_application("portal", mock.env("DBUS_SESSION_BUS_ADDRESS", &address))?;
        mock.events.find(patience::call(), &json!({"event": "ready"})).context("the mock did not start")?;
        user.variables.push(("DBUS_SESSION_BUS_ADDRESS", address.into()));
        Ok((user, mock))
    }

    fn prefer(&self, routes: &str) -> Result<()> {
        let settings = self.stage.path("XDG_CONFIG_HOME/computer-use/config.toml");
        Ok(fs::write(settings, format!("[routes]\nprefer = \"{routes}\"\n"))?)
    }

    fn token_file(&self) -> PathBuf {
        self.stage.path("XDG_STATE_HOME/computer-use/portal.json")
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.stage.program.command(arguments);
        command.envs(self.variables.iter().cloned());
        command
    }

    fn cli(&self, command: &str) -> Result<Value> {
        process::finish(&mut self.command(&[command, "--json"]))?.exited_with(0)?.json()
    }

    fn client(&self) -> Result<Client> {
        self.stage.connect(&mut self.command(&["mcp"]))
    }

    fn stop_daemon(&self) -> Result<()> {
        let Some(pid) = self.cli("status")?["pid"].as_u64() else { return Ok(()) };
        process::signal(pid as u32, Signal::TERM)?;
        eventually(|| process::ensure_ended(pid as u32))
    }
}

impl Drop for PortalUser<'_> {
    fn drop(&mut self) {
        let _ = self.stop_daemon();
    }
}

fn dialogs(stage: &Stage) -> Result<usize> {
    Ok(stage.windows()?.iter().filter(|window| window["app_id"] == DIALOG).count())
}

fn answer_dialog(stage: &Stage, buttons: &[Value]) -> Result<()> {
    patience::eventually_within(patience::call(), || {
        ensure!(dialogs(stage)? > 0, "the portal shows no dialog");
        Ok(())
    })?;
    for button in buttons {
        ensure!(dialogs(stage)? == 1, "the portal shows several dialogs");
        stage.call("click", crate::events::merged(json!({"app_id": DIALOG}), button.clone()))?;
    }
    Ok(())
}

fn allow_sharing(stage: &Stage) -> Result<()> {
    answer_dialog(
        stage,
        &[json!({"name": "Allow Remote Interaction"}), json!({"role": "button", "name": "Share"})],
    )
}

fn signal_portal(signal: Signal) -> Result<()> {
    let portals = process::running("xdg-desktop-portal");
    ensure!(!portals.is_empty(), "the portal is not running");
    portals.iter().try_for_each(|(pid, _)| process::signal(*pid, signal))
}

/// The indicator is in the top bar, and is the only thing in that orange.
fn press_stop_sharing(stage: &Stage) -> Result<()> {
    let indicator = eventually(|| stage.screen()?.find([255, 120, 0]))?;
    // The click ends the session that carries it, so its own reply says nothing.
    stage.attempt("click", indicator.centre().arguments()).map(drop)
}

fn stop_sharing_holds_until_resume(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    press_stop_sharing(stage)?;
    let refused = || -> Result<()> {
        eventually(|| stage.attempt("screenshot", json!({}))?.refused("halted")?.mentioning("resume"))?;
        stage.stop_daemon()?;
        app.refuses("press_key", json!({"key": "a"}), "halted")?;
        app.refuses("click", json!({"name": "Save"}), "halted")?;
        stage.cli(&["clipboard-read"])?.exited_with(3)?;
        app.ensure_no_input()
    };
    let refused = refused();
    stage.cli(&["resume"])?.exited_with(0)?;
    refused?;
    app.call("type_text", json!({"name": "City", "text": "again"}))?;
    app.expect_value("City", "again")
}

fn one_prompt_serves_two_clients_and_three_restarts(stage: &Stage) -> Result<()> {
    let user = PortalUser::new(stage)?;
    let clients = [user.client()?, user.client()?];
    clients[0]
        .call("doctor", json!({}))?
        .with(json!({"capabilities": {"capture": {"route": "portal-screencast"}}}))?;
    ensure!(dialogs(stage)? == 0, "doctor made the portal ask");
    let calls = [clients[0].begin("screenshot", json!({}))?, clients[1].begin("clipboard_read", json!({}))?];
    allow_sharing(stage)?;
    for (client, call) in clients.iter().zip(calls) {
        let reply = client.reply(call)?;
        ensure!(reply.is_ok() || reply["error"] == "timeout", "{reply}");
    }
    eventually(|| clients[0].call("screenshot", json!({})))?;
    drop(clients);

    // Nobody answers from here on, so a further prompt would fail these calls.
    let canvas = App::canvas(stage)?;
    for restart in 0..3 {
        user.stop_daemon()?;
        ensure!(
            fs::metadata(user.token_file())?.permissions().mode() & 0o777 == 0o600,
            "others can read the token"
        );
        // The start after one that could not write the token must still find it.
        let mode = if restart == 1 { 0o500 } else { 0o700 };
        fs::set_permissions(user.token_file().with_file_name(""), fs::Permissions::from_mode(mode))?;
        let (client, spot) = (user.client()?, Point::new(40.0 + f64::from(restart), 30.0));
        let shown = eventually(|| client.call("screenshot", json!({}))?.picture()?.find(canvas.colour))?;
        client.call("click", shown.at(spot).arguments())?.with(json!({"route": "portal-ei"}))?;
        canvas.expect_at("press", spot)?;
    }

    let (client, form) = (user.client()?, App::form(stage)?);
    client
        .call("type_text", form.target(json!({"name": "City", "text": "keys"})))?
        .with(json!({"route": "portal-ei"}))?;
    form.expect_value("City", "keys")?;
    form.clipboard_command("copy_text", json!({"text": "the person's"}))?;
    eventually(|| client.call("clipboard_read", json!({}))?.with(json!({"text": "the person's"})))?;
    client.call("type_text", form.target(json!({"name": "Name", "text": UNICODE_SAMPLE})))?;
    form.expect_value("Name", UNICODE_SAMPLE)?;
    ensure!(form.clipboard_bytes("text/plain;charset=utf-8")? == b"the person's", "the clipboard was lost");

    // Nor does a portal that dies with a key down ask again.
    let held = client.begin("press_key", json!({"key": "Shift_L", "hold_ms": 1000}))?;
    form.expect_value("held", 1)?;
    signal_portal(Signal::KILL)?;
    within(patience::seconds(15), || client.reply(held))?;
    form.expect_value("held", 0)?;
    client.call("type_text", form.target(json!({"name": "Digits", "text": "42"})))?;
    form.expect_value("Digits", "42")?;

    let stopped = press_stop_sharing(stage)
        .and_then(|()| eventually(|| stage.attempt("screenshot", json!({}))?.refused("halted")));
    stage.cli(&["resume"])?.exited_with(0)?;
    stopped?;
    eventually(|| client.attempt("screenshot", json!({}))?.refused("halted")).map(drop)
}

fn a_stopped_portal_is_named_and_nothing_is_replayed(stage: &Stage) -> Result<()> {
    let user = PortalUser::new(stage)?;
    let client = user.client()?;
    let first = client.begin("clipboard_read", json!({}))?;
    allow_sharing(stage)?;
    client.reply(first)?;
    eventually(|| client.call("clipboard_write", json!({"text": "earlier"})))?;
    let form = App::form(stage)?;
    let paste = |text: &str| form.target(json!({"name": "City", "text": text, "paste": true}));

    // Keys go straight to the compositor, and the clipboard through the portal.
    let steps = [
        json!({"tool": "press_key", "arguments": form.target(json!({"key": "Shift_L", "hold_ms": 2000}))}),
        json!({"tool": "type_text", "arguments": paste("lost")}),
    ];
    let batch = client.begin("do_steps", json!({"steps": steps}))?;
    form.expect_value("held", 1)?;
    stage.afterwards(|_| signal_portal(Signal::CONT));
    signal_portal(Signal::STOP)?;
    let reply = within(patience::seconds(15), || client.reply(batch))?;
    reply.with(json!({"error": "timeout", "input_sent": "some"}))?.mentioning("portal")?;
    form.expect_value("held", 0)?;

    signal_portal(Signal::CONT)?;
    client.call("type_text", paste("again"))?;
    form.expect_value("City", "again")?;
    ensure!(form.clipboard_bytes("text/plain;charset=utf-8")? == b"earlier", "the clipboard was lost");

    // A new daemon does not take the silence for a portal that is missing, or for a refusal.
    user.stop_daemon()?;
    signal_portal(Signal::STOP)?;
    let key = || client.attempt("press_key", form.target(json!({"key": "F9"})));
    within(patience::seconds(15), key)?.refused("unsupported")?.mentioning("did not answer")?;
    signal_portal(Signal::CONT)?;
    patience::eventually_within(patience::seconds(20), || key()?.with(json!({"route": "portal-ei"})))?;
    ensure!(dialogs(stage)? == 0, "the portal asked again");
    Ok(())
}

fn a_real_denial_is_not_asked_again(stage: &Stage) -> Result<()> {
    let user = PortalUser::new(stage)?;
    let client = user.client()?;
    let call = client.begin("screenshot", json!({}))?;
    answer_dialog(stage, &[json!({"role": "button", "name": "Cancel"})])?;
    ensure!(!client.reply(call)?.is_ok(), "a screenshot was taken");
    eventually(|| client.attempt("screenshot", json!({}))?.refused("denied"))?;
    drop(client);

    // Not even with settings that would now pick a route that asks nobody.
    user.prefer("direct")?;
    user.stop_daemon()?;
    user.client()?.attempt("press_key", json!({"key": "a"}))?.refused("denied")?;
    ensure!(dialogs(stage)? == 0, "the portal asked again");
    Ok(())
}

fn ensure_dialogs(mock: &Process, wanted: usize) -> Result<()> {
    eventually(|| {
        let shown =
            mock.events.read(|events| events.iter().filter(|event| event["event"] == "dialog").count());
        ensure!(shown == wanted, "the portal was made to ask {shown} times");
        Ok(())
    })
}

fn a_refusal_is_named_and_asked_once(stage: &Stage, (behaviour, code): (&str, &str)) -> Result<()> {
    let (user, mock) = PortalUser::with_mock(stage, behaviour)?;
    let refused = || {
        let client = user.client()?;
        let click = || {
            client.attempt("click", Point::new(5.0, 500.0).arguments())?.refused(code)?.mentioning("resume")
        };
        within(patience::seconds(5), || eventually(click))
    };
    for _ in 0..2 {
        refused()?;
        user.stop_daemon()?;
    }
    ensure_dialogs(&mock, 1)?;
    user.cli("resume")?;
    refused()?;
    ensure_dialogs(&mock, 2)
}

fn a_waiting_dialog_is_named(stage: &Stage) -> Result<()> {
    let (user, mock) = PortalUser::with_mock(stage, "never")?;
    let client = user.client()?;
    for limit in [15, 5] {
        let click = || client.attempt("click", Point::new(5.0, 500.0).arguments());
        within(patience::seconds(limit), click)?.refused("timeout")?.mentioning("Remote Desktop dialog")?;
    }
    ensure_dialogs(&mock, 1)
}
