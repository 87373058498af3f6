//! `format-number`, whose patterns are those of Java's `DecimalFormat` (XSLT 1.0, section 12.3).

use std::iter::repeat_n;

use super::{digits_of, write_digits};
use crate::error::{Error, Result, shown};

/// What `xsl:decimal-format` says.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DecimalFormat {
    decimal_separator: char,
    grouping_separator: char,
    minus_sign: char,
    percent: char,
    per_mille: char,
    zero_digit: char,
    digit: char,
    pattern_separator: char,
    infinity: String,
    not_a_number: String,
}

impl Default for DecimalFormat {
    fn default() -> Self {
        Self {
            decimal_separator: '.',
            grouping_separator: ',',
            minus_sign: '-',
            percent: '%',
            per_mille: '‰',
            zero_digit: '0',
            digit: '#',
            pattern_separator: ';',
            infinity: "Infinity".to_owned(),
            not_a_number: "NaN".to_owned(),
        }
    }
}

impl DecimalFormat {
    /// Takes an attribute other than `name`. Returns whether there is such an attribute.
    pub fn set(&mut self, attribute: &str, value: &str) -> Result<bool> {
        let single = || {
            value.parse::<char>().map_err(|_| {
                let value = shown(value.as_bytes());
                Error::usage(format!("`{attribute}` must be one character, and is `{value}`"))
            })
        };
        match attribute {
            "decimal-separator" => self.decimal_separator = single()?,
            "grouping-separator" => self.grouping_separator = single()?,
            "minus-sign" => self.minus_sign = single()?,
            "percent" => self.percent = single()?,
            "per-mille" => self.per_mille = single()?,
            "zero-digit" => self.zero_digit = first_of_ten(single()?)?,
            "digit" => self.digit = single()?,
            "pattern-separator" => self.pattern_separator = single()?,
            "infinity" => value.clone_into(&mut self.infinity),
            "NaN" => value.clone_into(&mut self.not_a_number),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn first_of_ten(zero: char) -> Result<char> {
    match char::from_u32(u32::from(zero) + 9) {
        Some(nine) if zero >= ' ' && !(zero..=nine).contains(&'\u{FFFE}') => Ok(zero),
        _ => Err(Error::usage("`zero-digit` must be the first of ten characters in a row")),
    }
}

/// A parsed pattern.
#[derive(Debug, Clone)]
pub(crate) struct Picture {
    positive: Part,
    /// Only its prefix and suffix count.
    negative: Part,
    symbols: DecimalFormat,
}

/// The pattern for one sign.
#[derive(Debug, Clone, Default)]
struct Part {
    prefix: String,
    suffix: String,
    least_whole: usize,
    least_fraction: usize,
    most_fraction: usize,
    has_point: bool,
    /// The digits in a group, or 0.
    group: usize,
    /// The power of ten that a percent or per-mille sign multiplies by.
    shift: usize,
}

impl Picture {
    pub fn parse(pattern: &str, symbols: &DecimalFormat) -> Result<Self> {
        let refuse = |fault| {
            Error::usage(format!("the number pattern `{}` {fault}", shown(pattern.as_bytes())))
                .with_help("a pattern looks like #,##0.00, and apostrophes quote text around it")
        };
        let mut rest = pattern.chars();
        let (positive, has_digits) = Part::parse(&mut rest, symbols).map_err(refuse)?;
        let is_alone = rest.as_str().is_empty();
        let (mut negative, _) = Part::parse(&mut rest, symbols).map_err(refuse)?;
        if !has_digits {
            return Err(refuse("has no place for a digit"));
        }
        if !rest.as_str().is_empty() {
            return Err(refuse("has more than two parts"));
        }
        // As in Java, a second part that would hide the sign is passed over.
        if is_alone || (&negative.prefix, &negative.suffix) == (&positive.prefix, &positive.suffix)
        {
            negative = positive.clone();
            negative.prefix.insert(0, symbols.minus_sign);
        }
        Ok(Self { positive, negative, symbols: symbols.clone() })
    }

    /// Halves round away from zero, judged by the digits that `string()` would show.
    pub fn write(&self, number: f64, out: &mut String) {
        if number.is_nan() {
            return out.push_str(&self.symbols.not_a_number);
        }
        let signed = if number < 0.0 { &self.negative } else { &self.positive };
        let places = self.positive.most_fraction + self.positive.shift;
        out.push_str(&signed.prefix);
        if number.is_infinite() {
            out.push_str(&self.symbols.infinity);
        } else if let Some(scaled) = scale_quickly(number.abs(), places) {
            self.write_scaled(digits_of(scaled, &mut [0; _]), out);
        } else {
            self.write_scaled(&scale_exactly(number.abs(), places), out);
        }
        out.push_str(&signed.suffix);
    }

    /// `digits` has no leading zero, and ends at the pattern's last decimal place.
    fn write_scaled(&self, digits: &[u8], out: &mut String) {
        let (part, symbols) = (&self.positive, &self.symbols);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(part.most_fraction));
        let gap = part.most_fraction - fraction.len();
        let needed = fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |at| gap + at + 1);
        let places = needed.max(part.least_fraction);
        let width = whole.len().max(part.least_whole).max(usize::from(places == 0));
        let room = &mut [0; 4];
        let separator = &*symbols.grouping_separator.encode_utf8(room);
        let grouping = (part.group > 0).then_some((separator, part.group));
        let whole = repeat_n(b'0', width - whole.len()).chain(whole.iter().copied());
        write_digits(whole, width, symbols.zero_digit, grouping, out);
        if places > 0 || part.has_point && part.most_fraction == 0 {
            out.push(symbols.decimal_separator);
        }
        let fraction = repeat_n(b'0', gap).chain(fraction.iter().copied());
        write_digits(fraction, places, symbols.zero_digit, None, out);
    }
}

/// `number` times ten to the `places`, rounded, if the product's error cannot matter.
fn scale_quickly(number: f64, places: usize) -> Option<u64> {
    let scaled = number * 10_u64.checked_pow(u32::try_from(places).ok()?)? as f64;
    let whole = scaled as u64;
    let excess = scaled - whole as f64;
    (scaled < 1e13 && (excess - 0.5).abs() > 0.01).then(|| whole + u64::from(excess > 0.5))
}

/// The digits of `number` times ten to the `places`, rounded.
fn scale_exactly(number: f64, places: usize) -> Vec<u8> {
    let mut digits = number.to_string().into_bytes();
    let point = digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len());
    digits.retain(|&byte| byte != b'.');
    let rounds_up = digits.get(point + places).is_some_and(|&digit| digit >= b'5');
    digits.resize(point + places, b'0');
    if rounds_up {
        let nines = digits.iter().rposition(|&digit| digit != b'9').map_or(0, |at| at + 1);
        digits[nines..].fill(b'0');
        match nines.checked_sub(1) {
            Some(at) => digits[at] += 1,
            None => digits.insert(0, b'1'),
        }
    }
    digits.drain(..digits.iter().take_while(|&&digit| digit == b'0').count());
    digits
}

