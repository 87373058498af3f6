//! Each record mapped as a document of its own, and the sink that sends the results.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use tempfile::SpooledData;

use super::batches::Batches;
use super::element;
use super::mapper::{Mapper, Outcome, Runner, SMALL, Task, copy};
use crate::error::{Error, Result};
use crate::files::{FileId, Files};
use crate::input::{Input, Reading};
use crate::map::{MapReport, Method};
use crate::pipeline::destination::{Origin, Sharing};
use crate::pipeline::drive::{Batch, Encoded, Encoder, Sink};
use crate::pipeline::ledger::Ledger;
use crate::pipeline::record::Record;
use crate::pipeline::route::{Content, Route};
use crate::spill::{Paged, catching};

/// The results of a batch's records. Those that are missing are made in order, by the sink.
pub(crate) struct Results {
    store: Paged<u8>,
    outcomes: Vec<Option<Outcome>>,
}

pub(super) struct RecordMapper<'a> {
    /// `None` if only batches are mapped.
    mapper: Option<Mapper<'a>>,
    /// Whether the job goes on after a record has failed.
    goes_on: bool,
}

impl<'a> RecordMapper<'a> {
    pub fn new(mapper: Option<Mapper<'a>>, goes_on: bool) -> Self {
        Self { mapper, goes_on }
    }

    pub fn into_report(self) -> Option<MapReport> {
        self.mapper?.into_report()
    }
}

impl Encoder for RecordMapper<'_> {
    fn encode<'a>(&self, records: impl Iterator<Item = Record<'a>>, out: &mut Encoded) {
        let Some(mapper) = self.mapper.as_ref().filter(|mapper| !mapper.is_stateful) else {
            return;
        };
        let mut results = Results { store: mapper.store(), outcomes: Vec::new() };
        mapper.with_runner(|runner| {
            for record in records {
                let Range { start, end } = record.body().range();
                let text = (end - start <= SMALL as u64).then(|| text_of(&record, mapper).ok());
                let text = text.flatten().filter(|text| matches!(text, SpooledData::InMemory(_)));
                let outcome =
                    text.map(|text| run(&record, text, mapper, runner, &mut results.store));
                let has_failed = outcome.as_ref().is_some_and(Outcome::has_failed);
                results.outcomes.push(outcome);
                if has_failed && !self.goes_on {
                    break;
                }
            }
        });
        out.mapped.set(Some(results));
    }
}

fn text_of(record: &Record<'_>, mapper: &Mapper<'_>) -> Result<SpooledData> {
    mapper.collect(record.input(), |out| record.write_decoded(out))
}

fn run(
    record: &Record<'_>,
    text: SpooledData,
    mapper: &Mapper<'_>,
    runner: &mut Runner,
    store: &mut Paged<u8>,
) -> Outcome {
    let names = record.values.source.plan.properties.names.iter().map(String::as_str);
    let task = Task {
        name: record.input(),
        input: record.input(),
        text,
        is_whole: record.values.row.is_whole,
        is_embedded: record.envelope().is_some(),
        parameters: names
            .zip(record.values())
            .filter_map(|(name, value)| Some((name, value?)))
            .collect(),
    };
    mapper.run(runner, task, store)
}

/// Moves an error from the record's own document to the record's place in its input.
#[cold]
fn relocate(error: Error, record: &Record<'_>) -> Error {
    let Range { start, .. } = record.body().range();
    let offset = error.offset().map_or(start, |offset| record.offset_in_input(offset));
    let moved = Error::new(error.kind(), error.message()).at(offset);
    let moved = error.help().into_iter().fold(moved, Error::with_help);
    match record.values.row.is_whole && start == 0 {
        true => moved,
        false => moved.with_context(format_args!("record {}", record.number())),
    }
}

pub(super) struct MappedRoute<'a> {
    pub route: Route<Option<Batches<'a>>>,
    pub records: &'a RecordMapper<'a>,
    /// If not, all results go to the one destination, and may follow one another there.
    pub is_routed: bool,
    pub takes_documents: bool,
}

