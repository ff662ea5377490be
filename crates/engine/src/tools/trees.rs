//! Reading applications.

use std::sync::Arc;

use accessibility::{Application, OutlineOptions};
use futures_util::future::join_all;
use model::{Code, Window};

use super::prelude::*;
use crate::app::TreeOptions;
use crate::screen::{ImageOptions, Subject};
use crate::target::{brief, is_named};

/// How long a list of applications waits for one that is silent.
const ROLL_CALL: std::time::Duration = std::time::Duration::from_millis(400);

async fn name_of(application: &Arc<Application>) -> Option<String> {
    tokio::time::timeout(ROLL_CALL, application.root().name()).await.ok()?.ok()
}

/// The running applications, and whether each has a tree.
#[derive(Deserialize, JsonSchema)]
pub struct ListApps {}

impl Tool for ListApps {
    const NAME: &str = "list_apps";
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let settled = call.settle().await?.settled;
        let (windows, registry) =
            tokio::try_join!(call.windows_if_known(), call.engine.registry(&call.settings))?;
        let applications = registry.applications().await?;
        let windows_of =
            |pid| windows.iter().filter(|window| window.pid == pid).map(brief).collect::<Value>();

        let mut apps = Vec::new();
        for (application, name) in applications.iter().zip(join_all(applications.iter().map(name_of)).await) {
            let answers = name.is_some();
            let name = name.filter(|name| !name.is_empty()).or_else(|| application.process_name());
            let name = name.as_deref().map(model::program_name);
            apps.push(json!({ "name": name, "pid": application.pid, "windows": windows_of(application.pid), "responding": answers }));
        }
        for window in windows.iter().filter(|window| window.pid.is_some()) {
            if apps.iter().all(|app| app["pid"] != json!(window.pid)) {
                apps.push(json!({ "name": window.app_id, "pid": window.pid, "windows": windows_of(window.pid), "has_tree": false }));
            }
        }
        Ok(Reply::ok().with("apps", apps).with_some("settled", settled))
    }
}

/// A window's accessibility tree, one element a line, with a picture of the window.
#[derive(Deserialize, JsonSchema)]
pub struct GetAppState {
    /// The application's name or id.
    #[schemars(length(min = 1, max = 1000))]
    app_name_or_bundle_identifier: Option<String>,
    /// Default true.
    include_screenshot: Option<bool>,
    /// Only what can be used.
    #[serde(default)]
    interactive_only: bool,
    /// Add bounds and actions.
    #[serde(default)]
    verbose: bool,
    /// Lines a page; default 400.
    #[schemars(range(min = 1, max = 100_000))]
    max_nodes: Option<usize>,
    #[schemars(range(min = 1, max = 1000))]
    max_depth: Option<usize>,
    #[serde(flatten)]
    window: WindowTarget,
    #[serde(flatten)]
    image: ImageOptions,
}

impl GetAppState {
    async fn window(&self, call: &Call) -> Result<Window> {
        let Some(name) = &self.app_name_or_bundle_identifier else { return self.window.resolve(call).await };
        let mut target = self.window.clone();
        let windows = call.windows().await?;
        if windows.iter().any(|window| is_named(window, name)) {
            target.app_id = Some(name.clone());
            return target.resolve(call).await;
        }
        let applications = call.engine.registry(&call.settings).await?.applications().await?;
        let names = join_all(applications.iter().map(name_of)).await;
        let is_it = |known: Option<String>| {
            known.is_some_and(|known| model::program_name(&known).eq_ignore_ascii_case(name))
        };
        let named: Vec<_> = applications
            .iter()
            .zip(names)
            .filter(|(app, known)| is_it(known.clone()) || is_it(app.process_name()))
            .collect();
        let theirs: Vec<_> = windows
            .iter()
            .filter(|window| named.iter().any(|(app, _)| app.pid == window.pid))
            .cloned()
            .collect();
        match theirs.as_slice() {
            [] if !target.is_given() => target.title = Some(name.clone()),
            [] => bail!(NotFound, "no application called {} has a window; see list_apps", quoted(name)),
            [first, ..] if theirs.iter().all(|window| window.pid == first.pid) => {
                target.pid = target.pid.or(first.pid)
            }
            _ => {
                return Err(error!(Ambiguous, "several {} are running; give a pid", quoted(name))
                    .with("candidates", theirs.iter().map(brief).collect::<Value>()));
            }
        }
        target.resolve(call).await
    }
}

impl Tool for GetAppState {
    const NAME: &str = "get_app_state";
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let settling = call.settle().await?;
        let window = self.window(call).await?;
        let mut reply =
            Reply::ok().with("window_id", window.id.0).with("title", model::shortened(&window.title, 200));
        reply = reply.with_some("settled", settling.settled);
        let outline = OutlineOptions { interactive_only: self.interactive_only, max_depth: self.max_depth };
        let tree = call
            .attach_tree(
                &mut reply,
                &window,
                TreeOptions { outline, verbose: self.verbose, page_length: self.max_nodes },
            )
            .await;
        if !self.include_screenshot.unwrap_or(true) {
            return tree.map(|()| reply);
        }
        let picture = async {
            call.attach_picture(
                &mut reply,
                call.picture(Subject::Window(window), settling.shots, false).await?,
                &self.image,
            )
            .await
        };
        // Either half is worth having without the other, if its absence is explained.
        match (tree, picture.await) {
            (Ok(()), Ok(())) => Ok(reply),
            (Ok(()), Err(error)) => Ok(reply.with("no_screenshot", error.message)),
            (Err(error), Ok(())) if error.code == Code::Unsupported => {
                crate::ocr::Reader::warm_up(call);
                Ok(reply.with("no_tree", error.message))
            }
            (Err(error), _) => Err(error),
        }
    }
}

/// More lines of the last tree.
#[derive(Deserialize, JsonSchema)]
pub struct GetTreePage {
    /// The reply's next_offset.
    #[serde(default)]
    offset: usize,
}

impl Tool for GetTreePage {
    const NAME: &str = "get_tree_page";
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let mut reply = Reply::ok().with("offset", self.offset);
        call.attach_page(&mut reply, self.offset)?;
        Ok(reply)
    }
}
