//! The loop that every thread of a job runs.
//!
//! 1. Claim a load.
//! 2. Scan it, from a guess if it is in the middle of an input.
//! 3. In order: confirm the guess, and number the records.
//! 4. Compute fields, try filters, encode.
//! 5. In order: write.
//!
//! Only 3 and 5 wait for other threads.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::batch::{Parts, Source};
use super::job::{Job, Options};
use super::ledger::Ledger;
use super::record::Record;
use super::report::Progress;
use super::router::Plan;
use super::thread::{Frontier, Piece, Shared, Worker};
use super::validation::Audit;
use crate::error::{Error, Result};
use crate::input::{Chunker, Formats, Input, Load, Reading, Screening};
use crate::parallel::{self, Patience, Turnstile, lock};
use crate::split::Rules;

/// Records of one input that have been filtered, and what the sink's encoder made of them.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub parts: &'a Parts,
    pub source: Source<'a>,
    pub encoded: &'a Encoded,
}

impl<'a> Batch<'a> {
    pub fn records(&self) -> impl Iterator<Item = Record<'a>> + use<'a> {
        self.parts.records(self.source)
    }
}

#[derive(Default)]
pub(super) struct Encoded {
    pub bytes: Vec<u8>,
    pub guarded_cells: u64,
    #[cfg(feature = "map")]
    pub mapped: std::cell::Cell<Option<super::mapping::Results>>,
}

/// The part of a sink's work that needs no order, and so runs on all threads.
pub(super) trait Encoder: Sync {
    fn encode<'a>(&self, _records: impl Iterator<Item = Record<'a>>, _out: &mut Encoded) {}
}

impl Encoder for () {}

/// The last stage. It gets the batches in order.
pub(super) trait Sink: Send {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()>;

    /// Whether it reads and checks large documents itself, which spares them a scan.
    fn takes_documents(&self) -> bool {
        false
    }

    fn take_document(&mut self, _: Input<'_>, _: &Reading, _: &mut Ledger<'_>) -> Result<()> {
        unreachable!("it does not take documents")
    }

    /// Takes a bad record of a recoverable interchange.
    fn suspend(&mut self, _: Record<'_>, error: Error) -> Result<()> {
        Err(error)
    }

    #[cfg(feature = "flat")]
    fn suspend_line(&mut self, _: crate::message::Content, error: Error) -> Result<()> {
        Err(error)
    }

    /// What its inputs may be, if the plan describes flat files.
    fn formats(&self) -> Formats {
        Formats::XmlOrFlat
    }

    /// Whether it takes a flat file's XML unscanned: a document on each line, cut anywhere.
    #[cfg(feature = "flat")]
    fn takes_lines(&self) -> bool {
        false
    }

    #[cfg(feature = "flat")]
    fn take_lines(&mut self, _input: &str, _xml: &[u8], _: &mut Ledger<'_>) -> Result<()> {
        unreachable!("it does not take lines")
    }
}

/// Runs `job` into `sink`. Without `rules` the inputs are only checked.
pub(super) fn run<'a>(
    job: Job<'a>,
    rules: Option<Rules<'a>>,
    mut ledger: Ledger<'a>,
    encoder: &impl Encoder,
    sink: &mut dyn Sink,
) -> Result<Ledger<'a>> {
    let Job { plan, inputs, options, .. } = job;
    let mut reading = options.reading(rules.is_some_and(|rules| rules.keeps_bodies))?;
    let converted = (plan.flat.is_some() && rules.is_some()).then(|| plan.for_converted());
    if converted.is_some() {
        reading.selection.formats = sink.formats();
    }
    let size = |input: &Input<'_>| input.size(&reading);
    let total = options.on_progress.as_ref().and_then(|_| inputs.iter().map(size).sum());
    let first = inputs.first().map(|input| Arc::clone(&input.name));
    let converted = converted.as_ref();
    let driver = Driver { plan, converted, rules, options: &options, reading: &reading, total };
    if let Some(decode) = options.decode {
        driver.drive_decoded((inputs, decode), &mut ledger, encoder, sink)?;
    } else {
        let chunker =
            Chunker::new(inputs, options.chunk_size, driver.screening(sink, &ledger), &reading);
        driver.drive(chunker, &mut ledger, encoder, sink)?;
    }
    // How far the inputs were read past a limit depends on the threads.
    if ledger.room(options.limit) != Some(0) {
        ledger.report.skipped_files = reading.tally.skipped.load(Ordering::Relaxed);
        if let Some(name) = first.filter(|_| ledger.report.inputs == 0 && options.decode.is_none())
        {
            return Err(reading.selection.nothing_in(&name));
        }
    }
    Ok(ledger)
}

/// What stays the same through a job.
#[derive(Clone, Copy)]
pub(super) struct Driver<'a> {
    pub plan: &'a Plan,
    /// The plan for flat files, if the job reads any.
    pub converted: Option<&'a Plan>,
    pub rules: Option<Rules<'a>>,
    pub options: &'a Options<'a>,
    pub reading: &'a Reading,
    /// The stored size of all the inputs.
    pub total: Option<u64>,
}

