//! The `extract` command.

use std::path::Path;

use clap::{Args, ValueEnum};
use xsluice::{Format, Report, Result, RouterBuilder};

use super::arguments::{Global, Records};

#[derive(Args)]
pub struct Extract {
    #[command(flatten)]
    pub records: Records,
    /// [default: by the output's extension, else jsonl]
    #[arg(long)]
    pub format: Option<TableFormat>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<String>,
    /// Leave CSV cells that a spreadsheet would run as formulas unguarded
    #[arg(long)]
    pub raw_cells: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TableFormat {
    Jsonl,
    Csv,
}

impl Extract {
    pub fn run(self, builder: RouterBuilder, global: &Global) -> Result<Report> {
        let Self { records, format, output, raw_cells } = self;
        let output = output.as_deref().unwrap_or("-");
        let is_named_csv = Path::new(output)
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
        let format = match format.map_or(is_named_csv, |format| format == TableFormat::Csv) {
            true if raw_cells => Format::RawCsv,
            true => Format::Csv,
            false => Format::JsonLines,
        };
        records.job(&records.router(builder)?, global).extract(format, output)
    }
}
