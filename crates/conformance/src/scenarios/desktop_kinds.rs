//! What each private desktop has of its own: a compositor of some kind, a home, a keyring and sound.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::Kind::*;
use crate::apps::{App, Toolkit};
use crate::fleet::Fleet;
use crate::geometry::Point;
use crate::patience::{self, eventually};
use crate::process::{Process, installed};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    applications_work_at_a_scale(Sway): NoLogin,
    applications_work_at_a_scale(Gnome): NoLogin,
    applications_work_at_a_scale(Kwin): NoLogin,
    applications_work_at_a_scale(X11): NoLogin,
    a_wrong_shape_is_refused: NoLogin,
    the_keyring_is_its_own_and_lasts: NoLogin,
    sharing_gives_the_users_home_and_keyring: NoLogin,
    sound_starts_when_needed_and_stays_inside: NoLogin,
}

/// In real pixels.
const WIDTH: f64 = 2000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Sway,
    Gnome,
    Kwin,
    X11,
}

fn applications_work_at_a_scale(stage: &Stage, kind: Kind) -> Result<()> {
    let (compositor, scale, coordinates) = match kind {
        Sway => ("sway", "1.25", Point::new(1600.0, 960.0)),
        Gnome => ("gnome-shell", "1.25", Point::new(1600.0, 960.0)),
        Kwin => ("kwin_wayland", "2", Point::new(1000.0, 600.0)),
        X11 => ("Xvfb", "1.5", Point::new(2000.0, 1200.0)),
    };
    installed(&[compositor])?;
    let fleet = Fleet::new(stage.program, "")?;
    fleet.start(
        "one",
        &[
            "--kind",
            &format!("{kind:?}").to_lowercase(),
            "--size",
            &format!("{WIDTH}x1200"),
            "--scale",
            scale,
        ],
    )?;
    let member = fleet.member("one");
    let inside = member.stage()?;
    let used = use_applications(&inside, coordinates).and_then(|()| {
        // A compositor with capabilities hides its environment, so it is found as its parent's.
        let supervisor = fleet.start("one", &[])?;
        let children = fs::read_to_string(format!("/proc/{supervisor}/task/{supervisor}/children"))?;
        let is_it = |pid: &&str| {
            fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name.trim() == compositor)
        };
        children
            .split(' ')
            .find(is_it)
            .with_context(|| format!("{compositor} is not running"))?
            .parse()
            .context("no pid")
    });
    if used.is_err() {
        stage
            .transcript
            .note("desktop", &fs::read_to_string(fleet.path("run/computer-use/desktops/one/desktop.log"))?);
    }
    drop(inside);
    fleet.stop("one")?;
    crate::process::ensure_ended(used?)?;
    fleet.await_nothing_left()
}

fn use_applications(stage: &Stage, coordinates: Point) -> Result<()> {
    let doctor = stage.call("doctor", json!({}))?.with(json!({"readiness": {"blockers": []}}))?;
    ensure!(doctor["monitors"][0]["scale"] == WIDTH / coordinates.x, "{doctor}");
    ensure!(stage.screen()?.size() == coordinates, "the screen is {:?}", stage.screen()?.size());
    for toolkit in [Toolkit::Gtk3, Toolkit::Gtk3OnXwayland] {
        let app = App::of(stage, toolkit)?;
        stage.call("clipboard_write", json!({"text": " pasted"}))?;
        app.call("type_text", json!({"text": "Typed"}))?;
        app.call("press_key", json!({"key": "Ctrl+V"}))?;
        app.expect_value("Name", "Typed pasted").with_context(|| format!("{toolkit:?}"))?;
        app.call("click", json!({"name": "Save"}))?;
        app.expect_click("Save")?;
        app.quit()?;
    }
    let canvas = App::canvas(stage)?;
    let spot = Point::new(120.0, 80.0);
    let Point { x, y } = canvas.canvas_on_screen()?.at(spot);
    stage.call("click", json!({"x": x, "y": y}))?;
    canvas.expect_at("press", spot).map(drop)
}

fn a_wrong_shape_is_refused(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "")?;
    let mistakes = [
        ("--kind=cde", "kwin"),
        ("--size=9x9", "width"),
        ("--scale=NaN", "scale"),
        ("--kind=kwin --scale=1.5", "whole scales"),
    ];
    for (flags, cause) in mistakes {
        let words: Vec<_> = ["desktop", "start"].into_iter().chain(flags.split(' ')).collect();
        let refusal = fleet.attempt(&words)?.exited_with(2)?;
        ensure!(refusal.stderr.contains(cause), "{refusal:?}");
    }
    fleet.await_nothing_left()?;
    fleet.start("one", &[])?;
    let refusal = fleet.attempt(&["desktop", "start", "one", "--share-home"])?.exited_with(1)?;
    ensure!(refusal.stderr.contains("--share-home=false"), "{refusal:?}");
    Ok(())
}

