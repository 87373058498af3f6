//! An immutable message: its parts and its properties.

use std::sync::Arc;

use super::{Content, Standing};
use crate::error::{ErrorKind, Result};
use crate::input::Encoding;

/// One or more [`Part`]s, of which the first is the body, and named properties. It never changes:
/// the `with_` methods give changed copies, which share the content.
///
/// ```
/// use xsluice::component::{Content, Message};
///
/// let order = Message::new("order.xml", Content::from_bytes("<Order/>")).with_promoted("id", "7");
/// let noted = order.with_written("id", "8");
/// assert_eq!((order.property("id"), order.is_promoted("id")), (Some("7"), true));
/// assert_eq!((noted.property("id"), noted.is_promoted("id")), (Some("8"), false));
/// ```
#[derive(Clone, Debug)]
pub struct Message {
    name: Arc<str>,
    parts: Arc<[Part]>,
    properties: Arc<Vec<Property>>,
}

/// A named value in a [`Message`]'s context.
#[derive(Clone, Debug)]
pub struct Property {
    name: Arc<str>,
    value: Arc<str>,
    standing: Standing,
}

/// A [`Message`]'s body, or an attachment.
#[derive(Clone, Debug)]
pub struct Part {
    name: Arc<str>,
    content_type: Option<Arc<str>>,
    charset: Option<Arc<str>>,
    content: Content,
}

impl Message {
    /// A message of one part, called `body`. Errors call the message `name`.
    pub fn new(name: &str, content: Content) -> Self {
        Self::of_parts(name, [Part::new("body", content)])
    }

    /// There must be at least one.
    pub(crate) fn of_parts(name: &str, parts: impl IntoIterator<Item = Part>) -> Self {
        Self { name: name.into(), parts: parts.into_iter().collect(), properties: Arc::default() }
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first part.
    pub fn body(&self) -> &Part {
        &self.parts[0]
    }

    /// The body's content.
    pub fn content(&self) -> &Content {
        self.body().content()
    }

    /// The body, and then the others.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The value of a property, promoted or written.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.find(name).map(Property::value)
    }

    /// Whether it has the property, and filters may see it.
    pub fn is_promoted(&self, name: &str) -> bool {
        self.find(name).is_some_and(Property::is_promoted)
    }

