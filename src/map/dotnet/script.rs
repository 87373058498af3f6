//! A compiled script, as a stylesheet sees it.

use std::fmt;
use std::sync::Arc;

use super::heap::Heap;
use super::lower::{self, Program};
use super::run::{Outcome, Patterns, Run, Thrown};
use super::syntax::{Parameter, Signature};
use super::types::Type;
use super::value::Value;
use super::{World, boundary, parse};

/// The stack for the deepest nesting that the parser allows, in a build without optimization.
const COMPILER_STACK: usize = 32 << 20;

/// Why a script was refused, or why a call failed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    /// The line of the source, from 1.
    pub line: u32,
    pub message: String,
}

impl Fault {
    pub(super) fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

/// An XPath value on its way into or out of a script.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scalar {
    Text(String),
    Number(f64),
    Boolean(bool),
}

/// The C# type of a native method's parameter or result. `Int` travels as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    String,
    Int,
    Bool,
}

pub(crate) type NativeFunction =
    Arc<dyn Fn(&[Scalar], &World) -> Result<Scalar, String> + Send + Sync>;

/// A method in Rust that scripts may call. A definition with its signature is passed over.
#[derive(Clone)]
pub(crate) struct Native {
    pub name: String,
    pub parameters: Vec<Kind>,
    /// Whether the last parameter may be repeated.
    pub is_variadic: bool,
    pub result: Kind,
    pub function: NativeFunction,
}

impl Native {
    /// Its signature for a call with `count` arguments, as far as it can take that many.
    pub(super) fn signature(&self, count: usize) -> Signature {
        let ty = |kind: &Kind| {
            Type::plain(match kind {
                Kind::String => "string",
                Kind::Int => "int",
                Kind::Bool => "bool",
            })
        };
        let repeats =
            if self.is_variadic { count.saturating_sub(self.parameters.len()) } else { 0 };
        let kinds =
            self.parameters.iter().chain(self.parameters.last().into_iter().cycle().take(repeats));
        let parameters =
            kinds.map(|kind| Parameter { ty: ty(kind), is_reference: false }).collect();
        Signature { parameters, is_variadic: false, result: ty(&self.result) }
    }
}

/// A method that a stylesheet can call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Method {
    index: usize,
    /// Whether it, or a method that it calls, touches a field that can change, or makes a GUID.
    pub is_stateful: bool,
}

/// The members of one `msxsl:script` class. Threads share it.
pub(crate) struct Script {
    program: Program,
    /// Each method's name, line and signature.
    methods: Vec<(String, u32, Signature)>,
}

/// The fields of a script during one run of a map.
pub(crate) struct State {
    world: World,
    stack: Vec<Value>,
    patterns: Patterns,
    heap: Heap,
    is_initialized: bool,
}

impl Script {
    /// Checks every member of the source, whether or not a stylesheet calls it.
    pub fn compile(source: &str, natives: &[Native]) -> Result<Self, Fault> {
        stacker::grow(COMPILER_STACK, || {
            let class = parse::class(source, natives)?;
            let program = lower::program(&class, natives)?;
            let methods = class.methods.into_iter().map(|it| (it.name, it.line, it.signature));
            Ok(Self { program, methods: methods.collect() })
        })
    }

    /// The first method of the source with this name and this many parameters, among those whose
    /// types a stylesheet can pass and receive. Natives are not among them.
    pub fn method(&self, name: &str, arity: usize) -> Option<Method> {
        let index = self.methods.iter().position(|(own, _, signature)| {
            own == name
                && signature.parameters.len() == arity
                && boundary::crosses(&signature.result)
                && signature
                    .parameters
                    .iter()
                    .all(|it| !it.is_reference && it.ty.name != "char" && boundary::crosses(&it.ty))
        })?;
        Some(Method { index, is_stateful: self.program.is_stateful[index] })
    }

    /// The state for a run. Its fields get their first values on the first call.
    pub fn state(&self, world: World) -> State {
        State {
            world,
            stack: self.program.fields.clone(),
            patterns: Patterns::default(),
            heap: Heap::default(),
            is_initialized: false,
        }
    }

    /// Calls a method of this script. `null` and `void` come back as empty text.
    pub fn call(
        &self,
        method: Method,
        state: &mut State,
        arguments: &[Scalar],
    ) -> Result<Scalar, Fault> {
        self.run(method.index, state, arguments).map_err(|thrown| {
            let Thrown { exception, message, line } = *thrown;
            let line = if line == 0 { self.methods[method.index].1 } else { line };
            Fault::new(
                line,
                if exception.is_null() {
                    message
                } else {
                    format!("{}: {message}", exception.ty())
                },
            )
        })
    }

    fn run(&self, index: usize, state: &mut State, arguments: &[Scalar]) -> Outcome<Scalar> {
        let (State { world, stack, patterns, heap, is_initialized }, program) =
            (state, &self.program);
        let base = program.fields.len();
        stack.truncate(base);
        let mut run =
            Run { bodies: &program.bodies, world, patterns, heap, stack, base, steps: 0, depth: 0 };
        if !*is_initialized {
            run.enter(&program.initializer, base)?;
            *is_initialized = true;
        }
        for (argument, parameter) in arguments.iter().zip(&self.methods[index].2.parameters) {
            let value = boundary::to_value(argument, &parameter.ty, run.world)?;
            run.heap.steps += value.units().len() / 16;
            run.stack.push(value);
        }
        boundary::to_scalar(&run.enter(&program.bodies[index], base)?, world)
    }
}
