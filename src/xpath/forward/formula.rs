//! What is left of an expression once its paths have been answered.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

use super::automaton::Constant;
use crate::value::Comparison;
use crate::xpath::Scalar;
use crate::xpath::functions::{Function, Type};
use crate::xpath::syntax::Operator;

/// The node that a query starts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The record, or the node that a predicate is asked of.
    Context,
    /// The record's ancestor this many levels up. With 0, the nearest at which it finds anything.
    Ancestor(usize),
    Document,
    /// The innermost envelope around the record at which it finds a value.
    Envelope,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Query {
    pub origin: Origin,
    pub slot: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Variable {
    File,
    Number,
}

/// What a slot holds. `order` sorts nodes as the document does.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Found<'a> {
    Nothing,
    /// An element marked `xsi:nil`.
    Nil {
        order: u64,
    },
    /// One node's value, or for a slot that keeps all, their [`entries`].
    Bytes {
        order: u64,
        bytes: &'a [u8],
    },
    Number(f64),
}

/// Where a formula gets its operands.
pub(crate) trait Inputs<'a> {
    fn found(&self, query: Query) -> Found<'a>;
    fn position(&self) -> u64;
    fn variable(&self, variable: Variable) -> Scalar<'a>;
}

/// A node-set is one query for each origin that its branches have.
#[derive(Clone)]
pub(crate) enum Formula {
    Constant(Constant),
    Variable(Variable),
    Position,
    First(Vec<Query>),
    Exists(Vec<Query>),
    Sum(Query),
    /// All the values of a node-set. Only an operand of `Compare`.
    Each(Vec<Query>),
    Or(Vec<Formula>),
    And(Vec<Formula>),
    Compare(Comparison, Box<[Formula; 2]>),
    Arithmetic(Operator, Box<[Formula; 2]>),
    Call(&'static Function, Vec<Formula>),
}

impl Formula {
    pub(super) fn gives(&self) -> Type {
        match self {
            Self::Constant(Constant::Text(_)) | Self::Variable(Variable::File) => Type::Text,
            Self::First(_) | Self::Each(_) => Type::Text,
            Self::Constant(_)
            | Self::Variable(_)
            | Self::Position
            | Self::Sum(_)
            | Self::Arithmetic(..) => Type::Number,
            Self::Exists(_) | Self::Or(_) | Self::And(_) | Self::Compare(..) => Type::Boolean,
            Self::Call(function, _) => function.gives,
        }
    }

    /// Its query, if it is nothing but the first node of one.
    pub fn as_single_query(&self) -> Option<Query> {
        if let Self::First(queries) = self
            && let [query] = queries[..]
        {
            Some(query)
        } else {
            None
        }
    }

    /// The value as a field: null if it is a path that found nothing, or a nil.
    pub fn field<'a>(&'a self, inputs: &impl Inputs<'a>, arena: &'a Bump) -> Option<&'a str> {
        match self {
            Self::First(queries) => first(queries, inputs),
            _ => Some(self.evaluate(inputs, arena).text(arena)),
        }
    }

    pub fn evaluate<'a>(&'a self, inputs: &impl Inputs<'a>, arena: &'a Bump) -> Scalar<'a> {
        let value = |formula: &'a Self| formula.evaluate(inputs, arena);
        match self {
            Self::Constant(constant) => constant.scalar(),
            Self::Variable(variable) => inputs.variable(*variable),
            Self::Position => Scalar::Number(inputs.position() as f64),
            Self::First(queries) | Self::Each(queries) => {
                Scalar::Text(first(queries, inputs).unwrap_or(""))
            }
            Self::Exists(queries) => Scalar::Boolean(
                queries.iter().any(|query| !matches!(inputs.found(*query), Found::Nothing)),
            ),
            Self::Sum(query) => Scalar::Number(if let Found::Number(sum) = inputs.found(*query) {
                sum
            } else {
                0.0
            }),
            Self::Or(terms) => Scalar::Boolean(terms.iter().any(|term| value(term).boolean())),
            Self::And(terms) => Scalar::Boolean(terms.iter().all(|term| value(term).boolean())),
            Self::Compare(comparison, operands) => {
                let [left, right] =
                    operands.each_ref().map(|operand| operand.values(inputs, arena));
                Scalar::Boolean(if left.len() > 1 && right.len() > 1 {
                    compare_sets(left, *comparison, right, arena)
                } else {
                    any_pair(left, *comparison, right)
                })
            }
            Self::Arithmetic(operator, operands) => Scalar::Number(
                operator.apply(value(&operands[0]).number(), value(&operands[1]).number()),
            ),
            Self::Call(function, arguments) => {
                (function.call)(arena.alloc_slice_fill_iter(arguments.iter().map(value)), arena)
            }
        }
    }

    /// Its value, or all those of a node-set that is compared.
    pub fn values<'a>(&'a self, inputs: &impl Inputs<'a>, arena: &'a Bump) -> &'a [Scalar<'a>] {
        let Self::Each(queries) = self else {
            return std::slice::from_ref(arena.alloc(self.evaluate(inputs, arena)));
        };
        let mut values = ArenaVec::new_in(arena);
        for query in queries {
            if let Found::Bytes { bytes, .. } = inputs.found(*query) {
                values.extend(entries(bytes).map(|(_, value)| Scalar::Text(as_text(value))));
            }
        }
        values.into_bump_slice()
    }
}

