//! JSON to XML and back, shaped by a schema if there is one.

mod scalar;
mod shape;
mod shelves;
mod source;
mod to_json;
mod to_xml;
mod tokens;

use std::io::{Read, Write};
use std::sync::Arc;

use super::{Component, Content, Message};
use crate::error::Result;
use crate::input::{Encoding, Lookahead, Sniffer};
use crate::schema::{Schema, sample};
use shape::{Member, Shape};
use source::Source;
use to_xml::Settings;
use tokens::Tokens;

/// Turns a body of JSON into XML, in constant memory.
///
/// ```
/// use xsluice::component::JsonDecoder;
///
/// let decoder = JsonDecoder::new().root("Order")?;
/// let mut xml = Vec::new();
/// decoder.convert("order.json", &br#"{"Line": [1.50, 2], "@id": 7}"#[..], &mut xml)?;
/// assert_eq!(xml, br#"<Order id="7"><Line>1.50</Line><Line>2</Line></Order>"#);
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct JsonDecoder {
    shape: Arc<Shape>,
    settings: Arc<Settings>,
    has_lines: bool,
}

impl Default for JsonDecoder {
    fn default() -> Self {
        let (declared, is_root_given, root, namespace) = Default::default();
        let settings = Settings { declared, is_root_given, root, namespace, item: "Item".into() };
        Self { shape: Arc::new(Shape::new(None)), settings: Arc::new(settings), has_lines: false }
    }
}

impl JsonDecoder {
    /// A decoder without a schema, which writes elements in the order of the keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// A decoder that takes namespaces, order and attributes from `schema`.
    pub fn with_schema(schema: &Schema) -> Result<Self> {
        let mut decoder = Self { shape: Arc::new(Shape::new(Some(schema.clone()))), ..Self::new() };
        let root = sample::root::choose(schema.model(), None)?;
        Arc::make_mut(&mut decoder.settings).declared = Some(Member::root(schema.model(), root));
        Ok(decoder)
    }

    /// Names the root element, as `name` or `namespace#name`.
    pub fn root(mut self, root: &str) -> Result<Self> {
        let settings = Arc::make_mut(&mut self.settings);
        settings.is_root_given = true;
        if let Some(model) = self.shape.model() {
            settings.declared = Some(Member::root(model, sample::root::choose(model, Some(root))?));
        } else {
            let (namespace, name) = root.rsplit_once('#').unwrap_or(("", root));
            to_xml::check_name(namespace, name)?;
            (settings.namespace, settings.root) = (namespace.into(), Some(name.into()));
        }
        Ok(self)
    }

    /// Without a schema, names the elements of an array at the top. The default is `Item`.
    pub fn item(mut self, name: &str) -> Result<Self> {
        to_xml::check_name("", name)?;
        Arc::make_mut(&mut self.settings).item = name.into();
        Ok(self)
    }

    /// Reads JSON Lines, and gives a message for each line.
    #[must_use]
    pub fn lines(self) -> Self {
        Self { has_lines: true, ..self }
    }

    /// Converts one JSON value, which errors call `name`, to a document in UTF-8.
    pub fn convert(&self, name: &str, json: impl Read, mut xml: impl Write) -> Result<()> {
        self.convert_all(Tokens::new(name, json, None)?, &mut xml)
    }

    fn convert_all(&self, mut tokens: Tokens<'_>, xml: &mut dyn Write) -> Result<()> {
        to_xml::convert(&self.shape, &self.settings, &mut tokens, xml)?;
        if tokens.peek()?.is_none() {
            return Ok(());
        }
        let error = tokens.unexpected("the end of the JSON");
        Err(tokens.source.locate(error.with_help("JSON Lines needs the decoder's `lines` option")))
    }
}

impl Component for JsonDecoder {
    fn probe(&self, opening: &[u8], _: &Message) -> bool {
        matches!(first_mark(opening), Some(b'{' | b'['))
    }

