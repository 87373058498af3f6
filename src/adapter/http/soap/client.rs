//! A send port's side: requests are wrapped, responses are unwrapped, and faults are failures.

use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

use super::envelope::{self, Stated};
use super::{Node, Version};
use crate::adapter::destination::phrase::Phrase;
use crate::adapter::{Outgoing, Settings};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::message::Message;

const SOAP_ACTION: &str = "soapaction";
/// The codes which say that the same request would fail again.
const FINAL: [&str; 5] =
    ["Client", "Sender", "VersionMismatch", "MustUnderstand", "DataEncodingUnknown"];

pub(in crate::adapter::http) struct Client {
    node: Node,
    action: Phrase,
}

impl Client {
    /// `headers` are the port's own.
    pub fn read(settings: &Settings<'_>, headers: &HeaderMap) -> Result<Option<Self>> {
        let Some(node) = Node::read(settings)? else { return Ok(None) };
        if settings.text("method")?.is_some_and(|method| method != "POST") {
            return Err(settings.mistake("method", "SOAP is sent by POST"));
        }
        if headers.contains_key(CONTENT_TYPE) || headers.contains_key(SOAP_ACTION) {
            let message = "`soap` and `action` set the headers Content-Type and SOAPAction";
            return Err(settings.mistake("soap", message));
        }
        let text = settings.text("action")?.unwrap_or_default();
        let action = check(text)
            .and_then(|text| Phrase::parse(&text))
            .map_err(|error| settings.blame("action", error.with_kind(ErrorKind::Usage)))?;
        Ok(Some(Self { node, action }))
    }

    pub fn properties(&self) -> impl Iterator<Item = String> {
        self.node.properties()
    }

    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.action.properties()
    }

    /// The envelope for a message, and the headers that go with it.
    pub fn wrap(&self, outgoing: &Outgoing<'_>) -> Result<(Message, HeaderMap)> {
        let (message, action) = (outgoing.message, check(self.action.fill(outgoing)?)?);
        let value = |text: String| {
            HeaderValue::try_from(text).map_err(|it| Error::new(ErrorKind::Record, it.to_string()))
        };
        let (version, mut headers) = (self.node.version, HeaderMap::new());
        let mut kind = version.content_type().to_owned();
        match version {
            Version::V11 => _ = headers.insert(SOAP_ACTION, value(format!("\"{action}\""))?),
            Version::V12 if action.is_empty() => {}
            Version::V12 => kind += &format!("; action=\"{action}\""),
        }
        headers.insert(CONTENT_TYPE, value(kind)?);
        Ok((message.with_content(envelope::wrap(message, version)), headers))
    }

    /// What the fault in a response says, which may be cut short. A server that does not speak our
    /// version answers in its own.
    pub fn fault(response: &Message) -> Result<Option<Error>> {
        for version in [Version::V11, Version::V12] {
            let outline = envelope::survey(response, &Node { version, headers: Vec::new() })?;
            if let Some(stated) = outline.fault {
                return Ok(Some(failure(&stated)));
            }
        }
        Ok(None)
    }

    /// The message in a response, or what the server did wrong.
    pub fn open(&self, response: &Message) -> Result<Result<Message>> {
        if response.content().as_bytes().is_some_and(<[u8]>::is_empty) {
            return Ok(Ok(response.clone()));
        }
        let outline = envelope::survey(response, &self.node)?;
        Ok(match (&outline.fault, &outline.refusal) {
            (Some(stated), _) => Err(failure(stated)),
            // The server has acted on the request, so that is not sent again.
            (None, Some(refusal)) => {
                let why = format!("the response is refused: {}", refusal.reason);
                Err(Error::new(ErrorKind::Record, why))
            }
            (None, None) => Ok(self.node.unwrap(response, &outline)),
        })
    }
}

fn failure(fault: &Stated) -> Error {
    let kind = if fault.is_any_of(&FINAL) { ErrorKind::Record } else { ErrorKind::Io };
    Error::new(
        kind,
        format!("the server answered with the fault {}: {}", fault.code(), fault.reason),
    )
}

/// Refuses an action that could leave its quotes or its header.
fn check(action: String) -> Result<String> {
    if action.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte)) {
        return Ok(action);
    }
    let (action, rule) = (shown(action.as_bytes()), "printable ASCII, without `\"` and `\\`");
    Err(Error::new(ErrorKind::Record, format!("the action `{action}` is not {rule}")))
}
