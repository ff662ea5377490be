//! The daemon's log: journald under systemd, and standard error otherwise.

use model::settings::LogLevel;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const LONGEST_LOG_FILE: i64 = 4 << 20;

pub fn start(level: LogLevel) {
    let level = match level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    // Libraries trace whole messages, and with them whatever is typed.
    let ours = Targets::new().with_target("computer_use", level).with_default(level.min(LevelFilter::WARN));
    let journal = std::env::var_os("JOURNAL_STREAM").and_then(|_| tracing_journald::layer().ok());
    let stderr = journal.is_none().then(|| tracing_subscriber::fmt::layer().with_writer(std::io::stderr));
    tracing_subscriber::registry()
        .with(ours)
        .with(journal.map(|journal| journal.with_field_prefix(None)))
        .with(stderr)
        .init();
}

/// For a daemon whose standard error is the file that its client opened for it, in memory-backed storage.
pub fn trim_own_file() {
    if rustix::fs::fstat(std::io::stderr()).is_ok_and(|file| file.st_size > LONGEST_LOG_FILE) {
        let _ = rustix::fs::ftruncate(std::io::stderr(), 0);
    }
}
