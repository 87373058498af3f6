//! Atomic values: reading them, and the keys by which they are equal.

use super::Prefixes;
use super::lexical::{Gauge, Lexical, is_language, is_name, is_name_token};
use crate::scan::{XML_URI, is_space};
use crate::tree::is_plain_name;
use crate::value::calendar::{Duration, Moment, Parts};
use crate::value::{Decimal, boolean};

pub(super) enum Value<'a> {
    Text(&'a str),
    Boolean(bool),
    Decimal(Decimal<'a>),
    Float(f64),
    Duration(Duration),
    Moment(Moment),
    /// As it is spelt, and how many bytes that stands for.
    Binary(&'a str, u64),
    Name {
        uri: &'a str,
        local: &'a str,
    },
}

impl Lexical {
    /// Reads a value whose white space is normalised.
    #[inline]
    pub(super) fn parse<'a, 'p: 'a>(
        self,
        text: &'a str,
        prefixes: Prefixes<'p>,
    ) -> Option<Value<'a>> {
        let text_if = |is_right: bool| is_right.then_some(Value::Text(text));
        match self {
            Self::String => text_if(true),
            Self::Language => text_if(is_language(text)),
            Self::NameToken => text_if(is_name_token(text)),
            Self::Name => text_if(is_name(text)),
            Self::LocalName => text_if(is_plain_name(text)),
            Self::Uri => text_if(Gauge::measure(self, text).is_some()),
            Self::Boolean => boolean(text.as_bytes()).map(Value::Boolean),
            Self::Decimal | Self::Integer => self.decimal(text).map(Value::Decimal),
            Self::Float | Self::Double => self.float(text).map(Value::Float),
            Self::Duration => Duration::parse(text.as_bytes()).map(Value::Duration),
            Self::Moment(parts) => moment(text, parts).map(Value::Moment),
            Self::Hex | Self::Base64 => Some(Value::Binary(text, Gauge::measure(self, text)?)),
            Self::QName | Self::Notation => {
                let (uri, local) = match text.split_once(':') {
                    None => (prefixes("").unwrap_or(""), text),
                    Some(("xml", local)) => (XML_URI, local),
                    Some((prefix, local)) if is_plain_name(prefix) => (prefixes(prefix)?, local),
                    Some(_) => return None,
                };
                is_plain_name(local).then_some(Value::Name { uri, local })
            }
        }
    }

    #[inline(always)]
    pub(super) fn decimal(self, text: &str) -> Option<Decimal<'_>> {
        Decimal::parse_with(text.as_bytes(), self == Self::Decimal, false)
    }

    fn float(self, text: &str) -> Option<f64> {
        match text {
            "INF" => Some(f64::INFINITY),
            "-INF" => Some(f64::NEG_INFINITY),
            "NaN" => Some(f64::NAN),
            // Rust has more words for those three. Its numbers are XML Schema's.
            _ if text.ends_with(char::is_alphabetic) => None,
            _ if self == Self::Float => text.parse::<f32>().ok().map(f64::from),
            _ => text.parse().ok(),
        }
    }
}

/// The two common kinds get code of their own, with no tests of which parts there are.
#[inline(always)]
pub(super) fn moment(text: &str, parts: Parts) -> Option<Moment> {
    match parts {
        Parts::Date => Moment::parse(text.as_bytes(), Parts::Date),
        Parts::DateTime => Moment::parse(text.as_bytes(), Parts::DateTime),
        _ => Moment::parse(text.as_bytes(), parts),
    }
}

impl Value<'_> {
    /// Appends the primitive type, a part of fixed size, and text that ends with a zero.
    pub fn write_key(&self, lexical: Lexical, out: &mut Vec<u8>) {
        out.push(match lexical {
            Lexical::Uri => b'u',
            Lexical::Boolean => b'b',
            Lexical::Decimal | Lexical::Integer => b'n',
            Lexical::Float => b'f',
            Lexical::Double => b'd',
            Lexical::Duration => b'p',
            Lexical::Moment(parts) => b'0' + parts as u8,
            Lexical::Hex => b'x',
            Lexical::Base64 => b'y',
            Lexical::QName => b'q',
            Lexical::Notation => b'o',
            _ => b's',
        });
        match self {
            Self::Text(text) => out.extend_from_slice(text.as_bytes()),
            Self::Boolean(truth) => out.push(u8::from(*truth)),
            Self::Decimal(number) => number.pack_into(out),
            // There is one zero, and one NaN.
            Self::Float(number) if *number == 0.0 => out.extend([0; 8]),
            Self::Float(number) => out.extend(number.to_le_bytes()),
            Self::Duration(Duration { months, seconds, fraction }) => {
                out.extend(months.to_le_bytes());
                out.extend(seconds.to_le_bytes());
                out.extend(fraction.to_le_bytes());
            }
            Self::Moment(Moment { seconds, fraction, has_zone }) => {
                out.extend(seconds.to_le_bytes());
                out.extend(fraction.to_le_bytes());
                out.push(u8::from(*has_zone));
            }
            Self::Binary(text, _) if lexical == Lexical::Hex => {
                out.extend(text.bytes().map(|digit| digit.to_ascii_uppercase()));
            }
            Self::Binary(text, _) => out.extend(text.bytes().filter(|byte| !is_space(*byte))),
            Self::Name { uri, local } => out.extend(local.bytes().chain([b' ']).chain(uri.bytes())),
        }
        out.push(0);
    }
}
