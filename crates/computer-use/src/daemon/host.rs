//! What the engine needs from the machine.

use std::cell::RefCell;
use std::path::PathBuf;

use async_trait::async_trait;
use engine::{Held, Host, Setup};
use model::{Blocker, Capabilities, Result, Session, Settings};

use super::guard::Guard;
use crate::setup;

pub struct ProgramHost {
    session: Session,
    guard: RefCell<Guard>,
}

impl ProgramHost {
    pub fn new(session: Session) -> Self {
        Self { guard: RefCell::new(Guard::new(session.clone())), session }
    }
}

#[async_trait(?Send)]
impl Host for ProgramHost {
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
        backends::refusal::check(&self.session)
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
