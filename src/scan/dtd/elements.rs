//! Element declarations. Only their syntax matters here.

use crate::scan::lexer::{Lexed, Lexer};

/// Reads what follows `<!ELEMENT `.
pub(super) fn element(lexer: &mut Lexer<'_>) -> Lexed<()> {
    lexer.any_name("an element's name")?;
    lexer.required_spaces("after the element's name")?;
    if lexer.take("EMPTY")? || lexer.take("ANY")? {
        return Ok(());
    }
    lexer.expect("(", "EMPTY, ANY or `(`")?;
    lexer.spaces()?;
    if lexer.take("#PCDATA")? { mixed(lexer) } else { children(lexer) }
}

fn mixed(lexer: &mut Lexer<'_>) -> Lexed<()> {
    let mut has_names = false;
    lexer.spaces()?;
    while lexer.take("|")? {
        lexer.spaces()?;
        lexer.any_name("an element's name")?;
        lexer.spaces()?;
        has_names = true;
    }
    lexer.expect(")", "`|` or `)`")?;
    if lexer.take("*")? || !has_names {
        Ok(())
    } else {
        Err(lexer.expected("`*` after mixed content"))
    }
}

fn children(lexer: &mut Lexer<'_>) -> Lexed<()> {
    let repetition = |lexer: &mut Lexer<'_>| -> Lexed<()> {
        lexer.at += usize::from(matches!(lexer.peek()?, b'?' | b'*' | b'+'));
        Ok(())
    };
    // Each open group's separator, once it has shown one.
    let mut groups = vec![None];
    loop {
        while lexer.take("(")? {
            groups.push(None);
            lexer.spaces()?;
        }
        lexer.any_name("an element's name or `(`")?;
        repetition(lexer)?;
        lexer.spaces()?;
        while lexer.take(")")? {
            groups.pop();
            repetition(lexer)?;
            if groups.is_empty() {
                return Ok(());
            }
            lexer.spaces()?;
        }
        let (separator, group) = (lexer.peek()?, groups.len() - 1);
        if !matches!(separator, b'|' | b',') || *groups[group].get_or_insert(separator) != separator
        {
            return Err(lexer.expected("`)`, or the `|` or `,` that this group uses"));
        }
        lexer.at += 1;
        lexer.spaces()?;
    }
}
