//! Node tests, and the rule that a sender's choice of prefix never changes a result silently.

use super::splitter::Splitter;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::scan::{BindingId, NO_NAMESPACE, Name, StartTag};
use crate::uris::XSI;
use crate::value::boolean;
use crate::xpath::forward::{NamespaceTest, NodeTest, Symbol, Take, UNKNOWN};

/// The node of the document that paths are being matched against.
pub(super) struct Subject<'a> {
    kind: Kind<'a>,
    symbol: Symbol,
    /// Unique, and ascending in document order.
    pub order: u64,
}

enum Kind<'a> {
    Document,
    Text,
    Element(&'a StartTag<'a>),
    Attribute { tag: &'a StartTag<'a>, name: Name<'a>, value: &'a [u8] },
}

impl<'a> Subject<'a> {
    pub fn document() -> Self {
        // Offset 0 may be the root's. Only a name or a presence is ever taken of the document.
        Self { kind: Kind::Document, symbol: UNKNOWN, order: u64::MAX - 1 }
    }

    pub fn text(order: u64) -> Self {
        Self { kind: Kind::Text, symbol: UNKNOWN, order }
    }

    #[inline(always)]
    pub fn element(tag: &'a StartTag<'a>, symbol: Symbol) -> Self {
        Self { kind: Kind::Element(tag), symbol, order: tag.order }
    }

    #[inline(always)]
    pub fn attribute(
        tag: &'a StartTag<'a>,
        index: usize,
        name: Name<'a>,
        symbol: Symbol,
        value: &'a [u8],
    ) -> Self {
        Self {
            kind: Kind::Attribute { tag, name, value },
            symbol,
            order: Self::attribute_order(tag, index),
        }
    }

    #[inline(always)]
    pub fn attribute_order(tag: &StartTag<'_>, index: usize) -> u64 {
        tag.order + 1 + index as u64
    }

    /// An element's start tag.
    #[inline(always)]
    pub fn tag(&self) -> Option<&'a StartTag<'a>> {
        if let Kind::Element(tag) = self.kind { Some(tag) } else { None }
    }

    #[inline(always)]
    pub fn can_have_children(&self) -> bool {
        matches!(self.kind, Kind::Element(_) | Kind::Document)
    }

    /// The string value, if it is known already.
    #[inline(always)]
    pub fn value(&self) -> Option<&'a [u8]> {
        match self.kind {
            Kind::Element(tag) => tag.leaf_text(),
            Kind::Attribute { value, .. } => Some(value),
            Kind::Document | Kind::Text => None,
        }
    }

    #[inline(always)]
    pub fn is_nil(&self) -> bool {
        self.tag().is_some_and(|tag| tag.has_prefixed_attributes() && says_nil(tag))
    }

    pub fn name_part(&self, part: &Take) -> &'a [u8] {
        let (tag, name) = match self.kind {
            Kind::Element(tag) => (tag, tag.name()),
            Kind::Attribute { tag, name, .. } => (tag, name),
            Kind::Document | Kind::Text => return b"",
        };
        match part {
            Take::LocalName => name.local(),
            Take::NamespaceUri => tag.namespaces.uri(name.binding),
            _ => name.qualified(),
        }
    }
}

fn says_nil(tag: &StartTag<'_>) -> bool {
    tag.attributes().any(|attribute| {
        attribute.name().local() == b"nil"
            && tag.namespaces.uri(attribute.name().binding) == XSI.as_bytes()
            && boolean(attribute.value(&mut Vec::new()).trim_ascii()) == Some(true)
    })
}

/// The namespaces in which unprefixed names have matched the children of the open elements,
/// beyond what [`Level::matched`](super::state::Level::matched) can record.
#[derive(Clone, Default, PartialEq)]
pub(super) struct SiblingNames {
    groups: Vec<Group>,
    uris: Vec<u8>,
}

/// Up to 64 symbols that have matched in one namespace under one parent.
#[derive(Clone, PartialEq)]
struct Group {
    depth: u32,
    /// The symbols' number divided by 64, and a bit for each remainder.
    word: u32,
    symbols: u64,
    uri: std::ops::Range<usize>,
}

impl SiblingNames {
    /// Forgets the children of the element at `depth`.
    pub fn close(&mut self, depth: u32) {
        while let Some(group) = self.groups.pop_if(|group| group.depth >= depth) {
            self.uris.truncate(group.uri.start);
        }
    }

    /// Notes a match, or returns the other namespace in which the symbol has matched.
    fn note(&mut self, depth: u32, symbol: Symbol, uri: &[u8]) -> Result<(), &[u8]> {
        let (word, bit) = (symbol / 64, 1 << (symbol % 64));
        let mut home = None;
        for (index, group) in
            self.groups.iter().enumerate().rev().take_while(|(_, group)| group.depth == depth)
        {
            if group.word == word && self.uris[group.uri.clone()] == *uri {
                home = Some(index);
            } else if group.word == word && group.symbols & bit != 0 {
                return Err(&self.uris[group.uri.clone()]);
            }
        }
        match home {
            Some(index) => self.groups[index].symbols |= bit,
            None => {
                self.groups.push(Group {
                    depth,
                    word,
                    symbols: bit,
                    uri: self.uris.len()..self.uris.len() + uri.len(),
                });
                self.uris.extend_from_slice(uri);
            }
        }
        Ok(())
    }
}

