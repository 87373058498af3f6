//! An element of a schema document, as the compiler sees it.

use super::DEEPEST;
use super::files::{Document, Documents, Parsed};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::input::locate_in;
use crate::schema::model::{Annotation, Derivations, FileId, Preset, Site};
use crate::tree::{Kind, Node, is_plain_name, split_name};
use crate::uris::XSD;

/// A document, and a node in its tree.
pub(super) type Key = (FileId, u32);

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub documents: &'a Documents,
    pub id: FileId,
    pub node: Node<'a>,
}

/// The value of a `block` or `final` attribute.
#[derive(Clone, Copy, Default)]
pub(super) struct Ways<'a>(&'a str);

impl Ways<'_> {
    pub fn has(self, way: &str) -> bool {
        self.0.split_ascii_whitespace().any(|own| own == way || own == "#all")
    }

    pub fn derivations(self) -> Derivations {
        Derivations {
            extension: self.has("extension"),
            restriction: self.has("restriction"),
            substitution: self.has("substitution"),
        }
    }
}

pub(super) fn value(node: Node<'_>) -> &str {
    node.plain_value().expect("a schema's tree has no budget to pass")
}

/// Text from a schema, for a message.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", shown(text.as_bytes()))
}

impl<'a> Source<'a> {
    pub fn key(self) -> Key {
        (self.id, self.node.index())
    }

