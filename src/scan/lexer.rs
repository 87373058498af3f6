//! The small pieces of XML syntax: names, references, quotes and spaces.

use std::ops::Range;

use memchr::{memchr3, memmem};

use super::chars::{
    continues_name, first_char, is_ascii_name_start, is_char, is_name_char, is_name_start, is_space,
};
use crate::error::{Error, shown};
use crate::limits::Limits;

/// Why a token was not read.
pub(super) enum Halt {
    /// The bytes ran out. The token is read again from its start when there are more.
    Starved,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) type Lexed<T> = Result<T, Halt>;

/// A name with at most one colon, as positions in the lexer's bytes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct QName {
    pub start: usize,
    /// Equals `start` if there is no prefix.
    pub local: usize,
    pub end: usize,
}

impl QName {
    #[inline]
    pub fn whole(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..self.end]
    }

    #[inline]
    pub fn local(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.local..self.end]
    }

    #[inline]
    pub fn prefix(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..self.start.max(self.local.saturating_sub(1))]
    }

    /// What an attribute of this name binds, if it is a namespace declaration.
    #[inline]
    pub fn declared_prefix(self, bytes: &[u8]) -> Option<&[u8]> {
        match self.whole(bytes).strip_prefix(b"xmlns")? {
            [] => Some(&[]),
            rest => rest.strip_prefix(b":"),
        }
    }
}

pub(super) enum Reference {
    Character(char),
    /// The name of an entity other than the five that are built in.
    Entity(Range<usize>),
}

/// A cursor over bytes that are known to be whole XML characters. An error depends only on the
/// bytes up to it, so where the input is cut never changes one.
pub(super) struct Lexer<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
    /// The input's offset of `bytes[0]`.
    pub base: u64,
    pub limits: &'a Limits,
}

impl<'a> Lexer<'a> {
    pub fn offset(&self, at: usize) -> u64 {
        self.base + at as u64
    }

    #[cold]
    pub fn fail(&self, at: usize, message: impl Into<String>) -> Halt {
        Error::malformed(self.offset(at), message).into()
    }

    /// Fails at the cursor, saying what is there instead of `what`.
    #[cold]
    pub fn expected(&self, what: &str) -> Halt {
        let found = match first_char(&self.bytes[self.at..]) {
            None => return Halt::Starved,
            Some(' ' | '\t' | '\n' | '\r') => "white space".to_owned(),
            Some(c) if c.is_ascii_graphic() || c.is_alphanumeric() => format!("`{c}`"),
            Some(c) => format!("U+{:04X}", u32::from(c)),
        };
        self.fail(self.at, format!("expected {what}, found {found}"))
    }

    #[inline]
    pub fn peek(&self) -> Lexed<u8> {
        self.bytes.get(self.at).copied().ok_or(Halt::Starved)
    }

    /// Steps over `text` if it comes next.
    #[inline]
    pub fn take(&mut self, text: &str) -> Lexed<bool> {
        let rest = &self.bytes[self.at..];
        if rest.starts_with(text.as_bytes()) {
            self.at += text.len();
            Ok(true)
        } else if rest.len() < text.len() && text.as_bytes().starts_with(rest) {
            Err(Halt::Starved)
        } else {
            Ok(false)
        }
    }

