//! A port's maps, chosen by message type.

mod mapper;

use std::borrow::Cow;
use std::sync::Arc;

use super::{Component, Content, Message, Out, Promote};
use crate::content::Spool;
use crate::error::{Error, ErrorKind, Result, printable};
use crate::map::{Method, Transform};
use crate::message::{MESSAGE_TYPE, MessageType};
use crate::pipeline::Router;
use crate::scan::{Event, Reader};
use mapper::Mapper;

/// Applies at most one of its maps to a message: the one for its `BTS.MessageType`, or without
/// that property for its root element's name. A message that no map is for passes unchanged.
/// Properties go to the stylesheet's parameters of the same names.
///
/// ```
/// use xsluice::component::{Content, Maps, Message, SendPipeline};
///
/// let map = xsluice::Map::from_bytes("note.xsl", br#"
///   <stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
///     <output method="text"/><param name="to"/>
///     <template match="/">Order <value-of select="concat(*/@id, ' for ', $to)"/></template>
///   </stylesheet>"#)?;
/// let maps = Maps::new().of_type("urn:shop#Order", map.transform());
/// let pipeline = SendPipeline::builder().pre_assemble(maps).build();
///
/// let order = Message::new("a.xml", Content::from_bytes("<Order xmlns='urn:shop' id='7'/>"));
/// let sent = pipeline.send(order.with_written("to", "Ada"))?;
/// assert_eq!(sent[0].content().to_vec()?, b"Order 7 for Ada");
/// assert_eq!(sent[0].body().content_type(), Some("text/plain"));
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Maps {
    by_type: Vec<(String, Arc<Mapper>)>,
    /// The types that a person has written, who may have forgotten a namespace.
    written: Vec<String>,
    otherwise: Option<Arc<Mapper>>,
    promote: Promote,
}

impl Maps {
    /// Has no map so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the map for a type: `namespace#root`, or a bare `root` for an element in no namespace.
    /// With a bare `root`, a message fails if it has that root in a namespace and no map is for it.
    pub fn of_type(mut self, message_type: &str, transform: Transform) -> Self {
        self.written.push(message_type.to_owned());
        self.of_source_type(message_type, transform)
    }

    /// Likewise for a type that comes from the map's source schema, and so has no slip in it.
    pub(crate) fn of_source_type(mut self, message_type: &str, transform: Transform) -> Self {
        self.by_type.retain(|(known, _)| known != message_type);
        self.by_type.push((message_type.to_owned(), Arc::new(Mapper::new(transform))));
        self
    }

    /// The map for every message that no other is for.
    pub fn otherwise(self, transform: Transform) -> Self {
        Self { otherwise: Some(Arc::new(Mapper::new(transform))), ..self }
    }

    /// `router` finds the type and the promotions of a result.
    #[cfg(feature = "service")]
    pub(crate) fn promoting_by(self, router: Router) -> Self {
        Self { promote: Promote::first_record_of(router), ..self }
    }

    #[cfg(feature = "service")]
    pub(crate) fn is_for_all(&self) -> bool {
        self.otherwise.is_some()
    }

    #[cfg(feature = "service")]
    pub(crate) fn is_for(&self, message: &Message) -> Result<bool> {
        self.choose(message).map(|own| own.is_some())
    }

    fn choose(&self, message: &Message) -> Result<Option<&Arc<Mapper>>> {
        let name = match message.property(MESSAGE_TYPE) {
            _ if self.by_type.is_empty() => None,
            Some(name) => Some(Cow::Borrowed(name)),
            None => type_of_root(message)?.map(Cow::Owned),
        };
        let Some(name) = name else { return Ok(self.otherwise.as_ref()) };
        let own = self.by_type.iter().find(|own| own.0 == name).map(|own| &own.1);
        match (own.or(self.otherwise.as_ref()), name.rsplit_once('#')) {
            // Unmapped, it could give away what the map is there to remove.
            (None, Some((_, root))) if self.written.iter().any(|own| own == root) => {
                let (name, root) = (printable(&name), printable(root));
                let message = format!(
                    "no map is for `{name}`, and the one for `{root}` is for a root in no namespace"
                );
                Err(Error::new(ErrorKind::Record, message)
                    .with_help(format!("write its key as \"{name}\"")))
            }
            (chosen, _) => Ok(chosen),
        }
    }

    /// The result, whose content is derived when it is read, or `None` if no map is for it.
    #[cfg_attr(not(feature = "service"), allow(dead_code))]
    pub(crate) fn apply(&self, message: &Message) -> Result<Option<Message>> {
        let Some(mapper) = self.choose(message)? else { return Ok(None) };
        let Some(method) = mapper.method else {
            return at_once(mapper, message).map(|(result, _)| Some(result));
        };
        let (own, source) = (Arc::clone(mapper), message.clone());
        let content = Content::from_writer(move |out| own.run(&source, out).map(drop));
        Ok(Some(mapper.result(message, content, method)))
    }

    /// Like `apply`, but at once, and with the result's own type and promotions over the context.
    pub(crate) fn apply_and_promote(&self, message: &Message) -> Result<Option<Message>> {
        let Some(mapper) = self.choose(message)? else { return Ok(None) };
        let (result, is_document) = at_once(mapper, message)?;
        if !is_document {
            return Ok(Some(result.without_property(MESSAGE_TYPE)));
        }
        let mut promoted = None;
        let outcome = self.promote.process(result, &mut |own| {
            promoted = Some(own);
            Ok(())
        });
        outcome.map(|()| promoted).map_err(|error| error.with_context("in the map's result"))
    }
}

/// The result, and whether it is an XML document.
fn at_once(mapper: &Mapper, message: &Message) -> Result<(Message, bool)> {
    let mut spool = Spool::in_folder(&mapper.temp_dir);
    let outline = mapper.run(message, &mut spool)?;
    let is_document = outline.method == Method::Xml && outline.misfit().is_none();
    Ok((mapper.result(message, spool.finish()?, outline.method), is_document))
}

/// It is `None` for what is not XML.
fn type_of_root(message: &Message) -> Result<Option<String>> {
    let encoding = message.body().encoding(message.name())?;
    if crate::input::first_visible(&message.content().opening(4 << 10)?) != Some(b'<') {
        return Ok(None);
    }
    let mut reader = Reader::of_message(message.content().open()?, message.name(), encoding);
    while let Some(event) = reader.next_event()? {
        if let Event::Start(root) = event {
            return Ok(Some(MessageType::name_of(root.namespace(), root.local_name())));
        }
    }
    Ok(None)
}

/// Gives the result its own `BTS.MessageType`.
impl Component for Maps {
    fn properties(&self) -> Vec<String> {
        vec![MESSAGE_TYPE.to_owned()]
    }

    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        out(self.apply_and_promote(&message)?.unwrap_or(message))
    }
}

impl Default for Maps {
    fn default() -> Self {
        let router = Router::builder().any_message_type().build().expect("it has no paths");
        Self {
            by_type: Vec::new(),
            written: Vec::new(),
            otherwise: None,
            promote: Promote::first_record_of(router),
        }
    }
}
