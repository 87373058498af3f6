//! Typed values, parsed and compared one way for filters and fields.

#[cfg(feature = "schema")]
pub(crate) mod calendar;
#[cfg(any(feature = "flat", feature = "map"))]
pub(crate) mod date_pattern;
pub(crate) mod time;
pub(crate) mod types;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

pub(crate) use types::{Column, FieldType};

/// What a value is read as, to be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ValueType {
    Text,
    Number,
    /// A number, `INF`, `-INF` or `NaN`.
    #[cfg_attr(not(feature = "schema"), allow(dead_code))]
    Float,
    Boolean,
    /// A date or a timestamp.
    Time,
    #[cfg_attr(not(feature = "schema"), allow(dead_code))]
    TimeOfDay,
}

/// A comparison operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// `None` stands for two things that have no order, as NaN has with any number.
    #[inline]
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        ordering.map_or(self == Self::NotEqual, |ordering| match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        })
    }

    /// The operator that means the same with its operands exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            equality => equality,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

/// Reads `true`, `false`, `1` or `0`, as XML Schema does.
pub(crate) fn boolean(text: &[u8]) -> Option<bool> {
    match text {
        b"true" | b"1" => Some(true),
        b"false" | b"0" => Some(false),
        _ => None,
    }
}

/// A decimal number of any length, as a view of its digits. Equal numbers are equal, and hash
/// alike, however they are spelt.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Decimal<'a> {
    negative: bool,
    /// The digits before and after the point. Together they neither start nor end with a zero.
    digits: [&'a [u8]; 2],
    /// The number is 0.digits times ten to this.
    exponent: i64,
}

impl<'a> Decimal<'a> {
    /// Reads `-12`, `+0.50`, `.5`, `3.` or `1.5e3`.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        Self::parse_with(text, true, true)
    }

    /// Beyond every number that can be spelt, to compare with.
    pub fn infinity(negative: bool) -> Self {
        Self { negative, digits: [b"1", &[]], exponent: i64::MAX }
    }

    /// As [`Self::parse`], for spellings that may not have a point or an exponent.
    #[inline(always)]
    pub fn parse_with(text: &'a [u8], takes_point: bool, takes_exponent: bool) -> Option<Self> {
        let (whole, rest) =
            leading_digits(text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text));
        let (fraction, rest) =
            rest.strip_prefix(b".").filter(|_| takes_point).map_or((&[][..], rest), leading_digits);
        let shift = match rest {
            _ if whole.is_empty() && fraction.is_empty() => return None,
            [] => 0,
            [b'e' | b'E', power @ ..] if takes_exponent => {
                i64::from(str::from_utf8(power).ok()?.parse::<i32>().ok()?)
            }
            _ => return None,
        };
        let (mut whole, mut fraction) =
            (without_leading_zeros(whole), without_trailing_zeros(fraction));
        let mut exponent = whole.len() as i64 + shift;
        if whole.is_empty() {
            let significant = without_leading_zeros(fraction);
            exponent -= (fraction.len() - significant.len()) as i64;
            fraction = significant;
        } else if fraction.is_empty() {
            whole = without_trailing_zeros(whole);
        }
        Some(if whole.is_empty() && fraction.is_empty() {
            Self { negative: false, digits: [&[], &[]], exponent: i64::MIN }
        } else {
            Self { negative: text[0] == b'-', digits: [whole, fraction], exponent }
        })
    }

    /// The number in a form that [`Self::unpack`] reads without parsing.
    pub fn pack(&self) -> Vec<u8> {
        let mut packed = Vec::with_capacity(9 + self.digits[0].len() + self.digits[1].len());
        self.pack_into(&mut packed);
        packed
    }

    pub fn pack_into(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.exponent.to_ne_bytes());
        out.push(u8::from(self.negative));
        self.digits.iter().for_each(|digits| out.extend_from_slice(digits));
    }

    /// How many digits it needs without an exponent: in all, and after the point.
    #[cfg(feature = "schema")]
    #[inline]
    pub fn digit_counts(&self) -> (u64, u64) {
        let count = (self.digits[0].len() + self.digits[1].len()) as i64;
        let fraction = if count == 0 { 0 } else { (count - self.exponent).max(0) };
        ((self.exponent.max(0) + fraction) as u64, fraction as u64)
    }

    #[inline(always)]
    pub fn unpack(packed: &'a [u8]) -> Self {
        let (&[exponent @ .., negative], digits) =
            packed.split_first_chunk::<9>().expect("it was packed");
        Self {
            negative: negative == 1,
            digits: [digits, &[]],
            exponent: i64::from_ne_bytes(exponent),
        }
    }

    fn significant(&self) -> impl Iterator<Item = &u8> {
        self.digits[0].iter().chain(self.digits[1])
    }

    /// The number as `mantissa / 10^scale`, if that fits.
    pub fn scaled(&self) -> Option<(i128, u32)> {
        let count = (self.digits[0].len() + self.digits[1].len()) as i64;
        if count == 0 {
            return Some((0, 0));
        }
        let push =
            |sum: i128, digit: &u8| sum.checked_mul(10)?.checked_add(i128::from(digit - b'0'));
        let mantissa = self.significant().try_fold(0, push)? * if self.negative { -1 } else { 1 };
        match u32::try_from(count - self.exponent) {
            Ok(scale) => Some((mantissa, scale)),
            Err(_) => {
                Some((times_power_of_ten(mantissa, u32::try_from(self.exponent - count).ok()?)?, 0))
            }
        }
    }
}

