//! niri's windows, by its JSON IPC.

mod state;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
use model::{Context, Rect, Result, Route, Window, WindowChange, Windows, bail, error};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::request_socket::RequestSocket;
use state::{Client, State};

pub struct Niri(pub RequestSocket);

fn client_of<'a>(state: &'a State, window: &Window) -> Result<&'a Client> {
    state.client(window.id).ok_or_else(|| error!(NotFound, "window {} has closed", window.id))
}

impl Niri {
    async fn request(&self, request: Value) -> Result<Value> {
        let reply: Result<Value, String> = self.0.ask_line(&request.to_string()).await?;
        reply.map_err(|reason| error!(NotApplied, "niri refused: {reason}"))
    }

    async fn query<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let reply = self.request(name.into()).await?;
        T::deserialize(&reply[name]).context("reading niri's reply")
    }

    async fn act(&self, action: &str, arguments: Value) -> Result<()> {
        self.request(json!({"Action": {action: arguments}})).await.map(drop)
    }

    async fn state(&self) -> Result<State> {
        let (clients, workspaces, outputs) =
            tokio::try_join!(self.query("Windows"), self.query("Workspaces"), self.query("Outputs"))?;
        Ok(State { clients, workspaces, outputs })
    }

    /// Floats the window, since a tile has no place of its own, and returns its bounds.
    async fn float(&self, window: &Window) -> Result<Rect> {
        self.act("MoveWindowToFloating", json!({"id": window.id})).await?;
        let state = self.state().await?;
        let bounds = state.window(client_of(&state, window)?).bounds;
        bounds.ok_or_else(|| error!(Unsupported, "placing a window needs niri 25.08 or later"))
    }
}

impl Route for Niri {
    fn route(&self) -> &'static str {
        "niri-ipc"
    }

    fn is_connected(&self) -> bool {
        self.0.is_connected()
    }
}

#[async_trait]
impl Windows for Niri {
    async fn list(&self) -> Result<Vec<Window>> {
        Ok(self.state().await?.windows())
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        let id = window.id;
        match change {
            WindowChange::Activate => self.act("FocusWindow", json!({"id": id})).await,
            WindowChange::Close => self.act("CloseWindow", json!({"id": id})).await,
            WindowChange::Fullscreen | WindowChange::Restore => {
                // The action toggles.
                if window.fullscreen == (*change == WindowChange::Fullscreen) {
                    return Ok(());
                }
                self.act("FullscreenWindow", json!({"id": id})).await
            }
            WindowChange::Move { x, y } => {
                // By a difference, since niri's fixed positions start at the panels.
                let now = self.float(window).await?;
                let (x, y) = (json!({"AdjustFixed": x - now.x}), json!({"AdjustFixed": y - now.y}));
                self.act("MoveFloatingWindow", json!({"id": id, "x": x, "y": y})).await
            }
            WindowChange::Resize(size) => {
                self.float(window).await?;
                self.act("SetWindowWidth", json!({"id": id, "change": {"SetFixed": size.width}})).await?;
                self.act("SetWindowHeight", json!({"id": id, "change": {"SetFixed": size.height}})).await
            }
            WindowChange::ToWorkspace(name) => {
                let state = self.state().await?;
                let reference = json!({"Id": state.workspace_called(name, client_of(&state, window)?)?});
                self.act(
                    "MoveWindowToWorkspace",
                    json!({"window_id": id, "reference": reference, "focus": false}),
                )
                .await
            }
            WindowChange::Minimize => {
                bail!(Unsupported, "niri does not minimize; move the window to a workspace")
            }
            WindowChange::Maximize => Err(crate::i3_ipc::cannot_maximize()),
        }
    }

    async fn locate(&self, window: &Window) -> Result<Rect> {
        let state = self.state().await?;
        let Some(around) = state.around_centred(client_of(&state, window)?) else {
            bail!(Unsupported, "finding a window needs niri 25.08 or later; click by position");
        };
        self.act("CenterWindow", json!({"id": window.id})).await?;
        Ok(around)
    }
}
