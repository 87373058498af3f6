//! XPath's strings, numbers and booleans, with their conversions and operators.

use bumpalo::Bump;

use super::syntax::Operator;
use crate::value::{Comparison, Decimal, Total};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Scalar<'a> {
    Text(&'a str),
    Number(f64),
    Boolean(bool),
}

impl<'a> Scalar<'a> {
    #[inline]
    pub fn boolean(self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => number != 0.0 && !number.is_nan(),
            Self::Boolean(boolean) => boolean,
        }
    }

    #[inline]
    pub fn number(self) -> f64 {
        match self {
            Self::Text(text) => number_in(text),
            Self::Number(number) => number,
            Self::Boolean(boolean) => f64::from(u8::from(boolean)),
        }
    }

    #[inline]
    pub fn text(self, arena: &'a Bump) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Boolean(true) => "true",
            Self::Boolean(false) => "false",
            Self::Number(number) => text_of(number, arena),
        }
    }

    #[inline]
    pub fn compare(self, comparison: Comparison, other: Scalar<'_>) -> bool {
        comparison.holds(match (self, other) {
            (Self::Text(a), Scalar::Text(b)) if comparison.is_equality() => Some(a.cmp(b)),
            (Self::Boolean(_), _) | (_, Scalar::Boolean(_)) if comparison.is_equality() => {
                Some(self.boolean().cmp(&other.boolean()))
            }
            _ => self.number().partial_cmp(&other.number()),
        })
    }
}

fn text_of(number: f64, arena: &Bump) -> &str {
    match number {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ if number as i64 as f64 == number && number.abs() < 1e15 => {
            arena.alloc_str(itoa::Buffer::new().format(number as i64))
        }
        _ => bumpalo::format!(in arena, "{}", number).into_bump_str(),
    }
}

fn number_in(text: &str) -> f64 {
    match short_numeral(text) {
        Some((mantissa, scale)) => Total::quotient(mantissa, scale),
        None => numeral(text).and_then(|numeral| numeral.parse().ok()).unwrap_or(f64::NAN),
    }
}

/// The commonest kind of number, with no sign and at most 15 digits, as `mantissa / 10^scale`.
#[inline(always)]
fn short_numeral(text: &str) -> Option<(i64, u32)> {
    let (mut mantissa, mut point) = (0, None);
    if !(1..=15).contains(&text.len()) || text == "." {
        return None;
    }
    for (byte, after) in text.bytes().zip((0..text.len() as u32).rev()) {
        match byte {
            b'0'..=b'9' => mantissa = mantissa * 10 + i64::from(byte - b'0'),
            b'.' if point.is_none() => point = Some(after),
            _ => return None,
        }
    }
    Some((mantissa, point.unwrap_or(0)))
}

/// The trimmed text, if it has only what XPath allows in a number: no plus sign and no exponent.
fn numeral(text: &str) -> Option<&str> {
    let text = text.trim_ascii();
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then_some(text)
}

/// Adds a node's value, as `sum()` does.
pub(crate) fn add_to_total(total: Total, value: &str) -> Total {
    if let (Total::Exact { mantissa, scale }, Some((addend, its_scale))) =
        (total, short_numeral(value))
        && (scale == its_scale || mantissa == 0)
        && let Some(mantissa) = mantissa.checked_add(addend.into())
    {
        return Total::Exact { mantissa, scale: its_scale };
    }
    let exact = numeral(value).and_then(|numeral| Decimal::parse(numeral.as_bytes()));
    total.plus(exact, || Scalar::Text(value).number())
}

impl Operator {
    pub(super) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Modulo => a % b,
        }
    }
}
