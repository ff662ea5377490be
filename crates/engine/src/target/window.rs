//! Naming a window.

use std::path::{Path, PathBuf};

use model::{Code, Error, Phrase, Result, Window, WindowId, bail, error, letters, program_name, shortened};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::terminal::Terminal;
use crate::call::Call;
use crate::wait::retry;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WindowTarget {
    /// From list_windows.
    pub window_id: Option<u64>,
    /// The process that owns the window.
    pub pid: Option<u32>,
    /// The application's id, or the part of it after the last dot.
    #[schemars(length(min = 1, max = 1000))]
    pub app_id: Option<String>,
    /// The X11 class, or else the application's id.
    #[schemars(length(min = 1, max = 1000))]
    pub wm_class: Option<String>,
    /// The exact title, or else whole words or a part of it, in any letter case.
    #[schemars(length(min = 1, max = 1000))]
    pub title: Option<String>,
    /// The same as title.
    #[schemars(length(min = 1, max = 1000))]
    pub window_title: Option<String>,
    /// The terminal on this device, such as /dev/pts/3.
    #[schemars(length(min = 1, max = 1000))]
    pub tty: Option<String>,
    /// The terminal that this process runs in.
    pub terminal_pid: Option<u32>,
    /// The terminal that runs this command in the foreground.
    #[schemars(length(min = 1, max = 1000))]
    pub terminal_command: Option<String>,
    /// The terminal that works in this folder: the whole path, or its end.
    #[schemars(length(min = 1, max = 4096))]
    pub terminal_cwd: Option<String>,
}

pub fn brief(window: &Window) -> Value {
    json!({ "window_id": window.id, "title": shortened(&window.title, 200) })
}

pub fn details(window: &Window, all: &[Window]) -> Value {
    let mut facts = json!({
        "window_id": window.id,
        "title": shortened(&window.title, 500),
        "app_id": window.app_id.as_deref().map(program_name),
        "pid": window.pid,
        "focused": window.focused,
        "bounds": window.bounds,
        "visible": window.visible,
    });
    let optional = [
        ("wm_class", window.wm_class.clone().map(Value::from)),
        ("workspace", window.workspace.clone().map(Value::from)),
        ("maximized", window.maximized.then_some(true.into())),
        ("fullscreen", window.fullscreen.then_some(true.into())),
        ("denied", window.denied.then_some(true.into())),
        ("terminal", Terminal::of(window, all).filter(|_| !window.denied).map(|terminal| terminal.facts())),
    ];
    for (key, value) in optional {
        if let Some(value) = value {
            facts[key] = value;
        }
    }
    facts
}

/// Whether `name` is that id or program, exactly or as people write it: `org.gnome.TextEditor`, `TextEditor`
/// or `text editor`.
pub fn means(name: &str, id: &str) -> bool {
    fn bare(id: &str) -> &str {
        id.strip_suffix(".desktop").unwrap_or(id)
    }
    let (name, id) = (letters(bare(name)), bare(program_name(id)));
    let mut ends = std::iter::once(id).chain(id.match_indices('.').map(|(dot, _)| &id[dot + 1..]));
    !name.is_empty() && ends.any(|end| letters(end) == name)
}

pub fn is_named(window: &Window, name: &str) -> bool {
    [&window.app_id, &window.wm_class].into_iter().flatten().any(|id| means(name, id))
}

impl WindowTarget {
    pub fn of(window: &Window) -> Self {
        Self { window_id: Some(window.id.0), ..Self::default() }
    }

    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Whether it names an application, and so may stand for any of its windows.
    pub fn is_application(&self) -> bool {
        self.is_given() && !Self { pid: None, app_id: None, wm_class: None, ..self.clone() }.is_given()
    }

    fn names_terminal(&self) -> bool {
        self.tty.is_some()
            || self.terminal_pid.is_some()
            || self.terminal_command.is_some()
            || self.terminal_cwd.is_some()
    }

    fn fits_terminal(&self, terminal: &Terminal, window: &Window, home: Option<&str>) -> bool {
        let folder = |written: &str| match (Path::new(written).strip_prefix("~"), home) {
            (Ok(rest), Some(home)) => Path::new(home).join(rest),
            _ => PathBuf::from(written),
        };
        self.tty.as_ref().is_none_or(|tty| terminal.is_at(tty))
            && self.terminal_pid.is_none_or(|pid| window.pid == Some(pid) || terminal.holds(pid))
            && self.terminal_command.as_ref().is_none_or(|command| terminal.runs(command))
            && self.terminal_cwd.as_ref().is_none_or(|cwd| terminal.works_in(&folder(cwd)))
    }

