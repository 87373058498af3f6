//! From an input to its bytes: out of its containers, and then into UTF-8.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use positioned_io::ReadAt;

use super::encoding::{Encoding, Sniffer};
use super::mapping::Mapping;
use super::members::{self, Members, Selection};
use super::meter::{Meter, Metered, Tally};
use super::original::Original;
use super::supply::{Resident, Supply};
use super::trail::{KEPT_IN_MEMORY, Overflow, Past};
use super::transcode::{Decoder, Transcoding};
use super::{Input, Source};
use crate::container::Container;
use crate::error::{Error, ErrorKind, Result};

/// How many containers a document may be inside. An archive can be made to hold itself.
const DEEPEST: u8 = 8;

/// How a job opens its inputs.
#[derive(Clone)]
pub(crate) struct Reading {
    pub sniffer: Sniffer,
    pub selection: Selection,
    pub temp_dir: PathBuf,
    pub threads: usize,
    /// Whether whole documents may be written.
    pub keeps_originals: bool,
    pub tally: Arc<Tally>,
}

impl Reading {
    /// With the default of every option.
    #[cfg_attr(not(any(feature = "map", feature = "schema")), allow(dead_code))]
    pub fn plain() -> Self {
        let (sniffer, temp_dir) =
            (Sniffer { forced: None, is_strict: false }, std::env::temp_dir());
        let (selection, tally) = Default::default();
        Self { sniffer, selection, temp_dir, threads: 1, keeps_originals: false, tally }
    }

    /// For a look at an input that does not count as reading it.
    pub fn untallied(&self) -> Self {
        Self { tally: Arc::default(), ..self.clone() }
    }
}

pub(super) enum Opened<'a> {
    Document(Document<'a>),
    Members(Members<'a>),
}

/// One document, out of its containers.
pub(super) struct Document<'a> {
    pub name: Arc<str>,
    pub supply: Supply<'a>,
    /// The file that has the supply's very bytes.
    pub file: Option<Arc<File>>,
    pub mapping: Option<Arc<Mapping>>,
    pub original: Option<Arc<Original>>,
    /// How many containers it was in.
    pub depth: u8,
    is_decoded: bool,
}

impl<'a> Document<'a> {
    /// Makes the supply UTF-8.
    pub fn decoded(mut self, reading: &Reading) -> Result<Self> {
        let encoding = match &mut self.supply {
            _ if self.is_decoded => Encoding::Utf8,
            Supply::Resident(resident, _) => {
                reading.sniffer.decide(resident.bytes(), &self.name)?
            }
            Supply::Stream(stream) => stream.encoding(reading.sniffer, &self.name)?,
        };
        if encoding == Encoding::Utf8 {
            return Ok(self);
        }
        let overflow = Overflow::Spool(KEPT_IN_MEMORY, &reading.temp_dir);
        let decoder =
            Decoder::new(Original::new(encoding, reading.keeps_originals.then_some(overflow)));
        let original = Some(Arc::clone(&decoder.original));
        let supply = Supply::stream(Transcoding::new(self.supply.into_reader(), decoder));
        Ok(Self { supply, original, file: None, ..self })
    }

    pub fn past(&self) -> Past {
        let mut past = self.file.clone().map(Past::of_file).unwrap_or_default();
        past.original.clone_from(&self.original);
        past
    }

    /// Copies the supply to `out`. If it is damaged, that is all before the damage, and the fault.
    pub fn copy_to(self, out: &mut dyn Write) -> io::Result<Option<Error>> {
        let (mut reader, mut length) = (self.supply.into_reader(), 0);
        loop {
            let bytes = match reader.fill_buf() {
                Ok([]) => break,
                Ok(bytes) => bytes,
                Err(error) if is_damage(&error, self.depth) => {
                    return Ok(Some(read_error(&self.name, error, self.depth).at(length)));
                }
                Err(error) => return Err(error),
            };
            out.write_all(bytes)?;
            let copied = bytes.len();
            reader.consume(copied);
            length += copied as u64;
        }
        self.mapping.map_or(Ok(()), |mapping| mapping.verify()).map(|()| None)
    }
}

fn is_damage(error: &io::Error, depth: u8) -> bool {
    depth > 0 && matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof)
        || Error::seen_in(error).is_some_and(Error::blames_input)
}

/// Blames a failure to read on the input if a container is damaged, and otherwise on the machine.
#[cold]
pub(super) fn read_error(name: &str, error: io::Error, depth: u8) -> Error {
    match is_damage(&error, depth) && Error::seen_in(&error).is_none() {
        true => Error::new(ErrorKind::Malformed, error.to_string()).with_source(error),
        false => Error::io(format_args!("read {name}"), error),
    }
}

fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0"))
}

/// Whether an input that starts with `head` can be scanned as it is.
#[inline]
pub(super) fn is_plain(head: &[u8], reading: &Reading) -> bool {
    Container::detect(head).is_none()
        && !is_tar(head)
        && matches!(reading.sniffer.decide(head, ""), Ok(Encoding::Utf8))
}

impl<'a> Input<'a> {
    pub(super) fn meter(&self, reading: &Reading) -> Meter {
        Meter((self.depth == 0 && !self.is_counted).then(|| Arc::clone(&reading.tally)))
    }

