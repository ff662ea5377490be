//! Giving way to the person. A desktop tells only when it last had input, so theirs is whatever came
//! while we were sending none.

use std::cell::Cell;
use std::time::Duration;

use model::{Error, PointerEvent, Result, bail, error};
use tokio::time::{Instant, sleep, sleep_until};

use super::VIGIL;
use crate::call::Call;
use crate::wait::millis;
use crate::{Engine, Reply};

/// How long the person must have paused for `wait_for`, unless the settings ask for longer.
const AWAY: Duration = Duration::from_secs(2);
/// Where our input lags, it drowns theirs, so a long action falls silent this often and for this long.
const LISTEN_EVERY: Duration = Duration::from_secs(1);
const LISTEN_FOR: Duration = Duration::from_millis(120);

#[derive(Default)]
pub struct Seat {
    sending: Cell<usize>,
    ours_until: Cell<Option<Instant>>,
    /// On a busy machine, input that lags at all can lag for much longer than usual.
    echoes_until: Cell<Option<Instant>>,
    persons_last: Cell<Option<Instant>>,
}

#[derive(Default)]
pub struct Turn {
    /// When the deed stops waiting for the person.
    deadline: Cell<Option<Instant>>,
    listened: Cell<Option<Instant>>,
    wants_restart: Cell<bool>,
}

/// Ends a stretch of our own input, also one that is dropped half way.
struct Sending<'a>(&'a Seat, Duration);

impl Drop for Sending<'_> {
    fn drop(&mut self) {
        let Self(seat, lag) = self;
        seat.sending.update(|count| count - 1);
        seat.ours_until.update(|until| until.max(Some(Instant::now() + *lag)));
        seat.echoes_until.update(|until| until.max(Some(Instant::now() + *lag * 8)));
    }
}

fn human_active() -> Error {
    error!(HumanActive, "the person is using the keyboard or pointer; use wait_for with human_idle")
}

impl Engine {
    /// Whatever input the desktop has during `send`, and for `lag` after it, is not the person's.
    pub(crate) async fn as_ours<T>(&self, lag: Duration, send: impl Future<Output = T>) -> T {
        let seat = &self.safety.seat;
        seat.sending.update(|count| count + 1);
        let _sending = Sending(seat, lag);
        let sent = send.await;
        if let Some(presence) = self.presence() {
            presence.catch_up().await;
        }
        sent
    }

    /// When the person last typed or pointed, if that was within `span`.
    async fn persons_input_within(&self, span: Duration) -> Option<Instant> {
        let seat = &self.safety.seat;
        let is_theirs = |at: &Instant| seat.sending.get() == 0 && Some(*at) > seat.ours_until.get();
        if is_theirs(&Instant::now()) {
            let last = self.presence()?.last_input().await.map(Instant::from_std).filter(is_theirs);
            seat.persons_last.update(|known| known.max(last));
        }
        seat.persons_last.get().filter(|at| at.elapsed() < span)
    }
}

impl Call {
    /// Does the deed, from its beginning if it had to wait: the person may have changed what it aims at.
    pub async fn in_the_persons_pause(&self, deed: impl AsyncFn() -> Result<Reply>) -> Result<Reply> {
        self.guards.yielding.deadline.set(None);
        loop {
            // A batch is one action, so its later steps are already under way.
            self.guards.may_restart.set(self.sent.get() == crate::InputSent::None);
            let outcome = deed().await;
            let has_sent_nothing = self.guards.may_restart.replace(false);
            if !(self.guards.yielding.wants_restart.take() && has_sent_nothing && outcome.is_err()) {
                return outcome;
            }
        }
    }

    /// To be called before anything that takes the keyboard, the pointer or the focus from the person.
    pub async fn yield_to_person(&self) -> Result<()> {
        self.may_act()?;
        let (engine, settings, turn) = (&self.engine, &self.settings.yielding, &self.guards.yielding);
        // A gesture is finished, since letting go half way would drop something in the wrong place.
        if !settings.enabled || engine.presence().is_none() || engine.devices.is_mid_gesture() {
            return Ok(());
        }
        self.listen_if_due().await;
        let quiet = millis(settings.quiet_ms);
        let Some(first) = engine.persons_input_within(quiet).await else { return Ok(()) };
        let deadline = turn.deadline.get().unwrap_or(Instant::now() + millis(settings.wait_ms));
        turn.deadline.set(Some(deadline));
        // After the person's input the caret could be anywhere. But one event soon after ours may be a late echo.
        let may_be_echo =
            |last: Instant| last <= first + VIGIL && Some(first) < engine.safety.seat.echoes_until.get();
        while let Some(last) = engine.persons_input_within(quiet).await {
            if Instant::now() >= deadline || (self.is_under_way() && !may_be_echo(last)) {
                return Err(human_active());
            }
            sleep(VIGIL).await;
            self.may_act()?;
        }
        if self.guards.may_restart.get() {
            turn.wants_restart.set(true);
            return Err(human_active());
        }
        Ok(())
    }

    fn is_under_way(&self) -> bool {
        !self.guards.may_restart.get() && self.sent.get() != crate::InputSent::None
    }

    async fn listen_if_due(&self) {
        let (listened, now) = (&self.guards.yielding.listened, Instant::now());
        match (self.engine.safety.seat.ours_until.get().filter(|until| *until > now), listened.get()) {
            (Some(_), Some(last)) if now - last < LISTEN_EVERY => return,
            (Some(until), Some(_)) => sleep_until(until + LISTEN_FOR).await,
            _ => {}
        }
        listened.set(Some(Instant::now()));
    }

    pub async fn require_known_activity(&self) -> Result<()> {
        if let Some(presence) = self.engine.presence()
            && presence.routes().await.activity.is_none()
        {
            bail!(Unsupported, "this desktop does not tell when the person is using it");
        }
        Ok(())
    }

    pub async fn is_person_away(&self) -> bool {
        let span = AWAY.max(millis(self.settings.yielding.quiet_ms));
        !self.engine.is_taken_over() && self.engine.persons_input_within(span).await.is_none()
    }

    pub async fn clear_for_keys(&self, last_look: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
        if self.guards.is_persons.get() {
            return Ok(());
        }
        self.yield_to_person().await?;
        last_look().await?;
        self.require_permitted_focus().await
    }

    pub async fn clear_for_pointer(&self, events: &[PointerEvent]) -> Result<()> {
        let is_release = |event: &PointerEvent| matches!(event, PointerEvent::Button { down: false, .. });
        if self.guards.is_persons.get() || events.iter().all(is_release) {
            return Ok(());
        }
        if self.engine.devices.is_holding() {
            self.may_act()?
        } else {
            self.yield_to_person().await?
        }
        if matches!(events.first(), Some(PointerEvent::Move(_))) {
            return Ok(());
        }
        self.require_permitted_under_pointer().await
    }
}
