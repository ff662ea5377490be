//! The tools, a file for each family.

mod batch;
mod clipboard;
mod desktops;
mod drag;
mod elements;
mod health;
mod journal;
mod keyboard;
mod launch;
mod listen;
mod notice;
mod pointer;
mod record;
mod screenshot;
mod search;
mod secret;
mod shell;
mod trees;
mod value;
mod waiting;
mod windows;

pub use batch::{Batch, Input, require_expected};
pub use desktops::{Desktop, DesktopAction};
pub use listen::SPEECH_PROGRAM;

pub use secret::Asking;

use crate::Definition;

pub static TOOLS: [Definition; 35] = [
    Definition::of::<health::Doctor>(),
    Definition::of::<health::SetupAccessibility>(),
    Definition::of::<health::SetupWindowTargeting>(),
    Definition::of::<trees::ListApps>(),
    Definition::of::<windows::ListWindows>(),
    Definition::of::<windows::FocusedWindow>(),
    Definition::of::<trees::GetAppState>(),
    Definition::of::<trees::GetTreePage>(),
    Definition::of::<screenshot::Screenshot>(),
    Definition::of::<pointer::Click>(),
    Definition::of::<drag::Drag>(),
    Definition::of::<pointer::Scroll>(),
    Definition::of::<keyboard::PressKey>(),
    Definition::of::<keyboard::TypeText>(),
    Definition::of::<elements::PerformAction>(),
    Definition::of::<value::SetValue>(),
    Definition::of::<windows::ActivateWindow>(),
    Definition::of::<windows::MoveWindow>(),
    Definition::of::<windows::ResizeWindow>(),
    Definition::of::<windows::ManageWindow>(),
    Definition::of::<pointer::Pointer>(),
    Definition::of::<search::Find>(),
    Definition::of::<search::ReadText>(),
    Definition::of::<waiting::WaitFor>(),
    Definition::of::<batch::DoSteps>(),
    Definition::of::<launch::LaunchApp>(),
    Definition::of::<clipboard::ClipboardRead>(),
    Definition::of::<clipboard::ClipboardWrite>(),
    Definition::of::<desktops::Desktop>(),
    Definition::of::<journal::Journal>(),
    Definition::of::<secret::RequestSecret>(),
    Definition::of::<shell::RunShell>(),
    Definition::of::<notice::CompleteInteraction>(),
    Definition::of::<record::Record>(),
    Definition::of::<listen::Listen>(),
];

/// What a file of tools needs to define one.
mod prelude {
    pub use model::{Result, bail, error, quoted};
    pub use schemars::JsonSchema;
    pub use serde::Deserialize;
    pub use serde_json::{Value, json};

    pub use crate::call::{Call, route};
    pub use crate::catalog::Tool;
    pub use crate::target::{Element, ElementTarget, PointTarget, WindowTarget};
    pub use crate::wait::{millis, poll, until};
    pub use crate::{Effect, Reply};
}
