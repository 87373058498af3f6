//! Lists of nodes: in an arena while they are short, and under the budget when they are not.

use std::ops::Range;

use bumpalo::collections::Vec as ArenaVec;

use super::Context;
use crate::error::Result;
use crate::spill::{Paged, Sorter};
use crate::tree::{Node, StoredNode, Tree};

/// A node-set is in document order, with no node twice.
#[derive(Clone, Copy)]
pub(crate) enum Nodes<'a> {
    One(Node<'a>),
    Few(&'a [Node<'a>]),
    Stored(&'a Stored<'a>),
}

pub(crate) struct Stored<'a> {
    trees: &'a [&'a Tree],
    items: &'a Paged<StoredNode>,
    range: Range<usize>,
    first: Node<'a>,
}

impl<'a> Nodes<'a> {
    pub const NONE: Self = Self::Few(&[]);

    /// A range of a list of one tree's nodes, which starts with `first`.
    pub fn stored(
        first: Node<'a>,
        items: &'a Paged<StoredNode>,
        range: Range<usize>,
        cx: &Context<'a>,
    ) -> Self {
        let bump = &cx.arena.bump;
        Self::Stored(bump.alloc(Stored { trees: bump.alloc([first.tree]), items, range, first }))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Few(nodes) => nodes.len(),
            Self::Stored(stored) => stored.range.len(),
        }
    }

    #[inline]
    pub fn get(&self, at: usize) -> Node<'a> {
        match self {
            Self::One(node) => *node,
            Self::Few(nodes) => nodes[at],
            Self::Stored(stored) if at == 0 => stored.first,
            Self::Stored(Stored { trees, items, range, .. }) => {
                unpack(trees, items.get(range.start + at))
            }
        }
    }

    #[inline]
    pub fn first(&self) -> Option<Node<'a>> {
        (self.len() > 0).then(|| self.get(0))
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Node<'a>> {
        (0..self.len()).map(move |at| self.get(at))
    }

    /// Calls `visit` until it answers `false`, and says whether it never did.
    #[inline]
    pub fn visit(self, mut visit: impl FnMut(Node<'a>) -> Result<bool>) -> Result<bool> {
        for node in self.iter() {
            if !visit(node)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// It must be a node-set.
    pub fn contains(&self, node: Node<'_>) -> bool {
        let at = first_not(self.len(), |at| self.get(at).compare(node).is_lt());
        at < self.len() && self.get(at).is(node)
    }

    /// The nodes in the order of the keys that `key` appends for each, given its position.
    pub fn sorted_by(
        self,
        cx: &Context<'a>,
        mut key: impl FnMut(Node<'a>, usize, &mut Vec<u8>) -> Result<()>,
        is_distinct: bool,
    ) -> Result<Self> {
        let (mut sorter, mut trees, mut bytes) =
            (Sorter::new(cx.machine.budget), Vec::new(), Vec::new());
        for (node, position) in self.iter().zip(1..) {
            bytes.clear();
            key(node, position, &mut bytes)?;
            sorter.push(&bytes, pack(&mut trees, node))?;
        }
        let mut sorted = Collector::new(cx);
        bytes.clear();
        sorter.finish(|key, node| {
            if is_distinct {
                if bytes == key {
                    return Ok(());
                }
                key.clone_into(&mut bytes);
            }
            sorted.append(unpack(&trees, node))
        })?;
        sorted.into_list()
    }
}

/// How many of some ascending indexes are less than `index`.
pub(crate) fn rank_in(indexes: &Paged<u32>, index: u32) -> usize {
    first_not(indexes.len(), |at| indexes.get(at) < index)
}

/// The first of `0..count` for which `is_before` fails.
fn first_not(count: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let mut rest = 0..count;
    while !rest.is_empty() {
        let middle = rest.start.midpoint(rest.end);
        rest = if is_before(middle) { middle + 1..rest.end } else { rest.start..middle };
    }
    rest.start
}

#[inline]
fn pack<'a>(trees: &mut Vec<&'a Tree>, node: Node<'a>) -> StoredNode {
    // A tree may be listed again, so that this takes constant time.
    let mut recent = trees.iter().enumerate().rev().take(16);
    let known = recent.find(|(_, tree)| std::ptr::eq(**tree, node.tree)).map(|(at, _)| at);
    let tree = known.unwrap_or_else(|| {
        trees.push(node.tree);
        trees.len() - 1
    });
    [tree as u32, node.index(), node.namespace()]
}

#[inline]
fn unpack<'a>(trees: &[&'a Tree], [tree, index, namespace]: StoredNode) -> Node<'a> {
    Node::new(trees[tree as usize], index, namespace)
}

