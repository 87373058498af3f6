//! Finds what to suggest when the records path matches nothing.

use std::cmp::Reverse;

use crate::error::nearest;
use crate::inspect::{Census, Listener, NodeId, Tree, likely_records};
use crate::scan::Scanner;

/// The paths at the start of a document.
pub(crate) struct Survey(Tree);

impl Survey {
    /// Only this much of a document is looked at.
    pub const SAMPLE: usize = 1 << 20;

    pub fn of(start: &[u8], mut scanner: Scanner) -> Self {
        let (mut census, start) = (Census::default(), &start[..start.len().min(Self::SAMPLE)]);
        // What is wrong with the document is reported elsewhere.
        _ = census.scan(&mut scanner, start, false);
        Self(census.finish())
    }

    /// The most frequent path that ends in one of `names`, whatever its letter case.
    pub fn namesake(&self, names: &[String]) -> Option<String> {
        self.best(|last| names.iter().any(|name| name.to_lowercase() == last.to_lowercase()))
    }

    /// The path that ends most like one of `names`, or else that of the likeliest records.
    pub fn nearest(&self, names: &[String]) -> Option<String> {
        let is_inner = |id: &NodeId| self.0.depth(*id) > 1;
        let lasts = || self.0.elements().filter(|(id, ..)| is_inner(id)).map(|(_, last, _)| last);
        match names.iter().find_map(|name| nearest(name, lasts())) {
            Some(alike) => self.best(|last| last == alike),
            None => {
                likely_records(&self.0).into_iter().find(is_inner).map(|id| self.0.local_path(id))
            }
        }
    }

    fn best(&self, ends_well: impl Fn(&str) -> bool) -> Option<String> {
        let elements = self.0.elements().filter(|(_, last, _)| ends_well(last));
        let (id, ..) = elements.min_by_key(|&(id, _, count)| (Reverse(count), self.0.depth(id)))?;
        Some(self.0.local_path(id))
    }
}
