//! Simple types: the datatypes and facets of XML Schema 1.0, Part 2.

mod built_in;
mod explain;
mod facets;
mod lexical;
mod long;
pub(super) mod pattern;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use facets::Facet;
pub(super) use facets::{Bound, Facets};
pub(super) use lexical::{Lexical, WhiteSpace};
pub(crate) use long::LongValue;
use value::Value;

use crate::error::{Error, Result};

/// From a prefix, which may be empty, to its namespace.
pub(crate) type Prefixes<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Scratch {
    key: Vec<u8>,
    caches: pattern::Caches,
}

/// Why a value is not valid.
#[derive(Debug)]
pub(crate) struct Invalid {
    /// Completes `"12x" is not …`.
    pub expected: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IdKind {
    Id,
    Reference,
}

/// A simple type, with its facets as they are in effect.
#[derive(Clone)]
pub(crate) struct SimpleType {
    pub(super) variety: Variety,
    pub(super) white_space: WhiteSpace,
    pub(super) facets: Facets,
    built_in_name: &'static str,
    /// Of an atomic type.
    pub(super) id_kind: Option<IdKind>,
    has_ids: bool,
    takes_anything: bool,
}

#[derive(Clone)]
pub(super) enum Variety {
    Atomic(Lexical),
    List(Arc<SimpleType>),
    Union(Arc<[Arc<SimpleType>]>),
}

/// Which rule a value breaks. It is cheap, since a union expects its members to fail.
#[derive(Debug, Clone, Copy)]
enum Fault {
    Spelling,
    Length(u64),
    /// These two are indexes into the facets.
    Pattern(usize),
    Bound(usize),
    Digits,
    Enumeration,
    /// The index of a list's item.
    Item(usize),
}

impl SimpleType {
    fn new(variety: Variety, white_space: WhiteSpace) -> Self {
        let has_ids = match &variety {
            Variety::Atomic(_) => false,
            Variety::List(item) => item.has_ids,
            Variety::Union(members) => members.iter().any(|member| member.has_ids),
        };
        Self {
            takes_anything: matches!(variety, Variety::Atomic(Lexical::String)),
            variety,
            white_space,
            facets: Facets::default(),
            built_in_name: "anySimpleType",
            id_kind: None,
            has_ids,
        }
    }

    pub fn list(item: &Arc<Self>) -> Result<Arc<Self>> {
        if item.contains(&|part| matches!(part.variety, Variety::List(_))) {
            return Err(Error::usage("the items of a list cannot be lists"));
        }
        Ok(Arc::new(Self::new(Variety::List(item.clone()), WhiteSpace::Collapse)))
    }

    pub fn union(members: &[Arc<Self>]) -> Arc<Self> {
        Arc::new(Self::new(Variety::Union(members.into()), WhiteSpace::Preserve))
    }

    /// Whether it, its item or one of its members is such a type.
    pub(super) fn contains(&self, is_such: &dyn Fn(&Self) -> bool) -> bool {
        is_such(self)
            || match &self.variety {
                Variety::Atomic(_) => false,
                Variety::List(item) => item.contains(is_such),
                Variety::Union(members) => members.iter().any(|member| member.contains(is_such)),
            }
    }

    /// Whether its values can hold qualified names.
    pub(super) fn has_prefixes(&self) -> bool {
        self.contains(&|part| {
            matches!(part.variety, Variety::Atomic(Lexical::QName | Lexical::Notation))
        })
    }

    #[inline]
    pub fn takes_anything(&self) -> bool {
        self.takes_anything
    }

    /// Whether its values can be, or hold, IDs or references to them.
    #[inline]
    pub fn has_ids(&self) -> bool {
        self.has_ids
    }

    /// The nearest built-in ancestor.
    pub fn built_in_name(&self) -> &'static str {
        self.built_in_name
    }

