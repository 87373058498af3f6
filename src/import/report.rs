//! What an import carried over, and what it leaves to a person.

use std::fmt;

use super::document::one_line;

/// The outcome of an import. Its `Display` is the command's closing report.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// Every port, location, group, orchestration and party of the binding.
    pub items: Vec<Item>,
    /// What else a person must do, such as setting a variable.
    pub tasks: Vec<String>,
    /// The names of the settings that were left out because they only tune BizTalk.
    pub tuning: Vec<String>,
}

/// One thing that the binding names.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Item {
    /// What it is.
    pub kind: ItemKind,
    /// Its name in the result.
    pub name: String,
    /// Why it is left out. It is carried over if there is no reason.
    pub reasons: Vec<String>,
    /// What is worth knowing about it, and does not keep it from running.
    pub notes: Vec<String>,
}

/// What an [`Item`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemKind {
    /// Its locations follow it.
    ReceivePort,
    /// A receive location.
    Location,
    /// A send port.
    SendPort,
    /// A send port group.
    Group,
    /// Never carried over.
    Orchestration,
    /// Never carried over.
    Party,
}

impl Item {
    pub(super) fn new(kind: ItemKind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), reasons: Vec::new(), notes: Vec::new() }
    }
}

impl Report {
    /// Whether anything is left out, or there is a task.
    pub fn needs_a_person(&self) -> bool {
        !self.tasks.is_empty() || self.items.iter().any(|item| !item.reasons.is_empty())
    }
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ReceivePort => "receive port",
            Self::Location => "location",
            Self::SendPort => "send port",
            Self::Group => "group",
            Self::Orchestration => "orchestration",
            Self::Party => "party",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Item { kind, name, reasons, notes } in &self.items {
            let indent = if *kind == ItemKind::Location { "  " } else { "" };
            let state = if reasons.is_empty() { "imported" } else { "UNFINISHED" };
            writeln!(f, "{indent}{kind} `{}`: {state}", one_line(name))?;
            reasons.iter().try_for_each(|it| writeln!(f, "{indent}  - {}", one_line(it)))?;
            notes.iter().try_for_each(|it| writeln!(f, "{indent}  note: {}", one_line(it)))?;
        }
        if !self.tuning.is_empty() {
            writeln!(f, "left out, as they only tune BizTalk: {}", self.tuning.join(", "))?;
        }
        self.tasks.iter().try_for_each(|task| writeln!(f, "to do: {}", one_line(task)))?;
        let unfinished = self.items.iter().filter(|item| !item.reasons.is_empty()).count();
        let (imported, tasks) = (self.items.len() - unfinished, self.tasks.len());
        write!(f, "{imported} imported, {unfinished} unfinished, {tasks} more to do")
    }
}
