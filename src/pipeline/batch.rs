//! A batch of records: their properties computed and their filters tried.

use std::path::Path;

use bumpalo::Bump;

use super::convert::Converter;
use super::properties::Property;
use super::record::Record;
use super::router::{Computation, Plan, Unmatched};
use super::validation::Pending;
use crate::error::{Error, ErrorKind, Result, shown};
use crate::filter::{Mistyped, PropertyId};
use crate::input::Window;
use crate::message::{Context, Standing};
use crate::scan::Markup;
use crate::split::{Answer, Cell, Element, Log, RecordTree, Row, Rows};
use crate::value::{Column, FieldType};
use crate::xpath::Scalar;
use crate::xpath::forward::{Formula, Found, Inputs, Origin, Query, RECORD_LAYOUT, Variable};

/// What a batch is made of. It is filled again for each stretch of input.
#[derive(Default)]
pub(super) struct Parts {
    pub log: Log,
    pub rows: Rows,
    pub pending: Pending,
    /// The computed fields, row by row.
    computed: Log,
    arena: Bump,
    converter: Converter,
    tree: RecordTree,
    /// The rows that go on, each with the end of its part of `destinations`.
    kept: Vec<(u32, u32)>,
    destinations: Vec<u32>,
    /// The rows that cannot go on, and why.
    pub failures: Vec<(usize, Error)>,
    pub filtered: u64,
    pub dropped: u64,
}

/// What the records of a batch have in common.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub plan: &'a Plan,
    pub window: Window<'a>,
    pub given: &'a Context,
    /// Where a record's tree may spill. A session has nowhere.
    pub temp_dir: Option<&'a Path>,
}

impl Parts {
    pub fn clear(&mut self) {
        self.log.clear();
        self.pending.clear();
        self.rows.rows.clear();
        self.rows.envelopes.clear();
        self.computed.clear();
        self.kept.clear();
        self.destinations.clear();
        self.failures.clear();
        (self.filtered, self.dropped) = (0, 0);
    }