    /// Checks `text`, whose white space is still as it was in the document.
    #[inline]
    pub fn check(
        &self,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Box<Invalid>> {
        if self.takes_anything {
            return Ok(());
        }
        (self.judge(text, prefixes, scratch))
            .map_err(|fault| self.explain(fault, text, prefixes, scratch))
    }

    /// Checks `text`, and appends bytes that are equal exactly for equal values, of any types.
    /// No such key is the start of another, so several can be joined.
    pub fn write_key(
        &self,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Invalid>> {
        self.check(text, prefixes, scratch)?;
        self.key(text, prefixes, scratch, out);
        Ok(())
    }

    /// Calls `each` with the IDs and the references in a valid value.
    pub fn each_id(
        &self,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
        each: &mut dyn FnMut(IdKind, &str),
    ) {
        match &self.variety {
            _ if !self.has_ids => {}
            Variety::Atomic(_) => {
                self.id_kind.into_iter().for_each(|kind| each(kind, text.trim_ascii()));
            }
            Variety::List(item) => {
                (text.split_ascii_whitespace())
                    .for_each(|text| item.each_id(text, prefixes, scratch, each));
            }
            Variety::Union(_) => {
                if let Some(member) = self.member(text, prefixes, scratch) {
                    member.each_id(text, prefixes, scratch, each);
                }
            }
        }
    }

    fn judge(
        &self,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        let Variety::Atomic(lexical) = self.variety else {
            return self.judge_compound(text, prefixes, scratch);
        };
        match lexical {
            Lexical::String if self.white_space == WhiteSpace::Preserve => {
                self.judge_string(text, scratch)
            }
            Lexical::String => self.judge_string(&self.white_space.apply(text), scratch),
            Lexical::Decimal | Lexical::Integer => {
                let text = text.trim_ascii();
                self.facets.check_decimal(&lexical.decimal(text).ok_or(Fault::Spelling)?)?;
                self.judge_listed(text, prefixes, scratch)
            }
            Lexical::Moment(parts) if self.facets.bounds.is_empty() => {
                let text = text.trim_ascii();
                value::moment(text, parts).ok_or(Fault::Spelling)?;
                self.judge_listed(text, prefixes, scratch)
            }
            _ => self.judge_atom(lexical, text, prefixes, scratch),
        }
    }

    #[inline(always)]
    fn judge_string(&self, text: &str, scratch: &mut Scratch) -> Result<(), Fault> {
        if self.facets.enumeration.as_ref().is_some_and(|known| !known.has(text.as_bytes())) {
            return Err(Fault::Enumeration);
        }
        self.facets.check_characters(text)?;
        self.facets.check_patterns(text, scratch)
    }

    #[inline(never)]
    fn judge_atom(
        &self,
        lexical: Lexical,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        let text = if lexical.takes_spaces() && !self.facets.patterns.is_empty()
            || lexical == Lexical::Uri
        {
            self.white_space.apply(text)
        } else {
            Cow::Borrowed(text.trim_ascii())
        };
        match lexical.parse(&text, prefixes).ok_or(Fault::Spelling)? {
            Value::Text(text) => return self.judge_string(text, scratch),
            Value::Binary(_, length) => self.facets.check_length(length)?,
            value => self.facets.check_bounds(|bound| bound.compare(&value))?,
        }
        self.judge_listed(&text, prefixes, scratch)
    }

    #[inline(never)]
    fn judge_compound(
        &self,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        let white_space = if let Variety::List(item) = &self.variety {
            let mut length = 0;
            for text in text.split_ascii_whitespace() {
                item.judge(text, prefixes, scratch).map_err(|_| Fault::Item(length))?;
                length += 1;
            }
            self.facets.check_length(length as u64)?;
            self.white_space
        } else {
            self.member(text, prefixes, scratch).ok_or(Fault::Spelling)?.white_space
        };
        if self.facets.patterns.is_empty() {
            return self.judge_listed(text, prefixes, scratch);
        }
        self.judge_listed(&white_space.apply(text), prefixes, scratch)
    }

    /// Checks the patterns and the enumeration.
    #[inline(always)]
    fn judge_listed(
        &self,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), Fault> {
        if let Some(known) = &self.facets.enumeration {
            let mut key = std::mem::take(&mut scratch.key);
            key.clear();
            self.key(text, prefixes, scratch, &mut key);
            let is_known = known.has(&key);
            scratch.key = key;
            if !is_known {
                return Err(Fault::Enumeration);
            }
        }
        self.facets.check_patterns(text, scratch)
    }

    /// The first member that takes `text`, through nested unions. Any other type is its own.
    pub(super) fn member(
        &self,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> Option<&Self> {
        let Variety::Union(members) = &self.variety else { return Some(self) };
        let first = members.iter().find(|member| member.judge(text, prefixes, scratch).is_ok())?;
        first.member(text, prefixes, scratch)
    }

    /// Appends the key of a value that is spelt correctly.
    fn key(&self, text: &str, prefixes: Prefixes<'_>, scratch: &mut Scratch, out: &mut Vec<u8>) {
        match &self.variety {
            Variety::Atomic(lexical) => {
                if let Some(value) = lexical.parse(&self.white_space.apply(text), prefixes) {
                    value.write_key(*lexical, out);
                }
            }
            Variety::List(item) => {
                // A list of one item is equal to that item.
                let is_single = text.split_ascii_whitespace().take(2).count() == 1;
                out.extend((!is_single).then_some(b'['));
                text.split_ascii_whitespace()
                    .for_each(|text| item.key(text, prefixes, scratch, out));
                out.extend((!is_single).then_some(b']'));
            }
            Variety::Union(_) => {
                if let Some(member) = self.member(text, prefixes, scratch) {
                    member.key(text, prefixes, scratch, out);
                }
            }
        }
    }
}
