//! The clipboard's tools.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use model::CLIPBOARD_LIMIT;

use super::prelude::*;
use super::search::paged;
use crate::Image;
use crate::input::{public_types, read_text, text_content};
use crate::reply::PAGE_BYTES;

const IMAGE_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

/// The clipboard's text, or its content of one type.
#[derive(Deserialize, JsonSchema)]
pub struct ClipboardRead {
    #[schemars(length(min = 1, max = 200))]
    mime_type: Option<String>,
    /// The reply's next_offset.
    #[serde(default)]
    offset: usize,
}

impl Tool for ClipboardRead {
    const NAME: &str = "clipboard_read";
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, call: &Call) -> Result<Reply> {
        let clipboard = route(&call.capabilities.clipboard)?;
        call.settle().await?;
        let types = public_types(clipboard).await?;
        let mut reply = Reply::ok().with("types", types.as_slice());
        let Some(mime_type) = &self.mime_type else {
            return Ok(match read_text(clipboard, &types).await? {
                Some(text) => paged(reply, &text, self.offset),
                None => reply.with("text", Value::Null),
            });
        };
        if !types.contains(mime_type) {
            return Err(error!(NotFound, "the clipboard has nothing of the type {}", quoted(mime_type))
                .with("types", types));
        }
        let data = clipboard.read(mime_type).await?;
        reply = reply.with("mime_type", mime_type.as_str()).with("bytes", data.len());
        if let (true, Ok(text)) = (mime_type.starts_with("text/"), str::from_utf8(&data)) {
            return Ok(paged(reply, text, self.offset));
        }
        if IMAGE_TYPES.contains(&mime_type.as_str())
            && self.offset == 0
            && data.len() <= 2 * call.settings.image.max_bytes as usize
        {
            reply.image = Some(Image { mime_type: mime_type.clone(), data: data.to_vec() });
        }
        let rest = data.get(self.offset..).unwrap_or_default();
        let page = &rest[..rest.len().min(PAGE_BYTES / 4 * 3)];
        if reply.image.is_none() || page.len() == data.len() {
            reply = reply
                .with("data", STANDARD.encode(page))
                .with_some("next_offset", (page.len() < rest.len()).then_some(self.offset + page.len()));
        }
        Ok(reply)
    }
}

/// Put text, or data of one type, on the clipboard.
#[derive(Deserialize, JsonSchema)]
pub struct ClipboardWrite {
    text: Option<String>,
    #[schemars(length(min = 1, max = 200))]
    mime_type: Option<String>,
    /// Base64.
    data: Option<String>,
}

impl ClipboardWrite {
    fn content(&self) -> Result<model::Content> {
        let content = match (&self.text, &self.mime_type, &self.data) {
            (Some(text), None, None) => text_content(text),
            (Some(text), Some(mime_type), None) if mime_type.starts_with("text/plain") => text_content(text),
            (Some(text), Some(mime_type), None) => vec![(mime_type.clone(), text.clone().into())],
            (None, Some(mime_type), Some(data)) => {
                let data = STANDARD.decode(data.split_whitespace().collect::<String>());
                vec![(
                    mime_type.clone(),
                    data.map_err(|cause| error!(InvalidArgument, "data is not base64: {cause}"))?.into(),
                )]
            }
            _ => bail!(InvalidArgument, "give text, or mime_type and data"),
        };
        if content[0].0.contains(char::is_control) {
            bail!(InvalidArgument, "mime_type has a control character");
        }
        if content[0].1.len() > CLIPBOARD_LIMIT {
            bail!(InvalidArgument, "the clipboard takes at most {} MiB", CLIPBOARD_LIMIT >> 20);
        }
        Ok(content)
    }
}

impl Tool for ClipboardWrite {
    const NAME: &str = "clipboard_write";
    const EFFECT: Effect = Effect::Acts;

    fn check(&self) -> Result<()> {
        self.content().map(drop)
    }

    async fn run(&self, call: &Call) -> Result<Reply> {
        let (clipboard, content) = (route(&call.capabilities.clipboard)?, self.content()?);
        let (mime_type, data) = content[0].clone();
        call.sending();
        clipboard.offer(content).await?;
        call.all_sent();
        Ok(Reply::acted(clipboard.route(), clipboard.read(&mime_type).await.is_ok_and(|read| read == data)))
    }
}
