//! What the store is asked.

use std::io;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::blocks::Blocks;
use super::segments::SegmentId;
use super::{Backlog, Batch, BatchId, Due, MessageBox, Row, RowId, Time, now};
use crate::error::{Error, ErrorKind, Result};
use crate::parallel::lock;

/// Ports mostly read the same batches at about the same time.
pub(crate) const RECENT_BYTES: usize = 32 << 20;
/// Each keeps a file open, and so keeps its space.
pub(crate) const RECENT_BATCHES: usize = 64;

impl MessageBox {
    /// Gives `None` if nobody wants its messages any more.
    pub fn batch(&self, id: BatchId) -> Result<Option<Arc<Batch>>> {
        if let Some((.., batch)) = lock(&self.recent).iter().find(|(own, ..)| *own == id) {
            return Ok(Some(Arc::clone(batch)));
        }
        let Some((segment, batch)) = self.read_batch(id)? else { return Ok(None) };
        let (mut recent, mut weight) = (lock(&self.recent), 0);
        recent.push_front((id, segment, Arc::clone(&batch)));
        let kept = recent.iter().take(RECENT_BATCHES).take_while(|(.., own)| {
            weight += own.weight;
            weight <= RECENT_BYTES
        });
        let kept = kept.count().max(1);
        recent.truncate(kept);
        Ok(Some(batch))
    }

    fn read_batch(&self, id: BatchId) -> Result<Option<(SegmentId, Arc<Batch>)>> {
        let mut missing = None;
        loop {
            let Some((segment, extent)) = lock(&self.reader).place_of(id)? else { return Ok(None) };
            let (disk, path) = (self.segments.disk.clone(), self.segments.path(segment));
            match disk.open(&path) {
                Ok(file) => {
                    let blocks = Blocks {
                        disk,
                        path,
                        file,
                        offset: extent.offset,
                        seed: extent.seed,
                        length: extent.length,
                    };
                    return Ok(Some((segment, Arc::new(Batch::read(blocks, extent.bodies)?))));
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::io(format_args!("open {}", path.display()), error));
                }
                // It may just have been moved to another file.
                Err(_) if missing.replace(segment) != Some(segment) => {}
                Err(_) => {
                    let message = format!("the body file {} is missing", path.display());
                    return Err(Error::new(ErrorKind::Corrupt, message));
                }
            }
        }
    }

    /// A port's first `most` rows that are due, and not taken.
    pub fn due(
        &self,
        port: &str,
        due: Due,
        is_taken: &dyn Fn(RowId) -> bool,
        most: usize,
    ) -> Result<Vec<Row>> {
        lock(&self.reader).due(port, due, is_taken, most)
    }

    pub fn first_suspended(&self, port: &str) -> Result<Option<Row>> {
        lock(&self.reader).first_suspended(port)
    }

    pub fn next_retry(&self, port: &str, after: Time) -> Result<Option<Time>> {
        lock(&self.reader).next_retry(port, after)
    }

    /// Gives `each` the rows that are there now, oldest first, until it returns `false`.
    pub fn rows(
        &self,
        port: Option<&str>,
        is_suspended: Option<bool>,
        mut each: impl FnMut(Row) -> Result<bool>,
    ) -> Result<()> {
        let (mut after, last) = (0, lock(&self.reader).last_row()?);
        loop {
            let page = lock(&self.reader).rows(port, is_suspended, after, last)?;
            let Some(end) = page.last() else { return Ok(()) };
            after = end.id;
            for row in page {
                if !each(row)? {
                    return Ok(());
                }
            }
        }
    }

    pub fn backlogs(&self) -> Result<Vec<(String, Backlog)>> {
        lock(&self.reader).backlogs(None)
    }

    pub fn backlog_of(&self, port: &str) -> Result<Backlog> {
        Ok(lock(&self.reader).backlogs(Some(port))?.pop().map(|(_, own)| own).unwrap_or_default())
    }

    pub fn note<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let bytes = lock(&self.reader).note(key, now())?;
        bytes.map(|bytes| decoded(key, &bytes)).transpose()
    }

    /// Those whose keys begin with `prefix`, with their whole keys.
    pub fn notes<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, T)>> {
        let notes = lock(&self.reader).notes(prefix)?.into_iter();
        notes.map(|(key, bytes)| decoded(&key, &bytes).map(|value| (key, value))).collect()
    }
}

fn decoded<T: DeserializeOwned>(key: &str, bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| {
        Error::new(ErrorKind::Io, format!("the store's note `{key}` cannot be read: {error}"))
    })
}
