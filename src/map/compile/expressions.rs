//! Expressions, patterns and attribute value templates, and the names in them.

use std::ops::RangeInclusive;

use super::source::Source;
use super::{Compiler, later};
use crate::error::{Error, Result};
use crate::input::resolve_reference;
use crate::map::format::{DecimalFormat, Picture};
use crate::map::program::{Function, Program};
use crate::map::run::Exslt;
use crate::tree::{Kind, Scope, Symbols, split_name};
use crate::xpath::tree::{Core, Environment, Expr, Gives, Op, Pattern, Uses, compile};

const FUNCTIONS: [(&str, RangeInclusive<usize>, Gives); 9] = [
    ("current", 0..=0, Gives::Nodes),
    ("key", 2..=2, Gives::Nodes),
    ("document", 1..=2, Gives::Nodes),
    ("format-number", 2..=3, Gives::Text),
    ("generate-id", 0..=1, Gives::Text),
    ("unparsed-entity-uri", 1..=1, Gives::Text),
    ("system-property", 1..=1, Gives::Any),
    ("element-available", 1..=1, Gives::Boolean),
    ("function-available", 1..=1, Gives::Boolean),
];

/// Of a Scripting functoid.
const MOST_PARAMETERS: usize = 100;

pub(in crate::map) fn is_function(program: &Program, uri: &str, local: &str) -> bool {
    let mut own = FUNCTIONS.iter().map(|own| own.0).chain(Expr::core_functions());
    uri.is_empty() && own.any(|name| name == local)
        || Exslt::named(uri, local).is_some()
        || program.extension(uri, local).is_some()
        || (0..=MOST_PARAMETERS).any(|count| program.biztalk_function(uri, local, count).is_some())
}

/// The namespace and local part of a qualified name.
pub(in crate::map) fn expand<'a>(
    name: &'a str,
    scope: &'a Scope,
    takes_default: bool,
) -> Result<(&'a str, &'a str)> {
    match split_name(name)? {
        ("", local) if !takes_default => Ok(("", local)),
        (prefix, local) => Ok((uri_of(prefix, scope)?, local)),
    }
}

fn uri_of<'a>(prefix: &str, scope: &'a Scope) -> Result<&'a str> {
    scope
        .uri(prefix)
        .ok_or_else(|| Error::usage(format!("the namespace prefix `{prefix}` is not declared")))
}

impl Program {
    pub(in crate::map) fn key_named(&self, uri: &str, local: &str) -> Result<u32> {
        let found = self.keys.iter().position(|key| key.name.0 == uri && key.name.1 == local);
        found
            .map(|number| number as u32)
            .ok_or_else(|| unknown("key", local, self.keys.iter().map(|key| &*key.name.1)))
    }

    pub(in crate::map) fn decimal_format(
        &self,
        name: Option<&str>,
        scope: &Scope,
    ) -> Result<&DecimalFormat> {
        let (uri, local) = name.map_or(Ok(("", "")), |name| expand(name, scope, false))?;
        let known = self.decimal_formats.keys().map(|name| &*name.1);
        self.decimal_formats
            .get(&(uri.into(), local.into()))
            .ok_or_else(|| unknown("decimal format", local, known))
    }

    /// The last that was registered under this name.
    fn extension(&self, uri: &str, local: &str) -> Option<usize> {
        let named = |uri: &str| {
            self.extensions.iter().rposition(|own| own.name.0 == uri && own.name.1 == local)
        };
        named(uri).or_else(|| named(&self.class_namespace(uri)?))
    }
}

pub(super) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let mut known: Vec<_> = known.filter(|own| *own != name).collect();
    known.sort_unstable();
    let error = Error::usage(format!("there is no {what} `{name}`"));
    error.suggesting(name, known.into_iter())
}

impl Compiler {
    pub(super) fn expr(&mut self, source: Source<'_>, attribute: &str) -> Result<Expr> {
        self.expr_in(source, attribute, source.required(attribute)?)
    }

    pub(super) fn expr_in(
        &mut self,
        source: Source<'_>,
        attribute: &str,
        text: &str,
    ) -> Result<Expr> {
        let error = match compile(text, &mut Names { compiler: self, source }) {
            Ok(expr) => {
                self.focus.uses_size |= expr.uses.has(Uses::SIZE);
                return Ok(expr);
            }
            Err(error) => self.in_attribute(error, source, attribute, text),
        };
        // What a later version may allow is an error only if it is reached, or is known to be new.
        let is_known =
            error.message().contains("XSLT 2.0") || [2.0, 3.0].contains(&source.version());
        match source.is_forwards_compatible() && (self.guards > 0 || !is_known) {
            true => Ok(self.call(
                Function::Fail(error.message().into()),
                Vec::new(),
                Gives::Any,
                Uses::NODE,
            )),
            false => Err(error),
        }
    }

