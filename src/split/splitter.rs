//! Runs the automaton over events: which trie nodes are active at each open element, and which
//! values are being captured.

use bumpalo::Bump;

use super::gates::{Counter, Purpose, Scope, ScopeId};
use super::log::{Cell, Item, Log};
use super::names::{SiblingNames, Subject};
use super::records::Records;
use super::slots::Slots;
use super::{Rules, Surroundings};
use crate::error::Result;
use crate::input::View;
use crate::scan::{Aside, BindingId, EndTag, Handler, Interest, NO_NAMESPACE, StartTag};
use crate::xpath::Scalar;
use crate::xpath::forward::*;

/// A trie node that is active at an open element.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Run {
    pub node: NodeId,
    pub scope: ScopeId,
    /// The depth at which its children's positions are counted.
    pub counted_at: u32,
}

/// The document, an open element that matters, or a text node that does.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Level {
    /// Where its part of each stack starts.
    pub runs: u32,
    pub scopes: u32,
    pub captures: u32,
    /// If one row of moves says all about its children: that row, and its scope's first slot.
    row: u32,
    first_slot: u32,
    pub binding: BindingId,
    /// The first 64 symbols that children have matched in the element's own namespace.
    pub matched: u64,
    pub has_other_matches: bool,
    wants_text: bool,
    pub logs_close: bool,
}

/// A node whose value is still arriving.
#[derive(Clone, Copy, PartialEq)]
struct Capture {
    node: NodeId,
    accept: u32,
    scope: ScopeId,
    order: u64,
    /// Where it starts in `captured`, which nested captures share.
    start: usize,
}

/// All that the splitter remembers between stretches. Between records it depends only on which
/// elements are open and what their children are called.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    pub(super) levels: Vec<Level>,
    pub(super) runs: Vec<Run>,
    pub(super) scopes: Vec<Scope>,
    pub(super) slots: Slots,
    pub(super) counters: Vec<Counter>,
    pub(super) sibling_names: SiblingNames,
    pub(super) records: Records,
    captures: Vec<Capture>,
    captured: Vec<u8>,
    /// Whether the top level is a text node, or one that no path wanted is going by.
    text: TextNode,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum TextNode {
    #[default]
    None,
    Passing,
    Open,
}

impl State {
    /// Prepares for another document, keeping the memory.
    pub fn reset(&mut self) {
        self.levels.clear();
        self.runs.clear();
        self.scopes.clear();
        self.slots.truncate(0);
        self.counters.clear();
        self.sibling_names.close(0);
        self.records.reset();
        self.captures.clear();
        self.captured.clear();
        self.text = TextNode::None;
    }

    /// Roughly what a copy would cost, in bytes.
    pub fn size(&self) -> usize {
        self.captured.len() + self.slots.live().iter().map(|slot| slot.size()).sum::<usize>()
    }

    /// The offsets behind the scanner that an error may yet point at.
    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.captures.iter().map(|capture| capture.order).chain(self.records.starts())
    }

    /// The first byte of input that a record may yet need.
    pub fn needed_from(&self) -> Option<u64> {
        self.records.needed_from()
    }
}

/// Memory that carries no meaning from one event to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) arena: Bump,
    attribute: Vec<u8>,
}

pub(crate) struct Splitter<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) state: &'a mut State,
    pub(super) scratch: &'a mut Scratch,
    pub(super) log: &'a mut Log,
    /// The input that the events borrow from.
    pub(super) view: View<'a>,
    /// The namespace declarations last logged for a record, and their generation.
    pub(super) inherited: Option<(u64, Cell)>,
}

impl<'a> Splitter<'a> {
    /// Starts a stretch, which must end with [`Self::pause`].
    pub fn resume(
        rules: Rules<'a>,
        state: &'a mut State,
        scratch: &'a mut Scratch,
        log: &'a mut Log,
        view: View<'a>,
    ) -> Result<Self> {
        state.records.resume(log);
        let mut splitter = Self { rules, state, scratch, log, view, inherited: None };
        if splitter.state.levels.is_empty() {
            splitter.push_level(NO_NAMESPACE);
            let document = Subject::document();
            splitter.activate(RECORDS_ROOT, ScopeId::header(0), &document)?;
            splitter.activate(DOCUMENT_ROOT, ScopeId::header(0), &document)?;
            splitter.watch_ancestor(&document)?;
        }
        Ok(splitter)
    }

