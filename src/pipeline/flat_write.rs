//! The job that writes XML documents as flat files.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hashbrown::HashMap;

use super::destination::{Origin, Series, Sharing, Target};
use super::drive::Driver;
use super::job::Job;
use super::ledger::Ledger;
use super::report::Report;
use crate::charset::Charset;
use crate::error::{Error, Result};
use crate::files::{FileId, Files};
use crate::flat::FlatFile;
use crate::flat::write::{Layout, Source, Supplied, Writer};

impl Job<'_> {
    /// Writes the inputs' documents as [`FlatFile::write`] does, in `encoding` if that is given and
    /// otherwise in the schemas' code page. The router's records, fields and filters play no part.
    ///
    /// `destination` is a file, or `-` for standard output. With `{n}` or `{file}` each input gets a
    /// file. Otherwise all go into one, between one header and one trailer.
    ///
    /// ```
    /// use xsluice::{FlatFile, Input, Router, Schema};
    ///
    /// let inferred = FlatFile::infer(Input::bytes("towns.csv", b"Zug,1\nChur,2\n")).root("Towns").run()?;
    /// let file = FlatFile::new(&Schema::from_bytes("towns.xsd", inferred.text.as_bytes())?)?;
    /// let xml = "<Towns><Record><Field1>Zürich</Field1><Field2>3</Field2></Record></Towns>";
    /// let folder = tempfile::tempdir()?;
    /// let name = format!("{}/{{file}}.csv", folder.path().display());
    /// let router = Router::builder().build()?;
    /// router.job([Input::bytes("north.xml", xml.as_bytes())]).write_flat(&file, &name, Some("ISO-8859-1"))?;
    /// assert_eq!(std::fs::read(folder.path().join("north.csv"))?, b"Z\xFCrich,3\n");
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn write_flat(
        self,
        file: &FlatFile,
        destination: &str,
        encoding: Option<&str>,
    ) -> Result<Report> {
        if self.options.reject.is_some() || self.options.limit.is_some() {
            return Err(Error::usage(
                "a flat file is written whole, with no limit and nothing set aside",
            ));
        }
        if self.options.decode.is_some() {
            return Err(Error::usage("a flat file is written from XML, with no decoder before it"));
        }
        let layout =
            Layout::new(file, encoding.map(Charset::named).transpose()?, Supplied::default());
        let mut ledger = Ledger::new(&self)?;
        let Job { plan, inputs, options } = self;
        let (Ledger { files, report, .. }, reading) = (&mut ledger, options.reading(false)?);
        let mut target = Target::new(destination, jiff::Timestamp::now(), plan, files)?;
        let total = options
            .on_progress
            .as_ref()
            .and_then(|_| inputs.iter().map(|input| input.size(&reading)).sum());
        let driver = Driver {
            plan,
            rules: None,
            options: &options,
            reading: &reading,
            total,
            converted: None,
        };
        let after_chunk = || {
            driver.report_progress();
            options.check_cancelled()
        };
        let (scanner, first) =
            (plan.scanner(), inputs.first().map(|input| Arc::clone(&input.name)));
        let (mut open, mut numbered) = (None::<Open<'_>>, HashMap::<String, Series>::new());
        for input in inputs {
            input.for_each_document(&reading, &mut |input, reading| {
                let origin = Origin { input: &input.name, ordinal: report.inputs, record: None };
                let (mut name, joins) = (String::new(), target.joins(origin, Sharing::AsText));
                target.name(origin, None, &mut name)?;
                let mut present = match open.take() {
                    Some(present) if joins && present.name == name => present,
                    last => {
                        last.map_or(Ok(()), |last| last.close(files))?;
                        let series = match target.template.has_number() {
                            true => numbered.entry_ref(&name).or_default(),
                            false => &mut Series::default(),
                        };
                        let file = series.next_file(
                            &mut target,
                            origin,
                            "inputs that are apart",
                            &mut (),
                            files,
                        )?;
                        Open { name, file, writer: Writer::new(&layout) }
                    }
                };
                (report.inputs, report.bytes) =
                    (report.inputs + 1, report.bytes + input.size(reading).unwrap_or(0));
                let source = Source {
                    reading,
                    scanner: &scanner,
                    chunk_size: options.chunk_size,
                    after_chunk: &after_chunk,
                };
                let mut send = |bytes: &[u8]| files.write(present.file, |out| out.write_all(bytes));
                report.records += present.writer.add(input, &source, &mut send)?;
                open = Some(present);
                Ok(())
            })?;
        }
        match (open, first) {
            (Some(last), _) => last.close(files)?,
            (None, Some(name)) => return Err(reading.selection.nothing_in(&name)),
            (None, None) => {}
        }
        report.notice = target.left_over(numbered.values(), files);
        target.delivery.records = report.records;
        report.deliveries.push(target.delivery);
        report.skipped_files = reading.tally.skipped.load(Ordering::Relaxed);
        ledger.finish()
    }
}

/// The file that is being written, and its name without a number.
struct Open<'g> {
    name: String,
    file: FileId,
    writer: Writer<'g>,
}

impl Open<'_> {
    fn close(self, files: &mut Files) -> Result<()> {
        self.writer.finish(&mut |bytes| files.write(self.file, |out| out.write_all(bytes)))?;
        files.close(self.file)
    }
}
