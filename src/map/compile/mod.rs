//! A stylesheet's files to a program.

mod biztalk;
mod declarations;
mod expressions;
mod instructions;
mod later;
mod modules;
mod results;
mod source;
mod tallies;

use elsa::FrozenVec;
use hashbrown::{HashMap, HashSet};

pub(super) use expressions::{expand, is_function};
pub(super) use instructions::INSTRUCTIONS;
pub(super) use results::{resolve_attribute, resolve_element};

use super::biztalk::hide_passwords;
use super::program::{Expanded, Focus, Program, Site};
use crate::error::{Error, Result};
use crate::input::{Input, locate_in};
use crate::tree::Scope;
use source::Source;

pub(super) fn compile(
    input: Input<'_>,
    frozen: &super::Frozen,
    mut program: Program,
) -> Result<Program> {
    let trees = FrozenVec::new();
    let declarations =
        modules::load(input, frozen, &trees, &mut program).map_err(Error::of_configuration)?;
    let mut compiler = Compiler { program, ..Compiler::default() };
    compiler.scripts(&declarations).map_err(Error::of_configuration)?;
    compiler.declarations(&declarations).map_err(Error::of_configuration)?;
    compiler.program.is_stateful |= !compiler.open_tallies.is_empty();
    Ok(compiler.program)
}

#[derive(Default)]
struct Compiler {
    program: Program,
    globals: HashMap<Expanded, u32>,
    templates: HashMap<Expanded, u32>,
    attribute_sets: HashMap<Expanded, u32>,
    modes: HashMap<Expanded, u32>,
    parameters: HashMap<Expanded, u32>,
    /// From a namespace of the stylesheet to the result's prefix and namespace.
    aliases: HashMap<String, (String, String)>,
    /// Literal elements with the same namespaces share a scope, which the serializer notices.
    scopes: HashMap<Vec<(String, String)>, Scope>,
    /// The local variables in scope, innermost last, and how many there have been.
    locals: Vec<(Expanded, u32)>,
    local_count: u32,
    /// The local variables that are constant strings, and the calls of `StringConcat`.
    constants: HashMap<u32, String>,
    concatenations: HashSet<u32>,
    read_locals: HashSet<u32>,
    open_tallies: Vec<tallies::TallyCall>,
    focus: Focus,
    /// How many of the enclosing tests ask what the processor can do.
    guards: u32,
}

impl Program {
    /// Places an error at the element or attribute that it is about, unless it has a place.
    fn locate(&self, error: Error, source: Source<'_>) -> Error {
        self.locate_at(error, source.site())
    }

    fn locate_at(&self, error: Error, site: Site) -> Error {
        let file = &self.files[site.file as usize];
        match error.place() {
            Some(_) => error,
            None => {
                let offset = error.offset().unwrap_or(site.offset.into());
                let error = error.with_kind(crate::error::ErrorKind::Malformed).at(offset);
                hide_passwords(locate_in(&file.text, &file.name, error), &file.text)
            }
        }
    }
}
