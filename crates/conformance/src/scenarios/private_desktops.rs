//! The desktops that the program starts for itself.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::apps::App;
use crate::geometry::Point;
use crate::patience::eventually;
use crate::process;
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    the_first_call_starts_one_when_there_is_no_login: NoLogin,
    run_passes_on_output_and_exit_code: NoLogin,
    a_named_one_is_separate_and_takes_its_programs_with_it: Disposable,
}

fn the_first_call_starts_one_when_there_is_no_login(stage: &Stage) -> Result<()> {
    stage.cli(&["desktop", "stop"])?;
    let first = stage.call("screenshot", json!({}))?.mentioning("private")?;
    ensure!(first.picture()?.size() == Point::new(1280.0, 800.0));
    App::canvas(stage)?.canvas_on_screen().map(drop)
}

fn run_passes_on_output_and_exit_code(stage: &Stage) -> Result<()> {
    let run = stage.cli(&["desktop", "run", "--", "sh", "-c", r#"echo "$HOME"; exit 7"#])?.exited_with(7)?;
    let home = run.stdout.trim();
    ensure!(home.starts_with('/') && home != std::env::var("HOME")?, "its HOME is {home:?}");
    Ok(())
}

fn a_named_one_is_separate_and_takes_its_programs_with_it(stage: &Stage) -> Result<()> {
    const NAME: &str = "conformance-second";
    let outside = App::form(stage)?;
    stage.cli(&["desktop", "start", NAME, "--size", "900x600"])?.exited_with(0)?;
    let used = use_second_desktop(stage, NAME, &outside);
    stage.cli(&["desktop", "stop", NAME])?.exited_with(0)?;
    let sleeper = used?;
    eventually(|| process::ensure_ended(sleeper))?;
    ensure!(!stage.cli(&["desktop", "list", "--json"])?.exited_with(0)?.stdout.contains(NAME));
    Ok(())
}

/// Returns the pid of a program that it leaves running there.
fn use_second_desktop(stage: &Stage, name: &str, outside: &App) -> Result<u32> {
    ensure!(stage.cli(&["desktop", "list", "--json"])?.stdout.contains(name));
    let client = stage.connect(&mut stage.program.command(&["mcp", "--desktop", name]))?;
    let screen = client.call("screenshot", json!({}))?.picture()?;
    ensure!(screen.size() == Point::new(900.0, 600.0));
    screen.ensure_lacks(outside.colour)?;
    client.call("list_windows", json!({}))?.with(json!({"windows": []}))?;
    client.attempt("type_text", json!({"text": "stray"}))?;
    client.attempt("click", json!({"title": outside.title, "name": "Save"}))?.refused("not_found")?;
    outside.ensure_no_input()?;

    let pid_file = stage.path("sleeper");
    let script = format!("echo $$ >'{}'; exec sleep 3600", pid_file.display());
    stage.cli(&["desktop", "run", name, "--detach", "--", "sh", "-c", &script])?.exited_with(0)?;
    eventually(|| Ok(std::fs::read_to_string(&pid_file)?.trim().parse()?))
}
