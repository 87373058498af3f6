//! Shell completions and the man page, both made from the arguments' definitions.

use std::io::{self, Write};

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::arguments::Arguments;

/// The whole definition, as it is printed.
pub fn for_help() -> Command {
    let mut command = Arguments::command();
    command.build();
    command.mut_subcommands(keep_numbers)
}

/// clap prints `{n}` as a line break. A style in its midst hides it, and is not seen itself.
fn keep_numbers(command: Command) -> Command {
    let keep = |text: &StyledStr| text.to_string().replace("{n}", "{\x1b[0mn}");
    let examples = command.get_after_help().map(keep).unwrap_or_default();
    command.after_help(examples).mut_subcommands(keep_numbers).mut_args(|arg| {
        match arg.get_help().map(keep) {
            Some(help) => arg.help(help),
            None => arg,
        }
    })
}

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "xsluice", &mut script);
    script
}

/// One page, with the options that all commands share and then a section for each command.
pub fn page() -> io::Result<Vec<u8>> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    write_examples(&command, &mut page)?;
    man.render_options_section(&mut page)?;
    let commands = command.get_subcommands().flat_map(|command| match command.has_subcommands() {
        true => command.get_subcommands().collect(),
        false => vec![command],
    });
    for command in commands {
        let is_shared = |arg: &clap::Arg| arg.is_global_set() || arg.get_id() == "help";
        let mut own = command.clone().mut_args(|arg| match is_shared(&arg) {
            true => arg.hide(true),
            false => arg,
        });
        let usage = own.render_usage().to_string().replacen("Usage: ", "", 1);
        let about = own.get_long_about().or(own.get_about()).cloned().unwrap_or_default();
        Roff::new()
            .control("SH", [&*own.get_bin_name().unwrap_or_default().to_uppercase()])
            .text([roman(usage)])
            .control("PP", [])
            .text([roman(about.to_string())])
            .to_writer(&mut page)?;
        write_examples(&own, &mut page)?;
        let mut options = Vec::new();
        Man::new(own).render_options_section(&mut options)?;
        page.extend(String::from_utf8_lossy(&options).replace("\n.SH ", "\n.SS ").bytes());
    }
    Ok(page)
}

/// What follows the options in `--help`, with its lines kept as they are.
fn write_examples(command: &Command, page: &mut dyn Write) -> io::Result<()> {
    let Some(text) = command.get_after_help() else { return Ok(()) };
    let mut roff = Roff::new();
    roff.control("PP", []).control("nf", []);
    for line in text.to_string().lines() {
        roff.text([roman(line)]);
    }
    roff.control("fi", []).to_writer(page)
}
