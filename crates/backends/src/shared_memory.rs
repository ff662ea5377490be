//! Buffers that a display server writes frames into.

use std::fs::File;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::MmapMut;
use model::{Context, Result};
use parking_lot::Mutex;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

pub fn anonymous_file() -> Result<File> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    Ok(memfd_create("computer-use", flags).context("creating shared memory")?.into())
}

/// Memory, and the handle `H` by which the server knows it.
pub struct Buffer<H> {
    pub memory: MmapMut,
    pub handle: H,
}

impl<H> Buffer<H> {
    pub fn new(length: usize, share: impl FnOnce(File) -> Result<H>) -> Result<Self> {
        let file = anonymous_file()?;
        file.set_len(length as u64).context("sizing shared memory")?;
        fcntl_add_seals(&file, SealFlags::SHRINK).context("sealing shared memory")?;
        #[expect(unsafe_code)]
        // SAFETY: the file cannot shrink, and the server writes to it only while we wait for a frame.
        let memory = unsafe { MmapMut::map_mut(&file) }.context("mapping shared memory")?;
        Ok(Self { memory, handle: share(file)? })
    }
}

/// Keeps the buffer last used, since faulting in a new one takes longer than filling it.
pub struct Pool<H>(Arc<Mutex<Option<Buffer<H>>>>);

impl<H> Default for Pool<H> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<H: Send + 'static> Pool<H> {
    pub fn take_if(&self, fits: impl FnOnce(&Buffer<H>) -> bool) -> Option<Buffer<H>> {
        self.0.lock().take_if(|buffer| fits(buffer))
    }

    /// The buffer's bytes, which return it to the pool when they are dropped.
    pub fn lend(&self, buffer: Buffer<H>) -> Bytes {
        Bytes::from_owner(Loan { buffer: Some(buffer), pool: Self(self.0.clone()) })
    }
}

struct Loan<H> {
    buffer: Option<Buffer<H>>,
    pool: Pool<H>,
}

impl<H> AsRef<[u8]> for Loan<H> {
    fn as_ref(&self) -> &[u8] {
        self.buffer.as_ref().map_or(&[], |buffer| &buffer.memory)
    }
}

impl<H> Drop for Loan<H> {
    fn drop(&mut self) {
        *self.pool.0.lock() = self.buffer.take();
    }
}
