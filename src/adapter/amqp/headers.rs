//! A message's properties to headers, and back.

use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::types::{AMQPValue, FieldTable, ShortString};

use super::broker::short;
use crate::adapter::http::media;
use crate::adapter::{HOPS_HEADER, Outgoing, Settings, as_text};
use crate::error::{Error, ErrorKind, Result, printable};
use crate::message::{Content, HOP_COUNT, MESSAGE_TYPE, Message, Standing};

/// The prefix keeps a publisher from setting any other property.
const HEADER: &str = "AMQP.Header.";
const CORRELATION_ID: &str = "AMQP.CorrelationID";
const BASIC: [&str; 6] = [
    "AMQP.Exchange",
    "AMQP.RoutingKey",
    "AMQP.MessageID",
    CORRELATION_ID,
    "AMQP.ReplyTo",
    "AMQP.Type",
];
/// They must fit one frame, which has 128 KiB unless the broker says otherwise.
const MOST_BYTES: usize = 64 << 10;
const PERSISTENT: u8 = 2;

pub(super) fn promoted() -> Vec<String> {
    BASIC.map(str::to_owned).into_iter().chain([format!("{HEADER}*")]).collect()
}

pub(super) fn message_of(name: &str, delivery: &Delivery, content: Content) -> Message {
    let own = &delivery.properties;
    let basic = [
        Some(&delivery.exchange),
        Some(&delivery.routing_key),
        own.message_id().as_ref(),
        own.correlation_id().as_ref(),
        own.reply_to().as_ref(),
        own.kind().as_ref(),
    ];
    let basic = BASIC.into_iter().zip(basic).filter_map(|(name, value)| {
        let value = value.filter(|value| !value.is_empty())?;
        Some((name.to_owned(), printable(value.as_str()), Standing::Promoted))
    });
    let headers = own.headers().iter().flat_map(FieldTable::inner).filter_map(|(name, value)| {
        Some(match name.as_str() {
            HOPS_HEADER => (HOP_COUNT.to_owned(), text_of(value)?, Standing::Written),
            name => (format!("{HEADER}{}", printable(name)), text_of(value)?, Standing::Promoted),
        })
    });
    let all: Vec<_> = basic.chain(headers).collect();
    let kind = own.content_type().as_ref().map(ShortString::as_str).filter(|it| !it.is_empty());
    Message::new(name, content.clone())
        .with_body(media::part(content, kind))
        .with_properties(all.iter().map(|(name, value, it)| (&**name, Some(&**value), *it)))
}

/// Without control characters, since a property may be written into XML.
fn text_of(value: &AMQPValue) -> Option<String> {
    Some(match value {
        AMQPValue::LongString(text) => printable(&as_text(text.as_bytes())),
        AMQPValue::ShortString(text) => printable(text.as_str()),
        AMQPValue::Boolean(own) => own.to_string(),
        AMQPValue::ShortShortInt(own) => own.to_string(),
        AMQPValue::ShortShortUInt(own) => own.to_string(),
        AMQPValue::ShortInt(own) => own.to_string(),
        AMQPValue::ShortUInt(own) => own.to_string(),
        AMQPValue::LongInt(own) => own.to_string(),
        AMQPValue::LongUInt(own) => own.to_string(),
        AMQPValue::LongLongInt(own) => own.to_string(),
        AMQPValue::Float(own) => own.to_string(),
        AMQPValue::Double(own) => own.to_string(),
        AMQPValue::Timestamp(own) => own.to_string(),
        AMQPValue::DecimalValue(own) => {
            let (value, scale) = (own.value.into(), own.scale.into());
            rust_decimal::Decimal::try_new(value, scale).ok()?.to_string()
        }
        _ => return None,
    })
}

/// Which properties are sent: those that the key `headers` lists, if it is given.
pub(super) struct Selection(Option<Vec<String>>);

impl Selection {
    pub fn read(settings: &Settings<'_>) -> Result<Self> {
        let names = settings.texts("headers")?;
        if let Some(name) = names.iter().find(|name| header_for(name).is_none()) {
            let message = format!("`{name}` cannot be the name of a header");
            return Err(settings.blame("headers", Error::usage(message)));
        }
        Ok(Self(settings.peek("headers").map(|_| names)))
    }

    pub fn listed(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flatten().map(String::as_str)
    }

    pub fn properties_of(&self, outgoing: &Outgoing<'_>) -> Result<BasicProperties> {
        let message = outgoing.message;
        // A map may have removed a field's value on purpose, and a batch has many.
        let is_as_received = outgoing.length.is_some();
        let chosen = message.properties().iter().filter(|own| match (&self.0, own.name()) {
            (Some(names), name) => names.iter().any(|listed| listed == name),
            (None, MESSAGE_TYPE) => true,
            (None, name) => is_as_received && own.is_promoted() && !name.contains('.'),
        });
        let (mut headers, mut size) = (FieldTable::default(), 0);
        for property in chosen {
            let Some(name) = header_for(property.name()) else { continue };
            size += name.len() + property.value().len() + 6;
            headers.insert(name, AMQPValue::LongString(property.value().into()));
        }
        if size > MOST_BYTES {
            let message = "the message's properties are too large for headers, which hold 64 KiB";
            return Err(Error::new(ErrorKind::Limit, message).with_help("list fewer in `headers`"));
        }
        let hops = i64::from(message.hops()) + 1;
        headers.insert(HOPS_HEADER.into(), AMQPValue::LongLongInt(hops));
        let kind = media::of(message);
        let properties = BasicProperties::default()
            .with_delivery_mode(PERSISTENT)
            .with_message_id(short(&format!("{}-{}", outgoing.owner, outgoing.id))?)
            .with_content_type(short(&String::from_utf8_lossy(kind.as_bytes()))?)
            .with_headers(headers);
        Ok(match message.property(CORRELATION_ID) {
            Some(id) => properties.with_correlation_id(short(id)?),
            None => properties,
        })
    }
}

/// RabbitMQ takes `CC` and `BCC` for further routing keys.
fn header_for(property: &str) -> Option<ShortString> {
    let name = property.strip_prefix(HEADER).unwrap_or(property);
    short(name).ok().filter(|_| !["", "CC", "BCC", HOPS_HEADER].contains(&name))
}
