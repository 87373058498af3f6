//! A long run of one record, on all threads.
//!
//! Each thread parses a block from a guess at where a record starts. The guess is right if the
//! block before ended at one of the places that it led to. Whatever is unusual, such as a bad line
//! or the run's end, goes back to the one parser that knows what is around the run.

use std::sync::Mutex;

use super::program::{Record, Step};
use super::records::At;
use super::text::{BLOCK, HELD};
use super::{Parser, Receiver};
use crate::error::Result;
use crate::input::Position;
use crate::parallel::{self, Patience, Turnstile, lock};
use crate::scan::whole_characters;

/// How far a block reaches into the next, for its last record.
const OVERLAP: usize = HELD;
/// How many of a block's first records may be where the block before ends.
const LANDINGS: usize = 32;

/// What repeats. Each turn depends on nothing but where it starts.
#[derive(Clone, Copy)]
pub(super) enum Turn<'p> {
    Document,
    Child(&'p Record<'p>, &'p Step<'p>),
}

/// The ordered end of a run.
struct Progress<'a> {
    out: &'a mut dyn Receiver,
    /// Where the next block is in the input, and how far into it the last record reached.
    position: Position,
    reached: usize,
    /// Once the run has stopped: the text from `position`.
    rest: Option<Vec<u8>>,
    outcome: Result<()>,
}

impl<'p> Parser<'p, '_> {
    /// Takes turns from `at` for as long as they are plain. Nothing written is pending.
    pub(super) fn in_bulk(&mut self, turn: Turn<'p>, at: usize) -> Result<usize> {
        let (Some(source), Some(out)) = (self.text.source.as_deref_mut(), self.out.as_deref_mut())
        else {
            return Ok(at);
        };
        let (program, counted_in, patience) =
            (self.program, self.counted_in, Patience::among(self.threads));
        let (skips_bad_lines, has_line_ends) = (self.skips_bad_lines, self.has_line_ends);
        let mut overlap = std::mem::take(&mut self.text.bytes);
        overlap.truncate(self.text.end);
        self.text.start.advance(&overlap[..at]);
        overlap.drain(..at);
        let claims = Mutex::new((source, overlap, 0, false));
        let progress =
            Progress { out, position: self.text.start, reached: 0, rest: None, outcome: Ok(()) };
        let turnstile = Turnstile::new(progress, patience);
        let work = |recruit: &dyn Fn()| {
            let mut worker =
                Parser { skips_bad_lines, has_line_ends, ..Parser::new(program, counted_in) };
            // Small buffers would share cache lines with the grammar, which all threads read.
            (worker.value, worker.attributes) =
                (Vec::with_capacity(4096), Vec::with_capacity(4096));
            worker.date.reserve(4096);
            let mut landings = Vec::new();
            loop {
                let (ticket, cut) = {
                    let (source, overlap, tickets, is_over) = &mut *patience.lock(&claims);
                    // The file's end is left to the one parser, which may have to give records up.
                    if *is_over || !source.read(overlap) || source.is_finished {
                        return;
                    }
                    let cut = cut(overlap);
                    std::mem::swap(overlap, &mut worker.text.bytes);
                    overlap.clear();
                    overlap.extend_from_slice(&worker.text.bytes[cut..]);
                    *tickets += 1;
                    (*tickets - 1, cut)
                };
                recruit();
                worker.text.mark_from(0);
                let mut length = Position::default();
                length.advance(&worker.text.bytes[..cut]);
                let mut end = worker.guess(turn, cut, &mut landings);
                let goes_on = turnstile.pass(ticket, |progress| {
                    if let Some(rest) = &mut progress.rest {
                        rest.extend_from_slice(&worker.text.bytes[..cut]);
                        return false;
                    }
                    let landing = landings.iter().find(|(at, _)| *at == progress.reached);
                    let first = landing.map(|(_, written)| *written).unwrap_or_else(|| {
                        worker.xml.clear();
                        end = worker.turns(turn, progress.reached, cut, &mut Vec::new());
                        0
                    });
                    progress.outcome = progress.out.xml(&worker.xml[first..]);
                    if end < cut || progress.outcome.is_err() {
                        (progress.reached, progress.rest) =
                            (end, Some(worker.text.bytes[..cut].to_vec()));
                        return false;
                    }
                    progress.position.add(length);
                    progress.reached = end - cut;
                    true
                });
                if goes_on != Some(true) {
                    lock(&claims).3 = true;
                    return;
                }
            }
        };
        parallel::run(self.threads, &work, &|| turnstile.close());
        let Progress { position, reached, rest, outcome, .. } = turnstile.into_inner();
        let (source, overlap, ..) = &*lock(&claims);
        let bytes = [rest.as_deref().unwrap_or_default(), overlap].concat();
        (self.text.bytes, self.text.start, self.text.is_last) =
            (bytes, position, source.is_finished);
        outcome.map(|()| reached)
    }

    /// Tries the start of the block and then each line end, until a record follows one.
    fn guess(&mut self, turn: Turn<'p>, cut: usize, landings: &mut Vec<(usize, usize)>) -> usize {
        let mut start = 0;
        loop {
            self.xml.clear();
            landings.clear();
            let end = self.turns(turn, start, cut, landings);
            if landings.len() > 1 || end >= cut || start >= OVERLAP || self.text.is_short {
                return end;
            }
            let line = self.text.past_empty_lines(start);
            start = match turn {
                Turn::Child(record, _) if !record.has_lines => self.text.next_mark(start + 1),
                _ => self.text.end_of_line(line),
            };
        }
    }

    /// Takes turns until one passes `cut` or fails, and returns where the last good one ended.
    fn turns(
        &mut self,
        turn: Turn<'p>,
        mut at: usize,
        cut: usize,
        landings: &mut Vec<(usize, usize)>,
    ) -> usize {
        self.forget_failures();
        self.text.is_short = false;
        // Offsets start again with each block.
        self.slack = (u64::MAX, 0);
        if matches!(turn, Turn::Document) {
            at = self.start_of_document(at);
        }
        while at < cut {
            if landings.len() < LANDINGS {
                landings.push((at, self.xml.len()));
            }
            let mark = self.mark();
            let next = match turn {
                Turn::Document => self.document(at),
                Turn::Child(record, step) => {
                    let at = At { byte: at, has_begun: true };
                    self.occurrence(record, step, at, u32::MAX - 1).map(|next| next.byte)
                }
            };
            let is_plain =
                !self.text.is_short && self.bad_value.is_none() && self.bad_lines.is_empty();
            match next.filter(|&next| next > at && is_plain) {
                Some(next) => at = next,
                None => {
                    self.restore(mark);
                    break;
                }
            }
        }
        at
    }
}

/// Where the next block starts: at a line end if one is near, and never inside one.
fn cut(bytes: &[u8]) -> usize {
    const { assert!(BLOCK > 4 * OVERLAP) };
    let most = bytes.len() - OVERLAP;
    match memchr::memrchr2(b'\r', b'\n', &bytes[most - OVERLAP..most]) {
        Some(at) => {
            let at = most - OVERLAP + at;
            at - usize::from(bytes[at - 1..=at] == *b"\r\n")
        }
        None => whole_characters(&bytes[..most]),
    }
}
