//! `Regex`, on top of `fancy_regex`.

use std::sync::Arc;

use fancy_regex::Regex;

use super::super::run::{Outcome, check_bytes, check_count, check_size, stop, throw};
use super::super::types::Type;
use super::super::value::{Contents, Value};
use super::collections::part;
use super::{Call, Rows};

const MOST_CACHED: usize = 256;
/// In bytes. Compiling takes hundreds of times as much memory.
const LONGEST_PATTERN: usize = 1 << 16;

pub(super) const ROWS: Rows = &[
    ("Regex::new(string)|(string,RegexOptions):S", |c| {
        let pattern = Some(cached(c, 0)?);
        Ok(Value::object(
            c.result,
            Contents { items: vec![c.get(0).clone()], pattern, ..Contents::default() },
        ))
    }),
    ("Regex::IsMatch(string,string)|(string,string,RegexOptions):bool", is_match),
    ("Regex.IsMatch(string):bool", is_match),
    ("Regex::Match(string,string)|(string,string,RegexOptions):Match", first_match),
    ("Regex.Match(string):Match", first_match),
    ("Regex::Matches(string,string)|(string,string,RegexOptions):MatchCollection", all_matches),
    ("Regex.Matches(string):MatchCollection", all_matches),
    ("Regex::Replace(string,string,string)|(string,string,string,RegexOptions):string", replace),
    ("Regex.Replace(string,string)|(string,string,int):string", replace),
    ("Regex::Split(string,string)|(string,string,RegexOptions):string[]", split),
    ("Regex.Split(string):string[]", split),
    ("Regex::Escape(string):string", |c| {
        let escape = |c: char| match "\t\n\x0c\r".find(c) {
            Some(at) => format!("\\{}", &"tnfr"[at..=at]),
            None if "\\*+?|{[()^$.# ".contains(c) => format!("\\{c}"),
            None => c.into(),
        };
        Ok(c.string(0)?.chars().map(escape).collect::<String>().as_str().into())
    }),
    // A group's parts are its text, success, index and name. A match has its groups after those.
    ("Group.Value:string", |c| part(c, 0)),
    ("Group.Success:bool", |c| part(c, 1)),
    ("Group.Index:int", |c| part(c, 2)),
    ("Group.Length:int", |c| Ok(Value::int(part(c, 0)?.units().len()))),
    ("Match.Groups:GroupCollection", |c| part(c, 4)),
    ("GroupCollection.[](int)|(string):Group", |c| {
        let groups = c.items(0)?;
        let is_named = |it: &&Value| matches!(it, Value::Object(it) if it.lock().items.get(3) == Some(c.get(1)));
        let number = c.optional(1).or_else(|| c.get(1).string().parse().ok());
        let found = number.map_or_else(|| groups.iter().find(is_named), |n| groups.get(n as usize));
        Ok(found.cloned().unwrap_or_else(|| Value::sequence(c.result, parts(None, 0, None))))
    }),
];

pub(in super::super) struct Pattern {
    regex: Regex,
    /// The regex's index and name of each group, in .NET's order: the unnamed ones come first.
    groups: Vec<(usize, Option<String>)>,
}

/// Where each group matched, in bytes.
type Spans = Vec<Option<(usize, usize)>>;

impl Pattern {
    pub fn new(source: &str, options: i64) -> Result<Self, String> {
        let invalid = |why: &str| {
            format!("the regular expression `{source}` is invalid or not supported: {why}")
        };
        if source.len() > LONGEST_PATTERN {
            return Err(format!(
                "a regular expression is longer than the limit of {LONGEST_PATTERN} bytes"
            ));
        }
        let flags = [(1, "(?i)"), (2, "(?m)"), (16, "(?s)"), (32, "(?x)")]
            .into_iter()
            .filter(|it| options & it.0 != 0);
        let flags: String = flags.map(|it| it.1).collect();
        let translated = translate(source, options & 2 != 0).map_err(invalid)?;
        let regex = Regex::new(&(flags + &translated)).map_err(|why| invalid(&why.to_string()))?;
        let mut groups: Vec<_> =
            regex.capture_names().map(|name| name.map(str::to_owned)).enumerate().collect();
        groups.sort_by_key(|it| it.1.is_some());
        let has_numbered_reference =
            source.as_bytes().windows(2).any(|it| matches!(it, [b'\\', b'1'..=b'9']));
        if has_numbered_reference && !groups.is_sorted_by_key(|it| it.0) {
            return Err(invalid("a reference by number follows a named group"));
        }
        Ok(Self { regex, groups })
    }

