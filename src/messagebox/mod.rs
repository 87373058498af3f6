//! Durable publish and subscribe: bodies in files, and queues in a database. See `docs/store.md`.

mod apply;
mod batch;
mod blocks;
mod bodies;
mod commit;
pub(crate) mod database;
mod draft;
mod drafted;
mod embedded;
mod instances;
mod lanes;
pub(crate) mod lease;
mod log;
pub(crate) mod portable;
mod reading;
mod reclaim;
mod scribe;
mod segments;
pub(crate) mod shared;
mod table;
mod tabulator;
#[cfg(test)]
mod tests;
mod trail;
mod transaction;
pub(crate) mod vault;

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub(crate) use batch::{Batch, Stored};
pub(crate) use blocks::ReadBuffer;
pub(crate) use bodies::Bodies;
use commit::{Waiting, Writer};
pub use database::Backlog;
use database::Database;
pub(crate) use database::Due;
pub(crate) use draft::{Draft, Queue};
use embedded::Embedded;
use hashbrown::HashMap;
pub(crate) use instances::{InstanceChange, InstanceId, InstanceRecord, InstanceRow};
use lease::LeaseId;
use portable::{packed, unpacked};
use reading::Recent;
pub(crate) use reading::{RECENT_BATCHES, RECENT_BYTES};
pub(crate) use scribe::Scribe;
use segments::{SegmentId, Segments};
use shared::{Badge, Cluster, SharedStore};
pub(crate) use table::Resumption;
pub(crate) use tabulator::{Heading, Values};
pub use trail::Happening;
pub(crate) use trail::{KEPT_BODIES, Place, Publishing, Step, Tracking, TrailEntry};
pub(crate) use transaction::{
    AT_ONCE, BatchId, Holder, Members, Move, Note, Outcome, Row, RowId, State, Time, Transaction,
    after, now,
};

use crate::disk::Disk;
use crate::error::{Error, ErrorKind, Result};
use crate::parallel::lock;

const DEFAULT_MIN_FREE: u64 = 1 << 30;
/// The note of a store's [id](MessageBox::id).
const ID: &str = "id";

/// Where a store is.
#[derive(Clone, PartialEq)]
pub(crate) enum StoreAddress {
    Folder(PathBuf),
    Shared(SharedStore),
}

impl StoreAddress {
    /// For files that only this machine needs, and not for long.
    pub fn temp_dir(&self) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join("tmp"),
            Self::Shared(_) => std::env::temp_dir(),
        }
    }
}

pub(crate) struct MessageBox {
    site: Site,
    /// Otherwise it is an operator's.
    is_host: bool,
    disk: Disk,
    temp_dir: PathBuf,
    id: String,
    segments: Arc<Segments>,
    waiting: Mutex<Vec<Waiting>>,
    writer: Mutex<Writer>,
    recent: Mutex<Recent>,
    /// How many messages are to be delivered.
    backlog: AtomicI64,
    min_free: Mutex<Option<u64>>,
    /// Until it is known, nothing is tracked and nothing is dropped.
    tracking: Mutex<Option<Arc<Tracking>>>,
    last_instance: Mutex<InstanceId>,
    thinned: Mutex<HashMap<SegmentId, Instant>>,
    needs_sweep: Mutex<bool>,
    /// `None` once the database has been tidied after it.
    last_commit: Mutex<Option<Instant>>,
}

/// What keeps those who use a store out of each other's way.
enum Site {
    Embedded(Embedded),
    Shared(Cluster),
}

impl MessageBox {
    /// Opens the store to run an application on it, and creates it if need be.
    pub fn host(address: &StoreAddress, badge: Badge, disk: Disk) -> Result<Self> {
        match address {
            StoreAddress::Folder(folder) => Self::host_folder(folder, disk)?.unless_moved(folder),
            StoreAddress::Shared(store) => Self::join(store, Some(badge)),
        }
    }

    /// Opens the store beside its hosts. Gives `None` if it has not been created.
    pub fn visit(address: &StoreAddress) -> Result<Option<Self>> {
        match address {
            StoreAddress::Folder(folder) => {
                Self::visit_folder(folder)?.map(|own| own.unless_moved(folder)).transpose()
            }
            StoreAddress::Shared(store) => {
                store.exists()?.then(|| Self::join(store, None)).transpose()
            }
        }
    }

    /// Creates the store, unless it is there or a host is at it.
    pub fn create(address: &StoreAddress) -> Result<()> {
        match address {
            StoreAddress::Folder(folder) => Self::try_to_host(folder, Disk::default()).map(drop),
            StoreAddress::Shared(store) => Self::join(store, None).map(drop),
        }
    }

    fn new(
        site: Site,
        is_host: bool,
        writer: Database,
        segments: Arc<Segments>,
        temp_dir: PathBuf,
    ) -> Self {
        Self {
            site,
            is_host,
            disk: Disk::default(),
            temp_dir,
            id: String::new(),
            segments,
            waiting: Mutex::default(),
            writer: Mutex::new(Writer::new(writer)),
            recent: Mutex::default(),
            backlog: AtomicI64::new(0),
            min_free: Mutex::default(),
            tracking: Mutex::default(),
            last_instance: Mutex::default(),
            thinned: Mutex::default(),
            needs_sweep: Mutex::default(),
            last_commit: Mutex::default(),
        }
    }

