//! What the store is asked.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::{Arc, MutexGuard};

use serde::de::DeserializeOwned;

use super::blocks::{Blocks, stored_length};
use super::drafted::Extent;
use super::segments::SegmentId;
use super::{
    Backlog, Batch, BatchId, Bodies, Database, Due, MessageBox, Row, RowId, Site, Time, decoded,
    now,
};
use crate::error::{Error, ErrorKind, Result};
use crate::parallel::lock;

/// Ports mostly read the same batches at about the same time.
pub(crate) const RECENT_BYTES: usize = 32 << 20;
/// Each keeps a file open, and so keeps its space.
pub(crate) const RECENT_BATCHES: usize = 64;

#[derive(Default)]
pub(super) struct Recent {
    /// Those that were read last, the latest first.
    pub batches: VecDeque<(BatchId, SegmentId, Arc<Batch>)>,
    /// The store's, when they were last asked for.
    mishaps: u64,
}

pub(crate) enum Reader<'a> {
    Only(MutexGuard<'a, Database>),
    Pooled(Database),
}

impl Deref for Reader<'_> {
    type Target = Database;

    fn deref(&self) -> &Database {
        match self {
            Self::Only(database) => database,
            Self::Pooled(database) => database,
        }
    }
}

impl MessageBox {
    /// For one question at a time: others may wait while it is kept.
    pub fn read(&self) -> Reader<'_> {
        match &self.site {
            Site::Embedded(own) => Reader::Only(lock(&own.reader)),
            Site::Shared(own) => Reader::Pooled(own.database()),
        }
    }

    /// Gives `None` if nobody wants its messages any more.
    pub fn batch(&self, id: BatchId) -> Result<Option<Arc<Batch>>> {
        let mishaps = self.mishaps();
        {
            let Recent { batches: recent, mishaps: known } = &mut *lock(&self.recent);
            // The mishap may have been that another host has moved one of them to a new file.
            if std::mem::replace(known, mishaps) != mishaps {
                recent.clear();
            }
            if let Some((.., batch)) = recent.iter().find(|(own, ..)| *own == id) {
                return Ok(Some(Arc::clone(batch)));
            }
        }
        let Some((segment, blocks, bodies)) = self.open_batch(id)? else { return Ok(None) };
        let batch = Arc::new(Batch::read(blocks, bodies)?);
        let (recent, mut weight) = (&mut lock(&self.recent).batches, 0);
        recent.push_front((id, segment, Arc::clone(&batch)));
        let kept = recent.iter().take(RECENT_BATCHES).take_while(|(.., own)| {
            weight += own.weight;
            weight <= RECENT_BYTES
        });
        let kept = kept.count().max(1);
        recent.truncate(kept);
        Ok(Some(batch))
    }

    /// The same without its table.
    pub fn bodies(&self, id: BatchId) -> Result<Option<Arc<Bodies>>> {
        let read = |(_, blocks, bodies)| Bodies::read(blocks, bodies).map(Arc::new);
        self.open_batch(id)?.map(read).transpose()
    }

    /// With its file, and the size of its bodies.
    fn open_batch(&self, id: BatchId) -> Result<Option<(SegmentId, Blocks, u64)>> {
        let mut missing = None;
        loop {
            let Some((segment, extent)) = self.read().place_of(id)? else { return Ok(None) };
            let Extent { offset, seed, bodies, length } = extent;
            if let Some(file) =
                self.segments.open(segment, offset..offset + stored_length(length))?
            {
                let segments = Arc::clone(&self.segments);
                let blocks = Blocks { segments, segment, file, offset, seed, length };
                return Ok(Some((segment, blocks, bodies)));
            }
            // It may just have been moved to another file.
            if missing.replace(segment) == Some(segment) {
                let message = format!("the body file {} is missing", self.segments.shown(segment));
                return Err(Error::new(ErrorKind::Corrupt, message));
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
        self.read().due(port, due, is_taken, most)
    }

    pub fn first_suspended(&self, port: &str) -> Result<Option<Row>> {
        self.read().first_suspended(port)
    }

    pub fn next_retry(&self, port: &str, after: Time) -> Result<Option<Time>> {
        self.read().next_retry(port, after)
    }

    /// Gives `each` the rows that are there now, oldest first, until it returns `false`.
    pub fn rows(
        &self,
        port: Option<&str>,
        is_suspended: Option<bool>,
        mut each: impl FnMut(Row) -> Result<bool>,
    ) -> Result<()> {
        let (mut after, last) = (0, self.read().last_row()?);
        loop {
            let page = self.read().rows(port, is_suspended, after, last)?;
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
        self.read().backlogs(None)
    }

    pub fn backlog_of(&self, port: &str) -> Result<Backlog> {
        Ok(self.read().backlogs(Some(port))?.pop().map(|(_, own)| own).unwrap_or_default())
    }

    pub fn note<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let bytes = self.read().note(key, now())?;
        bytes.map(|bytes| decoded(format_args!("the note `{key}`"), &bytes)).transpose()
    }

    /// Those whose keys begin with `prefix`, with their whole keys.
    pub fn notes<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, T)>> {
        let notes = self.read().notes(prefix)?.into_iter();
        notes
            .map(|(key, bytes)| {
                Ok((key.clone(), decoded(format_args!("the note `{key}`"), &bytes)?))
            })
            .collect()
    }
}
