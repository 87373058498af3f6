//! The message types that a set of schemas declares, and what each promotes.

use crate::error::{Error, Place, nearest};
use crate::value::ValueType;
use crate::xpath::forward::Prefixes;

/// The first property of every catalog.
pub(crate) const MESSAGE_TYPE: &str = "BTS.MessageType";

/// How many types an error lists.
const MOST_LISTED: usize = 8;

#[derive(Default)]
pub(crate) struct Catalog {
    pub properties: Vec<Declared>,
    pub types: Vec<MessageType>,
    /// Whether a message may be of a type that is not among them.
    pub is_open: bool,
}

/// A property that some type promotes, or a distinguished field.
pub(crate) struct Declared {
    pub name: String,
    /// Qualified names that mean it too.
    pub aliases: Vec<String>,
    pub compared_as: Option<ValueType>,
    /// For a distinguished field, which does not route: the path of a field that would.
    pub distinguished_at: Option<String>,
}

/// The name of an element that a schema declares.
pub(crate) struct MessageType {
    pub uri: String,
    pub local: String,
    /// `namespace#root`, or a bare `root`.
    pub name: String,
    pub file: String,
    /// A second schema that claims the type.
    pub rival: Option<String>,
    /// Otherwise it is a record only where a records path says so.
    pub is_root: bool,
    /// Whether it would be a root, but for its schema's `root_reference`.
    pub is_passed_over: bool,
    /// For an envelope, the parent of its documents.
    pub body: Option<SchemaPath>,
    /// Whether the schema does not let the body be absent.
    pub needs_body: bool,
    pub promotions: Vec<Promotion>,
}

pub(crate) struct Promotion {
    /// Its place in [`Catalog::properties`].
    pub property: usize,
    pub path: SchemaPath,
    /// The node's default or fixed value.
    pub preset: Option<String>,
}

/// An absolute path in strict XPath, for which a message's root element is the document's.
pub(crate) struct SchemaPath {
    pub text: String,
    pub prefixes: Prefixes,
    pub place: Place,
}

impl SchemaPath {
    /// Moves an error from the path's text to its line of the schema.
    pub fn blame(&self, error: Error) -> Error {
        let error = error.in_expression("", &self.text);
        let Place { before, after, .. } = error.place().unwrap_or(&self.place).clone();
        error.with_place(Place { before, after, ..self.place.clone() })
    }
}

impl MessageType {
    pub fn name_of(uri: &str, local: &str) -> String {
        if uri.is_empty() { local.to_owned() } else { format!("{uri}#{local}") }
    }
}

impl Catalog {
    /// With no types, and no property but the type's name.
    pub fn empty() -> Self {
        let (aliases, distinguished_at) = Default::default();
        let (name, compared_as) = (MESSAGE_TYPE.to_owned(), Some(ValueType::Text));
        let properties = vec![Declared { name, aliases, compared_as, distinguished_at }];
        Self { properties, ..Self::default() }
    }

    pub fn has_envelopes(&self) -> bool {
        self.types.iter().any(|own| own.body.is_some())
    }

    /// What to say of a message of the type `name`, which is none of these.
    pub fn help_for_unknown(&self, name: &str) -> String {
        let local = name.rsplit('#').next().unwrap_or(name);
        let roots = || self.types.iter().filter(|known| known.is_root);
        let mut listed: Vec<_> =
            roots().take(MOST_LISTED).map(|known| format!("`{}`", known.name)).collect();
        let others = roots().count() - listed.len();
        listed.extend((others > 0).then(|| format!("and {others} more")));
        let known = match listed.len() {
            0 => "the schemas declare no message type".to_owned(),
            _ => format!("the known types are {}", listed.join(", ")),
        };
        if let Some(own) = self.types.iter().find(|own| own.is_passed_over && own.name == name) {
            return format!("{} declares it, but has another root_reference; {known}", own.file);
        }
        let alike = nearest(local, roots().map(|known| known.local.as_str()));
        let namesakes = roots().filter(|known| Some(known.local.as_str()) == alike);
        match namesakes.min_by_key(|known| strsim::levenshtein(&known.name, name)) {
            Some(nearest) => format!("the nearest is `{}`; {known}", nearest.name),
            None => format!("add its schema with --schema; {known}"),
        }
    }
}
