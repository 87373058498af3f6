//! Matches records and groups, and takes back what a failed attempt wrote.

use super::Parser;
use super::bulk::Turn;
use super::faults::Expected;
use super::program::{Delimiter, Kind, Record, Step};
use super::text::BLOCK;
use crate::flat::grammar::Order;

/// How many of a child's last occurrences may be given up for the sake of a later child.
const MOST_GIVEN_UP: usize = 256;

/// A place among the children of a record.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct At {
    pub byte: usize,
    /// Whether a child has come, so that the next needs a delimiter.
    pub has_begun: bool,
}

/// How much had been written.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    xml: usize,
    attributes: usize,
    bad_lines: usize,
    flushes: u64,
    was_sound: bool,
}

impl<'p> Parser<'p, '_> {
    #[inline(always)]
    pub(super) fn mark(&self) -> Mark {
        Mark {
            xml: self.xml.len(),
            attributes: self.attributes.len(),
            bad_lines: self.bad_lines.len(),
            flushes: self.flushes,
            was_sound: self.bad_value.is_none(),
        }
    }

    /// Fails if what was written since has gone out.
    #[inline]
    pub(super) fn restore(&mut self, mark: Mark) -> Option<()> {
        (mark.flushes == self.flushes).then(|| {
            self.xml.truncate(mark.xml);
            self.attributes.truncate(mark.attributes);
            self.bad_lines.truncate(mark.bad_lines);
            self.bad_value.take_if(|_| mark.was_sound && !self.is_doomed);
        })
    }

    pub(super) fn record(
        &mut self,
        step: &'p Step<'p>,
        record: &'p Record<'p>,
        start: usize,
    ) -> Option<usize> {
        let byte = match (&record.tag, record.tag_offset) {
            (None, _) => Some(start),
            (Some(tag), None) => self.text.take(tag, start),
            (Some(tag), Some(offset)) => {
                let (at, missing) = self.advance(step, start, offset);
                self.text.take(tag, at).filter(|_| missing == 0).map(|_| start)
            }
        };
        let Some(byte) = byte else { return self.fail(start, step, Expected::Tag) };
        let (before, flushes) = (self.xml.len(), self.flushes);
        record.open.write(&mut self.xml);
        let content = self.xml.len();
        if record.has_attributes {
            self.open_tags.push((content - 1, self.attributes.len()));
        }
        let end = self.members(record, &record.children, At { byte, has_begun: false });
        // A flush has given every open tag its attributes.
        if record.has_attributes && flushes == self.flushes {
            self.finish_tag();
        }
        let At { byte: mut end, has_begun } = end?;
        if let Some(last) =
            record.delimiter.as_ref().filter(|_| record.order == Order::Postfix && has_begun)
        {
            end = self.closing(step, last, end)?;
        }
        let is_empty = flushes == self.flushes && self.xml.len() == content;
        if is_empty && self.program.grammar.suppress_empty_nodes && step.node.number > 0 {
            self.xml.truncate(before);
        } else {
            record.close.write(&mut self.xml);
        }
        Some(end)
    }

    /// Puts the innermost open tag's attributes into it.
    pub(super) fn finish_tag(&mut self) {
        let Some((at, first)) = self.open_tags.pop() else { return };
        let (attributes, end) = (&self.attributes[first..], self.xml.len());
        self.xml.extend_from_slice(attributes);
        self.xml.copy_within(at..end, at + attributes.len());
        self.xml[at..][..attributes.len()].copy_from_slice(attributes);
        self.attributes.truncate(first);
    }

    /// Takes the delimiter that follows a child. The file's last line needs none.
    #[inline(always)]
    fn closing(
        &mut self,
        step: &'p Step<'p>,
        delimiter: &'p Delimiter,
        at: usize,
    ) -> Option<usize> {
        match self.text.take(delimiter, at) {
            None if self.text.is_over(at)
                && delimiter.bytes().iter().all(|&byte| byte == b'\n') =>
            {
                Some(at)
            }
            None => self.fail(at, step, Expected::After(delimiter)),
            taken => taken,
        }
    }

    #[inline(always)]
    fn members(&mut self, record: &'p Record<'p>, steps: &'p [Step<'p>], mut at: At) -> Option<At> {
        if self.program.grammar.looks_ahead {
            return self.fit(record, steps, at);
        }
        for step in steps {
            at = self.child(record, step, at)?;
        }
        Some(at)
    }

    #[inline(always)]
    fn child(&mut self, record: &'p Record<'p>, step: &'p Step<'p>, at: At) -> Option<At> {
        match (&step.kind, step.min, step.max) {
            (Kind::Field(field), 1, 1) if record.is_simple => {
                let Some(byte) = self.opening(record, step, at, 0) else {
                    return self.missing(record, step, at);
                };
                let byte = self.field(step, field, byte, true)?;
                Some(At { byte, has_begun: record.delimiter.is_some() })
            }
            _ => self.repeat(record, step, at, false),
        }
    }

    /// Like [`members`](Self::members), but a child gives up occurrences until the later ones match.
    fn fit(&mut self, record: &'p Record<'p>, steps: &'p [Step<'p>], mut at: At) -> Option<At> {
        let fixed = steps.iter().take_while(|step| step.min == step.max).count();
        for step in &steps[..fixed] {
            at = self.child(record, step, at)?;
        }
        let Some((step, rest)) = steps[fixed..].split_first() else { return Some(at) };
        let attempt = (step.node.number, self.text.offset(at.byte), at.has_begun);
        if !self.hopeless.is_empty() && self.hopeless.contains(&attempt) {
            return None;
        }
        let first = self.trail.len();
        let mut end = self.repeat(record, step, at, true).and_then(|at| self.fit(record, rest, at));
        while end.is_none() && self.trail.len() > first && !self.is_doomed {
            let (at, mark) = self.trail.pop()?;
            end = self.restore(mark).and_then(|()| self.fit(record, rest, at));
        }
        self.trail.truncate(first);
        self.hopeless.extend(end.is_none().then_some(attempt));
        end
    }

    /// Takes as many occurrences as there are.
    fn repeat(
        &mut self,
        record: &'p Record<'p>,
        step: &'p Step<'p>,
        mut at: At,
        keeps_trail: bool,
    ) -> Option<At> {
        let (mut count, mut since, trail) = (0, self.text.offset(at.byte), self.trail.len());
        while count < step.max {
            let mark = self.mark();
            match self.occurrence(record, step, at, count) {
                Some(next) if next == at && mark.flushes == self.flushes => {
                    return if count < step.min {
                        Some(at)
                    } else {
                        self.restore(mark).map(|()| at)
                    };
                }
                Some(next) => {
                    if keeps_trail && count >= step.min {
                        if self.trail.len() == trail + 2 * MOST_GIVEN_UP {
                            self.trail.drain(trail..trail + MOST_GIVEN_UP);
                        }
                        self.trail.push((at, mark));
                    }
                    // An endless count stays below the bound.
                    (at, count) = (next, (count + 1).min(u32::MAX - 1));
                }
                None => {
                    self.restore(mark)?;
                    match self.skip_line(record, step, at) {
                        Some(byte) => at = At { byte, has_begun: true },
                        None if self.is_doomed => return None,
                        None if count < step.min => return self.missing(record, step, at),
                        None if count == 0 => return Some(self.empty_slot(record, step, at)),
                        None => break,
                    }
                }
            }
            // Only after so much that no other reading of it is to be expected.
            if self.text.offset(at.byte) - since >= BLOCK as u64 && step.streams {
                let is_steady = step.max == u32::MAX && count >= step.min.max(1);
                at.byte = self.stream(at.byte, is_steady.then_some(Turn::Child(record, step)))?;
                since = self.text.offset(at.byte);
            }
        }
        Some(at)
    }

    /// The occurrence of `step` that follows `count` others, with the delimiter before it.
    #[inline]
    pub(super) fn occurrence(
        &mut self,
        record: &'p Record<'p>,
        step: &'p Step<'p>,
        at: At,
        count: u32,
    ) -> Option<At> {
        let is_required = count < step.min;
        let byte = match &step.kind {
            Kind::Sequence(steps) => return self.members(record, steps, at),
            Kind::Choice(steps) => return self.choice(record, steps, at),
            Kind::Field(field) => {
                let start = self.opening(record, step, at, count)?;
                self.field(step, field, start, is_required)?
            }
            Kind::Record(own) => {
                let mut start = self.opening(record, step, at, count)?;
                if record.skips_empty_lines && !own.opens_with_field {
                    start = self.text.past_empty_lines(start);
                }
                if let Some(filler) = own.filler.filter(|_| record.skips_empty_lines)
                    && let Some(byte) = self.text.empty_row(filler, start)
                {
                    return Some(At { byte, has_begun: true });
                }
                let flushes = self.flushes;
                let end = self.record(step, own, start)?;
                if (end, flushes) == (start, self.flushes) && (record.has_lines || !is_required) {
                    return self.fail(start, step, Expected::Tag);
                }
                end
            }
        };
        match &record.delimiter {
            None => return Some(At { byte, has_begun: at.has_begun }),
            Some(_)
                if record
                    .repeating
                    .as_ref()
                    .is_some_and(|own| self.text.take(own, byte).is_some()) => {}
            Some(own) if record.order == Order::Postfix => _ = self.closing(step, own, byte)?,
            Some(own) if record.has_lines && !self.text.stops_at(&step.stops, byte) => {
                return self.fail(byte, step, Expected::After(own));
            }
            Some(_) => {}
        }
        // The line has the right shape, so its bad value is not a sign of another record.
        if record.has_lines && self.bad_value.is_some() {
            self.is_doomed = true;
            return None;
        }
        Some(At { byte, has_begun: true })
    }

    fn choice(&mut self, record: &'p Record<'p>, steps: &'p [Step<'p>], at: At) -> Option<At> {
        let (mark, mut may_be_empty) = (self.mark(), false);
        for step in steps {
            match self.repeat(record, step, at, false) {
                Some(end) if end != at || mark.flushes != self.flushes => return Some(end),
                None if self.is_doomed => return None,
                end => may_be_empty |= end.is_some(),
            }
            self.restore(mark)?;
        }
        may_be_empty.then_some(at)
    }

    /// Takes the delimiter that comes before a child, if one does.
    #[inline(always)]
    pub(super) fn opening(
        &mut self,
        record: &'p Record<'p>,
        step: &'p Step<'p>,
        at: At,
        count: u32,
    ) -> Option<usize> {
        let delimiter = match (&record.repeating, &record.delimiter) {
            (Some(repeating), _) if count > 0 => repeating,
            (_, Some(own)) if at.has_begun || record.order == Order::Prefix => own,
            _ => return Some(at.byte),
        };
        match self.text.take(delimiter, at.byte) {
            Some(_) if self.text.has_any(&record.rivals, at.byte) => {}
            // The last lines may be empty fields.
            None if record.has_lines && count < step.min && self.text.is_over(at.byte) => {
                return Some(at.byte);
            }
            // The line ends before a document have been passed over.
            None if record.has_lines
                && !at.has_begun
                && count == 0
                && self.starts_line(at.byte) =>
            {
                return Some(at.byte);
            }
            None => {}
            taken => return taken,
        }
        self.fail(at.byte, step, Expected::Before(delimiter))
    }

    /// A required child that has no delimiter before it is empty, if the schema leaves those out.
    #[cold]
    fn missing(&mut self, record: &'p Record<'p>, step: &'p Step<'p>, at: At) -> Option<At> {
        let Kind::Field(field) = &step.kind else { return None };
        let is_closed = |parser: &mut Self, byte| {
            record.order == Order::Postfix && parser.text.stops_at(&step.stops, byte)
        };
        let is_cut = record.may_stop_short
            && self.opening(record, step, at, 0).is_none_or(|byte| is_closed(self, byte));
        is_cut.then(|| self.copy(field, at.byte..at.byte)).map(|()| at)
    }

    /// An absent record may have left its delimiter, unless a tag would have shown it.
    fn empty_slot(&mut self, record: &'p Record<'p>, step: &'p Step<'p>, at: At) -> At {
        let is_untagged = step.as_record().is_some_and(|own| own.tag.is_none());
        if !is_untagged || record.has_lines || record.delimiter.is_none() {
            return at;
        }
        let start = self.opening(record, step, at, 0);
        let follows = match (&record.delimiter, record.order) {
            (Some(own), Order::Postfix) => std::slice::from_ref(own),
            _ => &step.stops,
        };
        let is_empty = |parser: &mut Self, byte| {
            parser.text.stops_at(follows, byte)
                && !(record.order == Order::Postfix && parser.text.is_over(byte))
        };
        start.filter(|&byte| is_empty(self, byte)).map_or(at, |byte| At { byte, has_begun: true })
    }
}
