//! An application, compiled and ready to run.

use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use super::subscriptions::Routes;
use super::window::Window;
use crate::adapter::{Destination, Receiver, Sender};
use crate::component::{Maps, ReceivePipeline, SendPipeline};

/// What an `app.toml` describes, with its schemas, maps and filters compiled.
pub struct Application {
    pub(super) store: PathBuf,
    pub(super) limits: Bounds,
    /// Where metrics and health are served.
    pub(super) monitor: Option<SocketAddr>,
    pub(super) receive: Vec<ReceivePort>,
    /// A two-way receive port has one of these too, for its replies.
    pub(super) send: Vec<SendPort>,
    /// Its subscribers are positions in `send`.
    pub(super) routes: Routes,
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

pub(super) struct Batching {
    pub most: NonZero<u64>,
    pub wrapping: Wrapping,
}

/// What makes one message of a batch.
pub(super) enum Wrapping {
    /// Copies of the input's own tags and headers. A whole document has none, and goes alone.
    Original,
    /// A root element of this name, in this namespace or in none.
    Element { name: String, namespace: String },
    /// The pipeline's assembler.
    Assembler,
}

pub(super) struct Response {
    pub pipeline: ReceivePipeline,
    pub maps: Option<Maps>,
}
