//! What X11's conventions ask of us, and what they allow servers and other programs to do.

use std::fs;
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::apps::terminal::{Emulator, Terminal};
use crate::apps::{App, UNICODE_SAMPLE};
use crate::events::items;
use crate::geometry::Point;
use crate::patience::{self, eventually, seconds, within};
use crate::process::{self, Process, installed, output_of, running, signal};
use crate::program::Client;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    the_clipboard_answers_the_required_targets: X11Login,
    latin_1_is_read: X11Login,
    text_in_pieces_is_read_to_its_end: X11Login,
    xterm_is_pasted_into_and_the_selection_comes_back: X11Login,
    buttons_follow_the_pointers_mapping: X11Login,
    a_server_with_few_extensions_shows_its_windows: X11Login,
    windows_are_listed_after_their_manager_crashes: X11Login,
    the_server_is_stopped: X11Login,
}

/// Has xclip own a selection.
fn own(stage: &Stage, selection: &str, target: &str, data: &[u8]) -> Result<()> {
    let file = stage.path(selection);
    fs::write(&file, data)?;
    let mut xclip = Command::new(installed(&["xclip"])?);
    stage.start_application(
        "xclip",
        xclip.args(["-quiet", "-selection", selection, "-target", target]).arg(file),
    )?;
    eventually(|| {
        let first = output_of("xclip", &["-out", "-selection", selection, "-target", target])?;
        ensure!(first == String::from_utf8_lossy(data), "xclip does not own the selection");
        Ok(())
    })
}

fn the_clipboard_answers_the_required_targets(stage: &Stage) -> Result<()> {
    stage.call("clipboard_write", json!({"text": UNICODE_SAMPLE}))?;
    let script = include_str!("../../fixtures/x11_multiple.py");
    let printed = output_of("python3", &["-c", script, "TARGETS", "image/png", "TIMESTAMP", "UTF8_STRING"])?;
    let answers: Value = serde_json::from_str(&printed)?;
    let converted: Vec<_> = items(&answers["pairs"]).iter().step_by(2).collect();
    ensure!(json!(converted) == json!(["TARGETS", null, "TIMESTAMP", "UTF8_STRING"]), "{answers}");
    ensure!(
        answers["UTF8_STRING"] == UNICODE_SAMPLE && answers["TIMESTAMP"][0].as_u64() > Some(0),
        "{answers}"
    );
    for required in ["TARGETS", "MULTIPLE", "TIMESTAMP"] {
        ensure!(items(&answers["TARGETS"]).contains(&required.into()), "{answers}");
    }
    Ok(())
}

fn latin_1_is_read(stage: &Stage) -> Result<()> {
    own(stage, "clipboard", "STRING", b"Caf\xe9 \xf1")?;
    stage.call("clipboard_read", json!({}))?.with(json!({"text": "Café ñ"})).map(drop)
}

fn text_in_pieces_is_read_to_its_end(stage: &Stage) -> Result<()> {
    const LENGTH: usize = 3 << 20;
    own(stage, "clipboard", "text/x-long", ("a".repeat(LENGTH) + "the end").as_bytes())?;
    let reply = stage.call("clipboard_read", json!({"mime_type": "text/x-long", "offset": LENGTH}))?;
    reply.with(json!({"text": "the end"})).map(drop)
}

fn xterm_is_pasted_into_and_the_selection_comes_back(stage: &Stage) -> Result<()> {
    let terminal = Terminal::start(stage, Emulator::Xterm, "cat")?;
    own(stage, "primary", "UTF8_STRING", b"selected")?;
    stage
        .call("type_text", json!({"window_id": terminal.window_id, "text": UNICODE_SAMPLE, "paste": true}))?;
    stage.call("press_key", json!({"key": "Return"}))?;
    terminal.expect_typed(&format!("{UNICODE_SAMPLE}\n"))?;
    ensure!(output_of("xclip", &["-out", "-selection", "primary"])? == "selected");
    Ok(())
}

