//! A key's value to elements, an attribute or text.

use super::objects::Opening;
use super::{Converter, OTHER_URI, Scope, misfit};
use crate::component::json::scalar::Scalar;
use crate::component::json::shape::{LOOSE, Member, XSI};
use crate::component::json::shelves::ITEM_END;
use crate::error::{Result, shown};
use crate::scan::{XML_URI, is_char};
use crate::schema::model::TypeId;
use crate::tree::is_plain_name;
use crate::uris::XMLNS;
use crate::write;

/// An element whose name has been written.
#[derive(Clone, Copy)]
pub(super) struct Tag<'s> {
    pub of_type: TypeId,
    pub is_nillable: bool,
    pub scope: Scope<'s>,
}

impl Converter<'_, '_> {
    /// Writes the elements of a value or of an array of values, and counts them.
    #[inline(always)]
    pub(super) fn elements(&mut self, member: &Member, scope: Scope<'_>) -> Result<u64> {
        let is_usual = member.uri == scope.id && member.sequence.is_none() && !member.is_scattered;
        match (self.tokens.peek()?, member.scalar) {
            (Some(b'"' | b'-' | b'0'..=b'9'), Some(scalar)) if is_usual => {
                self.out.put(&member.start_tag);
                self.scalar(scalar, write::text)?;
                self.out.put(&member.end_tag);
                Ok(1)
            }
            _ => self.any_elements(member, scope),
        }
    }

    fn any_elements(&mut self, member: &Member, outer: Scope<'_>) -> Result<u64> {
        if member.repeats && self.null()? {
            return Ok(0);
        }
        let scope = Scope { id: member.uri, uri: self.shape.uri(member.uri) };
        let tag = Tag { of_type: member.of_type, is_nillable: member.is_nillable, scope };
        let mut count = 0;
        self.each_item(|this| {
            if !member.is_nillable && this.null()? {
                // It keeps its turn, or later items would join the wrong neighbours.
                if member.sequence.is_some() {
                    count += 1;
                    this.out.bytes.push(ITEM_END);
                }
                return Ok(());
            }
            count += 1;
            if member.is_scattered || count > 1 && !member.repeats {
                let message = match member.is_scattered {
                    true => "the schema has this element in two places, and JSON cannot say which",
                    false => "the schema allows only one of these",
                };
                return Err(misfit(this.tokens.offset(), message));
            }
            this.out.put(&member.start_tag[..member.start_tag.len() - 1]);
            if scope.id != outer.id {
                write::declaration(&mut this.out.bytes, b"", scope.uri);
            }
            this.content(tag, Opening::Value)?;
            this.out.put(&member.end_tag);
            if member.sequence.is_some() {
                this.out.bytes.push(ITEM_END);
            }
            Ok(())
        })?;
        Ok(count)
    }

    /// Writes elements that no schema declares.
    pub(super) fn loose_elements(
        &mut self,
        uri: &[u8],
        local: &[u8],
        outer: Scope<'_>,
    ) -> Result<()> {
        let tag = Tag { of_type: LOOSE, is_nillable: true, scope: Scope { id: OTHER_URI, uri } };
        self.each_item(|this| {
            this.out.put(b"<");
            this.out.put(local);
            // `memcmp` is slow on empty strings, whose address is in no page.
            if uri.len() != outer.uri.len() || !uri.is_empty() && uri != outer.uri {
                write::declaration(&mut this.out.bytes, b"", uri);
            }
            this.content(tag, Opening::Value)?;
            [b"</", local, b">"].iter().for_each(|piece| this.out.put(piece));
            Ok(())
        })
    }

    /// Calls `write` at each item of an array, or once at any other value.
    #[inline(always)]
    fn each_item(&mut self, mut write: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let is_array = self.tokens.eat(b'[')?;
        if is_array && self.tokens.eat(b']')? {
            return Ok(());
        }
        for index in 0u64.. {
            if let Err(error) = write(self) {
                self.path.extend(is_array.then(|| format!("[{index}]")));
                return Err(error);
            }
            self.out.relieve()?;
            if !is_array || !self.tokens.goes_on(b']')? {
                break;
            }
        }
        Ok(())
    }

    /// Writes the rest of a start tag, and the content.
    pub(super) fn content(&mut self, tag: Tag<'_>, opening: Opening) -> Result<()> {
        if opening != Opening::Value {
            return self.object(tag, opening);
        }
        if self.tokens.eat(b'{')? {
            let opening = if self.tokens.eat(b'}')? { Opening::Empty } else { Opening::Brace };
            return self.object(tag, opening);
        }
        let (first, offset) = (self.tokens.peek()?, self.tokens.offset());
        if first == Some(b'[') {
            return Err(misfit(offset, "an array directly inside an array has no name in XML"));
        }
        let is_null = self.null()?;
        if is_null && tag.is_nillable {
            self.nil(false);
        }
        self.out.bytes.push(b'>');
        match (self.shape.form(tag.of_type).text, first) {
            _ if is_null => Ok(()),
            (None, Some(b'"' | b'-' | b'0'..=b'9' | b't' | b'f')) => {
                Err(misfit(offset, "the schema has no text here, so this must be an object"))
            }
            (scalar, _) => self.scalar(scalar.unwrap_or(Scalar::Text), write::text),
        }
    }

