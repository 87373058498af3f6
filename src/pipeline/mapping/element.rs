//! A record's result as an element of the record's envelope.

use std::io::{self, Write};
use std::ops::Range;

use memchr::memmem::find;

use super::mapper::copy;
use crate::spill::Paged;
use crate::split::Envelope;
use crate::tags::{declares_default, name_in};

/// Writes a result so that its names mean in `envelope` what they meant on their own.
pub(super) fn write(
    store: &Paged<u8>,
    mut range: Range<usize>,
    envelope: &Envelope,
    out: &mut impl Write,
) -> io::Result<()> {
    while !range.is_empty() && store.get(range.end - 1).is_ascii_whitespace() {
        range.end -= 1;
    }
    if envelope.has_default_namespace()
        && let Some(at) = unguarded_name_end(store, range.clone())
    {
        copy(store, range.start..at, out)?;
        out.write_all(b" xmlns=\"\"")?;
        range.start = at;
    }
    copy(store, range, out)
}

/// Where the root element's name ends, if its tag says nothing of the default namespace.
fn unguarded_name_end(store: &Paged<u8>, range: Range<usize>) -> Option<usize> {
    let mut head = Vec::new();
    while head.len() < range.len() {
        head.resize((4 * head.len()).max(256).min(range.len()), 0);
        store.read(range.start, &mut head);
        if let Some(tag) = skip_to_root(&head)
            && let Some(is_guarded) = declares_default(tag)
        {
            let name_end = head.len() - tag.len() + 1 + name_in(tag).len();
            return (!is_guarded).then_some(range.start + name_end);
        }
    }
    None
}

/// Passes comments and instructions. It is `None` if `text` stops in one.
fn skip_to_root(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = text.trim_ascii_start();
        let (opener, closer): (usize, &[u8]) = match text.get(..2)? {
            b"<?" => (2, b"?>"),
            b"<!" => (4, b"-->"),
            _ => return Some(text),
        };
        text = text.get(opener..)?;
        text = &text[find(text, closer)? + closer.len()..];
    }
}
