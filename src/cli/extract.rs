//! The `extract` command.

use std::io::{self, IsTerminal};

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use xsluice::{Format, Job, Report, Result, RouterBuilder};

use super::arguments::{Global, Records, field};

#[derive(Args)]
pub struct Extract {
    // Before `records`, which takes the fields out of the matches.
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    pub records: Records,
    /// Write each record whole as JSON, and use the fields only for --where [default without fields]
    #[arg(long, conflicts_with = "list")]
    pub whole: bool,
    /// Stop reading after N rows
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
    /// [default: by the output's extension, else jsonl]
    #[arg(long, ignore_case = true)]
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
    Parquet,
}

/// Each `--field` and `--list` in the order given, which clap's derive does not keep.
struct Columns(Vec<Column>);

struct Column {
    position: usize,
    is_list: bool,
    name: String,
    path: String,
}

impl Args for Columns {
    fn augment_args(command: Command) -> Command {
        let list = Arg::new("list").long("list").value_name("NAME[:TYPE]=PATH").value_parser(field);
        command.arg(list.action(ArgAction::Append).display_order(2).help(
            "A column with every match of an XPath. Here and in --field, TYPE is int, decimal, \
             float, bool, date or timestamp",
        ))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Columns {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut columns = Vec::new();
        for (option, is_list) in [("field", false), ("list", true)] {
            let values =
                matches.get_many::<(String, String)>(option).into_iter().flatten().cloned();
            for (position, (name, path)) in
                matches.indices_of(option).into_iter().flatten().zip(values)
            {
                columns.push(Column { position, is_list, name, path });
            }
        }
        columns.sort_by_key(|column| column.position);
        Ok(Self(columns))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|columns| *self = columns)
    }
}

impl Extract {
    pub fn run(self, builder: RouterBuilder, global: &Global) -> Result<Report> {
        let Self { columns, mut records, whole, limit, format, output, raw_cells } = self;
        let output = output.as_deref().unwrap_or("-");
        let format = match format {
            Some(TableFormat::Jsonl) => Format::JsonLines,
            Some(TableFormat::Csv) => Format::Csv,
            Some(TableFormat::Parquet) => Format::Parquet,
            None => Format::of_path(output)?,
        };
        let format = if format == Format::Csv && raw_cells { Format::RawCsv } else { format };
        if format == Format::Parquet && output == "-" && io::stdout().is_terminal() {
            return Err(
                io::Error::other("Parquet is not for a terminal: name a file with -o").into()
            );
        }
        records.field.clear();
        let builder =
            columns.0.into_iter().fold(builder, |builder, Column { is_list, name, path, .. }| {
                if is_list { builder.list(name, path) } else { builder.field(name, path) }
            });
        let pipeline = records.pipeline(builder)?;
        let job = limit.into_iter().fold(records.job(&pipeline, global)?, Job::limit);
        if whole { job.extract_whole(format, output) } else { job.extract(format, output) }
    }
}
