//! A handle to bytes of any size.

mod lazy;

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use positioned_io::ReadAt;

use lazy::Lazy;

use crate::error::{Error, Result};

/// Content up to this size stays in memory, and costs no thread and no file.
const SMALL: usize = 256 << 10;
const BLOCK: usize = 64 << 10;

/// Bytes of any size that can be read again and again. A clone is another handle to the same.
///
/// ```
/// use xsluice::component::Content;
///
/// let line = Content::from_bytes("ab\n");
/// let twice = Content::from_writer(move |out| line.write_to(out).and_then(|()| line.write_to(out)));
/// assert_eq!(twice.to_vec()?, b"ab\nab\n");
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct Content(Source);

#[derive(Clone)]
enum Source {
    Memory(Shared),
    File(Arc<Path>),
    Spool(Arc<File>),
    Written(Arc<Lazy>),
    Read(Arc<dyn Fn() -> Result<Box<dyn Read + Send>> + Send + Sync>),
}

#[derive(Clone)]
struct Shared(pub Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Content {
    /// Bytes in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Source::Memory(Shared(Arc::new(bytes.into()))))
    }

    /// A file, which is opened for each reading and must not change meanwhile.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self(Source::File(path.into().into()))
    }

    /// Whatever `write` writes. It is called when the bytes are wanted, perhaps several times, and
    /// must write the same each time. Its error reaches the reader as it is.
    pub fn from_writer(
        write: impl Fn(&mut (dyn Write + Send)) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Source::Written(Arc::new(Lazy::new(Box::new(write)))))
    }

    /// Whatever the reader from `open` gives, which must be the same each time. Unlike
    /// [`from_writer`](Self::from_writer), it needs no thread at any size.
    pub fn from_reader(
        open: impl Fn() -> Result<Box<dyn Read + Send>> + Send + Sync + 'static,
    ) -> Self {
        Self(Source::Read(Arc::new(open)))
    }

    /// Keeps what `write` writes now: in memory if it is small, and otherwise in a file without a
    /// name in the system's temporary folder. This is for bytes that come only once.
    pub fn spool(write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<Self> {
        let mut spool = Spool::default();
        write(&mut spool)?;
        spool.finish()
    }

    /// The bytes, if they are in memory already.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Source::Memory(bytes) => Some(bytes.as_ref()),
            Source::Written(lazy) => lazy.kept().map(Shared::as_ref),
            _ => None,
        }
    }

    /// The bytes if they are few, derived now and kept if need be.
    pub(crate) fn small_bytes(&self) -> Result<Option<&[u8]>> {
        if let Source::Written(lazy) = &self.0 {
            lazy.keep_if_small()?;
        }
        Ok(self.as_bytes().filter(|bytes| bytes.len() <= SMALL))
    }

    /// Content that cannot be read, for this reason.
    #[cfg(feature = "service")]
    pub(crate) fn failing(error: &Error) -> Self {
        let (kind, cause) = (error.kind(), error.message().to_owned());
        Self::from_writer(move |_| Err(Error::new(kind, &cause)))
    }

    /// About what it costs to keep: its memory, or as much for an open file.
    #[cfg(feature = "service")]
    pub(crate) fn weight(&self) -> usize {
        let otherwise = if matches!(self.0, Source::Spool(_)) { SMALL } else { 0 };
        self.as_bytes().map_or(otherwise, <[u8]>::len)
    }

    /// The same for clones, and for nothing else that is alive.
    pub(crate) fn address(&self) -> *const () {
        match &self.0 {
            Source::Memory(bytes) => Arc::as_ptr(&bytes.0).cast(),
            Source::File(path) => Arc::as_ptr(path).cast(),
            Source::Spool(file) => Arc::as_ptr(file).cast(),
            Source::Written(lazy) => Arc::as_ptr(lazy).cast(),
            Source::Read(open) => Arc::as_ptr(open).cast(),
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        if let Source::File(path) = &self.0 { Some(path) } else { None }
    }

    /// Reads from the start. [`Error::from`] turns the reader's errors back into what was raised.
    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        match &self.0 {
            Source::Memory(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            Source::File(path) => match File::open(path) {
                Ok(file) => Ok(Box::new(file)),
                Err(error) => Err(Error::io(format_args!("open {}", path.display()), error)),
            },
            Source::Spool(file) => Ok(Box::new(SpoolReader(Arc::clone(file), 0))),
            Source::Written(lazy) => lazy.open(),
            Source::Read(open) => open(),
        }
    }

    /// Writes all of it, on this thread.
    pub fn write_to(&self, out: &mut (dyn Write + Send)) -> Result<()> {
        match (self.as_bytes(), &self.0) {
            (Some(bytes), _) => Ok(out.write_all(bytes)?),
            (None, Source::Written(lazy)) => lazy.write_to(out),
            (None, _) => {
                io::copy(&mut io::BufReader::with_capacity(BLOCK, self.open()?), out)?;
                Ok(())
            }
        }
    }

    /// All of it, in memory.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    /// The first `most` bytes, or all if there are fewer.
    pub fn opening(&self, most: usize) -> Result<Vec<u8>> {
        // Whoever looks at the opening goes on to read the rest.
        if let Some(bytes) = self.small_bytes()? {
            return Ok(bytes[..most.min(bytes.len())].to_vec());
        }
        let mut opening = Vec::new();
        self.open()?.take(most as u64).read_to_end(&mut opening)?;
        Ok(opening)
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Source::Memory(bytes) => write!(f, "{} bytes", bytes.0.len()),
            Source::File(path) => path.fmt(f),
            Source::Spool(_) => f.write_str("a spool"),
            Source::Written(_) | Source::Read(_) => f.write_str("derived"),
        }
    }
}

/// Content in the making.
#[derive(Default)]
pub(crate) struct Spool {
    pending: Vec<u8>,
    file: Option<File>,
    folder: Option<PathBuf>,
}

impl Spool {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..Self::default() }
    }

    fn drain(&mut self, more: &[u8]) -> Result<()> {
        let folder = &*self.folder.get_or_insert_with(std::env::temp_dir);
        let mut append = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile_in(folder)?),
            };
            file.write_all(&self.pending)?;
            self.pending.clear();
            file.write_all(more)
        };
        append().map_err(|error| {
            Error::io(format_args!("keep a message in {}", folder.display()), error)
        })
    }

    pub fn finish(mut self) -> Result<Content> {
        if self.file.is_some() {
            self.drain(&[])?;
        }
        Ok(match self.file {
            Some(file) => Content(Source::Spool(Arc::new(file))),
            None => Content::from_bytes(self.pending),
        })
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() + bytes.len() > SMALL {
            self.drain(bytes)?;
        } else {
            self.pending.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Has a position of its own, since the file is shared.
struct SpoolReader(Arc<File>, u64);

impl Read for SpoolReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read_at(self.1, into)?;
        self.1 += count as u64;
        Ok(count)
    }
}
