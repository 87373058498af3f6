//! Takes the values that queries ask for: of attributes, of text nodes and of elements.

use super::gates::ScopeId;
use super::names::Subject;
use super::splitter::Splitter;
use super::state::{Capture, Run, TextNode};
use crate::error::Result;
use crate::scan::offset_of;
use crate::scan::{NO_NAMESPACE, StartTag};
use crate::xpath::Scalar;
use crate::xpath::forward::*;

impl Splitter<'_> {
    #[inline(never)]
    pub(super) fn visit_attributes(
        &mut self,
        tag: &StartTag<'_>,
        edges: &[EdgeId],
        run: Run,
    ) -> Result<()> {
        let automaton = self.rules.automaton;
        let run = Run { counted_at: self.depth(), ..run };
        let counters = self.state.counters.len();
        for (index, attribute) in tag.attributes().enumerate() {
            let symbol = automaton.symbols.find(&attribute.name());
            for &edge in edges {
                if matches!(automaton.edges[edge as usize].test, NodeTest::Attribute(_, Some(wanted)) if wanted != symbol)
                {
                    continue;
                }
                let details = &automaton.edges[edge as usize];
                if details.slot != NONE
                    && attribute.name().binding == NO_NAMESPACE
                    && matches!(&details.test, NodeTest::Attribute(NamespaceTest::Uri(uri), _) if uri.is_empty())
                    && let Some(bytes) = attribute
                        .plain_value()
                        .filter(|value| value.len() <= self.rules.limits.value)
                {
                    let node = Found::Bytes { order: Subject::attribute_order(tag, index), bytes };
                    self.deliver(run.scope, details.slot, SlotKind::First, node)?;
                    continue;
                }
                let mut buffer = std::mem::take(&mut self.scratch.attribute);
                let subject = Subject::attribute(
                    tag,
                    index,
                    attribute.name(),
                    symbol,
                    attribute.value(&mut buffer),
                );
                let scopes = self.state.scopes.len();
                self.follow(edge, run, &subject)?;
                // An attribute ends at once, and so do any gates on it.
                if self.state.scopes.len() > scopes {
                    self.close_scopes(scopes, None)?;
                }
                self.scratch.attribute = buffer;
            }
        }
        // Another run may come to these attributes, and must count them afresh.
        self.state.counters.truncate(counters);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn accept(&mut self, run: Run, index: usize, subject: &Subject<'_>) -> Result<()> {
        let accept = &self.rules.automaton.nodes[run.node as usize].accepts[index];
        if accept.kind == SlotKind::First
            && self.slot(run.scope, accept.slot).is_some_and(|slot| slot.precedes(subject.order))
        {
            return Ok(());
        }
        let order = subject.order;
        let bytes = match accept.take {
            Take::Value | Take::ValueOr(_)
                if accept.kind == SlotKind::First && subject.is_nil() =>
            {
                return self.deliver(run.scope, accept.slot, accept.kind, Found::Nil { order });
            }
            Take::Value | Take::ValueOr(_) | Take::PresenceIf(..) => subject.value(),
            Take::Presence => Some(&b"1"[..]),
            Take::LocalName | Take::NamespaceUri | Take::QualifiedName => {
                Some(subject.name_part(&accept.take))
            }
        };
        match bytes {
            Some(bytes) => self.take(accept, run.scope, order, bytes),
            None => {
                let start = self.state.captured.len();
                self.state.captures.push(Capture {
                    node: run.node,
                    accept: index as u32,
                    scope: run.scope,
                    order,
                    start,
                });
                Ok(())
            }
        }
    }

    /// Gives a node's complete value to its query.
    #[inline(always)]
    fn take<'b>(
        &mut self,
        accept: &'b Accept,
        scope: ScopeId,
        order: u64,
        mut bytes: &'b [u8],
    ) -> Result<()> {
        if bytes.len() > self.rules.limits.value {
            return Err(self.rules.limits.value_too_long(offset_of(order)));
        }
        if let Take::PresenceIf(comparison, constant) = &accept.take {
            if !Scalar::Text(as_text(bytes)).compare(*comparison, constant.scalar()) {
                return Ok(());
            }
            bytes = b"1";
        } else if let (Take::ValueOr(preset), []) = (&accept.take, bytes) {
            bytes = preset.as_bytes();
        }
        self.deliver(scope, accept.slot, accept.kind, Found::Bytes { order, bytes })
    }

    fn open_text(&mut self, order: u64) -> Result<()> {
        let nodes = &self.rules.automaton.nodes;
        let own = self.level().runs as usize;
        if !self.state.runs[own..].iter().any(|run| nodes[run.node as usize].looks_at_text) {
            self.state.text = TextNode::Passing;
            return Ok(());
        }
        self.state.text = TextNode::Open;
        let text = Subject::text(order);
        for run in self.push_level(NO_NAMESPACE) {
            let run = self.state.runs[run];
            let node = &nodes[run.node as usize];
            for &edge in &node.texts {
                self.follow(edge, run, &text)?;
            }
            if node.loops {
                self.act(run, &text)?;
            }
        }
        self.level().wants_text = true;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn end_text(&mut self) -> Result<()> {
        if std::mem::take(&mut self.state.text) == TextNode::Open {
            self.close_text()
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn close_text(&mut self) -> Result<()> {
        self.close_level(None)
    }

    #[inline(never)]
    pub(super) fn finish_captures(&mut self, first: usize) -> Result<()> {
        let mut captured = std::mem::take(&mut self.state.captured);
        for capture in first..self.state.captures.len() {
            let Capture { node, accept, scope, order, start } = self.state.captures[capture];
            let accept = &self.rules.automaton.nodes[node as usize].accepts[accept as usize];
            self.take(accept, scope, order, &captured[start..])?;
        }
        self.state.captures.truncate(first);
        if first == 0 {
            captured.clear();
        }
        self.state.captured = captured;
        Ok(())
    }

    #[inline(never)]
    pub(super) fn add_text(&mut self, text: &[u8], order: u64) -> Result<()> {
        if self.state.text == TextNode::None {
            self.open_text(order)?;
        }
        if let Some(outermost) = self.state.captures.first() {
            if self.state.captured.len() + text.len() > self.rules.limits.value {
                return Err(self.rules.limits.value_too_long(offset_of(outermost.order)));
            }
            self.state.captured.extend_from_slice(text);
        }
        Ok(())
    }
}
