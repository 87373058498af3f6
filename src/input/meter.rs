//! Counts the bytes of inputs as they are read.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use positioned_io::ReadAt;

#[derive(Default)]
pub(crate) struct Tally {
    /// Bytes that have been read, as they are stored.
    pub stored: AtomicU64,
    /// Files in folders and archives that were not selected.
    pub skipped: AtomicU64,
}

/// Counts what is read of an input. What is inside an archive has been counted with that.
#[derive(Clone)]
pub(super) struct Meter(pub Option<Arc<Tally>>);

impl Meter {
    pub fn add(&self, bytes: usize) {
        self.0.iter().for_each(|tally| _ = tally.stored.fetch_add(bytes as u64, Ordering::Relaxed));
    }
}

pub(super) struct Metered<T>(pub T, pub Meter);

impl<T: Read> Read for Metered<T> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|length| self.1.add(*length))
    }
}

impl ReadAt for Metered<Arc<File>> {
    fn read_at(&self, at: u64, out: &mut [u8]) -> io::Result<usize> {
        (*self.0).read_at(at, out).inspect(|length| self.1.add(*length))
    }
}
