//! A run over many inputs on many threads: its options, and the choice of sink.

use std::io;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::drive::{self, Batch, Sink};
use super::ledger::Ledger;
use super::record::Record;
use super::report::{Progress, Report};
use super::router::Plan;
use crate::error::Result;
use crate::input::{Encoding, Input, Reading, Selection, Sniffer};
use crate::message::{Component, Context};
use crate::split::Surroundings;
use crate::xpath::forward::RECORD_LAYOUT;

/// A run of a [`Router`](crate::Router) over some inputs. The records, their order and the first
/// error are the same for any number of threads.
///
/// ```
/// use xsluice::{Input, Router};
///
/// let router = Router::builder().records("//Order").field("id", "@id").build()?;
/// let mut ids = Vec::new();
/// let report = router.job([Input::file("corpus/orders.xml")]).threads(2).for_each(|record| {
///     ids.extend(record.get("id").map(str::to_owned));
///     Ok(())
/// })?;
/// assert_eq!(report.records, ids.len() as u64);
/// # Ok::<(), xsluice::Error>(())
/// ```
#[must_use]
pub struct Job<'a> {
    pub(super) plan: &'a Plan,
    pub(super) inputs: Vec<Input<'a>>,
    pub(super) options: Options<'a>,
}

#[derive(Clone)]
pub(super) struct Options<'a> {
    pub threads: usize,
    pub chunk_size: usize,
    pub reject: Option<String>,
    pub salvage: bool,
    pub force: bool,
    pub temp_dir: PathBuf,
    pub given: Context,
    pub encoding: Option<String>,
    /// Whether declarations of encodings are held to the letter.
    pub is_strict: bool,
    pub globs: Vec<String>,
    pub limit: Option<u64>,
    pub max_errors: usize,
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync + 'a>>,
    pub cancel: Option<&'a AtomicBool>,
    pub decode: Option<&'a dyn Component>,
}

impl Options<'_> {
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "interrupted").into());
        }
        Ok(())
    }

    pub fn sniffer(&self) -> Result<Sniffer> {
        let forced = self.encoding.as_deref().map(Encoding::named).transpose()?;
        Ok(Sniffer { forced, is_strict: self.is_strict })
    }

    pub fn reading(&self, keeps_originals: bool) -> Result<Reading> {
        Ok(Reading {
            sniffer: self.sniffer()?,
            selection: Selection::new(&self.globs)?,
            temp_dir: self.temp_dir.clone(),
            threads: crate::parallel::threads_for(self.threads),
            keeps_originals,
            tally: Arc::default(),
        })
    }
}

impl<'a> Job<'a> {
    pub(super) fn new(plan: &'a Plan, inputs: Vec<Input<'a>>) -> Self {
        // A chunk of the smallest records still makes a batch of about 12 MiB at most.
        let bytes_per_record =
            128 + 24 * (plan.automaton.layouts[RECORD_LAYOUT as usize].len() + plan.formulas.len());
        let chunk_size = ((8 * (12 << 20)) / bytes_per_record).clamp(4 << 10, 512 << 10);
        let options = Options {
            threads: 0,
            chunk_size,
            reject: None,
            salvage: false,
            force: false,
            temp_dir: std::env::temp_dir(),
            given: Context::default(),
            encoding: None,
            is_strict: false,
            globs: Vec::new(),
            limit: None,
            max_errors: 100,
            on_progress: None,
            cancel: None,
            decode: None,
        };
        Self { plan, inputs, options }
    }

    pub(crate) fn decoded_by(mut self, decode: Option<&'a dyn Component>) -> Self {
        self.options.decode = decode;
        self
    }

