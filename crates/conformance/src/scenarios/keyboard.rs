//! Keys and text, under any layout.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::apps::{App, python};
use crate::desktops::{Feature, Keyboard};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    printable_ascii_arrives_as_keys,
    text_goes_to_its_window_and_element,
    new_lines_and_tabs_are_typed,
    key_names_take_any_case,
    a_chord_does_its_work,
    a_key_repeats,
    a_key_is_held,
    the_first_character_arrives: Disposable,
    the_first_chord_arrives: Disposable,
    layout(GERMAN): Layouts,
    layout(GERMAN_WITH_CAPS_LOCK): Layouts,
    layout(ENGLISH_THEN_GERMAN): Layouts,
    layout(ENGLISH_THEN_RUSSIAN): Layouts,
    typing_stops_when_focus_is_taken: Disposable,
}

const GERMAN: Keyboard = Keyboard { layouts: "de", caps_lock: false };
const GERMAN_WITH_CAPS_LOCK: Keyboard = Keyboard { caps_lock: true, ..GERMAN };
const ENGLISH_THEN_GERMAN: Keyboard = Keyboard { layouts: "us,de", ..GERMAN };
const ENGLISH_THEN_RUSSIAN: Keyboard = Keyboard { layouts: "us,ru", ..GERMAN };

fn expect_key(app: &App, key: &str, modifiers: &[&str]) -> Result<Value> {
    app.expect(json!({"event": "key", "key": key, "modifiers": modifiers}))
}

fn printable_ascii_arrives_as_keys(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let text: String = (' '..='~').chain("aaa  AAaA".chars()).collect();
    let reply = app.call("type_text", json!({"text": text}))?;
    app.expect_value("Name", text.as_str())?;
    reply.with(json!({"typed": text.len(), "verified": true}))?;
    ensure!(app.recorded("key").len() >= text.len(), "the text did not come as key events");
    app.expect_value("held", 0)
}

fn text_goes_to_its_window_and_element(stage: &Stage) -> Result<()> {
    let (app, other) = (App::form(stage)?, App::form(stage)?);
    app.call("type_text", json!({"name": "City", "text": "Save"}))?;
    app.expect_value("City", "Save")?;
    stage.call("type_text", json!({"text": " more"}))?;
    app.expect_value("City", "Save more")?;
    other.ensure_no_input()
}

fn new_lines_and_tabs_are_typed(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let text = "one\n\ttwo\n\nthree";
    app.call("type_text", json!({"name": "Notes", "text": text}))?;
    app.expect_value("Notes", text)
}

fn key_names_take_any_case(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let keys: [(_, _, &[&str]); 10] = [
        ("Return", "Return", &[]),
        ("ENTER", "Return", &[]),
        ("escape", "Escape", &[]),
        ("page_down", "Page_Down", &[]),
        ("f5", "F5", &[]),
        ("Ctrl+L", "l", &["ctrl"]),
        ("ctrl+l", "l", &["ctrl"]),
        ("CTRL+SHIFT+t", "T", &["ctrl", "shift"]),
        ("Alt+Home", "Home", &["alt"]),
        ("bracketleft", "bracketleft", &[]),
    ];
    for (written, key, modifiers) in keys {
        app.call("press_key", json!({"key": written}))?;
        expect_key(&app, key, modifiers).with_context(|| format!("pressing {written}"))?;
    }
    app.expect_value("held", 0)
}

fn a_chord_does_its_work(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("type_text", json!({"text": "old"}))?;
    app.call("press_key", json!({"key": "Ctrl+A"}))?;
    app.call("type_text", json!({"text": "new"}))?;
    app.expect_value("Name", "new")
}

fn a_key_repeats(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    app.call("type_text", json!({"text": "0123456789"}))?;
    app.call("press_key", json!({"key": "BackSpace", "repeat": 4}))?;
    app.sync()?;
    app.expect_value("Name", "012345")
}

