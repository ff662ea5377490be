//! MCP as the various clients speak it, from the environments in which they start a server.

use std::env;
use std::os::unix::net::UnixListener;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::apps::App;
use crate::desktops::Feature;
use crate::events::{items, merged};
use crate::patience::{seconds, within};
use crate::program::{Client, Reply};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    the_tool_list_is_complete_and_small,
    schemas_are_flat_and_annotated,
    every_revision_with_a_handshake_is_spoken,
    the_revision_without_a_handshake_is_spoken,
    compact_tools_reach_the_rest,
    two_clients_work_at_once,
    a_bare_environment_finds_the_desktop: Disposable,
    a_silent_bus_does_not_delay_the_handshake: Disposable,
}

const TOOLS: &str = "doctor setup_accessibility setup_window_targeting list_apps list_windows focused_window \
    get_app_state get_tree_page screenshot click drag scroll press_key type_text perform_action set_value \
    activate_window move_window resize_window manage_window pointer find read_text wait_for do_steps \
    launch_app clipboard_read clipboard_write desktop";
const OPT_IN_TOOLS: [&str; 4] = ["run_shell", "complete_interaction", "record", "listen"];

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().filter_map(|tool| tool["name"].as_str()).collect()
}

fn the_tool_list_is_complete_and_small(stage: &Stage) -> Result<()> {
    let mut command = stage.program.command(&["mcp"]);
    let tools = stage.connect(command.env("XDG_CONFIG_HOME", stage.path("no-settings")))?.tools()?;
    let names = names(&tools);
    let missing: Vec<_> = TOOLS.split_whitespace().filter(|tool| !names.contains(tool)).collect();
    ensure!(missing.is_empty(), "not listed: {missing:?}");
    if stage.desktop.has(Feature::Disposable) {
        ensure!(!OPT_IN_TOOLS.iter().any(|tool| names.contains(tool)), "an opt-in tool is among {names:?}");
    }
    ensure!(json!(tools).to_string().len() < 21_000);
    Ok(())
}

fn ensure_flat(schema: &Value) -> Result<()> {
    for keyword in ["$ref", "oneOf", "anyOf", "allOf"] {
        ensure!(schema.get(keyword).is_none(), "{keyword} in {schema}");
    }
    ensure!(!schema["type"].is_array(), "a type array in {schema}");
    ensure!(!schema["format"].as_str().is_some_and(|format| format.starts_with("uint")), "uint in {schema}");
    let properties = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    properties.chain(schema.get("items")).try_for_each(ensure_flat)
}

fn schemas_are_flat_and_annotated(stage: &Stage) -> Result<()> {
    let tools = stage.client()?.tools()?;
    ensure!(!tools.is_empty());
    for tool in tools {
        let name = &tool["name"];
        ensure!(tool["inputSchema"]["type"] == "object" && tool["description"].is_string(), "{tool}");
        ensure!(tool["annotations"].is_object(), "{name} has no annotations");
        ensure!(tool.get("outputSchema").is_none(), "{name} has an outputSchema");
        let read_only = tool["annotations"]["readOnlyHint"] == true;
        ensure!(!(read_only && (name == "click" || name == "type_text")), "{name} claims to be read-only");
        ensure!(read_only || name != "list_windows", "{name} does not say that it is read-only");
        ensure_flat(&tool["inputSchema"]).with_context(|| name.to_string())?;
    }
    Ok(())
}

fn every_revision_with_a_handshake_is_spoken(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let client = Client::spawn(&mut stage.program.command(&["mcp"]), &stage.transcript)?;
        let answer = client.initialize(revision)?;
        ensure!(answer["protocolVersion"] == revision && answer["instructions"].is_string(), "{answer}");
        client.call("list_windows", json!({}))?.mentioning(&app.title)?;
    }
    Ok(())
}

fn the_revision_without_a_handshake_is_spoken(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let client = Client::spawn(&mut stage.program.command(&["mcp"]), &stage.transcript)?;
    let meta = json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "conformance", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }});
    let discovered = client.request("server/discover", meta.clone())?;
    ensure!(items(&discovered["supportedVersions"]).contains(&json!("2026-07-28")), "{discovered}");
    let result =
        client.request("tools/call", merged(meta, json!({"name": "list_windows", "arguments": {}})))?;
    Reply::parse(&result)?.mentioning(&app.title).map(drop)
}

fn compact_tools_reach_the_rest(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let client = stage.connect(&mut stage.program.command(&["mcp", "--compact-tools"]))?;
    let tools = client.tools()?;
    ensure!(tools.len() == 2 && json!(tools).to_string().len() < 2000, "{}", json!(tools));
    client.call("help", json!({}))?.mentioning("type_text")?;
    client.call("help", json!({"tool": "click"}))?.mentioning("click_count")?;
    client.call("dispatch", json!({"tool": "click", "arguments": app.target(json!({"name": "Save"}))}))?;
    app.expect_click("Save")
}

fn two_clients_work_at_once(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let (first, second) = (stage.client()?, stage.new_client()?);
    let pending =
        first.begin("wait_for", app.target(json!({"condition": "text", "query": "from the other"})))?;
    second.call("set_value", app.target(json!({"name": "City", "value": "from the other client"})))?;
    app.expect_value("City", "from the other client")?;
    first.reply(pending)?.succeeded().map(drop)
}

fn a_bare_environment_finds_the_desktop(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    stage.stop_daemon()?;
    let mut command = stage.program.command(&["mcp"]);
    command
        .env_clear()
        .envs(env::vars().filter(|(name, _)| ["HOME", "PATH", "USER"].contains(&name.as_str())));
    let client = within(seconds(1), || stage.connect(&mut command))?;
    client.call("type_text", json!({"title": app.title, "name": "City", "text": "Bare"}))?;
    app.expect_value("City", "Bare")?;
    client.call("screenshot", json!({}))?.picture()?.find(app.colour).map(drop)
}

fn a_silent_bus_does_not_delay_the_handshake(stage: &Stage) -> Result<()> {
    let socket = stage.path("silent-bus");
    let _never_accepts = UnixListener::bind(&socket)?;
    stage.stop_daemon()?;
    let mut command = stage.program.command(&["mcp"]);
    command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", socket.display()));
    let answered = within(seconds(1), || {
        let client = stage.connect(&mut command)?;
        ensure!(!client.tools()?.is_empty());
        Ok(client)
    });
    let listed =
        answered.and_then(|client| within(seconds(10), || client.attempt("list_windows", json!({}))));
    // That client may have left a daemon on the silent bus.
    stage.stop_daemon()?;
    match stage.desktop.needs_bus() {
        true => listed?.refused("unsupported")?.mentioning("session bus").map(drop),
        false => listed?.succeeded().map(drop),
    }
}
