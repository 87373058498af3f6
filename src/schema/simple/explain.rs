//! Words for what a value should have been.

use std::cmp::Ordering;

use super::{Fault, Invalid, Lexical, Prefixes, Scratch, SimpleType, Variety};
use crate::error::{counted, shown};
use crate::tree::is_plain_name;
use crate::value::calendar::Parts;

/// How many of an enumeration's values are named.
const MOST_NAMED: usize = 8;

impl SimpleType {
    #[cold]
    pub(super) fn explain(
        &self,
        fault: Fault,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> Box<Invalid> {
        let facets = &self.facets;
        let expected = match (fault, &self.variety) {
            (Fault::Item(index), Variety::List(item)) => {
                let text = text.split_ascii_whitespace().nth(index).unwrap_or_default();
                item.as_item(index as u64, text, prefixes, scratch)
            }
            (Fault::Spelling, Variety::Union(members)) => {
                let mut wanted: Vec<_> = (members.iter())
                    .filter_map(|member| member.check(text, prefixes, scratch).err())
                    .map(|invalid| invalid.expected)
                    .collect();
                wanted.dedup();
                if wanted.is_empty() {
                    "in a union of no types".into()
                } else {
                    wanted.join(", nor ")
                }
            }
            (Fault::Spelling | Fault::Item(_), _) => self.spelling(text.trim_ascii()),
            (Fault::Length(length), _) => self.length(length),
            (Fault::Pattern(index), _) => {
                let patterns = facets.patterns[index].sources().iter().map(|source| &**source);
                let hint = match facets.patterns[index].gives_up(&self.white_space.apply(text)) {
                    true => " (matching took too many steps, and was given up)",
                    false if facets.patterns[index].seems_anchored(text) => {
                        " (in XML Schema, `^` and `$` are plain characters: leave them out)"
                    }
                    false => self.spaces(text, scratch),
                };
                format!("in the pattern {}{hint}", alternatives(patterns))
            }
            (Fault::Bound(index), _) => {
                let bound = &facets.bounds[index];
                let is_time = matches!(self.variety, Variety::Atomic(Lexical::Moment(_)));
                let relation = match (bound.side == Ordering::Greater, bound.is_inclusive, is_time)
                {
                    (true, true, false) => "at least",
                    (true, false, false) => "more than",
                    (false, true, false) => "at most",
                    (false, false, false) => "less than",
                    (true, true, true) => "at or after",
                    (true, false, true) => "after",
                    (false, true, true) => "at or before",
                    (false, false, true) => "before",
                };
                format!("{relation} {}", bound.text)
            }
            (Fault::Digits, _) => {
                let number = Lexical::Decimal.decimal(text.trim_ascii());
                match number.map_or((0, 0), |number| number.digit_counts()) {
                    (_, fraction) if fraction > facets.fraction_digits => {
                        let most = counted(facets.fraction_digits, "digit");
                        format!("a number with at most {most} after the point")
                    }
                    _ => format!("a number of at most {}", counted(facets.total_digits, "digit")),
                }
            }
            (Fault::Enumeration, _) => self.choices(text) + self.spaces(text, scratch),
        };
        Box::new(Invalid { expected })
    }

    /// What a list is not, whose item at `index` is `text` and not of this type.
    pub(super) fn as_item(
        &self,
        index: u64,
        text: &str,
        prefixes: Prefixes<'_>,
        scratch: &mut Scratch,
    ) -> String {
        let expected = self.check(text, prefixes, scratch).err().map(|invalid| invalid.expected);
        let (text, expected) = (shown(text.as_bytes()), expected.unwrap_or_default());
        format!("a valid list: item {}, \"{text}\", is not {expected}", index + 1)
    }

    fn length(&self, length: u64) -> String {
        let unit = match self.variety {
            Variety::List(_) => "item",
            Variety::Atomic(Lexical::Hex | Lexical::Base64) => "byte",
            _ => "character",
        };
        let (min, max) = (self.facets.min_length, self.facets.max_length);
        let (relation, limit) = match length {
            _ if min == max => ("", min),
            length if length < min => ("at least ", min),
            _ => ("at most ", max),
        };
        format!("{relation}{} long, but {length}", counted(limit, unit))
    }

    fn choices(&self, text: &str) -> String {
        let known = self.facets.enumeration.iter().flat_map(|known| &known.values);
        let mut values: Vec<&str> = known.map(|(value, _)| &**value).collect();
        if values.len() <= MOST_NAMED {
            let lead = if values.len() == 1 { "" } else { "one of " };
            return format!("{lead}{}", alternatives(values.into_iter()));
        }
        let wanted = shown(text.trim_ascii().as_bytes()).to_lowercase();
        values.sort_by_cached_key(|value| strsim::levenshtein(&wanted, &value.to_lowercase()));
        let nearest = alternatives(values[..MOST_NAMED / 2].iter().copied());
        format!("one of {} values, such as {nearest}", values.len())
    }

    /// A hint, if only the white space around a value is wrong.
    fn spaces(&self, text: &str, scratch: &mut Scratch) -> &'static str {
        let trimmed = text.trim_ascii();
        let is_cause = trimmed != text && self.judge(trimmed, &|_| None, scratch).is_ok();
        if is_cause { " (the white space around it counts)" } else { "" }
    }

