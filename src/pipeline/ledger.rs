//! The ordered end of a job: what is counted, what is set aside, and what stops it.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, is_separator};
use std::sync::Arc;

use super::batch::Source;
use super::drive::{Batch, Sink};
use super::job::Job;
use super::record::Record;
use super::report::Report;
use super::router::Plan;
use super::search::Search;
use super::thread::Piece;
use crate::container;
use crate::error::{Error, ErrorKind, Result};
use crate::files::{FileId, Files, Folder};
use crate::input::{Chunk, Input, Position, Screening, Window};

enum OnFault {
    Stop,
    /// Bad records go in the folder, and so do bad inputs if there are several.
    Reject {
        folder: Folder,
        has_several_inputs: bool,
        salvages: bool,
    },
    /// Bad inputs are listed in the report, and records do not matter.
    List,
    /// Bad records go to the sink.
    Suspend,
}

pub(super) struct Ledger<'a> {
    plan: &'a Plan,
    pub files: Files,
    /// The files and folders that are read, if outputs may replace files.
    pub inputs: Vec<Arc<Path>>,
    pub report: Report,
    on_fault: OnFault,
    /// A position in the present input, from which errors are located.
    position: Position,
    /// What is known of inputs without records, until a record has been found.
    search: Search,
    /// Records that a sink rejected. They still count towards a limit, which has cut their batch.
    rejected_late: u64,
    /// In a check: where the present input's failures start in the report.
    first_failure: Option<usize>,
}

impl<'a> Ledger<'a> {
    pub fn new(job: &Job<'a>) -> Result<Self> {
        let mut ledger = Self {
            on_fault: OnFault::Stop,
            files: Files::new(job.options.force),
            inputs: job
                .inputs
                .iter()
                .filter(|_| job.options.force)
                .filter_map(Input::path)
                .collect(),
            ..Self::lenient(job.plan)
        };
        if job.options.salvage && super::validation::Validation::new(job.plan).is_on() {
            return Err(Error::usage("--salvage and --validate cannot be used together").with_help(
                "what is set aside would be missed by the schema: salvage first, and then validate the output",
            ));
        }
        if job.options.salvage && job.plan.automaton.counts_records() {
            let error = Error::usage(
                "damage would shift the positions in the records path, so it cannot be salvaged",
            );
            return Err(error.with_help(
                "leave the position out, and choose records by their values with --where",
            ));
        }
        if job.options.salvage && job.plan.automaton.tree_tests.is_some() {
            let error = Error::usage("a records path that looks back or ahead cannot be salvaged");
            return Err(error.with_help("take the predicate as a field, and use --where"));
        }
        if let Some(folder) = &job.options.reject {
            let folder = ledger
                .files
                .prepare(&format!("{}/", folder.strip_suffix(is_separator).unwrap_or(folder)))?;
            ledger.on_fault = OnFault::Reject {
                folder,
                has_several_inputs: job.inputs.len() > 1,
                salvages: job.options.salvage,
            };
        } else if job.options.salvage {
            return Err(Error::usage("salvage needs a folder for what is damaged")
                .with_help("add --reject DIR"));
        }
        Ok(ledger)
    }

    /// A ledger that lists the inputs that fail, and stops for nothing.
    pub fn lenient(plan: &'a Plan) -> Self {
        let nulls = plan.properties.names[..plan.fields.end as usize]
            .iter()
            .map(|name| (name.clone(), 0))
            .collect();
        let report = Report { nulls, ..Report::default() };
        Self {
            plan,
            files: Files::new(false),
            inputs: Vec::new(),
            report,
            on_fault: OnFault::List,
            position: Position::default(),
            search: Search::default(),
            rejected_late: 0,
            first_failure: None,
        }
    }

    pub fn of_check(plan: &'a Plan) -> Self {
        Self { first_failure: Some(0), ..Self::lenient(plan) }
    }

    pub fn of_message(plan: &'a Plan, is_recoverable: bool) -> Self {
        let on_fault = if is_recoverable { OnFault::Suspend } else { OnFault::Stop };
        Self { on_fault, ..Self::lenient(plan) }
    }

    /// Lists an input that could not be decoded, or fails with its error.
    pub fn fail_input(&mut self, error: Error) -> Result<()> {
        match (self.first_failure, &self.on_fault) {
            (Some(first), _) => self.conclude_check(first, Some(error)),
            (None, OnFault::List) => self.report.failures.push(error),
            (None, _) => return Err(error),
        }
        self.report.inputs += 1;
        Ok(())
    }

