//! The loop that every thread of a job runs.
//!
//! 1. Claim a load.
//! 2. Scan it, from a guess if it is in the middle of an input.
//! 3. In order: confirm the guess, and number the records.
//! 4. Compute fields, try filters, encode.
//! 5. In order: write.
//!
//! Only 3 and 5 wait for other threads.

use std::io;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::batch::{Parts, Source};
use super::job::{Discard, Job, Options};
use super::ledger::Ledger;
use super::record::Record;
use super::report::Progress;
use super::router::Plan;
use super::thread::{Frontier, Piece, Shared, Worker};
use crate::error::{Error, Result};
use crate::input::{Chunker, Input};
use crate::parallel::{self, Turnstile, lock};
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
}

/// The part of a sink's work that needs no order, and so runs on all threads.
pub(super) trait Encoder: Sync {
    fn encode<'a>(&self, _records: impl Iterator<Item = Record<'a>>, _out: &mut Encoded) {}
}

impl Encoder for () {}

/// The last stage. It gets the batches in order.
pub(super) trait Sink: Send {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()>;
}

/// Runs `job` into `sink`. Without `rules` the inputs are only checked.
pub(super) fn run<'a>(
    job: Job<'a>,
    rules: Option<Rules<'a>>,
    mut ledger: Ledger<'a>,
    encoder: &impl Encoder,
    sink: &mut dyn Sink,
) -> Result<Ledger<'a>> {
    let Job { plan, mut inputs, options } = job;
    let mut spools = Vec::new();
    if ledger.rejects_inputs() {
        inputs = screen(inputs, plan, rules, &options, &mut ledger, &mut spools)?;
    }
    drive(inputs, plan, rules, &options, ledger, encoder, sink)
}

/// Sets aside the large inputs that would fail halfway, since by then their first records would
/// be mixed with the others'. A small input is known to be good before any of it is written.
fn screen<'a>(
    inputs: Vec<Input<'a>>,
    plan: &'a Plan,
    rules: Option<Rules<'a>>,
    options: &Options,
    ledger: &mut Ledger<'a>,
    spools: &mut Vec<tempfile::TempPath>,
) -> Result<Vec<Input<'a>>> {
    let mut good = Vec::new();
    for mut input in inputs {
        if input.small_size(options.chunk_size).is_some() {
            good.push(input);
            continue;
        }
        if input.try_clone().is_none() {
            let spool;
            (input, spool) = input.spooled(&options.temp_dir)?;
            spools.push(spool);
        }
        let trial = drive(
            input.try_clone().into_iter().collect(),
            plan,
            rules,
            &Options { on_progress: None, ..options.clone() },
            Ledger::lenient(plan),
            &(),
            &mut Discard,
        )?;
        match trial.into_failure() {
            None => good.push(input),
            Some(error) => {
                ledger.reject_input(&Arc::clone(&input.name), error, |out| input.copy_to(out))?
            }
        }
    }
    Ok(good)
}

fn drive<'a>(
    inputs: Vec<Input<'a>>,
    plan: &'a Plan,
    rules: Option<Rules<'a>>,
    options: &Options,
    ledger: Ledger<'a>,
    encoder: &impl Encoder,
    sink: &mut dyn Sink,
) -> Result<Ledger<'a>> {
    let threads = match options.threads {
        0 => std::thread::available_parallelism().map_or(1, usize::from),
        threads => threads,
    };
    let shared = Shared { rules, options, is_parallel: threads > 1, anchor: Mutex::new(None) };
    let goes_on = ledger.tolerates_bad_records();
    if ledger.room(options.limit) == Some(0) {
        return Ok(ledger);
    }
    let total = options.on_progress.as_ref().and_then(|_| inputs.iter().map(Input::size).sum());
    let claims = Mutex::new((Chunker::new(inputs, options.chunk_size), 0));
    let settling = Turnstile::new(Frontier::new(plan));
    let committing = Turnstile::new((ledger, sink, None::<Error>, 0));
    let stop = || {
        settling.close();
        committing.close();
    };

    let work = |recruit: &dyn Fn()| {
        let mut worker = Worker::new(plan);
        loop {
            let (ticket, is_finished) = {
                let (chunker, tickets) = &mut *lock(&claims);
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
            let source = |piece: &Piece| Source {
                plan,
                window: load.window(piece.chunk),
                given: &options.given,
            };
            let evaluate = |piece: &mut Piece| {
                let source = source(piece);
                piece.evaluate(source, goes_on);
                encoder.encode(piece.parts.records(source), &mut piece.encoded);
            };
            pieces[..*used].iter_mut().for_each(evaluate);
            let committed = committing.pass(ticket, |(ledger, sink, failure, done)| {
                let commit = |piece: &mut Piece| {
                    if options.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
                        return Err(
                            io::Error::new(io::ErrorKind::Interrupted, "interrupted").into()
                        );
                    }
                    match ledger.room(options.limit) {
                        Some(0) => return Ok(()),
                        Some(room) if piece.end_after(room, source(piece)) => evaluate(piece),
                        _ => {}
                    }
                    ledger.commit(piece, source(piece), &load.chunks[piece.chunk], *sink)
                };
                *failure = pieces[..*used].iter_mut().try_for_each(commit).err();
                *done += load.chunks.iter().map(|chunk| chunk.weight()).sum::<u64>();
                options
                    .on_progress
                    .iter()
                    .for_each(|report| report(Progress { done: *done, total }));
                let is_over = failure.is_some() || ledger.room(options.limit) == Some(0);
                is_over.then(stop).is_none()
            });
            if committed != Some(true) {
                return;
            }
        }
    };
    parallel::run(threads, &work, &stop);
    let (ledger, _, failure, _) = committing.into_inner();
    failure.map_or(Ok(ledger), Err)
}
