//! Arguments to library calls, and results to messages and an exit status. No logic.

mod arguments;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Command, Envelope, Global, Inputs, Records, TableFormat};
use clap::Parser;
use xsluice::scan::Backend;
use xsluice::{Error, Format, Input, Job, Limits, Packing, Report, Result, Router, RouterBuilder};

const INPUT_AT_FAULT: u8 = 1;
const USAGE_OR_IO: u8 = 2;
const SET_ASIDE: u8 = 3;

pub fn main() -> ExitCode {
    let Arguments { command, global } = Arguments::parse();
    #[cfg(unix)]
    survive_file_size_limit();
    let writes_no_file = command.writes_no_file();
    ExitCode::from(match run(command, &global) {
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

fn run(command: Command, global: &Global) -> Result<u8> {
    let builder = Router::builder().limits(global.limits()).backend(backend()?);
    let report = match command {
        Command::Check { inputs } => return check(inputs.job(&builder.build()?, global)),
        Command::Extract { records, format, output, raw_cells } => {
            let output = output.as_deref().unwrap_or("-");
            let is_named_csv = Path::new(output)
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
            let format = match format.map_or(is_named_csv, |format| format == TableFormat::Csv) {
                true if raw_cells => Format::RawCsv,
                true => Format::Csv,
                false => Format::JsonLines,
            };
            records.job(&records.router(builder)?, global).extract(format, output)?
        }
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

/// `XSLUICE_BACKEND` forces a vector back end, for measuring.
fn backend() -> Result<Backend> {
    let Some(name) = std::env::var_os("XSLUICE_BACKEND") else { return Ok(Backend::default()) };
    Backend::available().find(|backend| name == backend.name()).ok_or_else(|| {
        let known: Vec<_> = Backend::available().map(Backend::name).collect();
        io::Error::other(format!(
            "XSLUICE_BACKEND must be one of {} on this machine",
            known.join(", ")
        ))
        .into()
    })
}

impl Command {
    fn writes_no_file(&self) -> bool {
        let is_stream = |path: &String| {
            path == "-" || std::fs::metadata(path).is_ok_and(|about| !about.is_file())
        };
        let (records, destinations): (_, Vec<_>) = match self {
            Self::Check { .. } => return true,
            Self::Extract { records, output, .. } => (records, output.iter().collect()),
            Self::Route { records, to, otherwise, .. } => {
                (records, to.iter().step_by(2).chain(otherwise).collect())
            }
            Self::Split { records, output, .. } => (records, vec![output]),
        };
        records.reject.is_none() && destinations.into_iter().all(is_stream)
    }
}

impl Global {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.depth = self.max_depth.unwrap_or(limits.depth);
        limits.name = self.max_name.unwrap_or(limits.name);
        limits.tag = self.max_tag.unwrap_or(limits.tag);
        limits.value = self.max_value.unwrap_or(limits.value);
        limits
    }
}

impl Inputs {
    fn job<'a>(&self, router: &'a Router, global: &Global) -> Job<'a> {
        let job = router
            .job(self.files.iter().map(|path| input(path)))
            .threads(global.threads.map_or(0, usize::from));
        global.temp_dir.iter().fold(job, Job::temp_dir)
    }
}

#[allow(unsafe_code)]
fn input<'a>(path: &Path) -> Input<'a> {
    if path != Path::new("-") {
        // SAFETY: as with any command, it is for the user to leave an input alone while it is read.
        return unsafe { Input::mapped_file(path) };
    }
    // A larger pipe means fewer turns between writer and reader. Anything but a pipe refuses.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(rustix::stdio::stdin(), 1 << 20);
    Input::reader("-", io::stdin())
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