/// Every node that a path matches.
#[derive(Clone)]
pub(crate) struct List {
    pub(super) values: Vec<Query>,
    /// Those of the nodes that are nil.
    pub(super) nils: Vec<Query>,
}

impl List {
    /// The nodes' values in document order, each node once. A nil has none.
    pub fn items<'a>(
        &self,
        inputs: &impl Inputs<'a>,
        arena: &'a Bump,
    ) -> impl Iterator<Item = Option<&'a [u8]>> {
        let mut nodes = ArenaVec::new_in(arena);
        for (queries, has_value) in [(&self.values, true), (&self.nils, false)] {
            for query in queries {
                if let Found::Bytes { bytes, .. } = inputs.found(*query) {
                    nodes.extend(
                        entries(bytes).map(|(order, value)| (order, has_value.then_some(value))),
                    );
                }
            }
        }
        nodes.sort_unstable_by_key(|(order, value)| (*order, value.is_some()));
        nodes.dedup_by_key(|(order, _)| *order);
        nodes.into_iter().map(|(_, value)| value)
    }
}

#[inline]
fn any_pair(left: &[Scalar<'_>], comparison: Comparison, right: &[Scalar<'_>]) -> bool {
    left.iter().any(|a| right.iter().any(|b| a.compare(comparison, *b)))
}

/// [`any_pair`] for the values of two node-sets, neither empty, without trying every pair.
fn compare_sets<'a>(
    left: &[Scalar<'a>],
    comparison: Comparison,
    right: &[Scalar<'a>],
    arena: &'a Bump,
) -> bool {
    let extreme = |pick: fn(f64, f64) -> f64| {
        [Scalar::Number(right.iter().map(|value| value.number()).fold(f64::NAN, pick))]
    };
    match comparison {
        Comparison::Equal => {
            let sorted = arena.alloc_slice_fill_iter(right.iter().map(|value| value.text(arena)));
            sorted.sort_unstable();
            left.iter().any(|value| sorted.binary_search(&value.text(arena)).is_ok())
        }
        Comparison::NotEqual => left.iter().chain(right).any(|value| *value != left[0]),
        Comparison::Less | Comparison::LessOrEqual => {
            any_pair(left, comparison, &extreme(f64::max))
        }
        Comparison::Greater | Comparison::GreaterOrEqual => {
            any_pair(left, comparison, &extreme(f64::min))
        }
    }
}

fn first<'a>(queries: &[Query], inputs: &impl Inputs<'a>) -> Option<&'a str> {
    let nodes = queries.iter().filter_map(|query| match inputs.found(*query) {
        Found::Bytes { order, bytes } => Some((order, Some(bytes))),
        Found::Nil { order } => Some((order, None)),
        Found::Nothing | Found::Number(_) => None,
    });
    nodes.min_by_key(|(order, _)| *order)?.1.map(as_text)
}

/// Views bytes that the scanner has checked as the text that they are.
#[inline]
pub(crate) fn as_text(bytes: &[u8]) -> &str {
    // Only a mapped file that is rewritten while it is read can make this fail.
    simdutf8::basic::from_utf8(bytes).unwrap_or("\u{FFFD}")
}

/// Adds a node to a packed list.
pub(crate) fn push_entry(list: &mut Vec<u8>, order: u64, value: &[u8]) {
    list.extend_from_slice(&order.to_ne_bytes());
    list.extend_from_slice(&value.len().to_ne_bytes());
    list.extend_from_slice(value);
}

/// The order and value of each node in a packed list.
pub(crate) fn entries(mut list: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let (order, rest) = list.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let value;
        (value, list) = rest.split_at(usize::from_ne_bytes(*length));
        Some((u64::from_ne_bytes(*order), value))
    })
}
