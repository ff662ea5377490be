//! The lives of private desktops: many at once, their limits, and what is left when they end.

use std::os::unix::net::UnixDatagram;
use std::sync::Barrier;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use rustix::process::Signal;
use serde_json::json;

use self::Victim::*;
use crate::apps::App;
use crate::fleet::Fleet;
use crate::patience::{self, eventually, eventually_within};
use crate::process::{self, Process};
use crate::scenario::scenarios;
use crate::stage::Stage;

scenarios! {
    no_input_crosses_over: NoLogin,
    starts_and_stops_leave_only_homes: NoLogin,
    racing_starts_make_one_desktop: NoLogin,
    the_cap_holds_against_racing_starts: NoLogin,
    none_starts_below_the_memory_floor: NoLogin,
    only_an_empty_one_is_stopped_as_idle: NoLogin,
    a_crash_leaves_nothing(Supervisor): NoLogin,
    a_crash_leaves_nothing(Compositor): NoLogin,
    a_crash_leaves_nothing(SupervisorAndDaemon): NoLogin,
    in_the_foreground_it_reports_readiness_and_obeys_sigterm: NoLogin,
    in_the_foreground_it_fails_with_its_compositor: NoLogin,
}

/// Calls `work` with each number below `count`, each on a thread.
fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a thread panicked"))?).collect()
    })
}

/// Each desktop's application must get its own keys, its own number of clicks and its own clipboard, and no more.
pub fn work_at_once(fleet: &Fleet, count: usize) -> Result<()> {
    let together = Barrier::new(count);
    // Whoever fails must still arrive, or the others would wait for ever.
    let meet = || _ = together.wait();
    at_once(count, |number| {
        let (name, member) = (format!("many-{number}"), fleet.member(&format!("many-{number}")));
        let stage = member.stage();
        let app = stage.as_ref().map_err(|cause| anyhow!("{cause}")).and_then(App::form);
        meet();
        let text = format!("typed on {name} alone");
        let sent = stage.as_ref().map_err(|cause| anyhow!("{cause}")).and_then(|stage| {
            stage.call("clipboard_write", json!({"text": format!(", pasted on {name}")}))?;
            stage.call("type_text", json!({"text": text}))?;
            stage.call("press_key", json!({"key": "Ctrl+V"}))?;
            // With a modifier, the click goes by the pointer and not through accessibility.
            (0..=number % 3).try_for_each(|_| {
                stage.call("click", json!({"name": "Save", "modifiers": ["shift"]})).map(drop)
            })
        });
        meet();
        let app = sent.and(app).context(name.clone())?;
        app.expect_value("Name", format!("{text}, pasted on {name}"))?;
        app.sync()?;
        let clicks = app.recorded("clicked").len();
        ensure!(clicks == number % 3 + 1, "{name} got {clicks} clicks");
        ensure!(stage.as_ref().is_ok_and(|stage| stage.windows().is_ok_and(|windows| windows.len() == 1)));
        Ok(())
    })?;
    ensure!(fleet.running()?.len() == count);
    at_once(count, |number| fleet.stop(&format!("many-{number}")))?;
    fleet.await_nothing_left()
}

fn no_input_crosses_over(stage: &Stage) -> Result<()> {
    work_at_once(&Fleet::new(stage.program, "")?, 4)
}

/// Each time with a program that has detached itself and ignores its desktop.
pub fn start_and_stop(fleet: &Fleet, rounds: usize) -> Result<()> {
    const NAMES: [&str; 2] = ["even", "odd"];
    for name in NAMES.iter().cycle().take(rounds) {
        fleet.start(name, &[])?;
        fleet.shell(name, r#"echo >>"$HOME/visits"; setsid sleep 3600 >/dev/null 2>&1 &"#)?;
        fleet.cli(&["--desktop", name, "apps"])?;
        fleet.stop(name)?;
        fleet.ensure_no_process()?;
    }
    let visits =
        NAMES.map(|name| std::fs::read(fleet.home_of(name).join("visits")).unwrap_or_default().len());
    ensure!(visits.iter().sum::<usize>() == rounds, "the homes remember {visits:?} visits");
    fleet.await_nothing_left()
}

fn starts_and_stops_leave_only_homes(stage: &Stage) -> Result<()> {
    start_and_stop(&Fleet::new(stage.program, "")?, 8)
}

fn racing_starts_make_one_desktop(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "")?;
    let supervisors = at_once(6, |_| fleet.start("one", &[]))?;
    ensure!(supervisors.iter().all(|pid| *pid == supervisors[0]), "{supervisors:?}");
    ensure!(fleet.pids_of("sway").len() == 1);
    at_once(3, |_| fleet.stop("one"))?;
    fleet.await_nothing_left()
}

fn the_cap_holds_against_racing_starts(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "private_desktop.max_count = 2")?;
    let starts = at_once(5, |number| fleet.attempt(&["desktop", "start", &format!("d{number}")]))?;
    let refused = starts.iter().filter(|start| start.code == Some(1) && start.stderr.contains("max_count"));
    ensure!(refused.count() == 3 && fleet.pids_of("sway").len() == 2, "{starts:?}");
    fleet.stop(&fleet.running()?[0])?;
    fleet.start("next", &[]).map(drop)
}

