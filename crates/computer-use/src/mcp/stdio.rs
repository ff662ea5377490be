//! Standard input and output as MCP's transport.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf, Stdin, Stdout};
use tokio_util::sync::CancellationToken;

use crate::wire::LONGEST_MESSAGE;

pub fn open(hung_up: CancellationToken) -> (Input, Stdout) {
    (Input { stdin: tokio::io::stdin(), line_length: 0, hung_up }, tokio::io::stdout())
}

/// Tells when the client has gone, and refuses a line that would fill the memory.
pub struct Input {
    stdin: Stdin,
    line_length: usize,
    hung_up: CancellationToken,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        let read = ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        let new = &buffer.filled()[start..];
        self.line_length =
            new.iter().rev().position(|byte| *byte == b'\n').unwrap_or(self.line_length + new.len());
        if new.is_empty() || self.line_length > LONGEST_MESSAGE {
            self.hung_up.cancel();
        }
        if self.line_length > LONGEST_MESSAGE {
            eprintln!("computer-use: a message may have at most {} MiB", LONGEST_MESSAGE >> 20);
            return Poll::Ready(Err(io::ErrorKind::InvalidData.into()));
        }
        Poll::Ready(read)
    }
}
