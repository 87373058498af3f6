//! Bytes of any size as windows: from a slice, a mapped file, a reader or the caller's pushes.

mod again;
mod chunker;
mod chunks;
mod content;
mod encoding;
mod lookahead;
mod mapping;
mod members;
mod meter;
mod open;
mod original;
#[cfg(feature = "flat")]
mod plain;
mod position;
mod probe;
#[cfg(any(feature = "map", feature = "schema"))]
mod reference;
mod supply;
#[cfg(any(feature = "map", feature = "schema"))]
mod text;
mod trail;
mod transcode;
mod units;
mod window;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(feature = "flat")]
pub(crate) use again::Image;
pub(crate) use chunker::{Chunker, Screening};
pub(crate) use chunks::{Chunk, Load};
#[cfg(feature = "compression")]
pub(crate) use content::unpack_content;
pub(crate) use encoding::{Encoding, Sniffer};
pub(crate) use lookahead::Lookahead;
pub(crate) use members::{Members, Selection, Unpacked};
pub(crate) use open::Reading;
pub(crate) use original::Original;
pub(crate) use position::Position;
#[cfg(feature = "schema")]
pub(crate) use position::Positions;
pub(crate) use probe::{Formats, Probed, first_visible};
#[cfg(feature = "service")]
pub(crate) use reference::path_in_file_url;
#[cfg(any(feature = "map", feature = "schema"))]
pub(crate) use reference::resolve_reference;
#[cfg(any(feature = "map", feature = "schema"))]
pub(crate) use text::Text;
pub(crate) use trail::{KEPT_IN_MEMORY, Overflow, Past, Trail};
pub(crate) use transcode::{Decoder, Transcoding};
pub(crate) use window::{View, Window, locate_in};

use crate::error::Error;

/// A document, a folder or a zip archive to read, and its name for errors, `$file` and `{file}`.
/// Compression and encoding are known by content.
///
/// ```
/// use xsluice::{Input, Router};
///
/// let inputs = [Input::file("corpus/orders.xml"), Input::reader("upload", &b"<a/>"[..])];
/// let report = Router::builder().build()?.job(inputs).check()?;
/// assert_eq!((report.inputs, report.failures.len()), (2, 0));
/// # Ok::<(), xsluice::Error>(())
/// ```
pub struct Input<'a> {
    pub(crate) name: Arc<str>,
    source: Source<'a>,
    /// How many containers it was taken out of.
    depth: u8,
    /// Whether it was found in a folder or an archive, and whether by a pattern.
    is_member: bool,
    is_chosen: bool,
    /// Whether the stream that it is read from tallies its bytes already.
    is_counted: bool,
    /// The file that it was taken from, if it is not that file itself.
    origin: Option<Arc<Path>>,
}

enum Source<'a> {
    Bytes(&'a [u8]),
    Owned(Arc<[u8]>),
    /// A copy of what could be read of an archive's entry.
    Damaged(PathBuf, again::Damage),
    File {
        path: PathBuf,
        may_map: bool,
    },
    /// A temporary file of our own.
    #[cfg(feature = "map")]
    Unnamed(Arc<std::fs::File>),
    Content(crate::content::Content),
    Reader(Box<dyn Read + Send + 'a>),
    /// UTF-8, whatever it declares, and what it was before.
    Decoded(Box<dyn Read + Send + 'a>, Option<Arc<Original>>),
}

impl<'a> Input<'a> {
    /// A document in memory, or in a mapping of the caller's.
    pub fn bytes(name: &str, bytes: &'a [u8]) -> Self {
        Self::new(name, Source::Bytes(bytes))
    }

    /// A file, opened when its turn comes, or a folder, read recursively in name order.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::new(&path.to_string_lossy(), Source::File { path: path.clone(), may_map: false })
    }

    /// A stream. It needs no buffer of its own. A record that is too large to keep in memory
    /// waits in a temporary file, if its bytes are wanted.
    pub fn reader(name: &str, reader: impl Read + Send + 'a) -> Self {
        Self::new(name, Source::Reader(Box::new(reader)))
    }

    #[cfg(feature = "map")]
    pub(crate) fn unnamed_file(name: &str, file: std::fs::File) -> Self {
        Self::new(name, Source::Unnamed(Arc::new(file)))
    }

    fn new(name: &str, source: Source<'a>) -> Self {
        let (depth, is_member, is_chosen, is_counted, origin) = Default::default();
        Self { name: name.into(), source, depth, is_member, is_chosen, is_counted, origin }
    }

    fn with_source(&self, source: Source<'a>) -> Self {
        Self { name: Arc::clone(&self.name), source, origin: self.origin.clone(), ..*self }
    }

    #[cfg(feature = "map")]
    pub(crate) fn taken_from(self, origin: Option<Arc<Path>>) -> Self {
        Self { origin, ..self }
    }

    /// The file or folder that it is, or was taken from.
    pub(crate) fn path(&self) -> Option<Arc<Path>> {
        match &self.source {
            Source::File { path, .. } => Some(path.as_path().into()),
            _ => self.origin.clone(),
        }
    }

    fn is_folder(&self) -> bool {
        matches!(&self.source, Source::File { path, .. } if path.is_dir())
    }

    fn stored_size(&self) -> Option<u64> {
        match &self.source {
            Source::Bytes(bytes) => Some(bytes.len() as u64),
            Source::Owned(bytes) => Some(bytes.len() as u64),
            Source::File { path, .. } => {
                Some(path.metadata().ok().filter(|about| about.is_file())?.len())
            }
            _ => None,
        }
    }

    /// How many stored bytes reading it will take, if that is known.
    pub(crate) fn size(&self, reading: &Reading) -> Option<u64> {
        match &self.source {
            Source::File { path, .. } if path.is_dir() => {
                let members = members::of_folder(path.clone(), self, &reading.untallied());
                Some(members.filter_map(|member| member.ok()?.stored_size()).sum())
            }
            _ => self.stored_size(),
        }
    }
}

pub(crate) fn spool_error(name: &str, folder: &Path, error: io::Error) -> Error {
    Error::io(format_args!("copy {name} into {}", folder.display()), error)
        .with_help("--temp-dir chooses another folder")
}
