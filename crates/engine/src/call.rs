//! One call's view of the desktop, in desktop coordinates.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use model::{Capabilities, Found, Monitors, Result, Settings, Window, WindowId, error};
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use crate::client::Client;
use crate::input::Borrowed;
use crate::safety::Guards;
use crate::tools::Batch;
use crate::wait::millis;
use crate::{Caller, Engine, InputSent};

const FRESH: Duration = Duration::from_millis(20);

pub struct Call {
    pub engine: Rc<Engine>,
    pub settings: Rc<Settings>,
    pub capabilities: Capabilities,
    pub caller: Caller,
    pub client: Rc<Client>,
    pub deadline: Instant,
    pub sent: Cell<InputSent>,
    pub lease: RefCell<Option<OwnedMutexGuard<()>>>,
    /// The window that the action was aimed at.
    pub subject: RefCell<Option<Window>>,
    /// The deed was one whose application has finished with it by its next answer.
    pub is_handled_at_once: Cell<bool>,
    pub borrowed: Borrowed,
    pub batch: RefCell<Option<Batch>>,
    pub guards: Guards,
    listed: RefCell<Option<(Instant, Rc<[Window]>)>>,
}

/// The route, or the reason why this desktop has none.
pub fn route<T: ?Sized>(found: &Found<T>) -> Result<&T> {
    Ok(found.as_deref()?)
}

impl Call {
    pub fn new(
        engine: Rc<Engine>,
        settings: Rc<Settings>,
        capabilities: Capabilities,
        caller: Caller,
        client: Rc<Client>,
        deadline: Instant,
    ) -> Self {
        let (sent, lease, subject, is_handled_at_once, borrowed, batch, guards, listed) = Default::default();
        Self {
            engine,
            settings,
            capabilities,
            caller,
            client,
            deadline,
            sent,
            lease,
            subject,
            is_handled_at_once,
            borrowed,
            batch,
            guards,
            listed,
        }
    }

    /// A call for reading in the background, which may outlast this one.
    pub fn beside(&self) -> Self {
        let Self { engine, settings, capabilities, caller, client, deadline, .. } = self;
        Self::new(
            engine.clone(),
            settings.clone(),
            capabilities.clone(),
            caller.clone(),
            client.clone(),
            *deadline,
        )
    }

    /// How long a tool may go on and still give its own account of where it stopped.
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now() + Duration::from_secs(2))
    }

    pub fn element_wait(&self) -> Duration {
        millis(self.settings.timing.element_wait_ms)
    }

    /// To be called before anything is sent that could have an effect.
    pub fn sending(&self) {
        self.sent.set(InputSent::Some);
        self.doubt_secret_fields();
        self.guards.may_restart.set(false);
    }

    /// To be called once all has been sent, if reading back can still fail.
    pub fn all_sent(&self) {
        self.sent.set(InputSent::All);
        self.guards.may_restart.set(false);
    }

    pub fn aim_at(&self, window: &Window) {
        if let Some(last) = self.client.last_tree.borrow_mut().as_mut() {
            last.meant.take_if(|(read, _)| *read != window.id);
        }
        self.subject.replace(Some(window.clone()));
    }

    pub async fn monitors(&self) -> Result<Monitors> {
        Monitors::new(route(&self.capabilities.outputs)?.outputs().await?)
    }

    /// Topmost first.
    pub async fn windows(&self) -> Result<Vec<Window>> {
        let (monitors, mut windows) =
            tokio::try_join!(self.monitors(), route(&self.capabilities.windows)?.list())?;
        for window in &mut windows {
            window.bounds = window.bounds.map(|bounds| monitors.to_desktop(bounds));
            window.decorated = window.decorated.map(|bounds| monitors.to_desktop(bounds));
        }
        self.find_owners(&mut windows).await;
        self.apply_policy(&mut windows);
        self.engine.arrangement.note(&windows);
        self.listed.replace(Some((Instant::now(), windows.as_slice().into())));
        Ok(windows)
    }

    /// For what works, if less safely, on a desktop that cannot list its windows.
    pub async fn windows_if_known(&self) -> Result<Vec<Window>> {
        if self.capabilities.windows.is_ok() { self.windows().await } else { Ok(Vec::new()) }
    }

    /// The list of a moment ago, since the checks before one action ask for it many times.
    pub async fn recent_windows(&self) -> Result<Rc<[Window]>> {
        let listed = self.listed.borrow().clone().filter(|(when, _)| when.elapsed() < FRESH);
        if let Some((_, windows)) = listed { Ok(windows) } else { Ok(self.windows_if_known().await?.into()) }
    }

    pub fn forget_windows(&self) {
        self.listed.take();
    }

    pub async fn focused_window(&self) -> Result<Option<Window>> {
        Ok(self.windows_if_known().await?.into_iter().find(|window| window.focused))
    }

    pub async fn window(&self, id: WindowId) -> Result<Window> {
        let found = self.windows().await?.into_iter().find(|window| window.id == id);
        found.ok_or_else(|| error!(NotFound, "there is no window {id}; see list_windows"))
    }
}