impl Sink for MappedRoute<'_> {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        let (store, outcomes) =
            batch.encoded.mapped.take().map(|results| (results.store, results.outcomes)).unzip();
        let mut outcomes = outcomes.into_iter().flatten();
        catching(|| {
            batch.records().try_for_each(|record| {
                let ready = outcomes.next().flatten().zip(store.as_ref());
                match self.send(&record, ready, ledger)? {
                    Some(fault) => ledger.reject_counted_record(record, fault),
                    None => Ok(()),
                }
            })
        })
    }

    fn takes_documents(&self) -> bool {
        self.takes_documents
    }

    fn take_document(
        &mut self,
        input: Input<'_>,
        reading: &Reading,
        ledger: &mut Ledger<'_>,
    ) -> Result<()> {
        let mapper = self.records.mapper.as_ref().expect("documents are taken to be mapped");
        let (name, size) = (Arc::clone(&input.name), input.size(reading));
        let origin = Origin { input: &name, ordinal: ledger.report.inputs, record: None };
        self.route.choose(0..1, origin)?;
        let mut document = Unread { input: Some(input), reading, mapper };
        self.route.send(origin, &mut document, &mut ledger.files)?;
        ledger.report.inputs += 1;
        ledger.report.records += 1;
        ledger.report.bytes += size.unwrap_or(0);
        Ok(())
    }
}

impl MappedRoute<'_> {
    /// Returns the record's own fault, if it has one. It has then gone nowhere.
    fn send(
        &mut self,
        record: &Record<'_>,
        ready: Option<(Outcome, &Paged<u8>)>,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Error>> {
        let (origin, files) = (Origin::of(record, ledger.report.inputs), &mut ledger.files);
        let chosen = match self.is_routed {
            true => self.route.choose(record.destination_ids(), origin),
            false => self.route.choose(0..1, origin),
        };
        if let Err(fault) = chosen {
            return Ok(Some(fault));
        }
        let Some(mapper) = &self.records.mapper else {
            return self.route.send(origin, &mut Decoded(record), files).map(|()| None);
        };
        let mut own;
        let (outcome, store) = match ready {
            Some(ready) => ready,
            None => {
                let text = text_of(record, mapper)?;
                own = mapper.store();
                (mapper.with_runner(|runner| run(record, text, mapper, runner, &mut own)), &own)
            }
        };
        let range = outcome.range.clone();
        let report = match mapper.accept(outcome) {
            Ok(report) => report,
            Err(error) if error.blames_input() => return Ok(Some(relocate(error, record))),
            Err(error) => return Err(error),
        };
        if let Some(misfit) = record.envelope().and_then(|_| report.outline.misfit()) {
            let cause = format!("the map gives {misfit}, and an envelope takes one element");
            let help = "--bare writes each result to a file of its own, and `xsluice map --records` \
                writes one after another";
            return Ok(Some(record.values.blame(cause).with_help(help)));
        }
        let sharing = if self.is_routed { Sharing::Never } else { sharing(&report) };
        self.route.send(origin, &mut Mapped { record, store, range, sharing }, files).map(|()| None)
    }
}

fn sharing(report: &MapReport) -> Sharing {
    match report.outline.method {
        Method::Text => Sharing::AsText,
        Method::Xml | Method::Html => Sharing::AsDocuments,
    }
}

/// A record's result.
struct Mapped<'a> {
    record: &'a Record<'a>,
    store: &'a Paged<u8>,
    range: Range<usize>,
    sharing: Sharing,
}

impl Content for Mapped<'_> {
    fn write_alone(&mut self, file: FileId, files: &mut Files) -> Result<Sharing> {
        files.write(file, |out| copy(self.store, self.range.clone(), out)).map(|()| self.sharing)
    }

    fn write_in_envelope(&mut self, out: &mut impl Write) -> io::Result<()> {
        let envelope = self.record.envelope().expect("it is being written in one");
        element::write(self.store, self.range.clone(), envelope, out)
    }
}

/// A record on its way to a batch's map, which need not know its input's encoding.
struct Decoded<'a>(&'a Record<'a>);

impl Content for Decoded<'_> {
    fn write_alone(&mut self, file: FileId, files: &mut Files) -> Result<Sharing> {
        files.write(file, |out| self.0.write_decoded(out)).map(|()| Sharing::Never)
    }

    fn write_in_envelope(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.0.write_in_envelope(out)
    }
}

/// An input that is mapped as its one file is written.
struct Unread<'a, 'i> {
    input: Option<Input<'i>>,
    reading: &'a Reading,
    mapper: &'a Mapper<'a>,
}

impl Content for Unread<'_, '_> {
    fn write_alone(&mut self, file: FileId, files: &mut Files) -> Result<Sharing> {
        let input = self.input.take().expect("it has one destination");
        let write = |bytes: &[u8]| files.write(file, |out| out.write_all(bytes));
        self.mapper.run_input(input, self.reading, write).map(|report| sharing(&report))
    }

    fn write_in_envelope(&mut self, _: &mut impl Write) -> io::Result<()> {
        unreachable!("a whole document has no envelope")
    }
}
