//! One input on many threads. Each assembles a chunk from a guess, which is confirmed in its turn.

use std::mem::{swap, take};
use std::sync::{Arc, Mutex};

use super::assembler::{Assembler, State};
use super::{Output, Source};
use crate::error::Result;
use crate::input::{
    Chunker, Input, KEPT_IN_MEMORY, Load, Overflow, Position, Screening, Trail, View,
};
use crate::parallel::{self, Anchor, Backoff, Patience, Turnstile, find_landmark, lock};
use crate::scan::{self, Scanner};

/// A state larger than this is not worth copying to other threads.
const LARGEST_SNAPSHOT: usize = 64 << 10;

type Landmark<'g> = Arc<Anchor<(scan::State, State<'g>)>>;

/// A scanner and an assembler, at some offset of the input.
struct Cursor<'g> {
    scanner: Scanner,
    assembler: Assembler<'g>,
}

/// A scan from `offset` on, which is right if the input is in the landmark's state there.
struct Guess<'g> {
    offset: u64,
    landmark: Landmark<'g>,
    scanned: Result<()>,
}

/// How far the input is known to have come.
struct Frontier<'g, 'a> {
    cursor: Cursor<'g>,
    trail: Trail,
    backoff: Backoff,
    /// How far the input must reach before an unfinished token is scanned again.
    retry_at: u64,
    output: Output<'a>,
    source: &'a Source<'a>,
    landmark: &'a Mutex<Option<Landmark<'g>>>,
}

/// Takes `assembler` through one document, or several that follow one another.
pub(super) fn assemble<'g>(
    input: Input<'_>,
    source: &Source<'_>,
    assembler: &mut Assembler<'g>,
    output: Output<'_>,
) -> Result<()> {
    let Source { reading, chunk_size, .. } = *source;
    let layout = assembler.layout;
    let new_cursor = || {
        let mut scanner = source.scanner.sibling();
        scanner.syntax.is_concatenated = true;
        Cursor { scanner, assembler: Assembler::new(layout) }
    };
    let (mut cursor, landmark) = (new_cursor(), Mutex::new(None));
    swap(&mut cursor.assembler, assembler);
    let (trail, backoff, retry_at) = Default::default();
    let output = Output { converter: output.converter, send: output.send };
    let frontier =
        Frontier { cursor, trail, backoff, retry_at, output, source, landmark: &landmark };

    let patience = Patience::among(reading.threads);
    let claims = Mutex::new((Chunker::alone(input, chunk_size, Screening::None, reading), 0));
    let turns = Turnstile::new((frontier, Ok(())), patience);
    let work = |recruit: &dyn Fn()| {
        let (mut load, mut own) = (Load::default(), new_cursor());
        loop {
            let ticket = {
                let (chunker, tickets) = &mut *patience.lock(&claims);
                chunker.next(&mut load);
                std::mem::replace(tickets, *tickets + 1)
            };
            match load.chunks.first() {
                None => return,
                Some(chunk) if !chunk.is_last => recruit(),
                Some(_) => {}
            }
            load.fetch(chunk_size, reading);
            let known = lock(&landmark).clone();
            let guess = known.and_then(|landmark| own.guess(landmark, &load));
            let goes_on = turns.pass(ticket, |(frontier, outcome)| {
                *outcome = frontier.settle(&mut load, guess, &mut own);
                outcome.is_err().then(|| turns.close()).is_none()
            });
            if goes_on != Some(true) {
                return;
            }
        }
    };
    parallel::run(reading.threads, &work, &|| turns.close());
    let (frontier, outcome) = turns.into_inner();
    *assembler = frontier.cursor.assembler;
    outcome
}

fn ends_input(load: &Load<'_>) -> bool {
    load.chunks[0].is_last && load.chunks[0].error.is_none()
}

impl<'g> Cursor<'g> {
    fn advance(&mut self, view: View<'_>, is_last: bool) -> Result<()> {
        self.scanner.scan(view.from(self.scanner.offset), is_last, &mut self.assembler)
    }

