//! Arguments to library calls, and results to messages and an exit status. No logic.

mod arguments;
mod extract;
mod inputs;
mod syntax;

use std::io::{self, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command, Envelope, Global, Records};
use clap::Parser;
use extract::Extract;
use xsluice::{Error, Job, Packing, Report, Result, Router, RouterBuilder};

const INPUT_AT_FAULT: u8 = 1;
const USAGE_OR_IO: u8 = 2;
const SET_ASIDE: u8 = 3;

pub fn main() -> ExitCode {
    let Arguments { command, global, syntax } = Arguments::parse();
    #[cfg(unix)]
    survive_file_size_limit();
    let writes_no_file = command.writes_no_file();
    ExitCode::from(match syntax.builder().and_then(|builder| run(command, builder, &global)) {
        Ok(status) => status,
        // The reader has had enough. That is a failure only if files were lost by stopping.
        Err(error)
            if writes_no_file
                && error
                    .io_error()
                    .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => complain(&error),
    })
}

/// Makes a write past `ulimit -f` fail like any other, instead of killing us with files staged.
#[cfg(unix)]
#[allow(unsafe_code)]
fn survive_file_size_limit() {
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn say(message: impl std::fmt::Display) {
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

fn complain(error: &Error) -> u8 {
    say(format_args!("{}{error}", if error.place().is_some() { "" } else { "xsluice: " }));
    if error.blames_input() { INPUT_AT_FAULT } else { USAGE_OR_IO }
}

fn run(command: Command, builder: RouterBuilder, global: &Global) -> Result<u8> {
    let report = match command {
        Command::Check { inputs } => return check(inputs.job(&builder.build()?, global)),
        Command::Extract(extract) => extract.run(builder, global)?,
        Command::Route { records, to, otherwise, drop_unmatched, bare, envelope } => {
            let builder =
                to.chunks_exact(2).fold(builder, |builder, to| builder.route(&to[0], &to[1]));
            let builder = otherwise.into_iter().fold(builder, RouterBuilder::otherwise);
            let builder = if drop_unmatched { builder.drop_unmatched() } else { builder };
            records.job(&records.router(builder)?, global).route(envelope.packing(bare))?
        }
        Command::Split { records, output, envelope } => {
            let packing = envelope.packing(envelope.batch.is_none());
            records.job(&records.router(builder.otherwise(output))?, global).route(packing)?
        }
    };
    report.notice.iter().for_each(|notice| say(format_args!("xsluice: {notice}")));
    say(&report);
    Ok(if report.rejected_records + report.rejected_inputs > 0 { SET_ASIDE } else { 0 })
}

fn check(job: Job<'_>) -> Result<u8> {
    let Report { inputs, failures, .. } = job.check()?;
    let status = failures.iter().map(complain).max().unwrap_or(0);
    match (inputs, failures.len() as u64) {
        (1, 0) => say("1 file is well-formed"),
        (1, _) => {}
        (_, 0) => say(format_args!("{inputs} files are well-formed")),
        (_, failed) => say(format_args!("{failed} of {inputs} files failed")),
    }
    Ok(status)
}

impl Command {
    fn writes_no_file(&self) -> bool {
        let is_stream = |path: &String| {
            path == "-" || std::fs::metadata(path).is_ok_and(|about| !about.is_file())
        };
        let (records, destinations): (_, Vec<_>) = match self {
            Self::Check { .. } => return true,
            Self::Extract(Extract { records, output, .. }) => (records, output.iter().collect()),
            Self::Route { records, to, otherwise, .. } => {
                (records, to.iter().step_by(2).chain(otherwise).collect())
            }
            Self::Split { records, output, .. } => (records, vec![output]),
        };
        records.reject.is_none() && destinations.into_iter().all(is_stream)
    }
}

impl Records {
    fn router(&self, builder: RouterBuilder) -> Result<Router> {
        let builder = self.records.iter().fold(builder, RouterBuilder::records);
        let builder =
            self.field.iter().fold(builder, |builder, (name, path)| builder.field(name, path));
        let builder =
            self.ns.iter().fold(builder, |builder, (prefix, uri)| builder.namespace(prefix, uri));
        self.filter.iter().fold(builder, RouterBuilder::filter).build()
    }

    fn job<'a>(&self, router: &'a Router, global: &Global) -> Job<'a> {
        self.reject.iter().fold(self.inputs.job(router, global).force(self.force), Job::reject)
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
