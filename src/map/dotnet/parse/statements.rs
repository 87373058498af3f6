//! Parses statements.

use super::super::syntax::{Catch, Expression, Section, Statement, Variable};
use super::super::types::Type;
use super::{Parsed, Parser};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Statement> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            statements.push(self.statement()?);
        }
        Ok(Statement::Block(statements))
    }

    /// The variables that follow a type, and the semicolon.
    pub(super) fn variables(&mut self, ty: Option<Type>) -> Parsed<Vec<Variable>> {
        self.list(";", |parser| {
            let (line, name) = (parser.line(), parser.name()?);
            let value = if parser.eat("=") { Some(parser.item()?) } else { None };
            Ok(Variable { line, ty: ty.clone(), name, value })
        })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.nested(Self::any_statement)
    }

    fn any_statement(&mut self) -> Parsed<Statement> {
        let (line, word) = (self.line(), self.text(0));
        if word == "{" {
            return self.block();
        }
        self.at += 1;
        Ok(match word {
            "if" => {
                let mut branches = vec![(self.parenthesized()?, self.statement()?)];
                while (self.text(0), self.text(1)) == ("else", "if") {
                    self.at += 2;
                    branches.push((self.parenthesized()?, self.statement()?));
                }
                let otherwise =
                    if self.eat("else") { Some(self.statement()?.into()) } else { None };
                Statement::If(branches, otherwise)
            }
            "switch" => Statement::Switch(self.parenthesized()?, self.sections()?),
            "while" => {
                let (test, body) = (Some(self.parenthesized()?), self.statement()?.into());
                Statement::Loop { line, test, tests_first: true, steps: Vec::new(), body }
            }
            "do" => {
                let body = self.statement()?.into();
                self.expect("while")?;
                let test = self.ended()?;
                Statement::Loop { line, test, tests_first: false, steps: Vec::new(), body }
            }
            "for" => {
                self.expect("(")?;
                let (mut statements, test) = (self.simple_statements()?, self.ended()?);
                let steps =
                    self.list(")", |parser| parser.expression().map(Statement::Evaluate))?;
                let body = self.statement()?.into();
                statements.push(Statement::Loop { line, test, tests_first: true, steps, body });
                Statement::Block(statements)
            }
            "foreach" => {
                self.expect("(")?;
                let ty = if self.eat("var") { None } else { Some(self.ty()?) };
                let variable = Variable { line, ty, name: self.name()?, value: None };
                self.expect("in")?;
                let items = self.expression()?;
                self.expect(")")?;
                Statement::ForEach(variable, items, self.statement()?.into())
            }
            "try" => self.attempt()?,
            "throw" => Statement::Throw(line, self.ended()?),
            "return" => Statement::Return(line, self.ended()?),
            "break" => self.expect(";").map(|()| Statement::Break(line))?,
            "continue" => self.expect(";").map(|()| Statement::Continue(line))?,
            _ => {
                self.at -= usize::from(word != "const");
                let mut statements = self.simple_statements()?;
                if statements.len() == 1 {
                    statements.remove(0)
                } else {
                    Statement::Block(statements)
                }
            }
        })
    }

    /// A declaration or some expressions, and the semicolon.
    fn simple_statements(&mut self) -> Parsed<Vec<Statement>> {
        let (start, is_inferred) = (self.at, self.text(0) == "var");
        if let Some(ty) = self.type_shape(0).filter(|_| self.is_name()) {
            let ty = if is_inferred { None } else { Some(ty?) };
            return Ok(vec![Statement::Declare(self.variables(ty)?)]);
        }
        self.at = start;
        self.list(";", |parser| parser.expression().map(Statement::Evaluate))
    }

    /// An expression or none, and the semicolon.
    fn ended(&mut self) -> Parsed<Option<Expression>> {
        let expression = if self.text(0) == ";" { None } else { Some(self.expression()?) };
        self.expect(";").map(|()| expression)
    }

    fn sections(&mut self) -> Parsed<Vec<Section>> {
        self.expect("{")?;
        let mut sections = Vec::new();
        while !self.eat("}") {
            let (mut labels, mut body) = (Vec::new(), Vec::new());
            while labels.is_empty() || matches!(self.text(0), "case" | "default") {
                labels.push(match self.eat("default") {
                    true => None,
                    false => Some(self.expect("case").and_then(|()| self.expression())?),
                });
                self.expect(":")?;
            }
            while !matches!(self.text(0), "case" | "default" | "}") {
                body.push(self.statement()?);
            }
            sections.push(Section { labels, body });
        }
        Ok(sections)
    }

    fn attempt(&mut self) -> Parsed<Statement> {
        let (body, mut catches) = (self.block()?, Vec::new());
        while self.eat("catch") {
            let (line, mut ty, mut name) = (self.line(), None, String::new());
            if self.eat("(") {
                ty = Some(self.ty()?);
                name = self.name().unwrap_or_default();
                self.expect(")")?;
            }
            catches.push(Catch {
                variable: Variable { line, ty, name, value: None },
                body: self.block()?,
            });
        }
        let finally = if self.eat("finally") { Some(self.block()?.into()) } else { None };
        Ok(Statement::Try(body.into(), catches, finally))
    }
}
