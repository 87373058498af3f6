//! Files are written inside a hidden folder near where they belong, under their final relative
//! names, and moved out when the whole job has succeeded. The file system is the list of them, so
//! millions cost no memory, and two names that it takes for one collide as early as possible.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use tempfile::{SpooledTempFile, TempDir, TempPath};

use super::access::copy_access;
use crate::error::{Error, Result};
use crate::temporary::{Temporary, postpone_removal};

const PREFIX: &str = ".xsluice-";

/// A folder that outputs go in, and that need not exist yet.
#[derive(Clone)]
pub(crate) struct Folder {
    /// As the user wrote it, ready for a name to be appended.
    pub shown: String,
    /// Absolute, and with no link in it.
    pub path: PathBuf,
}

/// A staging folder. Dropping it removes it.
struct Area {
    root: PathBuf,
    /// Held while this process lives, which is how the next run knows a leftover.
    _lock: File,
    folder: Temporary<TempDir>,
}

#[derive(Default)]
pub(super) struct Staging {
    /// Deepest root first.
    areas: Vec<Area>,
    /// Files that go, with nothing in their place.
    outdated: Vec<PathBuf>,
}

impl Staging {
    /// Makes sure that files can be staged for `folder`.
    pub fn prepare(&mut self, shown: &str) -> Result<Folder> {
        let mut prepare = || {
            let path = resolve(Path::new(if shown.is_empty() { "." } else { shown }))?;
            let root = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&path);
            if self.areas.iter().all(|area| area.root != root) {
                self.areas.push(Area::new(root)?);
                self.areas.sort_by_key(|area| std::cmp::Reverse(area.root.as_os_str().len()));
            }
            Ok(Folder { shown: shown.to_owned(), path })
        };
        prepare().map_err(|error| {
            Error::io(
                format_args!("write in {}", if shown.is_empty() { "." } else { shown }),
                error,
            )
        })
    }

    /// Where the file that will be `path`, inside a prepared folder, is written meanwhile.
    pub fn staged(&self, path: &Path) -> PathBuf {
        let inside = |area: &Area| Some(area.new_files().join(path.strip_prefix(&area.root).ok()?));
        self.areas.iter().find_map(inside).expect("its folder was prepared")
    }

    /// Has the file at `path`, inside a prepared folder, removed.
    pub fn outdate(&mut self, path: PathBuf) {
        if !self.outdated.contains(&path) {
            self.outdated.push(path);
        }
    }

    /// Gives every file its name, or none.
    pub fn publish(self, may_replace: bool) -> Result<()> {
        let _postponed = postpone_removal();
        let mut journals = Vec::new();
        let published = self.areas.iter().try_for_each(|area| {
            let mut journal = SpooledTempFile::new(1 << 20);
            let published = {
                let journal = &mut io::BufWriter::new(&mut journal);
                let mut own = self.outdated.iter().filter(|path| path.parent() == Some(&area.root));
                own.try_for_each(|path| area.remove(path, journal))
                    .and_then(|()| area.publish(Path::new(""), may_replace, journal))
            };
            journals.push(journal);
            published
        });
        if published.is_err() {
            self.areas.iter().zip(journals).for_each(|(area, journal)| _ = area.withdraw(journal));
        }
        published
    }
}

/// Like `canonicalize`, for a path whose end may not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            component => resolved.push(component),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

impl Area {
    fn new(root: &Path) -> io::Result<Self> {
        remove_leftovers(root);
        let mut builder = tempfile::Builder::new();
        // What will replace a private file must not be readable meanwhile.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = Temporary::new(|| builder.prefix(PREFIX).tempdir_in(root))?;
        let _postponed = postpone_removal();
        // It gets its name only once it is held, so no other run can take it first.
        let lock = File::create(folder.path().join("unlocked"))?;
        if lock.try_lock().is_ok() {
            fs::rename(folder.path().join("unlocked"), folder.path().join("lock"))?;
        }
        fs::create_dir(folder.path().join("new"))?;
        Ok(Self { root: root.to_owned(), _lock: lock, folder })
    }

    fn new_files(&self) -> PathBuf {
        self.folder.path().join("new")
    }

    fn replaced_files(&self) -> PathBuf {
        self.folder.path().join("old")
    }

    fn publish(&self, inside: &Path, may_replace: bool, journal: &mut dyn Write) -> Result<()> {
        let fail = |path: &Path, error| {
            Error::io(format_args!("write {}", self.root.join(path).display()), error)
        };
        for entry in
            fs::read_dir(self.new_files().join(inside)).map_err(|error| fail(inside, error))?
        {
            let entry = entry.map_err(|error| fail(inside, error))?;
            let (name, is_folder) = (inside.join(entry.file_name()), entry.file_type()?.is_dir());
            if is_folder && self.root.join(&name).is_dir() {
                self.publish(&name, may_replace, journal)?;
                continue;
            }
            self.publish_one(&name, is_folder, may_replace).map_err(|error| fail(&name, error))?;
            write!(journal, "{}\0", name.display())?;
        }
        Ok(())
    }

    /// Takes away a file that is directly in the root.
    fn remove(&self, path: &Path, journal: &mut dyn Write) -> Result<()> {
        let name = path.file_name().unwrap_or_default();
        fs::create_dir_all(self.replaced_files())
            .and_then(|()| fs::rename(path, self.replaced_files().join(name)))
            .map_err(|error| Error::io(format_args!("remove {}", path.display()), error))?;
        Ok(write!(journal, "{}\0", name.display())?)
    }

    fn publish_one(&self, name: &Path, is_folder: bool, may_replace: bool) -> io::Result<()> {
        let (staged, path) = (self.new_files().join(name), self.root.join(name));
        if is_folder {
            return fs::rename(staged, path);
        }
        let Some(old) = may_replace.then(|| path.metadata().ok()).flatten() else {
            return Ok(TempPath::try_from_path(staged)?.persist_noclobber(path)?);
        };
        // What was private stays private.
        copy_access(&File::options().write(true).open(&staged)?, &old)?;
        let backup = self.replaced_files().join(name);
        fs::create_dir_all(backup.parent().unwrap_or(&backup))?;
        fs::hard_link(&path, &backup)
            .or_else(|error| if old.is_file() { fs::rename(&path, &backup) } else { Err(error) })?;
        fs::rename(staged, path)
    }

    /// Takes back what `journal` lists, and puts back what that replaced.
    fn withdraw(&self, mut journal: SpooledTempFile) -> io::Result<()> {
        journal.rewind()?;
        for name in BufReader::new(journal).split(0) {
            let name = String::from_utf8_lossy(&name?).into_owned();
            let path = self.root.join(&name);
            _ = fs::rename(self.replaced_files().join(&name), &path)
                .or_else(|_| fs::rename(&path, self.new_files().join(&name)));
        }
        Ok(())
    }
}

/// Removes the staging folders of runs that were killed.
fn remove_leftovers(root: &Path) {
    /// A run that was killed before it took its lock left an empty folder.
    const LONGEST_START: Duration = Duration::from_secs(60);
    // The service's names have more dashes, and its folders hold files that it has yet to receive.
    let is_ours = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        name.to_string_lossy().strip_prefix(PREFIX).is_some_and(|rest| !rest.contains('-'))
    };
    for entry in fs::read_dir(root).into_iter().flatten().flatten().filter(is_ours) {
        let path = entry.path();
        if File::open(path.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok()) {
            _ = fs::remove_dir_all(path);
        } else if entry
            .metadata()
            .and_then(|about| about.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_START))
        {
            _ = fs::remove_dir(path);
        }
    }
}
