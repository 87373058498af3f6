//! `xsluice check`

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use xsluice::{Error, Report, Result, RouterBuilder, Schema};

use super::arguments::Global;
use super::inputs::Inputs;
use super::{complain, print, say, status_of};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    inputs: Inputs,
    /// Validate against these schemas
    #[arg(long, value_name = "FILE|FOLDER")]
    schema: Vec<PathBuf>,
    /// Give up on a file that breaks its schema more often than this
    #[arg(long, value_name = "N", default_value = "100")]
    max_errors: NonZero<usize>,
    /// How errors are written
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For people, on standard error
    Text,
    /// A JSON object for each, on standard output
    Jsonl,
}

impl Check {
    pub fn run(self, builder: RouterBuilder, global: &Global) -> Result<u8> {
        let (router, verdict) = match &self.schema[..] {
            [] => (builder.build()?, "well-formed"),
            paths => (builder.validate(Schema::from_files(paths)?).build()?, "valid"),
        };
        let pipeline = router.into();
        let report = self.inputs.job(&pipeline, global)?.max_errors(self.max_errors).check()?;
        let Report { inputs, failures, failed_inputs, abandoned_inputs, skipped_files, .. } =
            report;
        match self.format {
            Format::Text => failures.iter().for_each(|failure| _ = complain(failure)),
            // The verdict stands, whether or not the reader wants all of the reasons.
            Format::Jsonl => {
                match print(failures.iter().map(line_of).collect::<String>().as_bytes()) {
                    Err(error) if !super::is_broken_pipe(&error) => return Err(error),
                    _ => {}
                }
            }
        }
        let mut remarks = match skipped_files {
            0 => String::new(),
            1 => "; 1 other file skipped".to_owned(),
            count => format!("; {count} other files skipped"),
        };
        if abandoned_inputs > 0 {
            remarks +=
                &format!("; there are more errors than --max-errors {} shows", self.max_errors);
        }
        match (inputs, failed_inputs, failures.len()) {
            (1, 0, _) => say(format_args!("1 file is {verdict}{remarks}")),
            (1, _, 1) if remarks.is_empty() => {}
            (1, _, 1) => say(format_args!("1 error{remarks}")),
            (1, _, errors) => say(format_args!("{errors} errors{remarks}")),
            (_, 0, _) => say(format_args!("{inputs} files are {verdict}{remarks}")),
            (_, failed, _) => say(format_args!("{failed} of {inputs} files failed{remarks}")),
        }
        Ok(failures.iter().map(status_of).max().unwrap_or(0))
    }
}

fn line_of(error: &Error) -> String {
    let (place, violation) = (error.place(), error.violation());
    let members: [(&str, Value); 8] = [
        ("file", json!(place.map(|place| &place.name))),
        ("line", json!(place.map(|place| place.line))),
        ("column", json!(place.map(|place| place.column))),
        ("path", json!(violation.map(|violation| &violation.path))),
        ("found", json!(violation.map(|violation| &violation.found))),
        ("expected", json!(violation.map(|violation| &violation.expected))),
        ("message", json!(error.message())),
        ("help", json!(error.help())),
    ];
    format!("{{{}}}\n", members.map(|(name, value)| format!("\"{name}\":{value}")).join(","))
}
