//! A syntax tree to a compiled expression: names resolved, types checked, and shortcuts found.

use std::ops::RangeInclusive;

use super::expr::{Core, Expr, Gives, Op, Order, Origin, Path, Predicate, Step, Uses};
use crate::error::{Error, Result};
use crate::tree::{Kind, Symbols, Test};
use crate::value::Comparison;
use crate::xpath::functions::{FUNCTIONS, Function, Type};
use crate::xpath::syntax::{self, Axis, Prefix, Start};

/// What gives an expression's names their meaning.
pub(crate) trait Environment {
    fn symbols(&mut self) -> &mut Symbols;

    /// The namespace of a name of this kind with this prefix, which may be empty. `None` is any.
    fn namespace(&self, prefix: &str, kind: Kind) -> Result<Option<String>>;

    fn variable(&mut self, name: &str) -> Result<Expr>;

    /// A call of a function outside the core library, if there is one of this name.
    fn function(&mut self, name: &str, arguments: Vec<Expr>) -> Result<Option<Expr>>;

    /// The number of a new [`Memo`](super::Memo).
    fn memo(&mut self) -> u32;
}

/// An error's offset counts into `text`.
pub(crate) fn compile(text: &str, environment: &mut dyn Environment) -> Result<Expr> {
    compile_syntax(&crate::xpath::parse::parse(text)?, environment)
}

pub(in crate::xpath) fn compile_syntax(
    expr: &syntax::Expr,
    environment: &mut dyn Environment,
) -> Result<Expr> {
    Compiler(environment).expr(expr)
}

pub(super) struct Compiler<'a>(pub &'a mut dyn Environment);

const CORE: [(&str, Core, RangeInclusive<usize>, Gives, Uses); 9] = [
    ("last", Core::Last, 0..=0, Gives::Number, Uses::SIZE),
    ("position", Core::Position, 0..=0, Gives::Number, Uses::POSITION),
    ("count", Core::Count, 1..=1, Gives::Number, Uses::NOTHING),
    ("sum", Core::Sum, 1..=1, Gives::Number, Uses::NOTHING),
    ("local-name", Core::LocalName, 0..=1, Gives::Text, Uses::NOTHING),
    ("namespace-uri", Core::NamespaceUri, 0..=1, Gives::Text, Uses::NOTHING),
    ("name", Core::Name, 0..=1, Gives::Text, Uses::NOTHING),
    ("lang", Core::Lang, 1..=1, Gives::Boolean, Uses::NODE),
    ("id", Core::Id, 1..=1, Gives::Nodes, Uses::NOTHING),
];

impl Expr {
    /// The names of the core library's functions.
    pub fn core_functions() -> impl Iterator<Item = &'static str> {
        CORE.iter().map(|core| core.0).chain(FUNCTIONS.iter().map(|function| function.name))
    }

    /// An operation, which uses all that its operands do.
    pub fn of<O: AsRef<[Self]>>(operands: O, gives: Gives, op: impl FnOnce(O) -> Op) -> Self {
        let uses = operands.as_ref().iter().fold(Uses::NOTHING, |uses, own| uses | own.uses);
        Self::new(op(operands), gives, uses)
    }

    pub fn expect_nodes(&self) -> Result<()> {
        let what = match self.gives {
            Gives::Nodes | Gives::Any => return Ok(()),
            Gives::Text => "a string",
            Gives::Number => "a number",
            Gives::Boolean => "a boolean",
        };
        Err(Error::usage(format!("a node-set is needed here, and this is {what}")))
    }

    /// Checks how many arguments a function has, and supplies `.` for one that may be left out.
    pub fn arguments(
        name: &str,
        arity: &RangeInclusive<usize>,
        mut given: Vec<Self>,
    ) -> Result<Box<[Self]>> {
        if !arity.contains(&given.len()) {
            let wanted = match (*arity.start(), *arity.end()) {
                (1, 1) => "1 argument".to_owned(),
                (least, usize::MAX) => format!("{least} or more arguments"),
                (least, most) if least == most => format!("{least} arguments"),
                (least, most) => format!("{least} to {most} arguments"),
            };
            return Err(Error::usage(format!("`{name}` takes {wanted}, not {}", given.len())));
        }
        if given.is_empty() && *arity == (0..=1) {
            given.push(Self::context_node());
        }
        Ok(given.into())
    }
}