    pub fn document(self) -> &'a Document {
        &self.documents.list[self.id as usize]
    }

    pub fn file(self) -> &'a Parsed {
        &self.documents.files[self.document().file]
    }

    pub fn root(self) -> Self {
        self.documents.root(self.id)
    }

    pub fn parent(self) -> Option<Self> {
        let parent = self.node.parent().filter(|node| node.kind() == Kind::Element);
        parent.map(|node| Self { node, ..self })
    }

    pub fn is_global(self) -> bool {
        self.parent().is_some_and(|parent| matches!(parent.kind(), "schema" | "redefine"))
    }

    pub fn site(self) -> Site {
        Site { file: self.id, line: self.file().lines[self.node.index() as usize] }
    }

    #[cold]
    pub fn fault(self, message: impl Into<String>) -> Error {
        self.blame(Error::usage(message))
    }

    #[cold]
    pub fn blame(self, error: Error) -> Error {
        let file = self.file();
        let error = error.with_kind(ErrorKind::Malformed).at(self.node.offset());
        locate_in(&file.text, &file.name, error).of_configuration()
    }

    #[cold]
    pub fn too_deep(self) -> Error {
        self.fault(format!("definitions build on one another deeper than the limit of {DEEPEST}"))
    }

    /// Its local name, such as `element`.
    pub fn kind(self) -> &'a str {
        self.node.name().local()
    }

    pub fn is_of_xsd(self) -> bool {
        self.node.name().uri == XSD
    }

    pub fn tag(self) -> String {
        quoted(self.node.name().qualified)
    }

    /// What a message calls it.
    pub fn title(self) -> String {
        let kind = match self.kind() {
            "simpleType" | "complexType" => "type",
            "attributeGroup" => "attribute group",
            other => other,
        };
        match self.token("name").or(self.token("ref")) {
            Some(name) => format!("the {kind} {}", quoted(name)),
            None => format!("this {kind}"),
        }
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attributes().find(|own| own.name().qualified == name).map(value)
    }

    pub fn token(self, name: &str) -> Option<&'a str> {
        self.attribute(name).map(str::trim_ascii)
    }

    pub fn required(self, name: &str) -> Result<&'a str> {
        let missing = || self.fault(format!("{} needs the attribute `{name}`", self.tag()));
        self.attribute(name).ok_or_else(missing)
    }

    pub fn declared_name(self) -> Result<&'a str> {
        match self.required("name")?.trim_ascii() {
            name if is_plain_name(name) => Ok(name),
            name => Err(self.fault(format!("{} is not an XML name without a colon", quoted(name)))),
        }
    }

    /// The namespace and local part of a name that refers to a component.
    pub fn expand(self, name: &'a str) -> Result<(&'a str, &'a str)> {
        let (prefix, local) = split_name(name.trim_ascii()).map_err(|error| self.blame(error))?;
        Ok(match self.namespace_of(prefix)? {
            "" if self.document().is_chameleon => (&self.document().target, local),
            uri => (uri, local),
        })
    }

    pub fn namespace_of(self, prefix: &str) -> Result<&'a str> {
        let undeclared =
            || self.fault(format!("the namespace prefix {} is not declared", quoted(prefix)));
        self.node.scope().uri(prefix).ok_or_else(undeclared)
    }

    /// An attribute that must be one of `known`.
    pub fn word(self, name: &str, known: &[&str]) -> Result<Option<&'a str>> {
        match self.token(name) {
            Some(word) if !known.contains(&word) => Err(self.not_among(name, word, known)),
            word => Ok(word),
        }
    }

    fn not_among(self, name: &str, word: &str, known: &[&str]) -> Error {
        let list = known.join("`, `");
        self.fault(format!("`{name}` takes `{list}`, and not {}", quoted(word)))
    }

    pub fn flag(self, name: &str) -> Result<Option<bool>> {
        let word = self.word(name, &["true", "false", "1", "0"])?;
        Ok(word.map(|word| matches!(word, "true" | "1")))
    }

    pub fn is_set(self, name: &str) -> Result<bool> {
        Ok(self.flag(name)? == Some(true))
    }

    /// Whether it says `qualified`.
    pub fn form(self, name: &str) -> Result<Option<bool>> {
        Ok(self.word(name, &["qualified", "unqualified"])?.map(|word| word == "qualified"))
    }

    /// `block` or `final`, or else the schema's attribute `default`.
    pub fn ways(self, name: &str, default: &str, known: &[&str]) -> Result<Ways<'a>> {
        let Some(list) = self.token(name) else {
            return Ok(Ways(self.root().token(default).unwrap_or("")));
        };
        match list.split_ascii_whitespace().find(|way| list != "#all" && !known.contains(way)) {
            Some(way) => Err(self.not_among(name, way, &[known, &["#all"]].concat())),
            None => Ok(Ways(list)),
        }
    }

    pub fn preset(self) -> Result<Option<Preset>> {
        let (text, is_fixed) = match (self.attribute("default"), self.attribute("fixed")) {
            (None, None) => return Ok(None),
            (Some(text), None) => (text, false),
            (None, Some(text)) => (text, true),
            (Some(_), Some(_)) => {
                return Err(self.fault(format!("{} has both `default` and `fixed`", self.title())));
            }
        };
        Ok(Some(Preset { text: text.into(), is_fixed, scope: self.node.scope().clone() }))
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        let elements = self.node.children().filter(|node| node.kind() == Kind::Element);
        elements.map(move |node| Self { node, ..self })
    }

    /// Its children but for annotations.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.elements().filter(|child| child.kind() != "annotation")
    }

    /// The documents that each of a schema's `include`, `redefine` and `import` has led to.
    #[cfg(feature = "soap")]
    pub fn references(self) -> Vec<Vec<FileId>> {
        let led_to = |part: Self| {
            let links = self.document().links.iter();
            links.filter(|link| link.from == part.node.index()).map(|link| link.to).collect()
        };
        let is_reference = |part: &Self| matches!(part.kind(), "include" | "redefine" | "import");
        self.parts().filter(is_reference).map(led_to).collect()
    }

    pub fn part(self, kinds: &[&str]) -> Option<Self> {
        self.elements().find(|child| kinds.contains(&child.kind()))
    }

    pub fn required_part(self, kinds: &[&str]) -> Result<Self> {
        let missing = || self.fault(format!("{} needs `{}`", self.tag(), kinds.join("` or `")));
        self.part(kinds).ok_or_else(missing)
    }

    /// The elements inside its `appinfo`.
    pub fn notes(self) -> impl Iterator<Item = Self> {
        let annotations = self.elements().filter(|child| child.kind() == "annotation");
        let infos = annotations.flat_map(Self::elements).filter(|child| child.kind() == "appinfo");
        infos.flat_map(Self::elements)
    }

    pub fn annotations(self) -> Vec<Annotation> {
        self.notes().map(Self::to_annotation).collect()
    }

    fn to_annotation(self) -> Annotation {
        let attributes = self.node.attributes();
        let mut children = Vec::new();
        for child in self.elements() {
            children.push(child.to_annotation());
        }
        Annotation {
            uri: self.node.name().uri.into(),
            local: self.kind().into(),
            attributes: attributes.map(|it| (it.name().local().into(), value(it).into())).collect(),
            scope: self.node.scope().clone(),
            children,
            site: self.site(),
        }
    }
}
