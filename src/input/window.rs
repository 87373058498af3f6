//! The part of an input that is in memory, and the way back to what came before it.

use std::io::{self, Write};
use std::ops::Range;

use super::encoding::Encoding;
use super::position::Position;
use super::trail::Past;
use crate::error::{Error, ErrorKind, Place, printable};

/// Some bytes of an input, and their offset in it.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub bytes: &'a [u8],
    pub start: u64,
}

impl<'a> View<'a> {
    pub const EMPTY: Self = Self { bytes: &[], start: 0 };

    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    #[inline(always)]
    pub fn from(&self, offset: u64) -> &'a [u8] {
        &self.bytes[(offset - self.start) as usize..]
    }

    pub fn up_to(&self, end: u64) -> Self {
        Self { bytes: &self.bytes[..(end - self.start) as usize], start: self.start }
    }

    #[inline(always)]
    pub fn get(&self, range: Range<u64>) -> Option<&'a [u8]> {
        self.bytes
            .get(range.start.checked_sub(self.start)? as usize..(range.end - self.start) as usize)
    }

    /// The input's offset of `part`, if it is borrowed from this view.
    #[inline(always)]
    pub fn offset_of(&self, part: &[u8]) -> Option<u64> {
        let at = part.as_ptr().addr().wrapping_sub(self.bytes.as_ptr().addr());
        (at < self.bytes.len()).then(|| self.start + at as u64)
    }
}

/// How far an excerpt reaches to either side of a fault, in bytes.
pub(super) const EXCERPT: u64 = 60;

#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    pub view: View<'a>,
    pub past: &'a Past,
    pub name: &'a str,
}

/// Places an error in a document of UTF-8 that starts with `bytes`.
#[cold]
pub(crate) fn locate_in(bytes: &[u8], name: &str, error: Error) -> Error {
    Window { view: View { bytes, start: 0 }, past: &Past::default(), name }
        .locate(error, &mut Position::default())
}

impl Window<'_> {
    /// Copies a range of the input that ends within the view.
    #[inline]
    pub fn write(&self, range: Range<u64>, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        if let Some(bytes) = self.view.get(range.clone()) {
            return out.write_all(bytes);
        }
        let seam = range.end.min(self.view.start);
        self.past.write(range.start..seam, out)?;
        out.write_all(self.view.get(seam..range.end).unwrap_or_default())
    }

    /// Copies a range that is a whole document, in the encoding that it came in.
    pub fn write_document(&self, range: Range<u64>, out: &mut impl Write) -> io::Result<()> {
        match &self.past.original {
            None => self.write(range, out),
            Some(original) => {
                original.write(range.clone(), &|out| self.write(range.clone(), out), out)
            }
        }
    }

    /// Gives `error` the line, column and excerpt of its offset. `known` is a position in this
    /// input, and moves up to the error, so that many errors are placed in one pass.
    #[cold]
    pub fn locate(&self, error: Error, known: &mut Position) -> Error {
        let Some(offset) =
            error.offset().filter(|_| error.place().is_none() && error.blames_input())
        else {
            return error;
        };
        let error = match self.past.original.as_ref().map(|original| original.encoding) {
            _ if error.kind() != ErrorKind::Encoding || error.help().is_some() => error,
            encoding => encoding.unwrap_or(Encoding::Utf8).explain(error, offset),
        };
        match self.place(offset, known) {
            Ok(place) => error.with_place(place),
            Err(failure) => Error::io(
                format_args!("read {} to show that {}", self.name, error.message()),
                failure,
            ),
        }
    }

    /// The line and column of `offset`. `known` is a position in this input, and moves there.
    pub fn position_of(&self, offset: u64, known: &mut Position) -> io::Result<Position> {
        let nearest = self.past.position_before(offset);
        if !(nearest.offset..=offset).contains(&known.offset) {
            *known = nearest;
        }
        self.write(known.offset..offset, known).map(|()| *known)
    }

    pub fn place(&self, offset: u64, known: &mut Position) -> io::Result<Place> {
        let around = self.past.readable(offset, self.view.end());
        let start = offset.saturating_sub(EXCERPT).max(around.start);
        let mut text = Vec::new();
        self.write(start..(offset + EXCERPT).min(around.end), &mut text)?;
        let mut at = (offset - start) as usize;
        // An input that stops short is at fault on its last line, not on the one after it.
        if offset == self.view.end() {
            at -= [&b"\r\n"[..], b"\n", b"\r"]
                .iter()
                .find(|end| text.ends_with(end))
                .map_or(0, |end| end.len());
        }
        let (before, after) = text.split_at(at);
        self.position_of(start + at as u64, known)?;

        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let before = before.rsplit(is_line_end).next().unwrap_or_default();
        let before = &before[before.iter().take_while(|byte| byte.leading_ones() == 1).count()..];
        let after = after.split(is_line_end).next().unwrap_or_default();
        let show = |bytes| printable(String::from_utf8_lossy(bytes).trim_start_matches('\u{FEFF}'));
        let (before, after) =
            (show(before).trim_start().to_owned(), show(after).trim_end().to_owned());
        Ok(Place {
            name: self.name.to_owned(),
            line: known.line,
            column: known.column,
            before,
            after,
        })
    }
}
