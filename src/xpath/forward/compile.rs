//! Expressions to formulas and queries.

use std::sync::Arc;

use super::automaton::*;
use super::branches::{Branch, branches, is_node_set, may_repeat, refuse, refuse_any_node};
use super::fallback::{Setting, TreePaths, Wanted, number_in};
use super::formula::{Formula, List, Origin, Query, Variable};
use crate::error::{Error, Result, counted, nearest};
use crate::value::Comparison;
use crate::xpath::functions::{FUNCTIONS, Function, Type};
use crate::xpath::parse::parse;
use crate::xpath::syntax::{At, Axis, Expr, Kind, Operator, Start, Test};

/// A step that keeps the elements marked `xsi:nil`.
const NIL: &str = "self::*[@*[local-name()='nil' \
    and namespace-uri()='http://www.w3.org/2001/XMLSchema-instance']\
    [normalize-space()='true' or normalize-space()='1']]";

/// Prefixes that the caller has fixed. The empty one stands for unprefixed element names.
pub(crate) type Prefixes = std::collections::HashMap<String, String>;

/// Builds an [`Automaton`], one expression at a time. Errors' offsets count into its text.
pub(crate) struct Compiler<'a> {
    pub(super) automaton: Automaton,
    pub(super) prefixes: &'a Prefixes,
    /// Per edge, the predicates that it was made from, so that equal steps can share it.
    pub(super) edge_predicates: Vec<Vec<Expr>>,
    pub(super) counters: u32,
    pub(super) setting: Setting,
}

/// How a field gets its value.
pub(crate) enum Compiled<T> {
    Forward(T),
    /// From the tree path of this number.
    OnTree(usize),
}

/// Where the relative paths of an expression start.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub root: NodeId,
    pub layout: LayoutId,
}

impl Context {
    pub const RECORD: Self = Self { root: FIELDS_ROOT, layout: RECORD_LAYOUT };

    fn is_predicate(self) -> bool {
        self.layout != RECORD_LAYOUT
    }
}

impl<'a> Compiler<'a> {
    pub fn new(prefixes: &'a Prefixes) -> Self {
        let mut automaton = Automaton::default();
        automaton.nodes.resize_with(3, Node::default);
        automaton.nodes[RECORDS_ROOT as usize].seeks_records = true;
        automaton.layouts.resize_with(2, Vec::new);
        Self {
            automaton,
            prefixes,
            edge_predicates: Vec::new(),
            counters: 0,
            setting: Setting::default(),
        }
    }

    pub fn records(&mut self, path: &str) -> Result<()> {
        let mut all = branches(&parse(path)?)?;
        for branch in &mut all {
            if let Origin::Ancestor(_) = branch.origin {
                return Err(refuse(
                    branch.at,
                    "a records path starts at the document, which has no parent",
                ));
            }
            if branch.steps.is_empty() {
                branch.steps = branches(&parse("*")?)?.remove(0).steps;
            }
            if let Some(step) = branch
                .steps
                .iter()
                .find(|step| step.axis == Axis::Attribute || step.test == Test::Text)
            {
                let error = refuse(step.at, "records must be elements");
                return Err(error.with_help("select the element, and take this as a field"));
            }
        }
        self.setting = Setting::of(&all);
        let mut tests = TreePaths::default();
        for branch in &mut all {
            self.defer_predicates(branch, &mut tests)?;
            let (end, _) = self.insert(RECORDS_ROOT, &branch.steps, None)?;
            self.automaton.nodes[end as usize].finds_record = true;
        }
        self.automaton.tree_tests = (!tests.paths.is_empty()).then(|| Arc::new(tests));
        let depth = |branch: &Branch| {
            branch.steps.iter().all(|step| step.axis == Axis::Child).then_some(branch.steps.len())
        };
        self.automaton.record_depth =
            depth(&all[0]).filter(|first| all.iter().all(|other| depth(other) == Some(*first)));
        if all.iter().flat_map(|branch| &branch.steps).all(|step| step.predicates.is_empty()) {
            let name = |branch: Branch| match branch.steps.into_iter().next_back()?.test {
                Test::Name(_, local) => local,
                _ => None,
            };
            self.automaton.record_names = all.into_iter().filter_map(name).collect();
        }
        Ok(())
    }

    pub fn field(
        &mut self,
        name: &str,
        path: &str,
        trees: &mut TreePaths,
    ) -> Result<Compiled<Formula>> {
        let expr = parse(path)?;
        self.either(name, &expr, Wanted::Field, trees, |compiler| {
            compiler.value(&expr, Context::RECORD)
        })
    }

    /// Compiles a path of which every match is wanted.
    pub fn list(
        &mut self,
        name: &str,
        path: &str,
        trees: &mut TreePaths,
    ) -> Result<Compiled<List>> {
        let expr = parse(path)?;
        if !is_node_set(&expr) && !matches!(&expr.kind, Kind::Call(name, _) if name == "id") {
            return Err(refuse(expr.at, "a list needs a path, and this is one value")
                .with_help("take it with --field"));
        }
        self.either(name, &expr, Wanted::List, trees, |compiler| {
            let mut all =
                |expr: &Expr, take| compiler.queries(expr, Context::RECORD, SlotKind::All, take);
            let values = all(&expr, &Take::Value)?;
            Ok(List { values, nils: all(&parse(&format!("({path})/{NIL}"))?, &Take::Presence)? })
        })
    }

