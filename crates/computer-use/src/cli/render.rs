//! Replies for a person at a terminal. Nothing that an application wrote can steer that terminal.

use std::fmt::Write;

use engine::Reply;
use model::quoted;
use serde_json::Value;

pub fn readable(reply: &Reply) -> String {
    let mut text = String::new();
    let body =
        ["message", "text"].into_iter().find(|key| reply.facts.get(*key).is_some_and(Value::is_string));
    if let Some(message) = reply.facts.get("message").and_then(Value::as_str) {
        text = lines(message);
    }
    let is_shown = |(key, value): &(&String, &Value)| {
        *key != "ok" && Some(key.as_str()) != body && !(*key == "input_sent" && *value == "none")
    };
    reply.facts.iter().filter(is_shown).for_each(|(key, value)| field(&mut text, 0, key, value));
    if let Some(content) = reply.facts.get("text").and_then(Value::as_str).or(reply.outline.as_deref()) {
        text += &lines(content);
    }
    if text.is_empty() { "done\n".into() } else { text }
}

/// Keeps newlines and tabs, and shows any other control character as its escape.
fn lines(content: &str) -> String {
    let mut text = String::new();
    for character in content.trim_end_matches('\n').chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            text.extend(character.escape_unicode());
        } else {
            text.push(character);
        }
    }
    text + "\n"
}

fn field(text: &mut String, depth: usize, key: &str, value: &Value) {
    let indent = "  ".repeat(depth);
    let _ = match value {
        Value::Array(items)
            if items
                .iter()
                .any(|item| item.is_object() || item.as_str().is_some_and(|item| item.contains(' '))) =>
        {
            let _ = writeln!(text, "{indent}{key}:");
            items.iter().try_for_each(|item| writeln!(text, "{indent}  - {}", inline(item, true)))
        }
        Value::Object(fields)
            if depth == 0 && fields.values().any(|value| value.is_object() || value.is_array()) =>
        {
            let _ = writeln!(text, "{indent}{key}:");
            fields.iter().for_each(|(key, value)| field(text, depth + 1, key, value));
            Ok(())
        }
        value => writeln!(text, "{indent}{key}: {}", inline(value, true)),
    };
}

/// On one line. A value that has the line to itself needs no quotes or brackets.
fn inline(value: &Value, alone: bool) -> String {
    match value {
        Value::String(text) => {
            let (escaped, bare) =
                (quoted(text), !text.is_empty() && (alone || !text.contains([' ', '=', '"'])));
            if bare && escaped.len() == text.len() + 2 + text.matches(['"', '\\']).count() {
                text.clone()
            } else {
                escaped
            }
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| inline(item, false)).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let pairs: Vec<_> =
                fields.iter().map(|(key, value)| format!("{key}={}", inline(value, false))).collect();
            if alone { pairs.join(" ") } else { format!("({})", pairs.join(" ")) }
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_applications_text_cannot_reach_the_terminal_as_controls() {
        let title = "a\u{1b}]0;b\u{7}\u{9b}2J\nwindow_id: 7";
        let reply = Reply::ok()
            .with("title", title)
            .with("windows", serde_json::json!([{ "title": title }]))
            .with("text", "x\u{1b}[2Jy");
        let text = readable(&reply);
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n') && !text.contains("\nwindow_id"),
            "{text:?}"
        );
    }
}
