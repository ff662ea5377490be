//! The monitors of a shared session.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use model::{Capture, Frames, Output, Result};
use tokio::sync::Mutex;

use super::{Live, Sharing};
use crate::pipewire::Feed;

/// By monitor, and by whether the cursor is drawn.
pub(super) type Feeds = Mutex<Vec<(Output, bool, Arc<Feed>)>>;

pub struct SharedScreen {
    pub name: &'static str,
    pub sharing: Arc<Sharing>,
}

crate::route::route!(SharedScreen, |this| this.name, this.sharing.grantor.is_connected());

impl Live {
    async fn feed(&self, output: &Output, cursor: bool) -> Result<Arc<Feed>> {
        let mut feeds = self.feeds.lock().await;
        feeds.retain(|(shown, _, feed)| feed.is_open() && (shown.name != output.name || shown == output));
        if let Some((.., feed)) = feeds.iter().find(|(shown, drawn, _)| shown == output && *drawn == cursor) {
            return Ok(feed.clone());
        }
        let feed = Arc::new(Feed::open(self.grant.cast(output, cursor).await?)?);
        feeds.push((output.clone(), cursor, feed.clone()));
        Ok(feed)
    }
}

#[async_trait]
impl Capture for SharedScreen {
    async fn watch(&self, output: &Output, cursor: bool) -> Result<Frames> {
        let live = self.sharing.live().await?;
        live.feed(output, cursor).await?.watch(live.grant.catch_up()).await
    }

    /// A frame to draw, and one or two on their way through PipeWire.
    fn staleness(&self) -> Duration {
        Duration::from_millis(80)
    }
}
