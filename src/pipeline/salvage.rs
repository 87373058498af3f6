//! The pass that finds a document's damage. `crate::salvage` says how the whole works.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use positioned_io::ReadAt;

use super::cursor::{Cursor, Snapshot};
use super::drive::Driver;
use super::job::Job;
use super::ledger::Ledger;
use super::router::Plan;
use crate::error::{Error, ErrorKind, Result};
use crate::input::{Input, Position, View, Window};
use crate::salvage::{Mended, Skimmer};
use crate::split::{Log, Passed, Surroundings};

/// How much is scanned between snapshots, and so at most again after a fault.
const STRETCH: usize = 32 << 10;

/// Where the pass can go back to.
struct Checkpoint {
    offset: u64,
    state: Snapshot,
    passed: Passed,
}

struct Pass<'a, R> {
    plan: &'a Plan,
    cursor: Cursor,
    mended: Mended<R>,
    skimmer: Skimmer<R>,
    /// The first is not after anything that may yet prove damaged.
    checkpoints: VecDeque<Checkpoint>,
    passed: Passed,
    has_damage: bool,
}

impl Job<'_> {
    /// Whether a record that is not well-formed is [rejected](Self::reject) as it is written, so
    /// that reading goes on at the next, and an input that is cut short yields its whole records.
    pub fn salvage(mut self, salvage: bool) -> Self {
        self.options.salvage = salvage;
        self
    }
}

#[derive(Clone)]
struct SharedFile(Arc<File>);

impl ReadAt for SharedFile {
    fn read_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<usize> {
        (*self.0).read_at(at, buffer)
    }
}

impl Driver<'_> {
    /// Sets aside what is damaged in a document that can be read twice, and returns the rest.
    pub fn salvage<'i>(
        self,
        input: &Input<'i>,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Input<'i>>> {
        // What keeps it from being opened is the fault that the caller has in hand.
        let Some(Ok(mut image)) = input.try_clone().map(|input| input.image(self.reading)) else {
            return Ok(None);
        };
        let (length, mut container_fault) = (image.length, image.damage.take());
        let window = Window {
            view: View { bytes: &[], start: length },
            past: &image.past,
            name: &input.name,
        };
        let (mut position, mut last_end) = (Position::default(), None);
        let mut set_aside = |stretch: Range<u64>, error| {
            // The end of a record that is cut short has been reported with it.
            if last_end.replace(stretch.end) == Some(length) && stretch.is_empty() {
                return Ok(());
            }
            ledger.reject_damage(window, stretch, window.locate(error, &mut position))
        };
        let mended =
            mend(self.plan, SharedFile(Arc::clone(&image.file)), length, &mut |stretch, error| {
                let cause = container_fault.take_if(|_| error.offset() == Some(length));
                set_aside(stretch, cause.unwrap_or(error))
            })?;
        // A stream that fails its checksum may be wrong anywhere.
        container_fault
            .filter(|_| mended.is_some())
            .map_or(Ok(()), |fault| Err(window.locate(fault, &mut position)))?;
        Ok(mended.map(|mended| input.patched(&image, mended)))
    }
}

/// Calls `set_aside` with each damaged stretch of `image`, a document in UTF-8, and its reason.
/// Returns what is left, or nothing if that is all of it or if no record can be saved. The usual
/// reading then finds any fault that remains.
fn mend<R: ReadAt + Clone>(
    plan: &Plan,
    image: R,
    length: u64,
    set_aside: &mut dyn FnMut(Range<u64>, Error) -> Result<()>,
) -> Result<Option<Mended<R>>> {
    let (cursor, passed) = (Cursor::new(plan), Passed::default());
    let checkpoints = [Checkpoint { offset: 0, state: cursor.snapshot(), passed }].into();
    let (mended, skimmer) = (Mended::new(image.clone(), length), Skimmer::new(image, length));
    let mut pass = Pass { plan, cursor, mended, skimmer, checkpoints, passed, has_damage: false };
    while let Some(fault) = pass.scan()? {
        let mut stretches = pass.damage(&fault)?.into_iter();
        let Some(first) = stretches.next() else { break };
        let resume = first.start;
        set_aside(first, fault)?;
        for stretch in stretches {
            set_aside(
                stretch.clone(),
                Error::malformed(stretch.start, "this record has no end tag"),
            )?;
        }
        pass.has_damage = true;
        pass.go_back(resume);
    }
    pass.mended.offset = 0;
    Ok(pass.has_damage.then_some(pass.mended))
}