pub(crate) struct Collector<'c, 'a> {
    cx: &'c Context<'a>,
    /// The nodes are those in `many`, those in `few`, and then `last`.
    many: Option<Box<(Paged<StoredNode>, Vec<&'a Tree>)>>,
    few: ArenaVec<'a, Node<'a>>,
    last: Option<Node<'a>>,
    is_sorted: bool,
}

impl<'c, 'a> Collector<'c, 'a> {
    #[inline]
    pub fn new(cx: &'c Context<'a>) -> Self {
        Self { cx, many: None, few: ArenaVec::new_in(&cx.arena.bump), last: None, is_sorted: true }
    }

    /// Adds a node to a set. It answers as a visitor does that wants more.
    #[inline]
    pub fn add(&mut self, node: Node<'a>) -> Result<bool> {
        match self.last.map(|last| last.compare(node)) {
            Some(order) if order.is_eq() => return Ok(true),
            order => self.is_sorted &= order.is_none_or(|order| order.is_lt()),
        }
        self.append(node).map(|()| true)
    }

    /// Adds a node to a list.
    #[inline]
    pub fn append(&mut self, node: Node<'a>) -> Result<()> {
        let Some(previous) = self.last.replace(node) else { return Ok(()) };
        if self.few.len() == self.few.capacity() {
            self.make_room()?;
        }
        self.few.push(previous);
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        let budget = self.cx.machine.budget;
        if self.few.len() < (budget.limit() / 16).clamp(8, 512) as usize {
            self.few.reserve(8);
            return Ok(());
        }
        let (items, trees) =
            &mut **self.many.get_or_insert_with(|| Box::new((Paged::new(budget), Vec::new())));
        self.few.drain(..).try_for_each(|node| items.push(pack(trees, node)))
    }

    /// The nodes as they were appended.
    #[inline]
    pub fn into_list(mut self) -> Result<Nodes<'a>> {
        let Some(last) = self.last else { return Ok(Nodes::NONE) };
        let Some((mut items, mut trees)) = self.many.map(|many| *many) else {
            if self.few.is_empty() {
                return Ok(Nodes::One(last));
            }
            self.few.push(last);
            return Ok(Nodes::Few(self.few.into_bump_slice()));
        };
        self.few.iter().chain([&last]).try_for_each(|node| items.push(pack(&mut trees, *node)))?;
        let (arena, range) = (self.cx.arena, 0..items.len());
        let (trees, items) = (&*arena.bump.alloc_slice_copy(&trees), arena.keep_list(items));
        Ok(Nodes::Stored(arena.bump.alloc(Stored {
            trees,
            items,
            range,
            first: unpack(trees, items.get(0)),
        })))
    }

    #[inline]
    pub fn into_set(self) -> Result<Nodes<'a>> {
        if self.is_sorted { self.into_list() } else { self.sorted() }
    }

    fn sorted(mut self) -> Result<Nodes<'a>> {
        if self.many.is_none() {
            self.few.extend(self.last);
            self.few.sort_unstable_by(|a, b| a.compare(*b));
            self.few.dedup_by(|a, b| a.is(*b));
            return Ok(Nodes::Few(self.few.into_bump_slice()));
        }
        let cx = self.cx;
        // Within one tree the index will do, and saves reading each node.
        let trees = self.many.as_ref().map_or(&[][..], |many| &many.1);
        let in_first = |node: &Node<'_>| std::ptr::eq(node.tree, trees[0]);
        let is_one_tree = trees.len() == 1 && self.few.iter().chain(&self.last).all(in_first);
        let key = |node: Node<'a>, _, key: &mut Vec<u8>| {
            if is_one_tree {
                key.extend(node.index().to_be_bytes());
            } else {
                let (document, order, _) = node.place();
                key.extend([document, order].map(u64::to_be_bytes).as_flattened());
            }
            key.extend(node.namespace().to_be_bytes());
            Ok(())
        };
        self.into_list()?.sorted_by(cx, key, true)
    }
}
