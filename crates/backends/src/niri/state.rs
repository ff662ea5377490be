//! niri's account of its windows. It places floating ones, and gives tiles only a size and an order.

use std::cmp::Reverse;
use std::collections::HashMap;

use model::{Rect, Result, Size, Window, WindowId, error, quoted};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Client {
    id: u64,
    title: Option<String>,
    app_id: Option<String>,
    pid: Option<u32>,
    workspace_id: Option<u64>,
    is_focused: bool,
    pub is_floating: bool,
    focus_timestamp: Option<Timestamp>,
    /// Absent before niri 25.08.
    layout: Option<Layout>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Timestamp {
    secs: u64,
    nanos: u32,
}

#[derive(Deserialize)]
struct Layout {
    /// Column and row.
    pos_in_scrolling_layout: Option<(usize, usize)>,
    tile_size: (f64, f64),
    window_size: (u32, u32),
    tile_pos_in_workspace_view: Option<(f64, f64)>,
    window_offset_in_tile: (f64, f64),
}

#[derive(Deserialize)]
pub struct Workspace {
    id: u64,
    idx: u8,
    name: Option<String>,
    output: Option<String>,
    is_active: bool,
}

#[derive(Deserialize)]
pub struct Output {
    logical: Option<Rect>,
}

pub struct State {
    pub clients: Vec<Client>,
    pub workspaces: Vec<Workspace>,
    pub outputs: HashMap<String, Output>,
}

impl State {
    pub fn client(&self, id: WindowId) -> Option<&Client> {
        self.clients.iter().find(|client| client.id == id.0)
    }

    fn workspace(&self, client: &Client) -> Option<&Workspace> {
        self.workspaces.iter().find(|workspace| Some(workspace.id) == client.workspace_id)
    }

    /// By its name, or else by its number on the window's monitor.
    pub fn workspace_called(&self, name: &str, client: &Client) -> Result<u64> {
        let output = self.workspace(client).map(|workspace| &workspace.output);
        let named = self
            .workspaces
            .iter()
            .find(|it| it.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name)));
        let numbered =
            || self.workspaces.iter().find(|it| Some(&it.output) == output && name.parse() == Ok(it.idx));
        named.or_else(numbered).map(|workspace| workspace.id).ok_or_else(|| {
            error!(
                NotFound,
                "there is no workspace {}; niri has those in use and one empty one",
                quoted(name)
            )
        })
    }

    fn monitor(&self, client: &Client) -> Option<Rect> {
        self.outputs.get(self.workspace(client)?.output.as_ref()?)?.logical
    }

    /// Topmost first: floating windows are over tiles, unless the focused tile is fullscreen.
    pub fn windows(&self) -> Vec<Window> {
        let mut all: Vec<_> = self.clients.iter().map(|client| (client, self.window(client))).collect();
        all.sort_by_key(|(client, window)| {
            Reverse((
                window.fullscreen && window.focused,
                client.is_floating,
                window.focused,
                client.focus_timestamp,
            ))
        });
        all.into_iter().map(|(_, window)| window).collect()
    }

    pub fn window(&self, client: &Client) -> Window {
        let (workspace, monitor, layout) =
            (self.workspace(client), self.monitor(client), client.layout.as_ref());
        let size = layout.map(|layout| Size { width: layout.window_size.0, height: layout.window_size.1 });
        let bounds = layout.zip(monitor).and_then(|(layout, monitor)| {
            let ((x, y), (dx, dy)) = (layout.tile_pos_in_workspace_view?, layout.window_offset_in_tile);
            let (width, height) = (layout.window_size.0 as i32, layout.window_size.1 as i32);
            Some(
                Rect::new((x + dx).round() as i32, (y + dy).round() as i32, width, height)
                    .shifted(monitor.x, monitor.y),
            )
        });
        // niri does not tell the state, but only a fullscreen tile is as large as its monitor.
        let fills = |(layout, monitor): (&Layout, Rect)| {
            (layout.tile_size.0 - f64::from(monitor.width)).abs() < 1.0
                && (layout.tile_size.1 - f64::from(monitor.height)).abs() < 1.0
        };
        Window {
            id: WindowId(client.id),
            title: client.title.clone().unwrap_or_default(),
            app_id: client.app_id.clone(),
            pid: client.pid,
            focused: client.is_focused,
            bounds,
            size,
            visible: workspace.is_some_and(|workspace| workspace.is_active),
            fullscreen: !client.is_floating && layout.zip(monitor).is_some_and(fills),
            workspace: workspace.map(|it| it.name.clone().unwrap_or_else(|| it.idx.to_string())),
            ..Window::default()
        }
    }

    /// Holds a tile whose column is centred, and no neighbour of its size, whatever the gaps and panels.
    pub fn around_centred(&self, client: &Client) -> Option<Rect> {
        let (layout, monitor) = (client.layout.as_ref()?, self.monitor(client)?);
        let ((column, row), (width, height)) = (layout.pos_in_scrolling_layout?, layout.tile_size);
        let beside = self.clients.iter().filter(|other| other.workspace_id == client.workspace_id);
        let tiles: Vec<_> = beside
            .filter_map(|other| other.layout.as_ref())
            .filter_map(|other| {
                Some((other.pos_in_scrolling_layout.filter(|at| at.0 == column)?.1, other.tile_size.1))
            })
            .collect();
        let height_of = |rows: std::ops::Range<usize>| -> f64 {
            tiles.iter().filter(|(row, _)| rows.contains(row)).map(|(_, height)| height).sum()
        };
        let spare = f64::from(monitor.height) - height_of(0..usize::MAX);
        // The tiles of a tabbed column are all in one place.
        let (top, span) =
            if spare < 0.0 { (0.0, monitor.height.into()) } else { (height_of(0..row), height + spare) };
        let left = f64::from(monitor.width) / 2.0 - width;
        let around = Rect::new(left as i32, top as i32, (width * 2.0) as i32, span.ceil() as i32);
        around.shifted(monitor.x, monitor.y).intersection(monitor)
    }
}
