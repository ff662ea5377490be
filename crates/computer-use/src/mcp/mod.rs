//! The MCP server. It answers the handshake and lists tools by itself, and passes calls to the daemon.

mod compact;
mod config;
mod http;
mod stdio;

use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
pub use config::{ClientKind, configuration};
use engine::{Definition, Effect, INSTRUCTIONS, InputSent, Reply, TOOLS};
pub use http::over_http;
use model::{Context, Result, error};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio_util::sync::CancellationToken;

use crate::client::Client;

/// How long an action may go on after its client has closed our input, as a shell's pipe does at once.
const AFTER_HANG_UP: Duration = Duration::from_millis(400);

type ClientFor = Box<dyn Fn(&RequestContext<RoleServer>) -> Arc<Client> + Send + Sync>;

struct Server {
    /// Whose request this is. Over HTTP there are many.
    client_for: ClientFor,
    compact: bool,
    hung_up: CancellationToken,
}

pub async fn serve(desktop: Option<String>, compact: bool) -> Result<()> {
    let (client, hung_up) = (Arc::new(Client::lasting(desktop)), CancellationToken::new());
    let warming = client.clone();
    tokio::spawn(async move { warming.warm_up().await });
    let transport = stdio::open(hung_up.clone());
    match (Server { client_for: Box::new(move |_| client.clone()), compact, hung_up: hung_up.clone() })
        .serve(transport)
        .await
    {
        Ok(running) => running.waiting().await.map(drop).context("serving MCP"),
        Err(_) if hung_up.is_cancelled() => Ok(()),
        Err(error) => Err(error).context("shaking hands with the MCP client"),
    }
}

/// Hints that are left out have the cautious default: may destroy, is not idempotent, reaches the world.
fn annotations(effect: Effect) -> ToolAnnotations {
    let annotations = ToolAnnotations::new().read_only(effect == Effect::Reads);
    if effect == Effect::Configures { annotations.destructive(false).idempotent(true) } else { annotations }
}

/// With bad settings it is the defaults, and each call says what is wrong.
fn offered() -> impl Iterator<Item = &'static Definition> {
    let settings = crate::settings::load().unwrap_or_default();
    TOOLS.iter().filter(move |tool| (tool.is_offered)(&settings))
}

fn listed(definition: &'static Definition) -> Tool {
    Tool::new(definition.name, definition.description(), definition.listed_schema())
        .annotate(annotations(definition.effect))
}

fn result_of(reply: Reply) -> CallToolResult {
    let (is_ok, facts) = (reply.is_ok(), ContentBlock::text(reply.json()));
    let image = reply.image.map(|image| {
        ContentBlock::image(base64::engine::general_purpose::STANDARD.encode(image.data), image.mime_type)
    });
    let content = [Some(facts), reply.outline.map(ContentBlock::text), image].into_iter().flatten().collect();
    if is_ok { CallToolResult::success(content) } else { CallToolResult::error(content) }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("computer-use", crate::wire::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(if self.compact {
            compact::tools()
        } else {
            offered().map(listed).collect()
        }))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let asked = (request.name.into_owned(), request.arguments.unwrap_or_default());
        let (tool, arguments) = match if self.compact { compact::unwrap(asked) } else { Ok(asked) } {
            Ok(call) => call,
            Err(answer) => return Ok(result_of(*answer).into()),
        };
        let abandoned = async {
            self.hung_up.cancelled().await;
            tokio::time::sleep(AFTER_HANG_UP).await;
        };
        let acts = engine::tool_named(&tool).is_ok_and(|definition| definition.effect == Effect::Acts);
        let name = context.client_info().map(|client| model::shortened(&client.name, 60));
        let cancelled = || {
            Reply::failure(
                error!(Cancelled, "the call was cancelled"),
                if acts { InputSent::Some } else { InputSent::None },
            )
        };
        let client = (self.client_for)(&context);
        let reply = tokio::select! {
            reply = client.call(name.as_deref(), &tool, arguments) => reply,
            () = context.ct.cancelled() => cancelled(),
            () = abandoned, if acts => cancelled(),
        };
        Ok(result_of(reply).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tool_list_is_small_and_flat() {
        let usual = TOOLS.iter().filter(|tool| (tool.is_offered)(&Default::default()));
        let list = serde_json::to_string(&usual.map(listed).collect::<Vec<_>>()).unwrap();
        assert!(list.len() < 21_000, "{} bytes", list.len());
        for keyword in ["$ref", "oneOf", "anyOf", "allOf", "\"type\":[", "uint", "outputSchema"] {
            assert!(!list.contains(keyword), "{keyword}");
        }
        assert!(serde_json::to_string(&compact::tools()).unwrap().len() < 2000);
    }
}