    pub(super) fn open(self, reading: &Reading) -> Result<Opened<'a>> {
        let (name, meter, is_member) =
            (Arc::clone(&self.name), self.meter(reading), self.is_member);
        if let Source::File { path, .. } = &self.source
            && path.is_dir()
        {
            return Ok(Opened::Members(members::of_folder(path.clone(), &self, reading)));
        }
        let is_chosen = self.is_chosen;
        let mut document =
            self.stored(meter.clone()).map_err(|error| read_error(&name, error, 0))?;
        let refuse = |kind, message: &str| Error::new(kind, format!("{name}: {message}"));
        while let Some(container) = Container::detect(document.supply.head()) {
            let (depth, file) = (document.depth + 1, document.file.take());
            if depth > DEEPEST {
                let message = format!("archives are nested more than {DEEPEST} deep");
                return Err(refuse(ErrorKind::Limit, &message));
            }
            let fail = |error: io::Error| match is_damage(&error, depth)
                && Error::seen_in(&error).is_none()
            {
                true => refuse(ErrorKind::Malformed, &error.to_string()),
                false => read_error(&name, error, 0),
            };
            if matches!(container, Container::Zip) {
                let archive =
                    members::Archive { name: Arc::clone(&name), depth, is_member, is_chosen };
                if let Supply::Resident(Resident::Owned(bytes), _) = &document.supply {
                    meter.add(bytes.len());
                    let entries =
                        archive.members(Arc::new(bytes.to_vec()), bytes.len() as u64, reading);
                    return entries.map(Opened::Members).map_err(fail);
                }
                let (file, meter) = match file {
                    Some(file) => (file, meter),
                    None => (Arc::new(spool(document, reading)?), Meter(None)),
                };
                let length = file.metadata().map_err(fail)?.len();
                let entries = archive.members(Arc::new(Metered(file, meter)), length, reading);
                return entries.map(Opened::Members).map_err(fail);
            }
            let reader = container.decompress(document.supply.into_reader(), reading.threads);
            document =
                Document { supply: Supply::stream(reader.map_err(fail)?), depth, ..document };
        }
        if is_tar(document.supply.head()) {
            return Err(refuse(
                ErrorKind::Malformed,
                "this is a tar archive, which cannot be read",
            )
            .with_help("unpack it with `tar -xf`, and give the folder"));
        }
        Ok(Opened::Document(document))
    }

    pub(super) fn unmetered(self) -> io::Result<Document<'a>> {
        self.stored(Meter(None))
    }

    /// Its bytes as they are stored.
    fn stored(self, meter: Meter) -> io::Result<Document<'a>> {
        let (mut regular, mut mapping, mut original) = (None, None, None);
        let is_decoded = matches!(self.source, Source::Decoded(..));
        let supply = match self.source {
            Source::Bytes(bytes) => Supply::Resident(Resident::Slice(bytes), meter),
            Source::Owned(bytes) => Supply::Resident(Resident::Owned(bytes), meter),
            Source::Content(content) => Supply::stream(Metered(content.open()?, meter)),
            Source::Reader(reader) => Supply::stream(Metered(reader, meter)),
            Source::Decoded(reader, was) => {
                original = was;
                Supply::stream(Metered(reader, meter))
            }
            Source::Damaged(path, damage) => Supply::stream(File::open(path)?.chain(damage)),
            #[cfg(feature = "map")]
            Source::Unnamed(file) => {
                regular = Some(Arc::clone(&file));
                Supply::stream(SharedFile(file, Some(0)))
            }
            Source::File { path, may_map } => {
                let file = Arc::new(File::open(path)?);
                regular = file.metadata()?.is_file().then(|| Arc::clone(&file));
                // Some file systems cannot map, and are read like any other stream.
                mapping = regular
                    .clone()
                    .filter(|_| may_map)
                    .and_then(|file| Mapping::new(file).ok())
                    .map(Arc::new);
                match &mapping {
                    Some(mapping) => Supply::Resident(Resident::Mapped(Arc::clone(mapping)), meter),
                    None => Supply::stream(Metered(
                        SharedFile(file, regular.is_some().then_some(0)),
                        meter,
                    )),
                }
            }
        };
        Ok(Document {
            name: self.name,
            supply,
            file: regular,
            mapping,
            original,
            depth: self.depth,
            is_decoded,
        })
    }
}

/// A zip is read from its end, so one that is not a file is copied into one.
fn spool(document: Document<'_>, reading: &Reading) -> Result<File> {
    let name = Arc::clone(&document.name);
    let copied = tempfile::tempfile_in(&reading.temp_dir)
        .and_then(|mut file| Ok((document.copy_to(&mut file)?, file)));
    match copied.map_err(|error| super::spool_error(&name, &reading.temp_dir, error))? {
        (Some(damage), _) => Err(Error::new(damage.kind(), format!("{name}: {damage}"))),
        (None, file) => Ok(file),
    }
}

/// Reads a regular file by position, because its past is read meanwhile, which moves the cursor
/// on some systems.
struct SharedFile(Arc<File>, Option<u64>);

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(at) = &mut self.1 else { return self.0.read(buffer) };
        (*self.0).read_at(*at, buffer).inspect(|length| *at += *length as u64)
    }
}
