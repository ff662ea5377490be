//! The program: command line, MCP server and daemon.

mod choice;
mod cli;
mod client;
mod daemon;
mod halt;
mod http;
mod logging;
mod mcp;
mod private;
mod reaching;
mod secret;
mod settings;
mod setup;
mod switching;
mod terminal;
mod wire;

fn main() -> std::process::ExitCode {
    cli::run()
}

/// This program, for starting another part of it with only the environment of a login.
fn own_command(arguments: &[&str]) -> std::process::Command {
    // The link still works after an upgrade has replaced the file.
    let program =
        std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into());
    let mut command = std::process::Command::new(program);
    command.args(arguments).env_clear().envs(desktops::user_session().variables).current_dir("/");
    command
}

/// Runs a future on this thread alone, which keeps a call from waiting on wake-ups between threads.
fn block_on<T>(future: impl Future<Output = model::Result<T>>) -> model::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = model::Context::context(runtime, "starting the runtime")?;
    let outcome = tokio::task::LocalSet::new().block_on(&runtime, future);
    // Not waiting for threads that are blocked on standard input or on a lock.
    runtime.shutdown_background();
    outcome
}

/// Drops `work` on SIGTERM or Ctrl+C, and counts that as success.
async fn until_told_to_end(work: impl Future<Output = model::Result<()>>) -> model::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminated = model::Context::context(signal(SignalKind::terminate()), "listening for signals")?;
    tokio::select! {
        outcome = work => outcome,
        _ = terminated.recv() => Ok(()),
        _ = tokio::signal::ctrl_c() => Ok(()),
    }
}
