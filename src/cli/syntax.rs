//! How XML is scanned.

use std::io;
use std::path::PathBuf;

use clap::Args;
use xsluice::scan::Backend;
use xsluice::{Limits, Result, Router, RouterBuilder};

#[derive(Args)]
#[command(next_help_heading = "XML and its limits")]
pub struct Syntax {
    /// The external DTD subset, which declares entities. No file that a document names is opened
    #[arg(long, global = true, value_name = "FILE")]
    pub dtd: Option<PathBuf>,
    /// Read each input as documents that follow one another
    #[arg(long, global = true)]
    pub concatenated: bool,
    /// How many times the input its entities may expand to, once past 8 MiB [default: 100]
    #[arg(long, global = true, value_name = "N")]
    pub max_expansion: Option<u64>,
    /// Deepest nesting of elements [default: 4096]
    #[arg(long, global = true, value_name = "N")]
    pub max_depth: Option<usize>,
    /// Longest name [default: 64KiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub max_name: Option<usize>,
    /// Longest tag, with its attributes [default: 64MiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub max_tag: Option<usize>,
    /// Longest value of a field, or string in a map [default: 256MiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub max_value: Option<usize>,
    /// Most templates of a map that may be running at once [default: 100000]
    #[arg(long, global = true, value_name = "N")]
    pub max_recursion: Option<usize>,
}

impl Syntax {
    pub fn builder(&self) -> Result<RouterBuilder> {
        let builder = Router::builder().limits(self.limits()).backend(backend()?);
        let builder = if self.concatenated { builder.concatenated() } else { builder };
        let Some(path) = &self.dtd else { return Ok(builder) };
        let name = path.to_string_lossy();
        let unread =
            |error: io::Error| io::Error::new(error.kind(), format!("cannot read {name}: {error}"));
        builder.dtd(&name, &std::fs::read(path).map_err(unread)?)
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.expansion = self.max_expansion.unwrap_or(limits.expansion);
        limits.depth = self.max_depth.unwrap_or(limits.depth);
        limits.name = self.max_name.unwrap_or(limits.name);
        limits.tag = self.max_tag.unwrap_or(limits.tag);
        limits.value = self.max_value.unwrap_or(limits.value);
        limits.recursion = self.max_recursion.unwrap_or(limits.recursion);
        limits
    }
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

pub fn size(text: &str) -> Result<usize, parse_size::Error> {
    parse_size::parse_size(text).map(|size| usize::try_from(size).unwrap_or(usize::MAX))
}