fn buttons_follow_the_pointers_mapping(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let [x, y] = app.canvas_on_screen()?.centre().pair();
    stage.afterwards(|_| output_of("xmodmap", &["-e", "pointer = default"]).map(drop));
    output_of("xmodmap", &["-e", "pointer = 3 0 1"])?;
    let middle = stage.attempt("click", json!({"x": x, "y": y, "button": "middle"}))?;
    middle.with(json!({"error": "unsupported"}))?.mentioning("no button 2")?;
    stage.call("click", json!({"x": x, "y": y}))?;
    ensure!(app.expect(json!({"event": "press"}))?["button"] == 1);
    app.expect_value("held", 0)
}

/// An X server of the scenario's own, and a client of the program for it.
struct OwnServer<'stage> {
    stage: &'stage Stage<'stage>,
    display: String,
    client: Client,
}

impl<'stage> OwnServer<'stage> {
    fn start(stage: &'stage Stage, without: &[&str]) -> Result<Self> {
        let mut xvfb = Command::new(installed(&["Xvfb"])?);
        xvfb.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "640x480x24"]);
        xvfb.args(without.iter().flat_map(|extension| ["-extension", extension]));
        let server = stage.start_application("Xvfb", &mut xvfb)?;
        let number = server.events.wait(patience::call(), |printed| printed.first()?.as_u64());
        let display = format!(":{}", number.context("Xvfb did not start")?);
        let client = stage.connect(stage.program.command(&["mcp"]).env("DISPLAY", &display))?;
        Ok(Self { stage, display, client })
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<Rc<Process>> {
        let mut command = Command::new(installed(&[program])?);
        self.stage.start_application(program, command.args(arguments).env("DISPLAY", &self.display))
    }

    fn output_of(&self, program: &str, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(installed(&[program])?);
        Ok(process::finish(command.args(arguments).env("DISPLAY", &self.display))?.exited_with(0)?.stdout)
    }

    /// Opens a red terminal with a thick border, and waits until it is listed.
    fn open_window(&self, title: &str) -> Result<()> {
        self.run("xterm", &["-T", title, "-bg", "red", "-bw", "9", "-geometry", "20x5", "-e", "cat"])?;
        patience::eventually_within(seconds(20), || {
            self.client.call("list_windows", json!({}))?.mentioning(title)
        })
        .map(drop)
    }
}

fn a_server_with_few_extensions_shows_its_windows(stage: &Stage) -> Result<()> {
    let server = OwnServer::start(stage, &["RANDR", "X-Resource", "MIT-SHM"])?;
    server.open_window("Alone")?;
    server.client.call("move_window", json!({"title": "Alone", "x": 200, "y": 100}))?;
    eventually(|| {
        let picture = server.client.call("screenshot", json!({"full_screen": true}))?.picture()?;
        picture.find([255, 0, 0])?.corner().ensure_near(Point::new(200.0, 100.0), 0.0)
    })
}

fn windows_are_listed_after_their_manager_crashes(stage: &Stage) -> Result<()> {
    let server = OwnServer::start(stage, &[])?;
    let manager = server.run("openbox", &[])?;
    patience::eventually_within(seconds(20), || {
        ensure!(server.output_of("xprop", &["-root", "_NET_CLIENT_LIST_STACKING"])?.contains("window id"));
        Ok(())
    })?;
    signal(manager.pid(), Signal::KILL)?;
    server.open_window("Orphan")
}

fn the_server_is_stopped(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let [(server, _)] = running("Xvfb")[..] else { anyhow::bail!("not exactly one X server is running") };
    let area = app.canvas_on_screen()?;
    let path = [area.at(Point::new(50.0, 50.0)).pair(), area.centre().pair()];
    let held = stage.client()?.begin("drag", json!({"path": path, "duration_ms": 5000}))?;
    app.expect_value("held", 1)?;
    signal(server, Signal::STOP)?;
    let reply = within(seconds(30), || stage.client()?.reply(held));
    signal(server, Signal::CONT)?;
    reply?.with(json!({"error": "timeout", "input_sent": "some"}))?;
    app.expect_value("held", 0)?;
    ensure!(app.recorded("press").len() == 1, "the button was pressed again");
    app.ensure_focused()
}