    /// The windows that fit, in the order of `all`.
    pub fn matching(&self, call: &Call, all: &[Window]) -> Result<Vec<Window>> {
        let mut found: Vec<_> = all.iter().collect();
        found.retain(|window| {
            self.window_id.is_none_or(|id| window.id == WindowId(id))
                && self.pid.is_none_or(|pid| window.pid == Some(pid))
                && [&self.app_id, &self.wm_class].into_iter().flatten().all(|name| is_named(window, name))
        });
        for title in [&self.title, &self.window_title].into_iter().flatten() {
            let wanted = Phrase::new("title", title)?;
            let best = found.iter().filter_map(|window| wanted.likeness(&window.title)).min();
            found.retain(|window| best.is_some() && wanted.likeness(&window.title) == best);
        }
        if self.names_terminal() {
            let fits = |terminal: Terminal, window| {
                self.fits_terminal(&terminal, window, call.engine.session.get("HOME"))
            };
            found
                .retain(|window| Terminal::all_of(window).into_iter().any(|terminal| fits(terminal, window)));
            if found.iter().any(|window| Terminal::of(window, all).is_none()) {
                let reason = "that terminal is one of several tabs or windows of one process, which does not say which is which";
                return Err(among(error!(Ambiguous, "{reason}; name the window by its title"), found));
            }
            found.retain(|window| Terminal::of(window, all).is_some_and(|terminal| fits(terminal, window)));
        }
        Ok(found.into_iter().cloned().collect())
    }

    pub fn not_found(&self, all: &[Window]) -> Error {
        let Value::Object(mut given) = json!(self) else { unreachable!("a struct is an object") };
        given.retain(|_, value| !value.is_null());
        let open: Vec<_> = all.iter().take(20).map(brief).collect();
        error!(NotFound, "no window has {}", Value::from(given)).with("windows", open)
    }

    /// One window. Of several that belong to one application named as such, it is the focused one.
    pub fn choose(&self, call: &Call, all: &[Window]) -> Result<Window> {
        if !self.is_given() {
            let focused = all.iter().find(|window| window.focused).cloned();
            let focused = focused
                .ok_or_else(|| error!(NotFound, "no window has the focus; name one from list_windows"))?;
            return call.require_permitted(&focused).map(|()| focused);
        }
        let mut found = self.matching(call, all)?;
        let pinned = call.batch.borrow().as_ref().and_then(|batch| batch.window_for(self));
        if found.iter().any(|window| Some(window.id) == pinned) {
            found.retain(|window| Some(window.id) == pinned);
        }
        let is_one_process = found.iter().all(|window| window.pid == found[0].pid);
        let chosen = match found.as_slice() {
            [] => return Err(self.not_found(all)),
            [only] => Some(only),
            several => {
                several.iter().find(|window| window.focused && self.is_application() && is_one_process)
            }
        };
        let Some(chosen) = chosen else {
            return Err(among(
                error!(Ambiguous, "{} windows match; give one's window_id", found.len()),
                &found,
            ));
        };
        call.require_permitted(chosen)?;
        if let Some(batch) = call.batch.borrow_mut().as_mut() {
            batch.pin(self, chosen.id);
        }
        Ok(chosen.clone())
    }

    /// As [`Self::choose`], but gives a window that is just opening the time to do so.
    pub async fn resolve(&self, call: &Call) -> Result<Window> {
        let may_appear =
            |error: &Error| error.code == Code::NotFound && self.is_given() && self.window_id.is_none();
        retry(call.element_wait(), may_appear, async || self.choose(call, &call.windows().await?)).await
    }

    pub async fn resolve_if_given(&self, call: &Call) -> Result<Option<Window>> {
        if self.is_given() { self.resolve(call).await.map(Some) } else { Ok(None) }
    }

    pub fn require(&self) -> Result<()> {
        if !self.is_given() {
            bail!(InvalidArgument, "name a window, by window_id, pid, app_id or title");
        }
        Ok(())
    }
}

fn among<'a>(error: Error, candidates: impl IntoIterator<Item = &'a Window>) -> Error {
    error.with("candidates", candidates.into_iter().take(20).map(brief).collect::<Vec<_>>())
}
