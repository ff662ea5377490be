//! What the person allowed in the portal's dialog.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use ashpd::desktop::Session;
use ashpd::desktop::remote_desktop::RemoteDesktop;
use ashpd::desktop::screencast::{Screencast, Stream};
use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use model::{Context, Error, Output, Result, bail, error};
use tokio::sync::Mutex;

use super::clipboard::Shared;
use super::promptly;
use crate::sharing::{Cast, Grant, Notice, Selection};

pub enum Handle {
    Remote { remote: Arc<RemoteDesktop>, session: Arc<Session<RemoteDesktop>>, has_devices: bool },
    Screen(Session<Screencast>),
}

impl Handle {
    /// ashpd shows a session's path only by serializing it.
    pub fn path(&self) -> Result<String> {
        let path = match self {
            Self::Remote { session, .. } => serde_json::to_value(&**session),
            Self::Screen(session) => serde_json::to_value(session),
        };
        path.and_then(serde_json::from_value).context("naming the portal's session")
    }
}

pub struct Granted {
    pub handle: Handle,
    pub casts: Option<Screencast>,
    pub streams: Vec<Stream>,
    pub clipboard: Option<Arc<Shared>>,
    /// A session gives out its EI socket only once, so a call that was given up is taken up again.
    pub connecting: Mutex<Option<BoxFuture<'static, ashpd::Result<OwnedFd>>>>,
}

fn withheld(what: &str) -> Error {
    error!(
        Denied,
        "the person did not share {what} in the portal's dialog. To be asked again, they stop the sharing, \
         delete computer-use/portal.json under ~/.local/state and run `computer-use resume`"
    )
}

/// Not every portal says where a stream is, or how large.
fn stream_of<'a>(streams: &'a [Stream], output: &Output) -> Option<&'a Stream> {
    let bounds = output.bounds;
    let may_be_it = |stream: &&Stream| match stream.position() {
        Some(position) => position == (bounds.x, bounds.y),
        None => stream.size().is_none_or(|size| size == (bounds.width, bounds.height)),
    };
    let mut candidates = streams.iter().filter(may_be_it);
    candidates.next().filter(|first| first.position().is_some() || candidates.next().is_none())
}

#[async_trait]
impl Grant for Granted {
    async fn input(&self) -> Result<OwnedFd> {
        let Handle::Remote { remote, session, has_devices: true } = &self.handle else {
            return Err(withheld("the pointer and keyboard"));
        };
        let (remote, session) = (remote.clone(), session.clone());
        let call = async move { remote.connect_to_eis(&session, Default::default()).await }.boxed();
        let mut connecting = self.connecting.lock().await;
        promptly(async {
            let socket = connecting.get_or_insert(call).await;
            *connecting = None;
            socket
        })
        .await
    }

    async fn cast(&self, output: &Output, cursor: bool) -> Result<Cast> {
        if cursor {
            bail!(Unsupported, "the portal's session is without the cursor; leave out include_cursor");
        }
        let Some((casts, stream)) = self.casts.as_ref().zip(stream_of(&self.streams, output)) else {
            return Err(withheld(&format!("monitor {}", output.name)));
        };
        let remote = match &self.handle {
            Handle::Remote { session, .. } => {
                promptly(casts.open_pipe_wire_remote(session, Default::default())).await
            }
            Handle::Screen(session) => {
                promptly(casts.open_pipe_wire_remote(session, Default::default())).await
            }
        };
        Ok(Cast { remote: remote?, node: stream.pipe_wire_node_id(), keep: Box::new(()) })
    }

    async fn clipboard(&self) -> Result<(Arc<dyn Selection>, BoxStream<'static, Notice>)> {
        let shared = self.clipboard.clone().ok_or_else(|| withheld("the clipboard"))?;
        let notices = shared.take_notices();
        Ok((shared, notices))
    }
}
