//! One field's value to its text in the file.

use std::iter::repeat_n;

use super::layout::{Slot, is_line_end};
use crate::charset::Charset;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::flat::grammar::{Case, Delimiter, Field, Grammar};

/// What decides how the values of one document are written.
#[derive(Clone, Copy)]
pub(super) struct Style<'g> {
    pub grammar: &'g Grammar,
    pub charset: Charset,
}

/// Memory for a value on its way through the conversions.
#[derive(Default)]
pub(super) struct Scratch {
    dated: String,
    cased: String,
}

impl Style<'_> {
    /// How many positions `c` takes.
    #[inline]
    pub fn width_of(self, c: char) -> usize {
        if self.grammar.counts_bytes { self.charset.length_of(c) } else { 1 }
    }

    pub fn width(self, text: &str) -> usize {
        text.chars().map(|c| self.width_of(c)).sum()
    }

    /// Fills so many positions, and with spaces any that are too few for one more `pad`.
    #[inline(always)]
    pub fn fill(self, pad: char, width: usize, out: &mut String) {
        if !self.grammar.counts_bytes {
            return repeat(pad, width, out);
        }
        let each = self.width_of(pad);
        repeat(pad, width / each, out);
        repeat(' ', width % each / self.width_of(' '), out);
    }

    /// Appends the text of `value`, and says whether it counts as data. The error has no place yet.
    #[inline(always)]
    pub fn write(
        self,
        slot: &Slot<'_>,
        field: &Field,
        value: &str,
        scratch: &mut Scratch,
        out: &mut String,
    ) -> Result<bool> {
        if !(slot.is_verbatim && is_plain(slot, value)) {
            return self.convert(slot, field, value, scratch, out);
        }
        field.wrap.into_iter().for_each(|wrap| out.push(wrap));
        out.push_str(value);
        field.wrap.into_iter().for_each(|wrap| out.push(wrap));
        Ok(!value.is_empty())
    }

    fn convert(
        self,
        slot: &Slot<'_>,
        field: &Field,
        value: &str,
        scratch: &mut Scratch,
        out: &mut String,
    ) -> Result<bool> {
        let refuse = |cause: String| refusal(slot, value, &cause);
        let mut text = value;
        if let Some(format) = &field.date {
            scratch.dated.clear();
            let written = format.write(text, &mut scratch.dated);
            written.map_err(|expected| refuse(format!("but expected {expected}")))?;
            text = &scratch.dated;
        }
        if let Some(case) = self.grammar.case {
            scratch.cased.clear();
            scratch.cased.extend(text.chars().map(|c| in_case(c, case)));
            text = &scratch.cased;
        }
        let is_plain = is_plain(slot, text);
        if !is_plain {
            self.check(slot, field, value, text)?;
        }
        let pad = field.pad.unwrap_or(' ');
        if let Some((gap, width)) = field.position {
            let used = if is_plain { text.len() * self.width_of(' ') } else { self.width(text) };
            let Some(spare) = width.checked_sub(used) else {
                let unit = if self.grammar.counts_bytes { "bytes" } else { "characters" };
                return Err(refuse(format!(
                    "which takes {used} {unit}, and the field has {width}"
                )));
            };
            let (before, after) = if field.is_right_justified { (spare, 0) } else { (0, spare) };
            self.fill(' ', gap, out);
            self.fill(pad, before, out);
            out.push_str(text);
            self.fill(pad, after, out);
            return Ok(true);
        }
        let spare = match field.min_length {
            0 => 0,
            least => least.saturating_sub(text.chars().count()),
        };
        let (before, after) = if field.is_right_justified { (spare, 0) } else { (0, spare) };
        field.wrap.into_iter().for_each(|wrap| out.push(wrap));
        repeat(pad, before, out);
        if is_plain {
            out.push_str(text);
        } else {
            protect(text, field, &slot.node.stops, out);
        }
        repeat(pad, after, out);
        field.wrap.into_iter().for_each(|wrap| out.push(wrap));
        Ok(!text.is_empty() || spare > 0)
    }

    /// Refuses `text`, which is made from `value`, if it would not be read back.
    fn check(self, slot: &Slot<'_>, field: &Field, value: &str, text: &str) -> Result<()> {
        let refuse = |cause: String| refusal(slot, value, &cause);
        if let Some(c) = self.charset.misfit_in(text) {
            let cause =
                format!("and {} cannot carry its U+{:04X}", self.charset.name(), u32::from(c));
            return Err(refuse(cause).with_help("--encoding-out UTF-8 carries every character"));
        }
        let restricted = &self.grammar.restricted;
        if !restricted.is_empty()
            && let Some(c) = text.chars().find(|c| restricted.iter().any(|range| range.contains(c)))
        {
            return Err(refuse(format!("and the schema restricts its U+{:04X}", u32::from(c))));
        }
        let is_positional = field.position.is_some();
        if !is_positional && (field.wrap.is_some() || field.escape.is_some()) {
            return Ok(());
        }
        let Some(stop) =
            text.char_indices().find_map(|(at, _)| stop_at(&text[at..], &slot.node.stops))
        else {
            return Ok(());
        };
        let error = refuse(match is_line_end(stop) {
            true => "which would be read as ending at its line end".to_owned(),
            false => {
                format!("which would be read as ending at the delimiter `{}`", stop.escape_debug())
            }
        });
        Err(match is_positional {
            true => error,
            false => error.with_help(
                "give the field a wrap_char in the schema, or its record an escape_char",
            ),
        })
    }
}

