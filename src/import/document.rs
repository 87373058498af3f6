//! The `app.toml` that is being made, and its text.

use toml_writer::{ToTomlKey, ToTomlValue};

use super::report::{Item, ItemKind, Report};

const WIDTH: usize = 100;

#[derive(Clone, PartialEq)]
pub(super) enum Value {
    /// A `${` in it is no variable.
    Text(String),
    Flag(bool),
    Number(i64),
    /// Text that ends in an environment variable, for which `stand_in` would do.
    Variable {
        before: String,
        name: String,
        stand_in: &'static str,
    },
    List(Vec<Value>),
    Table(Table),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Table(pub Vec<(&'static str, Value)>);

/// A port, a location or a group.
pub(super) struct Section {
    pub item: Item,
    /// The parts of its table's name.
    pub path: Vec<String>,
    pub description: Option<String>,
    pub keys: Table,
}

pub(super) struct Document {
    pub source: String,
    pub top: Table,
    pub sections: Vec<Section>,
    /// All but the sections' items.
    pub rest: Report,
}

#[derive(Clone, Copy)]
pub(super) enum Variables {
    Named,
    /// So that the text loads whatever the environment holds.
    StoodInFor,
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl Value {
    pub fn texts(texts: impl IntoIterator<Item = String>) -> Self {
        Self::List(texts.into_iter().map(Self::Text).collect())
    }

    fn render(&self, variables: Variables) -> String {
        let literal = |text: &str| text.replace("${", "$${");
        match self {
            Self::Text(text) => quoted(&literal(text)),
            Self::Flag(flag) => flag.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Variable { before, name, stand_in } => quoted(&match variables {
                Variables::Named => format!("{}${{{name}}}", literal(before)),
                Variables::StoodInFor => literal(before) + stand_in,
            }),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(|item| item.render(variables)).collect();
                match items.join(", ") {
                    line if line.len() < WIDTH - 20 => format!("[{line}]"),
                    _ => format!("[\n  {},\n]", items.join(",\n").replace('\n', "\n  ")),
                }
            }
            Self::Table(Table(keys)) => {
                let keys =
                    keys.iter().map(|(key, own)| format!("{key} = {}", own.render(variables)));
                format!("{{ {} }}", Vec::from_iter(keys).join(", "))
            }
        }
    }
}

/// On one line, so that indenting a list changes no text.
fn quoted(text: &str) -> String {
    match text.contains('\n') {
        true => toml_writer::TomlStringBuilder::new(text).as_basic().to_toml_value(),
        false => text.to_toml_value(),
    }
}

impl Table {
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.0.push((key, value.into()));
    }

    pub fn set_some(&mut self, key: &'static str, value: Option<impl Into<Value>>) {
        self.0.extend(value.map(|value| (key, value.into())));
    }

    /// For a key whose default is `false`.
    pub fn set_if(&mut self, key: &'static str, flag: bool) {
        self.set_some(key, flag.then_some(true));
    }

    /// Its values, and then each table in it under a name of its own.
    fn render(&self, name: &str, variables: Variables, out: &mut String) {
        for (key, value) in self.0.iter().filter(|own| !matches!(own.1, Value::Table(_))) {
            *out += &format!("{key} = {}\n", value.render(variables));
        }
        for (key, value) in &self.0 {
            if let Value::Table(table) = value {
                *out += &format!("\n[{name}.{key}]\n");
                table.render(&format!("{name}.{key}"), variables, out);
            }
        }
    }
}

impl Document {
    /// The text, and the line on which each section starts.
    pub fn render(&self, variables: Variables) -> (String, Vec<u64>) {
        let (mut out, mut first_lines) = (String::new(), Vec::new());
        comment(&format!("Imported from {}.", self.source), &mut out);
        comment("A binding does not say which send ports were started, so all are.", &mut out);
        comment("A table with `unfinished` is left out until that key is removed.", &mut out);
        for Item { kind, name, reasons, .. } in &self.rest.items {
            comment(&format!("UNFINISHED: {kind} `{name}`: {}", reasons.join("; ")), &mut out);
        }
        self.rest.tasks.iter().for_each(|task| comment(&format!("To do: {task}"), &mut out));
        self.top.render("", variables, &mut out);
        let (mut line, mut counted) = (1, 0);
        for Section { item, path, description, keys } in &self.sections {
            out.push('\n');
            line += out[counted..].matches('\n').count() as u64;
            counted = out.len();
            first_lines.push(line);
            description.iter().for_each(|text| comment(text, &mut out));
            item.notes.iter().for_each(|note| comment(&format!("Note: {note}"), &mut out));
            item.reasons.iter().for_each(|why| comment(&format!("UNFINISHED: {why}"), &mut out));
            let name = Vec::from_iter(path.iter().map(|part| part.to_toml_key())).join(".");
            out += &format!("[{name}]\n");
            if !item.reasons.is_empty() {
                out += &format!("unfinished = {}\n", quoted(&one_line(&item.reasons.join("; "))));
            }
            keys.render(&name, variables, &mut out);
        }
        (out, first_lines)
    }

    pub fn into_report(self) -> Report {
        let mut items: Vec<_> = self.sections.into_iter().map(|section| section.item).collect();
        // The loader leaves a port out with its locations, and locations with their port.
        for own in items.chunk_by_mut(|_, next| next.kind == ItemKind::Location) {
            let [port, locations @ ..] = own else { continue };
            let is_whole = |item: &Item| item.reasons.is_empty();
            if !is_whole(port) {
                for location in locations.iter_mut().filter(|own| is_whole(own)) {
                    location.reasons.push("its port is unfinished".to_owned());
                }
            } else if !locations.is_empty() && !locations.iter().any(is_whole) {
                port.reasons.push("all its locations are unfinished".to_owned());
            }
        }
        items.extend(self.rest.items);
        Report { items, ..self.rest }
    }
}

/// Without what could end a comment or steer a terminal.
pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c.is_whitespace());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

fn comment(text: &str, out: &mut String) {
    let mut line = String::from("#");
    for word in one_line(text).split(' ') {
        if line.len() + word.len() >= WIDTH && line.len() > 3 {
            *out += &std::mem::replace(&mut line, "#  ".to_owned());
            out.push('\n');
        }
        line.extend([" ", word]);
    }
    out.extend([&line, "\n"]);
}
