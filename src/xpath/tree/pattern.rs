//! XSLT's patterns: paths that are matched from their last step backwards.

use super::compile::Compiler;

use super::paths::follow;
use super::{Choice, Context, Environment, Expr, Step, Uses, rank_in};
use crate::error::{Error, Result};
use crate::tree::{Kind, Node, Test};
use crate::xpath::syntax::{self, Axis, Start};

/// One alternative of a pattern.
pub(crate) struct Pattern {
    pub anchor: Anchor,
    /// Child and attribute steps, each with whether `//` stands before it.
    pub steps: Vec<(Step, bool)>,
    /// XSLT's default.
    pub priority: f64,
}

/// What the first step's parent must be.
pub(crate) enum Anchor {
    Anything,
    Root,
    /// One of the nodes of a call of `id` or `key`.
    Among(Expr),
}

impl Pattern {
    /// An error's offset counts into `text`.
    pub fn compile(text: &str, environment: &mut dyn Environment) -> Result<Vec<Self>> {
        let (expr, mut compiler) = (crate::xpath::parse::parse(text)?, Compiler(environment));
        match &expr.kind {
            syntax::Kind::Union(items) => {
                items.iter().map(|item| Self::new(item, &mut compiler)).collect()
            }
            _ => Ok(vec![Self::new(&expr, &mut compiler)?]),
        }
    }

    fn new(expr: &syntax::Expr, compiler: &mut Compiler<'_>) -> Result<Self> {
        let refuse = |at: syntax::At| {
            let message =
                "a pattern may have only child and attribute steps, after `/`, id() or key()";
            Error::usage(message).at(at.0 as u64)
        };
        let mut among = |call: &syntax::Expr| match &call.kind {
            syntax::Kind::Call(name, _) if name == "id" || name == "key" => {
                compiler.expr(call).map(Anchor::Among)
            }
            _ => Err(refuse(call.at)),
        };
        let (anchor, written) = match &expr.kind {
            syntax::Kind::Path(Start::Context, steps) => (Anchor::Anything, &steps[..]),
            syntax::Kind::Path(Start::Root, steps) => (Anchor::Root, &steps[..]),
            syntax::Kind::Path(Start::Filtered(call, predicates), steps)
                if predicates.is_empty() =>
            {
                (among(call)?, &steps[..])
            }
            _ => (among(expr)?, &[][..]),
        };
        let (mut steps, mut is_deep) = (Vec::new(), false);
        for step in written {
            match step.axis {
                Axis::Child | Axis::Attribute => {
                    steps.push((compiler.step(step)?, std::mem::take(&mut is_deep)))
                }
                _ if step.is_any_node(Axis::DescendantOrSelf) && !is_deep => is_deep = true,
                _ => return Err(refuse(step.at)),
            }
        }
        let priority = match (&anchor, written) {
            _ if is_deep => return Err(refuse(expr.at)),
            (Anchor::Anything, [step]) if step.predicates.is_empty() => {
                match (steps[0].0.test.local(), steps[0].0.test.has_uri()) {
                    (Some(_), _) => 0.0,
                    (None, true) => -0.25,
                    (None, false) => -0.5,
                }
            }
            _ => 0.5,
        };
        Ok(Self { anchor, steps, priority })
    }

    pub fn uses(&self) -> Uses {
        let own = self.steps.iter().flat_map(|(step, _)| &step.predicates).map(|own| &own.expr);
        let anchor = if let Anchor::Among(expr) = &self.anchor { Some(expr) } else { None };
        own.chain(anchor).fold(Uses::NOTHING, |uses, expr| uses | expr.uses)
    }

    /// A test that every node which matches passes.
    pub fn test(&self) -> Test {
        match (self.steps.last(), &self.anchor) {
            (Some((step, _)), _) => step.test,
            (None, Anchor::Root) => Test::of(Kind::Root),
            (None, _) => Test::ANY,
        }
    }

    #[inline]
    pub fn matches<'a>(&'a self, node: Node<'a>, cx: &Context<'a>) -> Result<bool> {
        self.matches_up_to(&self.steps, node, cx)
    }

    /// Whether `node` matches any of the alternatives.
    pub fn any_matches<'a>(patterns: &'a [Self], node: Node<'a>, cx: &Context<'a>) -> Result<bool> {
        for pattern in patterns {
            if pattern.matches(node, cx)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn matches_up_to<'a>(
        &'a self,
        steps: &'a [(Step, bool)],
        node: Node<'a>,
        cx: &Context<'a>,
    ) -> Result<bool> {
        let Some(((step, is_deep), earlier)) = steps.split_last() else {
            return match &self.anchor {
                Anchor::Anything => Ok(true),
                Anchor::Root => Ok(node.kind() == Kind::Root),
                Anchor::Among(expr) => {
                    cx.briefly(|cx| Ok(expr.nodes(&Context { node, ..cx })?.contains(node)))
                }
            };
        };
        let symbol = node.record().symbol;
        if !step.test.matches(symbol)
            || node.namespace() > 0
            || node.index() == 0
            || symbol.is(Kind::Attribute) != (step.axis == Axis::Attribute)
        {
            return Ok(false);
        }
        let mut is_in_place = earlier.is_empty() && matches!(self.anchor, Anchor::Anything);
        let mut inner = node;
        while !is_in_place && let Some(outer) = inner.parent() {
            (is_in_place, inner) = (self.matches_up_to(earlier, outer, cx)?, outer);
            if !is_deep {
                break;
            }
        }
        match is_in_place && !step.predicates.is_empty() {
            true if step.is_positional() => cx.briefly(|cx| is_selected(step, node, &cx)),
            true => step.accepts(node, cx),
            false => Ok(is_in_place),
        }
    }
}

/// Whether taking `step` from the node's parent gives the node.
fn is_selected<'a>(step: &'a Step, node: Node<'a>, cx: &Context<'a>) -> Result<bool> {
    let (Some(parent), steps) = (node.parent(), std::slice::from_ref(step)) else {
        return Ok(false);
    };
    if !step.predicates.iter().any(|own| own.expr.uses.has(Uses::LOCALS | Uses::EFFECTS)) {
        let selection =
            cx.selection(parent, Choice::Other(std::ptr::from_ref(step).addr(), 0), |selected| {
                follow(steps, parent, cx, &mut |child| selected.push(child.index()).map(|()| true))
                    .map(drop)
            })?;
        if let Some(selected) = selection {
            let at = rank_in(&selected, node.index());
            return Ok(at < selected.len() && selected.get(at) == node.index());
        }
    }
    let mut is_found = false;
    follow(steps, parent, cx, &mut |child| {
        is_found = child.is(node);
        Ok(child.compare(node).is_lt())
    })?;
    Ok(is_found)
}
