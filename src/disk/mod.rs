//! The file operations that durability rests on. They pass through one place, so that tests can
//! fail each in turn and lose whatever was not synced.

mod shared;
#[cfg(all(test, unix))]
pub(crate) mod simulation;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use shared::{identity, is_local};

/// Something that changes a disk, or reads from it.
#[derive(Debug, Clone, Copy)]
#[allow(dead_code, reason = "only a simulation looks inside")]
pub(crate) enum Operation<'a> {
    Create(&'a Path),
    CreateFolder(&'a Path),

    Write(&'a Path),
    Truncate(&'a Path),
    Read(&'a Path),
    SyncFile(&'a Path),
    SyncFolder(&'a Path),
    /// Everything on the file system that has this folder.
    SyncVolume(&'a Path),
    Rename(&'a Path, &'a Path),
    /// A second name for a file.
    Link(&'a Path, &'a Path),
    Remove(&'a Path),
    RemoveFolder(&'a Path),
    /// A database's commit, which is atomic and durable by itself.
    Commit,
}

/// Stands between an operation and the disk. It need not call `act`.
pub(crate) trait Interceptor: Send + Sync {
    fn intercept(
        &self,
        operation: Operation<'_>,
        act: &mut dyn FnMut() -> io::Result<()>,
    ) -> io::Result<()>;
}

/// By default, the real one.
#[derive(Clone, Default)]
pub(crate) struct Disk(pub Option<Arc<dyn Interceptor>>);

/// Who may read what is created.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Owner,
    /// As the umask says.
    Usual,
}

impl Disk {
    pub fn run<T>(
        &self,
        operation: Operation<'_>,
        mut act: impl FnMut() -> io::Result<T>,
    ) -> io::Result<T> {
        let Some(interceptor) = &self.0 else { return act() };
        let mut value = None;
        interceptor.intercept(operation, &mut || act().map(|own| value = Some(own)))?;
        value.ok_or_else(|| io::Error::other("the operation was not carried out"))
    }

    /// A file that must not exist yet.
    pub fn create(&self, path: &Path, access: Access) -> io::Result<Appender> {
        let mut options = options(access);
        options.create_new(true);
        let file = self.run(Operation::Create(path), || options.open(path))?;
        Ok(Appender { disk: self.clone(), path: path.to_owned(), file })
    }

    /// A file that exists.
    pub fn append(&self, path: &Path) -> io::Result<Appender> {
        let mut options = OpenOptions::new();
        let file = self.run(Operation::Read(path), || options.append(true).open(path))?;
        Ok(Appender { disk: self.clone(), path: path.to_owned(), file })
    }

    pub fn open(&self, path: &Path) -> io::Result<File> {
        self.run(Operation::Read(path), || File::open(path))
    }

    /// Creates a folder and those above it, durably.
    pub fn create_folders(&self, path: &Path, access: Access) -> io::Result<()> {
        let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
        let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
        self.create_folders(parent, Access::Usual)?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        if access == Access::Owner {
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        }
        match self.run(Operation::CreateFolder(path), || builder.create(path)) {
            Err(_) if path.is_dir() => {}
            created => created?,
        }
        // Left in place, it would pass for durable at the next call.
        self.sync_folder(parent).inspect_err(|_| _ = self.remove_folder(path))
    }

    pub fn sync_folder(&self, path: &Path) -> io::Result<()> {
        // Windows cannot open a folder, and its file systems log their names in order.
        let sync = || if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) };
        self.run(Operation::SyncFolder(path), sync)
    }

    /// Replaces whatever has the new name.
    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.run(Operation::Rename(from, to), || fs::rename(from, to))
    }

    pub fn remove(&self, path: &Path) -> io::Result<()> {
        self.run(Operation::Remove(path), || fs::remove_file(path))
    }

    /// It must be empty.
    pub fn remove_folder(&self, path: &Path) -> io::Result<()> {
        self.run(Operation::RemoveFolder(path), || fs::remove_dir(path))
    }
}

pub(crate) fn options(access: Access) -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    if access == Access::Owner {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options.write(true);
    options
}

/// A file that is written at its end, unbuffered.
pub(crate) struct Appender {
    disk: Disk,
    path: PathBuf,
    file: File,
}

impl Appender {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn sync(&self) -> io::Result<()> {
        self.disk.run(Operation::SyncFile(&self.path), || self.file.sync_data())
    }

    /// Writes past its end, and leaves the place for the next write as it is. For a file from
    /// [`Disk::create`].
    pub fn write_ahead(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let place = self.file.stream_position()?;
        self.file.seek(SeekFrom::Start(offset))?;
        self.write_all(bytes)?;
        self.file.seek(SeekFrom::Start(place)).map(drop)
    }

    /// For a file from [`Disk::append`].
    pub fn truncate(&self, length: u64) -> io::Result<()> {
        self.disk.run(Operation::Truncate(&self.path), || self.file.set_len(length))
    }
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.disk.run(Operation::Write(&self.path), || (&self.file).write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