#[inline(always)]
fn is_plain(slot: &Slot<'_>, text: &str) -> bool {
    !text.bytes().fold(false, |found, byte| found | slot.is_special[usize::from(byte)])
}

#[inline(always)]
fn repeat(c: char, count: usize, out: &mut String) {
    const SPACES: &str = "                                                                ";
    match SPACES.get(..count) {
        _ if count == 0 => {}
        Some(spaces) if c == ' ' => out.push_str(spaces),
        _ => out.extend(repeat_n(c, count)),
    }
}

#[cold]
fn refusal(slot: &Slot<'_>, value: &str, cause: &str) -> Error {
    let value = shown(value.replace('\n', "\\n").replace('\r', "\\r").as_bytes());
    Error::new(ErrorKind::Record, format!("`{}` is \"{value}\", {cause}", slot.node.local))
}

/// As in .NET, one character stays one: `ß` has no upper case.
fn in_case(c: char, case: Case) -> char {
    fn only(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if mapped.len() == 1 { mapped.next() } else { None }
    }
    match case {
        Case::Upper => only(c.to_uppercase()).unwrap_or(c),
        Case::Lower => only(c.to_lowercase()).unwrap_or(c),
    }
}

/// The delimiter that a reader would find at the start of `rest`, the end of a value. That may be
/// one which starts in the value and ends in the delimiter after it.
fn stop_at<'a>(rest: &str, stops: &'a [Delimiter]) -> Option<&'a str> {
    let all = || stops.iter().map(|stop| &*stop.0);
    all().find(|stop| match stop.strip_prefix(rest) {
        _ if is_line_end(stop) => rest.starts_with(['\r', '\n']),
        Some(end) => {
            end.is_empty() || all().any(|next| next.starts_with(end) || end.starts_with(next))
        }
        None => rest.starts_with(stop),
    })
}

fn protect(text: &str, field: &Field, stops: &[Delimiter], out: &mut String) {
    for (at, c) in text.char_indices() {
        match (field.escape, field.wrap) {
            (escape, Some(wrap)) if c == wrap => out.push(escape.unwrap_or(wrap)),
            (Some(escape), _) if c == escape => out.push(escape),
            (Some(escape), None) if stop_at(&text[at..], stops).is_some() => out.push(escape),
            _ => {}
        }
        out.push(c);
    }
}
