//! SOAP 1.1 and 1.2, as a layer on HTTP's locations and ports.

mod client;
mod envelope;
mod fault;
mod operations;
mod service;
mod wsdl;

pub(super) use client::Client;
pub(super) use service::Service;

use crate::adapter::Settings;
use crate::error::{Error, Result};
use crate::message::{Message, MessageType, Standing};
use crate::tree::is_plain_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Version {
    V11,
    V12,
}

impl Version {
    fn of_namespace(uri: &str) -> Option<Self> {
        [Self::V11, Self::V12].into_iter().find(|version| version.namespace() == uri)
    }

    fn namespace(self) -> &'static str {
        match self {
            Self::V11 => "http://schemas.xmlsoap.org/soap/envelope/",
            Self::V12 => "http://www.w3.org/2003/05/soap-envelope",
        }
    }

    fn content_type(self) -> &'static str {
        match self {
            Self::V11 => "text/xml; charset=utf-8",
            Self::V12 => "application/soap+xml; charset=utf-8",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::V11 => "1.1",
            Self::V12 => "1.2",
        }
    }
}

/// What a location or a port expects of the envelopes that it gets.
struct Node {
    version: Version,
    /// The header blocks that it understands, as `namespace#name`, each with its property.
    headers: Vec<(String, String)>,
}

impl Node {
    fn read(settings: &Settings<'_>) -> Result<Option<Self>> {
        let versions = [Version::V11, Version::V12].map(|version| (version.name(), version));
        let Some(version) = settings.choice("soap", &versions)? else { return Ok(None) };
        let mut headers: Vec<(String, String)> = Vec::new();
        for entry in settings.items("soap-headers") {
            let name = entry.text()?;
            let Some((uri, local)) = name.rsplit_once('#').filter(|(_, it)| is_plain_name(it))
            else {
                return Err(entry.expected("a header's namespace, `#`, and its name"));
            };
            let property = format!("SOAP.Header.{local}");
            if headers.iter().any(|(_, other)| *other == property) {
                return Err(entry.blame(Error::usage(format!("two headers are called `{local}`"))));
            }
            headers.push((MessageType::name_of(uri, local), property));
        }
        Ok(Some(Self { version, headers }))
    }

    fn properties(&self) -> impl Iterator<Item = String> {
        self.headers.iter().map(|(_, property)| property.clone())
    }

    /// The message that `envelope` carries, with its headers promoted.
    fn unwrap(&self, envelope: &Message, outline: &envelope::Outline) -> Message {
        let content = envelope::children(envelope, &["Envelope", "Body"]);
        let body = envelope.body().with_content(content);
        let headers = (self.headers.iter().zip(&outline.headers))
            .map(|((_, property), text)| (&**property, text.as_deref(), Standing::Promoted));
        envelope
            .with_body(body.with_content_type("application/xml").with_charset(None))
            .with_properties(headers)
    }
}
