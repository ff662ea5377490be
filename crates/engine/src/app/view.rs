//! Giving a client a window's outline: whole, a page at a time, or as what changed.

use std::fmt::Write;

use accessibility::{OutlineOptions, Scope, diff, outline};
use media::Mark;
use model::{Code, Result, Window, bail, quoted};

use crate::Reply;
use crate::call::Call;
use crate::client::{LastTree, Seen};
use crate::reply::PAGE_BYTES;

const PAGE_LENGTH: usize = 400;

#[derive(Clone, Copy, Debug, Default)]
pub struct TreeOptions {
    pub outline: OutlineOptions,
    /// Adds each element's bounds and actions.
    pub verbose: bool,
    pub page_length: Option<usize>,
}

impl TreeOptions {
    pub fn usable() -> Self {
        Self { outline: OutlineOptions { interactive_only: true, max_depth: None }, ..Self::default() }
    }
}

impl Call {
    pub async fn attach_tree(&self, reply: &mut Reply, window: &Window, options: TreeOptions) -> Result<()> {
        let (lines, _) = self.look_at(window, options).await?;
        self.start_paging(reply, window, lines, options.page_length).await
    }

    /// The whole outline if the client has not seen this window before.
    pub async fn attach_changes(&self, reply: &mut Reply, window: &Window) -> Result<()> {
        let outline = self.client.seen.borrow().get(&window.id).map(|seen| seen.options).unwrap_or_default();
        let (whole, earlier) =
            self.look_at(window, TreeOptions { outline, ..TreeOptions::default() }).await?;
        let changes =
            earlier.map(|earlier| diff(&earlier.elements, &self.client.seen.borrow()[&window.id].elements));
        reply.set("window_id", window.id.0);
        reply.set(
            "tree",
            match &changes {
                None => "whole",
                Some(changes) if changes.is_empty() => "unchanged",
                Some(_) => "changes",
            },
        );
        self.start_paging(reply, window, changes.unwrap_or(whole), None).await
    }

    /// The outline's lines, and what the client had seen of the window until now.
    async fn look_at(&self, window: &Window, options: TreeOptions) -> Result<(Vec<String>, Option<Seen>)> {
        let mut read = self.read_window(window, Scope::InView).await?;
        let outline = outline(&read.tree, options.outline);
        let listed: Vec<_> = outline.iter().filter_map(|line| line.at).collect();
        let placed =
            if options.verbose { self.place_all(&mut read, &listed, true).await } else { Ok(Vec::new()) };
        // A desktop that does not say where the window is leaves the bounds out.
        let mut places = placed
            .or_else(|error| if error.code == Code::Timeout { Err(error) } else { Ok(Vec::new()) })?
            .into_iter();

        let (mut lines, mut elements) = (Vec::new(), Vec::new());
        for line in outline {
            let indent = " ".repeat(line.depth);
            let Some(at) = line.at else {
                lines.push(indent + &line.text);
                continue;
            };
            let index = self.index_of(&read, at);
            let bare = line.bare_words().filter(|_| !options.verbose);
            let own = bare.map_or_else(|| format!("[{index}] {}", line.text), String::from);
            let mut text = indent + &own;
            if let Some(bounds) = places.next().flatten() {
                let _ = write!(text, " bounds={},{},{},{}", bounds.x, bounds.y, bounds.width, bounds.height);
            }
            if let actions @ [_, ..] = read.tree.nodes[at].actions.as_slice() {
                let _ = write!(text, " actions={}", quoted(&model::shortened(&actions.join(","), 300)));
            }
            lines.push(text);
            elements.push((index, own));
        }
        if read.lacks_page().await? {
            lines.push("… the page is empty or still loading: use wait_for".into());
        }
        Ok((
            lines,
            self.client.seen.borrow_mut().insert(window.id, Seen { options: options.outline, elements }),
        ))
    }

    async fn start_paging(
        &self,
        reply: &mut Reply,
        window: &Window,
        lines: Vec<String>,
        page_length: Option<usize>,
    ) -> Result<()> {
        let windows = self.recent_windows().await?;
        self.forget_all_but(&windows);
        let focus = windows.iter().find(|open| open.focused).map(|open| open.id);
        self.client.last_tree.replace(Some(LastTree {
            meant: Some((window.id, focus)),
            lines,
            page_length: page_length.unwrap_or(PAGE_LENGTH),
        }));
        self.attach_page(reply, 0)
    }

    /// Lets go of what belongs to closed windows, and so of the connections to their applications.
    pub fn forget_all_but(&self, open: &[Window]) {
        let is_open = |id| open.iter().any(|window| window.id == id);
        self.client.seen.borrow_mut().retain(|id, _| is_open(*id));
        self.engine.elements.borrow_mut().keep_only(is_open);
    }

    pub fn attach_page(&self, reply: &mut Reply, offset: usize) -> Result<()> {
        let last = self.client.last_tree.borrow();
        let Some(LastTree { lines, page_length, .. }) = &*last else {
            bail!(NotFound, "no tree has been read yet; call get_app_state first");
        };
        let Some(rest) = lines.get(offset..).filter(|rest| offset == 0 || !rest.is_empty()) else {
            bail!(
                InvalidArgument,
                "offset must be under {}, the number of lines in the last tree",
                lines.len()
            );
        };
        let mut bytes = 0;
        let fits = |line: &&String| {
            bytes += line.len() + 1;
            bytes <= PAGE_BYTES
        };
        let length = rest.iter().take(*page_length).take_while(fits).count();
        let mut page = rest[..length].join("\n");
        if length < rest.len() {
            reply.set("next_offset", offset + length);
            let _ = write!(
                page,
                "\n… {} more lines: get_tree_page offset={}",
                rest.len() - length,
                offset + length
            );
        }
        reply.outline = Some(page).filter(|page| !page.is_empty());
        Ok(())
    }

    /// A numbered box for each thing in the window that can be used.
    pub async fn marks(&self, window: &Window) -> Result<Vec<Mark>> {
        let mut read = self.read_window(window, Scope::InView).await?;
        let usable = outline(&read.tree, TreeOptions::usable().outline);
        let usable: Vec<_> = usable.iter().filter_map(|line| line.at).collect();
        let placed = self.place_all(&mut read, &usable, false).await?.into_iter().zip(usable);
        Ok(placed
            .filter_map(|(bounds, at)| Some(Mark { bounds: bounds?, number: self.index_of(&read, at) }))
            .collect())
    }
}
