//! The handler that counts a document's events into a tree.

use super::Listener;
use super::tree::{DOCUMENT, Node, NodeId, Tree};
use crate::error::{Result, printable};
use crate::scan::{EndTag, Handler, Interest, Scanner, StartTag};

const MOST_SAMPLES: usize = 3;
/// A path whose values are all alike is not compared for ever.
const SAMPLED_VALUES: u64 = 1000;
const SAMPLE_CHARACTERS: usize = 32;
/// Enough for one character more than is shown.
const SAMPLE_BYTES: usize = 4 * (SAMPLE_CHARACTERS + 1);

#[derive(Default)]
pub(crate) struct Census {
    tree: Tree,
    /// The innermost open element, and those around it.
    open: Open,
    outer: Vec<Open>,
    /// The start of the innermost one's first text, while that is being sampled.
    sample: Vec<u8>,
    buffer: Vec<u8>,
    /// How far the present document has been read.
    reached: u64,
}

#[derive(Default, Clone, Copy)]
struct Open {
    id: NodeId,
    start: u64,
    has_text: bool,
}

impl Node {
    #[inline(always)]
    fn wants_sample(&self) -> bool {
        self.filled <= SAMPLED_VALUES && self.samples.len() < MOST_SAMPLES
    }

    #[inline(always)]
    fn measure(&mut self, bytes: u64) {
        self.bytes += bytes;
        self.largest = self.largest.max(bytes);
    }

    #[inline(always)]
    fn take_value(&mut self, value: &[u8]) {
        let value = value.trim_ascii_start();
        if !value.is_empty() {
            self.filled += 1;
            if self.wants_sample() {
                self.take_sample(value);
            }
        }
    }

    #[cold]
    fn take_sample(&mut self, value: &[u8]) {
        let text = String::from_utf8_lossy(&value[..value.len().min(SAMPLE_BYTES)]);
        let words = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let start: String = words.chars().take(SAMPLE_CHARACTERS).collect();
        let sample = printable(&start) + if start.len() < words.len() { "…" } else { "" };
        if !self.samples.contains(&sample) {
            self.samples.push(sample);
        }
    }
}

impl Listener for Census {
    fn scan(&mut self, scanner: &mut Scanner, bytes: &[u8], last: bool) -> Result<()> {
        // The document before may have failed with elements open.
        while scanner.offset == 0 && !self.outer.is_empty() {
            self.close(self.reached);
        }
        self.reached = scanner.offset + bytes.len() as u64;
        let scanned = scanner.scan(bytes, last, self);
        scanned.inspect_err(|error| self.reached = error.offset().unwrap_or(self.reached))
    }
}

impl Census {
    pub fn finish(mut self) -> Tree {
        while !self.outer.is_empty() {
            self.close(self.reached);
        }
        self.tree
    }

    #[inline(always)]
    fn close(&mut self, end: u64) {
        self.finish_sample();
        self.tree[self.open.id].measure(end.saturating_sub(self.open.start));
        self.open = self.outer.pop().unwrap_or_default();
    }

    #[inline(always)]
    fn finish_sample(&mut self) {
        if !self.sample.is_empty() {
            self.tree[self.open.id].take_sample(&self.sample);
            self.sample.clear();
        }
    }

    #[inline(never)]
    fn count_attributes(&mut self, element: NodeId, tag: &StartTag<'_>) {
        for attribute in tag.attributes() {
            if let Some(id) = self.tree.visit(element, attribute.name(), true, tag.namespaces) {
                let value = attribute.value(&mut self.buffer);
                self.tree[id].measure(value.len() as u64);
                self.tree[id].take_value(value);
            }
        }
    }
}

impl Handler for Census {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        self.finish_sample();
        if self.open.id == DOCUMENT {
            self.tree[DOCUMENT].count += 1;
        }
        let Some(id) = self.tree.visit(self.open.id, tag.name(), false, tag.namespaces) else {
            return Ok(Interest::Nothing);
        };
        if tag.has_attributes() {
            self.count_attributes(id, tag);
        }
        if let Some(text) = tag.leaf_text() {
            let end_tag = if text.is_empty() { 0 } else { tag.name().qualified().len() + 3 };
            self.tree[id].measure(tag.span.end - tag.span.start + (text.len() + end_tag) as u64);
            self.tree[id].take_value(text);
            return Ok(Interest::Nothing);
        }
        self.outer.push(self.open);
        self.open = Open { id, start: tag.span.start, has_text: false };
        Ok(Interest::Content)
    }

    #[inline(always)]
    fn end(&mut self, tag: &EndTag<'_>) -> Result<()> {
        self.close(tag.end);
        Ok(())
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        !self.open.has_text || (1..SAMPLE_BYTES).contains(&self.sample.len())
    }

    #[inline(always)]
    fn text(&mut self, mut text: &[u8], _: u64) -> Result<()> {
        let mut is_sampled = !self.sample.is_empty();
        if !self.open.has_text {
            text = text.trim_ascii_start();
            if text.is_empty() {
                return Ok(());
            }
            let node = &mut self.tree[self.open.id];
            node.filled += 1;
            (self.open.has_text, is_sampled) = (true, node.wants_sample());
        }
        if is_sampled {
            self.sample.extend(text.iter().take(SAMPLE_BYTES - self.sample.len()));
        }
        Ok(())
    }
}
