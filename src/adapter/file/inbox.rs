//! A folder that files are taken from. They are claimed by moving them to a hidden folder in it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind, RenameMode};
use notify::{Event, RecursiveMode, Watcher};

use super::mask::Mask;
use super::{HIDDEN, RECEIVED_FILE_NAME, cannot, if_present, is_missing, lease, random_name};
use crate::adapter::{Address, Claim, Listed, Running, Signal, Source, as_text};
use crate::disk::{self, Access, Disk, Operation};
use crate::error::Result;
use crate::message::{Content, Message, Standing};
use crate::parallel::lock;

const CREATION_TIME: &str = "FILE.FileCreationTime";

pub(super) struct Inbox {
    disk: Disk,
    folder: PathBuf,
    mask: Mask,
    /// As of the last listing. A network file system refuses leases whether or not it has writers.
    is_local: AtomicBool,
    /// Whether the log has been told that the folder cannot be watched.
    is_unwatched: AtomicBool,
    /// The claims of others that the log has been told of.
    foreign: Mutex<BTreeSet<OsString>>,
}

impl Inbox {
    pub fn new(from: &Address, disk: Disk) -> Result<Self> {
        let (folder, mask) = Mask::split(from)?;
        let (is_local, is_unwatched, foreign) = Default::default();
        Ok(Self { disk, folder, mask, is_local, is_unwatched, foreign })
    }

    /// How the names of this location's claims begin. Of the address only the mask counts, so that
    /// they are still known when the folder has been moved.
    fn claim_prefix(&self, owner: &str) -> String {
        let digest = xxhash_rust::xxh3::xxh3_64(self.mask.text.as_bytes()) as u32;
        format!("{HIDDEN}{owner}-{digest:08x}-")
    }

    fn path_of(&self, file: &Listed) -> PathBuf {
        self.folder.join(file.claim.as_deref().unwrap_or_default()).join(&file.name)
    }

    fn entries(
        &self,
        folder: &Path,
        mut each: impl FnMut(fs::DirEntry) -> Result<()>,
    ) -> Result<()> {
        let fail = cannot("list", folder);
        let mut entries =
            self.disk.run(Operation::Read(folder), || fs::read_dir(folder)).map_err(fail)?;
        entries.try_for_each(|entry| each(entry.map_err(fail)?))
    }

