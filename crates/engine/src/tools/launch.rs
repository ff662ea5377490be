//! `launch_app`.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use accessibility::Scope;
use model::{Code, Context, Window};
use tokio::time::Instant;

use super::prelude::*;
use crate::app::{Launcher, has_toolkit};
use crate::target::{details, is_named};

const STARTING: Duration = Duration::from_secs(40);
/// How long after its command has ended a running application may still open a new window.
const HAND_OVER: Duration = Duration::from_millis(1500);

/// Start an installed application, and return its window once it is ready.
#[derive(Deserialize, JsonSchema)]
pub struct LaunchApp {
    /// Its desktop id or name; never a command line.
    #[schemars(length(min = 1, max = 200))]
    app: String,
    /// Absolute paths or URLs to open.
    #[serde(default)]
    #[schemars(length(max = 100))]
    files: Vec<String>,
}

fn is_url(file: &str) -> bool {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    file.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme))
}

fn spawn(call: &Call, launcher: &Launcher, files: &[String]) -> Result<tokio::process::Child> {
    let session = &call.engine.session;
    let mut words = launcher.command_line(files)?;
    // In the daemon's own unit, the application would be killed when the daemon goes idle.
    if let (Some(_), Some(systemd_run)) =
        (std::env::var_os("INVOCATION_ID"), call.engine.host.find_program("systemd-run"))
        && session.private.is_none()
        && session.runtime_dir().is_some_and(|folder| folder.join("systemd/private").exists())
    {
        let scope = [&*systemd_run.to_string_lossy(), "--user", "--scope", "--quiet", "--collect", "--"]
            .map(String::from);
        words.splice(..0, scope);
    }
    tokio::process::Command::new(&words[0])
        .args(&words[1..])
        .env_clear()
        .envs(&session.variables)
        // Chromium and Electron look here first.
        .env("ACCESSIBILITY_ENABLED", "1")
        .current_dir(
            launcher
                .folder()
                .or(session.get("HOME"))
                .filter(|folder| Path::new(folder).is_dir())
                .unwrap_or("/"),
        )
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .context(format_args!("starting {}", quoted(&words[0])))
}

fn is_in_group(window: &Window, leader: Option<u32>) -> bool {
    let stat = window.pid.and_then(|pid| procfs::process::Process::new(pid as i32).ok()?.stat().ok());
    stat.is_some_and(|stat| Some(stat.pgrp as u32) == leader)
}

impl Tool for LaunchApp {
    const NAME: &str = "launch_app";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        // Anything else could be taken for an option, or be relative to a folder that the caller cannot know.
        match self.files.iter().find(|file| file.contains('\0') || !(file.starts_with('/') || is_url(file))) {
            Some(file) => bail!(
                InvalidArgument,
                "{} in files is neither an absolute path nor a URL",
                quoted(&model::shortened(file, 200))
            ),
            None => Ok(()),
        }
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let launcher = Launcher::find(&call.engine.session, &self.app)?;
        call.require_launchable(&launcher)?;
        // The new window will take the focus.
        call.yield_to_person().await?;
        let before = call.windows().await?;
        // Switches accessibility on, which applications look at only as they start.
        let _ = call.engine.registry(&call.settings).await;
        let mut child = spawn(call, &launcher, &self.files)?;
        call.all_sent();

        let (leader, mut ended) = (child.id(), None);
        let is_its = |window: &Window| {
            is_in_group(window, leader) || launcher.names().any(|name| is_named(window, name))
        };
        let look = async || {
            if let (None, Ok(Some(status))) = (ended, child.try_wait()) {
                ended = Some((status, Instant::now()));
            }
            let its: Vec<_> = call.windows().await?.into_iter().filter(is_its).collect();
            let is_new = |window: &&Window| before.iter().all(|old| old.id != window.id);
            // An application that was running may open the file in a window that it has already.
            let handed_over = ended.is_some_and(|(_, when): (_, Instant)| when.elapsed() > HAND_OVER);
            match (its.iter().find(is_new).or(its.first().filter(|_| handed_over)), ended) {
                (Some(window), _) => {
                    Ok((window.denied || is_ready(call, window, leader).await?).then_some(window.id))
                }
                (None, Some((status, _))) if !status.success() => {
                    bail!(NotApplied, "{} ended without a window ({status})", quoted(&self.app))
                }
                (None, _) => Ok(None),
            }
        };
        let found = poll(STARTING.min(call.time_left()), look).await?;
        let id = found.ok_or_else(|| {
            error!(Timeout, "{} was started, but has no window ready yet; use wait_for", quoted(&self.app))
        })?;
        let (window, all) = (call.window(id).await?, call.windows().await?);
        call.aim_at(&window);
        crate::ocr::Reader::warm_up_for(call, &window);
        if let Some(batch) = call.batch.borrow_mut().as_mut() {
            batch.expect(id);
        }
        Ok(Reply::acted("desktop-entry", true).with("window", details(&window, &all)))
    }
}

/// Whether another process of the launch is the real application, still at work on its own window.
fn is_splash(window: &Window, leader: Option<u32>) -> bool {
    let processes = procfs::process::all_processes().into_iter().flatten().flatten();
    processes.filter(|process| window.pid != Some(process.pid as u32)).any(|process| {
        process.stat().is_ok_and(|stat| {
            Some(stat.pgrp as u32) == leader && (matches!(stat.state, 'R' | 'D') || has_toolkit(&process))
        })
    })
}

/// Drawn, idle, and with something to use in its tree if it has one. A splash screen never is.
async fn is_ready(call: &Call, window: &Window, leader: Option<u32>) -> Result<bool> {
    call.aim_at(window);
    call.let_catch_up(window, Duration::from_secs(2)).await;
    call.mark_unsettled();
    call.settle().await?;
    let is_usable = match call.read_window(window, Scope::InView).await {
        Ok(read) => read.tree.nodes.len() > 1 || call.is_past_start_up(window),
        Err(error) => !matches!(error.code, Code::Timeout | Code::NotFound) && !is_splash(window, leader),
    };
    Ok(is_usable && call.window(window.id).await.is_ok())
}
