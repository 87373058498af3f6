//! The tables of batches, queues and notes, on any [`Engine`].

mod engine;
mod sqlite;

use std::borrow::Cow;

pub(crate) use engine::{AsValue, Engine, FromValue, Record, Value, values};
use hashbrown::HashSet;
pub(super) use sqlite::Sqlite;

use super::drafted::Extent;
use super::instances::InstanceId;
use super::lease::LeaseId;
use super::segments::SegmentId;
use super::transaction::{BatchId, Holder, Note, Row, RowId, State, Time};
use crate::error::{Error, ErrorKind, Result};

pub(super) const ROW: &str =
    "id, port, batch, members, suspended, due, attempts, reason, since, place, holder, slot";
/// Follows a column, to say that it is in the list that [`listed`] has made of the first parameter.
pub(crate) const AMONG: &str = "IN (SELECT value FROM json_each(?1))";
/// An index of PostgreSQL holds no more than 2,704 bytes.
const LONGEST_KEY: usize = 2048;

/// How many messages a port's queue has in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backlog {
    /// Not tried yet.
    pub waiting: u64,
    /// To be tried again.
    pub retrying: u64,
    /// Kept until they are resumed or terminated.
    pub suspended: u64,
}

/// Which of a port's rows are wanted.
#[derive(Clone, Copy)]
pub(crate) enum Due {
    /// Those that have never been tried, in the order of publication.
    Fresh,
    /// Those whose next attempt is not after this time.
    RetriesBy(Time),
}

pub(crate) struct Database {
    pub(super) engine: Box<dyn Engine>,
}

