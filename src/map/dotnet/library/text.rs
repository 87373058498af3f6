//! `string` and `StringBuilder`.

use std::cmp::Ordering;
use std::sync::LazyLock;

use icu_collator::options::{CollatorOptions, Strength};
use icu_collator::{Collator, CollatorBorrowed};

use super::super::run::{OBJECT_STEPS, Outcome, check_count, check_size, throw};
use super::super::value::{Contents, Value};
use super::characters::{lower, upper};
use super::composite::composite;
use super::{Call, Rows, out_of_range, range};

pub(super) const ROWS: Rows = &[
    ("*.ToString():string", |c| Ok(c.written(0)?.into())),
    ("#|char.Equals(S):bool", equals),
    ("*.Equals(object):bool", equals),
    ("*::Equals(object,object):bool", equals),
    ("Environment::NewLine:string", |_| Ok("\r\n".into())),
    ("string::Empty:string", |_| Ok("".into())),
    ("string::new(char,int):string", |c| Ok(vec![c.int(0) as u16; count(c.int(1))?].into())),
    ("string::new(char[]):string", |c| Ok(chars(c.get(0)).into())),
    ("string::IsNullOrEmpty(string):bool", |c| Ok(c.get(0).units().is_empty().into())),
    ("string::IsNullOrWhiteSpace(string):bool", |c| {
        Ok(c.get(0).units().iter().all(|it| is_white(*it)).into())
    }),
    ("string::Equals(string,string,StringComparison):bool", |c| Ok((compare(c) == 0).into())),
    ("string.Equals(string,StringComparison):bool", |c| Ok((compare(c) == 0).into())),
    (
        "string::Compare(string,string)|(string,string,bool)|(string,string,StringComparison):int",
        |c| Ok(Value::int(compare(c))),
    ),
    ("string.CompareTo(string):int", |c| Ok(Value::int(compare(c)))),
    ("string::CompareOrdinal(string,string):int", |c| Ok(Value::int(compare_as(c, 4)))),
    ("string.Length:int", |c| Ok(Value::int(c.text(0)?.len()))),
    ("string.[](int):char", |c| unit_at(c.text(0)?, c.int(1))),
    ("string.Substring(int)|(int,int):string", |c| {
        Ok(c.text(0)?[range(c.text(0)?.len(), c.int(1), c.optional(2))?].into())
    }),
    ("string.Remove(int)|(int,int):string", |c| {
        let text = c.text(0)?;
        let gone = range(text.len(), c.int(1), c.optional(2))?;
        if gone.is_empty() && c.optional(2).is_none() {
            return out_of_range();
        }
        Ok([&text[..gone.start], &text[gone.end..]].concat().into())
    }),
    ("string.Insert(int,string):string", |c| {
        let (before, after) = c.text(0)?.split_at(range(c.text(0)?.len(), c.int(1), None)?.start);
        Ok([before, c.text(2)?, after].concat().into())
    }),
    (
        "string.IndexOf(char)|(char,int)|(char,int,int)|(string)|(string,int)|(string,int,int)|(string,StringComparison)|(string,int,StringComparison):int",
        |c| {
            let within = range(c.text(0)?.len(), c.optional(2).unwrap_or(0), c.optional(3))?;
            let found = search(c, within.clone(), find)?;
            Ok(place(found.map(|at| within.start + at)))
        },
    ),
    (
        "string.LastIndexOf(char)|(char,int)|(string)|(string,int)|(string,StringComparison):int",
        |c| {
            let size = c.text(0)?.len();
            // A string may be sought from just beyond the end.
            let least = i64::from(matches!(c.get(1), Value::Integer(..)));
            let end = match c.optional(2).filter(|_| size > 0) {
                Some(at) => size.min(range(size, at, Some(least))?.start + 1),
                None => size,
            };
            c.run.work(end)?;
            search(c, 0..end, |text, sought| match sought.len() {
                0 => Some(end.saturating_sub(1)),
                length => text.windows(length).rposition(|it| it == sought),
            })
            .map(place)
        },
    ),
    ("string.IndexOfAny(char[]):int", |c| {
        let sought = c.contents(1).map(drop).map(|()| chars(c.get(1)))?;
        c.run.step(c.text(0)?.len() * sought.len() / 64)?;
        Ok(place(c.text(0)?.iter().position(|it| sought.contains(it))))
    }),
    ("string.Contains(string):bool", |c| {
        Ok(search(c, 0..c.text(0)?.len(), find)?.is_some().into())
    }),
    ("string.StartsWith(string)|(string,StringComparison):bool", |c| {
        let end = c.text(1)?.len().min(c.text(0)?.len());
        Ok(search(c, 0..end, find)?.is_some().into())
    }),
    ("string.EndsWith(string)|(string,StringComparison):bool", |c| {
        let size = c.text(0)?.len();
        Ok(search(c, size.saturating_sub(c.text(1)?.len())..size, find)?.is_some().into())
    }),
    ("string.Replace(string,string)|(char,char):string", |c| Ok(replace(c, c.text(0)?)?.into())),
    ("string.ToUpper|ToUpperInvariant():string", |c| {
        Ok(Value::Text(c.text(0)?.iter().map(|it| upper(*it)).collect()))
    }),
    ("string.ToLower|ToLowerInvariant():string", |c| {
        Ok(Value::Text(c.text(0)?.iter().map(|it| lower(*it)).collect()))
    }),
    ("string.Trim():string", |c| trim(c, true, true)),
    ("string.Trim(...char):string", |c| trim(c, true, true)),
    ("string.TrimStart(...char):string", |c| trim(c, true, false)),
    ("string.TrimEnd(...char):string", |c| trim(c, false, true)),
    ("string.PadLeft(int)|(int,char):string", |c| Ok([&padding(c)?, c.text(0)?].concat().into())),
    ("string.PadRight(int)|(int,char):string", |c| Ok([c.text(0)?, &padding(c)?].concat().into())),
    ("string.ToCharArray():char[]", |c| c.items(0).and_then(|items| c.sequence(items))),
    (
        "string.Split(...char)|(char[],int)|(char[],StringSplitOptions)|(string[],StringSplitOptions):string[]",
        split,
    ),
    ("StringBuilder::new()|(int)|(string)|(string,int):S", |c| {
        c.capacity()?;
        c.run.step(OBJECT_STEPS)?;
        Ok(Value::object(
            c.result,
            Contents { units: c.get(0).units().into(), ..Contents::default() },
        ))
    }),
    ("StringBuilder.Append(object):S", |c| append(c, c.written(1)?)),
    ("StringBuilder.Append(char[]):S", |c| append(c, chars(c.get(1)))),
    ("StringBuilder.Append(char,int):S", |c| append(c, vec![c.int(1) as u16; count(c.int(2))?])),
    ("StringBuilder.AppendLine()|(string):S", |c| {
        append(c, [c.get(1).units(), &[13, 10]].concat())
    }),
    ("StringBuilder.AppendFormat(string,...object):S", |c| {
        composite(c, 1).and_then(|units| append(c, units))
    }),
    ("StringBuilder.Insert(int,object):S", |c| splice(c, Some(0), c.written(2)?)),
    ("StringBuilder.Insert(int,char[]):S", |c| splice(c, Some(0), chars(c.get(2)))),
    ("StringBuilder.Equals(S):bool", |c| {
        let text = c.written(0)?;
        c.run.work(text.len())?;
        Ok((!c.get(1).is_null() && text == c.written(1)?).into())
    }),
    ("StringBuilder.Remove(int,int):S", |c| splice(c, c.optional(2), Vec::new())),
    ("StringBuilder.Clear():S", |c| splice(c, None, Vec::new())),
    ("StringBuilder.Replace(string,string)|(char,char):S", |c| {
        let mut contents = c.contents(0)?;
        contents.units = replace(c, &contents.units)?;
        Ok(c.get(0).clone())
    }),
    ("StringBuilder.Length:int", |c| Ok(Value::int(c.contents(0)?.units.len()))),
    ("StringBuilder.Length=(int):void", |c| {
        c.contents(0)?.units.resize(count(c.int(1))?, 0);
        c.run.work(count(c.int(1))?).map(|()| Value::Null)
    }),
    ("StringBuilder.[](int):char", |c| unit_at(&c.contents(0)?.units, c.int(1))),
    ("StringBuilder.[]=(int,char):S", |c| splice(c, Some(1), c.written(2)?)),
];

