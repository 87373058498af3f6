//! Compiled filters, side by side in flat arrays, and their evaluation.

use std::ops::Range;

use hashbrown::HashMap;

pub(super) use crate::value::ValueType as Type;
use crate::value::time::{Instant, instant, time_of_day};
use crate::value::{Comparison, Decimal, boolean};

pub(crate) type PropertyId = u32;
/// The position of a filter's first test.
pub(crate) type FilterId = u32;

/// Tests are in prefix order: the operands of a connective follow it, up to its `length`.
#[derive(Debug, Clone)]
pub(super) enum Test {
    Constant(bool),
    Exists(PropertyId),
    Compare(PropertyId, Comparison, Literal),
    /// The range is of [`Filters::members`], which are sorted and of one type.
    In(PropertyId, Range<u32>),
    Not {
        length: u32,
    },
    All {
        length: u32,
    },
    Any {
        length: u32,
    },
}

impl Test {
    /// How many tests it takes up, with its operands.
    pub fn length(&self) -> usize {
        match *self {
            Self::Not { length } | Self::All { length } | Self::Any { length } => length as usize,
            _ => 1,
        }
    }
}

/// A constant, stored at `start..end` of [`Filters::spellings`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Literal {
    pub of_type: Type,
    pub start: u32,
    pub end: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Value<'a> {
    Text(&'a [u8]),
    Number(Decimal<'a>),
    NotANumber,
    Boolean(bool),
    Time(Instant),
}

/// A filter's outcome depends on a property whose value is not of the type it is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mistyped {
    pub property: PropertyId,
    pub expected: &'static str,
}

impl Type {
    /// Reads a property. It is missing if it is null, or blank where text is not wanted.
    #[inline(always)]
    pub(super) fn read(
        self,
        property: PropertyId,
        text: Option<&[u8]>,
    ) -> Result<Option<Value<'_>>, Mistyped> {
        let Some(text) = text.map(<[u8]>::trim_ascii) else { return Ok(None) };
        let (value, expected) = match self {
            Self::Text => return Ok(Some(Value::Text(text))),
            _ if text.is_empty() => return Ok(None),
            Self::Number => (Decimal::parse(text).map(Value::Number), "a number"),
            Self::Float => (float(text), "a number"),
            Self::Boolean => (boolean(text).map(Value::Boolean), "true or false"),
            Self::Time => (instant(text).map(Value::Time), "a date or timestamp in ISO form"),
            Self::TimeOfDay => (time_of_day(text).map(Value::Time), "a time such as 09:30:00"),
        };
        value.map(Some).ok_or(Mistyped { property, expected })
    }
}

fn float(text: &[u8]) -> Option<Value<'_>> {
    match text {
        b"NaN" => Some(Value::NotANumber),
        b"INF" | b"+INF" | b"-INF" => Some(Value::Number(Decimal::infinity(text[0] == b'-'))),
        _ => Decimal::parse(text).map(Value::Number),
    }
}

#[derive(Clone, Default)]
pub(crate) struct Filters {
    pub(super) tests: Vec<Test>,
    pub(super) members: Vec<Literal>,
    pub(super) spellings: Vec<u8>,
    /// The properties that are compared by their own type, and not by the constant's.
    pub(super) types: HashMap<PropertyId, Type>,
}

impl Filters {
    pub fn with_types(types: HashMap<PropertyId, Type>) -> Self {
        Self { types, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn value(&self, literal: Literal) -> Value<'_> {
        let spelling = &self.spellings[literal.start as usize..literal.end as usize];
        match literal.of_type {
            Type::Text => Value::Text(spelling),
            Type::Number | Type::Float => Value::Number(Decimal::unpack(spelling)),
            Type::Boolean => Value::Boolean(spelling == b"1"),
            Type::Time | Type::TimeOfDay => {
                Value::Time(Instant::from_ne_bytes(*spelling.first_chunk().expect("it was packed")))
            }
        }
    }

    pub(super) fn members(&self, range: &Range<u32>) -> &[Literal] {
        &self.members[range.start as usize..range.end as usize]
    }

    /// Where the operands of the connective at `at` start.
    pub(super) fn operands(&self, at: usize) -> impl Iterator<Item = usize> {
        let end = at + self.tests[at].length();
        std::iter::successors(Some(at + 1), move |&at| {
            Some(at + self.tests[at].length()).filter(|&next| next < end)
        })
    }

    /// Whether the filter holds. A mistyped value is an error only if the answer depends on it.
    pub fn holds<'a>(
        &self,
        filter: FilterId,
        get: &impl Fn(PropertyId) -> Option<&'a [u8]>,
    ) -> Result<bool, Mistyped> {
        let at = filter as usize;
        let connective = |decisive: bool| {
            let mut outcome = Ok(!decisive);
            for operand in self.operands(at) {
                match self.holds(operand as FilterId, get) {
                    Ok(answer) if answer == decisive => return Ok(decisive),
                    Ok(_) => {}
                    Err(mistyped) => outcome = outcome.and(Err(mistyped)),
                }
            }
            outcome
        };
        match &self.tests[at] {
            Test::Constant(answer) => Ok(*answer),
            Test::Exists(property) => Ok(get(*property).is_some()),
            Test::Compare(property, comparison, literal) => {
                let value = literal.of_type.read(*property, get(*property))?;
                Ok(value.is_some_and(|value| {
                    let is_ordered = !matches!(value, Value::NotANumber);
                    comparison.holds(is_ordered.then(|| value.cmp(&self.value(*literal))))
                }))
            }
            Test::In(property, members) => {
                let members = self.members(members);
                let value = members[0].of_type.read(*property, get(*property))?;
                Ok(value.is_some_and(|value| {
                    members.binary_search_by(|member| self.value(*member).cmp(&value)).is_ok()
                }))
            }
            Test::Not { .. } => self.holds(filter + 1, get).map(|answer| !answer),
            Test::All { .. } => connective(false),
            Test::Any { .. } => connective(true),
        }
    }
}
