//! The headers that say what an entity is. mail-parser reads their values.

use std::io::{BufRead, Read};

use mail_parser::parsers::MessageStream;
use mail_parser::{ContentType, MessageParser, MimeHeaders};

use super::malformed;
use crate::error::{Error, ErrorKind, Result, shown};

const LONGEST: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Headers {
    pub content_type: Option<ContentType<'static>>,
    pub transfer_encoding: Option<String>,
    pub id: Option<String>,
    /// Of the file, or else of the form's field.
    pub name: Option<String>,
    pub has_version: bool,
}

impl Headers {
    /// Reads up to the empty line, or to the end of a part that has no content.
    pub fn read(reader: &mut dyn BufRead) -> Result<(Self, bool)> {
        let mut block = Vec::new();
        let has_empty_line = loop {
            let start = block.len();
            reader.take((LONGEST - start) as u64).read_until(b'\n', &mut block)?;
            if start == 0 && block.starts_with("\u{FEFF}".as_bytes()) {
                block.drain(..3);
            }
            match &block[start..] {
                b"" => break false,
                b"\n" | b"\r\n" => break true,
                [b' ' | b'\t', ..] if start > 0 => {}
                line if is_header(line) => {}
                line => {
                    let line = shown(line.trim_ascii_end());
                    return Err(malformed(format!("expected a MIME header, not `{line}`")));
                }
            }
            if block.len() + 3 >= LONGEST {
                let message = "the headers are longer than the limit of 1 MiB";
                return Err(Error::new(ErrorKind::Limit, message));
            }
        };
        block.extend_from_slice(b"\r\n\r\n");
        Ok((Self::parse(&block), has_empty_line))
    }

    fn parse(block: &[u8]) -> Self {
        let Some(parsed) = MessageParser::new().parse_headers(block) else {
            return Self::default();
        };
        let field = parsed.content_disposition().and_then(|value| value.attribute("name"));
        Self {
            content_type: parsed
                .header("Content-Type")
                .and_then(|value| value.clone().into_owned().into_content_type()),
            transfer_encoding: parsed.content_transfer_encoding().map(str::to_ascii_lowercase),
            id: parsed.content_id().map(str::to_owned),
            name: parsed
                .attachment_name()
                .filter(|name| !name.is_empty())
                .or(field)
                .map(Into::into),
            has_version: !parsed.mime_version().is_empty(),
        }
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.content_type.as_ref()?.attribute(name)
    }

    pub fn is_multipart(&self) -> bool {
        self.content_type.as_ref().is_some_and(|value| value.ctype() == "multipart")
    }

    /// Without its parameters.
    pub fn media_type(&self) -> Option<String> {
        let value = self.content_type.as_ref()?;
        Some(format!("{}/{}", value.ctype(), value.subtype()?))
    }

    /// Those of a part for which a transport has given `content_type`.
    pub fn of_type(content_type: Option<&str>) -> Self {
        let parse = |text| {
            let line = format!("{text}\n");
            let value = MessageStream::new(line.as_bytes()).parse_content_type();
            value.into_owned().into_content_type()
        };
        Self { content_type: content_type.and_then(parse), ..Self::default() }
    }
}

pub(super) fn is_header(line: &[u8]) -> bool {
    let name = line.iter().take_while(|&&byte| byte.is_ascii_graphic() && byte != b':').count();
    name > 0 && line[name..].trim_ascii_start().starts_with(b":")
}
