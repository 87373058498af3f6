//! Why text did not match, and which lines can be set aside.

use super::program::{Delimiter, Kind, Record, Step};
use super::records::At;
use super::{Parser, survey};
use crate::error::{Error, ErrorKind, Place, printable, shown};
use crate::input::Position;

/// How many alternatives an error lists.
const MOST_LISTED: usize = 8;
/// How much of a line an error shows on each side.
const EXCERPT: usize = 60;

pub(super) enum Expected<'p> {
    Tag,
    Before(&'p Delimiter),
    After(&'p Delimiter),
    /// So many more positions.
    Width(usize),
    Closing(char),
    AfterClosing(char),
    End,
    Decodable,
    Carried(char),
    /// What the format asks for, and the value.
    Date(String, String),
}

pub(super) type Failure<'p> = (usize, &'p Step<'p>, Expected<'p>);

impl<'p> Parser<'p, '_> {
    /// Notes a failure if no other got farther, since the farthest is the likeliest to be the cause.
    #[inline]
    pub(super) fn fail<T>(
        &mut self,
        at: usize,
        step: &'p Step<'p>,
        expected: Expected<'p>,
    ) -> Option<T> {
        let farthest = self.failures.first().map_or(0, |(at, ..)| *at);
        if at > farthest {
            self.failures.clear();
        }
        if at >= farthest {
            // The last one tried is the one that is required.
            self.failures.truncate(MOST_LISTED - 1);
            self.failures.push((at, step, expected));
        }
        None
    }

    pub(super) fn forget_failures(&mut self) {
        self.failures.clear();
        self.hopeless.clear();
        (self.bad_value, self.is_doomed) = (None, false);
    }

    /// The error of the attempt that has just failed.
    #[cold]
    pub(super) fn error(&mut self) -> Error {
        let bad_value = self.bad_value.take().filter(|_| self.is_doomed);
        let mut failures = bad_value.map_or(std::mem::take(&mut self.failures), |own| vec![own]);
        // What the grammar requires says more than what it would have allowed.
        if failures.iter().any(|(.., expected)| !matches!(expected, Expected::End)) {
            failures.retain(|(.., expected)| !matches!(expected, Expected::End));
        }
        let Some((at, step, expected)) = failures.last() else {
            return self
                .locate(Error::new(ErrorKind::Malformed, "the text does not fit the schema"), 0);
        };
        let (at, end) = (*at, self.text.end_of_line(*at));
        let is_over = self.text.is_over(at);
        let found = match &self.text.bytes[at..end] {
            [] if is_over => "the end of the file".to_owned(),
            [] => "the end of the line".to_owned(),
            rest => format!("`{}`", shown(&rest[..rest.len().min(EXCERPT)])),
        };
        let name = name_of(step);
        let error = match expected {
            Expected::Decodable => Error::new(
                ErrorKind::Encoding,
                format!("{name} is not valid {}", self.encoding.name()),
            )
            .with_help(
                "the schema's codepage or --encoding names the real encoding, such as windows-1252",
            ),
            Expected::Carried(bad) => {
                let message =
                    format!("{name} holds U+{:04X}, which XML cannot carry", u32::from(*bad));
                let error = Error::new(ErrorKind::Malformed, message);
                match bad {
                    '\0' => error
                        .with_help("--encoding UTF-16LE reads UTF-16 that has no byte order mark"),
                    _ => error,
                }
            }
            Expected::Date(wanted, value) => {
                let message =
                    format!("expected {wanted} in {name}, found `{}`", shown(value.as_bytes()));
                Error::new(ErrorKind::Malformed, message)
            }
            _ => {
                let mut wanted: Vec<_> = failures.iter().map(describe).collect();
                let mut seen = hashbrown::HashSet::new();
                wanted.retain(|own| seen.insert(own.clone()));
                let error = Error::new(
                    ErrorKind::Malformed,
                    format!("expected {}, found {found}", wanted.join(", or ")),
                );
                let number = self.position(at).line;
                let line = &self.text.bytes[self.start_of_line(at)..end];
                let other = match expected {
                    Expected::Before(own) => survey::other_separator(line, own),
                    _ => None,
                };
                match other.or((number == 1 && self.text.end > 0).then(|| survey::TITLE.to_owned()))
                {
                    Some(help) => error.with_help(help),
                    None => error,
                }
            }
        };
        self.locate(error, at)
    }

    fn start_of_line(&self, at: usize) -> usize {
        memchr::memrchr2(b'\r', b'\n', &self.text.bytes[..at]).map_or(0, |end| end + 1)
    }

    /// Counts on from the last one asked for, so that many errors take one pass.
    fn position(&mut self, at: usize) -> Position {
        let start = self.text.start;
        if !(start.offset..=self.text.offset(at)).contains(&self.known.offset) {
            self.known = start;
        }
        self.known.advance(&self.text.bytes[(self.known.offset - start.offset) as usize..at]);
        self.known
    }

    pub(super) fn locate(&mut self, error: Error, at: usize) -> Error {
        let at = at.min(self.text.end);
        let Position { line, column, offset, .. } = self.position(at);
        let start = self.start_of_line(at).max(at.saturating_sub(EXCERPT));
        let after = &self.text.bytes[at..self.text.end.min(at + EXCERPT)];
        let after = after.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or_default();
        let [before, after] = [&self.text.bytes[start..at], after]
            .map(|bytes| printable(&String::from_utf8_lossy(bytes)));
        error.at(offset).with_place(Place {
            name: self.name.to_owned(),
            line,
            column,
            before,
            after,
        })
    }

    /// Sets aside the line on which an occurrence of `step` has just failed, and returns its end.
    /// It stays if another record may take it, or if it could have been the head of the lines after
    /// it, which would then join the wrong group.
    pub(super) fn skip_line(
        &mut self,
        record: &'p Record<'p>,
        step: &'p Step<'p>,
        at: At,
    ) -> Option<usize> {
        if !(self.skips_bad_lines && record.has_lines && step.max > 1) || self.text.is_short {
            return None;
        }
        let start = self.text.past_empty_lines(at.byte);
        if self.text.is_over(start) || at.has_begun && start == at.byte {
            return None;
        }
        if !self.is_doomed {
            let mut tags = step.openers().filter_map(|own| own.as_record()?.tag.as_ref());
            let is_its_own = tags.next().is_some_and(|tag| self.text.take(tag, start).is_some());
            if step.is_enclosed && !is_its_own && !step.awaits_tag
                || self.is_taken(&self.program.root, step, start)
            {
                return None;
            }
        }
        Some(self.set_aside(start))
    }

    pub(super) fn set_aside(&mut self, start: usize) -> usize {
        let (error, end) = (self.error(), self.text.end_of_line(start));
        self.forget_failures();
        self.bad_lines.push((start..self.text.line_end(end).unwrap_or(end), error));
        end
    }

    /// Whether a line's record within `own`, that may follow `failed`, matches the line at `start`.
    fn is_taken(&mut self, own: &'p Step<'p>, failed: &Step<'p>, start: usize) -> bool {
        let Some(record) = own.as_record().filter(|_| own.is_line()) else {
            return own.node.number != failed.node.number
                && own.children().iter().any(|child| self.is_taken(child, failed, start));
        };
        if own.node.number == failed.node.number
            || own.node.number < failed.node.number && !failed.is_enclosed
        {
            return false;
        }
        let (mark, failures) = (self.mark(), std::mem::take(&mut self.failures));
        let end =
            self.record(own, record, start).filter(|&end| self.text.stops_at(&own.stops, end));
        self.restore(mark);
        self.failures = failures;
        // With no tag, a trailer would take any bad line.
        let is_certain =
            |parser: &mut Self, end| record.tag.is_some() || own.max > 1 || parser.is_near_end(end);
        end.is_some_and(|end| is_certain(self, end))
    }

    fn is_near_end(&mut self, at: usize) -> bool {
        let lines =
            self.program.root.children().iter().rev().take_while(|own| own.max == 1).count();
        let end = (1..lines).fold(at, |at, _| {
            let start = self.text.past_empty_lines(at);
            self.text.end_of_line(start)
        });
        self.text.is_over(end)
    }
}

