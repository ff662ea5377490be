//! Windows by the Extended Window Manager Hints, or by the core protocol where no window manager runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use model::{Rect, Result, Window, WindowChange, WindowId, Windows, bail, quoted};
use parking_lot::Mutex;
use x11rb::CURRENT_TIME;
use x11rb::protocol::Event;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt, EventMask, GetPropertyReply,
    Gravity, InputFocus, MapState, StackMode,
};

use super::connection::{Server, X11, XResult, numbers, unless_refused};
use crate::deadline::answered;
use crate::i3_ipc::{self, Ipc};

/// Marks a request as the person's own, which window managers obey without preventing focus stealing.
const FROM_PAGER: u32 = 2;
const ICONIC_STATE: u32 = 3;

pub struct Ewmh {
    x: Arc<X11>,
    /// i3 can float, hide or name a workspace only through its own IPC.
    i3: Option<Ipc>,
    pings: AtomicU32,
    /// The process that each X id belongs to, and how many had it before.
    owners: Mutex<HashMap<WindowId, (Option<u32>, u64)>>,
}

crate::route::route!(Ewmh, "ewmh", x);

/// Moves the edges by a property that gives left, right, top and bottom; `outwards` is 1 or -1.
fn with_margins(rect: Rect, margins: &GetPropertyReply, outwards: i32) -> Rect {
    let [left, right, top, bottom] = numbers(margins)[..] else { return rect };
    let by = |margin: u32| i32::from(margin as i16) * outwards;
    Rect::from_edges(
        rect.x - by(left),
        rect.y - by(top),
        rect.right() + by(right),
        rect.bottom() + by(bottom),
    )
}

impl Server {
    /// The root's properties outlast a window manager that has crashed, but its own window does not.
    fn has_manager(&self) -> XResult<bool> {
        let named_by = |window| -> XResult<_> {
            let property = self.property(window, self.atoms._NET_SUPPORTING_WM_CHECK)?.reply();
            Ok(unless_refused(property)?.and_then(|property| numbers(&property).first().copied()))
        };
        let Some(own) = named_by(self.root)? else { return Ok(false) };
        Ok(named_by(own)? == Some(own))
    }

    /// Bottom first; and whether a window manager keeps the list.
    fn clients(&self, has_manager: bool) -> XResult<(Vec<u32>, bool)> {
        let listed = self.property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?.reply()?;
        if has_manager && listed.type_ != x11rb::NONE {
            return Ok((numbers(&listed), true));
        }
        Ok((self.connection.query_tree(self.root)?.reply()?.children, false))
    }

    fn workspace_names(&self) -> XResult<impl FnOnce() -> XResult<Vec<String>>> {
        let names = self.property(self.root, self.atoms._NET_DESKTOP_NAMES)?;
        Ok(|| Ok(self.text(&names.reply()?).split_terminator('\0').map(String::from).collect()))
    }

    fn windows(&self) -> XResult<Vec<Window>> {
        let active = self.property(self.root, self.atoms._NET_ACTIVE_WINDOW)?;
        let focus = self.connection.get_input_focus()?;
        let workspaces = self.workspace_names()?;
        let has_manager = self.has_manager()?;
        let (clients, managed) = self.clients(has_manager)?;
        let (active, focus, workspaces) = (numbers(&active.reply()?), focus.reply()?.focus, workspaces()?);
        // The input focus is the truth, but it is often on a child of the window.
        let focused = if clients.contains(&focus) {
            Some(focus)
        } else {
            active.first().copied().filter(|_| has_manager)
        };

        let asked: Vec<_> = clients.iter().rev().map(|&id| self.describe(id, managed, &workspaces)).collect();
        let mut windows = Vec::new();
        for answer in asked {
            // One that closes meanwhile answers with an error.
            if let Some(window) = unless_refused(answer?())?.flatten() {
                windows.push(Window { focused: focused.map(u64::from) == Some(window.id.0), ..window });
            }
        }
        Ok(windows)
    }

