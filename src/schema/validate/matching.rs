//! Takes a child through its parent's automaton, and says what was expected if it does not fit.
//!
//! With counters, a model can be in several *ways* at once, even if each element has only one
//! declaration: after `aa`, `(a{1,2}){2}` may be in its first round or its second. A way is a
//! position and its counts. One that can do nothing more than another is dropped, so they stay few.

use super::automaton::{Automaton, Bounds, Edge, Leaf, START, key_of};
use super::notes::Note;
use super::wording::{describe, in_namespace, listed};
use super::{Frame, Validator, checked_text};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::scan::StartTag;
use crate::schema::model::{ElementId, Processing, UriId, Wildcard};

/// In place of a position: the frame's part of `State::ways` says where it is.
const SEVERAL: u32 = u32::MAX;
const MOST_WAYS: usize = 1024;

/// What a child has matched.
#[derive(Clone, Copy)]
pub(super) enum Match {
    Declared(ElementId),
    Wildcard(Processing),
}

impl Automaton {
    fn stride(&self) -> usize {
        1 + self.depth
    }

    /// Whether the counters of `way` from the `kept`th on have had enough.
    fn may_leave(&self, way: &[u32], kept: usize) -> bool {
        let bounds = &self.positions[way[0] as usize].counters;
        bounds.iter().zip(&way[1..]).skip(kept).all(|(bounds, count)| *count >= bounds.min)
    }

    fn allows(&self, way: &[u32], edge: Edge) -> bool {
        let (kept, bounds) = (usize::from(edge.kept), &self.positions[way[0] as usize].counters);
        self.may_leave(way, kept) && !(edge.repeats && way[kept] >= bounds[kept - 1].max)
    }

    /// Adds the way that `edge` leads to, unless another is as good.
    fn step(&self, way: &[u32], edge: Edge, ways: &mut Vec<u32>) {
        let (kept, stride, start) = (usize::from(edge.kept), self.stride(), ways.len());
        let bounds = &self.positions[edge.target as usize].counters;
        ways.push(edge.target);
        ways.extend((0..self.depth).map(|at| match bounds.get(at) {
            // With no maximum, counts past the minimum are all alike.
            Some(Bounds { min, max: u32::MAX }) if edge.repeats && at + 1 == kept => {
                (way[kept] + 1).min(*min)
            }
            Some(_) if at < kept => way[1 + at] + u32::from(edge.repeats && at + 1 == kept),
            Some(_) => 1,
            None => 0,
        }));
        let covers = |a: &[u32], b: &[u32]| {
            let is_as_good = |(bounds, (a, b)): (&Bounds, (&u32, &u32))| {
                a == b || *a >= bounds.min && a < b || bounds.max == u32::MAX && a > b
            };
            a[0] == b[0] && bounds.iter().zip(a[1..].iter().zip(&b[1..])).all(is_as_good)
        };
        let (others, new) = ways.split_at(start);
        if others.chunks(stride).any(|other| covers(other, new)) {
            return ways.truncate(start);
        }
        for at in (0..start).step_by(stride).rev() {
            if covers(&ways[ways.len() - stride..], &ways[at..at + stride]) {
                ways.drain(at..at + stride);
            }
        }
    }

    fn wildcard(&self, position: u32) -> Option<&Wildcard> {
        if let Some(Leaf::Any(wildcard)) = &self.positions[position as usize].leaf {
            Some(wildcard)
        } else {
            None
        }
    }
}

impl<'a> Validator<'a> {
    /// Moves the innermost open element on past a child. `None` is a child that is to be skipped.
    #[inline(always)]
    pub(super) fn take_child(
        &mut self,
        frame: Frame,
        tag: &StartTag<'_>,
        uri: Option<UriId>,
    ) -> Result<Option<Match>> {
        let (automaton, model, name) =
            (self.automaton(frame.of_type), self.rules.model, tag.name());
        let key = key_of(name.local(), name.leading_word());
        if frame.position != SEVERAL
            && let Some(only) = automaton
                .moves(frame.position, model)
                .for_name(key, uri, name.local(), model)
                .next()
            && only.is_plain
        {
            self.frame().position = only.edge.target;
            return Ok(Some(Match::Declared(only.element)));
        }
        self.take_any_child(automaton, tag, uri, key)
    }

    #[inline(always)]
    pub(super) fn frame(&mut self) -> &mut Frame {
        self.state.frames.last_mut().expect("an element is open")
    }

