//! The functions of the core library that take and give only scalars.

use std::ops::RangeInclusive;

use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;

use super::scalar::Scalar::{self, Boolean, Number, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Text,
    Number,
    Boolean,
}

pub(crate) struct Function {
    pub name: &'static str,
    /// If it starts at zero and ends at one, the argument defaults to the context node.
    pub arity: RangeInclusive<usize>,
    pub gives: Type,
    pub call: for<'a> fn(&[Scalar<'a>], &'a Bump) -> Scalar<'a>,
}

impl Function {
    pub fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == name)
    }

    /// Whether a node-set argument counts by being empty or not, rather than by its value.
    #[inline]
    pub fn takes_booleans(&self) -> bool {
        self.gives == Type::Boolean && *self.arity.end() == 1
    }
}

macro_rules! functions {
    ($($name:literal, $arity:expr, $gives:ident, |$arguments:pat_param, $arena:pat_param| $body:expr;)*) => {
        pub(super) static FUNCTIONS: &[Function] = &[$(Function {
            name: $name,
            arity: $arity,
            gives: Type::$gives,
            call: |$arguments, $arena| $gives($body),
        }),*];
    };
}

functions! {
    "string", 0..=1, Text, |a, arena| a[0].text(arena);
    "concat", 2..=usize::MAX, Text, |a, arena| concat(a, arena);
    "starts-with", 2..=2, Boolean, |a, arena| a[0].text(arena).starts_with(a[1].text(arena));
    "contains", 2..=2, Boolean, |a, arena| split_at_first(a[0].text(arena), a[1].text(arena)).is_some();
    "substring-before", 2..=2, Text, |a, arena| around(a, arena).0;
    "substring-after", 2..=2, Text, |a, arena| around(a, arena).1;
    "substring", 2..=3, Text, |a, arena| substring(a[0].text(arena), a[1].number(), a.get(2).map(|n| n.number()));
    "string-length", 0..=1, Number, |a, arena| a[0].text(arena).chars().count() as f64;
    "normalize-space", 0..=1, Text, |a, arena| normalize_space(a[0].text(arena), arena);
    "translate", 3..=3, Text, |a, arena| translate([0, 1, 2].map(|n| a[n].text(arena)), arena);
    "boolean", 1..=1, Boolean, |a, _| a[0].boolean();
    "not", 1..=1, Boolean, |a, _| !a[0].boolean();
    "true", 0..=0, Boolean, |_, _| true;
    "false", 0..=0, Boolean, |_, _| false;
    "number", 0..=1, Number, |a, _| a[0].number();
    "floor", 1..=1, Number, |a, _| a[0].number().floor();
    "ceiling", 1..=1, Number, |a, _| a[0].number().ceil();
    "round", 1..=1, Number, |a, _| round(a[0].number());
}

fn concat<'a>(parts: &[Scalar<'a>], arena: &'a Bump) -> &'a str {
    let room = |part: &Scalar<'_>| if let Text(text) = part { text.len() } else { 24 };
    let mut joined = ArenaString::with_capacity_in(parts.iter().map(room).sum(), arena);
    parts.iter().for_each(|part| joined.push_str(part.text(arena)));
    joined.into_bump_str()
}

fn around<'a>(arguments: &[Scalar<'a>], arena: &'a Bump) -> (&'a str, &'a str) {
    split_at_first(arguments[0].text(arena), arguments[1].text(arena)).unwrap_or_default()
}

#[inline]
fn split_at_first<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let at = match mark.as_bytes() {
        [byte] => memchr::memchr(*byte, text.as_bytes()),
        bytes => memchr::memmem::find(text.as_bytes(), bytes),
    }?;
    Some((&text[..at], &text[at + mark.len()..]))
}

/// Halves go up, also below zero.
fn round(number: f64) -> f64 {
    // `floor` is a call where the CPU is not known to have the instruction.
    let floor = if (0.0..1e15).contains(&number) { number as i64 as f64 } else { number.floor() };
    (if number - floor >= 0.5 { floor + 1.0 } else { floor }).copysign(number)
}

fn substring(text: &str, start: f64, length: Option<f64>) -> &str {
    let start = round(start);
    let end = length.map_or(f64::INFINITY, |length| start + round(length));
    let byte_at = |position: f64| match (position - 1.0) as usize {
        count if count >= text.len() => text.len(),
        count if text.as_bytes()[..count].is_ascii() => count,
        count => text.char_indices().nth(count).map_or(text.len(), |(at, _)| at),
    };
    if start < end { &text[byte_at(start)..byte_at(end)] } else { "" }
}

fn normalize_space<'a>(text: &'a str, arena: &'a Bump) -> &'a str {
    let text = text.trim_ascii();
    if text.as_bytes().windows(2).all(|pair| pair[0] > b' ' || pair[0] == b' ' && pair[1] > b' ') {
        return text;
    }
    let mut joined = ArenaString::with_capacity_in(text.len(), arena);
    for word in text.split_ascii_whitespace() {
        if !joined.is_empty() {
            joined.push(' ');
        }
        joined.push_str(word);
    }
    joined.into_bump_str()
}

fn translate<'a>([text, from, to]: [&str; 3], arena: &'a Bump) -> &'a str {
    if from.is_ascii() && to.is_ascii() && text.len() > 2 {
        return translate_ascii(text, from.as_bytes(), to.as_bytes(), arena);
    }
    let translated = text.chars().filter_map(|c| match from.chars().position(|known| known == c) {
        Some(position) => to.chars().nth(position),
        None => Some(c),
    });
    ArenaString::from_iter_in(translated, arena).into_bump_str()
}

fn translate_ascii<'a>(text: &str, from: &[u8], to: &[u8], arena: &'a Bump) -> &'a str {
    const KEPT: u8 = 0;
    const REMOVED: u8 = 0xFF;
    let mut table = [KEPT; 128];
    for (at, byte) in from.iter().enumerate().rev() {
        table[usize::from(*byte)] = to.get(at).copied().unwrap_or(REMOVED);
    }
    let mut translated = ArenaString::with_capacity_in(text.len(), arena);
    for c in text.chars() {
        match table.get(c as usize) {
            None | Some(&KEPT) => translated.push(c),
            Some(&REMOVED) => {}
            Some(byte) => translated.push(char::from(*byte & 0x7F)),
        }
    }
    translated.into_bump_str()
}
