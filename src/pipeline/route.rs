//! The sink that writes records into files.

use std::num::NonZero;

use hashbrown::HashMap;

use super::drive::{self, Batch, Sink};
use super::job::Job;
use super::ledger::Ledger;
use super::record::Record;
use super::report::{Delivery, Report};
use super::router::Plan;
use crate::error::{Error, ErrorKind, Result};
use crate::output::{FileId, Files, Folder, Naming, OpenEnvelope, Template};
use crate::split::Surroundings;

/// The longest path segment that common file systems take, in bytes.
const LONGEST_SEGMENT: usize = 255;

/// How [`Job::route`] puts records into files. A whole document is always written as it came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    /// Each record is a document of its own, with the namespaces that it inherited.
    Bare,
    /// Records share a file, inside copies of their ancestors' tags.
    Enveloped {
        /// The most records in one file.
        batch: Option<NonZero<u64>>,
        /// Whether the headers that precede the records are copied too.
        headers: bool,
    },
}

impl Default for Packing {
    /// One file per destination, with headers.
    fn default() -> Self {
        Self::Enveloped { batch: None, headers: true }
    }
}

impl Job<'_> {
    /// Writes each record to its destinations, which are file names. They may hold `{field}`,
    /// `{n}`, `{file}` and BizTalk's `%Macros%`. The files get their names only if the whole job
    /// succeeds.
    ///
    /// ```
    /// use xsluice::{Input, Packing, Router};
    ///
    /// let out = tempfile::tempdir()?;
    /// let router = Router::builder()
    ///     .records("//Order")
    ///     .field("country", "Customer/Country")
    ///     .otherwise(format!("{}/{{country}}.xml", out.path().display()))
    ///     .build()?;
    /// router.job([Input::file("corpus/orders.xml")]).route(Packing::default())?;
    /// assert!(out.path().join("US.xml").exists());
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn route(self, packing: Packing) -> Result<Report> {
        if self.plan.destinations.is_empty() {
            return Err(Error::usage("there is no destination")
                .with_help("add --to DEST FILTER or --else DEST"));
        }
        let mut ledger = Ledger::new(&self)?;
        let now = jiff::Timestamp::now();
        let targets = self
            .plan
            .destinations
            .iter()
            .map(|text| Target::new(text, now, self.plan, &mut ledger.files));
        let (targets, mut route) = (targets.collect::<Result<_>>()?, Route::default());
        (route.targets, route.packing) = (targets, packing);
        let surroundings = match packing {
            Packing::Bare => Surroundings::Nothing,
            Packing::Enveloped { headers: false, .. } => Surroundings::Ancestors,
            Packing::Enveloped { headers: true, .. } => Surroundings::AncestorsAndHeaders,
        };
        let rules = self.plan.rules(true, surroundings);
        let mut ledger = drive::run(self, Some(rules), ledger, &(), &mut route)?;
        route.series.iter_mut().try_for_each(|series| series.close(&mut ledger.files))?;
        ledger.report.deliveries =
            route.targets.into_iter().map(|target| target.delivery).collect();
        ledger.finish()
    }
}

/// A destination, as it was given.
struct Target {
    template: Template,
    /// `None` for standard output, a pipe or a device.
    folder: Option<Folder>,
    /// What a name without placeholders stands for, once links are followed.
    fixed_name: Option<String>,
    /// The input that it last got a record of, and its series then, if all records share one.
    known: Option<(u64, usize)>,
    delivery: Delivery,
}

