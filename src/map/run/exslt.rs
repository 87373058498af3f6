//! EXSLT's common, math, sets and strings modules, and `node-set` under its other names.

use std::f64::consts;
use std::ops::RangeInclusive;

use super::functions::writable;
use super::{Runner, failure};
use crate::error::Result;
use crate::map::format::strings;
use crate::tree::{IndexBuilder, Name, Node};
use crate::xpath::Scalar;
use crate::xpath::tree::{Collector, Context, Gives, Nodes, Value};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::map) enum Exslt {
    NodeSet,
    ObjectType,
    /// An index into `UNARY`.
    Unary(usize),
    Power,
    Atan2,
    Constant,
    Min,
    Max,
    Lowest,
    Highest,
    Difference,
    Intersection,
    Distinct,
    HasSameNode,
    Leading,
    Trailing,
    Tokenize,
    Split,
    Replace,
    Concat,
    Padding,
    Align,
    EncodeUri,
    DecodeUri,
}

type Unary = fn(f64) -> f64;

const UNARY: [(&str, Unary); 10] = [
    ("abs", f64::abs),
    ("sqrt", f64::sqrt),
    ("log", f64::ln),
    ("exp", f64::exp),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("asin", f64::asin),
    ("acos", f64::acos),
    ("atan", f64::atan),
];

impl Exslt {
    pub fn named(uri: &str, local: &str) -> Option<(Self, RangeInclusive<usize>, Gives)> {
        use Gives::{Boolean, Nodes, Number, Text};
        Some(match (uri.strip_prefix("http://exslt.org/").unwrap_or(uri), local) {
            ("common" | "urn:schemas-microsoft-com:xslt", "node-set") => {
                (Self::NodeSet, 1..=1, Nodes)
            }
            ("http://xml.apache.org/xalan", "nodeset") => (Self::NodeSet, 1..=1, Nodes),
            _ if !uri.starts_with("http://exslt.org/") => return None,
            ("common", "object-type") => (Self::ObjectType, 1..=1, Text),
            ("math", "power") => (Self::Power, 2..=2, Number),
            ("math", "atan2") => (Self::Atan2, 2..=2, Number),
            ("math", "constant") => (Self::Constant, 2..=2, Number),
            ("math", "min") => (Self::Min, 1..=1, Number),
            ("math", "max") => (Self::Max, 1..=1, Number),
            ("math", "lowest") => (Self::Lowest, 1..=1, Nodes),
            ("math", "highest") => (Self::Highest, 1..=1, Nodes),
            ("math", _) => {
                (Self::Unary(UNARY.iter().position(|own| own.0 == local)?), 1..=1, Number)
            }
            ("sets", "difference") => (Self::Difference, 2..=2, Nodes),
            ("sets", "intersection") => (Self::Intersection, 2..=2, Nodes),
            ("sets", "distinct") => (Self::Distinct, 1..=1, Nodes),
            ("sets", "has-same-node") => (Self::HasSameNode, 2..=2, Boolean),
            ("sets", "leading") => (Self::Leading, 2..=2, Nodes),
            ("sets", "trailing") => (Self::Trailing, 2..=2, Nodes),
            ("strings", "tokenize") => (Self::Tokenize, 1..=2, Nodes),
            ("strings", "split") => (Self::Split, 1..=2, Nodes),
            ("strings", "replace") => (Self::Replace, 3..=3, Text),
            ("strings", "concat") => (Self::Concat, 1..=1, Text),
            ("strings", "padding") => (Self::Padding, 1..=2, Text),
            ("strings", "align") => (Self::Align, 2..=3, Text),
            ("strings", "encode-uri") => (Self::EncodeUri, 2..=2, Text),
            ("strings", "decode-uri") => (Self::DecodeUri, 1..=1, Text),
            _ => return None,
        })
    }

    /// Whether it may give some of the nodes that it is given.
    pub fn gives_its_own_nodes(self) -> bool {
        use Exslt::*;
        matches!(
            self,
            NodeSet | Lowest | Highest | Difference | Intersection | Distinct | Leading | Trailing
        )
    }

