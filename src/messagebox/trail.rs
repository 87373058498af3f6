//! What tracking keeps: an entry for each batch that is published, and one for each transaction
//! that does something with messages. They commit with what they tell of.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::database::{Database, Record, values};
use super::table::{self, Table};
use super::transaction::{BatchId, Members, Time, now};
use super::{MessageBox, portable};
use crate::error::Result;
use crate::message::{INTERCHANGE_ID, MessageId};
use crate::parallel::lock;

/// The queue that holds the bodies that tracking keeps, which no port can be called.
pub(crate) const KEPT_BODIES: &str = " tracking";
/// What a row costs besides its entry.
const OVERHEAD: usize = 32;

/// What is recorded, and for how long.
#[derive(Debug, Clone)]
pub(crate) struct Tracking {
    pub is_on: bool,
    pub properties: Vec<String>,
    pub keeps_bodies: bool,
    pub most_age: Duration,
    pub most_bytes: u64,
}

/// Something that became of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Happening {
    /// A receive port took its interchange in.
    Received,
    /// It was cut from its interchange.
    Split,
    /// A port's map was applied to it.
    Mapped,
    /// A process, an aggregate or a send port made it.
    Published,
    /// It was put in a subscriber's queue.
    Matched,
    /// An attempt to deliver it failed, and another was planned.
    Retried,
    /// It arrived.
    Delivered,
    /// It, or its instance, could not go on.
    Suspended,
    /// An operator let it, or its instance, go on.
    Resumed,
    /// An operator removed it, or its instance.
    Terminated,
    /// It became a member of an aggregate.
    Gathered,
    /// An instance received it, or its port took it in again after it was resumed.
    Consumed,
    /// No instance of a process waited for it, and it had other subscribers or needs none.
    Ignored,
    /// Its instance's wait ran out.
    TimedOut,
    /// Its instance came to its end.
    Ended,
}

/// One thing that a transaction did.
#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    pub what: Happening,
    pub port: String,
    pub detail: String,
    pub instance: Option<MessageId>,
    pub places: Vec<Place>,
    /// The messages of the transaction's draft that came of it.
    pub made: Range<u64>,
}

/// Some messages of a batch.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Place {
    pub batch: BatchId,
    #[serde(with = "portable")]
    pub members: Members,
}

impl Step {
    pub fn new(what: Happening, port: &str, places: impl IntoIterator<Item = Place>) -> Self {
        let (port, places) = (port.to_owned(), places.into_iter().collect());
        Self { what, port, detail: String::new(), instance: None, places, made: 0..0 }
    }

