//! Reads notes in order, and finds the faults that depend on what came before or comes after.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::notes::{Fault, Keyed, Note, Notes};
use crate::error::{Place, Result, printable};
use crate::input::{Position, Positions, Window};
use crate::schema::model::{ConstraintId, ConstraintKind, Model};
use crate::spill::{Budget, HashSet, Paged, catching};

pub(crate) struct Auditor {
    budget: Arc<Budget>,
    /// By depth: how often the latest counted child has occurred.
    counts: Vec<u32>,
    ids: Table,
    /// For each open document inside the root: the IDs around it, and its [`Fault::only_for`].
    documents: Vec<(Table, Option<u64>)>,
    /// Those of the open elements, outermost first, and some that keep their memory.
    tables: Vec<Table>,
    spare: Vec<Table>,
    /// Where each open scope's tables start.
    scopes: Vec<usize>,
    positions: Positions,
}

/// One constraint of one element, or a document's IDs.
struct Table {
    constraint: ConstraintId,
    depth: u32,
    /// For a reference: the keys that descendants have, and those that two of them have.
    values: HashSet,
    repeated: HashSet,
    /// The references that had no match when they were met.
    open: Paged<Reference>,
    text: Paged<u8>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Reference {
    hash: [u64; 2],
    offset: u64,
    /// A stream cannot be read again to count lines.
    line: u64,
    column: u64,
    text: [u64; 2],
}

impl Table {
    fn new(budget: &Arc<Budget>) -> Self {
        let (values, repeated) = (HashSet::new(budget), HashSet::new(budget));
        Self {
            constraint: 0,
            depth: 0,
            values,
            repeated,
            open: Paged::new(budget),
            text: Paged::new(budget),
        }
    }

    fn clear(&mut self) {
        self.values.clear();
        self.repeated.clear();
        self.open.clear();
        self.text.clear();
    }

    fn remember(&mut self, keyed: &Keyed, text: &str, position: Position) -> Result<()> {
        let (start, Position { line, column, .. }) = (self.text.len() as u64, position);
        self.text.extend(text.as_bytes())?;
        let (hash, text) = (bytemuck::cast(keyed.hash), [start, self.text.len() as u64]);
        self.open.push(Reference { hash, offset: keyed.offset, line, column, text })
    }

    /// A fault for each reference that still has no match.
    fn unmatched(
        &self,
        has: impl Fn(u128) -> bool,
        expected: &str,
        noticed_at: u64,
        input: &str,
    ) -> impl Iterator<Item = Fault> {
        let open = (0..self.open.len()).map(|at| self.open.get(at));
        open.filter(move |own| !has(bytemuck::cast(own.hash))).map(
            move |Reference { offset, line, column, text: [start, end], .. }| {
                let mut text = vec![0; (end - start) as usize];
                self.text.read(start as usize, &mut text);
                let place = Some(Place {
                    name: input.into(),
                    line,
                    column,
                    before: String::new(),
                    after: String::new(),
                });
                Fault {
                    noticed_at,
                    place,
                    ..fault(offset, &String::from_utf8_lossy(&text), "", expected.into())
                }
            },
        )
    }
}

/// `text` is a path, a space and a value.
fn fault(offset: u64, text: &str, after: &str, expected: String) -> Fault {
    let (path, value) = text.split_once(' ').unwrap_or((text, ""));
    Fault::new(offset, path.into(), printable(value) + after, expected)
}

impl Auditor {
    pub fn new(budget: Arc<Budget>) -> Self {
        let (counts, documents, tables, spare, scopes, positions) = Default::default();
        Self {
            ids: Table::new(&budget),
            budget,
            counts,
            documents,
            tables,
            spare,
            scopes,
            positions,
        }
    }

    /// Prepares for another input, keeping the memory.
    pub fn reset(&mut self) {
        self.ids.clear();
        self.documents.clear();
        self.close_from(0);
        self.scopes.clear();
        self.positions = Positions::default();
    }

    fn only_for(&self) -> Option<u64> {
        self.documents.last().and_then(|(_, only_for)| *only_for)
    }

    fn close_from(&mut self, first: usize) {
        self.tables[first..].iter_mut().for_each(Table::clear);
        self.spare.extend(self.tables.drain(first..));
    }

    /// Adds the faults to `out` as they come to light, until it has `most`.
    pub fn read(
        &mut self,
        model: &Model,
        notes: &mut Notes,
        window: Window<'_>,
        most: usize,
        out: &mut Vec<Fault>,
    ) -> Result<()> {
        let Notes { items, text, wants_first_only, .. } = notes;
        catching(|| {
            for note in items.drain(..) {
                if out.len() >= most {
                    break;
                }
                let (before, only_for) = (out.len(), self.only_for());
                let most = if *wants_first_only { before + 1 } else { most };
                self.take(model, note, text, window, most, out)?;
                out[before..].iter_mut().for_each(|own| own.only_for = own.only_for.or(only_for));
            }
            Ok(())
        })
    }

