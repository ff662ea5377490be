//! The live view, in a real browser and a real terminal. Those run on a second desktop, where the program plays
//! the person; the judge is the application on the desktop that they watch.

use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::apps::browser::chromium_command;
use crate::apps::{App, NEW_COLOUR};
use crate::desktops::{Desktop, Private};
use crate::geometry::{Point, Rect};
use crate::patience::{self, eventually, eventually_within};
use crate::picture::Colour;
use crate::process::{Process, installed, signal};
use crate::program::http::{Server, start_serving};
use crate::program::{Client, Reply};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    a_browser_signs_in_watches_and_takes_over: Disposable,
    a_link_without_control_only_watches: NoLogin,
    nothing_stays_held_when_the_viewer_goes: NoLogin,
    a_terminal_shows_the_desktop_and_takes_over: NoLogin,
}

struct Person {
    client: Client,
    viewer: Rc<Process>,
    _desktop: Private,
}

impl Person {
    fn using(stage: &Stage, viewer: impl FnOnce(&dyn Desktop) -> Result<Command>) -> Result<Self> {
        let desktop = Private::temporary(&stage.program.path);
        let name = desktop.private_name().context("it has no name")?;
        let viewer = stage.start_application("viewer", &mut viewer(&desktop)?)?;
        let client = stage.connect(&mut stage.program.command(&["mcp", "--desktop", name]))?;
        Ok(Self { client, viewer, _desktop: desktop })
    }

    fn browsing(stage: &Stage, link: &str) -> Result<Self> {
        Self::using(stage, |desktop| {
            let mut browser = chromium_command(stage, desktop)?;
            browser.arg(format!("--app={link}"));
            Ok(browser)
        })
    }

    fn does(&self, tool: &str, arguments: Value) -> Result<Reply> {
        self.client.call(tool, arguments)
    }

    fn sees(&self, colour: Colour) -> Result<Rect> {
        eventually_within(patience::call(), || self.does("screenshot", json!({}))?.picture()?.find(colour))
    }

    fn reads(&self, words: &str) -> Result<Reply> {
        let page =
            || self.client.attempt("get_app_state", json!({"include_screenshot": false}))?.mentioning(words);
        eventually_within(patience::call(), page)
    }

    /// Clicks a quarter of the way into the canvas as it is shown, which must arrive within `tolerance` of that.
    fn clicks(&self, app: &App, shown: Rect, tolerance: f64) -> Result<()> {
        let quarter = |area: Rect| Point::new(area.width / 4.0, area.height / 4.0);
        self.does("click", shown.at(quarter(shown)).arguments())?;
        let press = app.expect(json!({"event": "press", "button": 1}))?;
        Point::of(&press)?.ensure_near(quarter(app.canvas_in_window()?), tolerance)?;
        app.expect_value("held", 0)
    }

    fn types(&self, app: &App) -> Result<()> {
        self.does("type_text", json!({"text": "a@é"}))?;
        self.does("press_key", json!({"key": "Ctrl+Left"}))?;
        for key in ["a", "at"] {
            app.expect(json!({"event": "key", "key": key}))?;
        }
        app.expect(json!({"event": "key", "key": "Left", "modifiers": ["ctrl"]})).map(drop)
    }
}

fn agent_is_paused(app: &App) -> Result<()> {
    app.refuses("press_key", json!({"key": "F5"}), "human_active").map(drop)
}

