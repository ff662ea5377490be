//! The HTTP server: MCP, the live view and a health check. Like `mcp`, it is a client of the daemon.

mod origin;
mod token;
mod viewer;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::serve::ListenerExt;
use model::{Context, Result};
pub use origin::{Hosts, host_name};
pub use token::Token;
use tokio::net::TcpListener;
pub use viewer::Viewer;

use crate::client::Client;

pub struct Service {
    pub desktop: Option<String>,
    pub compact_tools: bool,
    pub token: Token,
    pub viewer_token: Token,
    pub hosts: Hosts,
}

pub async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind(address).await.context(format_args!("listening on {address}"))?;
    let address = listener.local_addr().context("asking for the port")?;
    if !address.ip().is_loopback() {
        tracing::warn!("{address} is open to other machines, and is not encrypted");
    }
    Ok((listener, address))
}

impl Service {
    /// Starts the desktop if it is a private one, so that the first call does not wait and health means something.
    pub async fn routes(self) -> Result<Router> {
        let client = Arc::new(Client::lasting(self.desktop.clone()));
        client.session().await?;
        client.check().await?;
        let mcp = crate::mcp::over_http(self.desktop, self.compact_tools)
            .route_layer(from_fn_with_state(self.token, token::require));
        let viewer = Viewer { client: client.clone(), token: self.viewer_token, may_control: true };
        // Probes have no token, and name the machine as they please.
        Ok(self.hosts.guard(mcp.merge(viewer.routes())).route("/health", get(health).with_state(client)))
    }
}

async fn health(State(client): State<Arc<Client>>) -> (StatusCode, &'static str) {
    match client.check().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(error) => {
            tracing::warn!(%error, "unhealthy");
            (StatusCode::SERVICE_UNAVAILABLE, "the desktop does not answer\n")
        }
    }
}

/// Serves until told to end. The daemon then sees its connections close, and releases what they held.
pub async fn run(listener: TcpListener, routes: Router) -> Result<()> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>());
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Ready]);
    crate::until_told_to_end(async { serving.await.context("serving HTTP") }).await
}
