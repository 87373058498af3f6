//! Where queries collect what they find.

use super::log::{Cell, CellKind};
use crate::error::Result;
use crate::input::View;
use crate::limits::Limits;
use crate::scan::offset_of;
use crate::value::Total;
use crate::xpath::add_to_total;
use crate::xpath::forward::{Found, SlotKind, as_text, entries, push_entry};

/// A list of addends is replaced by their total when it passes this many bytes.
const LONGEST_SUM: usize = 4096;

#[derive(Debug, Clone)]
pub(super) struct Slot {
    /// The first node; or, for a slot that keeps a list, the last node's order.
    cell: Cell,
    /// The cell's store, or the list. Stale while the slot is empty.
    bytes: Vec<u8>,
}

impl PartialEq for Slot {
    fn eq(&self, other: &Self) -> bool {
        self.cell == other.cell && (self.cell.kind != CellKind::Stored || self.bytes == other.bytes)
    }
}

impl Slot {
    pub const EMPTY: Self = Self { cell: Cell::NOTHING, bytes: Vec::new() };

    #[inline(always)]
    pub fn clear(&mut self) {
        self.cell = Cell::NOTHING;
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.cell.kind == CellKind::Nothing
    }

    /// Whether it holds a node that comes no later than `order`. Within one tag, an attribute may
    /// arrive before its element.
    #[inline(always)]
    pub fn precedes(&self, order: u64) -> bool {
        self.cell.order <= order
    }

    #[inline(always)]
    pub fn is_nil(&self) -> bool {
        self.cell.kind == CellKind::Nil
    }

    #[inline(always)]
    pub fn set_number(&mut self, number: f64) {
        self.cell = Cell::new(Found::Number(number), View::EMPTY, &mut self.bytes);
    }

    pub fn size(&self) -> usize {
        if self.cell.kind == CellKind::Stored { self.bytes.len() } else { 0 }
    }

    /// Takes a node in, and says whether that changed anything.
    #[inline(always)]
    pub fn add(
        &mut self,
        kind: SlotKind,
        node: Found<'_>,
        view: View<'_>,
        limits: &Limits,
    ) -> Result<bool> {
        let (Found::Bytes { order, .. } | Found::Nil { order }) = node else { return Ok(false) };
        match (kind, node) {
            (SlotKind::First, _) if order < self.cell.order => {
                self.bytes.clear();
                self.cell = Cell::new(node, view, &mut self.bytes);
                Ok(true)
            }
            (SlotKind::First, _) => Ok(false),
            (_, Found::Bytes { bytes, .. })
                if self.size() + bytes.len() <= limits.value.max(2 * LONGEST_SUM) =>
            {
                Ok(self.append(kind, order, bytes))
            }
            _ => Err(limits.value_too_long(offset_of(order))),
        }
    }

    fn append(&mut self, kind: SlotKind, order: u64, value: &[u8]) -> bool {
        // Two branches of a union that reach one node do so together.
        if order == self.cell.order {
            return false;
        }
        if self.is_empty() {
            self.bytes.clear();
        }
        self.cell = Cell { order, kind: CellKind::Stored, ..Cell::NOTHING };
        push_entry(&mut self.bytes, order, value);
        if kind == (SlotKind::Sum { repeats: false }) && self.bytes.len() > LONGEST_SUM {
            let total = self.total(false).to_string();
            self.bytes.clear();
            push_entry(&mut self.bytes, order, total.as_bytes());
        }
        true
    }

    fn total(&self, repeats: bool) -> Total {
        let add = |total, (_, value)| add_to_total(total, as_text(value));
        if !repeats {
            return entries(&self.bytes).fold(Total::ZERO, add);
        }
        let mut nodes: Vec<_> = entries(&self.bytes).collect();
        nodes.sort_unstable_by_key(|(order, _)| *order);
        nodes.dedup_by_key(|(order, _)| *order);
        nodes.into_iter().fold(Total::ZERO, add)
    }

    /// The query's answer.
    #[inline(always)]
    pub fn found<'a>(&'a self, kind: SlotKind, view: View<'a>) -> Found<'a> {
        match kind {
            SlotKind::First => self.cell.found(view, &self.bytes),
            _ if self.is_empty() => Found::Nothing,
            SlotKind::Sum { repeats } => Found::Number(self.total(repeats).to_f64()),
            SlotKind::All => Found::Bytes { order: self.cell.order, bytes: &self.bytes },
        }
    }

    /// The query's answer, as a cell of `store`.
    #[inline(always)]
    pub fn to_cell(&self, kind: SlotKind, view: View<'_>, store: &mut Vec<u8>) -> Cell {
        if self.cell.kind == CellKind::Stored {
            Cell::new(self.found(kind, view), view, store)
        } else {
            self.cell
        }
    }

    /// The nodes that another slot must take in to have seen all that this one has.
    pub fn nodes<'a>(&'a self, kind: SlotKind, view: View<'a>) -> impl Iterator<Item = Found<'a>> {
        let first = (kind == SlotKind::First && !self.is_empty()).then(|| self.found(kind, view));
        let list = if first.is_some() || self.is_empty() { &[][..] } else { &self.bytes };
        first.into_iter().chain(entries(list).map(|(order, bytes)| Found::Bytes { order, bytes }))
    }

    /// Copies in a value that is still in `view`, which is about to go.
    pub fn detach(&mut self, view: View<'_>) {
        if self.cell.kind == CellKind::Input {
            self.bytes.clear();
            self.cell = Cell::new(self.cell.found(view, &[]), View::EMPTY, &mut self.bytes);
        }
    }
}

/// A stack of slots that keeps its memory when it shrinks.
#[derive(Debug, Clone, Default)]
pub(super) struct Slots {
    all: Vec<Slot>,
    live: usize,
}

impl PartialEq for Slots {
    fn eq(&self, other: &Self) -> bool {
        self.live() == other.live()
    }
}

impl Slots {
    /// Adds `count` empty slots, and returns the first one's number.
    #[inline]
    pub fn push(&mut self, count: usize) -> u32 {
        let first = self.live;
        self.live += count;
        if self.all.len() < self.live {
            self.all.resize(self.live, Slot::EMPTY);
        }
        self.all[first..self.live].iter_mut().for_each(Slot::clear);
        first as u32
    }

    pub fn truncate(&mut self, first: u32) {
        self.live = first as usize;
    }

    #[inline(always)]
    pub fn live(&self) -> &[Slot] {
        &self.all[..self.live]
    }

    pub fn live_mut(&mut self) -> &mut [Slot] {
        &mut self.all[..self.live]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, slot: u32) -> &mut Slot {
        &mut self.all[slot as usize]
    }
}
