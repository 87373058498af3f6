//! Writes a large draft's files. A pipeline's threads fill the draft in turn, and do the writing
//! between their turns.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::thread::{Builder, JoinHandle};

use super::segments::{Hold, Segment, Segments};
use crate::error::{Error, Result};
use crate::parallel::lock;

/// With more waiting, the thread that brings them writes them.
const MOST_WAITING: usize = 3;

enum Order {
    Write(Vec<u8>),
    EndFile,
}

/// Dropping it removes its files.
pub(crate) struct Scribe {
    segments: Arc<Segments>,
    orders: Mutex<VecDeque<Order>>,
    emptied: Mutex<Vec<Vec<u8>>>,
    files: Mutex<Files>,
}

#[derive(Default)]
struct Files {
    present: Option<Segment>,
    /// The one before, which is synced while the present one is written.
    syncing: Option<JoinHandle<Result<Hold>>>,
    synced: Vec<Hold>,
    /// Nothing is written after it.
    failure: Option<Error>,
}

impl Scribe {
    pub(super) fn new(segments: &Arc<Segments>) -> Self {
        let (orders, emptied, files) = Default::default();
        Self { segments: Arc::clone(segments), orders, emptied, files }
    }

    /// One that it is done with, or a new one.
    pub(super) fn buffer(&self) -> Vec<u8> {
        lock(&self.emptied).pop().unwrap_or_default()
    }

    pub(super) fn write(&self, bytes: Vec<u8>) -> Result<()> {
        self.order(Order::Write(bytes))
    }

    /// What is written next goes into another file.
    pub(super) fn end_file(&self) -> Result<()> {
        self.order(Order::EndFile)
    }

    fn order(&self, order: Order) -> Result<()> {
        lock(&self.orders).push_back(order);
        if lock(&self.orders).len() <= MOST_WAITING {
            return Ok(());
        }
        self.catch_up(&mut lock(&self.files))
    }

    /// Writes what waits, unless another thread is at it. A failure shows at a later call.
    pub fn help(&self) {
        if let Ok(mut files) = self.files.try_lock() {
            _ = self.catch_up(&mut files);
        }
    }

    fn catch_up(&self, files: &mut Files) -> Result<()> {
        let next = || lock(&self.orders).pop_front();
        while files.failure.is_none()
            && let Some(order) = next()
        {
            files.failure = self.carry_out(order, files).err();
        }
        files
            .failure
            .as_ref()
            .map_or(Ok(()), |error| Err(Error::new(error.kind(), error.message())))
    }

    fn carry_out(&self, order: Order, files: &mut Files) -> Result<()> {
        let Order::Write(mut bytes) = order else {
            files.await_sync()?;
            let spawn =
                |mut file: Segment| Builder::new().spawn(move || file.sync().map(|()| file.hold));
            let thread = files.present.take().map(spawn).transpose();
            files.syncing = thread.map_err(|error| Error::io("start a thread", error))?;
            return Ok(());
        };
        let file = match &mut files.present {
            Some(file) => file,
            none => none.insert(self.segments.create()?),
        };
        file.write_all(&bytes)?;
        bytes.clear();
        lock(&self.emptied).push(bytes);
        Ok(())
    }

    /// Gives the files that were ended, in order, once they and their names are durable.
    pub(super) fn finish(&self) -> Result<Vec<Hold>> {
        let mut files = lock(&self.files);
        self.catch_up(&mut files).and_then(|()| files.await_sync())?;
        if !files.synced.is_empty() {
            self.segments.sync()?;
        }
        Ok(std::mem::take(&mut files.synced))
    }
}

impl Files {
    fn await_sync(&mut self) -> Result<()> {
        let Some(thread) = self.syncing.take() else { return Ok(()) };
        self.synced.push(thread.join().map_err(|_| io::Error::other("a sync broke off"))??);
        Ok(())
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        _ = self.await_sync();
    }
}
