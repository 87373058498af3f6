//! Reads a record again, into a tree, for the expressions that the automaton cannot take.

use std::cell::RefCell;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

use super::tree_checks::{Checks, Verified, is_nil};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::scan::{Backend, Handler, Markup, Scanner};
use crate::spill::{Budget, catching};
use crate::tree::{Builder, Kind, Loader, Node, Rules, Symbol};
use crate::write::AfterName;
use crate::xpath::forward::{Formula, Inputs, TreePath, TreePaths, Wanted};
use crate::xpath::tree::{Context, Gives, Machine, Nodes, Scratch, Selections, Value};

/// How much of one record's tree and node-sets a thread of a job holds in memory.
const IN_MEMORY: u64 = 16 << 20;
/// A large record is scanned this much at a time.
const STRETCH: usize = 64 << 10;

/// What an expression came to: a list's items, a field's value if it has one, or any one item for
/// a test that holds. A nil is `None`.
pub(crate) type Answer<'a> = &'a [Option<&'a [u8]>];

/// A record that has been scanned to its end.
pub(crate) struct Element<'a> {
    pub markup: Markup<'a>,
    pub span: Range<u64>,
    /// The input's offset of its start tag, or of the reference that it comes from.
    pub offset: u64,
    /// The namespace declarations of its ancestors.
    pub inherited: &'a [u8],
    pub limits: &'a Limits,
    /// Where its tree may spill. Without one there is no I/O.
    pub temp_dir: Option<&'a Path>,
}

/// Memory for one tree after another, taken at the first. It must always serve the same paths.
#[derive(Default)]
pub(crate) struct RecordTree(Option<Box<Memory>>);

struct Memory {
    budget: Arc<Budget>,
    scanner: Scanner,
    carry: Vec<u8>,
    loader: Loader,
    /// A text node for each value of the operands that are node-sets.
    operands: Builder,
    scratch: Scratch,
    verified: RefCell<Verified>,
}

impl RecordTree {
    /// The answer to each of `paths`.
    #[inline(never)]
    pub fn answers<'a>(
        &mut self,
        paths: &'a TreePaths,
        element: &Element<'_>,
        inputs: &impl Inputs<'a>,
        arena: &'a Bump,
    ) -> Result<&'a [Answer<'a>]> {
        let memory = self.0.get_or_insert_with(|| Box::new(Memory::new(element.temp_dir)));
        let answers = catching(|| memory.answers(paths, element, inputs, arena));
        memory.loader.release(&memory.budget);
        answers.map_err(|error| {
            // With a DTD the tree may be of other text than the input's.
            let within = error.offset().filter(|_| element.markup.dtd.is_none()).unwrap_or(0);
            error.at(element.offset + within.saturating_sub(element.inherited.len() as u64))
        })
    }
}

impl Memory {
    fn new(temp_dir: Option<&Path>) -> Self {
        let limit = if temp_dir.is_some() { IN_MEMORY } else { u64::MAX };
        let budget = Budget::new(limit, temp_dir.map(Path::to_owned).unwrap_or_default());
        let (carry, scratch, verified) = Default::default();
        Self {
            scanner: Scanner::new(Limits::for_second_reading(), Backend::default()),
            loader: Loader::new(&budget),
            operands: Builder::new(&budget),
            budget,
            carry,
            scratch,
            verified,
        }
    }

    fn load(&mut self, paths: &TreePaths, element: &Element<'_>) -> Result<()> {
        let rules = Rules { symbols: &paths.symbols, projection: &paths.projection, spaces: &[] };
        self.scanner.reset();
        self.carry.clear();
        self.loader.start_document(0, rules)?;
        let mut feed = Feed {
            scanner: &mut self.scanner,
            carry: &mut self.carry,
            handler: self.loader.handler(rules),
            retry_at: 0,
            failure: None,
        };
        element.markup.dtd.inspect(|dtd| feed.handler.doctype(dtd));
        let out = &mut AfterName { out: &mut feed, inserted: element.inherited };
        match element.markup.write(element.span.clone(), out) {
            Ok(()) => feed.scan(true),
            Err(error) => Err(feed.failure.unwrap_or_else(|| match element.temp_dir {
                Some(_) => Error::io("read a record again", error),
                None => Error::new(ErrorKind::Limit, "a pushed record is too large for a tree")
                    .with_help(
                        "route it as a slice or with a Job, or use paths that read forwards",
                    ),
            })),
        }
    }

