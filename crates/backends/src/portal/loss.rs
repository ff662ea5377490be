//! What a session cannot outlive, though the portal does not say so.

use std::path::PathBuf;

use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, future};
use model::Result;
use tokio::net::UnixStream;

use crate::bus::Object;

const BACKENDS: &str = "org.freedesktop.impl.portal.desktop.";

/// False at once, unless the session is this backend's.
async fn leaves_with_session(backend: Object) -> Result<bool> {
    let mut departure = backend.departure().await?;
    let described: String = backend.call("Introspect", &()).await?;
    Ok(described.contains("org.freedesktop.impl.portal.Session") && departure.next().await.is_some())
}

/// Returns when the backend that has the session at `path` leaves the bus.
pub async fn of_backend(portal: &Object, path: &str) {
    let mut backends = FuturesUnordered::new();
    for name in portal.bus.names().await.unwrap_or_default() {
        if name.starts_with(BACKENDS) {
            let mut backend = portal.at(path, "org.freedesktop.DBus.Introspectable");
            backend.destination = name;
            backends.push(leaves_with_session(backend));
        }
    }
    while let Some(has_left) = backends.next().await {
        if has_left.unwrap_or(false) {
            return;
        }
    }
    future::pending().await
}

/// Returns when PipeWire ends. A session's streams are made only once, and end with it.
pub async fn of_pipewire(socket: Option<PathBuf>) {
    if let Some(socket) = socket
        && let Ok(mut connection) = UnixStream::connect(socket).await
    {
        let _ = tokio::io::copy(&mut connection, &mut tokio::io::sink()).await;
        return;
    }
    future::pending().await
}
