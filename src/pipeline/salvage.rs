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
use crate::salvage::{Mended, Skimmer, Stretch};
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
    /// Where the last damage ends.
    damage_end: Option<u64>,
    /// Whether records take anything from the elements beside them.
    uses_headers: bool,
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
        let uses_headers = !self.plan.automaton.header_queries.is_empty()
            || self
                .rules
                .is_some_and(|rules| rules.surroundings == Surroundings::AncestorsAndHeaders);
        // A stream that fails its checksum may be wrong anywhere.
        let is_cut = |fault: &Error| {
            fault.io_error().is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof)
        };
        if container_fault.as_ref().is_some_and(|fault| !is_cut(fault)) {
            return Ok(None);
        }
        let file = SharedFile(Arc::clone(&image.file));
        let (mended, has_damage) =
            mend(self.plan, file, length, uses_headers, &mut |stretch, error| {
                let cause = container_fault.take_if(|_| error.offset() == Some(length));
                set_aside(stretch, cause.unwrap_or(error))
            })?;
        let is_mended = has_damage || container_fault.is_some();
        container_fault.map_or(Ok(()), |fault| set_aside(length..length, fault))?;
        Ok(is_mended.then(|| input.patched(&image, mended)))
    }
}

/// Calls `set_aside` with each damaged stretch of `image`, a document in UTF-8, and its reason.
/// Returns what is left, and whether that differs. The usual reading then finds any fault that
/// remains.
fn mend<R: ReadAt + Clone>(
    plan: &Plan,
    image: R,
    length: u64,
    uses_headers: bool,
    set_aside: &mut dyn FnMut(Range<u64>, Error) -> Result<()>,
) -> Result<(Mended<R>, bool)> {
    let (mut cursor, passed) = (Cursor::new(plan), Passed::default());
    cursor.validation.turn_off();
    let checkpoints = [Checkpoint { offset: 0, state: cursor.snapshot(), passed }].into();
    let (mended, skimmer) = (Mended::new(image.clone(), length), Skimmer::new(image, length));
    let mut pass =
        Pass { plan, cursor, mended, skimmer, checkpoints, passed, damage_end: None, uses_headers };
    while let Some(fault) = pass.scan()? {
        let mut stretches = pass.damage(&fault)?.into_iter();
        let Some(first) = stretches.next() else { break };
        let resume = first.start;
        pass.damage_end =
            pass.damage_end.max(Some(stretches.as_slice().last().unwrap_or(&first).end));
        set_aside(first, fault)?;
        for stretch in stretches {
            set_aside(
                stretch.clone(),
                Error::malformed(stretch.start, "this record has no end tag"),
            )?;
        }
        pass.go_back(resume);
    }
    pass.mended.offset = 0;
    Ok((pass.mended, pass.damage_end.is_some()))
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
            let scanned = self.cursor.advance(
                Some(rules),
                View { bytes: &bytes, start },
                last,
                (&mut log, &mut Default::default()),
            );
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

    /// Whether a tag at `at`, inside so many elements, is a record's by its name.
    fn names_a_record(&mut self, at: u64, depth: usize) -> Result<bool> {
        let (automaton, name) = (&self.plan.automaton, self.skimmer.name(at)?.0.to_vec());
        let local = name.rsplit(|&byte| byte == b':').next().unwrap_or(&name);
        let takes_any = self.plan.records.as_ref().is_none_or(|path| path.ends_with("/*"))
            && automaton.record_depth == Some(depth + 1);
        let is_in_path =
            takes_any || automaton.record_names.iter().any(|wanted| wanted.as_bytes() == local);
        let Some(last) = self.passed.last_start else { return Ok(is_in_path) };
        Ok(is_in_path || self.skimmer.name(last)?.0 == name)
    }

    /// Mends the document around `fault`, and returns the stretches that it has lost.
    fn damage(&mut self, fault: &Error) -> Result<Vec<Range<u64>>> {
        let names: Vec<Vec<u8>> =
            self.cursor.scanner.state.open_names().map(<[u8]>::to_vec).collect();
        let names: Vec<&[u8]> = names.iter().map(Vec::as_slice).collect();
        let mut lost = Vec::new();
        for Stretch { range, ancestors, inside } in
            self.extent(fault.offset().unwrap_or(0).min(self.mended.end), &names)?
        {
            let end_tags: Vec<u8> = names[ancestors..inside]
                .iter()
                .rev()
                .flat_map(|name| [b"</", *name, b">"].concat())
                .collect();
            if end_tags.len() as u64 > range.end - range.start || !self.mended.blank(range.clone())
            {
                break;
            }
            if !end_tags.is_empty() {
                self.mended.end_tags.insert(range.start, end_tags);
            }
            lost.push(range);
        }
        let settled = self.passed.last_record.map(|(end, _)| end).max(self.damage_end);
        match settled {
            Some(settled) if lost.is_empty() && self.mended.closers.is_empty() => self.cut(settled),
            _ => Ok(lost),
        }
    }

    /// What can be set aside for a fault at `at` without changing what any other record means.
    fn extent(&mut self, at: u64, names: &[&[u8]]) -> Result<Vec<Stretch>> {
        let (depth, scanned) = (names.len(), self.cursor.offset().min(at));
        let (last_end, last_depth) = self.passed.last_record.unzip();
        let mut tag = self.skimmer.tag_around(scanned.max(last_end.unwrap_or(0)).min(at), at)?;
        let (stray, is_end_tag) = match tag {
            Some(tag) => self
                .skimmer
                .name(tag)
                .map(|(name, is_end)| (name.is_empty().then_some(tag), is_end))?,
            None => (None, false),
        };
        tag = tag.filter(|_| stray.is_none());
        // Blanking part of a comment could make it swallow the records after it.
        let is_in_section = self.cursor.scanner.state.is_in_section();
        let is_records =
            !is_in_section && tag.map_or(Ok(false), |tag| self.names_a_record(tag, depth))?;
        let (opened, closed) = match last_end.filter(|_| self.open_record().is_none()) {
            Some(last_end) => self.skimmer.nesting(last_end..tag.or(stray).unwrap_or(at))?,
            None => (None, 0),
        };
        let broken_tag = tag.filter(|_| !is_end_tag && !is_in_section);
        let broken_record = broken_tag.filter(|_| is_records).map(|tag| (tag, depth + 1));
        // An element beside the records can go too, unless later records would take values from it.
        let sibling =
            opened.or(broken_tag).zip(last_depth).filter(|_| closed == 0 && !self.uses_headers);
        let element = self.open_record().or(broken_record).or(sibling);
        let plain = |range| Ok(vec![Stretch { range, ancestors: depth, inside: depth }]);

        if let Some((start, level)) =
            element.filter(|(_, level)| *level > 1 || self.plan.syntax.is_concatenated)
        {
            let Some(ancestors) = names.get(..level - 1) else { return Ok(Vec::new()) };
            let mut stretches = self.skimmer.damage(start, ancestors, at)?;
            if let (1, [first, ..]) = (level, &mut stretches[..]) {
                first.range.start =
                    self.passed.document_start.max(last_end.unwrap_or(0)).min(start);
            }
            return Ok(stretches);
        }
        match (tag, last_end.filter(|_| opened.is_none() && !is_in_section && depth > 0)) {
            // An end tag without its start: what the record held is just before it.
            (Some(tag), Some(last_end)) if is_records && closed == 0 => {
                plain(last_end..self.skimmer.end_of_tag(tag)?.0)
            }
            (None, Some(_)) if at < self.mended.end => {
                let start = stray.unwrap_or(at);
                let end = self.skimmer.find(start + 1, b"<")?;
                // What is left of a tag may have been an ancestor's or a header's.
                let was_a_tag = self.uses_headers && self.skimmer.find(start, b">")? < end;
                if was_a_tag { Ok(Vec::new()) } else { plain(start..end) }
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Ends the document at `offset`, after which what is around the records breaks off.
    fn cut(&mut self, offset: u64) -> Result<Vec<Range<u64>>> {
        let length = std::mem::replace(&mut self.mended.end, offset);
        self.go_back(offset);
        if self.scan()?.is_some() {
            let state = &self.cursor.scanner.state;
            if state.lacks_root() {
                self.mended.end = self.passed.document_start;
            } else {
                self.mended.closers = state.closers();
            }
        }
        // This also marks the document as cut, which happens once.
        self.mended.closers.push(b'\n');
        Ok(Vec::from([self.mended.end..length; 1]))
    }
}
