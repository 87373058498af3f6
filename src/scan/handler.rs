//! What a source of events tells its consumer. All names and text are checked UTF-8.

use std::ops::Range;

use super::chars::leading_word;
use super::lexer::{Halt, Lexer, QName, Reference};
use super::namespaces::{BindingId, NO_NAMESPACE, Namespaces};
use crate::error::Result;
use crate::limits::Limits;

/// How much of an element the handler wants to hear of. All of it is checked regardless.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interest {
    Content,
    /// Only where it ends.
    End,
    Nothing,
}

/// A construct other than a tag or text. Its content comes in pieces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aside {
    Comment,
    /// The first piece starts with the target.
    Instruction,
}

/// A consumer of events. It is compiled into the scanner's loop, so what it ignores is free.
pub(crate) trait Handler {
    /// `false` removes all calls at compile time.
    const LISTENS: bool = true;

    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest>;

    fn end(&mut self, _tag: &EndTag<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether `text` and `aside` should be called just now.
    fn wants_text(&self) -> bool {
        false
    }

    /// A piece of text or CDATA, never empty, with references and line ends resolved.
    fn text(&mut self, _text: &[u8], _offset: u64) -> Result<()> {
        Ok(())
    }

    fn aside(&mut self, _kind: Aside, _piece: &[u8], _last: bool) -> Result<()> {
        Ok(())
    }
}

/// The handler of a plain check.
pub(crate) struct Unheard;

impl Handler for Unheard {
    const LISTENS: bool = false;

    fn start(&mut self, _: &StartTag<'_>) -> Result<Interest> {
        Ok(Interest::Nothing)
    }
}

/// An attribute, as positions in its tag's source.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RawAttribute {
    pub name: QName,
    pub value: (usize, usize),
    /// Whether the value is known to need no normalising.
    pub is_plain: bool,
    pub binding: BindingId,
}

/// The name of an element or attribute.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    source: &'a [u8],
    parts: QName,
    pub binding: BindingId,
}

impl<'a> Name<'a> {
    #[inline(always)]
    pub fn qualified(&self) -> &'a [u8] {
        self.parts.whole(self.source)
    }

    #[inline(always)]
    pub fn local(&self) -> &'a [u8] {
        self.parts.local(self.source)
    }

    /// The [`leading_word`] of the local name.
    #[inline(always)]
    pub fn leading_word(&self) -> u64 {
        leading_word(self.source, self.parts.local, self.parts.end - self.parts.local)
    }
}

pub(crate) struct StartTag<'a> {
    pub(super) source: &'a [u8],
    pub(super) name: QName,
    pub(super) binding: BindingId,
    /// Without the namespace declarations.
    pub(super) attributes: &'a [RawAttribute],
    pub(super) content: Option<&'a [u8]>,
    /// The input's bytes from `<` to `>`.
    pub span: Range<u64>,
    pub namespaces: &'a Namespaces,
    /// The bindings that the tag declares.
    pub declared: Range<BindingId>,
}

impl<'a> StartTag<'a> {
    #[inline(always)]
    pub fn name(&self) -> Name<'a> {
        Name { source: self.source, parts: self.name, binding: self.binding }
    }

    #[inline(always)]
    pub fn has_attributes(&self) -> bool {
        !self.attributes.is_empty()
    }

    #[inline(always)]
    pub fn has_prefixed_attributes(&self) -> bool {
        self.attributes.iter().any(|raw| raw.binding != NO_NAMESPACE)
    }

    #[inline(always)]
    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        let source = self.source;
        self.attributes.iter().map(move |raw| Attribute { source, raw })
    }

    /// The element's whole content, if it is plain text that the scanner has already seen end.
    #[inline(always)]
    pub fn leaf_text(&self) -> Option<&'a [u8]> {
        self.content
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Attribute<'a> {
    pub(super) source: &'a [u8],
    pub(super) raw: &'a RawAttribute,
}

impl<'a> Attribute<'a> {
    #[inline(always)]
    pub fn name(&self) -> Name<'a> {
        Name { source: self.source, parts: self.raw.name, binding: self.raw.binding }
    }

    /// The normalised value: borrowed from the input if that changes nothing, else from `buffer`.
    #[inline]
    pub fn value<'b>(&self, buffer: &'b mut Vec<u8>) -> &'b [u8]
    where
        'a: 'b,
    {
        self.plain_value().unwrap_or_else(|| {
            buffer.clear();
            normalise(&self.source[self.raw.value.0..self.raw.value.1], buffer);
            buffer
        })
    }

    /// The value, if it is exactly what is written.
    #[inline(always)]
    pub fn plain_value(&self) -> Option<&'a [u8]> {
        self.raw.is_plain.then(|| &self.source[self.raw.value.0..self.raw.value.1])
    }
}

/// Resolves the references and white space of a checked attribute value.
fn normalise(raw: &[u8], out: &mut Vec<u8>) {
    let mut lexer = Lexer { bytes: raw, at: 0, base: 0, limits: &Limits::default() };
    while let Some(&byte) = raw.get(lexer.at) {
        if byte == b'&' {
            match lexer.reference() {
                Ok(Reference::Character(c)) => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                Ok(Reference::Entity(_)) | Err(Halt::Starved | Halt::Failed(_)) => {}
            }
            continue;
        }
        lexer.at += 1;
        if !(byte == b'\r' && raw.get(lexer.at) == Some(&b'\n')) {
            out.push(byte.max(b' '));
        }
    }
}

pub(crate) struct EndTag<'a> {
    /// The offset just past `>`.
    pub end: u64,
    /// As they are inside the element.
    pub namespaces: &'a Namespaces,
    /// How many of those bindings come from outside it.
    pub inherited: usize,
}
