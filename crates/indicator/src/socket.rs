//! The socket to the daemon, which is standard input.

use std::time::Duration;

use anyhow::{Context, Result};
use model::indicator::{LONGEST_MESSAGE, Order, Report};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{RecvFlags, SendFlags, recv, send};
use rustix::stdio::stdin;

/// The orders that have come, after waiting so long for the first. Nothing once the daemon has gone.
pub fn orders(patience: Option<Duration>) -> Result<Option<Vec<Order>>> {
    let patience = patience.map(Timespec::try_from).transpose()?;
    retry_on_intr(|| poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], patience.as_ref()))?;
    let (mut orders, mut packet) = (Vec::new(), [0; LONGEST_MESSAGE]);
    loop {
        match recv(stdin(), &mut packet, RecvFlags::DONTWAIT) {
            Ok((0, _)) | Err(Errno::CONNRESET) => return Ok(None),
            Ok((length, _)) => orders.push(serde_json::from_slice(&packet[..length])?),
            Err(Errno::AGAIN) => return Ok(Some(orders)),
            Err(error) => return Err(error).context("reading from the daemon"),
        }
    }
}

pub fn report(report: &Report) -> Result<()> {
    let packet = serde_json::to_vec(report)?;
    retry_on_intr(|| send(stdin(), &packet, SendFlags::NOSIGNAL)).map(drop).context("writing to the daemon")
}
