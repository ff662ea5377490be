//! Sway's windows, from its IPC tree.

use async_trait::async_trait;
use model::{Rect, Result, Window, WindowChange, WindowId, Windows, error};
use serde::Deserialize;

use crate::i3_ipc::{self, Ipc};

const SCRATCHPAD: &str = "__i3_scratch";

pub struct Sway(pub Ipc);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    /// Takes in the borders, but not the title bar.
    rect: Rect,
    window_rect: Rect,
    deco_rect: Rect,
    focused: bool,
    fullscreen_mode: u8,
    /// Only windows have these two.
    shell: Option<String>,
    visible: Option<bool>,
    pid: Option<i64>,
    app_id: Option<String>,
    foreign_toplevel_identifier: Option<String>,
    window_properties: Option<X11Properties>,
    nodes: Vec<Node>,
    /// Bottom first.
    floating_nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct X11Properties {
    class: Option<String>,
}

/// Bottom first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Tiled,
    Floating,
    Fullscreen,
    /// Sway shows no floating window over a fullscreen one, but its dialogs.
    OverFullscreen,
}

impl Node {
    fn collect(&self, workspace: Option<&str>, layer: Layer, found: &mut Vec<(Layer, Window)>) {
        let is_workspace = self.kind == "workspace";
        let workspace = if is_workspace { self.name.as_deref() } else { workspace };
        let layer = if self.fullscreen_mode != 0 && !is_workspace { Layer::Fullscreen } else { layer };
        if self.shell.is_some() {
            found.push((layer, self.window(workspace)));
        }
        let first = found.len();
        self.nodes.iter().for_each(|node| node.collect(workspace, layer, found));
        self.floating_nodes.iter().for_each(|node| node.collect(workspace, Layer::Floating, found));
        if is_workspace && found[first..].iter().any(|(layer, _)| *layer == Layer::Fullscreen) {
            for (layer, _) in found[first..].iter_mut().filter(|(layer, _)| *layer == Layer::Floating) {
                *layer = Layer::OverFullscreen;
            }
        }
    }

    fn window(&self, workspace: Option<&str>) -> Window {
        let wm_class = self.window_properties.as_ref().and_then(|properties| properties.class.clone());
        let Rect { x, y, width, height } = self.rect;
        let title_bar = self.deco_rect.height;
        // Older versions count a top border that a title bar or the screen's edge has replaced.
        let top_border = if title_bar > 0 {
            0
        } else {
            self.window_rect.y.min(height.saturating_sub(self.window_rect.height)).max(0)
        };
        Window {
            id: WindowId(self.id),
            title: self.name.clone().unwrap_or_default(),
            app_id: self.app_id.clone().or_else(|| wm_class.clone()).filter(|id| !id.is_empty()),
            wm_class,
            pid: self.pid.and_then(|pid| u32::try_from(pid).ok()).filter(|pid| *pid != 0),
            focused: self.focused,
            bounds: Some(Rect { y: top_border, ..self.window_rect }.shifted(x, y)),
            decorated: Some(Rect::new(
                x,
                y.saturating_sub(title_bar),
                width,
                height.saturating_add(title_bar),
            )),
            visible: self.visible.unwrap_or(false),
            maximized: false,
            fullscreen: self.fullscreen_mode != 0,
            workspace: workspace.filter(|name| *name != SCRATCHPAD).map(String::from),
            x11: self.shell.as_deref() == Some("xwayland"),
            identifier: self.foreign_toplevel_identifier.clone(),
            ..Window::default()
        }
    }
}

impl Sway {
    async fn command(&self, window: &Window, command: &str) -> Result<()> {
        self.0.command(&format!("[con_id={}] {command}", window.id)).await
    }

    /// Floats the window, since a tile has no place of its own, and gives its content these bounds.
    async fn place(&self, window: &Window, bounds: Rect) -> Result<()> {
        self.command(window, "fullscreen disable, floating enable").await?;
        let floating = self.list().await?.into_iter().find(|listed| listed.id == window.id);
        let (inner, outer) = floating
            .and_then(|window| window.bounds.zip(window.decorated))
            .ok_or_else(|| error!(NotFound, "window {} has closed", window.id))?;
        let (width, height) =
            (bounds.width + outer.width - inner.width, bounds.height + outer.height - inner.height);
        let (x, y) = (bounds.x + outer.x - inner.x, bounds.y + outer.y - inner.y);
        self.command(window, &format!("resize set {width} px {height} px, move absolute position {x} {y}"))
            .await
    }
}

crate::route::route!(Sway, "sway-ipc", 0);

#[async_trait]
impl Windows for Sway {
    async fn list(&self) -> Result<Vec<Window>> {
        let mut found = Vec::new();
        self.0.tree::<Node>().await?.collect(None, Layer::Tiled, &mut found);
        found.sort_by_key(|(layer, _)| *layer);
        Ok(found.into_iter().rev().map(|(_, window)| window).collect())
    }

    /// Sway gives applications 200 ms to answer a change, and one change may wait behind another.
    fn lists_ahead_by(&self) -> std::time::Duration {
        std::time::Duration::from_millis(420)
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        let bounds = window.bounds.unwrap_or_default();
        let command = match change {
            &WindowChange::Move { x, y } => return self.place(window, Rect { x, y, ..bounds }).await,
            WindowChange::Resize(size) => {
                let resized = Rect { width: size.width as i32, height: size.height as i32, ..bounds };
                return self.place(window, resized).await;
            }
            WindowChange::Maximize => return Err(i3_ipc::cannot_maximize()),
            WindowChange::ToWorkspace(name) => &i3_ipc::move_to_workspace(name)?,
            WindowChange::Activate => "focus",
            WindowChange::Close => "kill",
            WindowChange::Minimize => "move scratchpad",
            WindowChange::Fullscreen => "fullscreen enable",
            WindowChange::Restore if window.workspace.is_none() => "scratchpad show",
            WindowChange::Restore => "fullscreen disable",
        };
        self.command(window, command).await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_damaged_tree_is_read_or_refused() {
        let rect = json!({"x": 2, "y": 27, "width": 600, "height": 400});
        let window = json!({"id": 5, "name": "a", "shell": "xdg_shell", "pid": 7, "fullscreen_mode": 0,
                            "rect": rect, "window_rect": rect, "deco_rect": rect});
        let workspace =
            json!({"type": "workspace", "name": "1", "nodes": [window], "floating_nodes": [window]});
        for tree in mutations::of_json(workspace).filter_map(|tree| Node::deserialize(tree).ok()) {
            let mut found = Vec::new();
            tree.collect(None, Layer::Tiled, &mut found);
            assert!(found.iter().all(|(_, window)| window.bounds.is_some() && window.pid != Some(0)));
        }
    }
}
