//! Screen, input and clipboard through a session that a compositor or the portal grants.
//!
//! The session starts on first use, never while probing. Once the person has refused or stopped it, it does
//! not start again until they say so.

mod capture;
mod clipboard;
mod input;
pub mod refusal;

use std::any::Any;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
pub use capture::SharedScreen;
pub use clipboard::{Notice, Selection, SharedClipboard};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use futures_util::stream::BoxStream;
pub use input::{Seat, SeatState, SharedInput};
use model::{Error, Output, Result, Session, bail, error};
use parking_lot::Mutex;
use tokio::time::Instant;

use self::refusal::Refusal;

/// How long the call that starts a session waits for it, and how long later calls wait for the same start.
const FIRST_WAIT: Duration = Duration::from_secs(12);
const LATER_WAIT: Duration = Duration::from_secs(2);

/// Resolves when the session ends, with the person's refusal if that is what ended it.
pub type Ending = BoxFuture<'static, Option<Refusal>>;

pub enum Outcome {
    Granted(Box<dyn Grant>, Ending),
    Refused(Refusal),
}

#[async_trait]
pub trait Grantor: Send + Sync {
    /// May wait for a person, without limit.
    async fn start(&self) -> Result<Outcome>;

    fn is_connected(&self) -> bool;

    /// Whether a button stays down when the session that pressed it ends.
    fn leaves_buttons_down(&self) -> bool {
        false
    }

    /// What to say while [`Grantor::start`] has not returned.
    fn still_waiting(&self) -> Error {
        error!(Timeout, "the compositor has not started the sharing session yet; try again")
    }
}

/// A monitor's video on PipeWire.
pub struct Cast {
    pub remote: OwnedFd,
    pub node: u32,
    /// Ends the cast when it is dropped.
    pub keep: Box<dyn Any + Send + Sync>,
}

#[async_trait]
pub trait Grant: Send + Sync {
    /// A socket that speaks the EI protocol.
    async fn input(&self) -> Result<OwnedFd>;

    async fn cast(&self, _output: &Output, _cursor: bool) -> Result<Cast> {
        bail!(Unsupported, "this session does not share the screen")
    }

    /// Returns once the compositor has finished the frame that it is drawing, if there is a way to ask.
    async fn catch_up(&self) -> Result<()> {
        Ok(())
    }

    async fn clipboard(&self) -> Result<(Arc<dyn Selection>, BoxStream<'static, Notice>)> {
        bail!(Unsupported, "this session does not share the clipboard")
    }
}

/// A running session, with the parts of it that have been used.
struct Live {
    grant: Box<dyn Grant>,
    devices: tokio::sync::Mutex<Option<Arc<crate::ei::Devices>>>,
    feeds: capture::Feeds,
    clipboard: tokio::sync::OnceCell<clipboard::Link>,
}

type Start = Shared<BoxFuture<'static, Result<Arc<Live>>>>;

pub struct Sharing {
    grantor: Box<dyn Grantor>,
    session: Session,
    start: Mutex<Option<(Start, Instant)>>,
}

impl Sharing {
    pub fn new(session: &Session, grantor: impl Grantor + 'static) -> Arc<Self> {
        Arc::new(Self { grantor: Box::new(grantor), session: session.clone(), start: Mutex::default() })
    }

    fn if_live(&self) -> Option<Arc<Live>> {
        self.start.lock().as_ref()?.0.clone().now_or_never()?.ok()
    }

    async fn live(self: &Arc<Self>) -> Result<Arc<Live>> {
        refusal::check(&self.session)?;
        let (start, since) = self.start.lock().get_or_insert_with(|| (self.begin(), Instant::now())).clone();
        let deadline = (since + FIRST_WAIT).max(Instant::now() + LATER_WAIT);
        tokio::time::timeout_at(deadline, start).await.map_err(|_| self.grantor.still_waiting())?
    }

    /// In a task of its own, so that a dialog outlives the call that opened it and is never opened twice.
    fn begin(self: &Arc<Self>) -> Start {
        let this = self.clone();
        let task = tokio::spawn(async move {
            let error = match this.grantor.start().await {
                Ok(Outcome::Granted(grant, ending)) => {
                    tokio::spawn(Self::await_end(Arc::downgrade(&this), ending));
                    let (devices, feeds, clipboard) = Default::default();
                    return Ok(Arc::new(Live { grant, devices, feeds, clipboard }));
                }
                Ok(Outcome::Refused(refusal)) => return Err(this.refuse(refusal)),
                Err(error) => error,
            };
            this.start.lock().take();
            Err(error)
        });
        task.map(|joined| model::Context::context(joined, "starting to share")?).boxed().shared()
    }

    async fn await_end(this: Weak<Self>, ending: Ending) {
        match (ending.await, this.upgrade()) {
            (Some(refusal), Some(this)) => drop(this.refuse(refusal)),
            (None, Some(this)) => drop(this.start.lock().take()),
            (_, None) => {}
        }
    }

    fn refuse(&self, refusal: Refusal) -> Error {
        // A refusal that cannot be recorded, and so cannot be lifted, lasts as long as this process.
        *self.start.lock() = refusal.record(&self.session).err().map(|error| {
            tracing::warn!(%error, "could not record that sharing was refused");
            (futures_util::future::err(refusal.error()).boxed().shared(), Instant::now())
        });
        refusal.error()
    }
}