    /// Further lines of a reason have a message's text and properties.
    pub fn with_detail(self, detail: &str) -> Self {
        Self { detail: detail.lines().next().unwrap_or_default().to_owned(), ..self }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum TrailEntry {
    Steps(Vec<Step>),
    Batch(Publishing),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Publishing {
    pub batch: BatchId,
    /// If the last steps are its transaction's: how many messages of the draft came before it.
    pub after_steps: Option<u64>,
    pub digest: Digest,
    pub queues: Vec<Enqueued>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Enqueued {
    pub port: String,
    pub is_suspended: bool,
    pub reason: Option<String>,
    #[serde(with = "portable")]
    pub members: Members,
}

/// What outlives a batch's table.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub port: String,
    /// Whether it came from outside.
    pub is_received: bool,
    pub keeps_bodies: bool,
    runs: Vec<PackedRun>,
    #[serde(with = "portable")]
    pub mapped: Members,
    pub faults: Vec<(u32, String)>,
    /// For each tracked property: its name, and the messages' values, each ending in a NUL.
    pub values: Vec<(String, String)>,
}

/// Messages of one input whose ids count up.
pub(crate) struct Run<'a> {
    pub numbers: Range<u32>,
    pub first: MessageId,
    pub source: &'a str,
    pub interchange: Option<MessageId>,
    pub is_cut: bool,
}

/// A [`Run`] by how it differs from the one before, so that a post takes a few bytes.
#[derive(Serialize, Deserialize)]
struct PackedRun {
    first: i128,
    count: u32,
    source: Option<String>,
    /// From its own first id.
    interchange: Option<i128>,
    is_cut: bool,
}

impl Digest {
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let id = |number: u128| MessageId(uuid::Uuid::from_u128(number));
        self.runs.iter().scan((0, 0_u128, ""), move |(end, first, source), run| {
            (*end, *first) = (*end + run.count, first.wrapping_add_signed(run.first));
            *source = run.source.as_deref().unwrap_or(source);
            Some(Run {
                numbers: *end - run.count..*end,
                first: id(*first),
                source,
                interchange: run.interchange.map(|own| id(first.wrapping_add_signed(own))),
                is_cut: run.is_cut,
            })
        })
    }

    pub(super) fn fill(&mut self, table: &Table, tracked: &[String]) {
        let key = |name: &str| {
            table.shared.names.iter().position(|own| table.text(*own) == name).map(|at| at as u32)
        };
        let find = |values: [u32; 2], key: Option<u32>| {
            let value = table.values(values).iter().find(|own| Some(own.key / 2) == key);
            value.map(|own| table.text(own.text))
        };
        let (interchange, contexts) = (key(INTERCHANGE_ID), &table.shared.contexts);
        let (mut last, mut origin, mut first) = (None, None, 0);
        for (number, entry) in (0..).zip(&table.entries) {
            let id = table::number(entry.id);
            if entry.fault > 0 {
                let reason = table.text(table.shared.faults[entry.fault as usize - 1].0);
                self.faults.push((number, reason.lines().next().unwrap_or_default().to_owned()));
            }
            let place = (entry.context, entry.frame);
            let before = last.replace((id, place)).filter(|(last, _)| last.wrapping_add(1) == id);
            if before.is_none_or(|(_, last)| last != place) {
                let context = &contexts[entry.context as usize];
                let is_cut = table.shared.frames[entry.frame as usize].cut_from.is_some();
                let own = (table.text(context.name), find(context.values, interchange), is_cut);
                let previous = origin.replace(own);
                if before.is_none() || previous != Some(own) {
                    let is_new = previous.is_none_or(|(source, ..)| source != own.0);
                    let interchange = own.1.and_then(|text| uuid::Uuid::try_parse(text).ok());
                    self.runs.push(PackedRun {
                        first: id.wrapping_sub(std::mem::replace(&mut first, id)) as i128,
                        count: 0,
                        source: is_new.then(|| own.0.to_owned()),
                        interchange: interchange.map(|own| own.as_u128().wrapping_sub(id) as i128),
                        is_cut,
                    });
                }
            }
            self.runs.last_mut().into_iter().for_each(|run| run.count += 1);
        }
        for (name, key) in tracked.iter().filter_map(|name| Some((name, key(name)?))) {
            let mut column = String::new();
            for entry in &table.entries {
                let shared = || find(contexts[entry.context as usize].values, Some(key));
                let value = find(entry.values, Some(key)).or_else(shared).unwrap_or_default();
                column.extend(value.trim_ascii().split('\0').chain(["\0"]));
            }
            self.values.push((name.clone(), column));
        }
    }
}

impl Database {
    /// `kept` is a batch whose bodies go with the entry, and their size.
    pub(super) fn track(
        &self,
        time: Time,
        entry: &TrailEntry,
        kept: Option<(BatchId, u64)>,
    ) -> Result<()> {
        let (bytes, (batch, bodies)) = (super::encoded(entry), kept.unzip());
        let size = (bytes.len() + OVERHEAD) as i64 + bodies.unwrap_or(0) as i64;
        let sql = "INSERT INTO trail VALUES (coalesce((SELECT max(total) FROM trail), 0) + ?1, ?1, ?2, ?3, ?4)";
        self.execute(sql, values![size, time, batch, bytes])
    }

    /// The oldest entries that are past their time or their room, with the batches that they keep.
    pub(super) fn overdue(
        &self,
        tracking: &Tracking,
        most: u32,
    ) -> Result<Vec<(i64, Option<BatchId>)>> {
        let oldest = now().saturating_sub(tracking.most_age.as_millis() as Time);
        let room = tracking.most_bytes.min(i64::MAX as u64) as i64;
        let sql =
            "SELECT total, batch, time < ?1 OR total - size < (SELECT max(total) FROM trail) - ?2
                   FROM trail ORDER BY total LIMIT ?3";
        let read =
            |record: Record<'_>| Ok((record.get(0)?, record.get(1)?, record.get::<bool>(2)?));
        let rows = self.all(sql, values![oldest, room, most], read)?;
        Ok(rows
            .into_iter()
            .map_while(|(end, batch, is_so)| is_so.then_some((end, batch)))
            .collect())
    }
}

impl MessageBox {
    pub fn set_tracking(&self, tracking: Tracking) {
        *lock(&self.tracking) = Some(tracking.into());
    }

    pub fn is_tracking(&self) -> bool {
        lock(&self.tracking).as_ref().is_some_and(|own| own.is_on)
    }

    /// Gives `each` the entries with their times, oldest first.
    pub fn trail(&self, mut each: impl FnMut(Time, TrailEntry) -> Result<()>) -> Result<()> {
        let sql = "SELECT total, time, entry FROM trail WHERE total > ?1 ORDER BY total LIMIT 64";
        let read = |record: Record<'_>| Ok((record.get(0)?, record.get(1)?, record.get(2)?));
        let mut after = 0;
        loop {
            let page: Vec<(i64, Time, Vec<u8>)> = self.read().all(sql, values![after], read)?;
            let Some((end, ..)) = page.last() else { return Ok(()) };
            after = *end;
            for (_, time, bytes) in page {
                each(time, super::decoded("a tracking entry", &bytes)?)?;
            }
        }
    }
}
