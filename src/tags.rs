//! Looks into the bytes of a tag, without scanning it.

/// The element's name in a tag that starts at `tag[0]`, or as much of it as there is.
pub(crate) fn name_in(tag: &[u8]) -> &[u8] {
    let name = tag.get(1..).unwrap_or_default();
    &name[..name.iter().position(ends_name).unwrap_or(name.len())]
}

/// Whether a start tag has an `xmlns` attribute. It is `None` if `tag` stops too soon to say.
#[cfg(feature = "map")]
pub(crate) fn declares_default(tag: &[u8]) -> Option<bool> {
    let mut rest = tag.get(1 + name_in(tag).len()..)?;
    loop {
        let at = memchr::memchr2(b'=', b'>', rest)?;
        if rest[at] == b'>' || rest[..at].trim_ascii() == b"xmlns" {
            return Some(rest[at] == b'=');
        }
        let (quote, value) = rest[at + 1..].trim_ascii_start().split_first()?;
        rest = &value[memchr::memchr(*quote, value)? + 1..];
    }
}

pub(crate) fn ends_name(byte: &u8) -> bool {
    matches!(byte, 0..=b' ' | b'/' | b'>')
}