    fn find(&self, text: &str, most: usize) -> Outcome<Vec<Spans>> {
        let (mut found, mut at) = (Vec::new(), 0);
        // The library's own iterator skips an empty match right after another match, and .NET does not.
        while at <= text.len() && found.len() < most {
            let Some(captures) = self.regex.captures_from_pos(text, at).or_else(gave_up)? else {
                break;
            };
            let spans: Spans = self
                .groups
                .iter()
                .map(|it| captures.get(it.0).map(|it| (it.start(), it.end())))
                .collect();
            let (start, end) = whole(&spans);
            at = if end > start {
                end
            } else {
                end + text[end..].chars().next().map_or(1, char::len_utf8)
            };
            found.push(spans);
            check_count(found.len() * (1 + self.groups.len()))?;
        }
        Ok(found)
    }

    /// `before` is a place in the text, in bytes and in units, from which indexes are counted.
    fn object(&self, text: &str, spans: &Spans, before: (usize, usize)) -> Value {
        let units = |part: &str| part.encode_utf16().count();
        let index = |start| {
            text.get(before.0..start)
                .map_or_else(|| units(&text[..start]), |it| before.1 + units(it))
        };
        let group = |at: usize| {
            let span = spans.get(at).copied().flatten();
            parts(
                span.map(|it| &text[it.0..it.1]),
                span.map_or(0, |it| index(it.0)),
                self.groups[at].1.as_deref(),
            )
        };
        let groups =
            (0..spans.len().max(1)).map(|at| Value::sequence(&Type::plain("Group"), group(at)));
        let groups = Value::sequence(&Type::plain("GroupCollection"), groups.collect());
        Value::sequence(&Type::plain("Match"), group(0).into_iter().chain([groups]).collect())
    }

    /// What the text after a `$` in a replacement stands for, and its length.
    fn substitute<'t>(
        &self,
        after: &str,
        text: &'t str,
        spans: &Spans,
    ) -> Option<(&'t str, usize)> {
        let group = |at: usize| Some(spans.get(at)?.map_or("", |it| &text[it.0..it.1]));
        Some(match after.chars().next()? {
            '$' => ("$", 1),
            '&' => (group(0)?, 1),
            '+' => (group(spans.len() - 1)?, 1),
            '`' => (&text[..whole(spans).0], 1),
            '\'' => (&text[whole(spans).1..], 1),
            '_' => (text, 1),
            '{' => {
                let name = after[1..].split_once('}')?.0;
                let at = name
                    .parse()
                    .ok()
                    .or_else(|| self.groups.iter().position(|it| it.1.as_deref() == Some(name)));
                (group(at?)?, name.len() + 2)
            }
            _ => {
                let length = after.bytes().take_while(u8::is_ascii_digit).count();
                (group(after[..length].parse().ok()?)?, length)
            }
        })
    }
}

/// Rewrites what the two syntaxes read differently.
fn translate(source: &str, is_multiline: bool) -> Result<String, &'static str> {
    const END: &str = r"(?=\n?\z)";
    let (mut out, mut chars) = (String::new(), source.chars());
    // Where the open class's members begin in `out`.
    let mut class = None;
    while let Some(c) = chars.next() {
        match (c, class) {
            ('\\', _) => match chars.next().ok_or("it ends in a backslash")? {
                'Z' => out += END,
                'b' if class.is_some() => out += r"\x08",
                '0' => {
                    let rest = chars.as_str();
                    let length =
                        rest.bytes().take(2).take_while(|it| matches!(it, b'0'..=b'7')).count();
                    out +=
                        &format!("\\x{:02x}", u8::from_str_radix(&rest[..length], 8).unwrap_or(0));
                    chars = rest[length..].chars();
                }
                'c' => {
                    let letter = chars.next().filter(char::is_ascii_alphabetic);
                    out += &format!("\\x{:02x}", letter.ok_or("`\\c` needs a letter")? as u8 & 31);
                }
                c if c.is_ascii_alphabetic() && !"abBdDefknprstuvwxzAGPSW".contains(c) => {
                    return Err("it has an unknown escape");
                }
                c if c.is_ascii_alphanumeric() => out.extend(['\\', c]),
                c => out += &format!("\\x{{{:x}}}", u32::from(c)),
            },
            ('[', None) => {
                out.push('[');
                if chars.as_str().starts_with('^') {
                    out.extend(chars.next());
                }
                class = Some(out.len());
            }
            (']', Some(start)) if start < out.len() => {
                out.push(']');
                class = None;
            }
            ('-', Some(_)) if chars.as_str().starts_with('[') => {
                return Err("it subtracts a class");
            }
            // No range begins at a class such as `\w`, or doubles its hyphen.
            ('-', Some(_))
                if ["\\w", "\\d", "\\s", "\\W", "\\D", "\\S", "-"]
                    .iter()
                    .any(|it| out.ends_with(it)) =>
            {
                out += r"\x2d"
            }
            ('[' | ']' | '&' | '~' | ' ' | '#', Some(_)) => {
                out += &format!("\\x{:x}", u32::from(c))
            }
            ('{', None) if chars.as_str().starts_with(',') => out += r"\{",
            ('$', None) if !is_multiline => out += &format!("(?:$|{END})"),
            _ => out.push(c),
        }
    }
    Ok(out)
}

