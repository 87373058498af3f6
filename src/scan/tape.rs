//! A stretch of events, recorded so that the reader can hand them out one at a time.

use std::ops::Range;
use std::sync::Arc;

use super::Dtd;
use super::handler::{Aside, EndTag, Handler, Interest, Name, StartTag};
use crate::error::Result;
use crate::input::View;

/// Some text in the stretch, or in the tape's side store.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    /// With `ASIDE` set, it counts into the side store.
    start: u32,
    length: u32,
}

pub(super) const ASIDE: u32 = 1 << 31;

#[derive(Debug, Clone, Copy)]
pub(super) struct Texts<'a> {
    pub input: &'a str,
    pub side: &'a str,
}

impl<'a> Texts<'a> {
    #[inline]
    pub fn get(&self, span: &Span) -> &'a str {
        let start = (span.start & !ASIDE) as usize;
        &(if span.start >= ASIDE { self.side } else { self.input })
            [start..start + span.length as usize]
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Named {
    pub name: Span,
    pub local: u32,
    pub namespace: Span,
    pub value: Span,
}

pub(super) enum Recorded {
    Start { names: Range<u32>, attributes: u32, offset: u64 },
    End,
    Doctype(Arc<Dtd>),
    UndeclaredEntity(Span),
    Text(Span),
    Aside(Aside, Span, bool),
}

#[derive(Default)]
pub(super) struct Tape {
    pub events: Vec<Recorded>,
    pub names: Vec<Named>,
    pub side: String,
    /// Per binding, where its URI is in `side`, if it has been copied since it was declared.
    uris: Vec<Option<Span>>,
    buffer: Vec<u8>,
}

impl Tape {
    /// Makes room for what is usual in so many bytes. Growing would take a small document's time.
    pub fn reserve(&mut self, bytes: usize) {
        self.events.reserve(bytes / 8);
        self.names.reserve(bytes / 24);
        self.side.reserve(256);
    }

    pub fn clear(&mut self) {
        self.events.clear();
        self.names.clear();
        self.side.clear();
        self.uris.clear();
    }
}

pub(super) struct Recorder<'a> {
    pub tape: &'a mut Tape,
    pub input: View<'a>,
}

impl Recorder<'_> {
    #[inline(always)]
    fn span(&mut self, text: &[u8]) -> Span {
        if let Some(start) = self.input.offset_of(text) {
            return Span { start: start as u32, length: text.len() as u32 };
        }
        let start = self.tape.side.len();
        self.tape.side.push_str(valid_start(text));
        Span { start: start as u32 | ASIDE, length: text.len() as u32 }
    }

    #[inline(always)]
    fn named(&mut self, tag: &StartTag<'_>, name: Name<'_>, value: Span) {
        let binding = name.binding as usize;
        let namespace = self.tape.uris.get(binding).copied().flatten().unwrap_or_else(|| {
            let span = self.span(tag.namespaces.uri(name.binding));
            self.tape.uris.resize(self.tape.uris.len().max(binding + 1), None);
            *self.tape.uris[binding].insert(span)
        });
        let local = (name.qualified().len() - name.local().len()) as u32;
        let name = self.span(name.qualified());
        self.tape.names.push(Named { name, local, namespace, value });
    }
}

impl Handler for Recorder<'_> {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        if !tag.declared.is_empty() {
            self.tape.uris.truncate(tag.declared.start as usize);
        }
        let first = self.tape.names.len();
        self.named(tag, tag.name(), Span::default());
        for attribute in tag.attributes() {
            let value = match attribute.plain_value() {
                Some(value) => self.span(value),
                None => {
                    let mut buffer = std::mem::take(&mut self.tape.buffer);
                    let value = self.span(attribute.value(&mut buffer));
                    self.tape.buffer = buffer;
                    value
                }
            };
            self.named(tag, attribute.name(), value);
        }
        let attributes = (self.tape.names.len() - first - 1) as u32;
        for binding in tag.declared.clone() {
            let (name, namespace) =
                (self.span(tag.namespaces.prefix(binding)), self.span(tag.namespaces.uri(binding)));
            self.tape.names.push(Named { name, namespace, ..Named::default() });
        }
        self.tape.events.push(Recorded::Start {
            names: first as u32..self.tape.names.len() as u32,
            attributes,
            offset: tag.offset(),
        });
        Ok(Interest::Content)
    }

    #[inline(always)]
    fn end(&mut self, _: &EndTag<'_>) -> Result<()> {
        self.tape.events.push(Recorded::End);
        Ok(())
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        true
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8], _: u64) -> Result<()> {
        let span = self.span(text);
        self.tape.events.push(Recorded::Text(span));
        Ok(())
    }

    fn undeclared_entity(&mut self, name: &[u8]) {
        let span = self.span(name);
        self.tape.events.push(Recorded::UndeclaredEntity(span));
    }

    fn doctype(&mut self, dtd: &Arc<Dtd>) {
        self.tape.events.push(Recorded::Doctype(Arc::clone(dtd)));
    }

    fn aside(&mut self, kind: Aside, piece: &[u8], last: bool) -> Result<()> {
        let span = self.span(piece);
        self.tape.events.push(Recorded::Aside(kind, span, last));
        Ok(())
    }
}

/// As much of `bytes` as is UTF-8.
pub(super) fn valid_start(bytes: &[u8]) -> &str {
    simdutf8::compat::from_utf8(bytes)
        .unwrap_or_else(|error| valid_start(&bytes[..error.valid_up_to()]))
}
