//! A document that can be read at any offset, again and again: in memory if it is there already or
//! is small, and otherwise in a file.

use std::io::Cursor;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use positioned_io::ReadAt;
use tempfile::SpooledData;

use super::again::Image;
use super::open::{Reading, read_error};
use super::supply::{Resident, Supply};
use super::{Input, Past, Position, View, Window, spool_error};
use crate::error::{Error, Result};

/// A stream that is no longer than this is not copied to a file.
const SMALL: usize = 1 << 20;

/// A document as UTF-8.
pub(crate) struct Text<'a> {
    pub name: Arc<str>,
    /// The file or archive that it is in.
    pub path: Option<Arc<Path>>,
    store: Store<'a>,
}

enum Store<'a> {
    /// With the damage that it stops at, if any.
    Memory(Resident<'a>, Past, Option<Error>),
    File(Image),
}

impl<'a> Input<'a> {
    pub(crate) fn text(self, reading: &Reading) -> Result<Text<'a>> {
        let name = Arc::clone(&self.name);
        let path = self.path();
        let document = self.only_document(reading)?;
        let past = document.past();
        let store = match (&document.file, &document.supply) {
            (Some(file), _) => Store::File(Image::new(Arc::clone(file), None, past, &name)?),
            (None, Supply::Resident(resident, _)) => Store::Memory(resident.clone(), past, None),
            (None, Supply::Stream(_)) => {
                let mut spool = tempfile::spooled_tempfile_in(SMALL, &reading.temp_dir);
                let damage = (document.copy_to(&mut spool))
                    .map_err(|error| spool_error(&name, &reading.temp_dir, error))?;
                match spool.into_inner() {
                    SpooledData::InMemory(bytes) => Store::Memory(
                        Resident::Owned(Cursor::into_inner(bytes).into()),
                        past,
                        damage,
                    ),
                    SpooledData::OnDisk(file) => {
                        Store::File(Image::new(Arc::new(file), damage, past, &name)?)
                    }
                }
            }
        };
        Ok(Text { name, path, store })
    }
}

impl<'a> Text<'a> {
    /// `bytes` are UTF-8, whatever they declare.
    #[cfg(feature = "map")]
    pub fn decoded(name: &Arc<str>, path: Option<Arc<Path>>, bytes: &'a [u8]) -> Self {
        Self {
            name: Arc::clone(name),
            path,
            store: Store::Memory(Resident::Slice(bytes), Past::default(), None),
        }
    }
    pub fn length(&self) -> u64 {
        match &self.store {
            Store::Memory(resident, ..) => resident.bytes().len() as u64,
            Store::File(image) => image.length,
        }
    }

    /// Why the document could not be read to its end.
    pub fn take_damage(&mut self) -> Option<Error> {
        match &mut self.store {
            Store::Memory(.., damage) | Store::File(Image { damage, .. }) => damage.take(),
        }
    }

    pub fn read<'b>(&'b self, range: Range<u64>, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        match &self.store {
            Store::Memory(resident, ..) => {
                Ok(&resident.bytes()[range.start as usize..range.end as usize])
            }
            Store::File(image) => {
                let length = (range.end - range.start) as usize;
                buffer.resize(buffer.len().max(length), 0);
                let read = (*image.file).read_exact_at(range.start, &mut buffer[..length]);
                read.map(|()| &buffer[..length]).map_err(|error| read_error(&self.name, error, 0))
            }
        }
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        match &self.store {
            Store::Memory(resident, ..) => buffer.extend(resident.bytes()),
            Store::File(image) => self.read(0..image.length, &mut buffer).map(drop)?,
        }
        Ok(buffer)
    }

    /// Gives `error` the line, column and excerpt of its offset.
    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        let (view, past) = match &self.store {
            Store::Memory(resident, past, _) => (View { bytes: resident.bytes(), start: 0 }, past),
            Store::File(image) => (View { bytes: &[], start: image.length }, &image.past),
        };
        Window { view, past, name: &self.name }.locate(error, &mut Position::default())
    }
}