    /// In the order in which they were first set.
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    /// How often it has been published again, or has come back in.
    #[cfg(feature = "service")]
    pub(crate) fn hops(&self) -> u32 {
        self.property(super::HOP_COUNT).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    /// Whether it is a clone of `other`.
    #[cfg(feature = "service")]
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.properties, &other.properties)
            && Arc::ptr_eq(&self.parts, &other.parts)
            && Arc::ptr_eq(&self.name, &other.name)
    }

    /// A copy with these properties too, which share their texts with the originals.
    #[cfg(feature = "service")]
    pub(crate) fn with_all(
        &self,
        more: &[Property],
        last: impl IntoIterator<Item = Property>,
    ) -> Self {
        let mut properties = Vec::with_capacity(self.properties.len() + more.len() + 2);
        properties.extend_from_slice(&self.properties);
        more.iter().cloned().chain(last).for_each(|own| {
            properties.retain(|old| old.name != own.name);
            properties.push(own);
        });
        Self {
            name: Arc::clone(&self.name),
            parts: Arc::clone(&self.parts),
            properties: Arc::new(properties),
        }
    }

    /// A copy of whose properties none is promoted.
    #[cfg(feature = "service")]
    pub(crate) fn demoted(&self) -> Self {
        let written = |own: &Property| Property { standing: Standing::Written, ..own.clone() };
        Self { properties: Arc::new(self.properties.iter().map(written).collect()), ..self.clone() }
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name() == name)
    }

    /// A copy that errors call `name`.
    pub fn with_name(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// A copy whose body has other content, and the same name, type and charset.
    pub fn with_content(&self, content: Content) -> Self {
        self.with_body(self.body().with_content(content))
    }

    /// A copy with another body, and the same other parts.
    pub fn with_body(&self, body: Part) -> Self {
        self.with_parts(body, self.parts[1..].iter().cloned())
    }

    /// A copy with one more part, at the end.
    pub fn with_part(&self, part: Part) -> Self {
        Self { parts: self.parts.iter().cloned().chain([part]).collect(), ..self.clone() }
    }

    /// A copy with only these parts.
    pub fn with_parts(&self, body: Part, others: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: [body].into_iter().chain(others).collect(), ..self.clone() }
    }

    /// A copy with a property that filters may see.
    pub fn with_promoted(&self, name: &str, value: &str) -> Self {
        self.with_properties([(name, Some(value), Standing::Promoted)])
    }

    /// A copy with a property that filters do not see, even if it was promoted before.
    pub fn with_written(&self, name: &str, value: &str) -> Self {
        self.with_properties([(name, Some(value), Standing::Written)])
    }

    /// A copy that lacks the property.
    pub fn without_property(&self, name: &str) -> Self {
        self.with_properties([(name, None, Standing::Written)])
    }

    /// A null removes its property.
    pub(crate) fn with_properties<'a>(
        &self,
        changes: impl IntoIterator<Item = (&'a str, Option<&'a str>, Standing)>,
    ) -> Self {
        let mut properties = self.properties.to_vec();
        for (name, value, standing) in changes {
            let at = properties.iter().position(|property| property.name() == name);
            let new = value.map(|value| Property::new(name, value, standing));
            match (at, new) {
                (Some(at), Some(new)) => properties[at] = new,
                (Some(at), None) => _ = properties.remove(at),
                (None, new) => properties.extend(new),
            }
        }
        Self { properties: Arc::new(properties), ..self.clone() }
    }
}

impl Property {
    pub(crate) fn new(name: &str, value: &str, standing: Standing) -> Self {
        Self { name: name.into(), value: value.into(), standing }
    }

    /// Such as `BTS.MessageType`, or a field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// As text, untrimmed.
    pub fn value(&self) -> &str {
        &self.value
    }

    /// Whether filters may see it.
    pub fn is_promoted(&self) -> bool {
        self.standing == Standing::Promoted
    }

    pub(crate) fn standing(&self) -> Standing {
        self.standing
    }
}

impl Part {
    /// A part with no content type and no charset.
    pub fn new(name: &str, content: Content) -> Self {
        Self { name: name.into(), content_type: None, charset: None, content }
    }

    /// Such as `body`, or an attachment's file name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Such as `application/xml`, without parameters.
    pub fn content_type(&self) -> Option<&str> {
        self.content_type.as_deref()
    }

    /// The encoding that the transport or a component gave for it, such as `utf-8`.
    pub fn charset(&self) -> Option<&str> {
        self.charset.as_deref()
    }

    /// What its charset stands for. An unknown one is the fault of the `message`.
    pub(crate) fn encoding(&self, message: &str) -> Result<Option<Encoding>> {
        let named = self.charset().map(Encoding::named).transpose();
        named.map_err(|error| error.with_kind(ErrorKind::Encoding).with_context(message))
    }

    /// Its bytes.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// A copy with another name.
    pub fn with_name(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// A copy with another content type, or with `None`.
    pub fn with_content_type<'a>(&self, content_type: impl Into<Option<&'a str>>) -> Self {
        Self { content_type: content_type.into().map(Arc::from), ..self.clone() }
    }

    /// A copy with another charset, or with `None`.
    pub fn with_charset<'a>(&self, charset: impl Into<Option<&'a str>>) -> Self {
        Self { charset: charset.into().map(Arc::from), ..self.clone() }
    }

    /// A copy with other content.
    pub fn with_content(&self, content: Content) -> Self {
        Self { content, ..self.clone() }
    }
}
