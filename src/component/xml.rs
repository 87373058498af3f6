//! The events of a message's body, and the way from events back to bytes.

use std::io::Write;

use super::Message;
use crate::charset::{Charset, Sink};
use crate::error::{Error, ErrorKind, Result};
use crate::scan::{Event, Reader};
use crate::write;

/// How much is gathered before it is written.
const BLOCK: usize = 64 << 10;

/// Gives `each` the events of the body, and places its errors at the last start tag.
pub(crate) fn read(message: &Message, mut each: impl FnMut(Event<'_>) -> Result<()>) -> Result<()> {
    let encoding = message.body().encoding(message.name())?;
    let mut reader = Reader::of_message(message.content().open()?, message.name(), encoding);
    let mut offset = 0;
    while let Some(event) = reader.next_event()? {
        if let Event::Start(element) = event {
            offset = element.offset();
        }
        match each(event) {
            Err(error) if error.blames_input() => return Err(reader.locate(error, offset)),
            outcome => outcome?,
        }
    }
    Ok(())
}

/// Writes the body's root element in UTF-8, so that it means the same inside another document.
#[cfg(feature = "service")]
pub(crate) fn write_embedded(
    message: &Message,
    is_in_default_namespace: bool,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let (mut writer, mut depth) = (Writer::new(Charset::named("UTF-8")?, out), 0);
    read(message, |event| {
        let is_outside = depth == 0;
        match event {
            Event::Start(element) => {
                depth += 1;
                writer.event(event)?;
                let is_guarded = || element.declarations().any(|(prefix, _)| prefix.is_empty());
                if is_outside && is_in_default_namespace && !is_guarded() {
                    writer.declare("", "")
                } else {
                    Ok(())
                }
            }
            _ if is_outside => Ok(()),
            _ => {
                depth -= usize::from(matches!(event, Event::End));
                writer.event(event)
            }
        }
    })?;
    writer.finish()
}

/// Writes XML in an encoding. It has no DTD, and CDATA has become text.
pub(crate) struct Writer<'a> {
    sink: Sink<'a>,
    charset: Charset,
    bytes: Vec<u8>,
    /// The open elements' names, each after a space.
    names: String,
    /// Whether the last start tag still lacks its `>`, in case it can end in `/>`.
    is_in_tag: bool,
    /// How many pieces of the present comment or instruction have come.
    pieces: usize,
}

impl<'a> Writer<'a> {
    pub fn new(charset: Charset, out: &'a mut (dyn Write + Send)) -> Self {
        let (bytes, names, is_in_tag, pieces) = Default::default();
        Self { sink: Sink::new(charset, out), charset, bytes, names, is_in_tag, pieces }
    }

    /// Writes markup that has no way to spell a character but the character itself.
    pub fn markup(&mut self, text: &str, place: &str) -> Result<()> {
        self.require(text, place)?;
        self.content()?.extend_from_slice(text.as_bytes());
        Ok(())
    }

    fn require(&self, text: &str, place: &str) -> Result<()> {
        let help = "XML allows no character reference there, and UTF-8 carries every character";
        self.charset.require(text, place).map_err(|error| error.with_help(help))
    }

    /// Makes ready for more content.
    fn content(&mut self) -> Result<&mut Vec<u8>> {
        if std::mem::take(&mut self.is_in_tag) {
            self.bytes.push(b'>');
        }
        if self.bytes.len() >= BLOCK {
            self.sink.write(&self.bytes, false)?;
            self.bytes.clear();
        }
        Ok(&mut self.bytes)
    }

    pub fn start(&mut self, name: &str) -> Result<()> {
        self.content()?.push(b'<');
        self.markup(name, "an element's name")?;
        self.names.extend([" ", name]);
        self.is_in_tag = true;
        Ok(())
    }

    pub fn declare(&mut self, prefix: &str, uri: &str) -> Result<()> {
        match prefix {
            "" => self.attribute("xmlns", uri),
            _ => self.attribute(&format!("xmlns:{prefix}"), uri),
        }
    }

    pub fn attribute(&mut self, name: &str, value: &str) -> Result<()> {
        self.require(name, "an attribute's name")?;
        [" ", name, "=\""].iter().for_each(|part| self.bytes.extend_from_slice(part.as_bytes()));
        self.charset.write(&mut self.bytes, value, write::attribute_text);
        self.bytes.push(b'"');
        Ok(())
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        let charset = self.charset;
        charset.write(self.content()?, text, write::text);
        Ok(())
    }

    pub fn end(&mut self) -> Result<()> {
        let start = self.names.rfind(' ').unwrap_or(0);
        let parts = match std::mem::take(&mut self.is_in_tag) {
            true => ["/", "", ">"],
            false => ["</", &self.names[start + 1..], ">"],
        };
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part.as_bytes()));
        self.names.truncate(start);
        self.content().map(drop)
    }

    /// Writes an event as it is.
    pub fn event(&mut self, event: Event<'_>) -> Result<()> {
        let (text, is_last, opener, closer, place) = match event {
            Event::Start(element) => {
                self.start(element.name())?;
                element.declarations().try_for_each(|(prefix, uri)| self.declare(prefix, uri))?;
                return element
                    .attributes()
                    .try_for_each(|own| self.attribute(own.name, own.value));
            }
            Event::End => return self.end(),
            Event::Text(text) => return self.text(text),
            Event::Doctype(_) => return Ok(()),
            Event::UndeclaredEntity(name) => {
                let message =
                    format!("the entity `{name}` is not declared, so its text is unknown");
                return Err(Error::new(ErrorKind::Malformed, message));
            }
            Event::Comment { text, is_last } => (text, is_last, ["<!--", ""], "-->", "a comment"),
            Event::Instruction { text, is_last } => {
                (text, is_last, ["<?", " "], "?>", "a processing instruction")
            }
        };
        let opener =
            opener.get(self.pieces).filter(|_| self.pieces == 0 || !(is_last && text.is_empty()));
        self.pieces = if is_last { 0 } else { self.pieces + 1 };
        let parts = [opener.copied().unwrap_or(""), text, if is_last { closer } else { "" }];
        parts.iter().try_for_each(|part| self.markup(part, place))
    }

    pub fn finish(mut self) -> Result<()> {
        self.sink.write(&self.bytes, true)
    }
}
