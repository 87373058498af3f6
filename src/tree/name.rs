//! Names, and the namespaces that are in scope where they stand.

use std::sync::Arc;

use crate::error::{Error, Result, shown};
use crate::scan::{is_name_char, is_name_start};

/// Whether `text` is an XML name without a colon.
pub(crate) fn is_plain_name(text: &str) -> bool {
    text.starts_with(is_name_start) && text.chars().all(is_name_char)
}

/// The prefix and local part of a qualified name.
pub(crate) fn split_name(name: &str) -> Result<(&str, &str)> {
    match name.split_once(':') {
        None if is_plain_name(name) => Ok(("", name)),
        Some((prefix, local)) if is_plain_name(prefix) && is_plain_name(local) => {
            Ok((prefix, local))
        }
        _ => Err(Error::usage(format!("`{}` is not an XML name", shown(name.as_bytes())))),
    }
}

/// The name of an element, an attribute or a processing instruction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Name<'a> {
    pub qualified: &'a str,
    /// Where the local part starts in `qualified`: 0, or just past the colon.
    pub local_at: usize,
    pub uri: &'a str,
    /// An element's namespace nodes. They need not bind its own prefix.
    pub scope: &'a Scope,
}

impl<'a> Name<'a> {
    pub fn new(qualified: &'a str, uri: &'a str) -> Self {
        let local_at = qualified.find(':').map_or(0, |colon| colon + 1);
        Self { qualified, local_at, uri, scope: Scope::EMPTY }
    }

    #[inline]
    pub fn local(&self) -> &'a str {
        &self.qualified[self.local_at..]
    }

    #[inline]
    pub fn prefix(&self) -> &'a str {
        &self.qualified[..self.local_at.saturating_sub(1)]
    }
}

/// A [`Name`] that owns its parts.
#[derive(Debug, Clone)]
pub(crate) struct OwnedName {
    /// The qualified name, and then the URI.
    text: Box<str>,
    local_at: usize,
    uri_at: usize,
    scope: Scope,
}

impl OwnedName {
    pub fn new(name: Name<'_>) -> Self {
        Self {
            text: [name.qualified, name.uri].concat().into(),
            local_at: name.local_at,
            uri_at: name.qualified.len(),
            scope: name.scope.clone(),
        }
    }

    #[inline]
    pub fn get(&self) -> Name<'_> {
        let (qualified, uri) = self.text.split_at(self.uri_at);
        Name { qualified, local_at: self.local_at, uri, scope: &self.scope }
    }
}

/// Namespace declarations, each sharing those outside it. The prefix `xml` is not among them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scope(Option<Arc<Declaration>>);

#[derive(Debug)]
struct Declaration {
    prefix: Box<str>,
    uri: Box<str>,
    outer: Scope,
}

impl Scope {
    pub const EMPTY: &'static Self = &Self(None);

    /// This scope with one more declaration. An empty URI undeclares the default namespace.
    pub fn with(&self, prefix: &str, uri: &str) -> Self {
        let (prefix, uri) = (prefix.into(), uri.into());
        Self(Some(Arc::new(Declaration { prefix, uri, outer: self.clone() })))
    }

    /// Equal for two scopes that are alive together only if they are one. The empty scope's is 0.
    #[inline]
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |declaration| Arc::as_ptr(declaration).addr())
    }

    /// The innermost declaration's prefix and URI, and the scope outside it.
    #[inline]
    pub fn innermost(&self) -> Option<(&str, &str, &Self)> {
        self.0.as_deref().map(|Declaration { prefix, uri, outer }| (&**prefix, &**uri, outer))
    }

    pub fn declarations(&self) -> impl Iterator<Item = (&str, &str)> {
        std::iter::successors(self.innermost(), |(_, _, outer)| outer.innermost())
            .map(|(prefix, uri, _)| (prefix, uri))
    }

    /// What `prefix` is bound to. The empty prefix is always bound, if only to no namespace.
    pub fn uri(&self, prefix: &str) -> Option<&str> {
        let declared = self.declarations().find(|(known, _)| *known == prefix);
        declared.map(|(_, uri)| uri).or(match prefix {
            "" => Some(""),
            "xml" => Some(crate::scan::XML_URI),
            _ => None,
        })
    }

    /// The prefixes and URIs that are in force, outermost first.
    pub fn bindings(&self) -> Vec<(&str, &str)> {
        let mut seen = hashbrown::HashSet::new();
        let is_in_force = |(prefix, uri): &(_, &str)| seen.insert(*prefix) && !uri.is_empty();
        let mut bindings: Vec<_> = self.declarations().filter(is_in_force).collect();
        bindings.reverse();
        bindings
    }
}

// A tag may have very many declarations, and dropping them must not recurse.
impl Drop for Declaration {
    fn drop(&mut self) {
        while let Some(mut outer) = self.outer.0.take().and_then(Arc::into_inner) {
            self.outer = std::mem::take(&mut outer.outer);
        }
    }
}
