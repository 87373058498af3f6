//! The syntax tree.

use crate::value::Comparison;

/// A byte position in an expression's text. It takes no part in comparing trees.
#[derive(Debug, Clone, Copy)]
pub(crate) struct At(pub usize);

impl PartialEq for At {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub at: At,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Literal(String),
    Number(f64),
    Variable(String),
    Or(Vec<Expr>),
    And(Vec<Expr>),
    Compare(Comparison, Box<[Expr; 2]>),
    Arithmetic(Operator, Box<[Expr; 2]>),
    Negate(Box<Expr>),
    Union(Vec<Expr>),
    Call(String, Vec<Expr>),
    Path(Start, Vec<Step>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Start {
    Root,
    Context,
    /// An expression and its predicates.
    Filtered(Box<Expr>, Vec<Expr>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expr>,
    /// How many earlier steps its positions run across: 1 for `b` in `(a/b)[2]`. The parser gives 0.
    pub spans: u32,
    pub at: At,
}

impl Step {
    pub fn any_node(axis: Axis, at: At) -> Self {
        Self { axis, test: Test::Node, predicates: Vec::new(), spans: 0, at }
    }

    /// Whether this is `axis::node()` and no more.
    pub fn is_any_node(&self, axis: Axis) -> bool {
        self.axis == axis && self.test == Test::Node && self.predicates.is_empty()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

pub(crate) const AXES: [(&str, Axis); 13] = [
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrSelf),
    ("attribute", Axis::Attribute),
    ("child", Axis::Child),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrSelf),
    ("following", Axis::Following),
    ("following-sibling", Axis::FollowingSibling),
    ("namespace", Axis::Namespace),
    ("parent", Axis::Parent),
    ("preceding", Axis::Preceding),
    ("preceding-sibling", Axis::PrecedingSibling),
    ("self", Axis::Itself),
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Test {
    /// A local name of `None` is `*`.
    Name(Prefix, Option<String>),
    Node,
    Text,
    Comment,
    Instruction(Option<String>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Prefix {
    None,
    /// `*` or `*:name`.
    Any,
    Named(String),
}