    fn process(
        &self,
        message: Message,
        out: &mut (dyn FnMut(Message) -> Result<()> + Send),
    ) -> Result<()> {
        let charset = message.body().encoding(message.name())?;
        if !self.has_lines {
            let (decoder, json) = (self.clone(), message.clone());
            let xml = Content::from_writer(move |xml| {
                decoder.convert_all(Tokens::new(json.name(), json.content().open()?, charset)?, xml)
            });
            return out(converted(&message, xml, "application/xml"));
        }
        let mut tokens = Tokens::new(message.name(), message.content().open()?, charset)?;
        let model = converted(&message, Content::from_bytes([]), "application/xml");
        while tokens.peek()?.is_some() {
            let convert = |xml: &mut (dyn Write + Send)| {
                to_xml::convert(&self.shape, &self.settings, &mut tokens, xml)
            };
            out(model.with_content(Content::spool(convert)?))?;
        }
        Ok(())
    }
}

/// Turns a body of XML into JSON, in constant memory.
///
/// ```
/// use xsluice::component::JsonEncoder;
///
/// let schema = xsluice::Schema::from_bytes("order.xsd", br#"
///   <schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="Order"><complexType>
///     <sequence><element name="Line" type="decimal" maxOccurs="9"/></sequence>
///   </complexType></element></schema>"#)?;
/// let (xml, mut json) = (&b"<Order><Line>1.50</Line></Order>"[..], Vec::new());
/// JsonEncoder::with_schema(&schema).convert("order.xml", xml, &mut json)?;
/// assert_eq!(json, br#"{"Order":{"Line":[1.50]}}"#);
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
pub struct JsonEncoder {
    shape: Arc<Shape>,
    has_outer_object: bool,
}

impl Default for JsonEncoder {
    fn default() -> Self {
        Self { shape: Arc::new(Shape::new(None)), has_outer_object: true }
    }
}

impl JsonEncoder {
    /// An encoder without a schema: all values are strings, and only what repeats is an array.
    pub fn new() -> Self {
        Self::default()
    }

    /// An encoder that takes arrays, numbers and booleans from `schema`.
    pub fn with_schema(schema: &Schema) -> Self {
        Self { shape: Arc::new(Shape::new(Some(schema.clone()))), has_outer_object: true }
    }

    /// Writes the root's value alone, without the object that names it.
    #[must_use]
    pub fn without_outer_object(self) -> Self {
        Self { has_outer_object: false, ..self }
    }

    /// Converts a document, which errors call `name`, to JSON in UTF-8.
    pub fn convert(&self, name: &str, xml: impl Read, mut json: impl Write) -> Result<()> {
        self.convert_from(name, xml, None, &mut json)
    }

    fn convert_from(
        &self,
        name: &str,
        xml: impl Read,
        forced: Option<Encoding>,
        json: &mut dyn Write,
    ) -> Result<()> {
        let mut xml = Lookahead::new(xml);
        let encoding = xml.encoding(Sniffer { forced, is_strict: false }, name)?;
        to_json::convert(&self.shape, self.has_outer_object, Source::new(name, xml, encoding), json)
    }
}

impl Component for JsonEncoder {
    fn probe(&self, opening: &[u8], _: &Message) -> bool {
        first_mark(opening) == Some(b'<')
    }

    fn process(
        &self,
        message: Message,
        out: &mut (dyn FnMut(Message) -> Result<()> + Send),
    ) -> Result<()> {
        let (encoder, xml, charset) =
            (self.clone(), message.clone(), message.body().encoding(message.name())?);
        let json = Content::from_writer(move |json| {
            encoder.convert_from(xml.name(), xml.content().open()?, charset, json)
        });
        out(converted(&message, json, "application/json"))
    }
}

/// The first byte that is no part of white space or a byte order mark, in UTF-8 or UTF-16.
fn first_mark(opening: &[u8]) -> Option<u8> {
    opening.iter().copied().find(|byte| !b" \t\r\n\0\xEF\xBB\xBF\xFE\xFF".contains(byte))
}

fn converted(message: &Message, content: Content, content_type: &str) -> Message {
    let body = message.body().with_content(content);
    message.with_body(body.with_content_type(content_type).with_charset("utf-8"))
}
