//! A load of work, and its chunks: bringing them into memory, and joining each to the one before.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use super::mapping::Mapping;
use super::open::{Opened, Reading, is_plain};
use super::supply::Resident;
use super::trail::{Overflow, Past, Trail};
use super::window::{View, Window};
use super::{Input, Source};
use crate::container::Container;
use crate::error::{Error, Result};

/// Room before a chunk that was read, for the unfinished token of the one before.
pub(super) const HEADROOM: usize = 16 << 10;
/// How many chunks' worth the small inputs of a load may be decoded to.
const MOST_GROWTH: usize = 6;

pub(super) enum Bytes<'a> {
    Resident(Resident<'a>),
    /// In the load's buffer.
    Buffered,
    /// A small input, which the thread that gets it will read.
    Unread,
    /// None: the input will be run alone when its turn comes.
    Deferred,
}

/// A stretch of one input.
pub(crate) struct Chunk<'a> {
    pub name: Arc<str>,
    pub is_first: bool,
    pub is_last: bool,
    /// Why no more than these bytes could be read.
    pub error: Option<Error>,
    /// The input, if it is small or deferred.
    pub input: Option<Input<'a>>,
    pub(super) bytes: Bytes<'a>,
    /// Where it is in those bytes, and in the input.
    pub(super) range: Range<usize>,
    pub(super) start: u64,
    pub(super) past: Past,
    pub(super) is_stream: bool,
    /// The mapping that its bytes are in, or were decoded from.
    pub(super) mapping: Option<Arc<Mapping>>,
}

#[derive(Default)]
pub(crate) struct Load<'a> {
    /// Whole documents, or else a single chunk.
    pub chunks: Vec<Chunk<'a>>,
    pub(super) buffer: Vec<u8>,
}

impl<'a> Chunk<'a> {
    pub(super) fn whole(name: Arc<str>, bytes: Bytes<'a>) -> Self {
        let (error, input, range, start, past, is_stream, mapping) = Default::default();
        Self {
            name,
            is_first: true,
            is_last: true,
            error,
            input,
            bytes,
            range,
            start,
            past,
            is_stream,
            mapping,
        }
    }

    pub(super) fn of(input: Input<'a>, bytes: Bytes<'a>) -> Self {
        let name = Arc::clone(&input.name);
        Self { input: Some(input), ..Self::whole(name, bytes) }
    }

    /// Stands for an input that could not be opened. The error has its name.
    pub(super) fn failed(error: Error) -> Self {
        Self { error: Some(error), ..Self::whole("".into(), Bytes::Buffered) }
    }

    pub fn is_whole(&self) -> bool {
        self.is_first && self.is_last
    }

    pub fn is_deferred(&self) -> bool {
        matches!(self.bytes, Bytes::Deferred)
    }

    /// Lets go of the input before `offset`, which no thread will look at again.
    pub fn release(&self, offset: u64) {
        if let Bytes::Resident(Resident::Mapped(mapping)) = &self.bytes {
            mapping.release(offset as usize);
        }
    }

    /// Fails if the input has changed under the scanner.
    pub fn verify(&self) -> Result<()> {
        let Some(mapping) = &self.mapping else { return Ok(()) };
        mapping.verify().map_err(|error| Error::io(format_args!("read {}", self.name), error))
    }