fn none_starts_below_the_memory_floor(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "private_desktop.min_free_memory_mb = 4000000000")?;
    let refusal = fleet.attempt(&["--desktop", "greedy", "screenshot", "--json"])?.exited_with(1)?;
    ensure!(
        refusal.json()?["error"] == "busy" && refusal.stdout.contains("min_free_memory_mb"),
        "{refusal:?}"
    );
    fleet.await_nothing_left()
}

fn only_an_empty_one_is_stopped_as_idle(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "private_desktop.idle_stop_seconds = 2")?;
    let await_only = |kept: &[&str]| {
        eventually_within(patience::call(), || {
            let running = fleet.running()?;
            ensure!(running == kept, "running: {running:?}");
            Ok(())
        })
    };
    fleet.cli(&["desktop", "run", "busy", "--detach", "--", "sleep", "3600"])?;
    // Started by the compositor, so that only its window tells it from a part of the desktop.
    fleet.shell("window", "swaymsg exec foot")?;
    let client = stage.connect(&mut fleet.program.command(&["mcp", "--desktop", "attached"]))?;
    client.call("list_windows", json!({}))?;
    // These come later, so that the others have been idle for longer when each goes.
    for empty in ["empty", "second"] {
        fleet.start(empty, &[])?;
        await_only(&["attached", "busy", "window"])?;
    }
    drop(client);
    for pid in [fleet.pids_of("sleep"), fleet.pids_of("foot")].concat() {
        process::signal(pid, Signal::TERM)?;
    }
    await_only(&[])?;
    fleet.await_nothing_left()
}

#[derive(Clone, Copy)]
enum Victim {
    Supervisor,
    Compositor,
    SupervisorAndDaemon,
}

fn a_crash_leaves_nothing(stage: &Stage, victim: Victim) -> Result<()> {
    let fleet = Fleet::new(stage.program, "")?;
    let supervisor = fleet.start("doomed", &[])?;
    fleet.shell(
        "doomed",
        r#"touch "$HOME/kept"; xprop -root >/dev/null; pactl info; sleep 3600 >/dev/null 2>&1 &"#,
    )?;
    let daemon = fleet.member("doomed").stage()?.daemon_pid()?;
    match victim {
        Supervisor => process::signal(supervisor, Signal::KILL)?,
        Compositor => process::signal(*fleet.pids_of("sway").first().context("no Sway")?, Signal::KILL)?,
        SupervisorAndDaemon => {
            [daemon, supervisor].into_iter().try_for_each(|pid| process::signal(pid, Signal::KILL))?;
            // The parts go by themselves, and the rest when the desktops are next looked at.
            eventually(|| {
                ensure!(
                    ["sway", "pipewire"].iter().all(|part| fleet.pids_of(part).is_empty()),
                    "a part runs on"
                );
                Ok(())
            })?;
            ensure!(fleet.running()?.is_empty());
        }
    }
    fleet.await_nothing_left()?;
    fleet.shell("doomed", r#"test -e "$HOME/kept""#).map(drop)
}

/// Returns once it has told the socket that it is ready, as it would systemd.
fn start_in_foreground(stage: &Stage, fleet: &Fleet) -> Result<Process> {
    let socket = UnixDatagram::bind(fleet.path("notify"))?;
    socket.set_read_timeout(Some(patience::call()))?;
    let mut command =
        fleet.program.command(&["desktop", "start", "kept", "--foreground", "--size", "900x600"]);
    let service =
        Process::spawn("service", command.env("NOTIFY_SOCKET", fleet.path("notify")), &stage.transcript)?;
    let mut message = [0; 64];
    socket.recv(&mut message).context("it did not report")?;
    ensure!(message.starts_with(b"READY=1") && fleet.running()? == ["kept"]);
    Ok(service)
}

fn in_the_foreground_it_reports_readiness_and_obeys_sigterm(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "private_desktop.idle_stop_seconds = 1")?;
    let service = start_in_foreground(stage, &fleet)?;
    let idle = fleet.start("idle", &[])?;
    eventually_within(patience::call(), || process::ensure_ended(idle))?;
    fleet.attempt(&["desktop", "start", "kept", "--foreground"])?.exited_with(1)?;
    {
        let member = fleet.member("kept");
        let inside = member.stage()?;
        inside.attempt("desktop", json!({"action": "stop"}))?.refused("denied")?;
        ensure!(inside.screen()?.size().x == 900.0);
    }
    process::signal(service.pid(), Signal::TERM)?;
    ensure!(service.wait(patience::call())?.success());
    fleet.ensure_no_process().and_then(|()| fleet.await_nothing_left())
}

fn in_the_foreground_it_fails_with_its_compositor(stage: &Stage) -> Result<()> {
    let fleet = Fleet::new(stage.program, "")?;
    let service = start_in_foreground(stage, &fleet)?;
    process::signal(*fleet.pids_of("sway").first().context("no Sway")?, Signal::KILL)?;
    ensure!(service.wait(patience::call())?.code() == Some(1));
    fleet.await_nothing_left()
}
