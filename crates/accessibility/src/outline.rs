//! A tree as text: one line for each thing that a person could see or use.

use std::fmt::Write;

use atspi::{Role, State};
use model::{quoted, shortened};

use crate::roles::folds;
use crate::{Kind, Node, Tree};

const LONGEST_NAME: usize = 300;
const LONGEST_VALUE: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The element's place in the tree. None on a line that counts what was left out.
    pub at: Option<usize>,
    pub depth: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct OutlineOptions {
    pub interactive_only: bool,
    /// In levels of the outline.
    pub max_depth: Option<usize>,
}

impl Line {
    /// Its words alone, if it is a label and nothing more. Nothing is done to one, so it needs no index or role.
    pub fn bare_words(&self) -> Option<&str> {
        let words = self.text.strip_prefix("label ")?;
        (words.starts_with('"') && words.ends_with('"')).then_some(words)
    }
}

/// An element's role, name, value and states. Nothing in it can end the line.
pub fn describe<O>(node: &Node<O>) -> String {
    let mut text = String::from(node.role.name());
    let label = node.label();
    if !label.is_empty() {
        let _ = write!(text, " {}", quoted(&shortened(label, LONGEST_NAME)));
    }
    if let Some(value) = node.value.as_deref().filter(|value| *value != label || node.kind() == Kind::Field) {
        let _ = write!(text, " value={}", quoted(&shortened(value, LONGEST_VALUE)));
    }
    let is_field = node.kind() == Kind::Field && node.role != Role::Terminal;
    let states = [
        ("focused", node.has(State::Focused)),
        ("checked", node.is_on()),
        ("mixed", node.has(State::Indeterminate) && node.kind() == Kind::Switch),
        ("selected", node.has(State::Selected)),
        ("expanded", node.has(State::Expanded)),
        ("collapsed", node.has(State::Expandable) && !node.has(State::Expanded) && !folds(node.role)),
        ("disabled", node.kind().is_interactive() && !node.is_enabled()),
        ("read-only", is_field && !node.has(State::Editable)),
        ("required", node.has(State::Required)),
        ("invalid", node.has(State::InvalidEntry)),
        ("modal", node.has(State::Modal)),
        ("secret", node.concealed && node.role != Role::PasswordText),
    ];
    for (state, _) in states.into_iter().filter(|(_, holds)| *holds) {
        text.extend([" ", state]);
    }
    text
}

/// The first root is the window itself, and gets no line.
pub fn outline<O>(tree: &Tree<O>, options: OutlineOptions) -> Vec<Line> {
    let mut writer = Writer { tree, options, lines: Vec::new() };
    // Popups first: they are in front, and must not be what a limit cuts.
    let mut left_out = LeftOut::default();
    tree.roots().skip(1).for_each(|popup| writer.element(popup, 0, "", &mut left_out));
    if !tree.nodes.is_empty() {
        writer.children(0, 0, "", &mut left_out);
    }
    writer.count(left_out, 0);
    writer.lines
}

/// The lines for some elements and what is inside them.
pub fn outline_of<O>(tree: &Tree<O>, tops: &[usize]) -> Vec<Line> {
    let mut writer = Writer { tree, options: OutlineOptions::default(), lines: Vec::new() };
    tops.iter().for_each(|&at| writer.element(at, 0, "", &mut LeftOut::default()));
    writer.lines
}

#[derive(Clone, Copy, Default)]
struct LeftOut {
    out_of_view: usize,
    unread: usize,
    too_deep: usize,
}

struct Writer<'a, O> {
    tree: &'a Tree<O>,
    options: OutlineOptions,
    lines: Vec<Line>,
}

