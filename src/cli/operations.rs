//! The `resume`, `terminate` and `ports` commands, and the choice of messages.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use xsluice::component::{Content, MessageId};
use xsluice::host::{MessageState, Operator, PortState, PortStatus, Selection};
use xsluice::{Error, ErrorKind, Result};

use super::{print, say};

#[derive(Clone, Copy, ValueEnum)]
enum State {
    Waiting,
    Retrying,
    Suspended,
    Held,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Layout {
    /// For reading
    Text,
    /// One JSON object on each line
    Jsonl,
}

#[derive(Args)]
pub struct Choice {
    /// The application
    #[arg(value_name = "APP.toml")]
    pub application: PathBuf,
    /// Messages, the interchanges that they came in, or instances
    #[arg(value_name = "ID", value_parser = |text: &str| text.parse::<MessageId>())]
    pub ids: Vec<MessageId>,
    /// Only those in this state
    #[arg(long)]
    state: Option<State>,
    /// Only those of this port, process or aggregate
    #[arg(long, visible_alias = "process", value_name = "NAME")]
    port: Option<String>,
    /// Only those whose properties, or correlation values, match
    #[arg(long = "where", value_name = "FILTER", allow_hyphen_values = true)]
    filter: Option<String>,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
}

impl Choice {
    pub fn selection(&self) -> Selection {
        let state = self.state.map(|state| match state {
            State::Waiting => MessageState::Waiting,
            State::Retrying => MessageState::Retrying,
            State::Suspended => MessageState::Suspended,
            State::Held => MessageState::Held,
        });
        Selection {
            ids: self.ids.clone(),
            port: self.port.clone(),
            state,
            filter: self.filter.clone(),
            limit: self.limit,
        }
    }
}

// A choice that must be made on purpose.
#[derive(Args)]
pub struct Targets {
    #[command(flatten)]
    choice: Choice,
    /// All that are suspended, or in the --state given
    #[arg(long, conflicts_with = "ids")]
    all: bool,
}

impl Targets {
    /// With what is meant of the messages, and of the instances.
    fn open(&self) -> Result<(Operator, Option<Selection>, Option<Selection>)> {
        let mut selection = self.choice.selection();
        if selection.ids.is_empty() {
            if !self.all && selection.port.is_none() && selection.filter.is_none() {
                return Err(Error::new(ErrorKind::Usage, "no message is named")
                    .with_help("give ids, --port, --where or --all"));
            }
            selection.state.get_or_insert(MessageState::Suspended);
        }
        let operator = Operator::open(&self.choice.application)?;
        if selection.ids.is_empty() {
            // Instances that are doing well are meant only if their process is named.
            let is_meant =
                selection.port.is_some() || selection.state == Some(MessageState::Suspended);
            return Ok((operator, Some(selection.clone()), is_meant.then_some(selection)));
        }
        let mut ids = [Vec::new(), Vec::new()];
        for &id in &selection.ids {
            ids[usize::from(operator.is_instance(id)?)].push(id);
        }
        let [messages, instances] =
            ids.map(|ids| (!ids.is_empty()).then(|| Selection { ids, ..selection.clone() }));
        Ok((operator, messages, instances))
    }

    pub fn terminate(&self) -> Result<()> {
        let (mut operator, messages, instances) = self.open()?;
        // Messages first, since what an instance leaves behind is routed afresh.
        let messages = messages.map_or(Ok(0), |own| operator.terminate(&own))?;
        let instances = instances.map_or(Ok(0), |own| operator.terminate_instances(&own))?;
        report_both(messages, instances, "terminated");
        Ok(())
    }
}

#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    targets: Targets,
    /// Replace the message's body with this file
    #[arg(long, value_name = "FILE", requires = "ids")]
    body: Option<PathBuf>,
}

impl Resume {
    pub fn run(self) -> Result<()> {
        let (operator, messages, instances) = self.targets.open()?;
        let messages = match (self.body, messages) {
            (Some(_), _) if instances.is_some() => {
                return Err(Error::new(ErrorKind::Usage, "an instance has no body to replace"));
            }
            (Some(path), Some(own)) => {
                operator.resume_with_body(&own, &Content::from_file(path))?
            }
            (_, messages) => messages.map_or(Ok(0), |own| operator.resume(&own))?,
        };
        report_both(
            messages,
            instances.map_or(Ok(0), |own| operator.resume_instances(&own))?,
            "resumed",
        );
        Ok(())
    }
}

