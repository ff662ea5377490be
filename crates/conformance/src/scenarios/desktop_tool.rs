//! The `desktop` tool.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::apps::App;
use crate::fleet::Fleet;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    calls_follow_it_and_never_fall_back: Disposable,
    a_server_for_one_desktop_reaches_no_other: NoLogin,
    it_is_no_way_round_a_halt_or_the_policy: NoLogin,
}

fn order(action: &str, name: &str) -> Value {
    json!({"action": action, "name": name})
}

fn calls_follow_it_and_never_fall_back(stage: &Stage) -> Result<()> {
    const NAME: &str = "conformance-tool";
    let (outside, client) = (App::form(stage)?, stage.new_client()?);
    let first = client.call("desktop", json!({"action": "list"}))?["in_use"].clone();
    client.attempt("desktop", order("use", NAME))?.refused("not_found")?;
    let used = (|| {
        client.call("desktop", order("start", NAME))?;
        client.call("desktop", json!({"action": "list"}))?.with(json!({"in_use": NAME}))?;
        client.attempt("type_text", json!({"text": "stray"}))?;
        client.call("desktop", json!({"action": "stop"}))?;
        ensure!(!stage.cli(&["desktop", "list"])?.stdout.contains(NAME));
        client.attempt("type_text", json!({"text": "stray"}))?;
        client.call("list_windows", json!({}))?.with(json!({"windows": []}))?;
        outside.ensure_no_input()?;

        client.call("desktop", json!({"action": "use", "name": first}))?;
        client.call("type_text", outside.target(json!({"text": "Back"})))?;
        outside.expect_value("Name", "Back")
    })();
    stage.cli(&["desktop", "stop", NAME])?.exited_with(0).and(used)
}

fn a_server_for_one_desktop_reaches_no_other(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "")?;
    let other = fleet.member("other");
    let other = other.stage()?;
    let app = App::form(&other)?;
    let program = fleet.program.command(&[]).get_program().to_string_lossy().into_owned();
    for words in [&["mcp", "--desktop", "own"][..], &["desktop", "run", "own", "--", &program, "mcp"]] {
        let client = stage.connect(&mut fleet.program.command(words))?;
        for (action, name) in
            [("use", "other"), ("use", "login"), ("start", "other"), ("start", "new"), ("stop", "other")]
        {
            client.attempt("desktop", order(action, name))?.refused("denied")?;
        }
        let step = json!({"tool": "desktop", "arguments": order("use", "other")});
        client.attempt("do_steps", json!({"steps": [step]}))?.refused("invalid_argument")?;
        client.call("desktop", json!({"action": "start"}))?.with(json!({"in_use": "own"}))?;
        ensure!(!client.call("desktop", json!({"action": "list"}))?.text().contains("other"));
        client.attempt("type_text", json!({"text": "stray"}))?;
    }
    ensure!(fleet.running()? == ["other", "own"]);
    app.ensure_no_input()
}

fn it_is_no_way_round_a_halt_or_the_policy(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "")?;
    let connect = || stage.connect(&mut fleet.program.command(&["mcp"]));
    let (inside, outside) = (connect()?, connect()?);
    inside.call("desktop", order("start", "held"))?;
    fleet.cli(&["halt", "--desktop", "held"])?;
    inside.attempt("desktop", order("start", "free"))?.refused("halted")?;
    outside.attempt("desktop", order("stop", "held"))?.refused("halted")?;
    fleet.cli(&["resume", "--desktop", "held"])?;
    std::fs::write(fleet.path("home/.config/computer-use/config.toml"), "policy.read_only = true")?;
    outside.attempt("desktop", order("stop", "held"))?.refused("denied")?;
    ensure!(fleet.running()? == ["held"]);
    Ok(())
}