    pub fn findings(&mut self) -> super::cursor::Findings<'_> {
        (&mut self.log, &mut self.pending)
    }

    /// Computes fields and tries filters, for every row or up to the first failure.
    pub fn evaluate(&mut self, source: Source<'_>, goes_on: bool) {
        for index in 0..self.rows.rows.len() {
            let routed = self.destinations.len();
            let computed = self.compute(source, index);
            let checked = self.pending.of_row(index, &self.rows.rows[index]).and(computed);
            if let Err(error) = checked.and_then(|()| self.route(source, index)) {
                self.destinations.truncate(routed);
                self.failures.push((index, error));
                if !goes_on {
                    break;
                }
            }
        }
    }

    #[inline(always)]
    fn compute(&mut self, source: Source<'_>, index: usize) -> Result<()> {
        let Source { plan, window, .. } = source;
        if plan.formulas.is_empty() {
            return Ok(());
        }
        self.arena.reset();
        let (inputs, mut outcome) =
            (RowInputs { row: &self.rows.rows[index], log: &self.log, window }, Ok(()));
        self.converter.start_row(plan);
        let mut answers: &[Answer<'_>] = &[];
        if let Some(paths) = &plan.tree_fields {
            let element = inputs.element(source, &self.rows);
            match self.tree.answers(paths, &element, &inputs, &self.arena) {
                Ok(all) => answers = all,
                Err(error) => outcome = Err(error),
            }
        }
        for computation in &plan.formulas {
            let text = |formula| Formula::field(formula, &inputs, &self.arena).map(str::as_bytes);
            let value = match computation {
                Computation::Text(formula) => text(formula),
                Computation::Typed(formula, of_type, id) => {
                    self.converter.value(text(formula), *of_type, *id)
                }
                Computation::List(list, of_type, id) => {
                    Some(self.converter.list(list.items(&inputs, &self.arena), *of_type, *id))
                }
                Computation::OnTree(number, id) => {
                    let mut items =
                        answers.get(*number).copied().unwrap_or_default().iter().copied();
                    match plan.properties.columns[*id as usize] {
                        Column { of_type, is_list: true } => {
                            Some(self.converter.list(items, of_type, *id))
                        }
                        Column { of_type: FieldType::Text, .. } => items.next().flatten(),
                        Column { of_type, .. } => {
                            self.converter.value(items.next().flatten(), of_type, *id)
                        }
                    }
                }
            };
            let found = match value {
                Some(bytes) if bytes.len() <= plan.limits.value => Found::Bytes { order: 0, bytes },
                Some(_) => {
                    outcome = Err(plan.limits.value_too_long(inputs.row.offset));
                    Found::Nothing
                }
                None => Found::Nothing,
            };
            self.computed.cells.push(Cell::new(found, window.view, &mut self.computed.store));
        }
        outcome
    }

    #[inline(always)]
    fn route(&mut self, source: Source<'_>, index: usize) -> Result<()> {
        let (plan, routed) = (source.plan, self.destinations.len());
        if let Some(promoted) = &plan.promoted {
            // Before the filters, which would find none of its properties and drop it unseen.
            self.record(source, index).values.check_type(promoted)?;
        }
        if plan.unmatched != Unmatched::Keep
            || !plan.conditions.is_empty()
            || self.converter.fault.is_some()
        {
            let values = Values {
                source,
                log: &self.log,
                computed: &self.computed,
                row: &self.rows.rows[index],
                index,
            };
            let get = |property| values.get(property);
            for &condition in &plan.conditions {
                if !plan.filters.holds(condition, &get).map_err(|fault| values.mistyped(fault))? {
                    self.filtered += 1;
                    return Ok(());
                }
            }
            // Only now, so that a filter can leave out the records whose values are of no use.
            if let Some(fault) = &self.converter.fault {
                return Err(fault.error(&values));
            }
            plan.subscriptions
                .matches(
                    &plan.filters,
                    &|property| values.promoted(property),
                    &mut self.destinations,
                )
                .map_err(|fault| values.mistyped(fault))?;
            match plan.unmatched {
                _ if self.destinations.len() > routed => {}
                Unmatched::Keep => {}
                Unmatched::SendTo(destination) => self.destinations.push(destination),
                Unmatched::Fail => return Err(values.unmatched()),
                Unmatched::Drop => {
                    self.dropped += 1;
                    return Ok(());
                }
            }
        }
        self.kept.push((index as u32, self.destinations.len() as u32));
        Ok(())
    }

    /// The records that go on, in order.
    #[inline]
    pub fn records<'a>(&'a self, source: Source<'a>) -> impl Iterator<Item = Record<'a>> {
        let mut start = 0;
        self.kept.iter().map(move |&(index, end)| {
            let destinations =
                &self.destinations[std::mem::replace(&mut start, end as usize)..end as usize];
            Record { destinations, ..self.record(source, index as usize) }
        })
    }

    /// Any row as a record, without its destinations.
    #[inline(always)]
    pub fn record<'a>(&'a self, source: Source<'a>, index: usize) -> Record<'a> {
        let values = Values {
            source,
            log: &self.log,
            computed: &self.computed,
            row: &self.rows.rows[index],
            index,
        };
        Record { values, rows: &self.rows, destinations: &[] }
    }
}

#[derive(Clone, Copy)]
struct RowInputs<'a> {
    row: &'a Row,
    log: &'a Log,
    window: Window<'a>,
}

impl<'a> RowInputs<'a> {
    fn element(&self, source: Source<'a>, rows: &'a Rows) -> Element<'a> {
        let (Self { row, log, window }, Source { plan, temp_dir, .. }) = (*self, source);
        let inherited = row.cells + plan.automaton.layouts[RECORD_LAYOUT as usize].len();
        Element {
            markup: Markup { window, dtd: rows.documents[row.document as usize].dtd.as_ref() },
            span: row.span.clone(),
            offset: row.offset,
            inherited: log.bytes(inherited, window.view).unwrap_or_default(),
            limits: &plan.limits,
            temp_dir,
        }
    }
}

