//! XSLT's own functions, and those from Rust.

use std::sync::atomic::Ordering;

use bumpalo::collections::String as ArenaString;

use super::{Runner, failure};
use crate::error::Result;
use crate::map::MapValue;
use crate::map::biztalk::Call;
use crate::map::compile::{INSTRUCTIONS, expand, is_function};
use crate::map::format::Picture;
use crate::map::program::{Function, XSLT};
use crate::tree::{IndexBuilder, Kind, Node, Tree};
use crate::xpath::tree::{Context, Expr, Gives, Host, Pattern, Value};

impl Host for Runner<'_> {
    #[inline]
    fn global(&self, number: u32) -> Result<Value<'_>> {
        match self.unfinished {
            None => Ok(self.globals[number as usize]),
            Some(unfinished) => unfinished.get(number),
        }
    }

    fn fold<'a>(&'a self, function: u32, nodes: &'a Expr, cx: &Context<'a>) -> Result<Value<'a>> {
        match self.program.functions[function as usize] {
            Function::BizTalk(Call::Aggregate(kind)) => kind.over(nodes, cx).map(Value::Text),
            _ => self.call(function, &[nodes.value(cx)?], cx),
        }
    }

    fn call<'a>(
        &'a self,
        function: u32,
        arguments: &[Value<'a>],
        cx: &Context<'a>,
    ) -> Result<Value<'a>> {
        let (program, bump, text) =
            (self.program, &cx.arena.bump, |at: usize| arguments[at].text(cx));
        Ok(match &program.functions[function as usize] {
            Function::Key(key, scope) => {
                let named = || {
                    expand(text(0)?, scope, false)
                        .and_then(|(uri, local)| program.key_named(uri, local))
                };
                let (key, tree) = (key.map_or_else(named, Ok)? as usize, cx.node.root().tree);
                let index =
                    cx.index(tree, 1 + key, |index| self.fill_key_once(key, tree, index, cx))?;
                Value::Nodes(cx.look_up(arguments[1], tree, index)?)
            }
            Function::Document { file, fixed } => {
                Value::Nodes(self.documents(function, *file, fixed.as_deref(), arguments, cx)?)
            }
            Function::FormatNumber(picture, scope) => {
                let (number, mut written) = (arguments[0].scalar(cx)?.number(), String::new());
                match picture {
                    Some(picture) => picture.write(number, &mut written),
                    None => {
                        let name = arguments.get(2).map(|name| name.text(cx)).transpose()?;
                        Picture::parse(text(1)?, program.decimal_format(name, scope)?)?
                            .write(number, &mut written);
                    }
                }
                Value::Text(bump.alloc_str(&written))
            }
            Function::GenerateId => Value::Text(
                arguments[0].nodes()?.first().map_or(Ok(""), |node| self.id_of(node, cx))?,
            ),
            Function::UnparsedEntityUri => {
                let name = text(0)?;
                Value::Text(
                    cx.node
                        .root()
                        .tree
                        .dtd
                        .as_ref()
                        .and_then(|dtd| dtd.unparsed_entity(name))
                        .unwrap_or(""),
                )
            }
            Function::SystemProperty(scope) => match expand(text(0)?, scope, false)? {
                (XSLT, "version") => Value::Number(1.0),
                (XSLT, "vendor") => Value::Text("xsluice"),
                _ => Value::Text(""),
            },
            Function::IsInstruction(scope) => {
                let (uri, local) = expand(text(0)?, scope, true)?;
                Value::Boolean(uri == XSLT && INSTRUCTIONS.iter().any(|own| own.0 == local))
            }
            Function::IsCallable(scope) => {
                let (uri, local) = expand(text(0)?, scope, false)?;
                Value::Boolean(is_function(program, uri, local))
            }
            Function::Exslt(function) => self.exslt(*function, arguments, cx)?,
            Function::Extension(number) => self.extension(*number, arguments, cx)?,
            Function::BizTalk(call) => {
                call.make(arguments, (program, self.shared.clock, &self.local.biztalk), cx)?
            }
            Function::Single if matches!(arguments[0], Value::Nodes(nodes) if nodes.len() > 1) => {
                return Err(failure("writing the text of several nodes needs XSLT 2.0 or later, and this is an XSLT 1.0 processor")
                    .with_help("with version=\"1.0\" the first is written; xsl:for-each writes them all"));
            }
            Function::Single => arguments[0],
            Function::Fail(message) => {
                return Err(failure(message)
                    .with_help("function-available() lets a stylesheet test for a function"));
            }
        })
    }
}

