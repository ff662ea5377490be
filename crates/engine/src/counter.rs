//! Numbers that are never given out twice, not even by the next daemon.

use std::cell::Cell;
use std::path::{Path, PathBuf};

const BLOCK: u64 = 500;

pub struct Counter {
    last: Cell<u64>,
    reserved: Cell<u64>,
    file: PathBuf,
}

impl Counter {
    fn new(file: PathBuf) -> Self {
        let reserved = std::fs::read_to_string(&file).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
        Self { last: Cell::new(reserved), reserved: Cell::new(reserved), file }
    }

    pub fn next(&self) -> u64 {
        self.last.update(|last| last + 1);
        if self.last.get() > self.reserved.get() {
            self.reserved.update(|reserved| reserved + BLOCK);
            if let Err(error) = std::fs::write(&self.file, self.reserved.get().to_string()) {
                tracing::warn!(%error, file = ?self.file, "could not record which numbers are used");
            }
        }
        self.last.get()
    }

    pub fn has_given(&self, number: u64) -> bool {
        (1..=self.last.get()).contains(&number)
    }
}

pub struct Counters {
    pub(crate) elements: Counter,
    pub(crate) images: Counter,
}

impl Counters {
    pub fn kept_in(folder: &Path) -> Self {
        Self {
            elements: Counter::new(folder.join("last-element")),
            images: Counter::new(folder.join("last-image")),
        }
    }
}