    /// An expression whose text is written. XSLT 2.0 would write all of its nodes, not the first.
    pub(super) fn written(
        &mut self,
        source: Source<'_>,
        attribute: &str,
        text: &str,
    ) -> Result<Expr> {
        let expr = self.expr_in(source, attribute, text)?;
        Ok(
            match [2.0, 3.0].contains(&source.version())
                && matches!(expr.gives, Gives::Nodes | Gives::Any)
            {
                true => self.call(Function::Single, vec![expr], Gives::Any, Uses::NOTHING),
                false => expr,
            },
        )
    }

    pub(super) fn patterns(&mut self, source: Source<'_>, attribute: &str) -> Result<Vec<Pattern>> {
        self.patterns_in(source, attribute, source.required(attribute)?)
    }

    pub(super) fn patterns_in(
        &mut self,
        source: Source<'_>,
        attribute: &str,
        text: &str,
    ) -> Result<Vec<Pattern>> {
        Pattern::compile(text, &mut Names { compiler: self, source })
            .map_err(|error| self.in_attribute(error, source, attribute, text))
    }

    /// Moves an error from an expression's text to where that stands in the file, or near it.
    fn in_attribute(&self, error: Error, source: Source<'_>, attribute: &str, text: &str) -> Error {
        let (at, start) = (error.offset().unwrap_or(0) as usize, source.node.offset() as usize);
        let is_syntax = error.message().starts_with("expected");
        let error = later::syntax(text, at).filter(|_| is_syntax).map_or(error, later::refuse);
        let rest = &self.program.files[source.file as usize].text[start..];
        let tag = &rest[..memchr::memchr_iter(b'<', rest).nth(1).unwrap_or(rest.len())];
        let name = memchr::memmem::find(tag, format!("{attribute}=").as_bytes()).unwrap_or(0);
        let within =
            memchr::memmem::find(&tag[name..], text.as_bytes()).map_or(0, |found| found + at);
        error.with_context(format_args!("in `{attribute}`")).at((start + name + within) as u64)
    }

    /// An attribute value template.
    pub(super) fn template_in(
        &mut self,
        source: Source<'_>,
        attribute: &str,
        text: &str,
    ) -> Result<Expr> {
        let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text);
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = rest[at..].split_at(1);
            literal.push_str(&rest[..at]);
            if let Some(after) = after.strip_prefix(brace) {
                literal.push_str(brace);
                rest = after;
                continue;
            }
            let Some(end) = end_of_expression(after).filter(|_| brace == "{") else {
                let error = Error::usage(format!("`{brace}` has no partner"))
                    .at((text.len() - after.len() - 1) as u64);
                let error = error.with_help(format!("as text it is written `{brace}{brace}`"));
                return Err(self.in_attribute(error, source, attribute, text));
            };
            parts.extend(
                (!literal.is_empty()).then(|| Expr::literal(&std::mem::take(&mut literal))),
            );
            parts.push(self.written(source, attribute, &after[..end])?);
            rest = &after[end + 1..];
        }
        literal.push_str(rest);
        parts.extend((parts.is_empty() || !literal.is_empty()).then(|| Expr::literal(&literal)));
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::concatenation(parts) })
    }

    /// Attribute value templates, each with its default.
    pub(super) fn options<const N: usize>(
        &mut self,
        source: Source<'_>,
        names: [(&str, &str); N],
    ) -> Result<[Expr; N]> {
        let mut options = names.map(|(_, default)| Expr::literal(default));
        for (option, (name, _)) in options.iter_mut().zip(names) {
            if let Some(text) = source.attribute(name) {
                *option = self.template_in(source, name, text)?;
            }
        }
        Ok(options)
    }

    fn call(&mut self, function: Function, arguments: Vec<Expr>, gives: Gives, uses: Uses) -> Expr {
        let number = self.program.functions.len() as u32;
        self.program.functions.push(function);
        let expr = Expr::of(arguments.into(), gives, |arguments| Op::Host(number, arguments));
        Expr { uses: expr.uses | uses, ..expr }
    }
}

/// The position of the first `}` that is not in quotes.
fn end_of_expression(text: &str) -> Option<usize> {
    let mut quote = None;
    text.find(|c| {
        match quote {
            Some(open) if open == c => quote = None,
            None if matches!(c, '"' | '\'') => quote = Some(c),
            _ => {}
        }
        quote.is_none() && c == '}'
    })
}

struct Names<'c, 'a> {
    compiler: &'c mut Compiler,
    source: Source<'a>,
}

impl Environment for Names<'_, '_> {
    fn symbols(&mut self) -> &mut Symbols {
        &mut self.compiler.program.symbols
    }

    fn namespace(&self, prefix: &str, _: Kind) -> Result<Option<String>> {
        Ok(Some(
            if prefix.is_empty() { "" } else { uri_of(prefix, self.source.node.scope())? }.into(),
        ))
    }

