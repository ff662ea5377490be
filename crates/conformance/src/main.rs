use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Runs the conformance scenarios against a computer-use program on this desktop
#[derive(Parser)]
struct Arguments {
    /// The program to judge: a path, or a name on PATH
    #[arg(long, value_name = "PATH", default_value = "computer-use")]
    program: PathBuf,
    #[command(flatten)]
    options: computer_use_conformance::Options,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    computer_use_conformance::run(&arguments.program, &arguments.options)
}
