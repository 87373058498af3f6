//! Attribute declarations, and the normalising and defaulting of attributes.

use hashbrown::HashMap;

use super::subset::Builder;
use super::{Dtd, Expansion, within};
use crate::error::Result;
use crate::scan::handler::RawAttribute;
use crate::scan::lexer::{Lexed, Lexer, QName, Reference};
use crate::scan::namespaces::NO_NAMESPACE;

/// What is declared of one element's attributes.
#[derive(Debug, Default)]
pub(super) struct Rules {
    by_name: HashMap<Box<[u8]>, Rule>,
    /// Names and normalised values.
    defaults: Vec<(Box<[u8]>, Vec<u8>)>,
}

#[derive(Debug)]
struct Rule {
    /// Any type but CDATA, so that its spaces collapse.
    is_tokens: bool,
    is_id: bool,
    default: Option<usize>,
}

impl Builder {
    /// Reads what follows `<!ATTLIST `.
    pub(super) fn attribute_list(&mut self, lexer: &mut Lexer<'_>) -> Lexed<()> {
        let element = lexer.any_name("an element's name")?;
        while lexer.spaces()? && lexer.peek()? != b'>' {
            let name = lexer.qname("an attribute's name")?.whole(lexer.bytes);
            lexer.required_spaces("after the attribute's name")?;
            let keyword = attribute_type(lexer)?;
            let (is_tokens, is_id) = (keyword != "CDATA", keyword == "ID");
            lexer.required_spaces("after the attribute's type")?;
            let default = self.default_value(lexer, is_tokens)?;
            if self.is_skipping {
                continue;
            }
            let Rules { by_name, defaults } = self.dtd.rules.entry(element.into()).or_default();
            // The first declaration counts.
            by_name.entry(name.into()).or_insert_with(|| {
                let rule =
                    Rule { is_tokens, is_id, default: default.is_some().then_some(defaults.len()) };
                defaults.extend(default.map(|value| (name.into(), value)));
                rule
            });
        }
        Ok(())
    }

    fn default_value(&mut self, lexer: &mut Lexer<'_>, is_tokens: bool) -> Lexed<Option<Vec<u8>>> {
        if lexer.take("#REQUIRED")? || lexer.take("#IMPLIED")? {
            return Ok(None);
        }
        if lexer.take("#FIXED")? {
            lexer.required_spaces("after #FIXED")?;
        }
        let quote = lexer.quote("#REQUIRED, #IMPLIED, #FIXED or a quoted default")?;
        let (range, _) = lexer.attribute_value(quote)?;
        let mut value = Vec::new();
        if !self.is_skipping {
            let mut text = Lexer { bytes: &lexer.bytes[..range.1], at: range.0, ..*lexer };
            let mut context =
                Context { dtd: Some(&self.dtd), expansion: &mut self.expansion, read: self.read };
            context.normalise(&mut text, self.nesting == 0, &mut value)?;
        }
        if is_tokens {
            collapse(&mut value, 0);
        }
        Ok(Some(value))
    }
}

/// Reads an attribute's type, and returns its keyword. A list of values has none.
fn attribute_type(lexer: &mut Lexer<'_>) -> Lexed<&'static str> {
    for keyword in ["CDATA", "IDREFS", "IDREF", "ID", "ENTITY", "ENTITIES", "NMTOKENS", "NMTOKEN"] {
        if lexer.take(keyword)? {
            return Ok(keyword);
        }
    }
    let is_notation = lexer.take("NOTATION")?;
    if is_notation {
        lexer.required_spaces("after NOTATION")?;
    }
    lexer.expect("(", "an attribute's type")?;
    loop {
        lexer.spaces()?;
        if is_notation {
            lexer.any_name("a notation's name")
        } else {
            lexer.name_token("a name token")
        }?;
        lexer.spaces()?;
        if lexer.take(")")? {
            return Ok("");
        }
        lexer.expect("|", "`|` or `)`")?;
    }
}

/// Drops leading, trailing and repeated spaces from `start` on.
fn collapse(value: &mut Vec<u8>, start: usize) {
    let mut previous = b' ';
    value
        .extract_if(start.., |byte| {
            std::mem::replace(&mut previous, *byte) == b' ' && *byte == b' '
        })
        .for_each(drop);
    if value.len() > start && value.ends_with(b" ") {
        value.pop();
    }
}

struct Context<'a> {
    dtd: Option<&'a Dtd>,
    expansion: &'a mut Expansion,
    /// How much input entities are measured against.
    read: u64,
}

