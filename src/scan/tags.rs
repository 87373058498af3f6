//! Start and end tags in full generality, with their namespaces and every diagnosis.

use hashbrown::HashMap;
use memchr::memchr3;

use super::handler::{Attribute, EndTag, Handler, RawAttribute, StartTag};
use super::lexer::{Halt, Lexed, Lexer, QName, Reference};
use super::markup::undeclared;
use super::namespaces::{BindingId, NO_NAMESPACE};
use super::{AUDIBLE, Scanner};
use crate::error::{Error, shown};

impl Scanner {
    pub(super) fn start_tag<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        handler: &mut H,
    ) -> Lexed<()> {
        let (start, outer) = (lexer.at, self.state.namespaces.len());
        let (name, is_empty) = self.read_start_tag(lexer)?;
        let binding = self.resolve(lexer, name)?;
        let state = &mut self.state;
        state.open.push(name.whole(lexer.bytes), outer, state.namespaces.len());
        state.seen_root = true;
        if H::LISTENS && state.muted_at == AUDIBLE {
            let interest = handler.start(&StartTag {
                source: lexer.bytes,
                name,
                binding,
                attributes: &self.attributes,
                content: is_empty.then_some(&[]),
                span: lexer.offset(start)..lexer.offset(lexer.at),
                namespaces: &state.namespaces,
                declared: outer as BindingId..state.namespaces.len() as BindingId,
            })?;
            state.heed(interest, state.open.depth);
        }
        if is_empty { self.close(lexer, handler) } else { Ok(()) }
    }

    /// Reads a start tag's syntax into `self.attributes`. Returns its name and whether it is empty.
    fn read_start_tag(&mut self, lexer: &mut Lexer<'_>) -> Lexed<(QName, bool)> {
        let start = lexer.at;
        lexer.at += 1;
        let name = lexer.qname("an element's name after `<` (in text, `<` is written `&lt;`)")?;
        if self.state.open.depth == 0 && self.state.seen_root {
            return Err(
                lexer.fail(start, "a second root element starts here, and a document has only one")
            );
        }
        if self.state.open.depth >= self.limits.depth {
            return Err(self.limits.too_deep(lexer.offset(start)).into());
        }
        self.attributes.clear();
        loop {
            let spaced = lexer.spaces()?;
            if lexer.take(">")? {
                return Ok((name, false));
            } else if lexer.take("/>")? {
                return Ok((name, true));
            } else if !spaced {
                return Err(lexer.expected("white space, `>` or `/>` in the start tag"));
            }
            let name = lexer.qname("an attribute's name, `>` or `/>`")?;
            let value = attribute_value(lexer)?;
            let is_plain = !lexer.bytes[value.0..value.1]
                .iter()
                .fold(false, |found, &byte| found | (byte == b'&') | (byte < b' '));
            self.attributes.push(RawAttribute { name, value, is_plain, binding: NO_NAMESPACE });
        }
    }

    /// Applies the tag's declarations, resolves its names, and returns the element's binding.
    fn resolve(&mut self, lexer: &Lexer<'_>, element: QName) -> Lexed<BindingId> {
        let (source, namespaces) = (lexer.bytes, &mut self.state.namespaces);
        let declared_prefix = |name: QName| match (name.prefix(source), name.local(source)) {
            (b"", b"xmlns") => Some(&b""[..]),
            (b"xmlns", prefix) => Some(prefix),
            _ => None,
        };
        if let Some((_, second)) = duplicate(&self.attributes, |raw| raw.name.whole(source)) {
            let message = format!("the attribute `{}` is given twice", shown(second.whole(source)));
            return Err(lexer.fail(second.start, message));
        }
        for raw in &self.attributes {
            if let Some(prefix) = declared_prefix(raw.name) {
                let uri = Attribute { source, raw }.value(&mut self.buffer);
                namespaces.declare(prefix, uri).map_err(|rule| lexer.fail(raw.name.start, rule))?;
            }
        }
        self.attributes.retain(|raw| declared_prefix(raw.name).is_none());

        let bind =
            |name: QName| namespaces.find(name.prefix(source)).ok_or_else(|| unbound(lexer, name));
        let binding = bind(element)?;
        let mut prefixed = 0;
        for raw in self.attributes.iter_mut().filter(|raw| raw.name.local > raw.name.start) {
            raw.binding = bind(raw.name)?;
            prefixed += 1;
        }
        let expanded =
            |raw: &RawAttribute| (raw.name.local(source), namespaces.uri_key(raw.binding));
        if prefixed > 1
            && let Some((first, second)) = duplicate(&self.attributes, expanded)
        {
            let [a, b] = [first, second].map(|name| shown(name.whole(source)));
            let message =
                format!("the attributes `{a}` and `{b}` have the same name in the same namespace");
            return Err(lexer.fail(second.start, message));
        }
        Ok(binding)
    }

    pub(super) fn end_tag<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        handler: &mut H,
    ) -> Lexed<()> {
        let start = lexer.at;
        lexer.at += 2;
        let name = lexer.qname("an element's name after `</`")?.whole(lexer.bytes);
        if self.state.open.name() != Some(name) {
            let message = match self.state.open.name() {
                Some(open) => format!(
                    "the end tag `</{}>` does not match the start tag `<{}>`",
                    shown(name),
                    shown(open)
                ),
                None => format!("the end tag `</{}>` has no start tag", shown(name)),
            };
            return Err(lexer.fail(start, message));
        }
        lexer.spaces()?;
        lexer.expect(">", "`>` to close the end tag")?;
        self.close(lexer, handler)
    }

    fn close<H: Handler>(&mut self, lexer: &Lexer<'_>, handler: &mut H) -> Lexed<()> {
        let state = &mut self.state;
        let hears = H::LISTENS && state.hears_end(state.open.depth);
        let inherited = state.open.pop().unwrap_or(state.namespaces.len());
        if hears {
            handler.end(&EndTag {
                end: lexer.offset(lexer.at),
                namespaces: &state.namespaces,
                inherited,
            })?;
        }
        state.namespaces.truncate(inherited);
        Ok(())
    }
}

