//! Start and end tags in full generality, with their namespaces and every diagnosis.

use hashbrown::HashMap;

use super::dtd::Dtd;
use super::handler::{Attribute, EndTag, Handler, RawAttribute, StartTag};
use super::lexer::{Lexed, Lexer, QName};
use super::namespaces::{BindingId, NO_NAMESPACE};
use super::{AUDIBLE, Scanner};
use crate::error::{Error, Result, shown};

/// A start tag that has been read and resolved.
struct Opened<'a> {
    /// What the name and the attributes count into.
    source: &'a [u8],
    name: QName,
    binding: BindingId,
    /// The position of its `<`, and how many bindings are in scope outside it.
    start: usize,
    outer: usize,
    is_empty: bool,
}

impl Scanner {
    pub(super) fn start_tag<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        handler: &mut H,
    ) -> Lexed<()> {
        let (start, outer) = (lexer.at, self.state.namespaces.len());
        let (name, is_empty, has_entity) = self.read_start_tag(lexer, handler)?;
        let dtd = self.state.dtd.as_deref();
        if has_entity
            || self.inside.is_some()
            || dtd.is_some_and(|dtd| dtd.has_rules_for(name.whole(lexer.bytes)))
        {
            let mut source = std::mem::take(&mut self.completed_tag);
            let (offset, tag) = (self.input_offset(lexer, start), (&*lexer, name));
            let name = Dtd::complete_tag(
                dtd,
                tag,
                &mut self.attributes,
                (&mut self.expansion, offset),
                &mut source,
            )?;
            // Positions in the completed tag are none of the input's.
            let binding = self
                .resolve(&Lexer { bytes: &source, ..*lexer }, name)
                .map_err(|error| error.at(offset))?;
            self.open(
                lexer,
                Opened { source: &source, name, binding, start, outer, is_empty },
                handler,
            )?;
            self.completed_tag = source;
        } else {
            let binding = self.resolve(lexer, name)?;
            self.open(
                lexer,
                Opened { source: lexer.bytes, name, binding, start, outer, is_empty },
                handler,
            )?;
        }
        if is_empty { self.close(lexer, handler) } else { Ok(()) }
    }

    fn open<H: Handler>(
        &mut self,
        lexer: &Lexer<'_>,
        tag: Opened<'_>,
        handler: &mut H,
    ) -> Result<()> {
        let Opened { source, name, binding, start, outer, is_empty } = tag;
        self.count_nodes(1)?;
        let order = self.order(lexer, start);
        self.count_nodes(1 + self.attributes.len())?;
        let state = &mut self.state;
        state.open.make_room(self.limits.depth);
        state.open.push(name.whole(source), outer, state.namespaces.len());
        state.seen_root = true;
        if H::LISTENS && state.muted_at == AUDIBLE {
            let interest = handler.start(&StartTag {
                source,
                name,
                binding,
                attributes: &self.attributes,
                content: is_empty.then_some(&[]),
                is_empty,
                order,
                span: lexer.offset(start)..lexer.offset(lexer.at),
                namespaces: &state.namespaces,
                declared: outer as BindingId..state.namespaces.len() as BindingId,
            })?;
            state.heed(interest, state.open.depth);
        }
        Ok(())
    }

    /// Reads a start tag's syntax into `self.attributes`. Returns its name, whether it is empty,
    /// and whether a value refers to an entity that is not built in.
    fn read_start_tag<H: Handler>(
        &mut self,
        lexer: &mut Lexer<'_>,
        handler: &mut H,
    ) -> Lexed<(QName, bool, bool)> {
        let (start, mut has_entity) = (lexer.at, false);
        lexer.at += 1;
        let name = lexer.qname("an element's name after `<` (in text, `<` is written `&lt;`)")?;
        if self.state.open.depth == 0 {
            self.start_of_root(lexer.offset(start), handler)?;
        }
        if self.state.open.depth >= self.limits.depth {
            return Err(self.limits.too_deep(lexer.offset(start)).into());
        }
        self.attributes.clear();
        loop {
            let spaced = lexer.spaces()?;
            if lexer.take(">")? {
                return Ok((name, false, has_entity));
            } else if lexer.take("/>")? {
                return Ok((name, true, has_entity));
            } else if !spaced {
                return Err(lexer.expected("white space, `>` or `/>` in the start tag"));
            }
            let name = lexer.qname("an attribute's name, `>` or `/>`")?;
            if self.attributes.len() == self.limits.attributes() {
                return Err(self.limits.too_many_attributes(lexer.offset(start)).into());
            }
            let quote = lexer.equals_quote()?;
            let (value, refers) = lexer.attribute_value(quote)?;
            has_entity |= refers;
            let is_plain = !lexer.bytes[value.0..value.1]
                .iter()
                .fold(false, |found, &byte| found | (byte == b'&') | (byte < b' '));
            self.attributes.push(RawAttribute { name, value, is_plain, binding: NO_NAMESPACE });
        }
    }

    /// Applies the tag's declarations, resolves its names, and returns the element's binding.
    fn resolve(&mut self, lexer: &Lexer<'_>, element: QName) -> Result<BindingId> {
        let fail =
            |name: QName, message: String| Error::malformed(lexer.offset(name.start), message);
        let (source, namespaces) = (lexer.bytes, &mut self.state.namespaces);
        if let Some((_, second)) = duplicate(&self.attributes, |raw| raw.name.whole(source)) {
            let message = format!("the attribute `{}` is given twice", shown(second.whole(source)));
            return Err(fail(second, message));
        }
        for raw in &self.attributes {
            if let Some(prefix) = raw.name.declared_prefix(source) {
                let uri = Attribute { source, raw }.value(&mut self.buffer);
                namespaces.declare(prefix, uri).map_err(|rule| fail(raw.name, rule.to_owned()))?;
            }
        }
        self.attributes.retain(|raw| raw.name.declared_prefix(source).is_none());

        let bind = |name: QName| match namespaces.binding_of(name, source) {
            Some(binding) => Ok(binding),
            None if self.is_fragment => Ok(NO_NAMESPACE),
            None => Err(fail(
                name,
                format!("the namespace prefix `{}` is not declared", shown(name.prefix(source))),
            )),
        };
        let binding = bind(element)?;
        let mut prefixed = 0;
        for raw in self.attributes.iter_mut().filter(|raw| raw.name.local > raw.name.start) {
            raw.binding = bind(raw.name)?;
            prefixed += 1;
        }
        if prefixed > 1 {
            namespaces.hash_uris();
        }
        let expanded =
            |raw: &RawAttribute| (raw.name.local(source), namespaces.uri_key(raw.binding));
        if prefixed > 1
            && !self.is_fragment
            && let Some((first, second)) = duplicate(&self.attributes, expanded)
        {
            let [a, b] = [first, second].map(|name| shown(name.whole(source)));
            let message =
                format!("the attributes `{a}` and `{b}` have the same name in the same namespace");
            return Err(fail(second, message));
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

        // An entity cannot close what it did not open.
        let is_reachable = self.inside.is_none_or(|inside| self.state.open.depth > inside.floor);
        let open = self.state.open.name().filter(|_| is_reachable);
        if let Some([b'>', rest @ ..]) =
            open.and_then(|open| lexer.bytes[lexer.at..].strip_prefix(open))
        {
            lexer.at = lexer.bytes.len() - rest.len();
            return self.close(lexer, handler);
        }
        let name = lexer.qname("an element's name after `</`")?.whole(lexer.bytes);
        if open != Some(name) {
            let message = match open {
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
        self.count_nodes(1)?;
        let offset = self.input_offset(lexer, lexer.at - 1);
        let state = &mut self.state;
        let hears = H::LISTENS && state.hears_end(state.open.depth);
        let inherited = state.open.pop().unwrap_or(state.namespaces.len());
        if hears {
            handler.end(&EndTag {
                offset,
                end: lexer.offset(lexer.at),
                namespaces: &state.namespaces,
                inherited,
            })?;
        }
        state.namespaces.truncate(inherited);
        Ok(())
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
