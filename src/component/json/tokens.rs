//! JSON's tokens from a stream. jiter reads the strings and numbers, a window's worth at a time.

use std::io::Read;
use std::mem;

use encoding_rs::{UTF_16BE, UTF_16LE};
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

use super::source::Source;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::input::{Encoding, Lookahead};
use crate::limits::Limits;
use crate::scan::{is_space, whole_characters};

/// How much stays in the window behind the next token, for an error to point into.
const BEHIND: usize = 1024;
/// That of a surrogate pair.
const LONGEST_ESCAPE: usize = 12;

pub(super) struct Tokens<'a> {
    pub source: Source<'a>,
    at: usize,
    /// A piece of a string in quotes, and jiter's buffer.
    piece: Vec<u8>,
    tape: Vec<u8>,
}

impl<'a> Tokens<'a> {
    pub fn new(name: &'a str, reader: impl Read + 'a, charset: Option<Encoding>) -> Result<Self> {
        let mut reader = Lookahead::new(reader);
        let encoding = match reader.peek(3) {
            [0xEF, 0xBB, 0xBF, ..] => Encoding::Utf8,
            [0xFF, 0xFE, ..] | [1..0x80, 0, ..] => Encoding::Other(UTF_16LE),
            [0xFE, 0xFF, ..] | [0, 1..0x80, ..] => Encoding::Other(UTF_16BE),
            _ => charset.unwrap_or(Encoding::Utf8),
        };
        let source = Source::new(name, reader, encoding);
        let mut tokens = Self { source, at: 0, piece: Vec::new(), tape: Vec::new() };
        tokens.want(3)?;
        tokens.skip("\u{FEFF}".as_bytes());
        Ok(tokens)
    }

    #[inline(always)]
    fn rest(&self) -> &[u8] {
        &self.source.window()[self.at..]
    }

    #[inline(always)]
    pub fn offset(&self) -> u64 {
        self.source.start + self.at as u64
    }

    /// Reads until `length` bytes lie ahead, and says whether they do.
    #[inline(never)]
    fn want(&mut self, length: usize) -> Result<bool> {
        while self.rest().len() < length && !self.source.has_ended {
            let done = self.at.saturating_sub(BEHIND);
            self.at -= done;
            self.source.advance(done)?;
        }
        Ok(self.rest().len() >= length)
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        match self.source.window().get(self.at) {
            Some(&byte) if byte > b' ' => Ok(Some(byte)),
            _ => self.peek_past_space(),
        }
    }

    fn peek_past_space(&mut self) -> Result<Option<u8>> {
        loop {
            self.at += self.rest().iter().take_while(|&&byte| is_space(byte)).count();
            if !self.rest().is_empty() || !self.want(1)? {
                return Ok(self.rest().first().copied());
            }
        }
    }

    /// Passes the next token if it is `mark`.
    #[inline(always)]
    pub fn eat(&mut self, mark: u8) -> Result<bool> {
        let is_there = self.peek()? == Some(mark);
        self.at += usize::from(is_there);
        Ok(is_there)
    }

    /// Passes `bytes` if they come next in the window.
    #[inline(always)]
    pub fn skip(&mut self, bytes: &[u8]) -> bool {
        let is_there = self.rest().starts_with(bytes);
        self.at += if is_there { bytes.len() } else { 0 };
        is_there
    }

    /// After a value in an object or array that ends with `closer`: whether another follows.
    #[inline(always)]
    pub fn goes_on(&mut self, closer: u8) -> Result<bool> {
        match self.peek()? {
            Some(byte) if byte == b',' || byte == closer => {
                self.at += 1;
                Ok(byte == b',')
            }
            _ => Err(self.unexpected(if closer == b'}' { "`,` or `}`" } else { "`,` or `]`" })),
        }
    }

    #[cold]
    pub fn unexpected(&self, expected: &str) -> Error {
        let found = &self.rest()[..self.rest().len().min(4)];
        match String::from_utf8_lossy(found).chars().next() {
            Some(found) => {
                let found = shown(found.to_string().as_bytes());
                Error::malformed(self.offset(), format!("expected {expected}, not `{found}`"))
            }
            None => {
                Error::malformed(self.offset(), format!("expected {expected}, but the JSON ends"))
                    .with_help("the input may have been cut short")
            }
        }
    }

    /// Passes `true`, `false` or `null`.
    pub fn word(&mut self, word: &[u8]) -> Result<()> {
        self.want(word.len())?;
        if self.skip(word) { Ok(()) } else { Err(self.unexpected("a value")) }
    }