    /// Sends all questions about a window, and returns what collects the answers.
    fn describe(
        &self,
        id: u32,
        managed: bool,
        workspaces: &[String],
    ) -> XResult<impl FnOnce() -> XResult<Option<Window>>> {
        let atoms = self.atoms;
        let name = self.property(id, atoms._NET_WM_NAME)?;
        let old_name = self.property(id, AtomEnum::WM_NAME)?;
        let class = self.property(id, AtomEnum::WM_CLASS)?;
        let kinds = self.property(id, atoms._NET_WM_WINDOW_TYPE)?;
        let states = self.property(id, atoms._NET_WM_STATE)?;
        let workspace = self.property(id, atoms._NET_WM_DESKTOP)?;
        let shadow = self.property(id, atoms._GTK_FRAME_EXTENTS)?;
        let border = self.property(id, atoms._NET_FRAME_EXTENTS)?;
        let attributes = self.connection.get_window_attributes(id)?;
        let geometry = self.connection.get_geometry(id)?;
        let corner = self.connection.translate_coordinates(id, self.root, 0, 0)?;
        // _NET_WM_PID is only a claim, and a sandboxed program's is from another namespace.
        // A server with no X-Resource 1.2 cannot tell.
        let owner = [ClientIdSpec { client: id, mask: ClientIdMask::LOCAL_CLIENT_PID }];
        let owner = self.connection.res_query_client_ids(&owner).ok();

        Ok(move || {
            let (attributes, kinds) = (attributes.reply()?, numbers(&kinds.reply()?));
            let mapped = attributes.map_state == MapState::VIEWABLE;
            let furniture = [atoms._NET_WM_WINDOW_TYPE_DOCK, atoms._NET_WM_WINDOW_TYPE_DESKTOP];
            if kinds.iter().any(|kind| furniture.contains(kind))
                || attributes.override_redirect
                || !(managed || mapped)
            {
                return Ok(None);
            }
            let (geometry, corner, states) = (geometry.reply()?, corner.reply()?, numbers(&states.reply()?));
            let drawn = Rect::new(
                corner.dst_x.into(),
                corner.dst_y.into(),
                geometry.width.into(),
                geometry.height.into(),
            );
            let bounds = with_margins(drawn, &shadow.reply()?, -1);
            let name = name.reply()?;
            let class = self
                .text(&class.reply()?)
                .split('\0')
                .nth(1)
                .filter(|class| !class.is_empty())
                .map(String::from);
            let workspace = numbers(&workspace.reply()?).first().copied().filter(|index| *index < 0xffff);
            Ok(Some(Window {
                id: WindowId(id.into()),
                title: self.text(&if name.type_ == x11rb::NONE { old_name.reply()? } else { name }),
                app_id: class.clone(),
                wm_class: class,
                pid: owner
                    .and_then(|owner| owner.reply().ok()?.ids.first()?.value.first().copied())
                    .filter(|pid| *pid != 0),
                focused: false,
                bounds: Some(bounds),
                decorated: Some(with_margins(bounds, &border.reply()?, 1)),
                visible: mapped && !(managed && states.contains(&atoms._NET_WM_STATE_HIDDEN)),
                maximized: states.contains(&atoms._NET_WM_STATE_MAXIMIZED_VERT)
                    && states.contains(&atoms._NET_WM_STATE_MAXIMIZED_HORZ),
                fullscreen: states.contains(&atoms._NET_WM_STATE_FULLSCREEN),
                workspace: workspace
                    .map(|i| workspaces.get(i as usize).cloned().unwrap_or_else(|| (i + 1).to_string())),
                x11: true,
                ..Window::default()
            }))
        })
    }

    fn ask_manager(&self, id: u32, request: Atom, data: [u32; 5]) -> XResult<()> {
        let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        self.connection.send_event(false, self.root, mask, ClientMessageEvent::new(32, id, request, data))?;
        Ok(())
    }

    fn tell_window(&self, id: u32, protocol: Atom, stamp: u32) -> XResult<()> {
        let message = ClientMessageEvent::new(32, id, self.atoms.WM_PROTOCOLS, [protocol, stamp, id, 0, 0]);
        self.connection.send_event(false, id, EventMask::NO_EVENT, message)?;
        Ok(())
    }

    fn set_maximized(&self, id: u32, on: bool) -> XResult<()> {
        let (across, down) =
            (self.atoms._NET_WM_STATE_MAXIMIZED_HORZ, self.atoms._NET_WM_STATE_MAXIMIZED_VERT);
        self.ask_manager(id, self.atoms._NET_WM_STATE, [on.into(), across, down, FROM_PAGER, 0])
    }