impl<R: ReadAt> Pass<'_, R> {
    /// Scans on to the end, or to a fault that is the XML's own.
    fn scan(&mut self) -> Result<Option<Error>> {
        let rules = self.plan.rules(false, Surroundings::Nothing);
        let (mut bytes, mut log) = (Vec::new(), Log::default());
        self.mended.offset = self.cursor.offset();
        loop {
            let wanted = STRETCH.max(bytes.len());
            let last = (&mut self.mended).take(wanted as u64).read_to_end(&mut bytes)? < wanted;
            let start = self.cursor.offset();
            log.clear();
            let scanned =
                self.cursor.advance(Some(rules), View { bytes: &bytes, start }, last, &mut log);
            self.passed.update(&log);
            match scanned {
                Err(error) => {
                    return Ok(Some(error).filter(|error| error.kind() != ErrorKind::Mismatch));
                }
                Ok(()) if last => return Ok(None),
                Ok(()) => bytes.drain(..(self.cursor.offset() - start) as usize),
            };
            self.checkpoint();
        }
    }

    fn checkpoint(&mut self) {
        let (offset, record) = (self.cursor.offset(), self.open_record().map(|(start, _)| start));
        // Damage starts at a record, at the end of the last one, or at the document's start.
        let earliest = self.passed.last_record.map_or(0, |(end, _)| end);
        while self.checkpoints.get(1).is_some_and(|next| next.offset <= earliest) {
            self.checkpoints.pop_front();
        }
        if record.is_none_or(|start| offset - start < 2 * STRETCH as u64) {
            self.checkpoints.truncate(3);
            self.checkpoints.push_back(Checkpoint {
                offset,
                state: self.cursor.snapshot(),
                passed: self.passed,
            });
        }
    }

    fn go_back(&mut self, offset: u64) {
        while self.checkpoints.len() > 1
            && self.checkpoints.back().is_some_and(|last| last.offset > offset)
        {
            self.checkpoints.pop_back();
        }
        let checkpoint = self.checkpoints.back().expect("one is always kept");
        self.cursor.restore(checkpoint.offset, &checkpoint.state);
        self.passed = checkpoint.passed;
    }

    /// The start and depth of the open record. A document's root counts only among others.
    fn open_record(&self) -> Option<(u64, usize)> {
        self.cursor
            .state
            .open_records()
            .find(|(_, depth)| *depth > 1 || self.plan.syntax.is_concatenated)
    }

    /// Whether a tag at `at` could be a record's, by its name.
    fn names_a_record(&mut self, at: u64) -> Result<bool> {
        let name = self.skimmer.name(at)?.0.to_vec();
        let local = name.rsplit(|&byte| byte == b':').next().unwrap_or(&name);
        let is_in_path =
            self.plan.automaton.record_names.iter().any(|wanted| wanted.as_bytes() == local);
        let Some(last) = self.passed.last_start else { return Ok(is_in_path) };
        Ok(is_in_path || self.skimmer.name(last)?.0 == name)
    }

    /// Mends the document around `fault`, and returns the stretches that it has lost.
    fn damage(&mut self, fault: &Error) -> Result<Vec<Range<u64>>> {
        let at = fault.offset().unwrap_or(0).min(self.mended.end);
        let (scanned, depth) = (self.cursor.offset().min(at), self.cursor.scanner.state.depth());
        let (last_end, last_depth) = self.passed.last_record.unzip();
        let tag = self.skimmer.tag_around(scanned.max(last_end.unwrap_or(0)).min(at), at)?;
        // Blanking part of a comment could make it swallow the records after it.
        let is_in_section = self.cursor.scanner.state.is_in_section();
        let is_between_records = !is_in_section
            && last_depth == Some(depth + 1)
            && (depth > 0 || self.plan.syntax.is_concatenated);
        let (is_end_tag, is_a_records) = match tag {
            Some(tag) => (self.skimmer.name(tag)?.1, self.names_a_record(tag)?),
            None => (false, false),
        };
        let broken_start = tag.filter(|_| {
            !is_end_tag && (is_between_records || is_a_records && depth > 0 && !is_in_section)
        });

        let mut stretches = if let Some((start, depth)) =
            self.open_record().or(broken_start.map(|tag| (tag, depth + 1)))
        {
            let parent = self
                .cursor
                .scanner
                .state
                .open_names()
                .nth(depth.wrapping_sub(2))
                .unwrap_or_default();
            let mut stretches = self.skimmer.damage(start, parent, at)?;
            if depth == 1 {
                stretches[0].start = self.passed.document_start;
            }
            stretches
        } else if let (Some(tag), Some(last_end), true) =
            (tag, last_end, is_between_records && is_a_records)
        {
            // An end tag without its start: what the record held is just before it.
            let start = if self.skimmer.is_balanced(last_end..tag)? { last_end } else { tag };
            Vec::from([start..self.skimmer.end_of_tag(tag)?.0; 1])
        } else if tag.is_none() && is_between_records && at < self.mended.end {
            Vec::from([at..self.skimmer.find(at + 1, b"<")?; 1])
        } else {
            Vec::new()
        };
        stretches.retain(|stretch| self.mended.blank(stretch.clone()));
        if stretches.is_empty()
            && (last_end.is_some() || self.has_damage)
            && self.mended.closers.is_empty()
        {
            return self.cut(tag.unwrap_or(at));
        }
        Ok(stretches)
    }

    /// Ends the document at `offset`, where what is around the records breaks off.
    fn cut(&mut self, offset: u64) -> Result<Vec<Range<u64>>> {
        let length = std::mem::replace(&mut self.mended.end, offset);
        self.go_back(offset);
        if self.scan()?.is_some() {
            // What could not be finished is no use either.
            let is_rootless = self.cursor.scanner.state.lacks_root();
            self.mended.end = if is_rootless {
                self.passed.document_start
            } else {
                self.cursor.offset().min(offset)
            };
            self.mended.closers =
                if is_rootless { Vec::new() } else { self.cursor.scanner.state.closers() };
        }
        // This also marks the document as cut, which happens once.
        self.mended.closers.push(b'\n');

        Ok(Vec::from([self.mended.end..length; 1]))
    }
}