    /// Ends a stretch. `end` is the document's length, if it is complete.
    pub fn pause(mut self, end: Option<u64>) -> Result<()> {
        if end.is_some() {
            self.close_level(None)?;
        }
        self.state.slots.live_mut().iter_mut().for_each(|slot| slot.detach(self.view));
        self.state.records.pause(self.log, self.view, end);
        Ok(())
    }

    /// The top level's depth.
    #[inline(always)]
    pub(super) fn depth(&self) -> u32 {
        self.state.levels.len() as u32 - 1
    }

    #[inline(always)]
    pub(super) fn level(&mut self) -> &mut Level {
        self.state.levels.last_mut().expect("the document's level is always open")
    }

    /// Opens a level, and returns its parent's runs.
    #[inline(always)]
    fn push_level(&mut self, binding: BindingId) -> std::ops::Range<usize> {
        let state = &mut *self.state;
        let parent_runs =
            state.levels.last().map_or(0, |parent| parent.runs as usize)..state.runs.len();
        state.levels.push(Level {
            runs: state.runs.len() as u32,
            scopes: state.scopes.len() as u32,
            captures: state.captures.len() as u32,
            row: NONE,
            first_slot: 0,
            binding,
            matched: 0,
            has_other_matches: false,
            wants_text: false,
            logs_close: false,
        });
        parent_runs
    }

    /// Opens an element that the top level's one run only passes through.
    #[inline(always)]
    fn open_passage(
        &mut self,
        edge: &Edge,
        tag: &StartTag<'_>,
        symbol: Symbol,
    ) -> Result<Interest> {
        if !self.child_passes(&edge.test, tag, symbol)? {
            return Ok(Interest::Nothing);
        }
        let Level { runs, first_slot, .. } = *self.level();
        let run = Run { node: edge.target, ..self.state.runs[runs as usize] };
        self.push_level(tag.name().binding);
        self.state.runs.push(run);
        let row = self.rules.automaton.nodes[edge.target as usize].moves;
        (self.level().row, self.level().first_slot) = (row, first_slot);
        Ok(Interest::Content)
    }

    /// The general case of a start tag.
    #[inline(never)]
    fn open_element(&mut self, tag: &StartTag<'_>, symbol: Symbol) -> Result<Interest> {
        self.end_text()?;
        let Automaton { nodes, edges, moves, .. } = self.rules.automaton;
        let element = Subject::element(tag, symbol);
        for run in self.push_level(tag.name().binding) {
            let run = self.state.runs[run];
            let node = &nodes[run.node as usize];
            let mut edge = moves[(node.moves + symbol) as usize].edge;
            while edge != NONE {
                self.follow(edge, run, &element)?;
                edge = edges[edge as usize].next;
            }
            for &edge in &node.wildcards {
                self.follow(edge, run, &element)?;
            }
            if node.loops {
                self.enter(run, &element)?;
            }
        }
        let is_outside = !self.state.records.is_inside() && !self.open_record(&element)?;
        let logs_children = is_outside && self.rules.surroundings != Surroundings::Nothing;
        if is_outside {
            self.watch_ancestor(&element)?;
        }
        if logs_children {
            let name_length = tag.name().qualified().len() as u32;
            self.log.items.push(Item::Open {
                start: tag.span.start,
                end: tag.span.end,
                name_length,
            });
            self.level().logs_close = true;
        }

        let State { levels, runs, scopes, captures, .. } = &mut *self.state;
        let level = levels.last_mut().expect("it was just pushed");
        let runs = &runs[level.runs as usize..];
        level.wants_text =
            !captures.is_empty() || runs.iter().any(|run| nodes[run.node as usize].looks_at_text);
        if let [run] = runs
            && let Some(scope) = run.scope.index()
            && nodes[run.node as usize].is_selective
            && !(level.wants_text || logs_children)
        {
            (level.row, level.first_slot) =
                (nodes[run.node as usize].moves, scopes[scope].first_slot);
        }
        if !runs.is_empty() || level.wants_text {
            Ok(Interest::Content)
        } else if scopes.len() > level.scopes as usize || level.logs_close {
            Ok(Interest::End)
        } else {
            self.close_level(None).map(|()| Interest::Nothing)
        }
    }

