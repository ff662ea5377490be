//! What works here, and making it work.

use model::Blocker;

use super::prelude::*;
use crate::ocr::find_tesseract;
use crate::{Object, Setup};

/// Which desktop this is, what works on it, and the fix for what does not.
#[derive(Deserialize, JsonSchema)]
pub struct Doctor {}

impl Tool for Doctor {
    const NAME: &str = "doctor";
    const SEES_DESKTOP: bool = false;
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let engine = &call.engine;
        let accessibility = async {
            let listed = async { engine.registry(&call.settings).await?.applications().await }.await;
            let fix = "Install at-spi2-core, run `computer-use setup`, and log in again.";
            listed
                .map(|_| "at-spi")
                .map_err(|error| Blocker::new(error, fix).on_nixos("accessibility.enable"))
        };
        let (found, accessibility, others) =
            tokio::join!(engine.capabilities(&call.settings, true), accessibility, engine.host.blockers());
        let routes = found
            .routes()
            .map(|(name, route)| (name, route.map(|route| route.route()).map_err(Blocker::clone)));

        let (mut capabilities, mut blockers) = (Object::new(), Vec::new());
        for (name, route) in routes.into_iter().chain([("accessibility", accessibility)]) {
            capabilities.insert(
                name.into(),
                route
                    .as_ref()
                    .map_or_else(|why| json!({ "missing": why.problem }), |route| json!({ "route": route })),
            );
            blockers.extend(route.err().filter(|blocker| !blockers.contains(blocker)));
        }
        // No blockers, since everything else works without these two.
        let ocr = match find_tesseract(engine, &call.settings.ocr.languages).await {
            Ok(tesseract) => json!({ "route": "tesseract", "languages": tesseract.languages }),
            Err(why) => json!({ "missing": why.problem, "fix": why.fix }),
        };
        capabilities.insert("ocr".into(), ocr);
        if let Some(presence) = engine.presence() {
            capabilities.insert("presence".into(), json!(presence.routes().await));
        }
        let indicator = match crate::indicator::check(engine, &call.settings).await {
            Ok(route) => json!({ "route": route }),
            Err(why) => json!({ "missing": why.problem, "fix": why.fix }),
        };
        capabilities.insert("indicator".into(), indicator);
        blockers.extend(others);
        let fix = "The person can end this; agents cannot.";
        blockers.extend(
            engine.may_act().and(call.require_unlocked().await).err().map(|why| Blocker::new(why, fix)),
        );
        for blocker in blockers.iter_mut().filter(|_| engine.host.is_nixos()) {
            if let Some(option) = blocker.nix_option {
                blocker.fix =
                    format!("Set `services.computer-use.{option} = true;`, rebuild, and log in again.");
            }
        }
        let monitors = call.monitors().await.ok();
        let monitors = monitors.iter().flat_map(|monitors| monitors.iter());
        let monitors: Value = monitors
            .map(|(output, bounds)| json!({ "name": output.name, "bounds": bounds, "scale": output.scale }))
            .collect();
        Ok(Reply::ok()
            .with("desktop", engine.session.label())
            .with("version", env!("CARGO_PKG_VERSION"))
            .with("capabilities", capabilities)
            .with("monitors", monitors)
            .with("readiness", json!({ "ready": blockers.is_empty(), "blockers": blockers })))
    }
}

/// Have applications publish their accessibility trees.
#[derive(Deserialize, JsonSchema)]
pub struct SetupAccessibility {}

impl Tool for SetupAccessibility {
    const NAME: &str = "setup_accessibility";
    const EFFECT: Effect = Effect::Configures;

    async fn run(&self, call: &Call) -> Result<Reply> {
        Ok(Reply::ok().with("steps", call.engine.host.setup(Setup::Accessibility).await?))
    }
}

/// Install what this desktop needs for listing and moving windows, if anything.
#[derive(Deserialize, JsonSchema)]
pub struct SetupWindowTargeting {}

impl Tool for SetupWindowTargeting {
    const NAME: &str = "setup_window_targeting";
    const EFFECT: Effect = Effect::Configures;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let steps = call.engine.host.setup(Setup::WindowTargeting).await?;
        // Accessibility names windows while something better is awaited, but cannot target them.
        let windows = call.engine.capabilities(&call.settings, true).await.windows;
        let works = windows.is_ok_and(|windows| windows.route() != "at-spi");
        Ok(Reply::ok().with("steps", steps).with("ready", works))
    }
}
