//! Whole jobs in real applications, each in as few calls as an agent should need.

use std::fs;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::apps::terminal::{Emulator, Terminal};
use crate::apps::{App, Starting, UNICODE_SAMPLE, browser};
use crate::events::items;
use crate::patience::eventually;
use crate::process;
use crate::scenario::scenarios;
use crate::stage::Stage;
use Browser::{Chromium, Firefox};

scenarios! {
    a_note_is_saved_in_two_calls("mousepad"): Disposable,
    a_note_is_saved_in_two_calls("org.gnome.TextEditor"): Disposable,
    a_note_is_saved_in_two_calls("kwrite"): Disposable,
    a_sum_is_read_back_in_two_calls: Disposable,
    a_form_is_filled_and_a_row_shipped_in_three_calls(Chromium): Disposable,
    a_form_is_filled_and_a_row_shipped_in_three_calls(Firefox): Disposable,
    a_command_is_run_and_read_in_two_calls,
    a_formula_is_entered_and_read_in_three_calls: Disposable,
    a_context_menu_is_used_in_one_call,
}

fn step(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments})
}

fn key(key: &str) -> Value {
    step("press_key", json!({"key": key}))
}

/// An installed application, which is killed when this is dropped.
struct Launched<'stage> {
    stage: &'stage Stage<'stage>,
    window: Value,
}

impl<'stage> Launched<'stage> {
    fn new(stage: &'stage Stage, arguments: Value) -> Result<Self> {
        Ok(Self { stage, window: stage.call("launch_app", arguments)?["window"].clone() })
    }
}

impl Drop for Launched<'_> {
    fn drop(&mut self) {
        if let (Some(pid), Some(id)) = (self.window["pid"].as_u64(), self.window["window_id"].as_u64()) {
            let _ = process::signal(pid as u32, Signal::KILL).and_then(|()| self.stage.await_no_window(id));
        }
    }
}

fn a_note_is_saved_in_two_calls(stage: &Stage, editor: &str) -> Result<()> {
    let _editor = Launched::new(stage, json!({"app": editor}))?;
    let (note, file) = (format!("{UNICODE_SAMPLE}\nSecond line"), stage.path("Résumé 1.txt"));
    let steps = [
        step("type_text", json!({"text": note})),
        key("Ctrl+Shift+S"),
        step("wait_for", json!({"condition": "window", "query": "Save"})),
        step("set_value", json!({"title": "Save", "value": file})),
        key("Return"),
    ];
    // KWrite opens on a welcome page.
    let start = (editor == "kwrite").then(|| step("click", json!({"name": "New File"})));
    stage.call("do_steps", json!({"steps": start.into_iter().chain(steps).collect::<Value>()}))?;
    eventually(|| {
        let saved = fs::read_to_string(&file)?;
        ensure!(saved.trim_end_matches('\n') == note, "the file has {saved:?}");
        Ok(())
    })
}

fn a_sum_is_read_back_in_two_calls(stage: &Stage) -> Result<()> {
    let _calculator = Launched::new(stage, json!({"app": "calculator"}))?;
    stage
        .call("type_text", json!({"text": "17*(21+8)\n", "include_tree": true}))?
        .mentioning("\"493\"")
        .map(drop)
}

enum Browser {
    Chromium,
    Firefox,
}

fn a_form_is_filled_and_a_row_shipped_in_three_calls(stage: &Stage, browser: Browser) -> Result<()> {
    let starting: Starting = match browser {
        Chromium => browser::chromium(stage, browser::ORDERS_PAGE)?,
        Firefox => browser::firefox(stage, browser::ORDERS_PAGE)?,
    };
    let (page, invoice) = (starting.shown()?, stage.path("invoice 7.txt"));
    fs::write(&invoice, "paid in full")?;
    let fields = [
        ("Full name", json!(UNICODE_SAMPLE)),
        ("Country", json!("Peru")),
        ("Express", json!(true)),
        ("Due", json!("2027-03-09")),
        ("Invoice", json!(invoice)),
    ];
    let steps =
        fields.map(|(name, value)| step("set_value", page.target(json!({"name": name, "value": value}))));
    let filled = stage.call("do_steps", json!({"steps": steps}))?;

    let found = page.call("find", json!({"query": format!("Order {}", 1777 * 7919 % 100_000)}))?;
    let button = items(&found["matches"][0]["row"])
        .iter()
        .filter_map(Value::as_str)
        .find(|line| line.contains("button \"Ship\""));
    let index: u64 =
        button.and_then(|line| line[1..].split_once(']')).context("the row has no button")?.0.parse()?;
    let shipped = stage.call("click", json!({"element_index": index}))?;

    page.expect(json!({
        "event": "shipped", "number": 1777, "name": UNICODE_SAMPLE, "country": "Peru", "express": "on",
        "due": "2027-03-09", "invoice": "paid in full",
    }))?;
    let bytes: usize = [filled, found, shipped].iter().map(|reply| reply.text().len()).sum();
    ensure!(bytes < 20_000, "the replies came to {bytes} bytes");
    Ok(())
}

fn a_command_is_run_and_read_in_two_calls(stage: &Stage) -> Result<()> {
    let wanted = Terminal::start(stage, Emulator::native(stage), "sh -c 'exec sh >&2'")?;
    let _other = Terminal::start(stage, Emulator::native(stage), "sh -c 'exec sh >&2'")?;
    fs::write(wanted.folder.join("note"), "harbour lantern 4827\n")?;
    stage.call("type_text", json!({"terminal_cwd": wanted.folder, "text": "cat note\n"}))?;
    stage
        .call("read_text", json!({"terminal_cwd": wanted.folder}))?
        .mentioning("harbour lantern 4827")
        .map(drop)
}

fn a_formula_is_entered_and_read_in_three_calls(stage: &Stage) -> Result<()> {
    let _calc = Launched::new(stage, json!({"app": "LibreOffice Calc"}))?;
    stage.call("type_text", json!({"name": "B3", "text": "=SUM(17;26)*3\n"}))?;
    stage.call("read_text", json!({"name": "B3"}))?.with(json!({"text": "129"}))?;

    // Its million rows are counted and not listed.
    let outline = stage.call("get_app_state", json!({"include_screenshot": false}))?;
    outline.mentioning("too many to read")?.mentioning("\"Bold\"").map(drop)
}

fn a_context_menu_is_used_in_one_call(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let steps = [json!({"name": "Document", "button": "right"}), json!({"name": "Duplicate"})];
    stage.call("do_steps", json!({"steps": steps.map(|arguments| step("click", app.target(arguments)))}))?;
    app.expect_click("Duplicate")
}
