//! Where a model's files are.

use std::env::var_os;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::download::download;

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";

/// Not the hub's own cache, since a daemon does not see the `HF_HOME` of the user's shell.
fn downloads() -> Result<PathBuf> {
    let named = var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = named.or_else(|| Some(Path::new(&var_os("HOME")?).join(".cache")));
    Ok(folder.context("HOME is not set")?.join("computer-use/models"))
}

fn is_name(model: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    model.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name))
}

fn folder_of(model: &str) -> Result<PathBuf> {
    if is_name(model) {
        return Ok(downloads()?.join(model));
    }
    ensure!(
        model.starts_with('/'),
        "{model:?} is neither a name such as openai/whisper-base nor an absolute path"
    );
    Ok(model.into())
}

fn missing_from(folder: &Path) -> impl Iterator<Item = &'static str> {
    [CONFIG, TOKENIZER, WEIGHTS].into_iter().filter(|file| !folder.join(file).is_file())
}

/// The model's folder. This never uses the network.
pub fn find(model: &str) -> Result<PathBuf> {
    let folder = folder_of(model)?;
    match missing_from(&folder).next() {
        Some(_) if is_name(model) => {
            bail!("the model {model} has not been downloaded; the person can run `computer-use fetch-model`")
        }
        Some(file) => bail!("the model's folder {model} has no {file}"),
        None => Ok(folder.clone()),
    }
}

pub fn fetch(model: &str) -> Result<PathBuf> {
    let folder = folder_of(model)?;
    for file in missing_from(&folder).filter(|_| is_name(model)) {
        download(model, file, &folder).with_context(|| format!("downloading {file} of {model}"))?;
    }
    find(model)
}
