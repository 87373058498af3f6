//! Writes to a file on a thread of its own, while the caller goes on making what comes next.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use positioned_io::WriteAt;

use crate::parallel::lock;

/// How many writes may wait.
const QUEUE: usize = 16;

pub(super) struct Behind {
    writes: SyncSender<(u64, Vec<u8>)>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The writes that have not succeeded yet. After a failure it never comes back to 0.
    pending: AtomicUsize,
    failure: Mutex<Option<(io::ErrorKind, String)>>,
    moved: Condvar,
}

impl Behind {
    /// The thread ends when this is dropped, or at its first failure.
    pub fn start(file: &File) -> io::Result<Self> {
        let ((writes, queue), progress) =
            (sync_channel::<(u64, Vec<u8>)>(QUEUE), Arc::<Progress>::default());
        let (mut file, own) = (file.try_clone()?, Arc::clone(&progress));
        std::thread::Builder::new().spawn(move || {
            for (offset, bytes) in &queue {
                let written = file.write_all_at(offset, &bytes);
                let mut failure = lock(&own.failure);
                own.moved.notify_all();
                match written {
                    Ok(()) => own.pending.fetch_sub(1, Ordering::Release),
                    Err(error) => return *failure = Some((error.kind(), error.to_string())),
                };
            }
        })?;
        Ok(Self { writes, progress })
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.progress.pending.fetch_add(1, Ordering::Relaxed);
        self.writes.send((offset, bytes.to_vec())).or_else(|_| self.wait())
    }

    /// Returns when all has been written.
    #[inline]
    pub fn wait(&self) -> io::Result<()> {
        let Progress { pending, failure, moved } = &*self.progress;
        if pending.load(Ordering::Acquire) == 0 {
            return Ok(());
        }
        let is_busy =
            |failure: &mut Option<_>| failure.is_none() && pending.load(Ordering::Acquire) > 0;
        let failure =
            moved.wait_while(lock(failure), is_busy).unwrap_or_else(PoisonError::into_inner);
        failure.clone().map_or(Ok(()), |(kind, message)| Err(io::Error::new(kind, message)))
    }
}
