//! An application on a store: what all the threads of a running host share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::time::Duration;

use super::application::{Application, PortState};
use super::board::Board;
use super::metrics::Metrics;
use super::replies::Replies;
use crate::error::{Error, ErrorKind, Result};
use crate::messagebox::shared::Shift;
use crate::messagebox::{MessageBox, Outcome, Transaction};

/// What outlives a reload.
pub(super) struct Core {
    pub store: MessageBox,
    pub board: Arc<Board>,
    pub metrics: Metrics,
    pub replies: Replies,
    /// Counts operators' changes, after which whatever was planned may be stale.
    pub visits: AtomicU64,
    /// The room that must stay free on the store's disk, in percent of what is.
    pub disk_pressure: AtomicU8,
    /// Whether a single run has been told to end early.
    pub is_interrupted: AtomicBool,
}

#[derive(Clone)]
pub(super) struct Deployment {
    /// What its work is done under, on a shared store. First, since it ends before the lease does.
    pub shift: Option<Arc<Shift>>,
    pub core: Arc<Core>,
    pub application: Arc<Application>,
    receive_states: Arc<[AtomicU8]>,
    queue_states: Arc<[AtomicU8]>,
    is_closing: Arc<AtomicBool>,
}

impl PortState {
    pub(super) const ALL: [Self; 3] = [Self::Unenlisted, Self::Stopped, Self::Started];

    /// Such as `started`.
    pub fn name(self) -> &'static str {
        ["unenlisted", "stopped", "started"][self as usize]
    }

    /// The note in which an operator's choice overrides the file's.
    pub(super) fn key(port: &str) -> String {
        format!("state/{port}")
    }

    pub(super) fn stored(store: &MessageBox, port: &str) -> Result<Option<Self>> {
        let name: Option<String> = store.note(&Self::key(port))?;
        Ok(Self::ALL.into_iter().find(|state| Some(state.name()) == name.as_deref()))
    }
}

impl Deployment {
    pub fn new(core: Arc<Core>, mut application: Application) -> Result<Self> {
        application.adopt(&core.store)?;
        let states = |count| (0..count).map(|_| AtomicU8::new(0)).collect();
        let (receive_states, queue_states) =
            (states(application.receive.len()), states(application.queue_count()));
        let (application, shift, is_closing) = (Arc::new(application), None, Arc::default());
        let deployment =
            Self { shift, core, application, receive_states, queue_states, is_closing };
        deployment.read_states().map(|()| deployment)
    }

    /// The same, but closed by itself.
    pub fn apart(&self) -> Self {
        Self { is_closing: Arc::default(), ..self.clone() }
    }

    /// The same in a new shift, where the store needs one. Gives `None` if the post is another's.
    pub fn in_shift(&self, post: &str, is_alone: bool) -> Result<Option<Self>> {
        let Some(cluster) = self.core.store.cluster() else { return Ok(Some(self.clone())) };
        let shift = cluster.begin_shift(post, is_alone)?;
        Ok(shift.map(|shift| Self { shift: Some(Arc::new(shift)), ..self.clone() }))
    }

    /// It fails if its shift has lost its lease.
    pub fn commit(&self, transaction: Transaction) -> Result<Outcome> {
        let lease = self.shift.as_ref().map(|shift| shift.lease.id);
        self.core.store.commit(Transaction { lease, ..transaction })
    }

    pub fn read_states(&self) -> Result<()> {
        let receive = self.application.receive.iter().map(|port| (&port.name, port.state));
        let send = self.application.send.iter().map(|port| (&port.name, port.state));
        let stateful = self.application.stateful.iter().map(|own| (&own.name, own.state));
        let cells = self.receive_states.iter().chain(&*self.queue_states);
        for ((name, configured), cell) in receive.chain(send).chain(stateful).zip(cells) {
            cell.store(
                PortState::stored(&self.core.store, name)?.unwrap_or(configured) as u8,
                Relaxed,
            );
        }
        Ok(())
    }

    pub fn receive_state(&self, port: usize) -> PortState {
        PortState::ALL[self.receive_states[port].load(Relaxed) as usize]
    }

    #[inline]
    pub fn queue_state(&self, port: usize) -> PortState {
        PortState::ALL[self.queue_states[port].load(Relaxed) as usize]
    }

    /// Makes its ports finish what they have in hand, and end.
    pub fn close(&self) {
        self.is_closing.store(true, SeqCst);
        self.core.board.wake_all();
    }

    /// For when its ports have ended, and may be started again.
    pub fn reopen(&self) {
        self.is_closing.store(false, SeqCst);
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing.load(SeqCst) || self.shift.as_ref().is_some_and(|own| !own.lease.is_held())
    }
}

/// Turns a panic into an error, so that a faulty component or adapter does not end its port.
pub(super) fn contained<T>(kind: ErrorKind, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(kind, format!("a component or an adapter panicked: {text}")))
    })
}

/// How long to wait after so many failures in a row.
pub(super) fn back_off(failures: u32) -> Duration {
    (Duration::from_millis(50) * (1 << failures.min(8))).min(Duration::from_secs(10))
}
