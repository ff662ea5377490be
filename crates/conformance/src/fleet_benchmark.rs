//! How fast and how small a private desktop is, and whether many of them and many starts hold up.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::fleet::Fleet;
use crate::picture::Picture;
use crate::program::Program;
use crate::scenarios::{start_and_stop, work_at_once};

const COLD_STARTS: usize = 15;
const MOST_MILLISECONDS: f64 = 300.0;
const MOST_MEGABYTES: f64 = 70.0;
const AT_ONCE: usize = 16;
const ROUNDS: usize = 100;

/// Prints a line for each target, and returns whether all were met.
pub fn run(program: &Program) -> Result<bool> {
    let starts = (0..COLD_STARTS).map(|_| cold_start(program)).collect::<Result<Vec<_>>>()?;
    let (times, sizes) = starts.into_iter().unzip();
    let verdicts = [
        report_figure("first screenshot", times, "ms", MOST_MILLISECONDS),
        report_figure("memory (PSS)", sizes, "MB", MOST_MEGABYTES),
        report_trial(&format!("{AT_ONCE} at once"), || work_at_once(&Fleet::new(program, "")?, AT_ONCE)),
        report_trial(&format!("{ROUNDS} starts and stops"), || {
            start_and_stop(&Fleet::new(program, "")?, ROUNDS)
        }),
    ];
    Ok(verdicts.iter().all(|met| *met))
}

/// Milliseconds from the command to its end, with no desktop and no home before it; then megabytes.
fn cold_start(program: &Program) -> Result<(f64, f64)> {
    let fleet = Fleet::new(program, "")?;
    let file = fleet.path("first.png");
    let mut command = fleet.program.command(&["--desktop", "default", "screenshot", "--output"]);
    let started = Instant::now();
    let status = command.arg(&file).stdout(std::process::Stdio::null()).status()?;
    let elapsed = started.elapsed();
    ensure!(
        status.success() && Picture::decode(fs::read(file)?)?.size().x == 1280.0,
        "there is no screenshot"
    );
    // This starts the accessibility services, which any real use needs.
    fleet.cli(&["--desktop", "default", "apps"])?;
    let bytes =
        fleet.processes().iter().map(|process| proportional_bytes(process.pid)).sum::<Result<f64>>()?;
    Ok((elapsed.as_secs_f64() * 1e3, bytes / 1e6))
}

fn proportional_bytes(pid: u32) -> Result<f64> {
    let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup"))?;
    let kibibytes = rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next());
    Ok(kibibytes.context("no Pss")?.parse::<f64>()? * 1024.0)
}

fn verdict(met: bool) -> &'static str {
    if met { "pass" } else { "FAIL" }
}

fn report_figure(name: &str, mut samples: Vec<f64>, unit: &str, target: f64) -> bool {
    samples.sort_by(f64::total_cmp);
    let (least, median, most) = (samples[0], samples[samples.len() / 2], samples[samples.len() - 1]);
    let (met, count) = (median < target, samples.len());
    println!(
        "{} {name}: {median:.1} {unit} (median of {count}, {least:.1} to {most:.1}); the target is {target}",
        verdict(met)
    );
    met
}

fn report_trial(name: &str, trial: impl FnOnce() -> Result<()>) -> bool {
    let started = Instant::now();
    let outcome = trial();
    let detail =
        outcome.as_ref().map_or_else(|cause| format!("{cause:#}"), |()| format!("{:.1?}", started.elapsed()));
    println!("{} {name}: {detail}", verdict(outcome.is_ok()));
    outcome.is_ok()
}
