//! The two passes that write whole records as JSON.
//!
//! Both scan each record again, on all threads. A thread that meets a fault, or too much output,
//! leaves its batch unencoded. The sink then does that batch itself, in order and streaming.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Mutex;

use super::cursor::Cursor;
use super::drive::{self, Batch, Encoded, Encoder, Sink};
use super::job::Job;
use super::ledger::Ledger;
use super::record::Record;
use super::router::Plan;
use crate::error::{Error, ErrorKind, Result};
use crate::files::FileId;
use crate::input::Position;
use crate::output::whole::{Layout, Learner, Shape, Tree, render};
use crate::parallel::lock;
use crate::scan::{Handler, Scanner};
use crate::split::Surroundings;

/// A record is held in memory, since JSON gathers its children by name.
const LARGEST_RECORD: usize = 32 << 20;
/// The most JSON that waits in a batch. Keys without values can make much of little input.
const LARGEST_BATCH: usize = 8 << 20;

pub(super) fn write<'a>(mut job: Job<'a>, ledger: Ledger<'a>, file: FileId) -> Result<Ledger<'a>> {
    if job.options.limit.is_some() && job.inputs.iter().any(|input| input.try_clone().is_none()) {
        return write_start_of_stream(job, ledger, file);
    }
    let (mut inputs, mut spools) = (Vec::new(), Vec::new());
    for mut input in std::mem::take(&mut job.inputs) {
        if input.try_clone().is_none() {
            let spool;
            (input, spool) = input.spooled(&job.options.temp_dir)?;
            spools.push(spool);
        }
        inputs.extend(input.try_clone());
        job.inputs.push(input);
    }
    // The first pass sets aside what the second will, but its ledger is never published.
    let first = Job { plan: job.plan, inputs, options: job.options.clone() };
    let scratch = Ledger::new(&first)?;
    let (layout, _) = learn(first, scratch, None)?;

    let (plan, rules) = (job.plan, job.plan.rules(true, Surroundings::Nothing));
    let encoder = Renderers { plan, layout: &layout, idle: Mutex::default() };
    let mut sink = Lines { own: Rescanner::new(plan, Tree::new(&layout)), file };
    drive::run(job, Some(rules), ledger, &encoder, &mut sink)
}

/// A stream may never end, so only the records within the limit wait for the second pass.
fn write_start_of_stream<'a>(job: Job<'a>, ledger: Ledger<'a>, file: FileId) -> Result<Ledger<'a>> {
    let (plan, folder) = (job.plan, job.options.temp_dir.clone());
    let failed = |error| Error::io(format_args!("keep records in {}", folder.display()), error);
    let mut spool = BufWriter::new(tempfile::tempfile_in(&folder).map_err(failed)?);
    let (layout, mut ledger) = learn(job, ledger, Some(&mut spool))?;
    let mut left = spool.stream_position().map_err(failed)?;
    spool.rewind().map_err(failed)?;
    let mut spool = BufReader::new(spool.get_ref());
    let (mut rescanner, mut length) = (Rescanner::new(plan, Tree::new(&layout)), [0; 8]);
    while left > 0 {
        spool.read_exact(&mut length).map_err(failed)?;
        rescanner.document.resize(u64::from_ne_bytes(length) as usize, 0);
        spool.read_exact(&mut rescanner.document).map_err(failed)?;
        left -= (length.len() + rescanner.document.len()) as u64;
        rescanner.handler.clear();
        rescanner.scan()?;
        ledger.files.write(file, |out| render(&rescanner.handler, out))?;
    }
    Ok(ledger)
}

fn learn<'a>(
    job: Job<'a>,
    ledger: Ledger<'a>,
    spool: Option<&mut BufWriter<File>>,
) -> Result<(Layout, Ledger<'a>)> {
    let (plan, rules) = (job.plan, job.plan.rules(true, Surroundings::Nothing));
    let own = Rescanner::new(plan, Learner::default());
    let mut sink = Shapes { shape: Shape::default(), own, spool };
    let ledger = drive::run(
        job,
        Some(rules),
        ledger,
        &Learners { plan, idle: Mutex::default() },
        &mut sink,
    )?;
    Ok((Layout::new(sink.shape), ledger))
}

/// Gives one record after another to a handler.
struct Rescanner<H> {
    scanner: Scanner,
    document: Vec<u8>,
    handler: H,
}

impl<H: Handler> Rescanner<H> {
    fn new(plan: &Plan, handler: H) -> Self {
        Self { scanner: Cursor::new(plan).scanner, document: Vec::new(), handler }
    }