fn a_browser_signs_in_watches_and_takes_over(stage: &Stage) -> Result<()> {
    const TITLE: &str = "<b>bold</b> &amp; <img src=x>";
    stage.screen()?;
    let (app, server) = (App::canvas(stage)?, Server::start(stage, &[])?);
    app.canvas_on_screen()?;
    let person = Person::browsing(stage, &format!("http://{}/#token=not-the-right-token", server.address))?;
    person.reads("Watch this desktop")?;
    person.does("screenshot", json!({}))?.picture()?.ensure_lacks(app.colour)?;
    person.does("type_text", json!({"text": format!("{}\n", server.token)}))?;
    person.sees(app.colour)?;

    app.command("retitle", json!({"title": TITLE}))?;
    app.command("paint", json!({"colour": NEW_COLOUR}))?;
    let shown = person.sees(NEW_COLOUR)?;
    person.reads(TITLE)?;
    person.does("click", shown.centre().arguments())?;
    person.does("click", json!({"role": "button", "name": "Take over"}))?;
    person.reads("In control")?;
    app.ensure_no_input().context("while only watching")?;

    agent_is_paused(&app)?;
    person.clicks(&app, shown, 5.0)?;
    person.types(&app)?;
    let [x, y] = shown.centre().pair();
    person.does("scroll", json!({"x": x, "y": y, "direction": "down"}))?;
    app.expect(json!({"event": "scroll", "direction": "down"}))?;
    person.does("click", json!({"x": x, "y": y, "button": "right", "modifiers": ["Shift"]}))?;
    app.expect(json!({"event": "press", "button": 3, "modifiers": ["shift"]}))?;

    person.does("click", json!({"role": "button", "name": "Hand back"}))?;
    eventually(|| app.ensure_focused())
}

fn a_link_without_control_only_watches(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let (_watch, link) = start_serving(stage, &["desktop", "watch"])?;
    let person = Person::browsing(stage, &format!("{link}&control"))?;
    person.does("click", person.sees(app.colour)?.centre().arguments())?;
    ensure!(!person.reads("Watching")?.text().contains("Take over"), "the page offers to take over");
    app.ensure_no_input()?;
    app.ensure_focused()
}

fn nothing_stays_held_when_the_viewer_goes(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let (area, agent) = (app.canvas_on_screen()?, stage.new_client()?);
    let (_watch, link) = start_serving(stage, &["desktop", "watch", "--control"])?;
    let [x, y] = area.centre().pair();
    agent.call("pointer", json!({"action": "down", "x": x, "y": y}))?;
    app.expect_value("held", 1)?;
    let person = Person::browsing(stage, &link)?;
    let [x, y] = person.sees(app.colour)?.centre().pair();
    app.expect_value("held", 0).context("the agent's button, after the person took over")?;

    person.does("pointer", json!({"action": "down", "x": x, "y": y}))?;
    app.expect_value("held", 1)?;
    agent_is_paused(&app)?;
    app.expect_value("held", 1).context("after the agent was refused")?;
    signal(person.viewer.pid(), Signal::KILL)?;
    app.expect_value("held", 0)?;
    eventually(|| app.ensure_focused())
}

fn a_terminal_shows_the_desktop_and_takes_over(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let (area, agent) = (app.canvas_on_screen()?, stage.new_client()?);
    let path = [area.centre().pair(), area.corner().pair()];
    let drag = agent.begin("drag", json!({"path": path, "duration_ms": 30_000}))?;
    app.expect_value("held", 1)?;
    let person = Person::using(stage, |desktop| {
        let mut terminal = desktop.command(installed(&["foot"])?.as_os_str(), &[]);
        terminal.arg(&stage.program.path).args(["desktop", "watch", "default", "--terminal", "--control"]);
        Ok(terminal)
    })?;
    person.sees(app.colour)?;
    agent.reply(drag)?.with(json!({"error": "human_active", "input_sent": "some"}))?;
    app.expect_value("held", 0)?;
    app.command("paint", json!({"colour": NEW_COLOUR}))?;
    let shown = person.sees(NEW_COLOUR)?;
    agent_is_paused(&app)?;
    person.clicks(&app, shown, 25.0)?;
    person.types(&app)?;
    person.does("press_key", json!({"key": "Ctrl+]"}))?;
    ensure!(person.viewer.wait(patience::effect())?.success(), "the view ended with a failure");
    eventually(|| app.ensure_focused())
}
