//! The DOCTYPE, and the sequence of declarations in a subset.

use std::rc::Rc;

use hashbrown::HashMap;
use memchr::memmem;

use super::{Dtd, Expansion, ExternalSubset, within};
use crate::error::{Error, Result, shown};
use crate::limits::Limits;
use crate::scan::chars::{first_char, is_name_start, is_space};
use crate::scan::content::lines;
use crate::scan::lexer::{Halt, Lexed, Lexer};

/// A DTD that is being read.
pub(super) struct Builder {
    pub dtd: Dtd,
    /// The parameter entities. An external one has no text.
    pub parameters: HashMap<Box<[u8]>, Option<Rc<[u8]>>>,
    pub expansion: Expansion,
    /// How much input entities are measured against.
    pub read: u64,
    /// Set once a parameter entity could not be read: it may have declared anything first, so
    /// later entity and attribute declarations do not count.
    pub is_skipping: bool,
    /// Whether the caller has supplied what the document keeps in other files.
    is_supplied: bool,
    /// Whether this is the external subset, in which parameter entities may stand anywhere.
    pub is_external: bool,
    /// How many parameter entities deep the text being read is. Only at 0 are line ends raw.
    pub nesting: usize,
}

/// Reads what follows `<!DOCTYPE`, which began at `start`, and then any external subset.
pub(in crate::scan) fn read_doctype(
    lexer: &mut Lexer<'_>,
    start: usize,
    is_standalone: bool,
    external: Option<&ExternalSubset>,
) -> Lexed<Dtd> {
    let mut builder = Builder::new(lexer.offset(start));
    (builder.dtd.is_standalone, builder.is_supplied) = (is_standalone, external.is_some());
    lexer.required_spaces("after `<!DOCTYPE`")?;
    builder.dtd.name =
        String::from_utf8_lossy(lexer.any_name("the root element's name")?).into_owned();
    if lexer.spaces()? && !matches!(lexer.peek()?, b'[' | b'>') {
        builder.external_id(lexer, false)?;
        builder.dtd.is_incomplete = external.is_none();
        lexer.spaces()?;
    }
    if lexer.take("[")? {
        builder.declarations(lexer, Some("]"))?;
        lexer.spaces()?;
    }
    lexer.expect(">", "`>` to end the DOCTYPE")?;
    builder.dtd.source = lexer.bytes[start..lexer.at].into();
    if let Some(ExternalSubset { name, text, .. }) = external {
        let in_place =
            |error: Error| error.with_context(format_args!("in {name}")).at(lexer.offset(start));
        builder.external_subset(text, lexer.limits).map_err(in_place)?;
    }
    Ok(builder.finish())
}

pub(super) fn read_alone(text: &[u8], limits: &Limits) -> Result<Dtd> {
    let mut builder = Builder::new(0);
    builder.external_subset(text, limits).map(|()| builder.finish())
}

impl Builder {
    fn new(read: u64) -> Self {
        let (dtd, parameters, expansion) = Default::default();
        Self {
            dtd,
            parameters,
            expansion,
            read,
            is_skipping: false,
            is_supplied: false,
            is_external: false,
            nesting: 0,
        }
    }

    fn finish(self) -> Dtd {
        Dtd { expanded: self.expansion.bytes, ..self.dtd }.without_idle_rules()
    }

    fn external_subset(&mut self, text: &[u8], limits: &Limits) -> Result<()> {
        (self.is_external, self.is_supplied) = (true, true);
        self.read += text.len() as u64;
        let mut lexer = Lexer { bytes: text, at: 0, base: 0, limits };
        let mut read = || {
            lexer.take("\u{FEFF}").unwrap_or_default();
            if matches!(text[lexer.at..], [b'<', b'?', b'x', b'm', b'l', next, ..] if is_space(next))
            {
                lexer.until("?>")?;
            }
            self.declarations(&mut lexer, None)
        };
        read().map_err(|halt| match halt {
            Halt::Starved => {
                Error::malformed(text.len() as u64, "the DTD ends inside a declaration")
            }
            Halt::Failed(error) => error,
        })
    }

    /// Reads declarations up to `closer`, or without one to the end of the bytes.
    fn declarations(&mut self, lexer: &mut Lexer<'_>, closer: Option<&str>) -> Lexed<()> {
        let mut included = 0usize;
        loop {
            lexer.any_spaces();
            let is_over = match closer {
                Some(closer) => lexer.take(closer)?,
                None => lexer.at == lexer.bytes.len() && included == 0,
            };
            if is_over {
                return Ok(());
            } else if lexer.peek()? == b'%' {
                self.with_parameter(lexer, false, |builder, inner| {
                    builder.declarations(inner, None)
                })?;
            } else if lexer.take("<!--")? {
                lexer.until("--")?;
                lexer.expect(">", "`>`, since `--` is not allowed inside a comment")?;
            } else if lexer.take("<?")? {
                self.instruction(lexer)?;
            } else if self.is_external && lexer.take("<![")? {
                included += usize::from(self.conditional_section(lexer)?);
            } else if included > 0 && lexer.take("]]>")? {
                included -= 1;
            } else if self.is_external && lexer.take("<!")? {
                self.flattened(lexer, b'>', Self::declaration)?;
            } else {
                lexer.expect("<!", "a declaration in the DTD")?;
                self.declaration(lexer)?;
            }
        }
    }

