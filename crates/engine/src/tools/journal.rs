//! `journal`.

use super::prelude::*;

/// What agents have done on this desktop, newest first.
#[derive(Deserialize, JsonSchema)]
pub struct Journal {
    /// Default 20.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
}

impl Tool for Journal {
    const NAME: &str = "journal";
    const EFFECT: Effect = Effect::Reads;
    const SEES_DESKTOP: bool = false;

    async fn run(&self, call: &Call) -> Result<Reply> {
        Ok(Reply::ok()
            .with("entries", call.engine.journal(self.limit.unwrap_or(20))?)
            .with_some("enabled", (!call.settings.journal.enabled).then_some(false)))
    }
}
