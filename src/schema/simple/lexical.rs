//! How values are spelt: white space, names, URIs and binary data.

use std::borrow::Cow;

use crate::scan::{is_name_char, is_name_start, is_space};
use crate::value::calendar::Parts;

/// The ways to spell an atomic value: the primitive types, and those that narrow their spelling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lexical {
    String,
    Language,
    NameToken,
    Name,
    LocalName,
    Uri,
    Boolean,
    Decimal,
    Integer,
    Float,
    Double,
    Duration,
    Moment(Parts),
    Hex,
    Base64,
    QName,
    Notation,
}

impl Lexical {
    /// Whether a value can have white space inside.
    pub(super) fn takes_spaces(self) -> bool {
        matches!(self, Self::String | Self::Uri | Self::Base64)
    }

    /// Whether values are equal exactly if they are spelt alike.
    pub fn is_text(self) -> bool {
        use Lexical::*;
        matches!(self, String | Language | NameToken | Name | LocalName | Uri)
    }

    pub fn is_ordered(self) -> bool {
        use Lexical::*;
        matches!(self, Decimal | Integer | Float | Double | Duration | Moment(_))
    }
}

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WhiteSpace {
    Preserve,
    Replace,
    Collapse,
}

impl WhiteSpace {
    #[inline]
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        let text = if self == Self::Collapse { text.trim_ascii() } else { text };
        let lowest = || text.bytes().fold(u8::MAX, u8::min);
        if self == Self::Preserve || lowest() > b' ' {
            return Cow::Borrowed(text);
        }
        let is_doubled = |pair: &[u8]| pair == b"  ";
        if lowest() == b' '
            && (self == Self::Replace || !text.as_bytes().windows(2).any(is_doubled))
        {
            return Cow::Borrowed(text);
        }
        let mut normal = String::with_capacity(text.len());
        self.apply_in_pieces(text, &mut Gap::default(), |piece| normal.push_str(piece));
        Cow::Owned(normal)
    }

    /// Passes on the normalised form of the next piece of a value.
    pub(super) fn apply_in_pieces(self, piece: &str, gap: &mut Gap, mut each: impl FnMut(&str)) {
        if self == Self::Preserve {
            return each(piece);
        }
        for (index, word) in piece.split([' ', '\t', '\n', '\r']).enumerate() {
            match self {
                Self::Replace if index > 0 => each(" "),
                _ if index > 0 && *gap == Gap::None => *gap = Gap::Owed,
                _ => {}
            }
            if !word.is_empty() {
                if std::mem::replace(gap, Gap::None) == Gap::Owed {
                    each(" ");
                }
                each(word);
            }
        }
    }
}

/// What lies between the last word and the next.
#[derive(Default, PartialEq)]
pub(super) enum Gap {
    #[default]
    Start,
    None,
    Owed,
}

pub(super) fn is_name_token(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| is_name_char(c) || c == ':')
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c| is_name_start(c) || c == ':') && is_name_token(text)
}

pub(super) fn is_language(text: &str) -> bool {
    text.as_bytes().split(|byte| *byte == b'-').enumerate().all(|(index, part)| {
        let is_allowed =
            |byte: &u8| byte.is_ascii_alphabetic() || index > 0 && byte.is_ascii_digit();
        (1..=8).contains(&part.len()) && part.iter().all(is_allowed)
    })
}

/// Checks the spelling of a value that may come in pieces, and measures it.
pub(super) struct Gauge {
    lexical: Lexical,
    /// Characters, or digits of binary data.
    count: u64,
    is_broken: bool,
    last_digit: u8,
    padding: u64,
    uri: Uri,
}

impl Gauge {
    /// For strings, URIs and binary data.
    pub fn new(lexical: Lexical) -> Self {
        Self { lexical, count: 0, is_broken: false, last_digit: 0, padding: 0, uri: Uri::default() }
    }

    pub fn measure(lexical: Lexical, text: &str) -> Option<u64> {
        let mut gauge = Self::new(lexical);
        gauge.push(text);
        gauge.finish()
    }