/// Prints the lines that `find` gives, and then how many there were.
pub fn list(
    noun: &str,
    find: impl FnOnce(&mut dyn FnMut(String) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let (mut out, mut count) = (BufWriter::new(io::stdout().lock()), 0);
    find(&mut |line| {
        count += 1;
        Ok(writeln!(out, "{line}")?)
    })?;
    out.flush()?;
    report(count, noun, "found");
    Ok(())
}

pub fn report(count: u64, noun: &str, verb: &str) {
    say(format_args!("{count} {noun}{} {verb}", if count == 1 { "" } else { "s" }));
}

fn report_both(messages: u64, instances: u64, verb: &str) {
    if messages > 0 || instances == 0 {
        report(messages, "message", verb);
    }
    if instances > 0 {
        report(instances, "instance", verb);
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    /// Subscribe, and hold the messages
    Enlist,
    /// Subscribe, and work
    Start,
    /// Hold the messages, or take none in
    Stop,
    /// Stop subscribing
    Unenlist,
    /// Go back to the state that the file gives
    Reset,
}

#[derive(Args)]
pub struct Ports {
    /// The application
    #[arg(value_name = "APP.toml")]
    application: PathBuf,
    /// What to do. Without one, the ports are listed
    #[arg(requires = "names")]
    action: Option<Action>,
    /// Ports, or groups
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// How to print them
    #[arg(long, default_value = "text")]
    format: Layout,
}

impl Ports {
    pub fn run(self) -> Result<()> {
        let mut operator = Operator::open(&self.application)?;
        // All names first, so that a misspelt one changes nothing.
        let named = self
            .names
            .iter()
            .map(|name| operator.members(name))
            .collect::<Result<Vec<_>>>()?
            .concat();
        for PortStatus { name, state, .. } in &named {
            let is_unenlisted = *state == Some(PortState::Unenlisted);
            let state = match self.action {
                Some(Action::Enlist) if !is_unenlisted => continue,
                Some(Action::Enlist | Action::Stop) => Some(PortState::Stopped),
                Some(Action::Start) => Some(PortState::Started),
                Some(Action::Unenlist) => Some(PortState::Unenlisted),
                Some(Action::Reset) | None => None,
            };
            operator.set_state(name, state)?;
        }
        let mut ports = operator.ports()?;
        ports.retain(|port| named.is_empty() || named.iter().any(|own| own.name == port.name));
        let width = ports.iter().map(|port| port.name.chars().count()).max().unwrap_or(0).max(4);
        let kinds = ports.iter().map(|port| port.kind.len()).max().unwrap_or(0).max(7);
        let line = |[name, kind, state, waiting, retrying, suspended]: [&str; 6]| {
            format!(
                "{name:width$}  {kind:kinds$}  {state:10}  {waiting:>10}  {retrying:>10}  {suspended:>10}\n"
            )
        };
        let mut text = match self.format {
            Layout::Text => line(["PORT", "KIND", "STATE", "WAITING", "RETRYING", "SUSPENDED"]),
            Layout::Jsonl => String::new(),
        };
        for PortStatus { name, kind, state, backlog, .. } in ports {
            let (state, counts) = (
                state.map(PortState::name),
                [backlog.waiting, backlog.retrying, backlog.suspended],
            );
            text += &match (self.format, counts.map(|own| own.to_string())) {
                (Layout::Text, [waiting, retrying, suspended]) => {
                    line([&name, kind, state.unwrap_or("-"), &waiting, &retrying, &suspended])
                }
                (Layout::Jsonl, _) => {
                    let [waiting, retrying, suspended] = counts;
                    let object = serde_json::json!({ "name": name, "kind": kind, "state": state, "waiting": waiting, "retrying": retrying, "suspended": suspended });
                    format!("{object}\n")
                }
            };
        }
        print(text.as_bytes())
    }
}
