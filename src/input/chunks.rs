//! Cuts a sequence of inputs into loads of work: one chunk of a large input, or several small ones.

use std::fs::File;
use std::io::{self, Read};
use std::iter::Peekable;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::mapping::Mapping;
use super::trail::{Overflow, Past, Trail};
use super::window::{View, Window};
use super::{Input, Source};
use crate::error::{Error, Result};

/// Room before a chunk that was read, for the unfinished token of the one before.
const HEADROOM: usize = 16 << 10;
/// Bounds a load of tiny files.
const MOST_DOCUMENTS: usize = 64;

/// An input that is in memory whole.
#[derive(Clone)]
enum Resident<'a> {
    Slice(&'a [u8]),
    Mapped(Arc<Mapping>),
}

impl Resident<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Slice(bytes) => bytes,
            Self::Mapped(mapping) => mapping.bytes(),
        }
    }
}

enum Bytes<'a> {
    Resident(Resident<'a>),
    /// In the load's buffer.
    Buffered,
    /// A small file, which the thread that gets it will read.
    Unread(PathBuf),
}

/// A stretch of one input.
pub(crate) struct Chunk<'a> {
    pub name: Arc<str>,
    pub is_first: bool,
    pub is_last: bool,
    /// Why it could not be read.
    pub error: Option<Error>,
    bytes: Bytes<'a>,
    /// Where it is in those bytes, and in the input.
    range: Range<usize>,
    start: u64,
    past: Past,
    is_stream: bool,
}

#[derive(Default)]
pub(crate) struct Load<'a> {
    /// Whole documents, or else a single chunk.
    pub chunks: Vec<Chunk<'a>>,
    buffer: Vec<u8>,
}

impl<'a> Chunk<'a> {
    fn whole(name: Arc<str>, bytes: Bytes<'a>, length: usize) -> Self {
        let (range, past) = (0..length, Past::default());
        Self {
            name,
            is_first: true,
            is_last: true,
            error: None,
            bytes,
            range,
            start: 0,
            past,
            is_stream: false,
        }
    }

    /// How many stored bytes it stands for.
    pub fn weight(&self) -> u64 {
        self.range.len() as u64
    }

    pub fn is_whole(&self) -> bool {
        self.is_first && self.is_last
    }

    fn fail(&mut self, error: io::Error) {
        self.error = Some(Error::io(format_args!("read {}", self.name), error));
        self.is_last = true;
    }

    /// Lets go of the input before `offset`, which no thread will look at again.
    pub fn release(&self, offset: u64) {
        if let Bytes::Resident(Resident::Mapped(mapping)) = &self.bytes {
            mapping.release(offset as usize);
        }
    }

    /// Fails if the input has changed under the scanner.
    pub fn verify(&self) -> Result<()> {
        let Bytes::Resident(Resident::Mapped(mapping)) = &self.bytes else { return Ok(()) };
        mapping.verify().map_err(|error| Error::io(format_args!("read {}", self.name), error))
    }
}

