//! `desktop`. An engine serves one desktop, so it is the client that carries this tool out.

use super::prelude::*;
use crate::{Object, tool_named};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DesktopAction {
    Start,
    List,
    Stop,
    Use,
}

/// Private desktops, apart from the person's. After start or use, calls go to that one.
#[derive(Deserialize, JsonSchema)]
pub struct Desktop {
    pub action: DesktopAction,
    /// To use the person's again: login.
    #[schemars(length(max = 32))]
    pub name: Option<String>,
}

impl Desktop {
    /// Nothing if the call is for another tool.
    pub fn asked_by(tool: &str, arguments: &Object) -> Option<Result<Self>> {
        (tool == Self::NAME).then(|| tool_named(tool)?.read(arguments.clone()))
    }
}

impl Tool for Desktop {
    const NAME: &str = "desktop";
    const EFFECT: Effect = Effect::Manages;
    const SEES_DESKTOP: bool = false;

    /// The client asks this of a desktop that it is about to stop.
    async fn run(&self, call: &Call) -> Result<Reply> {
        call.may_act().map(|()| Reply::ok())
    }
}
