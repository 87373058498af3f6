//! File names and URLs with `{field}`, `{n}`, `{file}` and BizTalk's `%Macros%` in them.

use std::fmt::Write;
use std::hash::{BuildHasher, Hasher};
use std::path::{Path, is_separator};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::container;
use crate::error::{Error, ErrorKind, Result};
use crate::filter::PropertyId;
use crate::xpath::forward::as_text;

/// The most bytes in a file's name, on the common file systems.
pub(crate) const LONGEST_SEGMENT: usize = 255;

enum Part {
    Text(String),
    Property(PropertyId, String),
    Number,
    /// The input's name without its folder, and with or without its extensions.
    InputName,
    InputStem,
    MessageId,
    Time(Clock),
    /// A party's property, and the macro that stays if it is unset.
    Party(PropertyId, String),
}

#[derive(Clone, Copy)]
struct Clock {
    format: &'static str,
    is_local: bool,
}

/// What a template names.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "service"), allow(dead_code))]
pub(crate) enum Purpose {
    /// A command's files. The time macros all take this time, so they never divide its records.
    Run(Timestamp),
    /// A port's files. The time macros take each delivery's time.
    File,
    /// The same, for the path and query of a URL.
    Url,
    /// The same, for text such as a subject, in which nothing is escaped.
    #[cfg_attr(not(any(feature = "amqp", feature = "mail", feature = "soap")), allow(dead_code))]
    Text,
}

pub(crate) struct Template {
    pub text: String,
    /// What precedes the first path segment that varies, with its last separator.
    pub folder: String,
    parts: Vec<Part>,
    purpose: Purpose,
}

/// What a template is filled in from.
pub(crate) struct Naming<'a, F> {
    pub input: &'a str,
    pub property: F,
    /// The file's number in its destination. Without one, the name stands for all of them.
    pub number: Option<u64>,
    /// Without one, `%MessageID%` is random.
    pub id: Option<uuid::Uuid>,
}

impl Template {
    /// `resolve` gives `None` for `n` and `file`.
    pub fn parse(
        text: &str,
        purpose: Purpose,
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
                    .and_then(|name| Some((macro_named(name, purpose, resolve)?, name.len() + 2))))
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
        Ok(Self { text: text.to_owned(), folder, parts, purpose })
    }

    /// What follows [`Self::folder`], with a NUL for each placeholder.
    pub fn shape(&self) -> String {
        (self.parts.iter())
            .map(|part| if let Part::Text(text) = part { text } else { "\0" })
            .collect()
    }

    /// Refuses one that names a folder, or could leave its own.
    pub fn naming_a_file(self) -> Result<Self> {
        if self.shape().split(is_separator).any(|segment| matches!(segment, "" | "." | "..")) {
            let error = Error::usage(
                "a destination must name a file, with no `.` or `..` after a placeholder",
            );
            let error = error.with_help("for a file per record in a folder, write folder/{n}.xml");
            return Err(error.at(self.text.len() as u64).in_expression("destination", &self.text));
        }
        Ok(self)
    }

    /// The file's name, if it has no placeholder.
    pub fn fixed_name(&self) -> Option<&str> {
        if let [Part::Text(name)] = &self.parts[..] { Some(name) } else { None }
    }

    pub fn depends_on_record(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Property(..) | Part::Party(..)))
    }

    /// The properties that it cannot name a file without.
    #[cfg(feature = "map")]
    pub fn properties(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Property(_, name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn has_number(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Number))
    }

    #[cfg(feature = "service")]
    pub fn has_input_name(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::InputName | Part::InputStem))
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
        let encode = match self.purpose {
            Purpose::Url => encode_for_url,
            Purpose::Text => |value: &str, out: &mut String| out.push_str(value),
            Purpose::Run(_) | Purpose::File => encode,
        };
        let mut now = None;
        for part in &self.parts {
            let start = out.len();
            match (part, naming.number) {
                (Part::Text(text), _) => out.push_str(text),
                (Part::Number, None) => out.push_str("\0n"),
                (Part::MessageId, None) => out.push_str("\0i"),
                (Part::Number, Some(number)) => _ = write!(out, "{number}"),
                (Part::MessageId, Some(_)) => {
                    let id = naming.id.unwrap_or_else(uuid::Uuid::new_v4).braced();
                    encode(id.encode_upper(&mut uuid::Uuid::encode_buffer()), out)
                }
                (Part::Time(_), None) => out.push_str("\0t"),
                (Part::Time(clock), Some(_)) => {
                    encode(&clock.read(*now.get_or_insert_with(Timestamp::now)), out)
                }
                (Part::Party(property, written), _) => {
                    match (naming.property)(*property).map(<[u8]>::trim_ascii) {
                        Some([]) | None if self.purpose == Purpose::Url => encode(written, out),
                        Some([]) | None => out.push_str(written),
                        Some(value) => encode(as_text(value), out),
                    }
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

/// Leaves only what no part of a URL gives a meaning to.
fn encode_for_url(value: &str, out: &mut String) {
    for byte in value.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            out.push(byte.into());
        } else {
            _ = write!(out, "%{byte:02X}");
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
fn macro_named(
    name: &str,
    purpose: Purpose,
    resolve: &dyn Fn(&str) -> Result<Option<PropertyId>>,
) -> Option<Part> {
    let time = |format, is_local| match (Clock { format, is_local }, purpose) {
        (clock, Purpose::Run(now)) => Part::Text(clock.read(now)),
        (clock, _) => Part::Time(clock),
    };
    let party = |property| match purpose {
        Purpose::Run(_) => None,
        _ => Some(Part::Party(resolve(property).ok()??, format!("%{name}%"))),
    };
    Some(match name {
        "MessageID" => Part::MessageId,
        "SourceFileName" => Part::InputName,
        "datetime" => time("%Y-%m-%dT%H%M%S", false),
        "time" => time("%H%M%S", false),
        "datetime_bts2000" => time("%Y%m%d%H%M%S%1f", false),
        "datetime.tz" => time("%Y-%m-%dT%H%M%S", true),
        "time.tz" => time("%H%M%S", true),
        "SourceParty" => party("BTS.SourcePartyID")?,
        "SourcePartyQualifier" => party("BTS.SourcePartyQualifier")?,
        "DestinationParty" => party("BTS.DestinationParty")?,
        "DestinationPartyQualifier" => party("BTS.DestinationPartyQualifier")?,
        _ => return None,
    })
}

impl Clock {
    fn read(self, now: Timestamp) -> String {
        if !self.is_local {
            return now.strftime(self.format).to_string();
        }
        let local = now.to_zoned_datetime(TimeZone::system());
        let minutes = local.offset().seconds() / 60;
        let (sign, minutes) = (if minutes < 0 { '-' } else { '+' }, minutes.abs());
        format!("{}{sign}{}{:02}", local.strftime(self.format), minutes / 60, minutes % 60)
    }
}
