//! Reads logs in order, and gives each record what depends on the past.

use std::ops::Range;
use std::sync::Arc;

use super::envelope::{Envelope, Envelopes};
use super::headers::Headers;
use super::log::{Item, Log};
use super::{Rules, Surroundings};
use crate::error::Result;
use crate::input::{View, Window};
use crate::scan::{Dtd, Markup, offset_of};
use crate::xpath::forward::RECORD_LAYOUT;

/// A record, complete but for its computed fields.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    /// The input's offset of its start tag, or of the reference that it comes from.
    pub offset: u64,
    /// Its element, in the input or in the DTD's text.
    pub span: Range<u64>,
    /// Whether it is the root element, and stands for its whole document.
    pub is_whole: bool,
    /// Counted from 1 in its input.
    pub number: u64,
    /// The first of its own cells and of its header cells, in the log.
    pub cells: usize,
    pub header_cells: usize,
    pub envelope: u32,
    pub document: u32,
}

/// One document of an input. There are several only if they are concatenated.
#[derive(Clone, Default)]
pub(crate) struct Document {
    /// Its end is known only if it is a record.
    pub range: Range<u64>,
    /// Only one that changes what markup means, and only if bodies are wanted.
    pub dtd: Option<Arc<Dtd>>,
}

#[derive(Default)]
pub(crate) struct Rows {
    pub rows: Vec<Row>,
    pub envelopes: Vec<Arc<Envelope>>,
    pub documents: Vec<Document>,
}

impl Rows {
    #[inline(always)]
    fn push(&mut self, mut row: Row, document: &Document) {
        if self.rows.is_empty() {
            self.documents.clear();
        }
        if self.documents.last().is_none_or(|last| last.range != document.range) {
            self.documents.push(document.clone());
        }
        row.document = self.documents.len() as u32 - 1;
        self.rows.push(row);
    }
}

#[derive(Default)]
pub(crate) struct Sequencer {
    records: u64,
    headers: Headers,
    envelopes: Envelopes,
    document: Document,
    /// A root element that is a record waits for its document's end. If that is not in the same
    /// log, its cells wait here.
    whole: Option<Row>,
    whole_cells: Log,
}

impl Sequencer {
    /// Prepares for another input, keeping the memory.
    pub fn reset(&mut self) {
        (self.records, self.envelopes.left_out, self.whole) = (0, 0, None);
        self.whole_cells.clear();
        self.start_document(0);
    }

    fn start_document(&mut self, offset: u64) {
        self.document = Document { range: offset..offset, dtd: None };
        self.headers.close(0);
        self.envelopes.reset();
    }

    /// Where the present document starts. No record needs anything before it.
    pub fn document_start(&self) -> u64 {
        self.document.range.start
    }

    /// How many elements of this input are neither in a record nor in its envelope.
    pub fn left_out(&self) -> u64 {
        self.envelopes.left_out
    }

    /// The first byte of input that an envelope may yet need, when `offset` has been reached.
    pub fn needed_from(&self, offset: u64) -> Option<u64> {
        self.envelopes.needed_from(offset)
    }

    /// The offsets that an envelope's error may yet point at.
    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.envelopes.blamable()
    }

    /// Adds the records of `log` to `out`, up to the first error.
    pub fn read(
        &mut self,
        rules: Rules<'_>,
        log: &mut Log,
        window: Window<'_>,
        out: &mut Rows,
    ) -> Result<()> {
        let has_headers = !rules.automaton.header_queries.is_empty();
        let has_envelopes = rules.surroundings != Surroundings::Nothing;
        self.headers.start_log();
        let (mut cells, mut dtds) = (0, 0);
        for index in 0..log.items.len() {
            let (item, markup) =
                (log.items[index], Markup { window, dtd: self.document.dtd.as_ref() });
            match item {
                Item::Record { is_cancelled: true, .. } => {}
                Item::Record { order, start, end, depth, .. } => {
                    let mut envelope = u32::MAX;
                    if has_envelopes && depth > 1 {
                        let around = self.envelopes.around(start..end, depth as usize, markup)?;
                        if out.envelopes.last().is_none_or(|last| !Arc::ptr_eq(last, around)) {
                            out.envelopes.push(Arc::clone(around));
                        }
                        envelope = out.envelopes.len() as u32 - 1;
                    }
                    self.records += 1;
                    let row = Row {
                        offset: offset_of(order),
                        span: start..end,
                        is_whole: depth == 1,
                        number: self.records,
                        cells,
                        header_cells: if has_headers {
                            self.headers.read(rules, depth, log)
                        } else {
                            0
                        },
                        envelope,
                        document: 0,
                    };
                    if row.is_whole {
                        self.whole = Some(row)
                    } else {
                        out.push(row, &self.document)
                    }
                }
                Item::Header { depth, slot } => {
                    self.headers.add(
                        rules,
                        depth as usize,
                        slot as usize,
                        log.found(cells, window.view),
                    )?;
                }
                Item::Open { order, start, end, name_length } => {
                    self.envelopes.open(order, start..end, name_length as usize, markup)?;
                }
                Item::Close { end, depth } => {
                    self.headers.close(depth as usize);
                    self.envelopes.close(end, depth as usize, rules.surroundings, markup)?;
                }
                // Records have read past what stood here before, whose end may not have been logged.
                Item::Envelope { depth } => self.headers.close(depth as usize),
                Item::Doctype => {
                    self.document.dtd = Some(Arc::clone(&log.dtds[dtds]));
                    dtds += 1;
                }
                Item::Boundary { offset } => {
                    if let Some(mut row) = self.whole.take() {
                        if !self.whole_cells.cells.is_empty() {
                            move_cells(rules, &mut row, &self.whole_cells, View::EMPTY, log);
                            self.whole_cells.clear();
                        }
                        self.document.range.end = offset;
                        out.push(row, &self.document);
                    }
                    self.start_document(offset);
                }
            }
            cells += item.cells();
        }
        if let Some(row) = self.whole.as_mut().filter(|_| self.whole_cells.cells.is_empty()) {
            move_cells(rules, row, log, window.view, &mut self.whole_cells);
        }
        Ok(())
    }
}

fn move_cells(rules: Rules<'_>, row: &mut Row, from: &Log, view: View<'_>, to: &mut Log) {
    let own = rules.automaton.layouts[RECORD_LAYOUT as usize].len() + 1;
    row.cells = to.copy_cells(from, row.cells..row.cells + own, view);
    let headers = row.header_cells..row.header_cells + rules.automaton.header_queries.len();
    row.header_cells = to.copy_cells(from, headers, view);
}
