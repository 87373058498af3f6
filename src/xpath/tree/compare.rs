//! XPath's comparisons, which hold for a node-set if they hold for any of its nodes.

use super::axes::Visit;
use super::{Context, Expr, Gives, Nodes, Uses, Value};
use crate::error::Result;
use crate::tree::IndexBuilder;
use crate::value::Comparison;
use crate::xpath::Scalar;

/// Up to this many nodes are compared with each of another set's.
const FEW: usize = 8;

pub(super) fn compare<'a>(
    comparison: Comparison,
    [left, right]: &'a [Expr; 2],
    cx: &Context<'a>,
) -> Result<bool> {
    let is_scalar = |side: &Expr| !matches!(side.gives, Gives::Nodes | Gives::Any);
    if is_scalar(left) && is_scalar(right) {
        return Ok(left.scalar(cx)?.compare(comparison, right.scalar(cx)?));
    }
    let (left, right) = if left.gives == Gives::Nodes
        && !(left.uses | right.uses).has(Uses::EFFECTS)
    {
        match right.value(cx)? {
            Value::Nodes(right) if right.len() > 1 => {
                (Value::Nodes(left.nodes(cx)?), Value::Nodes(right))
            }
            Value::Nodes(right) if right.len() == 0 => return Ok(false),
            right => return any(|visit| left.visit(cx, visit), comparison, right.scalar(cx)?, cx),
        }
    } else {
        (left.value(cx)?, right.value(cx)?)
    };
    let with_scalar = |nodes: Nodes<'a>, comparison, other: Value<'a>| {
        any(|visit| nodes.visit(visit), comparison, other.scalar(cx)?, cx)
    };
    match (left, right) {
        (Value::Nodes(left), Value::Nodes(right)) if left.len() < right.len() => {
            sets(right, comparison.mirrored(), left, cx)
        }
        (Value::Nodes(left), Value::Nodes(right)) => sets(left, comparison, right, cx),
        (Value::Nodes(nodes), other) => with_scalar(nodes, comparison, other),
        (other, Value::Nodes(nodes)) => with_scalar(nodes, comparison.mirrored(), other),
        (Value::Boolean(_), Value::Fragment(_) | Value::TextFragment(_))
        | (Value::Fragment(_) | Value::TextFragment(_), Value::Boolean(_)) => {
            Ok(Scalar::Boolean(left.boolean())
                .compare(comparison, Scalar::Boolean(right.boolean())))
        }
        _ => Ok(left.scalar(cx)?.compare(comparison, right.scalar(cx)?)),
    }
}

#[inline]
fn any<'a>(
    nodes: impl FnOnce(Visit<'_, 'a>) -> Result<bool>,
    comparison: Comparison,
    other: Scalar<'_>,
    cx: &Context<'a>,
) -> Result<bool> {
    if let Scalar::Boolean(_) = other {
        return Ok(Scalar::Boolean(!nodes(&mut |_| Ok(false))?).compare(comparison, other));
    }
    Ok(!nodes(&mut |node| cx.peek(node, |text| !Scalar::Text(text).compare(comparison, other)))?)
}

/// In time that is about linear, whatever their sizes.
fn sets<'a>(
    large: Nodes<'a>,
    comparison: Comparison,
    small: Nodes<'a>,
    cx: &Context<'a>,
) -> Result<bool> {
    let any_of = |nodes: Nodes<'a>, other| any(|visit| nodes.visit(visit), comparison, other, cx);
    if small.len() <= FEW {
        return Ok(!small.visit(|node| Ok(!any_of(large, Scalar::Text(cx.value_of(node)?))?))?);
    }
    let extreme = |choose: fn(f64, f64) -> f64| {
        let number = |node| cx.peek(node, |text| Scalar::Text(text).number());
        small.iter().try_fold(f64::NAN, |best, node| number(node).map(|own| choose(best, own)))
    };
    match comparison {
        Comparison::Less | Comparison::LessOrEqual => {
            any_of(large, Scalar::Number(extreme(f64::max)?))
        }
        Comparison::Greater | Comparison::GreaterOrEqual => {
            any_of(large, Scalar::Number(extreme(f64::min)?))
        }
        Comparison::NotEqual => {
            let first = Scalar::Text(cx.value_of(small.get(0))?);
            Ok(any_of(large, first)? || any_of(small, first)?)
        }
        Comparison::Equal => {
            let mut values = IndexBuilder::new(cx.machine.budget);
            small.iter().try_for_each(|node| cx.peek(node, |text| values.add(text, 0))?)?;
            let values = values.finish()?;
            Ok(!large.visit(|node| cx.peek(node, |text| values.find(text).is_none()))?)
        }
    }
}
