//! A moving window of UTF-8 on a stream, which can say where an error is.

use std::io::{self, Read};

use crate::error::{Error, Result};
use crate::input::{
    Decoder, Encoding, Lookahead, Original, Overflow, Position, Trail, Transcoding, View, Window,
};

const FIRST_READ: usize = 4 << 10;
const BLOCK: usize = 64 << 10;

pub(super) struct Source<'a> {
    name: &'a str,
    reader: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    filled: usize,
    /// The offset of the window's first byte.
    pub start: u64,
    pub has_ended: bool,
    trail: Trail,
}

impl<'a> Source<'a> {
    pub fn new(name: &'a str, reader: Lookahead<impl Read + 'a>, encoding: Encoding) -> Self {
        let mut trail = Trail::default();
        let reader: Box<dyn Read + 'a> = match encoding {
            Encoding::Utf8 => Box::new(reader),
            encoding => {
                let decoder = Decoder::new(Original::new(encoding, None));
                trail.past.original = Some(decoder.original.clone());
                Box::new(Transcoding::new(reader, decoder))
            }
        };
        Self { name, reader, buffer: Vec::new(), filled: 0, start: 0, has_ended: false, trail }
    }

    #[inline(always)]
    pub fn window(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Lets go of the first `done` bytes, and reads more: as many again, if much is left.
    pub fn advance(&mut self, done: usize) -> Result<()> {
        let passed = View { bytes: &self.buffer[..done], start: self.start };
        self.trail.pass(passed, None, Overflow::LetGo(usize::MAX))?;
        self.buffer.copy_within(done..self.filled, 0);
        self.start += done as u64;
        self.filled -= done;
        let wanted = if self.filled > FIRST_READ { 2 * self.filled } else { self.filled + 1 };
        let room = (2 * self.buffer.len()).clamp(FIRST_READ, BLOCK).max(wanted);
        self.buffer.resize(room.max(self.buffer.len()), 0);
        while self.filled < wanted && !self.has_ended {
            match self.reader.read(&mut self.buffer[self.filled..]) {
                Ok(length) => (self.filled, self.has_ended) = (self.filled + length, length == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        let view = View { bytes: self.window(), start: self.start };
        let Some(offset) = error.offset() else { return error };
        let error = error.at(offset.clamp(view.start, view.end()));
        Window { view, past: &self.trail.past, name: self.name }
            .locate(error, &mut Position::default())
    }
}
