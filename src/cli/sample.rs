//! The `sample` command.

use std::path::PathBuf;

use clap::Args;
use xsluice::{Result, Schema};

#[derive(Args)]
pub struct SampleCommand {
    /// The schema, and then any that it needs, such as those of an envelope's documents
    #[arg(value_name = "X.xsd", required = true)]
    schemas: Vec<PathBuf>,
    /// The root element [default: the root_reference, or the first that no other refers to]
    #[arg(long, value_name = "NAME")]
    root: Option<String>,
    /// Another number gives another instance
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Repeat the outermost repeating element up to this size, such as 200MB
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| parse_size::parse_size(text))]
    size: Option<u64>,
    /// The file to write; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: String,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl SampleCommand {
    pub fn run(self) -> Result<()> {
        let schema = Schema::from_files(&self.schemas)?;
        let sample = schema.sample().seed(self.seed).size(self.size.unwrap_or(0)).force(self.force);
        self.root
            .into_iter()
            .fold(sample, |sample, root| sample.root(root))
            .write_file(&self.output)
    }
}
