//! The character classes of XML 1.0, fifth edition.

use crate::error::{Error, ErrorKind};

#[inline(always)]
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

pub(crate) fn is_char(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

/// Whether `c` may start a name that has no colon.
pub(crate) const fn is_name_start(c: char) -> bool {
    matches!(c,
        'A'..='Z' | '_' | 'a'..='z' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}'
        | '\u{F8}'..='\u{2FF}' | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}'
        | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}' | '\u{2C00}'..='\u{2FEF}'
        | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
        | '\u{10000}'..='\u{EFFFF}')
}

/// Whether `c` may continue a name that has no colon.
pub(crate) const fn is_name_char(c: char) -> bool {
    is_name_start(c)
        || matches!(c, '-' | '.' | '0'..='9' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}

const STARTS: u8 = 1;
const CONTINUES: u8 = 2;

static NAME_BYTES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let c = byte as u8 as char;
        classes[byte] = match byte {
            ..0x80 => (is_name_start(c) as u8 * STARTS) | (is_name_char(c) as u8 * CONTINUES),
            // What follows a lead, and the leads of U+0100 to U+033F, U+0380 to U+1FFF and U+4000
            // to U+D7FF. Those are most scripts, and all of them is allowed in names.
            0x80..0xC0 | 0xC4..=0xCC | 0xCE..=0xE1 | 0xE4..=0xED => CONTINUES,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
pub(super) fn is_ascii_name_start(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)] & STARTS != 0
}

/// Whether a name goes on over `byte`. If it is not ASCII, `false` means that it depends.
#[inline(always)]
pub(super) fn continues_name(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)] & CONTINUES != 0
}

/// The first character of `bytes`, which are whole characters.
#[inline]
pub(super) fn first_char(bytes: &[u8]) -> Option<char> {
    let (&lead, rest) = bytes.split_first()?;
    let length = lead.leading_ones() as usize;
    let start = u32::from(lead & (0x7F >> length));
    let continuation = rest.get(..length.saturating_sub(1))?;
    char::from_u32(continuation.iter().fold(start, |code, byte| code << 6 | u32::from(byte & 0x3F)))
}

/// The length of `bytes` without a last character that is cut short.
#[inline]
pub(crate) fn whole_characters(bytes: &[u8]) -> usize {
    for (back, byte) in bytes.iter().rev().take(3).enumerate() {
        match byte.leading_ones() as usize {
            1 => {}
            length if length > back + 1 => return bytes.len() - back - 1,
            _ => break,
        }
    }
    bytes.len()
}

/// Finds the first thing in `bytes` that is not an XML character. `base` is their offset.
#[cold]
pub(super) fn first_fault(bytes: &[u8], base: u64) -> Option<(usize, Error)> {
    let chunk = bytes.utf8_chunks().next()?;
    if let Some((at, c)) = chunk.valid().char_indices().find(|(_, c)| !is_char(*c)) {
        let message = format!("the character U+{:04X} is not allowed in XML", u32::from(c));
        return Some((at, Error::malformed(base + at as u64, message)));
    }
    let at = chunk.valid().len();
    let message = format!("the byte 0x{:02X} is not valid UTF-8 here", chunk.invalid().first()?);
    Some((at, Error::new(ErrorKind::Encoding, message).at(base + at as u64)))
}

/// Up to the first eight bytes of `bytes[range]` as one word: a cheap key for a short name.
#[inline(always)]
pub(crate) fn leading_word(bytes: &[u8], start: usize, length: usize) -> u64 {
    match bytes[start..].first_chunk() {
        Some(word) if length >= 8 => u64::from_le_bytes(*word),
        Some(word) => u64::from_le_bytes(*word) & ((1 << (8 * length)) - 1),
        None => short_word(&bytes[start..start + length]),
    }
}

/// Up to seven bytes, by loads that overlap rather than by a loop.
#[inline(always)]
fn short_word(bytes: &[u8]) -> u64 {
    let (length, byte) = (bytes.len(), |at: usize| u64::from(bytes[at]) << (8 * at));
    match bytes.first_chunk().zip(bytes.last_chunk()) {
        Some((first, last)) => {
            u64::from(u32::from_le_bytes(*first))
                | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4))
        }
        None if length == 0 => 0,
        None => byte(0) | byte(length / 2) | byte(length - 1),
    }
}

/// Spreads a word's bits, so that the top few make a table index.
#[inline(always)]
pub(crate) fn spread(word: u64) -> u64 {
    word.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
