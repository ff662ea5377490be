//! What is known of the windows, workspaces and monitors, and the changes that can be asked for.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Instant;

use cosmic_protocols::toplevel_info::v1::client::zcosmic_toplevel_handle_v1::{
    State, ZcosmicToplevelHandleV1,
};
use cosmic_protocols::toplevel_info::v1::client::zcosmic_toplevel_info_v1::ZcosmicToplevelInfoV1;
use cosmic_protocols::toplevel_management::v1::client::zcosmic_toplevel_manager_v1::ZcosmicToplevelManagerV1;
use serde::{Deserialize, Serialize};
use wayland_client::globals::{BindError, GlobalList};
use wayland_client::protocol::{wl_output::WlOutput, wl_registry::WlRegistry, wl_seat::WlSeat};
use wayland_client::{Proxy, QueueHandle};
use wayland_protocols::ext::foreign_toplevel_list::v1::client::ext_foreign_toplevel_handle_v1::ExtForeignToplevelHandleV1;
use wayland_protocols::ext::foreign_toplevel_list::v1::client::ext_foreign_toplevel_list_v1::ExtForeignToplevelListV1;
use wayland_protocols::ext::workspace::v1::client::ext_workspace_group_handle_v1::ExtWorkspaceGroupHandleV1;
use wayland_protocols::ext::workspace::v1::client::ext_workspace_handle_v1::ExtWorkspaceHandleV1;
use wayland_protocols::ext::workspace::v1::client::ext_workspace_manager_v1::ExtWorkspaceManagerV1;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Activate,
    Close,
    Minimize,
    Maximize,
    Fullscreen,
    Restore,
    Workspace(String),
}

#[derive(Clone, Copy, Serialize)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Serialize)]
pub struct Window<'a> {
    identifier: &'a str,
    title: &'a str,
    app_id: Option<&'a str>,
    bounds: Option<Rect>,
    workspace: Option<&'a str>,
    focused: bool,
    visible: bool,
    maximized: bool,
    fullscreen: bool,
}

pub struct Toplevel {
    pub handle: ZcosmicToplevelHandleV1,
    pub identifier: String,
    pub title: String,
    pub app_id: Option<String>,
    /// None until the compositor has described the window.
    pub states: Option<Vec<u8>>,
    /// Relative to that monitor.
    pub geometry: Option<(WlOutput, Rect)>,
    pub workspaces: Vec<ExtWorkspaceHandleV1>,
    /// When it opened or last had the focus, which is all that tells of the stacking order.
    pub raised: Instant,
}

impl Toplevel {
    pub fn has(&self, state: State) -> bool {
        self.states
            .as_ref()
            .is_some_and(|states| states.as_chunks().0.contains(&u32::from(state).to_ne_bytes()))
    }
}

#[derive(Default)]
pub struct Workspace {
    pub name: String,
    pub is_active: bool,
    pub group: Option<ExtWorkspaceGroupHandleV1>,
}

pub struct Desktop {
    pub info: ZcosmicToplevelInfoV1,
    manager: ZcosmicToplevelManagerV1,
    seat: WlSeat,
    pub toplevels: HashMap<ExtForeignToplevelHandleV1, Toplevel>,
    pub workspaces: HashMap<ExtWorkspaceHandleV1, Workspace>,
    pub group_outputs: HashMap<ExtWorkspaceGroupHandleV1, WlOutput>,
    /// COSMIC gives each monitor's logical position in `wl_output.geometry`.
    pub corners: HashMap<WlOutput, (i32, i32)>,
}

pub fn bind_if_output(registry: &WlRegistry, name: u32, interface: &str, queue: &QueueHandle<Desktop>) {
    if interface == WlOutput::interface().name {
        registry.bind::<WlOutput, _, _>(name, 1, queue, ());
    }
}

