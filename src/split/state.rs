//! What the splitter remembers of the open elements.

use std::sync::Arc;

use super::bodies::Bodiless;
use super::gates::{Counter, Scope, ScopeId};
use super::names::SiblingNames;
use super::records::Records;
use super::slots::Slots;
use crate::scan::{BindingId, Dtd, offset_of};
use crate::xpath::forward::NodeId;

/// A trie node that is active at an open element.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Run {
    pub node: NodeId,
    pub scope: ScopeId,
    /// The depth at which its children's positions are counted.
    pub counted_at: u32,
}

/// The document, an open element that matters, or a text node that does.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Level {
    /// Where its part of each stack starts.
    pub runs: u32,
    pub scopes: u32,
    pub captures: u32,
    /// If one row of moves says all about its children: that row, and its scope's first slot.
    pub row: u32,
    pub first_slot: u32,
    pub binding: BindingId,
    /// The first 64 symbols that children have matched in the element's own namespace.
    pub matched: u64,
    pub has_other_matches: bool,
    pub wants_text: bool,
    pub logs_close: bool,
}

/// A node whose value is still arriving.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Capture {
    pub node: NodeId,
    pub accept: u32,
    pub scope: ScopeId,
    pub order: u64,
    /// Where it starts in `captured`, which nested captures share.
    pub start: usize,
}

/// All that the splitter remembers between stretches. Between records it depends only on which
/// elements are open and what their children are called.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    pub(super) levels: Vec<Level>,
    pub(super) runs: Vec<Run>,
    pub(super) scopes: Vec<Scope>,
    pub(super) slots: Slots,
    pub(super) counters: Vec<Counter>,
    pub(super) sibling_names: SiblingNames,
    pub(super) records: Records,
    pub(super) bodiless: Option<Bodiless>,
    pub(super) captures: Vec<Capture>,
    pub(super) captured: Vec<u8>,
    /// Whether the top level is a text node, or one that no path wanted is going by.
    pub(super) text: TextNode,
    /// Only if a predicate needs a tree, and only one that changes what markup means.
    pub(super) dtd: Option<Arc<Dtd>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum TextNode {
    #[default]
    None,
    Passing,
    Open,
}

impl State {
    /// Prepares for another document, keeping the memory.
    pub fn reset(&mut self) {
        self.levels.clear();
        self.runs.clear();
        self.scopes.clear();
        self.slots.truncate(0);
        self.counters.clear();
        self.sibling_names.close(0);
        self.records.reset();
        self.bodiless = None;
        self.captures.clear();
        self.captured.clear();
        (self.text, self.dtd) = (TextNode::None, None);
    }

    /// Roughly what a copy would cost, in bytes.
    pub fn size(&self) -> usize {
        self.captured.len() + self.slots.live().iter().map(|slot| slot.size()).sum::<usize>()
    }

    /// The offsets behind the scanner that an error may yet point at.
    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.captures
            .iter()
            .map(|capture| offset_of(capture.order))
            .chain(self.open_records().map(|(start, _)| start))
    }

    /// The offset and depth of each open element that may be a record, outermost first.
    pub fn open_records(&self) -> impl Iterator<Item = (u64, usize)> {
        self.records.starts()
    }

    /// Whether an open element will be read again at its end, to decide if it is a record.
    pub fn awaits_tree(&self) -> bool {
        self.records.awaits_tree()
    }

    /// The first byte of input that a record may yet need.
    pub fn needed_from(&self) -> Option<u64> {
        self.records.needed_from()
    }
}