const LOOK_UP: &str = "secret-tool lookup site example || true";

fn store(secret: &str) -> String {
    format!("printf {secret} | secret-tool store --label Example site example")
}

fn the_keyring_is_its_own_and_lasts(stage: &Stage) -> Result<()> {
    installed(&["gnome-keyring-daemon"]).and(installed(&["secret-tool"]))?;
    let fleet = Fleet::new(stage.program, "")?;
    fleet.shell("one", &store("hunter2"))?;
    ensure!(fleet.shell("other", LOOK_UP)?.is_empty());
    fleet.stop("one")?;
    ensure!(fleet.shell("one", LOOK_UP)? == "hunter2");
    ensure!(!fleet.path("home/.local/share/keyrings").exists());
    Ok(())
}

fn sharing_gives_the_users_home_and_keyring(stage: &Stage) -> Result<()> {
    installed(&["gnome-keyring-daemon"]).and(installed(&["secret-tool"]))?;
    let fleet = Fleet::new(stage.program, "private_desktop.share_home = true")?;
    // The user's login: a bus, and on it a keyring that a password has unlocked.
    let code = r#"dbus-daemon --session --address="unix:path=$XDG_RUNTIME_DIR/bus" --fork --print-pid >"$HOME/bus.pid"
        trap 'kill "$(cat "$HOME/bus.pid")"' EXIT TERM
        printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
        gdbus wait --session org.freedesktop.secrets
        printf users | secret-tool store --label Example site example
        echo '{"stored": true}'
        read -r _
        echo "{\"found\": \"$(secret-tool lookup site example)\"}"
        read -r _"#;
    let mut command = std::process::Command::new("sh");
    let bus = format!("unix:path={}", fleet.path("run/bus").display());
    command.args(["-ec", code]).envs(fleet.program.variables()).env("DBUS_SESSION_BUS_ADDRESS", bus);
    let login = Process::spawn("login", &mut command, &stage.transcript)?;
    login
        .events
        .find(patience::call(), &json!({"stored": true}))
        .context("the user's keyring did not start")?;

    fleet.shell("shared", r#"touch "$HOME/from-inside""#)?;
    ensure!(fleet.path("home/from-inside").exists());
    ensure!(fleet.shell("shared", LOOK_UP)? == "users");
    // This reads each secret by the call whose answer is a lone structure.
    ensure!(fleet.shell("shared", "secret-tool search site example")?.contains("secret = users"));
    fleet.shell("shared", &store("agents"))?;
    login.send(&json!("look"))?;
    login
        .events
        .find(patience::call(), &json!({"found": "agents"}))
        .context("the user's keyring lacks it")?;

    fleet.start("apart", &["--share-home=false"])?;
    ensure!(fleet.shell("apart", LOOK_UP)?.is_empty());
    Ok(())
}

fn sound_starts_when_needed_and_stays_inside(stage: &Stage) -> Result<()> {
    installed(&["pw-record"]).and(installed(&["pacat"]))?;
    let fleet = Fleet::new(stage.program, "")?;
    ["loud", "quiet"].iter().try_for_each(|name| fleet.start(name, &[]).map(drop))?;
    ensure!(fleet.pids_of("pipewire").is_empty() && fleet.pids_of("wireplumber").is_empty());

    fleet.shell("loud", "pacat --raw /dev/urandom >/dev/null 2>&1 &")?;
    let heard = |name: &str| {
        let samples = fs::read(fleet.home_of(name).join("heard.wav")).unwrap_or_default();
        samples
            .get(100..)
            .filter(|samples| samples.len() > 100_000)
            .map(|samples| samples.iter().any(|byte| *byte != 0))
    };
    for (name, is_loud) in [("loud", true), ("quiet", false)] {
        fleet.shell(name, r#"pw-record -P stream.capture.sink=true "$HOME/heard.wav" >/dev/null 2>&1 &"#)?;
        eventually(|| {
            ensure!(heard(name) == Some(is_loud), "{name} has sound: {:?}", heard(name));
            Ok(())
        })?;
        let devices =
            fleet.shell(name, "pactl list short cards; pactl list short sinks; pactl list short sources")?;
        ensure!(
            devices.lines().count() == 2 && devices.lines().all(|line| line.contains("private-desktop")),
            "{devices}"
        );
    }
    ["loud", "quiet"].iter().try_for_each(|name| fleet.stop(name))?;
    fleet.await_nothing_left()
}
