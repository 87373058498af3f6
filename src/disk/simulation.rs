//! A disk that fails at a chosen operation, and that can lose whatever was not synced.
//!
//! The files are real. Beside them it keeps a log of changes to names, and each file's bytes at its
//! last sync. A power cut replays the log without a seeded part of what was not durable. It promises
//! no more than POSIX does, except that a rename is atomic.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::{Disk, Interceptor, Operation};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    /// One operation fails.
    Passing,
    /// Nothing is done from then on, as after a kill or a power cut.
    Halt,
    /// Nothing that needs space is done from then on.
    Full,
}

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Folder,
    File(usize),
}

struct Change {
    node: Node,
    from: Option<PathBuf>,
    to: Option<PathBuf>,
    /// It is durable when all of these have been synced.
    unsynced: Vec<PathBuf>,
}

/// Runs before each operation, as another program could.
type Bystander = Box<dyn FnMut(&mut Volume) + Send>;

pub(crate) struct Simulation {
    volume: Mutex<Volume>,
    bystander: Mutex<Bystander>,
}

pub(crate) struct Volume {
    pub random: fastrand::Rng,
    /// Has a link to every file, so that one can come back from removal.
    vault: PathBuf,
    names: BTreeMap<PathBuf, Node>,
    log: Vec<Change>,
    /// For each file with unsynced writes, what it held before them.
    synced: Vec<Option<Vec<u8>>>,
    /// With the number of operations that come before it.
    fault: Option<(Fault, usize)>,
    /// The operation that the fault first hit.
    pub struck: Option<String>,
}

impl Simulation {
    /// Whatever exists already is durable, and is left alone unless it is [adopted](Volume::adopt).
    pub fn new(vault: &Path, seed: u64, bystander: Bystander) -> Arc<Self> {
        fs::create_dir(vault).unwrap();
        let (names, log, synced, fault, struck) = Default::default();
        let (random, vault) = (fastrand::Rng::with_seed(seed), vault.to_owned());
        let volume = Mutex::new(Volume { random, vault, names, log, synced, fault, struck });
        Arc::new(Self { volume, bystander: Mutex::new(bystander) })
    }

    pub fn disk(self: &Arc<Self>) -> Disk {
        Disk(Some(Arc::clone(self) as _))
    }

    pub fn volume(&self) -> MutexGuard<'_, Volume> {
        self.volume.lock().unwrap()
    }
}

impl Interceptor for Simulation {
    fn intercept(
        &self,
        operation: Operation<'_>,
        act: &mut dyn FnMut() -> io::Result<()>,
    ) -> io::Result<()> {
        let mut volume = self.volume();
        self.bystander.lock().unwrap()(&mut volume);
        volume.admit(operation)?;
        if let Operation::Write(path) | Operation::Truncate(path) = operation
            && let Some(&Node::File(file)) = volume.names.get(path)
        {
            volume.synced[file].get_or_insert_with(|| fs::read(path).unwrap());
        }
        act().map(|()| volume.record(operation))
    }
}

impl Volume {
    /// Replaces the fault, which strikes after so many operations.
    pub fn plan(&mut self, fault: Option<(Fault, usize)>) {
        (self.fault, self.struck) = (fault, None);
    }

    /// Takes in a file that another program has durably written.
    pub fn adopt(&mut self, path: &Path) {
        self.record(Operation::Create(path));
        self.log.last_mut().unwrap().unsynced.clear();
    }

    /// Takes a file away for good, as a consumer does who moves it elsewhere and syncs it.
    pub fn consume(&mut self, path: &Path) -> Vec<u8> {
        let (bytes, node) = (fs::read(path).unwrap(), self.names[path]);
        fs::remove_file(path).unwrap();
        self.record(Operation::SyncFile(path));
        self.record(Operation::Remove(path));
        self.log.iter_mut().filter(|it| it.node == node).for_each(|it| it.unsynced.clear());
        bytes
    }

    /// The files that are under a folder and not hidden.
    pub fn visible(&self, folder: &Path) -> Vec<PathBuf> {
        let is_hidden = |path: &Path| path.file_name().unwrap().as_encoded_bytes()[0] == b'.';
        let files = self.names.iter().filter(|it| *it.1 != Node::Folder).map(|it| it.0);
        files.filter(|path| path.starts_with(folder) && !is_hidden(path)).cloned().collect()
    }

