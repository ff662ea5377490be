//! The socket on which Selkies' labwc tells the process, place and order of each window. It only reads and
//! gives no ids, so those and all changes come from the foreign toplevels.

use std::sync::Arc;

use async_trait::async_trait;
use model::{Rect, Result, Route, Window, WindowChange, Windows};
use serde::Deserialize;

use crate::request_socket::RequestSocket;

pub struct Labwc {
    pub socket: RequestSocket,
    pub toplevels: Arc<dyn Windows>,
}

#[derive(Deserialize)]
struct View {
    pid: i64,
    #[serde(flatten)]
    bounds: Rect,
    title: String,
    app_id: String,
    minimized: bool,
    focused: bool,
}

/// The socket drops control characters and all that is not ASCII, and cuts long texts.
fn is_rendering_of(rendered: &str, text: &str) -> bool {
    const CUT_AFTER: usize = 250;
    let kept =
        |text: &str| -> String { text.chars().filter(|c| (' '..='~').contains(c)).take(CUT_AFTER).collect() };
    kept(rendered) == kept(text)
}

impl View {
    fn could_be(&self, window: &Window) -> bool {
        is_rendering_of(&self.title, &window.title)
            && is_rendering_of(&self.app_id, window.app_id.as_deref().unwrap_or_default())
            && (self.focused && !self.minimized, self.minimized) == (window.focused, !window.visible)
    }
}

impl Route for Labwc {
    fn route(&self) -> &'static str {
        "labwc-socket"
    }

    fn is_connected(&self) -> bool {
        self.socket.is_connected() && self.toplevels.is_connected()
    }
}

#[async_trait]
impl Windows for Labwc {
    async fn list(&self) -> Result<Vec<Window>> {
        // Topmost first.
        let views: Vec<View> = self.socket.ask_line("GET_WINDOWS").await?;
        let mut windows = self.toplevels.list().await?;
        let depth = |window: &Window| views.iter().position(|view| view.could_be(window));
        windows.sort_by_key(depth);
        for window in &mut windows {
            // Twins stay without a place until one of them has the focus.
            if let [view] = views.iter().filter(|view| view.could_be(window)).collect::<Vec<_>>()[..] {
                window.pid = u32::try_from(view.pid).ok().filter(|pid| *pid != 0);
                window.bounds = Some(view.bounds);
            }
        }
        Ok(windows)
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        self.toplevels.change(window, change).await
    }

    async fn locate(&self, window: &Window) -> Result<Rect> {
        self.toplevels.locate(window).await
    }
}