fn name_of(step: &Step<'_>) -> String {
    match &step.kind {
        Kind::Field(_) => {
            format!("the field `{}` of the record `{}`", step.node.local, step.record.local)
        }
        _ => format!("the record `{}`", step.node.local),
    }
}

pub(super) fn spell(delimiter: &Delimiter) -> String {
    match delimiter {
        Delimiter::LineEnd => "a line end".to_owned(),
        Delimiter::Byte(b'\t') => "a tab".to_owned(),
        _ => {
            let text = String::from_utf8_lossy(delimiter.bytes()).escape_debug().to_string();
            format!("`{}`", text.replace("\\\"", "\"").replace("\\'", "'"))
        }
    }
}

fn describe((_, step, expected): &Failure<'_>) -> String {
    let name = name_of(step);
    match (expected, step.as_record().and_then(|own| own.tag.as_ref())) {
        (Expected::Tag, Some(tag)) => format!("{name} with the tag {}", spell(tag)),
        (Expected::Before(own), _) => format!("{} and {name}", spell(own)),
        (Expected::After(own), _) => format!("{} after {name}", spell(own)),
        (Expected::Width(1), _) => format!("1 more position of {name}"),
        (Expected::Width(missing), _) => format!("{missing} more positions of {name}"),
        (Expected::Closing(wrap), _) => format!("{name} to have a closing `{wrap}`"),
        (Expected::AfterClosing(wrap), _) => {
            format!("a delimiter after the closing `{wrap}` of {name}")
        }
        (Expected::End, _) => format!("nothing after {name}"),
        _ => name,
    }
}
