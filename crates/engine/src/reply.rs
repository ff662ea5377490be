//! What a call answers.

use model::Error;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Object;

const LONGEST_REPLY: usize = 32_000;
/// What is left of that for an outline or a text, with room for the rest of the reply.
pub const PAGE_BYTES: usize = 24_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InputSent {
    #[default]
    None,
    Some,
    All,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub mime_type: String,
    /// Travels beside the JSON, not in it.
    #[serde(skip)]
    pub data: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub facts: Object,
    pub outline: Option<String>,
    pub image: Option<Image>,
}

impl Reply {
    pub fn ok() -> Self {
        Self { facts: Object::from_iter([("ok".into(), true.into())]), outline: None, image: None }
    }

    /// `verified` is true only if the effect has been read back.
    pub(crate) fn acted(route: &str, verified: bool) -> Self {
        Self::ok().with("route", route).with("verified", verified)
    }

    pub fn failure(error: Error, input_sent: InputSent) -> Self {
        let mut reply =
            Self::ok().with("ok", false).with("error", json!(error.code)).with("message", error.message);
        reply.set("input_sent", json!(input_sent));
        reply.facts.extend(*error.facts);
        reply
    }

    pub fn is_ok(&self) -> bool {
        self.facts.get("ok") == Some(&Value::Bool(true))
    }

    /// What a failure says.
    pub(crate) fn error(&self) -> Option<Error> {
        let code = serde_json::from_value(self.facts.get("error")?.clone()).ok()?;
        let error = Error::new(code, self.facts.get("message")?.as_str()?);
        Some(error.with("input_sent", self.facts.get("input_sent")?.clone()))
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.facts.insert(key.into(), value.into());
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    pub(crate) fn with_some(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        if let Some(value) = value { self.with(key, value) } else { self }
    }

    pub fn json(&self) -> String {
        serde_json::to_string(&self.facts).unwrap_or_default()
    }

    /// Halves the longest field until the text is within what clients take, and says so.
    pub(crate) fn bounded(mut self) -> Self {
        while self.json().len() + self.outline.as_ref().map_or(0, String::len) > LONGEST_REPLY {
            // The rest of an outline can be had by paging, so it gives way first.
            if let Some(outline) = self.outline.as_mut().filter(|outline| outline.len() > PAGE_BYTES / 8) {
                let kept: Vec<_> = outline.lines().take(outline.lines().count() / 2).collect();
                let next = kept.len();
                *outline = format!("{}\n… more lines: get_tree_page offset={next}", kept.join("\n"));
                self.set("next_offset", next);
                continue;
            }
            let longest = self.facts.iter_mut().max_by_key(|(_, value)| value.to_string().len());
            let Some((key, value)) = longest else { break };
            halve(value);
            let key = key.clone();
            self.set("truncated", key);
        }
        self
    }
}

/// Within a list or object, it is the one long text that is cut, if there is one.
fn halve(value: &mut Value) {
    let size = |value: &Value| value.to_string().len();
    let whole = size(value);
    let parts: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(bulk) = parts
        .into_iter()
        .filter(|part| size(part) > whole / 4 && size(part) > 1000)
        .max_by_key(|part| size(part))
    {
        return halve(bulk);
    }
    match value {
        Value::Array(items) => items.truncate(items.len() / 2),
        Value::String(text) => *text = model::shortened(text, text.chars().count() / 2),
        other => *other = Value::Null,
    }
}

/// As much of `text` as fits a page once it is escaped as JSON.
pub fn page_of(text: &str) -> &str {
    let mut bytes = 0;
    let overflows = |&(_, character): &(usize, char)| {
        bytes += match character {
            '"' | '\\' | '\n' | '\t' => 2,
            '\0'..' ' => 6,
            _ => character.len_utf8(),
        };
        bytes > PAGE_BYTES
    };
    text.char_indices().find(overflows).map_or(text, |(end, _)| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_and_named() {
        let reply = Reply::ok().with("windows", vec!["a title of some length"; 5000]).bounded();
        assert!(reply.json().len() <= LONGEST_REPLY);
        assert_eq!(reply.facts["truncated"], "windows");
    }
}
