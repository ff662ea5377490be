//! Listing and arranging windows.

use std::time::Duration;

use model::{Rect, Size, Window, WindowChange};

use super::prelude::*;
use crate::target::details;

/// How long the compositor and the application have to carry out a change.
const CHANGING: Duration = Duration::from_millis(1500);

/// The open windows, topmost first.
#[derive(Deserialize, JsonSchema)]
pub struct ListWindows {}

impl Tool for ListWindows {
    const NAME: &str = "list_windows";
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let settled = call.settle().await?.settled;
        let all = call.windows().await?;
        Ok(Reply::ok()
            .with("windows", all.iter().map(|window| details(window, &all)).collect::<Value>())
            .with_some("settled", settled))
    }
}

/// The window that keys would go to.
#[derive(Deserialize, JsonSchema)]
pub struct FocusedWindow {}

impl Tool for FocusedWindow {
    const NAME: &str = "focused_window";
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let settled = call.settle().await?.settled;
        let all = call.windows().await?;
        Ok(Reply::ok()
            .with("window", all.iter().find(|window| window.focused).map(|window| details(window, &all)))
            .with_some("settled", settled))
    }
}

/// Show, raise and focus a window.
#[derive(Deserialize, JsonSchema)]
pub struct ActivateWindow {
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for ActivateWindow {
    const NAME: &str = "activate_window";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        self.window.require()
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let window = self.window.resolve(call).await?;
        call.aim_at(&window);
        call.yield_to_person().await?;
        call.all_sent();
        call.activate(&window).await?;
        report(call, &window, true).await
    }
}

/// Move a window; a tiled one floats.
#[derive(Deserialize, JsonSchema)]
pub struct MoveWindow {
    /// Of its content's corner.
    #[schemars(range(min = -32768, max = 32767))]
    x: i32,
    #[schemars(range(min = -32768, max = 32767))]
    y: i32,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for MoveWindow {
    const NAME: &str = "move_window";
    const EFFECT: Effect = Effect::Acts;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let (window, monitors) = (self.window.resolve(call).await?, call.monitors().await?);
        let moved = Rect { x: self.x, y: self.y, ..window.bounds.unwrap_or(Rect::new(0, 0, 1, 1)) };
        if monitors.iter().all(|(_, bounds)| bounds.intersection(moved).is_none()) {
            bail!(
                InvalidArgument,
                "at {} the window would be on no monitor; the desktop is {}",
                moved.corner(),
                monitors.desktop()
            );
        }
        let (x, y) = monitors.to_compositor(moved.corner()).pixel();
        place(call, &window, WindowChange::Move { x, y }, |bounds| bounds.corner() == moved.corner()).await
    }
}

/// Resize a window; a tiled one floats.
#[derive(Deserialize, JsonSchema)]
pub struct ResizeWindow {
    #[schemars(range(min = 1, max = 16384))]
    width: u32,
    #[schemars(range(min = 1, max = 16384))]
    height: u32,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for ResizeWindow {
    const NAME: &str = "resize_window";
    const EFFECT: Effect = Effect::Acts;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let size = Size { width: self.width, height: self.height };
        place(call, &self.window.resolve(call).await?, WindowChange::Resize(size), |bounds| {
            bounds.size() == size
        })
        .await
    }
}

async fn place(
    call: &Call,
    window: &Window,
    change: WindowChange,
    is_there: impl Fn(Rect) -> bool,
) -> Result<Reply> {
    call.aim_at(window);
    let mut now = window.clone();
    // Floating a window may change its decorations, and with them where its content lands.
    for _ in 0..2 {
        call.change_window(window, &change).await?;
        call.all_sent();
        // The application has the last word on its size, so the compositor's first answer may not stand.
        call.settle().await?;
        now = call.window(window.id).await?;
        if now.bounds.is_none_or(&is_there) {
            return report(call, &now, now.bounds.is_some()).await;
        }
    }
    if now.bounds == window.bounds {
        bail!(
            NotApplied,
            "the window stayed {}; it or the window manager does not allow that",
            now.bounds.unwrap_or_default()
        );
    }
    Ok(report(call, &now, false)
        .await?
        .with("note", "the window has limits of its own, and got the nearest that they allow"))
}

async fn report(call: &Call, window: &Window, verified: bool) -> Result<Reply> {
    let all = call.windows().await?;
    let now = all.iter().find(|now| now.id == window.id).map(|now| details(now, &all));
    Ok(Reply::acted(route(&call.capabilities.windows)?.route(), verified).with_some("window", now))
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Management {
    Close,
    Minimize,
    Maximize,
    Restore,
    Fullscreen,
    Move,
}

/// Close, minimize, maximize, restore or fullscreen a window, or move it to a workspace.
#[derive(Deserialize, JsonSchema)]
pub struct ManageWindow {
    action: Management,
    /// Name or number, for move.
    #[schemars(length(min = 1, max = 200))]
    workspace: Option<String>,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Tool for ManageWindow {
    const NAME: &str = "manage_window";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        if (self.action == Management::Move) != self.workspace.is_some() {
            bail!(InvalidArgument, "the action move needs a workspace, and no other action takes one");
        }
        Ok(())
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let window = self.window.resolve(call).await?;
        let workspace = self.workspace.clone().unwrap_or_default();
        let change = match self.action {
            Management::Close => WindowChange::Close,
            Management::Minimize => WindowChange::Minimize,
            Management::Maximize => WindowChange::Maximize,
            Management::Restore => WindowChange::Restore,
            Management::Fullscreen => WindowChange::Fullscreen,
            Management::Move => WindowChange::ToWorkspace(workspace.clone()),
        };
        call.aim_at(&window);
        let before = call.windows().await?;
        call.change_window(&window, &change).await?;
        call.all_sent();

        let is_done = |now: &Window| match self.action {
            Management::Close => false,
            Management::Minimize => !now.visible,
            Management::Maximize => now.maximized,
            Management::Restore => now.visible && !now.maximized && !now.fullscreen,
            Management::Fullscreen => now.fullscreen,
            Management::Move => {
                now.workspace != window.workspace || now.workspace.as_ref() == Some(&workspace)
            }
        };
        let outcome = poll(CHANGING, async || {
            let all = call.windows().await?;
            let asks = all
                .iter()
                .any(|other| other.pid == window.pid && before.iter().all(|old| old.id != other.id));
            Ok(match all.iter().find(|now| now.id == window.id) {
                None => Some(self.action == Management::Close),
                Some(now) => is_done(now).then_some(true).or(asks.then_some(false)),
            })
        });
        match outcome.await? {
            Some(verified) => report(call, &window, verified).await,
            None if self.action == Management::Close => {
                bail!(NotApplied, "the window is still open; it may be asking a question")
            }
            None => bail!(NotApplied, "the window manager left the window as it was"),
        }
    }
}
