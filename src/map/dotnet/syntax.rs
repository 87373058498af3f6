//! A script as it is written, with its types resolved.

use super::types::Type;
use super::value::Value;

#[derive(Default)]
pub(super) struct Class {
    pub fields: Vec<Field>,
    pub methods: Vec<Definition>,
}

pub(super) struct Field {
    pub variable: Variable,
    pub storage: Storage,
}

/// In the order in which fields get their values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Storage {
    Constant,
    Static,
    Instance,
}

pub(super) struct Definition {
    pub line: u32,
    pub name: String,
    pub signature: Signature,
    pub names: Vec<String>,
    pub body: Statement,
}

#[derive(Clone)]
pub(super) struct Signature {
    pub parameters: Vec<Parameter>,
    /// Whether the last parameter is a `params` array.
    pub is_variadic: bool,
    pub result: Type,
}

#[derive(Clone, PartialEq)]
pub(super) struct Parameter {
    pub ty: Type,
    pub is_reference: bool,
}

pub(super) struct Variable {
    pub line: u32,
    /// None for `var`.
    pub ty: Option<Type>,
    pub name: String,
    pub value: Option<Expression>,
}

pub(super) enum Statement {
    Block(Vec<Statement>),
    Declare(Vec<Variable>),
    Evaluate(Expression),
    /// Each `if` and `else if`, then the `else`.
    If(Vec<(Expression, Statement)>, Option<Box<Statement>>),
    Switch(Expression, Vec<Section>),
    Loop {
        line: u32,
        test: Option<Expression>,
        tests_first: bool,
        steps: Vec<Statement>,
        body: Box<Statement>,
    },
    ForEach(Variable, Expression, Box<Statement>),
    Try(Box<Statement>, Vec<Catch>, Option<Box<Statement>>),
    Throw(u32, Option<Expression>),
    Return(u32, Option<Expression>),
    Break(u32),
    Continue(u32),
}

pub(super) struct Section {
    /// None for `default`.
    pub labels: Vec<Option<Expression>>,
    pub body: Vec<Statement>,
}

pub(super) struct Catch {
    pub variable: Variable,
    pub body: Statement,
}

pub(super) struct Expression {
    pub line: u32,
    pub form: Box<Form>,
}

pub(super) enum Form {
    Literal(Value),
    Name(String),
    Member(Expression, String),
    Call(Expression, Vec<Expression>),
    Index(Expression, Expression),
    /// An `out` or `ref` argument.
    Reference(Expression),
    /// A type, its constructor's arguments, and the items of its initializer.
    New(Type, Vec<Expression>, Vec<Expression>),
    /// An array of some type and length, with default elements.
    Sized(Type, Expression),
    /// Items in braces, with their type if it is written.
    Items(Option<Type>, Vec<Expression>),
    Unary(&'static str, Expression),
    Binary(&'static str, Expression, Expression),
    /// `++x` is `x += 1`.
    Assign {
        operator: Option<&'static str>,
        target: Expression,
        value: Expression,
        gives_old: bool,
    },
    Conditional(Expression, Expression, Expression),
    Cast(Type, Expression),
    Is(Type, Expression),
    As(Type, Expression),
    Default(Type),
}
