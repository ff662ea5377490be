//! The bound on every call to another process.

use model::{Result, SERVICE_DEADLINE, error};

pub async fn answered<T>(service: &str, call: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| error!(Timeout, "{service} did not answer within {} s", SERVICE_DEADLINE.as_secs());
    tokio::time::timeout(SERVICE_DEADLINE, call).await.map_err(silent)?
}
