//! The borrowed view of one record, and the handle to its bytes.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use super::batch::{Source, Values};
use crate::filter::PropertyId;
use crate::message::Standing;
use crate::output::write_bare;
use crate::scan::{Markup, checked_text};
use crate::split::{Document, Envelope, Row, Rows};
use crate::write::AfterName;
use crate::xpath::forward::RECORD_LAYOUT;

const LONGEST_DECLARATION: u64 = 16 << 10;

/// One record, borrowed from the batch that it is in.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(super) values: Values<'a>,
    pub(super) rows: &'a Rows,
    pub(super) destinations: &'a [u32],
}

impl<'a> Record<'a> {
    /// Its number in its input, from 1. Records that were filtered out count too.
    pub fn number(&self) -> u64 {
        self.values.row.number
    }

    /// The name of its input.
    pub fn input(&self) -> &'a str {
        self.values.source.window.name
    }

    /// The value of a property, unless it is null or there is none of that name.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.values.get(self.values.source.plan.properties.id(name)?).map(checked_text)
    }

    /// Whether the property has a value that routes can see. A distinguished field has not, and nor
    /// has a property that the caller has [written](crate::Session::write).
    pub fn is_promoted(&self, name: &str) -> bool {
        self.find(name).is_some_and(|(_, standing)| standing == Standing::Promoted)
    }

    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<(&'a str, Standing)> {
        self.value_and_standing(self.values.source.plan.properties.id(name)?)
    }

    #[inline]
    pub(super) fn value_and_standing(&self, id: PropertyId) -> Option<(&'a str, Standing)> {
        let Source { plan, given, .. } = self.values.source;
        let value = checked_text(self.values.get(id)?);
        Some(match plan.properties.written.contains_key(&id) {
            true => (value, Standing::Written),
            false => (value, given.get(id).map_or(Standing::Promoted, |(_, standing)| standing)),
        })
    }

    /// Whether it is its document's root element.
    #[cfg(feature = "service")]
    pub(crate) fn is_whole(&self) -> bool {
        self.values.row.is_whole
    }

    /// Whether its input may have other records: it is not the root element, or is from a flat file.
    #[cfg(feature = "service")]
    pub(crate) fn is_cut(&self) -> bool {
        !self.values.row.is_whole || self.values.source.plan.is_converted
    }

    /// Whether its input is in another encoding than UTF-8.
    #[cfg(feature = "service")]
    pub(crate) fn is_transcoded(&self) -> bool {
        self.values.source.window.past.original.is_some()
    }

    /// Every property's value, in the order of [`Router::properties`](crate::Router::properties).
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = Option<&'a str>> + use<'a> {
        let values = self.values;
        (0..values.source.plan.properties.names.len() as PropertyId)
            .map(move |property| values.get(property).map(checked_text))
    }

    /// Where it should go, as positions in [`Router::destinations`](crate::Router::destinations).
    pub fn destination_ids(&self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        self.destinations.iter().map(|&id| id as usize)
    }

    /// Where it should go.
    pub fn destinations(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let names = &self.values.source.plan.destinations;
        self.destination_ids().map(|id| names[id].as_str())
    }

    /// Its bytes as UTF-8: the element's, or for the root element the whole document's.
    #[inline]
    pub fn body(&self) -> Body<'a> {
        let Row { offset, span, is_whole, .. } = self.values.row;
        let span = if *is_whole { &self.document().range } else { span };
        Body { markup: self.markup(), span: span.clone(), offset: *offset, is_whole: *is_whole }
    }

    #[inline(always)]
    pub(super) fn document(&self) -> &'a Document {
        &self.rows.documents[self.values.row.document as usize]
    }

    #[inline(always)]
    fn markup(&self) -> Markup<'a> {
        Markup { window: self.values.source.window, dtd: self.document().dtd.as_ref() }
    }

    /// Writes it as a document of its own, with the namespaces that it inherited. A whole document
    /// is written in the encoding that it came in, and any other record as UTF-8.
    pub fn write_document(&self, mut out: impl Write) -> io::Result<()> {
        let Values { source: Source { window, .. }, row, .. } = self.values;
        if row.is_whole && self.names_its_encoding()? {
            return window.write_document(self.document().range.clone(), &mut out);
        }
        write_bare(self.markup(), row.span.clone(), self.inherited(), &mut out)
    }

    /// Writes it as a document of its own, in UTF-8 and without an XML declaration.
    pub(crate) fn write_undeclared(&self, out: &mut dyn Write) -> io::Result<()> {
        let (Body { markup, span, is_whole, .. }, mut head) = (self.body(), Vec::new());
        if !is_whole {
            return markup.write(span, &mut AfterName { out, inserted: self.inherited() });
        }
        markup
            .window
            .write(span.start..span.end.min(span.start + LONGEST_DECLARATION), &mut head)?;
        let rest = head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&head).trim_ascii_start();
        let is_declared =
            rest.starts_with(b"<?xml") && rest.get(5).is_some_and(u8::is_ascii_whitespace);
        let end = memchr::memchr(b'>', rest).filter(|_| is_declared).map_or(0, |at| at + 1);
        let skipped = head.len() - rest[end..].trim_ascii_start().len();
        markup.window.write(span.start + skipped as u64..span.end, out)
    }

    /// The namespace declarations that it has from its ancestors.
    pub(crate) fn inherited(&self) -> &'a [u8] {
        let Values { source: Source { plan, window, .. }, log, row, .. } = self.values;
        let cell = row.cells + plan.automaton.layouts[RECORD_LAYOUT as usize].len();
        log.bytes(cell, window.view).unwrap_or_default()
    }

    /// Writes it as a document of its own in UTF-8, whatever a whole document declares.
    #[cfg(feature = "map")]
    pub(super) fn write_decoded(&self, out: impl Write) -> io::Result<()> {
        if self.values.row.is_whole { self.body().write_to(out) } else { self.write_document(out) }
    }

    /// The input's offset of the byte that [`Self::write_decoded`] wrote at `offset`. If the DTD
    /// made it write other bytes than the input has, that is the record's start.
    #[cfg(feature = "map")]
    pub(super) fn offset_in_input(&self, offset: u64) -> u64 {
        let Row { span, is_whole, offset: start, .. } = self.values.row;
        let (body, markup) = (self.body().range(), self.markup());
        let added = match (is_whole, markup.dtd) {
            (true, _) => 0,
            (false, Some(_)) if markup.get(span.clone()).is_none() => return *start,
            (false, _) => crate::write::DECLARATION.len() + self.inherited().len(),
        };
        body.start + offset.saturating_sub(added as u64).min(body.end - body.start)
    }

    /// Whether its document, on its own, would be read in the right encoding. Among concatenated
    /// ones, only the first has to say which that is.
    fn names_its_encoding(&self) -> io::Result<bool> {
        let (window, Range { start, end }) =
            (self.values.source.window, self.document().range.clone());
        if start == 0 || window.past.original.is_none() {
            return Ok(true);
        }
        let mut head = Vec::new();
        window.write(start..end.min(start + 256), &mut head)?;
        let declaration =
            head.split(|&byte| byte == b'>').next().filter(|tag| tag.starts_with(b"<?xml"));
        let is_declared =
            declaration.is_some_and(|tag| memchr::memmem::find(tag, b"encoding").is_some());
        Ok(is_declared || head.starts_with("\u{FEFF}".as_bytes()))
    }

    /// Its ancestors, if it has any and they were asked for.
    pub(crate) fn envelope(&self) -> Option<&'a Arc<Envelope>> {
        self.rows.envelopes.get(self.values.row.envelope as usize)
    }
}

/// A handle to a record's bytes, which may be in memory, in the input's file or in a spool.
///
/// A record that depends on its document's DTD is written with its entities replaced and its
/// attributes' defaults filled in. A whole document keeps its DTD.
#[derive(Clone)]
pub struct Body<'a> {
    markup: Markup<'a>,
    span: Range<u64>,
    offset: u64,
    is_whole: bool,
}

impl<'a> Body<'a> {
    /// Where it is in the input, once that is decompressed and in UTF-8.
    /// For a record that comes from an entity, it is the empty range at the reference.
    pub fn range(&self) -> Range<u64> {
        if self.span.start <= self.offset { self.span.clone() } else { self.offset..self.offset }
    }

    /// The bytes, if they are in memory in one piece, as they mostly are in a slice.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        if self.is_whole {
            self.markup.window.view.get(self.range())
        } else {
            self.markup.get(self.span.clone())
        }
    }

    /// Copies the bytes from wherever they are, in constant memory.
    #[inline]
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        if self.is_whole {
            return self.markup.window.write(self.range(), &mut out);
        }
        self.markup.write(self.span.clone(), &mut out)
    }

    /// The bytes, in memory.
    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).map(|()| bytes)
    }
}
