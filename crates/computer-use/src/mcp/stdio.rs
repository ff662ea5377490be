//! Standard input and output as MCP's transport.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use rmcp::RoleServer;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, ReadBuf, Stdin, Stdout};
use tokio_util::sync::CancellationToken;

use crate::wire::LONGEST_MESSAGE;

pub fn open(hung_up: CancellationToken) -> AsyncRwTransport<RoleServer, Input, Stdout> {
    let input = Input { stdin: tokio::io::stdin(), hung_up };
    AsyncRwTransport::new_server(input, tokio::io::stdout()).with_max_line_length(LONGEST_MESSAGE)
}

/// Tells when the client has gone.
pub struct Input {
    stdin: Stdin,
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
        if buffer.filled().len() == start {
            self.hung_up.cancel();
        }
        Poll::Ready(read)
    }
}
