//! Cuts a sequence of inputs into loads of work: one chunk of a large input, or several small ones.

use std::sync::Arc;

use super::chunks::{Bytes, Chunk, HEADROOM, Load, fill};
use super::lookahead::Lookahead;
use super::members::Members;
use super::open::{Document, Opened, Reading, read_error};
use super::supply::Supply;
use super::{Input, Source};
use crate::error::{Error, Result};

/// Bounds a load of tiny files.
const MOST_DOCUMENTS: usize = 64;

/// Which inputs must be known to be good before any of their records is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Screening {
    None,
    /// Those in folders and archives.
    Members,
    All,
}

impl Screening {
    pub fn covers(self, input: &Input<'_>) -> bool {
        self == Self::All || self == Self::Members && input.is_member
    }
}

pub(crate) struct Chunker<'a, 'r> {
    /// The inputs, and above them the folders and archives that are being read.
    pending: Vec<Members<'a>>,
    /// A large document that has been started on, and how far.
    open: Option<(Document<'a>, u64)>,
    /// An input to be opened whatever its size, and never deferred.
    alone: Option<Input<'a>>,
    size: usize,
    screening: Screening,
    reading: &'r Reading,
}

impl<'a, 'r> Chunker<'a, 'r> {
    pub fn new(
        inputs: Vec<Input<'a>>,
        size: usize,
        screening: Screening,
        reading: &'r Reading,
    ) -> Self {
        Self::among(Box::new(inputs.into_iter().map(Ok)), size, screening, reading)
    }

    pub fn among(
        inputs: Members<'a>,
        size: usize,
        screening: Screening,
        reading: &'r Reading,
    ) -> Self {
        Self { pending: vec![inputs], open: None, alone: None, size, screening, reading }
    }

    /// For an input that has been deferred.
    pub fn alone(
        input: Input<'a>,
        size: usize,
        screening: Screening,
        reading: &'r Reading,
    ) -> Self {
        Self { alone: Some(input), ..Self::new(Vec::new(), size, screening, reading) }
    }

    /// Reads no more of the input that `chunk` is of.
    pub fn abandon(&mut self, chunk: &Chunk<'_>) {
        self.open.take_if(|(document, _)| Arc::ptr_eq(&document.name, &chunk.name));
    }

    pub fn is_finished(&self) -> bool {
        self.open.is_none() && self.pending.iter().all(|inputs| inputs.size_hint().1 == Some(0))
    }

    /// Replaces `load` with the next, which is empty at the end. It must then be fetched.
    pub fn next(&mut self, load: &mut Load<'a>) {
        load.chunks.clear();
        if load.buffer.len() > 8 * (HEADROOM + self.size) {
            load.buffer = Vec::new();
        }
        if let Some(input) = self.alone.take() {
            load.chunks.extend(self.start(input).err().map(Chunk::failed));
        }
        let mut room = self.size;
        while self.open.is_none() && room > 0 && load.chunks.len() < MOST_DOCUMENTS {
            let Some(inputs) = self.pending.last_mut() else { return };
            let input = match inputs.next() {
                Some(Ok(input)) => input.in_memory_if_entry(2 * self.size),
                Some(Err(error)) => {
                    load.chunks.push(Chunk::failed(error));
                    continue;
                }
                None => {
                    self.pending.pop();
                    continue;
                }
            };
            if let Some(size) = input.stored_size().filter(|&size| size <= 2 * self.size as u64) {
                room = room.saturating_sub(size as usize);
                load.chunks.push(Chunk::of(input, Bytes::Unread));
            } else if self.screening.covers(&input) && !input.is_folder() {
                room = 0;
                load.chunks.push(Chunk::of(input, Bytes::Deferred));
            } else {
                load.chunks.extend(self.start(input).err().map(Chunk::failed));
            }
        }
        if let Some((document, offset)) = self.open.as_mut().filter(|_| load.chunks.is_empty()) {
            let chunk = cut(document, *offset, self.size, &mut load.buffer);
            *offset += chunk.range.len() as u64;
            self.open.take_if(|_| chunk.is_last);
            load.chunks.push(chunk);
        }
    }

    fn start(&mut self, input: Input<'a>) -> Result<(), Error> {
        match input.open(self.reading)? {
            Opened::Members(members) => self.pending.push(members),
            Opened::Document(document) => self.open = Some((document.decoded(self.reading)?, 0)),
        }
        Ok(())
    }
}

/// The chunk of `document` at `offset`.
fn cut<'a>(
    document: &mut Document<'a>,
    offset: u64,
    size: usize,
    buffer: &mut Vec<u8>,
) -> Chunk<'a> {
    let mut chunk = Chunk::whole(Arc::clone(&document.name), Bytes::Buffered);
    (chunk.is_first, chunk.start) = (offset == 0, offset);
    (chunk.past, chunk.mapping) = (document.past(), document.mapping.clone());
    match &mut document.supply {
        Supply::Resident(resident, meter) => {
            let (start, length) = (offset as usize, resident.bytes().len());
            chunk.range = start..length.min(start + size);
            chunk.is_last = chunk.range.end == length;
            chunk.bytes = Bytes::Resident(resident.clone());
            meter.add(chunk.range.len());
        }
        Supply::Stream(stream) => {
            let (length, outcome) = fill(stream, buffer, HEADROOM..HEADROOM + size);
            (chunk.range, chunk.is_last) = (HEADROOM..HEADROOM + length, length < size);
            chunk.is_stream = document.file.is_none();
            chunk.error = outcome.err().map(|error| {
                let error = read_error(&document.name, error, document.depth);
                if error.blames_input() { error.at(offset + length as u64) } else { error }
            });
        }
    }
    chunk
}

impl Input<'_> {
    /// Reads an archive's entry now if it is small, so that several share a load.
    fn in_memory_if_entry(self, most: usize) -> Self {
        match self.source {
            Source::Reader(reader) if self.depth > 0 => {
                let mut reader = Lookahead::new(reader);
                reader.peek(most);
                let source = match reader.has_all() {
                    true => Source::Owned(reader.peek(0).into()),
                    false => Source::Reader(Box::new(reader)),
                };
                Self { source, ..self }
            }
            _ => self,
        }
    }
}
