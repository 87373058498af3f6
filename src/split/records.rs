//! Which elements are records.
//!
//! An element that the records path reaches through a late gate is only a candidate until its
//! end. Since the outermost record counts, records found inside a candidate are held back.

use super::gates::{Purpose, ScopeId};
use super::log::{Cell, CellKind, Item, Log};
use super::names::Subject;
use super::splitter::Splitter;
use super::state::Run;
use crate::error::Result;
use crate::input::View;
use crate::scan::{EndTag, offset_of};
use crate::write;
use crate::xpath::forward::{FIELDS_ROOT, RECORD_LAYOUT};

/// Records are held back for at most this many bytes. Then the candidate around them is decided
/// by what it has shown so far.
const LONGEST_WAIT: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
struct Candidate {
    order: u64,
    /// Where its text starts.
    start: u64,
    depth: u32,
    scope: ScopeId,
    /// Where its part of `conditions` starts.
    conditions: usize,
    is_record: Option<bool>,
    holds_records: bool,
    /// Whether a predicate may need its tree.
    awaits_tree: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Records {
    open: Vec<Candidate>,
    /// The innermost gates through which each candidate was reached. One must hold.
    conditions: Vec<ScopeId>,
    /// How many of the conditions have been proposed for the element that is being opened.
    proposed: usize,
    is_inside: bool,
    /// Whether the root element is the record, whose body goes on to the document's end.
    is_whole: bool,
    has_root: bool,
    /// The end of the last stretch's log, from the first record that is held back.
    held: Log,
}

impl Records {
    pub fn reset(&mut self) {
        self.open.clear();
        self.conditions.clear();
        self.held.clear();
        (self.proposed, self.is_inside, self.is_whole, self.has_root) = (0, false, false, false);
    }

    /// Whether an element that is certain to be a record is open.
    #[inline(always)]
    pub fn is_inside(&self) -> bool {
        self.is_inside
    }

    /// The records path has reached the element that is being opened, in `scope`.
    pub fn propose(&mut self, scope: ScopeId) {
        if !self.is_inside {
            self.conditions.push(scope);
            self.proposed += 1;
        }
    }

    /// The offset and depth of each open element that may be a record, outermost first.
    pub fn starts(&self) -> impl Iterator<Item = (u64, usize)> {
        self.open.iter().map(|candidate| (offset_of(candidate.order), candidate.depth as usize))
    }

    /// What is known of the element of `order` that has just been opened, unless it is in a record.
    #[cfg(feature = "schema")]
    #[inline(always)]
    pub fn verdict_on(&self, order: u64) -> Option<Option<bool>> {
        match self.open.last() {
            Some(own) if own.order == order => Some(own.is_record),
            _ => (!self.is_inside).then_some(Some(false)),
        }
    }

    /// Whether records that have ended wait for a candidate around them.
    #[cfg(feature = "schema")]
    pub fn holds_back(&self) -> bool {
        self.open.iter().any(|own| own.is_record.is_none() && own.holds_records)
    }

    pub fn awaits_tree(&self) -> bool {
        self.open.iter().any(|candidate| candidate.awaits_tree)
    }

    /// The order of the candidate at `depth` and where its text starts, if there is one.
    pub fn candidate_at(&self, depth: u32) -> Option<(u64, u64)> {
        let innermost = self.open.last().filter(|candidate| candidate.depth == depth);
        innermost.map(|candidate| (candidate.order, candidate.start))
    }

    pub fn needed_from(&self) -> Option<u64> {
        if self.is_whole || !self.has_root {
            return Some(0);
        }
        let is_needed = |own: &&Candidate| own.is_record != Some(false) || own.awaits_tree;
        let outermost = self.open.iter().find(is_needed)?;
        Some(if outermost.depth == 1 { 0 } else { offset_of(outermost.order) })
    }

    pub fn resume(&mut self, log: &mut Log) {
        if !self.held.items.is_empty() {
            self.held.move_tail(0, View::EMPTY, log);
            self.held.clear();
        }
    }

