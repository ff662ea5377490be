//! What the engine needs from the machine.

use std::cell::RefCell;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;

use async_trait::async_trait;
use engine::{Held, Host, Page, Question, Setup};
use model::{Blocker, Capabilities, Presence, Result, Session, Settings};

use super::guard::Guard;
use super::new_files::until_a_new_file;
use crate::halt::Switch;
use crate::setup;

pub struct ProgramHost {
    session: Session,
    guard: RefCell<Guard>,
    switch: Switch,
    journal: Option<PathBuf>,
}

impl ProgramHost {
    pub fn new(session: Session) -> Self {
        let name = session.private.as_ref().map_or("login".into(), |name| format!("private-{name}"));
        let state = desktops::user_session().lasting_folder();
        Self {
            guard: RefCell::new(Guard::new(session.clone())),
            switch: Switch::of(session.private.as_deref()),
            journal: state.map(|state| state.join(format!("journal/{name}.jsonl"))),
            session,
        }
    }
}

fn may_act(switch: &Switch, session: &Session) -> Result<()> {
    switch.check().and_then(|()| backends::refusal::check(session))
}

#[async_trait(?Send)]
impl Host for ProgramHost {
    fn settings(&self) -> Result<Settings> {
        crate::settings::load()
    }

    async fn probe(&self, settings: &Settings, earlier: Option<Capabilities>) -> Capabilities {
        backends::probe(&self.session, settings, earlier).await
    }

    async fn setup(&self, part: Setup) -> Result<Vec<String>> {
        setup::apply(&self.session, part).await
    }

    async fn blockers(&self) -> Vec<Blocker> {
        setup::blockers(&self.session).await
    }

    fn may_act(&self) -> Result<()> {
        may_act(&self.switch, &self.session)
    }

    fn until_halted(&self) -> Pin<Box<dyn Future<Output = ()>>> {
        let (switch, session) = (self.switch.clone(), self.session.clone());
        Box::pin(async move {
            let folders = switch.folders.iter().cloned().chain(desktops::state_folder(&session));
            if let Err(error) = until_a_new_file(folders, || may_act(&switch, &session).is_err()).await {
                tracing::warn!(%error, "a halt will not take the indicator away");
                std::future::pending().await
            }
        })
    }

    async fn presence(&self) -> Option<Arc<dyn Presence>> {
        if self.session.private.is_some() {
            return None;
        }
        let switch = self.switch.clone();
        let halt = move || match switch.halt() {
            Ok(()) => tracing::info!("halted by the shortcut"),
            Err(error) => tracing::error!(%error, "could not halt"),
        };
        Some(backends::presence(&self.session, halt).await)
    }

    fn journal_file(&self) -> Option<PathBuf> {
        self.journal.clone()
    }

    async fn open_page(&self, settings: &Settings, question: Question) -> Result<Page> {
        crate::secret::open(&settings.secrets, question).await
    }

    async fn unlock_keyring(&self, password: &str) -> Result<()> {
        backends::unlock_keyring(&self.session, password).await
    }

    async fn notify(&self, text: &str) -> Result<()> {
        backends::notify(&self.session, text).await
    }

    async fn hear(&self, length: std::time::Duration) -> Result<Vec<f32>> {
        backends::hear(&self.session, length).await
    }

    fn is_nixos(&self) -> bool {
        setup::is_nixos()
    }

    fn find_program(&self, name: &str) -> Option<PathBuf> {
        desktops::find_program(name)
    }

    fn will_hold(&self, held: &Held) {
        self.guard.borrow_mut().tell(held);
    }
}
