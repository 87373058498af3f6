//! Two handlers on one stream of events, each hearing only what it has asked for.

use std::sync::Arc;

use super::{Aside, Dtd, EndTag, Handler, Interest, StartTag};
use crate::error::Result;

/// Whether one of the two has declined an open element that the other hears of.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Deafness {
    /// How many elements are open from that one on.
    depth: u32,
    hears_its_end: bool,
}

/// What the first of the two makes of an element that is not inside a record.
#[derive(Clone, Copy)]
pub(crate) struct Role {
    /// `None` if a predicate has yet to decide.
    pub is_record: Option<bool>,
    /// Whether it is the root, or a child of an envelope's body.
    pub is_message: bool,
}

/// The handler that hears each tag first.
pub(crate) trait Leader: Handler {
    /// Of the element that it has just taken an interest in.
    fn role(&self, tag: &StartTag<'_>) -> Option<Role>;
}

pub(crate) trait Follower: Handler {
    /// In place of `start`, for an element that has a role.
    fn start_as(&mut self, role: Role, tag: &StartTag<'_>) -> Result<Interest>;
}

pub(crate) struct Pair<'a, A, B>(pub &'a mut A, pub &'a mut B, pub &'a mut [Deafness; 2]);

impl Deafness {
    #[inline(always)]
    fn start(&self, handler: &mut impl Handler, tag: &StartTag<'_>) -> Result<Interest> {
        if self.depth == 0 { handler.start(tag) } else { Ok(Interest::Nothing) }
    }

    /// Acts on the answer for an element whose end will be reported.
    #[inline(always)]
    fn heed(&mut self, interest: Interest) {
        if self.depth == 0 {
            self.hears_its_end = interest == Interest::End;
        }
        self.depth += u32::from(interest != Interest::Content);
    }

    #[inline(always)]
    fn end(&mut self, handler: &mut impl Handler, tag: &EndTag<'_>) -> Result<()> {
        let hears = self.depth == 0 || self.depth == 1 && std::mem::take(&mut self.hears_its_end);
        self.depth = self.depth.saturating_sub(1);
        if hears { handler.end(tag) } else { Ok(()) }
    }

    #[inline(always)]
    fn wants_text(&self, handler: &impl Handler) -> bool {
        self.depth == 0 && handler.wants_text()
    }
}

impl<A: Leader, B: Follower> Handler for Pair<'_, A, B> {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let Self(a, b, [first, second]) = self;
        let leading = first.start(*a, tag)?;
        let role = if leading == Interest::Nothing { None } else { a.role(tag) };
        let answers = match role {
            Some(role) if second.depth == 0 => (leading, b.start_as(role, tag)?),
            _ => (leading, second.start(*b, tag)?),
        };
        let both = match answers {
            (Interest::Nothing, Interest::Nothing) => return Ok(Interest::Nothing),
            (Interest::Content, _) | (_, Interest::Content) => Interest::Content,
            _ => Interest::End,
        };
        first.heed(answers.0);
        second.heed(answers.1);
        Ok(both)
    }

    #[inline(always)]
    fn end(&mut self, tag: &EndTag<'_>) -> Result<()> {
        let Self(a, b, [first, second]) = self;
        first.end(*a, tag)?;
        second.end(*b, tag)
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        self.2[0].wants_text(self.0) || self.2[1].wants_text(self.1)
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8], order: u64) -> Result<()> {
        if self.2[0].wants_text(self.0) {
            self.0.text(text, order)?;
        }
        if self.2[1].wants_text(self.1) { self.1.text(text, order) } else { Ok(()) }
    }

    fn doctype(&mut self, dtd: &Arc<Dtd>) {
        self.0.doctype(dtd);
        self.1.doctype(dtd);
    }

    fn next_document(&mut self, offset: u64) -> Result<()> {
        self.0.next_document(offset)?;
        self.1.next_document(offset)
    }

    fn aside_at(&mut self, order: u64) {
        if self.2[0].wants_text(self.0) {
            self.0.aside_at(order);
        }
        if self.2[1].wants_text(self.1) {
            self.1.aside_at(order);
        }
    }

    fn aside(&mut self, kind: Aside, piece: &[u8], last: bool) -> Result<()> {
        if self.2[0].wants_text(self.0) {
            self.0.aside(kind, piece, last)?;
        }
        if self.2[1].wants_text(self.1) { self.1.aside(kind, piece, last) } else { Ok(()) }
    }
}
