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
    /// The document itself if it `is_made`, and otherwise its interchange.
    message: &'a Message,
    is_made: bool,
    record: Option<Record<'a>>,
    number: u64,
}

impl<'a> Document<'a> {
    pub(super) fn of_record(record: Record<'a>, interchange: &'a Message, number: u64) -> Self {
        Self { message: interchange, is_made: false, record: Some(record), number }
    }

    pub(super) fn of_message(
        message: &'a Message,
        number: u64,
        record: Option<Record<'a>>,
    ) -> Self {
        Self { message, is_made: true, record, number }
    }

    /// Its place in the interchange, from 1: its message's `BTS.InterchangeSequenceNumber`.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The value of a property, its own or its interchange's.
    pub fn property(&self, name: &str) -> Option<&'a str> {
        let own = self.record.filter(|_| !self.is_made).and_then(|record| record.get(name));
        own.or_else(|| self.message.property(name))
    }

    /// The record that a [`Router`](crate::Router) found, with its destinations, as it was before
    /// any later component.
    pub fn record(&self) -> Option<Record<'a>> {
        self.record
    }

    /// Copies it out of its batch.
    pub fn to_message(&self) -> Result<Message> {
        match self.record.filter(|_| !self.is_made) {
            Some(record) => Ok(with_number(&record.to_message(self.message)?, self.number)),
            None => Ok(self.message.clone()),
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