impl Context<'_> {
    /// Appends the rest of `text` with references and white space resolved. CR LF is one line end
    /// only in text that `is_raw`, straight from the input.
    fn normalise(&mut self, text: &mut Lexer<'_>, is_raw: bool, out: &mut Vec<u8>) -> Lexed<()> {
        while let Some(&byte) = text.bytes.get(text.at) {
            let offset = text.offset(text.at);
            match byte {
                b'<' => {
                    return Err(text.fail(text.at, "`<` is not allowed in an attribute's value"));
                }
                b'&' => match text.reference()? {
                    Reference::Character(c) => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                    Reference::Entity(name) => self.expand(&text.bytes[name], offset, text, out)?,
                },
                b'\r' if is_raw && text.bytes.get(text.at + 1) == Some(&b'\n') => text.at += 1,
                _ => {
                    out.push(byte.max(b' '));
                    text.at += 1;
                }
            }
        }
        Ok(())
    }

    fn expand(
        &mut self,
        name: &[u8],
        offset: u64,
        outer: &Lexer<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let range = Dtd::entity(self.dtd, name, offset)?;
        let bytes = self.dtd.map_or(&[][..], |dtd| &dtd.text[range]);
        self.expansion
            .enter(name, bytes, self.read, outer.limits)
            .map_err(|error| error.at(offset))?;
        let mut inner = Lexer { bytes, at: 0, ..*outer };
        self.normalise(&mut inner, false, out).map_err(|halt| within(halt, name, offset))?;
        self.expansion.leave();
        if out.len() > outer.limits.tag { Err(outer.limits.tag_too_long(offset)) } else { Ok(()) }
    }
}

/// Resolves the references and white space of a checked value that names no entity of a DTD's.
pub(in crate::scan) fn normalise(raw: &[u8], out: &mut Vec<u8>) {
    let mut text = Lexer { bytes: raw, at: 0, base: 0, limits: &crate::limits::Limits::default() };
    let mut context = Context { dtd: None, expansion: &mut Expansion::default(), read: 0 };
    let normalised = context.normalise(&mut text, true, out);
    debug_assert!(normalised.is_ok());
}

impl Dtd {
    /// Keeps only the rules that can change a tag, so that other tags stay in the hot loop.
    pub(super) fn without_idle_rules(mut self) -> Self {
        self.rules.retain(|_, rules| {
            rules.by_name.retain(|_, rule| rule.is_tokens || rule.default.is_some());
            !rules.by_name.is_empty()
        });
        self.ruled_lengths =
            self.rules.keys().fold(0, |lengths, name| lengths | 1 << (name.len() % 64));
        self
    }

    /// Whether an attribute is declared to be of type ID. Both names are qualified.
    pub(crate) fn is_id(&self, element: &str, attribute: &str) -> bool {
        let rules = self.rules.get(element.as_bytes());
        rules
            .and_then(|rules| rules.by_name.get(attribute.as_bytes()))
            .is_some_and(|rule| rule.is_id)
    }

    #[inline(never)]
    pub(in crate::scan) fn has_rules_for(&self, element: &[u8]) -> bool {
        self.rules.contains_key(element)
    }

    /// Puts a tag's name and its attributes' names and final values together in `out`, adds those
    /// that are defaulted, and makes `attributes` count into `out`. Returns the name there.
    pub(in crate::scan) fn complete_tag(
        dtd: Option<&Self>,
        (lexer, element): (&Lexer<'_>, QName),
        attributes: &mut Vec<RawAttribute>,
        (expansion, read): (&mut Expansion, u64),
        out: &mut Vec<u8>,
    ) -> Lexed<QName> {
        let push_name = |name: &[u8], out: &mut Vec<u8>| {
            let start = out.len();
            out.extend_from_slice(name);
            QName {
                start,
                local: start + memchr::memchr(b':', name).map_or(0, |colon| colon + 1),
                end: out.len(),
            }
        };
        out.clear();
        let name = push_name(element.whole(lexer.bytes), out);
        let rules = dtd.and_then(|dtd| dtd.rules.get(&out[..]));
        let mut is_given = vec![false; rules.map_or(0, |rules| rules.defaults.len())];
        let mut context = Context { dtd, expansion, read };
        for attribute in attributes.iter_mut() {
            let rule = rules.and_then(|rules| rules.by_name.get(attribute.name.whole(lexer.bytes)));
            let name = push_name(attribute.name.whole(lexer.bytes), out);
            let mut text =
                Lexer { bytes: &lexer.bytes[..attribute.value.1], at: attribute.value.0, ..*lexer };
            context.normalise(&mut text, lexer.base < super::ENTITY_TEXT, out)?;
            if rule.is_some_and(|rule| rule.is_tokens) {
                collapse(out, name.end);
            }
            if let Some(default) = rule.and_then(|rule| rule.default) {
                is_given[default] = true;
            }
            *attribute = RawAttribute {
                name,
                value: (name.end, out.len()),
                is_plain: true,
                binding: NO_NAMESPACE,
            };
        }
        let defaults = rules.iter().flat_map(|rules| &rules.defaults).zip(is_given);
        for ((name, value), _) in defaults.filter(|(_, is_given)| !is_given) {
            expansion.add(name.len() + value.len(), read, lexer.limits)?;
            let name = push_name(name, out);
            out.extend_from_slice(value);
            attributes.push(RawAttribute {
                name,
                value: (name.end, out.len()),
                is_plain: true,
                binding: NO_NAMESPACE,
            });
        }
        Ok(name)
    }
}
