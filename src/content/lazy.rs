//! Reads what a function writes.
//!
//! The function first runs on the reader's thread. Only if it writes too much to keep is it
//! stopped, and run again on a thread of its own, a few blocks ahead of the reader.

use std::io::{self, BufWriter, Cursor, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock};

use super::{BLOCK, SMALL, Shared};
use crate::error::{Error, Result};

const BLOCKS_AHEAD: usize = 4;

type Writer = dyn Fn(&mut (dyn Write + Send)) -> Result<()> + Send + Sync;

pub(super) struct Lazy {
    write: Box<Writer>,
    kept: OnceLock<Shared>,
    /// Remembered, or each link of a chain would double the attempts at the one before.
    is_large: AtomicBool,
}

impl Lazy {
    pub fn new(write: Box<Writer>) -> Self {
        Self { write, kept: OnceLock::new(), is_large: AtomicBool::new(false) }
    }

    pub fn kept(&self) -> Option<&Shared> {
        self.kept.get()
    }

    pub fn write_to(&self, out: &mut (dyn Write + Send)) -> Result<()> {
        (self.write)(out)
    }

    fn if_small(&self) -> Result<Option<Shared>> {
        if self.kept().is_some() || self.is_large.load(Relaxed) {
            return Ok(self.kept().cloned());
        }
        let mut attempt = Attempt { bytes: Vec::new(), is_large: false };
        let outcome = self.write_to(&mut attempt);
        if attempt.is_large {
            self.is_large.store(true, Relaxed);
            return Ok(None);
        }
        outcome.map(|()| Some(Shared(Arc::new(attempt.bytes))))
    }

    pub fn keep_if_small(&self) -> Result<()> {
        if let Some(bytes) = self.if_small()? {
            _ = self.kept.set(bytes);
        }
        Ok(())
    }

    /// Keeps nothing, or a batch of small messages would come to be in memory whole.
    pub fn open(self: &Arc<Self>) -> Result<Box<dyn Read + Send>> {
        if let Some(bytes) = self.if_small()? {
            return Ok(Box::new(Cursor::new(bytes)));
        }
        let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
        let lazy = Arc::clone(self);
        let produce = move || {
            let mut out = BufWriter::with_capacity(BLOCK, Feed(&sender));
            let outcome = lazy.write_to(&mut out);
            _ = out.flush();
            _ = sender.send(outcome.map(|()| None));
        };
        let thread = std::thread::Builder::new().name("xsluice-content".to_owned());
        thread.spawn(produce).map_err(|error| Error::io("start a thread", error))?;
        Ok(Box::new(Fed { blocks, block: Cursor::default(), is_done: false }))
    }
}

fn unwanted() -> io::Error {
    io::Error::new(io::ErrorKind::BrokenPipe, "the rest of the content is not wanted")
}

struct Attempt {
    bytes: Vec<u8>,
    is_large: bool,
}

impl Write for Attempt {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_large |= self.bytes.len() + bytes.len() > SMALL;
        if self.is_large { Err(unwanted()) } else { self.bytes.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `None` is the end.
type Block = Result<Option<Vec<u8>>>;

struct Feed<'a>(&'a SyncSender<Block>);

impl Write for Feed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let block = &bytes[..bytes.len().min(BLOCK)];
        self.0.send(Ok(Some(block.to_vec()))).map_err(|_| unwanted())?;
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Dropping it fails the thread's next write, which ends the thread.
struct Fed {
    blocks: Receiver<Block>,
    block: Cursor<Vec<u8>>,
    is_done: bool,
}

impl Read for Fed {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.block.read(into)?;
            if count > 0 || into.is_empty() || self.is_done {
                return Ok(count);
            }
            // A panic, or an error that was passed over, must not look like the end.
            let broken = |_| io::Error::other("the content broke off before its end");
            match self.blocks.recv().map_err(broken)?? {
                Some(block) => self.block = Cursor::new(block),
                None => self.is_done = true,
            }
        }
    }
}