fn equals(c: &mut Call) -> Outcome {
    Ok((c.get(0) == c.get(1)).into())
}

pub(super) fn place(at: Option<usize>) -> Value {
    at.map_or(Value::int(-1), Value::int)
}

pub(super) fn count(n: i64) -> Outcome<usize> {
    let count = usize::try_from(n).or_else(|_| out_of_range())?;
    check_size(count).map(|()| count)
}

fn unit_at(text: &[u16], at: i64) -> Outcome {
    super::collections::position(at, text.len()).map(|at| Value::char(text[at]))
}

/// The characters of a `char[]`, with none for `null`.
fn chars(array: &Value) -> Vec<u16> {
    let Value::Object(array) = array else { return Vec::new() };
    array.lock().items.iter().map(|it| it.integer() as u16).collect()
}

fn is_white(unit: u16) -> bool {
    char::from_u32(unit.into()).is_some_and(char::is_whitespace)
}

fn folded(text: &[u16]) -> Vec<u16> {
    text.iter().map(|it| upper(*it)).collect()
}

/// The invariant culture's order.
pub(super) fn collate(a: &[u16], b: &[u16], ignores_case: bool) -> Ordering {
    static COLLATORS: LazyLock<[Option<CollatorBorrowed<'static>>; 2]> = LazyLock::new(|| {
        [Strength::Tertiary, Strength::Secondary].map(|strength| {
            let mut options = CollatorOptions::default();
            options.strength = Some(strength);
            Collator::try_new(Default::default(), options).ok()
        })
    });
    COLLATORS[usize::from(ignores_case)]
        .as_ref()
        .map_or_else(|| a.cmp(b), |it| it.compare_utf16(a, b))
}