fn a_key_is_held(stage: &Stage) -> Result<()> {
    const HOLD_MS: u64 = 400;
    let app = App::canvas(stage)?;
    app.call("press_key", json!({"key": "Right", "hold_ms": HOLD_MS}))?;
    let down = expect_key(&app, "Right", &[])?["time"].as_u64();
    let up = app.expect(json!({"event": "key-up", "key": "Right"}))?["time"].as_u64();
    let elapsed = up.zip(down).map(|(up, down)| up.wrapping_sub(down));
    ensure!(elapsed >= Some(HOLD_MS * 9 / 10), "the key was down for {elapsed:?} ms");
    Ok(())
}

fn first_call<'stage>(stage: &'stage Stage, tool: &str, arguments: Value) -> Result<App<'stage>> {
    let app = App::form(stage)?;
    stage.stop_daemon()?;
    stage.new_client()?.call(tool, arguments)?;
    Ok(app)
}

fn the_first_character_arrives(stage: &Stage) -> Result<()> {
    first_call(stage, "type_text", json!({"text": "Éclair"}))?.expect_value("Name", "Éclair")
}

fn the_first_chord_arrives(stage: &Stage) -> Result<()> {
    expect_key(&first_call(stage, "press_key", json!({"key": "Ctrl+Shift+K"}))?, "K", &["ctrl", "shift"])
        .map(drop)
}

/// What the person's own keyboard gives for the key that is Y in the US layout.
fn persons_y_key(stage: &Stage, app: &App) -> Result<Option<Value>> {
    const KEY_Y: u16 = 21;
    if !stage.desktop.has(Feature::PersonsKeyboard) {
        return Ok(None);
    }
    app.forget_events()?;
    stage.desktop.tap_key(KEY_Y)?;
    Ok(Some(app.expect(json!({"event": "key"}))?["key"].take()))
}

fn layout(stage: &Stage, keyboard: Keyboard) -> Result<()> {
    const TEXT: &str = r"yz:#@/_|{}~^ YZ\`";
    let app = App::form(stage)?;
    stage.desktop.set_keyboard(keyboard)?;
    let before = persons_y_key(stage, &app)?;
    ensure!(before != Some(json!("y")), "the layout did not take effect");

    app.call("type_text", json!({"name": "City", "text": TEXT}))?;
    app.expect_value("City", TEXT)?;
    app.forget_events()?;
    app.call("press_key", json!({"key": "Ctrl+Z"}))?;
    app.sync()?;
    let keys = app.recorded("key");
    let is_undo =
        |key: &Value| (key["key"] == "z" || key["key"] == "Z") && key["modifiers"] == json!(["ctrl"]);
    ensure!(keys.iter().any(is_undo), "Ctrl+Z arrived as {}", json!(keys));

    let after = persons_y_key(stage, &app)?;
    ensure!(after == before, "the person's key gave {before:?} and now gives {after:?}");
    Ok(())
}

fn typing_stops_when_focus_is_taken(stage: &Stage) -> Result<()> {
    /// Keys that are already on their way when the focus moves.
    const IN_FLIGHT: usize = 100;
    let thief = python::start(stage, python::FORM, json!({"hidden": true, "floating": true}))?;
    thief.command("sync")?;
    let app = App::form(stage)?;
    let text = "abcdefghij".repeat(800);
    let pending = stage.client()?.begin("type_text", app.target(json!({"text": text})))?;
    app.expect(json!({"event": "key"}))?;
    thief.command("show")?;
    let reply = stage.client()?.reply(pending)?.with(json!({"error": "focus_lost", "input_sent": "some"}))?;

    let thief = thief.shown()?;
    let received = |app: &App| app.sync().map(|()| app.value("Name").as_str().unwrap_or_default().to_owned());
    let (arrived, strayed) = (received(&app)?, received(&thief)?.len());
    let typed = reply["typed"].as_u64().with_context(|| reply.to_string())? as usize;
    ensure!(text.starts_with(&arrived), "the text arrived garbled");
    ensure!(strayed <= IN_FLIGHT, "{strayed} characters went to the other window");
    ensure!(
        (arrived.len()..=arrived.len() + IN_FLIGHT).contains(&typed),
        "{} arrived: {reply}",
        arrived.len()
    );
    Ok(())
}
