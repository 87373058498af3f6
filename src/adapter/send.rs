//! The contract for sending.
//!
//! A transport that can stage a message unseen delivers it exactly once:
//!
//! 1. [`Sender::send`] stages it, and gives a ticket.
//! 2. [`Sender::secure`] makes the staged messages durable.
//! 3. The host commits the tickets.
//! 4. [`Sender::complete`] shows them. After a crash it is called again with the same tickets.
//! 5. The host commits that they are done.
//!
//! Any other transport delivers in step 1, and so at least once.

use super::{Field, Rows};
use crate::error::{Error, Result};
use crate::message::{Message, MessageId};

/// Delivers messages to one transport. An error of the kind [`Io`](crate::ErrorKind::Io) is tried
/// again later, and any other suspends its message at once.
pub trait Sender: Send + Sync {
    /// How its addresses are spelled.
    fn address_kind(&self) -> AddressKind;

    /// How much it likes to be given at a time.
    fn appetite(&self) -> Appetite;

    /// Whether several hosts may deliver through it at once.
    fn can_be_shared(&self) -> bool {
        self.appetite().concurrency > 1
    }

    /// Whether it brings a response back.
    fn is_two_way(&self) -> bool {
        false
    }

    /// The properties that it may promote on a response, as [`Receiver`](super::Receiver) has them.
    fn properties(&self) -> Vec<String> {
        Vec::new()
    }

    /// The properties that its keys name, so that one which no message can have is refused at once.
    fn needs(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Removes whatever is staged under this [`stager`](Outgoing::stager). The host calls it when
    /// none of those tickets is outstanding.
    fn sweep(&self, stager: &str) -> Result<()> {
        let _ = stager;
        Ok(())
    }

    /// Stages a message, or delivers it. The content is derived as it is read, so reading it may
    /// fail: that error must be returned as it is, and nothing may be delivered.
    fn send(&self, outgoing: &Outgoing<'_>) -> Result<Sent>;

    /// What it takes of each message, if it wants many at a time as rows. The host then calls
    /// [`send_rows`](Self::send_rows) in place of `send`, and fills in no address.
    fn fields(&self) -> Option<&[Field]> {
        None
    }

    /// Delivers all the rows, or none. After an error that is not of the kind `Io`, the host tries
    /// each half by itself, and so suspends only the rows that fail alone.
    fn send_rows(&self, rows: &Rows<'_>) -> Result<()> {
        let _ = rows;
        Err(Error::usage("this transport takes no rows"))
    }

    /// Waits to hear whether a message that was [unconfirmed](Sent::Unconfirmed) has arrived. It is
    /// called once for each, when several have been sent.
    fn confirm(&self, id: MessageId) -> Result<()> {
        let _ = id;
        Ok(())
    }

    /// Makes what is staged durable, and notes in the tickets whatever `complete` must know.
    fn secure(&self, tickets: &mut [Ticket]) -> Result<()> {
        let _ = tickets;
        Ok(())
    }

    /// Shows what is staged, in order and durably, and gives an outcome for each ticket. An error
    /// among those means that the message was certainly not delivered.
    ///
    /// An error of the whole call means that nothing is known. It is then called again.
    fn complete(&self, tickets: &[Ticket], attempt: Attempt) -> Result<Vec<Result<()>>> {
        let _ = attempt;
        Ok(tickets.iter().map(|_| Ok(())).collect())
    }

    /// Removes a staged message that will not be completed.
    fn abandon(&self, ticket: &Ticket) {
        let _ = ticket;
    }

    /// Removes whatever else `secure` has made for these tickets, which will not come again.
    fn forget(&self, tickets: &[Ticket]) {
        let _ = tickets;
    }
}

/// Decides how values are escaped in an address, and how a dynamic one is confined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AddressKind {
    /// A path on this machine.
    Path,
    /// A URL.
    Url,
}

/// How a [`Sender`] works best. An ordered port makes one call at a time whatever it says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Appetite {
    /// The most messages between two commits.
    pub round: usize,
    /// The most rounds at once.
    pub concurrency: usize,
}

/// A message on its way out, past its port's map and pipeline.
#[derive(Debug, Clone, Copy)]
pub struct Outgoing<'a> {
    /// With every placeholder filled in. A path is absolute.
    pub address: &'a str,
    /// The same at every attempt.
    pub id: MessageId,
    /// Letters and digits that stand for this port of this store, and never change.
    pub owner: &'a str,
    /// Letters and digits to mark what is staged, so that [`Sender::sweep`] finds it. Where hosts
    /// share a store, each has its own. Otherwise they are the `owner`.
    pub stager: &'a str,
    /// Most transports send only its body.
    pub message: &'a Message,
    /// The body's size, if that is known without reading it.
    pub length: Option<u64>,
    /// A private folder for a large response.
    pub temp_dir: &'a std::path::Path,
}

/// What [`Sender::send`] did.
#[derive(Debug)]
pub enum Sent {
    /// It has arrived. A two-way sender gives the response.
    Delivered(Option<Message>),
    /// It is on its way, and [`Sender::confirm`] will tell.
    Unconfirmed,
    /// Nobody can see it yet.
    Staged(Ticket),
}

/// All that a sender needs to complete a delivery, even in another process. The host stores it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ticket(pub String);

/// The circumstances of a call of [`Sender::complete`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attempt {
    /// Whether an earlier call may have completed some of the tickets.
    pub is_repeat: bool,
    /// Whether to stop at the first that fails, and give no outcome for the rest.
    pub is_ordered: bool,
}
