//! Windows by `wlr-foreign-toplevel-management`, which tells no process, place or stacking order.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use async_trait::async_trait;
use model::{Capture, Rect, Result, Window, WindowChange, WindowId, Windows, bail, error};
use parking_lot::Mutex;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, event_created_child};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_handle_v1::{
    Event, State, ZwlrForeignToplevelHandleV1 as Handle,
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::{
    self as manager, ZwlrForeignToplevelManagerV1 as Manager,
};

use super::connection::{Events, Wayland};
use super::{Outputs, event_time, sheet, silhouette};

/// Starts from the clock, so that an id from an earlier daemon names no other window.
static NEXT_ID: LazyLock<AtomicU64> = LazyLock::new(|| u64::from(event_time() / 100).into());

#[derive(Clone)]
struct Toplevel {
    window: Window,
    /// When it opened or last had the focus, which is when a stacking compositor raised it.
    raised: Instant,
    is_described: bool,
}

pub struct Facts(Mutex<Toplevel>);

impl Facts {
    fn new() -> Self {
        let id = WindowId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let window = Window { id, visible: true, ..Window::default() };
        Self(Mutex::new(Toplevel { window, raised: Instant::now(), is_described: false }))
    }
}

#[derive(Clone, Default)]
pub struct Handles {
    known: Arc<Mutex<Vec<Handle>>>,
    /// The compositor will tell of no more windows.
    is_finished: Arc<AtomicBool>,
}

pub struct ForeignToplevels {
    wayland: Arc<Wayland>,
    outputs: Arc<Outputs>,
    capture: Option<Arc<dyn Capture>>,
    seat: WlSeat,
    handles: Handles,
}

crate::route::route!(
    ForeignToplevels,
    |this| "wlr-foreign-toplevel",
    this.wayland.is_connected() && !this.is_finished()
);

impl ForeignToplevels {
    pub fn new(
        wayland: &Arc<Wayland>,
        outputs: &Arc<Outputs>,
        capture: Option<Arc<dyn Capture>>,
    ) -> Result<Arc<Self>> {
        let handles = Handles::default();
        wayland.bind_global::<Manager, _>(&wayland.global::<Manager>(2)?, 2, handles.clone());
        let (seat, outputs) = (wayland.seat()?, outputs.clone());
        Ok(Arc::new(Self { wayland: wayland.clone(), outputs, capture, seat, handles }))
    }

    fn is_finished(&self) -> bool {
        self.handles.is_finished.load(Ordering::Relaxed)
    }

    fn toplevels(&self) -> Vec<(Handle, Toplevel)> {
        let handles = self.handles.known.lock();
        let open = handles.iter().filter(|handle| handle.is_alive());
        open.filter_map(|handle| Some((handle.clone(), handle.data::<Facts>()?.0.lock().clone()))).collect()
    }

    fn handle(&self, window: &Window) -> Result<Handle> {
        let found = self.toplevels().into_iter().find(|(_, toplevel)| toplevel.window.id == window.id);
        found.map(|(handle, _)| handle).ok_or_else(|| error!(NotFound, "window {} has closed", window.id))
    }
}

#[async_trait]
impl Windows for ForeignToplevels {
    async fn list(&self) -> Result<Vec<Window>> {
        self.wayland.roundtrip().await?;
        if self.is_finished() {
            bail!(Unavailable, "the compositor has withdrawn its list of windows; try again");
        }
        let mut all: Vec<_> = self.toplevels().into_iter().map(|(_, toplevel)| toplevel).collect();
        all.retain(|it| it.is_described && it.window.app_id.as_deref() != Some(sheet::NAME));
        all.sort_by_key(|toplevel| Reverse((toplevel.window.focused, toplevel.raised)));
        Ok(all.into_iter().map(|toplevel| toplevel.window).collect())
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        let handle = self.handle(window)?;
        match change {
            WindowChange::Activate => {
                handle.unset_minimized();
                handle.activate(&self.seat);
            }
            WindowChange::Close => handle.close(),
            WindowChange::Minimize => handle.set_minimized(),
            WindowChange::Maximize => handle.set_maximized(),
            WindowChange::Fullscreen => handle.set_fullscreen(None),
            WindowChange::Restore => {
                handle.unset_minimized();
                handle.unset_fullscreen();
                handle.unset_maximized();
            }
            WindowChange::Move { .. } | WindowChange::Resize(_) | WindowChange::ToWorkspace(_) => bail!(
                Unsupported,
                "this compositor lets no program place a window; drag its title bar or edge, or maximize it"
            ),
        }
        self.wayland.roundtrip().await
    }

    async fn locate(&self, window: &Window) -> Result<Rect> {
        let Some(capture) = &self.capture else {
            bail!(Unsupported, "this desktop neither says where windows are nor shows its screen");
        };
        let handle = self.handle(window)?;
        let raise = || handle.activate(&self.seat);
        silhouette::find(&self.wayland, &self.outputs, &**capture, raise).await?.ok_or_else(|| {
            error!(
                Unsupported,
                "window {} cannot be told from what is behind it; click by position", window.id
            )
        })
    }
}

impl Dispatch<Manager, Handles> for Events {
    fn event(
        _: &mut Self,
        _: &Manager,
        event: manager::Event,
        handles: &Handles,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            manager::Event::Toplevel { toplevel } => {
                let mut handles = handles.known.lock();
                handles.retain(Proxy::is_alive);
                handles.push(toplevel);
            }
            manager::Event::Finished => handles.is_finished.store(true, Ordering::Relaxed),
            _ => {}
        }
    }

    event_created_child!(Events, Manager, [manager::EVT_TOPLEVEL_OPCODE => (Handle, Facts::new())]);
}

impl Dispatch<Handle, Facts> for Events {
    fn event(
        _: &mut Self,
        handle: &Handle,
        event: Event,
        facts: &Facts,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let Toplevel { window, raised, is_described } = &mut *facts.0.lock();
        match event {
            Event::Title { title } => window.title = title,
            Event::AppId { app_id } => window.app_id = Some(app_id).filter(|id| !id.is_empty()),
            Event::State { state } => {
                let has = |wanted: State| state.as_chunks().0.contains(&u32::from(wanted).to_ne_bytes());
                window.visible = !has(State::Minimized);
                window.focused = has(State::Activated) && window.visible;
                (window.maximized, window.fullscreen) = (has(State::Maximized), has(State::Fullscreen));
                if window.focused {
                    *raised = Instant::now();
                }
            }
            Event::Done => *is_described = true,
            Event::Closed => handle.destroy(),
            _ => {}
        }
    }
}
