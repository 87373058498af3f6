//! The text that a parser has in hand, with its special bytes marked, and where more comes from.

use std::io::Read;

use super::program::Delimiter;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Position;
use crate::scan::{ByteSet, whole_characters};

/// Read at a time. A block and its XML stay in a core's cache.
pub(super) const BLOCK: usize = 256 << 10;
/// Kept from the parser until more follows, since the file's end is not for it: the trailer, and
/// empty lines.
pub(super) const HELD: usize = 16 << 10;
/// The most text that may be in hand, which is about the longest record.
const LONGEST: usize = 128 << 20;
/// Zeros after the text, which are special and are no delimiter, so that scans need not check.
const MARGIN: usize = 128;

/// Takes the trailer off the end of the text.
pub(super) type Trim<'a> = &'a (dyn Fn(&[u8]) -> Result<usize> + Sync);

pub(super) struct Source<'a> {
    reader: Box<dyn Read + Send + 'a>,
    held: Vec<u8>,
    trim: Option<Trim<'a>>,
    pub length: u64,
    pub is_finished: bool,
    /// What is wrong with the trailer. Its offset counts from the end of the text.
    pub bad_ending: Option<Error>,
    pub error: Option<Error>,
    /// The line end that was taken off the last line, which an escape character may want back.
    pub last_line_end: &'static str,
}

impl<'a> Source<'a> {
    pub fn new(reader: Box<dyn Read + Send + 'a>, trim: Option<Trim<'a>>) -> Self {
        let (held, length, is_finished, bad_ending, error, last_line_end) = Default::default();
        Self { reader, held, trim, length, is_finished, bad_ending, error, last_line_end }
    }

    /// Appends whole characters, and says whether it could.
    pub fn read(&mut self, bytes: &mut Vec<u8>) -> bool {
        if self.is_finished || self.error.is_some() {
            return false;
        }
        if bytes.len() > LONGEST {
            let error = Error::new(ErrorKind::Limit, "the record here is longer than 128 MiB");
            self.error = Some(error.with_help("look for a quote that is never closed"));
            return false;
        }
        let start = bytes.len();
        bytes.append(&mut self.held);
        let (before, mut wanted) = (bytes.len(), 4 << 10);
        // A small file is spared the clearing of a whole block.
        while bytes.len() - before < BLOCK && !self.is_finished {
            let at = bytes.len();
            wanted = if self.length > 0 { BLOCK } else { 4 * wanted }.min(BLOCK - (at - before));
            bytes.resize(at + wanted, 0);
            let mut end = at;
            while end < bytes.len() && !self.is_finished {
                match self.reader.read(&mut bytes[end..]) {
                    Ok(length) => (end, self.is_finished) = (end + length, length == 0),
                    Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                    Err(error) => {
                        self.error = Some(Error::io("read the flat file", error));
                        bytes.truncate(start);
                        return false;
                    }
                }
            }
            bytes.truncate(end);
        }
        self.length += (bytes.len() - before) as u64;
        if !self.is_finished {
            let end = whole_characters(&bytes[..bytes.len() - HELD]);
            self.held.extend_from_slice(&bytes[end..]);
            bytes.truncate(end);
            return true;
        }
        let mut end = without_empty_lines(&bytes[start..]);
        match self.trim.map(|trim| trim(&bytes[start..][..end])) {
            Some(Ok(body)) => end = without_empty_lines(&bytes[start..][..body]),
            Some(Err(error)) => self.bad_ending = Some(error),
            None => {}
        }
        let is_next = |own: &&str| bytes[start + end..].starts_with(own.as_bytes());
        self.last_line_end = ["\r\n", "\n", "\r"].into_iter().find(is_next).unwrap_or("");
        bytes.truncate(start + end);
        true
    }
}

/// How long `text` is without its last line end, the blank lines after that, and DOS's end mark.
fn without_empty_lines(text: &[u8]) -> usize {
    let text = text.strip_suffix(b"\x1A").unwrap_or(text);
    let last = text.iter().rposition(|byte| !b" \r\n".contains(byte)).map_or(0, |at| at + 1);
    last + text[last..].iter().take_while(|&&byte| byte == b' ').count()
}

pub(super) struct Text<'a, 's> {
    /// The text up to `end`, and then the margin.
    pub bytes: Vec<u8>,
    pub end: usize,
    marks: Vec<u64>,
    /// Where it is in the input.
    pub start: Position,
    pub is_last: bool,
    /// Whether more was wanted and could not be had, which makes what was matched worthless.
    pub is_short: bool,
    pub special: &'a ByteSet,
    pub source: Option<&'a mut Source<'s>>,
}

