//! The `import` command.

use std::path::PathBuf;

use clap::Args;
use xsluice::Result;
use xsluice::import::Import;

use super::{SET_ASIDE, say};

#[derive(Args)]
pub struct ImportCommand {
    /// The binding file that BizTalk exported
    #[arg(value_name = "BINDINGS.xml")]
    bindings: PathBuf,
    /// The solution's folder, in which schemas, maps and pipelines are found by their .NET names
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// The application to write
    #[arg(short, long, value_name = "APP.toml")]
    output: PathBuf,
    /// Replace the application if it exists
    #[arg(long)]
    force: bool,
}

impl ImportCommand {
    pub fn run(self) -> Result<u8> {
        let import = Import::new(self.bindings).force(self.force);
        let report = self.project.into_iter().fold(import, Import::project).write(self.output)?;
        say(&report);
        Ok(if report.needs_a_person() { SET_ASIDE } else { 0 })
    }
}
