//! The sink that writes a table.

use std::io::Write;

use super::drive::{self, Batch, Encoded, Encoder, Sink};
use super::job::Job;
use super::ledger::Ledger;
use super::record::Record;
use super::report::{Delivery, Report};
use crate::error::{Error, Result};
use crate::filter::PropertyId;
use crate::output::{FileId, Format, Table};
use crate::split::Surroundings;

impl Job<'_> {
    /// Writes the records' properties as a table, to a file or with `-` to standard output. A
    /// file gets its name only if the whole job succeeds.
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
        if self.plan.names.is_empty() {
            return Err(
                Error::usage("a table needs at least one field").with_help("add --field NAME=PATH")
            );
        }
        let mut ledger = Ledger::new(&self)?;
        let file = match ledger.files.locate(destination)? {
            Some((folder, name)) => {
                ledger.files.create(&folder, &name)?.expect("it is the job's first file")
            }
            None => ledger.files.stream(destination)?,
        };
        let mut header = Vec::new();
        let table = Table::new(format, &self.plan.names, &mut header);
        ledger.files.write(file, |out| out.write_all(&header))?;

        let rules = self.plan.rules(self.options.reject.is_some(), Surroundings::Nothing);
        let mut ledger = drive::run(self, Some(rules), ledger, &table, &mut Extract(file))?;
        let Report { records, filtered, dropped, rejected_records, .. } = ledger.report;
        let records = records - filtered - dropped - rejected_records;
        ledger.report.deliveries.push(Delivery {
            destination: destination.to_owned(),
            records,
            files: 1,
        });
        ledger.finish()
    }
}

impl Encoder for Table {
    fn encode<'a>(&self, records: impl Iterator<Item = Record<'a>>, out: &mut Encoded) {
        for Record { values, .. } in records {
            let row = (0..values.source.plan.names.len() as PropertyId)
                .map(|property| values.get(property));
            out.guarded_cells += self.row(row, &mut out.bytes);
        }
    }
}

struct Extract(FileId);

impl Sink for Extract {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        ledger.files.write(self.0, |out| out.write_all(&batch.encoded.bytes))
    }
}
