//! Finds the 48-bit marks, at any bit offset, that begin a bzip2 block or end a stream.

use std::io::{self, BufRead, ErrorKind};

pub(super) const MARK_BITS: u64 = 48;
const BLOCK: u64 = 0x3141_5926_5359;
const END: u64 = 0x1772_4538_5090;

/// The values that a mark's second and third bytes can have, which rule out most offsets.
const IS_INNER: [bool; 256] = {
    let (mut table, mut shift) = ([false; 256], 24);
    while shift < 40 {
        table[(BLOCK >> shift) as u8 as usize] = true;
        table[(END >> shift) as u8 as usize] = true;
        shift += 1;
    }
    table
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Block,
    EndOfStream,
    EndOfInput,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub bit: u64,
    pub kind: Kind,
}

/// The part of the input that is still needed. Offsets count bits from the input's start.
pub(super) struct Marks<R> {
    source: R,
    bytes: Vec<u8>,
    /// The number of bytes that came before `bytes`.
    released: u64,
    searched: u64,
    is_exhausted: bool,
    /// What ended the input, if not its end.
    pub failure: Option<io::Error>,
}

impl<R: BufRead> Marks<R> {
    /// No block is this long: 900,000 symbols of 20 bits, and their tables.
    const LONGEST_GAP: u64 = 8 * (4 << 20);

    pub fn new(source: R) -> Self {
        let bytes = Vec::new();
        Self { source, bytes, released: 0, searched: 0, is_exhausted: false, failure: None }
    }

    /// The next mark, which may be chance bits within a block.
    pub fn next(&mut self) -> Mark {
        let start = self.searched;
        loop {
            // A mark touches seven bytes, unless it is aligned. One that ends the input is let go.
            let first = self.index(self.searched);
            for (at, window) in self.bytes[first..].windows(7).enumerate() {
                if IS_INNER[usize::from(window[1])] & IS_INNER[usize::from(window[2])] {
                    let word = window.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
                    for shift in 0..8 {
                        let kind = match word >> (8 - shift) & ((1 << MARK_BITS) - 1) {
                            BLOCK => Kind::Block,
                            END => Kind::EndOfStream,
                            _ => continue,
                        };
                        let bit = (self.released + (first + at) as u64) * 8 + shift;
                        if bit >= self.searched {
                            self.searched = bit + 1;
                            return Mark { bit, kind };
                        }
                    }
                }
            }
            self.searched = self.searched.max(self.end().saturating_sub(MARK_BITS));
            if self.is_exhausted {
                return Mark { bit: self.end(), kind: Kind::EndOfInput };
            }
            if self.searched - start > Self::LONGEST_GAP {
                self.fail(super::Container::Bzip2.damaged("a block has no end"));
            } else {
                self.read_more();
            }
        }
    }

    fn read_more(&mut self) {
        match self.source.fill_buf() {
            Ok([]) => self.is_exhausted = true,
            Ok(more) => {
                let length = more.len().min(64 << 10);
                self.bytes.extend_from_slice(&more[..length]);
                self.source.consume(length);
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => self.fail(error),
        }
    }

    fn fail(&mut self, error: io::Error) {
        (self.failure, self.is_exhausted) = (Some(error), true);
    }

    fn index(&self, bit: u64) -> usize {
        (bit / 8 - self.released) as usize
    }

    fn end(&self) -> u64 {
        (self.released + self.bytes.len() as u64) * 8
    }

    /// The bits from `start` to at least `end` as bytes, as far as the input has whole ones.
    pub fn aligned(&self, start: u64, end: u64) -> Vec<u8> {
        let length = end.saturating_sub(start).div_ceil(8) as usize;
        let (bytes, shift) = (&self.bytes[self.index(start)..], start % 8);
        if shift == 0 {
            return bytes[..length.min(bytes.len())].to_vec();
        }
        let pairs = bytes.iter().zip(bytes.iter().skip(1)).take(length);
        pairs.map(|(high, low)| high << shift | low >> (8 - shift)).collect()
    }

    /// Lets go of what lies before `bit`.
    pub fn release(&mut self, bit: u64) {
        let count = self.index(bit.min(self.searched));
        if count > self.bytes.len() / 2 {
            self.bytes.drain(..count);
            self.released += count as u64;
        }
    }
}
