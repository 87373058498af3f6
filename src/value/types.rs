//! The types that a field may ask for, and the one spelling that each gives its values.

use std::io::Write;

use super::{Decimal, boolean, time, times_power_of_ten, without_leading_zeros};
use crate::error::{Error, Result, nearest};

const NAMES: [(&str, FieldType); 8] = [
    ("text", FieldType::Text),
    ("int", FieldType::Int),
    ("decimal", FieldType::Decimal(None)),
    ("float", FieldType::Float),
    ("bool", FieldType::Bool),
    ("date", FieldType::Date),
    ("timestamp", FieldType::Timestamp { has_nanos: false }),
    ("timestamp(ns)", FieldType::Timestamp { has_nanos: true }),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum FieldType {
    #[default]
    Text,
    Int,
    Decimal(Option<Digits>),
    Float,
    Bool,
    Date,
    /// The unit matters only to Parquet.
    Timestamp {
        has_nanos: bool,
    },
}

/// What one column of a table holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Column {
    pub of_type: FieldType,
    /// Its value is then a JSON array of such items.
    pub is_list: bool,
}

/// How many digits a decimal may have: in all, and after the point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digits {
    pub precision: u8,
    pub scale: u8,
}

impl Digits {
    /// For a `decimal` that does not say.
    pub const PARQUET: Self = Self { precision: 38, scale: 9 };

    /// Reads `decimal(12,2)`.
    fn parse(text: &str) -> Option<Self> {
        let (precision, scale) =
            text.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
        let (precision, scale) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
        ((1..=38).contains(&precision) && scale <= precision).then_some(Self { precision, scale })
    }

    /// The number times ten to the scale, if it fits without rounding.
    pub fn mantissa(self, text: &[u8]) -> Option<i128> {
        let (mantissa, scale) = Decimal::parse(text)?.scaled()?;
        times_power_of_ten(mantissa, u32::from(self.scale).checked_sub(scale)?)
            .filter(|mantissa| mantissa.unsigned_abs() < 10u128.pow(self.precision.into()))
    }
}

impl FieldType {
    /// Splits `total:decimal` into the name and the type.
    pub fn split(field: &str) -> Result<(&str, Self)> {
        let Some((name, wanted)) = field.rsplit_once(':') else { return Ok((field, Self::Text)) };
        let (name, wanted) = (name.trim_end(), wanted.trim());
        if name.is_empty() {
            return Err(Error::usage(format!("the field `{field}` has a type but no name")));
        }
        let named = NAMES.iter().find(|(known, _)| *known == wanted).map(|(_, of_type)| *of_type);
        if let Some(of_type) = named.or(Digits::parse(wanted).map(|d| Self::Decimal(Some(d)))) {
            return Ok((name, of_type));
        }
        let help = match nearest(wanted, NAMES.iter().map(|(known, _)| *known)) {
            _ if wanted.starts_with("decimal(") => {
                "decimal(12,2) has 12 digits, 2 of them after the point; the most is 38".to_owned()
            }
            Some(known) => format!("did you mean `{name}:{known}`?"),
            None => format!(
                "there are text, int, decimal, float, bool, date and timestamp; \
                 `{field}:text` keeps the colon in the name"
            ),
        };
        Err(Error::usage(format!("the field `{name}` asks for `{wanted}`, which is not a type"))
            .with_help(help))
    }

    /// Appends a trimmed value in the spelling that JSON reads, if it is of this type.
    pub fn normalise(self, text: &[u8], out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Text => out.extend_from_slice(text),
            Self::Int => write!(out, "{}", int(text)?).ok()?,
            Self::Decimal(Some(digits)) => {
                digits.mantissa(text).and_then(|_| decimal(text, out))?
            }
            Self::Decimal(None) => decimal(text, out)?,
            Self::Float => match float(text)? {
                number if number.is_finite() => serde_json::to_writer(out, &number).ok()?,
                _ => out.extend_from_slice(text.strip_prefix(b"+").unwrap_or(text)),
            },
            Self::Bool => out.extend_from_slice(if boolean(text)? { b"true" } else { b"false" }),
            Self::Date => time::date(text).map(|_| out.extend_from_slice(&text[..10]))?,
            Self::Timestamp { .. } => time::timestamp(text).map(|_| out.extend_from_slice(text))?,
        }
        Some(())
    }

    /// If Parquet cannot store a normalised value unchanged: what its column holds, and a type
    /// to ask for instead.
    pub fn parquet_misfit(self, value: &[u8]) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Decimal(None) if Digits::PARQUET.mantissa(value).is_none() => {
                Some(("29 digits before the point and 9 after it", "decimal(38,N)"))
            }
            Self::Timestamp { has_nanos } if time::ticks(value, has_nanos).is_none() => {
                Some(match has_nanos {
                    true => ("the years 1678 to 2261", "timestamp"),
                    false => ("whole microseconds", "timestamp(ns)"),
                })
            }
            _ => None,
        }
    }

    /// Whether JSON needs quotes around a value that has been normalised.
    #[inline(always)]
    pub fn is_json_string(self, value: &[u8]) -> bool {
        match self {
            Self::Text | Self::Date | Self::Timestamp { .. } => true,
            Self::Float => matches!(value, b"NaN" | b"INF" | b"-INF"),
            Self::Int | Self::Decimal(_) | Self::Bool => false,
        }
    }

    /// Completes "which is not …".
    pub fn expectation(self) -> String {
        match self {
            Self::Text => "text",
            Self::Int => "an int: a whole number that fits 64 bits",
            Self::Decimal(None) => "a decimal such as -1234.50",
            Self::Decimal(Some(Digits { precision, scale })) => {
                let whole = precision - scale;
                return format!(
                    "a decimal with at most {whole} digits before the point and {scale} after it"
                );
            }
            Self::Float => "a float such as 1.5 or -2e-3, within the range of a double",
            Self::Bool => "a bool: true, false, 1 or 0",
            Self::Date => "a date written as YYYY-MM-DD",
            Self::Timestamp { .. } => "a timestamp such as 2024-01-31T09:30:00Z",
        }
        .to_owned()
    }
}

pub(crate) fn int(text: &[u8]) -> Option<i64> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub(crate) fn float(text: &[u8]) -> Option<f64> {
    match text {
        b"INF" | b"+INF" => Some(f64::INFINITY),
        b"-INF" => Some(f64::NEG_INFINITY),
        b"NaN" => Some(f64::NAN),
        _ => str::from_utf8(text).ok()?.parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

/// Keeps every digit but leading zeros. XML Schema's decimals have no exponent.
fn decimal(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    Decimal::parse(text).filter(|_| !text.iter().any(u8::is_ascii_alphabetic))?;
    let digits = without_leading_zeros(&text[usize::from(matches!(text[0], b'+' | b'-'))..]);
    out.extend((text[0] == b'-').then_some(b'-'));
    out.extend(matches!(digits, [] | [b'.', ..]).then_some(b'0'));
    out.extend_from_slice(digits.strip_suffix(b".").unwrap_or(digits));
    Some(())
}
