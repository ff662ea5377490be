//! `complete_interaction`.

use model::Settings;

use super::prelude::*;

/// Tell the person, by a desktop notification, that you have finished.
#[derive(Deserialize, JsonSchema)]
pub struct CompleteInteraction {}

impl Tool for CompleteInteraction {
    const NAME: &str = "complete_interaction";
    const EFFECT: Effect = Effect::Configures;

    fn is_offered(settings: &Settings) -> bool {
        settings.tools.complete_interaction
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        call.engine.devices.release_for(&call.engine, &call.caller.id).await;
        call.engine.host.notify(&format!("{} has finished", quoted(&call.caller.name))).await?;
        Ok(Reply::acted("notification", false))
    }
}
