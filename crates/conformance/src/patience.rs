//! Deadlines, all stretched by one factor on a slow machine.

use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::scenario::Unavailable;

static FACTOR: AtomicU32 = AtomicU32::new(1);

pub fn set_factor(factor: u32) {
    FACTOR.store(factor, Ordering::Relaxed);
}

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count) * FACTOR.load(Ordering::Relaxed)
}

/// How long an effect may take to reach an application.
pub fn effect() -> Duration {
    seconds(8)
}

/// The contract's longest call, which also covers an application's start.
pub fn call() -> Duration {
    seconds(55)
}

/// Retries a check on state that announces no change, and returns its last failure.
pub fn eventually<T>(check: impl FnMut() -> Result<T>) -> Result<T> {
    eventually_within(effect(), check)
}

pub fn eventually_within<T>(limit: Duration, mut check: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match check() {
            Err(error) if started.elapsed() < limit && !error.is::<Unavailable>() => {
                thread::sleep(started.elapsed() / 8 + Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}

/// Holds `action` to one of the contract's deadlines.
pub fn within<T>(limit: Duration, action: impl FnOnce() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let outcome = action()?;
    ensure!(started.elapsed() <= limit, "took {:.1?}, over the limit of {limit:?}", started.elapsed());
    Ok(outcome)
}