impl<'a> Text<'a, '_> {
    pub fn new(special: &'a ByteSet) -> Self {
        let (bytes, marks, start) = Default::default();
        let mut text = Self {
            bytes,
            end: 0,
            marks,
            start,
            is_last: false,
            is_short: false,
            special,
            source: None,
        };
        text.mark_from(0);
        text
    }

    /// Takes all of `bytes` as the text, of which that before `from` is marked already.
    pub fn mark_from(&mut self, from: usize) {
        self.end = self.bytes.len();
        // The character that the first line starts in.
        let line = from / 64 * 64;
        let checked = &self.bytes[whole_characters(&self.bytes[..line])..];
        let is_utf8 = encoding_rs::Encoding::utf8_valid_up_to(checked) == checked.len();
        self.bytes.resize(self.end + MARGIN, 0);
        self.marks.truncate(from / 64);
        let lines = self.bytes[line..].as_chunks().0;
        if is_utf8 {
            return self.special.mark(lines, &mut self.marks);
        }
        // A value with a special byte is checked, and so the bad one is found in its field.
        let mut special = self.special.clone();
        (0x80..=0xFF).for_each(|byte| special.insert(byte));
        special.mark(lines, &mut self.marks);
    }

    #[cold]
    pub fn more(&mut self) -> bool {
        let (end, Some(source)) = (self.end, &mut self.source) else {
            self.is_short |= !self.is_last;
            return false;
        };
        if self.is_last {
            return false;
        }
        self.bytes.truncate(end);
        let has_read = source.read(&mut self.bytes);
        (self.is_last, self.is_short) = (source.is_finished, !has_read);
        self.mark_from(end);
        has_read
    }

    /// Lets go of the text before `at`, and returns where that is now.
    pub fn release(&mut self, at: usize) -> usize {
        // Whole lines of marks, so that they need not be made again.
        let gone = at / 64 * 64;
        self.start.advance(&self.bytes[..gone]);
        self.bytes.drain(..gone);
        self.marks.drain(..gone / 64);
        self.end -= gone;
        at - gone
    }

    #[inline(always)]
    pub fn offset(&self, at: usize) -> u64 {
        self.start.offset + at as u64
    }

    /// The first special byte from `at`, or else `end`.
    #[inline(always)]
    pub fn next_mark(&self, at: usize) -> usize {
        let mut line = at / 64;
        let marks = self.marks[line] >> (at % 64);
        if marks != 0 {
            return at + marks.trailing_zeros() as usize;
        }
        loop {
            line += 1;
            if self.marks[line] != 0 {
                return line * 64 + self.marks[line].trailing_zeros() as usize;
            }
        }
    }

    #[inline(always)]
    pub fn byte(&mut self, at: usize) -> Option<u8> {
        while at >= self.end {
            if !self.more() {
                return None;
            }
        }
        Some(self.bytes[at])
    }

    #[inline(always)]
    pub fn is_over(&mut self, at: usize) -> bool {
        self.byte(at).is_none()
    }

    /// What follows the line end at `at`, if there is one.
    #[inline(always)]
    pub fn line_end(&mut self, at: usize) -> Option<usize> {
        match self.byte(at)? {
            b'\n' => Some(at + 1),
            b'\r' => Some(at + 1 + usize::from(self.byte(at + 1) == Some(b'\n'))),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn past_empty_lines(&mut self, mut at: usize) -> usize {
        while let Some(next) = self.line_end(at) {
            at = next;
        }
        at
    }

    /// The end of the line at `start`, if it has only `filler` and spaces, as a spreadsheet writes.
    #[inline(always)]
    pub fn empty_row(&mut self, filler: u8, start: usize) -> Option<usize> {
        let mut at = start;
        while self.byte(at).is_some_and(|byte| byte == filler || byte == b' ') {
            at += 1;
        }
        (at > start && self.stops_at(&[Delimiter::LineEnd], at)).then_some(at)
    }

    pub fn end_of_line(&mut self, mut at: usize) -> usize {
        while self.byte(at).is_some_and(|byte| !matches!(byte, b'\r' | b'\n')) {
            at = self.next_mark(at).max(at + 1);
        }
        at
    }

    /// What follows `delimiter`, if it is at `at`.
    #[inline(always)]
    pub fn take(&mut self, delimiter: &Delimiter, at: usize) -> Option<usize> {
        match delimiter {
            Delimiter::Byte(byte) => (self.byte(at)? == *byte).then_some(at + 1),
            Delimiter::LineEnd => self.line_end(at),
            Delimiter::Text(bytes) => self.take_text(bytes, at),
        }
    }

    fn take_text(&mut self, bytes: &[u8], at: usize) -> Option<usize> {
        bytes.iter().enumerate().try_fold(at, |at, (index, &byte)| match byte {
            // The file's last line end has been taken off.
            b'\n' if index > 0 && self.is_over(at) => Some(at),
            b'\n' => self.line_end(at),
            _ => (self.byte(at)? == byte).then_some(at + 1),
        })
    }

    pub fn take_character(&mut self, wanted: char, at: usize) -> Option<usize> {
        let mut bytes = [0; 4];
        let bytes = wanted.encode_utf8(&mut bytes).as_bytes();
        bytes.iter().try_fold(at, |at, &byte| (self.byte(at)? == byte).then_some(at + 1))
    }

    /// Whether one of `stops` is at `at`, or the text ends there.
    #[inline(always)]
    pub fn stops_at(&mut self, stops: &[Delimiter], at: usize) -> bool {
        self.is_over(at) || self.has_any(stops, at)
    }

    #[inline(always)]
    pub fn has_any(&mut self, delimiters: &[Delimiter], at: usize) -> bool {
        !delimiters.is_empty() && delimiters.iter().any(|own| self.take(own, at).is_some())
    }

    /// The length of the character at `at`, which is before the end.
    #[inline]
    pub fn character_length(&self, at: usize) -> usize {
        1 + self.bytes[at + 1..at + 4].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count()
    }
}
