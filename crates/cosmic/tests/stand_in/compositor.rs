//! A compositor written from the protocols' specifications: one monitor, two workspaces, and a window on each.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cosmic_protocols::toplevel_info::v1::server::zcosmic_toplevel_handle_v1::{
    State, ZcosmicToplevelHandleV1 as Handle,
};
use cosmic_protocols::toplevel_info::v1::server::zcosmic_toplevel_info_v1::{
    self as info, ZcosmicToplevelInfoV1 as Info,
};
use cosmic_protocols::toplevel_management::v1::server::zcosmic_toplevel_manager_v1::{
    Request, ZcosmicToplevelManagerV1 as Manager,
};
use wayland_protocols::ext::foreign_toplevel_list::v1::server::{
    ext_foreign_toplevel_handle_v1::ExtForeignToplevelHandleV1 as Foreign,
    ext_foreign_toplevel_list_v1::ExtForeignToplevelListV1 as List,
};
use wayland_protocols::ext::workspace::v1::server::{
    ext_workspace_group_handle_v1::ExtWorkspaceGroupHandleV1 as Group,
    ext_workspace_handle_v1::{self as workspace, ExtWorkspaceHandleV1 as Workspace},
    ext_workspace_manager_v1::ExtWorkspaceManagerV1 as Workspaces,
};
use wayland_protocols::xdg::xdg_output::zv1::server::zxdg_output_manager_v1::{
    self as logical, ZxdgOutputManagerV1 as LogicalOutputs,
};
use wayland_server::protocol::wl_output::{Subpixel, Transform, WlOutput};
use wayland_server::protocol::wl_seat::WlSeat;
use wayland_server::{
    Client, DataInit, Dispatch, Display, DisplayHandle, GlobalDispatch, ListeningSocket, New, Resource,
};

#[derive(Default)]
struct Compositor {
    output: Option<WlOutput>,
    workspaces: Vec<Workspace>,
    foreign: Vec<Foreign>,
    handles: Vec<Handle>,
}

/// The data of objects whose requests are ignored.
struct Inert;

impl<I: Resource> Dispatch<I, Inert> for Compositor {
    fn request(
        _: &mut Self,
        _: &Client,
        _: &I,
        _: I::Request,
        _: &Inert,
        _: &DisplayHandle,
        _: &mut DataInit<Self>,
    ) {
    }
}

type OnRequest<I> = fn(&mut Compositor, <I as Resource>::Request, &mut DataInit<Compositor>);
type OnBind<I> = fn(&mut Compositor, I, &Client, &DisplayHandle);

struct Global<I: Resource>(OnBind<I>, OnRequest<I>);

impl<I: Resource + 'static> Dispatch<I, Global<I>> for Compositor {
    fn request(
        state: &mut Self,
        _: &Client,
        _: &I,
        request: I::Request,
        global: &Global<I>,
        _: &DisplayHandle,
        init: &mut DataInit<Self>,
    ) {
        global.1(state, request, init);
    }
}

impl<I: Resource + 'static> GlobalDispatch<I, Global<I>> for Compositor {
    fn bind(
        state: &mut Self,
        display: &DisplayHandle,
        client: &Client,
        new: New<I>,
        global: &Global<I>,
        init: &mut DataInit<Self>,
    ) {
        global.0(state, init.init(new, Global(global.0, global.1)), client, display);
    }
}

fn create<I: Resource + 'static>(client: &Client, display: &DisplayHandle) -> I {
    client.create_resource::<I, _, Compositor>(display, 1, Inert).unwrap()
}

fn set_states(handle: &Handle, states: &[State]) {
    handle.state(states.iter().flat_map(|state| u32::from(*state).to_ne_bytes()).collect());
}

impl Compositor {
    /// Each client binds the monitor first, and finds the desktop as new.
    fn add_output(&mut self, output: WlOutput, _: &Client, _: &DisplayHandle) {
        output.geometry(1920, 0, 0, 0, Subpixel::Unknown, String::new(), String::new(), Transform::Normal);
        *self = Self { output: Some(output), ..Self::default() };
    }

    fn add_logical_output(&mut self, request: logical::Request, init: &mut DataInit<Self>) {
        if let logical::Request::GetXdgOutput { id, .. } = request {
            init.init(id, Inert);
        }
    }

