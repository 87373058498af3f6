//! A message's parts to a MIME multipart. mail-builder quotes and folds the headers' values.

use std::io::Write;

use mail_builder::headers::Header;
use mail_builder::headers::content_type::ContentType;

use super::IdProperties;
use super::headers::Headers;
use super::transfer::Base64Lines;
use crate::component::{Component, Content, Message, Part};
use crate::error::{Error, ErrorKind, Result, shown};

/// Puts all of a message's parts into one body, which is a MIME multipart.
///
/// ```
/// use xsluice::component::{Component, Content, Message, MimeEncoder, Part};
///
/// let scan = Part::new("scan.pdf", Content::from_bytes("%PDF")).with_content_type("application/pdf");
/// let order = Message::new("order", Content::from_bytes("<Order/>")).with_part(scan);
/// MimeEncoder::new().process(order, &mut |message| {
///     let mime = String::from_utf8(message.content().to_vec()?).unwrap();
///     assert!(mime.contains("Content-Disposition: attachment; filename=\"scan.pdf\"\r\n"));
///     Ok(())
/// })?;
/// # Ok::<(), xsluice::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct MimeEncoder {
    is_related: bool,
    is_binary: bool,
    omits_headers: bool,
}

impl MimeEncoder {
    /// Writes `multipart/mixed` with its own headers, and the parts in base64.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes `multipart/related`, whose root is the body.
    #[must_use]
    pub fn related(self) -> Self {
        Self { is_related: true, ..self }
    }

    /// Writes the parts as they are, for a transport that carries any bytes.
    #[must_use]
    pub fn binary(self) -> Self {
        Self { is_binary: true, ..self }
    }

    /// Leaves the outer headers to the transport. The body's content type then has the boundary.
    #[must_use]
    pub fn without_headers(self) -> Self {
        Self { omits_headers: true, ..self }
    }

    /// A part's headers, and whether its content is in base64.
    fn head(&self, part: &Part, index: usize, id: Option<&str>) -> Result<(Vec<u8>, bool)> {
        let mut head = Vec::new();
        let content_type = content_type(part)?;
        // RFC 2046 lets no encoding hide the parts of these.
        let is_composite =
            ["multipart/", "message/"].iter().any(|t| content_type.c_type.starts_with(t));
        let is_base64 = !self.is_binary && !is_composite;
        write_header("Content-Type", &content_type, &mut head);
        if index > 0 || part.name() != "body" {
            write_disposition(
                if index == 0 { "inline" } else { "attachment" },
                part.name(),
                &mut head,
            );
        }
        if let Some(id) = id {
            let is_fit = |byte: u8| byte.is_ascii_graphic() && !b"<>".contains(&byte);
            if id.len() > 900 || !id.bytes().all(is_fit) {
                return Err(unfit(id, "`Content-ID`"));
            }
            write!(head, "Content-ID: <{id}>\r\n")?;
        }
        let encoding = if is_base64 { "base64" } else { "binary" };
        write!(head, "Content-Transfer-Encoding: {encoding}\r\n\r\n")?;
        Ok((head, is_base64))
    }
}

impl Component for MimeEncoder {
    fn process(
        &self,
        message: Message,
        out: &mut (dyn FnMut(Message) -> Result<()> + Send),
    ) -> Result<()> {
        let (mut heads, mut properties) = (Vec::new(), IdProperties::default());
        for (index, part) in message.parts().iter().enumerate() {
            let place = || format!("{}: part `{}`", message.name(), shown(part.name().as_bytes()));
            let id = message.property(&properties.next(part.name()));
            heads.push(self.head(part, index, id).map_err(|error| error.with_context(place()))?);
        }
        // Base64 has no `_`, and other content would have to guess 122 random bits.
        let boundary = format!("=_{}", uuid::Uuid::new_v4().simple());
        let outer_type = match self.is_related {
            true => {
                let root = content_type(message.body())?.c_type;
                format!("multipart/related; type=\"{root}\"; boundary=\"{boundary}\"")
            }
            false => format!("multipart/mixed; boundary=\"{boundary}\""),
        };
        let (opening, content_type) = match self.omits_headers {
            true => (String::new(), &*outer_type),
            false => {
                let folded = outer_type.replace("; ", ";\r\n ");
                (format!("MIME-Version: 1.0\r\nContent-Type: {folded}\r\n\r\n"), "message/rfc822")
            }
        };
        let parts = message.parts().to_vec();
        let content = Content::from_writer(move |out| {
            out.write_all(opening.as_bytes())?;
            for (part, (head, is_base64)) in parts.iter().zip(&heads) {
                out.write_all(&[b"--", boundary.as_bytes(), b"\r\n", head].concat())?;
                if *is_base64 {
                    let mut lines = Base64Lines::new(out);
                    part.content().write_to(&mut lines)?;
                    lines.finish()?;
                } else {
                    part.content().write_to(out)?;
                }
                out.write_all(b"\r\n")?;
            }
            Ok(out.write_all(format!("--{boundary}--\r\n").as_bytes())?)
        });
        out(message.with_parts(Part::new("body", content).with_content_type(content_type), []))
    }
}

fn content_type(part: &Part) -> Result<ContentType<'static>> {
    let given = part.content_type().unwrap_or("application/octet-stream");
    let headers = Headers::of_type(Some(given));
    let is_token = |text: &str| {
        let is_fit = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$&^_.+-".contains(&byte);
        (1..128).contains(&text.len()) && text.bytes().all(is_fit)
    };
    let media_type = headers.media_type().filter(|media_type| {
        media_type.split('/').all(is_token)
            && !given.contains(char::is_control)
            && (!headers.is_multipart() || headers.parameter("boundary").is_some())
    });
    let mut value = ContentType::new(media_type.ok_or_else(|| unfit(given, "content type"))?);
    for parameter in headers.content_type.into_iter().flat_map(|given| given.attributes).flatten() {
        if parameter.name != "charset" || part.charset().is_none() {
            value = value.attribute(parameter.name, parameter.value);
        }
    }
    Ok(part
        .charset()
        .into_iter()
        .fold(value, |value, set| value.attribute("charset", set.to_owned())))
}

fn write_header(name: &str, value: &ContentType<'_>, out: &mut Vec<u8>) {
    out.extend_from_slice(name.as_bytes());
    out.extend_from_slice(b": ");
    value.write_header(out, name.len() + 2);
}

fn write_disposition(kind: &str, name: &str, out: &mut Vec<u8>) {
    if !name.contains("=?") {
        let value = ContentType::new(kind).attribute("filename", name);
        return write_header("Content-Disposition", &value, out);
    }
    // mail-builder would only quote it, and readers decode RFC 2047's words even in quotes.
    let mut header = format!("Content-Disposition: {kind}");
    for (number, piece) in name.chars().collect::<Vec<_>>().chunks(16).enumerate() {
        header += &format!(";\r\n filename*{number}*={}", if number == 0 { "utf-8''" } else { "" });
        header.extend(String::from_iter(piece).bytes().map(|byte| format!("%{byte:02X}")));
    }
    out.extend_from_slice((header + "\r\n").as_bytes());
}

fn unfit(value: &str, what: &str) -> Error {
    Error::new(ErrorKind::Record, format!("`{}` is not a valid {what}", shown(value.as_bytes())))
}
