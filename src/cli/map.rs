//! The `map` command, and the maps of `route` and `split`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use xsluice::{
    Error, ErrorKind, Job, Limits, LookupFile, Map, MapBuilder, MapPlan, Packing, Report, Result,
    RouterBuilder, Transform,
};

use super::arguments::{Global, Records};
use super::syntax::size;
use super::{progress, say};

#[derive(Args)]
#[command(
    group = ArgGroup::new("stylesheets").arg("map"),
    mut_arg("files", |files| files.required(false).default_value("-")),
)]
pub struct MapCommand {
    /// The stylesheet, or a BizTalk .btm map
    map: PathBuf,
    /// Print the XSLT of a .btm, and read no input. It fails if any part of the map could not run
    #[arg(long, conflicts_with_all = ["files", "output"], help_heading = "Maps")]
    pub emit_xslt: bool,
    #[command(flatten)]
    pub records: Records,
    /// The file to write. It may hold {file}, {n}, {field} and %Macros%; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    pub output: String,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
#[command(group = ArgGroup::new("stylesheets").args(["map", "batch_map"]).multiple(true))]
pub struct Maps {
    /// Map each record with this stylesheet. Fields go to its parameters of the same names
    #[arg(long, value_name = "MAP", help_heading = "Maps")]
    map: Option<PathBuf>,
    /// Map each finished file with this stylesheet. It may declare the parameters n, batch and file
    #[arg(long, value_name = "MAP", help_heading = "Maps")]
    batch_map: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
#[group(requires = "stylesheets")]
struct Options {
    /// A string for one of the stylesheet's parameters
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    param: Vec<(String, String)>,
    /// The folder with the schemas that a .btm names by .NET type [default: the solution around it]
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
    /// A SQLite file, CSV table, folder of tables or postgres:// URL for Database Lookups, of one database or of all
    #[arg(long, value_name = "[CONNECTION=]FILE")]
    lookup: Vec<String>,
    /// For tests: the time that functoids and C# see, such as 2024-02-29T08:30:00. GUIDs count from 1
    #[arg(long, value_name = "TIME")]
    clock: Option<String>,
    /// The memory for trees, keys and sorts, past which they go to disk [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    transform_threshold: Option<usize>,
    /// Print the plan, what prevented a cheaper one, and the bytes spilled
    #[arg(long)]
    explain: bool,
    /// Force a plan [default: the cheapest]
    #[arg(long)]
    plan: Option<Plan>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Plan {
    Records,
    Tree,
    Whole,
}

impl MapCommand {
    pub fn xslt(&self, limits: Limits) -> Result<String> {
        self.options.builder(limits)?.emit_xslt(&self.map)
    }

    pub fn run(self, builder: RouterBuilder, global: &Global, limits: Limits) -> Result<Report> {
        let map = self.options.builder(limits)?.file(&self.map)?;
        let (transform, pipeline) =
            (self.options.transform(&map, None)?, self.records.pipeline(builder)?);
        let report = self.records.job(&pipeline, global)?.map(transform, &self.output)?;
        self.options.explain(&report);
        Ok(report)
    }
}

impl Maps {
    pub fn route(self, job: Job<'_>, packing: Packing, limits: Limits) -> Result<Report> {
        let builder = self.options.builder(limits)?;
        let compile =
            |path: Option<PathBuf>| path.map(|path| builder.clone().file(&path)).transpose();
        let (records, batches) = (compile(self.map)?, compile(self.batch_map)?);
        let transform = |map: &Option<Map>, other: &Option<Map>| {
            map.as_ref().map(|map| self.options.transform(map, other.as_ref())).transpose()
        };
        let (records, batches) = (transform(&records, &batches)?, transform(&batches, &records)?);
        job.route_mapped(packing, records, batches).inspect(|report| self.options.explain(report))
    }
}

impl Options {
    fn builder(&self, limits: Limits) -> Result<MapBuilder> {
        let mut builder =
            self.project.iter().fold(Map::builder().limits(limits), MapBuilder::project);
        for lookup in &self.lookup {
            if let Some((before, _)) = lookup.split_once("://") {
                let (connection, scheme) = before.rsplit_once('=').unwrap_or(("*", before));
                let url = &lookup[before.len() - scheme.len()..];
                builder = builder.lookup_url(connection, url, Path::new("."))?;
                continue;
            }
            // A connection string has `=` in it, and so may the name of a file.
            let named = lookup.rsplit_once('=').filter(|_| !Path::new(lookup).exists());
            let (connection, file) = named.unwrap_or(("*", lookup));
            let may_be_secret = lookup.contains(';')
                || connection.to_lowercase().ends_with("password")
                || connection.eq_ignore_ascii_case("pwd");
            if may_be_secret && !Path::new(file).exists() {
                // If the file was left out, what stands in its place may be a password.
                let message = "--lookup must end with `=` and a file or folder that exists";
                return Err(Error::new(ErrorKind::Usage, message));
            }
            builder = builder.lookup(connection, LookupFile::open(file)?);
        }
        self.clock.iter().try_fold(builder, |builder, now| builder.fixed_clock(now))
    }

    /// Leaves out the parameters that only `other` declares.
    fn transform(&self, map: &Map, other: Option<&Map>) -> Result<Transform> {
        let declares = |map: &Map, name: &str| map.parameters().any(|known| known == name);
        let mut transform = map.transform().on_message(|message| {
            progress::aside(|| _ = io::stderr().write_all(format!("{message}\n").as_bytes()));
        });
        for (name, value) in &self.param {
            if declares(map, name) || !other.is_some_and(|other| declares(other, name)) {
                transform = transform.param(name, value.as_str())?;
            }
        }
        if let Some(bytes) = self.transform_threshold {
            transform = transform.threshold(bytes as u64);
        }
        Ok(match self.plan {
            None => transform,
            Some(Plan::Records) => transform.plan(MapPlan::Records),
            Some(Plan::Tree) => transform.plan(MapPlan::Tree),
            Some(Plan::Whole) => transform.plan(MapPlan::Whole),
        })
    }

    fn explain(&self, report: &Report) {
        if self.explain {
            report.map.iter().for_each(say);
            report.batch_map.iter().for_each(|map| say(format_args!("for the batches, {map}")));
        }
    }
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    // A name may start with its namespace in braces, and a URI may hold `=`.
    let start = if text.starts_with('{') { text.find('}').unwrap_or(0) } else { 0 };
    match text[start..].find('=').map(|at| text.split_at(start + at)) {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value[1..].to_owned())),
        _ => Err("write a name, `=` and a value, such as currency=EUR"),
    }
}