impl<'a> Inputs<'a> for RowInputs<'a> {
    fn found(&self, query: Query) -> Found<'a> {
        let first =
            if query.origin == Origin::Context { self.row.cells } else { self.row.header_cells };
        self.log.found(first + query.slot as usize, self.window.view)
    }

    fn position(&self) -> u64 {
        self.row.number
    }

    fn variable(&self, variable: Variable) -> Scalar<'a> {
        match variable {
            Variable::File => Scalar::Text(self.window.name),
            Variable::Number => Scalar::Number(self.row.number as f64),
        }
    }
}

/// The properties of one row.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub source: Source<'a>,
    pub log: &'a Log,
    computed: &'a Log,
    pub row: &'a Row,
    index: usize,
}

impl<'a> Values<'a> {
    #[inline(always)]
    pub fn get(&self, property: PropertyId) -> Option<&'a [u8]> {
        match self.source.given.get(property) {
            Some((value, _)) => value.map(str::as_bytes),
            None => self.found(property),
        }
    }

    /// The value as routes see it: missing, if the caller has written it.
    #[inline(always)]
    pub fn promoted(&self, property: PropertyId) -> Option<&'a [u8]> {
        match self.source.given.get(property) {
            Some((value, Standing::Promoted)) => value.map(str::as_bytes),
            Some((_, Standing::Written)) => None,
            None => self.found(property),
        }
    }

    /// The value that the record itself gives.
    #[inline(always)]
    fn found(&self, property: PropertyId) -> Option<&'a [u8]> {
        let (log, cell) = match self.source.plan.properties.sources[property as usize] {
            Property::Own(slot) => (self.log, self.row.cells + slot),
            Property::Header(slot) => (self.log, self.row.header_cells + slot),
            Property::Computed(formula) => {
                (self.computed, self.index * self.source.plan.formulas.len() + formula)
            }
            Property::MessageType => return self.message_type(),
            Property::Promoted(header) => return self.promotion(property, header),
            Property::Given => return None,
        };
        log.bytes(cell, self.source.window.view)
    }

    /// Every property's value, in order.
    #[inline(always)]
    pub fn all(self) -> impl Iterator<Item = Option<&'a [u8]>> {
        (0..self.source.plan.properties.names.len() as PropertyId)
            .map(move |property| self.get(property))
    }

    /// The fields, and the promotions of its own type, that it has no value for.
    #[inline(always)]
    pub fn nulls(self) -> impl Iterator<Item = usize> {
        let promotions = self.own_promotions().iter().map(|(id, _)| *id);
        let expected = promotions.chain(self.source.plan.fields.clone());
        expected.filter(move |id| self.get(*id).is_none()).map(|id| id as usize)
    }

    #[cold]
    fn mistyped(&self, Mistyped { property, expected }: Mistyped) -> Error {
        let (name, value) = (
            &self.source.plan.properties.names[property as usize],
            self.get(property).unwrap_or_default(),
        );
        self.blame(format!(
            "`{name}` is \"{}\", and a filter needs it to be {expected}",
            shown(value.trim_ascii())
        ))
    }

    #[cold]
    fn unmatched(&self) -> Error {
        let value =
            |id| self.get(id).map_or("null".to_owned(), |value| format!("\"{}\"", shown(value)));
        let Plan { properties, fields, .. } = self.source.plan;
        let values: Vec<_> = (0..)
            .zip(&properties.names)
            .filter(|(id, _)| *id >= fields.start || self.get(*id).is_some())
            .take(8)
            .map(|(id, name)| format!("{name} = {}", value(id)))
            .collect();
        self.blame(format!("no route matches it ({})", values.join(", ")))
            .with_help("--else DEST takes such records, and --drop-unmatched leaves them out")
    }

    /// An error of this record's.
    pub fn blame(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Record, format!("record {}: {cause}", self.row.number))
            .at(self.row.offset)
    }
}
