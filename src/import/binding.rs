//! How binding files and pipelines spell their values.

use crate::project::Markup;

pub(super) const RECEIVE_PORTS: &str = "ReceivePortCollection/ReceivePort";
pub(super) const SEND_PORTS: &str = "SendPortCollection/SendPort";
pub(super) const GROUPS: &str = "DistributionListCollection/DistributionList";
pub(super) const ORCHESTRATIONS: &str = "ModuleRefCollection/ModuleRef/Services/Service";

/// A transport's or a component's settings. Each is taken out as it is understood.
#[derive(Clone, Default)]
pub(super) struct Properties(pub Vec<(String, String)>);

impl Properties {
    /// From elements that are named after them.
    pub fn of(parent: &Markup) -> Self {
        // One that holds elements is set, though it has no text.
        let value =
            |own: &Markup| if own.children.is_empty() { own.text() } else { "…" }.to_owned();
        Self(parent.children.iter().map(|own| (own.name.clone(), value(own))).collect())
    }

    /// The last value given, unless it is blank.
    pub fn take(&mut self, name: &str) -> Option<String> {
        let own = self.0.extract_if(.., |(own, _)| own.eq_ignore_ascii_case(name));
        own.last().map(|(_, value)| value).filter(|value| !value.is_empty())
    }

    /// Takes one, and says whether it has this value.
    pub fn take_is(&mut self, name: &str, value: &str) -> bool {
        self.take(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    /// Takes one only if it has one of the `harmless` values.
    pub fn skip(&mut self, name: &str, harmless: &[&str]) {
        let is_harmless = |value: &str| harmless.iter().any(|it| it.eq_ignore_ascii_case(value));
        self.0.retain(|(own, value)| !(own.eq_ignore_ascii_case(name) && is_harmless(value)));
    }

    /// Even a blank one counts, since that is how a password is exported.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own.eq_ignore_ascii_case(name))
    }

    pub fn has_value(&self, name: &str) -> bool {
        self.0.iter().any(|(own, value)| own.eq_ignore_ascii_case(name) && !value.is_empty())
    }

    pub fn rename(&mut self, old: &str, new: &str) {
        let value = self.take(old);
        self.0.extend(value.map(|value| (new.to_owned(), value)));
    }

    /// The names of those that are left, and are neither blank nor off.
    pub fn rest(mut self) -> Vec<String> {
        let mut names = Vec::new();
        while let Some((name, _)) = self.0.first().cloned() {
            if self.take(&name).is_some_and(|value| truth(&value) != Some(false)) {
                names.push(name);
            }
        }
        names
    }
}

pub(super) fn truth(text: &str) -> Option<bool> {
    match &*text.trim().to_ascii_lowercase() {
        "true" | "yes" | "1" | "-1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

pub(super) fn name_of(element: &Markup) -> &str {
    element.attribute("Name").unwrap_or_default()
}

/// Whether a deployment tool was to fill something in.
pub(super) fn has_placeholder(text: &str) -> bool {
    text.contains("${") || text.contains("$(")
}

/// The document that an element holds as escaped text or, in a hand-kept file, as it is.
pub(super) fn embedded(holder: &Markup) -> crate::error::Result<Option<Markup>> {
    if let Some(root) = holder.children.first() {
        return Ok(Some(root.clone()));
    }
    // The declaration names the encoding that the text once had.
    let text = holder.text().trim_start_matches('\u{feff}');
    let rest = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>"));
    let text = rest.map_or(text, |(_, rest)| rest);
    (!text.is_empty()).then(|| Markup::parse(text.as_bytes())).transpose()
}

pub(super) fn descendants(root: &Markup) -> Vec<&Markup> {
    let (mut found, mut next) = (vec![root], 0);
    while let Some(&element) = found.get(next) {
        found.extend(&element.children);
        next += 1;
    }
    found
}

pub(super) fn speaks_of_secrets(text: &str) -> bool {
    let text = text.to_lowercase();
    ["passw", "pwd", "secret", "token", "accesskey", "apikey"].iter().any(|it| text.contains(it))
}

/// The passwords and keys in all transports' and components' settings.
pub(super) fn secrets(root: &Markup) -> Vec<String> {
    let mut found = Vec::new();
    for element in descendants(root).into_iter().filter(|own| !own.text().is_empty()) {
        if speaks_of_secrets(&element.name) {
            found.push(element.text().to_owned());
        } else if element.children.is_empty() && element.text().starts_with('<') {
            found.extend(embedded(element).iter().flatten().flat_map(secrets));
        }
    }
    found
}
