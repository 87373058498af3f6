//! What lowered code runs on: the stack, exceptions and the limits.

use std::collections::HashMap;
use std::sync::Arc;

use super::World;
use super::heap::Heap;
use super::library::Pattern;
use super::types::Type;
use super::value::Value;

/// Turns of loops and calls in one call from a stylesheet. Work on 16 characters or elements is a step too.
pub(super) const MOST_STEPS: usize = 50_000_000;
/// What making an object counts as, so that the steps tell when to measure memory.
pub(super) const OBJECT_STEPS: usize = 8;
/// What formatting, parsing or catching counts as, so that a loop of them ends as soon as another.
pub(super) const SLOW_STEPS: usize = 32;
const DEEPEST_CALL: usize = 1_000;
/// UTF-16 units in a string.
const LONGEST_TEXT: usize = 1 << 25;
/// What all the values of a run may hold.
const MOST_BYTES: usize = 256 << 20;

/// An exception on its way up.
pub(super) struct Thrown {
    /// `null` for what a script must not catch, such as a limit.
    pub exception: Value,
    pub message: String,
    /// 0 until the code around the thrower fills it in.
    pub line: u32,
}

pub(super) type Outcome<T = Value> = Result<T, Box<Thrown>>;

#[cold]
pub(super) fn throw<T>(name: &'static str, message: impl Into<String>) -> Outcome<T> {
    let message = message.into();
    let exception = Value::sequence(&Type::plain(name), vec![message.as_str().into(), Value::Null]);
    Err(Box::new(Thrown { exception, message, line: 0 }))
}

/// Ends the call whatever the script catches.
#[cold]
pub(super) fn stop<T>(message: String) -> Outcome<T> {
    Err(Box::new(Thrown { exception: Value::Null, message, line: 0 }))
}

pub(super) fn null_reference<T>() -> Outcome<T> {
    throw("NullReferenceException", "Object reference not set to an instance of an object.")
}

pub(super) fn at<T>(line: u32, outcome: Outcome<T>) -> Outcome<T> {
    outcome.map_err(|mut thrown| {
        if thrown.line == 0 {
            thrown.line = line;
        }
        thrown
    })
}

pub(super) fn check_size(size: usize) -> Outcome<()> {
    match size <= LONGEST_TEXT {
        true => Ok(()),
        false => stop(format!("a string grew beyond the limit of {LONGEST_TEXT} characters")),
    }
}

/// Stops a collection that is too large by itself, without waiting for the heap to be measured.
pub(super) fn check_count(count: usize) -> Outcome<()> {
    check_bytes(count.saturating_mul(size_of::<Value>()))
}

pub(super) fn check_bytes(bytes: usize) -> Outcome<()> {
    match bytes <= MOST_BYTES {
        true => Ok(()),
        false => {
            stop(format!("the script's memory went beyond the limit of {} MiB", MOST_BYTES >> 20))
        }
    }
}

/// How a statement ended.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

pub(super) type Code<T = Value> = Arc<dyn Fn(&mut Run) -> Outcome<T> + Send + Sync>;

pub(super) fn code<T>(f: impl Fn(&mut Run) -> Outcome<T> + Send + Sync + 'static) -> Code<T> {
    Arc::new(f)
}

pub(super) struct Body {
    pub code: Code<Flow>,
    pub slots: usize,
    pub is_void: bool,
}

/// Compiled regular expressions by their text and options.
pub(super) type Patterns = HashMap<(Arc<[u16]>, i64), Arc<Pattern>>;

pub(super) struct Run<'a> {
    pub bodies: &'a [Body],
    pub world: &'a World,
    pub patterns: &'a mut Patterns,
    pub heap: &'a mut Heap,
    /// The fields, then the variables of each method under way.
    pub stack: &'a mut Vec<Value>,
    /// Where the current method's variables begin.
    pub base: usize,
    pub steps: usize,
    pub depth: usize,
}

impl Run<'_> {
    pub fn step(&mut self, steps: usize) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps);
        self.heap.steps = self.heap.steps.saturating_add(steps);
        match self.steps <= MOST_STEPS {
            true => Ok(()),
            false => stop(format!("the call went beyond the limit of {MOST_STEPS} steps")),
        }
    }

    /// Accounts for making or searching a string or a collection of this size.
    pub fn work(&mut self, size: usize) -> Outcome<()> {
        check_size(size)?;
        self.step(1 + size / 16)
    }

    /// Accounts for the result of whatever may have taken memory. No object may be locked.
    #[inline]
    pub fn made(&mut self, value: Value) -> Outcome {
        self.heap.note(&value);
        if self.heap.is_due() {
            check_bytes(self.heap.measure(self.stack))?;
        }
        Ok(value)
    }

    /// Runs a body whose arguments lie on the stack from `base`.
    pub fn enter(&mut self, body: &Body, base: usize) -> Outcome {
        self.step(1)?;
        if self.depth == DEEPEST_CALL {
            return stop(format!("calls went deeper than the limit of {DEEPEST_CALL}"));
        }
        self.stack.resize(base + body.slots, Value::Null);
        let outer = std::mem::replace(&mut self.base, base);
        self.depth += 1;
        let flow = stacker::maybe_grow(512 << 10, 4 << 20, || (body.code)(self));
        self.depth -= 1;
        self.base = outer;
        self.stack.truncate(base);
        match flow? {
            Flow::Return(value) => Ok(value),
            _ if body.is_void => Ok(Value::Null),
            _ => stop("a method ended without returning a value".into()),
        }
    }
}