fn gave_up<T>(why: fancy_regex::Error) -> Outcome<T> {
    stop(format!("a regular expression gave up: {why}"))
}

fn whole(spans: &Spans) -> (usize, usize) {
    spans.first().copied().flatten().unwrap_or_default()
}

/// About how many bytes the objects of a match take.
fn weight(spans: &Spans) -> usize {
    let lengths = spans.iter().flatten().map(|(start, end)| end - start).sum::<usize>();
    512 + 256 * spans.len() + 2 * lengths
}

fn parts(text: Option<&str>, index: usize, name: Option<&str>) -> Vec<Value> {
    vec![
        text.unwrap_or("").into(),
        text.is_some().into(),
        Value::int(index),
        name.map_or(Value::Null, Value::from),
    ]
}

fn cached(c: &mut Call, at: usize) -> Outcome<Arc<Pattern>> {
    let key = (c.text(at)?.into(), c.option("RegexOptions").unwrap_or(0));
    if let Some(pattern) = c.run.patterns.get(&key) {
        return Ok(pattern.clone());
    }
    if c.run.patterns.len() == MOST_CACHED {
        c.run.patterns.clear();
    }
    c.run.step(10_000)?;
    let pattern = Arc::new(
        Pattern::new(&c.string(at)?, key.1).or_else(|why| throw("ArgumentException", why))?,
    );
    c.run.patterns.insert(key, pattern.clone());
    Ok(pattern)
}

/// The pattern and the text of a call, static or not.
fn subject(c: &mut Call) -> Outcome<(Arc<Pattern>, String)> {
    let own = if let Value::Object(regex) = c.get(0) { regex.lock().pattern.clone() } else { None };
    let text = c.string(usize::from(own.is_some()))?;
    c.run.step(16 + text.len() / 4)?;
    Ok((own.map_or_else(|| cached(c, 1), Ok)?, text))
}

fn is_match(c: &mut Call) -> Outcome {
    let (pattern, text) = subject(c)?;
    Ok(pattern.regex.is_match(text.as_str()).or_else(gave_up)?.into())
}

fn first_match(c: &mut Call) -> Outcome {
    let (pattern, text) = subject(c)?;
    let spans = pattern.find(&text, 1)?.pop().unwrap_or_default();
    check_bytes(weight(&spans))?;
    c.run.step(weight(&spans) / 32).map(|()| pattern.object(&text, &spans, (0, 0)))
}

fn all_matches(c: &mut Call) -> Outcome {
    let ((pattern, text), mut before, mut matches) = (subject(c)?, (0, 0), Vec::new());
    let found = pattern.find(&text, usize::MAX)?;
    let bytes = found.iter().map(weight).sum();
    check_bytes(bytes)?;
    c.run.step(bytes / 32)?;
    for spans in found {
        let start = whole(&spans).0.max(before.0);
        before = (start, before.1 + text[before.0..start].encode_utf16().count());
        matches.push(pattern.object(&text, &spans, before));
    }
    c.sequence(matches)
}

fn replace(c: &mut Call) -> Outcome {
    let ((pattern, text), replacement) = (subject(c)?, c.string(2)?);
    if c.optional(3).is_some_and(|most| most < -1) {
        return super::out_of_range();
    }
    let (mut out, mut done) = (String::new(), 0);
    for spans in pattern.find(&text, c.optional(3).map_or(usize::MAX, |most| most as usize))? {
        out += text.get(done..whole(&spans).0).unwrap_or("");
        done = whole(&spans).1;
        c.run.work(replacement.len())?;
        let mut rest = replacement.as_str();
        while let Some((before, after)) = rest.split_once('$') {
            let (part, length) = pattern.substitute(after, &text, &spans).unwrap_or(("$", 0));
            out.extend([before, part]);
            check_size(out.len())?;
            rest = &after[length..];
        }
        out += rest;
        check_size(out.len())?;
    }
    Ok((out + &text[done..]).as_str().into())
}

fn split(c: &mut Call) -> Outcome {
    let ((pattern, text), mut parts, mut done) = (subject(c)?, Vec::new(), 0);
    let mut captured = 0;
    for spans in pattern.find(&text, usize::MAX)? {
        parts.push(text.get(done..whole(&spans).0).unwrap_or("").into());
        for (start, end) in spans.iter().skip(1).flatten() {
            captured += end - start;
            check_bytes(2 * captured)?;
            c.run.work(end - start)?;
            parts.push(text[*start..*end].into());
        }
        done = whole(&spans).1;
    }
    parts.push(text[done..].into());
    c.sequence(parts)
}