fn compare(c: &Call) -> i64 {
    compare_as(c, c.option("StringComparison").unwrap_or(c.get(2).is_true().into()))
}

/// An ordinal comparison gives the difference of the first units that differ.
fn compare_as(c: &Call, comparison: i64) -> i64 {
    let difference = |map: fn(u16) -> u16| {
        let (a, b) = (c.get(0).units(), c.get(1).units());
        let mut differences = a.iter().zip(b).map(|(a, b)| i64::from(map(*a)) - i64::from(map(*b)));
        differences.find(|it| *it != 0).unwrap_or(a.len() as i64 - b.len() as i64)
    };
    match (c.get(0), c.get(1), comparison) {
        (Value::Text(_), Value::Text(_), 4) => difference(|it| it),
        (Value::Text(_), Value::Text(_), 5) => difference(upper),
        (Value::Text(a), Value::Text(b), _) => collate(a, b, comparison % 2 == 1) as i64,
        (a, b, _) => b.is_null().cmp(&a.is_null()) as i64,
    }
}

fn find(text: &[u16], sought: &[u16]) -> Option<usize> {
    let Some(first) = sought.first() else { return Some(0) };
    text.windows(sought.len()).position(|it| it[0] == *first && it == sought)
}

/// The steps of the worst search, in which a long string all but matches at every place.
fn overlaps(text: &[u16], sought: &[u16]) -> usize {
    text.len().saturating_sub(sought.len()).saturating_mul(sought.len()) / 4096
}

/// Looks for the first argument, a string or a character, in a part of the receiver.
fn search(
    c: &mut Call,
    within: std::ops::Range<usize>,
    search: impl Fn(&[u16], &[u16]) -> Option<usize>,
) -> Outcome<Option<usize>> {
    let (text, unit) = (&c.text(0)?[within], [c.int(1) as u16]);
    let sought = if let Value::Integer(..) = c.get(1) { &unit } else { c.text(1)? };
    c.run.step(if sought.len() > 64 { overlaps(text, sought) } else { 0 })?;
    if let Some(1 | 3 | 5) = c.option("StringComparison") {
        return c.run.work(text.len()).map(|()| search(&folded(text), &folded(sought)));
    }
    let found = search(text, sought);
    c.run.work(found.unwrap_or(text.len())).map(|()| found)
}

