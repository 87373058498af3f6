//! The values that records take from their ancestors and from what precedes them.

use super::Rules;
use super::log::{Cell, Log};
use super::slots::Slot;
use crate::error::{Error, ErrorKind, Result};
use crate::input::View;
use crate::scan::offset_of;
use crate::xpath::forward::{Found, HEADER_LAYOUT, Origin};

#[derive(Clone)]
struct Header {
    slot: Slot,
    /// Whether a record has been given this value, after which it must not change.
    is_read: bool,
}

/// The header slots of the document and of each open element.
#[derive(Default)]
pub(super) struct Headers {
    /// By depth, then by slot.
    levels: Vec<Vec<Header>>,
    /// How many levels may hold something.
    used: usize,
    /// The last record's depth and first cell, while no header has changed since.
    current: Option<(u32, usize)>,
}

impl Headers {
    /// Forgets the cells, which belong to a log that is gone.
    pub fn start_log(&mut self) {
        self.current = None;
    }

    /// Forgets the element at `depth`, or with 0 the whole document.
    pub fn close(&mut self, depth: usize) {
        while self.used > depth {
            self.used -= 1;
            self.current = None;
            for header in &mut self.levels[self.used] {
                header.slot.clear();
                header.is_read = false;
            }
        }
    }

    fn header(&mut self, depth: usize, slot: usize) -> &mut Header {
        self.used = self.used.max(depth + 1);
        if self.levels.len() <= depth {
            self.levels.resize(depth + 1, Vec::new());
        }
        let level = &mut self.levels[depth];
        if level.len() <= slot {
            level.resize(slot + 1, Header { slot: Slot::EMPTY, is_read: false });
        }
        &mut level[slot]
    }

    pub fn add(
        &mut self,
        rules: Rules<'_>,
        depth: usize,
        slot: usize,
        node: Found<'_>,
    ) -> Result<()> {
        let kind = rules.automaton.layouts[HEADER_LAYOUT as usize][slot];
        let header = self.header(depth, slot);
        if !header.slot.add(kind, node, View::EMPTY, rules.limits)? {
            return Ok(());
        }
        if let (true, Found::Bytes { order, .. } | Found::Nil { order }) = (header.is_read, node) {
            let (origin, field) = &rules.automaton.header_queries[slot];
            let what = if *origin == Origin::Envelope { "envelope's property" } else { "field" };
            let message = format!(
                "the {what} `{field}` needs this, but it comes after records that have already passed"
            );
            let help = match origin {
                Origin::Envelope => format!("a record gets only what precedes it; a --field called `{field}` replaces the property"),
                _ => "a field can reach only what precedes its record; choose records that contain this".to_owned(),
            };
            return Err(Error::new(ErrorKind::Mismatch, message)
                .at(offset_of(order))
                .with_help(help));
        }
        self.current = None;
        Ok(())
    }

    /// Adds to `log` the header values of a record at `depth`, and returns the first one's cell.
    pub fn read(&mut self, rules: Rules<'_>, depth: u32, log: &mut Log) -> usize {
        if let Some((_, first)) = self.current.filter(|(known, _)| *known == depth) {
            return first;
        }
        let first = log.cells.len();
        let kinds = &rules.automaton.layouts[HEADER_LAYOUT as usize];
        for (slot, (origin, _)) in rules.automaton.header_queries.iter().enumerate() {
            let at = match *origin {
                Origin::Ancestor(0) => {
                    (0..depth as usize).rfind(|&at| !self.header(at, slot).slot.is_empty())
                }
                Origin::Ancestor(levels) => (depth as usize).checked_sub(levels),
                Origin::Envelope => (1..depth as usize).rfind(|&at| {
                    // A value that came here later would have been the record's.
                    let header = self.header(at, slot);
                    header.is_read = true;
                    !header.slot.is_empty() && !header.slot.is_nil()
                }),
                Origin::Context | Origin::Document => Some(0),
            };
            log.cells.push(at.map_or(Cell::NOTHING, |at| {
                let header = self.header(at, slot);
                header.is_read = true;
                header.slot.to_cell(kinds[slot], View::EMPTY, &mut log.store)
            }));
        }
        self.current = Some((depth, first));
        first
    }
}
