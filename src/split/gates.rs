//! Scopes, which own slots, and the predicates that decide whether a gate's findings count.

use super::log::{Cell, Item};
use super::names::Subject;
use super::slots::Slot;
use super::splitter::Splitter;
use super::state::Run;
use super::{Element, Rules};
use crate::error::{Error, ErrorKind, Result};
use crate::input::{View, Window};
use crate::scan::{EndTag, Markup, offset_of};
use crate::xpath::Scalar;
use crate::xpath::forward::{
    EdgeId, Found, Gate, Inputs, NONE, Query, SlotKind, TreePaths, Variable,
};

/// An open scope, or the header slots at some depth, which the sequencer keeps.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ScopeId(u32);

impl ScopeId {
    const HEADER: u32 = 1 << 31;

    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn header(depth: u32) -> Self {
        Self(Self::HEADER | depth)
    }

    /// Its place in the stack of scopes, unless it is a header's.
    #[inline(always)]
    pub fn index(self) -> Option<usize> {
        (self.0 < Self::HEADER).then_some(self.0 as usize)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scope {
    pub first_slot: u32,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Record,
    /// A late gate, entered from `from`.
    Gate {
        edge: EdgeId,
        from: Run,
        /// What its predicates said when a record inside needed an answer before its end.
        assumed: Option<bool>,
    },
    /// An early gate, for as long as its start tag is looked at.
    Glance,
}

/// How many nodes have been candidates for a positional predicate.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Counter {
    pub depth: u32,
    id: u32,
    scope: ScopeId,
    count: u64,
}

struct GateInputs<'a> {
    slots: &'a [Slot],
    kinds: &'a [SlotKind],
    view: View<'a>,
    position: u64,
}

impl<'a> Inputs<'a> for GateInputs<'a> {
    fn found(&self, query: Query) -> Found<'a> {
        self.slots[query.slot as usize].found(self.kinds[query.slot as usize], self.view)
    }

    fn position(&self) -> u64 {
        self.position
    }

    fn variable(&self, _: Variable) -> Scalar<'a> {
        unreachable!("the compiler refuses variables in predicates")
    }
}

