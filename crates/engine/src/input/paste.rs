//! Pasting text that keys cannot carry, and leaving the clipboard as it was.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use model::{CLIPBOARD_LIMIT, Clipboard, Code, Content, Keysym, Offer, Result, TEXT_TYPES, Window, bail};

use crate::call::Call;
use crate::target::is_terminal;
use crate::wait::until;

const READING: Duration = Duration::from_secs(5);
/// Asks clipboard managers not to record the content.
const NO_HISTORY: (&str, &[u8]) = ("x-kde-passwordManagerHint", b"secret");

/// What was on the clipboard, and the offer that took its place.
pub struct Displaced {
    clipboard: Arc<dyn Clipboard>,
    content: Content,
    by: Option<Arc<Offer>>,
}

pub fn text_content(text: &str) -> Content {
    let data = Bytes::copy_from_slice(text.as_bytes());
    TEXT_TYPES.iter().map(|mime_type| (mime_type.to_string(), data.clone())).collect()
}

/// The types on offer, unless a password manager has marked the content.
pub async fn public_types(clipboard: &dyn Clipboard) -> Result<Vec<String>> {
    let types = clipboard.types().await?;
    if types.iter().any(|offered| offered == NO_HISTORY.0) {
        bail!(Denied, "the clipboard holds what a password manager has marked as secret");
    }
    Ok(types)
}

/// The clipboard's text, given the types that it offers.
pub async fn read_text(clipboard: &dyn Clipboard, types: &[String]) -> Result<Option<String>> {
    let offered = |wanted: &str| types.iter().find(|offered| offered.eq_ignore_ascii_case(wanted));
    let Some(mime_type) = TEXT_TYPES.into_iter().chain(["STRING"]).find_map(offered) else { return Ok(None) };
    let data = clipboard.read(mime_type).await?;
    Ok(Some(if mime_type == "STRING" {
        model::utf8_or_latin1(&data)
    } else {
        String::from_utf8_lossy(&data).into()
    }))
}

async fn everything_on(clipboard: &dyn Clipboard) -> Result<Content> {
    let (mut content, mut total) = (Content::new(), 0);
    // GTK 3 offers this X11 request as a type, and never answers it.
    for mime_type in public_types(clipboard).await?.into_iter().filter(|offered| offered != "SAVE_TARGETS") {
        match clipboard.read(&mime_type).await {
            Ok(data) => {
                total += data.len();
                content.push((mime_type, data));
            }
            Err(error) if error.code == Code::NotFound => {}
            Err(error) => bail!(
                Unavailable,
                "pasting would lose what is on the clipboard, which cannot be saved: {error}"
            ),
        }
        if total > 4 * CLIPBOARD_LIMIT {
            bail!(Unsupported, "pasting would lose what is on the clipboard, which is too large to save");
        }
    }
    Ok(content)
}

/// These have no key for the clipboard, and Shift+Insert pastes the primary selection.
fn pastes_only_primary(window: &Window) -> bool {
    matches!(window.wm_class.as_deref(), Some("XTerm" | "UXTerm" | "URxvt"))
}

fn paste_chord(window: Option<&Window>) -> &'static [Keysym] {
    match window {
        Some(window) if pastes_only_primary(window) => &[Keysym::Shift_L, Keysym::Insert],
        Some(window) if is_terminal(window) => &[Keysym::Control_L, Keysym::Shift_L, Keysym::v],
        _ => &[Keysym::Control_L, Keysym::v],
    }
}

impl Call {
    fn clipboard_for(&self, window: Option<&Window>) -> Result<Arc<dyn Clipboard>> {
        let clipboard = self.capabilities.clipboard.as_ref()?;
        if !window.is_some_and(pastes_only_primary) {
            return Ok(clipboard.clone());
        }
        let Some(primary) = clipboard.primary() else {
            bail!(Unsupported, "this terminal pastes only the primary selection, which cannot be set here");
        };
        Ok(primary)
    }

    /// Done before any key is sent, so that a clipboard that cannot be saved leaves no text half typed.
    pub(super) async fn save_clipboard(&self, window: Option<&Window>) -> Result<()> {
        if self.borrowed.clipboard.borrow().is_none() {
            let clipboard = self.clipboard_for(window)?;
            let content = everything_on(&*clipboard).await?;
            self.borrowed.clipboard.replace(Some(Displaced { clipboard, content, by: None }));
        }
        Ok(())
    }

    pub(super) async fn paste(&self, text: &str, window: Option<&Window>) -> Result<()> {
        self.clear_for_keys(super::anywhere).await?;
        self.save_clipboard(window).await?;
        let mut content = text_content(text);
        content.push((NO_HISTORY.0.into(), Bytes::from_static(NO_HISTORY.1)));
        let offer = self.clipboard_for(window)?.offer(content).await?;
        if let Some(displaced) = self.borrowed.clipboard.borrow_mut().as_mut() {
            displaced.by = Some(offer.clone());
        }
        self.let_subject_react().await;

        let reads_before = offer.reads.load(Ordering::Relaxed);
        self.press_chord(window, paste_chord(window)).await?;
        if !until(READING, async || Ok(offer.reads.load(Ordering::Relaxed) > reads_before)).await? {
            bail!(
                NotApplied,
                "the application did not read the clipboard within {} s of the paste key",
                READING.as_secs()
            );
        }
        // Some read it twice: to see whether they can paste, and then to do so.
        self.mark_unsettled();
        self.settle().await.map(drop)
    }

    pub(super) async fn restore_clipboard(&self) -> Result<()> {
        match self.borrowed.clipboard.take() {
            // What someone has copied since is newer than what we saved.
            Some(Displaced { clipboard, content, by: Some(ours) })
                if !ours.replaced.load(Ordering::Relaxed) =>
            {
                clipboard.offer(content).await.map(drop)
            }
            _ => Ok(()),
        }
    }
}
