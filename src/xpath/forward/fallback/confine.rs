//! Rewrites an expression so that a tree of the record can answer it, or refuses it.

use super::steps::Place;
use super::{Check, TreePaths, Wanted, numbered};
use crate::error::{Error, Result};
use crate::tree::Kinds;
use crate::xpath::forward::branches::refuse;
use crate::xpath::forward::compile::{Compiler, Context};
use crate::xpath::forward::formula::Formula;
use crate::xpath::functions::Function;
use crate::xpath::syntax::{At, Axis, Expr, Kind, Start};

pub(super) struct Confiner<'a, 'p> {
    pub compiler: &'a mut Compiler<'p>,
    pub all: &'a mut TreePaths,
    pub wanted: Wanted,
    pub operands: Vec<Formula>,
}

/// What is taken of a node-set.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    First,
    Truth,
    Each,
}

pub(super) fn leaves(at: At, what: impl std::fmt::Display) -> Error {
    refuse(at, format!("{what} may leave the record, and outside it paths are read forwards"))
        .with_help("start a path with `..` to reach an ancestor or an earlier header")
}

impl Confiner<'_, '_> {
    pub fn whole(&mut self, expr: &Expr) -> Result<Expr> {
        if self.wanted == Wanted::Truth {
            return self.expr(expr, Place::RECORD, Use::Truth);
        }
        self.expr(expr, Place::RECORD, Use::Each)
    }

