//! The namespace declarations of the open elements.

/// A stack of prefixes and URIs, in one string.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Bindings {
    text: String,
    entries: Vec<Entry>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Entry {
    start: usize,
    uri_at: usize,
    end: usize,
}

impl Bindings {
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn push(&mut self, prefix: &str, uri: &str) {
        let start = self.text.len();
        self.text.extend([prefix, uri]);
        self.entries.push(Entry { start, uri_at: start + prefix.len(), end: self.text.len() });
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        if let Some(first) = self.entries.get(length) {
            self.text.truncate(first.start);
            self.entries.truncate(length);
        }
    }

    /// The position and URI of the innermost declaration of `prefix`.
    #[inline]
    pub fn find(&self, prefix: &[u8]) -> Option<(usize, &[u8])> {
        let text = self.text.as_bytes();
        let at = self.entries.iter().rposition(|entry| {
            // Prefixes are too short to be worth a call to `memcmp`.
            entry.uri_at - entry.start == prefix.len()
                && text[entry.start..].iter().zip(prefix).all(|(a, b)| a == b)
        })?;
        Some((at, &text[self.entries[at].uri_at..self.entries[at].end]))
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
