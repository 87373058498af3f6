//! The `inspect` command, and the `extract` command line that it prints.

use std::ffi::OsStr;
use std::fmt::Write;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory};
use xsluice::{Job, Result, Suggestion};

use super::arguments::Arguments;
use super::{complain, print, say};

#[derive(Args)]
pub struct Xsd {
    /// Write an XML Schema that the files are valid against
    #[arg(long)]
    xsd: bool,
    /// Write a schema for each namespace, into this folder or beside this .xsd file
    #[arg(short, long, value_name = "OUT", requires = "xsd")]
    output: Option<String>,
    /// Replace files that exist
    #[arg(long, requires = "output")]
    force: bool,
}

impl Xsd {
    fn write(&self, job: Job<'_>) -> Result<()> {
        let inferred = match self.output.as_deref().filter(|path| *path != "-") {
            Some(path) => {
                let inferred = job.force(self.force).infer_schema_to(path)?;
                let imported = match inferred.files.len() - 1 {
                    0 => String::new(),
                    count => format!(", and {count} more that it imports"),
                };
                say(format_args!("xsluice: wrote {}{imported}", inferred.files[0].0));
                inferred
            }
            None => {
                let inferred = job.infer_schema()?;
                print(inferred.files[0].1.as_bytes())?;
                inferred
            }
        };
        tell_of_skipped(inferred.skipped_files);
        if let Some(list) = first_few(&inferred.other_namespaces) {
            say(format_args!("xsluice: left to wildcards: {list}; -o DIR describes them too"));
        }
        if let Some(list) = first_few(&inferred.open_elements) {
            say(format_args!("xsluice: too varied to describe, and left to wildcards: {list}"));
        }
        Ok(())
    }
}

fn first_few(names: &[String]) -> Option<String> {
    let (shown, rest) = names.split_at(names.len().min(3));
    let list = shown.join(", ").replace(char::is_control, "\u{FFFD}");
    match rest.len() {
        0 => Some(list).filter(|_| !shown.is_empty()),
        more => Some(format!("{list} and {more} more")),
    }
}

fn tell_of_skipped(files: u64) {
    if files > 0 {
        say(format_args!("xsluice: other files skipped: {files}; --glob chooses which to read"));
    }
}

/// `matches` is the whole command line.
pub fn run(job: Job<'_>, xsd: &Xsd, matches: &ArgMatches) -> Result<u8> {
    if xsd.xsd {
        return xsd.write(job).map(|()| 0);
    }
    let inspection = job.inspect()?;
    tell_of_skipped(inspection.skipped_files);
    if let Some(table) = &inspection.suggestion {
        let mut text = inspection.to_string();
        // The command would fail as this one has.
        if inspection.failures.is_empty() {
            let more = match table.omitted {
                0 => String::new(),
                omitted => format!(" (the records have {omitted} more paths with values)"),
            };
            _ = writeln!(text, "\nTo make a table{more}\n{}", command_line(table, matches));
        }
        print(text.as_bytes())?;
    }
    Ok(inspection.failures.iter().map(complain).max().unwrap_or(0))
}

fn command_line(table: &Suggestion, matches: &ArgMatches) -> String {
    let mut words = vec!["xsluice extract".to_owned()];
    words.extend(given_words(matches));
    let mut add = |option, value: &str| words.push(format!("{option} {}", quoted(value.as_ref())));
    for (prefix, uri) in &table.namespaces {
        add("--ns", &format!("{prefix}={uri}"));
    }
    add("--records", &table.records);
    for field in &table.fields {
        add(
            if field.repeats { "--list" } else { "--field" },
            &format!("{}={}", field.name, field.path),
        );
    }
    words.join(" ")
}

/// The files and options that `inspect` was given. `extract` has them all.
fn given_words(matches: &ArgMatches) -> Vec<String> {
    let mut command = Arguments::command();
    command.build();
    let (name, matches) = matches.subcommand().expect("a command is required");
    let arguments = command.find_subcommand(name).expect("it was parsed").get_arguments();
    let (mut files, mut options) = (Vec::new(), Vec::new());
    for argument in arguments {
        let id = argument.get_id().as_str();
        let Ok(Some(values)) = matches.try_get_raw(id) else { continue };
        if matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        for value in values {
            let (word, has_dash) = (quoted(value), value.as_encoded_bytes().starts_with(b"-"));
            match argument.get_long() {
                None if has_dash && value != "-" => files.push(format!("./{word}")),
                None => files.push(word),
                Some(long) if !argument.get_action().takes_values() => {
                    options.push(format!("--{long}"));
                }
                Some(long) if has_dash => options.push(format!("--{long}={word}")),
                Some(long) => options.push(format!("--{long} {word}")),
            }
        }
    }
    [files, options].concat()
}

/// One word for a POSIX shell, on one line, and with nothing in it that a terminal would act on.
fn quoted(word: &OsStr) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=/.,:@%".contains(c);
    match word.to_str().filter(|text| !text.contains(char::is_control)) {
        // zsh expands a leading `=`.
        Some(text) if text.chars().all(is_plain) && !matches!(text.get(..1), Some("=")) => {
            if text.is_empty() { "''" } else { text }.to_owned()
        }
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}