    fn load(&mut self, record: Record<'_>) -> Result<()> {
        let too_large = || {
            let message = "it is larger than the limit of 32 MiB for a whole record as JSON";
            Error::new(ErrorKind::Limit, message).with_help(
                "choose smaller records with --records PATH; `xsluice inspect FILE` names likely ones",
            )
        };
        // Entities can make a record larger than its range.
        let range = record.body().range();
        if range.end - range.start > LARGEST_RECORD as u64 {
            return Err(too_large());
        }
        self.document.clear();
        // As a document, a whole one would be in its own encoding.
        let (out, is_whole) =
            (Bounded(&mut self.document, LARGEST_RECORD), record.values.row.is_whole);
        (if is_whole { record.body().write_to(out) } else { record.write_document(out) }).map_err(
            |error| {
                if error.kind() == io::ErrorKind::StorageFull { too_large() } else { error.into() }
            },
        )
    }

    fn scan(&mut self) -> Result<()> {
        self.scanner.reset();
        self.scanner.scan(&self.document, true, &mut self.handler)
    }

    fn read(&mut self, record: Record<'_>) -> Result<()> {
        self.load(record).and_then(|()| self.scan())
    }
}

/// Places an error at its record.
#[cold]
fn at_record(record: Record<'_>, error: Error) -> Error {
    if !error.blames_input() {
        return error;
    }
    let message = format!("record {}: {}", record.number(), error.message());
    let placed = Error::new(error.kind(), message).at(record.values.row.span.start);
    let placed = error.help().into_iter().fold(placed, Error::with_help);
    record.values.source.window.locate(placed, &mut Position::default())
}

/// Learns the shape of each batch on its own.
struct Learners<'a> {
    plan: &'a Plan,
    idle: Mutex<Vec<Rescanner<Learner>>>,
}

impl Encoder for Learners<'_> {
    fn encode<'a>(&self, mut records: impl Iterator<Item = Record<'a>>, out: &mut Encoded) {
        let idle = lock(&self.idle).pop();
        let mut rescanner = idle.unwrap_or_else(|| Rescanner::new(self.plan, Learner::default()));
        rescanner.handler.clear();
        if records.try_for_each(|record| rescanner.read(record)).is_ok() {
            rescanner.handler.shape.pack(&mut out.bytes);
        }
        lock(&self.idle).push(rescanner);
    }
}

/// Merges the batches' shapes in order, so that the order of keys is the input's.
struct Shapes<'a> {
    shape: Shape,
    own: Rescanner<Learner>,
    spool: Option<&'a mut BufWriter<File>>,
}

impl Sink for Shapes<'_> {
    fn commit(&mut self, batch: Batch<'_>, _: &mut Ledger<'_>) -> Result<()> {
        let Self { shape, own, spool } = self;
        if batch.encoded.bytes.is_empty() || shape.merge(&batch.encoded.bytes).is_err() {
            let mut packed = Vec::new();
            for record in batch.records() {
                own.handler.clear();
                own.read(record).map_err(|error| at_record(record, error))?;
                packed.clear();
                own.handler.shape.pack(&mut packed);
                shape.merge(&packed).map_err(|error| at_record(record, error))?;
            }
        }
        let Some(spool) = spool else { return Ok(()) };
        batch.records().try_for_each(|record| {
            own.load(record)?;
            spool
                .write_all(&(own.document.len() as u64).to_ne_bytes())
                .and_then(|()| spool.write_all(&own.document))
                .map_err(|error| Error::io("keep records in a temporary file", error))
        })
    }
}

struct Renderers<'a> {
    plan: &'a Plan,
    layout: &'a Layout,
    idle: Mutex<Vec<Rescanner<Tree<'a>>>>,
}

impl Encoder for Renderers<'_> {
    fn encode<'a>(&self, mut records: impl Iterator<Item = Record<'a>>, out: &mut Encoded) {
        let idle = lock(&self.idle).pop();
        let mut rescanner =
            idle.unwrap_or_else(|| Rescanner::new(self.plan, Tree::new(self.layout)));
        let is_done = records.all(|record| {
            rescanner.handler.clear();
            rescanner.read(record).is_ok()
                && render(&rescanner.handler, &mut Bounded(&mut out.bytes, LARGEST_BATCH)).is_ok()
        });
        if !is_done {
            out.bytes.clear();
        }
        lock(&self.idle).push(rescanner);
    }
}

/// Fails rather than grow past a size.
struct Bounded<'a>(&'a mut Vec<u8>, usize);

impl Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.0.len() + bytes.len() > self.1 {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Lines<'a> {
    own: Rescanner<Tree<'a>>,
    file: FileId,
}

impl Sink for Lines<'_> {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        if !batch.encoded.bytes.is_empty() {
            return ledger.files.write(self.file, |out| out.write_all(&batch.encoded.bytes));
        }
        batch.records().try_for_each(|record| {
            self.own.handler.clear();
            self.own.read(record).map_err(|error| at_record(record, error))?;
            ledger.files.write(self.file, |out| render(&self.own.handler, out))
        })
    }
}