impl Target {
    fn new(text: &str, now: jiff::Timestamp, plan: &Plan, files: &mut Files) -> Result<Self> {
        let template = Template::parse(text, now, &|name| match (name, plan.property(name)) {
            ("n" | "file", Ok(id)) if plan.paths.get(id as usize) != Some(&format!("${name}")) => {
                Err(Error::usage(format!("`{{{name}}}` is built in, and also names a field"))
                    .with_help("rename the field"))
            }
            ("n" | "file", _) => Ok(None),
            (_, property) => property.map(Some),
        })?;
        let (folder, fixed_name) = match template.fixed_name() {
            Some(name) => files.locate(&format!("{}{name}", template.folder))?.unzip(),
            None => (Some(files.prepare(&template.folder)?), None),
        };
        Ok(Self {
            template,
            folder,
            fixed_name,
            known: None,
            delivery: Delivery { destination: text.to_owned(), ..Delivery::default() },
        })
    }

    /// Appends the name of the record's file within the folder, and returns its values' digest.
    fn name(&self, record: &Record<'_>, number: Option<u64>, out: &mut String) -> Result<u64> {
        if let Some(name) = &self.fixed_name {
            out.push_str(name);
            return Ok(0);
        }
        let naming = Naming {
            input: record.input(),
            property: |property| record.values.get(property),
            number,
        };
        let digest = self
            .template
            .fill(&naming, out)
            .map_err(|error| record.values.blame(error.message()))?;
        if out.len() > LONGEST_SEGMENT
            && out.split('/').any(|segment| segment.len() > LONGEST_SEGMENT)
        {
            return Err(record
                .values
                .blame(format_args!("its values make too long a name in {}", self.template.text)));
        }
        Ok(digest)
    }

    fn can_name_many(&self) -> bool {
        self.template.has_number()
            || self.template.has_message_id()
            || self.template.text == "/dev/null"
    }
}

/// The files of one destination with its values filled in: one, or one for each `{n}`.
#[derive(Default)]
struct Series {
    /// The target that began it, and the digest of the values that it was named from.
    named_by: (usize, u64),
    files: u64,
    open: Option<(FileId, OpenEnvelope)>,
    /// How many records the open file has.
    records: u64,
    /// The input and number of the last record, which a second route must not add again.
    last: (u64, u64),
}

impl Series {
    fn close(&mut self, files: &mut Files) -> Result<()> {
        let Some((file, envelope)) = self.open.take() else { return Ok(()) };
        files.write(file, |out| envelope.finish(out))?;
        files.close(file)
    }
}

#[derive(Default)]
struct Route {
    packing: Packing,
    targets: Vec<Target>,
    series: Vec<Series>,
    by_path: HashMap<Vec<u8>, usize>,
    /// The targets and series of the present record.
    chosen: Vec<(usize, usize)>,
    /// The paths of the series that hold one document, and are forgotten with the present record.
    passing: Vec<Vec<u8>>,
    name: String,
    path: Vec<u8>,
}

impl Sink for Route {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        let input = ledger.report.inputs;
        for record in batch.records() {
            // All its names are found first, so that a bad record goes nowhere.
            self.chosen.clear();
            match record
                .destination_ids()
                .try_for_each(|target| self.choose(target, &record, input))
            {
                Ok(()) => (0..self.chosen.len()).try_for_each(|n| {
                    self.write(self.chosen[n], &record, input, &mut ledger.files)
                })?,
                Err(error) => ledger.reject_counted_record(record, error)?,
            }
            // The file system remembers these names, so a file per record costs no memory.
            while let Some(path) = self.passing.pop() {
                if self.by_path.get(&path) == Some(&(self.series.len() - 1)) {
                    self.by_path.remove(&path);
                    self.series.pop();
                }
            }
        }
        Ok(())
    }
}

impl Route {
    #[inline]
    fn choose(&mut self, index: usize, record: &Record<'_>, input: u64) -> Result<()> {
        let series = match self.targets[index].known {
            Some((known, series)) if known == input => series,
            _ => self.find_series(index, record, input)?,
        };
        self.chosen.push((index, series));
        Ok(())
    }

