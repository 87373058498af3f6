//! The XML of a map or a schema, and what can be wrong with it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Element {
    /// The local name.
    pub name: String,
    pub attributes: Vec<(String, String)>,
    /// The prefixes in scope, and their namespaces.
    pub scope: Vec<(String, String)>,
    pub children: Vec<Rc<Element>>,
    pub text: String,
    pub offset: u64,
}

impl Element {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|own| own.0 == name).map(|own| &*own.1)
    }

    /// An attribute that is absent reads as empty.
    pub fn value(&self, name: &str) -> &str {
        self.get(name).unwrap_or("")
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        match &*self.get(name)?.trim().to_ascii_lowercase() {
            "yes" | "true" | "1" => Some(true),
            "no" | "false" | "0" => Some(false),
            _ => None,
        }
    }

    /// The elements at a path such as `Pages/Page`.
    pub fn all(&self, path: &str) -> Vec<&Rc<Self>> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let own = self.children.iter().filter(|child| child.name == first);
        if rest.is_empty() { own.collect() } else { own.flat_map(|own| own.all(rest)).collect() }
    }

    pub fn first(&self, path: &str) -> Option<&Rc<Self>> {
        self.all(path).first().copied()
    }
}

/// Reads the schema at a location, a path or a .NET type name, that a file names.
pub(super) type Open<'a> = &'a dyn Fn(&str, &Path) -> Result<(PathBuf, Rc<Element>), String>;

/// A part of a map, as the Mapper would show it.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    /// Such as "page `Totals`, functoid 3 (Scripting)".
    pub title: String,
    /// In the .btm file.
    pub offset: u64,
}

#[derive(Debug)]
pub(super) struct Fault {
    pub part: Part,
    pub message: String,
}

impl Part {
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { part: self.clone(), message: message.into() }
    }
}