impl Part {
    /// Reads through the next pattern separator. Also returns whether there was a digit.
    fn parse(
        rest: &mut std::str::Chars<'_>,
        symbols: &DecimalFormat,
    ) -> Result<(Self, bool), &'static str> {
        let mut part = Self::default();
        let (mut whole, mut last_group) = (0, None);
        let (mut is_quoted, mut has_begun, mut has_ended) = (false, false, false);
        while let Some(c) = rest.next() {
            let is_zero = c == symbols.zero_digit;
            let is_digit = is_zero || c == symbols.digit;
            let is_separator = c == symbols.grouping_separator || c == symbols.decimal_separator;
            // Swiss amounts are grouped by apostrophes, which then cannot quote.
            if !is_quoted && (is_digit || is_separator && !has_ended) {
                has_begun = true;
                if has_ended {
                    return Err("has text among its digits");
                } else if is_digit && part.has_point {
                    part.most_fraction += 1;
                    if is_zero {
                        part.least_fraction = part.most_fraction;
                    }
                } else if is_digit {
                    whole += 1;
                    part.least_whole += usize::from(is_zero || part.least_whole > 0);
                } else if c == symbols.grouping_separator {
                    if part.has_point {
                        return Err("has a grouping separator after the decimal separator");
                    }
                    last_group = Some(whole);
                } else if std::mem::replace(&mut part.has_point, true) {
                    return Err("has two decimal separators");
                }
                continue;
            }
            has_ended = has_begun;
            match c {
                '\'' if rest.as_str().starts_with('\'') => _ = rest.next(),
                '\'' => {
                    is_quoted = !is_quoted;
                    continue;
                }
                _ if is_quoted => {}
                _ if c == symbols.pattern_separator => break,
                '¤' => return Err("has the currency sign, which XSLT 1.0 forbids"),
                _ if c == symbols.percent || c == symbols.per_mille => {
                    if part.shift > 0 {
                        return Err("has two percent or per-mille signs");
                    }
                    part.shift = if c == symbols.percent { 2 } else { 3 };
                }
                _ => {}
            }
            if has_begun { &mut part.suffix } else { &mut part.prefix }.push(c);
        }
        if is_quoted {
            return Err("has an apostrophe that is not closed");
        }
        part.group = last_group.map_or(0, |at| whole - at);
        // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
        if part.has_point && part.least_whole + part.least_fraction == 0 {
            part.least_whole = whole.min(1);
            part.least_fraction = part.most_fraction.min(1 - part.least_whole);
        }
        let has_digits = whole + part.most_fraction > 0;
        Ok((part, has_digits))
    }
}
