//! The `run` command.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc;

use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use xsluice::host::{Application, Host, Loader, Summary};
use xsluice::{Error, ErrorKind, Result};

use super::arguments::Global;
use super::syntax::Syntax;
use super::{SET_ASIDE, USAGE_OR_IO, say};

#[derive(Args)]
pub struct Run {
    /// The application
    #[arg(value_name = "APP.toml")]
    application: PathBuf,
    /// Take what is there, deliver what is due, and exit
    #[arg(long)]
    once: bool,
    /// Load and compile everything, but connect to nothing and create nothing
    #[arg(long, conflicts_with = "once")]
    pub check: bool,
    /// Run only the ports and processes whose `host` is NAME. Those without one are `default`'s
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// The least important events to log
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LogLevel,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogLevel {
    Off,
    Error,
    Warn,
    Info,
    Debug,
}

/// What a signal asks for.
#[derive(PartialEq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub enum Request {
    Reload,
    Stop,
}

impl Run {
    pub fn run(self, global: &Global, syntax: &Syntax) -> Result<u8> {
        if syntax.dtd.is_some() || syntax.concatenated || global.temp_dir.is_some() {
            let message = "`run` takes no --dtd, --concatenated or --temp-dir";
            let help = "`dtd` and `concatenated` are keys of a receive port, and temporary files are in the store";
            return Err(Error::new(ErrorKind::Usage, message).with_help(help));
        }
        self.start_log();
        let threads = global.threads.map_or(0, usize::from);
        let loader = Application::loader().threads(threads).limits(syntax.limits());
        let loader = self.host.iter().fold(loader, |loader, name| loader.host(name));
        if self.check {
            loader.file(&self.application)?;
            say(format_args!("{} is ready to run", self.application.display()));
            return Ok(0);
        }
        // Before the store is opened, so that a signal during recovery waits for its turn.
        let (ask, requests) = mpsc::channel();
        let hear = move |request| {
            if request == Request::Stop {
                tracing::info!("finishing what is in hand; a second signal ends at once");
            }
            _ = ask.send(request);
        };
        #[cfg(unix)]
        super::signals::relay(hear)?;
        #[cfg(not(unix))]
        let _unheard = hear;
        allow_many_files();

        let mut host = Host::open(loader.file(&self.application)?)?;
        if self.once {
            let interrupt = host.interrupter();
            let heed = move || requests.iter().find(|it| *it == Request::Stop).map(|_| interrupt());
            std::thread::Builder::new().spawn(heed)?;
            return host.run_once().map(|summary| self.close(&summary));
        }
        host.start()?;
        tracing::info!(application = %self.application.display(), "started");
        while requests.recv() == Ok(Request::Reload) {
            self.reload(&loader, &mut host);
        }
        let Summary { received, delivered, suspended, .. } = host.stop();
        tracing::info!(received, delivered, suspended, "stopped");
        Ok(0)
    }

    fn reload(&self, loader: &Loader, host: &mut Host) {
        match loader.file(&self.application).and_then(|application| host.reload(application)) {
            Ok(()) => tracing::info!(application = %self.application.display(), "reloaded"),
            Err(error) => {
                let place =
                    error.place().map(|at| format!("{}:{}:{}", at.name, at.line, at.column));
                let (cause, help) = (error.message(), error.help());
                tracing::error!(place, cause, help, "not reloaded; the old application goes on");
            }
        }
    }

    /// Prints the closing line, and gives the exit status.
    fn close(&self, summary: &Summary) -> u8 {
        let Summary { received, delivered, suspended, waiting_retry, waiting, instances, .. } =
            *summary;
        let unreachable = summary.unreachable.len() as u64;
        match self.log_format {
            // A line that is not JSON would trip whatever reads the log.
            LogFormat::Json => {
                tracing::info!(
                    received,
                    delivered,
                    suspended,
                    waiting_retry,
                    waiting,
                    instances,
                    unreachable,
                    interrupted = summary.is_interrupted,
                    "done"
                );
            }
            LogFormat::Text => {
                summary.unreachable.iter().for_each(|error| say(format_args!("xsluice: {error}")));
                let others = [
                    (suspended, "suspended"),
                    (waiting_retry, "to retry"),
                    (waiting, "waiting"),
                    (instances, if instances == 1 { "instance open" } else { "instances open" }),
                ];
                let others = others.iter().filter(|(count, _)| *count > 0);
                let others: String =
                    others.map(|(count, what)| format!(", {count} {what}")).collect();
                let end = if summary.is_interrupted {
                    "; a signal stopped the run, and work may be left"
                } else {
                    ""
                };
                say(format_args!("{received} received, {delivered} delivered{others}{end}"));
            }
        }
        match (unreachable, suspended + waiting_retry) {
            _ if summary.is_interrupted => USAGE_OR_IO,
            (0, 0) => 0,
            (0, _) => SET_ASIDE,
            _ => USAGE_OR_IO,
        }
    }

    fn start_log(&self) {
        let level = match self.log_level {
            LogLevel::Off => LevelFilter::OFF,
            LogLevel::Error => LevelFilter::ERROR,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Debug => LevelFilter::DEBUG,
        };
        // To report that standard error is closed would panic.
        let log = tracing_subscriber::fmt().log_internal_errors(false).with_writer(io::stderr);
        let log = log.with_max_level(level).with_target(false);
        // A client library would say at every attempt what its port says once.
        let own = Targets::new().with_target("xsluice", level);
        match self.log_format {
            LogFormat::Text => log.finish().with(own).init(),
            LogFormat::Json => log.json().flatten_event(true).finish().with(own).init(),
        }
    }
}

/// The usual soft limit, 1,024, is there for `select`, and is few for a server's connections.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let limit = getrlimit(Resource::Nofile);
        // macOS refuses more than its `OPEN_MAX`, whatever the hard limit says.
        let more = [limit.maximum, Some(10_240)].into_iter();
        let mut more =
            more.filter(|own| limit.current.is_some_and(|now| own.is_none_or(|own| own > now)));
        more.any(|current| setrlimit(Resource::Nofile, Rlimit { current, ..limit }).is_ok());
    }
}
