//! MCP over HTTP: who is let in, and that each client is one of its own.

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::json;

use crate::apps::App;
use crate::patience::eventually;
use crate::process::signal;
use crate::program::http::{Server, new_token};
use crate::scenario::scenarios;
use crate::stage::Stage;
use Ending::*;

scenarios! {
    a_refused_request_sends_no_input,
    the_viewer_can_have_a_token_of_its_own: NoLogin,
    health_follows_the_desktop: NoLogin,
    each_client_has_its_own_tree: NoLogin,
    a_call_stops(Cancel): NoLogin,
    a_call_stops(Disconnect): NoLogin,
    a_call_stops(EndSession): NoLogin,
    a_call_stops(KillServer): NoLogin,
    a_button_is_released_with_its_own_session: NoLogin,
}

fn a_refused_request_sends_no_input(stage: &Stage) -> Result<()> {
    let (app, server) = (App::form(stage)?, Server::start(stage, &["--allow-host", "desk.example"])?);
    let typing = |text: &str| app.target(json!({"text": text}));
    for (name, value, status) in [
        ("Authorization", "", 401),
        ("Authorization", &format!("Bearer {}0", server.token), 401),
        ("Host", "other.example", 403),
        ("Origin", "http://other.example", 403),
    ] {
        server.begin(&[(name, value.into())], "type_text", typing("no"))?.expect(status).context(name)?;
    }
    server.begin(&[], "type_text", typing(&"x".repeat(4 << 20)))?.expect(413)?;
    app.ensure_no_input()?;
    server.begin(&[("Host", "desk.example".into())], "type_text", typing("yes"))?.reply()?;
    app.expect_value("Name", "yes")
}

fn the_viewer_can_have_a_token_of_its_own(stage: &Stage) -> Result<()> {
    let (token, file) = new_token(stage, "viewer-token")?;
    let server = Server::start(stage, &["--viewer-token-file", &file])?;
    let as_viewer = [("Authorization", format!("Bearer {token}"))];
    server.send("GET /view", &[], "")?.expect(401)?;
    server.send("GET /view", &[("Authorization", String::new())], "")?.expect(401)?;
    server.send("GET /token", &as_viewer, "")?.expect(200)?;
    server.begin(&as_viewer, "list_windows", json!({}))?.expect(401).map(drop)
}

fn health_follows_the_desktop(stage: &Stage) -> Result<()> {
    const NAME: &str = "conformance-health";
    let server = Server::start(stage, &["--desktop", NAME])?;
    let probe = || server.send("GET /health", &[("Authorization", String::new())], "");
    let healthy = probe().and_then(|probe| probe.expect(200));
    stage.cli(&["desktop", "stop", NAME])?.exited_with(0)?;
    healthy?;
    eventually(|| probe()?.expect(503))?;
    ensure!(!stage.cli(&["desktop", "list"])?.stdout.contains(NAME), "a probe started the desktop");
    Ok(())
}

fn each_client_has_its_own_tree(stage: &Stage) -> Result<()> {
    let (app, server) = (App::form(stage)?, Server::start(stage, &[])?);
    let named = |id: &str| vec![("Computer-Use-Client", id.into())];
    for client in [server.open_session()?, server.open_session()?, named("a"), named("b"), Vec::new()] {
        let page = || server.begin(&client, "get_tree_page", json!({"offset": 0}))?.reply();
        ensure!(!page()?.is_ok(), "{client:?} was given another client's tree");
        server.begin(&client, "get_app_state", app.target(json!({"include_screenshot": false})))?.reply()?;
        page()?.succeeded()?.mentioning("Agree")?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Cancel,
    /// How a stateless call is cancelled.
    Disconnect,
    EndSession,
    KillServer,
}

fn a_call_stops(stage: &Stage, ending: Ending) -> Result<()> {
    let (app, server) = (App::canvas(stage)?, Server::start(stage, &[])?);
    let area = app.canvas_on_screen()?;
    let client = if ending == Disconnect { Vec::new() } else { server.open_session()? };
    let path = [area.centre().pair(), area.corner().pair()];
    let call = server.begin(&client, "drag", json!({"path": path, "duration_ms": 30_000}))?;
    app.expect_value("held", 1)?;
    match ending {
        Cancel => drop(
            server.post(&client, None, "notifications/cancelled", json!({"requestId": 1}))?.expect(202)?,
        ),
        Disconnect => drop(call),
        EndSession => drop(server.send("DELETE /mcp", &client, "")?.answer()?),
        KillServer => signal(server.process.pid(), Signal::KILL)?,
    }
    app.expect_value("held", 0)
}

fn a_button_is_released_with_its_own_session(stage: &Stage) -> Result<()> {
    let (app, server) = (App::canvas(stage)?, Server::start(stage, &[])?);
    let [x, y] = app.canvas_on_screen()?.centre().pair();
    let (holder, other) = (server.open_session()?, server.open_session()?);
    server.begin(&other, "list_windows", json!({}))?.reply()?;
    server.begin(&holder, "pointer", json!({"action": "down", "x": x, "y": y}))?.reply()?;
    server.send("DELETE /mcp", &other, "")?.answer()?;
    server.begin(&holder, "list_windows", json!({}))?.reply()?;
    app.sync()?;
    app.expect_value("held", 1)?;
    server.send("DELETE /mcp", &holder, "")?.answer()?;
    app.expect_value("held", 0)
}
