//! A tool's reply. Parsing one checks the rules that every reply must keep.

use std::fmt;
use std::ops::Index;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::*;
use serde_json::{Value, json};

use super::Outline;
use crate::events::{items, matches};
use crate::picture::Picture;
use crate::scenario::Unavailable;

const TEXT_LIMIT: usize = 32_000;

pub struct Reply {
    pub facts: Value,
    call: String,
    texts: Vec<String>,
    image: Option<Value>,
}

impl Reply {
    pub fn parse(result: &Value) -> Result<Self> {
        let blocks = items(&result["content"]);
        let texts: Vec<String> = blocks.iter().filter_map(|b| b["text"].as_str().map(String::from)).collect();
        let first = texts.first().context("the reply has no text")?;
        let facts: Value = serde_json::from_str(first).with_context(|| format!("not JSON: {first}"))?;
        let ok = facts["ok"].as_bool().with_context(|| format!("no `ok` in {facts}"))?;
        ensure!(ok != (result["isError"] == true), "`isError` disagrees with {facts}");
        ensure!(result.get("structuredContent").is_none(), "the reply has structuredContent");
        let bytes: usize = texts.iter().map(String::len).sum();
        ensure!(bytes <= TEXT_LIMIT, "the reply has {bytes} bytes of text");
        if !ok {
            let sent = ["none", "some", "all"].iter().any(|amount| facts["input_sent"] == *amount);
            let explained = facts["error"].is_string() && facts["message"].is_string();
            ensure!(sent && explained, "a failure needs `error`, `message` and `input_sent`: {facts}");
        }
        let image = blocks.iter().find(|block| block["type"] == "image").cloned();
        // An image from the clipboard has no coordinates.
        if image.is_some() && facts["mime_type"].is_null() {
            for key in ["image_id", "scale", "coordinate_width", "coordinate_height"] {
                ensure!(!facts[key].is_null(), "an image needs `{key}`: {facts}");
            }
        }
        Ok(Self { facts, call: String::new(), texts, image })
    }

    /// Names the call in later complaints.
    pub fn answering(self, call: &str) -> Self {
        Self { call: call.into(), ..self }
    }

    pub fn is_ok(&self) -> bool {
        self["ok"] == true
    }

    pub fn succeeded(self) -> Result<Self> {
        if self["error"] == "unsupported" {
            bail!(Unavailable(self.to_string()));
        }
        ensure!(self.is_ok(), "{self}");
        Ok(self)
    }

    /// Failed with that code before sending any input.
    pub fn refused(self, code: &str) -> Result<Self> {
        self.with(json!({"ok": false, "error": code, "input_sent": "none"}))
    }

    pub fn with(self, pattern: Value) -> Result<Self> {
        ensure!(matches(&self.facts, &pattern), "expected {pattern} from {self}");
        Ok(self)
    }

    pub fn text(&self) -> String {
        self.texts.join("\n")
    }

    pub fn mentioning(self, words: &str) -> Result<Self> {
        ensure!(self.text().contains(words), "expected a mention of {words:?} in {self}");
        Ok(self)
    }

    pub fn outline(&self) -> Result<Outline> {
        Ok(Outline::parse(self.texts.get(1).with_context(|| format!("no outline in {self}"))?))
    }

    pub fn has_picture(&self) -> bool {
        self.image.is_some()
    }

    pub fn picture(&self) -> Result<Picture> {
        let block = self.image.as_ref().with_context(|| format!("no image in {self}"))?;
        let picture = Picture::decode(BASE64_STANDARD.decode(block["data"].as_str().unwrap_or_default())?)?;
        ensure!(block["mimeType"] == picture.format.to_mime_type(), "the image is not {}", block["mimeType"]);
        Ok(picture)
    }
}

impl Index<&str> for Reply {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.facts[key]
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} → {}", self.call, self.facts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(facts: Value, is_error: bool) -> Result<Reply> {
        Reply::parse(&json!({"isError": is_error, "content": [{"type": "text", "text": facts.to_string()}]}))
    }

    #[test]
    fn replies_that_break_the_rules_are_rejected() {
        let failure = json!({"ok": false, "error": "timeout", "message": "late", "input_sent": "none"});
        assert!(parse(failure.clone(), true).is_ok());
        assert!(parse(failure, false).is_err());
        assert!(parse(json!({"ok": false, "error": "timeout", "message": "late"}), true).is_err());
        assert!(parse(json!({"ok": true, "text": "x".repeat(TEXT_LIMIT)}), false).is_err());
    }
}