    #[inline]
    pub fn expect(&mut self, text: &str, what: &str) -> Lexed<()> {
        if self.take(text)? { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Steps over white space, and says whether there was any.
    #[inline]
    pub fn spaces(&mut self) -> Lexed<bool> {
        let start = self.at;
        while is_space(self.peek()?) {
            self.at += 1;
        }
        Ok(self.at > start)
    }

    /// Like [`Self::spaces`], where the bytes may end.
    pub fn any_spaces(&mut self) -> bool {
        let start = self.at;
        _ = self.spaces();
        self.at > start
    }

    pub fn required_spaces(&mut self, place: &str) -> Lexed<()> {
        if self.spaces()? { Ok(()) } else { Err(self.expected(&format!("white space {place}"))) }
    }

    /// Steps over the next `closer`, and returns what precedes it.
    pub fn until(&mut self, closer: &str) -> Lexed<&'a [u8]> {
        let rest = &self.bytes[self.at..];
        let length = memmem::find(rest, closer.as_bytes()).ok_or(Halt::Starved)?;
        self.at += length + closer.len();
        Ok(&rest[..length])
    }

    /// Steps over `=`, the space around it and an opening quote, which it returns.
    #[inline]
    pub fn equals_quote(&mut self) -> Lexed<u8> {
        self.spaces()?;
        self.expect("=", "`=` after the attribute's name")?;
        self.spaces()?;
        self.quote("a quote to start the attribute's value")
    }

    #[inline]
    pub fn quote(&mut self, what: &str) -> Lexed<u8> {
        let quote @ (b'"' | b'\'') = self.peek()? else { return Err(self.expected(what)) };
        self.at += 1;
        Ok(quote)
    }

    /// Reads a name without a colon.
    #[inline]
    pub fn name(&mut self, what: &str) -> Lexed<Range<usize>> {
        let start = self.at;
        self.name_start(what)?;
        self.name_characters(start)?;
        Ok(start..self.at)
    }

    #[inline(always)]
    fn name_start(&self, what: &str) -> Lexed<()> {
        let is_start = is_ascii_name_start(self.peek()?)
            || first_char(&self.bytes[self.at..]).is_some_and(is_name_start);
        if is_start { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Steps over the rest of the name that began at `start`, up to any colon.
    #[inline(always)]
    pub fn name_characters(&mut self, start: usize) -> Lexed<()> {
        let mut at = self.at;
        loop {
            at += self.bytes[at..].iter().take_while(|&&byte| continues_name(byte)).count();
            match self
                .bytes
                .get(at)
                .filter(|byte| !byte.is_ascii())
                .and_then(|_| first_char(&self.bytes[at..]))
            {
                Some(c) if is_name_char(c) => at += c.len_utf8(),
                _ => break,
            }
        }
        self.at = at;
        if at - start > self.limits.name {
            return Err(self.limits.name_too_long(self.offset(start)).into());
        }
        self.peek().map(drop)
    }

    #[inline(always)]
    pub fn qname(&mut self, what: &str) -> Lexed<QName> {
        let start = self.name(what)?.start;
        let mut local = start;
        if self.take(":")? {
            local = self.at;
            self.name_start("a local name after the prefix")?;
            self.name_characters(start)?;
            if self.peek()? == b':' {
                return Err(self.fail(self.at, "a name may have only one colon"));
            }
        }
        Ok(QName { start, local, end: self.at })
    }

    /// Reads a name in a DTD, where it may have any colons.
    pub fn any_name(&mut self, what: &str) -> Lexed<&'a [u8]> {
        if self.peek()? != b':' {
            self.name_start(what)?;
        }
        self.name_token(what)
    }

    /// Reads one or more name characters or colons.
    pub fn name_token(&mut self, what: &str) -> Lexed<&'a [u8]> {
        let start = self.at;
        self.name_characters(start)?;
        while self.take(":")? {
            self.name_characters(start)?;
        }
        if self.at == start { Err(self.expected(what)) } else { Ok(&self.bytes[start..self.at]) }
    }

    /// Reads what follows `<?`: the target and the space after it, or says that `?>` came at once.
    pub fn instruction_target(&mut self) -> Lexed<(&'a [u8], bool)> {
        let start = self.at - 2;
        let target = &self.bytes[self.name("the target of a processing instruction")?];
        if target.eq_ignore_ascii_case(b"xml") {
            let message = "the XML declaration must be `<?xml `, at the very start of the document";
            return Err(self.fail(start, message));
        }
        let is_over = self.take("?>")?;
        if !is_over && !self.spaces()? {
            return Err(self.expected("white space or `?>` after the target"));
        }
        Ok((target, is_over))
    }

    /// Reads an attribute's value up to `quote`. Returns where it is, and whether it refers to an
    /// entity that is not built in.
    pub fn attribute_value(&mut self, quote: u8) -> Lexed<((usize, usize), bool)> {
        let (start, mut has_entity) = (self.at, false);
        loop {
            self.at += memchr3(quote, b'&', b'<', &self.bytes[self.at..]).ok_or(Halt::Starved)?;
            match self.peek()? {
                b'<' => {
                    let error = Error::malformed(
                        self.offset(self.at),
                        "`<` is not allowed in an attribute's value",
                    );
                    return Err(error
                        .with_help("it is written `&lt;`; or is a closing quote missing?")
                        .into());
                }
                b'&' => has_entity |= matches!(self.reference()?, Reference::Entity(_)),
                _ => {
                    self.at += 1;
                    return Ok(((start, self.at - 1), has_entity));
                }
            }
        }
    }

    /// Reads the reference whose `&` is at the cursor.
    pub fn reference(&mut self) -> Lexed<Reference> {
        let start = self.at;
        if let Some((byte, length)) = built_in_entity(&self.bytes[start..]) {
            self.at += length;
            return Ok(Reference::Character(char::from(byte)));
        }
        self.at += 1;
        if self.take("#")? {
            return self.character_reference(start).map(Reference::Character);
        }
        if first_char(&self.bytes[self.at..]).is_none_or(is_name_start) {
            let name = self.name("an entity's name")?;
            if self.take(";")? {
                return Ok(Reference::Entity(name));
            }
        }
        let error =
            Error::malformed(self.offset(start), "`&` must start a reference that ends in `;`");
        Err(error.with_help("a literal ampersand is written `&amp;`").into())
    }

    fn character_reference(&mut self, start: usize) -> Lexed<char> {
        let radix = if self.take("x")? { 16 } else { 10 };
        let (digits, mut code) = (self.at, 0u32);
        while let Some(digit) = char::from(self.peek()?).to_digit(radix) {
            code = code.saturating_mul(radix).saturating_add(digit);
            self.at += 1;
        }
        if self.at == digits {
            return Err(self.expected("a digit in the character reference"));
        }
        self.expect(";", "`;` to end the character reference")?;
        char::from_u32(code).filter(|c| is_char(*c)).ok_or_else(|| {
            let reference = shown(&self.bytes[start..self.at]);
            self.fail(start, format!("`{reference}` refers to a character that XML does not allow"))
        })
    }
}

/// The character and length of `&amp;`, `&lt;`, `&gt;`, `&quot;` or `&apos;` if `bytes` start with one.
#[inline(always)]
pub(super) fn built_in_entity(bytes: &[u8]) -> Option<(u8, usize)> {
    match bytes {
        [b'&', b'a', b'm', b'p', b';', ..] => Some((b'&', 5)),
        [b'&', b'l', b't', b';', ..] => Some((b'<', 4)),
        [b'&', b'g', b't', b';', ..] => Some((b'>', 4)),
        [b'&', b'q', b'u', b'o', b't', b';', ..] => Some((b'"', 6)),
        [b'&', b'a', b'p', b'o', b's', b';', ..] => Some((b'\'', 6)),
        _ => None,
    }
}
