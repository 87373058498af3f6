//! Cuts a port's queue into parcels, and parcels into rounds.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use hashbrown::HashMap;

use super::Port;
use super::parcel::{Claim, Parcel, Share};
use super::wrap;
use crate::error::Result;
use crate::host::application::Wrapping;
use crate::host::properties::{MESSAGE_ID, REQUEST_TOKEN};
use crate::messagebox::{
    Batch, Due, Members, RECENT_BATCHES, RECENT_BYTES, Row, RowId, Stored, Time, now,
};

const ROWS_AT_A_TIME: usize = 64;
/// A round ends here, so that commits, and the space that they free, keep coming.
const ROUND_BYTES: u64 = 8 << 20;

/// The messages in a parcel of rows, unless the port has a `batch`.
const USUAL_ROWS: u64 = 20_000;

/// Each open batch reads every table that it spans. So more than this many close early, before
/// those tables outgrow what the store keeps in memory.
const FEW_OPEN: usize = 32;

/// In milliseconds. A reply that no host of a shared store has taken by then has no request.
const REPLY_GRACE: Time = 60_000;

pub(super) struct Planner<'a> {
    port: Port<'a>,
    taken: HashMap<RowId, Weak<()>>,
    rows: VecDeque<Row>,
    due: Due,
    /// The batches that can still grow, in the order in which they began.
    open: Vec<Parcel>,
    /// Positions in `open`, by what their messages agree on.
    by_series: HashMap<String, usize>,
    /// The attempts and the document that the open ones have in common.
    family: (u32, Option<u64>),
    /// How many tables the open ones span, and their weight.
    spanned: (usize, usize),
    closed: VecDeque<Parcel>,
    /// The rows with replies that another host may be waiting for, and until when it may.
    passed: Vec<(Time, Claim)>,
}

impl<'a> Planner<'a> {
    pub fn new(port: Port<'a>) -> Self {
        let (taken, rows, open, by_series, family, spanned, closed, passed) = Default::default();
        Self {
            port,
            taken,
            rows,
            due: Due::Fresh,
            open,
            by_series,
            family,
            spanned,
            closed,
            passed,
        }
    }

    /// Forgets all that is not in flight.
    pub fn reset(&mut self) {
        *self = Self { taken: std::mem::take(&mut self.taken), ..Self::new(self.port) };
    }

    pub fn put_back(&mut self, parcels: VecDeque<Parcel>) {
        parcels.into_iter().rev().for_each(|parcel| self.closed.push_front(parcel));
    }

    /// How often the next parcel has failed, if there is one.
    pub fn attempts_of_next(&mut self) -> Result<Option<u32>> {
        while self.closed.is_empty() && self.plan()? {}
        Ok(self.closed.front().map(|parcel| parcel.attempts))
    }

    /// When a row that it has passed over is to be looked at again.
    pub fn next_look(&self) -> Option<Time> {
        self.passed.iter().map(|(until, _)| *until).min()
    }

    /// A reply can leave only where its request waits, so every host looks at all of them.
    fn shares_replies(&self) -> bool {
        self.port.deployment.shift.is_some() && self.port.transports().is_empty()
    }

    /// At most `most` parcels, all for one transport.
    pub fn round(&mut self, most: usize) -> Result<VecDeque<Parcel>> {
        let (mut round, mut bytes) = (VecDeque::<Parcel>::new(), 0);
        while round.len() < most && bytes < ROUND_BYTES {
            let Some(attempts) = self.attempts_of_next()? else { break };
            if round
                .front()
                .is_some_and(|first| self.port.turn(first.attempts) != self.port.turn(attempts))
            {
                break;
            }
            round.extend(self.closed.pop_front().inspect(|parcel| bytes += parcel.bytes));
        }
        Ok(round)
    }

    /// Takes a step towards more parcels, and returns whether there was one to take.
    fn plan(&mut self) -> Result<bool> {
        if self.rows.is_empty() {
            self.rows = self.next_rows()?.into();
        }
        match self.rows.pop_front() {
            Some(row) => self.cut(row)?,
            None if self.open.is_empty() => return Ok(false),
            None => self.close_all(),
        }
        Ok(true)
    }

    fn next_rows(&mut self) -> Result<Vec<Row>> {
        let (store, config) = (self.port.store, self.port.config);
        self.passed.retain(|(until, _)| *until > now());
        self.taken.retain(|_, claim| claim.strong_count() > 0);
        let backlog = store.backlog_of(&config.name)?;
        let is_held = config.is_ordered && config.stops_on_failure && backlog.suspended > 0;
        let barrier = is_held.then(|| store.first_suspended(&config.name)).transpose()?.flatten();
        let shift = self.port.deployment.shift.as_ref().filter(|_| !self.shares_replies());
        let rows = |due| {
            let is_taken = &|row| self.taken.contains_key(&row);
            let rows = match shift {
                Some(shift) => shift.claim(due, is_taken, ROWS_AT_A_TIME)?,
                None => store.due(&config.name, due, is_taken, ROWS_AT_A_TIME)?,
            };
            Ok(match &barrier {
                Some(barrier) => rows.into_iter().filter_map(|row| row.before(barrier)).collect(),
                None => rows,
            })
        };
        if !self.open.is_empty() {
            return rows(self.due);
        }
        if backlog.retrying > 0 {
            self.due = Due::RetriesBy(now());
            let retries: Vec<_> = rows(self.due)?;
            if config.is_ordered || !retries.is_empty() {
                return Ok(retries);
            }
        }
        self.due = Due::Fresh;
        if backlog.waiting > 0 { rows(self.due) } else { Ok(Vec::new()) }
    }

