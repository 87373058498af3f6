//! What the splitter found in a stretch of input.

use std::sync::Arc;

use crate::input::View;
use crate::scan::{Dtd, offset_of};
use crate::xpath::forward::Found;

/// A value, small enough to copy. Text stays where it is in the input whenever it can.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Cell {
    pub(super) order: u64,
    /// An offset, a position or the bits of a number, as `kind` says.
    pub(super) start: u64,
    pub(super) length: u32,
    pub(super) kind: CellKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CellKind {
    Nothing,
    Nil,
    Number,
    /// Bytes of the input.
    Input,
    /// Bytes of the store that goes with the cell.
    Stored,
}

impl Cell {
    pub const NOTHING: Self =
        Self { order: u64::MAX, start: 0, length: 0, kind: CellKind::Nothing };

    /// Makes a cell of `found`, adding to `store` any bytes that are not a part of `view`.
    #[inline(always)]
    pub fn new(found: Found<'_>, view: View<'_>, store: &mut Vec<u8>) -> Self {
        match found {
            Found::Nothing => Self::NOTHING,
            Found::Nil { order } => Self { order, kind: CellKind::Nil, ..Self::NOTHING },
            Found::Number(number) => {
                Self { start: number.to_bits(), kind: CellKind::Number, ..Self::NOTHING }
            }
            Found::Bytes { order, bytes } => {
                // The value limit keeps every length below 4 GiB.
                let length = bytes.len() as u32;
                if let Some(start) = view.offset_of(bytes) {
                    return Self { order, start, length, kind: CellKind::Input };
                }
                store.extend_from_slice(bytes);
                Self {
                    order,
                    start: (store.len() - bytes.len()) as u64,
                    length,
                    kind: CellKind::Stored,
                }
            }
        }
    }

    #[inline(always)]
    pub fn found<'a>(&self, view: View<'a>, store: &'a [u8]) -> Found<'a> {
        let (order, length) = (self.order, self.length as usize);
        match self.kind {
            CellKind::Input => Found::Bytes { order, bytes: &view.from(self.start)[..length] },
            CellKind::Stored => {
                Found::Bytes { order, bytes: &store[self.start as usize..][..length] }
            }
            CellKind::Nothing => Found::Nothing,
            CellKind::Nil => Found::Nil { order },
            CellKind::Number => Found::Number(f64::from_bits(self.start)),
        }
    }
}

/// Depths count elements: the root's is 1, and the document's 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Item {
    /// Its cells are the record's slots, and then the namespace declarations that it inherits.
    Record {
        order: u64,
        start: u64,
        end: u64,
        depth: u32,
        cells: u32,
        is_cancelled: bool,
    },
    /// A node has reached a header query. Its one cell is the node.
    Header {
        depth: u32,
        slot: u32,
    },
    /// The start tag of an element that is not known to be a record, or inside one.
    Open {
        order: u64,
        start: u64,
        end: u64,
        name_length: u32,
    },
    Close {
        end: u64,
        depth: u32,
    },
    /// The start of an envelope that has properties for its records.
    Envelope {
        depth: u32,
    },
    /// The next of [`Log::dtds`] starts to apply.
    Doctype,
    /// The end of a document.
    Boundary {
        offset: u64,
    },
}

impl Item {
    pub fn cells(&self) -> usize {
        match self {
            Self::Record { cells, .. } => *cells as usize,
            Self::Header { .. } => 1,
            _ => 0,
        }
    }
}

/// Items in document order. Each owns the next few cells.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Log {
    pub(super) items: Vec<Item>,
    pub(super) dtds: Vec<Arc<Dtd>>,
    pub cells: Vec<Cell>,
    pub store: Vec<u8>,
}

impl Log {
    /// Where the last document ends that does so in this log.
    #[cfg(feature = "schema")]
    pub fn last_document_end(&self) -> Option<u64> {
        self.items.iter().rev().find_map(|item| {
            if let Item::Boundary { offset } = item { Some(*offset) } else { None }
        })
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.dtds.clear();
        self.cells.clear();
        self.store.clear();
    }

    #[inline(always)]
    pub fn found<'a>(&'a self, cell: usize, view: View<'a>) -> Found<'a> {
        self.cells[cell].found(view, &self.store)
    }

    /// The text of a cell, unless it is null.
    #[inline(always)]
    pub fn bytes<'a>(&'a self, cell: usize, view: View<'a>) -> Option<&'a [u8]> {
        if let Found::Bytes { bytes, .. } = self.found(cell, view) { Some(bytes) } else { None }
    }

    /// Moves the items from the `first` on to `other`, which will not need `view` to read them.
    pub(super) fn move_tail(&mut self, first: usize, view: View<'_>, other: &mut Self) {
        let cells = self.cells.len() - self.items[first..].iter().map(Item::cells).sum::<usize>();
        other.items.extend(self.items.drain(first..));
        other.copy_cells(self, cells..self.cells.len(), view);
        self.cells.truncate(cells);
    }

    /// Adds copies of some of `other`'s cells, which will not need `view`, and returns the first.
    pub(super) fn copy_cells(
        &mut self,
        other: &Self,
        cells: std::ops::Range<usize>,
        view: View<'_>,
    ) -> usize {
        let first = self.cells.len();
        self.cells.extend(
            cells.map(|cell| Cell::new(other.found(cell, view), View::EMPTY, &mut self.store)),
        );
        first
    }
}

/// The last record and the last start of a document in a series of logs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passed {
    /// Where the record ends and how deep it is, and where it starts.
    pub last_record: Option<(u64, usize)>,
    pub last_start: Option<u64>,
    pub document_start: u64,
}

impl Passed {
    pub fn update(&mut self, log: &Log) {
        for item in &log.items {
            match *item {
                Item::Record { order, start, end, depth, .. } if start == offset_of(order) => {
                    (self.last_record, self.last_start) =
                        (Some((end, depth as usize)), Some(start));
                }
                Item::Boundary { offset } => self.document_start = offset,
                _ => {}
            }
        }
    }
}
