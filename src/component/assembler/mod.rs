//! Puts documents in their envelope and their encoding.

mod demotion;
#[cfg(feature = "schema")]
mod envelope;

use std::sync::Arc;

use hashbrown::HashSet;

use super::xml::Writer;
use super::{Component, Content, Message, Out};
use crate::charset::Charset;
use crate::error::{Error, ErrorKind, Result};
use crate::message::{MESSAGE_TYPE, SOURCE_CHARSET, Standing};
use demotion::Demotions;
#[cfg(feature = "flat")]
pub(super) use demotion::{Demotion, takes};

pub(super) const TARGET_CHARSET: &str = "XMLNORM.TargetCharset";

/// Writes XML as its receiver wants it: with values of the context demoted into it, in an envelope,
/// and in an encoding. A character that the encoding lacks becomes a reference where XML allows
/// one, and is otherwise an error.
///
/// ```
/// # #[cfg(feature = "schema")] {
/// use xsluice::component::{Content, Message, SendPipeline, XmlAssembler};
///
/// let schema = xsluice::Schema::from_files(["corpus/schemas/shipping"])?;
/// let assembler = XmlAssembler::with_schema(schema)?.envelope("Manifest")?;
/// let pipeline = SendPipeline::builder().assemble(assembler).build();
///
/// let letter = Content::from_bytes("<Letter xmlns='urn:example:parcels' id='1'/>");
/// let letter = Message::new("letter.xml", letter).with_promoted("Depot", "Hull");
/// let sent = pipeline.send_batch([letter.clone(), letter])?;
/// let manifest = String::from_utf8(sent[0].content().to_vec()?).unwrap();
/// assert!(manifest.contains("<ns0:Depot>Hull</ns0:Depot><ns0:Items><Letter"));
/// # }
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct XmlAssembler {
    #[cfg(feature = "schema")]
    schema: Option<(crate::schema::Schema, Arc<crate::message::Catalog>)>,
    demotions: Arc<Demotions>,
    /// The numbers of their types, outermost first.
    envelopes: Vec<usize>,
    charset: Option<Charset>,
    has_declaration: bool,
    has_mark: bool,
}

/// A piece of an envelope.
#[cfg_attr(not(feature = "schema"), allow(dead_code))]
enum Piece {
    /// A name, and attributes among which are the namespace declarations.
    Start(String, Vec<(String, String)>),
    Text(String),
    End,
    Documents,
}

impl Default for XmlAssembler {
    fn default() -> Self {
        Self::new()
    }
}

impl XmlAssembler {
    /// With a declaration and a byte order mark, as in BizTalk, and with no schema.
    pub fn new() -> Self {
        Self {
            #[cfg(feature = "schema")]
            schema: None,
            demotions: Arc::default(),
            envelopes: Vec::new(),
            charset: None,
            has_declaration: true,
            has_mark: true,
        }
    }

    /// The encoding to write, unless a message has `XMLNORM.TargetCharset`. The default is its
    /// `XMLNORM.SourceCharset`, and without that UTF-8.
    pub fn encoding(self, label: &str) -> Result<Self> {
        Ok(Self { charset: Some(Charset::named(label)?), ..self })
    }

    /// Whether to begin with an XML declaration.
    pub fn declaration(self, has_declaration: bool) -> Self {
        Self { has_declaration, ..self }
    }

    /// Whether UTF-8, UTF-16LE and UTF-16BE begin with a byte order mark. UTF-16 always does.
    pub fn byte_order_mark(self, has_mark: bool) -> Self {
        Self { has_mark, ..self }
    }

    fn charset_for(&self, message: &Message) -> Result<Charset> {
        Ok(match charset_of(message, TARGET_CHARSET)?.or(self.charset) {
            Some(charset) => charset,
            None => charset_of(message, SOURCE_CHARSET)?.unwrap_or_default(),
        })
    }

