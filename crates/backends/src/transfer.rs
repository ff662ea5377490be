//! Clipboard data through a pipe.

use std::os::fd::OwnedFd;

use bytes::Bytes;
use model::{CLIPBOARD_LIMIT, Context, Error, Result, error};
use rustix::pipe::{PipeFlags, pipe_with};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};

use crate::deadline::answered;

pub fn too_large() -> Error {
    error!(Unsupported, "the clipboard holds more than {} MiB", CLIPBOARD_LIMIT >> 20)
}

/// The ends to read and to write.
pub fn pipe() -> Result<(OwnedFd, OwnedFd)> {
    pipe_with(PipeFlags::CLOEXEC).context("making a pipe")
}

pub async fn read(pipe: OwnedFd) -> Result<Bytes> {
    let mut data = Vec::new();
    let mut pipe =
        Receiver::from_owned_fd(pipe).context("reading the clipboard")?.take(CLIPBOARD_LIMIT as u64 + 1);
    let reading = async { pipe.read_to_end(&mut data).await.context("reading the clipboard") };
    answered("the clipboard's owner", reading).await?;
    if data.len() > CLIPBOARD_LIMIT { Err(too_large()) } else { Ok(data.into()) }
}

pub async fn write(pipe: OwnedFd, data: &[u8]) -> Result<()> {
    let mut pipe = Sender::from_owned_fd(pipe).context("serving the clipboard")?;
    answered("the clipboard's reader", async { pipe.write_all(data).await.context("serving the clipboard") })
        .await
}
