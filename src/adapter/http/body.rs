//! A request's body, kept in memory while it is small and there is room, and otherwise in a file.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hyper::body::Bytes;
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use super::SMALL;
use crate::error::{Error, Result};
use crate::message::Content;

/// The bytes that all the bodies in the process may still take. Nobody waits for them, so slow
/// clients cannot hold up others.
static ROOM: AtomicUsize = AtomicUsize::new(8 << 20);

/// Bytes taken from [`ROOM`].
#[derive(Default)]
struct Share(usize);

impl Share {
    fn grow_to(&mut self, size: usize) -> bool {
        let more = size - self.0;
        let mut room = ROOM.load(Relaxed);
        while let Some(left) = room.checked_sub(more) {
            match ROOM.compare_exchange_weak(room, left, Relaxed, Relaxed) {
                Ok(_) => {
                    self.0 = size;
                    return true;
                }
                Err(now) => room = now,
            }
        }
        false
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        ROOM.fetch_add(self.0, Relaxed);
    }
}

/// What a body occupies until this is dropped.
#[derive(Default)]
pub(super) struct Storage {
    share: Share,
    file: Option<NamedTempFile>,
}

impl Storage {
    pub fn is_file(&self) -> bool {
        self.file.is_some()
    }
}

/// A body that is arriving.
pub(super) struct Collector<'a> {
    folder: &'a Path,
    /// The least that is worth reserving.
    expected: usize,
    pending: Vec<u8>,
    storage: Storage,
}

impl<'a> Collector<'a> {
    pub fn new(folder: &'a Path, expected: u64) -> Self {
        let expected = expected.min(SMALL as u64) as usize;
        Self { folder, expected, pending: Vec::new(), storage: Storage::default() }
    }

    pub async fn push(&mut self, bytes: Bytes) -> Result<()> {
        if self.make_room(self.pending.len() + bytes.len()) {
            self.pending.extend_from_slice(&bytes);
            Ok(())
        } else {
            self.spill(bytes).await
        }
    }

    fn make_room(&mut self, needed: usize) -> bool {
        let share = &mut self.storage.share;
        if needed <= share.0 {
            return true;
        }
        let size = needed.max(self.expected).max(2 * share.0).min(SMALL);
        let is_granted = needed <= size && share.grow_to(size);
        if is_granted {
            self.pending.reserve_exact(size - self.pending.len());
        }
        is_granted
    }

    /// Writes what is pending, and then `more`.
    async fn spill(&mut self, more: Bytes) -> Result<()> {
        let (file, mut pending) = (self.storage.file.take(), std::mem::take(&mut self.pending));
        let folder = self.folder.to_owned();
        let writing = spawn_blocking(move || {
            let mut file =
                file.map_or_else(|| NamedTempFile::with_prefix_in("http-", folder), Ok)?;
            file.write_all(&pending)?;
            file.write_all(&more)?;
            pending.clear();
            io::Result::Ok((Some(file), pending))
        });
        let written = writing.await.unwrap_or_else(|error| Err(error.into()));
        (self.storage.file, self.pending) =
            written.map_err(|error| Error::io("keep the body of a request", error))?;
        Ok(())
    }

    pub async fn finish(mut self) -> Result<(Content, Storage)> {
        if self.storage.is_file() {
            self.spill(Bytes::new()).await?;
            self.storage.share = Share::default();
        }
        let content = match &self.storage.file {
            Some(file) => Content::from_file(file.path()),
            None => Content::from_bytes(self.pending),
        };
        Ok((content, self.storage))
    }

    /// Removing a large file takes too long for the socket's thread.
    pub async fn discard(self) {
        if let Some(file) = self.storage.file {
            _ = spawn_blocking(move || drop(file)).await;
        }
    }
}
