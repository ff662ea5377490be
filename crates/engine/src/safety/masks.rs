//! The parts of the screen that an agent must not see: denied windows, and secrets shown in plain.

use std::collections::HashSet;

use accessibility::{Role, Scope};
use model::{Code, Rect, Result, Window, WindowId};
use tokio::time::timeout;

use crate::app::GLANCE;
use crate::call::Call;
use crate::target::footprint;

/// Each is asked about for every picture.
const MOST_SECRET_FIELDS: usize = 64;

impl Call {
    /// Where the desktop tells no positions, the window in front can still be found.
    pub(super) async fn placed_windows(&self) -> Result<Vec<Window>> {
        let mut windows = self.policed_windows().await?.to_vec();
        if let Some(front) =
            windows.iter_mut().find(|window| window.focused && window.bounds.is_none() && !window.denied)
        {
            front.bounds = self.bounds_of(front).await.ok();
        }
        Ok(windows)
    }

    /// Where each denied window may be showing. One that could be anywhere takes all that is not in front of it.
    pub(super) async fn denied_areas<'a>(&self, windows: &'a [Window]) -> Result<Vec<(&'a Window, Rect)>> {
        let (desktop, mut areas) = (self.monitors().await?.desktop(), Vec::new());
        for (depth, window) in windows.iter().enumerate().filter(|(_, window)| window.denied) {
            let whole = (window.visible || window.previewed).then(|| footprint(window).unwrap_or(desktop));
            let in_front = windows[..depth].iter().filter_map(footprint);
            let mut parts = in_front.fold(Vec::from_iter(whole), |parts, cover| {
                parts.iter().flat_map(|part| part.minus(cover)).collect()
            });
            if window.focused && window.bounds.is_some() {
                let unguarded = Window { denied: false, ..window.clone() };
                parts.extend(
                    timeout(GLANCE, self.popups_of(&unguarded)).await.into_iter().flatten().flatten(),
                );
            }
            areas.extend(parts.into_iter().map(|part| (window, part)));
        }
        Ok(areas)
    }

    /// For a picture of the screen, or of one window with nothing over it.
    pub async fn areas_to_mask(&self, alone: Option<&Window>) -> Result<Vec<Rect>> {
        if self.guards.is_persons.get() {
            return Ok(Vec::new());
        }
        let mut areas = Vec::new();
        if alone.is_none() && self.policed_windows().await?.iter().any(|window| window.denied) {
            let windows = self.placed_windows().await?;
            areas.extend(self.denied_areas(&windows).await?.into_iter().map(|(_, area)| area));
        }
        let mut seen = HashSet::new();
        let fields = &self.engine.safety.secret_fields;
        let mut unseen = || {
            fields
                .borrow()
                .iter()
                .map(|(index, window)| (*index, *window))
                .find(|(index, _)| seen.insert(*index))
        };
        while let Some((index, window)) = unseen() {
            if alone.is_some_and(|pictured| pictured.id != window) {
                continue;
            }
            match timeout(GLANCE, self.revealed_part(index, alone.is_some())).await {
                Ok(Ok(area)) => areas.extend(area),
                Ok(Err(error)) if error.code == Code::StaleElement => {
                    fields.borrow_mut().remove(&index);
                    let _ = timeout(GLANCE, self.find_secret_fields(window)).await;
                }
                _ => {}
            }
        }
        Ok(areas)
    }

    pub fn watch_for_reveal(&self, index: u64, window: WindowId) {
        let mut fields = self.engine.safety.secret_fields.borrow_mut();
        fields.insert(index, window);
        if fields.len() > MOST_SECRET_FIELDS {
            fields.pop_first();
        }
    }

    /// A field that has gone may have been replaced by one that shows its text.
    async fn find_secret_fields(&self, window: WindowId) -> Result<()> {
        let read = self.read_window_now(&self.window(window).await?, Scope::InView).await?;
        for at in (0..read.tree.nodes.len()).filter(|&at| read.tree.nodes[at].is_secret()) {
            self.index_of(&read, at);
        }
        Ok(())
    }

    async fn revealed_part(&self, index: u64, is_pictured: bool) -> Result<Option<Rect>> {
        let field = self.element(index).await?;

        if field.node.role == Role::PasswordText || !(is_pictured || field.window.visible) {
            return Ok(None);
        }
        let shown = async { self.shown_part(&field, &self.surroundings(&field).await?).await };
        let anywhere = field.window.bounds.unwrap_or(self.monitors().await?.desktop());
        Ok(shown.await.unwrap_or(Some(anywhere)))
    }
}
