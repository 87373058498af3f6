//! Copies nodes, and their text, of any size.

use super::Runner;
use super::output::Output;
use super::templates::Each;
use crate::error::Result;
use crate::map::program::Instruction;
use crate::tree::{Kind, Node};
use crate::xpath::tree::{Context, Expr, Gives, Value};

impl Runner<'_> {
    /// `xsl:copy`
    pub(super) fn copy<'a>(
        &'a self,
        sets: &[u32],
        body: &'a [Instruction],
        cx: &Context<'a>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        match cx.node.kind() {
            Kind::Root => self.execute(body, cx, out),
            Kind::Element => {
                let name = cx.node.name();
                out.start(name)?;
                self.use_sets(sets, cx, out)?;
                self.execute(body, cx, out)?;
                out.end(name)
            }
            kind => self.copy_leaf(cx.node, kind, cx, out),
        }
    }

    pub(super) fn copy_of<'a>(
        &'a self,
        select: &'a Expr,
        cx: &Context<'a>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        if let Some(parts) = select.parts(cx)? {
            return self.each_part(&parts, false, Each::Copy, cx, out);
        }
        if select.gives == Gives::Nodes {
            return select
                .visit(cx, &mut |node| self.copy_node(node, cx, out).map(|()| true))
                .map(drop);
        }
        match select.value(cx)? {
            Value::Nodes(nodes) => self.each_of(nodes, Each::Copy, cx, out),
            Value::Fragment(tree) => self.copy_node(tree.node(0), cx, out),
            scalar => out.text(scalar.text(cx)?, false),
        }
    }

    pub(super) fn copy_node(
        &self,
        node: Node<'_>,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        if node.namespace() > 0 {
            return self.copy_leaf(node, Kind::Namespace, cx, out);
        }
        let tree = node.tree;
        // The innermost element that has been started and not ended, and how many have.
        let (mut open, mut depth) = (node.record(), 0);
        for index in node.index()..open.end {
            let record = tree.record(index);
            match record.symbol.kind() {
                Kind::Root => {}
                Kind::Element => {
                    out.start(tree.name(record))?;
                    (open, depth) = (record, depth + 1);
                }
                Kind::Hole => self.each_child_in(tree.node(index), Each::Copy, cx, out)?,
                kind => self.copy_leaf(tree.node(index), kind, cx, out)?,
            }
            while depth > 0 && open.end == index + 1 {
                out.end(tree.name(open))?;
                (open, depth) = (tree.record(open.parent), depth - 1);
            }
        }
        Ok(())
    }

    #[inline]
    fn copy_leaf(
        &self,
        node: Node<'_>,
        kind: Kind,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        match kind {
            Kind::Text => self.write_value(node, node.record().name() != 0, cx, out),
            Kind::Attribute => cx.peek(node, |value| out.attribute(node.name(), value))?,
            Kind::Namespace => out.namespace(node.binding().0, node.binding().1),
            Kind::Comment => cx.peek(node, |text| out.aside(None, text))?,
            _ => cx.peek(node, |data| out.aside(Some(node.name().qualified), data))?,
        }
    }

    /// Writes a node's string value as text.
    #[inline]
    pub(super) fn write_value(
        &self,
        node: Node<'_>,
        is_raw: bool,
        cx: &Context<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        match node.plain_value() {
            Some(text) => out.text(text, is_raw),
            None => node.pieces(&mut |piece| match piece {
                Ok(text) => out.text(text, is_raw),
                Err(hole) => self.each_child_in(hole, Each::Text(is_raw), cx, out),
            }),
        }
    }
}
