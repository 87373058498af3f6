//! Documents as read-only trees, which move to disk when they outgrow their budget.
//!
//! A tree is one array of records in document order, and one of text. An element's attributes
//! follow it, and then its children. A *skeleton* has *holes* where runs of records were left out;
//! a *slice* is a tree of a part of one hole.

mod build;
mod index;
mod load;
mod name;
mod node;
mod projection;
#[cfg(any(feature = "map", feature = "schema"))]
mod read;
mod symbols;
mod text;

use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};

pub(crate) use build::Builder;
pub(crate) use index::{Index, IndexBuilder};
pub(crate) use load::{Frame, Loader, Rules};
pub(crate) use name::{Name, OwnedName, Scope, is_plain_name, split_name};
pub(crate) use node::{Node, StoredNode};
pub(crate) use projection::{Kinds, Needs, Projection};
#[cfg(any(feature = "map", feature = "schema"))]
pub(crate) use read::Reader;
pub(crate) use symbols::{Kind, Symbol, Symbols, Test};

use crate::scan::Dtd;
use crate::spill::Paged;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    /// Sorts the nodes of a document, and is the same in every tree that is made of it.
    pub order: u64,
    text: [u8; 8],
    pub symbol: Symbol,
    name: u32,
    pub parent: u32,
    /// The first record that is not inside it.
    pub end: u32,
}

impl Record {
    /// An index into the names. For a hole, its number; for text, whether it is written raw.
    #[inline(always)]
    pub fn name(&self) -> u32 {
        self.name & ((1 << text::NAME_BITS) - 1)
    }
}

pub(crate) struct Tree {
    records: Paged<Record>,
    text: Paged<u8>,
    long_texts: hashbrown::HashMap<u32, usize>,
    names: Vec<OwnedName>,
    /// Which document this is, or is a part of. Documents sort by it. The input is 0.
    pub document: u64,
    /// For a slice: the skeleton and the hole. Its root then only stands in for the hole's parent.
    pub outer: Option<(Arc<Tree>, u32)>,
    pub has_holes: bool,
    pub dtd: Option<Arc<Dtd>>,
    /// The file that it was read from.
    pub path: Option<Arc<Path>>,
    /// Its key tables, each made when it is first used.
    pub indexes: OnceLock<Box<[OnceLock<Index>]>>,
    /// Tells its generated ids from those of other trees. It is given when first needed.
    pub serial: AtomicU64,
}

impl Tree {
    #[inline(always)]
    pub fn record(&self, index: u32) -> Record {
        self.records.get(index as usize)
    }

    #[inline(always)]
    pub fn node(&self, index: u32) -> Node<'_> {
        Node::new(self, index, 0)
    }

    /// How many nodes it has.
    pub fn size(&self) -> u32 {
        self.records.len() as u32
    }

    pub fn is_on_disk(&self) -> bool {
        let (records, text) = (&self.records, &self.text);
        records.resident(0..records.len()).is_none() || text.resident(0..text.len()).is_none()
    }

    /// Whether it is a skeleton or a slice.
    #[inline]
    pub fn is_partial(&self) -> bool {
        self.has_holes || self.outer.is_some()
    }
}
