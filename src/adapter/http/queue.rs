//! The group commit: all the small requests that wait go to the host in one call.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, mpsc};

use tokio::sync::{Semaphore, oneshot};
use tokio::task::{JoinHandle, spawn_blocking, yield_now};

use super::body::Storage;
use crate::adapter::{Arrival, Intake, Receipt};
use crate::error::Error;
use crate::parallel::lock;

/// One group is parsed while the other is synced.
const MOST_GROUPS: usize = 2;
/// A group sets out at this size if it can. Waiting for more would leave the other with few.
const ENOUGH: usize = 32;
/// Each call for a large body needs a pipeline's memory.
const LARGE_AT_ONCE: usize = 2;
/// A queue longer than this has requests whose clients have gone.
const LONG: usize = 1024;

pub(super) struct Queue {
    pub intake: Arc<dyn Intake>,
    state: Mutex<State>,
    large: Arc<Semaphore>,
    /// True at first, since the receiver before this one may have left trouble standing.
    is_troubled: AtomicBool,
    /// Hangs up once the intake, which is dropped before it, has been let go.
    _in_use: mpsc::Sender<()>,
}

#[derive(Default)]
struct State {
    waiting: Vec<(Arrival, Storage, oneshot::Sender<Receipt>)>,
    /// How many are being committed.
    groups: usize,
    is_gathering: bool,
}

impl Queue {
    pub fn new(intake: Arc<dyn Intake>, in_use: mpsc::Sender<()>) -> Self {
        Self {
            intake,
            state: Mutex::default(),
            large: Arc::new(Semaphore::new(LARGE_AT_ONCE)),
            is_troubled: AtomicBool::new(true),
            _in_use: in_use,
        }
    }

    /// A receipt means that the arrival is durable.
    pub async fn submit(self: &Arc<Self>, arrival: Arrival, storage: Storage) -> Option<Receipt> {
        if storage.is_file() {
            let turn = Arc::clone(&self.large).acquire_owned().await;
            return self.commit(vec![arrival], (storage, turn)).await.ok()?.pop();
        }
        let (answer, answered) = oneshot::channel();
        {
            let mut state = lock(&self.state);
            if state.waiting.len() >= LONG {
                state.waiting.retain(|(.., answer)| !answer.is_closed());
            }
            state.waiting.push((arrival, storage, answer));
            if state.waiting.len() >= ENOUGH {
                self.dispatch(&mut state);
            }
            self.gather(&mut state);
        }
        answered.await.ok()
    }

    /// Dispatches what waits, once every connection that has something to read has had its turn.
    fn gather(self: &Arc<Self>, state: &mut State) {
        if state.waiting.is_empty() || std::mem::replace(&mut state.is_gathering, true) {
            return;
        }
        let queue = Arc::clone(self);
        tokio::spawn(async move {
            yield_now().await;
            let mut state = lock(&queue.state);
            state.is_gathering = false;
            queue.dispatch(&mut state);
        });
    }

    fn dispatch(self: &Arc<Self>, state: &mut State) {
        if state.waiting.is_empty() || state.groups >= MOST_GROUPS {
            return;
        }
        let (arrivals, storage, answers): (Vec<_>, Vec<_>, Vec<_>) =
            state.waiting.drain(..).collect();
        // Memory is freed much faster by the thread that allocated it.
        let messages: Vec<_> = arrivals.iter().map(|own| own.message.clone()).collect();
        let (receiving, queue) = (self.commit(arrivals, storage), Arc::clone(self));
        state.groups += 1;
        // Beside the connections, so that a group costs one wake-up of a thread each way.
        tokio::spawn(async move {
            let receipts = receiving.await.unwrap_or_default();
            drop(messages);
            let mut state = lock(&queue.state);
            state.groups -= 1;
            queue.dispatch(&mut state);
            for (answer, receipt) in answers.into_iter().zip(receipts) {
                _ = answer.send(receipt);
            }
        });
    }

    /// Gives no receipts after a failure. `held` outlives the call even if its client does not.
    fn commit(
        self: &Arc<Self>,
        arrivals: Vec<Arrival>,
        held: impl Send + 'static,
    ) -> JoinHandle<Vec<Receipt>> {
        let queue = Arc::clone(self);
        spawn_blocking(move || {
            let receipts = queue.intake.receive(arrivals);
            drop(held);
            queue.report(receipts.as_ref().err());
            receipts.unwrap_or_default()
        })
    }

    pub fn report(&self, trouble: Option<&Error>) {
        if self.is_troubled.swap(trouble.is_some(), Relaxed) || trouble.is_some() {
            self.intake.report(trouble);
        }
    }
}
