//! The one kind of change: it publishes, consumes and keeps notes, all or nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::drafted::Drafted;
use super::instances::{InstanceChange, InstanceId};
use super::lease::LeaseId;
use super::trail::Step;

/// Messages of one batch, by their numbers in it.
pub(crate) type Members = roaring::RoaringBitmap;
/// Batches are numbered in the order of their commits.
pub(crate) type BatchId = i64;
/// Never used twice.
pub(crate) type RowId = i64;
/// Milliseconds since 1970.
pub(crate) type Time = i64;

/// The due time of a retry that an operator has brought forward.
pub(crate) const AT_ONCE: Time = 1;

pub(crate) fn now() -> Time {
    jiff::Timestamp::now().as_millisecond()
}

pub(crate) fn after(wait: Duration) -> Time {
    now().saturating_add(wait.as_millis().try_into().unwrap_or(Time::MAX))
}

/// Messages of one batch that wait in one port's queue, all in the same state.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub id: RowId,
    pub port: String,
    pub batch: BatchId,
    pub members: Members,
    pub state: State,
    /// When it came into this state.
    pub since: Time,
    /// Its place in the order: its batch, or that of the message whose body it replaces.
    pub place: BatchId,
}

impl Row {
    /// Leaves only the messages that come before `other`'s first in their queue.
    pub fn before(mut self, other: &Self) -> Option<Self> {
        if self.place == other.place {
            self.members.remove_range(other.members.min().unwrap_or(0)..);
        }
        (self.place <= other.place && !self.members.is_empty()).then_some(self)
    }
}

/// By default: ready, and never tried.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct State {
    pub is_suspended: bool,
    /// When to try again. It is 0 unless an attempt has failed.
    pub due: Time,
    pub attempts: u32,
    /// The last failure, unless each message has its own in the batch's table.
    pub reason: Option<String>,
    /// With one, the messages are out of their queue's line.
    pub holder: Option<Holder>,
}

/// The instance that holds messages, and what they are to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub instance: InstanceId,
    /// Above 0 they wait to be received. At 0 they are members, and below it values.
    pub slot: i64,
}

impl State {
    pub fn held(instance: InstanceId, slot: i64) -> Self {
        Self { holder: Some(Holder { instance, slot }), ..Self::default() }
    }

    pub fn suspended(reason: Option<String>) -> Self {
        Self { is_suspended: true, reason, ..Self::default() }
    }
}

/// Takes messages out of a row.
pub(crate) struct Move {
    pub row: RowId,
    pub members: Members,
    /// Their state in a new row of the same queue. Without one they are consumed.
    pub to: Option<State>,
}

/// A durable value under a key: an identity, a delivery under way, a counter, a port's state.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Note {
    pub key: String,
    /// `None` removes it.
    pub value: Option<Vec<u8>>,
    pub expires: Option<Time>,
    /// Whether it is a conflict if the key is there already.
    pub must_be_new: bool,
}

impl Note {
    pub fn put(key: String, value: &impl Serialize) -> Self {
        Self { value: Some(super::encoded(value)), ..Self::removal(key) }
    }

    pub fn removal(key: String) -> Self {
        Self { key, value: None, expires: None, must_be_new: false }
    }

    pub fn lasting(self, lifetime: Option<Duration>) -> Self {
        Self { expires: lifetime.map(after), ..self }
    }
}

#[derive(Default)]
pub(crate) struct Transaction {
    pub published: Option<Drafted>,
    /// New rows, of messages that a strict move takes from others.
    pub copies: Vec<Row>,
    pub moves: Vec<Move>,
    /// Whether it is a conflict if a move's messages are gone. Otherwise those are passed over.
    pub is_strict: bool,
    pub notes: Vec<Note>,
    pub instances: Vec<InstanceChange>,
    pub steps: Vec<Step>,
    /// That of the shift whose work it is. It fails unless that is still held.
    pub lease: Option<LeaseId>,
}

impl Transaction {
    pub fn of_notes(notes: Vec<Note>) -> Self {
        Self { notes, ..Self::default() }
    }

    /// Whether nothing in it was claimed or written under another lease.
    pub(super) fn is_all_under(&self, lease: LeaseId) -> bool {
        let files = self.published.iter().flat_map(|draft| &draft.holds);
        files.map(|hold| hold.id.lease()).chain(self.lease).all(|own| own == lease)
    }
}

/// Whether a transaction took effect. Only a strict one, a note that must be new, or an instance
/// can conflict.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Committed,
    Conflict,
}
