//! What a job did.

use std::fmt;

use crate::error::{Error, counted};

/// The counts of a finished [`Job`](crate::Job). It displays as the commands' closing line.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Inputs read, good or bad.
    pub inputs: u64,
    /// Bytes of XML in them.
    pub bytes: u64,
    /// Records found, whatever became of them.
    pub records: u64,
    /// What each destination got, in the order given.
    pub deliveries: Vec<Delivery>,
    /// Per field, how many of the records that went on had no value for it.
    pub nulls: Vec<(String, u64)>,
    /// Records that a filter left out.
    pub filtered: u64,
    /// Records that no route matched, and that were dropped.
    pub dropped: u64,
    /// Records that were set aside.
    pub rejected_records: u64,
    /// Lines of flat files that did not fit, and were set aside.
    pub rejected_lines: u64,
    /// Whole inputs that were set aside.
    pub rejected_inputs: u64,
    /// Stretches that were not well-formed, and that [salvage](crate::Job::salvage) set aside.
    pub damaged: u64,
    /// The bytes in them.
    pub damaged_bytes: u64,
    /// Files in folders and archives that were passed over, for their names.
    pub skipped_files: u64,
    /// Elements beside the records that were copied into no envelope, such as trailers.
    pub left_out: u64,
    /// CSV cells that were kept from running as formulas.
    pub guarded_cells: u64,
    /// Why inputs failed a [`check`](crate::Job::check), in order.
    pub failures: Vec<Error>,
    /// How many inputs those are of.
    pub failed_inputs: u64,
    /// How many of those have more errors than [`max_errors`](crate::Job::max_errors).
    pub abandoned_inputs: u64,
    /// Something that is no error but that the user should hear: no record was found, or numbered
    /// files of an earlier run follow those of this one.
    pub notice: Option<String>,
    /// How the largest document or record was mapped, with the bytes that all of them spilled.
    #[cfg(feature = "map")]
    pub map: Option<crate::map::MapReport>,
    /// The same for the batches' map.
    #[cfg(feature = "map")]
    pub batch_map: Option<crate::map::MapReport>,
}

/// How far a [`Job`](crate::Job) has come, in bytes as they are stored, compressed or not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes that have been dealt with.
    pub done: u64,
    /// The size of all the inputs, unless one is a stream.
    pub total: Option<u64>,
}

/// What one destination got.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// As it was given, with any placeholders.
    pub destination: String,
    /// Records written.
    pub records: u64,
    /// Files that they went into.
    pub files: u64,
    /// Whether it got no record, and [`force`](crate::Job::force) removed the file that was there.
    pub is_older_removed: bool,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.records, "record"))?;
        if self.inputs > 1 {
            write!(f, " in {} inputs", self.inputs)?;
        }
        for (n, delivery) in self.deliveries.iter().enumerate() {
            let Delivery { destination, records, files, is_older_removed } = delivery;
            let destination = if destination == "-" { "standard output" } else { destination };
            write!(f, "{} {records} to {destination}", if n == 0 { ":" } else { "," })?;
            match (records, files) {
                _ if *is_older_removed => f.write_str(" (older file removed)")?,
                (0, 0) => f.write_str(" (not written)")?,
                (_, 2..) => write!(f, " ({files} files)")?,
                _ => {}
            }
        }
        for (n, (field, nulls)) in self.nulls.iter().filter(|(_, nulls)| *nulls > 0).enumerate() {
            write!(f, "{} {field} {nulls}", if n == 0 { "; nulls:" } else { "," })?;
        }
        for (count, noun, fate) in [
            (self.filtered, "record", "filtered out"),
            (self.dropped, "unmatched record", "dropped"),
            (self.rejected_records, "record", "rejected"),
            (self.rejected_lines, "line", "rejected"),
            (self.rejected_inputs, "input", "rejected"),
            (self.skipped_files, "other file", "skipped"),
            (self.left_out, "element", "outside the records left out"),
            (self.guarded_cells, "cell", "guarded against running as a formula"),
        ] {
            if count > 0 {
                write!(f, "; {} {fate}", counted(count, noun))?;
            }
        }
        if self.damaged > 0 {
            write!(
                f,
                "; {} set aside ({})",
                counted(self.damaged, "damaged part"),
                counted(self.damaged_bytes, "byte")
            )?;
        }
        Ok(())
    }
}
