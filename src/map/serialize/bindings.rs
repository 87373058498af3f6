//! The namespace declarations of the open elements.

use hashbrown::HashMap;

use super::FEW;

/// A stack of prefixes and URIs, in one string.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Bindings {
    text: String,
    entries: Vec<Entry>,
    /// The innermost entry for each prefix, among those after the first [`FEW`].
    index: HashMap<Vec<u8>, usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Entry {
    start: usize,
    uri_at: usize,
    end: usize,
    /// The entry that this one took the place of in the index.
    hidden: Option<usize>,
}

impl Bindings {
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn push(&mut self, prefix: &str, uri: &str) {
        let start = self.text.len();
        self.text.extend([prefix, uri]);
        let at = self.len();
        let hidden = if at < FEW { None } else { self.index.insert(prefix.into(), at) };
        self.entries.push(Entry {
            start,
            uri_at: start + prefix.len(),
            end: self.text.len(),
            hidden,
        });
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        while self.len() > length {
            self.pop();
        }
    }

    #[inline(never)]
    fn pop(&mut self) {
        let Some(entry) = self.entries.pop() else { return };
        if self.len() >= FEW {
            let prefix = &self.text.as_bytes()[entry.start..entry.uri_at];
            match entry.hidden {
                Some(hidden) => self.index.insert(prefix.into(), hidden),
                None => self.index.remove(prefix),
            };
        }
        self.text.truncate(entry.start);
    }

    /// The position and URI of the innermost declaration of `prefix`.
    #[inline]
    pub fn find(&self, prefix: &[u8]) -> Option<(usize, &[u8])> {
        let text = self.text.as_bytes();
        let is_for_prefix = |entry: &Entry| {
            // Prefixes are too short to be worth a call to `memcmp`.
            entry.uri_at - entry.start == prefix.len()
                && text[entry.start..].iter().zip(prefix).all(|(a, b)| a == b)
        };
        let at = if self.len() > FEW
            && let Some(at) = self.indexed(prefix)
        {
            at
        } else {
            self.entries[..self.len().min(FEW)].iter().rposition(is_for_prefix)?
        };
        Some((at, &text[self.entries[at].uri_at..self.entries[at].end]))
    }

    #[cold]
    fn indexed(&self, prefix: &[u8]) -> Option<usize> {
        self.index.get(prefix).copied()
    }

    #[inline]
    pub fn binds(&self, prefix: &str, uri: &str) -> bool {
        match self.find(prefix.as_bytes()) {
            Some((_, bound)) => bound == uri.as_bytes(),
            None => uri.is_empty() || prefix == "xml",
        }
    }

    /// A prefix that an attribute in `uri` can use.
    pub fn prefix_of(&self, uri: &str) -> Option<&str> {
        let prefixes = self.entries.iter().rev().map(|entry| &self.text[entry.start..entry.uri_at]);
        prefixes.filter(|prefix| !prefix.is_empty()).find(|prefix| self.binds(prefix, uri))
    }
}