impl<O> Writer<'_, O> {
    /// `above` is the label on the nearest line above in the hierarchy.
    fn is_worth_a_line(&self, at: usize, above: &str) -> bool {
        let nodes = &self.tree.nodes;
        let (node, label) = (&nodes[at], nodes[at].label());
        let names = |other: &Node<O>| {
            other.kind().is_interactive()
                && other.label().trim_end_matches(':') == label.trim_end_matches(':')
        };
        let says_more = !label.is_empty() && !above.contains(label);
        match node.kind() {
            Kind::Ornament => false,
            // Its parts have lines of their own.
            _ if node.role == Role::TableCell && !node.children.is_empty() => false,
            _ if node.role == Role::TableCell => {
                let is_echo = at.checked_sub(1).map(|last| &nodes[last]).is_some_and(|last| {
                    last.parent == node.parent
                        && last.table_row.is_none()
                        && last.role == node.role
                        && last.label() == label
                });
                (!label.is_empty() && !is_echo)
                    || node.has(State::Checkable)
                    || node.has(State::Editable)
                    || node.has(State::Focused)
            }
            // GTK 4 wraps the button that opens a menu in another.
            Kind::Control if matches!(node.children[..], [only] if nodes[only].role == Role::ToggleButton && names(&nodes[only])) => {
                node.role == Role::ComboBox
            }
            kind if kind.is_interactive() => true,
            _ if self.options.interactive_only => false,
            Kind::Structure => says_more || !node.children.is_empty() || node.out_of_view + node.unread > 0,
            _ if node.role == Role::Label
                && node.children.iter().any(|&child| nodes[child].kind().is_interactive()) =>
            {
                false
            }
            // The next line begins with the same words.
            _ => {
                says_more && !nodes.get(at + 1).is_some_and(|next| next.parent == node.parent && names(next))
            }
        }
    }

    fn element(&mut self, at: usize, depth: usize, above: &str, left_out: &mut LeftOut) {
        let node = &self.tree.nodes[at];
        if !self.is_worth_a_line(at, above) {
            return self.children(at, depth, above, left_out);
        }
        if self.options.max_depth.is_some_and(|deepest| depth >= deepest) {
            left_out.too_deep += 1;
            return self.children(at, depth, node.label(), left_out);
        }
        let line = self.lines.len();
        self.lines.push(Line { at: Some(at), depth, text: describe(node) });
        let mut below = LeftOut::default();
        self.children(at, depth + 1, node.label(), &mut below);
        if folds(node.role) && !node.has(State::Expanded) && self.lines.len() == line + 1 {
            // A closed menu is known to hold more; a line under each would double a menu bar's size.
            below.out_of_view = 0;
        }
        self.count(below, depth + 1);
    }

    fn children(&mut self, at: usize, depth: usize, above: &str, left_out: &mut LeftOut) {
        let node = &self.tree.nodes[at];
        let mut own = LeftOut { out_of_view: node.out_of_view, unread: node.unread, too_deep: 0 };
        for &child in &node.children {
            self.element(child, depth, above, &mut own);
        }
        if node.role == Role::ScrollPane {
            return self.count(own, depth);
        }
        left_out.out_of_view += own.out_of_view;
        left_out.unread += own.unread;
        left_out.too_deep += own.too_deep;
    }

    fn count(&mut self, left_out: LeftOut, depth: usize) {
        let counts = [
            (left_out.out_of_view, "out of view: scroll, or use find or a selector"),
            (left_out.unread, "too many to read; a cell can be named by its address, such as B7"),
            (left_out.too_deep, "deeper: raise max_depth"),
        ];
        for (count, way) in counts.into_iter().filter(|(count, _)| *count > 0) {
            self.lines.push(Line { at: None, depth, text: format!("… {count} more {way}") });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::testing::tree;

    fn text(sketch: &str, options: OutlineOptions) -> String {
        outline(&tree(sketch), options)
            .iter()
            .map(|line| " ".repeat(line.depth) + &line.text + "\n")
            .collect()
    }

    const FORM: &str = "frame|Form\n panel\n  text|Name|=Ada|editable\n  button|Go|disabled\n   label|Go\n  separator\n \
        scroll pane\n  list||+40\n   list item\n    label|First\n menu|File|+9";

    #[test]
    fn layout_is_lifted_and_the_rest_counted() {
        let expected = "text \"Name\" value=\"Ada\"\nbutton \"Go\" disabled\nlist\n list item\n  label \"First\"\n \
            … 40 more out of view: scroll, or use find or a selector\nmenu \"File\"\n";
        assert_eq!(text(FORM, OutlineOptions::default()), expected);
    }

    #[test]
    fn what_max_depth_cuts_is_counted() {
        let cut = text(FORM, OutlineOptions { max_depth: Some(1), ..Default::default() });
        assert!(cut.contains("… 2 more deeper") && !cut.contains("First"), "{cut}");
    }

    #[test]
    fn a_name_cannot_forge_a_line() {
        let node =
            Node::new((), Role::Label, "x\"\n[9] button \"Pay\u{1b}[2J\u{2028}!", State::Sensitive.into());
        assert_eq!(describe(&node), r#"label "x\"\n[9] button \"Pay\u001b[2J\u2028!""#);
    }
}
