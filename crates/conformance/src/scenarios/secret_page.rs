//! `request_secret`, and its page.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::secrets::{PREFILLED, ensure_nowhere, login_form};
use crate::apps::Toolkit::Gtk3;
use crate::apps::{App, browser};
use crate::patience::{self, eventually};
use crate::process::{finish, installed};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    a_browser_fills_the_field_that_had_the_focus,
    a_visible_field_needs_the_persons_word,
    the_page_takes_few_tries,
    the_policy_is_that_of_the_delivery: Disposable,
    the_page_expires_and_has_a_code_elsewhere: Disposable,
    the_page_unlocks_a_keyring: NoLogin,
}

const PROMPT: &str = "Your <b>bank</b> & co password";

fn focus(app: &App, field: &str) -> Result<()> {
    app.call("click", json!({"name": field, "pointer": true})).map(drop)
}

fn ask(stage: &Stage, keyring: bool) -> Result<String> {
    let reply = stage
        .call("request_secret", json!({"prompt": PROMPT, "keyring": keyring}))?
        .with(json!({"status": "waiting"}))?;
    Ok(reply["url"].as_str().context("no url")?.into())
}

fn outcome(stage: &Stage) -> Result<crate::program::Reply> {
    stage.attempt("request_secret", json!({"prompt": PROMPT}))
}

/// The status of the answer to a form.
fn post(url: &str, form: &str) -> Result<u32> {
    let (host, path) = url.trim_start_matches("http://").split_once('/').context("no path")?;
    let (mut stream, mut answer) = (TcpStream::connect(host)?, String::new());
    stream.set_read_timeout(Some(patience::call()))?;
    let length = form.len();
    write!(
        stream,
        "POST /{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{form}"
    )?;
    stream.read_to_string(&mut answer)?;
    Ok(answer.split(' ').nth(1).context("no status")?.parse()?)
}

fn ensure_closed(url: &str) -> Result<()> {
    ensure!(
        !post(url, "secret=again&confirm=on").is_ok_and(|status| status == 200),
        "the page is still open"
    );
    Ok(())
}

/// A second client plays the person.
fn a_browser_fills_the_field_that_had_the_focus(stage: &Stage) -> Result<()> {
    let (app, person, secret) = (login_form(stage, Gtk3)?, stage.new_client()?, "Pa55 &=+%-wren");
    focus(&app, "Password")?;
    let url = ask(stage, false)?;
    ensure!(url.starts_with("http://127.0.0.1:") && url.len() > 45, "{url}");
    focus(&app, "City")?;
    stage.start_application("browser", browser::chromium_command(stage, stage.desktop)?.arg(&url))?;
    let page = patience::eventually_within(patience::call(), || stage.await_window("Enter a secret"))?;
    let read = eventually(|| person.call("read_text", json!({"window_id": page}))?.mentioning(PROMPT))?;
    read.mentioning(&app.title)?;
    person
        .call("type_text", json!({"window_id": page, "role": "password", "text": format!("{secret}\n")}))?;

    outcome(stage)?.with(json!({"ok": true, "status": "entered"}))?;
    app.expect_value("Password", secret)?;
    ensure!(app.value("City").is_null());
    stage.await_window("Entered")?;
    ensure_closed(&url)?;
    ensure_nowhere(stage, "wren")
}

fn a_visible_field_needs_the_persons_word(stage: &Stage) -> Result<()> {
    let app = login_form(stage, Gtk3)?;
    focus(&app, "City")?;
    let url = ask(stage, false)?;
    ensure!(post(&url, "secret=Kestrel")? == 422);
    app.sync()?;
    ensure!(app.value("City").is_null());
    ensure!(post(&url, "secret=Kestrel&confirm=on")? == 200);
    app.expect_value("City", "Kestrel")?;
    outcome(stage)?.with(json!({"status": "entered"}))?;
    app.outline()?;
    app.call("read_text", json!({}))?;
    app.call("find", json!({"query": "Kestr"}))?.with(json!({"total": 0}))?;
    ensure_nowhere(stage, "Kestrel")
}

fn the_page_takes_few_tries(stage: &Stage) -> Result<()> {
    let app = login_form(stage, Gtk3)?;
    focus(&app, "Password")?;
    let url = ask(stage, false)?;
    ensure!(post(&format!("{url}x"), "secret=astray")? == 404);
    for status in [422, 422, 410] {
        ensure!(post(&url, "secret=")? == status);
    }
    ensure_closed(&url)?;
    outcome(stage)?.refused("denied")?;

    // A field that has been revealed meanwhile is not the one that the person agreed to.
    let url = ask(stage, false)?;
    app.call("click", json!({"name": "Show"}))?;
    ensure!(post(&url, "secret=revealed")? != 200);
    outcome(stage)?.refused("stale_element")?;
    app.sync()?;
    ensure!(app.value("Password").is_null() || app.value("Password") == PREFILLED);
    Ok(())
}

fn the_policy_is_that_of_the_delivery(stage: &Stage) -> Result<()> {
    let app = login_form(stage, Gtk3)?;
    focus(&app, "Password")?;
    let url = ask(stage, false)?;
    stage.add_settings("[policy]\nread_only = true")?;
    ensure!(post(&url, "secret=too-late")? == 422);
    app.sync()?;
    ensure!(app.value("Password").is_null() || app.value("Password") == PREFILLED);
    Ok(())
}

fn the_page_expires_and_has_a_code_elsewhere(stage: &Stage) -> Result<()> {
    stage.add_settings(
        "[secrets]\nlifetime_seconds = 1\naddress = \"127.0.0.1:47113\"\nurl = \"http://localhost:47113/\"",
    )?;
    let app = login_form(stage, Gtk3)?;
    focus(&app, "Password")?;
    let reply = outcome(stage)?;
    reply.picture()?.find([0; 3]).context("the QR code")?;
    outcome(stage)?.refused("timeout")?;
    ensure_closed(reply["url"].as_str().context("no url")?)
}

fn the_page_unlocks_a_keyring(stage: &Stage) -> Result<()> {
    let tool = installed(&["secret-tool"])?;
    let run = |script: &str| {
        finish(stage.desktop.command("sh".as_ref(), &[]).args(["-c", script]).arg(&tool))?.exited_with(0)
    };
    ensure!(post(&ask(stage, true)?, "secret=Ring-27c1")? == 200);
    outcome(stage)?.with(json!({"status": "entered"}))?;
    run("printf stored | $0 store --label=Fixture fixture one && $0 lock")?;

    let url = ask(stage, true)?;
    ensure!(post(&url, "secret=wrong")? == 422 && post(&url, "secret=Ring-27c1")? == 200);
    ensure!(run("$0 lookup fixture one")?.stdout == "stored");
    ensure_nowhere(stage, "Ring-27c1")
}