#[inline]
fn leading_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn without_leading_zeros(mut digits: &[u8]) -> &[u8] {
    while let [b'0', rest @ ..] = digits {
        digits = rest;
    }
    digits
}

fn without_trailing_zeros(mut digits: &[u8]) -> &[u8] {
    while let [rest @ .., b'0'] = digits {
        digits = rest;
    }
    digits
}

fn times_power_of_ten(number: i128, power: u32) -> Option<i128> {
    number.checked_mul(10i128.checked_pow(power)?)
}

impl Ord for Decimal<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.negative.cmp(&self.negative).then_with(|| {
            let magnitude = (self.exponent.cmp(&other.exponent))
                .then_with(|| self.significant().cmp(other.significant()));
            if self.negative { magnitude.reverse() } else { magnitude }
        })
    }
}

impl PartialOrd for Decimal<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal<'_> {}

impl Hash for Decimal<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.negative, self.exponent).hash(state);
        self.significant().for_each(|digit| state.write_u8(*digit));
    }
}

/// A running total that is exact while it fits 38 digits, so that amounts of money add up.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Total {
    Exact { mantissa: i128, scale: u32 },
    Rounded(f64),
}

impl Total {
    pub const ZERO: Self = Self::Exact { mantissa: 0, scale: 0 };

    /// Adds a number. `rounded` is asked for its value if it cannot be added exactly.
    pub fn plus(self, number: Option<Decimal<'_>>, rounded: impl FnOnce() -> f64) -> Self {
        let exact = || {
            let (Self::Exact { mantissa, scale }, (addend, its_scale)) = (self, number?.scaled()?)
            else {
                return None;
            };
            let common = scale.max(its_scale);
            let addend = times_power_of_ten(addend, common - its_scale)?;
            let mantissa = times_power_of_ten(mantissa, common - scale)?.checked_add(addend)?;
            Some(Self::Exact { mantissa, scale: common })
        };
        exact().unwrap_or_else(|| Self::Rounded(self.to_f64() + rounded()))
    }

    /// `mantissa / 10^scale`, for up to 53 bits and 15 places. Both operands are exact, so the one
    /// division rounds correctly.
    #[inline]
    pub fn quotient(mantissa: i64, scale: u32) -> f64 {
        const POWERS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        mantissa as f64 / POWERS[scale as usize]
    }

    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Exact { mantissa, scale } if mantissa.unsigned_abs() < 1 << 53 && scale < 16 => {
                Self::quotient(mantissa as i64, scale)
            }
            Self::Exact { mantissa, scale } => {
                format!("{mantissa}e-{scale}").parse().unwrap_or(f64::NAN)
            }
            Self::Rounded(number) => number,
        }
    }
}

impl std::fmt::Display for Total {
    /// Writes every digit, without an exponent.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Exact { mantissa, scale } => {
                let digits = format!("{:01$}", mantissa.unsigned_abs(), scale as usize + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
                write!(f, "{}{whole}.{fraction}", if mantissa < 0 { "-" } else { "" })
            }
            Self::Rounded(number) => number.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> Decimal<'_> {
        Decimal::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn decimals_compare_by_value() {
        let ascending: &[&[&str]] = &[
            &["-100", "-1e2"],
            &["-0.5", "-.50"],
            &["0", "-0", "+0.000", "0e9"],
            &["0.05", "5e-2"],
            &["10.01", "0010.010", "1001e-2"],
            &["20000", "20000.", "2E4", "0.2e+5"],
            &["20000.0000000000000000000000000000000000000001"],
        ];
        for (i, left) in ascending.iter().enumerate() {
            for (j, right) in ascending.iter().enumerate() {
                for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                    assert_eq!(decimal(a).cmp(&decimal(b)), i.cmp(&j), "{a} against {b}");
                }
            }
        }
    }

    #[test]
    fn other_text_is_no_decimal() {
        for text in ["", "-", ".", "1,5", "1 000", "1e", "e3", "--1", "1.2.3", "NaN", "0x10"] {
            assert!(Decimal::parse(text.as_bytes()).is_none(), "{text}");
        }
    }

    #[test]
    fn totals_are_exact_until_they_overflow() {
        let sum = |texts: &[&str]| {
            texts.iter().fold(Total::ZERO, |sum, text| {
                sum.plus(Some(decimal(text)), || text.parse().unwrap())
            })
        };
        assert_eq!(sum(&["0.1", "0.2"]).to_f64(), 0.3);
        assert_eq!(sum(&["0.01", "-0.05", "0"]).to_string(), "-0.04");
        assert_eq!(sum(&["1e40", "1"]).to_f64(), 1e40);
    }
}