    fn guess(&mut self, landmark: Landmark<'g>, load: &Load<'_>) -> Option<Guess<'g>> {
        let view = load.window(0).view;
        let offset = view.start + landmark.find(view.bytes)? as u64;
        self.scanner.jump_to(offset);
        self.scanner.state.clone_from(&landmark.state.0);
        self.assembler.restore(&landmark.state.1);
        Some(Guess { offset, landmark, scanned: self.advance(view, ends_input(load)) })
    }
}

impl<'g> Frontier<'g, '_> {
    fn settle(
        &mut self,
        load: &mut Load<'_>,
        guess: Option<Guess<'g>>,
        own: &mut Cursor<'g>,
    ) -> Result<()> {
        let (is_last, is_end) = (load.chunks[0].is_last, ends_input(load));
        let unread = load.chunks[0].error.take();
        load.join(self.cursor.scanner.offset, &mut self.trail);
        let (window, chunk) = (load.window(0), &load.chunks[0]);
        let mut scanned = Ok(());
        if is_last || window.view.end() >= self.retry_at {
            scanned = self.catch_up(window.view, is_end, guess, own).and_then(|()| self.drain());
            let Scanner { offset, .. } = self.cursor.scanner;
            self.retry_at = offset
                + (2 * (window.view.end() - offset)).min(self.cursor.scanner.longest_token());
        }
        let scanned = scanned.and(unread.map_or(Ok(()), Err));
        // A file that shrank explains any failure.
        if is_last || scanned.is_err() {
            chunk.verify()?;
        }
        scanned.map_err(|error| window.locate(error, &mut Position::default()))?;
        let offset = self.cursor.scanner.offset;
        chunk.release(offset);
        if !is_last {
            let needed = self.cursor.assembler.state.blamable();
            self.trail.pin(needed);
            load.leave(offset, needed, Overflow::LetGo(KEPT_IN_MEMORY), &mut self.trail)?;
        }
        (self.source.after_chunk)()
    }

    fn drain(&mut self) -> Result<()> {
        self.cursor.assembler.state.drain(|text, charset| self.output.write(text, charset, false))
    }

    /// Scans up to the tag at `offset`. It sees the `<`, so that it is sure of the text before it.
    fn advance_to(&mut self, view: View<'_>, offset: u64) -> Result<()> {
        self.cursor.advance(view.up_to(offset + 1), false).and_then(|()| self.drain())
    }

    fn catch_up(
        &mut self,
        view: View<'_>,
        is_end: bool,
        guess: Option<Guess<'g>>,
        own: &mut Cursor<'g>,
    ) -> Result<()> {
        if let Some(Guess { offset, landmark, scanned }) = guess {
            self.advance_to(view, offset)?;
            let Cursor { scanner, assembler } = &mut self.cursor;
            if scanner.offset == offset
                && (&scanner.state, &assembler.state) == (&landmark.state.0, &landmark.state.1)
                && own.scanner.inherit_expansion(scanner)
            {
                self.backoff.hit();
                own.assembler.bodies += take(&mut assembler.bodies);
                swap(&mut self.cursor, own);
                return scanned;
            }
        }
        if self.source.reading.threads > 1 && !is_end && self.backoff.miss() {
            self.set_landmark(view, &mut own.scanner)?;
        }
        self.cursor.advance(view, is_end)
    }

    /// Finds a landmark ahead with `scout`, goes there, and tells the other threads.
    fn set_landmark(&mut self, view: View<'_>, scout: &mut Scanner) -> Result<()> {
        let scanner = &self.cursor.scanner;
        if scanner.state.size() > LARGEST_SNAPSHOT {
            return Ok(());
        }
        scout.jump_to(scanner.offset);
        scout.state.clone_from(&scanner.state);
        let ahead = view.from(scanner.offset);
        let ahead = &ahead[..ahead.len().min((self.source.chunk_size / 2).max(4096))];
        let Some(offset) = find_landmark(scout, ahead) else { return Ok(()) };
        self.advance_to(view, offset)?;
        let Cursor { scanner, assembler: Assembler { state, .. } } = &self.cursor;
        if state.text.len() + state.attribute_text.len() <= LARGEST_SNAPSHOT {
            let snapshot = (scanner.state.clone(), state.clone());
            *lock(self.landmark) = Some(Arc::new(Anchor::new(view.from(offset), snapshot)));
        }
        Ok(())
    }
}
