//! Lines and columns, which are counted only when they are needed.

use std::io::{self, Write};

use memchr::{memchr, memrchr2};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Position {
    pub offset: u64,
    pub line: u64,
    pub column: u64,
    follows_carriage_return: bool,
    /// How many bytes of a byte order mark the input has started with.
    mark: usize,
}

impl Default for Position {
    fn default() -> Self {
        Self { offset: 0, line: 1, column: 1, follows_carriage_return: false, mark: 0 }
    }
}

impl Position {
    /// Moves over `bytes`, which come next in the input.
    pub fn advance(&mut self, mut bytes: &[u8]) {
        const MARK: &[u8] = "\u{FEFF}".as_bytes();
        let start = self.offset;
        self.offset += bytes.len() as u64;
        if start == self.mark as u64 {
            let matching = MARK[self.mark..].iter().zip(bytes).take_while(|(a, b)| a == b).count();
            self.mark += matching;
            // The mark takes no column.
            self.column -= u64::from(matching > 0 && self.mark == MARK.len() && start > 0);
            bytes = &bytes[if start == 0 && self.mark == MARK.len() { matching } else { 0 }..];
        }
        if let Some(last) = memrchr2(b'\n', b'\r', bytes) {
            let mut ends = bytecount::count(bytes, b'\n');
            if memchr(b'\r', bytes).is_some() {
                // Counted in bytes, a whole vector of which is added at a time.
                let count = |(first, second): (&[u8], &[u8])| {
                    let pairs = first
                        .iter()
                        .zip(second)
                        .map(|(&a, &b)| u8::from((a == b'\r') & (b == b'\n')));
                    usize::from(pairs.fold(0, u8::wrapping_add))
                };
                let pairs: usize = bytes.chunks(128).zip(bytes[1..].chunks(128)).map(count).sum();
                ends += bytecount::count(bytes, b'\r') - pairs;
            }
            self.line +=
                (ends - usize::from(self.follows_carriage_return && bytes[0] == b'\n')) as u64;
            self.column = 1 + bytecount::num_chars(&bytes[last + 1..]) as u64;
        } else {
            self.column += bytecount::num_chars(bytes) as u64;
        }
        self.follows_carriage_return =
            bytes.last().map_or(self.follows_carriage_return, |&last| last == b'\r');
    }
}

#[cfg(feature = "flat")]
impl Position {
    /// Moves over bytes that take a default position to `length`. They split no line end.
    pub fn add(&mut self, length: Self) {
        self.column = if length.line > 1 { length.column } else { self.column + length.column - 1 };
        (self.offset, self.line) = (self.offset + length.offset, self.line + length.line - 1);
        self.follows_carriage_return = length.follows_carriage_return;
    }
}

impl Write for Position {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.advance(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A few positions in one input. Asked for offsets that now and then step back, as to the start of
/// an element around the last, they keep the counting of lines linear.
#[cfg(feature = "schema")]
#[derive(Default)]
pub(crate) struct Positions([Position; 4]);

#[cfg(feature = "schema")]
impl Positions {
    /// The best one to count on from.
    pub fn before(&mut self, offset: u64) -> &mut Position {
        let nearest = self.0.iter_mut().max_by_key(|own| (own.offset <= offset, own.offset));
        nearest.expect("there are four")
    }
}
