//! What the automaton cannot take, compiled for a tree of one record.
//!
//! The tree has nothing that is outside the record. The parts of an expression that reach there
//! stay with the automaton, and come to the tree as *operands*.

mod confine;
mod steps;

use super::automaton::{FIELDS_ROOT, LayoutId, SlotKind, Take};
use super::branches::{Branch, is_positional, refuse};
use super::compile::{Compiled, Compiler, Context, Prefixes};
use super::formula::{Formula, Origin, Query};
use crate::error::{Error, Result};
use crate::tree::{Kind, Kinds, Projection, Symbols};
use crate::xpath::functions::Type;
use crate::xpath::syntax::{self, At, Axis, Prefix, Step, Test};
use crate::xpath::tree::{Environment, Expr, Gives, Op, Uses, compile_syntax};
use confine::Confiner;

/// Expressions that share one tree of each record.
#[derive(Default)]
pub(crate) struct TreePaths {
    pub symbols: Symbols,
    pub projection: Projection,
    pub paths: Vec<TreePath>,
}

pub(crate) struct TreePath {
    pub expr: Expr,
    /// Its local variables, innermost first.
    pub operands: Vec<Formula>,
    pub wanted: Wanted,
}

/// What is asked of an expression.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Field,
    List,
    Truth,
}

/// Functions of the context node that bring the automaton's rules to the tree. No path can spell
/// their names.
#[derive(Clone, Copy)]
pub(crate) enum Check {
    /// True, or an error if it has a namesake among its siblings in another namespace.
    Unambiguous,
    /// Whether it is in the namespace that the document binds the argument to.
    Prefix,
    NotNil,
    /// False, or an error if the argument says that an ancestor of the record would be selected.
    Outside,
}

impl Check {
    pub const ALL: [Self; 4] = [Self::Unambiguous, Self::Prefix, Self::NotNil, Self::Outside];

    fn call(self, arguments: Vec<syntax::Expr>, at: At) -> syntax::Expr {
        syntax::Expr { kind: syntax::Kind::Call(numbered(self as usize), arguments), at }
    }
}

fn numbered(number: usize) -> String {
    format!("#{number}")
}

/// The number in a name that this module has made.
pub(super) fn number_in(name: &str) -> Option<usize> {
    name.strip_prefix('#')?.parse().ok()
}

/// What the records path tells of where a record stands.
#[derive(Clone, Default)]
pub(super) struct Setting {
    /// Whether it is the root element, so that no element is outside it.
    is_whole: bool,
    /// The local names that it may have, and that its ancestors may. `None` is any.
    names: Vec<Option<String>>,
    ancestors: Vec<Option<String>>,
}

impl Setting {
    pub fn of(all: &[Branch]) -> Self {
        let mut setting = Self::default();
        for branch in all {
            let (mut name, mut depth) = (None, 0);
            for step in branch.steps.iter().filter(|step| step.axis != Axis::Itself) {
                setting.ancestors.extend((depth > 0).then_some(name));
                setting.ancestors.extend((step.axis != Axis::Child).then_some(None));
                name = if let Test::Name(_, local) = &step.test { local.clone() } else { None };
                depth += 1;
            }
            setting.names.push(name);
        }
        setting.is_whole = setting.ancestors.is_empty();
        setting
    }
}

