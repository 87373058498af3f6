//! The XML declaration.

use super::lexer::{Lexed, Lexer};
use crate::error::shown;

#[derive(Clone, Copy, Default)]
pub(super) struct Declared<'a> {
    encoding: Option<&'a [u8]>,
    pub is_standalone: bool,
}

impl Declared<'_> {
    /// The encoding's label, spelt one way.
    pub fn encoding_key(&self) -> Vec<u8> {
        let label = self.encoding.unwrap_or(b"UTF-8").to_ascii_uppercase();
        if label == b"UTF8" || label == b"US-ASCII" { b"UTF-8".into() } else { label }
    }
}

/// Reads the declaration, if one comes next.
pub(super) fn read<'a>(lexer: &mut Lexer<'a>) -> Lexed<Option<Declared<'a>>> {
    let (start, mut declared) = (lexer.at, Declared::default());
    if !(lexer.take("<?xml")? && lexer.spaces()?) {
        lexer.at = start;
        return Ok(None);
    }
    lexer.expect("version", "`version` first in the XML declaration")?;
    let (at, version) = value(lexer)?;
    if !matches!(version, [b'1', b'.', minor @ ..] if !minor.is_empty() && minor.iter().all(u8::is_ascii_digit))
    {
        return Err(lexer.fail(at, format!("`{}` is not a version of XML 1", shown(version))));
    }
    let mut spaced = lexer.spaces()?;
    if spaced && lexer.take("encoding")? {
        let (at, label) = value(lexer)?;
        // What the label means has been settled before the bytes got here.
        if !label.first().is_some_and(u8::is_ascii_alphabetic) || !label.is_ascii() {
            return Err(
                lexer.fail(at, format!("`{}` is not the name of an encoding", shown(label)))
            );
        }
        declared.encoding = Some(label);
        spaced = lexer.spaces()?;
    }
    if spaced && lexer.take("standalone")? {
        let (at, answer) = value(lexer)?;
        if !matches!(answer, b"yes" | b"no") {
            return Err(lexer.fail(at, "`standalone` must be `yes` or `no`"));
        }
        declared.is_standalone = answer == b"yes";
        lexer.spaces()?;
    }
    lexer.expect("?>", "`?>` to end the XML declaration").map(|()| Some(declared))
}

/// Reads `="value"`, and returns the value with its position.
fn value<'a>(lexer: &mut Lexer<'a>) -> Lexed<(usize, &'a [u8])> {
    let quote = lexer.equals_quote()?;
    let start = lexer.at;
    lexer.name_characters(start)?;
    if lexer.peek()? != quote {
        return Err(lexer.expected("the closing quote"));
    }
    lexer.at += 1;
    Ok((start, &lexer.bytes[start..lexer.at - 1]))
}
