//! The sink that writes a table.

use std::io::Write;

use super::drive::{self, Batch, Encoded, Encoder, Sink};
use super::job::Job;
use super::ledger::Ledger;
use super::record::Record;
use super::report::{Delivery, Report};
use crate::error::{Error, Result};
use crate::files::FileId;
use crate::output::{Format, Table};
use crate::split::Surroundings;

impl<'a> Job<'a> {
    /// Writes the records' properties as a table, to a file or with `-` to standard output. A
    /// file gets its name only if the whole job succeeds. With no properties, this is
    /// [`extract_whole`](Self::extract_whole).
    ///
    /// ```
    /// use xsluice::{Format, Input, Router};
    ///
    /// let table = tempfile::tempdir()?;
    /// let table = table.path().join("ids.csv");
    /// let router = Router::builder().records("/a/b").field("id", "@id").build()?;
    /// let input = Input::bytes("a.xml", b"<a><b id='1'/><b id='2'/></a>");
    /// router.job([input]).extract(Format::Csv, table.to_str().unwrap())?;
    /// assert_eq!(std::fs::read_to_string(table)?, "id\n1\n2\n");
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn extract(self, format: Format, destination: &str) -> Result<Report> {
        if self.plan.properties.names.is_empty() {
            return self.extract_whole(format, destination);
        }
        #[cfg(feature = "parquet")]
        if format == Format::Parquet {
            let plan = super::router::Plan { is_for_parquet: true, ..self.plan.clone() };
            let job = Job { plan: &plan, ..self };
            let (ledger, file) = job.open(destination)?;
            return deliver(super::parquet::write(job, ledger, file)?, destination);
        }
        let (ledger, file) = self.open(destination)?;
        deliver(self.write_text(format, ledger, file)?, destination)
    }

    /// Writes each record whole as a line of JSON, all in one shape, which a first pass learns.
    /// Fields serve only the filters. The format must be [`Format::JsonLines`].
    ///
    /// ```
    /// use xsluice::{Format, Input, Router};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("b.jsonl");
    /// let router = Router::builder().records("/a/b").build()?;
    /// let input = Input::bytes("a.xml", b"<a><b><c>1</c></b><b><c>2</c><c>3</c></b></a>");
    /// router.job([input]).extract_whole(Format::JsonLines, path.to_str().unwrap())?;
    /// assert_eq!(std::fs::read_to_string(path)?, "{\"c\":[\"1\"]}\n{\"c\":[\"2\",\"3\"]}\n");
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn extract_whole(self, format: Format, destination: &str) -> Result<Report> {
        if format != Format::JsonLines {
            let message =
                "CSV and Parquet need fields: whole records are written only as JSON Lines";
            return Err(Error::usage(message).with_help(
                "add --field NAME=PATH; `xsluice inspect FILE` prints a command with the fields",
            ));
        }
        let (ledger, file) = self.open(destination)?;
        deliver(super::whole::write(self, ledger, file)?, destination)
    }

    fn open(&self, destination: &str) -> Result<(Ledger<'a>, FileId)> {
        let mut ledger = Ledger::new(self)?;
        let file = match ledger.files.locate(destination)? {
            Some((folder, name)) => {
                ledger.files.create(&folder, &name)?.expect("it is the job's first file")
            }
            None => ledger.files.stream(destination)?,
        };
        Ok((ledger, file))
    }

    fn write_text(
        self,
        format: Format,
        mut ledger: Ledger<'a>,
        file: FileId,
    ) -> Result<Ledger<'a>> {
        let mut header = Vec::new();
        let table = Table::new(
            format,
            &self.plan.properties.names,
            &self.plan.properties.columns,
            &mut header,
        );
        ledger.files.write(file, |out| out.write_all(&header))?;
        let rules = self.plan.rules(self.options.reject.is_some(), Surroundings::Nothing);
        drive::run(self, Some(rules), ledger, &table, &mut Extract(file))
    }
}

fn deliver(mut ledger: Ledger<'_>, destination: &str) -> Result<Report> {
    let Report { records, filtered, dropped, rejected_records, .. } = ledger.report;
    let records = records - filtered - dropped - rejected_records;
    ledger.report.deliveries.push(Delivery {
        destination: destination.to_owned(),
        records,
        files: 1,
        is_older_removed: false,
    });
    ledger.finish()
}

impl Encoder for Table {
    fn encode<'a>(&self, records: impl Iterator<Item = Record<'a>>, out: &mut Encoded) {
        for Record { values, .. } in records {
            out.guarded_cells += self.row(values.all(), &mut out.bytes);
        }
    }
}

struct Extract(FileId);

impl Sink for Extract {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        ledger.files.write(self.0, |out| out.write_all(&batch.encoded.bytes))
    }
}