    /// Writes the innermost element's position out as a way, and returns where its ways start.
    /// For `xs:all` they are the positions that have occurred.
    fn spell_out(&mut self, automaton: &Automaton) -> usize {
        let position = std::mem::replace(&mut self.frame().position, SEVERAL);
        if position != SEVERAL && automaton.all.is_none() {
            self.state
                .ways
                .extend(std::iter::once(position).chain(std::iter::repeat_n(0, automaton.depth)));
        }
        self.frame().ways as usize
    }

    /// Makes `next_ways` the innermost element's.
    fn settle(&mut self, automaton: &Automaton, start: usize) {
        self.state.ways.truncate(start);
        match self.scratch.next_ways[..] {
            [only, ..]
                if self.scratch.next_ways.len() == automaton.stride()
                    && automaton.positions[only as usize].counters.is_empty() =>
            {
                self.frame().position = only;
            }
            _ => self.state.ways.extend(&self.scratch.next_ways),
        }
    }

    #[inline(never)]
    fn take_any_child(
        &mut self,
        automaton: &'a Automaton,
        tag: &StartTag<'_>,
        uri: Option<UriId>,
        key: u64,
    ) -> Result<Option<Match>> {
        let (start, model, local) =
            (self.spell_out(automaton), self.rules.model, tag.name().local());
        if automaton.all.is_some() {
            let found = automaton.moves(START, model).for_name(key, uri, local, model).next();
            match found.map(|own| {
                (own.edge.target, self.state.ways[start..].binary_search(&own.edge.target))
            }) {
                Some((target, Err(place))) => self.state.ways.insert(start + place, target),
                _ => self.unexpected(automaton, tag, uri),
            }
            return Ok(found.map(|own| Match::Declared(own.element)));
        }
        let (mut matched, next) = (None, &mut self.scratch.next_ways);
        next.clear();
        for way in self.state.ways[start..].chunks(automaton.stride()) {
            let moves = automaton.moves(way[0], model);
            let named = moves
                .for_name(key, uri, local, model)
                .map(|own| (own.edge, Match::Declared(own.element)));
            let wild = moves.wildcards.iter().filter_map(|edge| {
                let wildcard =
                    automaton.wildcard(edge.target).filter(|wildcard| wildcard.takes(uri))?;
                Some((*edge, Match::Wildcard(wildcard.processing)))
            });
            for (edge, how) in named.chain(wild).filter(|(edge, _)| automaton.allows(way, *edge)) {
                automaton.step(way, edge, next);
                matched.get_or_insert((how, edge.target, way[0]));
            }
        }
        if next.len() > MOST_WAYS * automaton.stride() {
            let message = format!(
                "the schema can count these elements in more ways than the limit of {MOST_WAYS}"
            );
            return Err(Error::new(ErrorKind::Limit, message).at(tag.offset()));
        }
        let Some((how, target, source)) = matched else {
            self.unexpected(automaton, tag, uri);
            return Ok(self.recover(automaton, start, tag, uri));
        };
        self.settle(automaton, start);
        self.tally(automaton, target, source != target, tag);
        Ok(Some(how))
    }

    fn tally(&mut self, automaton: &Automaton, position: u32, is_first: bool, tag: &StartTag<'_>) {
        let Some(most) = automaton.positions[position as usize].tally else { return };
        let (model, state) = (self.rules.model, &*self.state);
        let names = super::identity::open_names(model, &state.frames, &state.undeclared)
            .map(|(_, local)| local);
        let text = self.notes.keep(names, &["/", checked_text(tag.name().local())]);
        self.notes.items.push(Note::Occurrence {
            depth: state.frames.len() as u32,
            is_first,
            most,
            offset: tag.offset(),
            text,
        });
    }