impl Database {
    pub(super) fn execute(&self, sql: &str, values: &[Value<'_>]) -> Result<()> {
        self.engine.execute(sql, values)
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        values: &[Value<'_>],
        read: impl Fn(Record<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut found = None;
        self.engine.query(sql, values, &mut |record| {
            found = Some(read(record)?);
            Ok(false)
        })?;
        Ok(found)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        values: &[Value<'_>],
        read: impl Fn(Record<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.engine.query(sql, values, &mut |record| {
            all.push(read(record)?);
            Ok(true)
        })?;
        Ok(all)
    }

    /// The first column of the first record.
    pub(super) fn value<T: for<'a> FromValue<'a>>(
        &self,
        sql: &str,
        values: &[Value<'_>],
    ) -> Result<Option<T>> {
        self.one(sql, values, |record| record.get(0))
    }

    /// The first column of each record.
    pub(super) fn column<T: for<'a> FromValue<'a>>(
        &self,
        sql: &str,
        values: &[Value<'_>],
    ) -> Result<Vec<T>> {
        self.all(sql, values, |record| record.get(0))
    }

    pub(super) fn finds(&self, sql: &str, values: &[Value<'_>]) -> Result<bool> {
        Ok(self.one(sql, values, |_| Ok(()))?.is_some())
    }

    /// Does `work` as one transaction, in its turn.
    pub(super) fn write<T>(
        &self,
        lease: Option<LeaseId>,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let done = self.engine.begin_writing(lease).and_then(|()| work(self));
        done.and_then(|value| self.engine.commit().map(|()| value))
            .inspect_err(|_| self.engine.roll_back())
    }

    pub fn row(&self, id: RowId) -> Result<Option<Row>> {
        self.one(&format!("SELECT {ROW} FROM queue WHERE id = ?1"), values![id], read_row)
    }

    /// The first `most` that are not taken.
    pub fn due(
        &self,
        port: &str,
        due: Due,
        is_taken: &dyn Fn(RowId) -> bool,
        most: usize,
    ) -> Result<Vec<Row>> {
        let ids = self.due_ids(port, due, None, is_taken, most)?;
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT {ROW} FROM queue WHERE id {AMONG}");
        Ok(in_order(self.all(&sql, values![listed(&ids)], read_row)?))
    }

    /// With a `claimant`, those that another has claimed are passed over.
    pub(super) fn due_ids(
        &self,
        port: &str,
        due: Due,
        claimant: Option<i64>,
        is_taken: &dyn Fn(RowId) -> bool,
        most: usize,
    ) -> Result<Vec<RowId>> {
        let (from, to): (Time, Time) = match due {
            Due::Fresh => (0, 0),
            Due::RetriesBy(time) => (1, time),
        };
        let unclaimed = claimant.map_or("", |_| "AND coalesce(claimant, ?5) = ?5");
        let sql = format!(
            "SELECT id FROM queue WHERE port = ?1 AND suspended = 0 AND due BETWEEN ?2 AND ?3
             {unclaimed} ORDER BY due, place, first LIMIT ?4"
        );
        let mut limit = most.max(32);
        loop {
            limit = limit.saturating_mul(8);
            let (mut ids, mut seen) = (Vec::new(), 0);
            let values = values![port, from, to, limit, claimant];
            self.engine.query(
                &sql,
                &values[..4 + usize::from(claimant.is_some())],
                &mut |record| {
                    seen += 1;
                    ids.extend(Some(record.get::<RowId>(0)?).filter(|id| !is_taken(*id)));
                    Ok(ids.len() < most)
                },
            )?;
            if ids.len() == most || seen < limit {
                return Ok(ids);
            }
        }
    }

    pub fn first_suspended(&self, port: &str) -> Result<Option<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM queue WHERE port = ?1 AND suspended = 1 ORDER BY due, place, first LIMIT 1"
        );
        self.one(&sql, values![port], read_row)
    }

    /// The time of a port's first retry after this one.
    pub fn next_retry(&self, port: &str, after: Time) -> Result<Option<Time>> {
        let sql = "SELECT due FROM queue WHERE port = ?1 AND suspended = 0 AND due > ?2 ORDER BY due LIMIT 1";
        self.value(sql, values![port, after])
    }

    /// A page of the rows with ids in `after + 1..=last`.
    pub fn rows(
        &self,
        port: Option<&str>,
        is_suspended: Option<bool>,
        after: RowId,
        last: RowId,
    ) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM queue NOT INDEXED WHERE id > ?1 AND id <= ?2
             AND port = coalesce(?3, port) AND (suspended = 1) = coalesce(?4, suspended = 1) ORDER BY id LIMIT 256"
        );
        self.all(&sql, values![after, last, port, is_suspended], read_row)
    }

    /// The first `most` rows that an instance has in a slot, of those that came after this one.
    pub fn held(
        &self,
        instance: InstanceId,
        slot: i64,
        after: RowId,
        most: u32,
    ) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM queue WHERE holder = ?1 AND slot = ?2 AND id > ?3 ORDER BY id LIMIT ?4"
        );
        self.all(&sql, values![instance, slot, after, most], read_row)
    }

    /// Those of an instance's rows that it has yet to receive.
    pub fn unreceived(&self, instance: InstanceId) -> Result<Vec<Row>> {
        let sql = format!("SELECT {ROW} FROM queue WHERE holder = ?1 AND slot > 0");
        self.all(&sql, values![instance], read_row)
    }

    /// A port's rows after this one that will go on without an operator.
    pub(super) fn moving_rows(&self, port: &str, after: RowId) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT {ROW} FROM queue INDEXED BY queue_in_order WHERE port = ?1 AND suspended = 0 AND id > ?2
             UNION ALL SELECT {ROW} FROM queue INDEXED BY queue_in_order
             WHERE port = ?1 AND suspended = 2 AND id > ?2 AND slot > 0
             AND (SELECT suspended FROM instances WHERE id = holder) = 0"
        );
        self.all(&sql, values![port, after], read_row)
    }

    pub fn last_row(&self) -> Result<RowId> {
        Ok(self.value("SELECT id FROM queue ORDER BY id DESC LIMIT 1", &[])?.unwrap_or(0))
    }

    pub fn rows_of(&self, batch: BatchId) -> Result<Vec<Row>> {
        self.all(&format!("SELECT {ROW} FROM queue WHERE batch = ?1"), values![batch], read_row)
    }

    pub(super) fn place_of(&self, batch: BatchId) -> Result<Option<(SegmentId, Extent)>> {
        let sql = r#"SELECT segment, "offset", seed, bodies, length FROM batches WHERE id = ?1"#;
        self.one(sql, values![batch], |record| {
            let (offset, seed) = (record.get(1)?, record.get(2)?);
            let extent = Extent { offset, seed, bodies: record.get(3)?, length: record.get(4)? };
            Ok((SegmentId(record.get(0)?), extent))
        })
    }

