//! An application, compiled and ready to run.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::num::NonZero;
use std::time::Duration;

use super::config::Surroundings;
use super::stateful::Stateful;
use super::subscriptions::Routes;
use super::window::Window;
use crate::adapter::{AddressKind, Destination, Receiver, Sender};
use crate::component::{Maps, ReceivePipeline, SendPipeline};
use crate::error::{Error, Result, printable};
use crate::message::MessageType;
use crate::messagebox::shared::Badge;
use crate::messagebox::{StoreAddress, Tracking};
use crate::process::Answer;
use crate::write::{self, DECLARATION};

/// What an `app.toml` describes, with its schemas, maps and filters compiled.
pub struct Application {
    pub(super) store: StoreAddress,
    /// How other hosts and operators see this one.
    pub(super) badge: Badge,
    /// The ports and processes that are other hosts'.
    pub(super) elsewhere: Vec<String>,
    /// How many may map at once, or 0.
    pub(super) threads: usize,
    pub(super) limits: Bounds,
    /// Where metrics and health are served.
    pub(super) monitor: Option<SocketAddr>,
    pub(super) receive: Vec<ReceivePort>,
    /// A two-way receive port has one of these too, for its replies.
    pub(super) send: Vec<SendPort>,
    /// Their queues are numbered after those of `send`.
    pub(super) stateful: Vec<Stateful>,
    /// A send port's subscriber has its number. After those come two for each of `stateful`: one for
    /// what would start an instance, and one for what an instance may wait for.
    pub(super) routes: Routes,
    /// Queues, each with an aggregate that waits for it to be done with an interchange.
    pub(super) watchers: Vec<(String, String)>,
    pub(super) tracking: Tracking,
    pub(super) surroundings: Surroundings,
}

/// The two subscribers of an aggregate or a process, in an application with so many send ports.
pub(super) fn stateful_subscribers(ports: usize, index: usize) -> [u32; 2] {
    [0, 1].map(|second| (ports + 2 * index + second) as u32)
}

/// The send port that a process names, if it can give that answer.
pub(super) fn addressable(send: &[SendPort], name: &str, answer: Option<Answer>) -> Result<usize> {
    let own =
        || send.iter().enumerate().filter(|own| matches!(own.1.outlet, Outlet::Transports(_)));
    let Some((number, port)) = own().find(|(_, port)| port.name == name) else {
        let error = Error::usage(format!("there is no send port `{}`", printable(name)));
        return Err(error.suggesting(name, own().map(|(_, port)| &*port.name)));
    };
    let lack = match (answer, &port.response, &port.batch) {
        (Some(Answer::Response), None, _) => "is one-way",
        (Some(Answer::Response), _, Some(_)) => "sends batches",
        _ => return Ok(number),
    };
    Err(Error::usage(format!("`{name}` {lack}, so no response comes back for a message")))
}

impl Application {
    /// Whether a port or a process is this host's.
    pub(super) fn runs(&self, name: &str) -> bool {
        self.elsewhere.iter().all(|own| own != name)
    }

    pub(super) fn queue_count(&self) -> usize {
        self.send.len() + self.stateful.len()
    }

    pub(super) fn queue_name(&self, queue: usize) -> &str {
        self.send
            .get(queue)
            .map_or_else(|| &self.stateful[queue - self.send.len()].name, |own| &own.name)
    }

    pub(super) fn subscribers_of(&self, queue: usize) -> [u32; 2] {
        let stateful = queue.checked_sub(self.send.len());
        stateful.map_or([queue as u32; 2], |index| stateful_subscribers(self.send.len(), index))
    }

