//! Lowers names, assignments and the making of objects.

use super::super::arithmetic::{Width, overflow};
use super::super::run::{Code, OBJECT_STEPS, at, check_count, code};
use super::super::script::Fault;
use super::super::syntax::{Expression, Form};
use super::super::types::{ENUMERATIONS, Type};
use super::super::value::Value;
use super::calls::Receiver;
use super::operators::{explicit, implicit, unary, unified};
use super::{Lowered, Lowerer, Slot, Typed};

/// The names of `a.b.c`, if it is nothing more.
fn path(expression: &Expression) -> Option<String> {
    match &*expression.form {
        Form::Name(name) => Some(name.clone()),
        Form::Member(owner, name) => Some(path(owner)? + "." + name),
        _ => None,
    }
}

pub(super) fn is_this(expression: &Expression) -> bool {
    matches!(&*expression.form, Form::Name(name) if name == "this")
}

pub(super) fn array(ty: Type, items: Vec<Typed>) -> Typed {
    Typed::new(
        ty.clone(),
        code(move |run| {
            run.step(OBJECT_STEPS + items.len())?;
            let items = items.iter().map(|item| (item.code)(run)).collect::<Result<_, _>>()?;
            run.made(Value::sequence(&ty, items))
        }),
    )
}

/// Runs the steps for their effects, and then gives the result.
fn after(steps: Vec<Code>, result: Typed) -> Typed {
    if steps.is_empty() {
        return result;
    }
    Typed::new(
        result.ty,
        code(move |run| {
            steps.iter().try_for_each(|step| step(run).map(drop))?;
            (result.code)(run)
        }),
    )
}

fn assigned(slot: Slot, value: Typed) -> Typed {
    Typed::new(
        value.ty,
        code(move |run| {
            let value = (value.code)(run)?;
            slot.set(run, value.clone());
            Ok(value)
        }),
    )
}

