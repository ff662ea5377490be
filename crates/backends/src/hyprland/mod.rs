//! Hyprland's windows, and keys to one that lacks the focus, by its IPC.

mod dispatch;
mod state;

use std::sync::Arc;

use async_trait::async_trait;
use model::{Keyboard, Keycode, Keysym, Result, Route, Window, WindowChange, Windows, bail, error};

use crate::layout::XKB_OFFSET;
use crate::request_socket::RequestSocket;
use crate::wayland::VirtualKeyboard;
pub use dispatch::Dialect;
use dispatch::{Dispatch, Workspace};
use state::{Client, State};

pub struct Hyprland {
    socket: RequestSocket,
    dialect: Dialect,
    /// Lends its keymap to the keys that go to a window in the background.
    keyboard: Option<Arc<VirtualKeyboard>>,
}

fn client_of<'a>(state: &'a State, window: &Window) -> Result<&'a Client> {
    state.client(window.id).ok_or_else(|| error!(NotFound, "window {} has closed", window.id))
}

impl Hyprland {
    pub async fn new(socket: RequestSocket, keyboard: Option<Arc<VirtualKeyboard>>) -> Result<Self> {
        let dialect = Dialect::of(&socket).await?;
        Ok(Self { socket, dialect, keyboard })
    }

    async fn state(&self) -> Result<State> {
        State::parse(&self.socket.ask(state::REQUEST).await?)
    }

    /// As one batch, so that nothing comes between them.
    async fn dispatch(&self, client: &Client, steps: &[Dispatch]) -> Result<()> {
        if steps.is_empty() {
            return Ok(());
        }
        let requests: Vec<_> =
            steps.iter().map(|step| step.request(self.dialect, client.address())).collect();
        let reply = self.socket.ask(&format!("[[BATCH]]{}", requests.join(";"))).await?;
        match reply.lines().find(|line| !matches!(line.trim(), "" | "ok")) {
            Some(reason) => bail!(NotApplied, "Hyprland refused: {reason}"),
            None => Ok(()),
        }
    }
}

impl Route for Hyprland {
    fn route(&self) -> &'static str {
        "hyprland-ipc"
    }

    fn is_connected(&self) -> bool {
        self.socket.is_connected()
    }
}

#[async_trait]
impl Windows for Hyprland {
    async fn list(&self) -> Result<Vec<Window>> {
        Ok(self.state().await?.windows())
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        use Dispatch::*;
        let state = self.state().await?;
        let client = client_of(&state, window)?;
        let mut steps = Vec::new();
        let is_put_away =
            matches!(change, WindowChange::Close | WindowChange::Minimize | WindowChange::ToWorkspace(_));
        if client.is_minimized() && !is_put_away {
            steps.push(SendTo(Workspace::named(state.current_workspace())?));
        }
        // Older versions toggle when asked for the mode that a window has.
        let mode = |mode| if client.fullscreen == mode { vec![] } else { vec![Focus, Fullscreen(mode)] };
        let placed =
            |place| mode(0).into_iter().chain((!client.floating).then_some(Float)).chain([place]).collect();
        steps.extend(match change {
            WindowChange::Activate => vec![Focus, Raise],
            &WindowChange::Move { x, y } => placed(Move(x, y)),
            &WindowChange::Resize(size) => {
                // Hyprland resizes about the centre.
                let corner = window.bounds.map(|bounds| Move(bounds.x, bounds.y));
                Vec::into_iter(placed(Resize(size))).chain(corner).collect()
            }
            WindowChange::Close => vec![Close],
            WindowChange::Minimize => vec![SendTo(Workspace::minimized())],
            WindowChange::Maximize => mode(1),
            WindowChange::Fullscreen => mode(2),
            WindowChange::Restore => mode(0),
            WindowChange::ToWorkspace(name) => vec![SendTo(Workspace::named(name)?)],
        });
        self.dispatch(client, &steps).await
    }

    /// Keys for one X11 window would go to another that has the focus.
    fn can_type_into(&self, window: &Window) -> bool {
        self.keyboard.is_some() && !window.x11
    }

    async fn type_into(&self, window: &Window, symbols: &[Keysym]) -> Result<usize> {
        const LEFT_SHIFT: Keycode = Keycode(42);
        let Some(keyboard) = self.keyboard.as_ref().filter(|_| !window.x11) else {
            bail!(Unsupported, "window {} takes keys only with the focus; leave out background", window.id);
        };
        let state = self.state().await?;
        let client = client_of(&state, window)?;
        let strokes = keyboard.prepare(symbols).await?;
        keyboard.become_current().await?;
        for stroke in &strokes {
            // Our keymap's only other level key is AltGr.
            let names: Vec<_> =
                stroke.holding.iter().map(|key| if *key == LEFT_SHIFT { "SHIFT" } else { "MOD5" }).collect();
            let key =
                |down| Dispatch::Key { modifiers: names.join(" "), code: stroke.key.0 + XKB_OFFSET, down };
            self.dispatch(client, &[key(true), key(false)]).await?;
        }
        Ok(strokes.len())
    }
}
