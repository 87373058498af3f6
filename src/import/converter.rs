//! What the parts of one import share, and how they say that something is amiss.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::binding::{self, Properties, name_of};
use super::document::{Document, Section, Table, Value, one_line};
use super::folders::Folders;
use super::paths;
use super::report::{Item, ItemKind, Report};
use super::schemas::Schemas;
use crate::project::{Kind, Markup, Project};
use crate::write::unique_name;

pub(super) struct Converter<'a> {
    pub root: &'a Markup,
    pub schemas: Schemas,
    pub folders: Folders,
    /// What is being converted.
    pub item: Item,
    pub tasks: Vec<String>,
    pub has_maps: bool,
    /// Each port's and group's name in the binding, and in the result.
    pub names: Vec<(ItemKind, &'a str, String)>,
    project: Option<&'a Project>,
    /// The result's folder.
    base: &'a Path,
    tuning: BTreeSet<String>,
    variables: HashSet<String>,
    secrets: Vec<String>,
}

pub(super) fn valid_name(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    if name.trim().is_empty() { "unnamed" } else { name.trim() }.to_owned()
}

impl<'a> Converter<'a> {
    pub fn new(root: &'a Markup, project: Option<&'a Project>, base: &'a Path) -> Self {
        Self {
            root,
            schemas: project.map(Schemas::of).unwrap_or_default(),
            folders: Folders::default(),
            item: Item::new(ItemKind::Group, ""),
            tasks: Vec::new(),
            has_maps: false,
            names: Vec::new(),
            project,
            base,
            tuning: BTreeSet::new(),
            variables: HashSet::new(),
            secrets: binding::secrets(root),
        }
    }

    pub fn convert(mut self, source: &str) -> Document {
        let (mut all, mut taken) = (Vec::new(), HashSet::new());
        for (kind, path) in [
            (ItemKind::ReceivePort, binding::RECEIVE_PORTS),
            (ItemKind::SendPort, binding::SEND_PORTS),
            (ItemKind::Group, binding::GROUPS),
        ] {
            for element in self.root.all(path) {
                let name = unique_name(&valid_name(name_of(element)), &mut taken);
                if kind == ItemKind::ReceivePort {
                    taken.insert(format!("{name}.reply"));
                }
                self.names.push((kind, name_of(element), name.clone()));
                all.push((kind, element, name));
            }
        }
        let (mut sections, mut subscribers) = (Vec::new(), Vec::new());
        for (kind, element, name) in all {
            self.start(kind, element, &name);
            if kind == ItemKind::ReceivePort {
                sections.extend(self.receive_port(element));
                continue;
            }
            subscribers.push((sections.len(), element));
            sections.push(match kind {
                ItemKind::SendPort => self.send_port(element),
                _ => self.group(element),
            });
        }
        // A property's name depends on the schemas of all the pipelines.
        for (at, element) in subscribers {
            let section: &mut Section = &mut sections[at];
            std::mem::swap(&mut self.item, &mut section.item);
            let filter = self.subscription(element);
            section.keys.0.splice(..0, filter.map(|text| ("filter", text.into())));
            std::mem::swap(&mut self.item, &mut section.item);
        }

        let mut top = Table::default();
        let project = self.project.filter(|_| self.has_maps);
        top.set_some("project", project.map(|project| self.relative(&project.folder)));
        let (items, tuning) = (self.beyond_ports(), self.tuning.into_iter().collect());
        let rest = Report { items, tasks: self.tasks, tuning };
        Document { source: source.to_owned(), top, sections, rest }
    }

    fn beyond_ports(&self) -> Vec<Item> {
        let kinds = [
            (ItemKind::Orchestration, binding::ORCHESTRATIONS, "orchestrations do not run here"),
            (
                ItemKind::Party,
                "PartyCollection/Party",
                "the `party` component must be set up for it",
            ),
        ];
        let items = kinds.into_iter().flat_map(|(kind, path, reason)| {
            let item =
                move |own| Item { reasons: vec![reason.into()], ..Item::new(kind, name_of(own)) };
            self.root.all(path).into_iter().map(item)
        });
        items.collect()
    }

    pub fn start(&mut self, kind: ItemKind, element: &Markup, name: &str) {
        self.item = Item::new(kind, name);
        let old = name_of(element);
        if self.names.iter().filter(|own| own.0 == kind && own.1 == old).count() > 1 {
            self.refuse(format!("the binding has more than one {kind} called `{old}`"));
        } else if old != name {
            self.note(format!("it was called `{old}`, which is taken or is no name here"));
        }
        let reference = match kind {
            ItemKind::ReceivePort => "ReceivePortRef",
            ItemKind::SendPort => "SendPortRef",
            ItemKind::Group => "DistributionListRef",
            _ => return,
        };
        for orchestration in self.root.all(binding::ORCHESTRATIONS) {
            let mut inside = binding::descendants(orchestration).into_iter();
            if inside.any(|own| own.name == reference && name_of(own) == old) {
                self.refuse(format!(
                    "it is bound to the orchestration `{}`",
                    name_of(orchestration)
                ));
            }
        }
    }