    /// Only base64 may come with its white space as it was.
    pub fn push(&mut self, piece: &str) {
        match self.lexical {
            Lexical::Base64 => {
                let (blocks, rest) = piece.as_bytes().as_chunks::<128>();
                blocks.iter().for_each(|block| self.push_base64(block));
                return self.push_base64(rest);
            }
            Lexical::Hex => {
                let is_digit = |byte: u8| within(byte, b'0', 10) | within(byte | 0x20, b'a', 6);
                self.is_broken |= !piece.bytes().fold(true, |all, byte| all & is_digit(byte));
            }
            Lexical::Uri => self.is_broken |= !piece.bytes().all(|byte| self.uri.takes(byte)),
            _ => {}
        }
        self.count += piece.chars().count() as u64;
    }

    #[inline(always)]
    fn push_base64(&mut self, block: &[u8]) {
        let is_digit =
            |byte: u8| within(byte | 0x20, b'a', 26) | within(byte, b'/', 11) | (byte == b'+');
        // Without branches, so that it becomes vector code. XML has no other control characters.
        let digits = block.iter().fold(0u8, |sum, byte| sum.wrapping_add(is_digit(*byte).into()));
        let spaces = block.iter().fold(0u8, |sum, byte| sum.wrapping_add((*byte <= b' ').into()));
        self.count += u64::from(digits);
        if let Some(digit) = block.iter().rfind(|byte| is_digit(**byte)) {
            self.last_digit = *digit;
        }
        if usize::from(digits + spaces) != block.len() || self.padding > 0 {
            for &byte in block {
                self.padding += u64::from(byte == b'=');
                self.is_broken |=
                    !(byte == b'=' || is_space(byte) || self.padding == 0 && is_digit(byte));
            }
        }
    }

    /// The length as the facets count it, if the spelling is right.
    pub fn finish(&self) -> Option<u64> {
        let (is_whole, length) = match self.lexical {
            Lexical::Hex => (self.count.is_multiple_of(2), self.count / 2),
            Lexical::Base64 => {
                // The bits that are left over must be zeros.
                let is_whole = match (self.count % 4, self.padding) {
                    (0, 0) => true,
                    (3, 1) => b"AEIMQUYcgkosw048".contains(&self.last_digit),
                    (2, 2) => b"AQgw".contains(&self.last_digit),
                    _ => false,
                };
                (is_whole, self.count * 3 / 4)
            }
            _ => (self.uri.digits_owed == 0, self.count),
        };
        (is_whole && !self.is_broken).then_some(length)
    }
}

#[inline(always)]
fn within(byte: u8, first: u8, count: u8) -> bool {
    byte.wrapping_sub(first) < count
}

/// What escaping cannot mend in a URI: its scheme, a `%` and a second `#`.
#[derive(Default)]
struct Uri {
    part: UriPart,
    digits_owed: u8,
}

#[derive(Default, Clone, Copy)]
enum UriPart {
    #[default]
    Start,
    Scheme,
    /// A first segment that cannot be a scheme, and so can have no colon.
    Segment,
    Rest,
    Fragment,
}

impl Uri {
    fn takes(&mut self, byte: u8) -> bool {
        use UriPart::*;
        if self.digits_owed > 0 {
            self.digits_owed -= 1;
            return byte.is_ascii_hexdigit();
        }
        if byte == b'%' {
            self.digits_owed = 2;
        }
        self.part = match (self.part, byte) {
            (Fragment, b'#') | (Start | Segment, b':') => return false,
            (Fragment, _) | (_, b'#') => Fragment,
            (Rest, _) | (_, b'/' | b'?' | b':') => Rest,
            (Start | Scheme, b'a'..=b'z' | b'A'..=b'Z') => Scheme,
            (Scheme, b'0'..=b'9' | b'+' | b'-' | b'.') => Scheme,
            _ => Segment,
        };
        true
    }
}
