//! Runs the automaton over events: which trie nodes are active at each open element.

use std::sync::Arc;

use bumpalo::Bump;

use super::gates::{Purpose, Scope, ScopeId};
use super::log::{Cell, Item, Log};
use super::names::Subject;
use super::state::{Level, Run, State};
use super::{RecordTree, Rules, Surroundings};
use crate::error::Result;
use crate::input::{Past, View};
use crate::scan::{Aside, BindingId, Dtd, EndTag, Handler, Interest, NO_NAMESPACE, StartTag};
use crate::xpath::forward::*;

/// Memory that carries no meaning from one event to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) arena: Bump,
    pub(super) attribute: Vec<u8>,
    /// The name of a message type that no schema declares.
    pub(super) type_name: Vec<u8>,
    pub(super) tree: RecordTree,
    pub(super) no_past: Past,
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
    /// The order of the element whose message type was last looked up, and that type.
    pub(super) last_type: (u64, Option<u32>),
    /// The order of the latest root element or child of a body.
    #[cfg_attr(not(feature = "schema"), allow(dead_code))]
    pub(super) last_message: u64,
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
        let (last_type, last_message) = ((u64::MAX, None), u64::MAX);
        let mut splitter =
            Self { rules, state, scratch, log, view, inherited: None, last_type, last_message };
        if splitter.state.levels.is_empty() {
            splitter.open_document()?;
        }
        Ok(splitter)
    }

    fn open_document(&mut self) -> Result<()> {
        self.push_level(NO_NAMESPACE);
        let document = Subject::document();
        self.activate(RECORDS_ROOT, ScopeId::header(0), &document)?;
        self.activate(DOCUMENT_ROOT, ScopeId::header(0), &document)?;
        self.watch_ancestor(&document)
    }

    fn close_document(&mut self, end: u64) -> Result<()> {
        self.close_level(None)?;
        self.state.reset();
        self.log.items.push(Item::Boundary { offset: end });
        Ok(())
    }

    /// Ends a stretch. `end` is the document's length, if it is complete.
    pub fn pause(mut self, end: Option<u64>) -> Result<()> {
        if let Some(end) = end {
            self.close_document(end)?;
        }
        self.state.slots.live_mut().iter_mut().for_each(|slot| slot.detach(self.view));
        self.state.records.pause(self.log, self.view);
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
    pub(super) fn push_level(&mut self, binding: BindingId) -> std::ops::Range<usize> {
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

    /// Whether a record's element without child elements is of no interest. Under `//`, most are.
    #[inline(always)]
    fn passes_over_leaf(&mut self, symbol: Symbol) -> bool {
        let (automaton, level) = (self.rules.automaton, *self.level());
        self.state.records.is_inside()
            && !level.wants_text
            && self.state.runs[level.runs as usize..].iter().all(|run| {
                let node = &automaton.nodes[run.node as usize];
                node.only_seeks_names && automaton.next(node.moves, symbol).is_none()
            })
    }

    /// The general case of a start tag.
    #[inline(never)]
    fn open_element(&mut self, tag: &StartTag<'_>, symbol: Symbol) -> Result<Interest> {
        self.end_text()?;
        let automaton @ Automaton { nodes, edges, .. } = self.rules.automaton;
        if tag.leaf_text().is_some() && self.passes_over_leaf(symbol) {
            return Ok(Interest::Nothing);
        }
        let element = Subject::element(tag, symbol);
        let parent_runs = self.push_level(tag.name().binding);
        for run in parent_runs.clone() {
            let run = self.state.runs[run];
            if nodes[run.node as usize].loops {
                self.state.runs.push(run);
            }
        }
        for run in parent_runs.clone() {
            let run = self.state.runs[run];
            let node = &nodes[run.node as usize];
            let mut edge = automaton.next(node.moves, symbol).map_or(NONE, |entry| entry.edge);
            while edge != NONE {
                self.follow(edge, run, &element)?;
                edge = edges[edge as usize].next;
            }
            for &edge in &node.wildcards {
                self.follow(edge, run, &element)?;
            }
            if node.loops {
                self.act(run, &element)?;
            }
        }
        let is_outside = !self.state.records.is_inside() && !self.open_record(&element)?;
        let logs_children = is_outside && self.rules.surroundings != Surroundings::Nothing;
        if is_outside {
            if self.state.bodiless.is_some() {
                self.seek_body(tag, symbol, parent_runs);
            }
            self.watch_ancestor(&element)?;
        }
        if logs_children {
            let name_length = tag.name().qualified().len() as u32;
            self.log.items.push(Item::Open {
                order: tag.order,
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
    pub(super) fn follow(&mut self, id: EdgeId, run: Run, subject: &Subject<'_>) -> Result<()> {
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
        let automaton = self.rules.automaton;
        let details = &automaton.nodes[node as usize];
        let counted_at = if details.counts_descendants { self.depth() } else { NONE };
        let run = Run { node, scope, counted_at };
        if details.looks_inside && subject.can_have_children() {
            // In a trie a node has one way in, unless it loops or its parent runs once per origin.
            let (may_repeat, own) =
                (details.loops || automaton.counts_descendants, self.level().runs as usize);
            if may_repeat && self.state.runs[own..].contains(&run) {
                return Ok(());
            }
            self.state.runs.push(run);
        }
        self.act(run, subject)
    }

    /// Does all that follows from `run` being active at `subject`.
    #[inline(always)]
    pub(super) fn act(&mut self, run: Run, subject: &Subject<'_>) -> Result<()> {
        let node = &self.rules.automaton.nodes[run.node as usize];
        if node.finds_record && subject.tag().is_some() {
            self.state.records.propose(run.scope);
        }
        if node.finds_message {
            self.open_message(run, subject)?;
        }
        if let Some(tag) =
            subject.tag().filter(|tag| !node.attributes.is_empty() && tag.has_attributes())
        {
            self.visit_attributes(tag, &node.attributes, run)?;
        }
        if node.accepts.is_empty() && node.selves.is_empty() && node.descents.is_empty() {
            return Ok(());
        }
        self.act_fully(run, subject)
    }

    #[inline(never)]
    fn act_fully(&mut self, run: Run, subject: &Subject<'_>) -> Result<()> {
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

    #[inline(always)]
    pub(super) fn close_level(&mut self, tag: Option<&EndTag<'_>>) -> Result<()> {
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
            if levels == 0 || record_depth.is_none_or(|records| records == depth as usize + levels)
            {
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
            let Some(Move { edge, slot, .. }) = automaton.next(row, symbol) else {
                return Ok(Interest::Nothing);
            };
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
                    let node = Found::Bytes { order: tag.order, bytes };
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
        if self.state.bodiless.is_some() {
            self.miss_body(tag)?;
        }
        self.close_level(Some(tag))
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        self.state.levels.last().is_some_and(|level| level.wants_text)
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8], order: u64) -> Result<()> {
        self.add_text(text, order)
    }

    fn doctype(&mut self, dtd: &Arc<Dtd>) {
        if self.rules.keeps_bodies && dtd.changes_meaning() {
            self.log.items.push(Item::Doctype);
            self.log.dtds.push(Arc::clone(dtd));
            self.state.dtd = self.rules.automaton.tree_tests.is_some().then(|| Arc::clone(dtd));
        }
    }

    fn next_document(&mut self, offset: u64) -> Result<()> {
        self.close_document(offset)?;
        self.open_document()
    }

    fn aside(&mut self, _: Aside, _: &[u8], _: bool) -> Result<()> {
        self.end_text()
    }
}
