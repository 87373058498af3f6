//! Values as JSON, and the way back from a list that was written here.

use std::io::{self, Write};

use crate::value::FieldType;
use crate::xpath::forward::as_text;

#[inline(always)]
pub(crate) fn string(text: &[u8], out: &mut impl Write) -> io::Result<()> {
    if text
        .iter()
        .fold(false, |found, &byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\'))
    {
        return Ok(serde_json::to_writer(out, as_text(text))?);
    }
    out.write_all(b"\"")?;
    out.write_all(text)?;
    out.write_all(b"\"")
}

/// Writes a value that its type has normalised.
#[inline(always)]
pub(crate) fn value(of_type: FieldType, value: Option<&[u8]>, out: &mut Vec<u8>) {
    match value {
        Some(value) if of_type.is_json_string(value) => {
            string(value, out).expect("writing to memory cannot fail")
        }
        Some(value) => out.extend_from_slice(value),
        None => out.extend_from_slice(b"null"),
    }
}

/// What precedes a value in an object.
pub(super) fn key(name: &[u8], is_first: bool) -> Vec<u8> {
    let mut key = vec![if is_first { b'{' } else { b',' }];
    value(FieldType::Text, Some(name), &mut key);
    key.push(b':');
    key
}

/// The items of an array of what [`value`] wrote. A general parser would round the decimals.
#[cfg(feature = "parquet")]
pub(super) fn items(array: &[u8]) -> impl Iterator<Item = Option<std::borrow::Cow<'_, [u8]>>> {
    let mut rest = &array[1..];
    std::iter::from_fn(move || {
        let (item, length) = match rest {
            [] | [b']'] => return None,
            [b'"', ..] => {
                let mut strings = serde_json::Deserializer::from_slice(rest).into_iter::<String>();
                (Some(strings.next()?.ok()?.into_bytes().into()), strings.byte_offset())
            }
            _ => {
                let item = &rest[..memchr::memchr2(b',', b']', rest)?];
                ((item != b"null").then_some(item.into()), item.len())
            }
        };
        rest = &rest[length + 1..];
        Some(item)
    })
}
