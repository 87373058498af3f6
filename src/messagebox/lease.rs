//! A host's right to commit to a shared store, as the host itself knows of it.
//!
//! Only the database decides, at each commit. What is known here stops work that would be in vain.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::segments::SegmentId;
use crate::error::{Error, ErrorKind, Result};

/// Above 0, and below 2³¹.
pub(crate) type LeaseId = i64;

pub(crate) struct Lease {
    pub id: LeaseId,
    began: Instant,
    /// Milliseconds from then.
    lasts: AtomicU64,
    files: AtomicU64,
}

impl Lease {
    /// `began` is before the database was asked, so it ends here before it does there.
    pub(super) fn new(id: LeaseId, began: Instant, term: Duration) -> Self {
        Self { id, began, lasts: (term.as_millis() as u64).into(), files: 0.into() }
    }

    pub fn is_held(&self) -> bool {
        (self.began.elapsed().as_millis() as u64) < self.lasts.load(SeqCst)
    }

    pub(super) fn extend_to(&self, end: Instant) {
        let lasts = (end - self.began).as_millis() as u64;
        _ = self.lasts.fetch_update(SeqCst, SeqCst, |old| (old > 0).then_some(lasts));
    }

    pub(super) fn give_up(&self) {
        self.lasts.store(0, SeqCst);
    }

    /// A body file's name says whose lease it was written under, so that all know when no commit
    /// can come for it any more.
    pub(super) fn name_file(&self) -> Result<SegmentId> {
        let Ok(number) = u32::try_from(self.files.fetch_add(1, SeqCst)) else {
            self.give_up();
            return Err(lost_lease());
        };
        Ok(SegmentId(self.id << 32 | i64::from(number)))
    }
}

impl SegmentId {
    pub(super) fn lease(self) -> LeaseId {
        self.0 >> 32
    }
}

pub(crate) fn lost_lease() -> Error {
    Error::new(ErrorKind::Io, "this host has lost its lease on the store")
}