    fn variable(&mut self, written: &str) -> Result<Expr> {
        let (name, Compiler { locals, globals, read_locals, .. }) =
            (self.source.expand(written)?, &mut *self.compiler);
        if let Some(((_, id), depth)) =
            locals.iter().rev().zip(0..).find(|((own, _), _)| *own == name)
        {
            read_locals.insert(*id);
            return Ok(Expr::new(Op::Local { depth, id: *id }, Gives::Any, Uses::LOCALS));
        }
        let known = locals.iter().map(|(name, _)| name).chain(globals.keys()).map(|name| &*name.1);
        let number = globals.get(&name).ok_or_else(|| unknown("variable", written, known))?;
        let global = Expr::new(Op::Global(*number), Gives::Any, Uses::NOTHING);
        self.compiler.program.keys_use_globals |= self.source.is("key");
        Ok(global)
    }

    fn function(&mut self, name: &str, arguments: Vec<Expr>) -> Result<Option<Expr>> {
        let (scope, program) = (self.source.node.scope(), &mut self.compiler.program);
        let (uri, local) = expand(name, scope, false)?;
        if let Some((_, arity, gives)) = FUNCTIONS.iter().find(|own| own.0 == name) {
            return self
                .xslt_function(name, Expr::arguments(name, arity, arguments)?.into(), *gives)
                .map(Some);
        }
        let (function, arguments, gives, uses) = if let Some(number) = program.extension(uri, local)
        {
            let is_stateful = program.extensions[number].is_stateful;
            program.is_stateful |= is_stateful;
            let uses = if is_stateful { Uses::EFFECTS } else { Uses::NOTHING };
            (Function::Extension(number as u32), arguments, Gives::Any, uses)
        } else if let Some((exslt, arity, gives)) = Exslt::named(uri, local) {
            (
                Function::Exslt(exslt),
                Expr::arguments(name, &arity, arguments)?.into(),
                gives,
                Uses::NOTHING,
            )
        } else if let Some(resolved) = program.biztalk_function(uri, local, arguments.len()) {
            return self.compiler.biztalk_call(name, resolved, arguments).map(Some);
        } else if let Some(error) = program.unprovided(uri, local, arguments.len())
            && self.compiler.guards == 0
        {
            return Err(error);
        } else if later::is_function(uri, local) {
            return Err(later::refuse(format_args!("the function `{name}`")));
        } else if uri.is_empty() {
            return Ok(None);
        } else {
            // XSLT lets an unknown extension function stand where it is never called.
            let message =
                format!("the extension function `{name}` of the namespace {uri} is not available");
            (Function::Fail(message), Vec::new(), Gives::Any, Uses::NODE)
        };
        Ok(Some(self.compiler.call(function, arguments, gives, uses)))
    }

    fn memo(&mut self) -> u32 {
        self.compiler.program.memos += 1;
        self.compiler.program.memos - 1
    }
}

impl Names<'_, '_> {
    fn xslt_function(&mut self, name: &str, arguments: Vec<Expr>, gives: Gives) -> Result<Expr> {
        let (scope, program) = (self.source.node.scope(), &self.compiler.program);
        let literal = |at: usize| arguments.get(at).and_then(Expr::as_literal);
        let function = match name {
            "current" => {
                return Ok(Expr::new(Op::Core(Core::Current, Box::default()), gives, Uses::LOCALS));
            }
            "key" => {
                let name = literal(0).map(|name| expand(name, scope, false)).transpose()?;
                Function::Key(
                    name.map(|(uri, local)| program.key_named(uri, local)).transpose()?,
                    scope.clone(),
                )
            }
            "document" => {
                arguments[1..].iter().try_for_each(Expr::expect_nodes)?;
                let name = literal(0).filter(|name| arguments.len() == 1 && !name.is_empty());
                let fixed = name.and_then(|name| {
                    resolve_reference(name, self.source.node.tree.path.as_deref()).ok()
                });
                Function::Document { file: self.source.file, fixed }
            }
            "format-number" => {
                let pattern = literal(1).filter(|_| arguments.len() == 2 || literal(2).is_some());
                let picture = pattern.map(|pattern| {
                    Picture::parse(pattern, program.decimal_format(literal(2), scope)?)
                });
                Function::FormatNumber(picture.transpose()?.map(Box::new), scope.clone())
            }
            "generate-id" => arguments[0].expect_nodes().map(|()| Function::GenerateId)?,
            "unparsed-entity-uri" => Function::UnparsedEntityUri,
            "system-property" => Function::SystemProperty(scope.clone()),
            "element-available" => Function::IsInstruction(scope.clone()),
            _ => Function::IsCallable(scope.clone()),
        };
        Ok(self.compiler.call(function, arguments, gives, Uses::NOTHING))
    }
}