    /// Passes a null, if one is next.
    #[inline(always)]
    pub(super) fn null(&mut self) -> Result<bool> {
        if self.tokens.peek()? != Some(b'n') {
            return Ok(false);
        }
        self.tokens.word(b"null").map(|()| true)
    }

    pub(super) fn nil(&mut self, is_xsi_declared: bool) {
        if !is_xsi_declared {
            write::declaration(&mut self.out.bytes, b"xsi", XSI);
        }
        self.out.put(b" xsi:nil=\"true\"");
    }

    /// `serial` sets its prefix apart from the others in the tag.
    pub(super) fn attribute(
        &mut self,
        uri: &[u8],
        local: &[u8],
        serial: usize,
        scalar: Scalar,
    ) -> Result<()> {
        if self.null()? {
            return Ok(());
        }
        let mut digits = itoa::Buffer::new();
        if uri == XML_URI.as_bytes() {
            self.out.put(b" xml:");
        } else if uri.is_empty() {
            self.out.put(b" ");
        } else {
            let serial = digits.format(serial).as_bytes();
            [b" xmlns:a", serial].iter().for_each(|piece| self.out.put(piece));
            write::attribute_value(&mut self.out.bytes, uri);
            [b" a", serial, b":"].iter().for_each(|piece| self.out.put(piece));
        }
        self.out.put(local);
        self.out.put(b"=\"");
        self.scalar(scalar, write::attribute_text)?;
        self.out.put(b"\"");
        Ok(())
    }

    #[inline(always)]
    pub(super) fn scalar(&mut self, scalar: Scalar, escape: fn(&mut Vec<u8>, &[u8])) -> Result<()> {
        if self.tokens.peek()? == Some(b'"')
            && let Some(plain) = self.tokens.plain_string()
        {
            self.out.put(plain);
            return Ok(());
        }
        self.any_scalar(scalar, escape)
    }

    fn any_scalar(&mut self, scalar: Scalar, escape: fn(&mut Vec<u8>, &[u8])) -> Result<()> {
        let (first, offset) = (self.tokens.peek()?, self.tokens.offset());
        let out = &mut self.out;
        match first {
            Some(b'"') => self.tokens.string(&mut |piece| {
                check_characters(piece, offset)?;
                escape(&mut out.bytes, piece.as_bytes());
                out.relieve()
            }),
            Some(b'-' | b'0'..=b'9') => scalar
                .write_xml(self.tokens.number()?, &mut out.bytes)
                .map_err(|message| misfit(offset, message)),
            Some(first @ (b't' | b'f')) => {
                let word: &[u8] = if first == b't' { b"true" } else { b"false" };
                out.put(word);
                self.tokens.word(word)
            }
            Some(b'{' | b'[') => {
                Err(misfit(offset, "an attribute or text cannot hold an object or an array"))
            }
            _ => Err(self.tokens.unexpected("a value")),
        }
    }
}

fn check_characters(text: &str, offset: u64) -> Result<()> {
    // U+FFFE and U+FFFF start with 0xEF.
    let is_suspect = text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == 0xEF));
    match is_suspect.then(|| text.chars().find(|c| !is_char(*c))).flatten() {
        Some(c) => {
            Err(misfit(offset, format!("XML cannot carry the character U+{:04X}", c as u32)))
        }
        None => Ok(()),
    }
}

/// The namespace, if it has one, and the local name of `local`, `{uri}local` or `xml:local`.
pub(super) fn name_in(key: &[u8], offset: u64) -> Result<(Option<&[u8]>, &[u8])> {
    let text = str::from_utf8(key).unwrap_or_default();
    let (uri, local) = match text.strip_prefix('{').and_then(|rest| rest.rsplit_once('}')) {
        Some((uri, local)) => (Some(uri), local),
        None => text.strip_prefix("xml:").map_or((None, text), |local| (Some(XML_URI), local)),
    };
    check_characters(uri.unwrap_or_default(), offset)?;
    let is_name = is_plain_name(local) && uri != Some(XMLNS);
    if !is_name {
        return Err(misfit(offset, format!("`{}` is not an XML name", shown(key))));
    }
    Ok((uri.map(str::as_bytes), local.as_bytes()))
}
