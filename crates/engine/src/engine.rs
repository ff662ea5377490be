//! What outlives a call: connections, element indices, held keys and the right to act.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use accessibility::Registry;
use async_trait::async_trait;
use model::indicator::Order;
use model::{Blocker, Capabilities, Presence, Result, Session, Settings};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::app::{Elements, Frames, Owners};
use crate::call::Call;

use crate::client::Client;
use crate::indicator::Indicator;
use crate::input::Devices;
use crate::ocr::Reader;
use crate::safety::{Entry, Page, Question, Safety};
use crate::screen::Images;
use crate::target::{Arrangement, Places};
use crate::wait::millis;
use crate::{Caller, Counters, Definition, Held, InputSent, Object, Reply, tool_named};

/// Clients give up after a minute, and cleaning up takes a moment.
pub const LONGEST_CALL: Duration = Duration::from_secs(53);
/// How soon a desktop that lacked something is probed for it again.
const REPROBE_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setup {
    Accessibility,
    WindowTargeting,
}

/// What the engine needs from the program around it.
#[async_trait(?Send)]
pub trait Host {
    /// As the files have them now, for what is done long after the call that asked for it.
    fn settings(&self) -> Result<Settings>;

    /// Routes in `earlier` that still work are kept, with their devices and grants.
    async fn probe(&self, settings: &Settings, earlier: Option<Capabilities>) -> Capabilities;

    /// Returns a sentence for each thing done or found done.
    async fn setup(&self, part: Setup) -> Result<Vec<String>>;

    /// What is wrong beyond the capabilities, such as a setting that hides applications.
    async fn blockers(&self) -> Vec<Blocker>;

    /// Fails while the person has halted agents, or stopped or declined the sharing.
    fn may_act(&self) -> Result<()>;

    /// Returns once [`Host::may_act`] fails, and sleeps until then.
    fn until_halted(&self) -> Pin<Box<dyn Future<Output = ()>>>;

    /// None where no person sits at the desktop.
    async fn presence(&self) -> Option<Arc<dyn Presence>>;

    fn journal_file(&self) -> Option<PathBuf>;

    /// Serves the page on which the person gives a secret, until the page is dropped.
    async fn open_page(&self, settings: &Settings, question: Question) -> Result<Page>;

    /// Makes the keyring if there is none.
    async fn unlock_keyring(&self, password: &str) -> Result<()>;

    async fn notify(&self, text: &str) -> Result<()>;

    /// What the desktop plays from now on, as mono samples at 16 kHz.
    async fn hear(&self, length: Duration) -> Result<Vec<f32>>;

    /// Whether Nix manages this system, so that fixes are options and not commands.
    fn is_nixos(&self) -> bool;

    fn find_program(&self, name: &str) -> Option<PathBuf>;

    /// Told before anything stays down, so that it can be released even if this process is killed.
    fn will_hold(&self, held: &Held);
}

pub struct Engine {
    pub(crate) session: Session,
    pub(crate) host: Box<dyn Host>,
    pub(crate) counters: Rc<Counters>,
    probed: Mutex<Option<(Capabilities, Instant)>>,
    registry: Mutex<Option<Rc<Registry>>>,
    clients: RefCell<HashMap<String, Rc<Client>>>,
    /// Held for the length of an action, so that no two interleave their input.
    pub(crate) lease: Arc<Mutex<()>>,
    /// When the last action ended, until the screen has been seen to settle after it.
    pub(crate) unsettled_since: Cell<Option<Instant>>,
    pub(crate) safety: Safety,
    pub(crate) devices: Devices,
    pub(crate) elements: RefCell<Elements>,
    pub(crate) frames: Frames,

    pub(crate) owners: Owners,
    pub(crate) places: Places,
    pub(crate) arrangement: Arrangement,
    pub(crate) images: RefCell<Images>,
    pub(crate) reader: Rc<Reader>,
    pub(crate) indicator: Rc<Indicator>,
}

impl Engine {
    pub fn new(session: Session, host: Box<dyn Host>, counters: Rc<Counters>) -> Rc<Self> {
        Rc::new(Self {
            session,
            host,
            counters,
            probed: Mutex::default(),
            registry: Mutex::default(),
            clients: RefCell::default(),
            lease: Arc::default(),
            unsettled_since: Cell::default(),
            safety: Safety::default(),
            devices: Devices::default(),
            elements: RefCell::default(),
            frames: Frames::default(),

            owners: Owners::default(),
            places: Places::default(),
            arrangement: Arrangement::default(),
            images: RefCell::default(),
            reader: Rc::default(),
            indicator: Rc::default(),
        })
    }

