//! Compiled expressions.

use std::ops::BitOr;

use crate::tree::Test;
use crate::value::Comparison;
use crate::xpath::functions::Function;
use crate::xpath::syntax::{Axis, Operator};

pub(crate) struct Expr {
    pub op: Op,
    pub gives: Gives,
    pub uses: Uses,
}

/// The type of an expression, as far as it is known before it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    Text,
    Number,
    Boolean,
    Nodes,
    Any,
}

/// What an expression's value depends on, besides its context's document and global variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Uses(u8);

impl Uses {
    pub const NOTHING: Self = Self(0);
    pub const NODE: Self = Self(1);
    pub const POSITION: Self = Self(2);
    pub const SIZE: Self = Self(4);
    /// Local variables, or `current()`.
    pub const LOCALS: Self = Self(8);
    /// A function whose calls must all be made, in order.
    pub const EFFECTS: Self = Self(16);

    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    /// What is left for an expression that gives this one a focus of its own.
    pub fn beyond_focus(self) -> Self {
        Self(self.0 & (Self::LOCALS.0 | Self::EFFECTS.0))
    }
}

impl BitOr for Uses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub(crate) enum Op {
    Text(Box<str>),
    Number(f64),
    /// `depth` bindings out from the innermost. `id` is for the host to know it by.
    Local {
        depth: u32,
        id: u32,
    },
    Global(u32),
    Or(Box<[Expr]>),
    And(Box<[Expr]>),
    Compare(Comparison, Box<[Expr; 2]>),
    Arithmetic(Operator, Box<[Expr; 2]>),
    Negate(Box<Expr>),
    Union(Box<[Expr]>),
    Scalar(&'static Function, Box<[Expr]>),
    Core(Core, Box<[Expr]>),
    /// One of the host's functions.
    Host(u32, Box<[Expr]>),
    Path(Path),
    Filter(Box<Expr>, Box<[Predicate]>),
    /// A scalar that is the same all over the input, and the memo that keeps it.
    Remembered(u32, Box<Expr>),
}

/// The core functions that need nodes or the context, and XSLT's `current`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Core {
    Last,
    Position,
    Count,
    Sum,
    LocalName,
    NamespaceUri,
    Name,
    Lang,
    Id,
    Current,
    /// A function of the host's that reads a node-set once, as `sum` does.
    Fold(u32),
}

pub(crate) struct Path {
    pub origin: Origin,
    pub steps: Box<[Step]>,
    /// Whether it is child and attribute steps from the context node, and no more.
    pub is_plain: bool,
    /// Whether following it from one node gives each node once, in document order.
    pub is_ordered: bool,
    /// A memo, for the nodes after so many steps, which are the same all over the input.
    pub memo: Option<(u32, usize)>,
}

pub(crate) enum Origin {
    Context,
    Root,
    Nodes(Box<Expr>),
}

pub(crate) struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Box<[Predicate]>,
    /// Whether it may often be taken from the same node.
    pub is_revisited: bool,
}

pub(crate) struct Predicate {
    pub expr: Expr,
    /// The last position at which it can hold.
    pub bound: usize,
}

impl Predicate {
    pub fn is_positional(&self) -> bool {
        matches!(self.expr.gives, Gives::Number | Gives::Any)
            || self.expr.uses.has(Uses::POSITION | Uses::SIZE)
    }
}

impl Step {
    pub fn is_positional(&self) -> bool {
        self.predicates.iter().any(Predicate::is_positional)
    }

    /// Whether it stays inside the node that it is taken from.
    pub fn is_downward(&self) -> bool {
        use Axis::*;
        matches!(self.axis, Child | Attribute | Namespace | Descendant | DescendantOrSelf | Itself)
    }

    /// Whether this is `..`.
    pub fn is_parent(&self) -> bool {
        self.axis == Axis::Parent && self.test == Test::ANY && self.predicates.is_empty()
    }

    /// Whether this is the step that `//` stands for.
    pub fn is_any_depth(&self) -> bool {
        self.axis == Axis::DescendantOrSelf && self.test == Test::ANY && self.predicates.is_empty()
    }
}

/// What is known of the nodes that some steps give, when each is followed in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    AtMostOne,
    /// In document order, and none inside another.
    Apart,
    /// In document order.
    Nested,
    Lost,
}

impl Order {
    pub fn after(self, step: &Step) -> Self {
        use Axis::*;
        match (self, step.axis) {
            _ if step.predicates.iter().any(|own| own.expr.uses.has(Uses::EFFECTS)) => Self::Lost,
            (Self::Lost, _) | (_, Itself) => self,
            (Self::AtMostOne, Parent) => self,
            (Self::AtMostOne, _) if step.predicates.iter().any(|own| own.bound <= 1) => self,
            (_, Attribute | Namespace) => Self::Apart,
            (Self::AtMostOne | Self::Apart, Child) | (Self::AtMostOne, FollowingSibling) => {
                Self::Apart
            }
            (Self::AtMostOne | Self::Apart, Descendant | DescendantOrSelf) => Self::Nested,
            (Self::AtMostOne, Following) => Self::Nested,
            _ => Self::Lost,
        }
    }
}

impl Expr {
    pub fn new(op: Op, gives: Gives, uses: Uses) -> Self {
        Self { op, gives, uses }
    }

    pub fn literal(text: &str) -> Self {
        Self::new(Op::Text(text.into()), Gives::Text, Uses::NOTHING)
    }

    pub fn as_literal(&self) -> Option<&str> {
        if let Op::Text(text) = &self.op { Some(text) } else { None }
    }

    /// `.`
    pub fn context_node() -> Self {
        Self::plain_path([].into())
    }

    /// `node()`
    pub fn children() -> Self {
        let (axis, test, predicates) = (Axis::Child, Test::ANY, Box::default());
        Self::plain_path([Step { axis, test, predicates, is_revisited: false }].into())
    }

    fn plain_path(steps: Box<[Step]>) -> Self {
        let path =
            Path { origin: Origin::Context, steps, is_plain: true, is_ordered: true, memo: None };
        Self::new(Op::Path(path), Gives::Nodes, Uses::NODE)
    }

    /// Its steps, if it is a path.
    pub fn steps(&self) -> &[Step] {
        if let Op::Path(path) = &self.op { &path.steps } else { &[] }
    }

    pub fn concatenation(parts: Vec<Self>) -> Self {
        let concat = Function::named("concat").expect("it is in the core library");
        Self::of(parts.into(), Gives::Text, |parts| Op::Scalar(concat, parts))
    }
}