    fn set_fullscreen(&self, id: u32, on: bool) -> XResult<()> {
        self.ask_manager(
            id,
            self.atoms._NET_WM_STATE,
            [on.into(), self.atoms._NET_WM_STATE_FULLSCREEN, 0, FROM_PAGER, 0],
        )
    }

    fn activate(&self, id: u32, managed: bool) -> XResult<()> {
        if managed {
            // Openbox does not go to a window's workspace by itself.
            let [own, current] =
                [(id, self.atoms._NET_WM_DESKTOP), (self.root, self.atoms._NET_CURRENT_DESKTOP)]
                    .map(|(window, name)| self.property(window, name));
            let (own, current) = (numbers(&own?.reply()?), numbers(&current?.reply()?));
            if let [workspace @ 0..0xffff] = own[..]
                && own != current
            {
                self.ask_manager(
                    self.root,
                    self.atoms._NET_CURRENT_DESKTOP,
                    [workspace, CURRENT_TIME, 0, 0, 0],
                )?;
            }
            return self.ask_manager(id, self.atoms._NET_ACTIVE_WINDOW, [FROM_PAGER, CURRENT_TIME, 0, 0, 0]);
        }
        self.connection.configure_window(id, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
        self.connection.set_input_focus(InputFocus::POINTER_ROOT, id, CURRENT_TIME)?;
        Ok(())
    }

    fn place(&self, id: u32, bounds: Rect, managed: bool) -> XResult<()> {
        let Rect { x, y, width, height } =
            with_margins(bounds, &self.property(id, self.atoms._GTK_FRAME_EXTENTS)?.reply()?, 1);
        if !managed {
            // The core protocol places the outer corner of the border.
            let border = i32::from(self.connection.get_geometry(id)?.reply()?.border_width);
            let place = ConfigureWindowAux::new()
                .x(x - border)
                .y(y - border)
                .width(width as u32)
                .height(height as u32);
            self.connection.configure_window(id, &place)?;
            return Ok(());
        }
        self.set_fullscreen(id, false)?;
        self.set_maximized(id, false)?;
        // Static gravity makes these the window's own coordinates and not its frame's; all four are given.
        let flags = u32::from(Gravity::STATIC) | (0b1111 << 8) | (FROM_PAGER << 12);
        self.ask_manager(
            id,
            self.atoms._NET_MOVERESIZE_WINDOW,
            [flags, x as u32, y as u32, width as u32, height as u32],
        )
    }

    fn change(&self, window: &Window, change: &WindowChange, workspace: u32) -> XResult<()> {
        let (id, bounds, managed) =
            (window.id.0 as u32, window.bounds.unwrap_or_default(), self.clients(self.has_manager()?)?.1);
        match *change {
            WindowChange::Activate => self.activate(id, managed),
            WindowChange::Move { x, y } => self.place(id, Rect { x, y, ..bounds }, managed),
            WindowChange::Resize(size) => self.place(
                id,
                Rect { width: size.width as i32, height: size.height as i32, ..bounds },
                managed,
            ),
            WindowChange::Close if !managed => {
                self.tell_window(id, self.atoms.WM_DELETE_WINDOW, CURRENT_TIME)
            }
            WindowChange::Close => {
                self.ask_manager(id, self.atoms._NET_CLOSE_WINDOW, [CURRENT_TIME, FROM_PAGER, 0, 0, 0])
            }
            WindowChange::Minimize => {
                self.ask_manager(id, self.atoms.WM_CHANGE_STATE, [ICONIC_STATE, 0, 0, 0, 0])
            }
            WindowChange::Maximize => self.set_maximized(id, true),
            WindowChange::Fullscreen => self.set_fullscreen(id, true),
            WindowChange::Restore => {
                self.set_fullscreen(id, false)?;
                self.set_maximized(id, false)?;
                if window.visible { Ok(()) } else { self.activate(id, managed) }
            }
            WindowChange::ToWorkspace(_) => {
                self.ask_manager(id, self.atoms._NET_WM_DESKTOP, [workspace, FROM_PAGER, 0, 0, 0])
            }
        }
    }
}

impl Ewmh {
    pub async fn new(x: &Arc<X11>) -> Result<Arc<Self>> {
        let socket = x.run(|x| Ok(x.text(&x.property(x.root, x.atoms.I3_SOCKET_PATH)?.reply()?))).await?;
        // The property outlives i3, and over SSH it names a path on another machine.
        let i3 = std::path::Path::new(&socket).exists().then(|| Ipc::new(socket.into()));
        Ok(Arc::new(Self { x: x.clone(), i3, pings: AtomicU32::new(1), owners: Mutex::default() }))
    }

