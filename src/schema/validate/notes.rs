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
}

impl Fault {
    pub(super) fn new(offset: u64, path: String, found: String, expected: String) -> Self {
        let violation = Violation { path, found, expected };
        Self { offset, noticed_at: offset, place: None, violation, help: None }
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
    /// The root element ends.
    End {
        offset: u64,
    },
}

/// In document order.
#[derive(Default)]
pub(crate) struct Notes {
    pub(super) items: Vec<Note>,
    pub(super) text: String,
}

impl Notes {
    pub fn clear(&mut self) {
        self.items.clear();
        self.text.clear();
    }

    pub(super) fn fault(&mut self, fault: Fault) {
        self.items.push(Note::Fault(Box::new(fault)));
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