    pub fn tolerates_bad_records(&self) -> bool {
        !matches!(self.on_fault, OnFault::Stop)
    }

    /// Whether what is bad goes to the sink.
    pub fn suspends(&self) -> bool {
        matches!(self.on_fault, OnFault::Suspend)
    }

    /// Which inputs must be known to be good before any of their records is written.
    pub fn screening(&self) -> Screening {
        match self.on_fault {
            OnFault::Reject { salvages: true, .. } => Screening::All,
            _ => self.rejected_inputs(),
        }
    }

    /// Which inputs are set aside whole if they are bad.
    pub fn rejected_inputs(&self) -> Screening {
        match self.on_fault {
            OnFault::Reject { has_several_inputs: true, .. } => Screening::All,
            OnFault::Reject { .. } => Screening::Members,
            OnFault::Stop | OnFault::List | OnFault::Suspend => Screening::None,
        }
    }

    /// How many more records may go on.
    pub fn room(&self, limit: Option<u64>) -> Option<u64> {
        let Report { records, filtered, dropped, rejected_records, .. } = self.report;
        limit.map(|limit| {
            limit.saturating_sub(
                records + self.rejected_late - filtered - dropped - rejected_records,
            )
        })
    }

    pub fn into_failure(mut self) -> Option<Error> {
        self.report.failures.pop()
    }

    /// Gives `piece`, the next in order, to `sink`.
    pub fn commit(
        &mut self,
        piece: &mut Piece,
        source: Source<'_>,
        chunk: &Chunk<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let is_last = piece.error.is_some() || piece.left_out.is_some();
        let entered = self.enter(piece, source, sink);
        // Only now, since the sink reads the input too. A file that shrank explains any failure.
        if is_last || entered.is_err() {
            chunk.verify()?;
        }
        entered
    }

    fn enter(&mut self, piece: &mut Piece, source: Source<'_>, sink: &mut dyn Sink) -> Result<()> {
        let window = source.window;
        if self.report.records == 0
            && piece.parts.rows.rows.is_empty()
            && !matches!(self.on_fault, OnFault::List)
        {
            self.search.read(self.plan, window, piece.end, piece.left_out.is_some())?;
        }

        let Piece { parts, encoded, nulls, .. } = piece;
        self.report.nulls.iter_mut().zip(nulls).for_each(|((_, total), nulls)| *total += *nulls);
        let before = self.position;
        sink.commit(Batch { parts, source, encoded }, self)?;
        // The sink may have rejected later records, and going back means counting from the start.
        if !parts.failures.is_empty() {
            self.position = before;
        }
        for (row, error) in std::mem::take(&mut parts.failures) {
            let record = parts.record(source, row);
            if self.suspends() && error.kind() != ErrorKind::Io {
                let error = window.locate(error, &mut self.position);
                sink.suspend(record, source.plan.relocate(error, window.name))?;
            } else {
                self.reject_record(record, error)?;
            }
        }
        self.report.records += parts.rows.rows.len() as u64;
        self.report.filtered += parts.filtered;
        self.report.dropped += parts.dropped;
        self.report.guarded_cells += encoded.guarded_cells;

        let error = piece.error.take().map(|error| window.locate(error, &mut self.position));
        let error = error.map(|error| source.plan.relocate(error, window.name));
        if error.is_some() || piece.left_out.is_some() {
            self.report.inputs += 1;
            self.report.bytes += piece.end;
            self.report.left_out += piece.left_out.unwrap_or(0);
            self.position = Position::default();
        }
        if let Some(first) = self.first_failure {
            let is_last = error.is_some() || piece.left_out.is_some();
            self.report.failures.extend(piece.parts.pending.of_check());
            if is_last {
                self.conclude_check(first, error);
            }
            return Ok(());
        }
        match (error, &self.on_fault) {
            (Some(error), OnFault::List) => self.report.failures.push(error),
            (Some(error), OnFault::Reject { salvages: false, .. })
                if error.kind() == ErrorKind::Malformed && error.help().is_none() =>
            {
                return Err(
                    error.with_help("--salvage also sets aside records that are not well-formed")
                );
            }
            (Some(error), _) => return Err(error),
            (None, _) => {}
        }
        Ok(())
    }

