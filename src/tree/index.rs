//! A key table: from strings to nodes of one tree, on disk if need be.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use foldhash::quality::RandomState;

use super::StoredNode;
use crate::error::Result;
use crate::spill::{Budget, Paged, Sorter, seek};

/// Where a distinct string and its nodes start. The next entry says where they end.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    hash: u64,
    value: u64,
    nodes: u64,
    /// A copy of the first, which is often all that is wanted.
    first: u64,
}

/// Entries are sorted by hash, so a hash says roughly where its entry is.
pub(crate) struct Index {
    entries: Paged<Entry>,
    values: Paged<u8>,
    pub nodes: Paged<StoredNode>,
    hasher: RandomState,
}

pub(crate) struct IndexBuilder {
    index: Index,
    sorter: Sorter<u32>,
    key: Vec<u8>,
}

impl IndexBuilder {
    pub fn new(budget: &Arc<Budget>) -> Self {
        let (entries, values, nodes) = (Paged::new(budget), Paged::new(budget), Paged::new(budget));
        let index = Index { entries, values, nodes, hasher: RandomState::default() };
        Self { index, sorter: Sorter::new(budget), key: Vec::new() }
    }

    /// Nodes must be added in document order.
    pub fn add(&mut self, value: &str, node: u32) -> Result<()> {
        self.key.clear();
        self.key.extend(self.index.hasher.hash_one(value).to_be_bytes());
        self.key.extend(value.as_bytes());
        self.sorter.push(&self.key, node)
    }

    pub fn finish(self) -> Result<Index> {
        let Self { mut index, sorter, key: mut last_key } = self;
        let mut last_node = None;
        last_key.clear();
        sorter.finish(|key, node| {
            if let Some((hash, value)) = key.split_first_chunk().filter(|_| key != last_key) {
                index.start_entry(u64::from_be_bytes(*hash), node)?;
                index.values.extend(value)?;
                key.clone_into(&mut last_key);
                last_node = None;
            }
            let is_new = last_node.replace(node) != Some(node);
            if is_new { index.nodes.push([0, node, 0]) } else { Ok(()) }
        })?;
        index.start_entry(u64::MAX, 0).map(|()| index)
    }
}

impl Index {
    fn start_entry(&mut self, hash: u64, first: u32) -> Result<()> {
        let (value, nodes) = (self.values.len() as u64, self.nodes.len() as u64);
        self.entries.push(Entry { hash, value, nodes, first: first.into() })
    }

    /// The first node that has this value, and the range of `nodes` that do.
    pub fn find(&self, value: &str) -> Option<(u32, Range<usize>)> {
        let (hash, count) = (self.hasher.hash_one(value), self.entries.len() - 1);
        let first = seek(count, hash, |at| self.entries.get(at).hash);
        let pairs = (first..count).map(|at| (self.entries.get(at), self.entries.get(at + 1)));
        let found = pairs.take_while(|(entry, _)| entry.hash == hash).find(|(entry, next)| {
            let stored = entry.value as usize..next.value as usize;
            stored.len() == value.len() && stored.map(|at| self.values.get(at)).eq(value.bytes())
        });
        found.map(|(entry, next)| (entry.first as u32, entry.nodes as usize..next.nodes as usize))
    }
}
