//! From which children have followed which, to a content model that all of them fit.
//!
//! Children that can each come before the other form a group that repeats. Between groups the
//! order is the same everywhere, so they make a sequence.

use hashbrown::HashMap;

use super::shapes::{ShapeId, Shapes, SlotId};

pub(super) struct Run {
    pub slots: Vec<SlotId>,
    pub is_required: bool,
    /// Whether its several children always come round in turn, as keys and values do.
    pub is_cycle: bool,
}

pub(super) fn runs(shapes: &Shapes, shape: ShapeId) -> Vec<Run> {
    let all = &shapes.shapes[shape].slots;
    let mut search =
        Search { shapes, marks: HashMap::new(), stack: Vec::new(), groups: Vec::new() };
    search.visit(all[0]);
    // The start is found last.
    let groups: Vec<_> = search.groups.into_iter().rev().collect();
    let members = groups.iter().enumerate().flat_map(|(at, it)| it.iter().map(move |&id| (id, at)));
    let group_of: HashMap<_, _> = members.collect();
    let (mut entries, mut total) = (HashMap::<SlotId, u64>::new(), 0);
    for &from in all {
        total += shapes.slots[from].ends;
        for &(to, count) in &shapes.slots[from].next {
            if group_of[&from] != group_of[&to] {
                *entries.entry(to).or_default() += count;
            }
        }
    }
    let run = |mut slots: Vec<SlotId>| {
        slots.sort_unstable();
        let is_required = slots.iter().filter_map(|slot| entries.get(slot)).sum::<u64>() == total;
        match cycle(shapes, &slots, |slot| entries.contains_key(&slot)) {
            Some(slots) => Run { slots, is_required, is_cycle: true },
            None => Run { slots, is_required, is_cycle: false },
        }
    };
    groups.into_iter().skip(1).map(run).collect()
}

/// `group` in turn, if it is only entered at one slot, goes round, and is left before that one.
fn cycle(
    shapes: &Shapes,
    group: &[SlotId],
    is_entry: impl Fn(SlotId) -> bool,
) -> Option<Vec<SlotId>> {
    let mut turn: Vec<_> = group.iter().copied().filter(|&slot| is_entry(slot)).collect();
    if turn.len() != 1 || group.len() == 1 {
        return None;
    }
    while turn.len() < group.len() {
        let slot = &shapes.slots[*turn.last()?];
        let (&[(next, _)], 0) = (&slot.next[..], slot.ends) else { return None };
        turn.push(next);
    }
    let mut next = shapes.slots[*turn.last()?].next.iter();
    next.all(|(next, _)| *next == turn[0] || group.binary_search(next).is_err()).then_some(turn)
}

/// Tarjan's search for strongly connected components. A shape has few enough slots to recurse.
struct Search<'a> {
    shapes: &'a Shapes,
    /// A slot's place on the stack, or once it is in a group, `usize::MAX`.
    marks: HashMap<SlotId, usize>,
    stack: Vec<SlotId>,
    groups: Vec<Vec<SlotId>>,
}

impl Search<'_> {
    /// Returns the lowest place on the stack that `slot` leads to.
    fn visit(&mut self, slot: SlotId) -> usize {
        if let Some(&mark) = self.marks.get(&slot) {
            return mark;
        }
        let (own, mut lowest) = (self.stack.len(), usize::MAX);
        self.marks.insert(slot, own);
        self.stack.push(slot);
        // Of two that never meet, the one that was seen first then comes first.
        for &(next, _) in self.shapes.slots[slot].next.iter().rev() {
            lowest = lowest.min(self.visit(next));
        }
        if lowest >= own {
            let group = self.stack.split_off(own);
            self.marks.extend(group.iter().map(|&member| (member, usize::MAX)));
            self.groups.push(group);
        }
        lowest
    }
}
