//! Flat text to XML, by recursive descent.
//!
//! The parser keeps its text and its XML for as long as it may have to take them back. Once a run
//! of records is a block long, both are let go of, and the run goes on in [`bulk`].

mod bulk;
mod faults;
mod fields;
mod program;
mod records;
mod survey;
#[cfg(test)]
mod tests;
mod text;

use std::io::Read;
use std::ops::Range;

use hashbrown::HashSet;

use super::Receiver;
use super::grammar::Order;
use crate::error::{Error, ErrorKind, Result};
use crate::input::{Encoding, Position};
use bulk::Turn;
use faults::{Expected, Failure};
use program::Delimiter;
pub(super) use program::Program;
use records::{At, Mark};
use text::{BLOCK, HELD, Source, Text, Trim};

/// The parts of one input, and how it is read.
pub(super) struct Layout<'p> {
    pub header: Option<&'p Program<'p>>,
    pub body: &'p Program<'p>,
    pub trailer: Option<&'p Program<'p>>,
    pub name: &'p str,
    /// What the input was decoded from, and what its schemas' positions count the bytes of.
    pub encoding: Encoding,
    pub code_page: Encoding,
    pub threads: usize,
}

struct Parser<'p, 's> {
    program: &'p Program<'p>,
    text: Text<'p, 's>,
    xml: Vec<u8>,
    /// The attributes that wait to go into `open_tags`: each a place in `xml` and its first here.
    attributes: Vec<u8>,
    open_tags: Vec<(usize, usize)>,
    /// How often the XML has gone out.
    flushes: u64,
    out: Option<&'p mut dyn Receiver>,
    out_error: Option<Error>,

    /// The farthest failures, all at one place.
    failures: Vec<Failure<'p>>,
    bad_value: Option<Failure<'p>>,
    /// Whether no other reading may be tried.
    is_doomed: bool,
    /// Whether the file opens with lines. Positional records may also come without.
    has_line_ends: bool,
    skips_bad_lines: bool,
    bad_lines: Vec<(Range<usize>, Error)>,
    /// In looking ahead: the occurrences that may be given up, and the attempts that have failed.
    trail: Vec<(At, Mark)>,
    hopeless: HashSet<(usize, u64, bool)>,

    counted_in: Option<Encoding>,
    has_unit_widths: bool,
    /// The offset of a character that did not fit its field, and the positions that it left.
    slack: (u64, usize),
    value: Vec<u8>,
    date: String,

    threads: usize,
    /// The offset before which no run goes to the threads, and how long the last such pause was.
    pause: (u64, u64),
    name: &'p str,
    encoding: Encoding,
    known: Position,
}

