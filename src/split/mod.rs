//! Any source of events to records and their properties.
//!
//! The work has two halves. The [`Splitter`] runs the automaton on a stretch of events and writes
//! a [`Log`]. It knows nothing that came before but the open elements, so stretches can be split
//! on different threads. The [`Sequencer`] then reads the logs in order, and settles what does
//! depend on the past: record numbers, header values and envelopes.

mod bodies;
mod envelope;
mod gates;
mod headers;
mod log;
mod messages;
mod names;
mod record_tree;
mod records;
#[cfg(feature = "schema")]
mod roles;
mod sequence;
mod slots;
mod splitter;
mod state;
mod survey;
mod tree_checks;
mod values;

#[cfg(feature = "service")]
pub(crate) use envelope::Ancestor;
pub(crate) use envelope::{Envelope, Mark};
pub(crate) use log::{Cell, Log, Passed};
pub(crate) use record_tree::{Answer, Element, RecordTree};
pub(crate) use sequence::{Document, Row, Rows, Sequencer};
pub(crate) use splitter::{Scratch, Splitter};
pub(crate) use state::State;
pub(crate) use survey::Survey;

use std::path::Path;

use crate::input::Past;
use crate::limits::Limits;
use crate::xpath::forward::Automaton;

/// What to split by, and what to keep.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub automaton: &'a Automaton,
    pub limits: &'a Limits,
    /// Whether the records' own bytes will be asked for.
    pub keeps_bodies: bool,
    pub surroundings: Surroundings,
    /// For predicates that need a tree: the way to a record that starts before the view, and
    /// where its tree may spill.
    pub past: Option<&'a Past>,
    pub temp_dir: Option<&'a Path>,
}

/// How much of what surrounds a record is wanted with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Surroundings {
    Nothing,
    Ancestors,
    AncestorsAndHeaders,
}
