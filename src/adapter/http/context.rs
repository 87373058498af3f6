//! The properties that a request gives its message. Their prefixes keep a client from setting
//! any other.

use std::borrow::Cow;

use hyper::header::{AUTHORIZATION, COOKIE, HeaderName, PROXY_AUTHORIZATION};
use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;

use super::{Answer, header_name, media};
use crate::adapter::Settings;
use crate::error::{Result, shown};

const QUERY: &str = "HTTP.Query.";
const HEADER: &str = "HTTP.Header.";
const MOST_PARAMETERS: usize = 100;

pub(super) struct Promotions {
    /// Each with its property.
    headers: Vec<(HeaderName, String)>,
}

/// Names and values.
#[derive(Default)]
pub(super) struct Found(pub Vec<(String, String)>);

impl Promotions {
    pub fn read(settings: &Settings<'_>) -> Result<Self> {
        let mut headers: Vec<(HeaderName, String)> = Vec::new();
        for name in settings.texts("headers")? {
            let header = header_name(settings, &name)?;
            if [AUTHORIZATION, PROXY_AUTHORIZATION, COOKIE].contains(&header) {
                let message = format!("`{name}` holds credentials, and cannot be a property");
                return Err(settings.mistake("headers", message));
            }
            if headers.iter().any(|(other, _)| *other == header) {
                return Err(settings.mistake("headers", format!("`{name}` is listed twice")));
            }
            headers.push((header, format!("{HEADER}{name}")));
        }
        Ok(Self { headers })
    }

    pub fn names(&self) -> Vec<String> {
        let headers = self.headers.iter().map(|(_, property)| property.clone());
        [media::PROPERTY.to_owned(), format!("{QUERY}*")].into_iter().chain(headers).collect()
    }

    pub fn find(&self, request: &Parts) -> Result<Found, Answer> {
        let mut found = Found::default();
        let parameters = request.uri.query().unwrap_or("").split('&').filter(|it| !it.is_empty());
        for (count, parameter) in parameters.enumerate() {
            if count == MOST_PARAMETERS {
                let line = format!("the query has more than {MOST_PARAMETERS} parameters");
                return Err(Answer::bad_request(line));
            }
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            let (Some(name), Some(value)) = (decode(name), decode(value)) else {
                let name = shown(name.as_bytes());
                let line = format!("the query parameter `{name}` is not text in UTF-8");
                return Err(Answer::bad_request(line));
            };
            found.add(format!("{QUERY}{name}"), &value);
        }
        for (header, property) in &self.headers {
            for value in request.headers.get_all(header) {
                // Older clients write Latin-1.
                let latin1 = |_| encoding_rs::mem::decode_latin1(value.as_bytes());
                let value = str::from_utf8(value.as_bytes()).map_or_else(latin1, Cow::from);
                found.add(property.clone(), &value);
            }
        }
        Ok(found)
    }
}

impl Found {
    /// The values of a name that is repeated are joined by commas.
    fn add(&mut self, name: String, value: &str) {
        match self.0.iter_mut().find(|(other, _)| *other == name) {
            Some((_, values)) => values.extend([",", value]),
            None => self.0.push((name, value.to_owned())),
        }
    }
}

/// Control characters are refused, since a property may be written into XML.
fn decode(encoded: &str) -> Option<String> {
    let spaced = encoded.replace('+', " ");
    let text = percent_decode_str(&spaced).decode_utf8().ok()?;
    let is_control = |c: char| c < ' ' && !matches!(c, '\t' | '\n' | '\r');
    (!text.contains(is_control)).then(|| text.into_owned())
}
