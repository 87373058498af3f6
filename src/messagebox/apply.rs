//! Transactions as changes to the database's rows.

use hashbrown::{HashMap, HashSet};

use super::database::{AMONG, Database, listed, values};
use super::drafted::{Drafted, Extent};
use super::instances::{InstanceChange, InstanceRow};
use super::segments::SegmentId;
use super::trail::{Enqueued, KEPT_BODIES, Publishing, TrailEntry};
use super::transaction::{AT_ONCE, BatchId, Members, Move, Outcome, State, Time, Transaction, now};
use crate::error::Result;

/// Longer than a commit takes, in milliseconds.
const ALL_BUT_DUE: Time = 2000;

/// The changes of one commit.
pub(super) struct Changes<'a> {
    database: &'a Database,
    now: Time,
    /// By port: waiting, retrying and suspended.
    backlogs: HashMap<String, [i64; 3]>,
    /// By process and version: waiting and suspended.
    populations: HashMap<(String, i64), [i64; 2]>,
    /// The batches that have lost messages.
    thinned: HashSet<BatchId>,
    segments: HashSet<SegmentId>,
    queues: HashMap<String, bool>,
}

/// What a commit leaves for those who reclaim space.
pub(super) struct Aftermath {
    /// Files that hold fewer messages than they did, or than were written to them.
    pub thinned: HashSet<SegmentId>,
    /// How many more messages are to be delivered.
    pub growth: i64,
    /// The queues and processes that it has touched, each with whether that has more to do.
    pub queues: HashMap<String, bool>,
}

impl<'a> Changes<'a> {
    pub fn new(database: &'a Database) -> Self {
        let (backlogs, populations, thinned, segments, queues) = Default::default();
        Self { database, now: now(), backlogs, populations, thinned, segments, queues }
    }

    pub fn apply(&mut self, transaction: &mut Transaction) -> Result<Outcome> {
        let stored = transaction.instances.iter().map(|own| self.database.instance(own.row().id));
        let stored = stored.collect::<Result<Vec<_>>>()?;
        let is_stale = |(own, old): (&InstanceChange, &Option<InstanceRow>)| {
            own.row().revision != old.as_ref().map_or(0, |old| old.revision)
        };
        if transaction.instances.iter().zip(&stored).any(is_stale) || self.conflicts(transaction)? {
            return Ok(Outcome::Conflict);
        }
        let has_steps = !transaction.steps.is_empty();
        if has_steps {
            let steps = TrailEntry::Steps(std::mem::take(&mut transaction.steps));
            self.database.track(self.now, &steps, None)?;
        }
        transaction.published.iter_mut().try_for_each(|own| self.publish(own, has_steps))?;
        for row in transaction.copies.drain(..) {
            self.insert(&row.port, [row.batch, row.place], row.members, &row.state)?;
        }
        transaction.moves.iter().try_for_each(|own| self.shift(own))?;
        let mut instances = transaction.instances.iter().zip(&stored);
        instances.try_for_each(|(own, old)| self.change_instance(old.as_ref(), own))?;
        transaction.notes.iter().try_for_each(|note| self.database.keep(note))?;
        Ok(Outcome::Committed)
    }

