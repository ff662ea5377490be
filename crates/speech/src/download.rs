//! Downloading one file of a model from Hugging Face, or from the mirror that `HF_ENDPOINT` names.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use hf_hub::api::tokio::ApiBuilder;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::time::timeout;

const BAR: &str = "{msg:18} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}";
const SILENT: &str = "the hub does not answer";

/// Draws a progress bar if standard error is a terminal. The file appears only once it is whole.
///
/// hf-hub's own `download` fails on mirrors that give no ETag with a part of a file.
#[tokio::main(flavor = "current_thread")]
pub async fn download(model: &str, file: &'static str, folder: &Path) -> Result<()> {
    let seconds = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
    let patience = Duration::from_secs(seconds.unwrap_or(60));
    let hub = ApiBuilder::from_env().build()?;
    let request = hub.client().get(hub.model(model.into()).url(file)).send();
    let mut response = timeout(patience, request).await.context(SILENT)??.error_for_status()?;

    fs::create_dir_all(folder).with_context(|| format!("making {}", folder.display()))?;
    let unfinished = folder.join(format!("{file}.unfinished"));
    let mut output = fs::File::options().create(true).append(true).open(&unfinished)?;
    output.try_lock().context("it is being downloaded already")?;
    output.set_len(0)?;
    let bar = response.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(ProgressStyle::with_template(BAR)?).with_message(file);
    while let Some(chunk) = timeout(patience, response.chunk()).await.context(SILENT)?? {
        output.write_all(&chunk)?;
        bar.inc(chunk.len() as u64);
    }
    bar.finish();
    output.sync_all()?;
    Ok(fs::rename(unfinished, folder.join(file))?)
}
