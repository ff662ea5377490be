//! Handles by `ext-foreign-toplevel-list`, which is how a window is named for capture.

use std::sync::Arc;

use model::{Result, Window};
use parking_lot::Mutex;
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, event_created_child};
use wayland_protocols::ext::foreign_toplevel_list::v1::client::ext_foreign_toplevel_handle_v1::{
    Event, ExtForeignToplevelHandleV1 as Handle,
};
use wayland_protocols::ext::foreign_toplevel_list::v1::client::ext_foreign_toplevel_list_v1::{
    self as list, ExtForeignToplevelListV1 as List,
};

use super::connection::{Events, Wayland};

/// Only what names the window is filled in.
#[derive(Default)]
pub struct Names(Mutex<Window>);

#[derive(Clone, Default)]
pub struct ToplevelList(Arc<Mutex<Vec<Handle>>>);

impl ToplevelList {
    pub fn new(wayland: &Wayland) -> Result<Self> {
        let list = Self::default();
        wayland.bind_global::<List, _>(&wayland.global::<List>(1)?, 1, list.clone());
        Ok(list)
    }

    /// By identifier where the window has one, and else only if no other has its title and application.
    pub fn handle_of(&self, window: &Window) -> Option<Handle> {
        let is_it = |handle: &&Handle| {
            let Some(names) = handle.data::<Names>().map(|names| names.0.lock()) else { return false };
            match window.identifier {
                Some(_) => names.identifier == window.identifier,
                None => names.title == window.title && names.app_id == window.app_id,
            }
        };
        let handles = self.0.lock();
        let mut matching = handles.iter().filter(|handle| handle.is_alive()).filter(is_it);
        matching.next().filter(|_| matching.next().is_none()).cloned()
    }
}

impl Dispatch<List, ToplevelList> for Events {
    fn event(
        _: &mut Self,
        _: &List,
        event: list::Event,
        list: &ToplevelList,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let list::Event::Toplevel { toplevel } = event {
            let mut handles = list.0.lock();
            handles.retain(Proxy::is_alive);
            handles.push(toplevel);
        }
    }

    event_created_child!(Events, List, [list::EVT_TOPLEVEL_OPCODE => (Handle, Names::default())]);
}

impl Dispatch<Handle, Names> for Events {
    fn event(
        _: &mut Self,
        handle: &Handle,
        event: Event,
        names: &Names,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            Event::Identifier { identifier } => names.0.lock().identifier = Some(identifier),
            Event::Title { title } => names.0.lock().title = title,
            Event::AppId { app_id } => names.0.lock().app_id = Some(app_id),
            Event::Closed => handle.destroy(),
            _ => {}
        }
    }
}
