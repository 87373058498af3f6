//! `string`, `char` and `StringBuilder`.

use std::cmp::Ordering;
use std::sync::LazyLock;

use icu_collator::options::{CollatorOptions, Strength};
use icu_collator::{Collator, CollatorBorrowed};

use super::super::run::{Outcome, check_size, throw};
use super::super::value::{Contents, Value};
use super::{Call, Rows, out_of_range, range};

pub(super) const ROWS: Rows = &[
    ("*.ToString():string", |c| Ok(c.written(0)?.into())),
    ("#|DateTime|TimeSpan|Guid|DayOfWeek.ToString(string):string", |c| {
        let mut units = Vec::new();
        c.get(0).write(&c.get(1).string(), c.run.world, &mut units).map(|()| units.into())
    }),
    ("#|char.Equals(S):bool", equals),
    ("*.Equals(object):bool", equals),
    ("object|string::Equals(object,object):bool", equals),
    ("Environment::NewLine:string", |_| Ok("\r\n".into())),
    ("CultureInfo::InvariantCulture|CurrentCulture|InvariantInfo|CurrentInfo:CultureInfo", |_| {
        Ok(true.into())
    }),
    ("CultureInfo.NumberFormat|DateTimeFormat:CultureInfo", |_| Ok(true.into())),
    ("string::Empty:string", |_| Ok("".into())),
    ("string::new(char,int):string", |c| Ok(vec![c.int(0) as u16; count(c.int(1))?].into())),
    ("string::new(char[]):string", |c| Ok(chars(c.get(0)).into())),
    ("string::IsNullOrEmpty(string):bool", |c| Ok(c.get(0).units().is_empty().into())),
    ("string::IsNullOrWhiteSpace(string):bool", |c| {
        Ok(c.get(0).units().iter().all(|it| is_white(*it)).into())
    }),
    ("string::Concat(...object)|(ICollection<string>):string", |c| join(c, &[], 0)),
    ("string::Join(string,...object)|(string,ICollection<object>):string", |c| {
        join(c, c.get(0).units(), 1)
    }),
    ("string::Format(string,...object):string", |c| Ok(composite(c, 0)?.into())),
    ("string::Equals(string,string,StringComparison):bool", |c| Ok(compare(c).is_eq().into())),
    ("string.Equals(string,StringComparison):bool", |c| Ok(compare(c).is_eq().into())),
    (
        "string::Compare(string,string)|(string,string,bool)|(string,string,StringComparison):int",
        |c| Ok(Value::int(compare(c) as i32)),
    ),
    ("string.CompareTo(string):int", |c| Ok(Value::int(compare(c) as i32))),
    ("string::CompareOrdinal(string,string):int", |c| {
        let (a, b) = (c.get(0).units(), c.get(1).units());
        let difference =
            a.iter().zip(b).map(|(a, b)| i64::from(*a) - i64::from(*b)).find(|it| *it != 0);
        Ok(Value::int(difference.unwrap_or(a.len() as i64 - b.len() as i64)))
    }),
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
            search(c, |text, sought| {
                Value::int(
                    find(&text[within.clone()], sought).map_or(-1, |at| (within.start + at) as i64),
                )
            })
        },
    ),
    (
        "string.LastIndexOf(char)|(char,int)|(string)|(string,int)|(string,StringComparison):int",
        |c| {
            let size = c.text(0)?.len();
            let end = c
                .optional(2)
                .filter(|_| size > 0)
                .map_or(Ok(size), |at| range(size, at, None).map(|it| size.min(it.start + 1)))?;
            search(c, |text, sought| match sought.len() {
                0 => Value::int(end.saturating_sub(1)),
                length => place(text[..end].windows(length).rposition(|it| it == sought)),
            })
        },
    ),
    ("string.IndexOfAny(char[]):int", |c| {
        let sought = chars(c.get(1));
        Ok(place(c.text(0)?.iter().position(|it| sought.contains(it))))
    }),
    ("string.Contains(string):bool", |c| {
        search(c, |text, sought| find(text, sought).is_some().into())
    }),
    ("string.StartsWith(string)|(string,StringComparison):bool", |c| {
        search(c, |text, sought| text.starts_with(sought).into())
    }),
    ("string.EndsWith(string)|(string,StringComparison):bool", |c| {
        search(c, |text, sought| text.ends_with(sought).into())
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
    ("char::IsDigit(char)|(string,int):bool", |c| test(c, is_digit)),
    ("char::IsNumber(char)|(string,int):bool", |c| test(c, char::is_numeric)),
    ("char::IsLetter(char)|(string,int):bool", |c| test(c, char::is_alphabetic)),
    ("char::IsLetterOrDigit(char)|(string,int):bool", |c| {
        test(c, |it| it.is_alphabetic() || is_digit(it))
    }),
    ("char::IsWhiteSpace(char)|(string,int):bool", |c| test(c, char::is_whitespace)),
    ("char::IsControl(char)|(string,int):bool", |c| test(c, char::is_control)),
    ("char::IsUpper(char)|(string,int):bool", |c| test(c, char::is_uppercase)),
    ("char::IsLower(char)|(string,int):bool", |c| test(c, char::is_lowercase)),
    ("char::ToUpper|ToUpperInvariant(char):char", |c| Ok(Value::char(upper(c.int(0) as u16)))),
    ("char::ToLower|ToLowerInvariant(char):char", |c| Ok(Value::char(lower(c.int(0) as u16)))),
    ("char::ToString(char):string", |c| Ok(c.written(0)?.into())),
    ("StringBuilder::new()|(int)|(string)|(string,int):S", |c| {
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

fn count(n: i64) -> Outcome<usize> {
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

fn is_digit(c: char) -> bool {
    use icu_properties::props::{EnumeratedProperty, GeneralCategory};
    GeneralCategory::for_char(c) == GeneralCategory::DecimalNumber
}

fn test(c: &mut Call, test: fn(char) -> bool) -> Outcome {
    let unit = match c.optional(1) {
        Some(at) => c.text(0)?[range(c.text(0)?.len(), at, Some(1))?.start],
        None => c.int(0) as u16,
    };
    Ok(char::from_u32(unit.into()).is_some_and(test).into())
}

/// .NET maps one unit to one, so `ß` has no capital.
fn recased<I: ExactSizeIterator<Item = char>>(unit: u16, map: fn(char) -> I) -> u16 {
    let mapped = char::from_u32(unit.into())
        .map(map)
        .filter(|it| it.len() == 1)
        .and_then(|mut it| it.next());
    mapped.filter(|it| !it.is_ascii()).and_then(|it| u16::try_from(it).ok()).unwrap_or(unit)
}

fn upper(unit: u16) -> u16 {
    if unit < 128 {
        (unit as u8).to_ascii_uppercase().into()
    } else {
        recased(unit, char::to_uppercase)
    }
}

fn lower(unit: u16) -> u16 {
    if unit < 128 {
        (unit as u8).to_ascii_lowercase().into()
    } else {
        recased(unit, char::to_lowercase)
    }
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

fn compare(c: &Call) -> Ordering {
    match (c.get(0), c.get(1), c.option("StringComparison").unwrap_or(c.get(2).is_true().into())) {
        (Value::Text(a), Value::Text(b), 4) => a.cmp(b),
        (Value::Text(a), Value::Text(b), 5) => folded(a).cmp(&folded(b)),
        (Value::Text(a), Value::Text(b), comparison) => collate(a, b, comparison % 2 == 1),
        (a, b, _) => b.is_null().cmp(&a.is_null()),
    }
}

fn find(text: &[u16], sought: &[u16]) -> Option<usize> {
    let Some(first) = sought.first() else { return Some(0) };
    text.windows(sought.len()).position(|it| it[0] == *first && it == sought)
}

/// Looks for the first argument, a string or a character, in the receiver.
fn search(c: &mut Call, search: impl Fn(&[u16], &[u16]) -> Value) -> Outcome {
    let (text, unit) = (c.text(0)?, [c.int(1) as u16]);
    let sought = if let Value::Integer(..) = c.get(1) { &unit } else { c.text(1)? };
    c.run.work(text.len())?;
    Ok(match c.option("StringComparison") {
        Some(1 | 3 | 5) => search(&folded(text), &folded(sought)),
        _ => search(text, sought),
    })
}

fn replace(c: &mut Call, mut text: &[u16]) -> Outcome<Vec<u16>> {
    let (old, new, mut out) = (c.written(1)?, c.written(2)?, Vec::with_capacity(text.len()));
    if c.text(1).and(Ok(old.is_empty()))? {
        return throw("ArgumentException", "String cannot be of zero length.");
    }
    c.run.work(text.len())?;
    while let Some(at) = find(text, &old) {
        out.extend(text[..at].iter().chain(&new));
        check_size(out.len())?;
        text = &text[at + old.len()..];
    }
    out.extend(text);
    Ok(out)
}

fn trim(c: &mut Call, at_start: bool, at_end: bool) -> Outcome {
    let (text, set) = (c.text(0)?, chars(c.get(1)));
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
    c.run.step(text.len() * separators.len().max(1) / 16)?;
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
            start = at + length;
        }
        at += length.unwrap_or(1);
    }
    parts.push(text[start..].into());
    let keeps_empty = c.option("StringSplitOptions") != Some(1);
    parts.retain(|part| most > 0 && (keeps_empty || !part.units().is_empty()));
    c.sequence(parts)
}

fn join(c: &mut Call, separator: &[u16], at: usize) -> Outcome {
    let mut out = Vec::new();
    for (index, item) in c.items(at)?.iter().enumerate() {
        out.extend(separator.iter().filter(|_| index > 0));
        item.write("", c.run.world, &mut out)?;
        check_size(out.len())?;
    }
    Ok(out.into())
}

/// `String.Format`, of the argument `at` and the array after it.
fn composite(c: &mut Call, at: usize) -> Outcome<Vec<u16>> {
    let (format, values, mut out) = (c.string(at)?, c.items(at + 1)?, Vec::new());
    let mut rest = format.as_str();
    while let Some(brace) = rest.find(['{', '}']) {
        out.extend(rest[..brace].encode_utf16());
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            out.push(rest.as_bytes()[0].into());
            rest = &rest[2..];
            continue;
        }
        let hole =
            rest.strip_prefix('{').and_then(|it| it.split_once('}')).and_then(|(hole, after)| {
                let (hole, format) = hole.split_once(':').unwrap_or((hole, ""));
                let (index, width) = hole.split_once(',').unwrap_or((hole, "0"));
                Some((
                    values.get(index.trim_end().parse::<usize>().ok()?)?,
                    width.trim().parse::<i32>().ok()?,
                    format,
                    after,
                ))
            });
        let Some((value, width, format, after)) = hole else { return super::numbers::bad_format() };
        let start = out.len();
        value.write(format, c.run.world, &mut out)?;
        let blanks = count(i64::from(width).abs())?.saturating_sub(out.len() - start);
        let side = if width < 0 { out.len() } else { start };
        out.splice(side..side, std::iter::repeat_n(32, blanks));
        check_size(out.len())?;
        rest = after;
    }
    out.extend(rest.encode_utf16());
    Ok(out)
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
