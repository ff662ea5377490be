//! The HTTP server of pixelflux, the display server under a Selkies desktop, and its screenshots.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::*;
use futures_util::{StreamExt, stream};
use model::{
    Capture, Context, Frame, Frames, Output, PixelFormat, Result, Route, Session, Size, bail, error,
};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::deadline::answered;

const LONGEST_REPLY: u64 = 128 << 20;
/// It tells of no changes, so the screen is polled.
const BETWEEN_FRAMES: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Pixelflux {
    address: SocketAddr,
    token: Option<String>,
}

/// `PIXELFLUX_CU` is a port or an address to listen on. Keys and the token never leave this machine.
fn loopback_address(bind: &str) -> Option<SocketAddr> {
    let port = bind.strip_prefix("localhost:").unwrap_or(bind).parse::<u16>();
    match port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| bind.parse::<SocketAddr>()).ok()? {
        any if any.ip().is_unspecified() => Some((Ipv4Addr::LOCALHOST, any.port()).into()),
        address => address.ip().is_loopback().then_some(address),
    }
}

impl Pixelflux {
    /// Nothing outside a Selkies container. A private desktop is never the one that pixelflux shows.
    pub fn of(session: &Session) -> Option<Result<Self>> {
        let bind = session.get("PIXELFLUX_CU").filter(|_| session.private.is_none())?;
        let token = session.get("PIXELFLUX_CU_TOKEN").map(String::from);
        Some(match loopback_address(bind) {
            None => Err(error!(Unsupported, "PIXELFLUX_CU is not a port on this machine")),
            Some(_) if token.as_ref().is_some_and(|token| token.contains(char::is_control)) => {
                Err(error!(Unsupported, "PIXELFLUX_CU_TOKEN has a control character in it"))
            }
            Some(address) => Ok(Self { address, token }),
        })
    }

    pub async fn ask(&self, action: Value) -> Result<Value> {
        let body = action.to_string();
        let authorization = self.token.as_ref().map(|token| format!("Authorization: Bearer {token}\r\n"));
        // Under HTTP/1.0 the reply is never chunked, and ends with the connection.
        let request = format!(
            "POST /computer-use HTTP/1.0\r\nHost: {}\r\n{}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.address,
            authorization.unwrap_or_default(),
            body.len()
        );
        let exchange = async {
            let mut stream = TcpStream::connect(self.address).await?;
            stream.write_all(request.as_bytes()).await?;
            let mut reply = String::new();
            stream.take(LONGEST_REPLY).read_to_string(&mut reply).await.map(|_| reply)
        };
        let reply = answered("pixelflux", async { exchange.await.context("talking to pixelflux") }).await?;
        let (head, body) = reply.split_once("\r\n\r\n").unwrap_or_default();
        if matches!(head.split(' ').nth(1), Some("401" | "403")) {
            bail!(Denied, "pixelflux refused the request; PIXELFLUX_CU_TOKEN is missing or wrong");
        }
        let reply: Value = serde_json::from_str(body).context("reading pixelflux's reply")?;
        match reply["error"].as_str() {
            Some(reason) => bail!(Unavailable, "pixelflux failed: {reason}"),
            None => Ok(reply),
        }
    }

    async fn screenshot(&self) -> Result<Frame> {
        const READING: &str = "reading pixelflux's screenshot";
        let reply = self.ask(json!({"action": "screenshot"})).await?;
        let png = BASE64_STANDARD.decode(reply["data"].as_str().unwrap_or_default()).context(READING)?;
        let image = image::load_from_memory(&png).context(READING)?.into_rgb8();
        Ok(Frame {
            size: Size { width: image.width(), height: image.height() },
            stride: image.width() as usize * 3,
            format: PixelFormat::Rgb,
            transform: Default::default(),
            pixels: image.into_raw().into(),
        })
    }
}

impl Route for Pixelflux {
    fn route(&self) -> &'static str {
        "pixelflux"
    }

    fn is_connected(&self) -> bool {
        true
    }
}

#[async_trait]
impl Capture for Pixelflux {
    async fn watch(&self, _output: &Output, _cursor: bool) -> Result<Frames> {
        let frames = stream::try_unfold((self.clone(), Duration::ZERO), async |(this, pause)| {
            tokio::time::sleep(pause).await;
            Ok(Some((this.screenshot().await?, (this, BETWEEN_FRAMES))))
        });
        Ok(frames.boxed())
    }
}
