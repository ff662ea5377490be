//! Keeping the overlay still, or hidden, for as long as a capture needs.

use std::rc::Rc;
use std::time::Duration;

use model::Rect;
use model::indicator::Pose;
use tokio::time::{Instant, sleep_until, timeout};

use super::Indicator;
use crate::call::Call;

/// How often a silent indicator is looked at.
const GLANCE: Duration = Duration::from_millis(10);
const LONGEST_HIDING: Duration = Duration::from_secs(1);

pub struct Hold {
    indicator: Rc<Indicator>,
    pose: Pose,
    /// Changes that ended before this are in every frame.
    since: Instant,
}

impl Hold {
    fn new(indicator: &Rc<Indicator>, pose: Pose) -> Self {
        indicator.holds.borrow_mut().push(pose);
        indicator.ask_for_pose();
        Self { indicator: indicator.clone(), pose, since: Instant::now() }
    }

    /// Waits for nothing. Whatever the overlay is drawing at this moment is left out of the comparison.
    pub fn still(call: &Call) -> Self {
        call.engine.indicator.read_reports();
        let mut hold = Self::new(&call.engine.indicator, Pose::Still);
        hold.since -= staleness(call);
        hold
    }

    /// Gives the overlay a moment to finish its frame, so that nothing need be left out.
    pub async fn at_rest(call: &Call) -> Self {
        let _stopping = Self::still(call);
        call.engine.indicator.await_pose(GLANCE).await;
        Self::still(call)
    }

    /// An indicator that will not hide is killed, which hides it too.
    pub async fn hidden(call: &Call) -> Self {
        let hold = Self::new(&call.engine.indicator, Pose::Hidden);
        if !hold.indicator.await_pose(LONGEST_HIDING).await {
            tracing::warn!("the indicator did not hide, and was ended");
            hold.indicator.dismiss();
        }
        let last_change = hold.indicator.changes.borrow().iter().filter_map(|change| change.end).max();
        if let Some(clear) =
            last_change.map(|end| end + staleness(call)).filter(|clear| *clear > Instant::now())
        {
            sleep_until(clear).await;
        }
        hold
    }

    /// Where the overlay may differ between the frames taken so far, in the compositor's coordinates.
    pub fn disturbed(&self) -> Vec<Rect> {
        self.indicator.read_reports();
        let changes = self.indicator.changes.borrow();
        let recent = changes.iter().filter(|change| change.end.is_none_or(|end| end > self.since));
        recent.flat_map(|change| change.areas.iter().copied()).collect()
    }

    /// Whether the frames taken so far are free of the overlay.
    pub fn is_clear(&self) -> bool {
        self.disturbed().is_empty()
            && self.indicator.running.borrow().as_ref().is_none_or(|running| running.areas.is_empty())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.indicator.holds.borrow_mut().extract_if(.., |pose| *pose == self.pose).next();
        self.indicator.ask_for_pose();
    }
}

fn staleness(call: &Call) -> Duration {
    call.capabilities.capture.as_ref().map_or(Duration::ZERO, |capture| capture.staleness())
}

impl Indicator {
    /// Whether it has taken the pose last asked for, or need not.
    async fn await_pose(&self, patience: Duration) -> bool {
        let deadline = Instant::now() + patience;
        let is_stopped = || self.running.borrow().as_ref().is_some_and(|running| running.helper.is_stopped());
        let mut is_hopeless = false;
        loop {
            self.read_reports();
            let is_behind = |running: &super::Running| {
                running.is_captured != Some(false) && running.poses_taken < running.poses_asked
            };
            let is_posed = !self.running.borrow().as_ref().is_some_and(is_behind);
            if is_posed || is_hopeless {
                return is_posed;
            }
            let was_silent = timeout(GLANCE, self.reported.notified()).await.is_err();
            is_hopeless = Instant::now() >= deadline || (was_silent && is_stopped());
        }
    }
}
