//! Going no faster than the application that receives the input.
//!
//! Wayland gives no receipt for input, and disconnects a client that falls too far behind. But the kernel
//! shows when a process has nothing left to do: its main thread sleeps, and has not run since the last look.

use std::time::Duration;

use model::Window;
use tokio::time::{Instant, sleep, timeout};

use crate::call::{Call, route};

/// For a window whose process is not known.
const BLIND_PAUSE: Duration = Duration::from_millis(15);
const BETWEEN_LOOKS: Duration = Duration::from_micros(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    state: char,
    /// How often the main thread has stopped running.
    switches: u64,
}

impl Activity {
    pub fn of(window: &Window) -> Option<Self> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", window.pid?)).ok()?;
        let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let switches = field("voluntary_ctxt_switches:")?.parse().ok()?;
        Some(Self { state: field("State:")?.chars().next()?, switches })
    }

    fn is_busy(self) -> bool {
        matches!(self.state, 'R' | 'D')
    }

    pub fn is_stopped(self) -> bool {
        machine::Stop::of_state(self.state).is_some()
    }
}

impl Call {
    /// Whether the window said within `limit` that it has taken in its input. It may have yet to draw.
    pub async fn receipt(&self, window: &Window, limit: Duration) -> bool {
        let Ok(windows) = route(&self.capabilities.windows) else { return false };
        matches!(timeout(limit, windows.ping(window)).await, Ok(Ok(true)))
    }

    /// Waits until the window's application is idle, or for `limit` if it is always busy.
    pub async fn let_catch_up(&self, window: &Window, limit: Duration) {
        let deadline = Instant::now() + limit;
        let mut last = Activity::of(window);
        if last.is_some_and(Activity::is_stopped) {
            return;
        }
        self.receipt(window, limit).await;
        if window.pid.is_none() {
            return sleep(BLIND_PAUSE.min(limit)).await;
        }
        while last.is_some() && Instant::now() < deadline {
            // Finer than the runtime's timer, which would take 2 ms for each look.
            let _ = tokio::task::spawn_blocking(|| std::thread::sleep(BETWEEN_LOOKS)).await;
            // An application that waits for the compositor only looks idle, and after this it has its answer.
            let _ = self.monitors().await;
            let now = Activity::of(window);
            if now == last && now.is_some_and(|now| !now.is_busy()) {
                return;
            }
            last = now;
        }
    }

    pub fn is_subject_busy(&self) -> bool {
        self.subject.borrow().as_ref().and_then(Activity::of).is_some_and(Activity::is_busy)
    }
}
