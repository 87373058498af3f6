//! One thread's part in a job: scanning a load, on a guess if need be, and confirming the guess.

use std::mem::take;
use std::sync::{Arc, Mutex};

use super::batch::{Parts, Source};
use super::cursor::{Cursor, Snapshot};
use super::drive::Encoded;
use super::job::Options;
use super::router::Plan;
use super::validation::Audit;
use crate::error::{Error, Result};
use crate::input::{KEPT_IN_MEMORY, Load, Overflow, Reading, Trail, View, Window};
use crate::parallel::{Anchor, Backoff, find_landmark, lock};
use crate::split::{Rules, Sequencer};

/// A state larger than this is not worth copying to other threads.
const LARGEST_SNAPSHOT: usize = 64 << 10;

/// What all the threads of a job can see.
pub(super) struct Shared<'a> {
    pub rules: Option<Rules<'a>>,
    pub options: &'a Options<'a>,
    pub reading: &'a Reading,
    pub anchor: Mutex<Option<Arc<Anchor<Snapshot>>>>,
}

/// The records of a stretch of one chunk.
#[derive(Default)]
pub(super) struct Piece {
    pub chunk: usize,
    pub parts: Parts,
    pub encoded: Encoded,
    /// Per field, how many of the records that go on have no value for it.
    pub nulls: Vec<u64>,
    /// What stopped the input, after these records.
    pub error: Option<Error>,
    /// Where the scanner stood at its end.
    pub end: u64,
    /// If it ends a good input: how many of that input's elements no output has.
    pub left_out: Option<u64>,
}

impl Piece {
    fn start(&mut self, chunk: usize) {
        self.parts.clear();
        self.encoded.bytes.clear();
        (self.chunk, self.error, self.end, self.left_out, self.encoded.guarded_cells) =
            (chunk, None, 0, None, 0);
    }

    /// Turns the log into rows, and gives them their faults. Of several errors, each step's is
    /// earlier in the input than those of the steps before it.
    fn sequence(
        &mut self,
        (sequencer, audit): (&mut Sequencer, &mut Audit),
        rules: Option<Rules<'_>>,
        window: Window<'_>,
        scanned: Result<()>,
    ) {
        let Parts { log, rows, pending, .. } = &mut self.parts;
        let settled = match rules {
            None => audit.list(pending, window),
            Some(rules) => {
                let sequenced = sequencer.read(rules, log, window, rows);
                audit.assign(pending, log, &mut rows.rows, window).and(sequenced)
            }
        };
        self.error = settled.and(scanned).err();
    }

    /// Ends the input after `count` records that go on, if there are that many. The piece must
    /// then be evaluated again.
    pub fn end_after(&mut self, count: u64, source: Source<'_>) -> bool {
        let last = self.parts.records(source).nth(usize::try_from(count - 1).unwrap_or(usize::MAX));
        let Some((number, end)) = last.map(|last| (last.number(), last.values.row.span.end)) else {
            return false;
        };
        let (log, mut rows) = (take(&mut self.parts.log), take(&mut self.parts.rows));
        rows.rows.retain(|row| row.number <= number);
        let pending = take(&mut self.parts.pending);
        self.start(self.chunk);
        self.parts.pending = pending;
        (self.parts.log, self.parts.rows, self.end, self.left_out) = (log, rows, end, Some(0));
        true
    }

    pub fn evaluate(&mut self, source: Source<'_>, goes_on: bool) {
        self.parts.evaluate(source, goes_on);
        self.nulls.clear();
        self.nulls.resize(source.plan.fields.end as usize, 0);
        for record in self.parts.records(source) {
            record.values.nulls().for_each(|field| self.nulls[field] += 1);
        }
    }
}

/// How far the present large input is known to have come.
pub(super) struct Frontier {
    cursor: Cursor,
    sequencer: Sequencer,
    audit: Audit,
    trail: Trail,
    backoff: Backoff,
    has_failed: bool,
}

impl Frontier {
    pub fn new(plan: &Plan, audit: Audit) -> Self {
        let (sequencer, trail, backoff, has_failed) = Default::default();
        Self { cursor: Cursor::new(plan), sequencer, audit, trail, backoff, has_failed }
    }
}

