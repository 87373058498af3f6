//! The contract for receiving: a source is acknowledged only after a durable commit.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::message::{Message, MessageId};

/// Brings messages from one location to an [`Intake`].
pub trait Receiver: Send + Sync {
    /// The properties that it may promote, which filters can then name. One that ends in `*`
    /// stands for all that begin so.
    fn properties(&self) -> Vec<String>;

    /// Whether its senders wait for a reply.
    fn is_two_way(&self) -> bool {
        false
    }

    /// Whether it can start while the receiver that it replaces is still running. A listener that
    /// can keeps its socket through a reload, and runs on every host of a shared store. Any other
    /// receiver runs on one at a time.
    fn may_overlap(&self) -> bool {
        false
    }

    /// Whether a message that is sent to this address comes back in here, with the address as its
    /// name. The host then counts its hops. A transport with headers carries `BTS.HopCount` itself.
    fn would_take(&self, address: &str) -> bool {
        let _ = address;
        false
    }

    /// Receives on threads of its own until the result is dropped.
    fn start(&self, intake: Arc<dyn Intake>) -> Result<Running>;

    /// Takes what is there now, and returns. It fails if the location cannot be reached. A
    /// listener has nothing to take.
    fn take_once(&self, intake: &dyn Intake) -> Result<()> {
        let _ = intake;
        Ok(())
    }
}

/// Dropping it stops a [`Receiver`], and waits for what it has in hand.
pub type Running = Box<dyn Send>;

/// The host's side of a receive location. Its methods may be called from any thread.
pub trait Intake: Send + Sync {
    /// Runs each arrival through the port, and returns their receipts, in order, once all are
    /// durable. They share a commit, so small messages should come many at a time. After an error
    /// none may be acknowledged.
    fn receive(&self, arrivals: Vec<Arrival>) -> Result<Vec<Receipt>>;

    /// Forgets [identities](Identity), once their sources are gone for good.
    fn forget(&self, keys: &[String]) -> Result<()>;

    /// The keys of the remembered identities that begin with `prefix`, so that their messages need
    /// not be fetched again. An intake that cannot tell gives none, and sees repeats.
    fn known(&self, prefix: &str) -> Result<Vec<String>> {
        let _ = prefix;
        Ok(Vec::new())
    }

    /// Why nothing should be taken now: a stopped port, a closed window, a long backlog or a disk
    /// that is nearly full. It is cheap to ask.
    fn pause(&self) -> Option<String>;

    /// Says what keeps the location from working, or with `None` that it works again. The host
    /// logs each change once, and shows it in its health.
    fn report(&self, trouble: Option<&Error>);

    /// A folder for bodies that arrive as streams.
    fn temp_dir(&self) -> &Path;

    /// Letters and digits that tell this store from others, to mark what is left at the source.
    fn owner(&self) -> &str;

    /// Whether another host may have had this location, and may not know yet that it has lost it.
    fn has_peers(&self) -> bool {
        false
    }
}

/// A message as a transport received it.
#[non_exhaustive]
pub struct Arrival {
    /// Its content must stay readable until [`Intake::receive`] returns.
    pub message: Message,
    /// What makes a second arrival of it harmless.
    pub identity: Option<Identity>,
    /// Set by a two-way location.
    pub reply_to: Option<ReplyTo>,
    /// Why the transport could not unpack it. It then fails as a whole, and is kept as it is.
    pub fault: Option<Error>,
}

impl From<Message> for Arrival {
    fn from(message: Message) -> Self {
        Self { message, identity: None, reply_to: None, fault: None }
    }
}

/// What a source calls a message. It commits with the message.
#[derive(Debug, Clone)]
pub struct Identity {
    /// Unique within the store, so it should hold the location's address or a random part.
    pub key: String,
    /// A digest of the body, where a sender could use one key for two messages.
    pub fingerprint: u64,
    /// How long it is remembered. Without one, that is until [`Intake::forget`].
    pub lifetime: Option<Duration>,
}

/// Where the answer to a request goes.
pub struct ReplyTo {
    /// When the sender stops waiting.
    pub deadline: Instant,
    /// Returns whether anybody was still waiting. It must not block.
    pub send: Box<dyn FnOnce(Reply) -> bool + Send>,
}

/// The answer to a request. Its content stays readable for as long as it is kept.
#[derive(Debug)]
pub enum Reply {
    /// What a solicit-response port got back.
    Response(Message),
    /// The NACK of a port that gave up: a SOAP fault.
    Fault(Message),
}

/// What became of an [`Arrival`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// Its `BTS.InterchangeID`, which is also its id if it was suspended whole.
    pub id: MessageId,
    /// How it fared.
    pub verdict: Verdict,
    /// Whether its identity was known. Then nothing was stored, and this is the first receipt.
    pub is_repeat: bool,
}

/// How an [`Arrival`] fared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// Its documents are published, or suspended singly.
    Accepted,
    /// It failed as a whole, for this reason, and is kept: suspended, or routed as a failure.
    Failed(String),
    /// Its key came before with another fingerprint. It is not kept.
    KeyReused,
}
