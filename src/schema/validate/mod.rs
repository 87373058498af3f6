//! Validates a stream of events, on any number of threads.
//!
//! The work has two halves, as splitting has. The [`Validator`] knows only the open elements, so
//! stretches of a document can be validated apart. It writes [`Notes`]. The [`Auditor`] reads those
//! in order, and settles what depends on the past: IDs, identity constraints and large counts.

mod attributes;
mod audit;
mod automaton;
mod elements;
mod identity;
mod matching;
mod namesakes;
mod notes;
mod records;
mod values;
mod wording;

use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::HashMap;

pub(crate) use audit::Auditor;
pub(crate) use notes::{Fault, Notes};

use super::model::{ElementId, FileId, Model, TypeId, UriId};
use super::simple::{self, LongValue};
use crate::limits::Limits;
use crate::scan::{BindingId, Namespaces, checked_text, offset_of};
use automaton::Automaton;

/// Stands for no declaration.
const UNDECLARED: ElementId = ElementId::MAX;

/// What is worked out of a model when it is first needed.
pub(crate) struct Tables {
    /// By type.
    automata: Box<[OnceLock<Automaton>]>,
    /// By file: those that it leads to, and how remote each is.
    reaches: Box<[OnceLock<HashMap<FileId, usize>>]>,
    /// Keys are compared by their hashes, which must not be foreseeable.
    seed: u64,
}

impl Tables {
    pub fn new(model: &Model) -> Self {
        let automata = model.types.iter().map(|_| OnceLock::new()).collect();
        let reaches = model.files.iter().map(|_| OnceLock::new()).collect();
        Self { automata, reaches, seed: std::hash::RandomState::new().hash_one(0) }
    }
}

/// What to validate by.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub model: &'a Model,
    pub tables: &'a Tables,
    pub limits: &'a Limits,
}

/// What an open element may hold.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Holds {
    Elements,
    Mixed,
    /// Text, which is kept, since it has a type or a fixed value, or is part of a key.
    Value,
    AnyText,
    Nothing,
    Nil,
    /// Anything: it is not validated, and is open only because there may be records in it.
    Skipped,
}

#[derive(Clone, Copy, PartialEq)]
struct Frame {
    element: ElementId,
    /// With no declaration: which of the state's names is its own.
    undeclared: u32,
    of_type: TypeId,
    /// How far its children have come in the type's automaton, and where its part of `ways` starts.
    position: u32,
    ways: u32,
    holds: Holds,
    /// Whether a fault in its text has been noted. One is enough.
    has_bad_text: bool,
    part: Part,
}

/// What an element is to a run that splits.
#[derive(Clone, Copy, Default, PartialEq)]
struct Part {
    may_be_record: bool,
    /// Whether it has IDs of its own, as a root element has.
    is_document: bool,
}

/// All that the validator remembers between stretches. Between records it depends only on which
/// elements are open and how far their content has come.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    frames: Vec<Frame>,
    /// For the elements whose position is not a single number.
    ways: Vec<u32>,
    /// The names of the open elements that have no declaration.
    undeclared: Vec<(Option<UriId>, Box<str>)>,
    /// The offset of the open element whose value is being kept, and its text so far.
    value_at: Option<u64>,
    value: String,
    identity: identity::State,
}

impl State {
    /// Prepares for another document, keeping the memory.
    pub fn reset(&mut self) {
        self.frames.clear();
        self.ways.clear();
        self.undeclared.clear();
        self.value.clear();
        self.value_at = None;
        self.identity.reset();
    }

    /// The offsets behind the scanner that an error may yet point at.
    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.value_at.into_iter().chain(self.identity.blamable())
    }
}

/// Memory that carries no meaning from one element to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    simple: simple::Scratch,
    /// The rest of a value that has outgrown `State::value`.
    long: Option<Box<LongValue>>,
    /// The namespace of each binding that has been met, in this generation of them.
    uris: Vec<Option<Option<UriId>>>,
    generation: Option<u64>,
    attribute: Vec<u8>,
    keys: [Vec<u8>; 2],
    next_ways: Vec<u32>,
}

