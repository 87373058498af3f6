//! A store in a folder, which has one host. Locks on files say who is there.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::database::{Database, Sqlite};
use super::segments::{SegmentId, Segments};
use super::vault::Folder;
use super::{MessageBox, Site, log, unwritten};
use crate::disk::{self, Access, Disk};
use crate::error::{Error, Result};
use crate::parallel::lock;

pub(super) const DATABASE: &str = "messagebox.db";
/// Held by the one host.
const HOST: &str = "host.lock";
/// Shared by operators' commands, whose unfinished files a host must not sweep away.
const VISITORS: &str = "visitors.lock";
/// A host that was just killed, or a command that is tidying, soon lets go.
const PATIENCE: Duration = Duration::from_secs(2);
/// The note of the shared store that its messages have gone to: its name, and how it is shown.
pub(super) const MOVED: &str = "moved";

pub(super) struct Embedded {
    folder: PathBuf,
    /// Of its own, so that reading does not wait for a sync.
    pub reader: Mutex<Database>,
    /// Of the database, when others' changes were last looked for.
    version: AtomicI64,
    _lock: File,
}

impl MessageBox {
    /// Opens a folder as its one host, and creates it if need be.
    pub(super) fn host_folder(folder: &Path, disk: Disk) -> Result<Self> {
        let started = Instant::now();
        loop {
            match Self::try_to_host(folder, disk.clone())? {
                Some(store) => return Ok(store),
                None if started.elapsed() < PATIENCE => std::thread::sleep(PATIENCE / 100),
                None => {
                    let error = Error::usage(format!(
                        "another host is running on the store {}",
                        folder.display()
                    ));
                    return Err(
                        error.with_help("stop it, or give this application a `store` of its own")
                    );
                }
            }
        }
    }

    /// Gives `None` if the store has a host.
    pub fn try_to_host(folder: &Path, disk: Disk) -> Result<Option<Self>> {
        for own in [folder, &folder.join("bodies"), &folder.join("tmp")] {
            disk.create_folders(own, Access::Owner).map_err(|error| unwritten(own, error))?;
        }
        let file = lock_file(folder, HOST)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(|error| unwritten(&folder.join(HOST), error.into()))?,
        }
        let mut store = Self::open_folder(folder, disk.clone(), file, true)?;
        let synced = disk.sync_folder(folder).and_then(|()| disk.sync_above(folder));
        synced.map_err(|error| unwritten(folder, error))?;
        // Also makes durable what a killed host had committed and not yet synced.
        let position = store.note(log::POSITION)?;
        let unfinished = position.map(|at| log::unfinished(&disk, &folder.join("bodies"), at));
        store.take_charge(unfinished.transpose()?.unwrap_or_default())?;
        for entry in std::fs::read_dir(&store.temp_dir).into_iter().flatten().flatten() {
            _ = std::fs::remove_file(entry.path())
                .or_else(|_| std::fs::remove_dir_all(entry.path()));
        }
        *lock(&store.needs_sweep) = !store.sweep()?;
        Ok(Some(store))
    }

    /// Gives `None` if no host has ever run.
    pub(super) fn visit_folder(folder: &Path) -> Result<Option<Self>> {
        if !has_database(folder)? {
            return Ok(None);
        }
        let file = lock_file(folder, VISITORS)?;
        file.lock_shared().map_err(|error| unwritten(&folder.join(VISITORS), error))?;
        Self::open_folder(folder, Disk::default(), file, false).map(Some)
    }

    fn open_folder(folder: &Path, disk: Disk, held: File, is_host: bool) -> Result<Self> {
        let vault = Folder { disk: disk.clone(), path: folder.join("bodies") };
        let segments = Segments::new(Arc::new(vault), None);
        if !has_database(folder)? && !segments.list()?.is_empty() {
            let error = Error::usage(format!(
                "the store {} has bodies, and has lost {DATABASE}",
                folder.display()
            ));
            return Err(
                error.with_help("restore the file, or move the folder away to start afresh")
            );
        }
        let connect = || Sqlite::open(&folder.join(DATABASE)).map(Box::new);
        let writer = Database { engine: connect()? };
        let embedded = Embedded {
            folder: folder.to_owned(),
            reader: Mutex::new(Database { engine: connect()? }),
            version: version_of(&writer)?.into(),
            _lock: held,
        };
        let site = Site::Embedded(embedded);
        Ok(Self { disk, ..Self::new(site, is_host, writer, segments, folder.join("tmp")) })
    }

    /// Its messages are another store's now, and would be delivered twice.
    pub(super) fn unless_moved(self, folder: &Path) -> Result<Self> {
        let Some((_, target)) = self.note::<(String, String)>(MOVED)? else { return Ok(self) };
        let message = format!("the store {} has been moved to {target}", folder.display());
        Err(Error::usage(message)
            .with_help("name that as `store`. If the move broke off, run it again"))
    }
}

impl Embedded {
    /// Asked by a visitor.
    pub fn has_host(&self) -> Result<bool> {
        let file = lock_file(&self.folder, HOST)?;
        Ok(matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Keeps visitors out while it is kept. Gives `None` if there is one.
    pub fn exclude_visitors(&self) -> Result<Option<File>> {
        Ok(Some(lock_file(&self.folder, VISITORS)?).filter(|file| file.try_lock().is_ok()))
    }

    /// The files that no other process will commit, unless that cannot be told now.
    pub fn settled_files(&self, segments: &Segments) -> Result<Option<Vec<SegmentId>>> {
        self.exclude_visitors()?.map(|_guard| segments.list()).transpose()
    }

    /// Whether another connection than `writer` has committed since the last call.
    pub fn has_had_visit(&self, writer: &Database) -> Result<bool> {
        let version = version_of(writer)?;
        Ok(self.version.swap(version, Relaxed) != version)
    }
}

fn version_of(database: &Database) -> Result<i64> {
    Ok(database.value("PRAGMA data_version", &[])?.unwrap_or(0))
}

pub(super) fn has_database(folder: &Path) -> Result<bool> {
    match std::fs::metadata(folder.join(DATABASE)) {
        Ok(about) => Ok(about.len() > 0),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Error::io(format_args!("open the store {}", folder.display()), error)),
    }
}

fn lock_file(folder: &Path, name: &str) -> Result<File> {
    let path = folder.join(name);
    let file = disk::options(Access::Owner).read(true).create(true).truncate(false).open(&path);
    file.map_err(|error| unwritten(&path, error))
}
