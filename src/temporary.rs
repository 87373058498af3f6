//! The process's temporary files that have names, so that a signal need not leave them behind.

use std::fs;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// Shared by whoever makes or publishes temporary files, and taken for good to remove them.
static GATE: RwLock<()> = RwLock::new(());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps [`abandon_temporary_files`] waiting. A thread must not hold two.
pub(crate) fn postpone_removal() -> RwLockReadGuard<'static, ()> {
    GATE.read().unwrap_or_else(PoisonError::into_inner)
}

/// A file or folder that `T` removes when it is dropped, and that is on the list until then.
pub(crate) struct Temporary<T> {
    owner: T,
    _entry: Entry,
}

pub(crate) type TemporaryFile = Temporary<tempfile::NamedTempFile>;

struct Entry(PathBuf);

impl<T: AsRef<Path>> Temporary<T> {
    pub fn new(create: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        let _postponed = postpone_removal();
        let owner = create()?;
        let path = owner.as_ref().to_owned();
        live().push(path.clone());
        Ok(Self { owner, _entry: Entry(path) })
    }
}

impl<T> Deref for Temporary<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.owner
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        live().retain(|path| *path != self.0);
    }
}

/// Removes the staged outputs and spooled inputs of every running [`Job`](crate::Job), for a
/// process that is about to end on a signal. A job that is giving its outputs their names finishes
/// that first. From then on, a job that tries to make or publish a file waits for ever.
///
/// Call it from a thread, and not from a signal handler.
///
/// ```
/// xsluice::abandon_temporary_files();
/// std::process::exit(0);
/// ```
pub fn abandon_temporary_files() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        std::mem::forget(GATE.write());
        for path in live().iter() {
            _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
    });
}