    /// Gives the files that match, in the folder or in a claim, and returns how many there were.
    fn files(&self, claim: Option<Arc<str>>, each: &mut dyn FnMut(Listed)) -> Result<usize> {
        let mut count = 0;
        let folder = claim.as_ref().map_or(self.folder.clone(), |it| self.folder.join(&**it));
        self.entries(&folder, |entry| {
            let name = entry.file_name();
            if !self.mask.matches(&name) {
                return Ok(());
            }
            match entry.metadata() {
                Ok(about) if about.is_file() => {
                    count += 1;
                    each(listed(name, claim.clone(), &about));
                }
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return Err(cannot("look at", &entry.path())(error));
                }
                // One that is gone, or beyond repair, must not hide the others.
                Err(error) if !is_missing(&error) => {
                    tracing::warn!(file = ?entry.path(), %error, "a file cannot be looked at");
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(count)
    }

    fn is_written(&self, file: &File) -> bool {
        self.is_local.load(Relaxed) && lease::has_writer(file)
    }

    /// Whether it is as it was listed, and nobody is writing it.
    fn is_ready(&self, path: &Path, file: &Listed) -> io::Result<bool> {
        let open = self.disk.open_plain(path).or_else(|_| self.disk.open_plain(path))?;
        Ok(!self.is_written(&open) && version(&open.metadata()?) == file.version)
    }

    fn sync(&self, folder: &Path) -> Result<()> {
        self.disk.sync_folder(folder).map_err(cannot("sync", folder))
    }

    fn read(&self, path: &Path, file: &Listed) -> io::Result<Option<(Content, Metadata)>> {
        let open = self.disk.open_plain(path)?;
        if self.is_written(&open) {
            return Ok(None);
        }
        let content = if file.is_small() {
            let mut bytes = Vec::with_capacity(file.size as usize);
            (&open).take(file.size).read_to_end(&mut bytes)?;
            Content::from_bytes(bytes)
        } else {
            Content::from_file(path)
        };
        let about = open.metadata()?;
        Ok(has_same_content(file, &about).then_some((content, about)))
    }
}

impl Source for Inbox {
    fn properties(&self) -> Vec<String> {
        vec![RECEIVED_FILE_NAME.to_owned(), CREATION_TIME.to_owned()]
    }

    fn would_take(&self, address: &str) -> bool {
        let path = Path::new(address);
        path.parent() == Some(&self.folder)
            && path.file_name().is_some_and(|it| self.mask.matches(it))
    }

    fn list(&self, each: &mut dyn FnMut(Listed)) -> Result<()> {
        self.is_local.store(disk::is_local(&self.folder), Relaxed);
        self.files(None, each).map(drop)
    }

    fn leftovers(&self, owner: &str, each: &mut dyn FnMut(Listed)) -> Result<()> {
        let prefix = self.claim_prefix(owner);
        self.entries(&self.folder, |entry| {
            let name = entry.file_name();
            let Some(claim) = name.to_str().filter(|name| name.starts_with(HIDDEN)) else {
                return Ok(());
            };
            let path = entry.path();
            if claim.starts_with(&prefix) {
                // Whoever made the claim, or released a part of it, may not have got this far.
                self.sync(&path).and_then(|()| self.sync(&self.folder))?;
                if self.files(Some(claim.into()), each)? == 0 {
                    _ = self.disk.remove_folder(&path);
                }
            } else if claim.matches('-').count() == 3
                && fs::read_dir(&path).is_ok_and(|mut files| files.next().is_some())
                && lock(&self.foreign).insert(name.clone())
            {
                tracing::warn!(
                    folder = %path.display(),
                    "files are claimed by another store or mask: if that is gone, move them back"
                );
            }
            Ok(())
        })
    }

    fn claim(&self, owner: &str, files: &[&Listed]) -> Result<Vec<Claim>> {
        use io::ErrorKind::{InvalidFilename, PermissionDenied, ResourceBusy};
        let claim: Arc<str> = (self.claim_prefix(owner) + &random_name()).into();
        let (hidden, mut is_made) = (self.folder.join(&*claim), false);
        let mut outcomes = Vec::with_capacity(files.len());
        for file in files {
            let path = self.folder.join(&file.name);
            outcomes.push(match if_present(self.is_ready(&path, file)) {
                Ok(None | Some(false)) => Claim::Unready,
                Err(error) => Claim::Refused(cannot("read", &path)(error)),
                Ok(Some(true)) => {
                    if !std::mem::replace(&mut is_made, true) {
                        let made = self.disk.create_folders(&hidden, Access::Usual);
                        made.map_err(cannot("claim files in", &self.folder))?;
                    }
                    match if_present(self.disk.rename(&path, &hidden.join(&file.name))) {
                        Ok(Some(())) => Claim::Held(Arc::clone(&claim)),
                        Ok(None) => Claim::Unready,
                        Err(error) => match (error.kind(), cannot("claim", &path)(error)) {
                            (PermissionDenied | ResourceBusy | InvalidFilename, error) => {
                                Claim::Refused(error)
                            }
                            (_, error) => return Err(error),
                        },
                    }
                }
            });
        }
        if outcomes.iter().any(|outcome| matches!(outcome, Claim::Held(_))) {
            self.sync(&hidden).and_then(|()| self.sync(&self.folder))?;
        } else if is_made {
            _ = self.disk.remove_folder(&hidden);
        }
        Ok(outcomes)
    }

    fn open(&self, file: &Listed) -> Result<Option<Message>> {
        let path = self.path_of(file);
        let read = if_present(self.read(&path, file)).map_err(cannot("read", &path))?;
        Ok(read.flatten().map(|(content, about)| {
            let name = as_text(self.folder.join(&file.name).as_os_str().as_encoded_bytes());
            let created = jiff::Timestamp::try_from(about.created().unwrap_or(file.modified));
            let created = created.ok().map(|time| time.to_string());
            Message::new(&name, content).with_properties([
                (RECEIVED_FILE_NAME, Some(&*name), Standing::Promoted),
                (CREATION_TIME, created.as_deref(), Standing::Promoted),
            ])
        }))
    }

    fn release(&self, files: &[Listed]) -> Result<bool> {
        let mut are_gone = true;
        for file in files {
            let path = self.path_of(file);
            let fail = cannot("remove", &path);
            match if_present(path.symlink_metadata()).map_err(fail)? {
                Some(about) if !has_same_content(file, &about) => {
                    are_gone = false;
                    let file = path.display();
                    tracing::warn!(%file, "a file changed as it was received, and is taken again");
                }
                _ => _ = if_present(self.disk.remove(&path)).map_err(fail)?,
            }
        }
        for claim in files.iter().filter_map(|it| it.claim.as_deref()).collect::<BTreeSet<_>>() {
            let hidden = self.folder.join(claim);
            self.sync(&hidden)?;
            // It may hold more.
            _ = self.disk.remove_folder(&hidden);
        }
        Ok(are_gone)
    }

    fn watch(&self, signal: Signal) -> Option<Running> {
        let (folder, mask) =
            (self.folder.is_dir().then(|| self.folder.clone())?, self.mask.clone());
        let heed = move |event: notify::Result<Event>| {
            let Ok(event) = event else { return signal.lost() };
            let is_wanted = |path: &PathBuf| path.file_name().is_some_and(|it| mask.matches(it));
            match event.kind {
                EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
                    if event.paths.contains(&folder) =>
                {
                    signal.lost()
                }
                // Listing and claiming are events too, and must not lead to more.
                EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write) => {}
                EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => {}
                _ if event.need_rescan() || event.paths.iter().any(is_wanted) => signal.changed(),
                _ => {}
            }
        };
        let watcher = notify::recommended_watcher(heed).and_then(|mut watcher| {
            watcher.watch(&self.folder, RecursiveMode::NonRecursive).map(|()| watcher)
        });
        if let (Err(error), false) = (&watcher, self.is_unwatched.swap(watcher.is_err(), Relaxed)) {
            tracing::warn!(folder = %self.folder.display(), %error, "a folder is only polled");
        }
        Some(Box::new(watcher.ok()?))
    }
}

fn listed(name: OsString, claim: Option<Arc<str>>, about: &Metadata) -> Listed {
    let modified = about.modified().unwrap_or(UNIX_EPOCH);
    Listed { modified, name, claim, size: about.len(), version: version(about) }
}

/// Changes even if a writer keeps the size and puts the time back. A rename changes it too.
fn version(about: &Metadata) -> u64 {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (about.ctime(), about.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = ();
    let facts = (disk::identity(about), about.len(), about.modified().ok(), changed);
    std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), facts)
}

fn has_same_content(file: &Listed, about: &Metadata) -> bool {
    about.len() == file.size && about.modified().unwrap_or(UNIX_EPOCH) == file.modified
}
