//! An element of a stylesheet, as the compiler sees it.

use super::expressions::expand;
use super::later;
use crate::error::{Error, Result};
use crate::map::program::{Expanded, Site, XSLT};
use crate::tree::{Kind, Node};

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub node: Node<'a>,
    pub file: u32,
}

pub(super) enum Child<'a> {
    Element(Source<'a>),
    Text(String),
}

pub(super) fn value(node: Node<'_>) -> &str {
    node.plain_value().expect("a stylesheet's tree has no budget to pass")
}

impl<'a> Source<'a> {
    pub fn site(self) -> Site {
        Site { file: self.file, offset: self.node.offset() as u32 }
    }

    /// Its local name, if it is in XSLT's namespace.
    pub fn xslt_name(self) -> Option<&'a str> {
        Some(self.node.name()).filter(|name| name.uri == XSLT).map(|name| name.local())
    }

    pub fn is(self, name: &str) -> bool {
        self.xslt_name() == Some(name)
    }

    pub fn written_name(self) -> &'a str {
        self.node.name().qualified
    }

    pub fn attribute_in(self, uri: &str, local: &str) -> Option<&'a str> {
        self.node
            .attributes()
            .find(|own| (own.name().uri, own.name().local()) == (uri, local))
            .map(value)
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.attribute_in("", name)
    }

    pub fn required(self, name: &str) -> Result<&'a str> {
        let missing =
            || Error::usage(format!("`{}` needs the attribute `{name}`", self.written_name()));
        self.attribute(name).ok_or_else(missing)
    }

    /// An attribute that is a qualified name.
    pub fn name(self, attribute: &str) -> Result<Expanded> {
        self.expand(self.required(attribute)?)
    }

    pub fn expand(self, name: &str) -> Result<Expanded> {
        expand(name.trim_ascii(), self.node.scope(), false)
            .map(|(uri, local)| (uri.into(), local.into()))
    }

    pub fn flag(self, name: &str) -> Result<Option<bool>> {
        match self.attribute(name).map(str::trim_ascii) {
            Some("yes") => Ok(Some(true)),
            Some("no") => Ok(Some(false)),
            Some(other) if !self.is_forwards_compatible() => {
                Err(Error::usage(format!("`{name}` must be `yes` or `no`, not `{other}`")))
            }
            _ => Ok(None),
        }
    }

    /// The values of an attribute that may stand on the stylesheet or, prefixed, on any literal
    /// element around this one. Innermost first.
    pub fn inherited(self, name: &'a str) -> impl Iterator<Item = (Self, &'a str)> {
        let elements = self.node.ancestors_or_self().filter(|node| node.kind() == Kind::Element);
        elements.map(move |node| Self { node, ..self }).filter_map(move |element| {
            let uri = match element.xslt_name() {
                Some("stylesheet" | "transform") => "",
                Some(_) => return None,
                None => XSLT,
            };
            Some((element, element.attribute_in(uri, name)?))
        })
    }

    pub fn version(self) -> f64 {
        self.inherited("version")
            .next()
            .and_then(|(_, version)| version.trim().parse().ok())
            .unwrap_or(1.0)
    }

    pub fn is_forwards_compatible(self) -> bool {
        self.version() != 1.0
    }

    /// The namespaces of the prefixes in an inherited list.
    pub fn listed_namespaces(self, name: &'a str) -> Result<Vec<&'a str>> {
        let mut uris = Vec::new();
        for (element, list) in self.inherited(name) {
            for prefix in list.split_ascii_whitespace() {
                let scope = element.node.scope();
                match prefix {
                    "#all" => uris.extend(scope.bindings().into_iter().map(|(_, uri)| uri)),
                    _ => uris.push(
                        element
                            .listed_prefix(prefix)
                            .map_err(|error| error.at(element.node.offset()))?
                            .1,
                    ),
                }
            }
        }
        Ok(uris)
    }

    /// A prefix or `#default`, and its namespace.
    pub fn listed_prefix(self, prefix: &'a str) -> Result<(&'a str, &'a str)> {
        let prefix = if prefix == "#default" { "" } else { prefix };
        let undeclared =
            || Error::usage(format!("the namespace prefix `{prefix}` is not declared"));
        Ok((prefix, self.node.scope().uri(prefix).ok_or_else(undeclared)?))
    }

    /// Refuses attributes that XSLT does not give this element. `known` is separated by spaces.
    pub fn allow(self, known: &str) -> Result<()> {
        let names = self.node.attributes().map(Node::name).filter(|name| name.uri.is_empty());
        for name in names
            .map(|name| name.qualified)
            .filter(|name| !known.split(' ').any(|own| own == *name))
        {
            let element = self.written_name();
            if later::is_attribute(name) && self.version() >= 2.0 {
                return Err(later::refuse(format_args!("the attribute `{name}` of `{element}`")));
            } else if !self.is_forwards_compatible() {
                let error =
                    Error::usage(format!("`{element}` has no attribute `{name}` in XSLT 1.0"));
                return Err(error.suggesting(name, known.split(' ')));
            }
        }
        Ok(())
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.node
            .children()
            .filter(|node| node.kind() == Kind::Element)
            .map(move |node| Self { node, ..self })
    }

    /// Its elements and text, without the white space that only lays the stylesheet out.
    pub fn children(self) -> Vec<Child<'a>> {
        let mut children = Vec::new();
        for node in self.node.children() {
            match (node.kind(), children.last_mut()) {
                (Kind::Element, _) => children.push(Child::Element(Self { node, ..self })),
                (Kind::Text, Some(Child::Text(text))) => text.push_str(value(node)),
                (Kind::Text, _) => children.push(Child::Text(value(node).into())),
                _ => {}
            }
        }
        let mut attributes = self.node.ancestors_or_self().flat_map(Node::attributes);
        let space = attributes.find(|own| own.name().qualified == "xml:space");
        if !self.is("text") && space.is_none_or(|space| value(space) != "preserve") {
            children.retain(|child| !child.is_blank());
        }
        children
    }

    /// Refuses any child but blank text and the XSLT elements in `known`.
    pub fn allow_children(self, known: &[&str]) -> Result<()> {
        let name = self.written_name();
        self.children().iter().filter(|child| !child.is_blank()).try_for_each(|child| match child {
            Child::Element(element) if known.iter().any(|known| element.is(known)) => Ok(()),
            Child::Element(element) if element.is("fallback") && self.is_forwards_compatible() => {
                Ok(())
            }
            Child::Element(element) => {
                let message = format!("`{}` is not allowed in `{name}`", element.written_name());
                Err(Error::usage(message).at(element.node.offset()))
            }
            Child::Text(_) => Err(Error::usage(format!("text is not allowed in `{name}`"))),
        })
    }
}

impl Child<'_> {
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim_ascii().is_empty())
    }
}
