//! The record of what agents did: a JSON object a line, with the lengths of texts in place of the texts.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use model::{Chord, Context, Result, Settings, Window, shortened};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::may_be_shown;
use crate::{Caller, Engine, Object, Reply, tool_named};

const FORMAT: u32 = 1;
/// The arguments that name a target or a choice. Any other text is only counted.
const NAMING: &str = "action app app_id app_name_or_bundle_identifier button condition direction end_name format \
    mime_type modifiers monitor name role screenshot_after start_name states title tty window_title wm_class workspace";
const LONGEST_LIST: usize = 8;
const MOST_STEPS: usize = 200;

pub fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn brief(value: &Value) -> Value {
    match value {
        Value::String(text) => shortened(text, 100).into(),
        Value::Array(items) => {
            items.iter().take(LONGEST_LIST).filter(|item| !item.is_array()).map(brief).collect()
        }
        Value::Object(_) => Value::Null,
        plain => plain.clone(),
    }
}

/// The tool's name and what may be kept of its arguments. What it does not know, it leaves out.
fn summary(tool: &str, arguments: &Object) -> Object {
    let Ok(definition) = tool_named(tool) else { return Object::from_iter([("tool".into(), Value::Null)]) };
    let mut target = Object::new();
    for (name, schema) in definition.arguments() {
        let Some(value) = arguments.get(name).filter(|value| !value.is_null()) else { continue };
        let text = || value.as_str().map_or_else(|| value.to_string(), String::from);
        let is_plain =
            matches!(schema["type"].as_str(), Some("integer" | "number" | "boolean")) || name == "region";
        let (name, kept) = match (name.as_str(), value) {
            ("command", _) => ("command_sha256".into(), digest(text().as_bytes()).into()),
            ("key", _) if text().parse().is_ok_and(|Chord(symbols)| may_be_shown(&symbols)) => {
                (name.clone(), brief(value))
            }
            ("key", _) => (name.clone(), "a character".into()),
            ("steps", _) => (name.clone(), steps(value)),
            _ if is_plain || NAMING.split(' ').any(|naming| naming == name) => (name.clone(), brief(value)),
            (_, Value::Array(items)) => (format!("{name}_length"), items.len().into()),
            _ => (format!("{name}_length"), text().chars().count().into()),
        };
        target.insert(name, kept);
    }
    Object::from_iter([("tool".into(), definition.name.into()), ("target".into(), target.into())])
}

fn steps(given: &Value) -> Value {
    // The command line gives them as text.
    let parsed = given.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let steps = parsed.as_ref().unwrap_or(given).as_array().into_iter().flatten().take(MOST_STEPS);
    let step = |step: &Value| {
        let tool = step["tool"].as_str().filter(|tool| *tool != "do_steps").unwrap_or_default();
        Value::from(summary(tool, step["arguments"].as_object().unwrap_or(&Object::new())))
    };
    steps.map(step).collect()
}

/// A call that has begun.
pub struct Entry(Object);

impl Entry {
    pub fn new(caller: &Caller, tool: &str, arguments: &Object) -> Self {
        let time = humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string();
        let head = [
            ("version", json!(FORMAT)),
            ("time", time.into()),
            ("client", shortened(&caller.name, 60).into()),
        ];
        Self(
            head.into_iter()
                .map(|(key, value)| (key.into(), value))
                .chain(summary(tool, arguments))
                .collect(),
        )
    }

    fn ended(self, reply: &Reply, subject: Option<&Window>) -> Object {
        let Self(mut entry) = self;
        if let Some(window) = subject {
            let app = window.app_id.as_deref().map(|id| shortened(id, 100));
            entry.insert("window".into(), json!({ "window_id": window.id, "app_id": app }));
        }
        entry.insert("outcome".into(), reply.facts.get("error").cloned().unwrap_or("ok".into()));
        for key in ["route", "verified", "input_sent", "failed_step", "status", "exit_code"] {
            entry.extend(reply.facts.get(key).map(|value| (key.into(), value.clone())));
        }
        entry.extend(reply.image.as_ref().map(|image| ("image_sha256".into(), digest(&image.data).into())));
        entry
    }
}

fn older(file: &Path) -> PathBuf {
    file.with_extension("1.jsonl")
}

/// Two files take turns, each with half the room.
fn append(file: &Path, line: &str, most_bytes: u64) -> io::Result<()> {
    let mut length = fs::metadata(file).map_or(0, |found| found.len());
    if length > 0 && length + line.len() as u64 > most_bytes / 2 {
        fs::rename(file, older(file))?;
        length = 0;
    }
    if length == 0 {
        machine::create_private_folder(&file.with_file_name(""))?;
    }
    let mut opened = File::options().create(true).append(true).mode(0o600).open(file)?;
    // On a full disk, half a line would spoil the next.
    opened.write_all(line.as_bytes()).inspect_err(|_| drop(opened.set_len(length)))
}

fn newest(file: &Path, count: usize) -> Result<Vec<Value>> {
    let mut entries = Vec::new();
    for file in [file.into(), older(file)] {
        if entries.len() < count && file.exists() {
            let text = fs::read(&file).context(file.display())?;
            let lines =
                text.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
            entries.extend(lines.take(count - entries.len()));
        }
    }
    Ok(entries)
}

impl Engine {
    pub(crate) fn record(
        &self,
        settings: &Settings,
        entry: Entry,
        reply: &mut Reply,
        subject: Option<&Window>,
    ) {
        let Some(file) = self.host.journal_file().filter(|_| settings.journal.enabled) else { return };
        let line = Value::from(entry.ended(reply, subject)).to_string() + "\n";
        if let Err(cause) = append(&file, &line, settings.journal.max_bytes.into()) {
            reply.set("not_journalled", format!("{}: {cause}", file.display()));
        }
    }

    /// The newest first.
    pub(crate) fn journal(&self, count: usize) -> Result<Vec<Value>> {
        self.host.journal_file().map_or(Ok(Vec::new()), |file| newest(&file, count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_typed_is_kept() {
        let steps = json!([
            { "tool": "type_text", "arguments": { "text": "hunter2", "name": "Password" } },
            { "tool": "set_value", "arguments": { "value": 4711, "txet": "hunter2" } },
            { "tool": "press_key", "arguments": { "key": "Shift+ß" } },
            { "tool": "press_key", "arguments": { "key": "Ctrl+S" } },
            { "tool": "hunter2" },
        ]);
        for steps in [steps.to_string().into(), steps] {
            let kept =
                Value::from(summary("do_steps", &Object::from_iter([("steps".into(), steps)]))).to_string();
            assert!(!["hunter2", "4711", "ß"].iter().any(|secret| kept.contains(secret)), "{kept}");
            assert!(
                ["\"text_length\":7", "Password", "Ctrl+S"].iter().all(|fact| kept.contains(fact)),
                "{kept}"
            );
        }
    }

    #[test]
    fn it_stays_within_its_room_and_keeps_the_newest() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("journal/login.jsonl");
        (0..1000).for_each(|number| append(&file, &format!("{number}\n"), 400).unwrap());
        assert!([file.clone(), older(&file)].iter().all(|file| fs::metadata(file).unwrap().len() <= 200));
        assert_eq!(newest(&file, 50).unwrap(), (950..1000).rev().collect::<Vec<_>>());
    }
}