    fn cut(&mut self, row: Row) -> Result<()> {
        let mut whole =
            Share { row: row.id, batch: row.batch, members: row.members, claim: Arc::default() };
        self.taken.insert(row.id, Arc::downgrade(&whole.claim));
        let (attempts, mishaps) = (row.state.attempts, self.port.store.mishaps());
        match self.port.store.batch(row.batch) {
            Ok(Some(batch)) => {
                let until = row.since + REPLY_GRACE;
                if self.shares_replies() && until > now() {
                    let replies = &self.port.deployment.core.replies;
                    let is_own = |number: &u32| {
                        let token =
                            batch.get(*number).ok().and_then(|own| own.property(REQUEST_TOKEN));
                        token.is_some_and(|token| replies.is_awaited(token))
                    };
                    let own: Members = whole.members.iter().filter(is_own).collect();
                    if own != whole.members {
                        self.passed.push((until, Arc::clone(&whole.claim)));
                    }
                    whole.members = own;
                }
                self.cut_batch(&whole, &batch, attempts)
            }
            Ok(None) => Ok(()),
            Err(error) if self.port.store.mishaps() != mishaps => Err(error),
            Err(error) => {
                self.close_all();
                let count = whole.members.len();
                self.closed.push_back(Parcel {
                    shares: vec![whole],
                    attempts,
                    count,
                    fault: Some(error),
                    ..Parcel::default()
                });
                Ok(())
            }
        }
    }

    fn cut_batch(&mut self, whole: &Share, batch: &Arc<Batch>, attempts: u32) -> Result<()> {
        let transport = self.port.transport(attempts);
        if let Some(fields) = transport.and_then(|own| own.sender.fields()) {
            return self.cut_rows(whole, batch, attempts, self.port.reads_bodies(fields));
        }
        let destination = transport.map(|own| &own.destination);
        let varies = destination.is_some_and(|own| own.depends_on_record());
        self.spanned = (self.spanned.0 + 1, self.spanned.1 + batch.weight);
        if self.open.len() > FEW_OPEN
            && (self.spanned.0 > RECENT_BATCHES / 2 || self.spanned.1 > RECENT_BYTES / 4)
        {
            self.close_all();
        }
        let (mut series, mut last) = (String::new(), None::<(Stored<'_>, usize)>);
        for number in &whole.members {
            let stored = batch.get(number)?;
            let gathers = |wrapping: &Wrapping| wrap::can_gather(wrapping, stored);
            let Some(batching) =
                self.port.config.batch.as_ref().filter(|own| gathers(&own.wrapping))
            else {
                self.close_all();
                self.closed.push_back(single(whole, number, stored, attempts));
                last = None;
                continue;
            };
            if self.family != (attempts, stored.cut_from()) {
                self.close_all();
                (self.family, last) = ((attempts, stored.cut_from()), None);
            }
            let index = match last.filter(|(last, _)| !varies && last.shares_context(stored)) {
                Some((_, index)) => index,
                None => {
                    series.clear();
                    let get = |name: &str| {
                        if name == MESSAGE_ID { Some(MESSAGE_ID) } else { stored.property(name) }
                    };
                    // Alone, it fails with this error when it is sent.
                    if destination
                        .is_some_and(|own| own.series(stored.input(), &get, &mut series).is_err())
                    {
                        if self.port.config.is_ordered {
                            self.close_all();
                        }
                        self.closed.push_back(single(whole, number, stored, attempts));
                        last = None;
                        continue;
                    }
                    *self.by_series.entry_ref(&*series).or_insert_with(|| {
                        self.open.push(Parcel::default());
                        self.open.len() - 1
                    })
                }
            };
            last = Some((stored, index));
            let parcel = &mut self.open[index];
            parcel.attempts = attempts;
            parcel.push(whole, number, stored);
            if parcel.count >= batching.most.get() {
                self.closed.push_back(std::mem::take(parcel));
            }
        }
        Ok(())
    }

    /// Any messages can share a parcel of rows, whatever they came in.
    fn cut_rows(
        &mut self,
        whole: &Share,
        batch: &Arc<Batch>,
        attempts: u32,
        reads_bodies: bool,
    ) -> Result<()> {
        let most = self.port.config.batch.as_ref().map_or(USUAL_ROWS, |own| own.most.get());
        if std::mem::replace(&mut self.family, (attempts, None)) != self.family {
            self.close_all();
        }
        let empty = || Parcel { attempts, ..Parcel::default() };
        let mut parcel = self.open.pop().unwrap_or_else(empty);
        for number in &whole.members {
            parcel.push(whole, number, batch.get(number)?);
            if parcel.count >= most || reads_bodies && parcel.bytes >= ROUND_BYTES {
                self.closed.push_back(std::mem::replace(&mut parcel, empty()));
            }
        }
        self.open.push(parcel);
        Ok(())
    }

    #[inline]
    fn close_all(&mut self) {
        self.spanned = (0, 0);
        if !self.open.is_empty() {
            self.closed.extend(self.open.drain(..).filter(|parcel| parcel.count > 0));
            self.by_series.clear();
        }
    }
}

fn single(whole: &Share, number: u32, stored: Stored<'_>, attempts: u32) -> Parcel {
    let mut parcel = Parcel { attempts, ..Parcel::default() };
    parcel.push(whole, number, stored);
    parcel
}