impl Compiler<'_> {
    pub fn expr(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        self.unplaced(expr).map_err(|error| placed(error, expr.at))
    }

    fn unplaced(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        use syntax::Kind::*;
        Ok(match &expr.kind {
            Literal(text) => Expr::literal(text),
            Number(number) => Expr::new(Op::Number(*number), Gives::Number, Uses::NOTHING),
            Variable(name) => self.0.variable(name)?,
            Or(items) => Expr::of(self.each(items)?.into(), Gives::Boolean, Op::Or),
            And(items) => Expr::of(self.each(items)?.into(), Gives::Boolean, Op::And),
            Compare(comparison, pair) => self.comparison(*comparison, pair)?,
            Arithmetic(operator, pair) => {
                let pair = [self.expr(&pair[0])?, self.expr(&pair[1])?];
                Expr::of(pair, Gives::Number, |pair| Op::Arithmetic(*operator, pair.into()))
            }
            Negate(operand) => Expr::of([self.expr(operand)?], Gives::Number, |[operand]| {
                Op::Negate(operand.into())
            }),
            Union(items) => {
                let mut items: Box<[_]> =
                    items.iter().map(|item| self.nodes(item)).collect::<Result<_>>()?;
                // Then `node()|@*` comes out in order.
                items.sort_by_key(|item| {
                    !matches!(&item.op, Op::Path(path) if path.is_plain && path.steps.iter().all(|step| step.axis == Axis::Attribute))
                });
                Expr::of(items, Gives::Nodes, Op::Union)
            }
            Call(name, arguments) => self.call(name, arguments)?,
            Path(start, steps) => self.path(start, steps)?,
        })
    }

    fn each(&mut self, items: &[syntax::Expr]) -> Result<Vec<Expr>> {
        items.iter().map(|item| self.expr(item)).collect()
    }

    fn nodes(&mut self, syntax: &syntax::Expr) -> Result<Expr> {
        let expr = self.expr(syntax)?;
        expr.expect_nodes().map(|()| expr).map_err(|error| placed(error, syntax.at))
    }

    fn comparison(&mut self, mut comparison: Comparison, pair: &[syntax::Expr; 2]) -> Result<Expr> {
        let mut pair = [self.expr(&pair[0])?, self.expr(&pair[1])?];
        let has_effects = (pair[0].uses | pair[1].uses).has(Uses::EFFECTS);
        // Only the left side is followed no further than its first match.
        if pair[1].gives == Gives::Nodes && pair[0].gives != Gives::Nodes && !has_effects {
            pair.reverse();
            comparison = comparison.mirrored();
        }
        let is_costly = pair[0].gives == Gives::Nodes;
        let expr = Expr::of(pair, Gives::Boolean, |pair| Op::Compare(comparison, pair.into()));
        Ok(if is_costly { self.remembered(expr) } else { expr })
    }

    fn remembered(&mut self, expr: Expr) -> Expr {
        let (gives, uses) = (expr.gives, expr.uses);
        match uses == Uses::NOTHING && !matches!(gives, Gives::Nodes | Gives::Any) {
            true => Expr::new(Op::Remembered(self.0.memo(), expr.into()), gives, uses),
            false => expr,
        }
    }

    fn call(&mut self, name: &str, arguments: &[syntax::Expr]) -> Result<Expr> {
        let arguments = self.each(arguments)?;
        if let Some(function) = Function::named(name) {
            let arguments = Expr::arguments(name, &function.arity, arguments)?;
            let gives = match function.gives {
                Type::Text => Gives::Text,
                Type::Number => Gives::Number,
                Type::Boolean => Gives::Boolean,
            };
            return Ok(Expr::of(arguments, gives, |arguments| Op::Scalar(function, arguments)));
        }
        if let Some((_, core, arity, gives, uses)) = CORE.iter().find(|core| core.0 == name) {
            let arguments = Expr::arguments(name, arity, arguments)?;
            if !matches!(core, Core::Lang | Core::Id) {
                arguments.iter().try_for_each(Expr::expect_nodes)?;
            }
            let expr = Expr::of(arguments, *gives, |arguments| Op::Core(*core, arguments));
            return Ok(self.remembered(Expr { uses: expr.uses | *uses, ..expr }));
        }
        let Some(expr) = self.0.function(name, arguments)? else {
            let error = Error::usage(format!("there is no function `{name}`"));
            return Err(error.suggesting(name, Expr::core_functions()));
        };
        let is_call = matches!(expr.op, Op::Host(..) | Op::Core(Core::Fold(_), _));
        Ok(if is_call { self.remembered(expr) } else { expr })
    }

    fn path(&mut self, start: &Start, steps: &[syntax::Step]) -> Result<Expr> {
        let (origin, mut uses) = match start {
            Start::Context => (Origin::Context, Uses::NODE),
            Start::Root => (Origin::Root, Uses::NOTHING),
            Start::Filtered(primary, predicates) => {
                let mut expr = self.nodes(primary)?;
                if !predicates.is_empty() {
                    let predicates = self.predicates(predicates)?;
                    let uses = expr.uses | used_by(&predicates);
                    expr = Expr::new(Op::Filter(expr.into(), predicates), Gives::Nodes, uses);
                }
                if steps.is_empty() {
                    return Ok(expr);
                }
                let uses = expr.uses;
                (Origin::Nodes(expr.into()), uses)
            }
        };
        let (mut compiled, mut invariant) = (Vec::<Step>::new(), 0);
        let mut is_revisited = !matches!(origin, Origin::Context);
        for step in steps.iter().filter(|step| !step.is_any_node(Axis::Itself)) {
            let mut step = Step { is_revisited, ..self.step(step)? };
            is_revisited |= !step.is_downward();
            if step.axis == Axis::Child
                && !step.is_positional()
                && compiled.pop_if(|last| last.is_any_depth()).is_some()
            {
                step.axis = Axis::Descendant;
            }
            let was_invariant = uses == Uses::NOTHING;
            uses = uses | used_by(&step.predicates);
            if was_invariant && uses != Uses::NOTHING && !step.is_positional() {
                // The candidates are the same each time, though the predicates' answers are not.
                compiled.push(Step { predicates: Box::default(), ..step });
                step = Step { axis: Axis::Itself, test: Test::ANY, ..step };
                invariant = compiled.len();
            }
            let ends_prefix = uses == Uses::NOTHING && !step.is_any_depth();
            compiled.push(step);
            invariant = if ends_prefix { compiled.len() } else { invariant };
        }
        let is_simple = |step: &Step| {
            matches!(step.axis, Axis::Child | Axis::Attribute) && step.predicates.is_empty()
        };
        let path = Path {
            is_plain: matches!(origin, Origin::Context) && compiled.iter().all(is_simple),
            is_ordered: compiled.iter().fold(Order::AtMostOne, Order::after) != Order::Lost,
            memo: (invariant > 0).then(|| (self.0.memo(), invariant)),
            origin,
            steps: compiled.into(),
        };
        Ok(Expr::new(Op::Path(path), Gives::Nodes, uses))
    }

    pub fn step(&mut self, step: &syntax::Step) -> Result<Step> {
        let kind = match step.axis {
            Axis::Attribute => Kind::Attribute,
            Axis::Namespace => Kind::Namespace,
            _ => Kind::Element,
        };
        let mut predicates = &step.predicates[..];
        let test = match &step.test {
            syntax::Test::Node if kind != Kind::Element => Ok(Test::of(kind)),
            syntax::Test::Node => Ok(Test::ANY),
            syntax::Test::Text => Ok(Test::of(Kind::Text)),
            syntax::Test::Comment => Ok(Test::of(Kind::Comment)),
            syntax::Test::Instruction(target) => {
                self.0.symbols().test(Kind::Instruction, None, target.as_deref())
            }
            syntax::Test::Name(Prefix::Any, None) => {
                let (uri, local) = predicates.first().and_then(name_asked_by).unwrap_or_default();
                predicates = &predicates[usize::from(uri.or(local).is_some())..];
                self.0.symbols().test(kind, uri, local)
            }
            syntax::Test::Name(Prefix::Any, local) => {
                self.0.symbols().test(kind, None, local.as_deref())
            }
            syntax::Test::Name(prefix, local) => {
                let prefix = if let Prefix::Named(prefix) = prefix { prefix } else { "" };
                (self.0.namespace(prefix, kind))
                    .and_then(|uri| self.0.symbols().test(kind, uri.as_deref(), local.as_deref()))
            }
        };
        let test = test.map_err(|error| placed(error, step.at))?;
        Ok(Step {
            axis: step.axis,
            test,
            predicates: self.predicates(predicates)?,
            is_revisited: false,
        })
    }

    fn predicates(&mut self, predicates: &[syntax::Expr]) -> Result<Box<[Predicate]>> {
        let compiled = self.each(predicates)?.into_iter();
        Ok(compiled.map(|expr| Predicate { bound: bound_of(&expr), expr }).collect())
    }
}

