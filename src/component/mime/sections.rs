//! Finds a multipart's boundaries in a stream, and reads what lies between them.

use std::io::{self, BufRead, Read};

use memchr::memmem::Finder;

use super::malformed;
use crate::error::{Result, shown};

/// The white space that may follow a boundary on its line.
const MOST_PADDING: usize = 1000;

/// A line that holds the boundary.
#[derive(Clone, Copy)]
struct Delimiter {
    /// Its own LF, or the end of the stream.
    end: usize,
    is_last: bool,
}

/// Reads the preamble, and after each [`Self::next`] one part.
pub(super) struct Sections<'a> {
    reader: &'a mut dyn BufRead,
    /// Of LF, `--` and the boundary.
    finder: Finder<'static>,
    buffer: Vec<u8>,
    /// `buffer[at..known]` belongs to the section.
    at: usize,
    known: usize,
    /// A delimiter may start here. At first that is the LF before the section.
    searched: usize,
    delimiter: Option<Delimiter>,
    /// Where lines end in a bare LF, a CR before the boundary is content.
    uses_returns: bool,
    has_ended: bool,
    has_started: bool,
}

impl<'a> Sections<'a> {
    pub fn new(reader: &'a mut dyn BufRead, boundary: &str) -> Self {
        Self {
            reader,
            finder: Finder::new(&format!("\n--{boundary}")).into_owned(),
            buffer: vec![b'\n'],
            at: 1,
            known: 1,
            searched: 0,
            delimiter: None,
            uses_returns: true,
            has_ended: false,
            has_started: false,
        }
    }

    /// Moves to the next part, if there is one.
    pub fn next(&mut self) -> Result<bool> {
        io::copy(self, &mut io::sink())?;
        let Delimiter { end, is_last } = self.delimiter.take().expect("a section ends at one");
        (self.at, self.known, self.searched, self.has_started) = (end + 1, end + 1, end, true);
        if is_last {
            // Damage to what carries the message may only show at its end.
            io::copy(self.reader, &mut io::sink())?;
        }
        Ok(!is_last)
    }

    /// Finds more of the section, or its end, or reads on.
    fn search(&mut self) -> Result<()> {
        let length = self.finder.needle().len();
        while let Some(found) = self.finder.find(&self.buffer[self.searched..]) {
            let start = self.searched + found;
            let after = &self.buffer[start + length..];
            let is_last = after.starts_with(b"--");
            let line = &after[if is_last { 2 } else { 0 }..];
            let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r');
            let padding = line.iter().take(MOST_PADDING).take_while(is_padding).count();
            let end = self.buffer.len() - line.len() + padding;
            match self.buffer.get(end) {
                // The last line's end is often added by whatever saved the message.
                Some(b'\n') if is_last => {}
                Some(b'\n') => self.uses_returns = self.buffer[end - 1] == b'\r',
                None if self.has_ended && is_last => {}
                next if next.is_none() || after == b"-" => return self.read_on(start),
                _ => {
                    self.searched = start + 1;
                    continue;
                }
            }
            let has_return = self.uses_returns && self.buffer[..start].ends_with(b"\r");
            self.known = self.known.max(start - usize::from(has_return));
            self.delimiter = Some(Delimiter { end, is_last });
            return Ok(());
        }
        self.read_on(self.searched.max(self.buffer.len().saturating_sub(length)))
    }

    /// No delimiter starts before `start`.
    fn read_on(&mut self, start: usize) -> Result<()> {
        self.searched = start;
        // The byte before may be the delimiter's CR.
        let done = start.saturating_sub(1);
        if done > self.known {
            self.known = done;
            return Ok(());
        }
        if self.has_ended {
            let boundary = shown(&self.finder.needle()[1..]);
            return Err(match self.has_started {
                true => malformed(format!("the message ends before the line `{boundary}--`"))
                    .with_help("the input may have been cut short"),
                false => malformed(format!("the boundary `{boundary}` is nowhere in the message")),
            });
        }
        self.buffer.drain(..done);
        (self.at, self.known, self.searched) = (self.at - done, self.known - done, start - done);
        let more = self.reader.fill_buf()?;
        let length = more.len();
        self.buffer.extend_from_slice(more);
        self.reader.consume(length);
        self.has_ended = length == 0;
        Ok(())
    }
}

impl BufRead for Sections<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.at == self.known && self.delimiter.is_none() {
            self.search()?;
        }
        Ok(&self.buffer[self.at..self.known])
    }

    fn consume(&mut self, length: usize) {
        self.at += length;
    }
}

impl Read for Sections<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(out).inspect(|length| self.consume(*length))
    }
}
