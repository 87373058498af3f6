//! One map as the threads of a job share it.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use hashbrown::HashSet;
use tempfile::{SpooledData, spooled_tempfile_in};

use crate::error::Result;
use crate::input::{Encoding, Input, Reading, spool_error};
use crate::map::{MapReport, Relay, Transform};
use crate::parallel::lock;
use crate::pipeline::job::Job;
use crate::pipeline::router::Plan;
use crate::scan::Scanner;
use crate::spill::{Budget, Paged};

/// Documents up to this size are mapped side by side, each on one thread. A larger one has all
/// the threads and the whole threshold to itself.
pub(super) const SMALL: usize = 2 << 20;
/// The memory for results that await their turn, per thread.
const WAITING: u64 = 4 << 20;

pub(super) struct Mapper<'a> {
    plan: &'a Plan,
    pub reading: Reading,
    cancel: Option<&'a AtomicBool>,
    /// The job's files and folders.
    paths: HashSet<Arc<Path>>,
    /// As the caller made it. It is only ever copied.
    model: Mutex<Transform>,
    pub is_stateful: bool,
    idle: Mutex<Vec<Runner>>,
    waiting: Arc<Budget>,
    summary: Mutex<Summary>,
}

/// The report of the largest document so far, and what all have spilled.
#[derive(Default)]
struct Summary {
    largest: Option<(u64, MapReport)>,
    spilled: u64,
}

/// A document that the job has put together, and how it is to be mapped.
pub(super) struct Task<'a> {
    pub name: &'a str,
    /// The name of the input that it is from.
    pub input: &'a str,
    pub text: SpooledData,
    /// Whether it is an input's whole document, in UTF-8 and with the job's DTD yet to be applied.
    pub is_whole: bool,
    pub is_embedded: bool,
    pub parameters: Vec<(&'a str, &'a str)>,
}

/// What became of a [`Task`].
pub(super) struct Outcome {
    /// Where its result is among those that wait.
    pub range: Range<usize>,
    size: u64,
    report: Result<MapReport>,
    messages: Vec<String>,
}

/// One thread's copy of the map.
pub(super) struct Runner {
    transform: Option<Transform>,
    is_embedded: bool,
    /// The parameters that tasks have set in it.
    were_set: Vec<String>,
    reading: Reading,
    /// The last task's input, and its file, beside which `document()` may look.
    input: String,
    path: Option<Arc<Path>>,
    /// They are told when their result is written, so that they come in order.
    messages: Arc<Mutex<Vec<String>>>,
}

impl<'a> Mapper<'a> {
    pub fn new(transform: Transform, job: &Job<'a>) -> Result<Self> {
        let reading = job.options.reading(false)?;
        Ok(Self {
            plan: job.plan,
            cancel: job.options.cancel,
            paths: job.inputs.iter().filter_map(Input::path).collect(),
            is_stateful: transform.is_stateful(),
            model: Mutex::new(transform.threads(reading.threads).temp_dir(&reading.temp_dir)),
            idle: Mutex::default(),
            waiting: Budget::new(WAITING * reading.threads as u64, reading.temp_dir.clone()),
            summary: Mutex::default(),
            reading,
        })
    }

    /// A place for results to wait.
    pub fn store(&self) -> Paged<u8> {
        Paged::new(&self.waiting)
    }

