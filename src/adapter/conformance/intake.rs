//! An intake that keeps its messages in memory, and misbehaves when told to.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::adapter::{Arrival, Intake, Receipt, Reply, Verdict};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Content, Message, MessageId};
use crate::parallel::lock;

/// An [`Intake`] for testing receivers. It answers a two-way request with the request.
pub struct MemoryIntake {
    state: Mutex<State>,
    changed: Condvar,
    temp_dir: TempDir,
}

/// How a [`MemoryIntake`] treats what comes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Conduct {
    /// It commits.
    #[default]
    Accept,
    /// It asks for a pause.
    Pause,
    /// A call of `receive` waits for another conduct.
    Stall,
    /// It fails, and keeps nothing.
    Fail,
    /// It commits and then fails, as when the host dies at that moment.
    CommitAndFail,
}

#[derive(Default)]
struct State {
    conduct: Conduct,
    calls: usize,
    messages: Vec<Message>,
    /// By key: the fingerprint, the first id, and whether it is kept until it is forgotten.
    identities: HashMap<String, (u64, MessageId, bool)>,
    trouble: Option<String>,
}

impl MemoryIntake {
    /// It fails if no temporary folder can be made.
    pub fn new() -> Result<Self> {
        Ok(Self {
            state: Mutex::default(),
            changed: Condvar::new(),
            temp_dir: tempfile::tempdir()?,
        })
    }

    /// Applies to calls that are stalled, too.
    pub fn behave(&self, conduct: Conduct) {
        self.state().conduct = conduct;
        self.changed.notify_all();
    }

    /// Those committed, in order.
    pub fn messages(&self) -> Vec<Message> {
        self.state().messages.clone()
    }

    /// How many calls of `receive` have begun.
    pub fn calls(&self) -> usize {
        self.state().calls
    }

    /// How many identities wait for [`Intake::forget`].
    pub fn unforgotten(&self) -> usize {
        self.state().identities.values().filter(|(.., is_lasting)| *is_lasting).count()
    }

    /// What was last reported.
    pub fn trouble(&self) -> Option<String> {
        self.state().trouble.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl State {
    fn commit(&mut self, arrival: Arrival) -> Receipt {
        let id = MessageId::random();
        if let Some(identity) = arrival.identity {
            if let Some(&(fingerprint, id, _)) = self.identities.get(&identity.key) {
                let is_repeat = fingerprint == identity.fingerprint;
                let verdict = if is_repeat { Verdict::Accepted } else { Verdict::KeyReused };
                return Receipt { id, verdict, is_repeat };
            }
            let known = (identity.fingerprint, id, identity.lifetime.is_none());
            self.identities.insert(identity.key, known);
        }
        if let Some(reply_to) = arrival.reply_to {
            (reply_to.send)(Reply::Response(arrival.message.clone()));
        }
        self.messages.push(arrival.message);
        Receipt { id, verdict: Verdict::Accepted, is_repeat: false }
    }
}

impl Intake for MemoryIntake {
    fn receive(&self, mut arrivals: Vec<Arrival>) -> Result<Vec<Receipt>> {
        for Arrival { message, .. } in &mut arrivals {
            *message = message.with_content(Content::from_bytes(message.content().to_vec()?));
        }
        let mut state = self.state();
        state.calls += 1;
        let waited = self.changed.wait_while(state, |state| state.conduct == Conduct::Stall);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let failure = || Error::new(ErrorKind::Io, "the intake was told to fail");
        if state.conduct == Conduct::Fail {
            return Err(failure());
        }
        let receipts = arrivals.into_iter().map(|arrival| state.commit(arrival)).collect();
        if state.conduct == Conduct::CommitAndFail { Err(failure()) } else { Ok(receipts) }
    }

    fn forget(&self, keys: &[String]) -> Result<()> {
        let mut state = self.state();
        keys.iter().for_each(|key| _ = state.identities.remove(key));
        Ok(())
    }

    fn known(&self, prefix: &str) -> Result<Vec<String>> {
        Ok(self.state().identities.keys().filter(|key| key.starts_with(prefix)).cloned().collect())
    }

    fn pause(&self) -> Option<String> {
        (self.state().conduct == Conduct::Pause).then(|| "the intake was told to pause".to_owned())
    }

    fn report(&self, trouble: Option<&Error>) {
        self.state().trouble = trouble.map(Error::to_string);
    }

    fn temp_dir(&self) -> &Path {
        self.temp_dir.path()
    }

    fn owner(&self) -> &str {
        "memory"
    }
}