    fn conflicts(&self, transaction: &Transaction) -> Result<bool> {
        for note in transaction.notes.iter().filter(|note| note.must_be_new) {
            if self.database.note(&note.key, self.now)?.is_some() {
                return Ok(true);
            }
        }
        for own in transaction.moves.iter().filter(|_| transaction.is_strict) {
            if self.database.row(own.row)?.is_none_or(|row| !own.members.is_subset(&row.members)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn publish(&mut self, drafted: &mut Drafted, has_steps: bool) -> Result<()> {
        let place = drafted.place;
        drafted.batches(|segment, batch, rows| {
            let Extent { offset, seed, bodies, length } = batch.extent;
            let values = values![segment.0, offset, seed, bodies, length, batch.messages, batch.replaces];
            if rows.is_empty() || rows.iter().map(|(_, members)| members.len()).sum::<u64>() < batch.messages {
                self.segments.insert(segment);
            }
            if let Some(replaced) = batch.replaces {
                self.segments.extend(self.database.place_of(replaced)?.map(|(old, _)| old));
                let sql = r#"UPDATE batches SET segment = ?1, "offset" = ?2, seed = ?3, bodies = ?4, length = ?5, messages = ?6
                             WHERE id = ?7"#;
                return self.database.execute(sql, values);
            }
            if rows.is_empty() {
                return Ok(());
            }
            let sql = r#"INSERT INTO batches (segment, "offset", seed, bodies, length, messages)
                         VALUES (?1, ?2, ?3, ?4, ?5, ?6) RETURNING id"#;
            let id = self.database.value(sql, &values[..6])?.unwrap_or_default();
            if let Some(digest) = batch.digest {
                let after_steps = has_steps.then_some(batch.first);
                let queues = rows.iter().filter(|((_, state), _)| state.holder.is_none()).map(enqueued).collect();
                self.track(Publishing { batch: id, after_steps, digest, queues }, batch.extent.length)?;
            }
            rows.into_iter().try_for_each(|((port, state), members)| self.insert(port, [id, place.unwrap_or(id)], members, state))
        })
    }

    fn track(&mut self, publishing: Publishing, size: u64) -> Result<()> {
        let Publishing { batch, digest, queues, .. } = &publishing;
        if queues.is_empty() {
            return Ok(());
        }
        let kept = digest.keeps_bodies.then_some((*batch, size));
        if kept.is_some() {
            let all = queues.iter().fold(Members::new(), |all, own| all | &own.members);
            self.insert(KEPT_BODIES, [*batch; 2], all, &State::held(0, *batch))?;
        }
        self.database.track(self.now, &TrailEntry::Batch(publishing), kept)
    }

    fn change_instance(
        &mut self,
        old: Option<&InstanceRow>,
        change: &InstanceChange,
    ) -> Result<()> {
        self.database.change_instance(old, change)?;
        let mut count = |row: &InstanceRow, change| {
            let own = self.populations.entry((row.process.clone(), row.version)).or_default();
            own[usize::from(row.is_suspended())] += change;
        };
        old.into_iter().for_each(|row| count(row, -1));
        match change {
            InstanceChange::Put(row) => count(row, 1),
            InstanceChange::Remove(row) => {
                let sql = "DELETE FROM queue WHERE holder = ?1 RETURNING batch";
                self.thinned.extend(self.database.column::<BatchId>(sql, values![row.id])?);
            }
        }
        Ok(())
    }

    fn count(&mut self, port: &str, state: &State, change: i64) {
        if state.holder.is_some() {
            return;
        }
        let column = if state.is_suspended { 2 } else { usize::from(state.due > 0) };
        self.backlogs.entry_ref(port).or_default()[column] += change;
        *self.queues.entry_ref(port).or_default() |= change > 0 && !state.is_suspended;
    }

    fn insert(
        &mut self,
        port: &str,
        [batch, place]: [BatchId; 2],
        members: Members,
        state: &State,
    ) -> Result<()> {
        let (first, count) = (members.min(), members.len() as i64);
        let State { is_suspended, due, attempts, reason, holder } = state;
        let suspended = if holder.is_some() { 2 } else { i64::from(*is_suspended) };
        self.count(port, state, count);
        let sql = "INSERT INTO queue (port, suspended, due, batch, first, count, attempts, since, reason, members, place, holder, slot)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)";
        let members = super::packed(members);
        let (holder, slot) = holder.map(|own| (own.instance, own.slot)).unzip();
        let since = self.now;
        self.database.execute(
            sql,
            values![
                port, suspended, due, batch, first, count, attempts, since, reason, members, place,
                holder, slot
            ],
        )
    }

    fn shift(&mut self, Move { row, members, to }: &Move) -> Result<()> {
        let Some(row) = self.database.row(*row)? else { return Ok(()) };
        // Its port may have it in hand, and would take it for another under a new id.
        if to.as_ref().is_some_and(|to| to.due == AT_ONCE)
            && row.state.due <= self.now + ALL_BUT_DUE
        {
            return Ok(());
        }
        let (moved, left) = match row.members == *members {
            true => (row.members, Members::new()),
            false => (&row.members & members, &row.members - members),
        };
        self.count(&row.port, &row.state, -(moved.len() as i64));
        match left.min() {
            None => self.database.execute("DELETE FROM queue WHERE id = ?1", values![row.id])?,
            Some(first) => {
                let sql = "UPDATE queue SET first = ?1, count = ?2, members = ?3 WHERE id = ?4";
                self.database
                    .execute(sql, values![first, left.len(), super::packed(left), row.id])?
            }
        };
        match to {
            Some(state) if !moved.is_empty() => {
                self.insert(&row.port, [row.batch, row.place], moved, state)?
            }
            _ => _ = self.thinned.insert(row.batch),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Aftermath> {
        if !self.thinned.is_empty() {
            let thinned = listed(&Vec::from_iter(self.thinned));
            let sql = format!("SELECT segment FROM batches WHERE id {AMONG}");
            self.segments
                .extend(self.database.column(&sql, values![thinned])?.into_iter().map(SegmentId));
            let sql = format!(
                "DELETE FROM batches WHERE id {AMONG} AND NOT EXISTS (SELECT 1 FROM queue WHERE batch = batches.id)"
            );
            self.database.execute(&sql, values![thinned])?;
        }
        for ((process, version), [waiting, suspended]) in self.populations {
            let sql = "INSERT INTO populations AS p VALUES (?1, ?2, ?3, ?4) ON CONFLICT (process, version)
                       DO UPDATE SET waiting = p.waiting + ?3, suspended = p.suspended + ?4";
            self.database.execute(sql, values![process, version, waiting, suspended])?;
            self.database.execute("DELETE FROM populations WHERE waiting + suspended = 0", &[])?;
            self.queues.entry(process).or_default();
        }
        let mut growth = 0;
        for (port, [waiting, retrying, suspended]) in self.backlogs {
            let sql = "INSERT INTO backlog AS b VALUES (?1, ?2, ?3, ?4) ON CONFLICT (port) DO UPDATE
                       SET waiting = b.waiting + ?2, retrying = b.retrying + ?3, suspended = b.suspended + ?4";
            self.database.execute(sql, values![port, waiting, retrying, suspended])?;
            growth += waiting + retrying;
        }
        Ok(Aftermath { thinned: self.segments, growth, queues: self.queues })
    }
}

fn enqueued(((port, state), members): &(&(String, State), Members)) -> Enqueued {
    let reason = state.reason.as_ref().and_then(|own| own.lines().next()).map(str::to_owned);
    Enqueued {
        port: port.clone(),
        is_suspended: state.is_suspended,
        reason,
        members: members.clone(),
    }
}