impl Desktop {
    pub fn bind(globals: &GlobalList, queue: &QueueHandle<Self>) -> Result<Self, BindError> {
        // Monitors and workspaces first: a window is said to be only on those that we have bound.
        for global in globals.contents().clone_list() {
            bind_if_output(globals.registry(), global.name, &global.interface, queue);
        }
        globals.bind::<ExtWorkspaceManagerV1, _, _>(queue, 1..=1, ())?;
        globals.bind::<ExtForeignToplevelListV1, _, _>(queue, 1..=1, ())?;
        Ok(Self {
            info: globals.bind(queue, 3..=3, ())?,
            manager: globals.bind(queue, 4..=4, ())?,
            seat: globals.bind(queue, 1..=1, ())?,
            toplevels: HashMap::new(),
            workspaces: HashMap::new(),
            group_outputs: HashMap::new(),
            corners: HashMap::new(),
        })
    }

    pub fn is_described(&self) -> bool {
        self.toplevels.values().all(|toplevel| toplevel.states.is_some())
    }

    /// Topmost first, as far as the focus has shown.
    pub fn windows(&self) -> Vec<Window<'_>> {
        let mut all: Vec<_> = self.toplevels.values().filter(|toplevel| toplevel.states.is_some()).collect();
        all.sort_by_key(|toplevel| Reverse((toplevel.has(State::Activated), toplevel.raised)));
        all.into_iter().map(|toplevel| self.window(toplevel)).collect()
    }

    fn workspace_of(&self, toplevel: &Toplevel) -> Option<&Workspace> {
        toplevel
            .workspaces
            .iter()
            .filter_map(|handle| self.workspaces.get(handle))
            .max_by_key(|it| it.is_active)
    }

    fn window<'a>(&'a self, toplevel: &'a Toplevel) -> Window<'a> {
        let workspace = self.workspace_of(toplevel);
        let is_on_show = toplevel.has(State::Sticky) || workspace.is_none_or(|workspace| workspace.is_active);
        let visible = is_on_show && !toplevel.has(State::Minimized);
        Window {
            identifier: &toplevel.identifier,
            title: &toplevel.title,
            app_id: toplevel.app_id.as_deref(),
            bounds: toplevel.geometry.as_ref().and_then(|(output, rect)| {
                self.corners.get(output).map(|(x, y)| Rect { x: rect.x + x, y: rect.y + y, ..*rect })
            }),
            workspace: workspace.map(|workspace| workspace.name.as_str()),
            focused: toplevel.has(State::Activated) && visible,
            visible,
            maximized: toplevel.has(State::Maximized),
            fullscreen: toplevel.has(State::Fullscreen),
        }
    }

    pub fn change(&self, identifier: &str, change: &Change) -> Result<(), String> {
        let found = self.toplevels.values().find(|toplevel| toplevel.identifier == identifier);
        let toplevel = found.ok_or("the window has closed")?;
        let (manager, handle) = (&self.manager, &toplevel.handle);
        if toplevel.has(State::Minimized) && matches!(change, Change::Activate | Change::Restore) {
            manager.unset_minimized(handle);
        }
        match change {
            Change::Activate => manager.activate(handle, &self.seat),
            Change::Close => manager.close(handle),
            Change::Minimize => manager.set_minimized(handle),
            Change::Maximize => manager.set_maximized(handle),
            Change::Fullscreen => manager.set_fullscreen(handle, None),
            Change::Restore => {
                manager.unset_fullscreen(handle);
                manager.unset_maximized(handle);
            }
            Change::Workspace(name) => {
                // Each monitor has its own of that name.
                let own = self.workspace_of(toplevel).and_then(|workspace| workspace.group.as_ref());
                let named = self.workspaces.iter().filter(|(_, workspace)| workspace.name == *name);
                let placed = named.filter_map(|(target, it)| Some((target, it.group.as_ref()?)));
                let (target, group) = placed
                    .max_by_key(|(_, group)| Some(*group) == own)
                    .ok_or("there is no such workspace")?;
                manager.move_to_ext_workspace(
                    handle,
                    target,
                    self.group_outputs.get(group).ok_or("that workspace is on no monitor")?,
                );
            }
        }
        Ok(())
    }
}
