//! Arguments to library calls, and results to messages and an exit status. No logic.

mod arguments;
mod check;
mod examples;
mod extract;
mod flat;
#[cfg(feature = "service")]
mod hosts;
#[cfg(feature = "service")]
mod import;
mod inputs;
mod inspect;
#[cfg(feature = "service")]
mod instances;
mod manual;
mod map;
#[cfg(feature = "service")]
mod messages;
#[cfg(feature = "service")]
mod operations;
mod progress;
#[cfg(feature = "service")]
mod run;
mod sample;
#[cfg(unix)]
mod signals;
mod syntax;
#[cfg(feature = "service")]
mod track;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command, Envelope, Global, Records};
use clap::{ArgMatches, FromArgMatches};
use extract::Extract;
use flat::FlatCommand;
use xsluice::component::ReceivePipeline;
use xsluice::{Error, Job, Packing, Result, RouterBuilder, Schema};

const INPUT_AT_FAULT: u8 = 1;
const USAGE_OR_IO: u8 = 2;
const SET_ASIDE: u8 = 3;

pub fn main() -> ExitCode {
    let matches = Arguments::matches().unwrap_or_else(|| manual::for_help().get_matches());
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let writes_no_file = arguments.command.writes_no_file();
    #[cfg(unix)]
    if !arguments.command.hears_signals()
        && let Err(error) = signals::watch()
    {
        return complain(&error.into()).into();
    }
    if !arguments.command.prints_records_on_screen() {
        progress::enable();
    }
    let outcome = run(arguments, &matches);
    make_way();
    ExitCode::from(match outcome {
        Ok(status) => status,
        // The reader has had enough. That is a failure only if files were lost by stopping.
        Err(error) if writes_no_file && is_broken_pipe(&error) => 0,
        Err(error) => complain(&error),
    })
}

/// Comes before any last words: the bar goes, and a signal that has come ends the process.
fn make_way() {
    #[cfg(unix)]
    signals::yield_to_any();
    progress::clear();
}