fn placed(error: Error, at: syntax::At) -> Error {
    if error.offset().is_some() { error } else { error.at(at.0 as u64) }
}

fn used_by(predicates: &[Predicate]) -> Uses {
    predicates.iter().fold(Uses::NOTHING, |uses, own| uses | own.expr.uses.beyond_focus())
}

fn bound_of(predicate: &Expr) -> usize {
    use Comparison::{Equal, Less, LessOrEqual};
    match &predicate.op {
        Op::Number(position) => *position as usize,
        Op::Compare(Equal | Less | LessOrEqual, pair) => match (&pair[0].op, &pair[1].op) {
            (Op::Core(Core::Position, _), Op::Number(position)) => *position as usize,
            _ => usize::MAX,
        },
        _ => usize::MAX,
    }
}

/// The namespace and local name in a predicate such as `local-name()='a' and namespace-uri()='b'`,
/// which is how BizTalk writes every step.
fn name_asked_by(predicate: &syntax::Expr) -> Option<(Option<&str>, Option<&str>)> {
    use syntax::Kind::{And, Call, Compare, Literal};
    let terms =
        if let And(terms) = &predicate.kind { terms } else { std::slice::from_ref(predicate) };
    let (mut uri, mut local) = (None, None);
    for term in terms {
        let Compare(Comparison::Equal, pair) = &term.kind else { return None };
        let (Call(name, arguments), Literal(text)) = (&pair[0].kind, &pair[1].kind) else {
            return None;
        };
        let part = match (name.as_str(), arguments.len()) {
            ("namespace-uri", 0) => &mut uri,
            ("local-name", 0) => &mut local,
            _ => return None,
        };
        if part.replace(text.as_str()).is_some() {
            return None;
        }
    }
    Some((uri, local))
}
