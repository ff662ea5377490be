//! The applications that judge the program, and what they recorded.

pub mod browser;
pub mod python;
pub mod terminal;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use serde_json::{Value, json};

use crate::events::{Events, matches, merged};
use crate::geometry::{Point, Rect};
use crate::patience::{self, eventually};
use crate::picture::Colour;
use crate::process::Process;
use crate::program::{Outline, Reply};
use crate::stage::Stage;

/// One for each application of a scenario; no theme uses them.
const COLOURS: [Colour; 4] = [[230, 30, 170], [40, 200, 90], [250, 150, 20], [120, 40, 220]];
/// For repainting.
pub const NEW_COLOUR: Colour = [20, 220, 230];
pub const UNICODE_SAMPLE: &str = "Café ñ 日本語 שלום 🎉";

const INPUT_EVENTS: [&str; 6] = ["key", "press", "pressed", "scroll", "clicked", "dropped"];

/// Each shows a field "Name" that has the focus, a check box "Agree" and a button "Save".
#[derive(Debug, Clone, Copy)]
pub enum Toolkit {
    Gtk3,
    Gtk3OnXwayland,
    Gtk4,
    Qt,
    Chromium,
    Firefox,
}

/// What tells one application's window from every other.
#[derive(Clone)]
pub struct Looks {
    pub title: String,
    pub colour: Colour,
}

impl Looks {
    pub fn new(stage: &Stage) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let title = format!("Fixture {}-{:03}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        Self { title, colour: COLOURS[stage.next_serial() % COLOURS.len()] }
    }
}

/// An application that has been started and may not have a window yet.
pub struct Starting<'stage> {
    stage: &'stage Stage<'stage>,
    process: Rc<Process>,
    events: Events,
    looks: Looks,
}

pub struct App<'stage> {
    stage: &'stage Stage<'stage>,
    pub process: Rc<Process>,
    events: Events,
    /// Events before this one have been accounted for.
    cursor: Cell<usize>,
    pub title: String,
    pub colour: Colour,
    /// Browsers do not report theirs.
    pub pid: Option<u32>,
    pub window_id: u64,
}

impl<'stage> Starting<'stage> {
    pub fn command(&self, name: &str) -> Result<()> {
        python::command(&self.process, name, json!({})).map(drop)
    }

    pub fn shown(self) -> Result<App<'stage>> {
        let Self { stage, process, events, looks: Looks { title, colour } } = self;
        let ready = events.find(patience::call(), &json!({"event": "ready"}));
        let pid = ready.context("the application did not start")?["pid"].as_u64().map(|pid| pid as u32);
        let window_id = stage.await_window(&title)?;
        Ok(App { stage, process, events, cursor: Cell::new(0), title, colour, pid, window_id })
    }
}

impl<'stage> App<'stage> {
    pub fn of(stage: &'stage Stage, toolkit: Toolkit) -> Result<Self> {
        match toolkit {
            Toolkit::Gtk3 => Self::form(stage),
            Toolkit::Gtk3OnXwayland => Self::gtk3(stage, python::FORM_ON_X11, json!({"floating": true})),
            Toolkit::Gtk4 => python::start(stage, python::GTK4, json!({}))?.shown(),
            Toolkit::Qt => python::start(stage, python::QT, json!({}))?.shown(),
            Toolkit::Chromium => browser::chromium(stage, browser::SMALL_PAGE)?.shown(),
            Toolkit::Firefox => browser::firefox(stage, browser::SMALL_PAGE)?.shown(),
        }
    }

    pub fn form(stage: &'stage Stage) -> Result<Self> {
        Self::form_with(stage, json!({}))
    }

    pub fn form_with(stage: &'stage Stage, options: Value) -> Result<Self> {
        Self::gtk3(stage, python::FORM, options)
    }

    /// A floating window that is all canvas.
    pub fn canvas(stage: &'stage Stage) -> Result<Self> {
        Self::gtk3(stage, python::CANVAS, json!({"floating": true, "size": [500, 400]}))
    }

