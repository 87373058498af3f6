//! The command line, as clap reads it.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{ArgMatches, Args, CommandFactory, Parser, Subcommand};

use super::check::Check;
use super::examples;
use super::extract::Extract;
use super::flat::FlatCommand;
use super::inputs::Inputs;
use super::map::{MapCommand, Maps};
use super::sample::SampleCommand;
use super::syntax::Syntax;

/// Check, split, extract, route and map XML of any size
#[derive(Parser)]
#[command(version, after_help = examples::OVERVIEW)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
    #[command(flatten)]
    pub syntax: Syntax,
}

impl Arguments {
    /// `None` for a mistake or a call for help, which need the whole definition.
    pub fn matches() -> Option<ArgMatches> {
        let whole = Self::command();
        // Alone, since clap would copy the global options into every other command too.
        let alone = |own: &clap::Command| {
            clap::Command::new("xsluice").args(whole.get_arguments()).subcommand(own.clone())
        };
        let named = std::env::args_os().nth(1).and_then(|name| whole.find_subcommand(name));
        named.map(alone).unwrap_or(whole).try_get_matches().ok()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub struct Global {
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZero<usize>>,
    /// Where maps spill, and where large records from a pipe wait [default: the system's]
    #[arg(long, global = true, value_name = "DIR")]
    pub temp_dir: Option<PathBuf>,
}

// Defining every command's options would take longer than a small job does.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show the paths and likely records of files, and an extract command for them
    #[command(after_help = examples::INSPECT)]
    Inspect {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        xsd: super::inspect::Xsd,
    },
    /// Check that files are well-formed, and valid against schemas
    #[command(after_help = examples::CHECK)]
    Check(Check),
    /// Write fields of each record as a table
    #[command(after_help = examples::EXTRACT)]
    Extract(Extract),
    /// Send each record to every destination whose filter it matches
    #[command(after_help = examples::ROUTE)]
    Route {
        #[command(flatten)]
        records: Records,
        /// A destination and its filter. DEST may hold {field}, {n}, {file} and %Macros%
        #[arg(long, num_args = 2, value_names = ["DEST", "FILTER"])]
        to: Vec<String>,
        /// The destination of records that match no filter
        #[arg(long = "else", value_name = "DEST")]
        otherwise: Option<String>,
        /// Leave out records that match no filter
        #[arg(long, conflicts_with = "otherwise")]
        drop_unmatched: bool,
        /// Write each record as a document of its own
        #[arg(long, conflicts_with = "batch")]
        bare: bool,
        #[command(flatten)]
        envelope: Envelope,
        #[command(flatten)]
        maps: Maps,
    },
    /// Write each record, or each batch of records, to a file of its own
    #[command(after_help = examples::SPLIT)]
    Split {
        #[command(flatten)]
        records: Records,
        /// The files' name. It may hold {field}, {n}, {file} and %Macros%
        #[arg(short, long, value_name = "DEST")]
        output: String,
        #[command(flatten)]
        envelope: Envelope,
        #[command(flatten)]
        maps: Maps,
    },
    /// Run an XSLT 1.0 stylesheet on files, or on each of their records
    #[command(after_help = examples::MAP)]
    Map(MapCommand),
    /// Convert delimited and positional files, by BizTalk's flat-file schemas
    #[command(subcommand)]
    Flat(FlatCommand),
    /// Write a valid instance of an XML Schema
    #[command(after_help = examples::SAMPLE)]
    Sample(SampleCommand),
    /// Run an application's ports: receive, store, route and deliver
    #[cfg(feature = "service")]
    #[command(after_help = examples::RUN)]
    Run(super::run::Run),
    /// Write an application from a BizTalk binding file
    #[cfg(feature = "service")]
    #[command(after_help = examples::IMPORT)]
    Import(super::import::ImportCommand),
    /// List, show and save the messages in an application's store
    #[cfg(feature = "service")]
    #[command(after_help = examples::MESSAGES)]
    Messages(super::messages::Messages),
    /// Let suspended messages go on
    #[cfg(feature = "service")]
    #[command(after_help = examples::RESUME)]
    Resume(super::operations::Resume),
    /// Remove messages from the store for good
    #[cfg(feature = "service")]
    #[command(after_help = examples::TERMINATE)]
    Terminate(super::operations::Targets),
    /// List an application's ports, or start, stop, enlist and unenlist them
    #[cfg(feature = "service")]
    #[command(after_help = examples::PORTS)]
    Ports(super::operations::Ports),

    /// List the hosts that are running on an application's shared store
    #[cfg(feature = "service")]
    #[command(after_help = examples::HOSTS)]
    Hosts(super::hosts::Hosts),

    /// Move an embedded store into an application's shared one
    #[cfg(feature = "service")]
    #[command(after_help = examples::MIGRATE)]
    Migrate(super::hosts::Migrate),

    /// List the instances of an application's processes, and its open aggregates
    #[cfg(feature = "service")]
    #[command(after_help = examples::INSTANCES)]
    Instances(super::instances::Instances),

    /// Show where messages went, and when
    #[cfg(feature = "service")]
    #[command(after_help = examples::TRACK)]
    Track(super::track::Track),

    /// Print a script that completes commands and options in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = examples::MAN)]
    Man,
}

#[derive(Args)]
pub struct Records {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The XPath of the records [default: the root element]
    #[arg(long, value_name = "PATH")]
    pub records: Option<String>,
    /// Schemas, whose BizTalk annotations give message types, envelopes, promoted properties and flat files
    #[arg(long, value_name = "FILE|FOLDER")]
    pub schema: Vec<PathBuf>,
    /// The schema of a flat file's header, whose promoted values every record gets
    #[arg(long, value_name = "XSD", requires = "schema")]
    pub header: Option<PathBuf>,
    /// The schema of a flat file's trailer
    #[arg(long, value_name = "XSD", requires = "schema")]
    pub trailer: Option<PathBuf>,
    /// Validate against the schemas too. An invalid record is an error, or goes to --reject
    #[arg(long, requires = "schema")]
    pub validate: bool,
    /// A property of each record, by an XPath relative to it
    #[arg(long, value_name = "NAME=PATH", value_parser = field)]
    pub field: Vec<(String, String)>,
    /// Keep only the records that match
    #[arg(long = "where", value_name = "FILTER", allow_hyphen_values = true)]
    pub filter: Vec<String>,
    /// Fix what a prefix means in paths; =URI fixes unprefixed names, and = gives strict XPath
    #[arg(long, value_name = "PREFIX=URI", value_parser = namespace)]
    pub ns: Vec<(String, String)>,
    /// Set bad records and lines, and malformed files among several, aside here and go on
    #[arg(long, value_name = "DIR", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub reject: Option<String>,
    /// Also set aside records that are not well-formed, and read a truncated file as far as it goes
    #[arg(long, requires = "reject")]
    pub salvage: bool,
    /// Replace files that exist, and remove the older file of a destination that gets no record
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Envelope {
    /// Put at most N records in a file, inside their envelope
    #[arg(long, value_name = "N")]
    pub batch: Option<NonZero<u64>>,
    /// Do not copy the headers that precede the records
    #[arg(long)]
    pub no_header: bool,
}

pub fn field(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, path)) if !name.trim().is_empty() && !name.contains('[') => {
            Ok((name.trim().to_owned(), path.to_owned()))
        }
        _ => Err("write a name, `=` and a path, such as total=Total or id=@id"),
    }
}

fn namespace(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((prefix, uri)) if !prefix.contains([':', '/']) => {
            Ok((prefix.to_owned(), uri.to_owned()))
        }
        _ => Err("write a prefix, `=` and a URI, such as p=urn:example:orders"),
    }
}
