//! Without the `compression` feature, a container is recognised and refused.

use std::io::{self, BufRead, ErrorKind, Read};
use std::sync::Arc;

use positioned_io::ReadAt;

use super::Container;

impl Container {
    pub fn decompress<'a>(
        self,
        _source: Box<dyn BufRead + Send + 'a>,
        _threads: usize,
    ) -> io::Result<Box<dyn Read + Send + 'a>> {
        Err(self.absent())
    }

    fn absent(self) -> io::Error {
        let message = format!("{} needs xsluice's `compression` feature", self.name());
        io::Error::new(ErrorKind::Unsupported, message)
    }
}

pub(crate) struct ZipEntry {
    pub name: String,
}

impl ZipEntry {
    pub fn open(self) -> io::Result<Box<dyn Read + Send>> {
        Err(Container::Zip.absent())
    }
}

pub(crate) fn zip_entries(
    _archive: Arc<dyn ReadAt + Send + Sync>,
    _length: u64,
) -> io::Result<impl Iterator<Item = ZipEntry> + Send> {
    Err::<std::iter::Empty<_>, _>(Container::Zip.absent())
}

pub(crate) enum Packed {}

impl Packed {
    pub fn for_name(name: &str) -> io::Result<Option<Self>> {
        Container::from_extension(name).map_or(Ok(None), |(container, _)| Err(container.absent()))
    }
}

#[derive(Default)]
pub(crate) struct Packer {}

impl Packer {
    pub fn pack(&mut self, file: &mut Packed, _piece: &[u8], _is_last: bool) -> io::Result<&[u8]> {
        match *file {}
    }
}
