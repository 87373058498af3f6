//! Expressions to values. Each way of using a value has a method, which does no more than it needs.

use super::axes::Visit;
use super::context::KeptScalar;
use super::paths::{filter, filter_list};
use super::{Collector, Context, Expr, Gives, Nodes, Op};
use crate::error::{Error, ErrorKind, Result};
use crate::tree::{Node, Tree};
use crate::xpath::Scalar;
use crate::xpath::functions::Function;

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Boolean(bool),
    Number(f64),
    Text(&'a str),
    Nodes(Nodes<'a>),
    /// One of XSLT's result tree fragments,
    Fragment(&'a Tree),
    /// or one that is only text.
    TextFragment(&'a str),
}

impl<'a> From<Scalar<'a>> for Value<'a> {
    #[inline(always)]
    fn from(scalar: Scalar<'a>) -> Self {
        match scalar {
            Scalar::Text(text) => Self::Text(text),
            Scalar::Number(number) => Self::Number(number),
            Scalar::Boolean(boolean) => Self::Boolean(boolean),
        }
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub fn boolean(self) -> bool {
        match self {
            Self::Boolean(boolean) => boolean,
            Self::Number(number) => Scalar::Number(number).boolean(),
            Self::Text(text) => !text.is_empty(),
            Self::Nodes(nodes) => nodes.len() > 0,
            Self::Fragment(_) | Self::TextFragment(_) => true,
        }
    }

    /// Nodes become the string value of the first.
    #[inline]
    pub fn scalar(self, cx: &Context<'a>) -> Result<Scalar<'a>> {
        Ok(match self {
            Self::Boolean(boolean) => Scalar::Boolean(boolean),
            Self::Number(number) => Scalar::Number(number),
            Self::Text(text) | Self::TextFragment(text) => Scalar::Text(text),
            Self::Nodes(nodes) => {
                Scalar::Text(nodes.first().map_or(Ok(""), |node| cx.value_of(node))?)
            }
            Self::Fragment(tree) => Scalar::Text(cx.value_of(tree.node(0))?),
        })
    }

    #[inline]
    pub fn text(self, cx: &Context<'a>) -> Result<&'a str> {
        Ok(self.scalar(cx)?.text(&cx.arena.bump))
    }

    #[inline]
    pub fn nodes(self) -> Result<Nodes<'a>> {
        if let Self::Nodes(nodes) = self { Ok(nodes) } else { Err(self.not_nodes()) }
    }

    #[cold]
    fn not_nodes(self) -> Error {
        let error = |what| {
            Error::new(ErrorKind::Record, format!("a node-set is needed, and this is {what}"))
        };
        match self {
            Self::Boolean(_) => error("a boolean"),
            Self::Number(_) => error("a number"),
            Self::Text(_) | Self::Nodes(_) => error("a string"),
            Self::Fragment(_) | Self::TextFragment(_) => error("a result tree fragment").with_help(
                "exsl:node-set() converts one, with xmlns:exsl=\"http://exslt.org/common\"",
            ),
        }
    }
}

impl Expr {
    pub fn value<'a>(&'a self, cx: &Context<'a>) -> Result<Value<'a>> {
        match &self.op {
            Op::Local { depth, .. } => {
                let mut bindings = std::iter::successors(cx.locals, |binding| binding.outer);
                Ok(bindings.nth(*depth as usize).expect("it was in scope when compiled").value)
            }
            Op::Global(number) => cx.machine.host.global(*number),
            Op::Host(function, arguments) => {
                let values = cx
                    .arena
                    .bump
                    .alloc_slice_try_fill_iter(arguments.iter().map(|own| own.value(cx)))?;
                cx.machine.host.call(*function, values, cx)
            }
            Op::Core(core, arguments) => core.call(arguments, cx),
            Op::Path(_) | Op::Filter(..) | Op::Union(_) => self.nodes(cx).map(Value::Nodes),
            _ => self.scalar(cx).map(Value::from),
        }
    }

    /// Nodes become the string value of the first.
    pub fn scalar<'a>(&'a self, cx: &Context<'a>) -> Result<Scalar<'a>> {
        let of_node = |node: Option<Node<'a>>| node.map_or(Ok(""), |node| cx.value_of(node));
        Ok(match &self.op {
            Op::Text(text) => Scalar::Text(text),
            Op::Number(number) => Scalar::Number(*number),
            Op::Path(path) => Scalar::Text(of_node(path.first(cx)?)?),
            Op::Filter(..) => Scalar::Text(of_node(self.first(cx)?)?),
            Op::Or(_) | Op::And(_) | Op::Compare(..) => Scalar::Boolean(self.boolean(cx)?),
            Op::Arithmetic(operator, pair) => {
                Scalar::Number(operator.apply(pair[0].number(cx)?, pair[1].number(cx)?))
            }
            Op::Negate(operand) => Scalar::Number(-operand.number(cx)?),
            Op::Scalar(function, arguments) => call(function, arguments, cx)?,
            Op::Remembered(memo, inner) => inner.remembered(*memo, cx)?,
            Op::Local { .. } | Op::Global(_) | Op::Host(..) | Op::Core(..) | Op::Union(_) => {
                self.value(cx)?.scalar(cx)?
            }
        })
    }

    fn remembered<'a>(&'a self, memo: u32, cx: &Context<'a>) -> Result<Scalar<'a>> {
        let Some(memo) = cx.memo(memo) else { return self.scalar(cx) };
        let kept = match memo.scalar.get() {
            Some(kept) => kept,
            None => {
                let kept = match self.scalar(cx)? {
                    Scalar::Text(text) => KeptScalar::Text(text.into()),
                    Scalar::Number(number) => KeptScalar::Number(number),
                    Scalar::Boolean(boolean) => KeptScalar::Boolean(boolean),
                };
                memo.scalar.get_or_init(|| kept)
            }
        };
        Ok(match kept {
            KeptScalar::Text(text) => Scalar::Text(text),
            KeptScalar::Number(number) => Scalar::Number(*number),
            KeptScalar::Boolean(boolean) => Scalar::Boolean(*boolean),
        })
    }

    #[inline]
    pub fn text<'a>(&'a self, cx: &Context<'a>) -> Result<&'a str> {
        Ok(self.scalar(cx)?.text(&cx.arena.bump))
    }

    #[inline]
    pub fn number(&self, cx: &Context<'_>) -> Result<f64> {
        Ok(self.scalar(cx)?.number())
    }

    pub fn boolean(&self, cx: &Context<'_>) -> Result<bool> {
        match &self.op {
            Op::Or(items) | Op::And(items) => {
                let decisive = matches!(self.op, Op::Or(_));
                for item in items {
                    if item.boolean(cx)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
            Op::Compare(comparison, pair) => super::compare::compare(*comparison, pair, cx),
            _ if self.gives == Gives::Nodes => Ok(self.first(cx)?.is_some()),
            _ if self.gives == Gives::Any => Ok(self.value(cx)?.boolean()),
            _ => Ok(self.scalar(cx)?.boolean()),
        }
    }

    /// The first of its nodes in document order.
    #[inline]
    pub fn first<'a>(&'a self, cx: &Context<'a>) -> Result<Option<Node<'a>>> {
        if let Op::Path(path) = &self.op {
            return path.first(cx);
        }
        let mut first = None;
        self.visit(cx, &mut |node| Ok(first.replace(node).is_some())).map(|_| first)
    }

    pub fn nodes<'a>(&'a self, cx: &Context<'a>) -> Result<Nodes<'a>> {
        let items = match &self.op {
            Op::Path(path) if path.is_plain && path.steps.is_empty() => {
                return Ok(Nodes::One(cx.node));
            }
            Op::Path(path) => match path.remembered(cx)? {
                Some((nodes, [])) => return Ok(nodes),
                _ => std::slice::from_ref(self),
            },
            Op::Filter(..) => std::slice::from_ref(self),
            Op::Union(items) => items,
            _ => return self.value(cx)?.nodes(),
        };
        let mut found = Collector::new(cx);
        for item in items {
            item.visit(cx, &mut |node| found.add(node))?;
        }
        found.into_set()
    }

    /// Visits its nodes in document order.
    pub fn visit<'a>(&'a self, cx: &Context<'a>, visit: Visit<'_, 'a>) -> Result<bool> {
        match &self.op {
            Op::Path(path) => path.visit(cx, visit),
            Op::Filter(primary, predicates) if self.uses.has(super::Uses::EFFECTS) => {
                let (all, mut kept) = (primary.nodes(cx)?, Collector::new(cx));
                filter(predicates, &mut |visit| all.visit(visit), cx, &mut |node| kept.add(node))?;
                kept.into_set()?.visit(visit)
            }
            Op::Filter(primary, predicates)
                if matches!(primary.op, Op::Path(_) | Op::Filter(..)) =>
            {
                filter(predicates, &mut |visit| primary.visit(cx, visit), cx, visit)
            }
            Op::Filter(primary, predicates) => {
                let all = primary.nodes(cx)?;
                filter_list(predicates, all.len(), &|at| all.get(at), cx, visit)
            }
            _ => self.nodes(cx)?.visit(visit),
        }
    }
}

#[inline]
fn call<'a>(function: &Function, arguments: &'a [Expr], cx: &Context<'a>) -> Result<Scalar<'a>> {
    let (bump, limits) = (&cx.arena.bump, cx.machine.limits);
    let mut few = [Scalar::Boolean(false); 4];
    let values = match few.get_mut(..arguments.len()) {
        Some(few) => few,
        None => bump.alloc_slice_fill_copy(arguments.len(), Scalar::Boolean(false)),
    };
    let mut length = 0;
    for (value, argument) in values.iter_mut().zip(arguments) {
        *value = match function.takes_booleans() {
            true => Scalar::Boolean(argument.boolean(cx)?),
            false => argument.scalar(cx)?,
        };
        length += if let Scalar::Text(text) = value { text.len() } else { 0 };
    }
    if length > limits.value && function.name == "concat" {
        return Err(limits.string_too_long());
    }
    Ok((function.call)(values, bump))
}
