//! Naming an element, by its index or by a selector.

use accessibility::{Node, Object, Selector, describe};
use model::{Code, Error, Result, Window, bail, error, quoted};
use schemars::JsonSchema;
use serde::Deserialize;

use super::WindowTarget;
use crate::app::WindowTree;
use crate::call::{Call, route};
use crate::wait::retry;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct ElementTarget {
    /// From a tree or from find.
    pub element_index: Option<u64>,
    /// AT-SPI's name for it, such as button or check box.
    #[schemars(length(max = 100))]
    pub role: Option<String>,
    /// The element's name. An exact one beats a partial one.
    #[schemars(length(max = 1000))]
    pub name: Option<String>,
    /// Text in the element's name or value.
    #[schemars(length(max = 1000))]
    pub text: Option<String>,
    /// States that it must have, such as focused, checked or unchecked.
    #[serde(default)]
    pub states: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    Act,
    Fill,
}

/// A live element, as it was a moment ago.
#[derive(Clone)]
pub struct Element {
    pub index: u64,
    pub node: Node,
    pub window: Window,
    /// The window's own element.
    pub frame: Object,
}

impl Element {
    /// As its line in an outline.
    pub fn line(&self) -> String {
        format!("[{}] {}", self.index, describe(&self.node))
    }
}

impl ElementTarget {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn selector(&self) -> Result<Selector> {
        Selector::new(self.role.as_deref(), self.name.as_deref(), self.text.as_deref(), &self.states)
    }

    pub fn check(&self) -> Result<()> {
        self.selector().map(drop)
    }

    pub fn require(&self) -> Result<()> {
        if !self.is_given() {
            bail!(InvalidArgument, "name an element, by element_index or by role, name, text or states");
        }
        self.check()
    }

    /// The element, once it is there and enabled and no dialog is in its way.
    pub async fn to_act_on(&self, call: &Call, window: &WindowTarget) -> Result<Element> {
        self.patiently(call, window, Purpose::Act).await.inspect(|element| call.aim_at(&element.window))
    }

    /// The same, but a field wins over a heading or button of the same name.
    pub async fn to_fill(&self, call: &Call, window: &WindowTarget) -> Result<Element> {
        self.patiently(call, window, Purpose::Fill).await.inspect(|element| call.aim_at(&element.window))
    }

    pub async fn to_read(&self, call: &Call, window: &WindowTarget) -> Result<Element> {
        self.patiently(call, window, Purpose::Read).await
    }

    async fn patiently(&self, call: &Call, window: &WindowTarget, purpose: Purpose) -> Result<Element> {
        let acting = purpose != Purpose::Read;
        let may_pass = |error: &Error| match error.code {
            Code::NotFound => {
                self.element_index.is_none()
                    && window.window_id.is_none_or(|_| !error.facts.contains_key("windows"))
            }
            code => matches!(code, Code::NotActionable | Code::Occluded),
        };
        retry(call.element_wait(), may_pass, async || {
            let element = self.find(call, window, purpose).await?;
            if acting {
                call.require_unblocked(&element.window).await?;
            }
            if purpose == Purpose::Fill && self.element_index.is_none() {
                crate::tools::require_expected(call, window, &element.window, crate::tools::Input::Value)
                    .await?;
            }
            if acting && !element.node.is_enabled() && element.node.kind().is_interactive() {
                bail!(NotActionable, "{} cannot be used now", element.line());
            }
            Ok(element)
        })
        .await
    }

    /// One look, with no waiting.
    pub async fn look(&self, call: &Call, window: &WindowTarget) -> Result<Element> {
        self.find(call, window, Purpose::Read).await
    }

