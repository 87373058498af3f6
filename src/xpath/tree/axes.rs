//! The thirteen axes.

use std::ops::Range;

use super::context::Selected;
use super::{Choice, Context, Step};
use crate::error::Result;

use crate::tree::{Kind, Node, Test, Tree};
use crate::xpath::syntax::Axis;

/// Is given nodes until it answers `false`. Whatever calls it passes that answer on.
pub(crate) type Visit<'v, 'a> = &'v mut dyn FnMut(Node<'a>) -> Result<bool>;

macro_rules! unless_stopped {
    ($visited:expr) => {
        if !$visited? {
            return Ok(false);
        }
    };
}
pub(super) use unless_stopped;

const ACROSS: &str = "a path goes from one record to another";

impl<'a> Context<'a> {
    #[inline]
    pub fn passes(&self, node: Node<'_>, test: Test) -> bool {
        test.matches(match node.namespace() {
            0 => node.record().symbol,
            _ => self.machine.symbols.symbol(Kind::Namespace, "", node.binding().0),
        })
    }

    /// Visits the nodes that a step's axis and test select, in the axis's direction.
    #[inline(always)]
    pub(super) fn along(
        &self,
        step: &Step,
        node: Node<'a>,
        mut visit: impl FnMut(Node<'a>) -> Result<bool>,
    ) -> Result<bool> {
        if step.axis == Axis::Child && !step.is_revisited {
            self.siblings(node.tree, node.content(), step.test, visit)
        } else {
            self.along_any(step, node, &mut visit)
        }
    }

    fn along_any(&self, step: &Step, node: Node<'a>, visit: Visit<'_, 'a>) -> Result<bool> {
        let (tree, test) = (node.tree, step.test);
        let mut each = |nodes: &mut dyn Iterator<Item = Node<'a>>| {
            for node in nodes.filter(|node| self.passes(*node, test)) {
                unless_stopped!(visit(node));
            }
            Ok(true)
        };
        match step.axis {
            Axis::Itself => each(&mut std::iter::once(node)),
            Axis::Attribute => each(&mut node.attributes()),
            Axis::Namespace => each(&mut node.namespaces()),
            Axis::Parent => each(&mut node.parent().into_iter()),
            Axis::Ancestor => each(&mut node.ancestors_or_self().skip(1)),
            Axis::AncestorOrSelf => each(&mut node.ancestors_or_self()),
            Axis::Child => self.children_again(step, node, visit),
            Axis::Descendant => self.stretch(tree, node.content(), test, visit),
            Axis::DescendantOrSelf => {
                let stands_in = node.index() == 0 && tree.outer.is_some();
                unless_stopped!(each(&mut (!stands_in).then_some(node).into_iter()));
                self.stretch(tree, node.content(), test, visit)
            }
            Axis::FollowingSibling | Axis::PrecedingSibling
                if matches!(node.kind(), Kind::Root | Kind::Attribute | Kind::Namespace) =>
            {
                Ok(true)
            }
            Axis::FollowingSibling => {
                let record = node.record();
                unless_stopped!(self.siblings(
                    tree,
                    record.end..tree.record(record.parent).end,
                    test,
                    visit
                ));
                self.edge(tree, record.parent)
            }
            Axis::PrecedingSibling => {
                unless_stopped!(self.backwards(node.preceding_siblings(), test, false, visit));
                self.edge(tree, node.record().parent)
            }
            Axis::Following => {
                let first = if node.namespace() > 0 { node.index() + 1 } else { node.record().end };
                unless_stopped!(self.stretch(tree, first..tree.size(), test, visit));
                self.edge(tree, 0)
            }
            Axis::Preceding => {
                let before =
                    (1..node.index()).rev().map(|index| tree.node(index)).filter(|other| {
                        let record = other.record();
                        record.end <= node.index() && !record.symbol.is(Kind::Attribute)
                    });
                unless_stopped!(self.backwards(before, test, true, visit));
                self.edge(tree, 0)
            }
        }
    }