    /// Compiles `expr`, taking a node-set for the value of its first node.
    pub(super) fn value(&mut self, expr: &Expr, context: Context) -> Result<Formula> {
        let number = |number| Formula::Constant(Constant::Number(number));
        Ok(match &expr.kind {
            Kind::Literal(text) => Formula::Constant(Constant::Text(text.clone())),
            Kind::Number(value) => number(*value),
            Kind::Variable(name) => Formula::Variable(variable(name, expr.at, context)?),
            Kind::Or(terms) => Formula::Or(self.each(terms, context, Self::truth)?),
            Kind::And(terms) => Formula::And(self.each(terms, context, Self::truth)?),
            Kind::Compare(comparison, operands) => {
                self.comparison(*comparison, operands, context)?
            }
            Kind::Arithmetic(operator, operands) => {
                let operands =
                    [self.value(&operands[0], context)?, self.value(&operands[1], context)?];
                Formula::Arithmetic(*operator, Box::new(operands))
            }
            Kind::Negate(operand) => match self.value(operand, context)? {
                Formula::Constant(Constant::Number(value)) => number(-value),
                operand => {
                    Formula::Arithmetic(Operator::Multiply, Box::new([number(-1.0), operand]))
                }
            },
            Kind::Call(name, arguments) => self.call(name, arguments, expr.at, context)?,
            Kind::Union(_) | Kind::Path(..) => Formula::First(self.queries(
                first_of(expr),
                context,
                SlotKind::First,
                &Take::Value,
            )?),
        })
    }

    /// Compiles `expr`, taking a node-set for whether it has any node.
    pub(super) fn truth(&mut self, expr: &Expr, context: Context) -> Result<Formula> {
        if !is_node_set(expr) {
            return self.value(expr, context);
        }
        Ok(Formula::Exists(self.queries(
            first_of(expr),
            context,
            SlotKind::First,
            &Take::Presence,
        )?))
    }

    pub(super) fn all_values(&mut self, expr: &Expr, context: Context) -> Result<Formula> {
        self.queries(expr, context, SlotKind::All, &Take::Value).map(Formula::Each)
    }

    fn each(
        &mut self,
        all: &[Expr],
        context: Context,
        compile: fn(&mut Self, &Expr, Context) -> Result<Formula>,
    ) -> Result<Vec<Formula>> {
        all.iter().map(|expr| compile(self, expr, context)).collect()
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        [left, right]: &[Expr; 2],
        context: Context,
    ) -> Result<Formula> {
        if is_node_set(right) && !is_node_set(left) {
            return self.comparison(comparison.mirrored(), &[right.clone(), left.clone()], context);
        }
        let mut operand = |expr: &Expr| match is_node_set(expr) {
            true => self.all_values(expr, context),
            false => self.value(expr, context),
        };
        let right = operand(right)?;
        let left = match right {
            // Tested as they pass, the nodes need not be kept.
            Formula::Constant(constant) if is_node_set(left) => {
                let take = Take::PresenceIf(comparison, constant);
                return self.queries(left, context, SlotKind::First, &take).map(Formula::Exists);
            }
            _ if right.gives() == Type::Boolean => self.truth(left, context)?,
            _ => operand(left)?,
        };
        Ok(Formula::Compare(comparison, Box::new([left, right])))
    }

    fn call(
        &mut self,
        name: &str,
        arguments: &[Expr],
        at: At,
        context: Context,
    ) -> Result<Formula> {
        if let Some(test) = number_in(name) {
            return Ok(self.tree_test(test, context));
        }
        let itself = [Expr { kind: Kind::Path(Start::Context, Vec::new()), at }];
        let within = |arity: std::ops::RangeInclusive<usize>| match arguments.len() {
            0 if arity == (0..=1) => Ok(&itself[..]),
            count if arity.contains(&count) => Ok(arguments),
            count => Err(refuse(
                at,
                format!("`{name}()` does not take {}", counted(count as u64, "argument")),
            )),
        };
        let mut name_of = |take: Take| {
            self.queries(first_of(&within(0..=1)?[0]), context, SlotKind::First, &take)
                .map(Formula::First)
        };
        match name {
            "local-name" => name_of(Take::LocalName).map(as_string),
            "namespace-uri" => name_of(Take::NamespaceUri).map(as_string),
            "name" => name_of(Take::QualifiedName).map(as_string),
            "count" | "sum" => {
                let take = if name == "sum" { Take::Value } else { Take::Presence };
                match self.queries(
                    &within(1..=1)?[0],
                    context,
                    SlotKind::Sum { repeats: false },
                    &take,
                )?[..]
                {
                    [query] => Ok(Formula::Sum(query)),
                    _ => Err(refuse(
                        at,
                        format!("the paths in one `{name}()` must start from the same node"),
                    )),
                }
            }
            "position" if context.is_predicate() => within(0..=0).map(|_| Formula::Position),
            "position" => Err(refuse(at, "`position()` works only in a predicate")
                .with_help("`$n` is the record's number")),
            "last" | "id" | "lang" => Err(refuse(
                at,
                format!(
                    "`{name}()` is not supported outside a record, where paths are read forwards"
                ),
            )),
            _ => {
                let function = Function::named(name).ok_or_else(|| unknown_function(name, at))?;
                let compile = if function.takes_booleans() { Self::truth } else { Self::value };
                Ok(Formula::Call(
                    function,
                    self.each(within(function.arity.clone())?, context, compile)?,
                ))
            }
        }
    }