    async fn find(&self, call: &Call, window: &WindowTarget, purpose: Purpose) -> Result<Element> {
        let mut selector = self.selector()?;
        selector.for_value = purpose == Purpose::Fill && self.element_index.is_none();
        let Some(index) = self.element_index else { return select(call, window, &selector).await };
        let element = call.element(index).await?;
        if window.is_given()
            && !window.matching(call, std::slice::from_ref(&element.window))?.contains(&element.window)
        {
            bail!(
                InvalidArgument,
                "element {index} is in window {}, which is not the one named",
                element.window.id
            );
        }
        if !selector.fits(&element.node) {
            bail!(StaleElement, "{} is no {selector}; read the tree again", element.line());
        }
        Ok(element)
    }
}

impl Call {
    /// The windows that a selector or a search looks in; the first that may hold the element leads.
    pub async fn windows_to_search(&self, target: &WindowTarget) -> Result<Vec<Window>> {
        route(&self.capabilities.windows)?;
        let all = self.recent_windows().await?;
        let focused = all.iter().find(|window| window.focused);
        let mut windows = if target.is_application() {
            target.matching(self, &all)?
        } else {
            // A client that has just read a window in the background means that one.
            let last = self.client.last_tree.borrow().as_ref().and_then(|last| last.meant);
            let read =
                last.filter(|(_, focus)| !target.is_given() && *focus == focused.map(|window| window.id));
            let read = read.and_then(|(id, _)| all.iter().find(|window| window.id == id)).cloned();
            vec![read.map_or_else(|| target.choose(self, &all), Ok)?]
        };
        let Some(first) = windows.first().cloned() else { return Err(target.not_found(&all)) };
        let mut dialogs = self.dialogs_over(&first, &all).await;
        // Another process shows the file chooser of a sandboxed application.
        if let Some(focused) = focused.filter(|focused| focused.pid != first.pid && is_portal(focused))
            && self.is_dialog(focused).await
        {
            dialogs.push(focused.clone());
        }
        windows.retain(|window| dialogs.iter().all(|dialog| dialog.id != window.id));
        Ok(dialogs.into_iter().chain(windows).collect())
    }
}

fn is_portal(window: &Window) -> bool {
    let program = window.pid.and_then(|pid| std::fs::read_link(format!("/proc/{pid}/exe")).ok());
    let is_one = |name: &str| name.starts_with("xdg-desktop-portal") || name == "nautilus";
    program.is_some_and(|path| is_one(model::program_name(&path.to_string_lossy())))
}

async fn select(call: &Call, target: &WindowTarget, selector: &Selector) -> Result<Element> {
    let mut found: Vec<(WindowTree, Vec<usize>)> = Vec::new();
    let windows = call.windows_to_search(target).await?;
    for window in &windows {
        let read = match call.search_window(window, selector, true).await {
            Err(error) if windows.len() > 1 && error.code != Code::Timeout => continue,
            read => read?,
        };

        let best = selector.best(&read.tree);
        // Nothing behind a dialog can be meant while the dialog has a match.
        let settles_it =
            read.is_modal() && best.iter().any(|&at| selector.is_whole_match(&read.tree.nodes[at]));
        found.push((read, best));
        if settles_it {
            break;
        }
    }
    let mut matches: Vec<_> =
        found.iter().flat_map(|(read, best)| best.iter().map(move |&at| (read, at))).collect();
    let is_whole = |(read, at): &(&WindowTree, usize)| selector.is_whole_match(&read.tree.nodes[*at]);
    if matches.iter().any(is_whole) {
        matches.retain(is_whole);
    }
    match matches.as_slice() {
        [] => Err(error!(
            NotFound,
            "no {selector} in {}; try find or get_app_state. Some menus are empty until they are opened",
            quoted(&windows[0].title)
        )),
        [(read, at)] => Ok(call.indexed(read, *at)),
        several => {
            let candidates: Vec<_> =
                several.iter().take(10).map(|(read, at)| call.match_facts(read, *at)).collect();
            let error = error!(
                Ambiguous,
                "{} elements match {selector}; give one's element_index",
                several.len() + found.iter().map(|(read, _)| read.tree.unread_matches).sum::<usize>()
            );
            Err(error.with("candidates", candidates))
        }
    }
}
