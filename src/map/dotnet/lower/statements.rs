//! Lowers statements.

use super::super::library::Walk;
use super::super::run::{Code, Flow, Outcome, Run, SLOW_STEPS, Thrown, at, code, null_reference};
use super::super::script::Fault;
use super::super::syntax::{Catch, Expression, Section, Statement, Variable};
use super::super::types::Type;
use super::super::value::Value;
use super::operators::explicit;
use super::{Lowered, Lowerer, Slot, Typed};

type Step = Code<Flow>;

pub(super) fn in_turn(mut steps: Vec<Step>) -> Step {
    if steps.len() == 1 {
        return steps.remove(0);
    }
    code(move |run| {
        for step in &steps {
            match step(run)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    })
}

pub(super) fn store(slot: Slot, value: Typed) -> Step {
    code(move |run| {
        let value = (value.code)(run)?;
        slot.set(run, value);
        Ok(Flow::Next)
    })
}

/// Runs a loop's body once, and says how the loop ends if it does.
fn turn(run: &mut Run, line: u32, body: &Step) -> Outcome<Option<Flow>> {
    at(line, run.step(1))?;
    Ok(match body(run)? {
        Flow::Next | Flow::Continue => None,
        Flow::Break => Some(Flow::Next),
        flow => Some(flow),
    })
}

impl<'a> Lowerer<'a> {
    fn statements(&mut self, statements: &'a [Statement]) -> Lowered<Step> {
        statements.iter().map(|it| self.statement(it)).collect::<Lowered<_>>().map(in_turn)
    }

    fn test(&mut self, test: &Expression) -> Lowered<Code> {
        Ok(self.expression_of(&Type::BOOL, test)?.code)
    }

    pub(super) fn statement(&mut self, statement: &'a Statement) -> Lowered<Step> {
        Ok(match statement {
            Statement::Block(statements) => self.scoped(|this| this.statements(statements))?,
            Statement::Declare(variables) => {
                let mut steps = Vec::new();
                for variable in variables {
                    let value = self.first_value(variable)?;
                    steps.push(store(self.declare(&variable.name, value.ty.clone()), value));
                }
                in_turn(steps)
            }
            Statement::Evaluate(expression) => {
                let value = self.expression(expression)?.code;
                code(move |run| value(run).map(|_| Flow::Next))
            }
            Statement::If(branches, otherwise) => {
                let branches = branches
                    .iter()
                    .map(|(test, body)| Ok((self.test(test)?, self.statement(body)?)));
                let branches: Vec<_> = branches.collect::<Lowered<_>>()?;
                let otherwise = otherwise.as_ref().map(|it| self.statement(it)).transpose()?;
                code(move |run| {
                    for (test, body) in &branches {
                        if test(run)?.is_true() {
                            return body(run);
                        }
                    }
                    otherwise.as_ref().map_or(Ok(Flow::Next), |body| body(run))
                })
            }
            Statement::Switch(value, sections) => {
                self.scoped(|this| this.switch(value, sections))?
            }
            &Statement::Loop { line, ref test, tests_first, ref steps, ref body } => {
                let test = test
                    .as_ref()
                    .map_or(Ok(Typed::constant(true.into()).code), |it| self.test(it))?;
                let (steps, body) = (self.statements(steps)?, self.loop_body(body)?);
                code(move |run| {
                    let mut goes_on = !tests_first || test(run)?.is_true();
                    while goes_on {
                        if let Some(flow) = turn(run, line, &body)? {
                            return Ok(flow);
                        }
                        steps(run)?;
                        goes_on = test(run)?.is_true();
                    }
                    Ok(Flow::Next)
                })
            }
            Statement::ForEach(variable, items, body) => {
                self.scoped(|this| this.for_each(variable, items, body))?
            }
            Statement::Try(body, catches, finally) => {
                self.attempt(body, catches, finally.as_deref())?
            }
            Statement::Throw(line, exception) => self.throw(*line, exception.as_ref())?,
            Statement::Return(_, Some(value)) => {
                let value = self.expression_of(&self.result.clone(), value)?.code;
                code(move |run| value(run).map(Flow::Return))
            }
            Statement::Return(..) if self.result == Type::VOID => {
                code(|_| Ok(Flow::Return(Value::Null)))
            }
            Statement::Return(line, _) => return Err(Fault::new(*line, "`return` needs a value")),
            Statement::Break(_) if self.can_break => code(|_| Ok(Flow::Break)),
            Statement::Continue(_) if self.can_continue => code(|_| Ok(Flow::Continue)),
            Statement::Break(line) | Statement::Continue(line) => {
                return Err(Fault::new(*line, "there is no loop to leave"));
            }
        })
    }

    fn loop_body(&mut self, body: &'a Statement) -> Lowered<Step> {
        self.scoped(|this| {
            (this.can_break, this.can_continue) = (true, true);
            this.statement(body)
        })
    }

    fn switch(&mut self, value: &Expression, sections: &'a [Section]) -> Lowered<Step> {
        let value = self.expression(value)?;
        let (mut labels, mut default, mut bodies) = (Vec::new(), None, Vec::new());
        self.can_break = true;
        for section in sections {
            for label in &section.labels {
                match label {
                    Some(label) => {
                        labels.push((self.expression_of(&value.ty, label)?, bodies.len()))
                    }
                    None => default = Some(bodies.len()),
                }
            }
            bodies.push(self.statements(&section.body)?);
        }
        Ok(code(move |run| {
            let (value, mut chosen) = ((value.code)(run)?, default);
            for (label, section) in &labels {
                let is_it = match &label.constant {
                    Some(constant) => *constant == value,
                    None => (label.code)(run)? == value,
                };
                if is_it {
                    chosen = Some(*section);
                    break;
                }
            }
            match chosen.map(|section| bodies[section](run)).transpose()? {
                None | Some(Flow::Break) => Ok(Flow::Next),
                Some(flow) => Ok(flow),
            }
        }))
    }

    fn for_each(
        &mut self,
        variable: &'a Variable,
        items: &Expression,
        body: &'a Statement,
    ) -> Lowered<Step> {
        let (line, items) = (variable.line, self.expression(items)?);
        let element = items.ty.element().ok_or_else(|| {
            Fault::new(line, format!("`foreach` cannot go through `{}`", items.ty))
        })?;
        let (ty, found) = (variable.ty.clone().unwrap_or(element.clone()), self.temporary());
        let item = explicit(line, found.read(element), &ty)?;
        let first = store(self.declare(&variable.name, ty), item);
        let body = in_turn(vec![first, self.loop_body(body)?]);
        Ok(code(move |run| {
            let mut walk = at(line, Walk::new((items.code)(run)?))?;
            while let Some(item) = at(line, walk.next())? {
                found.set(run, item);
                if let Some(flow) = turn(run, line, &body)? {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        }))
    }

    fn attempt(
        &mut self,
        body: &'a Statement,
        catches: &'a [Catch],
        finally: Option<&'a Statement>,
    ) -> Lowered<Step> {
        let (body, mut handlers) = (self.statement(body)?, Vec::new());
        let (caught, thrower) = (self.temporary(), self.temporary());
        for Catch { variable, body } in catches {
            let ty = variable.ty.clone().unwrap_or(Type::plain("Exception"));
            if !ty.derives_from("Exception") {
                return Err(Fault::new(variable.line, format!("`{ty}` is no exception")));
            }
            handlers.push(self.scoped(|this| {
                this.caught = Some((caught, thrower));
                let first =
                    store(this.declare(&variable.name, ty.clone()), caught.read(ty.clone()));
                Ok((ty, in_turn(vec![first, this.statement(body)?])))
            })?);
        }
        let finally = finally.map(|it| self.statement(it)).transpose()?;
        Ok(code(move |run| {
            let height = run.stack.len();
            let outcome = body(run).or_else(|thrown| {
                let Some((_, handler)) = handlers.iter().find(|(ty, _)| thrown.exception.is(ty))
                else {
                    return Err(thrown);
                };
                at(thrown.line, run.step(2 * SLOW_STEPS))?;
                // Arguments of a call that never began may lie there.
                run.stack.truncate(height);
                caught.set(run, thrown.exception);
                thrower.set(run, Value::int(thrown.line));
                handler(run)
            });
            if let Some(finally) = &finally
                && !outcome.as_ref().is_err_and(|it| it.exception.is_null())
            {
                finally(run)?;
            }
            outcome
        }))
    }

    fn throw(&mut self, line: u32, exception: Option<&Expression>) -> Lowered<Step> {
        let ty = Type::plain("Exception");
        let (exception, thrower) = match (exception, self.caught) {
            (Some(exception), _) => {
                (self.expression_of(&ty, exception)?, Typed::constant(Value::int(line)))
            }
            (None, Some((caught, thrower))) => (caught.read(ty), thrower.read(Type::INT)),
            (None, None) => {
                return Err(Fault::new(line, "`throw` needs an exception outside `catch`"));
            }
        };
        Ok(code(move |run| {
            let exception = (exception.code)(run)?;
            let Value::Object(object) = &exception else { return at(line, null_reference()) };
            let message = object.lock().items.first().map(Value::string).unwrap_or_default();
            Err(Box::new(Thrown {
                exception,
                message,
                line: (thrower.code)(run)?.integer() as u32,
            }))
        }))
    }
}
