//! A first look at unknown documents: their paths, their likely records, and a table to start from.
//!
//! `census` counts events into a `tree`. `records` and `fields` choose from the tree, `paths`
//! writes the choices as XPath, and `outline` shows them. `xsd` writes a schema instead.

mod census;
mod fields;
mod outline;
mod paths;
mod records;
mod tree;
#[cfg(feature = "schema")]
mod xsd;

pub(crate) use census::Census;
pub(crate) use records::likely_records;
pub(crate) use tree::{NodeId, Tree};
#[cfg(feature = "schema")]
pub use xsd::InferredSchema;
#[cfg(feature = "schema")]
pub(crate) use xsd::Learner;

use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::scan::Scanner;

/// What hears every event of a job, once and in order.
pub(crate) trait Listener: Send {
    /// Runs [`Scanner::scan`] and counts what it finds.
    fn scan(&mut self, scanner: &mut Scanner, bytes: &[u8], last: bool) -> Result<()>;
}

/// What [`Job::inspect`](crate::Job::inspect) found. It displays as the tree of paths, followed by
/// the likely records.
#[non_exhaustive]
pub struct Inspection {
    /// The table that the documents most likely hold. `None` if no element was read.
    pub suggestion: Option<Suggestion>,
    /// Why inputs could not be read to their ends, in order. What came before the faults counts.
    pub failures: Vec<Error>,
    /// Files in folders and archives that were not selected.
    pub skipped_files: u64,
    tree: Tree,
    /// The paths of the likely records and their counts, best first.
    candidates: Vec<(String, u64)>,
}

/// Settings for a [`RouterBuilder`](crate::RouterBuilder) that suit the inspected documents.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The path of the records.
    pub records: String,
    /// At least one, with distinct names.
    pub fields: Vec<SuggestedField>,
    /// The prefixes that the paths use, and their URIs.
    pub namespaces: Vec<(String, String)>,
    /// How many more of the records' paths have values.
    pub omitted: usize,
}

/// One column of a [`Suggestion`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SuggestedField {
    /// Made of letters, digits and `_`.
    pub name: String,
    /// Relative to the record.
    pub path: String,
    /// Whether a record may have several matches, as in a [list](crate::RouterBuilder::list).
    pub repeats: bool,
}

impl Inspection {
    pub(crate) fn new(
        tree: Tree,
        limits: &Limits,
        failures: Vec<Error>,
        skipped_files: u64,
    ) -> Self {
        let records = likely_records(&tree);
        let suggestion = records.first().map(|&record| fields::suggest(&tree, record, limits));
        let mut candidates = Vec::new();
        for record in records {
            let path = paths::Speller::new(&tree).absolute(record);
            let candidate = (path.text, path.matches.iter().map(|&id| tree[id].count).sum());
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        Self { suggestion, failures, skipped_files, tree, candidates }
    }
}
