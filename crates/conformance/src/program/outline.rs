//! Reads outline lines such as `[12] check box "Item 3" checked`.

use std::fmt;

use anyhow::{Context, Result, ensure};

pub struct Outline {
    pub text: String,
    pub elements: Vec<Element>,
}

#[derive(Debug, PartialEq)]
pub struct Element {
    /// `+`, `-` or `~` in a diff.
    pub change: Option<char>,
    pub depth: usize,
    pub index: u64,
    pub role: String,
    /// As printed, with its escapes.
    pub name: String,
    pub details: String,
}

impl Outline {
    pub fn parse(text: &str) -> Self {
        Self { text: text.into(), elements: text.lines().filter_map(Element::parse).collect() }
    }

    pub fn named(&self, name: &str) -> Result<&Element> {
        // A label often shares the name of the control it describes.
        let candidates = self.elements.iter().filter(|element| element.name == name);
        let best = candidates.min_by_key(|element| ["label", "static"].contains(&element.role.as_str()));
        best.with_context(|| format!("no {name:?} in {self}"))
    }

    pub fn index_of(&self, name: &str) -> Result<u64> {
        Ok(self.named(name)?.index)
    }

    pub fn ensure_lacks(&self, name: &str) -> Result<()> {
        ensure!(!self.text.contains(&format!("{name:?}")), "{name:?} should not be in {self}");
        Ok(())
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the outline {:?}", self.text)
    }
}

impl Element {
    fn parse(line: &str) -> Option<Self> {
        let change = line.chars().next().filter(|sign| "+-~".contains(*sign));
        let line = if change.is_some() { line.get(2..)? } else { line };
        let depth = line.len() - line.trim_start().len();
        let (index, rest) = line.trim_start().strip_prefix('[')?.split_once("] ")?;
        let (role, quoted) = rest.split_once(" \"").unwrap_or((rest, "\""));
        let mut escaped = false;
        let end = quoted.find(|character| {
            let closes = character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
            closes
        })?;
        let (name, details) = (quoted[..end].into(), quoted[end + 1..].trim().into());
        Some(Self { change, depth, index: index.parse().ok()?, role: role.into(), name, details })
    }

    pub fn has_state(&self, state: &str) -> bool {
        self.details.split_whitespace().any(|word| word == state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_split_at_the_closing_quote() {
        let outline = Outline::parse("[1] frame\n~  [12] check box \"a \\\"b\\\\\" checked\n 3 more below");
        assert_eq!(outline.elements.len(), 2);
        let element = &outline.elements[1];
        assert_eq!((element.change, element.depth, element.index), (Some('~'), 1, 12));
        assert_eq!((element.role.as_str(), element.name.as_str()), ("check box", r#"a \"b\\"#));
        assert!(element.has_state("checked"));
    }
}
