//! The declarations of a schema and of those that it names.
//!
//! The validator's model will not do here: links rest on how a schema is written, and inline XSLT
//! on its prefixes. Nor must a map fail for a part of a schema that it never touches.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::element::{Element, Open};
use crate::uris::XSD;

/// An element of a schema document.
#[derive(Clone)]
pub(super) struct Declaration {
    pub element: Rc<Element>,
    pub document: Rc<Document>,
}

pub(super) struct Document {
    pub root: Rc<Element>,
    pub namespace: String,
}

#[derive(Default)]
pub(super) struct Schemas {
    /// The one that the map names is first.
    pub documents: Vec<Rc<Document>>,
    /// By kind, namespace and name.
    globals: HashMap<(String, String, String), Declaration>,
    /// Why some could not be read. It matters only if one of their names is wanted.
    unread: Vec<String>,
}

impl Schemas {
    pub fn load(path: &Path, root: Rc<Element>, open: Open<'_>) -> Self {
        let (mut schemas, mut seen) = (Self::default(), HashSet::<(PathBuf, String)>::new());
        let mut waiting = vec![(path.to_owned(), root, String::new())];
        while let Some((path, root, inherited)) = waiting.pop() {
            let namespace = root.get("targetNamespace").map_or(inherited, str::to_owned);
            if !seen.insert((path.clone(), namespace.clone())) {
                continue;
            }
            let document = Rc::new(Document { root: Rc::clone(&root), namespace });
            for child in &root.children {
                if child.name == "redefine"
                    && child.children.iter().any(|it| it.name != "annotation")
                {
                    schemas.unread.push("`xs:redefine` is not supported in a map's schemas".into());
                } else if let Some(location) = child.get("schemaLocation") {
                    let inherited = if child.name == "import" { "" } else { &document.namespace };
                    match open(location, &path) {
                        Ok((path, root)) => waiting.push((path, root, inherited.to_owned())),
                        Err(why) => schemas.unread.push(why),
                    }
                } else if let Some(name) = child.get("name") {
                    let kind = child.name.replace("simpleType", "complexType");
                    let own =
                        Declaration { element: Rc::clone(child), document: Rc::clone(&document) };
                    let key = (kind, document.namespace.clone(), name.to_owned());
                    schemas.globals.entry(key).or_insert(own);
                }
            }
            schemas.documents.push(document);
        }
        schemas
    }

    /// The global of a `kind` that an attribute of `user` names. It is `None` without that
    /// attribute, and for what is built in.
    pub fn named_by(
        &self,
        user: &Declaration,
        attribute: &str,
        kind: &str,
    ) -> Result<Option<Declaration>, String> {
        let Some(name) = user.element.get(attribute).map(str::trim) else { return Ok(None) };
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        let bound = user.element.scope.iter().find(|own| own.0 == prefix);
        let uri = match bound.map_or("", |own| &own.1) {
            "" if user.document.root.get("targetNamespace").is_none() => &user.document.namespace,
            uri => uri,
        };
        if uri == XSD || prefix == "xml" {
            return Ok(None);
        }
        match (self.globals.get(&(kind.into(), uri.into(), local.into())), self.unread.first()) {
            (Some(found), _) => Ok(Some(found.clone())),
            (None, Some(why)) => Err(format!("no schema declares `{name}`: {why}")),
            (None, None) => Err(format!("no schema declares `{name}`")),
        }
    }

    /// The types with this local name.
    pub fn types_named(&self, name: &str) -> Vec<Declaration> {
        let all = self.globals.iter().filter(|(key, _)| key.0 == "complexType" && key.2 == name);
        all.map(|it| it.1.clone()).collect()
    }

    /// The type that a complex type extends or restricts.
    pub fn base(&self, derived: &Declaration) -> Option<Declaration> {
        let content = derived.children().find(|it| it.element.name.ends_with("Content"))?;
        content.children().find_map(|it| self.named_by(&it, "base", "complexType").ok()?)
    }

    /// Whether an element or attribute of this name is in this namespace.
    pub fn declares(&self, namespace: &str, name: &str) -> bool {
        fn holds(document: &Document, parent: &Element, name: &str, is_top: bool) -> bool {
            parent.children.iter().any(|child| {
                let is_it = matches!(&*child.name, "element" | "attribute")
                    && child.get("name") == Some(name)
                    && (is_top || document.qualifies(child));
                is_it || holds(document, child, name, false)
            })
        }
        let mut own = self.documents.iter().filter(|it| it.namespace == namespace);
        own.any(|document| holds(document, &document.root, name, true))
    }
}

impl Document {
    /// Whether a local element or attribute is in its namespace.
    pub fn qualifies(&self, local: &Element) -> bool {
        local.get("form").or(self.root.get(&format!("{}FormDefault", local.name)))
            == Some("qualified")
    }
}

impl Declaration {
    pub fn children(&self) -> impl Iterator<Item = Self> {
        let document = &self.document;
        let own = |it| Self { element: Rc::clone(it), document: Rc::clone(document) };
        self.element.children.iter().map(own)
    }
}
