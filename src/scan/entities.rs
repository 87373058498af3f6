//! Entity references in content, whose text is scanned as if it stood in their place.

use std::ops::Range;

use memchr::memchr3;

use super::dtd::{Dtd, ENTITY_TEXT, within};
use super::handler::{Handler, NODES_PER_OFFSET, order_of};
use super::lexer::{Halt, Lexed, Lexer};
use super::{Mode, Scanner};
use crate::error::{Error, ErrorKind, Result, shown};

/// Where the scanner is, while it is in an entity's text.
#[derive(Clone, Copy)]
pub(super) struct Inside {
    /// The input's offset of the outermost reference, and how many nodes have come from it.
    pub offset: u64,
    nodes: u64,
    /// How many elements were open where the innermost entity began.
    pub floor: usize,
}

impl Scanner {
    /// The input's offset that stands for `lexer.bytes[at]`.
    pub(super) fn input_offset(&self, lexer: &Lexer<'_>, at: usize) -> u64 {
        self.inside.map_or(lexer.offset(at), |inside| inside.offset)
    }

    /// The place in document order of a node at `at`.
    pub(super) fn order(&self, lexer: &Lexer<'_>, at: usize) -> u64 {
        order_of(self.input_offset(lexer, at)) + self.inside.map_or(0, |inside| inside.nodes)
    }

    /// Steps over so many places in document order. In the input, offsets do that.
    pub(super) fn count_nodes(&mut self, nodes: usize) -> Result<()> {
        let Some(inside) = &mut self.inside else { return Ok(()) };
        inside.nodes += nodes as u64;
        if inside.nodes < NODES_PER_OFFSET {
            return Ok(());
        }
        let message =
            format!("entities expand one reference past the limit of {NODES_PER_OFFSET} nodes");
        Err(Error::new(ErrorKind::Limit, message).at(inside.offset))
    }

    /// Scans the text of the entity `name`, whose reference is at `start`.
    pub(super) fn expand<H: Handler>(
        &mut self,
        lexer: &Lexer<'_>,
        start: usize,
        name: &[u8],
        handler: &mut H,
    ) -> Result<()> {
        let offset = self.input_offset(lexer, start);
        // A check goes by the letter. For anything else, a hole in a value would be a wrong result.
        if !self.syntax.is_lenient && self.state.dtd.as_ref().is_some_and(|dtd| dtd.excuses(name)) {
            handler.undeclared_entity(name);
            return Ok(());
        }
        let range = Dtd::entity(self.state.dtd.as_deref(), name, offset)?;
        // Taken and not cloned, because threads that share its count would fight over it.
        let dtd = self.spare_dtd.take().filter(|spare| {
            self.state.dtd.as_ref().is_some_and(|dtd| std::sync::Arc::ptr_eq(dtd, spare))
        });
        let dtd = dtd.or_else(|| self.state.dtd.clone()).expect("it declares the entity");
        self.expansion.enter(name, &dtd.text[range.clone()], offset, &self.limits)?;
        let floor = self.state.open.depth;
        self.scan_entity_text(&dtd, range, offset, handler)
            .and_then(|()| match self.state.open.name().filter(|_| self.state.open.depth > floor) {
                Some(open) => Err(Error::malformed(
                    offset,
                    format!("the element `{}` is not closed", shown(open)),
                )
                .into()),
                None => Ok(()),
            })
            .map_err(|halt| within(halt, name, offset))?;
        self.expansion.leave();
        self.spare_dtd = Some(dtd);
        Ok(())
    }

    /// Scans a range of the DTD's text, on behalf of the input's `offset`.
    pub(super) fn scan_entity_text<H: Handler>(
        &mut self,
        dtd: &Dtd,
        range: Range<usize>,
        offset: u64,
        handler: &mut H,
    ) -> Lexed<()> {
        let (outer, limits) = (self.inside, self.limits);
        self.inside = Some(Inside {
            offset,
            nodes: outer.map_or(0, |outer| outer.nodes),
            floor: self.state.open.depth,
        });
        let lexer = &mut Lexer {
            bytes: &dtd.text[..range.end],
            at: range.start,
            base: ENTITY_TEXT,
            limits: &limits,
        };
        while lexer.at < range.end {
            let rest = &lexer.bytes[lexer.at..];
            let length = match rest {
                _ if self.state.mode != Mode::Between => 0,
                [b']', ..] => usize::from(!rest.starts_with(b"]]>")),
                _ => memchr3(b'<', b'&', b']', rest).unwrap_or(rest.len()),
            };
            if length == 0 {
                self.markup(lexer, handler)?;
            } else if self.state.hears_text(handler) {
                handler.text(&rest[..length], self.order(lexer, lexer.at))?;
            }
            lexer.at += length;
        }
        self.inside =
            outer.zip(self.inside).map(|(outer, inner)| Inside { nodes: inner.nodes, ..outer });
        if self.state.mode == Mode::Between { Ok(()) } else { Err(Halt::Starved) }
    }
}
