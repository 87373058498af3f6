//! A run from its start: the global variables, and then the root's template.

use std::cell::{Cell, OnceCell};

use super::output::Output;
use super::{Local, Runner, Shared, failure, with_stack};
use crate::error::Result;
use crate::map::MapValue;
use crate::map::program::Global;
use crate::map::serialize::{Outline, Serializer};
use crate::tree::Tree;
use crate::xpath::tree::{Context, Holes, Scratch, Value};

/// Global variables, each evaluated when another first needs it.
pub(super) trait Unfinished {
    fn get(&self, number: u32) -> Result<Value<'_>>;
}

struct Globals<'g> {
    /// Whether each has been started on, and its value.
    cells: Vec<(Cell<bool>, OnceCell<Value<'g>>)>,
    given: &'g [Option<MapValue>],
    within: OnceCell<(&'g Runner<'g>, Context<'g>)>,
}

impl<'g> Globals<'g> {
    fn value(&self, number: usize) -> Result<Value<'g>> {
        let (is_started, cell) = &self.cells[number];
        if let Some(value) = cell.get() {
            return Ok(*value);
        }
        let (runner, cx) = self.within.get().expect("it is set before anything is evaluated");
        let Global { name, value, site, .. } = &runner.program.globals[number];
        let value = match self.given.get(number) {
            _ if is_started.replace(true) => {
                Err(failure(format!("the variable `{name}` is defined by means of itself")))
            }
            Some(Some(given)) => runner.import(given, cx),
            _ => with_stack(|| runner.without_rule(|| runner.define(value, cx))),
        };
        let value = value.map_err(|error| runner.blame(error, *site, cx.node))?;
        Ok(*cell.get_or_init(|| value))
    }
}

impl Unfinished for Globals<'_> {
    fn get(&self, number: u32) -> Result<Value<'_>> {
        self.value(number as usize)
    }
}

/// `given` has the values of parameters, by the number of the global.
pub(in crate::map) fn run(
    shared: &Shared<'_>,
    input: &Tree,
    given: &[Option<MapValue>],
    scratch: &Scratch,
    serializer: Serializer<'_>,
) -> Result<Outline> {
    let (program, local) = (shared.program, &Local::default());
    let holes = shared.skeleton.map(|skeleton| skeleton.access(&local.is_speculative));
    let holes = holes.as_ref().map(|holes| holes as &dyn Holes);
    scratch.with_arena(|arena| {
        let cells = program.globals.iter().map(|_| Default::default()).collect();
        let unfinished = Globals { cells, given, within: OnceCell::new() };
        let first = Runner { program, shared, local, globals: &[], unfinished: Some(&unfinished) };
        let machine = first.machine(scratch, holes);
        unfinished.within.get_or_init(|| (&first, Context::new(input.node(0), arena, &machine)));
        // Also those that nothing reads, since they may call stateful functions.
        let globals = (0..program.globals.len()).map(|number| unfinished.value(number));
        let globals = &globals.collect::<Result<Vec<_>>>()?;

        let runner = Runner { globals, unfinished: None, ..first };
        let (machine, mut out) = (runner.machine(scratch, holes), Output::Document(serializer));
        (runner.apply(0, &[], None, &Context::new(input.node(0), arena, &machine), &mut out))
            .map_err(|error| runner.blame(error, Default::default(), input.node(0)))?;
        out.finish()
    })
}
