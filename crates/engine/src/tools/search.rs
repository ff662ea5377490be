//! Finding and reading text.

use accessibility::{EMBEDDED_OBJECT, Kind, Node, Presence, Role, Scope, Selector, Tree};
use model::{Code, Window};

use super::prelude::*;
use crate::ocr::OCR;
use crate::reply::page_of;
use crate::screen::Subject;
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

#[derive(Default)]
pub struct Findings {
    /// The first of them.
    pub matches: Vec<Value>,
    total: usize,
    pub has_tree: bool,
    /// Why a window was searched by its tree alone.
    pub unseen: Option<String>,
    pub has_canvas: bool,
}

impl Findings {
    fn add(&mut self, found: impl ExactSizeIterator<Item = Value>) {
        self.total += found.len();
        self.matches.extend(found.take(MOST_MATCHES - self.matches.len()));
    }
}

/// Searches the trees of the windows that `target` stands for. If they have no match, it looks for `in_pixels`
/// in those windows, or on the whole screen when there is no window to go by.
pub async fn search(
    call: &Call,
    target: &WindowTarget,
    selector: &Selector,
    in_pixels: Option<&str>,
) -> Result<Findings> {
    let mut findings = Findings::default();
    if let Some(query) = in_pixels
        && !target.is_given()
        && call.focused_window().await?.is_none()
    {
        findings.add(call.read_pixels(Subject::Screen).await?.matches(query).into_iter());
        return Ok(findings);
    }
    let windows = call.windows_to_search(target).await?;
    for window in &windows {
        let read = match call.search_window(window, selector, false).await {
            Err(error) if error.code == Code::Unsupported => continue,
            read => read?,
        };
        findings.has_tree = true;
        findings.has_canvas |= read.tree.nodes.iter().any(is_canvas);
        findings.total += read.tree.unread_matches;
        findings.add(selector.search(&read.tree).into_iter().map(|at| call.match_facts(&read, at)));
    }
    let Some(query) = in_pixels.filter(|_| findings.total == 0) else { return Ok(findings) };
    let mut failure = None;
    for window in windows {
        match call.read_pixels(Subject::Window(window)).await {
            Ok(reading) => findings.add(reading.matches(query).into_iter()),
            Err(error) => failure = Some(error),
        }
    }
    match failure {
        // Not having looked must not pass for not having found.
        Some(error) if !findings.has_tree && findings.total == 0 => Err(error),
        failure => Ok(Findings { unseen: failure.map(|error| error.message), ..findings }),
    }
}

impl Tool for Find {
    const NAME: &str = "find";
    const EFFECT: Effect = Effect::Reads;

    fn check(&self) -> Result<()> {
        self.selector().map(drop)
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let settled = call.settle().await?.settled;
        // Pixels have no role.
        let in_pixels = self.role.is_none().then_some(self.query.as_str());
        let found = search(call, &self.window, &self.selector()?, in_pixels).await?;
        Ok(Reply::ok()
            .with("matches", found.matches)
            .with("total", found.total)
            .with_some("pixels_not_searched", found.unseen)
            .with_some("settled", settled))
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
            (Some(_), _) if node.kind() == Kind::Field => {
                whole_text(node).await?.replace(EMBEDDED_OBJECT, "")
            }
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

/// Where the text that was asked for is.
enum Source {
    Tree(String),
    Pixels(Subject),
}

/// Its name, if it has one, tells what it is and not what it shows.
fn is_canvas(node: &Node) -> bool {
    matches!(node.role, Role::Canvas | Role::DrawingArea) && node.children.is_empty()
}

async fn source_in_window(call: &Call, window: Window) -> Result<Source> {
    let tree = match call.read_window(&window, Scope::Reachable).await {
        Err(error) if error.code == Code::Unsupported => return Ok(Source::Pixels(Subject::Window(window))),
        read => read?.tree,
    };
    let mut painted = 0;
    for canvas in tree.nodes.iter().filter(|node| is_canvas(node) && node.presence == Presence::Shown) {
        painted += canvas.object.extents().await?.0.area();
    }
    let words = words_in(&tree).await?;
    let whole = match window.bounds {
        Some(bounds) => bounds,
        None => tree.nodes[0].object.extents().await?.0,
    };
    let is_painted = words.is_empty() || 2 * painted > whole.area();
    Ok(if is_painted { Source::Pixels(Subject::Window(window)) } else { Source::Tree(words) })
}

async fn source_in_element(call: &Call, element: Element) -> Result<Source> {
    let node = &element.node;
    if node.is_secret() {
        bail!(Denied, "a password field is never read");
    }
    if node.kind() == Kind::Field && node.interfaces.text {
        let text = whole_text(node).await?;
        // A rich editor has its paragraphs as children.
        if !text.contains(EMBEDDED_OBJECT) {
            return Ok(Source::Tree(text));
        }
    }
    let tree = accessibility::read_part(&node.object).await?;
    let name = if is_canvas(node) { "" } else { &node.name };
    let inside = Some(words_in(&tree).await?).filter(|inside| !inside.is_empty());
    let own = tree.nodes.first().and_then(|top| top.value.clone());
    let text = if node.kind() == Kind::Content { own.or(inside) } else { inside.or(own) };
    if let Some(text) = text.or((!name.is_empty()).then(|| name.into())) {
        return Ok(Source::Tree(text));
    }
    let shown = call.bring_into_view(&element, &call.surroundings(&element).await?).await?;
    call.settle().await?;
    let area = call.seen_whole(&element.window, shown, &call.monitors().await?).await?;
    Ok(Source::Pixels(Subject::Detail(area)))
}

impl ReadText {
    async fn source(&self, call: &Call) -> Result<Source> {
        if let Some(area) = self.region.resolve(call, &self.window).await? {
            Ok(Source::Pixels(Subject::Detail(area)))
        } else if self.element.is_given() {
            source_in_element(call, self.element.to_read(call, &self.window).await?).await
        } else if !self.window.is_given() && call.focused_window().await?.is_none() {
            Ok(Source::Pixels(Subject::Screen))
        } else {
            source_in_window(call, self.window.resolve(call).await?).await
        }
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
        let (reply, text) = match self.source(call).await? {
            Source::Tree(text) => (Reply::ok().with("route", super::elements::AT_SPI), text),
            Source::Pixels(subject) => {
                let reading = call.read_pixels(subject).await?;
                (
                    Reply::ok().with("route", OCR).with("newly_read", reading.recognised),
                    reading.text.to_string(),
                )
            }
        };
        Ok(paged(reply, &text, self.offset).with_some("settled", settled))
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
