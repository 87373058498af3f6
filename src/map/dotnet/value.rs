//! The values of a running script.

use std::hash::{Hash, Hasher};
use std::mem::{discriminant, take};
use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexMap;
use rust_decimal::Decimal;
use uuid::Uuid;

use super::World;
use super::arithmetic::{self, Numeric, Width};
use super::date_format;
use super::library::Pattern;
use super::moment::Moment;
use super::number_format;
use super::run::{Outcome, throw};
use super::types::{ENUMERATIONS, Type};
use crate::parallel::lock;

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Null,
    Bool(bool),
    /// A whole number, a `char`, or a member of an enumeration.
    Integer(i64, Width),
    Single(f32),
    Double(f64),
    Decimal(Decimal),
    /// UTF-16, so that lengths, indexes and halves of surrogate pairs behave as in .NET.
    Text(Arc<[u16]>),
    Date(Moment),
    /// A `TimeSpan`, in ticks.
    Span(i64),
    Guid(Uuid),
    Object(Arc<Object>),
    /// An `out` or `ref` argument: a place on the stack.
    Reference(usize),
}

pub(super) struct Object {
    pub ty: Type,
    contents: Mutex<Contents>,
}

/// What an object holds. Each type uses the parts that it needs.
#[derive(Default)]
pub(super) struct Contents {
    /// The elements of a sequence, or the parts of a pair, a match or an exception.
    pub items: Vec<Value>,
    pub table: IndexMap<Value, Value>,
    pub units: Vec<u16>,
    pub pattern: Option<Arc<Pattern>>,
}

impl Object {
    pub fn lock(&self) -> MutexGuard<'_, Contents> {
        lock(&self.contents)
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // A script can nest collections to any depth.
        let contents = take(&mut *self.lock());
        stacker::maybe_grow(32 << 10, 1 << 20, || drop(contents));
    }
}

impl Value {
    pub fn object(ty: &Type, contents: Contents) -> Self {
        Self::Object(Arc::new(Object { ty: ty.clone(), contents: Mutex::new(contents) }))
    }

    pub fn sequence(ty: &Type, items: Vec<Self>) -> Self {
        Self::object(ty, Contents { items, ..Contents::default() })
    }

    pub fn int(n: impl TryInto<i32>) -> Self {
        Self::Integer(n.try_into().unwrap_or(i32::MAX).into(), Width::Int)
    }

    pub fn char(unit: u16) -> Self {
        Self::Integer(unit.into(), Width::Char)
    }

    pub fn default_of(ty: &Type) -> Self {
        match (ty.name, ty.numeric(), ty.enumeration()) {
            (_, Some(numeric), _) => arithmetic::cast(&Self::int(0), numeric).unwrap_or_default(),
            (_, _, Some(width)) => Self::Integer(0, width),
            ("bool", ..) => Self::Bool(false),
            ("DateTime", ..) => Self::Date(Moment::default()),
            ("TimeSpan", ..) => Self::Span(0),
            ("Guid", ..) => Self::Guid(Uuid::nil()),
            _ => Self::Null,
        }
    }

    pub fn ty(&self) -> Type {
        Type::plain(match self {
            Self::Null | Self::Reference(_) => "null",
            Self::Bool(_) => "bool",
            Self::Integer(_, width) => Numeric::Integer(*width).name(),
            Self::Single(_) => "float",
            Self::Double(_) => "double",
            Self::Decimal(_) => "decimal",
            Self::Text(_) => "string",
            Self::Date(_) => "DateTime",
            Self::Span(_) => "TimeSpan",
            Self::Guid(_) => "Guid",
            Self::Object(object) => return object.ty.clone(),
        })
    }