    /// `parents` lead to the table's name.
    pub fn finish(&mut self, element: &Markup, parents: &[&str], keys: Table) -> Section {
        let mut description = element.value("Description").map(one_line);
        let is_secret = |text: &mut String| {
            // A URL may have a password before an `@`, and a key in its query.
            let is_private = |word: &str| word.contains("://") && word.contains(['@', '?']);
            text.split(' ').any(is_private)
                || binding::speaks_of_secrets(text)
                || self.secrets.iter().any(|it| text.contains(it))
        };
        if description.take_if(is_secret).is_some() {
            self.note("its description is left out, since it may hold a secret");
        }
        let path = parents.iter().copied().chain([&*self.item.name]).map(str::to_owned).collect();
        Section { item: self.item.clone(), path, description, keys }
    }

    /// The name that a port of the binding has in the result.
    pub fn renamed(&self, kind: ItemKind, old: &str) -> String {
        let find = |is_same: fn(&str, &str) -> bool| {
            self.names.iter().find(|own| own.0 == kind && is_same(own.1, old))
        };
        let found = find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case));
        found.map_or(old, |own| &own.2).to_owned()
    }

    /// Leaves the current port, location or group unfinished.
    pub fn refuse(&mut self, reason: impl Into<String>) {
        add_once(&mut self.item.reasons, reason.into());
    }

    pub fn note(&mut self, note: impl Into<String>) {
        add_once(&mut self.item.notes, note.into());
    }

    pub fn task(&mut self, task: String) {
        add_once(&mut self.tasks, task);
    }

    /// Refuses what is left of `properties`, but for the names in `tuning`. No value is shown.
    pub fn close(&mut self, owner: &str, properties: Properties, tuning: &str) {
        for name in properties.rest() {
            if tuning.split_whitespace().any(|own| own.eq_ignore_ascii_case(&name)) {
                self.tuning.insert(name);
            } else {
                self.refuse(format!("{owner} sets `{name}`, which has no counterpart"));
            }
        }
    }

    /// Refuses settings that a deployment was to fill in. A password is asked for anyway.
    pub fn refuse_placeholders(&mut self, properties: &Properties) {
        for (name, value) in &properties.0 {
            if binding::has_placeholder(value) && !binding::speaks_of_secrets(name) {
                self.refuse(format!("`{name}` has a placeholder that a deployment was to fill"));
            }
        }
    }

    /// A reference to a new variable, which a person must set to `what`.
    pub fn variable(&mut self, what: &str, before: &str, stand_in: &'static str) -> Value {
        let Item { kind, name: owner, .. } = &self.item;
        let word = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
        let name: String = format!("{owner}_{what}").chars().map(word).collect();
        // A shell takes no name that starts with a digit.
        let lead = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        let name = unique_name(&format!("{lead}{name}"), &mut self.variables);
        self.tasks.push(format!("set the variable {name} to the {what} of {kind} `{owner}`"));
        Value::Variable { before: before.to_owned(), name, stand_in }
    }

    pub fn flag(&mut self, name: &str, text: Option<&str>) -> Option<bool> {
        let flag = binding::truth(text?);
        if flag.is_none() {
            self.refuse(format!("`{name}` is neither true nor false"));
        }
        flag
    }

    pub fn is_set(&mut self, element: &Markup, name: &str) -> bool {
        self.flag(name, element.value(name).or(element.attribute(name))) == Some(true)
    }

    pub fn take_flag(&mut self, properties: &mut Properties, name: &str) -> Option<bool> {
        self.flag(name, properties.take(name).as_deref())
    }

    pub fn number(&mut self, name: &str, text: Option<&str>) -> Option<i64> {
        let number = text?.parse::<u32>().ok();
        if number.is_none() {
            self.refuse(format!("`{name}` is not a whole number"));
        }
        number.map(i64::from)
    }

    pub fn embedded(&mut self, parent: &Markup, name: &str) -> Option<Markup> {
        // The parser's message could quote a part of a password.
        binding::embedded(parent.first(name)?).unwrap_or_else(|_| {
            self.refuse(format!("its `{name}` is not well-formed XML"));
            None
        })
    }

    pub fn find(&self, kind: Kind, name: &str) -> Result<PathBuf, String> {
        let short = name.split(',').next().unwrap_or(name);
        let project =
            self.project.ok_or_else(|| format!("the {kind} `{short}` needs --project"))?;
        project.find(kind, name).map_err(|error| error.message().to_owned())
    }

    /// An absolute path as the result spells it.
    pub fn relative(&self, path: &Path) -> String {
        paths::relative(path, self.base)
    }
}

fn add_once(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}