    /// A subscriber's queue, and whether it is for the instances that are there.
    #[inline]
    pub(super) fn queue_of(&self, subscriber: u32) -> (usize, bool) {
        match (subscriber as usize).checked_sub(self.send.len()) {
            None => (subscriber as usize, false),
            Some(beyond) => (self.send.len() + beyond / 2, beyond % 2 == 1),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// Receivers pause when the store's disk has less room. The default depends on its size.
    pub min_free: Option<u64>,
    /// Receivers pause when this many deliveries wait.
    pub max_backlog: Option<u64>,
    pub max_hops: u32,
}

/// Whether a port subscribes, and whether it works.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PortState {
    /// A send port gets no messages, and a receive port takes none.
    Unenlisted,
    /// A send port's messages wait for it, and a receive port takes none.
    Stopped,
    /// It works.
    Started,
}

pub(super) struct ReceivePort {
    /// No other port or group has it, of either direction.
    pub name: String,
    /// Until an operator says otherwise.
    pub state: PortState,
    /// At least one.
    pub locations: Vec<Location>,
    pub maps: Option<Maps>,
    pub routes_failures: bool,
}

pub(super) struct Location {
    pub name: String,
    /// As logs and properties show it.
    pub address: String,
    /// The adapter's name.
    pub transport: String,
    pub receiver: Box<dyn Receiver>,
    pub pipeline: ReceivePipeline,
    pub window: Option<Window>,
    pub is_enabled: bool,
}

pub(super) struct SendPort {
    pub name: String,
    pub state: PortState,
    pub outlet: Outlet,
    pub maps: Option<Maps>,
    pub pipeline: SendPipeline,
    pub batch: Option<Batching>,
    pub is_ordered: bool,
    /// Whether a suspended message holds back those after it, on an ordered port.
    pub stops_on_failure: bool,
    /// From 1, the highest, to 10.
    pub priority: u8,
    pub window: Option<Window>,
    pub routes_failures: bool,
    /// What a solicit-response port does with its responses.
    pub response: Option<Response>,
}

impl SendPort {
    /// None if it hands replies to requests.
    pub fn transports(&self) -> &[Transport] {
        match &self.outlet {
            Outlet::Transports(all) => all,
            Outlet::Replies(_) => &[],
        }
    }

    /// Whether its deliveries must follow each other, whatever the transport likes.
    pub fn keeps_order(&self) -> bool {
        self.is_ordered || self.transports().iter().any(|own| own.destination.is_numbered())
    }

    /// Whether only one host at a time may run it.
    pub fn is_serial(&self) -> bool {
        self.keeps_order() || self.transports().iter().any(|own| !own.sender.can_be_shared())
    }
}

pub(super) enum Outlet {
    /// The primary, and perhaps a backup.
    Transports(Vec<Transport>),
    /// The requests that wait at the receive port of this name.
    Replies(String),
}

pub(super) struct Transport {
    /// As logs and properties show it.
    pub address: String,
    /// The adapter's name.
    pub name: String,
    pub destination: Destination,
    pub sender: Box<dyn Sender>,
    pub retries: u32,
    pub retry_interval: Duration,
}

impl Transport {
    /// Its adapter and its server. A ticket means nothing to any other.
    pub fn identity(&self) -> String {
        match self.sender.address_kind() {
            AddressKind::Path => self.name.clone(),
            AddressKind::Url => {
                let server = Vec::from_iter(self.address.split('/').take(3)).join("/");
                format!("{} at {server}", self.name)
            }
        }
    }
}

pub(super) struct Batching {
    pub most: NonZero<u64>,
    pub wrapping: Wrapping,
}

/// What makes one message of a batch.
pub(super) enum Wrapping {
    /// Copies of the input's own tags and headers. A whole document has none, and goes alone.
    Original,
    Element(Root),
    /// The pipeline's assembler.
    Assembler,
}

/// An element to put around messages, in this namespace or in none.
#[derive(Clone)]
pub(super) struct Root {
    pub name: String,
    pub namespace: String,
}

impl Root {
    pub fn message_type(&self) -> String {
        MessageType::name_of(&self.namespace, &self.name)
    }

    /// With a prefix, it changes the meaning of no name inside.
    fn prefix(&self) -> &str {
        if self.namespace.is_empty() { "" } else { "ns0:" }
    }

    pub fn open(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut tag = [DECLARATION, b"<", self.prefix().as_bytes(), self.name.as_bytes()].concat();
        if !self.namespace.is_empty() {
            write::declaration(&mut tag, b"ns0", self.namespace.as_bytes());
        }
        out.write_all(&[&tag[..], b">\n"].concat())
    }

    pub fn close(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "</{}{}>", self.prefix(), self.name)
    }
}

pub(super) struct Response {
    pub pipeline: ReceivePipeline,
    pub maps: Option<Maps>,
}