impl Splitter<'_> {
    /// Whether `subject`, whose level is open if it has one, passes `test`.
    #[inline(always)]
    pub(super) fn passes(&mut self, test: &NodeTest, subject: &Subject<'_>) -> Result<bool> {
        match (test, &subject.kind) {
            (NodeTest::Any, _) | (NodeTest::Text, Kind::Text) => Ok(true),
            (NodeTest::Name(_, Some(symbol)) | NodeTest::Attribute(_, Some(symbol)), _)
                if *symbol != subject.symbol =>
            {
                Ok(false)
            }
            (NodeTest::Name(namespace, _), Kind::Element(tag)) => {
                self.element_passes(namespace, tag, subject.symbol, self.depth() - 1)
            }
            (NodeTest::Attribute(namespace, _), Kind::Attribute { tag, name, .. }) => {
                match (namespace, name.binding) {
                    (NamespaceTest::Prefix(_), NO_NAMESPACE) => Ok(false),
                    _ => is_in(namespace, tag, *name),
                }
            }
            _ => Ok(false),
        }
    }

    /// Whether a child of the top level, known to have the right local name, passes `test`.
    #[inline(always)]
    pub(super) fn child_passes(
        &mut self,
        test: &NodeTest,
        tag: &StartTag<'_>,
        symbol: Symbol,
    ) -> Result<bool> {
        let NodeTest::Name(namespace, _) = test else { return Ok(false) };
        self.element_passes(namespace, tag, symbol, self.depth())
    }

    #[inline(always)]
    fn element_passes(
        &mut self,
        test: &NamespaceTest,
        tag: &StartTag<'_>,
        symbol: Symbol,
        parent: u32,
    ) -> Result<bool> {
        if !matches!(test, NamespaceTest::Unambiguous) {
            return is_in(test, tag, tag.name());
        }
        let level = &mut self.state.levels[parent as usize];
        if level.binding == tag.name().binding && symbol < 64 && !level.has_other_matches {
            level.matched |= 1 << symbol;
        } else {
            self.note_match(tag, symbol, parent)?;
        }
        Ok(true)
    }

    #[inline(never)]
    fn note_match(&mut self, tag: &StartTag<'_>, symbol: Symbol, parent: u32) -> Result<()> {
        let level = &mut self.state.levels[parent as usize];
        level.has_other_matches = true;
        let uri = |binding: BindingId| tag.namespaces.uri(binding);
        let own = uri(tag.name().binding);
        let clash = |earlier| ambiguous(tag.name().local(), own, earlier).at(tag.offset());
        if symbol < 64 && level.matched >> symbol & 1 == 1 && own != uri(level.binding) {
            return Err(clash(uri(level.binding)));
        }
        self.state.sibling_names.note(parent, symbol, own).map_err(clash)
    }
}

#[inline(always)]
fn is_in(test: &NamespaceTest, tag: &StartTag<'_>, name: Name<'_>) -> Result<bool> {
    let uri = || tag.namespaces.uri(name.binding);
    Ok(match test {
        NamespaceTest::Any | NamespaceTest::Unambiguous => true,
        NamespaceTest::Uri(wanted) if name.binding == NO_NAMESPACE => wanted.is_empty(),
        NamespaceTest::Uri(wanted) => wanted.as_bytes() == uri(),
        NamespaceTest::Prefix(prefix) => {
            match tag.namespaces.find_in(prefix.as_bytes(), 0, prefix.len()) {
                Some(binding) => binding == name.binding || tag.namespaces.uri(binding) == uri(),
                None => return Err(unbound(prefix, name.local(), uri()).at(tag.offset())),
            }
        }
    })
}

fn describe(uri: &[u8]) -> String {
    if uri.is_empty() { "no namespace".to_owned() } else { format!("`{}`", shown(uri)) }
}

#[cold]
pub(super) fn ambiguous(local: &[u8], uri: &[u8], earlier: &[u8]) -> Error {
    let local = shown(local);
    let message = format!(
        "`{local}` matches siblings in two namespaces: {} and {}",
        describe(earlier),
        describe(uri)
    );
    let example = shown(if earlier.is_empty() { uri } else { earlier });
    let help =
        format!("choose one with --ns p={example} and `p:{local}`, or take both with `*:{local}`");
    Error::new(ErrorKind::Mismatch, message).with_help(help)
}

#[cold]
pub(super) fn unbound(prefix: &str, local: &[u8], uri: &[u8]) -> Error {
    let local = shown(local);
    let message = format!(
        "a path uses the prefix `{prefix}` for `{local}`, and the document does not bind it here"
    );
    let help = format!(
        "this one is in {}: say so with --ns {prefix}={}, or leave the prefix out",
        describe(uri),
        shown(uri)
    );
    Error::new(ErrorKind::Mismatch, message).with_help(help)
}
