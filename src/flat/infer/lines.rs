//! A sample's text, cut into records and fields by a dialect that is on trial.

use std::io::{BufRead, BufReader, Read};

use positioned_io::Cursor;

use crate::error::{Error, ErrorKind, Result};
use crate::input::{Image, Position, View, Window};

/// A record is held in memory.
const LONGEST_RECORD: usize = 16 << 20;

#[derive(Clone, Copy)]
pub(super) enum Dialect<'a> {
    Delimited { separator: &'a str, quote: Option<char> },
    Positional(&'a [usize]),
}

/// A sample as UTF-8, but for any bytes that are no text.
pub(super) struct Sample<'a> {
    pub name: &'a str,
    pub image: Image,
}

#[derive(Clone, Default)]
pub(super) struct Line {
    /// Without its line end.
    pub text: String,
    pub cells: Vec<Cell>,
}

#[derive(Clone)]
pub(super) struct Cell {
    pub value: String,
    pub is_quoted: bool,
}

impl Sample<'_> {
    fn reader(&self) -> impl BufRead {
        BufReader::with_capacity(64 << 10, Cursor::new(&*self.image.file))
    }

    fn unreadable(&self, error: std::io::Error) -> Error {
        Error::io(format_args!("read {}", self.name), error)
    }

    pub fn head(&self) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.reader()
            .take(1 << 20)
            .read_to_end(&mut head)
            .map_err(|error| self.unreadable(error))?;
        Ok(head)
    }

    pub fn locate(&self, error: Error) -> Error {
        let view = View { bytes: &[], start: self.image.length };
        Window { view, past: &self.image.past, name: self.name }
            .locate(error, &mut Position::default())
    }

    /// Calls `each` for up to `most` records, but not for empty lines, and returns the first
    /// record's line end and whether the last has one. Bad quoting is `Malformed`.
    pub fn read(
        &self,
        dialect: Dialect<'_>,
        most: u64,
        mut each: impl FnMut(&Line),
    ) -> Result<(&'static str, bool)> {
        let head = self.head()?;
        let last_byte = if head.contains(&b'\r') && !head.contains(&b'\n') { b'\r' } else { b'\n' };
        let (mut reader, mut bytes, mut line) = (self.reader(), Vec::new(), Line::default());
        let mut offset = if head.starts_with("\u{FEFF}".as_bytes()) { 3 } else { 0 };
        reader
            .read_exact(&mut [0; 3][..offset as usize])
            .map_err(|error| self.unreadable(error))?;
        let (mut count, mut first_end, mut is_ended, mut is_in_quotes) = (0, None, true, false);
        while count < most {
            let fault =
                |kind, message: &str, at: usize| Error::new(kind, message).at(offset + at as u64);
            let (before, room) = (bytes.len(), (LONGEST_RECORD + 1 - bytes.len()) as u64);
            let read = reader.by_ref().take(room).read_until(last_byte, &mut bytes);
            match (read.map_err(|error| self.unreadable(error))?, dialect) {
                (0, _) if !is_in_quotes => break,
                (0, _) => {
                    return Err(fault(
                        ErrorKind::Malformed,
                        "a quote in this record is never closed",
                        0,
                    ));
                }
                _ if bytes.len() > LONGEST_RECORD => {
                    let kind = if is_in_quotes { ErrorKind::Malformed } else { ErrorKind::Limit };
                    return Err(fault(kind, "this record is longer than 16 MiB", 0));
                }
                // Only a quote can end the field, so the record need not be cut again.
                (_, Dialect::Delimited { quote: Some(quote), .. })
                    if is_in_quotes && !bytes[before..].contains(&(quote as u8)) =>
                {
                    continue;
                }
                _ => {}
            }
            let text = str::from_utf8(&bytes).map_err(|error| {
                fault(ErrorKind::Encoding, "the bytes here are not UTF-8", error.valid_up_to())
            })?;
            let end = ["\r\n", "\n", "\r"].into_iter().find(|end| text.ends_with(end));
            line.text.clear();
            line.text.push_str(&text[..text.len() - end.map_or(0, str::len)]);
            is_in_quotes = !line.cut(dialect).map_err(|error| {
                let at = error.offset().unwrap_or(0);
                error.at(offset + at)
            })?;
            if is_in_quotes {
                continue;
            }
            if !line.text.is_empty() {
                (count, first_end, is_ended) = (count + 1, first_end.or(end), end.is_some());
                each(&line);
            }
            offset += bytes.len() as u64;
            bytes.clear();
        }
        Ok((first_end.unwrap_or("\r\n"), is_ended))
    }
}

impl Line {
    /// Finds the cells. `false` means that the text ends inside quotes.
    fn cut(&mut self, dialect: Dialect<'_>) -> Result<bool> {
        let Self { text, cells } = self;
        let mut rest = text.as_str();
        let fault = |kind, message: String, rest: &str| {
            Error::new(kind, message).at((text.len() - rest.len()) as u64)
        };
        cells.clear();
        let (separator, quote) = match dialect {
            Dialect::Delimited { separator, quote } => (separator, quote),
            Dialect::Positional(widths) => {
                for &width in widths {
                    let (value, after) = rest
                        .split_at(rest.char_indices().nth(width).map_or(rest.len(), |(at, _)| at));
                    cells.extend(
                        (!value.is_empty())
                            .then(|| Cell { value: value.to_owned(), is_quoted: false }),
                    );
                    rest = after;
                }
                if rest.is_empty() {
                    return Ok(true);
                }
                let (length, total) = (text.chars().count(), widths.iter().sum::<usize>());
                let message =
                    format!("this line has {length} characters, and the widths add up to {total}");
                return Err(fault(ErrorKind::Record, message, rest));
            }
        };
        loop {
            let cell = match quote.and_then(|quote| Some((quote, rest.strip_prefix(quote)?))) {
                None => {
                    let (value, after) = rest.split_at(rest.find(separator).unwrap_or(rest.len()));
                    rest = after;
                    Cell { value: value.to_owned(), is_quoted: false }
                }
                Some((quote, mut inside)) => {
                    let mut value = String::new();
                    rest = loop {
                        let Some((part, after)) = inside.split_once(quote) else {
                            return Ok(false);
                        };
                        value.push_str(part);
                        let Some(more) = after.strip_prefix(quote) else { break after };
                        value.push(quote);
                        inside = more;
                    };
                    Cell { value, is_quoted: true }
                }
            };
            cells.push(cell);
            match rest.strip_prefix(separator) {
                Some(after) => rest = after,
                None if rest.is_empty() => return Ok(true),
                None => {
                    return Err(fault(
                        ErrorKind::Malformed,
                        "text follows a closing quote".to_owned(),
                        rest,
                    ));
                }
            }
        }
    }
}
