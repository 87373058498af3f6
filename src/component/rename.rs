//! Changes the root's name, or a namespace, while streaming.

use super::xml::{self, Writer};
use super::{Component, Content, Message, Out};
use crate::charset::Charset;
use crate::error::{Error, ErrorKind, Result};
use crate::message::{MESSAGE_TYPE, MessageType, Standing};
use crate::scan::{Element, Event, XML_URI, is_char};
use crate::tree::is_plain_name;
use crate::uris::{XMLNS, XSI};

/// Renames the root element, and moves names from one namespace to another. The result is UTF-8
/// without a declaration, and `BTS.MessageType` follows the change.
///
/// ```
/// use xsluice::component::{Content, Message, Rename, SendPipeline};
///
/// let rename = Rename::new().root("Order").namespace("", "urn:orders");
/// let pipeline = SendPipeline::builder().pre_assemble(rename).build();
/// let sent = pipeline.send(Message::new("a.xml", Content::from_bytes("<PO><Id/></PO>")))?;
/// assert_eq!(sent[0].content().to_vec()?, br#"<Order xmlns="urn:orders"><Id/></Order>"#);
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Rename {
    root: Option<String>,
    root_namespace: Option<String>,
    moves: Vec<(String, String)>,
}

impl Rename {
    /// Changes nothing so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// The root element's new local name.
    pub fn root(self, local_name: &str) -> Self {
        Self { root: Some(local_name.to_owned()), ..self }
    }

    /// Moves the root element alone, as a schema with unqualified elements wants.
    pub fn root_namespace(self, uri: &str) -> Self {
        Self { root_namespace: Some(uri.to_owned()), ..self }
    }

    /// Moves every element and every prefixed attribute that is in `from`. The empty URI is no
    /// namespace. Each name is moved once, so two namespaces can be swapped.
    pub fn namespace(mut self, from: &str, to: &str) -> Self {
        self.moves.push((from.to_owned(), to.to_owned()));
        self
    }

    fn moved<'a>(&'a self, uri: &'a str) -> &'a str {
        self.moves.iter().find(|(from, _)| from == uri).map_or(uri, |(_, to)| to)
    }

    fn new_root<'a>(&'a self, uri: &'a str, local: &'a str) -> (&'a str, &'a str) {
        let uri = self.root_namespace.as_deref().unwrap_or_else(|| self.moved(uri));
        (uri, self.root.as_deref().unwrap_or(local))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(name) = self.root.as_ref().filter(|name| !is_plain_name(name)) {
            return Err(Error::usage(format!("{name:?} is not a local name in XML")));
        }
        let mut uris =
            self.moves.iter().flat_map(|(from, to)| [from, to]).chain(&self.root_namespace);
        match uris.find(|uri| [XML_URI, XMLNS].contains(&&***uri) || !uri.chars().all(is_char)) {
            Some(uri) => Err(Error::usage(format!("no name can move to or from {uri:?}"))),
            None => Ok(()),
        }
    }
}

impl Component for Rename {
    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        self.check()?;
        let (rename, source) = (self.clone(), message.clone());
        let content = Content::from_writer(move |out| {
            let mut writer = Writer::new(Charset::default(), out);
            let mut scope = Scope { rename: &rename, depth: 0, prefixes: vec![], defaults: vec![] };
            xml::read(&source, |event| match event {
                Event::Start(element) => scope.start(element, &mut writer),
                Event::End => {
                    scope.end();
                    writer.end()
                }
                _ => writer.event(event),
            })?;
            writer.finish()
        });
        let of_type = message.property(MESSAGE_TYPE).map(|name| {
            let (uri, local) = name.rsplit_once('#').unwrap_or(("", name));
            let (uri, local) = self.new_root(uri, local);
            MessageType::name_of(uri, local)
        });
        let is_promoted = message.is_promoted(MESSAGE_TYPE);
        let standing = if is_promoted { Standing::Promoted } else { Standing::Written };
        let body = message.body().with_content(content).with_charset("UTF-8");
        out(message.with_body(body).with_properties([(MESSAGE_TYPE, of_type.as_deref(), standing)]))
    }
}