impl Lowerer<'_> {
    pub(super) fn expression_of(&mut self, ty: &Type, expression: &Expression) -> Lowered {
        match &*expression.form {
            Form::Items(None, items) if ty.name == "[]" => {
                self.items(expression.line, Some(&ty.argument(0)), items)
            }
            _ => implicit(expression.line, self.expression(expression)?, ty),
        }
    }

    pub(super) fn expressions(&mut self, expressions: &[Expression]) -> Lowered<Vec<Typed>> {
        expressions.iter().map(|it| self.expression(it)).collect()
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Lowered {
        let line = expression.line;
        if let Some((slot, ty)) = self.variable(expression) {
            return Ok(slot.read(ty));
        }
        match &*expression.form {
            Form::Literal(value) => Ok(Typed::constant(value.clone())),
            Form::Default(ty) => {
                Ok(Typed { ty: ty.clone(), ..Typed::constant(Value::default_of(ty)) })
            }
            Form::Name(name) => {
                Err(Fault::new(line, format!("`{name}` is unknown or not supported")))
            }
            Form::Member(owner, name) => {
                let receiver = self.receiver(owner)?;
                if let Receiver::Type(ty) = &receiver
                    && let Some(width @ Width::Enumeration(at)) = ty.enumeration()
                    && let Some((_, n)) =
                        ENUMERATIONS[usize::from(at)].1.iter().find(|it| it.0 == name)
                {
                    return Ok(Typed::constant(Value::Integer(*n, width)));
                }
                self.library(line, receiver, name, None)
            }
            Form::Call(callee, arguments) => self.call(line, callee, arguments),
            Form::Index(owner, index) => {
                let (owner, index) = (self.expression(owner)?, self.expression(index)?);
                self.library(line, Receiver::Value(owner), "[]", Some(vec![index]))
            }
            Form::Reference(target) => {
                let (slot, ty) = self.written(target).ok_or_else(|| {
                    Fault::new(line, "`out` and `ref` need a variable or a field")
                })?;
                Ok(Typed {
                    is_reference: true,
                    ..Typed::new(ty, code(move |run| Ok(Value::Reference(slot.place(run)))))
                })
            }
            Form::New(ty, arguments, items) => self.creation(line, ty, arguments, items),
            Form::Sized(element, length) => {
                let length = self.expression_of(&Type::plain("long"), length)?.code;
                let (ty, default) = (element.clone().array(), Value::default_of(element));
                Ok(Typed::new(
                    ty.clone(),
                    code(move |run| {
                        let length = at(
                            line,
                            usize::try_from(length(run)?.integer()).or_else(|_| overflow()),
                        )?;
                        at(
                            line,
                            check_count(length).and_then(|()| run.step(OBJECT_STEPS + length)),
                        )?;
                        at(line, run.made(Value::sequence(&ty, vec![default.clone(); length])))
                    }),
                ))
            }
            Form::Items(element, items) => self.items(line, element.as_ref(), items),
            Form::Unary(sign, operand) => match self.expression(operand)? {
                span if *sign == "-" && span.ty.name == "TimeSpan" => {
                    self.library(line, Receiver::Value(span), "Negate", Some(Vec::new()))
                }
                operand => unary(line, sign, operand),
            },
            Form::Binary(sign, left, right) => {
                let (left, right) = (self.expression(left)?, self.expression(right)?);
                self.binary(line, sign, left, right)
            }
            Form::Assign { operator, target, value, gives_old } => {
                self.assignment(*operator, target, value, *gives_old)
            }
            Form::Conditional(test, yes, no) => {
                let test = self.expression_of(&Type::BOOL, test)?.code;
                let (yes, no) = unified(line, self.expression(yes)?, self.expression(no)?)?;
                Ok(Typed::new(
                    yes.ty,
                    code(
                        move |run| {
                            if test(run)?.is_true() { (yes.code)(run) } else { (no.code)(run) }
                        },
                    ),
                ))
            }
            Form::Cast(ty, operand) => explicit(line, self.expression(operand)?, ty),
            Form::Is(ty, operand) => {
                let (ty, operand) = (ty.clone(), self.expression(operand)?.code);
                Ok(Typed::new(Type::BOOL, code(move |run| Ok(operand(run)?.is(&ty).into()))))
            }
            Form::As(ty, operand) => {
                let (ty, operand) = (ty.clone(), self.expression(operand)?.code);
                Ok(Typed::new(
                    ty.clone(),
                    code(move |run| {
                        Ok(Some(operand(run)?).filter(|it| it.is(&ty)).unwrap_or_default())
                    }),
                ))
            }
        }
    }

    fn variable(&mut self, expression: &Expression) -> Option<(Slot, Type)> {
        match &*expression.form {
            Form::Name(name) => self.local(name).or_else(|| self.field(name)),
            Form::Member(owner, name) if is_this(owner) => self.field(name),
            _ => None,
        }
    }

    fn written(&mut self, expression: &Expression) -> Option<(Slot, Type)> {
        let variable = self.variable(expression)?;
        if let Slot::Field(at) = variable.0 {
            self.members[at].is_stateful = true;
        }
        Some(variable)
    }

    /// What stands before a dot.
    pub(super) fn receiver(&mut self, owner: &Expression) -> Lowered<Receiver> {
        if let Some(path) = path(owner) {
            let first = path.split('.').next().unwrap_or("");
            if first != "this" && self.local(first).or_else(|| self.field(first)).is_none() {
                if let Some(ty) = Type::named(&path, Vec::new()) {
                    return Ok(Receiver::Type(ty));
                }
                if !path
                    .match_indices('.')
                    .any(|(dot, _)| Type::named(&path[..dot], Vec::new()).is_some())
                {
                    return Err(Fault::new(
                        owner.line,
                        format!("`{path}` is unknown or not supported"),
                    ));
                }
            }
        }
        self.expression(owner).map(Receiver::Value)
    }

    fn items(&mut self, line: u32, element: Option<&Type>, items: &[Expression]) -> Lowered {
        if let Some(element) = element {
            let items =
                items.iter().map(|it| self.expression_of(element, it)).collect::<Lowered<_>>()?;
            return Ok(array(element.clone().array(), items));
        }
        let items = self.expressions(items)?;
        let widest = items
            .iter()
            .map(|it| &it.ty)
            .reduce(|a, b| if a.distance(b).is_some() { b } else { a });
        let element =
            widest.ok_or_else(|| Fault::new(line, "an empty array needs a type"))?.clone();
        if element.depth() > 32 {
            return Err(Fault::new(line, "the type of this array nests too deeply"));
        }
        let items =
            items.into_iter().map(|it| implicit(line, it, &element)).collect::<Lowered<_>>()?;
        Ok(array(element.array(), items))
    }

    /// Evaluates a value once, in `steps`, for uses that follow.
    fn kept(&mut self, value: Typed, steps: &mut Vec<Code>) -> Typed {
        let (slot, ty) = (self.temporary(), value.ty.clone());
        steps.push(assigned(slot, value).code);
        slot.read(ty)
    }

    fn creation(
        &mut self,
        line: u32,
        ty: &Type,
        arguments: &[Expression],
        items: &[Expression],
    ) -> Lowered {
        if arguments.is_empty() && !ty.is_reference() {
            return Ok(Typed { ty: ty.clone(), ..Typed::constant(Value::default_of(ty)) });
        }
        let arguments = self.expressions(arguments)?;
        let object = self.library(line, Receiver::Type(ty.clone()), "new", Some(arguments))?;
        let mut steps = Vec::new();
        let object = self.kept(object, &mut steps);
        for item in items {
            let arguments = match &*item.form {
                Form::Items(None, parts) if ty.name != "List" => self.expressions(parts)?,
                _ => vec![self.expression(item)?],
            };
            steps.push(
                self.library(item.line, Receiver::Value(object.clone()), "Add", Some(arguments))?
                    .code,
            );
        }
        Ok(after(steps, object))
    }

    fn assignment(
        &mut self,
        operator: Option<&'static str>,
        target: &Expression,
        value: &Expression,
        gives_old: bool,
    ) -> Lowered {
        let (line, variable, mut steps) = (target.line, self.written(target), Vec::new());
        // What is no variable is set by a member of the library, with these arguments before the value.
        let (mut old, setter) = match (&variable, &*target.form) {
            (Some((slot, ty)), _) => (slot.read(ty.clone()), None),
            (_, Form::Index(owner, index)) => {
                let (owner, index) = (self.expression(owner)?, self.expression(index)?);
                let (owner, index) = (self.kept(owner, &mut steps), self.kept(index, &mut steps));
                let old = self.library(
                    line,
                    Receiver::Value(owner.clone()),
                    "[]",
                    Some(vec![index.clone()]),
                )?;
                (old, Some((owner, "[]=".to_owned(), vec![index])))
            }
            (_, Form::Member(owner, name)) => {
                let owner = self.expression(owner)?;
                let owner = self.kept(owner, &mut steps);
                (
                    self.library(line, Receiver::Value(owner.clone()), name, None)?,
                    Some((owner, format!("{name}="), Vec::new())),
                )
            }
            _ => {
                return self
                    .expression(target)
                    .and(Err(Fault::new(line, "this cannot be assigned to")));
            }
        };
        if gives_old {
            old = self.kept(old, &mut steps);
        }
        let new = match operator {
            Some(sign) => {
                let value = self.expression(value)?;
                explicit(line, self.binary(line, sign, old.clone(), value)?, &old.ty)?
            }
            None => self.expression_of(&old.ty, value)?,
        };
        let new = match (variable, setter) {
            (Some((slot, _)), _) => assigned(slot, new),
            (_, Some((owner, name, mut arguments))) => {
                let new = self.kept(new, &mut steps);
                arguments.push(new.clone());
                steps
                    .push(self.library(line, Receiver::Value(owner), &name, Some(arguments))?.code);
                new
            }
            _ => new,
        };
        if gives_old {
            steps.push(new.code);
            return Ok(after(steps, old));
        }
        Ok(after(steps, new))
    }
}
