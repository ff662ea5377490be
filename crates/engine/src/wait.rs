//! Waiting for something that sends no event we could rely on.

use std::time::Duration;

use model::Result;
use tokio::time::{Instant, sleep_until};

pub fn millis(count: u32) -> Duration {
    Duration::from_millis(count.into())
}

/// Looks at once, then less and less often, and one last time at the limit.
pub async fn poll<T>(limit: Duration, mut look: impl AsyncFnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let deadline = Instant::now() + limit;
    let mut pause = millis(1);
    loop {
        let started = Instant::now();
        let seen = look().await?;
        let now = Instant::now();
        if seen.is_some() || now >= deadline {
            return Ok(seen);
        }
        // At least as long as the look took, which leaves the application half its time for its own work.
        sleep_until(deadline.min(now + pause.max(now - started))).await;
        pause = (pause * 2).min(millis(25));
    }
}

pub async fn until(limit: Duration, mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<bool> {
    Ok(poll(limit, async || Ok(holds().await?.then_some(()))).await?.is_some())
}

/// Tries again for as long as the error is one that time may cure.
pub async fn retry<T>(
    limit: Duration,
    may_pass: impl Fn(&model::Error) -> bool,
    mut attempt: impl AsyncFnMut() -> Result<T>,
) -> Result<T> {
    let mut last_error = None;
    let outcome = poll(limit, async || match attempt().await {
        Err(error) if may_pass(&error) => {
            last_error = Some(error);
            Ok(None)
        }
        outcome => outcome.map(Some),
    });
    outcome.await?.ok_or_else(|| last_error.expect("poll looks at least once"))
}
