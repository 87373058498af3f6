//! Bytes of any size as windows: from a slice, a mapped file, a reader or the caller's pushes.

mod chunks;
mod mapping;
mod position;
mod trail;
mod window;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use chunks::{Chunk, Chunker, Load};
pub(crate) use position::Position;
pub(crate) use trail::{Overflow, Past, Trail};
pub(crate) use window::{View, Window};

/// One document to read, and its name for errors, `$file` and `{file}`.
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
}

enum Source<'a> {
    Bytes(&'a [u8]),
    File { path: PathBuf, may_map: bool },
    Reader(Box<dyn Read + Send + 'a>),
}

impl<'a> Input<'a> {
    /// A document in memory, or in a mapping of the caller's.
    pub fn bytes(name: &str, bytes: &'a [u8]) -> Self {
        Self { name: name.into(), source: Source::Bytes(bytes) }
    }

    /// A file, opened when its turn comes.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.to_string_lossy().into(), source: Source::File { path, may_map: false } }
    }

    /// A stream. It needs no buffer of its own. A record that is too large to keep in memory
    /// waits in a temporary file, if its bytes are wanted.
    pub fn reader(name: &str, reader: impl Read + Send + 'a) -> Self {
        Self { name: name.into(), source: Source::Reader(Box::new(reader)) }
    }

    /// An equal input, if this one can be read twice.
    pub(crate) fn try_clone(&self) -> Option<Self> {
        let source = match &self.source {
            Source::Bytes(bytes) => Source::Bytes(bytes),
            Source::File { path, may_map } if path.is_file() => {
                Source::File { path: path.clone(), may_map: *may_map }
            }
            Source::File { .. } | Source::Reader(_) => return None,
        };
        Some(Self { name: Arc::clone(&self.name), source })
    }
}
