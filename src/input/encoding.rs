//! Which encoding a document is in, by its first bytes.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::window::locate_in;
use crate::error::{Error, ErrorKind, Result, shown};

/// The declaration is looked for in this many bytes.
pub(super) const HEAD: usize = 16 << 10;
const MARK: &[u8] = "\u{FEFF}".as_bytes();
const OVERRIDE: &str = "--encoding LABEL names the real encoding, such as windows-1252";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Ascii,
    Latin1,
    Other(&'static encoding_rs::Encoding),
}

impl Encoding {
    #[inline]
    fn for_label(label: &[u8]) -> Option<Self> {
        let is =
            |names: &[&str]| names.iter().any(|name| label.eq_ignore_ascii_case(name.as_ref()));
        if is(&["utf-8"]) {
            return Some(Self::Utf8);
        }
        // Browsers read ASCII and Latin-1 as windows-1252, and so does the library.
        Some(match encoding_rs::Encoding::for_label_no_replacement(label.trim_ascii())? {
            found if found == UTF_8 => Self::Utf8,
            found if found != WINDOWS_1252 || label.ends_with(b"1252") => Self::Other(found),
            _ if is(&["us-ascii", "ascii", "ansi_x3.4-1968"]) => Self::Ascii,
            _ => Self::Latin1,
        })
    }

    /// The encoding that the caller has asked for.
    pub fn named(label: &str) -> Result<Self> {
        Self::for_label(label.trim().as_bytes()).ok_or_else(|| {
            Error::usage(format!("`{}` is not a known encoding", shown(label.as_bytes())))
                .with_help("some that are: UTF-8, UTF-16LE, ISO-8859-1, windows-1252, Shift_JIS")
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Ascii => "US-ASCII",
            Self::Latin1 => "ISO-8859-1",
            Self::Other(other) => other.name(),
        }
    }

    pub fn is_utf16(self) -> bool {
        self == Self::Other(UTF_16LE) || self == Self::Other(UTF_16BE)
    }

    /// Whether encoding the decoded text gives the same bytes again.
    pub(super) fn is_reversible(self) -> bool {
        self.is_utf16() || !matches!(self, Self::Other(other) if !other.is_single_byte())
    }

    /// Rewords the scanner's complaint about bytes that could not be decoded.
    pub(super) fn explain(self, error: Error, offset: u64) -> Error {
        match self {
            Self::Utf8 => error.with_help(OVERRIDE),
            _ => {
                let message = format!("the bytes here are not valid {}", self.name());
                Error::new(ErrorKind::Encoding, message).at(offset).with_help(OVERRIDE)
            }
        }
    }
}

/// How an input's encoding is chosen.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sniffer {
    /// Takes the place of the declaration.
    pub forced: Option<Encoding>,
    /// Whether a declaration that contradicts the bytes is an error.
    pub is_strict: bool,
}

/// More bytes are needed.
struct Short;

impl Sniffer {
    pub const STRICT: Self = Self { forced: None, is_strict: true };

    /// The encoding of a document that starts with `head`, which is all of it or [`HEAD`] bytes.
    #[inline]
    pub fn decide(self, head: &[u8], name: &str) -> Result<Encoding> {
        self.sniff(head, true, name).map(|found| found.unwrap_or(Encoding::Utf8))
    }

    /// The encoding of a document that starts with `head`, if that is enough to tell.
    #[inline]
    pub fn sniff(self, head: &[u8], is_all: bool, name: &str) -> Result<Option<Encoding>> {
        let (is_all, head) = (is_all || head.len() >= HEAD, &head[..head.len().min(HEAD)]);
        if head.len() < 4 && !is_all {
            return Ok(None);
        }
        let (order, has_mark) = match head {
            [0, 0, 0xFE, 0xFF, ..]
            | [0xFF, 0xFE, 0, 0, ..]
            | [0, 0, 0, b'<', ..]
            | [b'<', 0, 0, 0, ..] => return Err(unsupported("UTF-32", name)),
            [0x4C, 0x6F, 0xA7, 0x94, ..] => return Err(unsupported("EBCDIC", name)),
            [0xFF, 0xFE, ..] => (UTF_16LE, true),
            [0xFE, 0xFF, ..] => (UTF_16BE, true),
            [b'<' | b' ' | b'\t' | b'\n' | b'\r', 0, ..] => (UTF_16LE, false),
            [0, b'<' | b' ' | b'\t' | b'\n' | b'\r', ..] => (UTF_16BE, false),
            _ => return self.of_bytes(head, is_all, name),
        };
        self.of_utf16(head, is_all, (order, has_mark), name)
    }

