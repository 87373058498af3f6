//! `xsluice flat`

use clap::{Args, Subcommand};
use xsluice::{Report, Result, RouterBuilder};

use super::arguments::{Global, Records};
use super::examples;

#[derive(Subcommand)]
pub enum FlatCommand {
    /// Write flat files as XML, with a document on each line
    #[command(after_help = examples::FLAT_PARSE)]
    Parse(Parse),
}

#[derive(Args)]
#[command(
    mut_arg("files", |files| files.required(false).default_value("-")),
    mut_arg("schema", |schema| schema.required(true).help("The flat-file schema")),
    mut_arg("glob", |glob| glob.help(
        "In folders and zips, read the files that match [default: .txt, .csv, .tsv, .dat and .edi]"
    )),
    mut_arg("salvage", |salvage| salvage.hide(true)),
)]
pub struct Parse {
    #[command(flatten)]
    pub records: Records,
    /// The file to write. It may hold {file}, {n}, {field} and %Macros%; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    pub output: String,
}

impl Parse {
    pub fn run(self, builder: RouterBuilder, global: &Global) -> Result<Report> {
        let Self { records, output } = self;
        let uses_properties = !records.filter.is_empty()
            || output.replace("{n}", "").replace("{file}", "").contains('{');
        let builder = if uses_properties { builder } else { builder.without_promotion() };
        records.job(&records.pipeline(builder)?, global)?.parse_flat(&output)
    }
}
