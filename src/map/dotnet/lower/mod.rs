//! Checks a class's types and turns its code into closures.

mod calls;
mod expressions;
mod operators;
mod statements;

use super::run::{Body, Code, Flow, Run, code};
use super::script::{Fault, Native};
use super::syntax::{Class, Storage, Variable};
use super::types::Type;
use super::value::Value;

type Lowered<T = Typed> = Result<T, Fault>;

/// An expression that is ready to run.
#[derive(Clone)]
struct Typed {
    ty: Type,
    code: Code,
    /// Its value, if it is a literal.
    constant: Option<Value>,
    /// Whether it is an `out` or `ref` argument.
    is_reference: bool,
}

impl Typed {
    fn new(ty: Type, code: Code) -> Self {
        Self { ty, code, constant: None, is_reference: false }
    }

    fn constant(value: Value) -> Self {
        let copy = value.clone();
        Self {
            ty: value.ty(),
            code: code(move |_| Ok(copy.clone())),
            constant: Some(value),
            is_reference: false,
        }
    }
}

#[derive(Clone, Copy)]
enum Slot {
    Field(usize),
    Local(usize),
    /// A local that holds a reference.
    Indirect(usize),
}

impl Slot {
    fn place(self, run: &Run) -> usize {
        match self {
            Self::Field(at) => at,
            Self::Local(at) => run.base + at,
            Self::Indirect(at) => match run.stack[run.base + at] {
                Value::Reference(place) => place,
                _ => run.base + at,
            },
        }
    }

    fn set(self, run: &mut Run, value: Value) {
        let place = self.place(run);
        run.stack[place] = value;
    }

    fn read(self, ty: Type) -> Typed {
        Typed::new(ty, code(move |run| Ok(run.stack[self.place(run)].clone())))
    }
}

/// What a field or a method depends on. Fields are numbered first, then methods.
#[derive(Clone, Default)]
struct Member {
    is_stateful: bool,
    uses: Vec<usize>,
}

struct Lowerer<'a> {
    class: &'a Class,
    natives: &'a [Native],
    members: Vec<Member>,
    /// The member being lowered.
    current: usize,
    result: Type,
    locals: Vec<(&'a str, Type, Slot)>,
    slots: usize,
    can_break: bool,
    can_continue: bool,
    /// What the innermost `catch` holds, and the line that threw it.
    caught: Option<(Slot, Slot)>,
}

pub(super) struct Program {
    /// The default of each field.
    pub fields: Vec<Value>,
    pub initializer: Body,
    pub bodies: Vec<Body>,
    pub is_stateful: Vec<bool>,
}

pub(super) fn program(class: &Class, natives: &[Native]) -> Lowered<Program> {
    let mut lowerer = Lowerer {
        class,
        natives,
        members: vec![Member::default(); class.fields.len() + class.methods.len()],
        current: 0,
        result: Type::VOID,
        locals: Vec::new(),
        slots: 0,
        can_break: false,
        can_continue: false,
        caught: None,
    };
    let (mut fields, mut assignments) = (Vec::new(), Vec::new());
    for (at, field) in class.fields.iter().enumerate() {
        let Variable { line, name, .. } = &field.variable;
        if class.fields[..at].iter().any(|it| it.variable.name == *name) {
            return Err(Fault::new(*line, format!("the field `{name}` is declared twice")));
        }
        lowerer.current = at;
        let value = lowerer.first_value(&field.variable)?;
        if field.storage == Storage::Constant
            && lowerer.members[at].uses.iter().any(|used| *used >= at)
        {
            return Err(Fault::new(
                *line,
                format!("`{name}` must follow the constants that it uses"),
            ));
        }
        lowerer.members[at].is_stateful |= value.ty.is_mutable();
        fields.push(Value::default_of(&value.ty));
        if field.variable.value.is_some() {
            assignments.push(statements::store(Slot::Field(at), value));
        }
    }
    let initializer =
        Body { code: statements::in_turn(assignments), slots: lowerer.slots, is_void: true };
    let mut bodies = Vec::new();
    for (at, method) in class.methods.iter().enumerate() {
        (lowerer.current, lowerer.slots) = (fields.len() + at, 0);
        lowerer.result = method.signature.result.clone();
        lowerer.locals.clear();
        for (name, parameter) in method.names.iter().zip(&method.signature.parameters) {
            let slot = if parameter.is_reference { Slot::Indirect } else { Slot::Local };
            lowerer.locals.push((name, parameter.ty.clone(), slot(lowerer.slots)));
            lowerer.slots += 1;
        }
        let code: Code<Flow> = lowerer.statement(&method.body)?;
        bodies.push(Body { code, slots: lowerer.slots, is_void: lowerer.result == Type::VOID });
    }
    let mut members = lowerer.members;
    while let Some(at) = members
        .iter()
        .position(|it| !it.is_stateful && it.uses.iter().any(|used| members[*used].is_stateful))
    {
        members[at].is_stateful = true;
    }
    let is_stateful = members[fields.len()..].iter().map(|it| it.is_stateful).collect();
    Ok(Program { fields, initializer, bodies, is_stateful })
}

impl<'a> Lowerer<'a> {
    fn temporary(&mut self) -> Slot {
        self.slots += 1;
        Slot::Local(self.slots - 1)
    }

    fn declare(&mut self, name: &'a str, ty: Type) -> Slot {
        let slot = self.temporary();
        self.locals.push((name, ty, slot));
        slot
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = (self.locals.len(), self.can_break, self.can_continue, self.caught);
        let lowered = lower(self);
        self.locals.truncate(outer.0);
        (_, self.can_break, self.can_continue, self.caught) = outer;
        lowered
    }

    fn field(&mut self, name: &str) -> Option<(Slot, Type)> {
        let at = self.class.fields.iter().position(|it| it.variable.name == name)?;
        self.members[self.current].uses.push(at);
        Some((Slot::Field(at), self.class.fields[at].variable.ty.clone()?))
    }

    fn local(&self, name: &str) -> Option<(Slot, Type)> {
        self.locals.iter().rfind(|it| it.0 == name).map(|(_, ty, slot)| (*slot, ty.clone()))
    }

    fn first_value(&mut self, variable: &Variable) -> Lowered {
        match (&variable.ty, &variable.value) {
            (Some(ty), Some(value)) => self.expression_of(ty, value),
            (Some(ty), None) => {
                Ok(Typed { ty: ty.clone(), ..Typed::constant(Value::default_of(ty)) })
            }
            (None, Some(value)) => self.expression(value),
            (None, None) => Err(Fault::new(variable.line, "`var` needs a value")),
        }
    }
}
