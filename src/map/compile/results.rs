//! The names and namespaces of the elements and attributes that a stylesheet makes.

use super::expressions::{expand, unknown};
use super::source::{Source, value};
use super::{Compiler, later};
use crate::error::{Error, Result};
use crate::map::program::{Action, Element, Naming, XSLT};
use crate::scan::XML_URI;
use crate::tree::split_name;
use crate::tree::{Name, OwnedName, Scope};

/// The name that `xsl:element` makes.
pub(in crate::map) fn resolve_element<'a>(
    name: &'a str,
    namespace: Option<&'a str>,
    scope: &'a Scope,
) -> Result<Name<'a>> {
    resolve(name, namespace, scope, true)
}

/// The name that `xsl:attribute` makes.
pub(in crate::map) fn resolve_attribute<'a>(
    name: &'a str,
    namespace: Option<&'a str>,
    scope: &'a Scope,
) -> Result<Name<'a>> {
    if name.trim_ascii() == "xmlns" {
        return Err(Error::usage(
            "`xmlns` declares a namespace, and cannot be made as an attribute",
        ));
    }
    resolve(name, namespace, scope, false)
}

fn resolve<'a>(
    name: &'a str,
    namespace: Option<&'a str>,
    scope: &'a Scope,
    takes_default: bool,
) -> Result<Name<'a>> {
    let name = name.trim_ascii();
    let (prefix, local) = split_name(name)?;
    let uri =
        namespace.map_or_else(|| expand(name, scope, takes_default).map(|(uri, _)| uri), Ok)?;
    let is_reserved = prefix == "xmlns" || prefix == "xml" && uri != XML_URI;
    Ok(Name::new(if uri.is_empty() || is_reserved { local } else { name }, uri))
}

impl Compiler {
    pub(super) fn literal_element(&mut self, source: Source<'_>) -> Result<Action> {
        let scope = self.result_scope(source)?;
        let mut attributes = Vec::new();
        for attribute in source.node.attributes() {
            let name = attribute.name();
            if name.uri == XSLT && later::is_attribute(name.local()) {
                return Err(later::refuse(format_args!("the attribute `{}`", name.qualified)));
            } else if name.uri != XSLT {
                let own = if name.uri.is_empty() {
                    OwnedName::new(name)
                } else {
                    self.aliased(name, Scope::EMPTY)
                };
                attributes.push((own, self.template_in(source, name.qualified, value(attribute))?));
            }
        }
        Ok(Action::Element(Box::new(Element {
            name: Naming::Fixed(self.aliased(source.node.name(), &scope)),
            sets: self.sets(source, source.attribute_in(XSLT, "use-attribute-sets"))?,
            attributes: attributes.into(),
            body: self.content(source)?,
        })))
    }

    fn aliased(&self, name: Name<'_>, scope: &Scope) -> OwnedName {
        let (prefix, uri) = self.alias(name.prefix(), name.uri);
        let qualified = if prefix.is_empty() {
            name.local().into()
        } else {
            format!("{prefix}:{}", name.local())
        };
        OwnedName::new(Name { scope, ..Name::new(&qualified, uri) })
    }

    fn alias<'a>(&'a self, prefix: &'a str, uri: &'a str) -> (&'a str, &'a str) {
        self.aliases.get(uri).map_or((prefix, uri), |(prefix, uri)| (prefix, uri))
    }

    /// The namespace nodes that a literal element takes to the result.
    fn result_scope(&mut self, source: Source<'_>) -> Result<Scope> {
        let mut excluded = source.listed_namespaces("exclude-result-prefixes")?;
        excluded.extend(
            source.listed_namespaces("extension-element-prefixes")?.into_iter().chain([XSLT]),
        );
        let kept =
            source.node.scope().bindings().into_iter().filter(|(_, uri)| !excluded.contains(uri));
        let aliased =
            kept.map(|(prefix, uri)| self.alias(prefix, uri)).filter(|(_, uri)| !uri.is_empty());
        let bindings: Vec<_> =
            aliased.map(|(prefix, uri)| (prefix.to_owned(), uri.to_owned())).collect();
        let build = |bindings: &Vec<(String, String)>| {
            bindings.iter().fold(Scope::default(), |scope, (prefix, uri)| scope.with(prefix, uri))
        };
        Ok(self.scopes.entry(bindings).or_insert_with_key(build).clone())
    }

    pub(super) fn computed_element(&mut self, source: Source<'_>) -> Result<Action> {
        Ok(Action::Element(Box::new(Element {
            name: self.naming(source)?,
            sets: self.sets(source, source.attribute("use-attribute-sets"))?,
            attributes: Box::default(),
            body: self.content(source)?,
        })))
    }

    /// Of `xsl:element` or `xsl:attribute`.
    pub(super) fn naming(&mut self, source: Source<'_>) -> Result<Naming> {
        let (name, scope) =
            (self.template_in(source, "name", source.required("name")?)?, source.node.scope());
        let namespace = source
            .attribute("namespace")
            .map(|text| self.template_in(source, "namespace", text))
            .transpose()?;
        let resolve = if source.is("element") { resolve_element } else { resolve_attribute };
        Ok(match (name.as_literal(), namespace.as_ref().map(|namespace| namespace.as_literal())) {
            (Some(name), namespace @ (None | Some(Some(_)))) => {
                Naming::Fixed(OwnedName::new(resolve(name, namespace.flatten(), scope)?))
            }
            _ => Naming::Computed { name, namespace, scope: scope.clone() },
        })
    }

    pub(super) fn sets(&mut self, source: Source<'_>, names: Option<&str>) -> Result<Box<[u32]>> {
        self.focus.calls |= names.is_some();
        let number = |name: &str| {
            let known = self.attribute_sets.keys().map(|name| &*name.1);
            self.attribute_sets
                .get(&source.expand(name)?)
                .copied()
                .ok_or_else(|| unknown("attribute set", name, known))
        };
        names.unwrap_or("").split_ascii_whitespace().map(number).collect()
    }
}
