//! The body files. Each holds whole batches, is only ever appended to, and goes with its last batch.

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::shared::Standing;
use super::vault::{Filling, Readable, Vault};
use crate::error::{Error, Result};
use crate::parallel::lock;

/// A file gets no further batch once it has this size.
pub(super) const FULL: u64 = 32 << 20;
const AHEAD: u64 = 1 << 20;
const PATIENCE: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct SegmentId(pub i64);

impl fmt::Display for SegmentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

pub(super) struct Segments {
    pub vault: Arc<dyn Vault>,
    /// If other hosts use them too.
    standing: Option<Arc<Standing>>,
    /// Those that a commit may yet refer to, which no sweep may take.
    held: Mutex<HashSet<SegmentId>>,
    /// How often each could not be read.
    failures: Mutex<HashMap<SegmentId, u32>>,
}

impl Segments {
    pub fn new(vault: Arc<dyn Vault>, standing: Option<Arc<Standing>>) -> Arc<Self> {
        Arc::new(Self { vault, standing, held: Mutex::default(), failures: Mutex::default() })
    }

    pub fn shown(&self, id: SegmentId) -> String {
        self.vault.shown(&id.to_string())
    }

    pub fn create(self: &Arc<Self>) -> Result<Segment> {
        let id = match &self.standing {
            Some(standing) => standing.name_file(&*self.vault)?,
            None => SegmentId(uuid::Uuid::new_v4().as_u64_pair().1 as i64 & i64::MAX),
        };
        lock(&self.held).insert(id);
        let hold = Hold { id, segments: Arc::clone(self), is_known: false };
        let file = self.vault.create(&id.to_string()).map_err(|error| hold.unwritten(error))?;
        Ok(Segment { file, hold, length: 0, prepared: 0 })
    }

    /// Gives `None` if the file is missing.
    pub fn open(&self, id: SegmentId, range: Range<u64>) -> Result<Option<Readable>> {
        match self.vault.open(&id.to_string(), range) {
            Ok(file) => Ok(Some(file)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(self.unread(id, error)),
            // A share that is not mounted has none of its files.
            Err(_) => {
                self.standing.iter().try_for_each(|own| own.probe(&*self.vault)).map(|()| None)
            }
        }
    }

    /// Makes the names of new files durable.
    pub fn sync(&self) -> Result<()> {
        self.vault.sync().map_err(|error| self.failure("write", "", error))
    }

    pub fn is_held(&self, id: SegmentId) -> bool {
        lock(&self.held).contains(&id)
    }

    pub fn list(&self) -> Result<Vec<SegmentId>> {
        let mut ids = Vec::new();
        let listed = self.vault.list(&mut |name| ids.extend(i64::from_str_radix(name, 16)));
        listed.map_err(|error| self.failure("list", "", error))?;
        Ok(ids.into_iter().map(SegmentId).collect())
    }

    /// What cannot be removed now is found by a later sweep.
    pub fn remove(&self, id: SegmentId) {
        use io::ErrorKind::{NotFound, PermissionDenied, ReadOnlyFilesystem};
        lock(&self.failures).remove(&id);
        // After a refusal, each sweep would only call for the next.
        if let Err(error) = self.vault.remove(&id.to_string())
            && !matches!(error.kind(), NotFound | PermissionDenied | ReadOnlyFilesystem)
        {
            self.standing.iter().for_each(|own| own.suspect_leftovers());
        }
    }

    #[cold]
    fn failure(&self, action: &str, name: &str, error: io::Error) -> Error {
        self.standing.iter().for_each(|own| own.note_mishap());
        Error::io(format_args!("{action} {}", self.vault.shown(name)), error)
    }

    /// A file that keeps failing while the others can be reached is its messages' own trouble.
    #[cold]
    pub fn unread(&self, id: SegmentId, error: io::Error) -> Error {
        let is_alone = self.standing.as_ref().is_some_and(|own| own.probe(&*self.vault).is_ok());
        let mut failures = lock(&self.failures);
        let count = failures.entry(id).or_default();
        *count = if is_alone && error.kind() != io::ErrorKind::NotFound { *count + 1 } else { 0 };
        if *count > PATIENCE {
            return Error::io(format_args!("read {}", self.shown(id)), error);
        }
        failures.retain(|_, count| *count > 0);
        self.failure("read", &id.to_string(), error)
    }
}

/// Keeps sweeps off a file. Dropping it removes the file, unless the database may know of it.
pub(super) struct Hold {
    pub id: SegmentId,
    pub is_known: bool,
    segments: Arc<Segments>,
}

impl Hold {
    fn unwritten(&self, error: io::Error) -> Error {
        self.segments.failure("write", &self.id.to_string(), error)
    }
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
    file: Box<dyn Filling>,
    pub hold: Hold,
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
        self.file.reserve(start..self.prepared).map_err(|error| self.hold.unwritten(error))
    }

    pub fn sync(&mut self) -> Result<()> {
        self.file.sync().map_err(|error| self.hold.unwritten(error))
    }
}

impl Write for Segment {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            _ => self.hold.unwritten(error).into(),
        })?;
        self.length += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