    /// A canvas over the middle of the screen, which hides a floating fixture that came before it.
    pub fn cover(stage: &'stage Stage) -> Result<Self> {
        let cover = Self::gtk3(stage, python::CANVAS, json!({"floating": true, "size": [900, 700]}))?;
        cover.canvas_on_screen()?;
        Ok(cover)
    }

    pub fn gtk3(stage: &'stage Stage, script: python::Script, options: Value) -> Result<Self> {
        let app = python::start(stage, script, options)?.shown()?;
        app.forget_events()?;
        Ok(app)
    }

    /// `arguments` with this window as the target.
    pub fn target(&self, arguments: Value) -> Value {
        merged(json!({"window_id": self.window_id}), arguments)
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Result<Reply> {
        self.stage.call(tool, self.target(arguments))
    }

    pub fn attempt(&self, tool: &str, arguments: Value) -> Result<Reply> {
        self.stage.attempt(tool, self.target(arguments))
    }

    /// The call, aimed at this window, must fail with that code and leave no trace in it.
    pub fn refuses(&self, tool: &str, arguments: Value, code: &str) -> Result<Reply> {
        self.forget_events()?;
        let reply = self.attempt(tool, arguments)?.refused(code)?;
        self.ensure_no_input().with_context(|| reply.to_string())?;
        Ok(reply)
    }

    pub fn state(&self, arguments: Value) -> Result<Reply> {
        self.call("get_app_state", merged(json!({"include_screenshot": false}), arguments))
    }

    pub fn outline(&self) -> Result<Outline> {
        self.state(json!({}))?.outline()
    }

    /// This window's entry in `list_windows`.
    pub fn listed(&self) -> Result<Value> {
        let window = self.stage.windows()?.into_iter().find(|window| window["window_id"] == self.window_id);
        window.with_context(|| format!("window {} is no longer listed", self.window_id))
    }

    /// Only the GTK 3 fixtures obey commands.
    pub fn command(&self, name: &str, arguments: Value) -> Result<Value> {
        python::command(&self.process, name, arguments)
    }

    /// Gives the fixture a command that it carries out a little later, while a call is waiting.
    pub fn command_soon(&self, name: &str, arguments: Value) -> Result<()> {
        self.command("after", json!({"delay_ms": 300, "do": name, "arguments": arguments})).map(drop)
    }

    /// The canvas within the window, by the fixture's own account.
    pub fn canvas_in_window(&self) -> Result<Rect> {
        Rect::of(&self.command("geometry", json!({}))?["canvas"])
    }

    pub fn size(&self) -> Result<Point> {
        let geometry = self.command("geometry", json!({}))?;
        Point::of(&json!({"x": geometry["width"], "y": geometry["height"]}))
    }

    /// The canvas in desktop coordinates, by its pixels, once all of it shows. Where there are no pixels to be
    /// had, by the window's listed bounds, which the positions that the fixture records then put to the test.
    pub fn canvas_on_screen(&self) -> Result<Rect> {
        if self.stage.desktop.lacks_capture().is_some() {
            let canvas = self.canvas_in_window()?;
            let Point { x, y } = Rect::of(&self.listed()?["bounds"])?.at(canvas.corner());
            return Ok(Rect { x, y, ..canvas });
        }
        eventually(|| {
            let found = self.stage.screen()?.find(self.colour)?;
            found
                .size()
                .ensure_near(self.canvas_in_window()?.size(), 2.0)
                .context("the canvas's size on screen")?;
            Ok(found)
        })
    }

    /// Waits for the next event that matches, passing over others.
    pub fn expect(&self, pattern: Value) -> Result<Value> {
        self.expect_where(&pattern.to_string(), |event| matches(event, &pattern))
    }

    fn expect_where(&self, description: &str, accept: impl Fn(&Value) -> bool) -> Result<Value> {
        let from = self.cursor.get();
        let found = self.events.wait(patience::effect(), |events| {
            events.iter().enumerate().skip(from).find(|(_, event)| accept(event)).map(|(i, e)| (i, e.clone()))
        });
        let (index, event) = found.with_context(|| {
            let since: Vec<_> = self.events.read(|events| {
                let notable =
                    events[from..].iter().filter(|e| e["event"] != "painted" && e["name"] != "held");
                notable.rev().take(6).map(Value::to_string).collect()
            });
            format!(
                "the application did not record {description}; latest first, it has [{}]",
                since.join(", ")
            )
        })?;
        self.cursor.set(index + 1);
        Ok(event)
    }

    /// The next click must be on that control.
    pub fn expect_click(&self, name: &str) -> Result<()> {
        let click = self.expect(json!({"event": "clicked"}))?;
        ensure!(click["name"] == name, "{} was clicked instead of {name:?}", click["name"]);
        Ok(())
    }

    /// The next event of that kind must be at that point of the canvas.
    pub fn expect_at(&self, kind: &str, point: Point) -> Result<Value> {
        let event = self.expect(json!({"event": kind}))?;
        Point::of(&event)?.ensure_near(point, 1.5).with_context(|| format!("{kind} on the canvas"))?;
        Ok(event)
    }

    pub fn expect_motion_to(&self, point: Point) -> Result<()> {
        let arrived = |event: &Value| Point::of(event).is_ok_and(|at| at.is_near(point, 1.5));
        self.expect_where(&format!("motion to {point:?}"), |e| e["event"] == "motion" && arrived(e)).map(drop)
    }

    /// The last value that the control reported, or null.
    pub fn value(&self, name: &str) -> Value {
        self.events.read(|events| last_value(events, name).clone())
    }

    pub fn expect_value(&self, name: &str, wanted: impl Into<Value>) -> Result<()> {
        self.expect_value_within(patience::effect(), name, wanted)
    }

    pub fn expect_value_within(&self, limit: Duration, name: &str, wanted: impl Into<Value>) -> Result<()> {
        let wanted = wanted.into();
        let reached = self.events.wait(limit, |events| (*last_value(events, name) == wanted).then_some(()));
        reached.with_context(|| {
            format!("{name} is {:.400}, expected {:.400}", self.value(name).to_string(), wanted.to_string())
        })
    }

    /// Every event of that kind that has not been accounted for.
    pub fn recorded(&self, kind: &str) -> Vec<Value> {
        self.events.read(|events| {
            events[self.cursor.get()..].iter().filter(|e| e["event"] == kind).cloned().collect()
        })
    }

    /// Returns once the fixture has handled all that the desktop had for it.
    pub fn sync(&self) -> Result<()> {
        self.command("sync", json!({})).map(drop)
    }

    pub fn forget_events(&self) -> Result<()> {
        self.sync()?;
        self.cursor.set(self.events.read(<[Value]>::len));
        Ok(())
    }

    pub fn ensure_no_input(&self) -> Result<()> {
        self.sync()?;
        let input: Vec<_> = INPUT_EVENTS.iter().flat_map(|kind| self.recorded(kind)).collect();
        ensure!(input.is_empty(), "{} received {}", self.title, json!(input));
        Ok(())
    }

    /// Proves that this window has the keyboard, by a key sent to no window in particular.
    pub fn ensure_focused(&self) -> Result<()> {
        self.stage.call("press_key", json!({"key": "F9"}))?;
        self.expect(json!({"event": "key-up", "key": "F9"})).context("the window lacks the focus")?;
        self.forget_events()
    }

    /// Wayland lets a window use the clipboard only after it has had input.
    pub fn clipboard_command(&self, name: &str, arguments: Value) -> Result<Value> {
        self.ensure_focused()?;
        self.command(name, arguments)
    }

    pub fn clipboard_bytes(&self, mime_type: &str) -> Result<Vec<u8>> {
        let contents = self.clipboard_command("read_clipboard", json!({"mime_type": mime_type}))?;
        Ok(BASE64_STANDARD.decode(contents["data"].as_str().unwrap_or_default())?)
    }

    pub fn quit(&self) -> Result<()> {
        self.process.stop();
        self.stage.await_no_window(self.window_id)
    }
}

fn last_value<'a>(events: &'a [Value], name: &str) -> &'a Value {
    let last = events.iter().rfind(|event| event["event"] == "value" && event["name"] == name);
    last.map_or(&Value::Null, |event| &event["value"])
}