fn replace(c: &mut Call, mut text: &[u16]) -> Outcome<Vec<u16>> {
    let (old, new, mut out) = (c.written(1)?, c.written(2)?, Vec::with_capacity(text.len()));
    if c.text(1).and(Ok(old.is_empty()))? {
        return throw("ArgumentException", "String cannot be of zero length.");
    }
    c.run.step(text.len() / 16 + overlaps(text, &old))?;
    while let Some(at) = find(text, &old) {
        out.extend(text[..at].iter().chain(&new));
        check_size(out.len())?;
        text = &text[at + old.len()..];
    }
    out.extend(text);
    c.run.work(out.len()).map(|()| out)
}

fn trim(c: &mut Call, at_start: bool, at_end: bool) -> Outcome {
    let (text, set) = (c.text(0)?, chars(c.get(1)));
    c.run.step(text.len() * set.len().max(4) / 64)?;
    let is_cut = |unit: &&u16| if set.is_empty() { is_white(**unit) } else { set.contains(unit) };
    let text = &text[if at_start { text.iter().take_while(is_cut).count() } else { 0 }..];
    Ok(text[..text.len() - if at_end { text.iter().rev().take_while(is_cut).count() } else { 0 }]
        .into())
}

fn padding(c: &Call) -> Outcome<Vec<u16>> {
    let unit = c.arguments.get(2).map_or(32, |it| it.integer() as u16);
    Ok(vec![unit; count(c.int(1))?.saturating_sub(c.text(0)?.len())])
}

fn split(c: &mut Call) -> Outcome {
    let (text, most) = (
        c.text(0)?,
        c.optional(2)
            .map_or(Ok(usize::MAX), |it| usize::try_from(it).or_else(|_| out_of_range()))?,
    );
    let separators = if c.get(1).is_null() { Vec::new() } else { c.items(1)? };
    let lengths = separators.iter().map(|it| 1 + it.units().len() / 256).sum::<usize>();
    c.run.step(text.len().saturating_mul(lengths.max(1)) / 16)?;
    let separator_at = |at: usize| match separators.is_empty() {
        true => is_white(text[at]).then_some(1),
        false => separators.iter().find_map(|it| match it {
            Value::Integer(unit, _) => (i64::from(text[at]) == *unit).then_some(1),
            _ => Some(it.units().len())
                .filter(|length| *length > 0 && text[at..].starts_with(it.units())),
        }),
    };
    let (mut parts, mut start, mut at) = (Vec::<Value>::new(), 0, 0);
    while at < text.len() && parts.len() + 1 < most {
        let length = separator_at(at);
        if let Some(length) = length {
            parts.push(text[start..at].into());
            check_count(parts.len())?;
            start = at + length;
        }
        at += length.unwrap_or(1);
    }
    parts.push(text[start..].into());
    let keeps_empty = c.option("StringSplitOptions") != Some(1);
    parts.retain(|part| most > 0 && (keeps_empty || !part.units().is_empty()));
    c.sequence(parts)
}

fn append(c: &mut Call, units: Vec<u16>) -> Outcome {
    c.run.work(units.len())?;
    let mut contents = c.contents(0)?;
    contents.units.extend(units);
    check_size(contents.units.len()).map(|()| c.get(0).clone())
}

/// Replaces `length` units of a builder, from the place that the first argument gives.
fn splice(c: &mut Call, length: Option<i64>, units: Vec<u16>) -> Outcome {
    let mut contents = c.contents(0)?;
    let gone = range(contents.units.len(), c.int(1), length)?;
    let is_moved = gone.len() != units.len();
    contents.units.splice(gone, units);
    c.run.work(if is_moved { contents.units.len() } else { 0 }).map(|()| c.get(0).clone())
}