impl<'p> Layout<'p> {
    /// Returns how many bytes of text there were.
    pub fn parse(&self, text: Box<dyn Read + Send + '_>, out: &mut dyn Receiver) -> Result<u64> {
        let trim =
            |text: &[u8]| self.trailer.map_or(Ok(text.len()), |own| self.trailer_start(own, text));
        let mut source = Source::new(text, Some(&trim as Trim<'_>));
        let mut parser = self.parser(self.header.unwrap_or(self.body));
        (parser.text.source, parser.threads) = (Some(&mut source), self.threads);
        let outcome = parser.file(self, out);
        outcome.map(|()| source.length)
    }

    fn parser<'a, 's>(&self, program: &'p Program<'p>) -> Parser<'a, 's>
    where
        'p: 'a,
    {
        let counted_in = program.grammar.counts_bytes.then_some(self.code_page);
        Parser { name: self.name, encoding: self.encoding, ..Parser::new(program, counted_in) }
    }

    /// The trailer is the fewest last lines that match its schema, with any before them that do too.
    fn trailer_start(&self, trailer: &'p Program<'p>, text: &[u8]) -> Result<usize> {
        let base = text.len().saturating_sub(HELD);
        let mut parser = self.parser(trailer);
        (parser.text.bytes, parser.text.is_last) = (text[base..].to_vec(), true);
        parser.text.mark_from(0);
        let end = parser.text.end;
        let is_start = |at: &usize| match (text[..base + at].last(), self.body.root.as_record()) {
            (None | Some(b'\r' | b'\n'), _) => !matches!(text[base + at], b'\r' | b'\n'),
            (_, root) => root.and_then(|root| root.delimiter.as_ref()).is_some_and(|own| {
                root.is_some_and(|root| root.order == Order::Postfix)
                    && text[..base + at].ends_with(own.bytes())
            }),
        };
        let is_tagged = trailer.root.openers().any(|own| own.node.tag().is_some());
        let (mut found, mut first_error) = (None, None);
        for start in (0..end).rev().filter(is_start) {
            parser.forget_failures();
            parser.xml.clear();
            match parser.root(start) {
                Some(reached)
                    if reached == end
                        && (is_tagged
                            || !survey::is_wide(trailer, self.body, &text[base + start..])) =>
                {
                    found = Some(base + start)
                }
                Some(reached) if reached == end && found.is_none() => {
                    let error =
                        Error::new(ErrorKind::Malformed, "its last line is a record of the body");
                    first_error.get_or_insert((error, end - start));
                    break;
                }
                _ if found.is_some() => break,
                _ => _ = first_error.get_or_insert_with(|| (parser.error(), end - start)),
            }
            if found.is_some() && !is_tagged {
                break;
            }
        }
        found.ok_or_else(|| {
            let message =
                format!("the file does not end with the trailer of {}", trailer.grammar.file);
            let (cause, back) = first_error.map_or((String::new(), 0), |(error, back)| {
                (format!(": {}", error.message()), back)
            });
            Error::new(ErrorKind::Malformed, message + &cause).at(back as u64)
        })
    }
}

impl<'p> Parser<'p, '_> {
    fn new(program: &'p Program<'p>, counted_in: Option<Encoding>) -> Self {
        Self {
            program,
            text: Text::new(&program.special),
            xml: Vec::new(),
            attributes: Vec::new(),
            open_tags: Vec::new(),
            flushes: 0,
            out: None,
            out_error: None,
            failures: Vec::new(),
            bad_value: None,
            is_doomed: false,
            has_line_ends: true,
            skips_bad_lines: false,
            bad_lines: Vec::new(),
            trail: Vec::new(),
            hopeless: HashSet::new(),
            counted_in,
            has_unit_widths: !counted_in.is_some_and(Encoding::is_utf16),
            slack: (u64::MAX, 0),
            value: Vec::new(),
            date: String::new(),
            threads: 1,
            pause: (0, 0),
            name: "",
            encoding: Encoding::Utf8,
            known: Position::default(),
        }
    }

    fn file(&mut self, layout: &Layout<'p>, out: &'p mut dyn Receiver) -> Result<()> {
        self.text.more();
        self.has_line_ends = memchr::memchr2(b'\r', b'\n', &self.text.bytes).is_some();
        let mut at = self.start_of_document(0);
        if layout.header.is_some() {
            let end = self.root(at).and_then(|end| self.end_of_document(end).map(|_| end));
            let end = end.filter(|_| !self.text.is_short).ok_or_else(|| self.failure())?;
            let next = self.end_of_document(end).unwrap_or(end);
            out.header(&self.xml, &self.text.bytes[at..end])?;
            self.xml.clear();
            self.forget_failures();
            (self.program, self.text.special) = (layout.body, &layout.body.special);
            self.counted_in = layout.body.grammar.counts_bytes.then_some(layout.code_page);
            self.has_unit_widths = !self.counted_in.is_some_and(Encoding::is_utf16);
            self.text.bytes.truncate(self.text.end);
            self.text.mark_from(0);
            at = self.start_of_document(next);
        }
        let opening = &self.text.bytes[at..self.text.end.min(at + HELD)];
        if let Some((error, is_title)) = survey::first_line(self.program, opening) {
            let (error, end) = (self.locate(error, at), self.text.end_of_line(at));
            if !(is_title && out.skips_bad_lines()) {
                return Err(error);
            }
            let next = self.text.line_end(end).unwrap_or(end);
            out.bad_line(&self.text.bytes[at..next], error)?;
            at = self.start_of_document(next);
        }
        (self.skips_bad_lines, self.out) = (out.skips_bad_lines(), Some(out));
        let end =
            self.documents(at).filter(|_| !self.text.is_short).ok_or_else(|| self.failure())?;
        if let Some(error) = self.text.source.as_mut().and_then(|source| source.bad_ending.take()) {
            return Err(self.locate_from_end(error));
        }
        self.flush(end).map(drop)
    }

    fn locate_from_end(&mut self, error: Error) -> Error {
        let at = self.text.end.saturating_sub(error.offset().unwrap_or(0) as usize);
        self.locate(error, at)
    }

    /// Why parsing has stopped.
    #[cold]
    fn failure(&mut self) -> Error {
        let source = self.text.source.as_mut();
        let (unread, ending) =
            source.map_or((None, None), |own| (own.error.take(), own.bad_ending.take()));
        match (self.out_error.take(), unread, ending) {
            (Some(error), ..) => error,
            (_, Some(error), _) if error.kind() == ErrorKind::Limit => {
                let open = self.failures.last().map_or(0, |(at, ..)| *at);
                self.locate(error, open)
            }
            (_, Some(error), _) if error.blames_input() => self.locate(error, self.text.end),
            (_, Some(error), _) => error,
            // A bad trailer has been left for the body, which it does not fit either.
            (_, _, Some(error))
                if self.failures.last().is_some_and(|(at, ..)| {
                    *at as u64 + error.offset().unwrap_or(0) >= self.text.end as u64
                }) =>
            {
                self.locate_from_end(error)
            }
            _ => self.error(),
        }
    }

    fn documents(&mut self, mut at: usize) -> Option<usize> {
        let (root, debatches) = (&self.program.root, self.program.debatches);
        let mut since = self.text.offset(at);
        if !debatches {
            at = self.document(at)?;
        }
        loop {
            let start = self.text.past_empty_lines(at);
            if self.text.is_over(start) {
                return Some(start);
            }
            let mark = self.mark();
            match if debatches { self.document(at) } else { self.fail(start, root, Expected::End) }
            {
                Some(end) => at = end,
                None if self.skips_bad_lines && debatches && !self.text.is_short => {
                    self.restore(mark)?;
                    at = self.set_aside(start);
                }
                None => return None,
            }
            if self.text.offset(at) - since >= BLOCK as u64 {
                at = self.stream(at, Some(Turn::Document))?;
                since = self.text.offset(at);
            }
        }
    }

    /// One match of the root, and its line of XML.
    fn document(&mut self, at: usize) -> Option<usize> {
        let (start, flushes) = (self.start_of_document(at), self.flushes);
        let end = self.root(start)?;
        if (end, flushes) == (start, self.flushes) && self.program.debatches {
            return self.fail(start, &self.program.root, Expected::Tag);
        }
        self.xml.push(b'\n');
        self.end_of_document(end).map(|next| self.start_of_document(next))
    }

    fn start_of_document(&mut self, at: usize) -> usize {
        let opens_with_field =
            self.program.root.as_record().is_some_and(|root| root.opens_with_field);
        if opens_with_field { at } else { self.text.past_empty_lines(at) }
    }

    /// Takes what stands between two documents. More text on a document's line is not another.
    fn end_of_document(&mut self, end: usize) -> Option<usize> {
        let root = &self.program.root;
        let record = root.as_record()?;
        if record.order == Order::Postfix && record.delimiter.is_some() {
            return Some(end);
        }
        let needs_stop = root.stops.contains(&Delimiter::LineEnd)
            && (record.tag_offset.is_none() || self.has_line_ends);
        match root.stops.iter().find_map(|stop| self.text.take(stop, end)) {
            None if needs_stop && !self.text.is_over(end) && !self.starts_line(end) => {
                self.fail(end, root, Expected::End)
            }
            next => next.or(Some(end)),
        }
    }

    fn starts_line(&self, at: usize) -> bool {
        self.text.bytes[..at]
            .last()
            .map_or(self.text.start.column == 1, |byte| matches!(byte, b'\r' | b'\n'))
    }

    fn root(&mut self, at: usize) -> Option<usize> {
        let root = &self.program.root;
        let end = self.record(root, root.as_record()?, at)?;
        self.is_doomed |= self.bad_value.is_some();
        (!self.is_doomed).then_some(end)
    }

    /// Lets go of all before `at`, and goes on with `turn` on all threads. Returns where that ends.
    #[cold]
    fn stream(&mut self, at: usize, turn: Option<Turn<'p>>) -> Option<usize> {
        self.is_doomed |= self.bad_value.is_some() || self.text.is_short;
        if self.is_doomed {
            return None;
        }
        if self.out.is_none() || self.text.is_last {
            return Some(at);
        }
        let streamed = self.flush(at).and_then(|at| {
            let start = self.text.offset(at);
            let Some(turn) = turn.filter(|_| self.threads > 1 && start >= self.pause.0) else {
                return Ok(at);
            };
            let at = self.in_bulk(turn, at)?;
            self.text.mark_from(0);
            // A run that stops at once wastes the blocks that were begun.
            let (end, least) = (self.text.offset(at), (self.threads * BLOCK) as u64);
            let pause = if end - start < 2 * least { least.max(2 * self.pause.1) } else { 0 };
            self.pause = (end + pause, pause);
            Ok(at)
        });
        streamed.map_err(|error| (self.out_error, self.is_doomed) = (Some(error), true)).ok()
    }

    fn flush(&mut self, at: usize) -> Result<usize> {
        while !self.open_tags.is_empty() {
            self.finish_tag();
        }
        self.flushes += 1;
        self.forget_failures();
        if let Some(out) = &mut self.out {
            for (line, error) in self.bad_lines.drain(..) {
                out.bad_line(&self.text.bytes[line], error)?;
            }
            out.xml(&self.xml)?;
        }
        self.xml.clear();
        Ok(self.text.release(at))
    }
}
