//! Windows through `data/gnome-extension`, since the Shell shows them to no other program.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use model::{Result, Route, Window, WindowChange, Windows};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::bus::{Messages, Object};
use crate::scripted;

pub struct Extension {
    object: Object,
    /// The Shell unloads extensions when it locks the screen, and the person can at any time.
    unloaded: AtomicBool,
}

impl Extension {
    /// `shell` is any object of the Shell's.
    pub fn of(shell: &Object) -> Self {
        Self {
            object: shell.at("/invalid/ComputerUse", "invalid.ComputerUse.Shell1"),
            unloaded: false.into(),
        }
    }

    pub async fn is_loaded(&self) -> bool {
        self.ask::<Value>(json!({ "action": "seat" })).await.is_ok()
    }

    /// An item for each press of the halt shortcut.
    pub async fn halts(&self) -> Result<Messages> {
        self.object.signals("Halt").await
    }

    pub async fn ask<T: DeserializeOwned>(&self, order: Value) -> Result<T> {
        let answer = self.object.call::<String>("Ask", &order.to_string()).await;
        let is_absent = answer.as_ref().is_err_and(|error| error.code != model::Code::Timeout);
        self.unloaded.store(is_absent, Ordering::Relaxed);
        scripted::answer(&answer?)
    }
}

impl Route for Extension {
    fn route(&self) -> &'static str {
        "gnome-shell-extension"
    }

    fn is_connected(&self) -> bool {
        !self.unloaded.load(Ordering::Relaxed)
    }
}

#[async_trait]
impl Windows for Extension {
    async fn list(&self) -> Result<Vec<Window>> {
        self.ask(json!({ "action": "list" })).await.map(scripted::windows)
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        self.ask(scripted::order(window, change)).await
    }
}
