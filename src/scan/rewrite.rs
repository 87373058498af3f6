//! Writes a part of a document so that it means the same without the document's DTD: entities
//! are replaced, and attributes are given as the DTD made them.

use std::cell::Cell;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use super::dtd::{Dtd, ENTITY_TEXT, within};
use super::handler::{Aside, EndTag, Handler, Interest, StartTag};
use super::{Backend, Mode, Scanner};
use crate::error::Result;
use crate::input::Window;
use crate::limits::Limits;
use crate::write;

/// Output is passed on when this much has gathered.
const FULL: usize = 64 << 10;

thread_local! {
    /// Making a scanner costs more than rewriting a small record.
    static SCANNER: Cell<Option<Box<Scanner>>> = const { Cell::new(None) };
}

/// The text of a document: a window of its input, and the entities of its DTD.
#[derive(Clone, Copy)]
pub(crate) struct Markup<'a> {
    pub window: Window<'a>,
    /// Only one that can change what markup means.
    pub dtd: Option<&'a Arc<Dtd>>,
}

impl<'a> Markup<'a> {
    /// An element or start tag as it is written, if it is in memory and needs no rewriting.
    #[inline(always)]
    pub fn get(&self, span: Range<u64>) -> Option<&'a [u8]> {
        let bytes = self.window.view.get(span)?;
        let is_plain = |at| {
            bytes[at..].starts_with(b"&#") || super::lexer::built_in_entity(&bytes[at..]).is_some()
        };
        self.dtd
            .is_none_or(|dtd| {
                !dtd.changes_attributes() && memchr::memchr_iter(b'&', bytes).all(is_plain)
            })
            .then_some(bytes)
    }

    /// Copies any range as it is written.
    pub fn write_raw(&self, range: Range<u64>, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        match self.dtd {
            Some(dtd) if range.start >= ENTITY_TEXT => out.write_all(dtd.text_at(range)),
            _ => self.window.write(range, out),
        }
    }

    /// Writes an element or a start tag, so that it needs no DTD.
    #[inline]
    pub fn write(&self, span: Range<u64>, mut out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        match (self.get(span.clone()), self.dtd) {
            (Some(bytes), _) => out.write_all(bytes),
            (None, None) => self.window.write(span, out),
            (None, Some(dtd)) => self.rewrite(dtd, span, &mut out),
        }
    }

    #[inline(never)]
    fn rewrite(&self, dtd: &Arc<Dtd>, span: Range<u64>, out: &mut dyn Write) -> io::Result<()> {
        let unlimited = Limits::for_second_reading();
        let mut scanner =
            SCANNER.take().unwrap_or_else(|| Box::new(Scanner::new(unlimited, Backend::default())));
        scanner.reset();
        (scanner.is_fragment, scanner.state.mode) = (true, Mode::Between);
        scanner.state.set_dtd(Some(Arc::clone(dtd)));
        let mut feed = Feed {
            scanner: &mut scanner,
            carry: Vec::new(),
            retry_at: 0,
            serialiser: Serialiser { out, state: Default::default() },
        };
        if span.start >= ENTITY_TEXT {
            let range = (span.start - ENTITY_TEXT) as usize..(span.end - ENTITY_TEXT) as usize;
            let scanned = feed.scanner.scan_entity_text(dtd, range, 0, &mut feed.serialiser);
            scanned.map_err(|halt| within(halt, b"", 0).into_io())?;
        } else {
            self.window.write(span, &mut feed)?;
            feed.flush()?;
        }
        feed.serialiser.finish()?;
        SCANNER.set(Some(scanner));
        Ok(())
    }
}

/// Scans what is written to it.
struct Feed<'a> {
    scanner: &'a mut Scanner,
    carry: Vec<u8>,
    retry_at: usize,
    serialiser: Serialiser<'a>,
}

impl Write for Feed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(FULL);
        self.carry.extend_from_slice(&bytes[..length]);
        if self.carry.len() >= self.retry_at.max(FULL) {
            self.flush()?;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        let start = self.scanner.offset;
        self.scanner
            .scan(&self.carry, false, &mut self.serialiser)
            .map_err(crate::error::Error::into_io)?;
        self.carry.drain(..(self.scanner.offset - start) as usize);
        self.retry_at = 2 * self.carry.len();
        Ok(())
    }
}

struct Serialiser<'a> {
    out: &'a mut dyn Write,
    state: Pending,
}

#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    /// The open elements' names, each after a space.
    names: Vec<u8>,
    /// Whether the last start tag still lacks its `>`, in case it can end in `/>`.
    is_in_tag: bool,
    /// How many pieces of the present comment or instruction have come.
    pieces: usize,
    attribute: Vec<u8>,
}

impl Serialiser<'_> {
    /// Makes ready for more content.
    fn content(&mut self) -> io::Result<&mut Vec<u8>> {
        if std::mem::take(&mut self.state.is_in_tag) {
            self.state.bytes.push(b'>');
        }
        if self.state.bytes.len() >= FULL {
            self.out.write_all(&self.state.bytes)?;
            self.state.bytes.clear();
        }
        Ok(&mut self.state.bytes)
    }

    fn finish(mut self) -> io::Result<()> {
        self.content()?;
        self.out.write_all(&self.state.bytes)
    }
}

impl Handler for Serialiser<'_> {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        self.content()?.push(b'<');
        let Pending { bytes, names, is_in_tag, attribute: buffer, .. } = &mut self.state;
        bytes.extend_from_slice(tag.name().qualified());
        for binding in tag.declared.clone() {
            write::declaration(bytes, tag.namespaces.prefix(binding), tag.namespaces.uri(binding));
        }
        for attribute in tag.attributes() {
            bytes.push(b' ');
            bytes.extend_from_slice(attribute.name().qualified());
            write::attribute_value(bytes, attribute.value(buffer));
        }
        names.push(b' ');
        names.extend_from_slice(tag.name().qualified());
        *is_in_tag = true;
        Ok(Interest::Content)
    }

    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        let Pending { bytes, names, is_in_tag, .. } = &mut self.state;
        let start = names.iter().rposition(|&byte| byte == b' ').unwrap_or(0);
        let parts: [&[u8]; 3] = if std::mem::take(is_in_tag) {
            [b"/", b"", b">"]
        } else {
            [b"</", &names[start + 1..], b">"]
        };
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        names.truncate(start);
        Ok(())
    }

    fn wants_text(&self) -> bool {
        true
    }

    fn text(&mut self, text: &[u8], _: u64) -> Result<()> {
        write::text(self.content()?, text);
        Ok(())
    }

    fn aside(&mut self, kind: Aside, piece: &[u8], last: bool) -> Result<()> {
        let (opener, closer): (&[u8], &[u8]) = match (kind, self.state.pieces) {
            (Aside::Comment, 0) => (b"<!--", b"-->"),
            (Aside::Comment, _) => (b"", b"-->"),
            (Aside::Instruction, 0) => (b"<?", b"?>"),
            (Aside::Instruction, 1) => (b" ", b"?>"),
            (Aside::Instruction, _) => (b"", b"?>"),
        };
        self.state.pieces = if last { 0 } else { self.state.pieces + 1 };
        let bytes = self.content()?;
        [opener, piece, if last { closer } else { b"" }]
            .iter()
            .for_each(|part| bytes.extend_from_slice(part));
        Ok(())
    }
}