    fn add_workspaces(&mut self, manager: Workspaces, client: &Client, display: &DisplayHandle) {
        let group: Group = create(client, display);
        manager.workspace_group(&group);
        group.output_enter(self.output.as_ref().unwrap());
        for (name, state) in [("1", workspace::State::Active), ("2", workspace::State::empty())] {
            let workspace: Workspace = create(client, display);
            manager.workspace(&workspace);
            workspace.name(name.into());
            workspace.state(state);
            group.workspace_enter(&workspace);
            self.workspaces.push(workspace);
        }
        self.add_abandoned_workspaces(
            &manager,
            create(client, display),
            [(); 2].map(|()| create(client, display)),
        );
        manager.done();
    }

    /// In a group whose monitor has left it. The second has left the group too.
    fn add_abandoned_workspaces(&self, manager: &Workspaces, group: Group, workspaces: [Workspace; 2]) {
        manager.workspace_group(&group);
        group.output_enter(self.output.as_ref().unwrap());
        for (workspace, name) in workspaces.iter().zip(["unplugged", "ungrouped"]) {
            manager.workspace(workspace);
            workspace.name(name.into());
            group.workspace_enter(workspace);
        }
        group.workspace_leave(&workspaces[1]);
        group.output_leave(self.output.as_ref().unwrap());
    }

    fn add_windows(&mut self, list: List, client: &Client, display: &DisplayHandle) {
        for identifier in ["a", "b"] {
            let window: Foreign = create(client, display);
            list.toplevel(&window);
            window.identifier(identifier.into());
            window.title(format!("\"{identifier}\"\n"));
            window.done();
            self.foreign.push(window);
        }
    }

    fn describe(&mut self, request: info::Request, init: &mut DataInit<Self>) {
        let info::Request::GetCosmicToplevel { cosmic_toplevel, foreign_toplevel } = request else { return };
        let at = self.foreign.iter().position(|window| *window == foreign_toplevel).unwrap();
        let handle = init.init(cosmic_toplevel, Inert);
        set_states(&handle, if at == 0 { &[State::Activated] } else { &[] });
        handle.geometry(self.output.as_ref().unwrap(), 10, 20, 300, 200);
        handle.ext_workspace_enter(&self.workspaces[at]);
        self.handles.push(handle);
    }

    fn manage(&mut self, request: Request, _: &mut DataInit<Self>) {
        match request {
            Request::Activate { toplevel, .. } => {
                self.handles.iter().for_each(|handle| set_states(handle, &[]));
                set_states(&toplevel, &[State::Activated]);
            }
            Request::SetMaximized { toplevel } => set_states(&toplevel, &[State::Maximized]),
            Request::SetFullscreen { toplevel, .. } => set_states(&toplevel, &[State::Fullscreen]),
            Request::SetMinimized { toplevel } => set_states(&toplevel, &[State::Minimized]),
            Request::UnsetMinimized { toplevel } => set_states(&toplevel, &[]),
            Request::Close { toplevel } => {
                self.foreign[self.handles.iter().position(|handle| *handle == toplevel).unwrap()].closed();
            }
            Request::MoveToExtWorkspace { toplevel, workspace, .. } => {
                self.workspaces.iter().for_each(|old| toplevel.ext_workspace_leave(old));
                toplevel.ext_workspace_enter(&workspace);
            }
            _ => {}
        }
    }
}

pub fn start(path: &Path) {
    let socket = ListeningSocket::bind_absolute(path.into()).unwrap();
    std::thread::spawn(move || serve(&socket));
}

fn serve(socket: &ListeningSocket) {
    fn offer<I: Resource + 'static>(
        display: &Display<Compositor>,
        version: u32,
        bind: OnBind<I>,
        request: OnRequest<I>,
    ) {
        display.handle().create_global::<Compositor, I, _>(version, Global(bind, request));
    }
    let (mut display, mut compositor) = (Display::new().unwrap(), Compositor::default());
    offer(&display, 4, Compositor::add_output, |_, _, _| {});
    offer(&display, 1, Compositor::add_workspaces, |_, _, _| {});
    offer(&display, 1, Compositor::add_windows, |_, _, _| {});
    offer::<LogicalOutputs>(&display, 3, |_, _, _, _| {}, Compositor::add_logical_output);
    offer::<WlSeat>(&display, 1, |_, _, _, _| {}, |_, _, _| {});
    offer::<Info>(&display, 3, |_, _, _, _| {}, Compositor::describe);
    offer::<Manager>(&display, 4, |_, _, _, _| {}, Compositor::manage);
    loop {
        if let Some(stream) = socket.accept().unwrap() {
            display.handle().insert_client(stream, Arc::new(())).unwrap();
        }
        display.dispatch_clients(&mut compositor).unwrap();
        display.flush_clients().unwrap();
        std::thread::sleep(Duration::from_millis(1));
    }
}