    /// A variable for what the automaton makes of a part of the expression.
    pub fn operand(
        &mut self,
        at: At,
        compile: impl FnOnce(&mut Compiler<'_>) -> Result<Formula>,
    ) -> Result<Expr> {
        if self.wanted == Wanted::Truth {
            let message = "a predicate of the records path can look only inside its record";
            return Err(refuse(at, message).with_help("take it as a field and use --where"));
        }
        self.operands.push(compile(self.compiler)?);
        Ok(Expr { kind: Kind::Variable(numbered(self.operands.len() - 1)), at })
    }

    pub fn expr(&mut self, expr: &Expr, from: Place, used: Use) -> Result<Expr> {
        let as_it_is = |compiler: &mut Compiler<'_>| compiler.value(expr, Context::RECORD);
        let kind = match &expr.kind {
            Kind::Literal(_) | Kind::Number(_) => expr.kind.clone(),
            Kind::Variable(_) => return self.operand(expr.at, as_it_is),
            // The automaton tests a header's nodes as they pass, and need not keep them.
            Kind::Compare(..)
                if from.is_outermost
                    && self.wanted != Wanted::Truth
                    && self.compiler.refusal(as_it_is).is_none() =>
            {
                return self.operand(expr.at, as_it_is);
            }
            Kind::Or(terms) => Kind::Or(self.each(terms, from, Use::Truth)?),
            Kind::And(terms) => Kind::And(self.each(terms, from, Use::Truth)?),
            Kind::Compare(comparison, pair) => {
                Kind::Compare(*comparison, self.pair(pair, from, Use::Each)?)
            }
            Kind::Arithmetic(operator, pair) => {
                Kind::Arithmetic(*operator, self.pair(pair, from, Use::First)?)
            }
            Kind::Negate(operand) => Kind::Negate(self.expr(operand, from, Use::First)?.into()),
            Kind::Call(name, arguments) if name != "id" => {
                return self.call(name, arguments, expr.at, from);
            }
            Kind::Call(..) | Kind::Union(_) | Kind::Path(..) => return self.take(expr, from, used),
        };
        Ok(Expr { kind, at: expr.at })
    }

    pub fn each(&mut self, all: &[Expr], from: Place, used: Use) -> Result<Vec<Expr>> {
        all.iter().map(|expr| self.expr(expr, from, used)).collect()
    }

    fn pair(&mut self, [a, b]: &[Expr; 2], from: Place, used: Use) -> Result<Box<[Expr; 2]>> {
        Ok(Box::new([self.expr(a, from, used)?, self.expr(b, from, used)?]))
    }

    fn take(&mut self, expr: &Expr, from: Place, used: Use) -> Result<Expr> {
        let at = expr.at;
        if let Some(outside) = self.outside(expr, from) {
            return self.operand(at, |compiler| match used {
                Use::First => compiler.value(&outside, Context::RECORD),
                Use::Truth => compiler.truth(&outside, Context::RECORD),
                Use::Each => compiler.all_values(&outside, Context::RECORD),
            });
        }
        let (nodes, place) = self.nodes(expr, from)?;
        if used != Use::Truth {
            self.need_value(place);
        }
        if used != Use::First || place.is_leaf {
            return Ok(nodes);
        }
        let first = vec![Expr { kind: Kind::Number(1.0), at }, Check::NotNil.call(Vec::new(), at)];
        Ok(Expr { kind: Kind::Path(Start::Filtered(nodes.into(), first), Vec::new()), at })
    }

    fn call(&mut self, name: &str, arguments: &[Expr], at: At, from: Place) -> Result<Expr> {
        let call = |arguments| Expr { kind: Kind::Call(name.to_owned(), arguments), at };
        let function = Function::named(name);
        let arguments = match (name, arguments) {
            ("position" | "last", _) if from.is_outermost => return Err(self.no_position(name, at)),
            ("count" | "sum" | "name" | "local-name" | "namespace-uri", [argument]) => {
                if let Some(outside) = self.outside(argument, from) {
                    let call = call(vec![outside]);
                    return self.operand(at, |compiler| compiler.value(&call, Context::RECORD));
                }
                let (nodes, place) = self.nodes(argument, from)?;
                if name == "sum" {
                    self.need_value(place);
                }
                vec![nodes]
            }
            ("lang", _) => self.arguments_of_search(name, arguments, at, from)?,
            (_, []) if function.is_some_and(|function| function.arity == (0..=1)) => {
                let itself = Expr { kind: Kind::Path(Start::Context, Vec::new()), at };
                vec![self.expr(&itself, from, Use::First)?]
            }
            _ if function.is_some_and(Function::takes_booleans) => {
                self.each(arguments, from, Use::Truth)?
            }
            _ => self.each(arguments, from, Use::First)?,
        };
        Ok(call(arguments))
    }

    fn no_position(&self, name: &str, at: At) -> Error {
        match (self.wanted, name) {
            (Wanted::Truth, "last") => {
                refuse(at, "`last()` among the records depends on what follows them")
                    .with_help("it works inside a record: make their parent the record")
            }
            (Wanted::Truth, _) => {
                refuse(at, "a record's position cannot depend on a path that looks back or ahead")
                    .with_help("give the position a predicate of its own")
            }
            _ => refuse(at, format!("`{name}()` works only in a predicate"))
                .with_help("`$n` is the record's number"),
        }
    }

    /// For `lang()` and `id()`, which may look anywhere in the document.
    fn arguments_of_search(
        &mut self,
        name: &str,
        arguments: &[Expr],
        at: At,
        from: Place,
    ) -> Result<Vec<Expr>> {
        if !self.compiler.setting.is_whole {
            return Err(leaves(at, format_args!("`{name}()`")));
        }
        self.all.projection.of_root.deep |= Kinds::ELEMENTS | Kinds::ATTRIBUTES;
        self.each(arguments, from, Use::Each)
    }

    /// A node-set that is reached from outside the record, as a field would spell it.
    fn outside(&self, expr: &Expr, from: Place) -> Option<Expr> {
        let kind = match &expr.kind {
            _ if self.compiler.setting.is_whole => return None,
            Kind::Union(parts) => Kind::Union(
                parts.iter().map(|part| self.outside(part, from)).collect::<Option<_>>()?,
            ),
            Kind::Path(Start::Root, _) => expr.kind.clone(),
            Kind::Path(Start::Filtered(inner, predicates), steps) => {
                let start = Start::Filtered(self.outside(inner, from)?.into(), predicates.clone());
                Kind::Path(start, steps.clone())
            }
            Kind::Path(Start::Context, steps) if from.is_exact => {
                let mut steps = steps.iter().filter(|step| !step.is_any_node(Axis::Itself));
                for _ in 0..from.depth {
                    steps.next().filter(|step| step.is_any_node(Axis::Parent))?;
                }
                steps.clone().next().filter(|step| step.axis == Axis::Parent)?;
                Kind::Path(Start::Context, steps.cloned().collect())
            }
            _ => return None,
        };
        Some(Expr { kind, at: expr.at })
    }

    /// A node-set that must stay in the record, and where its nodes are.
    fn nodes(&mut self, expr: &Expr, from: Place) -> Result<(Expr, Place)> {
        let (kind, place) = match &expr.kind {
            Kind::Call(name, arguments) if name == "id" => {
                let arguments = self.arguments_of_search(name, arguments, expr.at, from)?;
                (Kind::Call(name.clone(), arguments), Place::ANYWHERE)
            }
            Kind::Union(parts) => {
                let parts = parts.iter().map(|part| self.nodes(part, from));
                let (parts, places): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
                (Kind::Union(parts), places.into_iter().reduce(Place::or).unwrap_or(from))
            }
            Kind::Path(start, steps) => {
                let (start, place) = match start {
                    Start::Context => (Start::Context, from.inner()),
                    Start::Root if self.compiler.setting.is_whole => (Start::Root, Place::DOCUMENT),
                    Start::Root => return Err(leaves(expr.at, "an absolute path in a union")),
                    Start::Filtered(inner, predicates) => {
                        let (inner, place) = self.nodes(inner, from)?;
                        let predicates = self.each(predicates, place, Use::Truth)?;
                        (Start::Filtered(inner.into(), predicates), place)
                    }
                };
                let (steps, place) = self.steps(steps, place)?;
                (Kind::Path(start, steps), place)
            }
            _ => return Err(refuse(expr.at, "a path is needed here")),
        };
        Ok((Expr { kind, at: expr.at }, place))
    }

    fn need_value(&mut self, place: Place) {
        match place.name {
            _ if place.is_leaf => {}
            Some(name) => self.all.projection.of_name(name).deep |= Kinds::TEXTS,
            None => self.all.projection.of_root.deep |= Kinds::TEXTS,
        }
    }
}
