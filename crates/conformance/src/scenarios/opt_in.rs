//! `run_shell` and `complete_interaction`, which are absent unless switched on.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::apps::python;
use crate::patience::{self, eventually};
use crate::process::ensure_ended;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    the_shell_is_off_by_every_route: Disposable,
    a_command_runs_clean_capped_and_audited: Disposable,
    a_commands_processes_end_with_it: Disposable,
    completion_is_announced: Disposable,
}

const SHELL_ON: &str = "[tools]\nrun_shell = true";

fn the_shell_is_off_by_every_route(stage: &Stage) -> Result<()> {
    let command = format!("touch {}", stage.path("ran").display());
    let step = json!({"tool": "run_shell", "arguments": {"command": command}});
    stage.attempt("run_shell", step["arguments"].clone())?.refused("denied")?;
    stage.attempt("do_steps", json!({"steps": [step]}))?.refused("denied")?;
    stage.cli(&["run-shell", "--command", &command])?.exited_with(1)?;
    ensure!(!stage.path("ran").exists());
    Ok(())
}

fn a_command_runs_clean_capped_and_audited(stage: &Stage) -> Result<()> {
    stage.add_settings(SHELL_ON)?;
    stage.stop_daemon()?;
    let client = stage
        .connect(stage.program.command(&["mcp"]).env("API_KEY", "leak").env("SSH_AUTH_SOCK", "/leak"))?;
    ensure!(client.tools()?.iter().any(|tool| tool["name"] == "run_shell"));
    let command = "echo \"$API_KEY$SSH_AUTH_SOCK|$OWN|$PWD\"; yes | head -c 5000000 >&2; exit 7";
    let reply =
        client.call("run_shell", json!({"command": command, "cwd": "/tmp", "env": {"OWN": "a; b"}}))?;
    let reply = reply.with(json!({"stdout": "|a; b|/tmp\n", "stderr_bytes": 5_000_000, "exit_code": 7}))?;
    let journal = client.call("journal", json!({"limit": 1}))?;
    let journal = journal.mentioning(reply["command_sha256"].as_str().context("no hash")?)?;
    ensure!(!journal.text().contains("API_KEY") && !journal.text().contains("a; b"), "{journal}");
    Ok(())
}

fn a_commands_processes_end_with_it(stage: &Stage) -> Result<()> {
    stage.add_settings(SHELL_ON)?;
    for (ending, outcome) in
        [("exit", json!({"exit_code": 0})), ("wait", json!({"error": "timeout", "stdout": "begun\n"}))]
    {
        let command = format!("sleep 600 & echo $! >{}; echo begun; {ending}", stage.path("child").display());
        stage.attempt("run_shell", json!({"command": command, "timeout_seconds": 2}))?.with(outcome)?;
        let child = fs::read_to_string(stage.path("child"))?.trim().parse()?;
        eventually(|| ensure_ended(child))?;
    }
    Ok(())
}

fn completion_is_announced(stage: &Stage) -> Result<()> {
    stage.attempt("complete_interaction", json!({}))?.refused("denied")?;
    stage.add_settings("[tools]\ncomplete_interaction = true")?;
    // GNOME Shell is its own notification server.
    if stage.desktop.has(crate::desktops::Feature::Portal) {
        stage.call("complete_interaction", json!({}))?;
        return eventually(|| {
            stage.call("read_text", json!({"region": [400, 0, 1200, 160]}))?.mentioning("has finished")
        })
        .map(drop);
    }
    let mut command = stage.desktop.command(python::FORM.interpreter()?.as_os_str(), &[]);
    let server = stage.start_application(
        "notifications",
        command.args(["-c", include_str!("../../fixtures/notifications.py")]),
    )?;
    server.events.find(patience::call(), &json!({"event": "ready"})).context("the server did not start")?;
    stage.call("complete_interaction", json!({}))?;
    let shown = json!({"event": "notified", "summary": "\"conformance\" has finished"});
    server.events.find(patience::effect(), &shown).context("nothing was shown").map(drop)
}
