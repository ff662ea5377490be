//! Folding the compositor's events into the [`Desktop`].

use std::time::Instant;

use cosmic_protocols::toplevel_info::v1::client::zcosmic_toplevel_handle_v1::{
    self as cosmic, ZcosmicToplevelHandleV1,
};
use cosmic_protocols::toplevel_info::v1::client::zcosmic_toplevel_info_v1::ZcosmicToplevelInfoV1;
use cosmic_protocols::toplevel_management::v1::client::zcosmic_toplevel_manager_v1::ZcosmicToplevelManagerV1;
use wayland_client::globals::GlobalListContents;
use wayland_client::protocol::wl_output::{self, WlOutput};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, delegate_noop, event_created_child};
use wayland_protocols::ext::foreign_toplevel_list::v1::client::{
    ext_foreign_toplevel_handle_v1::{self as foreign, ExtForeignToplevelHandleV1},
    ext_foreign_toplevel_list_v1::{self as list, ExtForeignToplevelListV1},
};
use wayland_protocols::ext::workspace::v1::client::{
    ext_workspace_group_handle_v1::{self as group, ExtWorkspaceGroupHandleV1},
    ext_workspace_handle_v1::{self as workspace, ExtWorkspaceHandleV1},
    ext_workspace_manager_v1::{self as workspaces, ExtWorkspaceManagerV1},
};

use crate::desktop::{Desktop, Rect, Toplevel, bind_if_output};

/// Implements `Dispatch` for an interface, with the objects that its events create.
macro_rules! on_event {
    ($interface:ty, $data:ty, $handle:expr $(, $opcode:path => $child:ty)*) => {
        impl Dispatch<$interface, $data> for Desktop {
            fn event(
                desktop: &mut Self,
                object: &$interface,
                event: <$interface as Proxy>::Event,
                _: &$data,
                _: &Connection,
                queue: &QueueHandle<Self>,
            ) {
                let handle: fn(&mut Self, &$interface, _, &QueueHandle<Self>) = $handle;
                handle(desktop, object, event, queue);
            }

            event_created_child!(Desktop, $interface, [$($opcode => ($child, ())),*]);
        }
    };
}

delegate_noop!(Desktop: ignore WlSeat);
delegate_noop!(Desktop: ignore ZcosmicToplevelInfoV1);
delegate_noop!(Desktop: ignore ZcosmicToplevelManagerV1);

on_event!(WlRegistry, GlobalListContents, |_, registry, event, queue| {
    if let wl_registry::Event::Global { name, interface, .. } = event {
        bind_if_output(registry, name, &interface, queue);
    }
});

on_event!(WlOutput, (), |desktop, output, event, _| {
    if let wl_output::Event::Geometry { x, y, .. } = event {
        desktop.corners.insert(output.clone(), (x, y));
    }
});

on_event!(ExtForeignToplevelListV1, (), add_toplevel, list::EVT_TOPLEVEL_OPCODE => ExtForeignToplevelHandleV1);

fn add_toplevel(
    desktop: &mut Desktop,
    _: &ExtForeignToplevelListV1,
    event: list::Event,
    queue: &QueueHandle<Desktop>,
) {
    let list::Event::Toplevel { toplevel: foreign } = event else { return };
    let toplevel = Toplevel {
        handle: desktop.info.get_cosmic_toplevel(&foreign, queue, ()),
        identifier: String::new(),
        title: String::new(),
        app_id: None,
        states: None,
        geometry: None,
        workspaces: Vec::new(),
        raised: Instant::now(),
    };
    desktop.toplevels.insert(foreign, toplevel);
}

on_event!(ExtForeignToplevelHandleV1, (), |desktop, handle, event, _| {
    let Some(toplevel) = desktop.toplevels.get_mut(handle) else { return };
    match event {
        foreign::Event::Identifier { identifier } => toplevel.identifier = identifier,
        foreign::Event::Title { title } => toplevel.title = title,
        foreign::Event::AppId { app_id } => toplevel.app_id = Some(app_id).filter(|id| !id.is_empty()),
        foreign::Event::Closed => {
            toplevel.handle.destroy();
            desktop.toplevels.remove(handle);
            handle.destroy();
        }
        _ => {}
    }
});

on_event!(ZcosmicToplevelHandleV1, (), |desktop, handle, event, _| {
    let Some(toplevel) = desktop.toplevels.values_mut().find(|toplevel| toplevel.handle == *handle) else {
        return;
    };
    match event {
        cosmic::Event::State { state } => {
            toplevel.states = Some(state);
            if toplevel.has(cosmic::State::Activated) {
                toplevel.raised = Instant::now();
            }
        }
        cosmic::Event::Geometry { output, x, y, width, height } => {
            toplevel.geometry = Some((output, Rect { x, y, width, height }));
        }
        cosmic::Event::OutputLeave { output } => drop(toplevel.geometry.take_if(|(on, _)| *on == output)),
        cosmic::Event::ExtWorkspaceEnter { workspace } => toplevel.workspaces.push(workspace),
        cosmic::Event::ExtWorkspaceLeave { workspace } => toplevel.workspaces.retain(|on| *on != workspace),
        _ => {}
    }
});

on_event!(
    ExtWorkspaceManagerV1, (), |_, _, _, _| {},
    workspaces::EVT_WORKSPACE_GROUP_OPCODE => ExtWorkspaceGroupHandleV1,
    workspaces::EVT_WORKSPACE_OPCODE => ExtWorkspaceHandleV1
);

on_event!(ExtWorkspaceGroupHandleV1, (), |desktop, handle, event, _| match event {
    group::Event::OutputEnter { output } => drop(desktop.group_outputs.insert(handle.clone(), output)),
    group::Event::WorkspaceEnter { workspace } => {
        desktop.workspaces.entry(workspace).or_default().group = Some(handle.clone());
    }
    group::Event::OutputLeave { output } => {
        desktop.group_outputs.retain(|group, shown_on| group != handle || *shown_on != output);
    }
    group::Event::WorkspaceLeave { workspace } => {
        if let Some(left) = desktop.workspaces.get_mut(&workspace) {
            left.group.take_if(|group| group == handle);
        }
    }
    group::Event::Removed => {
        desktop.group_outputs.remove(handle);
        handle.destroy();
    }
    _ => {}
});

on_event!(ExtWorkspaceHandleV1, (), |desktop, handle, event, _| {
    let known = desktop.workspaces.entry(handle.clone()).or_default();
    match event {
        workspace::Event::Name { name } => known.name = name,
        workspace::Event::State { state } => {
            known.is_active = u32::from(state) & workspace::State::Active.bits() != 0
        }
        workspace::Event::Removed => {
            desktop.workspaces.remove(handle);
            handle.destroy();
        }
        _ => {}
    }
});
