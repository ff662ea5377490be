//! What bars a call as a whole: a halt, a takeover, read-only mode and a locked screen.

use std::rc::Rc;
use std::time::Duration;

use model::{Error, Presence, Result, bail};

use crate::call::Call;
use crate::{Definition, Effect, Engine};

/// How often a call that is under way looks whether it may go on.
pub const VIGIL: Duration = Duration::from_millis(25);

/// While it lives, the person has the desktop and agents cannot act.
pub struct TakenOver(Rc<Engine>);

impl Drop for TakenOver {
    fn drop(&mut self) {
        self.0.safety.takeovers.update(|count| count - 1);
    }
}

impl Engine {
    /// The action under way ends too. The person's own input goes by a call whose guards say `is_persons`.
    pub fn take_over(self: &Rc<Self>) -> TakenOver {
        self.safety.takeovers.update(|count| count + 1);
        TakenOver(self.clone())
    }

    pub(crate) fn is_taken_over(&self) -> bool {
        self.safety.takeovers.get() > 0
    }

    pub(crate) fn presence(&self) -> Option<&dyn Presence> {
        self.safety.presence.get()?.as_deref()
    }

    pub(crate) fn may_act(&self) -> Result<()> {
        self.host.may_act()?;
        if self.is_taken_over() {
            bail!(HumanActive, "the person has taken the desktop over; use wait_for with human_idle");
        }
        Ok(())
    }

    pub(crate) async fn is_locked(&self) -> bool {
        if let Some(presence) = self.presence() { presence.is_locked().await } else { false }
    }
}

impl Call {
    pub async fn admit(&self, tool: &Definition) -> Result<()> {
        if tool.effect == Effect::Configures {
            self.require_writable()?;
        }
        if tool.sees_desktop {
            self.require_unlocked().await?;
            self.guards.sees_desktop.set(true);
        }
        Ok(())
    }

    fn require_writable(&self) -> Result<()> {
        if self.settings.policy.read_only {
            bail!(Denied, "the policy is read-only, so agents can look and cannot act");
        }
        Ok(())
    }

    pub fn may_act(&self) -> Result<()> {
        if self.guards.is_persons.get() { Ok(()) } else { self.engine.may_act().and(self.require_writable()) }
    }

    pub async fn require_unlocked(&self) -> Result<()> {
        if !self.guards.is_persons.get() && self.engine.is_locked().await {
            bail!(Locked, "the screen is locked; only the person can unlock it");
        }
        Ok(())
    }

    /// Returns when something comes to bar this call, whatever it is waiting for.
    pub async fn until_barred(&self) -> Error {
        loop {
            tokio::time::sleep(VIGIL).await;
            let is_acting = self.lease.borrow().is_some();
            let mut verdict = if is_acting { self.may_act() } else { Ok(()) };
            if verdict.is_ok() && self.guards.sees_desktop.get() && !self.guards.is_done.get() {
                verdict = self.require_unlocked().await;
            }
            if let Err(error) = verdict {
                return error;
            }
        }
    }
}
