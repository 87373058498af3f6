//! File names with `{field}`, `{n}`, `{file}` and BizTalk's `%Macros%` in them.

use std::fmt::Write;
use std::hash::{BuildHasher, Hasher};
use std::path::{Path, is_separator};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::container;
use crate::error::{Error, ErrorKind, Result};
use crate::filter::PropertyId;
use crate::xpath::forward::as_text;

enum Part {
    Text(String),
    Property(PropertyId, String),
    Number,
    /// The input's name without its folder, and with or without its extensions.
    InputName,
    InputStem,
    MessageId,
}

pub(crate) struct Template {
    pub text: String,
    /// What precedes the first path segment that varies, with its last separator.
    pub folder: String,
    parts: Vec<Part>,
}

/// What a template is filled in from.
pub(crate) struct Naming<'a, F> {
    pub input: &'a str,
    pub property: F,
    /// The file's number in its destination. Without one, the name stands for all of them.
    pub number: Option<u64>,
}

impl Template {
    /// The time macros all take `now`, so that they never divide one run's records.
    pub fn parse(
        text: &str,
        now: Timestamp,
        resolve: &dyn Fn(&str) -> Result<Option<PropertyId>>,
    ) -> Result<Self> {
        let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text);
        let fail = |rest: &str, error: Error| {
            error.at((text.len() - rest.len()) as u64).in_expression("destination", text)
        };
        while let Some(c) = rest.chars().next() {
            let enclosed = |closer| rest[1..].split_once(closer).map(|(name, _)| name);
            let (part, length) = match c {
                '{' | '}' if rest[1..].starts_with(c) => (Part::Text(c.into()), 2),
                '{' => {
                    let name = enclosed('}')
                        .ok_or_else(|| fail(rest, Error::usage("this `{` is never closed")))?;
                    let part = match resolve(name).map_err(|error| fail(rest, error))? {
                        Some(property) => Part::Property(property, name.to_owned()),
                        None if name == "n" => Part::Number,
                        None => Part::InputStem,
                    };
                    (part, name.len() + 2)
                }
                '%' => (enclosed('%')
                    .and_then(|name| Some((macro_named(name, now)?, name.len() + 2))))
                .unwrap_or((Part::Text(c.into()), 1)),
                _ => (Part::Text(c.into()), c.len_utf8()),
            };
            match part {
                Part::Text(text) => literal += &text,
                part => parts.extend([Part::Text(std::mem::take(&mut literal)), part]),
            }
            rest = &rest[length..];
        }
        parts.push(Part::Text(literal));
        let Part::Text(first) = &mut parts[0] else {
            unreachable!("text precedes every other part")
        };
        let folder: String =
            first.drain(..first.rfind(is_separator).map_or(0, |at| at + 1)).collect();
        let template = Self { text: text.to_owned(), folder, parts };

        let shape: String = template
            .parts
            .iter()
            .map(|part| if let Part::Text(text) = part { text } else { "x" })
            .collect();
        if shape.split(is_separator).any(|segment| matches!(segment, "" | "." | "..")) {
            let error = Error::usage(
                "a destination must name a file, with no `.` or `..` after a placeholder",
            );
            return Err(fail(
                "",
                error.with_help("for a file per record in a folder, write folder/{n}.xml"),
            ));
        }
        Ok(template)
    }

    /// The file's name, if it has no placeholder.
    pub fn fixed_name(&self) -> Option<&str> {
        if let [Part::Text(name)] = &self.parts[..] { Some(name) } else { None }
    }

    pub fn depends_on_record(&self) -> bool {
        self.properties().next().is_some()
    }

    /// The properties that it names files by.
    pub fn properties(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Property(_, name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn has_number(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Number))
    }

    pub fn has_message_id(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::MessageId))
    }

    /// Appends the name within [`Self::folder`]. Returns a digest of the values in it, which tells
    /// `a-b` and `c` from `a` and `b-c` where the name cannot.
    pub fn fill<'v>(
        &self,
        naming: &Naming<'_, impl Fn(PropertyId) -> Option<&'v [u8]>>,
        out: &mut String,
    ) -> Result<u64> {
        let mut digest = foldhash::fast::FixedState::default().build_hasher();
        let input = if naming.input == "-" { "stdin" } else { naming.input };
        for part in &self.parts {
            let start = out.len();
            match (part, naming.number) {
                (Part::Text(text), _) => out.push_str(text),
                (Part::Number, None) => out.push_str("\0n"),
                (Part::MessageId, None) => out.push_str("\0i"),
                (Part::Number, Some(number)) => _ = write!(out, "{number}"),
                (Part::MessageId, Some(_)) => {
                    _ = write!(out, "{:X}", uuid::Uuid::new_v4().braced())
                }
                (Part::InputName, _) => {
                    encode(&Path::new(input).file_name().unwrap_or_default().to_string_lossy(), out)
                }
                (Part::InputStem, _) => encode(container::stem(input), out),
                (Part::Property(property, name), _) => {
                    match (naming.property)(*property).map(<[u8]>::trim_ascii) {
                        Some([]) => return Err(self.unnamed(name, "empty")),
                        Some(value) => encode(as_text(value), out),
                        None => return Err(self.unnamed(name, "null")),
                    }
                }
            }
            digest.write_usize(out.len() - start);
        }
        Ok(digest.finish())
    }

    #[cold]
    fn unnamed(&self, field: &str, state: &str) -> Error {
        Error::new(
            ErrorKind::Record,
            format!("`{field}` is {state}, so the record has no name in {}", self.text),
        )
    }
}

/// Percent-encodes whatever could leave a path segment, hide a file or upset a common file system.
fn encode(value: &str, out: &mut String) {
    let stem = value.split('.').next().unwrap_or(value).trim_end().as_bytes();
    let is_device = cfg!(windows) && is_windows_device(stem);
    for (at, c) in value.char_indices() {
        let is_at_edge = at == 0 || at + 1 == value.len();
        if c.is_control()
            || "%/\\:*?\"<>|".contains(c)
            || c == '.' && is_at_edge
            || at == 0 && is_device
        {
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(out, "%{byte:02X}"));
        } else {
            out.push(c);
        }
    }
}

fn is_windows_device(stem: &[u8]) -> bool {
    let is_any =
        |name: &[u8], known: &[&[u8]]| known.iter().any(|known| known.eq_ignore_ascii_case(name));
    match stem {
        [port @ .., b'0'..=b'9'] => is_any(port, &[b"COM", b"LPT"]),
        _ => is_any(stem, &[b"CON", b"PRN", b"AUX", b"NUL"]),
    }
}

/// As in BizTalk, a macro that is unknown or has no value stays as it is written.
fn macro_named(name: &str, now: Timestamp) -> Option<Part> {
    let time = |format: &str| Part::Text(now.strftime(format).to_string());
    let local = |format: &str| {
        let local = now.to_zoned_datetime(TimeZone::system());
        let minutes = local.offset().seconds() / 60;
        let (sign, minutes) = (if minutes < 0 { '-' } else { '+' }, minutes.abs());
        Part::Text(format!("{}{sign}{}{:02}", local.strftime(format), minutes / 60, minutes % 60))
    };
    Some(match name {
        "MessageID" => Part::MessageId,
        "SourceFileName" => Part::InputName,
        "datetime" => time("%Y-%m-%dT%H%M%S"),
        "time" => time("%H%M%S"),
        "datetime_bts2000" => time("%Y%m%d%H%M%S%1f"),
        "datetime.tz" => local("%Y-%m-%dT%H%M%S"),
        "time.tz" => local("%H%M%S"),
        _ => return None,
    })
}
