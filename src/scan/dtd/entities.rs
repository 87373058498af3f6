//! Entity and notation declarations.

use memchr::memchr3;

use super::subset::Builder;
use super::{Entity, Notation};
use crate::scan::lexer::{Halt, Lexed, Lexer, Reference};

impl Builder {
    /// Reads what follows `<!ENTITY `.
    pub(super) fn entity(&mut self, lexer: &mut Lexer<'_>) -> Lexed<()> {
        let is_parameter = lexer.take("%")?;
        if is_parameter {
            lexer.required_spaces("after `%`")?;
        }
        let name = &lexer.bytes[lexer.name("an entity's name")?];
        lexer.required_spaces("after the entity's name, which may have no colon")?;
        let (mut text, mut entity) = (None, Entity::External);
        if let quote @ (b'"' | b'\'') = lexer.peek()? {
            lexer.at += 1;
            self.entity_value(lexer, Some(quote), text.insert(Vec::new()))?;
        } else {
            let (_, system_id) = self.external_id(lexer, false)?;
            if lexer.spaces()? && !is_parameter && lexer.take("NDATA")? {
                lexer.required_spaces("after NDATA")?;
                lexer.name("a notation's name")?;
                entity = Entity::Unparsed(system_id.unwrap_or_default());
            }
        }
        // The first declaration counts.
        if self.is_skipping {
        } else if is_parameter {
            self.parameters.entry(name.into()).or_insert(text.map(Into::into));
        } else if !self.dtd.entities.contains_key(name) {
            if let Some(mut text) = text {
                entity = Entity::Internal(self.dtd.text.len()..self.dtd.text.len() + text.len());
                self.dtd.text.append(&mut text);
            }
            self.dtd.entities.insert(name.into(), entity);
        }
        Ok(())
    }

    /// Builds a replacement text from the bytes up to `quote`, or without one from all of them.
    fn entity_value(
        &mut self,
        lexer: &mut Lexer<'_>,
        quote: Option<u8>,
        out: &mut Vec<u8>,
    ) -> Lexed<()> {
        loop {
            let rest = &lexer.bytes[lexer.at..];
            let length = memchr3(b'%', b'&', quote.unwrap_or(b'&'), rest).unwrap_or(rest.len());
            self.push_text(&rest[..length], out);
            lexer.at += length;
            let start = lexer.at;
            match rest.get(length) {
                None => return quote.map_or(Ok(()), |_| Err(Halt::Starved)),
                Some(b'&') => match lexer.reference()? {
                    Reference::Character(c) if lexer.bytes[start + 1] == b'#' => {
                        out.extend(c.encode_utf8(&mut [0; 4]).bytes())
                    }
                    _ => out.extend_from_slice(&lexer.bytes[start..lexer.at]),
                },
                Some(b'%') if self.is_external => {
                    self.with_parameter(lexer, true, |builder, inner| {
                        builder.entity_value(inner, None, out)
                    })?;
                }
                Some(b'%') => {
                    return Err(lexer.fail(
                        start,
                        "`%` is not allowed inside a declaration in the internal subset",
                    ));
                }
                Some(_) => {
                    lexer.at += 1;
                    return Ok(());
                }
            }
        }
    }

    /// Reads what follows `<!NOTATION `.
    pub(super) fn notation(&mut self, lexer: &mut Lexer<'_>) -> Lexed<()> {
        let name =
            String::from_utf8_lossy(&lexer.bytes[lexer.name("a notation's name")?]).into_owned();
        lexer.required_spaces("after the notation's name, which may have no colon")?;
        let (public_id, system_id) = self.external_id(lexer, true)?;
        self.dtd.notations.push(Notation { name, public_id, system_id });
        Ok(())
    }

    /// Reads `SYSTEM "…"` or `PUBLIC "…" "…"`, and returns the public and the system identifier.
    pub(super) fn external_id(
        &self,
        lexer: &mut Lexer<'_>,
        may_be_only_public: bool,
    ) -> Lexed<(Option<String>, Option<String>)> {
        let mut public = None;
        if lexer.take("PUBLIC")? {
            lexer.required_spaces("after PUBLIC")?;
            let quote = lexer.quote("a quoted public identifier")?;
            let start = lexer.at;
            while lexer.peek()? != quote {
                if !lexer.peek()?.is_ascii_alphanumeric()
                    && !b" \r\n-'()+,./:=?;!*#@$_%".contains(&lexer.peek()?)
                {
                    return Err(lexer.expected("a character that a public identifier may have"));
                }
                lexer.at += 1;
            }
            let words = String::from_utf8_lossy(&lexer.bytes[start..lexer.at]);
            public = Some(words.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
            lexer.at += 1;
            let after = lexer.at;
            lexer.spaces()?;
            if may_be_only_public && lexer.peek()? == b'>' {
                return Ok((public, None));
            }
            lexer.at = after;
        } else {
            lexer.expect("SYSTEM", "SYSTEM or PUBLIC")?;
        }
        lexer.required_spaces("before the system identifier")?;
        let quote = lexer.quote("a quoted system identifier")?;
        let mut system = Vec::new();
        self.push_text(lexer.until(if quote == b'"' { "\"" } else { "'" })?, &mut system);
        Ok((public, Some(String::from_utf8_lossy(&system).into_owned())))
    }
}