    /// Takes the records that are held back out of `log`.
    pub fn pause(&mut self, log: &mut Log, view: View<'_>) {
        let undecided = self
            .open
            .iter()
            .find(|candidate| candidate.is_record.is_none() && candidate.holds_records);
        if let Some((first, _)) =
            undecided.and_then(|candidate| records_after(log, candidate.order).last())
        {
            log.move_tail(first, view, &mut self.held);
        }
    }
}

/// The log's last records, latest first, as far back as the node of order `from`.
fn records_after(log: &mut Log, from: u64) -> impl Iterator<Item = (usize, &mut Item)> {
    let items = log.items.iter_mut().enumerate().rev();
    items
        .take_while(move |(_, item)| !matches!(item, Item::Record { order, .. } if *order < from))
        .filter(|(_, item)| matches!(item, Item::Record { is_cancelled: false, .. }))
}

impl Splitter<'_> {
    /// Opens a candidate if the records path has reached `element`. Says whether it is certain.
    #[inline(always)]
    pub(super) fn open_record(&mut self, element: &Subject<'_>) -> Result<bool> {
        let records = &mut self.state.records;
        records.has_root = true;
        if records.proposed == 0 {
            return Ok(false);
        }
        let conditions = records.conditions.len() - std::mem::take(&mut records.proposed);
        let is_certain =
            records.conditions[conditions..].iter().any(|scope| scope.index().is_none());
        records.is_inside = is_certain;
        let (own, depth, nodes) =
            (self.level().runs as usize, self.depth(), &self.rules.automaton.nodes);
        if is_certain && self.state.runs.len() > own {
            // No record is sought inside, but a match there still takes up a position.
            let is_spent = |run: &mut Run| {
                nodes[run.node as usize].seeks_records
                    && !nodes[run.node as usize].counts_descendants
            };
            self.state.runs.extract_if(own.., is_spent).for_each(drop);
        }
        let scope = self.push_scope(RECORD_LAYOUT, Purpose::Record);
        let is_record = is_certain.then_some(true);
        let candidate = Candidate {
            order: element.order,
            start: element.tag().map_or(0, |tag| tag.span.start),
            depth,
            scope,
            conditions,
            is_record,
            holds_records: false,
            awaits_tree: !is_certain && self.rules.automaton.tree_tests.is_some(),
        };
        self.state.records.open.push(candidate);
        if let Some(messages) = &self.rules.automaton.messages {
            self.promote(messages, scope, element)?;
        }
        self.activate(FIELDS_ROOT, scope, element).map(|()| is_certain)
    }

    /// Ends the candidate at the top level, if there is one.
    pub(super) fn close_record(&mut self, tag: &EndTag<'_>) -> Result<()> {
        let (depth, open) = (self.depth(), &self.state.records.open);
        let Some(&candidate) = open.last().filter(|candidate| candidate.depth == depth) else {
            return Ok(());
        };
        let outer = open.len() - 1;
        let is_nested = open[..outer].iter().any(|candidate| candidate.is_record == Some(true));
        let is_record = !is_nested && self.decide(outer, tag.offset)?;
        let records = &mut self.state.records;
        records.open.pop();
        records.conditions.truncate(candidate.conditions);
        records.is_inside = is_nested;
        if !is_record {
            return Ok(());
        }
        records.is_whole = depth == 1;
        self.log_record(&candidate, tag);
        for index in 0..outer {
            let around = &mut self.state.records.open[index];
            around.holds_records = true;
            if tag.offset - offset_of(around.order) > LONGEST_WAIT
                && self.decide(index, tag.offset)?
            {
                self.state.records.is_inside = true;
                break;
            }
        }
        Ok(())
    }

    /// Settles whether an open candidate is a record. If it is, those inside it are not.
    #[inline(always)]
    fn decide(&mut self, index: usize, offset: u64) -> Result<bool> {
        let records = &self.state.records;
        let candidate = records.open[index];
        if let Some(is_record) = candidate.is_record {
            return Ok(is_record);
        }
        let end =
            records.open.get(index + 1).map_or(records.conditions.len(), |inner| inner.conditions);
        let mut is_record = false;
        for condition in candidate.conditions..end {
            is_record =
                is_record || self.assume(self.state.records.conditions[condition], offset)?;
        }
        self.state.records.open[index].is_record = Some(is_record);
        if is_record && candidate.holds_records {
            for (_, item) in records_after(self.log, candidate.order) {
                if let Item::Record { is_cancelled, .. } = item {
                    *is_cancelled = true;
                }
            }
        }
        Ok(is_record)
    }

    #[inline(always)]
    fn log_record(&mut self, record: &Candidate, tag: &EndTag<'_>) {
        let inherited = self.inherited_declarations(tag);
        let Log { items, cells, store, .. } = &mut *self.log;
        let kinds = &self.rules.automaton.layouts[RECORD_LAYOUT as usize];
        let first = record.scope.index().map_or(0, |scope| self.state.scopes[scope].first_slot);
        let slots = self.state.slots.live()[first as usize..].iter().zip(kinds);
        cells.extend(slots.map(|(slot, kind)| slot.to_cell(*kind, self.view, store)));
        cells.push(inherited);
        let (Candidate { order, start, depth, .. }, cells) = (*record, kinds.len() as u32 + 1);
        items.push(Item::Record { order, start, end: tag.end, depth, cells, is_cancelled: false });
    }

    /// The attributes that would give the record, on its own, the namespaces that it inherits.
    #[inline(always)]
    pub(super) fn inherited_declarations(&mut self, tag: &EndTag<'_>) -> Cell {
        let generation = tag.namespaces.generation();
        match self.inherited {
            _ if !self.rules.keeps_bodies => Cell::NOTHING,
            Some((known, cell)) if known == generation => cell,
            _ => {
                let store = &mut self.log.store;
                let start = store.len();
                tag.namespaces
                    .inherited(tag.inherited)
                    .for_each(|(prefix, uri)| write::declaration(store, prefix, uri));
                let mut cell = Cell {
                    order: 0,
                    start: start as u64,
                    length: (store.len() - start) as u32,
                    kind: CellKind::Stored,
                };
                // Records that declare namespaces of their own mostly inherit the same ones.
                if let Some((_, last)) = self.inherited
                    && store[last.start as usize..][..last.length as usize] == store[start..]
                {
                    store.truncate(start);
                    cell = last;
                }
                self.inherited = Some((generation, cell));
                cell
            }
        }
    }
}