    /// `model` gives the result its name, context and parts.
    fn assemble(
        &self,
        model: &Message,
        pieces: Vec<Piece>,
        documents: Vec<Message>,
    ) -> Result<Message> {
        let (charset, demotions) = (self.charset_for(model)?, Arc::clone(&self.demotions));
        let mut prolog = String::new();
        if self.has_mark && matches!(charset.name(), "UTF-8" | "UTF-16LE" | "UTF-16BE") {
            prolog.push('\u{FEFF}');
        }
        if self.has_declaration {
            prolog.extend(["<?xml version=\"1.0\" encoding=\"", charset.name(), "\"?>"]);
        }
        let content = Content::from_writer(move |out| {
            let mut out = Writer::new(charset, out);
            out.markup(&prolog, "the declaration")?;
            for piece in &pieces {
                match piece {
                    Piece::Start(name, attributes) => {
                        out.start(name)?;
                        attributes.iter().try_for_each(|(name, value)| out.attribute(name, value))
                    }
                    Piece::Text(text) => out.text(text),
                    Piece::End => out.end(),
                    Piece::Documents => {
                        documents.iter().try_for_each(|own| demotions.copy(own, &mut out))
                    }
                }?;
            }
            out.finish()
        });
        let body = model.body().with_content(content).with_charset(charset.name());
        Ok(model.with_body(body.with_content_type("application/xml")))
    }

    #[cfg(not(feature = "schema"))]
    fn wrapping(&self, _: &[Message]) -> Result<(Vec<Piece>, &str)> {
        unreachable!("an envelope needs a schema")
    }
}

pub(super) fn charset_of(message: &Message, property: &str) -> Result<Option<Charset>> {
    message.property(property).map(Charset::named).transpose().map_err(|error| {
        error.with_kind(ErrorKind::Record).with_context(property).with_context(message.name())
    })
}

/// The first message, with only the properties that all agree on, and with everyone's other parts.
pub(super) fn merged(first: &Message, all: &[Message]) -> Message {
    let disputed = first.properties().iter().filter(|property| {
        all.iter().any(|own| own.property(property.name()) != Some(property.value()))
    });
    // Every document of an interchange has that interchange's parts.
    let (others, mut seen) = (all.iter().flat_map(|own| &own.parts()[1..]), HashSet::new());
    let others =
        others.filter(|&part| seen.insert((part.name(), part.content().address()))).cloned();
    first
        .with_properties(disputed.map(|property| (property.name(), None, Standing::Written)))
        .with_parts(first.body().clone(), others)
}

impl Component for XmlAssembler {
    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        self.process_batch(vec![message], out)
    }

    fn process_batch(&self, messages: Vec<Message>, out: Out<'_>) -> Result<()> {
        let Some(first) = messages.first().filter(|_| !self.envelopes.is_empty()) else {
            let alone =
                |own: Message| self.assemble(&own, vec![Piece::Documents], vec![own.clone()]);
            return messages.into_iter().try_for_each(|own| out(alone(own)?));
        };
        agreed(&messages, |own| own.property(TARGET_CHARSET), TARGET_CHARSET)?;
        let (pieces, of_type) = self.wrapping(&messages)?;
        let model = merged(first, &messages).with_promoted(MESSAGE_TYPE, of_type);
        out(self.assemble(&model, pieces, messages)?)
    }
}

/// The value of something that an envelope or a header has only once.
pub(super) fn agreed<'m>(
    messages: &'m [Message],
    value_of: impl Fn(&'m Message) -> Option<&'m str>,
    name: &str,
) -> Result<Option<&'m str>> {
    let Some(first) = messages.first() else { return Ok(None) };
    let Some(other) = messages.iter().find(|own| value_of(own) != value_of(first)) else {
        return Ok(value_of(first));
    };
    let [first, other] = [first, other].map(|own| match value_of(own) {
        Some(value) => format!("\"{}\" in {}", crate::error::shown(value.as_bytes()), own.name()),
        None => format!("missing in {}", own.name()),
    });
    let message = format!("a batch has one `{name}`, but it is {first} and {other}");
    Err(Error::new(ErrorKind::Record, message)
        .with_help("send them in separate batches, or set the property before they are assembled"))
}