impl Load<'_> {
    pub fn window(&self, chunk: usize) -> Window<'_> {
        let Chunk { bytes, range, start, past, name, .. } = &self.chunks[chunk];
        let bytes =
            if let Bytes::Resident(resident) = bytes { resident.bytes() } else { &self.buffer };
        Window { view: View { bytes: &bytes[range.clone()], start: *start }, past, name }
    }

    /// Brings the bytes into memory, where claiming them has not.
    pub fn fetch(&mut self) {
        let mut end = 0;
        for chunk in &mut self.chunks {
            if let Bytes::Resident(Resident::Mapped(mapping)) = &chunk.bytes {
                mapping.populate(chunk.range.clone());
            }
            let Bytes::Unread(path) = &chunk.bytes else { continue };
            match File::open(path)
                .and_then(|mut file| fill(&mut file, &mut self.buffer, end..usize::MAX))
            {
                Ok(length) => chunk.range = end..end + length,
                Err(error) => chunk.fail(error),
            }
            end = end.max(chunk.range.end);
        }
    }

    /// Stretches the load's one chunk back to `offset`, where the scanner stands.
    pub fn join(&mut self, offset: u64, trail: &mut Trail) {
        let chunk = &mut self.chunks[0];
        let missing = (chunk.start - offset) as usize;
        chunk.start = offset;
        if chunk.is_stream {
            chunk.past = trail.past.clone();
        }
        match &chunk.bytes {
            Bytes::Resident(Resident::Slice(_)) => (chunk.start, chunk.range.start) = (0, 0),
            Bytes::Resident(_) => chunk.range.start -= missing,
            _ if missing <= chunk.range.start => {
                chunk.range.start -= missing;
                self.buffer[chunk.range.start..][..missing].copy_from_slice(&trail.carry);
            }
            _ => {
                trail.carry.extend_from_slice(&self.buffer[chunk.range.clone()]);
                self.buffer = std::mem::take(&mut trail.carry);
                chunk.range = 0..self.buffer.len();
            }
        }
    }

    /// Leaves in `trail` what later chunks need of this one, now that the scanner is at `offset`.
    pub fn leave(
        &mut self,
        offset: u64,
        needed_from: Option<u64>,
        overflow: Overflow<'_>,
        trail: &mut Trail,
    ) -> Result<()> {
        let (view, chunk) = (self.window(0).view, &self.chunks[0]);
        if !matches!(chunk.bytes, Bytes::Buffered) {
            return Ok(());
        }
        if offset == view.start && chunk.range == (0..self.buffer.len()) {
            // A huge tag goes from thread to thread without being copied.
            trail.carry = std::mem::take(&mut self.buffer);
            self.chunks[0].range = 0..0;
            return Ok(());
        }
        trail.carry.clear();
        trail.carry.extend_from_slice(view.from(offset));
        if chunk.is_stream { trail.pass(view.up_to(offset), needed_from, overflow) } else { Ok(()) }
    }
}

/// Reads until `range` of `buffer` is full or the input ends, and returns how much came.
fn fill(reader: &mut dyn Read, buffer: &mut Vec<u8>, range: Range<usize>) -> io::Result<usize> {
    let mut at = range.start;
    while at < range.end {
        if buffer.len() <= at {
            buffer.resize((at * 2).max(64 << 10), 0);
        }
        let end = range.end.min(buffer.len());
        match reader.read(&mut buffer[at..end]) {
            Ok(0) => break,
            Ok(length) => at += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(at - range.start)
}

enum Supply<'a> {
    Resident(Resident<'a>),
    Reader(Box<dyn Read + Send + 'a>),
}

/// A large input that has been started on.
struct Open<'a> {
    name: Arc<str>,
    supply: Supply<'a>,
    file: Option<Arc<File>>,
    offset: u64,
}

impl<'a> Open<'a> {
    fn new(Input { name, source }: Input<'a>) -> io::Result<Self> {
        let (supply, file) = match source {
            Source::Bytes(bytes) => (Supply::Resident(Resident::Slice(bytes)), None),
            Source::Reader(reader) => (Supply::Reader(reader), None),
            Source::File { path, may_map } => {
                let file = Arc::new(File::open(path)?);
                let is_regular = file.metadata()?.is_file();
                // Some file systems cannot map, and are read like any other stream.
                let supply = match (is_regular && may_map).then(|| Mapping::new(Arc::clone(&file)))
                {
                    Some(Ok(mapping)) => Supply::Resident(Resident::Mapped(Arc::new(mapping))),
                    _ => {
                        Supply::Reader(Box::new(positioned_or_plain(Arc::clone(&file), is_regular)))
                    }
                };
                (supply, is_regular.then_some(file))
            }
        };
        Ok(Self { name, supply, file, offset: 0 })
    }

    fn next(&mut self, size: usize, buffer: &mut Vec<u8>) -> Chunk<'a> {
        let mut chunk = Chunk::whole(Arc::clone(&self.name), Bytes::Buffered, 0);
        (chunk.is_first, chunk.start) = (self.offset == 0, self.offset);
        chunk.past = self.file.clone().map(Past::of_file).unwrap_or_default();
        match &mut self.supply {
            Supply::Resident(resident) => {
                let (start, length) = (self.offset as usize, resident.bytes().len());
                chunk.range = start..length.min(start + size);
                chunk.is_last = chunk.range.end == length;
                chunk.bytes = Bytes::Resident(resident.clone());
            }
            Supply::Reader(reader) => match fill(reader, buffer, HEADROOM..HEADROOM + size) {
                Ok(length) => {
                    (chunk.range, chunk.is_last) = (HEADROOM..HEADROOM + length, length < size);
                    chunk.is_stream = self.file.is_none();
                }
                Err(error) => chunk.fail(error),
            },
        }
        self.offset += chunk.range.len() as u64;
        chunk
    }
}

/// Reads a regular file by position, because its past is read meanwhile, which moves the cursor
/// on some systems.
fn positioned_or_plain(file: Arc<File>, is_regular: bool) -> impl Read {
    struct Shared(Arc<File>, Option<u64>);
    impl Read for Shared {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let Some(at) = &mut self.1 else { return self.0.read(buffer) };
            positioned_io::ReadAt::read_at(&*self.0, *at, buffer)
                .inspect(|length| *at += *length as u64)
        }
    }
    Shared(file, is_regular.then_some(0))
}

