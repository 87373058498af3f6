//! A node of a tree: its name, its value and its place.

use std::cmp::Ordering;
use std::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;

use super::{Kind, Name, Record, Scope, Tree};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::scan::{XML_URI, offset_of};

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub tree: &'a Tree,
    /// The record's index, and above it the namespace's number. As two words, a node goes in registers.
    at: u64,
}

/// A node in a list that may be on disk: which of the list's trees, `index` and `namespace`.
pub(crate) type StoredNode = [u32; 3];

impl<'a> Node<'a> {
    #[inline(always)]
    pub fn new(tree: &'a Tree, index: u32, namespace: u32) -> Self {
        Self { tree, at: u64::from(index) | u64::from(namespace) << 32 }
    }

    #[inline(always)]
    pub fn index(self) -> u32 {
        self.at as u32
    }

    /// If not 0: which of that element's namespace nodes this is.
    #[inline(always)]
    pub fn namespace(self) -> u32 {
        (self.at >> 32) as u32
    }
    #[inline(always)]
    pub fn record(self) -> Record {
        self.tree.record(self.index())
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        if self.namespace() > 0 { Kind::Namespace } else { self.record().symbol.kind() }
    }

    /// It is empty for a node that has none.
    #[inline]
    pub fn name(self) -> Name<'a> {
        let record = self.record();
        match record.symbol.kind() {
            _ if self.namespace() > 0 => Name::new(self.binding().0, ""),
            Kind::Element | Kind::Attribute | Kind::Instruction => self.tree.name(record),
            _ => Name::new("", ""),
        }
    }

    /// The prefix and URI of a namespace node.
    pub fn binding(self) -> (&'a str, &'a str) {
        match self.namespace() {
            1 => ("xml", XML_URI),
            number => self.scope().bindings()[number as usize - 2],
        }
    }

    /// The namespaces of an element.
    pub fn scope(self) -> &'a Scope {
        self.tree.name(self.record()).scope
    }

    pub fn namespaces(self) -> impl Iterator<Item = Self> {
        let count =
            if self.kind() == Kind::Element { self.scope().bindings().len() + 1 } else { 0 };
        (1..=count as u32).map(move |namespace| Self::new(self.tree, self.index(), namespace))
    }

    #[inline(always)]
    pub fn parent(self) -> Option<Self> {
        if self.namespace() > 0 {
            return Some(self.tree.node(self.index()));
        }
        match (self.record().parent, &self.tree.outer) {
            (0, Some((skeleton, hole))) => Some(skeleton.node(skeleton.record(*hole).parent)),
            (parent, _) => (self.index() > 0).then(|| self.tree.node(parent)),
        }
    }

    pub fn ancestors_or_self(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    #[inline]
    pub fn root(self) -> Self {
        self.tree.outer.as_ref().map_or(self.tree, |(skeleton, _)| skeleton).node(0)
    }

    #[inline]
    pub fn attributes(self) -> impl Iterator<Item = Self> {
        let end = if self.namespace() > 0 { 0 } else { self.record().end };
        (self.index() + 1..end)
            .map(move |index| self.tree.node(index))
            .take_while(|node| node.record().symbol.is(Kind::Attribute))
    }

    /// The records of its descendants and their attributes.
    #[inline(always)]
    pub fn content(self) -> Range<u32> {
        let (mut first, end) = (self.index() + 1, self.record().end);
        if self.namespace() > 0 {
            return end..end;
        }
        while first < end && self.tree.record(first).symbol.is(Kind::Attribute) {
            first += 1;
        }
        first..end
    }

    /// A hole counts as one child.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = self.content();
        std::iter::from_fn(move || {
            let child = self.tree.node(rest.next()?);
            rest.start = child.record().end;
            Some(child)
        })
    }

    /// Nearest first. A hole counts as one.
    pub fn preceding_siblings(self) -> impl Iterator<Item = Self> {
        let (tree, parent) = (self.tree, self.record().parent);
        let previous = move |node: &Self| {
            let mut index = node.index().checked_sub(1).filter(|&index| index > parent)?;
            while tree.record(index).parent != parent {
                index = tree.record(index).parent;
            }
            Some(tree.node(index)).filter(|node| node.kind() != Kind::Attribute)
        };
        std::iter::successors(previous(&self), previous)
    }

    /// Where it is in its document's text.
    pub fn offset(self) -> u64 {
        offset_of(self.record().order.saturating_sub(1))
    }

    #[inline]
    pub fn is(self, other: Node<'_>) -> bool {
        self.compare(other).is_eq()
    }

    /// In document order.
    #[inline]
    pub fn compare(self, other: Node<'_>) -> Ordering {
        if std::ptr::eq(self.tree, other.tree) {
            return self.at.rotate_left(32).cmp(&other.at.rotate_left(32));
        }
        self.place().cmp(&other.place())
    }

    /// Sorts as the nodes do.
    pub fn place(self) -> (u64, u64, u32) {
        (self.tree.document, self.record().order, self.namespace())
    }

    /// Its string value, if that is one stretch of text in memory.
    #[inline(always)]
    pub fn plain_value(self) -> Option<&'a str> {
        self.tree.resident_text(self.only_text()?)
    }

    /// The record whose own text is the whole string value, if there is one.
    #[inline(always)]
    fn only_text(self) -> Option<u32> {
        let (tree, own) = (self.tree, self.index());
        // A leaf is its own last record, and an element's last is its only child if it follows the tag.
        let last = self.record().end - 1;
        let follows_tag = || {
            let before = tree.record(last - 1);
            before.parent == own && before.symbol.is(Kind::Attribute)
        };
        let is_only = last == own
            || tree.record(last).symbol.is(Kind::Text) && (last == own + 1 || follows_tag());
        (is_only && self.namespace() == 0).then_some(last)
    }

    /// Its string value. `hole` is given the holes that it has, and says why it cannot do without.
    #[inline(always)]
    pub fn value(
        self,
        arena: &'a Bump,
        limits: &Limits,
        hole: impl FnMut(Self) -> Error,
    ) -> Result<&'a str> {
        self.plain_value().map_or_else(|| self.gathered_value(arena, limits, hole), Ok)
    }

    fn gathered_value(
        self,
        arena: &'a Bump,
        limits: &Limits,
        mut hole: impl FnMut(Self) -> Error,
    ) -> Result<&'a str> {
        let mut value = ArenaString::new_in(arena);
        self.pieces(&mut |piece| match piece {
            Err(node) => Err(hole(node)),
            Ok(text) if value.len() + text.len() > limits.value => Err(limits.string_too_long()),
            Ok(text) => {
                value.push_str(text);
                Ok(())
            }
        })?;
        Ok(value.into_bump_str())
    }

    /// Gives its string value in pieces, however long it is, and any holes in their places.
    pub fn pieces(self, each: &mut dyn FnMut(Result<&str, Self>) -> Result<()>) -> Result<()> {
        if self.namespace() > 0 {
            return each(Ok(self.binding().1));
        }
        if let Some(only) = self.only_text() {
            return self.tree.pieces(only, &mut |piece| each(Ok(piece)));
        }
        self.content().try_for_each(|index| match self.tree.record(index).symbol.kind() {
            Kind::Text => self.tree.pieces(index, &mut |piece| each(Ok(piece))),
            Kind::Hole => each(Err(self.tree.node(index))),
            _ => Ok(()),
        })
    }
}

impl Tree {
    #[inline(always)]
    pub fn name(&self, record: Record) -> Name<'_> {
        self.names[record.name() as usize].get()
    }
}