    pub fn reads_values(self) -> bool {
        matches!(self, Self::Lowest | Self::Highest | Self::Distinct)
    }
}

impl Runner<'_> {
    pub(super) fn exslt<'a>(
        &self,
        function: Exslt,
        arguments: &[Value<'a>],
        cx: &Context<'a>,
    ) -> Result<Value<'a>> {
        use Exslt::*;
        let text =
            |at: usize, default| arguments.get(at).map_or(Ok(default), |value| value.text(cx));
        let number = |at: usize| arguments[at].scalar(cx).map(Scalar::number);
        let nodes = |at: usize| arguments[at].nodes();
        let owned = |text: String| Value::Text(cx.arena.bump.alloc_str(&text));
        let fits = |length: usize| {
            (length <= self.program.limits.value)
                .then_some(())
                .ok_or_else(|| self.program.limits.string_too_long())
        };
        Ok(match function {
            NodeSet => Value::Nodes(self.node_set(arguments[0], cx)?),
            ObjectType => Value::Text(match arguments[0] {
                Value::Boolean(_) => "boolean",
                Value::Number(_) => "number",
                Value::Text(_) => "string",
                Value::Nodes(_) => "node-set",
                Value::Fragment(_) | Value::TextFragment(_) => "RTF",
            }),
            Unary(at) => Value::Number(UNARY[at].1(number(0)?)),
            Power => Value::Number(number(0)?.powf(number(1)?)),
            Atan2 => Value::Number(number(0)?.atan2(number(1)?)),
            Constant => Value::Number(constant(text(0, "")?, number(1)?)?),
            Min | Max => Value::Number(extreme(nodes(0)?, function == Max, cx)?),
            Lowest | Highest => {
                let best = extreme(nodes(0)?, function == Highest, cx)?;
                keep(nodes(0)?, cx, |node| {
                    cx.peek(node, |text| Scalar::Text(text).number() == best)
                })?
            }
            Difference | Intersection => keep(nodes(0)?, cx, |node| {
                Ok(nodes(1)?.contains(node) == (function == Intersection))
            })?,
            HasSameNode => Value::Boolean(!nodes(0)?.visit(|node| Ok(!nodes(1)?.contains(node)))?),
            Distinct => distinct(nodes(0)?, cx)?,
            Leading | Trailing => match nodes(1)?.first() {
                None => Value::Nodes(nodes(0)?),
                Some(mark) if !nodes(0)?.contains(mark) => Value::Nodes(Nodes::NONE),
                Some(mark) if function == Leading => {
                    keep(nodes(0)?, cx, |node| Ok(node.compare(mark).is_lt()))?
                }
                Some(mark) => keep(nodes(0)?, cx, |node| Ok(node.compare(mark).is_gt()))?,
            },
            Tokenize | Split => {
                let (whole, between) =
                    (text(0, "")?, text(1, if function == Split { " " } else { "\t\n\r " })?);
                let is_token = |token: &&str| !token.is_empty();
                Value::Nodes(match function == Split || between.is_empty() {
                    true => self.tokens(&mut whole.split(between).filter(is_token), cx),
                    false => {
                        self.tokens(&mut whole.split(|c| between.contains(c)).filter(is_token), cx)
                    }
                }?)
            }
            Replace => {
                let list = |value: Value<'a>| match value {
                    Value::Nodes(nodes) => {
                        nodes.iter().map(|node| cx.value_of(node)).collect::<Result<Vec<_>>>()
                    }
                    other => other.text(cx).map(|text| vec![text]),
                };
                let replacements = list(arguments[2])?.into_iter().chain(std::iter::repeat(""));
                let (whole, pairs) = (
                    text(0, "")?,
                    list(arguments[1])?.into_iter().zip(replacements).collect::<Vec<_>>(),
                );
                fits(
                    pairs
                        .iter()
                        .map(|(from, to)| whole.matches(from).count().saturating_mul(to.len()))
                        .max()
                        .unwrap_or(0),
                )?;
                owned(strings::replace(whole, &pairs))
            }
            Concat => {
                let mut joined = String::new();
                cx.each_text(arguments[0], |text| {
                    fits(joined.len() + text.len()).map(|()| joined.push_str(text))
                })?;
                owned(joined)
            }
            Padding => {
                let length = number(0)? as usize;
                fits(length)?;
                owned(strings::padding(length, text(1, " ")?))
            }
            Align => owned(strings::align(text(0, "")?, text(1, "")?, text(2, "left")?)),
            EncodeUri => {
                fits(text(0, "")?.len())?;
                owned(strings::encode_uri(text(0, "")?, arguments[1].boolean()))
            }
            DecodeUri => owned(writable(&strings::decode_uri(text(0, "")?))?.to_owned()),
        })
    }

    fn node_set<'a>(&self, value: Value<'a>, cx: &Context<'a>) -> Result<Nodes<'a>> {
        let root = match value {
            Value::Nodes(nodes) => return Ok(nodes),
            Value::Fragment(tree) => tree.node(0),
            _ => {
                let mut fragment = self.new_fragment();
                fragment.tree()?.text(value.text(cx)?, false)?;
                self.node_set(fragment.finish(cx.arena)?, cx)?.get(0)
            }
        };
        let is_fragment = matches!(value, Value::Fragment(_) | Value::TextFragment(_));
        Ok(if is_fragment {
            Nodes::One(root)
        } else {
            root.children().next().map_or(Nodes::NONE, Nodes::One)
        })
    }

    /// A `token` element for each text.
    pub(super) fn tokens<'a>(
        &self,
        texts: &mut dyn Iterator<Item = &str>,
        cx: &Context<'a>,
    ) -> Result<Nodes<'a>> {
        let mut fragment = self.new_fragment();
        let tree = fragment.tree()?;
        for text in texts {
            tree.start(Name::new("token", ""))?;
            tree.text(text, false)?;
            tree.end()?;
        }
        let (root, mut tokens) =
            (self.node_set(fragment.finish(cx.arena)?, cx)?.get(0), Collector::new(cx));
        root.children().try_for_each(|token| tokens.append(token))?;
        tokens.into_list()
    }
}