    /// Puts an input's faults in order, with the error that it stopped at.
    fn conclude_check(&mut self, first: usize, error: Option<Error>) {
        let Report { failures, failed_inputs, abandoned_inputs, .. } = &mut self.report;
        failures[first..].sort_by_key(Error::offset);
        match error {
            Some(surplus) if surplus.kind() == ErrorKind::Invalid => *abandoned_inputs += 1,
            error => failures.extend(error),
        }
        *failed_inputs += u64::from(failures.len() > first);
        self.first_failure = Some(failures.len());
    }

    /// Sets a record aside, or fails with its error if there is nowhere to.
    #[cold]
    pub fn reject_record(&mut self, record: Record<'_>, mut error: Error) -> Result<()> {
        // A tree that has nowhere to spill is not its record's fault.
        if error.kind() == ErrorKind::Io {
            return Err(error);
        }
        if matches!(self.on_fault, OnFault::List) {
            self.report.rejected_records += 1;
            return Ok(());
        }
        if matches!(self.on_fault, OnFault::Stop) && error.help().is_none() {
            error = error.with_help("--reject DIR sets such records aside and goes on");
        }
        let error = record.values.source.window.locate(error, &mut self.position);
        let error = record.values.source.plan.relocate(error, record.input());
        self.set_aside(
            format!("{}-{}", stem(record.input()), record.number()),
            "xml",
            error,
            |out| record.write_document(out),
        )?;
        self.report.rejected_records += 1;
        Ok(())
    }

    /// Rejects a record that was counted as going on.
    #[cold]
    pub fn reject_counted_record(&mut self, record: Record<'_>, error: Error) -> Result<()> {
        record.values.nulls().for_each(|field| self.report.nulls[field].1 -= 1);
        self.rejected_late += 1;
        self.reject_record(record, error)
    }

    pub fn reject_input(
        &mut self,
        name: &str,
        extension: &str,
        error: Error,
        copy: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.set_aside(stem(name), extension, error, copy)?;
        self.report.inputs += 1;
        self.report.rejected_inputs += 1;
        Ok(())
    }

    /// Sets aside a stretch of an input that is not well-formed.
    pub fn reject_damage(
        &mut self,
        window: Window<'_>,
        stretch: Range<u64>,
        error: Error,
    ) -> Result<()> {
        self.report.damaged += 1;
        self.report.damaged_bytes += stretch.end - stretch.start;
        self.set_aside(format!("{}-at-{}", stem(window.name), stretch.start), "xml", error, |out| {
            window.write(stretch, out)
        })
    }

    /// The files for a flat file's bad lines and for their reasons, if they are kept.
    #[cfg(feature = "flat")]
    pub fn files_for_lines(&mut self, input: &str) -> Result<Option<[FileId; 2]>> {
        self.create_reject(format!("{}-lines", stem(input)), "txt")
    }

    fn set_aside(
        &mut self,
        stem: String,
        extension: &str,
        error: Error,
        copy: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let files = if error.blames_input() { self.create_reject(stem, extension)? } else { None };
        let Some([body, reason]) = files else { return Err(error) };
        self.files.write(body, |out| copy(out))?;
        self.files.close(body)?;
        self.files.write(reason, |out| writeln!(out, "{error}"))?;
        self.files.close(reason)
    }

    /// Starts a file in the folder for rejects, if there is one, and the file for its reason.
    fn create_reject(&mut self, stem: String, extension: &str) -> Result<Option<[FileId; 2]>> {
        let OnFault::Reject { folder, .. } = &self.on_fault else { return Ok(None) };
        // Inputs in different folders may have one name.
        let (mut name, mut repeats) = (stem.clone(), 1);
        let reason = loop {
            if let Some(reason) = self.files.create(folder, &format!("{name}.reason.txt"))? {
                break reason;
            }
            repeats = (repeats + 1).max(self.report.inputs + 1);
            name = format!("{stem}~{repeats}");
        };
        let name = format!("{name}.{extension}");
        let body = self
            .files
            .create(folder, &name)?
            .ok_or_else(|| Error::usage(format!("{}{name} is also an output", folder.shown)))?;
        Ok(Some([body, reason]))
    }

    /// Publishes the outputs.
    pub fn finish(mut self) -> Result<Report> {
        if self.report.records + self.report.damaged == 0 {
            self.report.notice = self.search.conclude(self.plan)?.or(self.report.notice);
        }
        self.files.publish().map(|()| self.report)
    }
}

fn stem(input: &str) -> String {
    let name = Path::new(if input == "-" { "stdin" } else { input }).file_name();
    container::stem(&name.unwrap_or("input".as_ref()).to_string_lossy()).to_owned()
}
