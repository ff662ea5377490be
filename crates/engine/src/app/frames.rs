//! Which accessible top-level is which window. Nothing links the two, so they are matched by process, title,
//! focus and size, and never by guessing among equals.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use accessibility::{
    Application, Node, Object, Presence, Role, Scope, Selector, State, StateSet, Toolkit, Tree,
};
use futures_util::future::join_all;
use model::{Code, Error, Result, Window, WindowId, bail, error, quoted};

use crate::call::Call;
use crate::target::brief;
use crate::wait::{retry, until};

/// How long a check that only adds safety may hold up input to an application that does not answer.
pub const GLANCE: Duration = Duration::from_millis(500);

const FIRST_PAGE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct Frames(RefCell<HashMap<WindowId, Object>>);

#[derive(Clone)]
pub struct TopLevel {
    pub object: Object,
    role: Role,
    name: String,
    states: StateSet,
}

impl TopLevel {
    fn is_popup(&self) -> bool {
        match self.role {
            Role::PopupMenu | Role::Menu => true,
            Role::Window if self.name.is_empty() => true,
            Role::Window | Role::List | Role::Panel | Role::Filler => !self.states.contains(State::Active),
            role => role == Role::Frame && self.name.is_empty() && !self.states.contains(State::Active),
        }
    }
}

pub struct WindowTree {
    pub window: Window,
    /// The window's own element comes first, then its popups.
    pub tree: Tree,
}

impl WindowTree {
    pub fn is_modal(&self) -> bool {
        self.tree.nodes[0].has(State::Modal)
    }

    /// Whether this is a browser's window whose page has no tree yet.
    pub async fn lacks_page(&self) -> Result<bool> {
        let frame = &self.tree.nodes[0];
        let toolkit = frame.object.application.toolkit().await?;
        let is_browser = matches!(toolkit, Toolkit::Chromium | Toolkit::Gecko);
        let is_loaded = |node: &Node| {
            node.role == Role::DocumentWeb
                && !node.has(State::Busy)
                // Firefox gathers names only once it has been asked for one, and every page has one.
                && (toolkit != Toolkit::Gecko || !node.name.is_empty())
                && node.children.iter().any(|&child| self.tree.nodes[child].presence == Presence::Shown)
        };
        Ok(is_browser && frame.role == Role::Frame && !self.tree.nodes.iter().any(is_loaded))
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
    async fn top_levels_of(&self, window: &Window) -> Result<(Object, Vec<TopLevel>)> {
        self.require_permitted(window)?;
        let known = self.engine.frames.0.borrow().get(&window.id).cloned();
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
        let frames = &self.engine.frames.0;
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
        let frames = self.engine.frames.0.borrow();
        let is_window =
            |top: &TopLevel| top.object == frame || frames.values().any(|known| *known == top.object);
        let popups =
            all.iter().filter(|top| top.is_popup() && top.states.contains(State::Showing) && !is_window(top));
        Ok([frame.clone()].into_iter().chain(popups.map(|top| top.object.clone())).collect())
    }

    pub async fn read_window(&self, window: &Window, scope: Scope) -> Result<WindowTree> {
        self.once_ready(window, async || self.read_window_now(window, scope).await).await
    }

    /// A tree with everything that `selector` could choose, wherever it is scrolled to.
    pub async fn search_window(
        &self,
        window: &Window,
        selector: &Selector,
        controls_first: bool,
    ) -> Result<WindowTree> {
        let search = async |roots: &[Object]| accessibility::search(roots, selector, controls_first).await;
        self.once_ready(window, async || self.read_with(window, search).await).await
    }

    pub async fn read_window_now(&self, window: &Window, scope: Scope) -> Result<WindowTree> {
        self.read_with(window, async |roots| accessibility::read(roots, scope).await).await
    }

    async fn read_with(
        &self,
        window: &Window,
        read: impl AsyncFn(&[Object]) -> Result<Tree>,
    ) -> Result<WindowTree> {
        let roots = self.roots_of(window).await?;
        let tree = read(&roots).await?;
        if tree.nodes.first().is_none_or(|root| root.object != roots[0]) {
            bail!(NotFound, "window {} closed while it was being read", window.id);
        }
        let read = WindowTree { window: window.clone(), tree };
        // An index is what has a field masked in pictures if it is revealed.
        for at in (0..read.tree.nodes.len()).filter(|&at| read.tree.nodes[at].is_secret()) {
            self.index_of(&read, at);
        }
        Ok(read)
    }

    async fn once_ready(
        &self,
        window: &Window,
        read: impl AsyncFn() -> Result<WindowTree>,
    ) -> Result<WindowTree> {
        let first = match read().await {
            Err(error) if lacks_tree(&error) => {
                // One wait for a window is enough to know that its application will not register.
                let was_awaited = self.engine.treeless.replace(Some(window.id)) == Some(window.id);
                retry(
                    if was_awaited { Duration::ZERO } else { self.registration_time(window) },
                    lacks_tree,
                    &read,
                )
                .await
            }
            first => first,
        }?;
        // A browser begins on a page's tree only when it is first asked for one.
        let patience = FIRST_PAGE.saturating_sub(first.tree.nodes[0].object.application.acquaintance());
        if patience.is_zero() || !first.lacks_page().await? {
            return Ok(first);
        }
        let loaded = async || Ok(!self.read_window_now(window, Scope::InView).await?.lacks_page().await?);
        until(patience, loaded).await?;
        read().await
    }

    pub fn is_past_start_up(&self, window: &Window) -> bool {
        self.registration_time(window).is_zero()
    }

    /// An application joins the accessibility bus a moment after it shows its window.
    fn registration_time(&self, window: &Window) -> Duration {
        let process = window.pid.and_then(|pid| procfs::process::Process::new(pid as i32).ok());
        let started =
            process.as_ref().and_then(|process| process.stat().ok()).map_or(0, |stat| stat.starttime);
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime).tv_sec as u64;
        let is_young = now.saturating_sub(started / procfs::ticks_per_second()) < 60;
        if is_young && process.is_some_and(|process| has_toolkit(&process)) {
            self.element_wait()
        } else {
            Duration::ZERO
        }
    }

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

/// Whether the process has loaded something that can speak AT-SPI.
pub fn has_toolkit(process: &procfs::process::Process) -> bool {
    let environment = process.environ().unwrap_or_default();
    let says =
        |name: &str, value: &str| environment.get(std::ffi::OsStr::new(name)).is_some_and(|set| set == value);
    if says("NO_AT_BRIDGE", "1") || says("GTK_A11Y", "none") {
        return false;
    }
    let maps = std::fs::read_to_string(format!("/proc/{}/maps", process.pid));
    maps.map_or(true, |maps| {
        ["libatk-bridge", "libgtk-4", "libQt5Gui", "libQt6Gui"].iter().any(|library| maps.contains(library))
    })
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

fn lacks_tree(error: &Error) -> bool {
    error.facts.contains_key("has_tree")
}
