//! Chooses scenarios, runs each on a fresh stage, and reports.

use std::path::{self, Path};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::desktops::{self, Desktop};
use crate::program::Program;
use crate::scenario::{Scenario, Unavailable};
use crate::stage::Stage;
use crate::{Options, benchmark, patience, process, scenarios};

enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

/// Returns whether nothing failed and something passed.
pub fn run(program: &Path, options: &Options) -> Result<bool> {
    let offered: Vec<_> =
        if options.benchmark { benchmark::SCENARIOS.iter().collect() } else { scenarios::all().collect() };
    let chosen: Vec<_> =
        offered.into_iter().filter(|scenario| is_chosen(&scenario.name(), options)).collect();
    ensure!(!chosen.is_empty(), "no scenario matches; --list prints their names");
    if options.list {
        chosen.iter().for_each(|scenario| println!("{}", scenario.name()));
        return Ok(true);
    }

    patience::set_factor(options.patience);
    let path = match program.to_str() {
        Some(name) if !name.contains('/') => process::installed(&[name])?,
        _ => path::absolute(program)?,
    };
    if options.benchmark_desktops {
        return crate::fleet_benchmark::run(&Program::new(path, None));
    }
    let desktop = desktops::open(options.require, &path);
    let program = Program::new(path, desktop.private_name());

    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for scenario in chosen {
        let (name, started) = (scenario.name(), Instant::now());
        let mut verdict = judge(scenario, &program, desktop.as_ref(), options)?;
        if let (true, Verdict::Failed(reason)) = (options.second_chance, &verdict) {
            let first = format!("{reason:.1200}");
            verdict = judge(scenario, &program, desktop.as_ref(), options)?;
            if matches!(verdict, Verdict::Passed) {
                println!("flaky {name}: {first}");
            }
        }
        match verdict {
            Verdict::Passed => {
                passed += 1;
                println!("pass {name} ({:.1} s)", started.elapsed().as_secs_f64());
            }
            Verdict::Failed(reason) => {
                failed += 1;
                println!("FAIL {name}: {reason:.1200}");
            }
            Verdict::Skipped(reason) => {
                skipped += 1;
                println!("skip {name}: {reason}");
            }
        }
    }
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    Ok(failed == 0 && passed > 0)
}

fn is_chosen(name: &str, options: &Options) -> bool {
    let any_of = |filters: &[String]| filters.iter().any(|filter| name.contains(filter));
    (options.filters.is_empty() || any_of(&options.filters)) && !any_of(&options.except)
}

fn judge(
    scenario: &Scenario,
    program: &Program,
    desktop: &dyn Desktop,
    options: &Options,
) -> Result<Verdict> {
    if let Some(feature) = scenario.needs.iter().find(|feature| !desktop.has(**feature)) {
        return Ok(Verdict::Skipped(format!("needs {}", feature.description())));
    }
    let mut stage = Stage::new(program, desktop)?;
    stage.is_long = options.long;
    let verdict = match (scenario.run)(&stage) {
        Ok(()) => Verdict::Passed,
        Err(error) if options.require.is_none() && error.is::<Unavailable>() => {
            Verdict::Skipped(format!("{error:#}"))
        }
        Err(error) if desktop.lacks_capture().is_some_and(|words| format!("{error:#}").contains(words)) => {
            Verdict::Skipped("needs a compositor that can take screenshots".into())
        }
        Err(error) => Verdict::Failed(format!("{error:#}")),
    };
    if let (Verdict::Failed(_), Some(folder)) = (&verdict, &options.artefacts)
        && let Err(error) = stage.keep_evidence(folder, &scenario.name())
    {
        eprintln!("not all evidence was kept: {error:#}");
    }
    Ok(match (stage.clear(), verdict) {
        (Err(error), Verdict::Passed) => Verdict::Failed(format!("afterwards: {error:#}")),
        (_, verdict) => verdict,
    })
}