fn print(bytes: &[u8]) -> Result<()> {
    make_way();
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush()).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write standard output: {error}")).into()
    })
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn say(message: impl std::fmt::Display) {
    make_way();
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

fn complain(error: &Error) -> u8 {
    say(format_args!("{}{error}", if error.place().is_some() { "" } else { "xsluice: " }));
    status_of(error)
}

fn status_of(error: &Error) -> u8 {
    if error.blames_input() { INPUT_AT_FAULT } else { USAGE_OR_IO }
}

fn is_broken_pipe(error: &Error) -> bool {
    error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn run(Arguments { command, global, syntax }: Arguments, matches: &ArgMatches) -> Result<u8> {
    let (builder, global) = (syntax.builder()?, &global);
    let report = match command {
        Command::Completions { shell } => return print(&manual::completions(shell)).map(|()| 0),
        Command::Man => return print(&manual::page()?).map(|()| 0),
        Command::Inspect { inputs, xsd } => {
            return inspect::run(inputs.job(&builder.build()?.into(), global)?, &xsd, matches);
        }
        Command::Check(check) => return check.run(builder, global),
        #[cfg(feature = "service")]
        Command::Run(command) => return command.run(global, &syntax),
        #[cfg(feature = "service")]
        Command::Import(command) => return command.run(),
        #[cfg(feature = "service")]
        Command::Messages(command) => return command.run().map(|()| 0),
        #[cfg(feature = "service")]
        Command::Resume(command) => return command.run().map(|()| 0),
        #[cfg(feature = "service")]
        Command::Terminate(command) => return command.terminate().map(|()| 0),
        #[cfg(feature = "service")]
        Command::Ports(command) => return command.run().map(|()| 0),
        #[cfg(feature = "service")]
        Command::Hosts(command) => return command.run(),
        #[cfg(feature = "service")]
        Command::Migrate(command) => return command.run().map(|()| 0),
        #[cfg(feature = "service")]
        Command::Instances(command) => return command.run().map(|()| 0),
        #[cfg(feature = "service")]
        Command::Track(command) => return command.run().map(|()| 0),

        Command::Sample(command) => return command.run().map(|()| 0),
        Command::Extract(extract) => extract.run(builder, global)?,
        Command::Route { records, to, otherwise, drop_unmatched, bare, envelope, maps } => {
            let builder =
                to.chunks_exact(2).fold(builder, |builder, to| builder.route(&to[0], &to[1]));
            let builder = otherwise.into_iter().fold(builder, RouterBuilder::otherwise);
            let builder = if drop_unmatched { builder.drop_unmatched() } else { builder };
            let pipeline = records.pipeline(builder)?;
            maps.route(records.job(&pipeline, global)?, envelope.packing(bare), syntax.limits())?
        }
        Command::Split { records, output, envelope, maps } => {
            let packing = envelope.packing(envelope.batch.is_none());
            let pipeline = records.pipeline(builder.otherwise(output))?;
            maps.route(records.job(&pipeline, global)?, packing, syntax.limits())?
        }
        Command::Map(command) if command.emit_xslt => {
            return print(command.xslt(syntax.limits())?.as_bytes()).map(|()| 0);
        }
        Command::Map(command) => command.run(builder, global, syntax.limits())?,
        Command::Flat(FlatCommand::Parse(parse)) => parse.run(builder, global)?,
        Command::Flat(FlatCommand::Write(write)) => write.run(builder, global)?,
        Command::Flat(FlatCommand::Infer(infer)) => return infer.run(global).map(|()| 0),
    };
    report.notice.iter().for_each(|notice| say(format_args!("xsluice: {notice}")));
    say(&report);
    Ok(
        if report.rejected_records + report.rejected_lines + report.rejected_inputs + report.damaged
            > 0
        {
            SET_ASIDE
        } else {
            0
        },
    )
}

impl Command {
    /// Whether it sets records aside, and where it sends the others, if it reads any.
    fn destinations(&self) -> Option<(bool, Vec<&str>)> {
        let (records, destinations): (_, Vec<&str>) = match self {
            Self::Inspect { .. }
            | Self::Check(_)
            | Self::Sample(_)
            | Self::Flat(FlatCommand::Infer(_))
            | Self::Completions { .. }
            | Self::Man => {
                return None;
            }
            #[cfg(feature = "service")]
            Self::Run(_)
            | Self::Import(_)
            | Self::Messages(_)
            | Self::Resume(_)
            | Self::Terminate(_)
            | Self::Instances(_)
            | Self::Track(_)
            | Self::Hosts(_)
            | Self::Migrate(_)
            | Self::Ports(_) => return None,
            Self::Extract(Extract { records, output, .. }) => {
                (records, vec![output.as_deref().unwrap_or("-")])
            }
            Self::Route { records, to, otherwise, .. } => {
                (records, to.iter().step_by(2).chain(otherwise).map(String::as_str).collect())
            }
            Self::Split { records, output, .. } => (records, vec![output]),
            Self::Map(command) => (&command.records, vec![&command.output]),
            Self::Flat(FlatCommand::Parse(parse)) => (&parse.records, vec![&parse.output]),
            Self::Flat(FlatCommand::Write(write)) => return Some((false, vec![&write.output])),
        };
        Some((records.reject.is_some(), destinations))
    }

    /// Whether it deals with signals itself, and must not be ended by the first.
    #[cfg(unix)]
    fn hears_signals(&self) -> bool {
        match self {
            #[cfg(feature = "service")]
            Self::Run(command) => !command.check,
            _ => false,
        }
    }

    fn writes_no_file(&self) -> bool {
        self.destinations().is_none_or(|(rejects, destinations)| {
            !rejects && destinations.into_iter().all(is_stream)
        })
    }

    /// A bar would be drawn among them.
    fn prints_records_on_screen(&self) -> bool {
        io::stdout().is_terminal()
            && self.destinations().is_some_and(|(_, all)| all.into_iter().any(is_stream))
    }
}

fn is_stream(path: &str) -> bool {
    path == "-" || std::fs::metadata(path).is_ok_and(|about| !about.is_file())
}

impl Records {
    fn pipeline(&self, builder: RouterBuilder) -> Result<ReceivePipeline> {
        let builder = match &self.schema[..] {
            [] => builder,
            paths => self.describe(builder, Schema::from_files(paths)?)?,
        };
        let builder = self.records.iter().fold(builder, RouterBuilder::records);
        let builder =
            self.field.iter().fold(builder, |builder, (name, path)| builder.field(name, path));
        let builder =
            self.ns.iter().fold(builder, |builder, (prefix, uri)| builder.namespace(prefix, uri));
        self.filter.iter().fold(builder, RouterBuilder::filter).build().map(ReceivePipeline::from)
    }

    fn describe(&self, mut builder: RouterBuilder, schema: Schema) -> Result<RouterBuilder> {
        if self.header.is_some() || self.trailer.is_some() {
            builder = builder.flat_file(flat::format(&schema, &self.header, &self.trailer)?);
        }
        Ok(if self.validate { builder.validate(schema.clone()) } else { builder }.schema(schema))
    }

    fn job<'a>(&self, pipeline: &'a ReceivePipeline, global: &Global) -> Result<Job<'a>> {
        let job = self.inputs.job(pipeline, global)?.force(self.force).salvage(self.salvage);
        Ok(self.reject.iter().fold(job, Job::reject))
    }
}

impl Envelope {
    fn packing(&self, is_bare: bool) -> Packing {
        if is_bare {
            Packing::Bare
        } else {
            Packing::Enveloped { batch: self.batch, headers: !self.no_header }
        }
    }
}
