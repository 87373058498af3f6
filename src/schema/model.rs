//! A compiled set of schemas: XML Schema's components, with every reference resolved.

use std::sync::Arc;

use hashbrown::HashMap;

use super::simple::SimpleType;
use crate::tree::Scope;

/// Indexes into the [`Model`]'s lists.
pub(crate) type UriId = u32;
pub(crate) type TypeId = u32;
pub(crate) type ElementId = u32;
pub(crate) type ConstraintId = u32;
pub(crate) type FileId = u32;

/// Where the built-in types are declared.
pub(crate) const NO_FILE: FileId = FileId::MAX;
pub(crate) const NO_URI: UriId = 0;
pub(crate) const XSI_URI: UriId = 1;
/// `xs:anyType`: mixed, with a lax wildcard for any elements and one for any attributes.
pub(crate) const ANY_TYPE: TypeId = 0;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Name {
    pub uri: UriId,
    pub local: Box<str>,
}

#[derive(Default)]
pub(crate) struct Model {
    pub files: Vec<File>,
    pub uris: Vec<Box<str>>,
    pub uri_ids: HashMap<Box<str>, UriId>,
    pub types: Vec<Type>,
    /// Global and local.
    pub elements: Vec<Element>,
    pub constraints: Vec<Constraint>,
    /// By namespace, and then by local name. The built-in types are among them.
    pub globals: Vec<Globals>,
}

/// A name has several declarations if schemas that know nothing of each other share it.
#[derive(Default)]
pub(crate) struct Globals {
    pub types: HashMap<Box<str>, Vec<(FileId, TypeId)>>,
    pub elements: HashMap<Box<str>, Vec<ElementId>>,
    pub attributes: HashMap<Box<str>, Vec<(FileId, Attribute)>>,
}

pub(crate) struct File {
    pub name: Arc<str>,
    pub target: UriId,
    /// Whether the caller named it or its folder, and it was not only reached from another.
    pub is_given: bool,
    /// Those that it includes, redefines and imports.
    pub links: Vec<FileId>,
    /// Those that each of its `include`, `redefine` and `import` elements has led to.
    #[cfg(feature = "soap")]
    pub references: Vec<Vec<FileId>>,
    /// In UTF-8, whatever it declares.
    #[cfg(feature = "soap")]
    pub text: Vec<u8>,
    pub annotations: Vec<Annotation>,
}

/// Where a component is declared.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Site {
    pub file: FileId,
    pub line: u32,
}

/// An element inside `xs:appinfo`, such as BizTalk's `b:recordInfo`.
#[derive(Debug, Clone)]
pub(crate) struct Annotation {
    pub uri: Box<str>,
    pub local: Box<str>,
    /// By local name.
    pub attributes: Vec<(Box<str>, Box<str>)>,
    pub scope: Scope,
    pub children: Vec<Annotation>,
    pub site: Site,
}

/// A set of ways to derive or substitute.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Derivations {
    pub extension: bool,
    pub restriction: bool,
    pub substitution: bool,
}

pub(crate) struct Type {
    pub name: Option<Name>,
    /// `xs:anyType` is its own.
    pub base: TypeId,
    /// Otherwise it is a restriction, a list or a union.
    pub is_extension: bool,
    pub is_complex: bool,
    pub is_abstract: bool,
    pub block: Derivations,
    /// If it is a union, or a restriction of one.
    pub members: Vec<TypeId>,
    /// These three are as they are in effect, with what is inherited.
    pub content: Content,
    pub attributes: Vec<Attribute>,
    pub any_attribute: Option<Wildcard>,
}

pub(crate) enum Content {
    Empty,
    Simple(Arc<SimpleType>),
    /// Mixed content with no elements has an empty sequence.
    Elements {
        particle: Particle,
        is_mixed: bool,
    },
}

#[derive(Clone)]
pub(crate) struct Particle {
    pub min: u32,
    /// `None` is unbounded. A larger number than fits is that too. It is never 0.
    pub max: Option<u32>,
    pub term: Term,
    /// Those of a `ref` to an element or a group, which say something of this use alone.
    pub annotations: Vec<Annotation>,
}

#[derive(Clone)]
pub(crate) enum Term {
    Element(ElementId),
    Any(Wildcard),
    /// A named group is shared by all that refer to it.
    Group(Arc<Group>),
}

pub(crate) struct Group {
    pub compositor: Compositor,
    pub particles: Vec<Particle>,
    #[cfg_attr(not(feature = "flat"), allow(dead_code))]
    pub annotations: Vec<Annotation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compositor {
    Sequence,
    Choice,
    /// Only ever a type's whole content, of elements that occur at most once.
    All,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Wildcard {
    /// Whether it takes the namespaces that are not listed. `##other` lists no namespace too.
    pub is_negated: bool,
    pub uris: Vec<UriId>,
    pub processing: Processing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Processing {
    Strict,
    Lax,
    Skip,
}

pub(crate) struct Element {
    pub name: Name,
    pub of_type: TypeId,
    pub is_global: bool,
    pub is_abstract: bool,
    pub is_nillable: bool,
    pub block: Derivations,
    pub preset: Option<Preset>,
    /// All that may stand in its place, through any number of groups, and that nothing blocks.
    pub substitutes: Vec<ElementId>,
    pub constraints: Vec<ConstraintId>,
    pub annotations: Vec<Annotation>,
    pub site: Site,
}

/// A declaration together with its use. One that is prohibited is left out.
#[derive(Clone)]
pub(crate) struct Attribute {
    pub name: Name,
    pub of_type: Arc<SimpleType>,
    pub is_required: bool,
    pub preset: Option<Preset>,
    pub annotations: Vec<Annotation>,
}

/// A default or fixed value.
#[derive(Clone)]
pub(crate) struct Preset {
    pub text: Box<str>,
    pub is_fixed: bool,
    /// For the prefix of a QName.
    pub scope: Scope,
}

pub(crate) struct Constraint {
    pub name: Name,
    pub kind: ConstraintKind,
    /// Each is a union of paths.
    pub selector: Vec<Path>,
    pub fields: Vec<Vec<Path>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConstraintKind {
    Unique,
    Key,
    Reference(ConstraintId),
}

/// `.//` if it `is_deep`, then child steps, and then perhaps an attribute. `.` steps are left out.
pub(crate) struct Path {
    pub is_deep: bool,
    pub steps: Vec<NameTest>,
    pub attribute: Option<NameTest>,
}

/// `None` is any.
pub(crate) struct NameTest {
    pub uri: Option<UriId>,
    pub local: Option<Box<str>>,
}

impl Wildcard {
    /// `None` is a namespace that no schema mentions.
    pub fn takes(&self, uri: Option<UriId>) -> bool {
        uri.is_some_and(|uri| self.uris.contains(&uri)) != self.is_negated
    }
}

impl Model {
    /// Whether `derived` is `base`, or comes from it in none of the `blocked` ways.
    pub fn derives(&self, derived: TypeId, base: TypeId, blocked: Derivations) -> bool {
        let mut own = derived;
        while own != base {
            let step = &self.types[own as usize];
            let is_blocked =
                if step.is_extension { blocked.extension } else { blocked.restriction };
            if own == ANY_TYPE || is_blocked {
                let members = &self.types[base as usize].members;
                return !blocked.restriction
                    && members.iter().any(|member| self.derives(derived, *member, blocked));
            }
            own = step.base;
        }
        true
    }
}
