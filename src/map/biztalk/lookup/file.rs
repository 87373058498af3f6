//! The sources that are files.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::{Lookup, LookupRow, csv};
use crate::error::{Error, Result};

/// A SQLite database, a CSV table, or a folder in which each table is `NAME.csv`. It is only read,
/// and is read again when it changes. Clones share one connection.
#[derive(Clone)]
pub struct LookupFile(Arc<dyn Lookup>);

impl LookupFile {
    /// Tells them apart by their content. SQLite needs the feature `service`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        const SQLITE: &[u8] = b"SQLite format 3\0";
        let (path, mut head) = (path.as_ref(), Vec::new());
        if path.is_dir() {
            return Ok(Self(Arc::new(csv::Tables::in_folder(path))));
        }
        std::fs::File::open(path)
            .and_then(|file| file.take(SQLITE.len() as u64).read_to_end(&mut head))
            .map_err(|error| unreadable(path, error))?;
        if head != SQLITE {
            return Ok(Self(Arc::new(csv::Tables::in_file(path)?)));
        }
        #[cfg(feature = "service")]
        return Ok(Self(Arc::new(super::sqlite::Sqlite::new(path))));
        #[cfg(not(feature = "service"))]
        Err(Error::usage(format!(
            "{} is SQLite, which needs the feature `service`",
            path.display()
        )))
    }
}

impl Lookup for LookupFile {
    fn find(&self, table: &str, column: &str, key: &str) -> Result<Option<LookupRow>> {
        self.0.find(table, column, key)
    }

    fn version(&self, table: &str) -> Result<u64> {
        self.0.version(table)
    }
}

pub(super) fn unreadable(path: &Path, error: std::io::Error) -> Error {
    Error::io(format_args!("read {}", path.display()), error)
}

/// A number that changes when the file is written or replaced.
pub(super) fn stamp(path: &Path) -> Result<u64> {
    let about = path.metadata().map_err(|error| unreadable(path, error))?;
    let mut hasher = DefaultHasher::new();
    (about.len(), about.modified().ok(), about.created().ok()).hash(&mut hasher);
    #[cfg(unix)]
    std::os::unix::fs::MetadataExt::ino(&about).hash(&mut hasher);
    Ok(hasher.finish())
}
