//! Numbers and booleans between XML's spelling and JSON's, digit for digit.

use crate::schema::simple::SimpleType;
use crate::value;

/// The most zeros that writing out an exponent may add.
const MOST_ZEROS: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Text,
    Boolean,
    Decimal,
    Float,
}

impl Scalar {
    pub fn of(of_type: &SimpleType) -> Self {
        match of_type.built_in_name() {
            "boolean" => Self::Boolean,
            "float" | "double" => Self::Float,
            "decimal" | "integer" | "long" | "int" | "short" | "byte" => Self::Decimal,
            name if name.ends_with("Integer") || name.starts_with("unsigned") => Self::Decimal,
            _ => Self::Text,
        }
    }

    /// Appends `text` as JSON, or says what it should have been.
    #[inline]
    pub fn write_json(self, text: &[u8], out: &mut Vec<u8>) -> Result<(), &'static str> {
        match (self, text.trim_ascii()) {
            (Self::Text, _) => write_string(text, out),
            (Self::Boolean, text) => {
                let truth = value::boolean(text).ok_or("a boolean")?;
                out.extend_from_slice(if truth { b"true" } else { b"false" });
            }
            (Self::Float, text @ (b"INF" | b"-INF" | b"NaN")) => write_string(text, out),
            (_, text) => {
                value::Decimal::parse_with(text, true, self == Self::Float).ok_or("a number")?;
                let Spelling { sign, whole, fraction, exponent } = Spelling::of(text);
                write_digits(sign, whole, fraction, out);
                out.extend_from_slice(exponent);
            }
        }
        Ok(())
    }

    /// Appends a JSON number. XML's decimals have no exponent, so there it moves the point.
    #[inline]
    pub fn write_xml(self, number: &[u8], out: &mut Vec<u8>) -> Result<(), &'static str> {
        if self != Self::Decimal || !number.iter().any(|byte| matches!(byte, b'e' | b'E')) {
            out.extend_from_slice(number);
            return Ok(());
        }
        let Spelling { sign, whole, fraction, exponent } = Spelling::of(number);
        let shift = value::types::int(&exponent[1..])
            .filter(|shift| shift.unsigned_abs() <= MOST_ZEROS)
            .ok_or("the exponent is too large to be written out as a decimal")?;
        let point = whole.len() as i64 + shift;
        let mut digits = vec![b'0'; (-point).max(0) as usize];
        digits.extend(whole.iter().chain(fraction));
        let point = point.max(0) as usize;
        digits.resize(digits.len().max(point), b'0');
        write_digits(sign, &digits[..point], &digits[point..], out);
        Ok(())
    }
}

#[inline(always)]
pub(super) fn write_string(text: &[u8], out: &mut Vec<u8>) {
    crate::output::json::value(value::FieldType::Text, Some(text), out);
}

struct Spelling<'a> {
    sign: &'a [u8],
    whole: &'a [u8],
    fraction: &'a [u8],
    /// With its `e`.
    exponent: &'a [u8],
}

impl<'a> Spelling<'a> {
    fn of(number: &'a [u8]) -> Self {
        let digits = |text: &'a [u8]| {
            text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
        };
        let (sign, rest) = number.split_at(usize::from(number.starts_with(b"-")));
        let (whole, rest) = digits(rest.strip_prefix(b"+").unwrap_or(rest));
        let (fraction, exponent) = digits(rest.strip_prefix(b".").unwrap_or(rest));
        Self { sign, whole, fraction, exponent }
    }
}

fn write_digits(sign: &[u8], whole: &[u8], fraction: &[u8], out: &mut Vec<u8>) {
    let whole = &whole[whole.iter().take_while(|&&digit| digit == b'0').count()..];
    out.extend(sign.first());
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if !fraction.is_empty() {
        out.push(b'.');
        out.extend_from_slice(fraction);
    }
}
