//! What a document type declaration says that a reader which does not validate must act on:
//! entities, attribute defaults and attribute types. Nothing external is ever opened.

mod attributes;
mod elements;
mod entities;
mod subset;

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

pub(super) use attributes::normalise;
pub(super) use subset::read_doctype;

use crate::error::{Error, Result, shown};
use crate::limits::Limits;

/// Offsets from here on are of [`Dtd::text`], not of the input.
pub(crate) const ENTITY_TEXT: u64 = 1 << 62;

/// A document's type declaration.
#[derive(Debug, Default)]
pub struct Dtd {
    name: String,
    notations: Vec<Notation>,
    /// The target and data of each processing instruction in it.
    pub(super) instructions: Vec<(Vec<u8>, Vec<u8>)>,
    /// The declaration as it is written, and what the XML declaration said of `standalone`.
    pub(super) source: Box<[u8]>,
    pub(super) is_standalone: bool,
    /// The replacement texts of all the general entities.
    pub(super) text: Vec<u8>,
    entities: HashMap<Box<[u8]>, Entity>,
    rules: HashMap<Box<[u8]>, attributes::Rules>,
    /// A bit for the length, modulo 64, of each name in `rules`.
    pub(super) ruled_lengths: u64,
    /// How many bytes reading it took from entities.
    pub(super) expanded: u64,
    /// Whether it has parts in other files, which may be why an entity is unknown.
    is_incomplete: bool,
    /// Whether it refers to any parameter entity.
    has_parameters: bool,
}

/// A notation that a [`Dtd`] declares.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notation {
    /// Its name.
    pub name: String,
    /// Its public identifier, normalised.
    pub public_id: Option<String>,
    /// Its system identifier.
    pub system_id: Option<String>,
}

#[derive(Debug, Clone)]
enum Entity {
    /// A range of [`Dtd::text`].
    Internal(Range<usize>),
    External,
    /// Its system identifier.
    Unparsed(String),
}

impl PartialEq for Dtd {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.source == other.source && self.is_standalone == other.is_standalone
    }
}

impl Dtd {
    /// The name that it gives the root element.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its notations, in the order declared.
    pub fn notations(&self) -> &[Notation] {
        &self.notations
    }

    /// The system identifier of an unparsed entity.
    #[cfg_attr(not(feature = "map"), allow(dead_code))]
    pub(crate) fn unparsed_entity(&self, name: &str) -> Option<&str> {
        let Entity::Unparsed(system_id) = self.entities.get(name.as_bytes())? else { return None };
        Some(system_id)
    }

    /// Whether any markup could mean something else without it.
    pub(crate) fn changes_meaning(&self) -> bool {
        !self.entities.is_empty() || self.changes_attributes()
    }

    pub(crate) fn changes_attributes(&self) -> bool {
        !self.rules.is_empty()
    }

    /// The bytes at offsets from [`ENTITY_TEXT`] on.
    pub(crate) fn text_at(&self, range: Range<u64>) -> &[u8] {
        &self.text[(range.start - ENTITY_TEXT) as usize..(range.end - ENTITY_TEXT) as usize]
    }

    /// Whether `name` is known to be undeclared, and the specification calls that merely invalid.
    pub(super) fn excuses(&self, name: &[u8]) -> bool {
        self.has_parameters
            && !self.is_incomplete
            && !self.is_standalone
            && !self.entities.contains_key(name)
    }

    /// The replacement text of the entity `name`, which is referred to at `offset`.
    pub(super) fn entity(dtd: Option<&Self>, name: &[u8], offset: u64) -> Result<Range<usize>> {
        let fail = |cause: &str| {
            Error::malformed(offset, format!("the entity `&{};` {cause}", shown(name)))
        };
        match dtd.and_then(|dtd| dtd.entities.get(name)) {
            Some(Entity::Internal(range)) => Ok(range.clone()),
            Some(Entity::External) => Err(fail("is in another file, and nothing that a document names is opened")),
            Some(Entity::Unparsed(_)) => Err(fail("is unparsed data, which cannot be referred to")),
            None if dtd.is_some_and(|dtd| dtd.is_incomplete) => Err(fail("is not declared")
                .with_help("the DTD has parts in other files, which are never opened; supply them, in one file, with --dtd FILE")),
            None => Err(fail("is not declared").with_help(
                "XML itself knows only &amp; &lt; &gt; &quot; &apos; and numbers such as &#160;; --dtd FILE supplies more",
            )),
        }
    }
}

/// An external subset that the caller has supplied.
#[derive(Debug)]
pub(crate) struct ExternalSubset {
    name: String,
    text: Vec<u8>,
    /// What it means in a document that has no DOCTYPE.
    pub(super) alone: Arc<Dtd>,
}

impl ExternalSubset {
    /// An error's offset counts into `text`.
    pub fn new(name: &str, text: &[u8], limits: &Limits) -> Result<Self> {
        if let Some((_, fault)) = super::chars::first_fault(text, 0) {
            return Err(fault);
        }
        let alone = Arc::new(subset::read_alone(text, limits)?);
        Ok(Self { name: name.to_owned(), text: text.to_owned(), alone })
    }
}

/// The entities that are being expanded, and how much all of them have come to.
#[derive(Default)]
pub(super) struct Expansion {
    pub bytes: u64,
    /// The addresses of their texts, outermost first.
    open: Vec<usize>,
}

impl Expansion {
    /// Entities inside entities are followed by recursion, so they need a bound of their own.
    const DEEPEST: usize = 64;

    pub fn reset(&mut self) {
        self.bytes = 0;
        self.open.clear();
    }

    /// Counts `bytes` that are not in the input, of which `read` have been read.
    pub fn add(&mut self, bytes: usize, read: u64, limits: &Limits) -> Result<()> {
        self.bytes += bytes as u64;
        if limits.allows_expansion(self.bytes, read) {
            Ok(())
        } else {
            Err(limits.too_expanded(read))
        }
    }

    /// Starts on the text of the entity `name`, which must end with [`Self::leave`].
    pub fn enter(&mut self, name: &[u8], text: &[u8], read: u64, limits: &Limits) -> Result<()> {
        // An empty text shares its address with the next, and refers to nothing.
        if !text.is_empty() && self.open.contains(&text.as_ptr().addr()) {
            return Err(Error::malformed(
                read,
                format!("the entity `{}` refers to itself", shown(name)),
            ));
        }
        if self.open.len() == Self::DEEPEST {
            let message = format!("entities are nested deeper than the limit of {}", Self::DEEPEST);
            return Err(Error::new(crate::error::ErrorKind::Limit, message).at(read));
        }
        self.open.push(text.as_ptr().addr());
        self.add(text.len(), read, limits)
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }
}

/// Turns a fault in an entity's text into one of the reference at `offset`.
#[cold]
pub(super) fn within(halt: super::lexer::Halt, name: &[u8], offset: u64) -> Error {
    let error = match halt {
        super::lexer::Halt::Starved => Error::malformed(offset, "markup is left unfinished"),
        super::lexer::Halt::Failed(error) => error.at(offset),
    };
    // The innermost entity is the one to mend.
    if error.kind() != crate::error::ErrorKind::Malformed
        || error.message().starts_with("in the entity")
    {
        return error;
    }
    error.with_context(format_args!("in the entity `{}`", shown(name)))
}
