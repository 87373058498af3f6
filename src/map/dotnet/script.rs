//! A compiled script, as a stylesheet sees it.

use std::fmt;
use std::sync::Arc;

use super::World;

/// Why a script was refused, or why a call failed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    /// The line of the source, from 1.
    pub line: u32,
    pub message: String,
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

/// The C# type of a native method's parameter or result. `Int` and `Double` travel as numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    String,
    Int,
    Double,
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

/// A method that a stylesheet can call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Method {
    index: usize,
    /// Whether it, or a method that it calls, touches a field that can change, or makes a GUID.
    pub is_stateful: bool,
}

/// The members of one `msxsl:script` class. Threads share it.
pub(crate) struct Script {}

/// The fields of a script during one run of a map.
pub(crate) struct State {}

impl Script {
    pub fn compile(_source: &str, _natives: &[Native]) -> Result<Self, Fault> {
        Err(Fault { line: 1, message: "inline C# is not supported".into() })
    }

    /// The first method of the source with this name and this many parameters. Natives are not
    /// among them.
    pub fn method(&self, _name: &str, _arity: usize) -> Option<Method> {
        None
    }

    /// The state for a run. Its fields get their first values on the first call.
    pub fn state(&self, _world: World) -> State {
        State {}
    }

    /// Calls a method. `null` and `void` come back as empty text.
    pub fn call(
        &self,
        method: Method,
        _state: &mut State,
        _arguments: &[Scalar],
    ) -> Result<Scalar, Fault> {
        Err(Fault { line: 1, message: format!("no method {}", method.index) })
    }
}