    fn find_series(&mut self, index: usize, record: &Record<'_>, input: u64) -> Result<usize> {
        let target = &mut self.targets[index];
        self.name.clear();
        let named_by = (index, target.name(record, None, &mut self.name)?);
        let folder = target
            .folder
            .as_ref()
            .map_or(target.template.folder.as_ref(), |folder| folder.path.as_os_str());
        self.path.clear();
        [folder.as_encoded_bytes(), b"/", self.name.as_bytes()]
            .iter()
            .for_each(|part| self.path.extend_from_slice(part));
        let is_passing =
            record.envelope().is_none() && target.folder.is_some() && !target.template.has_number();
        let series = *self.by_path.entry_ref(&self.path[..]).or_insert_with(|| {
            self.series.push(Series { named_by, ..Series::default() });
            self.passing.extend(is_passing.then(|| self.path.clone()));
            self.series.len() - 1
        });
        let earlier = self.series[series].named_by;
        if earlier.0 == index && earlier != named_by {
            let cause = format_args!(
                "different values give the same name, {}, in {}",
                self.name, target.template.text
            );
            return Err(record
                .values
                .blame(cause)
                .with_help("separate the placeholders with `/`, which no value can hold"));
        }
        target.known =
            (!is_passing && !target.template.depends_on_record()).then_some((input, series));
        Ok(series)
    }

    #[inline]
    fn write(
        &mut self,
        (index, series): (usize, usize),
        record: &Record<'_>,
        input: u64,
        files: &mut Files,
    ) -> Result<()> {
        let (target, series) = (&mut self.targets[index], &mut self.series[series]);
        target.delivery.records += 1;
        if std::mem::replace(&mut series.last, (input, record.number())) == (input, record.number())
        {
            return Ok(());
        }
        let (Packing::Enveloped { batch, .. }, Some(envelope)) = (self.packing, record.envelope())
        else {
            let why = if record.values.row.is_whole { "whole documents" } else { "bare records" };
            let file = next_file(target, series, record, why, files)?;
            files.write(file, |out| record.write_document(out))?;
            return files.close(file);
        };
        let document = (input, record.document().range.start);
        if series.open.as_ref().is_none_or(|(_, open)| !open.admits(envelope, document)) {
            let why = match series.open {
                Some(_) => "records under different root tags or kinds of header",
                None if batch.is_some() => "batches",
                None => "whole documents and records",
            };
            let file = next_file(target, series, record, why, files)?;
            series.open = Some((
                file,
                files.write(file, |out| OpenEnvelope::start(envelope, document, out))?,
            ));
        }
        if let Some((file, open)) = &mut series.open {
            files.write(*file, |out| {
                open.enter(envelope, document, out).and_then(|()| record.body().write_to(out))
            })?;
        }
        series.records += 1;
        let is_full = batch.map_or_else(
            || target.template.has_message_id(),
            |batch| series.records >= batch.get(),
        );
        if is_full { series.close(files) } else { Ok(()) }
    }
}

/// Starts the series' next file. `why` says what could not go on in the last one.
fn next_file(
    target: &mut Target,
    series: &mut Series,
    record: &Record<'_>,
    why: &str,
    files: &mut Files,
) -> Result<FileId> {
    series.close(files)?;
    (series.files, series.records) = (series.files + 1, 0);
    target.delivery.files += 1;
    let mut name = String::new();
    target.name(record, Some(series.files), &mut name)?;
    let file = match &target.folder {
        _ if series.files > 1 && !target.can_name_many() => None,
        Some(folder) => files.create(folder, &name)?,
        None => Some(files.stream(&target.template.text)?),
    };
    file.ok_or_else(|| {
        let place = match &*target.template.text {
            "-" => "standard output".to_owned(),
            _ => format!("{}{name}", target.template.folder),
        };
        let (number, input) = (record.number(), record.input());
        let message = format!(
            "record {number} of {input} would write {place} again: {why} cannot share a file"
        );
        let help = "put {n} in the destination to number the files, or {file} to name them after their inputs";
        Error::new(ErrorKind::Usage, message).with_help(help)
    })
}
