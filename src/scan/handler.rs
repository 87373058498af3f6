//! What a source of events tells its consumer. All names and text are checked UTF-8.

use std::ops::Range;
use std::sync::Arc;

use super::chars::leading_word;
use super::dtd::{Dtd, normalise};
use super::lexer::QName;
use super::namespaces::{BindingId, NO_NAMESPACE, Namespaces};
use crate::error::Result;

/// A node's *order* sorts it as the document does. It is its offset times this, which leaves room
/// for attributes, and for the nodes that come from an entity's reference.
pub(super) const NODES_PER_OFFSET: u64 = 1 << 20;

#[inline(always)]
pub(crate) fn order_of(offset: u64) -> u64 {
    offset.wrapping_mul(NODES_PER_OFFSET)
}

/// Where in the input a node is, or the reference that it comes from.
#[inline(always)]
pub(crate) fn offset_of(order: u64) -> u64 {
    order / NODES_PER_OFFSET
}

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
    fn text(&mut self, _text: &[u8], _order: u64) -> Result<()> {
        Ok(())
    }

    /// The DTD that the rest of the document is read with.
    fn doctype(&mut self, _dtd: &Arc<Dtd>) {}

    /// A reference that has no text, and that the letter of the specification lets pass.
    fn undeclared_entity(&mut self, _name: &[u8]) {}

    /// Where one document ends and another starts, if they are concatenated.
    fn next_document(&mut self, _offset: u64) -> Result<()> {
        Ok(())
    }

    /// Where the comment or instruction starts whose pieces come next. Those in a DTD have no place.
    fn aside_at(&mut self, _order: u64) {}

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
    /// Whether it is an empty-element tag.
    #[cfg_attr(not(feature = "schema"), allow(dead_code))]
    pub is_empty: bool,
    pub order: u64,
    /// From `<` to `>`, in the input or in the DTD's text.
    pub span: Range<u64>,
    pub namespaces: &'a Namespaces,
    /// The bindings that the tag declares.
    pub declared: Range<BindingId>,
}

impl<'a> StartTag<'a> {
    /// The input's offset of its `<`, or of the reference that it comes from.
    #[inline(always)]
    pub fn offset(&self) -> u64 {
        offset_of(self.order)
    }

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

pub(crate) struct EndTag<'a> {
    /// The input's offset of its `>`, or of the reference that it comes from.
    pub offset: u64,
    /// Just past `>`, in the input or in the DTD's text.
    pub end: u64,
    /// As they are inside the element.
    pub namespaces: &'a Namespaces,
    /// How many of those bindings come from outside it.
    pub inherited: usize,
}