/// A prefix keeps its spelling and is bound to the new URI, so values that use it stay right.
struct Scope<'a> {
    rename: &'a Rename,
    depth: usize,
    /// The input's declarations, each with its depth.
    prefixes: Vec<(usize, String, String)>,
    /// The output's default namespaces, each with its depth.
    defaults: Vec<(usize, String)>,
}

impl Scope<'_> {
    fn default(&self) -> &str {
        self.defaults.last().map_or("", |(_, uri)| uri)
    }

    fn start(&mut self, element: Element<'_>, out: &mut Writer<'_>) -> Result<()> {
        let rename = self.rename;
        self.depth += 1;
        let declared = element.declarations();
        self.prefixes.extend(declared.map(|(own, uri)| (self.depth, own.into(), uri.into())));
        let moved = rename.moved(element.namespace());
        let (uri, local) = match self.depth {
            1 => rename.new_root(element.namespace(), element.local_name()),
            _ => (moved, element.local_name()),
        };
        let is_free = |prefix: &String| element.declarations().all(|(own, _)| own != prefix);
        let fresh = (uri != moved && !uri.is_empty())
            .then(|| (0..).map(|n| format!("ns{n}")).find(is_free))
            .flatten();
        let prefix = element.name().split_once(':').map(|(prefix, _)| prefix);
        let prefix = fresh.as_deref().or(prefix).filter(|_| !uri.is_empty());
        match prefix {
            Some(prefix) if self.depth == 1 => out.start(&format!("{prefix}:{local}"))?,
            Some(_) => out.start(element.name())?,
            None => out.start(local)?,
        }
        fresh.iter().try_for_each(|prefix| out.declare(prefix, uri))?;

        let mut default = prefix.is_none().then_some(uri);
        for (prefix, uri) in element.declarations() {
            match (prefix, rename.moved(uri)) {
                ("", uri) => default = default.or(Some(uri)),
                (_, "") => {}
                (prefix, uri) => out.declare(prefix, uri)?,
            }
        }
        if let Some(uri) = default.filter(|uri| *uri != self.default()) {
            out.declare("", uri)?;
            self.defaults.push((self.depth, uri.to_owned()));
        }
        self.attributes(element, out)
    }

    fn attributes(&self, element: Element<'_>, out: &mut Writer<'_>) -> Result<()> {
        let moved = |uri| if str::is_empty(uri) { uri } else { self.rename.moved(uri) };
        if element.attributes().any(|own| moved(own.namespace) != own.namespace) {
            let names = element.attributes().map(|own| (moved(own.namespace), own.local_name));
            let mut names: Vec<_> = names.collect();
            names.sort_unstable();
            if let Some([(_, local), _]) = names.windows(2).find(|pair| pair[0] == pair[1]) {
                let message = format!("`{}` would have two attributes `{local}`", element.name());
                return Err(Error::new(ErrorKind::Record, message));
            }
        }
        element.attributes().try_for_each(|own| {
            let name = if moved(own.namespace).is_empty() { own.local_name } else { own.name };
            let is_type = (own.namespace, own.local_name) == (XSI, "type");
            out.attribute(name, if is_type { self.type_name(own.value.trim())? } else { own.value })
        })
    }

    /// The value of an `xsi:type`, whose prefix may be gone.
    fn type_name<'v>(&self, name: &'v str) -> Result<&'v str> {
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        let uri = self.prefixes.iter().rfind(|(_, own, _)| own == prefix).map(|(.., uri)| &**uri);
        match uri.or(prefix.is_empty().then_some("")).map(|uri| self.rename.moved(uri)) {
            Some(uri) if (prefix.is_empty() || uri.is_empty()) && uri == self.default() => {
                Ok(local)
            }
            Some(uri) if prefix.is_empty() || uri.is_empty() => {
                let message = format!("the xsi:type `{name}` would name another type");
                Err(Error::new(ErrorKind::Record, message))
            }
            _ => Ok(name),
        }
    }

    fn end(&mut self) {
        while self.prefixes.pop_if(|(depth, ..)| *depth == self.depth).is_some() {}
        self.defaults.pop_if(|(depth, _)| *depth == self.depth);
        self.depth -= 1;
    }
}