    /// Collects a document, in memory if it is small.
    pub fn collect(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<SpooledData> {
        let folder = &self.reading.temp_dir;
        let mut text = spooled_tempfile_in(SMALL, folder);
        write(&mut text).map_err(|error| spool_error(name, folder, error))?;
        Ok(text.into_inner())
    }

    pub fn with_runner<T>(&self, work: impl FnOnce(&mut Runner) -> T) -> T {
        let mut runner = lock(&self.idle).pop().unwrap_or_else(|| Runner {
            transform: None,
            is_embedded: false,
            were_set: Vec::new(),
            reading: self.reading.untallied(),
            input: String::new(),
            path: None,
            messages: Arc::default(),
        });
        let done = work(&mut runner);
        lock(&self.idle).push(runner);
        done
    }

    /// Maps a document onto the end of `store`. A large one must have its turn.
    pub fn run(&self, runner: &mut Runner, task: Task<'_>, store: &mut Paged<u8>) -> Outcome {
        let start = store.len();
        let (size, report) = self.run_into(runner, task, |bytes| store.extend(bytes));
        let messages = std::mem::take(&mut *lock(&runner.messages));
        Outcome { range: start..store.len(), size, report, messages }
    }

    /// Maps a large document straight to `write`.
    pub fn run_in_turn(
        &self,
        task: Task<'_>,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let (size, report) = self.with_runner(|runner| self.run_into(runner, task, write));
        report.map(|report| self.count(size, &report))
    }

    fn run_into(
        &self,
        runner: &mut Runner,
        task: Task<'_>,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> (u64, Result<MapReport>) {
        runner.reading.sniffer.forced = task.is_whole.then_some(Encoding::Utf8);

        if runner.input != task.input {
            (runner.input, runner.path) = (task.input.to_owned(), self.path_of(task.input));
        }
        let path = runner.path.clone();
        match task.text {
            SpooledData::InMemory(ref text) => {
                let (transform, reading) = runner.prepare(&task, self);
                let input = Input::bytes(task.name, text.get_ref()).taken_from(path);
                let report = self.feed(transform, input, reading, task.is_whole, write);
                (text.get_ref().len() as u64, report)
            }
            SpooledData::OnDisk(file) => {
                let mut transform = self.copy(task.is_embedded);
                for (name, value) in task.parameters {
                    transform.set(name, value);
                }
                let size = file.metadata().map_or(0, |about| about.len());
                let input = Input::unnamed_file(task.name, file).taken_from(path);
                (size, self.feed(&mut transform, input, &runner.reading, task.is_whole, write))
            }
        }
    }

    fn copy(&self, is_embedded: bool) -> Transform {
        let copy = lock(&self.model).clone();
        if is_embedded { copy.embedded() } else { copy }
    }

    /// The file that an input's name stands for. A stream's name stands for none, nor does that of
    /// an archive's entry, which its sender chose.
    fn path_of(&self, input: &str) -> Option<Arc<Path>> {
        let path = Path::new(input);
        let is_given = path.ancestors().any(|ancestor| self.paths.contains(ancestor));
        (is_given && path.is_file()).then(|| path.into())
    }

    /// Maps an input that the job has not read.
    pub fn run_input(
        &self,
        input: Input<'_>,
        reading: &Reading,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<MapReport> {
        let size = input.size(reading).unwrap_or(u64::MAX);
        let reading = Reading { keeps_originals: false, ..reading.clone() };
        let mut transform = self.copy(false);
        let report = self.feed(&mut transform, input, &reading, true, write);
        report.inspect(|report| self.count(size, report))
    }

    fn feed(
        &self,
        transform: &mut Transform,
        input: Input<'_>,
        reading: &Reading,
        is_whole: bool,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<MapReport> {
        let mut out = Relay { write, failure: None };
        let configure = |scanner: &mut Scanner| {
            self.plan.configure(scanner);
            scanner.syntax.is_concatenated = false;
            scanner.syntax.external_subset.take_if(|_| !is_whole);
        };
        let report = transform.run_with(input, reading, configure, self.cancel, &mut out);
        out.failure.map_or(report, Err)
    }

    /// Tells an outcome's messages and counts it, now that its turn has come.
    pub fn accept(&self, outcome: Outcome) -> Result<MapReport> {
        outcome.messages.iter().for_each(|message| lock(&self.model).tell(message));
        outcome.report.inspect(|report| self.count(outcome.size, report))
    }

    fn count(&self, size: u64, report: &MapReport) {
        let mut summary = lock(&self.summary);
        summary.spilled += report.spilled;
        if summary.largest.as_ref().is_none_or(|(largest, _)| size > *largest) {
            summary.largest = Some((size, report.clone()));
        }
    }

    pub fn into_report(self) -> Option<MapReport> {
        let Summary { largest, spilled } = std::mem::take(&mut *lock(&self.summary));
        let (_, mut report) = largest?;
        report.spilled = spilled;
        Some(report)
    }
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.report.is_err()
    }
}

impl Runner {
    /// Readies the transform for `task`, with nothing left in it of the task before.
    fn prepare(&mut self, task: &Task<'_>, mapper: &Mapper<'_>) -> (&mut Transform, &Reading) {
        if std::mem::replace(&mut self.is_embedded, task.is_embedded) != task.is_embedded {
            self.transform = None;
        }
        let transform = self.transform.get_or_insert_with(|| {
            let messages = Arc::clone(&self.messages);
            let keep = move |message: &str| lock(&messages).push(message.to_owned());
            mapper.copy(task.is_embedded).threads(1).on_message(keep)
        });
        let is_stale = |name: &String| task.parameters.iter().all(|(given, _)| given != name);
        if self.were_set.iter().any(is_stale) {
            transform.unset(&lock(&mapper.model));
            self.were_set.clear();
        }
        for &(name, value) in &task.parameters {
            if transform.set(name, value) && self.were_set.iter().all(|known| known != name) {
                self.were_set.push(name.to_owned());
            }
        }
        (transform, &self.reading)
    }
}

/// Copies a range of `store`, wherever it is.
pub(super) fn copy(
    store: &Paged<u8>,
    range: Range<usize>,
    out: &mut (impl Write + ?Sized),
) -> io::Result<()> {
    const PIECE: usize = 256 << 10;
    if let Some(bytes) = store.resident(range.clone()) {
        return out.write_all(bytes);
    }
    let mut buffer = vec![0; range.len().min(PIECE)];
    range.clone().step_by(PIECE).try_for_each(|at| {
        let piece = &mut buffer[..(range.end - at).min(PIECE)];
        store.read(at, piece);
        out.write_all(piece)
    })
}