    fn take(
        &mut self,
        model: &Model,
        note: Note,
        text: &str,
        window: Window<'_>,
        most: usize,
        out: &mut Vec<Fault>,
    ) -> Result<()> {
        match note {
            Note::Fault(fault) => out.push(*fault),
            Note::Occurrence { depth, is_first, most, offset, text: path } => {
                self.counts.resize(depth as usize + 1, 0);
                let count = &mut self.counts[depth as usize];
                *count = if is_first { 1 } else { count.saturating_add(1) };
                if *count > most {
                    out.push(Fault::new(
                        offset,
                        text[path].into(),
                        format!("occurrence {count} of this element"),
                        format!("at most {most}"),
                    ));
                }
            }
            Note::Id(id) if self.ids.values.insert(id.hash)? => {}
            Note::Id(id) => out.push(fault(
                id.offset,
                &text[id.text],
                " again",
                "an ID that no other element has".into(),
            )),
            Note::IdReference(id) if self.ids.values.contains(id.hash) => {}
            Note::IdReference(id) => {
                self.ids.remember(
                    &id,
                    &text[id.text.clone()],
                    window.position_of(id.offset, self.positions.before(id.offset))?,
                )?;
            }
            Note::Open { element, depth } => {
                self.scopes.push(self.tables.len());
                for &constraint in &model.elements[element as usize].constraints {
                    self.tables.push(Table {
                        constraint,
                        depth,
                        ..self.spare.pop().unwrap_or_else(|| Table::new(&self.budget))
                    });
                }
            }
            Note::Tuple { constraint, depth, keyed } => {
                out.extend(self.tuple(
                    model,
                    (constraint, depth),
                    &keyed,
                    &text[keyed.text.clone()],
                    window,
                )?);
            }
            Note::Close { offset } => {
                let first = self.scopes.pop().expect("a scope is open");
                for table in self.tables[first..].iter().filter(|table| !table.open.is_empty()) {
                    let ConstraintKind::Reference(key) =
                        model.constraints[table.constraint as usize].kind
                    else {
                        continue;
                    };
                    let own = self.tables[first..].iter().find(|own| own.constraint == key);
                    let has = |hash| {
                        own.is_some_and(|own| own.values.contains(hash))
                            || table.values.contains(hash) && !table.repeated.contains(hash)
                    };
                    let expected = format!(
                        "a value that the key `{}` has",
                        model.constraints[key as usize].name.local
                    );
                    out.extend(
                        table.unmatched(has, &expected, offset, window.name).take(most - out.len()),
                    );
                }
                self.close_from(first);
            }
            Note::Document { only_for } => {
                let ids = self.spare.pop().unwrap_or_else(|| Table::new(&self.budget));
                let only_for = only_for.or(self.only_for());
                self.documents.push((std::mem::replace(&mut self.ids, ids), only_for));
            }
            Note::End { offset } => {
                let has = |hash| self.ids.values.contains(hash);
                out.extend(
                    self.ids
                        .unmatched(has, "an ID that some element has", offset, window.name)
                        .take(most - out.len()),
                );
                self.ids.clear();
                if let Some((outer, _)) = self.documents.pop() {
                    self.spare.push(std::mem::replace(&mut self.ids, outer));
                }
            }
        }
        Ok(())
    }

    fn tuple(
        &mut self,
        model: &Model,
        (constraint, depth): (ConstraintId, u32),
        keyed: &Keyed,
        text: &str,
        window: Window<'_>,
    ) -> Result<Option<Fault>> {
        let find = |tables: &[Table], constraint| {
            tables.iter().rposition(|own| (own.constraint, own.depth) == (constraint, depth))
        };
        let (own, declared) = (
            find(&self.tables, constraint).expect("its scope is open"),
            &model.constraints[constraint as usize],
        );
        if let ConstraintKind::Reference(key) = declared.kind {
            if find(&self.tables, key)
                .is_none_or(|key| !self.tables[key].values.contains(keyed.hash))
            {
                self.tables[own].remember(
                    keyed,
                    text,
                    window.position_of(keyed.offset, self.positions.before(keyed.offset))?,
                )?;
            }
            return Ok(None);
        }
        if !self.tables[own].values.insert(keyed.hash)? {
            let expected = format!("a value that is unique, as `{}` requires", declared.name.local);
            return Ok(Some(fault(keyed.offset, text, " again", expected)));
        }
        // A key is seen by the references of the elements around its own too.
        let refers = |outer: &&mut Table| {
            outer.depth < depth
                && model.constraints[outer.constraint as usize].kind
                    == ConstraintKind::Reference(constraint)
        };
        for outer in self.tables.iter_mut().filter(refers) {
            if !outer.values.insert(keyed.hash)? {
                outer.repeated.insert(keyed.hash)?;
            }
        }
        Ok(None)
    }
}
