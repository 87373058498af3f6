//! A batch of records: their properties computed, their filters tried, and the borrowed view of each.

use std::io::{self, Write};
use std::ops::Range;

use bumpalo::Bump;

use super::router::{Plan, Property, Unmatched};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::filter::{Mistyped, PropertyId};
use crate::input::Window;
use crate::output::write_bare;
use crate::split::{Cell, Envelope, Log, Row, Rows};
use crate::xpath::Scalar;
use crate::xpath::forward::{Found, Inputs, Origin, Query, RECORD_LAYOUT, Variable};

/// What a batch is made of. It is filled again for each stretch of input.
#[derive(Default)]
pub(super) struct Parts {
    pub log: Log,
    pub rows: Rows,
    /// The computed fields, row by row.
    computed: Log,
    arena: Bump,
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
    pub given: &'a [Option<String>],
}

impl Parts {
    pub fn clear(&mut self) {
        self.log.clear();
        self.rows.rows.clear();
        self.rows.envelopes.clear();
        self.computed.clear();
        self.kept.clear();
        self.destinations.clear();
        self.failures.clear();
        (self.filtered, self.dropped) = (0, 0);
    }

    /// Computes fields and tries filters, for every row or up to the first failure.
    pub fn evaluate(&mut self, source: Source<'_>, goes_on: bool) {
        for index in 0..self.rows.rows.len() {
            let routed = self.destinations.len();
            if let Err(error) = self.compute(source, index).and_then(|()| self.route(source, index))
            {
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
        for formula in &plan.formulas {
            let found = match formula.field(&inputs, &self.arena) {
                Some(text) if text.len() <= plan.limits.value => {
                    Found::Bytes { order: 0, bytes: text.as_bytes() }
                }
                Some(_) => {
                    outcome = Err(plan.limits.value_too_long(inputs.row.span.start));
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
        if plan.unmatched != Unmatched::Keep || !plan.conditions.is_empty() {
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
            plan.subscriptions
                .matches(&plan.filters, &get, &mut self.destinations)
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

struct RowInputs<'a> {
    row: &'a Row,
    log: &'a Log,
    window: Window<'a>,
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
    log: &'a Log,
    computed: &'a Log,
    pub row: &'a Row,
    index: usize,
}

impl<'a> Values<'a> {
    #[inline(always)]
    pub fn get(&self, property: PropertyId) -> Option<&'a [u8]> {
        let (log, cell) = match self.source.plan.properties[property as usize] {
            Property::Own(slot) => (self.log, self.row.cells + slot),
            Property::Header(slot) => (self.log, self.row.header_cells + slot),
            Property::Computed(formula) => {
                (self.computed, self.index * self.source.plan.formulas.len() + formula)
            }
            Property::Given(given) => {
                return self.source.given.get(given)?.as_deref().map(str::as_bytes);
            }
        };
        log.bytes(cell, self.source.window.view)
    }

    #[cold]
    fn mistyped(&self, Mistyped { property, expected }: Mistyped) -> Error {
        let (name, value) =
            (&self.source.plan.names[property as usize], self.get(property).unwrap_or_default());
        self.blame(format!(
            "`{name}` is \"{}\", and a filter needs it to be {expected}",
            shown(value.trim_ascii())
        ))
    }

    #[cold]
    fn unmatched(&self) -> Error {
        let value =
            |id| self.get(id).map_or("null".to_owned(), |value| format!("\"{}\"", shown(value)));
        let values: Vec<_> = (0..8)
            .zip(&self.source.plan.names)
            .map(|(id, name)| format!("{name} = {}", value(id)))
            .collect();
        self.blame(format!("no route matches it ({})", values.join(", ")))
            .with_help("--else DEST takes such records, and --drop-unmatched leaves them out")
    }

    /// An error of this record's.
    pub fn blame(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Record, format!("record {}: {cause}", self.row.number))
            .at(self.row.span.start)
    }
}

/// Checking a value's UTF-8 again would cost more than finding it did.
#[allow(unsafe_code)]
#[inline(always)]
fn checked_text(value: &[u8]) -> &str {
    debug_assert!(str::from_utf8(value).is_ok());
    // SAFETY: a property is a string, or whole characters of input that the scanner has checked.
    unsafe { str::from_utf8_unchecked(value) }
}

/// One record, borrowed from the batch that it is in.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(super) values: Values<'a>,
    rows: &'a Rows,
    destinations: &'a [u32],
}

impl<'a> Record<'a> {
    /// Its number in its input, from 1. Records that were filtered out count too.
    pub fn number(&self) -> u64 {
        self.values.row.number
    }

    /// The name of its input.
    pub fn input(&self) -> &'a str {
        self.values.source.window.name
    }

    /// The value of a property, unless it is null or there is none of that name.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.values.get(*self.values.source.plan.ids.get(name)?).map(checked_text)
    }

    /// Every property's value, in the order of [`Router::properties`](crate::Router::properties).
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = Option<&'a str>> + use<'a> {
        let values = self.values;
        (0..values.source.plan.names.len() as PropertyId)
            .map(move |property| values.get(property).map(checked_text))
    }

    /// Where it should go, as positions in [`Router::destinations`](crate::Router::destinations).
    pub fn destination_ids(&self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        self.destinations.iter().map(|&id| id as usize)
    }

    /// Where it should go.
    pub fn destinations(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let names = &self.values.source.plan.destinations;
        self.destination_ids().map(|id| names[id].as_str())
    }

    /// Its bytes: the element's, or for the root element the whole document's.
    pub fn body(&self) -> Body<'a> {
        let Row { span, is_whole, .. } = self.values.row;
        Body {
            window: self.values.source.window,
            range: if *is_whole { 0..span.end } else { span.clone() },
        }
    }

    /// Writes it as a document of its own, with the namespaces that it inherited.
    pub fn write_document(&self, mut out: impl Write) -> io::Result<()> {
        let Values { source: Source { plan, window, .. }, log, row, .. } = self.values;
        if row.is_whole {
            return self.body().write_to(out);
        }
        let inherited = log
            .bytes(row.cells + plan.automaton.layouts[RECORD_LAYOUT as usize].len(), window.view);
        write_bare(window, row.span.clone(), inherited.unwrap_or_default(), &mut out)
    }

    /// Its ancestors, if it has any and they were asked for.
    pub(super) fn envelope(&self) -> Option<&'a Envelope> {
        self.rows.envelopes.get(self.values.row.envelope).map(|envelope| &**envelope)
    }
}

/// A handle to a record's bytes, which may be in memory, in the input's file or in a spool.
#[derive(Clone)]
pub struct Body<'a> {
    window: Window<'a>,
    range: Range<u64>,
}

impl<'a> Body<'a> {
    /// Where it is in the input.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// The bytes, if they are in memory in one piece, as they are in a slice.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        self.window.view.get(self.range())
    }

    /// Copies the bytes from wherever they are, in constant memory.
    #[inline]
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        self.window.write(self.range(), &mut out)
    }

    /// The bytes, in memory.
    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).map(|()| bytes)
    }
}
