//! The functions of EXSLT's strings module that need no nodes.

use std::cmp::Reverse;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// `str:padding`: `with`, repeated and cut to `length` characters.
pub(crate) fn padding(length: usize, with: &str) -> String {
    with.chars().cycle().take(length).collect()
}

/// `str:align`: `text` laid over `padding`, and cut to its length.
pub(crate) fn align(text: &str, padding: &str, alignment: &str) -> String {
    let (length, width) = (text.chars().count(), padding.chars().count());
    let before = match alignment {
        "right" => width.saturating_sub(length),
        "center" => width.saturating_sub(length) / 2,
        _ => 0,
    };
    let after = padding.chars().skip(before + length);
    padding.chars().take(before).chain(text.chars()).chain(after).take(width).collect()
}

/// `str:encode-uri`, in UTF-8.
pub(crate) fn encode_uri(text: &str, escapes_reserved: bool) -> String {
    const fn without(mut set: AsciiSet, mut kept: &[u8]) -> AsciiSet {
        while let [byte, rest @ ..] = kept {
            (set, kept) = (set.remove(*byte), rest);
        }
        set
    }
    const ALL: AsciiSet = without(NON_ALPHANUMERIC.remove(b'-'), b"_.!~*'()");
    const UNRESERVED: AsciiSet = without(ALL, b";/?:@&=+$,[]");
    utf8_percent_encode(text, if escapes_reserved { &ALL } else { &UNRESERVED }).collect()
}

/// `str:decode-uri`. The result is empty if the escapes are not UTF-8, as it is in libxslt.
pub(crate) fn decode_uri(text: &str) -> String {
    percent_decode_str(text).decode_utf8().unwrap_or_default().into_owned()
}

/// `str:replace`: the longest search string is replaced first, and no replacement is searched.
pub(crate) fn replace(text: &str, pairs: &[(&str, &str)]) -> String {
    let mut pairs = pairs.to_vec();
    pairs.sort_by_key(|(search, _)| Reverse(search.chars().count()));
    let mut out = String::with_capacity(text.len());
    // What is left to write, last first: text, and the first pair that is yet to be tried on it.
    let mut waiting = vec![(text, 0)];
    while let Some((text, next)) = waiting.pop() {
        match pairs.get(next) {
            _ if text.is_empty() => {}
            None => out.push_str(text),
            // The empty string is found between each two characters.
            Some(("", with)) => {
                for (at, c) in text.char_indices() {
                    out.push_str(if at > 0 { with } else { "" });
                    out.push(c);
                }
            }
            Some(&(search, with)) => match text.split_once(search) {
                Some((before, after)) => {
                    waiting.extend([(after, next), (with, pairs.len()), (before, next + 1)]);
                }
                None => waiting.push((text, next + 1)),
            },
        }
    }
    out
}
