//! Validation as a stage: beside the splitter on every thread, and then beside the sequencer in order.

use std::path::PathBuf;

use super::builder::RouterBuilder;
use super::router::Plan;
use crate::error::{Error, Result};
use crate::input::{Positions, Window};
use crate::scan::{Deafness, Pair, Scanner};
use crate::schema::Schema;
use crate::schema::validate::{self, Auditor, Fault, Notes, Rules, Validator};
use crate::spill::Budget;
use crate::split::{Log, Row, Splitter};

/// What a job's IDs and keys may take before they spill.
const TABLE_MEMORY: u64 = 24 << 20;

impl RouterBuilder {
    /// Validates each input, in the same pass as all else. A record that is
    /// invalid is an error of that record's. A fault outside the records is the input's.
    ///
    /// ```
    /// let schema = xsluice::Schema::from_bytes("n.xsd", br#"
    ///   <schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="n" type="int"/></schema>"#)?;
    /// let mut session = xsluice::Router::builder().validate(schema).build()?.session();
    /// assert!(session.route(b"<n>7</n>", |_| Ok(())).is_ok());
    /// assert!(session.route(b"<n>seven</n>", |_| Ok(())).is_err());
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn validate(mut self, schema: Schema) -> Self {
        self.valid_against = Some(schema);
        self
    }
}

/// A validator at some offset of an input, if the plan has one.
pub(super) struct Validation(Option<Box<Running>>);

struct Running {
    schema: Schema,
    limits: crate::limits::Limits,
    state: State,
    scratch: validate::Scratch,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct State(validate::State, [Deafness; 2]);

impl Validation {
    pub fn new(plan: &Plan) -> Self {
        let running = |schema: &Schema| {
            let (state, scratch) = Default::default();
            Box::new(Running { schema: schema.clone(), limits: plan.limits, state, scratch })
        };
        Self(plan.valid_against.as_ref().map(running))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn turn_off(&mut self) {
        self.0 = None;
    }

    pub fn reset(&mut self) {
        if let Some(running) = &mut self.0 {
            running.state.0.reset();
            running.state.1 = Default::default();
        }
    }

    pub fn state(&self) -> Option<&State> {
        self.0.as_ref().map(|running| &running.state)
    }

    pub fn restore(&mut self, state: Option<&State>) {
        self.0.iter_mut().zip(state).for_each(|(running, state)| running.state.clone_from(state));
    }

    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|running| running.state.0.blamable())
    }

    /// Scans with the validator alone, or beside a splitter. It must be on.
    pub fn scan(
        &mut self,
        scanner: &mut Scanner,
        bytes: &[u8],
        last: bool,
        splitter: Option<&mut Splitter<'_>>,
        notes: &mut Pending,
    ) -> Result<()> {
        let Running { schema, limits, state: State(state, deafness), scratch } =
            &mut **self.0.as_mut().expect("it is on");
        let rules = Rules { model: schema.model(), tables: schema.tables(), limits };
        notes.notes.wants_first_only = splitter.is_some();
        let validator = &mut Validator::resume(rules, state, scratch, &mut notes.notes);
        let Some(splitter) = splitter else { return scanner.scan(bytes, last, validator) };
        let scanned = scanner.scan(bytes, last, &mut Pair(splitter, validator, deafness));
        notes.open.clear();
        notes.open.extend(splitter.open_records());
        notes.has_held_records = splitter.holds_back();
        scanned
    }
}

/// What validation has found in a stretch of input.
#[derive(Default)]
pub(super) struct Pending {
    notes: Notes,
    /// In a check, all the faults. Otherwise the first of each invalid row, with its index.
    faults: Vec<(usize, Fault)>,
    /// At its end: where the open elements start that may be records, and whether any that have
    /// ended are still to become rows.
    open: Vec<u64>,
    has_held_records: bool,
}

impl Pending {
    pub fn clear(&mut self) {
        self.notes.clear();
        self.faults.clear();
    }

    #[inline(always)]
    pub fn of_row(&self, index: usize, row: &Row) -> Result<()> {
        match self.faults.binary_search_by_key(&index, |(row, _)| *row) {
            Ok(at) => Err(self.faults[at]
                .1
                .clone()
                .into_error()
                .with_context(format_args!("record {}", row.number))),
            Err(_) => Ok(()),
        }
    }

    /// Keeps, of faults that no row has taken, only those that may yet be some row's first, or
    /// the input's.
    fn thin_out(&self, faults: &mut Vec<Fault>) {
        if self.has_held_records {
            return;
        }
        let may_count = |start| self.open.last().is_some_and(|open| *open >= start);
        faults.retain(|fault| fault.only_for.is_none_or(may_count));
        faults.dedup_by_key(|fault| {
            (self.open.partition_point(|start| *start <= fault.noticed_at), fault.only_for)
        });
    }

    pub fn of_check(&mut self) -> impl Iterator<Item = Error> {
        self.faults.drain(..).map(|(_, fault)| fault.into_error())
    }
}