fn keep<'a>(
    nodes: Nodes<'a>,
    cx: &Context<'a>,
    mut is_kept: impl FnMut(Node<'a>) -> Result<bool>,
) -> Result<Value<'a>> {
    let mut kept = Collector::new(cx);
    nodes.visit(|node| if is_kept(node)? { kept.add(node) } else { Ok(true) })?;
    kept.into_set().map(Value::Nodes)
}

/// NaN if there is no node, or any that is not a number.
fn extreme<'a>(nodes: Nodes<'a>, is_greatest: bool, cx: &Context<'a>) -> Result<f64> {
    let mut best = f64::NAN;
    let all_are_numbers = nodes.visit(|node| {
        let number = cx.peek(node, |text| Scalar::Text(text).number())?;
        best = if is_greatest { best.max(number) } else { best.min(number) };
        Ok(!number.is_nan())
    })?;
    Ok(if all_are_numbers { best } else { f64::NAN })
}

fn distinct<'a>(nodes: Nodes<'a>, cx: &Context<'a>) -> Result<Value<'a>> {
    let mut values = IndexBuilder::new(cx.machine.budget);
    nodes
        .iter()
        .zip(0..)
        .try_for_each(|(node, at)| cx.peek(node, |text| values.add(text, at))?)?;
    let (values, mut positions) = (values.finish()?, 0..);
    keep(nodes, cx, |node| {
        cx.peek(node, |text| positions.next() == values.find(text).map(|(first, _)| first))
    })
}

/// `precision` counts the characters of the constant as it is written.
fn constant(name: &str, precision: f64) -> Result<f64> {
    let written = match name {
        "PI" => consts::PI,
        "E" => consts::E,
        "SQRRT2" | "SQRT2" => consts::SQRT_2,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "LOG2E" => consts::LOG2_E,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return Err(failure(format!("there is no constant `{name}`"))),
    }
    .to_string();
    Ok(Scalar::Text(&written[..written.len().min(precision as usize)]).number())
}