impl Compiler<'_> {
    /// Compiles a field with `forward`, or for the tree if that refuses it.
    pub(super) fn either<T>(
        &mut self,
        name: &str,
        expr: &syntax::Expr,
        wanted: Wanted,
        trees: &mut TreePaths,
        forward: impl Fn(&mut Compiler<'_>) -> Result<T>,
    ) -> Result<Compiled<T>> {
        let known = self.automaton.header_queries.len();
        let compiled = match self.refusal(&forward) {
            None => Compiled::Forward(forward(self)?),
            Some(refusal) => Compiled::OnTree(self.on_tree(expr, wanted, refusal, trees)?),
        };
        // The errors of its headers name the field.
        for (_, field) in &mut self.automaton.header_queries[known..] {
            name.clone_into(field);
        }
        Ok(compiled)
    }

    /// Whether a deferred predicate holds. It does not until the record's tree says so.
    pub(super) fn tree_test(&mut self, test: usize, context: Context) -> Formula {
        let slot = self.add_slot(context.layout, SlotKind::First);
        self.automaton.tree_slots.push((context.layout, slot, test));
        Formula::Exists(vec![Query { origin: Origin::Context, slot }])
    }

    /// Whether the record has an ancestor of this local name.
    fn has_ancestor(&mut self, local: Option<&str>, at: At) -> Result<Formula> {
        let test = Test::Name(Prefix::Any, local.map(str::to_owned));
        let steps = vec![Step { test, ..Step::any_node(Axis::Itself, at) }];
        let branch = Branch { origin: Origin::Ancestor(0), steps, at };
        self.queries_of(&[branch], Context::RECORD, SlotKind::First, &Take::Presence)
            .map(Formula::Exists)
    }

    /// Why the automaton cannot take something. It is tried on a spare one, to leave no trace.
    fn refusal<T>(&self, compile: impl FnOnce(&mut Compiler<'_>) -> Result<T>) -> Option<Error> {
        compile(&mut Compiler::new(self.prefixes)).err()
    }

    /// Leaves to the tree those predicates of a record's own step that the automaton refuses.
    pub(super) fn defer_predicates(
        &mut self,
        branch: &mut Branch,
        tests: &mut TreePaths,
    ) -> Result<()> {
        for predicate in branch.steps.last_mut().into_iter().flat_map(|step| &mut step.predicates) {
            let Some(refusal) = self.refusal(|spare| {
                let layout = spare.automaton.layouts.len() as LayoutId;
                spare.automaton.layouts.push(Vec::new());
                spare.truth(predicate, Context { root: FIELDS_ROOT, layout })
            }) else {
                continue;
            };
            let number = self.on_tree(predicate, Wanted::Truth, refusal, tests)?;
            if is_positional(predicate) {
                let message =
                    "a record's position cannot depend on a path that looks back or ahead";
                return Err(refuse(predicate.at, message)
                    .with_help("give the position a predicate of its own"));
            }
            predicate.kind = syntax::Kind::Call(numbered(number), Vec::new());
        }
        Ok(())
    }

    /// Adds to `all` an expression that the automaton has refused, and returns its number.
    fn on_tree(
        &mut self,
        expr: &syntax::Expr,
        wanted: Wanted,
        refusal: Error,
        all: &mut TreePaths,
    ) -> Result<usize> {
        all.projection.of_root.own |= Kinds::ELEMENTS;
        all.need_name(Kind::Attribute, "nil")?;
        let mut confiner = Confiner { compiler: self, all, wanted, operands: Vec::new() };
        let confined = confiner.whole(expr)?;
        let operands = confiner.operands;
        let mut names =
            Names { symbols: &mut all.symbols, prefixes: self.prefixes, operands: &operands };
        // A slip is worded the same, whichever back end would have run the path.
        let expr = compile_syntax(&confined, &mut names)
            .map_err(|error| if error.offset() == refusal.offset() { refusal } else { error })?;
        all.paths.push(TreePath { expr, operands, wanted });
        Ok(all.paths.len() - 1)
    }
}

impl TreePaths {
    /// Keeps the elements or attributes of a local name, and returns its number.
    fn need_name(&mut self, kind: Kind, local: &str) -> Result<u32> {
        let number = self.symbols.test(kind, None, Some(local))?.local().unwrap_or_default();
        self.projection.of_name(number).named |=
            if kind == Kind::Attribute { Kinds::ATTRIBUTES } else { Kinds::ELEMENTS };
        Ok(number)
    }
}

struct Names<'a> {
    symbols: &'a mut Symbols,
    prefixes: &'a Prefixes,
    operands: &'a [Formula],
}

impl Environment for Names<'_> {
    fn symbols(&mut self) -> &mut Symbols {
        self.symbols
    }

    fn namespace(&self, prefix: &str, kind: Kind) -> Result<Option<String>> {
        if prefix.is_empty() && kind != Kind::Element {
            return Ok(Some(String::new()));
        }
        // For one that is not fixed, the step has a `Check`.
        Ok(self.prefixes.get(prefix).cloned())
    }

    fn variable(&mut self, name: &str) -> Result<Expr> {
        let number = number_in(name).expect("every variable has been made an operand");
        let gives = match (&self.operands[number], self.operands[number].gives()) {
            (Formula::Each(_), _) => Gives::Nodes,
            (_, Type::Text) => Gives::Text,
            (_, Type::Number) => Gives::Number,
            (_, Type::Boolean) => Gives::Boolean,
        };
        Ok(Expr::new(Op::Local { depth: number as u32, id: 0 }, gives, Uses::LOCALS))
    }

    fn function(&mut self, name: &str, arguments: Vec<Expr>) -> Result<Option<Expr>> {
        Ok(number_in(name).map(|check| {
            let op = Op::Host(check as u32, arguments.into());
            Expr::new(op, Gives::Boolean, Uses::NODE | Uses::LOCALS)
        }))
    }

    fn memo(&mut self) -> u32 {
        // A record's tree is given none.
        0
    }
}
