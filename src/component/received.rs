//! What comes out of a receive pipeline.

use super::Message;
use super::receive::with_number;
use crate::error::{Error, Result};
use crate::pipeline::Record;

/// One result of [`ReceivePipeline::receive`](super::ReceivePipeline::receive).
pub enum Received<'a> {
    /// It passed every stage.
    Document(Document<'a>),
    /// In a recoverable interchange: a document that cannot go on, and why.
    Suspended(Message, Error),
}

/// A document that is borrowed from its batch, and costs nothing until it is made a message.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    /// What the disassembler was given, or else the document itself.
    interchange: &'a Message,
    /// The document, if it is a message already.
    made: Option<&'a Message>,
    record: Option<Record<'a>>,
    number: u64,
}

impl<'a> Document<'a> {
    pub(super) fn of_record(record: Record<'a>, interchange: &'a Message, number: u64) -> Self {
        Self { interchange, made: None, record: Some(record), number }
    }

    /// `source` is the record that it was made from, and that record's interchange.
    pub(crate) fn of_message(
        message: &'a Message,
        number: u64,
        source: Option<(Record<'a>, &'a Message)>,
    ) -> Self {
        let (record, interchange) = source.unzip();
        Self { interchange: interchange.unwrap_or(message), made: Some(message), record, number }
    }

    /// The record, unless a message has been made of it, and the message that has its context.
    pub(crate) fn layers(&self) -> (Option<Record<'a>>, &'a Message) {
        match self.made {
            Some(message) => (None, message),
            None => (self.record, self.interchange),
        }
    }

    /// The document as the disassembler gave it, if that was a [`Router`](crate::Router).
    #[cfg(feature = "service")]
    pub(crate) fn as_disassembled(&self) -> Option<Self> {
        self.record.map(|record| Self::of_record(record, self.interchange, self.number))
    }

    /// The same document with another body or context.
    #[cfg(feature = "service")]
    pub(crate) fn replaced_by(self, message: &'a Message) -> Self {
        Self { made: Some(message), ..self }
    }

    /// The value of a property that filters may see.
    #[cfg(feature = "service")]
    #[inline]
    pub(crate) fn promoted(&self, name: &str) -> Option<&'a str> {
        let (record, message) = self.layers();
        let shared = || message.find(name).map(|own| (own.value(), own.standing()));
        let (value, standing) = record.and_then(|record| record.find(name)).or_else(shared)?;
        (standing == crate::message::Standing::Promoted).then_some(value)
    }

    /// Its place in the interchange, from 1: its message's `BTS.InterchangeSequenceNumber`.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The value of a property, its own or its interchange's.
    pub fn property(&self, name: &str) -> Option<&'a str> {
        let (record, message) = self.layers();
        record.and_then(|record| record.get(name)).or_else(|| message.property(name))
    }

    /// The record that a [`Router`](crate::Router) found, with its destinations, as it was before
    /// any later component.
    pub fn record(&self) -> Option<Record<'a>> {
        self.record
    }

    /// Copies it out of its batch.
    pub fn to_message(&self) -> Result<Message> {
        match self.layers() {
            (Some(record), interchange) => {
                Ok(with_number(&record.to_message(interchange)?, self.number))
            }
            (None, message) => Ok(message.clone()),
        }
    }
}

/// All that [`ReceivePipeline::receive_all`](super::ReceivePipeline::receive_all) made of a message.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Interchange {
    /// In order.
    pub documents: Vec<Message>,
    /// In a recoverable interchange: those that cannot go on, and why.
    pub suspended: Vec<(Message, Error)>,
}
