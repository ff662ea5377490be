//! An application's other windows, and which of them block one.

use accessibility::{Role, State};
use model::{Error, Result, Window, error, quoted};

use super::frames::{GLANCE, TopLevel};
use crate::call::Call;
use crate::target::brief;

impl Call {
    /// The modal dialogs that block `window`, topmost first.
    pub async fn dialogs_over(&self, window: &Window, all: &[Window]) -> Vec<Window> {
        let mut dialogs = Vec::new();
        for other in
            all.iter().filter(|other| other.pid == window.pid && other.id != window.id && other.pid.is_some())
        {
            if self.glance_at(other).await.is_some_and(|top| top.states.contains(State::Modal)) {
                dialogs.push(other.clone());
            }
        }
        // Of two modal dialogs, the one in front blocks the other.
        if !dialogs.is_empty()
            && self.glance_at(window).await.is_some_and(|top| top.states.contains(State::Modal))
        {
            let place = |id| all.iter().position(|open| open.id == id);
            dialogs.retain(|dialog| place(dialog.id) < place(window.id));
        }
        dialogs
    }

    async fn glance_at(&self, window: &Window) -> Option<TopLevel> {
        let (frame, all) = tokio::time::timeout(GLANCE, self.top_levels_of(window)).await.ok()?.ok()?;
        all.into_iter().find(|top| top.object == frame)
    }

    pub async fn count_top_levels(&self, window: &Window) -> Option<usize> {
        let (frame, all) = tokio::time::timeout(GLANCE, self.top_levels_of(window)).await.ok()?.ok()?;
        Some(all.iter().filter(|top| top.object == frame || !top.is_popup()).count())
    }

    pub async fn is_dialog(&self, window: &Window) -> bool {
        let is_one = |top: TopLevel| {
            top.states.contains(State::Modal)
                || matches!(top.role, Role::Dialog | Role::Alert | Role::FileChooser)
        };
        self.glance_at(window).await.is_some_and(is_one)
    }

    /// Toolkits hand the keys meant for a blocked window to its dialog.
    pub async fn require_unblocked(&self, window: &Window) -> Result<()> {
        let dialogs = self.dialogs_over(window, &self.recent_windows().await?).await;
        dialogs.first().map_or(Ok(()), |dialog| Err(Self::blocked(window, dialog)))
    }

    fn blocked(window: &Window, dialog: &Window) -> Error {
        error!(
            Occluded,
            "the dialog {} is blocking window {}; answer it first",
            quoted(&dialog.title),
            window.id
        )
        .with("covered_by", brief(dialog))
    }
}