    /// A host's first commit, which also gives a new store its id.
    fn take_charge(&mut self, mut group: Vec<Transaction>) -> Result<()> {
        let id = format!("{:012x}", uuid::Uuid::new_v4().as_u128() >> 80);
        group.extend(
            [Note { must_be_new: true, ..Note::put(ID.to_owned(), &id) }, commit::confirmation()]
                .map(|note| Transaction::of_notes(vec![note])),
        );
        let lease = self.lease()?;
        self.commit_group(&mut lock(&self.writer), lease, group, &mut Default::default())?;
        self.id = self.note(ID)?.unwrap_or(id);
        self.count_backlog()
    }

    /// If other hosts may use the store too.
    pub fn cluster(&self) -> Option<&Cluster> {
        if let Site::Shared(cluster) = &self.site { Some(cluster) } else { None }
    }

    /// The one that it would commit under now, if it needs one.
    pub fn lease(&self) -> Result<Option<LeaseId>> {
        self.cluster().map(|own| own.standing.lease().map(|lease| lease.id)).transpose()
    }

    /// What [`Self::lease`] gives each running host. Asked by a visitor.
    pub fn running_hosts(&self) -> Result<Vec<Option<LeaseId>>> {
        Ok(match &self.site {
            Site::Embedded(own) => own.has_host()?.then_some(None).into_iter().collect(),
            Site::Shared(own) => own.members()?.into_iter().map(|own| Some(own.lease)).collect(),
        })
    }

    /// Why a shared store cannot be used now. It is cheap to ask.
    pub fn outage(&self) -> Option<String> {
        self.cluster()?.standing.outage()
    }

    /// How often a shared store has failed to answer. What failed while this grew is not a
    /// message's fault.
    pub fn mishaps(&self) -> u64 {
        self.cluster().map_or(0, |own| own.standing.mishaps())
    }

    pub fn temp_dir(&self) -> &Path {
        &self.temp_dir
    }

    /// Twelve hexadecimal digits that no other store has. Only a host knows them.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// For what is in the store already, in another form.
    pub fn draft(&self) -> Draft<'_> {
        Draft::new(self, false)
    }

    /// For what comes from outside. It fails before the disk is full, so that ports can still drain.
    pub fn intake_draft(&self) -> Draft<'_> {
        Draft::new(self, true)
    }

    /// If a row has it after all, because the clock was set back, storing it is a conflict.
    pub fn new_instance_id(&self) -> InstanceId {
        let mut last = lock(&self.last_instance);
        *last = (*last + 1).max(now() << 20 | fastrand::i64(0..1 << 19));
        *last
    }

    /// `None` is a twentieth of the disk, and at most 1 GiB.
    pub fn set_min_free(&self, bytes: Option<u64>) {
        *lock(&self.min_free) = bytes;
    }

    /// The free bytes on its disk, and how many must stay free.
    pub fn room(&self) -> Result<(u64, u64)> {
        let folder = self.segments.vault.folder().unwrap_or(&self.temp_dir);
        let disk = fs4::statvfs(folder)
            .map_err(|error| Error::io(format_args!("measure {}", folder.display()), error))?;
        let least = lock(&self.min_free).unwrap_or(DEFAULT_MIN_FREE.min(disk.total_space() / 20));
        Ok((disk.available_space(), least))
    }

    pub fn require_room(&self) -> Result<()> {
        match self.room()? {
            (free, least) if free >= least => Ok(()),
            (_, least) => Err(Error::new(
                ErrorKind::Io,
                format!("the store's disk is nearly full: fewer than {least} bytes would be free"),
            )
            .with_help("make room, or lower `min-free`")),
        }
    }

    /// How many messages are to be delivered, now or after a retry's interval.
    pub fn backlog(&self) -> u64 {
        self.backlog.load(Relaxed).max(0) as u64
    }

    fn count_backlog(&self) -> Result<()> {
        let writer = lock(&self.writer);
        let all =
            writer.database.backlogs(None)?.into_iter().map(|(_, own)| own.waiting + own.retrying);
        self.backlog.store(all.sum::<u64>() as i64, Relaxed);
        Ok(())
    }

    /// Takes in what others have done, and says whether an operator may have been among them.
    pub fn has_had_visit(&self) -> Result<bool> {
        let (has_had_visit, has_changed) = match &self.site {
            Site::Embedded(own) => [own.has_had_visit(&lock(&self.writer).database)?; 2].into(),
            Site::Shared(own) => own.standing.take_changes(),
        };
        if has_had_visit {
            *lock(&self.needs_sweep) |= self.cluster().is_none();
            *lock(&self.last_commit) = Some(Instant::now());
            // A body file may have been restored.
            lock(&self.recent).batches.clear();
        }
        if has_changed {
            self.count_backlog()?;
        }
        Ok(has_had_visit)
    }

    fn unspooled(&self, error: io::Error) -> Error {
        unwritten(&self.temp_dir, error)
    }
}

fn unwritten(path: &Path, error: io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), error)
}

fn other_version(store: impl Display, found: i64, known: i64) -> Error {
    Error::usage(format!(
        "{store} has format version {found}, and this xsluice reads version {known}"
    ))
    .with_help("use the version of xsluice that wrote it, or a later one")
}

pub(crate) fn encoded(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a vector has room")
}

pub(crate) fn decoded<'a, T: serde::Deserialize<'a>>(
    what: impl Display,
    bytes: &'a [u8],
) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| {
        Error::new(ErrorKind::Io, format!("{what} in the store cannot be read: {error}"))
    })
}