impl<'a> Splitter<'a> {
    /// A slot of an open scope. Header slots are not here to be looked at.
    #[inline(always)]
    pub(super) fn slot(&mut self, scope: ScopeId, slot: u32) -> Option<&mut Slot> {
        Some(self.state.slots.get_mut(self.state.scopes[scope.index()?].first_slot + slot))
    }

    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        scope: ScopeId,
        slot: u32,
        kind: SlotKind,
        node: Found<'_>,
    ) -> Result<()> {
        let (view, limits) = (self.view, self.rules.limits);
        match self.slot(scope, slot) {
            Some(slot) => slot.add(kind, node, view, limits).map(drop),
            None => {
                self.log.items.push(Item::Header { depth: scope.0 - ScopeId::HEADER, slot });
                self.log.cells.push(Cell::new(node, view, &mut self.log.store));
                Ok(())
            }
        }
    }

    /// Takes an edge that has predicates.
    pub(super) fn enter_gates(
        &mut self,
        id: EdgeId,
        mut from: Run,
        subject: &Subject<'_>,
    ) -> Result<()> {
        let edge = &self.rules.automaton.edges[id as usize];
        if from.counted_at == NONE {
            from.counted_at = self.depth().saturating_sub(1 + edge.spans);
        }
        if let Some(gate) = &edge.early {
            let scope = self.push_scope(gate.layout, Purpose::Glance);
            self.activate(gate.root, scope, subject)?;
            let index = self.state.scopes.len() - 1;
            let holds = self.holds(gate, index, from, true);
            self.pop_scopes(index);
            if !holds {
                return Ok(());
            }
        }
        let mut scope = from.scope;
        if let Some(gate) = &edge.late {
            scope = self.push_scope(gate.layout, Purpose::Gate { edge: id, from, assumed: None });
            self.activate(gate.root, scope, subject)?;
        }
        self.activate(edge.target, scope, subject)
    }

    /// Evaluates a gate's predicates on what its scope has so far. Only a `is_final` answer
    /// counts towards the positions of later nodes.
    fn holds(&mut self, gate: &'a Gate, scope: usize, from: Run, is_final: bool) -> bool {
        let state = &mut *self.state;
        let slots = &state.slots.live()[state.scopes[scope].first_slot as usize..];
        let kinds = &self.rules.automaton.layouts[gate.layout as usize];
        self.scratch.arena.reset();
        gate.predicates.iter().all(|predicate| {
            let position = predicate.counter.map_or(1, |id| {
                let fresh = Counter { depth: from.counted_at, id, scope: from.scope, count: 0 };
                let known = state
                    .counters
                    .iter()
                    .rposition(|counter| Counter { count: 0, ..*counter } == fresh);
                let index = known.unwrap_or_else(|| {
                    state.counters.push(fresh);
                    state.counters.len() - 1
                });
                let position = state.counters[index].count + 1;
                state.counters[index].count += u64::from(is_final);
                position
            });
            predicate
                .formula
                .evaluate(
                    &GateInputs { slots, kinds, view: self.view, position },
                    &self.scratch.arena,
                )
                .boolean()
        })
    }

    fn late_gate(&self, edge: EdgeId) -> &'a Gate {
        self.rules.automaton.edges[edge as usize]
            .late
            .as_ref()
            .expect("only a late gate has a scope")
    }

    /// Whether all the gates from `scope` outwards hold so far. They must go on saying the same.
    pub(super) fn assume(&mut self, mut scope: ScopeId, offset: u64) -> Result<bool> {
        let mut chain = Vec::new();
        while let Some(index) = scope.index()
            && let Purpose::Gate { edge, from, .. } = self.state.scopes[index].purpose
        {
            if !self.holds(self.late_gate(edge), index, from, false) {
                return self.commit_to(index, false, offset).map(|()| false);
            }
            if from.scope.index().is_none() {
                self.commit_to(index, true, offset)?;
            } else {
                chain.push(index);
            }
            scope = from.scope;
        }
        chain.into_iter().try_for_each(|index| self.commit_to(index, true, offset)).map(|()| true)
    }

    fn commit_to(&mut self, scope: usize, verdict: bool, offset: u64) -> Result<()> {
        if let Purpose::Gate { assumed, .. } = &mut self.state.scopes[scope].purpose
            && assumed.replace(verdict) == Some(!verdict)
        {
            let message =
                "a predicate of the records path is decided only after records that depend on it";
            let help = "it can test what precedes the records; to test each record, take a field and use --where";
            return Err(Error::new(ErrorKind::Mismatch, message).at(offset).with_help(help));
        }
        Ok(())
    }

    /// Ends the scopes from the `first` on: the fields' gates, then a record that needs what
    /// they found, then the gates of the records path that the record asks.
    pub(super) fn close_scopes(&mut self, first: usize, tag: Option<&EndTag<'_>>) -> Result<()> {
        let offset = tag.map_or(0, |tag| tag.offset);
        let has_gates =
            self.state.scopes[first..].iter().any(|scope| scope.purpose != Purpose::Record);
        if has_gates {
            self.close_gates(first, false, offset)?;
            if let (Some(tests), Some(tag)) = (&self.rules.automaton.tree_tests, tag) {
                self.try_tree_tests(tests, first, tag)?;
            }
        }
        if let Some(tag) = tag {
            self.close_record(tag)?;
        }
        if has_gates {
            self.close_gates(first, true, offset)?;
        }
        self.pop_scopes(first);
        Ok(())
    }

    /// Fills the slots of the predicates that need a tree of the element that `tag` ends.
    #[inline(never)]
    fn try_tree_tests(&mut self, tests: &TreePaths, first: usize, tag: &EndTag<'_>) -> Result<()> {
        let Some((order, start)) = self.state.records.candidate_at(self.depth()) else {
            return Ok(());
        };
        let inherited = self.inherited_declarations(tag);
        let (Rules { automaton, limits, past, temp_dir, .. }, view) = (self.rules, self.view);
        let (span, offset) = (start..tag.end, offset_of(order));
        if past.is_none() && start == offset && view.get(span.clone()).is_none() {
            // This is a guess from inside the element, which is never accepted.
            return Ok(());
        }
        let window = Window { view, past: past.unwrap_or(&self.scratch.no_past), name: "" };
        let markup = Markup { window, dtd: self.state.dtd.as_ref() };
        let inherited = match inherited.found(view, &self.log.store) {
            Found::Bytes { bytes, .. } => bytes,
            _ => &[],
        };
        let element = Element { markup, span, offset, inherited, limits, temp_dir };
        let inputs = GateInputs { slots: &[], kinds: &[], view, position: 1 };
        self.scratch.arena.reset();
        let mut answers: &[_] = &[];
        for scope in &self.state.scopes[first..] {
            let Purpose::Gate { edge, .. } = scope.purpose else { continue };
            let layout =
                automaton.edges[edge as usize].late.as_ref().map_or(NONE, |gate| gate.layout);
            for &(_, slot, test) in automaton.tree_slots.iter().filter(|own| own.0 == layout) {
                if answers.is_empty() {
                    answers =
                        self.scratch.tree.answers(tests, &element, &inputs, &self.scratch.arena)?;
                }
                if !answers[test].is_empty() {
                    let slot = self.state.slots.get_mut(scope.first_slot + slot);
                    slot.add(SlotKind::First, Found::Nil { order }, view, limits)?;
                }
            }
        }
        Ok(())
    }

    fn close_gates(&mut self, first: usize, of_records_path: bool, offset: u64) -> Result<()> {
        let automaton = self.rules.automaton;
        for index in (first..self.state.scopes.len()).rev() {
            let Scope { first_slot, purpose: Purpose::Gate { edge, from, .. } } =
                self.state.scopes[index]
            else {
                continue;
            };
            if automaton.nodes[from.node as usize].seeks_records != of_records_path {
                continue;
            }
            let gate = self.late_gate(edge);
            let holds = self.holds(gate, index, from, true);
            self.commit_to(index, holds, offset)?;
            for &(inner, outer) in gate.forwards.iter().filter(|_| holds) {
                let kind = automaton.layouts[gate.layout as usize][inner as usize];
                let slot =
                    std::mem::replace(self.state.slots.get_mut(first_slot + inner), Slot::EMPTY);
                slot.nodes(kind, self.view)
                    .try_for_each(|node| self.deliver(from.scope, outer, kind, node))?;
                *self.state.slots.get_mut(first_slot + inner) = slot;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn pop_scopes(&mut self, first: usize) {
        self.state.slots.truncate(self.state.scopes[first].first_slot);
        self.state.scopes.truncate(first);
        // The next scope in this place must not inherit positions.
        self.state
            .counters
            .retain(|counter| counter.scope.index().is_none_or(|scope| scope < first));
    }
}
