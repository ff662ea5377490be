//! What clients and the daemon say to each other: frames of JSON, and an image as a frame of its own.
//!
//! A connection carries one request, and closing it cancels that request. The daemon speaks first, so a
//! client that has heard nothing knows that nothing was done.

use std::path::PathBuf;

use bytes::Bytes;
use engine::{Caller, Object, Reply};
use futures_util::{SinkExt, StreamExt};
use model::{Context, Result, Session, bail, error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::UnixStream;
use tokio_util::codec::{Framed, LengthDelimitedCodec};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Room for the largest clipboard, in base64.
pub const LONGEST_MESSAGE: usize = 96 << 20;

#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub pid: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub session: Session,
    pub caller: Caller,
    pub wish: Wish,
}

#[derive(Serialize, Deserialize)]
pub enum Wish {
    Call {
        tool: String,
        arguments: Object,
    },
    /// Keep the daemon, and this client's state in it, until the connection closes.
    Attach,
    /// Carry the messages of [`engine::live`] both ways from now on.
    Watch {
        may_control: bool,
    },
}

pub fn socket_path(session: &Session) -> Result<PathBuf> {
    Ok(desktops::state_folder(session)?.join("daemon.sock"))
}

pub struct Wire(Framed<UnixStream, LengthDelimitedCodec>);

impl Wire {
    pub fn new(stream: UnixStream) -> Result<Self> {
        if stream.peer_cred().context("asking who is on the socket")?.uid()
            != rustix::process::getuid().as_raw()
        {
            bail!(Denied, "the other end of the daemon's socket is another user's");
        }
        Ok(Self(LengthDelimitedCodec::builder().max_frame_length(LONGEST_MESSAGE).new_framed(stream)))
    }

    async fn send_frame(&mut self, frame: Vec<u8>) -> Result<()> {
        if frame.len() > LONGEST_MESSAGE {
            bail!(InvalidArgument, "a message may have at most {} MiB", LONGEST_MESSAGE >> 20);
        }
        self.0.send(Bytes::from(frame)).await.context("writing to the daemon's socket")
    }

    pub async fn frame(&mut self) -> Result<bytes::BytesMut> {
        self.0
            .next()
            .await
            .ok_or_else(|| error!(Unavailable, "the connection was closed"))?
            .context("reading the daemon's socket")
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<()> {
        self.send_frame(serde_json::to_vec(message).context("encoding a message")?).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(&self.frame().await?).context("decoding a message")
    }

    pub async fn send_reply(&mut self, reply: Reply) -> Result<()> {
        self.send(&reply).await?;
        match reply.image {
            Some(image) => self.send_frame(image.data).await,
            None => Ok(()),
        }
    }

    pub async fn receive_reply(&mut self) -> Result<Reply> {
        let mut reply: Reply = self.receive().await?;
        if let Some(image) = &mut reply.image {
            image.data = self.frame().await?.into();
        }
        Ok(reply)
    }

    pub fn into_frames(self) -> Framed<UnixStream, LengthDelimitedCodec> {
        self.0
    }

    pub async fn closed(&mut self) {
        while self.frame().await.is_ok() {}
    }
}
