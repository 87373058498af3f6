//! Reading an input more than once.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::open::{Document, Opened, Reading, read_error};
use super::{Input, Past, Source, spool_error};
use crate::error::{Error, Result};
use crate::temporary::{Temporary, TemporaryFile};

/// The kind and words of the failure that a copy stops at, to be told again after its bytes.
#[derive(Clone)]
pub(super) struct Damage(io::ErrorKind, Arc<str>);

impl Read for Damage {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0, &*self.1))
    }
}

impl<'a> Input<'a> {
    /// An equal input, if this one can be read twice.
    pub(crate) fn try_clone(&self) -> Option<Self> {
        let source = match &self.source {
            Source::Bytes(bytes) => Source::Bytes(bytes),
            Source::Owned(bytes) => Source::Owned(Arc::clone(bytes)),
            Source::Content(content) => Source::Content(content.clone()),
            Source::Damaged(path, damage) => Source::Damaged(path.clone(), damage.clone()),
            #[cfg(feature = "map")]
            Source::Unnamed(file) => Source::Unnamed(Arc::clone(file)),
            Source::File { path, may_map } if path.is_file() || path.is_dir() => {
                Source::File { path: path.clone(), may_map: *may_map }
            }
            Source::File { .. } | Source::Reader(_) | Source::Decoded(..) => return None,
        };
        Some(self.with_source(source))
    }

    /// Copies the input into `folder` as it is stored, so that it can be read twice.
    pub(crate) fn spooled(self, folder: &Path) -> Result<(Self, TemporaryFile)> {
        let mut input = self.with_source(Source::Bytes(&[]));
        let name = &input.name;
        let stored = self.unmetered().map_err(|error| read_error(name, error, 0))?;
        let (damage, copy) = Temporary::new(|| tempfile::NamedTempFile::new_in(folder))
            .and_then(|copy| Ok((stored.copy_to(&mut copy.as_file())?, copy)))
            .map_err(|error| spool_error(name, folder, error))?;
        input.source = match damage {
            None => Source::File { path: copy.path().to_owned(), may_map: false },
            Some(damage) => {
                let kind = damage.io_error().map_or(io::ErrorKind::InvalidData, io::Error::kind);
                let damage = Damage(kind, damage.message().into());
                Source::Damaged(copy.path().to_owned(), damage)
            }
        };
        Ok((input, copy))
    }

    /// Whether it is a folder or an archive. It must be one that can be read twice.
    pub(crate) fn has_members(&self, reading: &Reading) -> bool {
        matches!(self.try_clone().map(|input| input.open(reading)), Some(Ok(Opened::Members(_))))
    }

    /// Copies a document in the encoding that it came in, decompressed as far as it can be.
    pub(crate) fn copy_to(self, out: &mut dyn Write, reading: &Reading) -> io::Result<()> {
        let document = match self.try_clone().map(|input| input.open(reading)) {
            Some(Ok(Opened::Document(document))) => document,
            _ => self.unmetered()?,
        };
        document.copy_to(out).map(drop)
    }
}

/// A document as UTF-8, to be read at any offset.
pub(crate) struct Image {
    pub file: Arc<File>,
    pub length: u64,
    /// The damage to its container that it stops at, if it does.
    pub damage: Option<Error>,
    /// For a window on any part of it, to place errors.
    pub past: Past,
}

impl Image {
    pub(super) fn new(
        file: Arc<File>,
        damage: Option<Error>,
        was: Past,
        name: &str,
    ) -> Result<Self> {
        let length = file.metadata().map_err(|error| read_error(name, error, 0))?.len();
        let mut past = Past::of_file(Arc::clone(&file));
        past.original = was.original;
        Ok(Self { file, length, damage, past })
    }
}

impl<'a> Input<'a> {
    pub(super) fn only_document(self, reading: &Reading) -> Result<Document<'a>> {
        let name = Arc::clone(&self.name);
        match self.open(reading)? {
            Opened::Document(document) => document.decoded(reading),
            Opened::Members(_) => Err(Error::usage(format!("{name} is not one document"))),
        }
    }

    /// The document as UTF-8: its own file if that is what it holds, or else a temporary one.
    pub(crate) fn image(self, reading: &Reading) -> Result<Image> {
        let document = self.only_document(reading)?;
        let (name, past) = (Arc::clone(&document.name), document.past());
        let (damage, file) = match &document.file {
            Some(file) => (None, Arc::clone(file)),
            None => tempfile::tempfile_in(&reading.temp_dir)
                .and_then(|mut file| Ok((document.copy_to(&mut file)?, Arc::new(file))))
                .map_err(|error| spool_error(&name, &reading.temp_dir, error))?,
        };
        Image::new(file, damage, past, &name)
    }

    /// This input with other bytes in place of its `image`'s.
    pub(crate) fn patched(&self, image: &Image, text: impl Read + Send + 'a) -> Self {
        self.with_source(Source::Decoded(Box::new(text), image.past.original.clone()))
    }
}