pub(crate) struct Validator<'a> {
    rules: Rules<'a>,
    state: &'a mut State,
    scratch: &'a mut Scratch,
    notes: &'a mut Notes,
    /// The positions that the last recovery went forward from and to.
    leap: Option<(u32, u32)>,
}

impl<'a> Validator<'a> {
    /// Starts a stretch.
    pub fn resume(
        rules: Rules<'a>,
        state: &'a mut State,
        scratch: &'a mut Scratch,
        notes: &'a mut Notes,
    ) -> Self {
        scratch.generation = None;
        scratch.long.take_if(|_| state.value_at.is_none());
        Self { rules, state, scratch, notes, leap: None }
    }

    #[inline(always)]
    fn automaton(&self, of_type: TypeId) -> &'a Automaton {
        let Rules { model, tables, .. } = self.rules;
        tables.automata[of_type as usize].get_or_init(|| Automaton::new(model, of_type))
    }

    /// `None` is a namespace that no schema mentions.
    #[inline(always)]
    fn uri(&mut self, namespaces: &Namespaces, binding: BindingId) -> Option<UriId> {
        match self.scratch.uris.get(binding as usize) {
            Some(Some(known)) if self.scratch.generation == Some(namespaces.generation()) => *known,
            _ => self.look_up_uri(namespaces, binding),
        }
    }

    #[inline(never)]
    fn look_up_uri(&mut self, namespaces: &Namespaces, binding: BindingId) -> Option<UriId> {
        let Scratch { uris, generation, .. } = &mut *self.scratch;
        if generation.replace(namespaces.generation()) != Some(namespaces.generation()) {
            uris.clear();
        }
        let uri = self.rules.model.uri_ids.get(checked_text(namespaces.uri(binding))).copied();
        // Only the first few, so that emptying the list stays cheap.
        if binding < 256 {
            uris.resize(uris.len().max(binding as usize + 1), None);
            uris[binding as usize] = Some(uri);
        }
        uri
    }

    /// The names of the open elements, outermost first.
    fn open_names(&self) -> impl DoubleEndedIterator<Item = (Option<UriId>, &str)> {
        identity::open_names(self.rules.model, &self.state.frames, &self.state.undeclared)
    }

    fn own_name(&self) -> &str {
        self.open_names().next_back().map_or("", |(_, local)| local)
    }

    /// The path of the innermost open element.
    fn path(&self) -> String {
        self.open_names().flat_map(|(_, local)| ["/", local]).collect()
    }

    /// Notes a fault of the innermost open element, or of the child or attribute called `step`.
    #[cold]
    fn fault(&mut self, offset: u64, step: Option<&str>, found: String, expected: String) {
        if !self.notes.wants_fault_at(offset) {
            return;
        }
        let path = step.into_iter().fold(self.path(), |path, step| format!("{path}/{step}"));
        self.notes.fault(Fault::new(offset, path, found, expected));
    }

    /// Notes, once, that the innermost open element has text or children that it must not have.
    #[cold]
    fn stray_text(&mut self, text: &[u8], order: u64, expected: String) {
        let frame = self.state.frames.last_mut().expect("an element is open");
        if !std::mem::replace(&mut frame.has_bad_text, true) {
            // How much of the text has come depends on where the input was cut, so none is shown.
            let blanks = text.len() - text.trim_ascii_start().len();
            let (found, blanks) =
                if frame.holds == Holds::Elements { ("text", blanks) } else { ("content", 0) };
            self.fault(offset_of(order) + blanks as u64, None, found.into(), expected);
        }
    }
}

/// What the prefix of a QName in the document stands for.
fn bound<'n>(namespaces: &'n Namespaces, prefix: &str) -> Option<&'n str> {
    namespaces.find(prefix.as_bytes()).map(|binding| checked_text(namespaces.uri(binding)))
}
