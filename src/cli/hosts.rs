//! The `hosts` and `migrate` commands.

use std::path::PathBuf;

use clap::Args;
use xsluice::Result;
use xsluice::host::{Operator, RunningHost};

use super::operations::{Layout, list};
use super::{SET_ASIDE, say};

#[derive(Args)]
pub struct Hosts {
    /// The application
    #[arg(value_name = "APP.toml")]
    application: PathBuf,
    /// How to print them
    #[arg(long, default_value = "text")]
    format: Layout,
}

impl Hosts {
    pub fn run(self) -> Result<u8> {
        let hosts = Operator::open(&self.application)?.hosts()?;
        list("host", |print| hosts.iter().try_for_each(|host| print(self.line(host))))?;
        Ok(if hosts.iter().any(|host| host.differs) { SET_ASIDE } else { 0 })
    }

    fn line(&self, host: &RunningHost) -> String {
        let RunningHost { name, machine, pid, digest, differs, owns, .. } = host;
        let started = format!("{:.0}", jiff::Timestamp::try_from(host.started).unwrap_or_default());
        if self.format == Layout::Jsonl {
            return serde_json::json!({ "name": name, "machine": machine, "pid": pid, "started": started, "digest": digest, "differs": differs, "owns": owns }).to_string();
        }
        let mut line =
            format!("{}  {machine}:{pid}  since {started}", name.as_deref().unwrap_or("(all)"));
        if *differs {
            line += &format!("\n  its application differs from {}", self.application.display());
        }
        if !owns.is_empty() {
            line += &format!("\n  owns {}", owns.join(", "));
        }
        line
    }
}

#[derive(Args)]
pub struct Migrate {
    /// The application, whose `store` is in PostgreSQL
    #[arg(value_name = "APP.toml")]
    application: PathBuf,
    /// The embedded store
    #[arg(long, value_name = "FOLDER")]
    from: PathBuf,
}

impl Migrate {
    pub fn run(self) -> Result<()> {
        let mut operator = Operator::open(&self.application)?;
        let from = self.from.display();
        if !operator.migrate_from(&self.from)? {
            say(format_args!("{from} has been moved already"));
            return Ok(());
        }
        let backlogs = operator.ports()?.into_iter().map(|port| port.backlog);
        let (waiting, suspended) = backlogs.fold((0, 0), |(waiting, suspended), own| {
            (waiting + own.waiting + own.retrying, suspended + own.suspended)
        });
        say(format_args!(
            "{from} is moved, with {waiting} waiting and {suspended} suspended, and can be deleted"
        ));
        Ok(())
    }
}