    /// Reads a key and its colon, and gives its offset.
    pub fn key(&mut self, key: &mut Vec<u8>) -> Result<u64> {
        if self.peek()? != Some(b'"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        let offset = self.offset();
        self.short_string(key)?;
        if self.eat(b':')? { Ok(offset) } else { Err(self.unexpected("`:`")) }
    }

    /// At a quote: a string that is a name.
    pub fn short_string(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let offset = self.offset();
        out.clear();
        if let Some(plain) = self.plain_string() {
            out.extend_from_slice(plain);
            return Ok(());
        }
        self.string(&mut |piece| {
            out.extend_from_slice(piece.as_bytes());
            if out.len() > Limits::default().name {
                Err(too_long("name").at(offset))
            } else {
                Ok(())
            }
        })
    }

    /// At a quote: the string, if it is ASCII that is written alike in JSON and XML.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<&[u8]> {
        let (window, start) = (self.source.window(), self.at + 1);
        let mut end = start;
        loop {
            let stops = stops(u64::from_le_bytes(*window.get(end..)?.first_chunk()?));
            end += stops.trailing_zeros() as usize / 8;
            if stops != 0 {
                break;
            }
        }
        (window[end] == b'"').then(|| {
            self.at = end + 1;
            &window[start..end]
        })
    }

    /// At a quote: any string, in pieces.
    pub fn string(&mut self, each: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
        self.at += 1;
        loop {
            let (length, is_closed) = piece_of(self.rest());
            let is_cut_short = !is_closed && self.source.has_ended;
            let length = if is_cut_short { self.rest().len() } else { length };
            self.piece.clear();
            self.piece.push(b'"');
            self.piece.extend_from_slice(&self.source.window()[self.at..][..length]);
            self.piece.extend((!is_cut_short).then_some(b'"'));
            let mut jiter = Jiter::with_tape(&self.piece, mem::take(&mut self.tape));
            each(jiter.known_str().map_err(|error| broken(error, self.offset() - 1))?)?;
            self.tape = jiter.into_tape();
            self.at += length + usize::from(is_closed);
            if is_closed {
                return Ok(());
            }
            self.want(self.rest().len() + 1)?;
        }
    }

    /// A number, as it is written.
    #[inline]
    pub fn number(&mut self) -> Result<&[u8]> {
        let is_part = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let length = loop {
            match self.rest().iter().position(|byte| !is_part(byte)) {
                Some(length) => break length,
                None if self.source.has_ended => break self.rest().len(),
                None if self.rest().len() > Limits::default().name => {
                    return Err(too_long("number").at(self.offset()));
                }
                None => drop(self.want(self.rest().len() + 1)?),
            }
        };
        let (start, offset) = (self.at, self.offset());
        let mut jiter = Jiter::new(&self.source.window()[start..start + length]);
        self.at += jiter.next_number_bytes().map_err(|error| broken(error, offset))?.len();
        Ok(&self.source.window()[start..self.at])
    }
}

/// The lowest bit that is set lies in the first of eight bytes that is not plain.
#[inline(always)]
fn stops(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    // `"` and `&` differ in one bit, and so do `<` and `>`.
    let marks = equal(word | (ONES * 4), b'&') | equal(word | (ONES * 2), b'>');
    (word | below(word, b' ') | marks | equal(word, b'\\')) & (ONES * 0x80)
}

/// How much of a string's rest is whole characters and escapes, and whether its quote follows.
fn piece_of(rest: &[u8]) -> (usize, bool) {
    let mut at = 0;
    while let Some(found) = memchr::memchr2(b'"', b'\\', &rest[at..]) {
        at += found;
        let length = match rest[at..] {
            [b'"', ..] => return (at, true),
            [_, b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => LONGEST_ESCAPE,
            [_, b'u', ..] => 6,
            _ => 2,
        };
        if at + length > rest.len() {
            return (at, false);
        }
        at += length;
    }
    (at + whole_characters(&rest[at..]), false)
}

#[cold]
fn broken(error: JiterError, start: u64) -> Error {
    let message = match &error.error_type {
        JiterErrorType::JsonError(JsonErrorType::EofWhileParsingString) => {
            "the JSON ends inside a string".to_owned()
        }
        JiterErrorType::JsonError(JsonErrorType::EofWhileParsingValue) => "invalid number".into(),
        JiterErrorType::JsonError(JsonErrorType::InvalidUnicodeCodePoint) => {
            "a string holds something that is no character in its encoding".into()
        }
        other => other.to_string(),
    };
    Error::malformed(start + error.index as u64, message)
}

#[cold]
pub(super) fn too_long(what: &str) -> Error {
    let limit = Limits::default().name >> 10;
    Error::new(ErrorKind::Limit, format!("a {what} is longer than the limit of {limit} KiB"))
}
