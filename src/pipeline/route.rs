//! The sink that writes records into files.

use std::io::{self, Write};
use std::num::NonZero;

use hashbrown::HashMap;

use super::destination::{Origin, Outlet, Series, Sharing, Target};
use super::drive::{self, Batch, Sink};
use super::job::Job;
use super::ledger::Ledger;
use super::record::Record;
use super::report::Report;
use super::router::Plan;
use crate::error::{Error, Result};
use crate::files::{FileId, Files};
use crate::output::OpenEnvelope;
use crate::split::Surroundings;

/// How [`Job::route`] puts records into files. A whole document is always written as it came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    /// Each record is a document of its own, with the namespaces that it inherited.
    Bare,
    /// Records share a file, inside copies of their ancestors' tags. A flat file's documents
    /// have none, and follow one another.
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
        let (mut ledger, plan) = (Ledger::new(&self)?, self.plan);
        let mut route = Route::new(&plan.destinations, packing, (), plan, &mut ledger.files)?;
        let rules = plan.rules(true, route.surroundings());
        let mut ledger = drive::run(self, Some(rules), ledger, &(), &mut route)?;
        route.close(&mut ledger)?;
        ledger.finish()
    }
}

/// What is written for a record: itself, or what was made of it.
pub(super) trait Content {
    fn write_alone(&mut self, file: FileId, files: &mut Files) -> Result<Sharing>;

    fn write_in_envelope(&mut self, out: &mut impl Write) -> io::Result<()>;
}

impl Content for &Record<'_> {
    fn write_alone(&mut self, file: FileId, files: &mut Files) -> Result<Sharing> {
        files.write(file, |out| self.write_document(out)).map(|()| Sharing::Never)
    }

    #[inline(always)]
    fn write_in_envelope(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.body().write_to(out)
    }
}

pub(super) struct Route<O> {
    pub outlet: O,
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

impl Sink for Route<()> {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        batch
            .records()
            .try_for_each(|record| self.deliver(record, record.destination_ids(), ledger))
    }
}

impl Route<()> {
    #[inline(always)]
    pub fn deliver(
        &mut self,
        record: Record<'_>,
        targets: impl Iterator<Item = usize>,
        ledger: &mut Ledger<'_>,
    ) -> Result<()> {
        let origin = Origin::of(&record, ledger.report.inputs);
        match self.choose(targets, origin) {
            Ok(()) => self.send(origin, &mut &record, &mut ledger.files),
            Err(error) => ledger.reject_counted_record(record, error),
        }
    }

    #[cfg(feature = "flat")]
    pub fn names_by_record(&self) -> bool {
        self.targets.iter().any(|target| target.template.depends_on_record())
    }

    /// Writes a piece of XML with a document on each line to the one destination. Returns how
    /// many documents end in it.
    #[cfg(feature = "flat")]
    pub fn send_lines(&mut self, origin: Origin<'_>, xml: &[u8], files: &mut Files) -> Result<u64> {
        self.choose(0..1, origin)?;
        let (target, series) = (&mut self.targets[0], &mut self.series[self.chosen[0].1]);
        let (are_apart, mut rest) = (target.numbers_files(), xml);
        while !rest.is_empty() {
            let file = match series.joined {
                Some(file) => file,
                None => series.next_file(target, origin, "documents", &mut (), files)?,
            };
            series.joined = Some(file);
            let end = are_apart.then(|| memchr::memchr(b'\n', rest)).flatten();
            let piece;
            (piece, rest) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
            files.write(file, |out| out.write_all(piece))?;
            if end.is_some() {
                series.close(&mut (), files)?;
            }
        }
        let documents = bytecount::count(xml, b'\n') as u64;
        target.delivery.records += documents;
        Ok(documents)
    }
}

impl<O: Outlet> Route<O> {
    pub fn new(
        destinations: &[String],
        packing: Packing,
        outlet: O,
        plan: &Plan,
        files: &mut Files,
    ) -> Result<Self> {
        if destinations.is_empty() {
            return Err(Error::usage("there is no destination")
                .with_help("add --to DEST FILTER or --else DEST"));
        }
        let now = jiff::Timestamp::now();
        let targets = destinations.iter().map(|text| Target::new(text, now, plan, files));
        let targets = targets.collect::<Result<_>>()?;
        let (series, by_path, chosen, passing, name, path) = Default::default();
        Ok(Self { outlet, packing, targets, series, by_path, chosen, passing, name, path })
    }

    /// What it needs to know of each record's place.
    pub fn surroundings(&self) -> Surroundings {
        match self.packing {
            Packing::Bare => Surroundings::Nothing,
            Packing::Enveloped { headers: false, .. } => Surroundings::Ancestors,
            Packing::Enveloped { headers: true, .. } => Surroundings::AncestorsAndHeaders,
        }
    }

    /// Finds all of a record's names before it is sent, so that a bad record goes nowhere.
    #[inline(always)]
    pub fn choose(
        &mut self,
        targets: impl Iterator<Item = usize>,
        origin: Origin<'_>,
    ) -> Result<()> {
        self.chosen.clear();
        // The file system remembers these names, so a file per record costs no memory.
        while let Some(path) = self.passing.pop() {
            let last = self.series.len() - 1;
            if self.by_path.get(&path) == Some(&last) && self.series[last].joined.is_none() {
                self.by_path.remove(&path);
                self.series.pop();
            }
        }
        for index in targets {
            let series = match self.targets[index].known {
                Some((known, series)) if known == origin.ordinal => series,
                _ => self.find_series(index, origin)?,
            };
            self.chosen.push((index, series));
        }
        Ok(())
    }

