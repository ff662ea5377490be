//! `--compact-tools`: two tools that stand for all the others, for clients short of context.

use engine::{Effect, InputSent, Object, Reply, tool_named};
use model::{Result, error};
use rmcp::model::Tool;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    tool: Option<String>,
    arguments: Option<Object>,
}

pub fn tools() -> Vec<Tool> {
    let schema = |schema: Value| schema.as_object().cloned().unwrap_or_default();
    let names: Vec<_> = super::offered().map(|tool| tool.name).collect();
    let help = json!({ "type": "object", "properties": { "tool": { "type": "string" } } });
    let dispatch = json!({
        "type": "object",
        "properties": { "tool": { "type": "string" }, "arguments": { "type": "object" } },
        "required": ["tool"],
    });
    vec![
        Tool::new("help", "What each desktop tool does, or one tool's arguments.", schema(help))
            .annotate(super::annotations(Effect::Reads)),
        Tool::new("dispatch", format!("Run a desktop tool: {}.", names.join(", ")), schema(dispatch))
            .annotate(super::annotations(Effect::Acts)),
    ]
}

fn help(tool: Option<&str>) -> Result<Reply> {
    let Some(name) = tool else {
        return Ok(Reply::ok().with(
            "tools",
            super::offered().map(|tool| (tool.name.into(), tool.description().into())).collect::<Object>(),
        ));
    };
    let tool = tool_named(name)?;
    Ok(Reply::ok()
        .with("tool", name)
        .with("description", tool.description())
        .with("arguments", tool.listed_schema()))
}

/// The call that is meant, or else the answer that needs no desktop.
pub fn unwrap((name, arguments): (String, Object)) -> Result<(String, Object), Box<Reply>> {
    let asked = serde_json::from_value(arguments.into()).map_err(|cause| error!(InvalidArgument, "{cause}"));
    let answer = match (name.as_str(), asked) {
        ("dispatch", Ok(Asked { tool: Some(tool), arguments })) => {
            return Ok((tool, arguments.unwrap_or_default()));
        }
        ("dispatch", Ok(_)) => Err(error!(InvalidArgument, "tool is required")),
        ("help", Ok(Asked { tool, .. })) => help(tool.as_deref()),
        ("dispatch" | "help", Err(error)) => Err(error),
        _ => Err(error!(InvalidArgument, "there are only the tools help and dispatch")),
    };
    Err(Box::new(answer.unwrap_or_else(|error| Reply::failure(error, InputSent::None))))
}
