//! The group commit: all the small requests that wait go to the host in one call.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, mpsc};

use tokio::sync::{Semaphore, oneshot};
use tokio::task::{spawn_blocking, yield_now};

use super::body::Storage;
use crate::adapter::{Arrival, Intake, Receipt};
use crate::error::Error;
use crate::parallel::lock;

/// One group is parsed while the other is synced.
const WORKERS: usize = 2;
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
    workers: usize,
    /// How many of them are about to take what waits.
    gathering: usize,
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
            return self.commit(vec![arrival], (storage, turn)).await.pop();
        }
        let (answer, answered) = oneshot::channel();
        {
            let mut state = lock(&self.state);
            if state.waiting.len() >= LONG {
                state.waiting.retain(|(.., answer)| !answer.is_closed());
            }
            state.waiting.push((arrival, storage, answer));
            if state.gathering == 0 && state.workers < WORKERS {
                state.workers += 1;
                state.gathering += 1;
                tokio::spawn(Arc::clone(self).work());
            }
        }
        answered.await.ok()
    }

    /// It runs beside the connections, so a group costs one wake-up of a thread each way.
    async fn work(self: Arc<Self>) {
        loop {
            // Every connection that has something to read gets its turn first.
            yield_now().await;
            let (arrivals, storage, answers): (Vec<_>, Vec<_>, Vec<_>) = {
                let mut state = lock(&self.state);
                state.gathering -= 1;
                if state.waiting.is_empty() {
                    state.workers -= 1;
                    return;
                }
                state.waiting.drain(..).collect()
            };
            let receipts = self.commit(arrivals, storage).await;
            for (answer, receipt) in answers.into_iter().zip(receipts) {
                _ = answer.send(receipt);
            }
            lock(&self.state).gathering += 1;
        }
    }

    /// Gives no receipts after a failure. `held` outlives the call even if its client does not.
    async fn commit(
        self: &Arc<Self>,
        arrivals: Vec<Arrival>,
        held: impl Send + 'static,
    ) -> Vec<Receipt> {
        let queue = Arc::clone(self);
        let receiving = spawn_blocking(move || {
            let receipts = queue.intake.receive(arrivals);
            drop(held);
            queue.report(receipts.as_ref().err());
            receipts.unwrap_or_default()
        });
        receiving.await.unwrap_or_default()
    }

    pub fn report(&self, trouble: Option<&Error>) {
        if self.is_troubled.swap(trouble.is_some(), Relaxed) || trouble.is_some() {
            self.intake.report(trouble);
        }
    }
}