    /// What an atomic type is called, with a hint if `text` is a common way to misspell one.
    pub(super) fn spelling(&self, text: &str) -> String {
        let Variety::Atomic(lexical) = self.variety else { return "valid".into() };
        let name = match lexical {
            Lexical::String => "a string",
            Lexical::Language => "a language tag such as en-GB",
            Lexical::NameToken => "a name token, of letters, digits and `.-_:`",
            Lexical::Name => "an XML name",
            Lexical::LocalName => "an XML name without a colon",
            Lexical::Uri => "a URI",
            Lexical::Boolean => "a boolean",
            Lexical::Decimal => "a decimal",
            Lexical::Integer => "an integer",
            Lexical::Float | Lexical::Double => "a floating-point number",
            Lexical::Duration => "a duration such as P1DT2H30M",
            Lexical::Moment(Parts::DateTime) => "a date and time",
            Lexical::Moment(Parts::Time) => "a time",
            Lexical::Moment(Parts::Date) => "a date",
            Lexical::Moment(Parts::YearMonth) => "a year and month such as 2024-01",
            Lexical::Moment(Parts::Year) => "a year such as 2024",
            Lexical::Moment(Parts::MonthDay) => "a month and day such as --01-31",
            Lexical::Moment(Parts::Day) => "a day such as ---31",
            Lexical::Moment(Parts::Month) => "a month such as --01",
            Lexical::Hex => "pairs of hexadecimal digits",
            Lexical::Base64 => "base64",
            Lexical::QName | Lexical::Notation => "a qualified name",
        };
        hint(lexical, text).map_or(name.into(), |hint| format!("{name} ({hint})"))
    }
}

fn hint(lexical: Lexical, text: &str) -> Option<&'static str> {
    let shape: String =
        text.chars().take(19).map(|c| if c.is_ascii_digit() { '9' } else { c }).collect();
    let is_numeric = |marks: &str| {
        shape.contains('9') && shape.chars().all(|c| "9+-.".contains(c) || marks.contains(c))
    };
    Some(match lexical {
        _ if text.is_empty() => return None,
        Lexical::Boolean => "write true, false, 1 or 0",
        Lexical::Integer if is_numeric(", '") && shape.contains(['.', ',', ' ', '\'']) => {
            "write it with no fraction, and no mark between thousands"
        }
        Lexical::Decimal | Lexical::Float | Lexical::Double
            if is_numeric(", '") && !is_numeric("") =>
        {
            "write it as 1234.50, with a point and no mark between thousands"
        }
        Lexical::Decimal | Lexical::Integer if is_numeric("eE") && !is_numeric("") => {
            "write it without an exponent"
        }
        Lexical::Moment(Parts::Date) if shape == "9999-99-99" => "there is no such day",
        Lexical::Moment(Parts::Date) if shape.starts_with("9999-99-99T") => "leave out the time",
        Lexical::Moment(Parts::Date) => "write it as 2024-01-31",
        Lexical::Moment(Parts::DateTime) if shape == "9999-99-99T99:99:99" && text.len() <= 20 => {
            "there is no such day or time"
        }
        Lexical::Moment(Parts::DateTime) => "write it as 2024-01-31T09:30:00, or with Z or +01:00",
        Lexical::Moment(Parts::Time) if shape != "99:99:99" => "write it as 09:30:00",
        Lexical::Name | Lexical::LocalName if shape.starts_with('9') => {
            "a name cannot start with a digit"
        }
        Lexical::QName | Lexical::Notation => {
            let (prefix, local) = text.split_once(':')?;
            (is_plain_name(prefix) && is_plain_name(local))
                .then_some("its prefix is not declared")?
        }
        _ => return None,
    })
}

/// Gives "`a`, `b` or `c`".
fn alternatives<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let quoted: Vec<_> = texts.map(|text| format!("`{}`", shown(text.as_bytes()))).collect();
    match &quoted[..] {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