    /// Reads a small input, into `room` of `buffer` unless it is in memory already.
    fn fetch(
        &mut self,
        buffer: &mut Vec<u8>,
        room: Range<usize>,
        reading: &Reading,
    ) -> io::Result<()> {
        let Some(input) = &self.input else { return Ok(()) };
        let resident = match &input.source {
            Source::Bytes(bytes) => Some(Resident::Slice(bytes)),
            Source::Owned(bytes) => Some(Resident::Owned(Arc::clone(bytes))),
            _ => None,
        };
        let (stored, start) = match (&resident, &input.source) {
            (Some(resident), _) => (resident.bytes(), 0),
            (None, Source::File { path, .. }) => {
                let (length, outcome) =
                    fill(&mut File::open(path)?, buffer, room.start..usize::MAX);
                (outcome.map(|()| &buffer[room.start..][..length])?, room.start)
            }
            (None, _) => unreachable!("a stream has no known size"),
        };
        let size = stored.len();
        if reading.selection.formats.is_flat(stored) {
            self.bytes = Bytes::Deferred;
            return Ok(());
        }
        if is_plain(stored, reading) {
            self.range = start..start + size;
            self.bytes = resident.map_or(Bytes::Buffered, Bytes::Resident);
        } else {
            let copy = input.with_source(Source::Owned(stored.into()));
            let Some((length, past)) = decode(copy, buffer, room.clone(), reading) else {
                self.bytes = Bytes::Deferred;
                return Ok(());
            };
            (self.bytes, self.range, self.past) =
                (Bytes::Buffered, room.start..room.start + length, past);
        }
        input.meter(reading).add(size);
        Ok(())
    }
}

/// Decodes a small input into `room`, if it is one sound document that fits.
fn decode(
    input: Input<'_>,
    buffer: &mut Vec<u8>,
    room: Range<usize>,
    reading: &Reading,
) -> Option<(usize, Past)> {
    let Source::Owned(stored) = &input.source else { return None };
    if room.is_empty() || matches!(Container::detect(stored), Some(Container::Zip)) {
        return None;
    }
    let reading = Reading { threads: 1, ..reading.untallied() };
    let Opened::Document(document) = input.open(&reading).ok()? else { return None };
    let document = document.decoded(&reading).ok()?;
    let past = document.past();
    let (length, outcome) = fill(&mut document.supply.into_reader(), buffer, room.clone());
    (outcome.is_ok() && length < room.len()).then_some((length, past))
}

impl Load<'_> {
    pub fn window(&self, chunk: usize) -> Window<'_> {
        let Chunk { bytes, range, start, past, name, .. } = &self.chunks[chunk];
        let bytes =
            if let Bytes::Resident(resident) = bytes { resident.bytes() } else { &self.buffer };
        Window { view: View { bytes: &bytes[range.clone()], start: *start }, past, name }
    }

    /// Brings the bytes into memory, where claiming them has not.
    pub fn fetch(&mut self, chunk_size: usize, reading: &Reading) {
        let mut end = 0;
        for chunk in &mut self.chunks {
            match &chunk.bytes {
                Bytes::Resident(Resident::Mapped(mapping)) => mapping.populate(chunk.range.clone()),
                Bytes::Unread => {
                    let fetched =
                        chunk.fetch(&mut self.buffer, end..MOST_GROWTH * chunk_size, reading);
                    chunk.error = fetched
                        .err()
                        .map(|error| Error::io(format_args!("read {}", chunk.name), error));
                    if matches!(chunk.bytes, Bytes::Buffered) {
                        end = end.max(chunk.range.end);
                    }
                }
                _ => {}
            }
        }
    }

    /// Stretches the load's one chunk back to `offset`, where the scanner stands.
    pub fn join(&mut self, offset: u64, trail: &mut Trail) {
        let chunk = &mut self.chunks[0];
        let missing = (chunk.start - offset) as usize;
        chunk.start = offset;
        if chunk.is_stream {
            trail.past.original = chunk.past.original.take();
            chunk.past = trail.past.clone();
        }
        match &chunk.bytes {
            Bytes::Resident(Resident::Slice(_) | Resident::Owned(_)) => {
                (chunk.start, chunk.range.start) = (0, 0)
            }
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

/// Reads until `range` of `buffer` is full or the input ends or fails, and returns how much came.
pub(super) fn fill(
    reader: &mut dyn Read,
    buffer: &mut Vec<u8>,
    range: Range<usize>,
) -> (usize, io::Result<()>) {
    let mut at = range.start;
    while at < range.end {
        if buffer.len() <= at {
            buffer.resize((at * 2).min(range.end).max(64 << 10), 0);
        }
        let end = range.end.min(buffer.len());
        match reader.read(&mut buffer[at..end]) {
            Ok(0) => break,
            Ok(length) => at += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return (at - range.start, Err(error)),
        }
    }
    (at - range.start, Ok(()))
}
