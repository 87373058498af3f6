//! Text and names to XML bytes.

use std::io::{self, Write};

use crate::tags::ends_name;

/// Starts every document that is put together from records.
pub(crate) const DECLARATION: &[u8] = b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// Writes ` xmlns:prefix="uri"`.
pub(crate) fn declaration(out: &mut Vec<u8>, prefix: &[u8], uri: &[u8]) {
    out.extend_from_slice(if prefix.is_empty() { b" xmlns" } else { b" xmlns:" });
    out.extend_from_slice(prefix);
    attribute_value(out, uri);
}

/// Writes `="value"`, so that it reads back unchanged.
pub(crate) fn attribute_value(out: &mut Vec<u8>, value: &[u8]) {
    out.extend_from_slice(b"=\"");
    attribute_text(out, value);
    out.push(b'"');
}

/// Writes what stands between an attribute's double quotes.
#[inline]
pub(crate) fn attribute_text(out: &mut Vec<u8>, value: &[u8]) {
    escape(out, value, |byte| matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\t' | b'\n' | b'\r'));
}

/// Writes character data, so that it reads back unchanged.
#[inline]
pub(crate) fn text(out: &mut Vec<u8>, text: &[u8]) {
    escape(out, text, |byte| matches!(byte, b'&' | b'<' | b'>' | b'\r'));
}

/// Like [`text`], with no line feed.
#[cfg(feature = "flat")]
pub(crate) fn text_on_one_line(out: &mut Vec<u8>, text: &[u8]) {
    escape(out, text, |byte| matches!(byte, b'&' | b'<' | b'>' | b'\r' | b'\n'));
}

#[inline(always)]
fn escape(out: &mut Vec<u8>, mut text: &[u8], is_special: impl Fn(u8) -> bool) {
    while let Some(at) = text.iter().position(|&byte| is_special(byte)) {
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(match text[at] {
            b'&' => b"&amp;",
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            b'"' => b"&quot;",
            b'\t' => b"&#9;",
            b'\n' => b"&#10;",
            _ => b"&#13;",
        });
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}

/// `wanted`, or else that with the first number that makes it new.
#[cfg(feature = "flat")]
pub(crate) fn unique_name(wanted: &str, taken: &mut std::collections::HashSet<String>) -> String {
    let numbered = (2_u64..).map(|number| format!("{wanted}_{number}"));
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    names.find(|name| taken.insert(name.clone())).expect("there is no end to them")
}

/// Any words, such as an error's, as an element's text on one line.
#[cfg(feature = "service")]
pub(crate) fn prose(words: &str) -> String {
    let (words, mut escaped) = (crate::error::printable(words), Vec::new());
    text(&mut escaped, words.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}").as_bytes());
    String::from_utf8_lossy(&escaped).into_owned()
}

/// Passes an element on, with something inserted after its name.
pub(crate) struct AfterName<'a> {
    pub out: &'a mut dyn Write,
    pub inserted: &'a [u8],
}

impl Write for AfterName<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let name_end =
            if self.inserted.is_empty() { None } else { bytes.iter().position(ends_name) };
        let (name, rest) = bytes.split_at(name_end.unwrap_or(bytes.len()));
        self.out.write_all(name)?;
        if !rest.is_empty() {
            self.out.write_all(std::mem::take(&mut self.inserted))?;
            self.out.write_all(rest)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