/// A scan of a chunk from `offset` on, which is right if the input is in `anchor`'s state there.
/// The start of an input needs no anchor.
struct Guess {
    offset: u64,
    anchor: Option<Arc<Anchor<Snapshot>>>,
    scanned: Result<()>,
}

pub(super) struct Worker<'a> {
    pub load: Load<'a>,
    /// The first `used` belong to the load. The rest keep their memory.
    pub pieces: Vec<Piece>,
    pub used: usize,
    cursor: Cursor,
    sequencer: Sequencer,
    audit: Audit,
    guess: Option<Guess>,
}

impl Worker<'_> {
    pub fn new(plan: &Plan, audit: Audit) -> Self {
        let (load, pieces, used, sequencer, guess) = Default::default();
        Self { load, pieces, used, cursor: Cursor::new(plan), sequencer, audit, guess }
    }

    /// Does all that can be done without the loads before this one.
    pub fn scan(&mut self, shared: &Shared<'_>) {
        self.load.fetch(shared.options.chunk_size, shared.reading);
        let chunks = self.load.chunks.len();
        self.pieces.resize_with(self.pieces.len().max(chunks).max(2), Piece::default);
        if self.load.chunks[0].is_whole() {
            self.used = chunks;
            (0..chunks).for_each(|chunk| self.scan_document(chunk, shared.rules));
        } else {
            self.pieces[..2].iter_mut().for_each(|piece| piece.start(0));
            self.guess = self.scan_on_a_guess(shared);
        }
    }

    fn scan_document(&mut self, chunk: usize, rules: Option<Rules<'_>>) {
        let (piece, unread) = (&mut self.pieces[chunk], self.load.chunks[chunk].error.take());
        let window = self.load.window(chunk);
        piece.start(chunk);
        if self.load.chunks[chunk].is_deferred() {
            return;
        }
        self.cursor.reset();
        self.sequencer.reset();
        self.audit.reset();
        let scanned =
            self.cursor.advance(rules, window.view, unread.is_none(), piece.parts.findings());
        let scanned = scanned.and(unread.map_or(Ok(()), Err));
        piece.sequence((&mut self.sequencer, &mut self.audit), rules, window, scanned);
        (piece.end, piece.left_out) = (window.view.end(), Some(self.sequencer.left_out()));
    }

    fn scan_on_a_guess(&mut self, shared: &Shared<'_>) -> Option<Guess> {
        let (chunk, view) = (&self.load.chunks[0], self.load.window(0).view);
        let (offset, anchor) = if chunk.is_first {
            self.cursor.reset();
            (0, None)
        } else {
            let anchor = lock(&shared.anchor).clone()?;
            let offset = view.start + anchor.find(view.bytes)? as u64;
            self.cursor.restore(offset, &anchor.state);
            (offset, Some(anchor))
        };
        let scanned = self.cursor.advance(
            shared.rules,
            view,
            chunk.is_last && chunk.error.is_none(),
            self.pieces[1].parts.findings(),
        );
        Some(Guess { offset, anchor, scanned })
    }

    /// Does what needs the loads before this one.
    pub fn settle(&mut self, frontier: &mut Frontier, shared: &Shared<'_>) {
        let chunk = &mut self.load.chunks[0];
        let (is_last, unread) = (chunk.is_last, chunk.error.take());
        if chunk.is_whole() {
            return;
        }
        if chunk.is_first {
            frontier.cursor.reset();
            frontier.sequencer.reset();
            frontier.audit.reset();
            frontier.trail.reset();
            (frontier.backoff, frontier.has_failed) = Default::default();
        }
        self.used = usize::from(!frontier.has_failed);
        if frontier.has_failed {
            return;
        }
        self.load.join(frontier.cursor.offset(), &mut frontier.trail);
        if is_last || frontier.cursor.is_ready_for(self.load.window(0).view.end()) {
            self.catch_up(frontier, shared, is_last && unread.is_none());
        }
        let (Frontier { cursor, sequencer, trail, .. }, last) =
            (&mut *frontier, &mut self.pieces[self.used - 1]);
        last.end = cursor.offset();
        if unread.is_some() {
            last.error = last.error.take().or(unread);
        } else if is_last {
            last.left_out = Some(sequencer.left_out());
        } else if last.error.is_none() {
            let needed = shared.rules.and_then(|_| {
                let record =
                    cursor.state.needed_from().map(|from| from.max(sequencer.document_start()));
                record.into_iter().chain(sequencer.needed_from(last.end)).min()
            });
            let overflow = match shared.rules.is_some_and(|rules| rules.keeps_bodies) {
                true => Overflow::Spool(KEPT_IN_MEMORY, &shared.options.temp_dir),
                false => Overflow::LetGo(KEPT_IN_MEMORY),
            };
            if cursor.state.needed_from() != Some(0) {
                trail.past.forget_original();
            }
            trail.pin(cursor.blamable().chain(sequencer.blamable()));
            last.error = self.load.leave(last.end, needed, overflow, trail).err();
        }
        frontier.has_failed = last.error.is_some();
    }

    /// Brings `frontier` to the end of the chunk, through the guess if it was right.
    fn catch_up(&mut self, frontier: &mut Frontier, shared: &Shared<'_>, is_last: bool) {
        let window = self.load.window(0);
        let rules = shared.rules.map(|rules| Rules { past: Some(window.past), ..rules });
        let [seam, rest, ..] = &mut self.pieces[..] else { unreachable!("there are always two") };
        let (Frontier { cursor, sequencer, audit, backoff, .. }, parts) =
            (frontier, &mut seam.parts);
        let mut scanned = Ok(());
        if let Some(guess) = self.guess.take() {
            if guess.anchor.is_some() {
                scanned = advance_to(cursor, rules, window.view, guess.offset, parts);
            }
            if scanned.is_ok()
                && guess.anchor.as_ref().is_none_or(|anchor| {
                    cursor.is_at(guess.offset, &anchor.state)
                        && self.cursor.scanner.inherit_expansion(&cursor.scanner)
                })
            {
                backoff.hit();
                std::mem::swap(cursor, &mut self.cursor);
                seam.sequence((sequencer, audit), rules, window, Ok(()));
                if seam.error.is_none() {
                    rest.sequence((sequencer, audit), rules, window, guess.scanned);
                    self.used = 2;
                }
                return;
            }
        }
        if scanned.is_ok()
            && shared.reading.threads > 1
            && !cursor.counts_events()
            && !is_last
            && cursor.size() <= LARGEST_SNAPSHOT
            && backoff.miss()
        {
            scanned = drop_anchor(cursor, &mut self.cursor, shared, rules, window.view, parts);
        }
        let scanned =
            scanned.and_then(|()| cursor.advance(rules, window.view, is_last, parts.findings()));
        seam.sequence((sequencer, audit), rules, window, scanned);
    }
}

