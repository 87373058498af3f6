//! `xsluice flat`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use xsluice::{FlatFile, FlatInference, Report, Result, RouterBuilder, Schema};

use super::arguments::{Global, Records};
use super::inputs::{Inputs, input};
use super::{examples, say};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum FlatCommand {
    /// Write flat files as XML, with a document on each line
    #[command(after_help = examples::FLAT_PARSE)]
    Parse(Parse),
    /// Write XML documents as a flat file
    #[command(after_help = examples::FLAT_WRITE)]
    Write(Write),
    /// Write a flat-file schema that describes a sample
    #[command(after_help = examples::FLAT_INFER)]
    Infer(Infer),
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

#[derive(Args)]
#[command(mut_arg("files", |files| files.required(false).default_value("-")))]
pub struct Write {
    #[command(flatten)]
    inputs: Inputs,
    /// The flat-file schema. Among several, each document's root chooses
    #[arg(long, value_name = "FILE|FOLDER", required = true)]
    schema: Vec<PathBuf>,
    /// The header's schema. Its values are the first document's, or else its defaults
    #[arg(long, value_name = "XSD")]
    header: Option<PathBuf>,
    /// The trailer's schema. Its values are the last document's, or else its defaults
    #[arg(long, value_name = "XSD")]
    trailer: Option<PathBuf>,
    /// The file to write. With {file} or {n}, each input gets one; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    pub output: String,
    /// The output's encoding [default: the schema's codepage, or UTF-8]
    #[arg(long, value_name = "LABEL")]
    encoding_out: Option<String>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl Write {
    pub fn run(self, builder: RouterBuilder, global: &Global) -> Result<Report> {
        let format = format(&Schema::from_files(&self.schema)?, &self.header, &self.trailer)?;
        let pipeline = builder.build()?.into();
        let job = self.inputs.job(&pipeline, global)?.force(self.force);
        job.write_flat(&format, &self.output, self.encoding_out.as_deref())
    }
}

pub fn format(
    body: &Schema,
    header: &Option<PathBuf>,
    trailer: &Option<PathBuf>,
) -> Result<FlatFile> {
    let mut format = FlatFile::new(body)?;
    if let Some(path) = header {
        format = format.with_header(&Schema::from_file(path)?)?;
    }
    if let Some(path) = trailer {
        format = format.with_trailer(&Schema::from_file(path)?)?;
    }
    Ok(format)
}

#[derive(Args)]
pub struct Infer {
    /// The sample; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// What separates the fields, or `tab` [default: what fits the sample]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    delimiter: Option<String>,
    /// The fields' widths in characters, if the sample is positional
    #[arg(long, value_name = "4,10,…", value_delimiter = ',', conflicts_with = "delimiter")]
    widths: Option<Vec<usize>>,
    /// The first line has the columns' titles [default: judged by its values]
    #[arg(long)]
    titles: bool,
    /// The first line is a record
    #[arg(long, conflicts_with = "titles")]
    no_titles: bool,
    /// The root element [default: from the file's name]
    #[arg(long, value_name = "NAME")]
    root: Option<String>,
    /// The target namespace [default: none]
    #[arg(long, value_name = "URI")]
    namespace: Option<String>,
    /// The sample's encoding [default: UTF-8 or UTF-16 if it can be, or else windows-1252]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: String,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Infer {
    pub fn run(self, global: &Global) -> Result<()> {
        let tab =
            |text: String| if matches!(&*text, "tab" | "\\t") { "\t".to_owned() } else { text };
        let titles = (self.titles || self.no_titles).then_some(self.titles);
        let asked = FlatFile::infer(input(&self.file));
        let asked = self.delimiter.map(tab).into_iter().fold(asked, FlatInference::delimiter);
        let asked = self.widths.into_iter().fold(asked, FlatInference::widths);
        let asked = titles.into_iter().fold(asked, FlatInference::titles);
        let asked = self.root.into_iter().fold(asked, FlatInference::root);
        let asked = self.namespace.into_iter().fold(asked, FlatInference::namespace);
        let asked = self.encoding.into_iter().fold(asked, FlatInference::encoding);
        let schema = global.temp_dir.iter().fold(asked, FlatInference::temp_dir).run()?;
        schema.write_file(&self.output, self.force).map(|()| say(&schema))
    }
}