impl Driver<'_> {
    /// Which large inputs wait for their turn, unread.
    pub fn screening(self, sink: &dyn Sink, ledger: &Ledger<'_>) -> Screening {
        match sink.takes_documents() || self.converted.is_some() {
            true => Screening::All,
            false => ledger.screening(),
        }
    }

    pub fn drive(
        self,
        chunker: Chunker<'_, '_>,
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let Self { plan, rules, options, reading, .. } = self;
        if ledger.room(options.limit) == Some(0) {
            return Ok(());
        }
        let rules = rules.map(|rules| Rules { temp_dir: Some(&options.temp_dir), ..rules });
        let shared = Shared { rules, options, reading, anchor: Mutex::new(None) };
        let goes_on = ledger.tolerates_bad_records();
        let threads = plan.scanning_threads(reading.threads);
        let patience = Patience::among(threads);
        let claims = Mutex::new((chunker, 0));
        let audit = || Audit::new(plan, Some(&options.temp_dir), options.max_errors);
        let settling = Turnstile::new(Frontier::new(plan, audit()), patience);
        let committing = Turnstile::new((ledger, sink, Ok(())), patience);
        let stop = || {
            settling.close();
            committing.close();
        };

        let work = |recruit: &dyn Fn()| {
            let mut worker = Worker::new(plan, audit());
            loop {
                let (ticket, is_finished) = {
                    let (chunker, tickets) = &mut *patience.lock(&claims);
                    chunker.next(&mut worker.load);
                    *tickets += 1;
                    (*tickets - 1, chunker.is_finished())
                };
                if worker.load.chunks.is_empty() {
                    return;
                }
                if !is_finished {
                    recruit();
                }
                worker.scan(&shared);
                if settling.pass(ticket, |frontier| worker.settle(frontier, &shared)).is_none() {
                    return;
                }
                let Worker { load, pieces, used, .. } = &mut worker;
                for piece in &mut pieces[..*used] {
                    evaluate(piece, self.source(load, piece.chunk), goes_on, encoder);
                }
                let has_failed = !load.chunks[0].is_last
                    && pieces[..*used].iter().any(|piece| piece.error.is_some());
                let committed = committing.pass(ticket, |(ledger, sink, outcome)| {
                    *outcome = self.commit(load, &mut pieces[..*used], ledger, encoder, *sink);
                    let is_over = outcome.is_err() || ledger.room(options.limit) == Some(0);
                    is_over.then(stop).is_none()
                });
                if committed != Some(true) {
                    return;
                }
                // Without a ticket, so that no other thread waits meanwhile.
                pieces[..*used].last().inspect(|last| load.chunks[last.chunk].release(last.end));
                // A check goes on to the next input, and the rest of this one may never end.
                if has_failed {
                    lock(&claims).0.abandon(&load.chunks[0]);
                }
            }
        };
        parallel::run(threads, &work, &stop);
        committing.into_inner().2
    }

    fn source<'s>(&'s self, load: &'s Load<'_>, chunk: usize) -> Source<'s> {
        let (given, temp_dir) = (&self.options.given, Some(&*self.options.temp_dir));
        Source { plan: self.plan, window: load.window(chunk), given, temp_dir }
    }

    fn commit(
        self,
        load: &mut Load<'_>,
        pieces: &mut [Piece],
        ledger: &mut Ledger<'_>,
        encoder: &impl Encoder,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        self.options.check_cancelled()?;
        for piece in pieces {
            let source = self.source(load, piece.chunk);
            match ledger.room(self.options.limit) {
                Some(0) => break,
                Some(room) if piece.end_after(room, source) => {
                    evaluate(piece, source, ledger.tolerates_bad_records(), encoder);
                }
                _ => {}
            }
            let chunk = &mut load.chunks[piece.chunk];
            let (is_deferred, is_bad) =
                (chunk.is_deferred(), piece.error.as_ref().is_some_and(Error::blames_input));
            match chunk
                .input
                .take_if(|input| is_deferred || is_bad && ledger.screening().covers(input))
            {
                Some(input) => self.run_alone(input, ledger, encoder, sink)?,
                None => ledger.commit(
                    piece,
                    self.source(load, piece.chunk),
                    &load.chunks[piece.chunk],
                    sink,
                )?,
            }
        }
        self.report_progress();
        Ok(())
    }

    pub fn report_progress(self) {
        if let Some(report) = &self.options.on_progress {
            let done = self.reading.tally.stored.load(Ordering::Relaxed);
            report(Progress { done: done.min(self.total.unwrap_or(done)), total: self.total });
        }
    }
}

fn evaluate(piece: &mut Piece, source: Source<'_>, goes_on: bool, encoder: &impl Encoder) {
    piece.evaluate(source, goes_on);
    encoder.encode(piece.parts.records(source), &mut piece.encoded);
}
