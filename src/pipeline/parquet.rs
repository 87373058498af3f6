//! The sink that writes Parquet.

use super::drive::{self, Batch, Sink};
use super::job::Job;
use super::ledger::Ledger;
use crate::error::Result;
use crate::files::FileId;
use crate::output::parquet::ParquetTable;
use crate::split::Surroundings;

pub(super) fn write<'a>(job: Job<'a>, ledger: Ledger<'a>, file: FileId) -> Result<Ledger<'a>> {
    let mut sink = Parquet {
        table: ParquetTable::new(&job.plan.properties.names, &job.plan.properties.columns)?,
        file,
    };
    let rules = job.plan.rules(job.options.reject.is_some(), Surroundings::Nothing);
    let mut ledger = drive::run(job, Some(rules), ledger, &(), &mut sink)?;
    ledger.files.write(file, |out| sink.table.finish(out))?;
    Ok(ledger)
}

struct Parquet {
    table: ParquetTable,
    file: FileId,
}

impl Sink for Parquet {
    fn commit(&mut self, batch: Batch<'_>, ledger: &mut Ledger<'_>) -> Result<()> {
        for record in batch.records() {
            self.table.row(record.values.all());
            if self.table.is_full() {
                ledger.files.write(self.file, |out| self.table.write_row_group(out))?;
            }
        }
        Ok(())
    }
}