    /// Reads what follows `<!`.
    fn declaration(&mut self, lexer: &mut Lexer<'_>) -> Lexed<()> {
        type Rule = fn(&mut Builder, &mut Lexer<'_>) -> Lexed<()>;
        let rules: [(&str, Rule); 4] = [
            ("ENTITY", Self::entity),
            ("ATTLIST", Self::attribute_list),
            ("ELEMENT", |_, lexer| super::elements::element(lexer)),
            ("NOTATION", Self::notation),
        ];
        for (keyword, rule) in rules {
            if lexer.take(keyword)? {
                lexer.required_spaces("after the keyword")?;
                rule(self, lexer)?;
                lexer.spaces()?;
                return lexer.expect(">", "`>` to end the declaration");
            }
        }
        Err(lexer.expected("ELEMENT, ATTLIST, ENTITY or NOTATION"))
    }

    fn instruction(&mut self, lexer: &mut Lexer<'_>) -> Lexed<()> {
        let (target, is_over) = lexer.instruction_target()?;
        let mut data = Vec::new();
        if !is_over {
            self.push_text(lexer.until("?>")?, &mut data);
        }
        if !self.is_external {
            self.dtd.instructions.push((target.to_vec(), data));
        }
        Ok(())
    }

    /// Reads what follows `<![`. Returns `true` inside an included section, or `false` after an
    /// ignored one.
    fn conditional_section(&mut self, lexer: &mut Lexer<'_>) -> Lexed<bool> {
        let is_included = self.flattened(lexer, b'[', |_, keyword| {
            keyword.spaces()?;

            let is_included = keyword.take("INCLUDE")?;
            if !is_included {
                keyword.expect("IGNORE", "INCLUDE or IGNORE")?;
            }
            keyword.spaces()?;
            keyword.expect("[", "`[`").map(|()| is_included)
        })?;
        let mut open = usize::from(!is_included);
        while open > 0 {
            open = open + memmem::find_iter(lexer.until("]]>")?, "<![").count() - 1;
        }
        Ok(is_included)
    }

    /// Calls `read` on the text up to `closer`, with parameter entities outside quotes replaced.
    fn flattened<T>(
        &mut self,
        lexer: &mut Lexer<'_>,
        closer: u8,
        read: impl FnOnce(&mut Self, &mut Lexer<'_>) -> Lexed<T>,
    ) -> Lexed<T> {
        let (start, mut flat) = (lexer.offset(lexer.at), Vec::new());
        self.flatten(lexer, Some(closer), &mut flat)?;
        self.nesting += 1;
        let read = read(self, &mut Lexer { bytes: &flat, at: 0, base: 0, limits: lexer.limits });
        self.nesting -= 1;
        read.map_err(|halt| match halt {
            Halt::Starved => Error::malformed(start, "the declaration is unfinished").into(),
            Halt::Failed(error) => error.at(start).into(),
        })
    }

    fn flatten(
        &mut self,
        lexer: &mut Lexer<'_>,
        closer: Option<u8>,
        flat: &mut Vec<u8>,
    ) -> Lexed<()> {
        while closer.is_some() || lexer.at < lexer.bytes.len() {
            let (start, byte) = (lexer.at, lexer.peek()?);
            if byte == b'%' && first_char(&lexer.bytes[start + 1..]).is_some_and(is_name_start) {
                flat.push(b' ');
                self.with_parameter(lexer, true, |builder, inner| {
                    builder.flatten(inner, None, flat)
                })?;
                flat.push(b' ');
                continue;
            }
            lexer.at += 1;
            if let b'"' | b'\'' = byte {
                lexer.until(if byte == b'"' { "\"" } else { "'" })?;
            }
            self.push_text(&lexer.bytes[start..lexer.at], flat);
            if Some(byte) == closer {
                break;
            }
        }
        Ok(())
    }

    /// Reads the reference whose `%` is at the cursor, and calls `read` on the entity's text. One
    /// that cannot be read is passed over, unless it `is_needed` for a declaration.
    pub fn with_parameter(
        &mut self,
        lexer: &mut Lexer<'_>,
        is_needed: bool,
        read: impl FnOnce(&mut Self, &mut Lexer<'_>) -> Lexed<()>,
    ) -> Lexed<()> {
        let start = lexer.at;
        lexer.at += 1;
        let name = &lexer.bytes[lexer.name("a parameter entity's name after `%`")?];
        lexer.expect(";", "`;` to end the reference")?;
        self.dtd.has_parameters = true;
        let Some(Some(text)) = self.parameters.get(name).cloned() else {
            if self.dtd.is_standalone && !self.is_external && !self.parameters.contains_key(name) {
                return Err(
                    lexer.fail(start, format!("the entity `%{};` is not declared", shown(name)))
                );
            }
            if is_needed {
                let error = Error::malformed(
                    lexer.offset(start),
                    format!("the entity `%{};` is not declared in this file", shown(name)),
                );
                return Err(error
                    .with_help("files that a DTD names are never opened; paste them into it")
                    .into());
            }
            self.is_skipping = !self.dtd.is_standalone && !self.is_supplied;
            self.dtd.is_incomplete = true;
            return Ok(());
        };
        self.expansion
            .enter(name, &text, self.read, lexer.limits)
            .map_err(|error| error.at(lexer.offset(start)))?;
        self.nesting += 1;
        let read = read(self, &mut Lexer { bytes: &text, at: 0, base: 0, limits: lexer.limits });
        self.nesting -= 1;
        self.expansion.leave();
        Ok(read.map_err(|halt| within(halt, name, lexer.offset(start)))?)
    }

    /// Appends text, with its line ends normalised unless they have been already.
    pub fn push_text(&self, text: &[u8], out: &mut Vec<u8>) {
        if self.nesting > 0 {
            return out.extend_from_slice(text);
        }
        _ = lines(text, 0, &mut |piece, _| {
            out.extend_from_slice(piece);
            Ok(())
        });
    }
}
