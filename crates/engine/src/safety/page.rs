//! What the engine and the page that asks for a secret say to each other.

use model::Result;
use tokio::sync::{mpsc, oneshot};

pub struct Question {
    /// The agent's own words.
    pub prompt: String,
    pub client: String,
    /// Where the secret will go, in our words.
    pub destination: String,
    /// The field shows what it holds, so the person has to agree to that.
    pub must_confirm: bool,
}

pub struct Attempt {
    pub secret: String,
    pub verdict: oneshot::Sender<Result<()>>,
}

pub struct Page {
    pub url: String,
    /// A QR code as a PNG, when another device can reach the page.
    pub code: Option<Vec<u8>>,
    /// Ends when the tries are used up. Dropping it closes the page.
    pub attempts: mpsc::Receiver<Attempt>,
}
