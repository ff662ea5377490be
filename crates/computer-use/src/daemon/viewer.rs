//! A connection that carries a live view.

use std::future::ready;
use std::rc::Rc;

use engine::Caller;
use engine::live::Update;
use futures_util::{SinkExt, StreamExt};
use model::{Context, Result, Session, error};

use super::Daemon;
use crate::wire::Wire;

impl Daemon {
    pub(super) async fn show(
        &self,
        wire: Wire,
        session: &Session,
        caller: Caller,
        may_control: bool,
    ) -> Result<()> {
        let (mut to_viewer, from_viewer) = wire.into_frames().split::<bytes::Bytes>();
        let requests = from_viewer.take_until(self.ending.cancelled()).filter_map(|frame| {
            let read = |frame: bytes::BytesMut| {
                serde_json::from_slice(&frame)
                    .map_err(|_| error!(InvalidArgument, "the viewer sent a malformed request"))
            };
            ready(frame.ok().map(read))
        });
        let (updates, mut outbox) = tokio::sync::mpsc::channel(4);
        let showing = async move {
            let shown = async {
                let settings: Rc<_> = self.settings.borrow_mut().current()?;
                self.engine(session)?.show(caller, settings, may_control, requests, &updates).await
            };
            if let Err(error) = shown.await {
                let _ = updates.send(Update::from(error).with_pixels(&[])).await;
            }
        };
        let sending = async move {
            while let Some(update) = outbox.recv().await {
                to_viewer.send(update).await.context("writing to the viewer")?;
            }
            Ok(())
        };
        // Joined, since the view has to release what it holds even when nobody reads it any more.
        tokio::join!(showing, sending).1
    }
}
