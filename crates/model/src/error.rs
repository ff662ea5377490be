//! The one error type, which is also the failure reply.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Programs match on these names, so none is ever renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidArgument,
    InvalidSettings,
    NotFound,
    Ambiguous,
    StaleElement,
    StaleImage,
    /// The element exists, but is disabled or has no place on screen.
    NotActionable,
    Occluded,
    FocusLost,
    /// The request was delivered, and reading back shows that it did not take effect.
    NotApplied,
    Timeout,
    Cancelled,
    Unsupported,
    Denied,
    Halted,
    Locked,
    /// The person is using the keyboard or pointer, or has taken the desktop over.
    HumanActive,
    Busy,
    /// A part of the desktop failed or went away.
    Unavailable,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    /// The cause, then the next step.
    pub message: String,
    /// Further fields of the reply, such as the candidates of an ambiguous target.
    pub facts: Box<Map<String, Value>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), facts: Box::default() }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.facts.insert(key.into(), value.into());
        self
    }
}

/// Builds an [`Error`] from a [`Code`] and a format string.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::Error::new($crate::Code::$code, format!($($message)+))
    };
}

/// Returns early with [`error!`].
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)+) => {
        return Err($crate::error!($($arguments)+))
    };
}

/// Turns a library's error into [`Code::Unavailable`], saying what was being tried.
pub trait Context<T> {
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|cause| error!(Unavailable, "{attempt}: {cause}"))
    }
}
