//! A monitor's frames from PipeWire.
//!
//! A compositor sends a frame when the screen changes and when the stream resumes. So the latest frame of a
//! running stream is the screen as it is now, and a paused stream costs the compositor nothing.

mod format;
mod sound;
mod stream;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::StreamExt;
use model::{Context, Frame, Frames, Result, Session, error};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

pub use self::sound::hear;
use self::stream::Order;
use crate::deadline::answered;
use crate::sharing::Cast;
use crate::task::Task;

/// How long a stream runs on after its last watcher.
const LINGER: Duration = Duration::from_secs(2);

pub fn socket(session: &Session) -> Option<PathBuf> {
    let folder = session.get("PIPEWIRE_RUNTIME_DIR").map(Path::new).or(session.runtime_dir())?;
    Some(folder.join(session.get("PIPEWIRE_REMOTE").unwrap_or("pipewire-0")))
}

/// Keeps the stream running while anyone holds it.
struct Audience(Arc<Feed>);

pub struct Feed {
    orders: pipewire::channel::Sender<Order>,
    /// Nothing while paused. Closed once the stream has ended.
    latest: watch::Receiver<Option<Frame>>,
    audience: Mutex<(Weak<Audience>, Option<Task>)>,
    _cast: Box<dyn Any + Send + Sync>,
}

impl Feed {
    pub fn open(Cast { remote, node, keep }: Cast) -> Result<Self> {
        let ((orders, inbox), (frames, latest)) = (pipewire::channel::channel(), watch::channel(None));
        let run = move || {
            if let Err(error) = stream::run(remote, node, inbox, frames) {
                tracing::warn!(%error, "could not read the screen's stream");
            }
        };
        std::thread::Builder::new().name("pipewire".into()).spawn(run).context("starting a thread")?;
        Ok(Self { orders, latest, audience: Mutex::default(), _cast: keep })
    }

    pub fn is_open(&self) -> bool {
        self.latest.has_changed().is_ok()
    }

    fn join(self: &Arc<Self>) -> Arc<Audience> {
        let mut audience = self.audience.lock();
        audience.0.upgrade().unwrap_or_else(|| {
            let first = Arc::new(Audience(self.clone()));
            *audience = (Arc::downgrade(&first), None);
            let _ = self.orders.send(Order::Resume);
            first
        })
    }

    /// The first frame is no older than the moment at which `drawn` returns.
    pub async fn watch(self: Arc<Self>, drawn: impl Future<Output = Result<()>>) -> Result<Frames> {
        let ended = || error!(Unavailable, "the screen's stream has ended; try again");
        let (audience, mut latest) = (self.join(), self.latest.clone());
        drawn.await?;
        let (waiter, copied) = oneshot::channel();
        let _ = self.orders.send(Order::Tell(waiter));
        let first = async {
            // An order to a stream that has ended is never answered.
            let mut end = latest.clone();
            tokio::select! {
                _ = copied => {}
                _ = end.wait_for(|_| false) => return Err(ended()),
            }
            latest.wait_for(Option::is_some).await.map(drop).map_err(|_| ended())
        };
        let first = answered("PipeWire, which needs a session manager such as WirePlumber,", first).await;
        first.inspect_err(|_| drop(self.orders.send(Order::End)))?;
        latest.mark_changed();
        let frames =
            futures_util::stream::try_unfold((latest, audience), move |(mut latest, audience)| async move {
                latest.changed().await.map_err(|_| ended())?;
                let frame = latest.borrow_and_update().clone().ok_or_else(ended)?;
                Ok(Some((frame, (latest, audience))))
            });
        Ok(frames.boxed())
    }
}

impl Drop for Audience {
    fn drop(&mut self) {
        let (Ok(_), orders) = (tokio::runtime::Handle::try_current(), self.0.orders.clone()) else { return };
        self.0.audience.lock().1 = Some(Task::spawn(async move {
            tokio::time::sleep(LINGER).await;
            let _ = orders.send(Order::Pause);
        }));
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::End);
    }
}