    fn find_series(&mut self, index: usize, origin: Origin<'_>) -> Result<usize> {
        let target = &mut self.targets[index];
        self.name.clear();
        let named_by = (index, target.name(origin, None, &mut self.name)?);
        let folder = target
            .folder
            .as_ref()
            .map_or(target.template.folder.as_ref(), |folder| folder.path.as_os_str());
        self.path.clear();
        [folder.as_encoded_bytes(), b"/", self.name.as_bytes()]
            .iter()
            .for_each(|part| self.path.extend_from_slice(part));
        let is_passing = origin.record.and_then(Record::envelope).is_none()
            && target.folder.is_some()
            && !target.template.has_number();
        let series = *self.by_path.entry_ref(&self.path[..]).or_insert_with(|| {
            self.series.push(Series::new(named_by));
            self.passing.extend(is_passing.then(|| self.path.clone()));
            self.series.len() - 1
        });
        let earlier = self.series[series].named_by;
        if earlier.0 == index && earlier != named_by {
            let cause = format_args!(
                "different values give the same name, {}, in {}",
                self.name, target.template.text
            );
            return Err(origin
                .blame(cause)
                .with_help("separate the placeholders with `/`, which no value can hold"));
        }
        target.known = (!is_passing && !target.template.depends_on_record())
            .then_some((origin.ordinal, series));
        Ok(series)
    }

    /// Writes `content` to the files that were just chosen.
    #[inline(always)]
    pub fn send(
        &mut self,
        origin: Origin<'_>,
        content: &mut impl Content,
        files: &mut Files,
    ) -> Result<()> {
        (0..self.chosen.len()).try_for_each(|n| self.write(self.chosen[n], origin, content, files))
    }

    #[inline(always)]
    fn write(
        &mut self,
        (index, series): (usize, usize),
        origin: Origin<'_>,
        content: &mut impl Content,
        files: &mut Files,
    ) -> Result<()> {
        let (target, series) = (&mut self.targets[index], &mut self.series[series]);
        let (outlet, identity) = (&mut self.outlet, (origin.ordinal, origin.number()));
        target.delivery.records += 1;
        if std::mem::replace(&mut series.last, identity) == identity {
            return Ok(());
        }
        let (Packing::Enveloped { batch, .. }, Some(record), Some(envelope)) =
            (self.packing, origin.record, origin.record.and_then(Record::envelope))
        else {
            let is_whole = origin.record.is_none_or(|record| record.values.row.is_whole);
            let why = if is_whole { "whole documents" } else { "bare records" };
            let is_line = self.packing != Packing::Bare && origin.is_converted();
            let why = if is_line && series.has_lines { "batches" } else { why };
            let file = match series.joined.take_if(|_| is_line == series.has_lines) {
                Some(file) => file,
                None => series.next_file(target, origin, why, outlet, files)?,
            };
            let sharing = content.write_alone(file, files)?;
            (series.has_lines, series.records) = (is_line, series.records + 1);
            let is_joined = match self.packing {
                Packing::Enveloped { batch: Some(most), .. } if is_line => {
                    series.records < most.get()
                }
                _ if is_line => !target.numbers_files(),
                _ => target.joins(origin, sharing),
            };
            series.joined = is_joined.then_some(file);
            return if is_joined { Ok(()) } else { outlet.end(file, files) };
        };
        let document = (origin.ordinal, record.document().range.start);
        if series.open.as_ref().is_none_or(|(_, open)| !open.admits(envelope, document)) {
            let why = match series.open {
                Some(_) => "records under different root tags or kinds of header",
                None if batch.is_some() => "batches",
                None => "whole documents and records",
            };
            let file = series.next_file(target, origin, why, outlet, files)?;
            series.open = Some((
                file,
                files.write(file, |out| OpenEnvelope::start(envelope, document, out))?,
            ));
        }
        if let Some((file, open)) = &mut series.open {
            files.write(*file, |out| {
                open.enter(envelope, document, out).and_then(|()| content.write_in_envelope(out))
            })?;
        }
        series.records += 1;
        let is_full = batch.map_or_else(
            || target.template.has_message_id(),
            |batch| series.records >= batch.get(),
        );
        if is_full { series.close(outlet, files) } else { Ok(()) }
    }

    /// Ends the files that are still open, and reports what each destination got.
    pub fn close(&mut self, ledger: &mut Ledger<'_>) -> Result<()> {
        for (index, target) in self.targets.iter_mut().enumerate() {
            target.remove_older(ledger);
            let own = self.series.iter().filter(|series| series.named_by.0 == index);
            let notice = ledger.report.notice.take();
            ledger.report.notice = notice.or_else(|| target.left_over(own, &ledger.files));
        }
        ledger.report.deliveries = self.targets.drain(..).map(|target| target.delivery).collect();
        let files = &mut ledger.files;
        self.series.iter_mut().try_for_each(|series| series.close(&mut self.outlet, files))
    }
}
