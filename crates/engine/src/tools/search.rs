//! Finding and reading text.

use accessibility::{Kind, Node, Presence, Scope, Selector, Tree};
use model::Code;

use super::prelude::*;
use crate::reply::page_of;
use crate::target::Region;

const MOST_MATCHES: usize = 20;

/// Search a window's whole tree, scrolled away or not, and then its pixels. A match in a table comes with its row.
#[derive(Deserialize, JsonSchema)]
pub struct Find {
    #[schemars(length(min = 1, max = 1000))]
    query: String,
    /// Only elements of this role.
    #[schemars(length(max = 100))]
    role: Option<String>,
    #[serde(flatten)]
    window: WindowTarget,
}

impl Find {
    fn selector(&self) -> Result<Selector> {
        Selector::new(self.role.as_deref(), None, Some(&self.query), &[])
    }
}

/// The first matches in the trees of the windows that `target` stands for, and how many there are.
pub async fn in_trees(
    call: &Call,
    target: &WindowTarget,
    selector: &Selector,
) -> Result<(Vec<Value>, usize)> {
    let (mut matches, mut total) = (Vec::new(), 0);
    for window in call.windows_to_search(target).await? {
        let read = match call.search_window(&window, selector, false).await {
            Err(error) if error.code == Code::Unsupported => continue,
            read => read?,
        };

        let found = selector.search(&read.tree);
        total += found.len() + read.tree.unread_matches;
        matches.extend(
            found.into_iter().take(MOST_MATCHES - matches.len()).map(|at| call.match_facts(&read, at)),
        );
    }
    Ok((matches, total))
}

impl Tool for Find {
    const NAME: &str = "find";
    const EFFECT: Effect = Effect::Reads;

    fn check(&self) -> Result<()> {
        self.selector().map(drop)
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let settled = call.settle().await?.settled;
        let (matches, total) = in_trees(call, &self.window, &self.selector()?).await?;
        Ok(Reply::ok().with("matches", matches).with("total", total).with_some("settled", settled))
    }
}

/// The text of an element, window or region: from the tree, or else from its pixels.
#[derive(Deserialize, JsonSchema)]
pub struct ReadText {
    /// The reply's next_offset.
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    region: Region,
    #[serde(flatten)]
    element: ElementTarget,
    #[serde(flatten)]
    window: WindowTarget,
}

/// All that a field holds, which a tree has only the start of.
async fn whole_text(node: &Node) -> Result<String> {
    const MOST_CHARACTERS: i32 = 4_000_000;
    match node.object.character_count().await?.min(MOST_CHARACTERS) {
        0 => Ok(String::new()),
        length => node.object.text(0, length).await,
    }
}

/// What the elements of a tree say, a line for each, and a table's row on one line.
async fn words_in(tree: &Tree) -> Result<String> {
    let (mut text, mut last_row) = (String::new(), None);
    for at in accessibility::outline(tree, Default::default()).into_iter().filter_map(|line| line.at) {
        let node = &tree.nodes[at];
        let words = match (&node.value, node.label()) {
            _ if node.presence == Presence::Folded => continue,
            (Some(_), _) if node.kind() == Kind::Field => whole_text(node).await?,
            (Some(value), label) if label != value && !label.is_empty() => format!("{label}: {value}"),
            (value, label) => value.as_deref().unwrap_or(label).into(),
        };
        let row = tree.row_of(at).first().copied();
        if !words.is_empty() && row.is_none_or(|row| row != at || node.children.is_empty()) {
            let separator =
                if row.is_some() && row == std::mem::replace(&mut last_row, row) { "\t" } else { "\n" };
            text.extend([if text.is_empty() { "" } else { separator }, &words]);
        }
    }
    Ok(text)
}

impl ReadText {
    async fn accessible_text(&self, call: &Call) -> Result<String> {
        if !self.element.is_given() {
            return words_in(
                &call.read_window(&self.window.resolve(call).await?, Scope::Reachable).await?.tree,
            )
            .await;
        }
        let node = self.element.to_read(call, &self.window).await?.node;
        if node.is_secret() {
            bail!(Denied, "a password field is never read");
        }
        if node.kind() == Kind::Field && node.interfaces.text {
            return whole_text(&node).await;
        }
        let inside = words_in(&accessibility::read_part(&node.object).await?).await?;
        Ok(node.value.filter(|_| inside.is_empty()).unwrap_or(if inside.is_empty() {
            node.name
        } else {
            inside
        }))
    }
}

impl Tool for ReadText {
    const NAME: &str = "read_text";
    const EFFECT: Effect = Effect::Reads;

    fn check(&self) -> Result<()> {
        if self.element.is_given() && self.region.is_given() {
            bail!(InvalidArgument, "give an element or a region, not both");
        }
        self.element.check().and(self.region.check())
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let settled = call.settle().await?.settled;
        if self.region.is_given() {
            bail!(Unsupported, "reading a region needs OCR");
        }
        let text = self.accessible_text(call).await?;
        Ok(paged(Reply::ok().with("route", super::elements::AT_SPI), &text, self.offset)
            .with_some("settled", settled))
    }
}

/// Adds a page of `text`, from the character at `offset` on.
pub fn paged(reply: Reply, text: &str, offset: usize) -> Reply {
    let rest = text.char_indices().nth(offset).map_or("", |(start, _)| &text[start..]);
    let page = page_of(rest);
    reply
        .with("text", page)
        .with_some("next_offset", (page.len() < rest.len()).then(|| offset + page.chars().count()))
}