/// The half of validation that reads an input's stretches in order.
pub(super) struct Audit(Option<Box<Auditing>>);

struct Auditing {
    schema: Schema,
    auditor: Auditor,
    positions: Positions,
    faults: Vec<Fault>,
    /// How many a check has had of this input, and may have.
    count: usize,
    most: usize,
}

impl Audit {
    /// With no folder, nothing spills. A check stops at the fault after the `most`th.
    pub fn new(plan: &Plan, folder: Option<&PathBuf>, most: usize) -> Self {
        let auditing = |schema: &Schema| {
            let budget = Budget::new(
                folder.map_or(u64::MAX, |_| TABLE_MEMORY),
                folder.cloned().unwrap_or_default(),
            );
            let (positions, faults, count) = Default::default();
            Box::new(Auditing {
                schema: schema.clone(),
                auditor: Auditor::new(budget),
                positions,
                faults,
                count,
                most,
            })
        };
        Self(plan.valid_against.as_ref().map(auditing))
    }

    pub fn reset(&mut self) {
        if let Some(own) = &mut self.0 {
            own.auditor.reset();
            own.faults.clear();
            (own.positions, own.count) = Default::default();
        }
    }

    /// For a check: keeps every fault, and fails with the first that is one too many.
    pub fn list(&mut self, pending: &mut Pending, window: Window<'_>) -> Result<()> {
        let Some(own) = &mut self.0 else { return Ok(()) };
        let room = (own.most - own.count).saturating_add(1);
        own.auditor.read(own.schema.model(), &mut pending.notes, window, room, &mut own.faults)?;
        let surplus = own.faults.drain((room - 1).min(own.faults.len())..).next();
        own.count += own.faults.len();
        for fault in own.faults.drain(..) {
            pending.faults.push((0, placed(fault, window, &mut own.positions)?));
        }
        surplus.map_or(Ok(()), |fault| Err(placed(fault, window, &mut own.positions)?.into_error()))
    }

    /// Gives each fault to the row that it came to light in. One that is in no record fails the
    /// input, and the rows after it are taken out.
    pub fn assign(
        &mut self,
        pending: &mut Pending,
        log: &Log,
        rows: &mut Vec<Row>,
        window: Window<'_>,
    ) -> Result<()> {
        let Some(own) = &mut self.0 else { return Ok(()) };
        own.auditor.read(
            own.schema.model(),
            &mut pending.notes,
            window,
            usize::MAX,
            &mut own.faults,
        )?;
        if own.faults.is_empty() {
            return Ok(());
        }
        own.faults.sort_by_key(|fault| fault.noticed_at);
        let mut faults = std::mem::take(&mut own.faults).into_iter().peekable();
        for (index, row) in rows.iter().enumerate() {
            // A record that comes from an entity is all at the offset of its reference.
            let end = if row.span.start == row.offset { row.span.end } else { row.offset + 1 };
            let mut first = None;
            while let Some(fault) = faults.next_if(|fault| fault.noticed_at < end) {
                let is_outside = fault.noticed_at < row.offset
                    || fault.is_of_parent && fault.noticed_at == row.offset;
                match fault.only_for {
                    Some(start) if is_outside || row.offset < start => {}
                    _ if is_outside => {
                        rows.truncate(index);
                        return Err(outside(placed(fault, window, &mut own.positions)?));
                    }
                    _ => first = first.or(Some(fault)),
                }
            }
            let Some(first) = first else { continue };
            let mut first = placed(first, window, &mut own.positions)?;
            let sharers = rows[index..].iter().take_while(|own| own.offset == row.offset).count();
            if sharers > 1 {
                first.help = Some(format!(
                    "this reference gives {sharers} records, and a fault in one counts for them all"
                ));
            }
            pending.faults.extend((index..).zip(std::iter::repeat_n(first, sharers)));
        }
        let mut rest: Vec<_> = faults.collect();
        let ended = log.last_document_end().unwrap_or(0);
        let is_outside = |fault: &Fault| fault.only_for.is_none() && fault.noticed_at < ended;
        if let Some(at) = rest.iter().position(is_outside) {
            return Err(outside(placed(rest.swap_remove(at), window, &mut own.positions)?));
        }
        pending.thin_out(&mut rest);
        for fault in rest {
            own.faults.push(placed(fault, window, &mut own.positions)?);
        }
        Ok(())
    }
}

fn outside(fault: Fault) -> Error {
    let help = fault
        .help
        .clone()
        .unwrap_or_else(|| "this is in no record, so the whole input is invalid".into());
    fault.into_error().with_help(help)
}

fn placed(mut fault: Fault, window: Window<'_>, positions: &mut Positions) -> Result<Fault> {
    if fault.place.is_none() {
        // Text from an entity may be longer than the rest of the input.
        let offset = fault.offset.min(window.view.end());
        fault.place = Some(window.place(offset, positions.before(offset))?);
    }
    Ok(fault)
}
