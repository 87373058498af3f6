//! The entries of a zip archive, each of which can be read on any thread.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use positioned_io::{ReadAt, Size, SizeCursor};
use zip::ZipArchive;
use zip::read::ZipFile;
use zip::result::ZipError;

use super::Container;

pub(crate) struct ZipEntry {
    /// Its path within the archive.
    pub name: String,
    index: usize,
    archive: ZipArchive<Source>,
}

/// The files in `archive`, in the order of their names.
pub(crate) fn zip_entries(
    archive: Arc<dyn ReadAt + Send + Sync>,
    length: u64,
) -> io::Result<impl Iterator<Item = ZipEntry> + Send> {
    let archive = ZipArchive::new(Source::new(Bytes { archive, length })).map_err(explain)?;
    if archive.has_duplicate_names() {
        // Only the last of them could be read, and the others would be lost in silence.
        let message = "the zip archive has several entries of the same name";
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    let mut files = Vec::with_capacity(archive.len());
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(explain)?;
        if !entry.is_dir() && !entry.is_symlink() {
            let name = entry.name().unwrap_or_else(|_| String::from_utf8_lossy(entry.name_raw()));
            // Some Windows programs write their own separator.
            files.push((name.replace('\\', "/"), index));
        }
    }
    files.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
    Ok(files.into_iter().map(move |(name, index)| ZipEntry {
        name,
        index,
        archive: archive.clone(),
    }))
}

impl ZipEntry {
    /// The entry's content. Its checksum is verified at the end.
    pub fn open(self) -> io::Result<Box<dyn Read + Send>> {
        if self.archive.by_index_data(self.index).map_err(explain)?.encrypted() {
            let message = "the zip entry is encrypted: unpack it with its password first";
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        let archive = self_cell::MutBorrow::new(self.archive);
        let open = OpenEntry::try_new(archive, |archive| archive.borrow_mut().by_index(self.index));
        Ok(Box::new(open.map_err(explain)?))
    }
}

type Content<'a> = ZipFile<'a, Source>;

self_cell::self_cell!(
    struct OpenEntry {
        owner: self_cell::MutBorrow<ZipArchive<Source>>,
        #[not_covariant]
        dependent: Content,
    }
);

impl Read for OpenEntry {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.with_dependent_mut(|_, content| content.read(output)).map_err(|e| explain(e.into()))
    }
}

fn explain(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => match error.downcast::<Unreadable>() {
            Ok(Unreadable(error)) => error,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Container::Zip.cut_short(),
            Err(error) => Container::Zip.damaged(error.to_string().to_lowercase()),
        },
        ZipError::InvalidArchive(cause) if cause.contains("EOCD") => Container::Zip
            .damaged("the list of entries at its end is missing, as when a file is cut short"),
        ZipError::InvalidArchive(cause) => Container::Zip.damaged(cause),
        ZipError::CompressionMethodNotSupported(method) => io::Error::new(
            ErrorKind::InvalidData,
            format!("the zip entry uses compression method {method}: unpack it first"),
        ),
        error => io::Error::new(ErrorKind::InvalidData, error.to_string()),
    }
}

/// Marks a failure to read the archive, which is not a fault in it.
#[derive(Debug)]
struct Unreadable(io::Error);

impl std::fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Unreadable {}

#[derive(Clone)]
struct Bytes {
    archive: Arc<dyn ReadAt + Send + Sync>,
    length: u64,
}

impl ReadAt for Bytes {
    fn read_at(&self, offset: u64, output: &mut [u8]) -> io::Result<usize> {
        if offset >= self.length {
            return Ok(0);
        }
        self.archive.read_at(offset, output).map_err(|e| io::Error::new(e.kind(), Unreadable(e)))
    }
}

impl Size for Bytes {
    fn size(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.length))
    }
}

type Source = SizeCursor<Bytes>;