    /// Takes `edge` from `run` if `subject` passes its test and its early predicates.
    #[inline(always)]
    fn follow(&mut self, id: EdgeId, run: Run, subject: &Subject<'_>) -> Result<()> {
        let edge = &self.rules.automaton.edges[id as usize];
        if !self.passes(&edge.test, subject)? {
            return Ok(());
        }
        if edge.early.is_some() || edge.late.is_some() {
            return self.enter_gates(id, run, subject);
        }
        self.activate(edge.target, run.scope, subject)
    }

    #[inline(always)]
    pub(super) fn activate(
        &mut self,
        node: NodeId,
        scope: ScopeId,
        subject: &Subject<'_>,
    ) -> Result<()> {
        let counted_at = if self.rules.automaton.nodes[node as usize].counts_descendants {
            self.depth()
        } else {
            NONE
        };
        self.enter(Run { node, scope, counted_at }, subject)
    }

    /// Does all that follows from `run` being active at `subject`.
    #[inline(always)]
    fn enter(&mut self, run: Run, subject: &Subject<'_>) -> Result<()> {
        let node = &self.rules.automaton.nodes[run.node as usize];
        if node.looks_inside && subject.can_have_children() {
            let own = self.level().runs as usize;
            if self.state.runs[own..].contains(&run) {
                return Ok(());
            }
            self.state.runs.push(run);
        }
        if node.finds_record && subject.tag().is_some() {
            self.state.records.propose(run.scope);
        }
        if let Some(tag) =
            subject.tag().filter(|tag| !node.attributes.is_empty() && tag.has_attributes())
        {
            self.visit_attributes(tag, &node.attributes, run)?;
        }
        if node.accepts.is_empty() && node.selves.is_empty() && node.descents.is_empty() {
            return Ok(());
        }
        self.enter_fully(run, subject)
    }