    /// Runs a tool. When `cancelled` comes first, input stops and what is held is released.
    pub async fn call(
        self: &Rc<Self>,
        caller: &Caller,
        settings: Rc<Settings>,
        tool: &str,
        arguments: Object,
        cancelled: impl Future<Output = ()>,
    ) -> Reply {
        let entry = Entry::new(caller, tool, &arguments);
        let prepare = |definition: &'static Definition| {
            definition.require_offered(&settings).and_then(|()| definition.prepare(arguments))
        };
        let (mut reply, subject) = match tool_named(tool).and_then(prepare) {
            Ok(prepared) => {
                let call = self.begin(caller, settings.clone()).await;
                let mut reply = call.conduct(call.run(&prepared), cancelled).await;
                if !call.client.greeted.replace(true) && !reply.facts.contains_key("desktop") {
                    reply.set("desktop", self.session.label());
                }
                (reply, call.subject.take())
            }
            Err(error) => (Reply::failure(error, InputSent::None), None),
        };
        self.record(&settings, entry, &mut reply, subject.as_ref());
        reply.bounded()
    }

    pub(crate) async fn begin(self: &Rc<Self>, caller: &Caller, settings: Rc<Settings>) -> Call {
        let deadline = Instant::now() + LONGEST_CALL;
        let client = self.clients.borrow_mut().entry(caller.id.clone()).or_default().clone();
        let capabilities = self.capabilities(&settings, false).await;
        Call::new(self.clone(), settings, capabilities, caller.clone(), client, deadline)
    }

    /// Forgets a client that has gone, and lets go of what it left held.
    pub async fn detach(&self, caller: &Caller) {
        self.clients.borrow_mut().remove(&caller.id);
        self.indicator.tell(Order::Leave { agent: caller.id.clone() });
        self.devices.release_for(self, &caller.id).await;
    }

    /// Whether ending the daemon would lose something: a held button, or the clipboard's content.
    pub fn is_needed(&self) -> bool {
        let owns_clipboard = |(found, _): &(Capabilities, _)| {
            found.clipboard.as_ref().is_ok_and(|route| route.is_owned() && route.is_connected())
        };
        self.devices.is_holding()
            || self.probed.try_lock().map_or(true, |probed| probed.as_ref().is_some_and(owns_clipboard))
    }

    /// Whether the display that it was made for has gone.
    pub fn is_disconnected(&self) -> bool {
        let is_lost =
            |(found, _): &(Capabilities, _)| !found.outputs.as_ref().is_ok_and(|route| route.is_connected());
        self.probed.try_lock().is_ok_and(|probed| probed.as_ref().is_some_and(is_lost))
    }

    /// With `afresh`, whatever was missing is looked for again now.
    pub async fn capabilities(&self, settings: &Settings, afresh: bool) -> Capabilities {
        let mut probed = self.probed.lock().await;
        if let Some((found, when)) = &*probed {
            let may_be_missing = !afresh && when.elapsed() < REPROBE_AFTER && found.outputs.is_ok();
            if found
                .routes()
                .iter()
                .all(|(_, route)| route.map_or(may_be_missing, |route| route.is_connected()))
            {
                return found.clone();
            }
        }
        let probe = self.host.probe(settings, probed.take().map(|(earlier, _)| earlier));
        let (found, _) = tokio::join!(probe, self.safety.presence.get_or_init(|| self.host.presence()));
        self.devices.appeared.set(Some(Instant::now()));
        probed.insert((found, Instant::now())).0.clone()
    }

    pub(crate) async fn registry(&self, settings: &Settings) -> Result<Rc<Registry>> {
        let mut registry = self.registry.lock().await;
        if let Some(connected) = registry.as_ref().filter(|registry| registry.is_connected()) {
            return Ok(connected.clone());
        }
        let connected =
            Registry::connect(&self.session, millis(settings.timing.application_timeout_ms)).await?;
        Ok(registry.insert(Rc::new(connected)).clone())
    }
}
