//! The memory that arrays and sorts share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cache::PAGE;

/// How many bytes may be held in memory, and where the rest goes.
pub(crate) struct Budget {
    limit: u64,
    used: AtomicU64,
    spilled: AtomicU64,
    folder: PathBuf,
    pub(super) may_write_behind: bool,
}

impl Budget {
    pub(crate) fn new(limit: u64, folder: PathBuf) -> Arc<Self> {
        Self::on_threads(limit, folder, 1)
    }

    /// With more than one thread, large files are written on threads of their own.
    pub(crate) fn on_threads(limit: u64, folder: PathBuf, threads: usize) -> Arc<Self> {
        let (used, spilled) = Default::default();
        Arc::new(Self { limit, used, spilled, folder, may_write_behind: threads > 1 })
    }

    pub(crate) fn limit(&self) -> u64 {
        self.limit
    }

    /// The bytes written to disk so far.
    #[cfg(any(feature = "map", test))]
    pub(crate) fn spilled(&self) -> u64 {
        self.spilled.load(Relaxed)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn count_spilled(&self, bytes: usize) {
        self.spilled.fetch_add(bytes as u64, Relaxed);
    }

    /// The bytes that an array may hold without asking.
    pub(super) fn allowance(&self) -> usize {
        (self.limit / 64).clamp(4 * PAGE as u64, 64 << 10) as usize
    }

    #[cfg(test)]
    pub(super) fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }
}

/// What one array or sort has taken of a [`Budget`]. It is given back on drop.
pub(super) struct Share {
    pub(super) budget: Arc<Budget>,
    taken: u64,
}

impl Share {
    pub(super) fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: Arc::clone(budget), taken: 0 }
    }

    /// Raises the share to `bytes`, if the budget has that much left.
    pub(super) fn raise_to(&mut self, bytes: usize) -> bool {
        let more = (bytes as u64).saturating_sub(self.taken);
        let limit = self.budget.limit;
        let take = |used: u64| used.checked_add(more).filter(|&used| used <= limit);
        let granted = more == 0 || self.budget.used.fetch_update(Relaxed, Relaxed, take).is_ok();
        if granted {
            self.taken += more;
        }
        granted
    }

    pub(super) fn give_back(&mut self) {
        if self.taken > 0 {
            self.budget.used.fetch_sub(std::mem::take(&mut self.taken), Relaxed);
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.give_back();
    }
}

/// The capacity that `items` should have to take `more`. Capacity is what a budget is charged
/// for, so a large array grows in small steps.
pub(super) fn capacity_for<T>(items: &Vec<T>, more: usize) -> usize {
    let (needed, capacity) = (items.len() + more, items.capacity());
    if needed <= capacity {
        return capacity;
    }
    let step = if capacity * size_of::<T>() < 256 << 10 { capacity } else { capacity / 4 };
    needed.max(capacity + step)
}
