//! The live view in a browser: a page that holds nothing, and a WebSocket that needs the token.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::{MethodRouter, get};
use engine::live::Update;
use futures_util::{SinkExt, StreamExt, TryStreamExt};
use model::{Context, Result};
use tokio::time::{interval, timeout};

use super::token::{self, Token};
use crate::client::Client;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const LONGEST_REQUEST: usize = 256 << 10;
const PING_EVERY: Duration = Duration::from_secs(5);
/// A viewer whose network has gone must not keep the agent paused.
const LONGEST_SILENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Viewer {
    pub client: Arc<Client>,
    pub token: Token,
    pub may_control: bool,
}

fn file(content_type: &'static str, text: &'static str) -> MethodRouter<Viewer> {
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-cache"),
    ];
    get((headers, text))
}

impl Viewer {
    pub fn routes(self) -> Router {
        Router::new()
            .route("/view", get(upgrade))
            .route("/token", get(()))
            .route_layer(from_fn_with_state(self.token.clone(), token::require))
            .route("/", file("text/html; charset=utf-8", include_str!("../../../../data/viewer/index.html")))
            .route("/viewer.css", file("text/css", include_str!("../../../../data/viewer/viewer.css")))
            .route("/viewer.js", file("text/javascript", include_str!("../../../../data/viewer/viewer.js")))
            .route("/input.js", file("text/javascript", include_str!("../../../../data/viewer/input.js")))
            .with_state(self)
    }

    /// Passes messages both ways, unread, until either side ends.
    async fn relay(&self, socket: &mut WebSocket) -> Result<()> {
        let (mut to_daemon, mut from_daemon) =
            self.client.watch(self.may_control).await?.into_frames().split::<bytes::Bytes>();
        let (mut to_page, mut from_page) = socket.split();
        let inwards = async {
            while let Ok(Some(Ok(message))) = timeout(LONGEST_SILENCE, from_page.next()).await {
                if let Message::Text(request) = message {
                    to_daemon.send(request.into()).await.context("writing to the daemon")?;
                }
            }
            Ok(())
        };
        let outwards = async {
            let mut pings = interval(PING_EVERY);
            loop {
                let message = tokio::select! {
                    update = from_daemon.try_next() => match update.context("reading from the daemon")? {
                        Some(update) => Message::Binary(update.freeze()),
                        None => return Ok(()),
                    },
                    _ = pings.tick() => Message::Ping(Default::default()),
                };
                to_page.send(message).await.context("writing to the viewer")?;
            }
        };
        tokio::select! {
            ended = inwards => ended,
            ended = outwards => ended,
        }
    }
}

async fn upgrade(State(viewer): State<Viewer>, request: WebSocketUpgrade) -> Response {
    let request =
        request.protocols(["computer-use"]).max_message_size(LONGEST_REQUEST).max_frame_size(LONGEST_REQUEST);
    request.on_upgrade(async move |mut socket| {
        if let Err(error) = viewer.relay(&mut socket).await {
            let last_words = Message::Binary(Update::from(error).with_pixels(&[]));
            let _ = timeout(PING_EVERY, socket.send(last_words)).await;
        }
    })
}