    pub(super) fn is_used(&self, segment: SegmentId) -> Result<bool> {
        self.finds("SELECT 1 FROM batches WHERE segment = ?1 LIMIT 1", values![segment.0])
    }

    pub(super) fn used_segments(&self) -> Result<HashSet<SegmentId>> {
        let used = self.column("SELECT DISTINCT segment FROM batches", &[])?;
        Ok(used.into_iter().map(SegmentId).collect())
    }

    /// A file's batches, each with a guess at how many of its bytes are still wanted.
    pub(super) fn batches_in(&self, segment: SegmentId) -> Result<Vec<(BatchId, f64)>> {
        let sql = "SELECT id, length, messages, (SELECT CAST(sum(count) AS BIGINT) FROM queue WHERE batch = b.id)
                   FROM batches AS b WHERE segment = ?1";
        self.all(sql, values![segment.0], |record| {
            let wanted = record.get::<Option<u64>>(3)?.unwrap_or(0) as f64;
            let share = (wanted / record.get::<u64>(2)? as f64).min(1.0);
            Ok((record.get(0)?, record.get::<u64>(1)? as f64 * share))
        })
    }

    pub(super) fn note(&self, key: &str, now: Time) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT value FROM notes WHERE key = ?1 AND (expires IS NULL OR expires > ?2)";
        self.value(sql, values![*storable(key), now])
    }

    /// Those whose keys begin with `prefix`.
    pub(super) fn notes(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let sql = "SELECT key, value FROM notes WHERE key >= ?1 AND key < ?2 ORDER BY key";
        let end = format!("{prefix}{}", char::MAX);
        self.all(sql, values![prefix, end], |record| Ok((record.get(0)?, record.get(1)?)))
    }

    pub(super) fn keep(&self, Note { key, value, expires, .. }: &Note) -> Result<()> {
        let sql = "INSERT INTO notes VALUES (?1, ?2, ?3)
                   ON CONFLICT (key) DO UPDATE SET value = ?2, expires = ?3";
        match value {
            Some(value) => self.execute(sql, values![*storable(key), value, expires]),
            None => self.execute("DELETE FROM notes WHERE key = ?1", values![*storable(key)]),
        }
    }

    pub fn backlogs(&self, port: Option<&str>) -> Result<Vec<(String, Backlog)>> {
        let sql = "SELECT port, waiting, retrying, suspended FROM backlog
                   WHERE port BETWEEN ?1 AND ?2 ORDER BY port";
        self.all(sql, values![port.unwrap_or(""), port.unwrap_or("\u{10ffff}")], |record| {
            let (waiting, retrying, suspended) = (record.get(1)?, record.get(2)?, record.get(3)?);
            Ok((record.get(0)?, Backlog { waiting, retrying, suspended }))
        })
    }
}

/// A key that an index cannot hold becomes its beginning and a digest.
fn storable(key: &str) -> Cow<'_, str> {
    if key.len() <= LONGEST_KEY && !key.contains('\0') {
        return key.into();
    }
    let beginning: String = key.chars().take_while(|c| *c != '\0').take(LONGEST_KEY / 8).collect();
    format!("{beginning}…{:032x}", xxhash_rust::xxh3::xxh3_128(key.as_bytes())).into()
}

/// For [`AMONG`].
pub(super) fn listed(ids: &[i64]) -> String {
    format!("{ids:?}")
}

/// That of their queue.
pub(super) fn in_order(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by_key(|row| (row.state.due, row.place, row.members.min(), row.id));
    rows
}

pub(super) fn read_row(record: Record<'_>) -> Result<Row> {
    let members = super::unpacked(record.get(3)?).map_err(|error| {
        Error::new(ErrorKind::Io, format!("a row of the store's queues cannot be read: {error}"))
    })?;
    let state = State {
        is_suspended: record.get::<i64>(4)? == 1,
        due: record.get(5)?,
        attempts: record.get(6)?,
        reason: record.get(7)?,
        holder: Option::zip(record.get(10)?, record.get(11)?)
            .map(|(instance, slot)| Holder { instance, slot }),
    };
    Ok(Row {
        id: record.get(0)?,
        port: record.get(1)?,
        batch: record.get(2)?,
        members,
        state,
        since: record.get(8)?,
        place: record.get(9)?,
    })
}