/// Scans up to the tag at `offset`. It sees the `<`, so that it is sure of the text before it.
fn advance_to(
    cursor: &mut Cursor,
    rules: Option<Rules<'_>>,
    view: View<'_>,
    offset: u64,
    parts: &mut Parts,
) -> Result<()> {
    cursor.advance(rules, view.up_to(offset + 1), false, parts.findings())
}

/// Finds a landmark ahead with `scout`, takes `cursor` there, and tells the other threads.
fn drop_anchor(
    cursor: &mut Cursor,
    scout: &mut Cursor,
    shared: &Shared<'_>,
    rules: Option<Rules<'_>>,
    view: View<'_>,
    parts: &mut Parts,
) -> Result<()> {
    scout.scanner.state.clone_from(&cursor.scanner.state);
    scout.scanner.offset = cursor.offset();
    // What repeats this often leaves little of a chunk to be scanned in order.
    let ahead = view.from(cursor.offset());
    let ahead = &ahead[..ahead.len().min((shared.options.chunk_size / 2).max(4096))];
    let Some(offset) = find_landmark(&mut scout.scanner, ahead) else { return Ok(()) };
    advance_to(cursor, rules, view, offset, parts)?;
    *lock(&shared.anchor) = Some(Arc::new(Anchor::new(view.from(offset), cursor.snapshot())));
    Ok(())
}