    /// After a child that does not fit: goes on from where the model has its name further on, as
    /// if what lies between were missing, and otherwise as if the child were not there.
    fn recover(
        &mut self,
        automaton: &Automaton,
        start: usize,
        tag: &StartTag<'_>,
        uri: Option<UriId>,
    ) -> Option<Match> {
        let (model, here) = (self.rules.model, self.state.ways[start]);
        let is_named = |element: &&ElementId| {
            let name = &model.elements[**element as usize].name;
            Some(name.uri) == uri && name.local.as_bytes() == tag.name().local()
        };
        let declared = |position: u32| {
            let Some(Leaf::Element(head)) = &automaton.positions[position as usize].leaf else {
                return None;
            };
            std::iter::once(head)
                .chain(&model.elements[*head as usize].substitutes)
                .find(is_named)
                .map(|own| (position, *own))
        };
        let found = (here + 1..automaton.positions.len() as u32).chain(1..=here).find_map(declared);
        self.scratch.next_ways.clear();
        match found {
            Some((target, _)) if target > here => {
                self.leap = Some((here, target));
                let counts = automaton.positions[target as usize]
                    .counters
                    .iter()
                    .map(|bounds| bounds.min.max(1));
                self.scratch.next_ways.extend(
                    [target]
                        .into_iter()
                        .chain(counts)
                        .chain(std::iter::repeat(0))
                        .take(automaton.stride()),
                );
                self.tally(automaton, target, true, tag);
            }
            _ => self.scratch.next_ways.extend(&self.state.ways[start..]),
        }
        self.settle(automaton, start);
        found.map(|(_, element)| Match::Declared(element))
    }

    /// Notes a fault if the innermost element's children may not end here.
    #[inline(always)]
    pub(super) fn end_children(&mut self, frame: Frame, offset: u64) {
        let automaton = self.automaton(frame.of_type);
        if frame.position == SEVERAL || !automaton.moves(frame.position, self.rules.model).may_end {
            self.end_any_children(automaton, offset);
        }
    }

    #[inline(never)]
    fn end_any_children(&mut self, automaton: &Automaton, offset: u64) {
        let start = self.spell_out(automaton);
        if !self.may_end(automaton, start) {
            let (found, expected) =
                (format!("the end of `{}`", self.own_name()), self.expected(automaton, start));
            self.fault(
                offset,
                None,
                found,
                listed(expected.into_iter().map(|leaf| describe(self.rules.model, leaf, None))),
            );
        }
    }

    fn may_end(&self, automaton: &Automaton, start: usize) -> bool {
        let (ways, may_end) = (&self.state.ways[start..], |position| {
            automaton.moves(position, self.rules.model).may_end
        });
        match &automaton.all {
            Some(_) if ways.is_empty() => may_end(START),
            Some(required) => required.iter().all(|position| ways.binary_search(position).is_ok()),
            None => ways
                .chunks(automaton.stride())
                .any(|way| may_end(way[0]) && automaton.may_leave(way, 0)),
        }
    }

    /// What may come next, in the order of the model.
    fn expected<'m>(&self, automaton: &'m Automaton, start: usize) -> Vec<&'m Leaf> {
        let ways = &self.state.ways[start..];
        let mut positions: Vec<u32> = match automaton.all {
            Some(_) => (1..automaton.positions.len() as u32)
                .filter(|position| ways.binary_search(position).is_err())
                .collect(),
            None => ways
                .chunks(automaton.stride())
                .flat_map(|way| {
                    automaton
                        .moves(way[0], self.rules.model)
                        .edges
                        .iter()
                        .filter(|edge| automaton.allows(way, **edge))
                })
                .map(|edge| edge.target)
                .collect(),
        };
        positions.sort_unstable();
        positions.dedup();
        positions
            .into_iter()
            .filter_map(|position| automaton.positions[position as usize].leaf.as_ref())
            .collect()
    }

    #[cold]
    fn unexpected(&mut self, automaton: &Automaton, tag: &StartTag<'_>, uri: Option<UriId>) {
        if !self.notes.wants_fault_at(tag.offset()) {
            return;
        }
        let (model, start, local) =
            (self.rules.model, self.frame().ways as usize, checked_text(tag.name().local()));
        let expected = self.expected(automaton, start);
        // Namespaces are spelt out only where they are the trouble.
        let is_namesake = |leaf: &&Leaf| match leaf {
            Leaf::Element(element) => {
                matches!(&model.elements[*element as usize].name, name if *name.local == *local && Some(name.uri) != uri)
            }
            Leaf::Any(_) => true,
        };
        let mut found = format!("the element `{}`", shown(local.as_bytes()));
        if expected.iter().any(is_namesake) {
            found += &in_namespace(checked_text(tag.namespaces.uri(tag.name().binding)));
        }
        let end =
            self.may_end(automaton, start).then(|| format!("the end of `{}`", self.own_name()));
        let expected =
            listed(expected.into_iter().map(|leaf| describe(model, leaf, Some(local))).chain(end));
        self.fault(tag.offset(), Some(local), found, expected);
    }
}