    /// C#'s `is`.
    pub fn is(&self, ty: &Type) -> bool {
        let own = self.ty();
        !self.is_null() && (own == *ty || ty.is_reference() && own.distance(ty).is_some())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The number in an integer or a `TimeSpan`.
    pub fn integer(&self) -> i64 {
        match self {
            Self::Integer(n, _) | Self::Span(n) => *n,
            _ => 0,
        }
    }

    /// A string's units, with none for `null`.
    pub fn units(&self) -> &[u16] {
        match self {
            Self::Text(units) => units,
            _ => &[],
        }
    }

    pub fn string(&self) -> String {
        String::from_utf16_lossy(self.units())
    }

    /// `ToString(format)`, with nothing for `null`.
    pub fn write(&self, format: &str, world: &World, out: &mut Vec<u16>) -> Outcome<()> {
        let text = match self {
            Self::Null | Self::Reference(_) => return Ok(()),
            Self::Text(units) => {
                out.extend_from_slice(units);
                return Ok(());
            }
            Self::Integer(unit, Width::Char) => {
                out.push(*unit as u16);
                return Ok(());
            }
            Self::Bool(truth) => if *truth { "True" } else { "False" }.into(),
            Self::Integer(n, Width::Enumeration(at)) => {
                let mut members = ENUMERATIONS[usize::from(*at)].1.iter();
                match members.find(|it| it.1 == *n && !format.eq_ignore_ascii_case("d")) {
                    _ if format.eq_ignore_ascii_case("x") => format!("{:08X}", *n as i32),
                    Some((name, _)) => (*name).into(),
                    None => n.to_string(),
                }
            }
            Self::Integer(..) | Self::Single(_) | Self::Double(_) | Self::Decimal(_) => {
                number_format::format(self, format)?
            }
            Self::Date(moment) => date_format::format(*moment, format, world)?,
            Self::Span(ticks) => date_format::format_span(*ticks, format)?,
            Self::Guid(guid) => match format {
                "" | "D" | "d" => guid.to_string(),
                "N" | "n" => guid.simple().to_string(),
                "B" | "b" => guid.braced().to_string(),
                "P" | "p" => format!("({guid})"),
                _ => return throw("FormatException", format!("`{format}` is no format of a Guid")),
            },
            Self::Object(object) => {
                let first = || object.lock().items.first().map(Self::string).unwrap_or_default();
                match object.ty.name {
                    "StringBuilder" => {
                        out.extend_from_slice(&object.lock().units);
                        return Ok(());
                    }
                    "Match" | "Group" | "Regex" => first(),
                    name if object.ty.derives_from("Exception") => {
                        format!("System.{name}: {}", first())
                    }
                    _ => return super::run::stop(format!("`{}` has no text", object.ty)),
                }
            }
        };
        out.extend(text.encode_utf16());
        Ok(())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<&[u16]> for Value {
    fn from(units: &[u16]) -> Self {
        Self::Text(units.into())
    }
}

impl From<Vec<u16>> for Value {
    fn from(units: Vec<u16>) -> Self {
        Self::Text(units.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        match text.is_ascii() {
            true => Self::Text(text.bytes().map(u16::from).collect()),
            false => Self::Text(text.encode_utf16().collect()),
        }
    }
}

/// `Object.Equals`: values of different types differ, and NaN equals itself.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Integer(_, a), Self::Integer(_, b)) if a != b => false,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Guid(a), Self::Guid(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b),
            (Self::Single(a), Self::Single(b)) if a.is_nan() => b.is_nan(),
            (Self::Double(a), Self::Double(b)) if a.is_nan() => b.is_nan(),
            _ => arithmetic::compare(self, other).is_some_and(|order| order.is_eq()),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Integer(n, _) | Self::Span(n) => n.hash(state),
            Self::Single(n) if !n.is_nan() => (n + 0.0).to_bits().hash(state),
            Self::Double(n) if !n.is_nan() => (n + 0.0).to_bits().hash(state),
            Self::Decimal(n) => n.hash(state),
            Self::Text(units) => units.hash(state),
            Self::Date(moment) => moment.ticks.hash(state),
            Self::Guid(guid) => guid.hash(state),
            Self::Object(object) => Arc::as_ptr(object).hash(state),
            _ => discriminant(self).hash(state),
        }
    }
}