    #[inline(never)]
    fn enter_fully(&mut self, run: Run, subject: &Subject<'_>) -> Result<()> {
        let node = &self.rules.automaton.nodes[run.node as usize];
        for accept in 0..node.accepts.len() {
            self.accept(run, accept, subject)?;
        }
        for &edge in &node.selves {
            self.follow(edge, run, subject)?;
        }
        for &descent in &node.descents {
            self.activate(descent, run.scope, subject)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn visit_attributes(&mut self, tag: &StartTag<'_>, edges: &[EdgeId], run: Run) -> Result<()> {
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
    fn accept(&mut self, run: Run, index: usize, subject: &Subject<'_>) -> Result<()> {
        let accept = &self.rules.automaton.nodes[run.node as usize].accepts[index];
        if accept.kind == SlotKind::First
            && self.slot(run.scope, accept.slot).is_some_and(|slot| slot.precedes(subject.order))
        {
            return Ok(());
        }
        let order = subject.order;
        let bytes = match accept.take {
            Take::Value if accept.kind == SlotKind::First && subject.is_nil() => {
                return self.deliver(run.scope, accept.slot, accept.kind, Found::Nil { order });
            }
            Take::Value | Take::PresenceIf(..) => subject.value(),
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
    fn take(
        &mut self,
        accept: &Accept,
        scope: ScopeId,
        order: u64,
        mut bytes: &[u8],
    ) -> Result<()> {
        if bytes.len() > self.rules.limits.value {
            return Err(self.rules.limits.value_too_long(order));
        }
        if let Take::PresenceIf(comparison, constant) = &accept.take {
            if !Scalar::Text(as_text(bytes)).compare(*comparison, constant.scalar()) {
                return Ok(());
            }
            bytes = b"1";
        }
        self.deliver(scope, accept.slot, accept.kind, Found::Bytes { order, bytes })
    }

    fn open_text(&mut self, offset: u64) -> Result<()> {
        let nodes = &self.rules.automaton.nodes;
        let own = self.level().runs as usize;
        if !self.state.runs[own..].iter().any(|run| nodes[run.node as usize].looks_at_text) {
            self.state.text = TextNode::Passing;
            return Ok(());
        }
        self.state.text = TextNode::Open;
        let text = Subject::text(offset);
        for run in self.push_level(NO_NAMESPACE) {
            let run = self.state.runs[run];
            let node = &nodes[run.node as usize];
            for &edge in &node.texts {
                self.follow(edge, run, &text)?;
            }
            if node.loops {
                self.enter(run, &text)?;
            }
        }
        self.level().wants_text = true;
        Ok(())
    }

    #[inline(always)]
    fn end_text(&mut self) -> Result<()> {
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

    #[inline(always)]
    fn close_level(&mut self, tag: Option<&EndTag<'_>>) -> Result<()> {
        let (level, depth) = (*self.level(), self.depth());
        if self.state.captures.len() > level.captures as usize {
            self.finish_captures(level.captures as usize)?;
        }
        if self.state.scopes.len() > level.scopes as usize {
            self.close_scopes(level.scopes as usize, tag)?;
        }
        if let (true, Some(tag)) = (level.logs_close, tag) {
            self.log.items.push(Item::Close { end: tag.end, depth });
        }
        if level.has_other_matches {
            self.state.sibling_names.close(depth);
        }
        self.state.counters.retain(|counter| counter.depth < depth);
        self.state.runs.truncate(level.runs as usize);
        self.state.levels.pop();
        Ok(())
    }

    #[inline(never)]
    fn finish_captures(&mut self, first: usize) -> Result<()> {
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

    /// Starts the `..` queries at an element that may turn out to be a record's ancestor.
    #[inline(always)]
    fn watch_ancestor(&mut self, subject: &Subject<'_>) -> Result<()> {
        let Automaton { nodes, ancestor_roots, record_depth, .. } = self.rules.automaton;
        let (own, depth) = (self.level().runs as usize, self.depth());
        if ancestor_roots.is_empty()
            || !self.state.runs[own..].iter().any(|run| nodes[run.node as usize].seeks_records)
        {
            return Ok(());
        }
        for &(levels, root) in ancestor_roots {
            if record_depth.is_none_or(|records| records == depth as usize + levels) {
                self.level().logs_close = true;
                self.activate(root, ScopeId::header(depth), subject)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn push_scope(&mut self, layout: LayoutId, purpose: Purpose) -> ScopeId {
        let first_slot = self.state.slots.push(self.rules.automaton.layouts[layout as usize].len());
        self.state.scopes.push(Scope { first_slot, purpose });
        ScopeId::at(self.state.scopes.len() - 1)
    }
}

impl Handler for Splitter<'_> {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let automaton = self.rules.automaton;
        let symbol = automaton.symbols.find(&tag.name());
        let Level { row, first_slot, .. } = *self.level();
        if row != NONE {
            // Most elements of a record are of no interest, or are a field and nothing more.
            let Move { edge, slot } = automaton.moves[(row + symbol) as usize];
            if edge == NONE {
                return Ok(Interest::Nothing);
            }
            if slot == NONE {
                let details = &automaton.edges[edge as usize];
                if automaton.nodes[details.target as usize].is_passage && details.is_bare() {
                    return self.open_passage(details, tag, symbol);
                }
            } else if !tag.has_prefixed_attributes()
                && let Some(bytes) =
                    tag.leaf_text().filter(|text| text.len() <= self.rules.limits.value)
            {
                if self.child_passes(&automaton.edges[edge as usize].test, tag, symbol)? {
                    let node = Found::Bytes { order: tag.span.start, bytes };
                    self.state.slots.get_mut(first_slot + slot).add(
                        SlotKind::First,
                        node,
                        self.view,
                        self.rules.limits,
                    )?;
                }
                return Ok(Interest::Nothing);
            }
        }
        self.open_element(tag, symbol)
    }

    #[inline(never)]
    fn end(&mut self, tag: &EndTag<'_>) -> Result<()> {
        self.end_text()?;
        self.close_level(Some(tag))
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        self.state.levels.last().is_some_and(|level| level.wants_text)
    }

    #[inline(never)]
    fn text(&mut self, text: &[u8], offset: u64) -> Result<()> {
        if self.state.text == TextNode::None {
            self.open_text(offset)?;
        }
        if let Some(outermost) = self.state.captures.first() {
            if self.state.captured.len() + text.len() > self.rules.limits.value {
                return Err(self.rules.limits.value_too_long(outermost.order));
            }
            self.state.captured.extend_from_slice(text);
        }
        Ok(())
    }

    fn aside(&mut self, _: Aside, _: &[u8], _: bool) -> Result<()> {
        self.end_text()
    }
}
