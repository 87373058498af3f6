//! Gathers small bodies by who will read them, so that a port reads few that are not its own.

use super::blocks::BlockWriter;
use super::table::{Entry, Span, words};

pub(super) const LANES: usize = 8;
/// A lane goes into the batch at this size.
pub(super) const STRETCH: usize = 48 << 10;

#[derive(Default)]
pub(super) struct Lane {
    bytes: Vec<u8>,
    /// Those whose bodies are here, and start where they do in `bytes`.
    entries: Vec<usize>,
}

impl Lane {
    #[inline]
    pub fn push(&mut self, entry: usize, body: &[u8]) -> Span {
        let start = self.bytes.len() as u64;
        self.bytes.extend_from_slice(body);
        self.entries.push(entry);
        Span { start, length: body.len() as u64 }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() >= STRETCH
    }

    pub fn drain_to(&mut self, blocks: &mut BlockWriter, entries: &mut [Entry]) {
        for index in self.entries.drain(..) {
            entries[index].start = words((blocks.length() + entries[index].body().start).into());
        }
        blocks.push(&self.bytes);
        self.bytes.clear();
    }
}
