//! Where body files lie: a folder, or whatever else keeps named bytes.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use positioned_io::ReadAt;

use crate::disk::{Access, Appender, Disk, Operation};

pub(crate) type Readable = Box<dyn ReadAt + Send + Sync>;

/// A missing file is an error of the kind `NotFound`.
pub(crate) trait Vault: Send + Sync {
    /// A part of it that has this name.
    fn within(&self, name: &str) -> Arc<dyn Vault>;

    /// How errors show a file, or with an empty name the vault.
    fn shown(&self, name: &str) -> String;

    /// The folder on whose disk it takes room, if it does.
    fn folder(&self) -> Option<&Path> {
        None
    }

    /// Makes whatever must be there before its first file.
    fn prepare(&self) -> io::Result<()> {
        Ok(())
    }

    /// No file has had this name.
    fn create(&self, name: &str) -> io::Result<Box<dyn Filling>>;

    /// Makes the names of new files durable.
    fn sync(&self) -> io::Result<()> {
        Ok(())
    }

    /// Only `range` will be read, and its end first.
    fn open(&self, name: &str, range: Range<u64>) -> io::Result<Readable>;

    fn size(&self, name: &str) -> io::Result<u64>;

    fn list(&self, each: &mut dyn FnMut(&str)) -> io::Result<()>;

    fn remove(&self, name: &str) -> io::Result<()>;
}

/// A file that is being written.
pub(crate) trait Filling: Write + Send {
    /// Makes it durable. Only in a folder can it be written on after that.
    fn sync(&mut self) -> io::Result<()>;

    /// Writes zeros that later writes will replace, if that speeds those up.
    fn reserve(&mut self, _range: Range<u64>) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) struct Folder {
    pub disk: Disk,
    pub path: PathBuf,
}

impl Vault for Folder {
    fn within(&self, name: &str) -> Arc<dyn Vault> {
        Arc::new(Self { disk: self.disk.clone(), path: self.path.join(name) })
    }

    fn shown(&self, name: &str) -> String {
        self.path.join(name).display().to_string()
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn prepare(&self) -> io::Result<()> {
        self.disk.create_folders(&self.path, Access::Owner)
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn Filling>> {
        Ok(Box::new(self.disk.create(&self.path.join(name), Access::Owner)?))
    }

    fn sync(&self) -> io::Result<()> {
        self.disk.sync_folder(&self.path)
    }

    fn open(&self, name: &str, _: Range<u64>) -> io::Result<Readable> {
        let path = self.path.join(name);
        Ok(Box::new(OpenFile { file: self.disk.open(&path)?, disk: self.disk.clone(), path }))
    }

    fn size(&self, name: &str) -> io::Result<u64> {
        Ok(std::fs::metadata(self.path.join(name))?.len())
    }

    fn list(&self, each: &mut dyn FnMut(&str)) -> io::Result<()> {
        for entry in std::fs::read_dir(&self.path)? {
            entry?.file_name().to_str().into_iter().for_each(&mut *each);
        }
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.disk.remove(&self.path.join(name))
    }
}

impl Filling for Appender {
    fn sync(&mut self) -> io::Result<()> {
        Appender::sync(self)
    }

    fn reserve(&mut self, range: Range<u64>) -> io::Result<()> {
        self.write_ahead(range.start, &vec![0; (range.end - range.start) as usize])
    }
}

struct OpenFile {
    disk: Disk,
    path: PathBuf,
    file: std::fs::File,
}

impl ReadAt for OpenFile {
    fn read_at(&self, at: u64, bytes: &mut [u8]) -> io::Result<usize> {
        self.disk.run(Operation::Read(&self.path), || self.file.read_at(at, bytes))
    }
}
