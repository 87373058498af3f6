//! A set of hashes that answers at once, however large it grows.
//!
//! What outgrows the budget goes to disk as sorted runs, which are merged so that they stay few. A
//! Bloom filter of a fixed size saves looking there for most hashes that are new.

use std::sync::Arc;

use hashbrown::HashTable;

use super::budget::Share;
use super::{Budget, Paged};
use crate::error::Result;

/// The members must be spread evenly, as good hashes are.
pub(crate) struct HashSet {
    recent: HashTable<u128>,
    share: Share,
    /// Each is more than twice as long as the next.
    runs: Vec<Paged<u128>>,
    filter: Vec<u64>,
}

fn hash_of(member: &u128) -> u64 {
    *member as u64
}

impl HashSet {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self {
            recent: HashTable::new(),
            share: Share::new(budget),
            runs: Vec::new(),
            filter: Vec::new(),
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        // Emptying a table takes as long as it is large.
        if self.recent.capacity() > 1024 || !self.runs.is_empty() {
            *self = Self::new(&self.share.budget);
        }
        self.recent.clear();
    }

    /// The word of the filter for a member, and its bits there.
    fn bits(&self, member: u128) -> (usize, u64) {
        let hash = hash_of(&member);
        (
            (hash >> 24) as usize % self.filter.len(),
            1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63),
        )
    }

    #[inline]
    pub fn contains(&self, member: u128) -> bool {
        self.recent.find(hash_of(&member), |own| *own == member).is_some()
            || !self.runs.is_empty() && self.is_in_runs(member)
    }

    fn is_in_runs(&self, member: u128) -> bool {
        let ((word, bits), high) = (self.bits(member), |member: u128| (member >> 64) as u64);
        self.filter[word] & bits == bits
            && self.runs.iter().any(|run| {
                let first = seek(run.len(), high(member), |at| high(run.get(at)));
                (first..run.len())
                    .map(|at| run.get(at))
                    .take_while(|own| *own <= member)
                    .any(|own| own == member)
            })
    }

    /// Says whether it is new.
    #[inline]
    pub fn insert(&mut self, member: u128) -> Result<bool> {
        if self.contains(member) {
            return Ok(false);
        }
        if self.recent.len() == self.recent.capacity() {
            self.make_room()?;
        }
        self.recent.insert_unique(hash_of(&member), member, hash_of);
        Ok(true)
    }

    #[cold]
    fn make_room(&mut self) -> Result<()> {
        // The table doubles, and needs half as much again while it does, or while it is sorted.
        let needed = 4 * self.recent.allocation_size();
        if self.share.raise_to(needed.saturating_sub(4 * self.share.budget.allowance())) {
            return Ok(());
        }
        let (budget, mut sorted) =
            (Arc::clone(&self.share.budget), self.recent.drain().collect::<Vec<_>>());
        sorted.sort_unstable();
        self.filter.resize((budget.limit() as usize / 32).clamp(512, 1 << 20), 0);
        for member in &sorted {
            let (word, bits) = self.bits(*member);
            self.filter[word] |= bits;
        }
        let mut run = Paged::new(&budget);
        run.extend(&sorted)?;
        while let Some(older) = self.runs.pop_if(|older| older.len() <= 2 * run.len()) {
            run = merged(&older, &run, &budget)?;
        }
        self.runs.push(run);
        Ok(())
    }
}

fn merged(a: &Paged<u128>, b: &Paged<u128>, budget: &Arc<Budget>) -> Result<Paged<u128>> {
    let [mut a, mut b] = [a, b].map(|run| (0..run.len()).map(|at| run.get(at)).peekable());
    let mut both = Paged::new(budget);
    while let Some(next) = a.next_if(|a| b.peek().is_none_or(|b| a < b)).or_else(|| b.next()) {
        both.push(next)?;
    }
    Ok(both)
}

/// The first of `count` sorted and evenly spread hashes that is not less than `wanted`. It is found
/// by interpolation, which reads few pages.
pub(crate) fn seek(count: usize, wanted: u64, hash_at: impl Fn(usize) -> u64) -> usize {
    let (mut rest, mut low, mut high) = (0..count, 0, u64::MAX);
    while !rest.is_empty() {
        let share = (wanted - low) as f64 / ((high - low) as f64 + 1.0);
        let middle = (rest.start + (share * rest.len() as f64) as usize).min(rest.end - 1);
        match hash_at(middle) {
            found if found < wanted => (rest.start, low) = (middle + 1, found),
            found => (rest.end, high) = (middle, found),
        }
    }
    rest.start
}
