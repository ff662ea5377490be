//! Making text from applications safe and short enough to show.

use std::fmt::Write;

/// In double quotes, with nothing in it that could end the quote or the line, or steer a terminal.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            // Controls, line separators, and the marks that reorder what follows them.
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                let _ = write!(quoted, "\\u{:04x}", u32::from(character));
            }
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}

/// At most `limit` characters, and an ellipsis if that cut any.
pub fn shortened(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// For X11's `STRING`, which is Latin-1, though many programs put UTF-8 in it.
pub fn utf8_or_latin1(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), String::from)
}

/// A name without its case, spaces and punctuation, so that `Text Editor` equals `text-editor`.
pub fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase()
}

/// A program's name without its folder, or the `.foo-wrapped` disguise that Nix gives it.
pub fn program_name(path: &str) -> &str {
    let mut name = path.rsplit('/').next().unwrap_or(path);
    // Wrapping twice gives `.foo-wrapped_` or `..foo-wrapped-wrapped`.
    while let Some(inner) =
        name.strip_prefix('.').and_then(|n| n.trim_end_matches('_').strip_suffix("-wrapped"))
    {
        name = inner;
    }
    name
}
