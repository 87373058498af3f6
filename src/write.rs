//! Text and names to XML bytes.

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
    for &byte in value {
        match byte {
            b'&' => out.extend_from_slice(b"&amp;"),
            b'<' => out.extend_from_slice(b"&lt;"),
            b'"' => out.extend_from_slice(b"&quot;"),
            b'\t' => out.extend_from_slice(b"&#9;"),
            b'\n' => out.extend_from_slice(b"&#10;"),
            b'\r' => out.extend_from_slice(b"&#13;"),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

/// The element's name in a tag that starts at `tag[0]`, or as much of it as there is.
pub(crate) fn name_in(tag: &[u8]) -> &[u8] {
    let name = tag.get(1..).unwrap_or_default();
    &name[..name
        .iter()
        .position(|byte| matches!(byte, 0..=b' ' | b'/' | b'>'))
        .unwrap_or(name.len())]
}
