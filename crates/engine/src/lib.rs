//! The tools, and the one path that every action takes.
//!
//! An [`Engine`] serves one desktop through the capability traits, and knows neither compositors nor MCP.
//! It runs on one thread: calls interleave only where they wait.

mod action;
mod app;
mod call;
mod catalog;
mod client;
mod counter;
mod engine;
mod indicator;
mod input;
pub mod live;
mod ocr;
mod reply;
mod safety;
mod schema;
mod screen;
mod target;
mod tools;
mod validate;
mod wait;

pub use catalog::{Definition, Effect, INSTRUCTIONS, tool_named};
pub use client::Caller;
pub use counter::Counters;
pub use engine::{Engine, Host, Setup};
pub use input::Held;
pub use reply::{Image, InputSent, Reply};
pub use safety::{Attempt, Page, Question, TakenOver};
pub use tools::{Desktop, DesktopAction, SPEECH_PROGRAM, TOOLS};

/// A tool's arguments, or the fields of a reply.
pub type Object = serde_json::Map<String, serde_json::Value>;
