//! An array that moves to disk when memory runs out.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::budget::{Budget, Share, capacity_for};
use super::cache::{PAGE, Version, with_page};
use super::file::SpillFile;
use crate::error::Result;

/// An append-only array, in memory while the budget lasts. When a growth is refused it moves to
/// disk and keeps only a small tail. Read it under [`catching`](super::catching).
pub(crate) struct Paged<T> {
    /// The items from `flushed` on.
    tail: Vec<T>,
    /// How many items are on disk: always whole pages.
    flushed: usize,
    disk: Option<Disk>,
    share: Share,
}

struct Disk {
    file: SpillFile,
    version: Version,
}

impl<T: Pod> Paged<T> {
    const SIZE: usize = size_of::<T>();
    /// A power of two, so that finding an item's page is a shift.
    const PER_PAGE: usize = 1 << (PAGE / Self::SIZE).ilog2();

    pub(crate) fn new(budget: &Arc<Budget>) -> Self {
        Self { tail: Vec::new(), flushed: 0, disk: None, share: Share::new(budget) }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.flushed + self.tail.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) -> Result<()> {
        if self.tail.len() == self.tail.capacity() {
            return self.extend_past_capacity(&[item]);
        }
        self.tail.push(item);
        Ok(())
    }

    #[inline]
    pub(crate) fn extend(&mut self, items: &[T]) -> Result<()> {
        if items.len() > self.tail.capacity() - self.tail.len() {
            return self.extend_past_capacity(items);
        }
        self.tail.extend_from_slice(items);
        Ok(())
    }

    #[cold]
    fn extend_past_capacity(&mut self, mut items: &[T]) -> Result<()> {
        if self.disk.is_none() && !self.grow(items.len()) {
            self.move_to_disk()?;
        }
        loop {
            let room = self.tail.capacity() - self.tail.len();
            let (now, later) = items.split_at(room.min(items.len()));
            self.tail.extend_from_slice(now);
            if later.is_empty() {
                return Ok(());
            }
            items = later;
            // The newest items are the likeliest to be updated or truncated.
            self.flush(self.tail.len() / 8)?;
        }
    }

    fn grow(&mut self, more: usize) -> bool {
        let free = self.share.budget.allowance() / Self::SIZE;
        let mut capacity = capacity_for(&self.tail, more).max(128 / Self::SIZE);
        if self.tail.len() + more <= free {
            capacity = capacity.min(free);
        }
        let granted = self.share.raise_to(capacity.saturating_sub(free) * Self::SIZE);
        if granted {
            self.tail.reserve_exact(capacity - self.tail.len());
        }
        granted
    }

    fn move_to_disk(&mut self) -> Result<()> {
        let file = SpillFile::create(&self.share.budget)?;
        self.disk = Some(Disk { file, version: Version::fresh() });
        self.flush(0).inspect_err(|_| self.disk = None)?;
        let mut tail = Vec::with_capacity(2 * self.share.budget.allowance() / Self::SIZE);
        tail.extend_from_slice(&self.tail);
        self.tail = tail;
        self.share.give_back();
        Ok(())
    }

    /// Writes out as many whole pages as leave `keep` items in the tail.
    fn flush(&mut self, keep: usize) -> Result<()> {
        let count = (self.tail.len() - keep) / Self::PER_PAGE * Self::PER_PAGE;
        let disk = self.disk.as_mut().expect("only an array on disk is flushed");
        disk.file.write(Self::offset(self.flushed), cast_slice(&self.tail[..count]))?;
        self.tail.drain(..count);
        self.flushed += count;
        Ok(())
    }

    fn offset(index: usize) -> u64 {
        index as u64 * Self::SIZE as u64
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> T {
        match self.tail.get(index.wrapping_sub(self.flushed)) {
            Some(item) => *item,
            None => self.get_flushed(index),
        }
    }

    #[inline(never)]
    fn get_flushed(&self, index: usize) -> T {
        self.with_page_from(index, |bytes| pod_read_unaligned(&bytes[..Self::SIZE]))
    }

    /// The file that holds `index`.
    #[inline]
    fn disk_of(&self, index: usize) -> &Disk {
        self.disk.as_ref().filter(|_| index < self.flushed).expect("an index within the array")
    }

    /// Passes `look` the bytes from item `index` to the end of its page.
    #[inline]
    fn with_page_from<R>(&self, index: usize, look: impl FnOnce(&[u8]) -> R) -> R {
        let Disk { file, version } = self.disk_of(index);
        let (page, within) = (index / Self::PER_PAGE, index % Self::PER_PAGE);
        let length = Self::PER_PAGE * Self::SIZE;
        with_page(
            *version,
            page,
            (length, self.flushed / Self::PER_PAGE - page),
            |bytes| file.read_or_unwind(Self::offset(index - within), bytes),
            |slot| look(&slot[within * Self::SIZE..length]),
        )
    }

    /// The items in `range`, if all of them are in memory.
    #[inline]
    pub(crate) fn resident(&self, range: Range<usize>) -> Option<&[T]> {
        self.tail.get(range.start.checked_sub(self.flushed)?..range.end.wrapping_sub(self.flushed))
    }

    /// Fills `out` with the items from `start` on.
    pub(crate) fn read(&self, start: usize, out: &mut [T]) {
        let (mut early, late) = out.split_at_mut(self.flushed.saturating_sub(start).min(out.len()));
        late.copy_from_slice(&self.tail[start.saturating_sub(self.flushed)..][..late.len()]);
        if early.len() >= 8 * Self::PER_PAGE {
            let file = &self.disk_of(start).file;
            return file.read_or_unwind(Self::offset(start), cast_slice_mut(early));
        }
        let mut index = start;
        while !early.is_empty() {
            let count = early.len().min(Self::PER_PAGE - index % Self::PER_PAGE);
            let (now, later) = early.split_at_mut(count);
            let now: &mut [u8] = cast_slice_mut(now);
            self.with_page_from(index, |bytes| now.copy_from_slice(&bytes[..now.len()]));
            (index, early) = (index + count, later);
        }
    }

    /// Changes an item. For one on disk that is slow, and empties the caches of this array.
    #[inline]
    pub(crate) fn update(&mut self, index: usize, change: impl FnOnce(&mut T)) -> Result<()> {
        match self.tail.get_mut(index.wrapping_sub(self.flushed)) {
            Some(item) => change(item),
            None => self.update_flushed(index, change)?,
        }
        Ok(())
    }

    #[cold]
    fn update_flushed(&mut self, index: usize, change: impl FnOnce(&mut T)) -> Result<()> {
        let mut item = T::zeroed();
        self.disk_of(index).file.read(Self::offset(index), bytes_of_mut(&mut item))?;
        change(&mut item);
        let disk = self.disk.as_mut().expect("the item was read from it");
        disk.version = Version::fresh();
        disk.file.write(Self::offset(index), bytes_of(&item))
    }

    /// Shortens the array to `length`. Does nothing, and says so, if that reaches what is on disk.
    #[inline]
    pub(crate) fn truncate(&mut self, length: usize) -> bool {
        length.checked_sub(self.flushed).map(|kept| self.tail.truncate(kept)).is_some()
    }

    /// Empties the array for reuse. It keeps its memory, and drops any file.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.tail.clear();
        self.flushed = 0;
        self.disk = None;
    }
}
