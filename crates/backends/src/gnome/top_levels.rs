//! Windows as the applications themselves describe them, until the Shell has loaded our extension.
//!
//! That is enough to read and operate them by element. Nothing says where they are or which is in front.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use accessibility::{Application, Object, Registry, Role, State};
use async_trait::async_trait;
use futures_util::future::join_all;
use model::{Error, Keyboard, Rect, Result, Route, Session, Window, WindowChange, WindowId, Windows, error};
use tokio::sync::OnceCell;

use super::Extension;

/// An application that takes longer is left out.
const PATIENCE: Duration = Duration::from_millis(700);
const THE_DESKTOP: [&str; 2] = ["gnome-shell", "mutter-x11-frames"];

pub struct TopLevels {
    session: Session,
    registry: OnceCell<Registry>,
    extension: Extension,
    keyboard: Arc<dyn Keyboard>,
    superseded: AtomicBool,
}

fn needs_extension() -> Error {
    error!(
        Unsupported,
        "GNOME tells where windows are, and changes them, only through the Shell extension, which is not \
         loaded; doctor says why. Elements, keys and positions in a screenshot work without it"
    )
}

async fn describe(top: Object, application: &str) -> Option<Window> {
    let (role, title, states) = tokio::try_join!(top.role(), top.name(), top.states()).ok()?;
    let is_window = matches!(role, Role::Frame | Role::Dialog | Role::Alert | Role::FileChooser)
        || (matches!(role, Role::Window | Role::Filler) && !title.is_empty());
    (is_window && states.intersects(State::Showing | State::Visible | State::Iconified)).then(|| Window {
        id: WindowId(BuildHasherDefault::<DefaultHasher>::default().hash_one(&top) >> 12),
        title,
        app_id: Some(application.to_owned()).filter(|name| !name.is_empty()),
        pid: top.application.pid,
        focused: states.contains(State::Active),
        visible: !states.contains(State::Iconified),
        ..Window::default()
    })
}

async fn windows_of(application: &Arc<Application>) -> Vec<Window> {
    let root = application.root();
    match tokio::try_join!(root.name(), root.children()) {
        Ok((name, tops)) if !THE_DESKTOP.contains(&name.as_str()) => {
            join_all(tops.into_iter().map(|top| describe(top, &name))).await.into_iter().flatten().collect()
        }
        _ => Vec::new(),
    }
}

impl TopLevels {
    pub fn new(session: &Session, extension: Extension, keyboard: Arc<dyn Keyboard>) -> Self {
        Self {
            session: session.clone(),
            registry: OnceCell::new(),
            extension,
            keyboard,
            superseded: false.into(),
        }
    }
}

impl Route for TopLevels {
    fn route(&self) -> &'static str {
        "at-spi"
    }

    fn is_connected(&self) -> bool {
        !self.superseded.load(Ordering::Relaxed) && self.registry.get().is_none_or(Registry::is_connected)
    }
}

#[async_trait]
impl Windows for TopLevels {
    async fn list(&self) -> Result<Vec<Window>> {
        let registry = self.registry.get_or_try_init(|| Registry::connect(&self.session, PATIENCE)).await?;
        let (applications, is_loaded) = tokio::join!(registry.applications(), self.extension.is_loaded());
        self.superseded.store(is_loaded, Ordering::Relaxed);
        let mut windows = join_all(applications?.iter().map(windows_of)).await.concat();
        windows.sort_by_key(|window| !window.focused);
        Ok(windows)
    }

    async fn change(&self, window: &Window, change: &WindowChange) -> Result<()> {
        if *change != WindowChange::Activate {
            return Err(needs_extension());
        }
        // On a seat with no keyboard, the focused window learns that it is so only once ours is there.
        self.keyboard.can_type(&[]).await?;
        let deadline = Instant::now() + PATIENCE;
        while !self.list().await?.iter().any(|now| now.id == window.id && now.focused) {
            if Instant::now() > deadline {
                return Err(needs_extension());
            }
            tokio::time::sleep(PATIENCE / 20).await;
        }
        Ok(())
    }

    async fn locate(&self, _window: &Window) -> Result<Rect> {
        Err(needs_extension())
    }
}
