//! Matches fields, and writes their values.

use std::ops::Range;

use super::Parser;
use super::faults::Expected;
use super::program::{Delimiter, Field, Step};
use crate::input::Encoding;
use crate::scan::is_char;
use crate::write;

/// A value that is no longer than this is copied with a fixed size.
const SHORT: usize = 32;

impl<'p> Parser<'p, '_> {
    #[inline(always)]
    pub(super) fn field(
        &mut self,
        step: &'p Step<'p>,
        field: &'p Field<'p>,
        at: usize,
        is_required: bool,
    ) -> Option<usize> {
        let stop = self.text.next_mark(at);
        let value = match field.rules.position {
            None if field.ends_at[usize::from(self.text.bytes[stop])] && stop < self.text.end => {
                at..stop
            }
            None => {
                return self.simply_wrapped(field, at).or_else(|| self.delimited(step, field, at));
            }
            Some((gap, width))
                if at + gap + width <= stop
                    && self.slack.0 != self.text.offset(at)
                    && self.has_unit_widths
                    && self.text.bytes[at..at + gap + width].is_ascii() =>
            {
                at + gap..at + gap + width
            }
            Some(position) => match self.in_characters(at..stop, position) {
                Some(value) => value,
                None => return self.positional(step, field, at, position, is_required),
            },
        };
        let end = value.end;
        match field.is_plain {
            true => self.copy(field, value),
            false => self.convert_range(step, field, value),
        }
        Some(end)
    }

    /// Writes a value that has no special byte.
    #[inline(always)]
    pub(super) fn copy(&mut self, field: &Field<'_>, Range { mut start, mut end }: Range<usize>) {
        let bytes = &self.text.bytes;
        if field.rules.is_right_justified {
            let keeps_zero = field.pad == b'0' && !field.rules.is_text;
            while start + usize::from(keeps_zero) < end && bytes[start] == field.pad {
                start += 1;
            }
        } else {
            while start < end && bytes[end - 1] == field.pad {
                end -= 1;
            }
        }
        self.copy_whole(field, start, end);
    }

    #[inline(always)]
    fn copy_whole(&mut self, field: &Field<'_>, start: usize, end: usize) {
        let bytes = &self.text.bytes;
        if field.omits_empty && start == end {
            return;
        }
        let out = if field.rules.is_attribute { &mut self.attributes } else { &mut self.xml };
        field.open.write(out);
        if end - start <= SHORT {
            let length = out.len() + end - start;
            out.extend_from_slice(&bytes[start..start + SHORT]);
            out.truncate(length);
        } else {
            out.extend_from_slice(&bytes[start..end]);
        }
        field.close.write(out);
    }

    /// A value in quotes that holds nothing special but delimiters.
    #[inline(always)]
    fn simply_wrapped(&mut self, field: &Field<'_>, at: usize) -> Option<usize> {
        let (text, wrap) = (&self.text, field.simple_wrap?);
        if text.bytes[at] != wrap || at >= text.end {
            return None;
        }
        let mut end = text.next_mark(at + 1);
        while field.ends_at[usize::from(text.bytes[end])]
            && matches!(text.bytes[end], b',' | b';' | b'|')
        {
            end = text.next_mark(end + 1);
        }
        let is_closed = text.bytes[end] == wrap
            && end + 1 < text.end
            && field.ends_at[usize::from(text.bytes[end + 1])];
        is_closed.then(|| self.copy_whole(field, at + 1, end)).map(|()| end + 1)
    }

    /// A positional field's value, if characters are counted and it lies within `plain`.
    fn in_characters(
        &self,
        plain: Range<usize>,
        (gap, width): (usize, usize),
    ) -> Option<Range<usize>> {
        let bytes = self.text.bytes.get(..plain.end).filter(|_| self.counted_in.is_none())?;
        let is_inside = |byte: &&u8| **byte & 0xC0 == 0x80;
        let advance = |mut at: usize, mut count: usize| {
            while count > 0 {
                (at, count) =
                    (at + count, bytes.get(at..at + count)?.iter().filter(is_inside).count());
            }
            Some(at + bytes[at..].iter().take_while(is_inside).count())
        };
        let start = advance(plain.start, gap)?;
        Some(start..advance(start, width)?)
    }

    /// A delimited field with wrap, escape or other special characters.
    fn delimited(
        &mut self,
        step: &'p Step<'p>,
        field: &'p Field<'p>,
        start: usize,
    ) -> Option<usize> {
        let (rules, mut at) = (field.rules, start);
        let opened = rules.wrap.and_then(|wrap| {
            let first = if rules.is_right_justified { self.past_pads(field, start) } else { start };
            self.text.take_character(wrap, first)
        });
        let wrap = rules.wrap.filter(|_| opened.is_some());
        // The escaped characters, which are not padding.
        let mut kept: Option<Range<usize>> = None;
        self.value.clear();
        at = opened.unwrap_or(at);
        loop {
            let stop = self.text.next_mark(at);
            self.value.extend_from_slice(&self.text.bytes[at..stop]);
            let was_at_end = stop == self.text.end;
            at = stop;
            if self.text.is_over(at) {
                match wrap {
                    Some(wrap) => return self.fail(start, step, Expected::Closing(wrap)),
                    None => break,
                }
            } else if was_at_end {
                continue;
            }
            let escape = rules.escape.filter(|&escape| Some(escape) != wrap);
            if let Some(next) = escape.and_then(|escape| self.text.take_character(escape, at)) {
                // An escaped line end is the whole of it.
                at = self
                    .text
                    .line_end(next)
                    .unwrap_or_else(|| next + usize::from(!self.text.is_over(next)));
                let first = kept.map_or(self.value.len(), |kept| kept.start);
                self.value.extend_from_slice(&self.text.bytes[next..at]);
                if let Some(source) = self.text.source.as_ref().filter(|_| at == next) {
                    self.value.extend_from_slice(source.last_line_end.as_bytes());
                }
                kept = Some(first..self.value.len());
                continue;
            }
            let mut end = at + 1;
            match wrap.and_then(|wrap| Some((wrap, self.text.take_character(wrap, at)?))) {
                Some((wrap, next)) => match self.text.take_character(wrap, next) {
                    Some(doubled) => (at, end) = (next, doubled),
                    None => {
                        at = self.past_pads_before_stop(step, field, next);
                        if !self.text.stops_at(&step.stops, at) && !step.stops.is_empty() {
                            return self.fail(at, step, Expected::AfterClosing(wrap));
                        }
                        break;
                    }
                },
                None if wrap.is_none() && self.text.stops_at(&step.stops, at) => break,
                None => {}
            }
            self.value.extend_from_slice(&self.text.bytes[at..end]);
            at = end;
        }
        // Spaces inside quotes are data, unless the schema pads the field.
        if wrap.is_some() && rules.min_length == 0 && rules.pad == Some(' ') {
            kept = Some(0..self.value.len());
        }
        self.convert(step, field, start, kept);
        Some(at)
    }

    fn past_pads(&mut self, field: &Field<'_>, mut at: usize) -> usize {
        while let Some(next) = field.rules.pad.and_then(|pad| self.text.take_character(pad, at)) {
            at = next;
        }
        at
    }

    fn past_pads_before_stop(&mut self, step: &Step<'_>, field: &Field<'_>, at: usize) -> usize {
        if self.text.stops_at(&step.stops, at) { at } else { self.past_pads(field, at) }
    }

    fn positional(
        &mut self,
        step: &'p Step<'p>,
        field: &'p Field<'p>,
        at: usize,
        (gap, width): (usize, usize),
        is_required: bool,
    ) -> Option<usize> {
        let (start, unskipped) = self.advance(step, at, gap);
        let (end, missing) =
            if unskipped > 0 { (start, width) } else { self.advance(step, start, width) };
        let grammar = self.program.grammar;
        let may_be_short = grammar.allow_early_termination
            && (field.is_last || grammar.early_terminate_optional_fields && start < end);
        if missing > 0 && (!may_be_short || start == end && !is_required) {
            if start == end || is_required || grammar.looks_ahead {
                return self.fail(end, step, Expected::Width(missing));
            }
            // What there is of it is no other field's.
            self.bad_value.get_or_insert((end, step, Expected::Width(missing)));
        }
        self.convert_range(step, field, start..end);
        Some(end)
    }

    /// Goes `count` positions on, and says how many of them the record did not have.
    pub(super) fn advance(
        &mut self,
        step: &Step<'_>,
        mut at: usize,
        count: usize,
    ) -> (usize, usize) {
        let slack =
            if self.slack.0 == self.text.offset(at) && count > 0 { self.slack.1 } else { 0 };
        let mut left = count + slack;
        let stops = match self.program.grammar.allow_early_termination {
            true => &step.stops[..],
            false if step.stops.contains(&Delimiter::LineEnd) => &[Delimiter::LineEnd],
            false => &[],
        };
        while left > 0 && !self.text.stops_at(stops, at) {
            let length = self.text.character_length(at);
            let width =
                self.counted_in.map_or(1, |own| width(&self.text.bytes[at..at + length], own));
            // A character that does not fit belongs to the next field, and so does its room.
            if width > left {
                self.slack = (self.text.offset(at), left);
                return (at, 0);
            }
            (at, left) = (at + length, left - width);
        }
        (at, left)
    }

    fn convert_range(&mut self, step: &'p Step<'p>, field: &'p Field<'p>, range: Range<usize>) {
        self.value.clear();
        self.value.extend_from_slice(&self.text.bytes[range.clone()]);
        self.convert(step, field, range.start, None);
    }

    /// Checks, trims, escapes and writes `self.value`, which came from `at`.
    fn convert(
        &mut self,
        step: &'p Step<'p>,
        field: &'p Field<'p>,
        at: usize,
        kept: Option<Range<usize>>,
    ) {
        let (rules, value) = (field.rules, std::mem::take(&mut self.value));
        let checked =
            str::from_utf8(&value).map_err(|error| (error.valid_up_to(), Expected::Decodable));
        let written = checked.and_then(|whole| {
            let mut text = whole;
            if let Some(pad) = rules.pad.filter(|_| rules.is_right_justified) {
                let keeps_zero = pad == '0' && !rules.is_text && !whole.is_empty();
                let most = kept.map_or(whole.len() - usize::from(keeps_zero), |kept| kept.start);
                text = &whole[most.min(whole.len() - whole.trim_start_matches(pad).len())..];
            } else if let Some(pad) = rules.pad {
                let least = (kept.map_or(0, |kept| kept.end)..)
                    .find(|&at| whole.is_char_boundary(at))
                    .unwrap_or(0);
                text = &whole[..least.max(whole.trim_end_matches(pad).len())];
            }
            if let Some(date) = rules.date.as_ref().filter(|_| !text.trim().is_empty()) {
                // A pad such as `0` may be part of the date.
                self.date.clear();
                let read = date.read(text, &mut self.date).or_else(|why| {
                    self.date.clear();
                    date.read(whole, &mut self.date).map_err(|_| why)
                });
                text = match read {
                    Ok(()) => &self.date,
                    Err(why) => return Err((0, Expected::Date(why, whole.to_owned()))),
                };
            }
            if let Some((index, bad)) = text.char_indices().find(|(_, own)| !is_char(*own)) {
                return Err((index, Expected::Carried(bad)));
            }
            if !(field.omits_empty && text.is_empty()) {
                let out = if rules.is_attribute { &mut self.attributes } else { &mut self.xml };
                field.open.write(out);
                match rules.is_attribute {
                    true => write::attribute_text(out, text.as_bytes()),
                    false => write::text_on_one_line(out, text.as_bytes()),
                }
                field.close.write(out);
            }
            Ok(())
        });
        if let Err((index, expected)) = written {
            self.bad_value.get_or_insert((at + index, step, expected));
        }
        self.value = value;
    }
}

/// How many bytes a character takes in `encoding`.
fn width(character: &[u8], encoding: Encoding) -> usize {
    match encoding {
        Encoding::Utf8 => character.len(),
        _ if encoding.is_utf16() => 2 * character.len().div_ceil(3),
        Encoding::Other(other) if character.len() > 1 && !other.is_single_byte() => {
            other.encode(&String::from_utf8_lossy(character)).0.len()
        }
        _ => 1,
    }
}
