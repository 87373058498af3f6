//! The body files. Each holds whole batches, is only ever appended to, and goes with its last batch.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use crate::disk::{Access, Appender, Disk};
use crate::error::{Error, Result};
use crate::parallel::lock;

/// A file gets no further batch once it has this size.
pub(super) const FULL: u64 = 32 << 20;
const AHEAD: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct SegmentId(pub i64);

impl fmt::Display for SegmentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

pub(super) struct Segments {
    pub disk: Disk,
    pub folder: PathBuf,
    /// Those that a commit may yet refer to, which no sweep may take.
    held: Mutex<HashSet<SegmentId>>,
}

impl Segments {
    pub fn new(disk: Disk, folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { disk, folder, held: Mutex::default() })
    }

    pub fn path(&self, id: SegmentId) -> PathBuf {
        self.folder.join(id.to_string())
    }

    pub fn create(self: &Arc<Self>) -> Result<Segment> {
        let id = SegmentId(uuid::Uuid::new_v4().as_u64_pair().1 as i64 & i64::MAX);
        lock(&self.held).insert(id);
        let hold = Hold { id, segments: Arc::clone(self), is_known: false };
        let path = self.path(id);
        let file =
            self.disk.create(&path, Access::Owner).map_err(|error| unwritten(&path, error))?;
        Ok(Segment { hold, file, length: 0, prepared: 0 })
    }

    /// Makes the names of new files durable.
    pub fn sync(&self) -> Result<()> {
        self.disk.sync_folder(&self.folder).map_err(|error| unwritten(&self.folder, error))
    }

    pub fn is_held(&self, id: SegmentId) -> bool {
        lock(&self.held).contains(&id)
    }

    pub fn list(&self) -> Result<Vec<SegmentId>> {
        let list = || -> io::Result<_> {
            let names = std::fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.file_name()));
            names.collect::<io::Result<Vec<_>>>()
        };
        let names = list()
            .map_err(|error| Error::io(format_args!("list {}", self.folder.display()), error))?;
        let ids = names.iter().filter_map(|name| i64::from_str_radix(name.to_str()?, 16).ok());
        Ok(ids.map(SegmentId).collect())
    }

    /// What cannot be removed now is found by a later sweep.
    pub fn remove(&self, id: SegmentId) {
        _ = self.disk.remove(&self.path(id));
    }
}

pub(super) fn unwritten(path: &Path, error: io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), error)
}

/// Keeps sweeps off a file. Dropping it removes the file, unless the database may know of it.
pub(super) struct Hold {
    pub id: SegmentId,
    pub is_known: bool,
    segments: Arc<Segments>,
}

impl Drop for Hold {
    fn drop(&mut self) {
        if !self.is_known {
            self.segments.remove(self.id);
        }
        lock(&self.segments.held).remove(&self.id);
    }
}

/// A file that is being written.
pub(super) struct Segment {
    pub hold: Hold,
    file: Appender,
    pub length: u64,
    /// Up to here it has been written, if only with zeros.
    prepared: u64,
}

impl Segment {
    /// Keeps zeros ahead of a busy file's end. A sync that need not change the file's size or find
    /// blocks for it takes half as long.
    pub fn prepare_ahead(&mut self) -> Result<()> {
        if self.length < AHEAD || self.prepared >= self.length + AHEAD / 4 {
            return Ok(());
        }
        let start = self.prepared.max(self.length);
        self.prepared = start + AHEAD;
        let written = self.file.write_ahead(start, &vec![0; AHEAD as usize]);
        written.map_err(|error| unwritten(self.file.path(), error))
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync().map_err(|error| unwritten(self.file.path(), error))
    }
}

impl Write for Segment {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            _ => unwritten(self.file.path(), error).into(),
        })?;
        self.length += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
