//! A scanner and a splitter, at some offset of an input.

use std::sync::{Arc, Mutex};

use super::router::Plan;
use super::validation::{self, Pending, Validation};
use crate::error::Result;
use crate::input::View;
use crate::inspect::Listener;
use crate::parallel::lock;
use crate::scan::{self, Scanner, Unheard};
use crate::split::{self, Log, Rules, Splitter};

/// An unfinished token longer than this is scanned again only when it has doubled.
const SHORT_TOKEN: u64 = 256;

/// All that decides what a cursor makes of the bytes ahead of it.
#[derive(Clone)]
pub(super) struct Snapshot(scan::State, split::State, Option<validation::State>);

/// Where a cursor puts what it finds.
pub(super) type Findings<'a> = (&'a mut Log, &'a mut Pending);

pub(super) struct Cursor {
    pub scanner: Scanner,
    pub state: split::State,
    scratch: split::Scratch,
    pub validation: Validation,
    census: Option<Arc<Mutex<dyn Listener>>>,
    /// How far the input must reach before it is worth scanning again.
    retry_at: u64,
}

impl Cursor {
    pub fn new(plan: &Plan) -> Self {
        let (state, scratch, retry_at) = Default::default();
        let (scanner, validation) = (plan.scanner(), Validation::new(plan));
        Self { scanner, state, scratch, validation, census: plan.census.clone(), retry_at }
    }

    pub fn reset(&mut self) {
        self.scanner.reset();
        self.state.reset();
        self.validation.reset();
        self.retry_at = 0;
    }

    /// Whether it feeds a census, which must hear each event once and in order.
    pub fn counts_events(&self) -> bool {
        self.census.is_some()
    }

    pub fn offset(&self) -> u64 {
        self.scanner.offset
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.scanner.state.clone(), self.state.clone(), self.validation.state().cloned())
    }

    /// Roughly what a snapshot would cost, in bytes.
    pub fn size(&self) -> usize {
        self.scanner.state.size() + self.state.size()
    }

    pub fn is_at(&self, offset: u64, snapshot: &Snapshot) -> bool {
        // A guess has no way back to the start of an element that needs a tree.
        !self.state.awaits_tree()
            && self.offset() == offset
            && self.scanner.state == snapshot.0
            && self.state == snapshot.1
            && self.validation.state() == snapshot.2.as_ref()
    }

    pub fn restore(&mut self, offset: u64, snapshot: &Snapshot) {
        self.scanner.jump_to(offset);
        self.retry_at = 0;
        self.scanner.state.clone_from(&snapshot.0);
        self.state.clone_from(&snapshot.1);
        self.validation.restore(snapshot.2.as_ref());
    }

    /// The offsets behind the scanner that an error may yet point at.
    pub fn blamable(&self) -> impl Iterator<Item = u64> {
        self.state.blamable().chain(self.validation.blamable())
    }

    /// Whether an input that reaches `end` has grown enough to be scanned, in linear time overall.
    pub fn is_ready_for(&self, end: u64) -> bool {
        end >= self.retry_at
    }

    /// Scans to the end of `view`, adding what it finds to `log`. Without `rules` it only checks.
    pub fn advance(
        &mut self,
        rules: Option<Rules<'_>>,
        view: View<'_>,
        last: bool,
        (log, pending): Findings<'_>,
    ) -> Result<()> {
        let bytes = view.from(self.offset());
        self.scanner.syntax.is_lenient = rules.is_some() || self.census.is_some();
        match rules {
            None => match &self.census {
                Some(census) => lock(census).scan(&mut self.scanner, bytes, last)?,
                None if self.validation.is_on() => self.validation.scan(
                    &mut self.scanner,
                    bytes,
                    last,
                    None::<&mut Splitter<'_>>,
                    pending,
                )?,
                None => self.scanner.scan(bytes, last, &mut Unheard)?,
            },
            Some(rules) => {
                let mut splitter =
                    Splitter::resume(rules, &mut self.state, &mut self.scratch, log, view)?;
                let scanned = match self.validation.is_on() {
                    true => self.validation.scan(
                        &mut self.scanner,
                        bytes,
                        last,
                        Some(&mut splitter),
                        pending,
                    ),
                    false => self.scanner.scan(bytes, last, &mut splitter),
                };
                let paused = splitter.pause((last && scanned.is_ok()).then_some(view.end()));
                scanned.and(paused)?;
            }
        }
        let unfinished = view.end() - self.offset();
        self.retry_at = if unfinished > SHORT_TOKEN {
            self.offset() + (2 * unfinished).min(self.scanner.longest_token())
        } else {
            0
        };
        Ok(())
    }
}