pub(crate) struct Chunker<'a> {
    inputs: Peekable<std::vec::IntoIter<Input<'a>>>,
    open: Option<Open<'a>>,
    size: usize,
}

impl<'a> Chunker<'a> {
    pub fn new(inputs: Vec<Input<'a>>, size: usize) -> Self {
        Self { inputs: inputs.into_iter().peekable(), open: None, size }
    }

    pub fn is_finished(&mut self) -> bool {
        self.open.is_none() && self.inputs.peek().is_none()
    }

    /// Replaces `load` with the next, which is empty at the end. It must then be fetched.
    pub fn next(&mut self, load: &mut Load<'a>) {
        load.chunks.clear();
        if load.buffer.len() > 8 * (HEADROOM + self.size) {
            load.buffer = Vec::new();
        }
        let mut room = self.size;
        while self.open.is_none() && room > 0 && load.chunks.len() < MOST_DOCUMENTS {
            let Some(input) = self.inputs.next() else { return };
            let name = Arc::clone(&input.name);
            match (input.small_size(self.size), input) {
                (Some(size), Input { source, .. }) => {
                    room = room.saturating_sub(size);
                    load.chunks.push(match source {
                        Source::Bytes(bytes) => {
                            Chunk::whole(name, Bytes::Resident(Resident::Slice(bytes)), size)
                        }
                        Source::File { path, .. } => Chunk::whole(name, Bytes::Unread(path), 0),
                        Source::Reader(_) => unreachable!("a reader has no known size"),
                    });
                }
                (None, input) => match Open::new(input) {
                    Ok(open) => self.open = Some(open),
                    Err(error) => {
                        let mut chunk = Chunk::whole(name, Bytes::Buffered, 0);
                        chunk.fail(error);
                        load.chunks.push(chunk);
                    }
                },
            }
        }
        if let Some(open) = self.open.as_mut().filter(|_| load.chunks.is_empty()) {
            let chunk = open.next(self.size, &mut load.buffer);
            self.open.take_if(|_| chunk.is_last);
            load.chunks.push(chunk);
        }
    }
}

impl Input<'_> {
    /// Its size as it is stored, if that is known.
    pub(crate) fn size(&self) -> Option<u64> {
        self.small_size(usize::MAX / 2).map(|size| size as u64)
    }

    /// Its size, if that is known and small enough for one thread to take it whole.
    pub(crate) fn small_size(&self, chunk_size: usize) -> Option<usize> {
        let size = match &self.source {
            Source::Bytes(bytes) => bytes.len() as u64,
            Source::File { path, .. } => {
                path.metadata().ok().filter(|about| about.is_file())?.len()
            }
            Source::Reader(_) => return None,
        };
        (size <= 2 * chunk_size as u64).then_some(size as usize)
    }

    /// Copies all of the input to `out`.
    pub(crate) fn copy_to(self, out: &mut dyn io::Write) -> io::Result<()> {
        match self.source {
            Source::Bytes(bytes) => out.write_all(bytes),
            Source::File { path, .. } => io::copy(&mut File::open(path)?, out).map(drop),
            Source::Reader(mut reader) => io::copy(&mut reader, out).map(drop),
        }
    }

    /// Copies the input into `folder`, so that it can be read twice.
    pub(crate) fn spooled(self, folder: &Path) -> Result<(Self, tempfile::TempPath)> {
        let name = Arc::clone(&self.name);
        let copy = tempfile::NamedTempFile::new_in(folder)
            .and_then(|mut copy| self.copy_to(&mut copy).map(|()| copy));
        let path = copy
            .map_err(|error| {
                Error::io(format_args!("copy {name} into {}", folder.display()), error)
            })?
            .into_temp_path();
        Ok((Self { name, ..Self::file(&*path) }, path))
    }
}
