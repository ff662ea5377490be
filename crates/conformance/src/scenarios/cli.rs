//! The command line does what MCP does.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::{App, UNICODE_SAMPLE};
use crate::events::items;
use crate::picture::Picture;
use crate::program::Outline;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    every_tool_is_a_command_with_its_arguments,
    json_is_the_reply_that_mcp_gives,
    short_names_print_readable_text,
    indices_survive_between_calls,
    flags_carry_text_numbers_and_switches,
    an_image_goes_to_a_file,
    exit_codes_tell_failure_from_misuse,
}

fn every_tool_is_a_command_with_its_arguments(stage: &Stage) -> Result<()> {
    let tools = stage.client()?.tools()?;
    ensure!(!tools.is_empty());
    // The command `desktop` has subcommands instead of the tool's flags.
    for tool in tools.iter().filter(|tool| tool["name"] != "desktop") {
        let command = tool["name"].as_str().unwrap_or_default().replace('_', "-");
        let help = stage.cli(&[&command, "--help"])?.exited_with(0)?.stdout;
        for argument in tool["inputSchema"]["properties"].as_object().into_iter().flat_map(|all| all.keys()) {
            let flag = format!("--{}", argument.replace('_', "-"));
            ensure!(help.contains(&flag), "{command} has no {flag}");
        }
    }
    Ok(())
}

fn json_is_the_reply_that_mcp_gives(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    app.canvas_on_screen()?;
    let reply = stage.cli(&["list-windows", "--json"])?.exited_with(0)?.json()?;
    let listed = app.listed()?;
    ensure!(reply["ok"] == true && items(&reply["windows"]).contains(&listed), "no {listed} in {reply}");
    Ok(())
}

fn short_names_print_readable_text(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let commands: [(&[&str], &str); 4] = [
        (&["windows"], &app.title),
        (&["apps"], "conformance-fixture"),
        (&["state"], r#"button "Save""#),
        (&["state", "conformance-fixture"], r#"check box "Agree""#),
    ];
    for (command, wanted) in commands {
        let printed = stage.cli(command)?.exited_with(0)?.stdout;
        ensure!(printed.contains(wanted) && !printed.starts_with('{'), "{command:?} printed {printed:?}");
    }
    Ok(())
}

fn indices_survive_between_calls(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let printed = stage.cli(&["get-app-state", "--title", &app.title])?.exited_with(0)?.stdout;
    let index = Outline::parse(&printed).index_of("Second")?;
    stage.cli(&["click", "--element-index", &index.to_string()])?.exited_with(0)?;
    app.expect_click("Second")
}

fn flags_carry_text_numbers_and_switches(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let id = app.window_id.to_string();
    let run = |arguments: &[&str]| stage.cli(&[arguments, &["--window-id", &id]].concat())?.exited_with(0);
    run(&["type-text", "--name", "City", "--text", UNICODE_SAMPLE])?;
    app.expect_value("City", UNICODE_SAMPLE)?;
    run(&["set-value", "--name", "Name", "--value", "007"])?;
    app.expect_value("Name", "007")?;
    let [x, y] = app.canvas_in_window()?.centre().pair().map(|number| number.to_string());
    run(&["click", "--x", &x, "--y", &y, "--relative", "--button", "right", "--modifiers", "ctrl"])?;
    app.expect(json!({"event": "press", "button": 3, "modifiers": ["ctrl"]})).map(drop)
}

fn an_image_goes_to_a_file(stage: &Stage) -> Result<()> {
    let app = App::canvas(stage)?;
    let file = stage.path("window.png");
    stage.cli(&["screenshot", "--title", &app.title, "--output", &file.to_string_lossy()])?.exited_with(0)?;
    Picture::decode(fs::read(file)?)?.ensure_filled_with(app.colour)
}

fn exit_codes_tell_failure_from_misuse(stage: &Stage) -> Result<()> {
    let app = App::form(stage)?;
    let failed =
        stage.cli(&["press-key", "--key", "a", "--title", "No such window", "--json"])?.exited_with(1)?;
    ensure!(failed.json()?["error"] == "not_found");
    let misused =
        stage.cli(&["type-text", "--text", "lost", "--tittle", "Another window"])?.exited_with(2)?;
    ensure!(misused.stderr.contains("--tittle"));
    stage.cli(&["click", "--x", "left", "--y", "10"])?.exited_with(2)?;
    app.ensure_no_input()
}