    /// Adds a node-set's paths to the tries: one query for each origin.
    fn queries(
        &mut self,
        expr: &Expr,
        context: Context,
        kind: SlotKind,
        take: &Take,
    ) -> Result<Vec<Query>> {
        self.queries_of(&branches(expr)?, context, kind, take)
    }

    pub(super) fn queries_of(
        &mut self,
        all: &[Branch],
        context: Context,
        mut kind: SlotKind,
        take: &Take,
    ) -> Result<Vec<Query>> {
        if let SlotKind::Sum { repeats } = &mut kind {
            *repeats = may_repeat(all);
        }
        let mut queries: Vec<Query> = Vec::new();
        for branch in all {
            if let Some(step) = branch.trailing_descent() {
                return Err(refuse_any_node(step.at));
            }
            let Context { root, layout } = self.start_of(branch, context, take)?;
            if queries.iter().all(|query| query.origin != branch.origin) {
                queries.push(Query { origin: branch.origin, slot: self.add_slot(layout, kind) });
                if layout == HEADER_LAYOUT {
                    self.automaton.header_queries.push((branch.origin, String::new()));
                }
            }
            let slot = queries
                .iter()
                .find(|query| query.origin == branch.origin)
                .map(|query| (query.slot, kind));
            if let (end, Some((slot, _))) = self.insert(root, &branch.steps, slot)? {
                self.automaton.nodes[end as usize].accepts.push(Accept {
                    slot,
                    kind,
                    take: take.clone(),
                });
            }
        }
        Ok(queries)
    }

    fn start_of(&mut self, branch: &Branch, context: Context, take: &Take) -> Result<Context> {
        let is_itself = branch.steps.iter().all(|step| step.axis == Axis::Itself);
        let root = match branch.origin {
            Origin::Context => return Ok(context),
            _ if context.is_predicate() => {
                let error = refuse(
                    branch.at,
                    "outside a record, a predicate can look only at its own node and inside it",
                );
                return Err(error.with_help(
                    "put the predicate on the ancestor's step, or take a field and use --where",
                ));
            }
            _ if is_itself && matches!(take, Take::Value | Take::PresenceIf(..)) => {
                let error =
                    refuse(branch.at, "an ancestor's value is not complete when the record ends");
                return Err(error.with_help(
                    "name one of its attributes or earlier children; `.` is the record",
                ));
            }
            Origin::Document | Origin::Envelope => DOCUMENT_ROOT,
            Origin::Ancestor(levels) => {
                match self.automaton.ancestor_roots.iter().find(|(known, _)| *known == levels) {
                    Some((_, root)) => *root,
                    None => {
                        let root = self.add_node(Node::default());
                        self.automaton.ancestor_roots.push((levels, root));
                        root
                    }
                }
            }
        };
        Ok(Context { root, layout: HEADER_LAYOUT })
    }
}

/// `path` for `(path)[1]`, where only the first node will be looked at anyway.
fn first_of(expr: &Expr) -> &Expr {
    match &expr.kind {
        Kind::Path(Start::Filtered(inner, predicates), steps)
            if steps.is_empty()
                && matches!(predicates[..], [Expr { kind: Kind::Number(1.0), .. }]) =>
        {
            inner
        }
        _ => expr,
    }
}

/// The name of no node is the empty string, not a null.
fn as_string(formula: Formula) -> Formula {
    Formula::Call(Function::named("string").expect("it is in the library"), vec![formula])
}

fn variable(name: &str, at: At, context: Context) -> Result<Variable> {
    match name {
        "file" | "n" if context.is_predicate() => {
            Err(refuse(at, format!("`${name}` cannot be used in a predicate outside the record"))
                .with_help("take it as a field and use --where"))
        }
        "file" => Ok(Variable::File),
        "n" => Ok(Variable::Number),
        _ => Err(refuse(at, format!("there is no variable `${name}`"))
            .with_help("there are `$file` and `$n`")),
    }
}

fn unknown_function(name: &str, at: At) -> Error {
    let error = refuse(at, format!("XPath 1.0 has no function `{name}()`"));
    let others = ["count", "sum", "position", "name", "local-name", "namespace-uri"];
    match nearest(name, FUNCTIONS.iter().map(|function| function.name).chain(others)) {
        Some(known) => error.with_help(format!("did you mean `{known}()`?")),
        None => error,
    }
}