impl Runner<'_> {
    fn fill_key_once(
        &self,
        key: usize,
        tree: &Tree,
        index: &mut IndexBuilder,
        cx: &Context<'_>,
    ) -> Result<()> {
        let filling = &self.local.unfinished_keys;
        if filling.borrow().contains(&(key, tree.document)) {
            return Err(failure(format!(
                "the key `{}` is defined by means of itself",
                self.program.keys[key].name.1
            )));
        }
        filling.borrow_mut().push((key, tree.document));
        let filled = self.fill_key(key, tree, index, cx);
        filling.borrow_mut().pop();
        filled
    }

    fn fill_key(
        &self,
        key: usize,
        tree: &Tree,
        index: &mut IndexBuilder,
        cx: &Context<'_>,
    ) -> Result<()> {
        if tree.document == 0 {
            // Otherwise every thread might make the same large table.
            self.in_order()?;
        }
        let definitions = &self.program.keys[key].definitions;
        let tests: Vec<_> = definitions.iter().flat_map(|own| &own.0).map(Pattern::test).collect();
        let is_candidate =
            |at: &u32| tests.iter().any(|test| test.matches(tree.record(*at).symbol));
        self.deeper(cx, |cx| {
            for node in (0..tree.size()).filter(is_candidate).map(|at| tree.node(at)) {
                for (patterns, value, site) in definitions {
                    let added = cx.briefly(|cx| {
                        let cx = &Context::new(node, cx.arena, cx.machine);
                        let mut add = |text: &str| index.add(text, node.index());
                        match Pattern::any_matches(patterns, node, cx)? {
                            true if value.gives == Gives::Nodes => {
                                value.sweep(cx, &mut |own, cx| cx.peek(own, &mut add)?)
                            }
                            true => cx.each_text(value.value(cx)?, add),
                            false => Ok(()),
                        }
                    });
                    added.map_err(|error| self.blame(error, *site, node))?;
                }
            }
            Ok(())
        })
    }

    /// It depends only on the node's place in its document, so it is the same in every plan.
    fn id_of<'a>(&self, node: Node<'a>, cx: &Context<'a>) -> Result<&'a str> {
        let (tree, mut id) = (node.tree, ArenaString::with_capacity_in(24, &cx.arena.bump));
        let mut part = |letter: char, number: u64| {
            id.push(letter);
            let digits = (0..=number.checked_ilog2().unwrap_or(0) / 4)
                .rev()
                .map(|at| number >> (4 * at) & 15);
            id.extend(digits.map(|digit| char::from(b"0123456789abcdef"[digit as usize])));
        };
        if tree.document != 0 {
            if tree.serial.load(Ordering::Relaxed) == 0 {
                self.in_order()?;
                tree.serial.store(
                    self.shared.serials.fetch_add(1, Ordering::Relaxed) + 1,
                    Ordering::Relaxed,
                );
            }
            part('t', tree.serial.load(Ordering::Relaxed));
        }
        part('n', node.record().order);
        if node.kind() == Kind::Namespace {
            part('s', node.namespace().into());
        }
        Ok(id.into_bump_str())
    }

    fn extension<'a>(
        &'a self,
        number: u32,
        arguments: &[Value<'a>],
        cx: &Context<'a>,
    ) -> Result<Value<'a>> {
        let export = |value: &Value<'a>| {
            Ok(match *value {
                Value::Boolean(boolean) => MapValue::Boolean(boolean),
                Value::Number(number) => MapValue::Number(number),
                Value::Nodes(nodes) => MapValue::Nodes(
                    nodes.iter().map(|node| cx.peek(node, str::to_owned)).collect::<Result<_>>()?,
                ),
                _ => MapValue::Text(value.text(cx)?.to_owned()),
            })
        };
        let (extension, arguments) =
            (&self.program.extensions[number as usize], arguments.iter().map(export));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let result = (extension.call)(&mut self.local.states.borrow_mut(), &arguments);
        let result = result
            .map_err(|error| failure(error.to_string()))
            .and_then(|result| self.import(&result, cx));
        result.map_err(|error| {
            error.with_context(format_args!("the function `{}` failed", extension.name.1))
        })
    }

    pub(super) fn import<'a>(&self, value: &MapValue, cx: &Context<'a>) -> Result<Value<'a>> {
        Ok(match value {
            MapValue::Text(text) => Value::Text(cx.arena.bump.alloc_str(writable(text)?)),
            MapValue::Number(number) => Value::Number(*number),
            MapValue::Boolean(boolean) => Value::Boolean(*boolean),
            MapValue::Nodes(texts) => {
                texts.iter().try_for_each(|text| writable(text).map(drop))?;
                Value::Nodes(self.tokens(&mut texts.iter().map(String::as_str), cx)?)
            }
        })
    }
}

/// Refuses text that no document could hold.
pub(in crate::map) fn writable(text: &str) -> Result<&str> {
    match text.chars().find(|&c| {
        c < ' ' && !matches!(c, '\t' | '\n' | '\r') || matches!(c, '\u{FFFE}' | '\u{FFFF}')
    }) {
        Some(c) => {
            Err(failure(format!("the character U+{:04X} is not allowed in XML", u32::from(c))))
        }
        None => Ok(text),
    }
}
