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
    pub fn boolean(self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => number != 0.0 && !number.is_nan(),
            Self::Boolean(boolean) => boolean,
        }
    }

    pub fn number(self) -> f64 {
        match self {
            Self::Text(text) => {
                numeral(text).and_then(|numeral| numeral.parse().ok()).unwrap_or(f64::NAN)
            }
            Self::Number(number) => number,
            Self::Boolean(boolean) => f64::from(u8::from(boolean)),
        }
    }

    pub fn text(self, arena: &'a Bump) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Boolean(true) => "true",
            Self::Boolean(false) => "false",
            Self::Number(f64::INFINITY) => "Infinity",
            Self::Number(f64::NEG_INFINITY) => "-Infinity",
            Self::Number(0.0) => "0",
            Self::Number(number) => bumpalo::format!(in arena, "{}", number).into_bump_str(),
        }
    }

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

/// The trimmed text, if it has only what XPath allows in a number: no plus sign and no exponent.
fn numeral(text: &str) -> Option<&str> {
    let text = text.trim_ascii();
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then_some(text)
}

/// Adds a node's value, as `sum()` does.
pub(crate) fn add_to_total(total: Total, value: &str) -> Total {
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
