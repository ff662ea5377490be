//! What a viewer and the engine say to each other.

use bytes::Bytes;
use model::{Button, Context, Error, Rect, Result, Size};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Request {
    /// For one more picture, when there is a change to show. So a slow viewer skips frames, and never lags.
    Next,
    /// For pictures of the whole desktop within this size, as plain RGB, instead of encoded parts.
    Fit(Size),
    Control {
        on: bool,
    },
    Input(Input),
}

/// Keys are pressed and released in one go, so that a slow network cannot make them repeat.
#[derive(Serialize, Deserialize)]
#[serde(tag = "input", rename_all = "snake_case")]
pub enum Input {
    Move { x: f64, y: f64 },
    Button { x: f64, y: f64, button: Button, down: bool, modifiers: Vec<String> },
    Scroll { x: f64, y: f64, dx: i8, dy: i8, modifiers: Vec<String> },
    Key { key: String },
    Text { text: String },
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub desktop: String,
    /// In desktop coordinates.
    pub size: Size,
    /// Real pixels for each logical one.
    pub scale: f64,
    /// The focused window's.
    pub title: Option<String>,
    pub may_control: bool,
    pub in_control: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "update", rename_all = "snake_case")]
pub enum Update {
    Status(Status),
    Picture { area: Rect, size: Size },
    Problem { message: String },
}

impl From<Error> for Update {
    fn from(error: Error) -> Self {
        Self::Problem { message: error.message }
    }
}

impl Update {
    /// As it is sent: a line of JSON, and then the picture if it is one.
    pub fn with_pixels(&self, pixels: &[u8]) -> Bytes {
        [serde_json::json!(self).to_string().as_bytes(), b"\n", pixels].concat().into()
    }

    pub fn parse(message: &[u8]) -> Result<(Self, &[u8])> {
        let mut parts = message.splitn(2, |byte| *byte == b'\n');
        let update =
            serde_json::from_slice(parts.next().unwrap_or_default()).context("decoding an update")?;
        Ok((update, parts.next().unwrap_or_default()))
    }
}
