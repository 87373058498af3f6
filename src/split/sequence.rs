//! Reads logs in order, and gives each record what depends on the past.

use std::ops::Range;
use std::sync::Arc;

use super::envelope::{Envelope, Envelopes};
use super::headers::Headers;
use super::log::{Item, Log};
use super::{Rules, Surroundings};
use crate::error::Result;
use crate::input::Window;

/// A record, complete but for its computed fields.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    /// Its start tag's offset, and where it ends. A whole document ends where the input does.
    pub span: Range<u64>,
    pub is_whole: bool,
    /// Counted from 1 in its input.
    pub number: u64,
    /// The first of its own cells and of its header cells, in the log.
    pub cells: usize,
    pub header_cells: usize,
    pub envelope: usize,
}

#[derive(Default)]
pub(crate) struct Rows {
    pub rows: Vec<Row>,
    pub envelopes: Vec<Arc<Envelope>>,
}

#[derive(Default)]
pub(crate) struct Sequencer {
    records: u64,
    headers: Headers,
    envelopes: Envelopes,
}

impl Sequencer {
    /// Prepares for another document, keeping the memory.
    pub fn reset(&mut self) {
        self.records = 0;
        self.headers.close(0);
        self.envelopes.reset();
    }

    /// How many elements of this document are neither in a record nor in its envelope.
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
        let mut cells = 0;
        for index in 0..log.items.len() {
            let item = log.items[index];
            match item {
                Item::Record { is_cancelled: true, .. } => {}
                Item::Record { start, end, depth, .. } => {
                    if has_envelopes && depth > 1 {
                        let envelope = self.envelopes.around(start..end, depth as usize, window)?;
                        if out.envelopes.last().is_none_or(|last| !Arc::ptr_eq(last, envelope)) {
                            out.envelopes.push(Arc::clone(envelope));
                        }
                    }
                    self.records += 1;
                    out.rows.push(Row {
                        span: start..end,
                        is_whole: depth == 1,
                        number: self.records,
                        cells,
                        header_cells: if has_headers {
                            self.headers.read(rules, depth, log)
                        } else {
                            0
                        },
                        envelope: out.envelopes.len().wrapping_sub(1),
                    });
                }
                Item::Header { depth, slot } => {
                    self.headers.add(
                        rules,
                        depth as usize,
                        slot as usize,
                        log.found(cells, window.view),
                    )?;
                }
                Item::Open { start, end, name_length } => {
                    self.envelopes.open(start..end, name_length as usize, window)?
                }
                Item::Close { end, depth } => {
                    self.headers.close(depth as usize);
                    self.envelopes.close(end, depth as usize, rules.surroundings, window)?;
                }
            }
            cells += item.cells();
        }
        Ok(())
    }
}
