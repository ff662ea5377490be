//! Which accessible top-level is which window. Nothing links the two, so they are matched by process, title,
//! focus and size, and never by guessing among equals.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use accessibility::{Application, Object, Role, State, StateSet};
use futures_util::future::join_all;
use model::{Code, Error, Result, Window, WindowId, bail, error, quoted};

use crate::call::Call;

/// How long a check that only adds safety may hold up input to an application that does not answer.
pub const GLANCE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Frames {
    matched: RefCell<HashMap<WindowId, Object>>,
    /// The window whose tree was last waited for.
    pub(super) treeless: Cell<Option<WindowId>>,
    /// The index of the field that last had the focus.
    pub(super) last_field: Cell<Option<u64>>,
}

#[derive(Clone)]
pub struct TopLevel {
    pub object: Object,
    pub role: Role,
    name: String,
    pub states: StateSet,
}

impl TopLevel {
    pub fn is_popup(&self) -> bool {
        match self.role {
            Role::PopupMenu | Role::Menu => true,
            Role::Window if self.name.is_empty() => true,
            Role::Window | Role::List | Role::Panel | Role::Filler => !self.states.contains(State::Active),
            role => role == Role::Frame && self.name.is_empty() && !self.states.contains(State::Active),
        }
    }
}

async fn top_levels(application: &Arc<Application>) -> Result<Vec<TopLevel>> {
    application.toolkit().await?;
    let read = async |object: Object| {
        let (role, name, states) = tokio::try_join!(object.role(), object.name(), object.states()).ok()?;
        Some(TopLevel { object, role, name, states })
    };
    let all =
        join_all(application.root().children().await?.into_iter().map(read)).await.into_iter().flatten();
    Ok(all
        .filter(|top| {
            top.states.intersects(State::Showing | State::Visible | State::Iconified)
                && top.role != Role::ToolTip
        })
        .collect())
}

/// Keeps those that pass, if any does.
fn prefer<T>(candidates: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if candidates.iter().any(&passes) {
        candidates.retain(passes);
    }
}

impl Call {
    /// The top-levels of the applications that may own `window`, and whether the process is known to be its.
    async fn candidates(&self, window: &Window) -> Result<(Vec<TopLevel>, bool)> {
        let mut applications = self.engine.registry(&self.settings).await?.applications().await?;
        let owns =
            |application: &Arc<Application>| application.pid.is_some() && application.pid == window.pid;
        let by_pid = applications.iter().any(owns);
        let is_proxy = |application: &Arc<Application>| {
            application.process_name().is_none_or(|name| name == "xdg-dbus-proxy")
        };
        applications.retain(|application| {
            if by_pid { owns(application) } else { window.pid.is_none() || is_proxy(application) }
        });
        let answers = join_all(applications.iter().map(top_levels)).await;
        if let Some(Err(silent)) = answers
            .iter()
            .find(|answer| answer.is_err())
            .filter(|_| by_pid && answers.iter().all(Result::is_err))
        {
            return Err(silent.clone());
        }
        Ok((answers.into_iter().flatten().flatten().collect(), by_pid))
    }

    /// The window's own top-level, and all of its application's.
    pub(super) async fn top_levels_of(&self, window: &Window) -> Result<(Object, Vec<TopLevel>)> {
        self.require_permitted(window)?;
        let known = self.engine.frames.matched.borrow().get(&window.id).cloned();
        if let Some(frame) = known {
            match top_levels(&frame.application).await {
                Ok(all) if all.iter().any(|top| top.object == frame) => return Ok((frame, all)),
                Err(error) if error.code == Code::Timeout => return Err(error),
                _ => {}
            }
        }
        let (mut all, by_pid) = self.candidates(window).await?;
        let frame = self.match_frame(window, &all, by_pid).await?;
        all.retain(|top| Arc::ptr_eq(&top.object.application, &frame.application));
        Ok((frame, all))
    }

    async fn match_frame(&self, window: &Window, all: &[TopLevel], by_pid: bool) -> Result<Object> {
        let windows = self.windows().await?;
        let frames = &self.engine.frames.matched;
        frames.borrow_mut().retain(|id, _| *id != window.id && windows.iter().any(|open| open.id == *id));
        let is_titled = |top: &TopLevel, window: &Window| top.name.trim() == window.title.trim();
        let is_anothers = |top: &TopLevel| {
            frames.borrow().values().any(|taken| *taken == top.object)
                || (!is_titled(top, window)
                    && windows.iter().any(|other| is_titled(top, other) && other.pid == window.pid))
        };
        let mut candidates: Vec<_> =
            all.iter().filter(|top| !is_anothers(top) && (by_pid || is_titled(top, window))).collect();
        prefer(&mut candidates, |top| is_titled(top, window));
        prefer(&mut candidates, |top| !top.name.is_empty() && top.name.contains(&window.title));
        prefer(&mut candidates, |top| !top.is_popup());
        prefer(&mut candidates, |top| top.states.contains(State::Active) == window.focused);
        if let (2.., Some(bounds)) = (candidates.len(), window.bounds) {
            let misfit = async |top: &TopLevel| {
                let own = top.object.extents().await.ok()?.0;
                let offset = if window.x11 {
                    own.x.abs_diff(bounds.x).saturating_add(own.y.abs_diff(bounds.y))
                } else {
                    0
                };
                Some(
                    offset
                        .saturating_add(own.width.abs_diff(bounds.width))
                        .saturating_add(own.height.abs_diff(bounds.height)),
                )
            };
            let misfits = join_all(candidates.iter().map(|top| misfit(top))).await;
            let least = misfits.iter().flatten().min().copied();
            candidates = candidates
                .into_iter()
                .zip(misfits)
                .filter(|(_, misfit)| *misfit == least)
                .map(|(top, _)| top)
                .collect();
        }
        match candidates.as_slice() {
            [only] => {
                // A match made for want of a better one may be wrong while the application is catching up.
                if only.name.contains(window.title.trim())
                    && all.iter().filter(|top| top.name == only.name).count() == 1
                {
                    frames.borrow_mut().insert(window.id, only.object.clone());
                }
                Ok(only.object.clone())
            }
            [] => Err(no_tree(window)),
            _ => bail!(
                Ambiguous,
                "the application has several windows like {}; activate_window tells them apart",
                quoted(&window.title)
            ),
        }
    }

    /// The window's own element, then its application's popups.
    pub async fn roots_of(&self, window: &Window) -> Result<Vec<Object>> {
        let (frame, all) = self.top_levels_of(window).await?;
        let frames = self.engine.frames.matched.borrow();
        let is_window =
            |top: &TopLevel| top.object == frame || frames.values().any(|known| *known == top.object);
        let popups =
            all.iter().filter(|top| top.is_popup() && top.states.contains(State::Showing) && !is_window(top));
        Ok([frame.clone()].into_iter().chain(popups.map(|top| top.object.clone())).collect())
    }
}

fn no_tree(window: &Window) -> Error {
    error!(
        Unsupported,
        "{} has no accessibility tree. Use screenshot, or read_text and find, which read pixels. If it is a Qt, \
         Chromium or Electron application, run setup_accessibility and start it again",
        quoted(&window.title)
    )
    .with("has_tree", false)
}

pub(super) fn lacks_tree(error: &Error) -> bool {
    error.facts.contains_key("has_tree")
}
