//! A temporary file with no name, which even a killed process does not leave behind.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use positioned_io::{ReadAt, WriteAt};

use super::Budget;
use super::behind::Behind;
use crate::error::{Error, Result};

/// A file that grows past this is worth a thread.
const LARGE: u64 = 4 << 20;

pub(super) struct SpillFile {
    file: File,
    behind: Option<Behind>,
    budget: Arc<Budget>,
}

impl SpillFile {
    pub(super) fn create(budget: &Arc<Budget>) -> Result<Self> {
        let file = tempfile::tempfile_in(budget.folder());
        let file = file.map_err(|error| failure("create", budget, error))?;
        Ok(Self { file, behind: None, budget: Arc::clone(budget) })
    }

    pub(super) fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        if self.behind.is_none() && offset > LARGE && self.budget.may_write_behind {
            // Without the thread it is slower, and no less right.
            self.behind = Behind::start(&self.file).ok();
        }
        let written = match &self.behind {
            Some(behind) => behind.write(offset, bytes),
            None => self.file.write_all_at(offset, bytes),
        };
        written.map_err(|error| failure("write", &self.budget, error))?;
        self.budget.count_spilled(bytes.len());
        Ok(())
    }

    pub(super) fn read(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.behind
            .iter()
            .try_for_each(Behind::wait)
            .map_err(|error| failure("write", &self.budget, error))?;
        self.file.read_exact_at(offset, out).map_err(|error| failure("read", &self.budget, error))
    }

    /// A failure unwinds as far as [`catching`], which spares every walk of a tree a `Result`.
    pub(super) fn read_or_unwind(&self, offset: u64, out: &mut [u8]) {
        if let Err(error) = self.read(offset, out) {
            resume_unwind(Box::new(Unreadable(error)));
        }
    }
}

#[cold]
fn failure(verb: &str, budget: &Budget, error: io::Error) -> Error {
    Error::io(format_args!("{verb} a temporary file in {}", budget.folder().display()), error)
        .with_help("name a folder that has room with --temp-dir")
}

struct Unreadable(Error);

/// Runs `work`, and returns a failure to read a temporary file as its error.
pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        match payload.downcast::<Unreadable>() {
            Ok(unreadable) => Err(unreadable.0),
            Err(other) => resume_unwind(other),
        }
    })
}
