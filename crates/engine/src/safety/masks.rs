//! The parts of the screen that an agent must not see: denied windows, and secrets shown in plain.

use std::collections::HashSet;

use accessibility::{Node, Role, Scope};
use model::{Code, Rect, Result, Window, WindowId};
use tokio::time::timeout;

use super::policy::shows_denied;
use crate::app::GLANCE;
use crate::call::Call;
use crate::target::footprint;

/// Each is asked about for every picture.
const MOST_SECRET_FIELDS: usize = 64;

#[derive(Clone, Copy)]
pub struct SecretField {
    window: WindowId,
    /// It has not been seen to show dots since its window's last input. If it then does not answer, the window is masked.
    may_show: bool,
}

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

    pub async fn denied_parts(&self) -> Result<Vec<Rect>> {
        if self.guards.is_persons.get() || !self.policed_windows().await?.iter().any(shows_denied) {
            return Ok(Vec::new());
        }
        let windows = self.placed_windows().await?;
        Ok(self.denied_areas(&windows).await?.into_iter().map(|(_, area)| area).collect())
    }

    /// For a picture of the screen, or else of one window's own pixels.
    pub async fn areas_to_mask(&self, alone: Option<&Window>) -> Result<Vec<Rect>> {
        if self.guards.is_persons.get() {
            return Ok(Vec::new());
        }
        let windows = self.policed_windows().await?;
        let mut areas = if alone.is_none() { self.denied_parts().await? } else { Vec::new() };
        let (fields, mut seen) = (&self.engine.safety.secret_fields, HashSet::new());
        if self.capabilities.windows.is_ok() {
            fields.borrow_mut().retain(|_, field| windows.iter().any(|window| window.id == field.window));
        }
        let mut unseen = || {
            fields
                .borrow()
                .iter()
                .map(|(index, field)| (*index, *field))
                .find(|(index, _)| seen.insert(*index))
        };
        while let Some((index, field)) = unseen() {
            let is_pictured = |window: &&Window| {
                window.id == field.window
                    && !window.denied
                    && alone.map_or(window.visible, |alone| alone.id == window.id)
            };
            let Some(window) = windows.iter().find(is_pictured) else { continue };
            match timeout(GLANCE, self.revealed_part(index, window)).await {
                Ok(Ok(area)) => areas.extend(area),
                _ if !field.may_show => {}
                _ => areas.push(window.bounds.unwrap_or(self.monitors().await?.desktop())),
            }
        }
        Ok(areas)
    }

    pub fn watch_for_reveal(&self, index: u64, window: WindowId, node: &Node) {
        let mut fields = self.engine.safety.secret_fields.borrow_mut();
        fields.insert(index, SecretField { window, may_show: node.role != Role::PasswordText });
        if fields.len() > MOST_SECRET_FIELDS {
            fields.pop_first();
        }
    }

    /// Any input could be what reveals one.
    pub fn doubt_secret_fields(&self) {
        let subject = self.subject.borrow().as_ref().map(|window| window.id);
        for field in self.engine.safety.secret_fields.borrow_mut().values_mut() {
            field.may_show |= subject.is_none_or(|subject| subject == field.window);
        }
    }

    async fn revealed_part(&self, index: u64, window: &Window) -> Result<Option<Rect>> {
        let field = match self.element(index).await {
            Err(error) if error.code == Code::StaleElement => {
                // Reading the window watches whatever field has taken its place.
                self.read_window_now(window, Scope::InView).await?;
                self.engine.safety.secret_fields.borrow_mut().remove(&index);
                return Ok(None);
            }
            field => field?,
        };
        self.watch_for_reveal(index, window.id, &field.node);
        if field.node.role == Role::PasswordText {
            return Ok(None);
        }
        let shown = async { self.shown_part(&field, &self.surroundings(&field).await?).await };
        let anywhere = field.window.bounds.unwrap_or(self.monitors().await?.desktop());
        Ok(shown.await.unwrap_or(Some(anywhere)))
    }

    pub(super) fn has_secret_fields(&self, window: &Window) -> bool {
        self.engine.safety.secret_fields.borrow().values().any(|field| field.window == window.id)
    }
}