    /// Uses at most this many threads, the calling one among them. The default, 0, is one per core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = threads;
        self
    }

    /// How many bytes a thread takes at a time. The default suits a core's cache.
    pub fn chunk_size(mut self, bytes: NonZero<usize>) -> Self {
        self.options.chunk_size = bytes.get();
        self
    }

    /// Sets bad records, and malformed inputs among several, aside in this folder with their
    /// reasons, and goes on with the rest.
    pub fn reject(mut self, folder: impl Into<String>) -> Self {
        self.options.reject = Some(folder.into());
        self
    }

    /// Whether outputs may replace files that exist. A destination that gets none of the records
    /// then loses its older file, unless that is an input, in an input folder or behind a link.
    pub fn force(mut self, force: bool) -> Self {
        self.options.force = force;
        self
    }

    /// Where a large record from a reader waits, and where maps spill. The default is the system's temporary folder.
    pub fn temp_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.temp_dir = folder.into();
        self
    }

    /// Reads the inputs in this encoding, whatever they declare. A byte order mark still decides.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.options.encoding = Some(label.into());
        self
    }

    /// In folders and zip archives, reads the files whose name or path matches this pattern or an
    /// earlier one, in place of the XML files.
    pub fn glob(mut self, pattern: impl Into<String>) -> Self {
        self.options.globs.push(pattern.into());
        self
    }

    /// Stops reading once this many records have gone on, and succeeds. What follows them does not
    /// count, even if it is malformed.
    pub fn limit(mut self, records: u64) -> Self {
        self.options.limit = Some(records);
        self
    }

    /// Makes a [`check`](Self::check) give up on an input that breaks its schema more often than
    /// this. The default is 100.
    pub fn max_errors(mut self, errors: NonZero<usize>) -> Self {
        self.options.max_errors = errors.get();
        self
    }

    /// Calls `report` after each chunk, in order, from any of the job's threads. A job that reads
    /// its inputs twice counts from zero twice.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        self.options.on_progress = Some(Arc::new(report));
        self
    }

    /// Stops between chunks once `flag` is set. The job then fails with an I/O error of the kind
    /// [`Interrupted`](std::io::ErrorKind::Interrupted), and leaves no file behind.
    pub fn cancel_on(mut self, flag: &'a AtomicBool) -> Self {
        self.options.cancel = Some(flag);
        self
    }

    /// Gives a value to a [property of the caller's](crate::RouterBuilder::property).
    pub fn set(mut self, name: &str, value: &str) -> Result<Self> {
        self.plan.properties.set(&mut self.options.given, name, Some(value)).map(|()| self)
    }

    /// Writes over any property, which [un-promotes](crate::Session::write) it.
    pub fn write(mut self, name: &str, value: Option<&str>) -> Result<Self> {
        self.plan.properties.write(&mut self.options.given, name, value).map(|()| self)
    }

    /// Only checks that each input can be read and is well-formed, and that it is valid if the
    /// router validates. What is wrong is in [`Report::failures`].
    pub fn check(mut self) -> Result<Report> {
        self.options.is_strict = true;
        let ledger = Ledger::of_check(self.plan);
        drive::run(self, None, ledger, &(), &mut Discard)?.finish()
    }

    /// Calls `each` for every record that goes on: in order and one at a time, but not always on
    /// the same thread. Records are provisional until this returns `Ok`.
    pub fn for_each(self, each: impl FnMut(Record<'_>) -> Result<()> + Send) -> Result<Report> {
        let ledger = Ledger::new(&self)?;
        let rules = self.plan.rules(true, Surroundings::Nothing);
        drive::run(self, Some(rules), ledger, &(), &mut ForEach(each))?.finish()
    }
}

pub(super) struct Discard;

impl Sink for Discard {
    fn commit(&mut self, _: Batch<'_>, _: &mut Ledger<'_>) -> Result<()> {
        Ok(())
    }
}

struct ForEach<F>(F);

impl<F: FnMut(Record<'_>) -> Result<()> + Send> Sink for ForEach<F> {
    fn commit(&mut self, batch: Batch<'_>, _: &mut Ledger<'_>) -> Result<()> {
        batch.records().try_for_each(&mut self.0)
    }
}