    pub fn cut_power(&mut self) {
        let mut names = BTreeMap::new();
        let chance = [0.0, 0.5, 0.5, 0.9][self.random.usize(..4)];
        self.log.retain(|change| change.unsynced.is_empty() || self.random.f64() < chance);
        for change in &mut self.log {
            change.unsynced.clear();
            change.apply(&mut names);
        }
        for (path, node) in self.names.iter().rev().filter(|it| names.get(it.0) != Some(it.1)) {
            if *node == Node::Folder { fs::remove_dir_all(path) } else { fs::remove_file(path) }
                .unwrap();
        }
        // What was in a folder that is lost is lost with it.
        names.retain(|path, node| match *node {
            _ if path.exists() => true,
            Node::Folder => fs::create_dir(path).is_ok(),
            Node::File(file) => fs::hard_link(self.in_vault(file), path).is_ok(),
        });
        let change = |(path, node): (&PathBuf, &Node)| Change {
            node: *node,
            from: None,
            to: Some(path.clone()),
            unsynced: Vec::new(),
        };
        (self.log, self.names) = (names.iter().map(change).collect(), names);

        for file in 0..self.synced.len() {
            let Some(synced) = self.synced[file].take() else { continue };
            let (path, is_torn) = (self.in_vault(file), self.random.f64() < chance);
            let now = fs::read(&path).unwrap();
            if is_torn && now.starts_with(&synced) {
                let length = self.random.usize(synced.len()..=now.len());
                File::options().write(true).open(path).unwrap().set_len(length as u64).unwrap();
            } else if !is_torn {
                fs::write(path, synced).unwrap();
            }
        }
    }

    fn in_vault(&self, file: usize) -> PathBuf {
        self.vault.join(file.to_string())
    }

    fn admit(&mut self, operation: Operation<'_>) -> io::Result<()> {
        use Operation::{Commit, Create, CreateFolder, Link, Write};
        let needs_space =
            matches!(operation, Create(_) | CreateFolder(_) | Link(..) | Write(_) | Commit);
        let error = match &mut self.fault {
            None => return Ok(()),
            Some((Fault::Full, _)) if !needs_space => return Ok(()),
            Some((_, left @ 1..)) => {
                *left -= 1;
                return Ok(());
            }
            Some((Fault::Full, _)) => io::ErrorKind::StorageFull.into(),
            Some(_) => io::Error::other("a simulated fault"),
        };
        self.fault.take_if(|(fault, _)| *fault == Fault::Passing);
        self.struck.get_or_insert_with(|| format!("{operation:?}"));
        Err(error)
    }

    fn record(&mut self, operation: Operation<'_>) {
        let (node, from, to) = match operation {
            Operation::Create(path) if !self.names.contains_key(path) => {
                fs::hard_link(path, self.in_vault(self.synced.len())).unwrap();
                self.synced.push(None);
                (Node::File(self.synced.len() - 1), None, Some(path))
            }
            Operation::CreateFolder(path) => (Node::Folder, None, Some(path)),
            Operation::Rename(from, to) => (self.names[from], Some(from), Some(to)),
            Operation::Link(from, to) => (self.names[from], None, Some(to)),
            Operation::Remove(path) | Operation::RemoveFolder(path) => {
                (self.names[path], Some(path), None)
            }
            Operation::SyncFile(path) => {
                if let Some(&Node::File(file)) = self.names.get(path) {
                    self.synced[file] = None;
                }
                return;
            }
            Operation::SyncFolder(path) => {
                return self.log.iter_mut().for_each(|it| it.unsynced.retain(|own| own != path));
            }
            Operation::SyncVolume(_) => {
                self.synced.fill(None);
                return self.log.iter_mut().for_each(|change| change.unsynced.clear());
            }
            _ => return,
        };
        let unsynced = from.iter().chain(&to).map(|it| it.parent().unwrap().to_owned()).collect();
        let change = Change { node, from: from.map(Into::into), to: to.map(Into::into), unsynced };
        change.apply(&mut self.names);
        self.log.push(change);
    }
}

impl Change {
    fn apply(&self, names: &mut BTreeMap<PathBuf, Node>) {
        if let Some(from) = self.from.as_ref().filter(|from| names.get(*from) == Some(&self.node)) {
            names.remove(from);
        }
        names.extend(self.to.clone().map(|to| (to, self.node)));
    }
}