    fn answers<'a>(
        &mut self,
        paths: &'a TreePaths,
        element: &Element<'_>,
        inputs: &impl Inputs<'a>,
        arena: &'a Bump,
    ) -> Result<&'a [Answer<'a>]> {
        self.load(paths, element)?;
        self.verified.get_mut().clear();
        let record = self.loader.finish()?.node(1);
        let machine = Machine {
            host: &Checks(&self.verified),
            holes: None,
            symbols: &paths.symbols,
            budget: &self.budget,
            limits: element.limits,
            memos: &[],
            keys: 0,
            scratch: &self.scratch,
            selections: &Selections::default(),
        };
        let answers = paths.paths.iter().map(|path| {
            let ranges = gather(&mut self.operands, path, inputs, arena)?;
            self.scratch.with_arena(|own| {
                let mut cx = Context::new(record, own, &machine);
                for (operand, range) in path.operands.iter().zip(ranges).rev() {
                    let nodes = range.clone().map(|index| self.operands.tree.node(index));
                    cx.bind(match operand {
                        Formula::Each(_) => {
                            Value::Nodes(Nodes::Few(own.bump.alloc_slice_fill_iter(nodes)))
                        }
                        _ => operand.evaluate(inputs, arena).into(),
                    });
                }
                answer(path, &cx, arena)
            })
        });
        Ok(arena.alloc_slice_try_fill_iter(answers)?)
    }
}

/// Makes nodes of the values of a path's operands. Returns each operand's range of them.
fn gather<'a>(
    builder: &mut Builder,
    path: &'a TreePath,
    inputs: &impl Inputs<'a>,
    arena: &'a Bump,
) -> Result<&'a [Range<u32>]> {
    if path.operands.is_empty() {
        return Ok(&[]);
    }
    builder.restart(1)?;
    let ranges = arena.alloc_slice_try_fill_iter(path.operands.iter().map(|operand| {
        let first = builder.next_order() as u32;
        if let Formula::Each(_) = operand {
            for value in operand.values(inputs, arena) {
                builder.push(Symbol::of(Kind::Text), 0, builder.next_order(), value.text(arena))?;
            }
        }
        Ok::<_, Error>(first..builder.next_order() as u32)
    }))?;
    builder.finish().map(|()| &*ranges)
}

fn answer<'a, 't>(path: &'t TreePath, cx: &Context<'t>, arena: &'a Bump) -> Result<Answer<'a>> {
    let (mut items, mut size) = (ArenaVec::new_in(arena), 0);
    let keep = |text: &str| &*arena.alloc_slice_copy(text.as_bytes());
    let value = |node: Node<'t>| match is_nil(node, cx)? {
        true => Ok(None),
        false => cx.peek(node, keep).map(Some),
    };
    match path.wanted {
        Wanted::Truth => items.extend(path.expr.boolean(cx)?.then_some(None)),
        Wanted::Field if path.expr.gives != Gives::Nodes => {
            items.push(Some(keep(path.expr.text(cx)?)));
        }
        Wanted::Field => items.extend(path.expr.first(cx)?.map(value).transpose()?),
        Wanted::List => {
            path.expr.visit(cx, &mut |node| {
                let item = value(node)?;
                size += size_of_val(&item) + item.map_or(0, <[u8]>::len);
                items.push(item);
                let limits = cx.machine.limits;
                if size > limits.value {
                    Err(limits.value_too_long(node.offset()))
                } else {
                    Ok(true)
                }
            })?;
        }
    }
    Ok(items.into_bump_slice())
}

/// Scans what is written to it.
struct Feed<'a, H> {
    scanner: &'a mut Scanner,
    carry: &'a mut Vec<u8>,
    handler: H,
    retry_at: usize,
    failure: Option<Error>,
}

impl<H: Handler> Feed<'_, H> {
    fn scan(&mut self, last: bool) -> Result<()> {
        let start = self.scanner.offset;
        self.scanner.scan(self.carry, last, &mut self.handler)?;
        self.carry.drain(..(self.scanner.offset - start) as usize);
        self.retry_at = 2 * self.carry.len();
        Ok(())
    }
}

impl<H: Handler> Write for Feed<'_, H> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(STRETCH);
        self.carry.extend_from_slice(&bytes[..length]);
        if self.carry.len() >= self.retry_at.max(STRETCH)
            && let Err(error) = self.scan(false)
        {
            self.failure = Some(error);
            return Err(io::ErrorKind::Other.into());
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