    /// By its name, or by its number from 1.
    async fn workspace_index(&self, name: &str) -> Result<u32> {
        let asked = self.x.run(|x| {
            let count = x.property(x.root, x.atoms._NET_NUMBER_OF_DESKTOPS)?;
            Ok((x.workspace_names()?()?, numbers(&count.reply()?)))
        });
        let (mut names, count) = asked.await?;
        // There may be more names than workspaces, or fewer.
        let count = count.first().map_or(names.len(), |count| *count as usize);
        names.truncate(count);
        let numbered = || name.parse::<usize>().ok()?.checked_sub(1).filter(|i| *i < count);
        match names.iter().position(|known| known == name).or_else(numbered) {
            Some(index) => Ok(index as u32),
            None => {
                bail!(NotFound, "there is no workspace {}; there are {count}, named {names:?}", quoted(name))
            }
        }
    }
}

#[async_trait]
impl Windows for Ewmh {
    async fn list(&self) -> Result<Vec<Window>> {
        let mut windows = self.x.run(Server::windows).await?;
        let mut owners = self.owners.lock();
        for window in &mut windows {
            // The server gives a new program the ids of the last one to leave, and an old window_id must not reach it.
            let (owner, earlier) = owners.entry(window.id).or_insert((window.pid, 0));
            *earlier += u64::from(std::mem::replace(owner, window.pid) != window.pid);
            window.id.0 |= *earlier << 32;
            // i3 calls every tile maximized.
            window.maximized &= self.i3.is_none();
        }
        Ok(windows)
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        let mut workspace = 0;
        if let Some(i3) = &self.i3 {
            let command =
                async |command: &str| i3.command(&format!("[id={}] {command}", window.id.0 as u32)).await;
            match change {
                WindowChange::Maximize => return Err(i3_ipc::cannot_maximize()),
                WindowChange::Minimize => return command("move scratchpad").await,
                WindowChange::ToWorkspace(name) => return command(&i3_ipc::move_to_workspace(name)?).await,
                WindowChange::Move { .. } | WindowChange::Resize(_) => {
                    command("fullscreen disable, floating enable").await?
                }
                _ => {}
            }
        } else if let WindowChange::ToWorkspace(name) = change {
            workspace = self.workspace_index(name).await?;
        }
        let (window, change) = (window.clone(), change.clone());
        self.x.run(move |x| x.change(&window, &change, workspace).and_then(|()| x.sync())).await
    }

    async fn ping(&self, window: &Window) -> Result<bool> {
        let (id, stamp) = (window.id.0 as u32, self.pings.fetch_add(1, Ordering::Relaxed));
        let ping = self.x.server.atoms._NET_WM_PING;
        let mut events = self.x.events();
        let asked = self.x.run(move |x| {
            // The answer is sent to the root window, and so is word of a window that goes instead.
            x.listen_to(x.root, EventMask::SUBSTRUCTURE_NOTIFY)?;
            if !x.listen_to(id, EventMask::STRUCTURE_NOTIFY)? {
                return Ok(false);
            }
            let protocols = x.property(id, x.atoms.WM_PROTOCOLS)?.reply();
            let answers = protocols.is_ok_and(|protocols| numbers(&protocols).contains(&ping));
            if answers {
                x.tell_window(id, ping, stamp)?;
            }
            Ok(answers)
        });
        if !asked.await? {
            return Ok(false);
        }
        let answer = events.next(|event| match event {
            Event::ClientMessage(message) => {
                (message.data.as_data32()[..3] == [ping, stamp, id]).then_some(())
            }
            Event::DestroyNotify(gone) => (gone.window == id).then_some(()),
            _ => None,
        });
        answered("the window", answer).await.map(|()| true)
    }
}
