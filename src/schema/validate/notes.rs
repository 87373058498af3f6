//! What the validator found in a stretch of input.

use std::ops::Range;

use crate::error::{Error, ErrorKind, Place, Violation, shown};
use crate::schema::model::{ConstraintId, ElementId};

/// One way in which a document is invalid.
#[derive(Clone)]
pub(crate) struct Fault {
    pub offset: u64,
    /// Where it came to light. For a reference that leads nowhere, that is the end of its scope.
    pub noticed_at: u64,
    pub place: Option<Place>,
    pub violation: Violation,
    pub help: Option<String>,
    /// Whether it is at a record's start tag only because something is missing before that.
    pub is_of_parent: bool,
    /// The offset of an element that was validated only in case it is a record. The fault counts
    /// for no record that starts before that, nor for the input.
    pub only_for: Option<u64>,
}

impl Fault {
    pub(super) fn new(offset: u64, path: String, found: String, expected: String) -> Self {
        let violation = Violation { path, found, expected };
        Self {
            offset,
            noticed_at: offset,
            place: None,
            violation,
            help: None,
            is_of_parent: false,
            only_for: None,
        }
    }

    pub fn into_error(self) -> Error {
        let Violation { path, found, expected } = &self.violation;
        let mut error =
            Error::new(ErrorKind::Invalid, format!("{path}: found {found}, expected {expected}"));
        error = error.at(self.offset).with_violation(self.violation);
        error = self.help.into_iter().fold(error, Error::with_help);
        self.place.into_iter().fold(error, Error::with_place)
    }
}

pub(super) fn quoted(value: &str) -> String {
    format!("\"{}\"", shown(value.as_bytes()))
}

/// A value that must be unique or must have a match.
pub(super) struct Keyed {
    pub hash: u128,
    pub offset: u64,
    /// In [`Notes::text`]: its path, a space, and the value as it is shown.
    pub text: Range<usize>,
}

/// Depths count elements: the root's is 1.
pub(super) enum Note {
    Fault(Box<Fault>),
    /// A child at `depth` that may occur only `most` times in a row. The text is its path.
    Occurrence {
        depth: u32,
        is_first: bool,
        most: u32,
        offset: u64,
        text: Range<usize>,
    },
    Id(Keyed),
    IdReference(Keyed),
    /// An element that has identity constraints starts, or the innermost such ends.
    Open {
        element: ElementId,
        depth: u32,
    },
    Close {
        offset: u64,
    },
    /// The fields of a node that a constraint of the element at `depth` has selected.
    Tuple {
        constraint: ConstraintId,
        depth: u32,
        keyed: Keyed,
    },
    /// An element starts that has IDs of its own. The field is for its faults.
    Document {
        only_for: Option<u64>,
    },
    /// The innermost such ends, or the root element.
    End {
        offset: u64,
    },
}

/// In document order.
#[derive(Default)]
pub(crate) struct Notes {
    pub(super) items: Vec<Note>,
    pub(super) text: String,
    /// Whether only the first fault of a record, or between two, is of any use.
    pub wants_first_only: bool,
    /// If so, the offset of the first since a record started or ended.
    first: Option<u64>,
}

impl Notes {
    pub fn clear(&mut self) {
        self.items.clear();
        self.text.clear();
        self.start_afresh();
    }

    /// A record starts or ends.
    #[inline(always)]
    pub(super) fn start_afresh(&mut self) {
        self.first = None;
    }

    pub(super) fn wants_fault_at(&self, offset: u64) -> bool {
        self.first.is_none_or(|first| offset < first)
    }

    pub(super) fn fault(&mut self, fault: Fault) {
        self.first = self.wants_first_only.then_some(fault.offset);
        self.items.push(Note::Fault(Box::new(fault)));
    }

    pub(super) fn faults_from(&mut self, item: usize) -> impl Iterator<Item = &mut Fault> {
        self.items[item..].iter_mut().filter_map(|note| match note {
            Note::Fault(fault) => Some(&mut **fault),
            _ => None,
        })
    }

    /// Keeps a path, and anything after it.
    pub(super) fn keep<'t>(
        &mut self,
        steps: impl Iterator<Item = &'t str>,
        rest: &[&str],
    ) -> Range<usize> {
        let start = self.text.len();
        self.text.extend(steps.flat_map(|step| ["/", step]).chain(rest.iter().copied()));
        start..self.text.len()
    }
}
