//! The thread that writes a large draft's files, while the pipeline fills the next buffer.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::{Builder, JoinHandle};

use super::segments::{Hold, Segment, Segments};
use crate::error::{Error, Result};

const BUFFERS_AHEAD: usize = 3;

type Written = Result<Vec<Hold>>;

enum Order {
    Write(Vec<u8>),
    EndFile,
}

/// Dropping it removes its files.
pub(super) struct Scribe {
    working: Option<(SyncSender<Order>, JoinHandle<Written>)>,
    emptied: Receiver<Vec<u8>>,
}

impl Scribe {
    pub fn start(segments: &Arc<Segments>) -> Result<Self> {
        let ((orders, ordered), (empty, emptied)) = (sync_channel(BUFFERS_AHEAD), channel());
        let segments = Arc::clone(segments);
        let thread = spawn(move || write(&segments, ordered, &empty))?;
        Ok(Self { working: Some((orders, thread)), emptied })
    }

    /// One that it is done with, or a new one.
    pub fn buffer(&self) -> Vec<u8> {
        self.emptied.try_recv().unwrap_or_default()
    }

    pub fn write(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.order(Order::Write(bytes))
    }

    /// What is written next goes into another file.
    pub fn end_file(&mut self) -> Result<()> {
        self.order(Order::EndFile)
    }

    fn order(&mut self, order: Order) -> Result<()> {
        match &self.working {
            Some((orders, _)) if orders.send(order).is_ok() => Ok(()),
            _ => self.finish().and_then(|_| Err(broken())),
        }
    }

    /// Gives the files that were ended, in order, once they and their names are durable.
    pub fn finish(&mut self) -> Result<Vec<Hold>> {
        let (orders, thread) = self.working.take().ok_or_else(broken)?;
        drop(orders);
        thread.join().map_err(|_| broken())?
    }
}

impl Drop for Scribe {
    fn drop(&mut self) {
        _ = self.working.is_some().then(|| self.finish());
    }
}

fn write(
    segments: &Arc<Segments>,
    orders: Receiver<Order>,
    empty: &Sender<Vec<u8>>,
) -> Result<Vec<Hold>> {
    let (mut holds, mut file, mut syncing) = (Vec::new(), None::<Segment>, None);
    let wait = |thread: Option<JoinHandle<Result<Hold>>>| {
        thread.map(|own| own.join().map_err(|_| broken())?).transpose()
    };
    for order in orders {
        match order {
            Order::Write(mut bytes) => {
                let file = match &mut file {
                    Some(file) => file,
                    none => none.insert(segments.create()?),
                };
                file.write_all(&bytes)?;
                bytes.clear();
                _ = empty.send(bytes);
            }
            // It is synced while the next is written.
            Order::EndFile => {
                holds.extend(wait(syncing.take())?);
                syncing = file
                    .take()
                    .map(|file| spawn(|| file.sync().map(|()| file.hold)))
                    .transpose()?;
            }
        }
    }
    holds.extend(wait(syncing)?);
    segments.sync().map(|()| holds)
}

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    let thread = Builder::new().name("xsluice-store".to_owned());
    thread.spawn(work).map_err(|error| Error::io("start a thread", error))
}

fn broken() -> Error {
    io::Error::other("the writing of a body file broke off").into()
}
