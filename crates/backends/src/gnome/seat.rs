//! The active layout, Caps Lock and the pointer's place. Mutter 48 tells none of them over EI.

use async_trait::async_trait;
use model::{Point, Result};
use serde_json::json;
use tokio::sync::Mutex;

use super::mutter::Owned;
use super::{Extension, Mutter};
use crate::sharing::{Seat, SeatState};

pub struct ShellSeat {
    mutter: Mutter,
    /// Kept, since Mutter refuses to stop a session that has not started. Locking the screen closes it.
    unstarted: Mutex<Option<Owned>>,
}

impl ShellSeat {
    pub fn new(mutter: Mutter) -> Self {
        Self { mutter, unstarted: Mutex::default() }
    }

    /// A session that is never started shares nothing, and still has the property.
    async fn caps_lock(&self) -> Result<bool> {
        let mut unstarted = self.unstarted.lock().await;
        if let Some(session) = unstarted.as_ref()
            && let Ok(is_on) = session.0.property::<bool>("CapsLockState").await
        {
            return Ok(is_on);
        }
        let session = unstarted.insert(self.mutter.create_session().await?);
        session.0.property("CapsLockState").await
    }
}

#[async_trait]
impl Seat for ShellSeat {
    async fn state(&self) -> SeatState {
        match Extension::of(&self.mutter.remote_desktop).ask(json!({ "action": "seat" })).await {
            Ok(state) => state,
            Err(_) => SeatState { group: None, caps_lock: self.caps_lock().await.unwrap_or(false) },
        }
    }

    async fn switch_group(&self, group: u32) {
        let order = json!({ "action": "switch_group", "group": group });
        let _ = Extension::of(&self.mutter.remote_desktop).ask::<bool>(order).await;
    }

    async fn pointer(&self) -> Option<Point> {
        let extension = Extension::of(&self.mutter.remote_desktop);
        let (x, y): (f64, f64) = extension.ask(json!({ "action": "pointer" })).await.ok()?;
        Some(Point { x, y })
    }
}