    /// Visits the nodes that start in `range` and are not inside another that does.
    #[inline(always)]
    fn siblings(
        &self,
        tree: &'a Tree,
        mut range: Range<u32>,
        test: Test,
        mut visit: impl FnMut(Node<'a>) -> Result<bool>,
    ) -> Result<bool> {
        while range.start < range.end {
            let (node, record) = (tree.node(range.start), tree.record(range.start));
            if record.symbol.is(Kind::Hole) {
                unless_stopped!(self.through_hole(node, test, false, &mut visit));
            } else if test.matches(record.symbol) {
                unless_stopped!(visit(node));
            }
            range.start = record.end;
        }
        Ok(true)
    }

    /// What a child step's name selects under a large element, if the step may be taken again.
    #[inline]
    pub(super) fn many_children(&self, step: &Step, parent: Node<'a>) -> Result<Option<Selected>> {
        if step.axis != Axis::Child || !step.is_revisited || step.test.kind() != Some(Kind::Element)
        {
            return Ok(None);
        }
        let mut children =
            parent.children().filter(|child| step.test.matches(child.record().symbol));
        self.selection(parent, Choice::Test(step.test), |selected| {
            children.try_for_each(|child| selected.push(child.index()))
        })
    }

    fn children_again(&self, step: &Step, parent: Node<'a>, visit: Visit<'_, 'a>) -> Result<bool> {
        let tree = parent.tree;
        let Some(selected) = self.many_children(step, parent)? else {
            return self.siblings(tree, parent.content(), step.test, visit);
        };
        for at in 0..selected.len() {
            unless_stopped!(visit(tree.node(selected.get(at))));
        }
        Ok(true)
    }

    /// Visits all the nodes in `range` but attributes.
    fn stretch(
        &self,
        tree: &'a Tree,
        range: Range<u32>,
        test: Test,
        visit: Visit<'_, 'a>,
    ) -> Result<bool> {
        for index in range {
            let symbol = tree.record(index).symbol;
            if symbol.is(Kind::Hole) {
                unless_stopped!(self.through_hole(tree.node(index), test, true, visit));
            } else if test.matches(symbol) && !symbol.is(Kind::Attribute) {
                unless_stopped!(visit(tree.node(index)));
            }
        }
        Ok(true)
    }

    #[cold]
    fn through_hole(
        &self,
        hole: Node<'a>,
        test: Test,
        is_deep: bool,
        visit: Visit<'_, 'a>,
    ) -> Result<bool> {
        let holes = self.holes()?;
        for slice in (0..holes.slices(hole)).take_while(|_| is_deep || holes.may_hold(hole, test)) {
            let Some(tree) = holes.pin(hole, slice, test)? else { continue };
            let content = tree.node(0).content();
            unless_stopped!(match is_deep {
                true => self.stretch(tree, content, test, visit),
                false => self.siblings(tree, content, test, &mut *visit),
            });
        }
        Ok(true)
    }

    fn backwards(
        &self,
        nodes: impl Iterator<Item = Node<'a>>,
        test: Test,
        is_deep: bool,
        visit: Visit<'_, 'a>,
    ) -> Result<bool> {
        for node in nodes {
            let symbol = node.record().symbol;
            if !symbol.is(Kind::Hole) {
                unless_stopped!(if test.matches(symbol) { visit(node) } else { Ok(true) });
            } else if is_deep || self.holes()?.may_hold(node, test) {
                return Err(self.needs_whole_tree(ACROSS));
            }
        }
        Ok(true)
    }

    /// Ends an axis that has run out of the children of `parent`. A slice's may go on in another.
    fn edge(&self, tree: &Tree, parent: u32) -> Result<bool> {
        if parent == 0 && tree.outer.is_some() {
            Err(self.needs_whole_tree(ACROSS))
        } else {
            Ok(true)
        }
    }
}
