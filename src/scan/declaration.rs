//! The byte order mark and the XML declaration.

use super::lexer::{Lexed, Lexer};
use crate::error::shown;

/// Steps over whichever of the two the document starts with.
pub(super) fn read(lexer: &mut Lexer<'_>) -> Lexed<()> {
    lexer.take("\u{FEFF}")?;
    let start = lexer.at;
    if !(lexer.take("<?xml")? && lexer.spaces()?) {
        lexer.at = start;
        return Ok(());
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
        spaced = lexer.spaces()?;
    }
    if spaced && lexer.take("standalone")? {
        let (at, answer) = value(lexer)?;
        if !matches!(answer, b"yes" | b"no") {
            return Err(lexer.fail(at, "`standalone` must be `yes` or `no`"));
        }
        lexer.spaces()?;
    }
    lexer.expect("?>", "`?>` to end the XML declaration")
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