/// Reads `="value"`, checking its references, and returns where the value is.
fn attribute_value(lexer: &mut Lexer<'_>) -> Lexed<(usize, usize)> {
    let quote = lexer.equals_quote()?;
    let start = lexer.at;
    loop {
        lexer.at += memchr3(quote, b'&', b'<', &lexer.bytes[lexer.at..]).ok_or(Halt::Starved)?;
        match lexer.peek()? {
            b'<' => {
                let error = Error::malformed(
                    lexer.offset(lexer.at),
                    "`<` is not allowed in an attribute's value",
                );
                return Err(error
                    .with_help("it is written `&lt;`; or is a closing quote missing?")
                    .into());
            }
            b'&' => {
                if let Reference::Entity(name) = lexer.reference()? {
                    return Err(undeclared(lexer, name));
                }
            }
            _ => {
                lexer.at += 1;
                return Ok((start, lexer.at - 1));
            }
        }
    }
}

/// The names of the first attribute whose key an earlier one has, and of that earlier one.
fn duplicate<K: Eq + std::hash::Hash>(
    attributes: &[RawAttribute],
    key: impl Fn(&RawAttribute) -> K,
) -> Option<(QName, QName)> {
    if attributes.len() > 24 {
        let mut seen = HashMap::with_capacity(attributes.len());
        return attributes
            .iter()
            .find_map(|raw| Some((seen.insert(key(raw), raw.name)?, raw.name)));
    }
    attributes.iter().enumerate().find_map(|(n, raw)| {
        let wanted = key(raw);
        Some((attributes[..n].iter().find(|earlier| key(earlier) == wanted)?.name, raw.name))
    })
}

#[cold]
fn unbound(lexer: &Lexer<'_>, name: QName) -> Halt {
    let prefix = shown(name.prefix(lexer.bytes));
    lexer.fail(name.start, format!("the namespace prefix `{prefix}` is not declared"))
}
