//! Paths over a skeleton, whose holes are read one slice at a time.
//!
//! What a downward path selects inside a hole depends on no other slice, and lies in document order
//! where the hole does. So a path can be followed as far as the holes, and finished in each slice
//! by itself. Any other way into a hole pins its slices in memory, for as long as they are few.

use super::expr::Path;
use super::paths::{follow, follow_all};
use super::{Collector, Context, Expr, Nodes, Op, Origin, Step};
use crate::error::{Error, Result};
use crate::tree::{Kind, Node, Test, Tree};
use crate::xpath::syntax::Axis;

/// More than this many nodes around the records are not worth listing.
const MOST_PARTS: usize = 1 << 16;

/// The way to the parts of a document that its skeleton leaves out.
pub(crate) trait Holes {
    fn slices(&self, hole: Node<'_>) -> usize;

    /// Whether `test` may match one of the siblings that the hole stands for.
    fn may_hold(&self, hole: Node<'_>, test: Test) -> bool;

    /// A slice that stays in memory, unless `test` matches none of its nodes.
    fn pin(&self, hole: Node<'_>, slice: usize, test: Test) -> Result<Option<&Tree>>;

    /// Shows each slice in turn.
    fn read(&self, hole: Node<'_>, each: &mut dyn FnMut(&Tree) -> Result<()>) -> Result<()>;

    /// Says that the next error is only for want of the whole tree.
    fn give_up(&self);
}

/// Some of the nodes that an expression selects.
pub(crate) enum Part<'a> {
    Node(Node<'a>),
    /// Those that any of these steps lead to, from the roots of the hole's slices.
    Hole(Node<'a>, Vec<&'a [Step]>),
}

impl<'a> Part<'a> {
    fn place(&self) -> Node<'a> {
        let (Self::Node(node) | Self::Hole(node, _)) = self;
        *node
    }
}

impl<'a> Context<'a> {
    pub fn holes(&self) -> Result<&'a dyn Holes> {
        self.machine.holes.ok_or_else(|| Error::usage("a part of the input is missing"))
    }

    /// The nodes of a [`Part::Hole`] that are in one slice.
    pub fn select_in(&self, slice: &'a Tree, paths: &[&'a [Step]]) -> Result<Nodes<'a>> {
        let mut found = Collector::new(self);
        for steps in paths {
            follow_all(steps, Nodes::One(slice.node(0)), self, &mut |node| found.add(node))?;
        }
        found.into_set()
    }
}

impl Expr {
    /// Its nodes in document order, if they may be in holes and can be had without pinning those.
    #[inline]
    pub fn parts<'a>(&'a self, cx: &Context<'a>) -> Result<Option<Vec<Part<'a>>>> {
        let items = match &self.op {
            _ if cx.machine.holes.is_none() => return Ok(None),
            Op::Union(items) => items,
            _ => std::slice::from_ref(self),
        };
        let may_enter = |item: &Self| matches!(&item.op, Op::Path(path) if path.may_enter_hole(cx));
        if items.iter().any(may_enter) { plan(items, cx).map(Some) } else { Ok(None) }
    }

    /// Shows each of its nodes in document order, none of which need outlast that.
    pub fn sweep(
        &self,
        cx: &Context<'_>,
        each: &mut dyn for<'n> FnMut(Node<'n>, &Context<'n>) -> Result<()>,
    ) -> Result<()> {
        let Some(parts) = self.parts(cx)? else {
            return self.visit(cx, &mut |node| each(node, cx).map(|()| true)).map(drop);
        };
        parts.iter().try_for_each(|part| match part {
            Part::Node(node) => each(*node, cx),
            Part::Hole(hole, paths) => cx.holes()?.read(*hole, &mut |slice| {
                cx.briefly(|cx| {
                    cx.select_in(slice, paths)?.iter().try_for_each(|node| each(node, &cx))
                })
            }),
        })
    }
}

impl Path {
    #[inline]
    fn may_enter_hole(&self, cx: &Context<'_>) -> bool {
        let is_remembered = || {
            let memo = self.memo.and_then(|(number, _)| cx.memo(number));
            memo.is_some_and(|memo| matches!(memo.nodes.get(), Some(Some(_))))
        };
        match self.origin {
            Origin::Context if self.is_plain || self.steps.iter().all(Step::is_downward) => {
                cx.node.tree.has_holes
            }
            _ => self.steps.last().is_some_and(Step::is_downward) && !is_remembered(),
        }
    }
}

fn plan<'a>(items: &'a [Expr], cx: &Context<'a>) -> Result<Vec<Part<'a>>> {
    let mut parts = Vec::new();
    for item in items {
        let Op::Path(path) = &item.op else {
            item.visit(cx, &mut |node| descend(&[], node, cx, &mut parts))?;
            continue;
        };
        let downward = path.steps.iter().rev().take_while(|step| step.is_downward()).count();
        let (there, down) = path.steps.split_at(path.steps.len() - downward);
        follow_all(there, path.start(cx)?, cx, &mut |node| descend(down, node, cx, &mut parts))?;
    }
    parts.sort_by(|a, b| a.place().compare(b.place()));
    parts.dedup_by(|later, earlier| {
        let is_same = later.place().is(earlier.place());
        if let (true, Part::Hole(_, more), Part::Hole(_, paths)) = (is_same, later, earlier) {
            more.retain(|steps| !paths.iter().any(|known| std::ptr::eq(*known, *steps)));
            paths.append(more);
        }
        is_same
    });
    let is_in_hole_before = |pair: &[Part<'_>]| match (&pair[0], &pair[1].place().tree.outer) {
        (Part::Hole(hole, _), Some((_, outer))) => hole.index() == *outer,
        _ => false,
    };
    if parts.windows(2).any(is_in_hole_before) {
        return Err(cx.needs_whole_tree("some records are selected by position, and others not"));
    }
    Ok(parts)
}

fn descend<'a>(
    steps: &'a [Step],
    node: Node<'a>,
    cx: &Context<'a>,
    parts: &mut Vec<Part<'a>>,
) -> Result<bool> {
    if parts.len() > MOST_PARTS {
        return Err(cx.needs_whole_tree("too many nodes are selected outside the records"));
    }
    let Some((step, rest)) = steps.split_first() else {
        parts.push(Part::Node(node));
        return Ok(true);
    };
    let is_deep = matches!(step.axis, Axis::Descendant | Axis::DescendantOrSelf);
    if !node.tree.has_holes || step.is_positional() || !is_deep && step.axis != Axis::Child {
        return follow(&steps[..1], node, cx, &mut |next| descend(rest, next, cx, parts));
    }
    let mut consider = |next: Node<'a>| {
        if next.kind() == Kind::Hole {
            if is_deep || cx.holes()?.may_hold(next, step.test) {
                parts.push(Part::Hole(next, vec![steps]));
            }
        } else if cx.passes(next, step.test) && step.accepts(next, cx)? {
            descend(rest, next, cx, parts)?;
        }
        Ok::<_, Error>(())
    };
    if step.axis == Axis::DescendantOrSelf {
        consider(node)?;
    }
    let inside = node.content().map(|index| node.tree.node(index));
    match is_deep {
        true => inside.filter(|next| next.kind() != Kind::Attribute).try_for_each(consider),
        false => node.children().try_for_each(consider),
    }
    .map(|()| true)
}
