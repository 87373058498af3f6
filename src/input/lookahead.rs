//! A stream whose first bytes can be looked at before they are read.

use std::io::{self, BufRead, Read};

use super::encoding::{Encoding, Sniffer};
use crate::error::Result;

const FIRST_READ: usize = 8 << 10;
const BUFFER: usize = 128 << 10;

pub(crate) struct Lookahead<R> {
    reader: R,
    /// `buffer[start..end]` is yet to be read.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// How the stream ended, which is told after the bytes before that.
    ending: Option<io::Result<()>>,
}

impl<R: Read> Lookahead<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, buffer: Vec::new(), start: 0, end: 0, ending: None }
    }

    /// At least `length` bytes, unless the stream ends or fails before.
    pub fn peek(&mut self, length: usize) -> &[u8] {
        while self.end - self.start < length && self.ending.is_none() {
            if self.end == self.buffer.len() {
                self.buffer.resize((2 * self.end).max(FIRST_READ), 0);
            }
            match self.reader.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.ending = Some(Ok(())),
                Ok(length) => self.end += length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.ending = Some(Err(error)),
            }
        }
        &self.buffer[self.start..self.end]
    }

    /// Whether what has been peeked at is all of a sound stream.
    pub fn has_all(&self) -> bool {
        matches!(self.ending, Some(Ok(())))
    }

    /// Waits for no more bytes than it takes to tell.
    pub fn encoding(&mut self, sniffer: Sniffer, name: &str) -> Result<Encoding> {
        let mut wanted = 1;
        loop {
            let head = self.peek(wanted);
            match sniffer.sniff(head, head.len() < wanted, name)? {
                Some(encoding) => return Ok(encoding),
                None => wanted = head.len() + 1,
            }
        }
    }
}

impl<R: Read> Read for Lookahead<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.start == self.end && self.ending.is_none() {
            return self.reader.read(out);
        }
        self.fill_buf()?.read(out).inspect(|length| self.consume(*length))
    }
}

impl<R: Read> BufRead for Lookahead<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.end {
            if self.end == self.buffer.len() && self.end < BUFFER {
                self.buffer.resize(2 * self.end, 0);
            }
            (self.start, self.end) = (0, 0);
            if self.peek(1).is_empty() {
                self.ending.replace(Ok(())).transpose()?;
            }
        }
        Ok(&self.buffer[self.start..self.end])
    }

    fn consume(&mut self, length: usize) {
        self.start += length;
    }
}
