//! Receiving from a place that holds files: settling, grouping and back-off for every transport.

mod backlog;
mod ledger;
mod taker;

use std::ffi::OsString;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::{Intake, Receiver, Running, Settings};
use crate::error::{Error, Result};
use crate::message::Message;
use crate::parallel::lock;
use taker::Taker;

/// A place that holds files until they are taken, such as a folder or a bucket. [`Polled`] makes a
/// [`Receiver`] of it, and calls it from one thread.
///
/// A file is listed until it has settled, and is then claimed, opened, committed and released. One
/// that a crash or an error leaves claimed is known by its claim, and so is not published twice.
/// A source that cannot set files aside reads them [in place](Source::in_place).
pub trait Source: Send + Sync + 'static {
    /// As [`Receiver::properties`].
    fn properties(&self) -> Vec<String>;

    /// As [`Receiver::would_take`].
    fn would_take(&self, address: &str) -> bool {
        let _ = address;
        false
    }

    /// Given by a source whose files are never claimed. One is then known by its name, size, time
    /// and version, for as long as it is listed.
    fn in_place(&self) -> Option<InPlace> {
        None
    }

    /// Gives the unclaimed files, in any order. It fails if the place cannot be reached.
    fn list(&self, each: &mut dyn FnMut(Listed)) -> Result<()>;

    /// Gives the files that `owner` has claimed and not released, and makes those claims durable.
    fn leftovers(&self, owner: &str, each: &mut dyn FnMut(Listed)) -> Result<()> {
        let _ = (owner, each);
        Ok(())
    }

    /// Durably sets unclaimed files aside for `owner`, and gives an outcome for each.
    fn claim(&self, owner: &str, files: &[&Listed]) -> Result<Vec<Claim>> {
        let _ = (owner, files);
        Err(Error::usage("a source must claim its files, or read them in place"))
    }

    /// A claimed file's message, or `None` while it is being written or is not as listed. If the
    /// file [is small](Listed::is_small) its content should be in memory.
    fn open(&self, file: &Listed) -> Result<Option<Message>>;

    /// Durably removes claimed files, but keeps any that has changed. Returns whether all are gone.
    fn release(&self, files: &[Listed]) -> Result<bool>;

    /// Gives the signal at each change, until the result is dropped. It is asked again at each
    /// listing for as long as it gives `None`.
    fn watch(&self, signal: Signal) -> Option<Running> {
        let _ = signal;
        None
    }
}

/// How a [`Source`] without claims is read.
#[derive(Debug, Clone)]
pub struct InPlace {
    /// Tells it from every other source, and stays the same through restarts.
    pub location: String,
    /// Whether files stay when they have been received. They are then never released.
    pub keeps: bool,
}

/// A file as a [`Source`] saw it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    /// Files are taken in the order of this, and then of their names.
    pub modified: SystemTime,
    /// Its name within the source.
    pub name: OsString,
    /// What holds it, once it is claimed. No other claim has ever been called this.
    pub claim: Option<Arc<str>>,
    /// In bytes.
    pub size: u64,
    /// A digest of whatever else shows a change, such as an inode's time or an ETag.
    pub version: u64,
}

impl Listed {
    /// Whether it shares a commit with others. A large one goes alone, and is streamed.
    pub fn is_small(&self) -> bool {
        self.size <= 1 << 20
    }

    /// Of its time, size and name.
    fn digest(&self) -> u128 {
        let time =
            self.modified.duration_since(UNIX_EPOCH).unwrap_or_else(|early| early.duration());
        let (time, size) = (time.as_nanos().to_le_bytes(), self.size.to_le_bytes());
        xxhash_rust::xxh3::xxh3_128(&[&time[..], &size, self.name.as_encoded_bytes()].concat())
    }
}

/// What became of a file that was to be claimed.
#[derive(Debug)]
pub enum Claim {
    /// It is held by the claim of this name.
    Held(Arc<str>),
    /// It is gone, has changed, or is being written.
    Unready,
    /// It cannot be taken, though others may be.
    Refused(Error),
}

/// The [`Receiver`] of a [`Source`].
pub struct Polled {
    source: Arc<dyn Source>,
    pace: Pace,
}

#[derive(Clone, Copy)]
struct Pace {
    settle: Duration,
    poll: Duration,
}

impl Polled {
    /// Reads the keys `settle`, for which a file must be unchanged, and `poll`, the longest time
    /// between two listings.
    pub fn new(source: impl Source, settings: &Settings<'_>) -> Result<Self> {
        let settle = settings.duration("settle")?.unwrap_or(Duration::from_secs(2));
        let poll = settings.duration("poll")?.unwrap_or(Duration::from_secs(5));
        if poll.is_zero() {
            return Err(settings.blame("poll", Error::usage("`poll` must be longer than that")));
        }
        // An `Instant` cannot be moved by just any span.
        let [settle, poll] = [settle, poll].map(|span| span.min(Duration::from_secs(1 << 30)));
        Ok(Self { source: Arc::new(source), pace: Pace { settle, poll } })
    }
}

impl Receiver for Polled {
    fn properties(&self) -> Vec<String> {
        self.source.properties()
    }

    fn would_take(&self, address: &str) -> bool {
        self.source.would_take(address)
    }

    fn start(&self, intake: Arc<dyn Intake>) -> Result<Running> {
        let (source, pace, signal) = (Arc::clone(&self.source), self.pace, Signal::default());
        let own = signal.clone();
        let run = move || Taker::new(&*source, &*intake, pace, own).run();
        let thread = std::thread::Builder::new().name("poll".into()).spawn(run);
        let thread = thread.map_err(|error| Error::io("start a thread", error))?;
        Ok(Box::new(Polling { signal, thread: Some(thread) }))
    }

    fn take_once(&self, intake: &dyn Intake) -> Result<()> {
        Taker::new(&*self.source, intake, self.pace, Signal::default()).run_once()
    }
}

struct Polling {
    signal: Signal,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Polling {
    fn drop(&mut self) {
        self.signal.raise(|flags| &mut flags.is_stopped);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Wakes a [`Polled`] receiver before its next poll.
#[derive(Clone, Default)]
pub struct Signal(Arc<(Mutex<Flags>, Condvar)>);

#[derive(Default)]
struct Flags {
    is_changed: bool,
    is_lost: bool,
    is_stopped: bool,
}

impl Signal {
    /// A listing may show something new. It is cheap to say so often.
    pub fn changed(&self) {
        self.raise(|flags| &mut flags.is_changed);
    }

    /// The watch has stopped working, and must be set up again.
    pub fn lost(&self) {
        self.raise(|flags| &mut flags.is_lost);
        self.changed();
    }

    fn raise(&self, flag: fn(&mut Flags) -> &mut bool) {
        if !std::mem::replace(flag(&mut self.flags()), true) {
            self.0.1.notify_all();
        }
    }

    fn flags(&self) -> MutexGuard<'_, Flags> {
        lock(&self.0.0)
    }

    /// Waits until `soonest`, and then for a change until `latest`. A stop ends both.
    fn wait(&self, soonest: Instant, latest: Instant) {
        for (end, heeds_change) in [(soonest, false), (latest, true)] {
            let span = end.saturating_duration_since(Instant::now());
            let is_quiet = |it: &mut Flags| !(it.is_stopped || heeds_change && it.is_changed);
            drop(self.0.1.wait_timeout_while(self.flags(), span, is_quiet));
        }
        self.flags().is_changed = false;
    }
}