    #[inline]
    fn of_bytes(self, head: &[u8], is_all: bool, name: &str) -> Result<Option<Encoding>> {
        let has_mark = head.starts_with(MARK);
        if let Some(forced) = self.forced {
            return Ok(Some(if has_mark { Encoding::Utf8 } else { forced }));
        }
        let (at, label) = match declared(head) {
            Ok(Some(found)) => found,
            Err(Short) if !is_all => return Ok(None),
            _ => return Ok(Some(Encoding::Utf8)),
        };
        match Encoding::for_label(label) {
            Some(Encoding::Utf8) => Ok(Some(Encoding::Utf8)),
            Some(found) if !has_mark && !found.is_utf16() => Ok(Some(found)),
            None if !has_mark => {
                let message = format!("the encoding `{}` is not supported", shown(label));
                Err(refusal(message, OVERRIDE, head, at, name))
            }
            _ if self.is_strict => Err(contradiction(label, "UTF-8", head, at, name)),
            _ => Ok(Some(Encoding::Utf8)),
        }
    }

    fn of_utf16(
        self,
        head: &[u8],
        is_all: bool,
        (order, has_mark): (&'static encoding_rs::Encoding, bool),
        name: &str,
    ) -> Result<Option<Encoding>> {
        let found = Ok(Some(Encoding::Other(order)));
        if !self.is_strict || self.forced.is_some() {
            return found;
        }
        let (text, _) = order.decode_without_bom_handling(&head[..head.len() / 2 * 2]);
        let text = text.as_bytes();
        let agrees = |label: &[u8]| match label.to_ascii_uppercase() {
            label if label.starts_with(b"UTF-16") && label.len() > 6 => {
                label == order.name().as_bytes()
            }
            label => Encoding::for_label(&label).is_some_and(Encoding::is_utf16),
        };
        match declared(text) {
            Err(Short) if !is_all => Ok(None),
            Ok(Some((_, label))) if agrees(label) => found,
            Ok(Some((at, label))) => Err(contradiction(label, order.name(), text, at, name)),
            _ if has_mark => found,
            _ => {
                let message = "UTF-16 needs a byte order mark or a declaration".to_owned();
                Err(refusal(
                    message,
                    &format!("--encoding {} reads it", order.name()),
                    text,
                    0,
                    name,
                ))
            }
        }
    }
}

/// The label in the declaration, and its offset. What is malformed is left to the scanner.
#[inline]
fn declared(head: &[u8]) -> Result<Option<(usize, &[u8])>, Short> {
    let mut rest = head.strip_prefix(MARK).unwrap_or(head);
    let rest = &mut rest;
    // A DTD's declaration may leave out the version.
    if !take(rest, b"<?xml")? || take(rest, b"version")? && value(rest)?.is_none() {
        return Ok(None);
    }
    let label = if take(rest, b"encoding")? { value(rest)? } else { None };
    let label = label.filter(|label| label.first().is_some_and(u8::is_ascii_alphabetic));
    Ok(label.map(|label| (head.len() - rest.len() - label.len() - 1, label)))
}

/// Steps over white space and `word`, if that comes next.
#[inline(always)]
fn take(rest: &mut &[u8], word: &[u8]) -> Result<bool, Short> {
    *rest = rest.trim_ascii_start();
    match rest.strip_prefix(word) {
        Some(after) => *rest = after,
        None if rest.len() < word.len() && word.starts_with(rest) => return Err(Short),
        None => return Ok(false),
    }
    Ok(true)
}

/// Steps over `="value"`.
#[inline(always)]
fn value<'a>(rest: &mut &'a [u8]) -> Result<Option<&'a [u8]>, Short> {
    if !take(rest, b"=")? {
        return Ok(None);
    }
    let (&quote, text) = rest.trim_ascii_start().split_first().ok_or(Short)?;
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-');
    let length = text.iter().position(|byte| !is_part(byte)).ok_or(Short)?;
    *rest = &text[length + 1..];
    Ok((matches!(quote, b'"' | b'\'') && text[length] == quote).then_some(&text[..length]))
}

#[cold]
fn refusal(message: String, help: &str, head: &[u8], at: usize, name: &str) -> Error {
    // The excerpt ends with the declaration, so that it does not depend on how much was read.
    let end = head[at..].iter().position(|&byte| byte == b'"' || byte == b'\'');
    let head = &head[..end.filter(|_| at > 0).map_or(at, |end| at + end + 1)];
    locate_in(head, name, Error::new(ErrorKind::Encoding, message).at(at as u64).with_help(help))
}

#[cold]
fn contradiction(label: &[u8], real: &str, head: &[u8], at: usize, name: &str) -> Error {
    let message = format!("the declaration says `{}`, but the bytes are {real}", shown(label));
    refusal(message, &format!("--encoding {real} overrides the declaration"), head, at, name)
}

#[cold]
fn unsupported(encoding: &str, name: &str) -> Error {
    let help = "convert it to UTF-8, as iconv does, and read that with --encoding UTF-8";
    refusal(format!("the input is in {encoding}, which is not supported"), help, &[], 0, name)
}
