//! The instances of processes and the open aggregates: their rows, and the index of their keys.

use serde::{Deserialize, Serialize};

use super::database::{Database, Record, values};
use super::transaction::{Row, RowId, Time};
use crate::error::Result;
use crate::message::MessageId;

/// They grow with time, so that new rows go to their table's end.
pub(crate) type InstanceId = i64;

const INSTANCE: &str = "id, process, version, revision, due, interchange, record";

#[derive(Debug, Clone, Default)]
pub(crate) struct InstanceRow {
    pub id: InstanceId,
    pub process: String,
    /// Of the definition that it runs on.
    pub version: i64,
    /// How often it has been stored. It is a conflict to store one that has changed meanwhile.
    pub revision: i64,
    /// When it goes on without a message.
    pub due: Option<Time>,
    /// The interchange that it works on, if an aggregate waits for that.
    pub interchange: Option<String>,
    pub record: InstanceRecord,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct InstanceRecord {
    /// Tells it from earlier instances that had its row.
    pub salt: u64,
    pub started: Time,
    /// The correlation values that find it.
    pub keys: Vec<String>,
    /// What it is doing, in words.
    pub position: String,
    /// Why it is suspended, if it is.
    pub reason: Option<String>,
    /// Only its process can read this.
    pub state: Vec<u8>,
}

pub(crate) enum InstanceChange {
    Put(InstanceRow),
    /// With all the messages that it still holds.
    Remove(InstanceRow),
}

/// How many instances there are of one version of a process.
#[derive(Debug, Clone)]
pub(crate) struct Population {
    pub process: String,
    pub version: i64,
    pub waiting: u64,
    pub suspended: u64,
}

/// What some queues had at one moment.
pub(crate) struct Underway {
    pub rows: Vec<Row>,
    /// Those of the interchanges asked for that an instance is working on.
    pub interchanges: Vec<String>,
}

impl InstanceRow {
    /// What operators call it.
    pub fn guid(&self) -> MessageId {
        MessageId(uuid::Uuid::from_u64_pair(self.record.salt, self.id as u64))
    }

    /// The row that an instance of this name would have.
    pub fn id_in(guid: MessageId) -> InstanceId {
        guid.0.as_u64_pair().1 as InstanceId
    }

    pub fn is_suspended(&self) -> bool {
        self.record.reason.is_some()
    }
}

impl InstanceChange {
    pub(super) fn row(&self) -> &InstanceRow {
        let (Self::Put(row) | Self::Remove(row)) = self;
        row
    }
}

/// Keys may share one, so whoever finds an instance compares the key itself.
fn digest(process: &str, key: &str) -> i64 {
    use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
    xxh3_64_with_seed(key.as_bytes(), xxh3_64(process.as_bytes())) as i64
}

impl Database {
    pub fn instance(&self, id: InstanceId) -> Result<Option<InstanceRow>> {
        self.one(
            &format!("SELECT {INSTANCE} FROM instances WHERE id = ?1"),
            values![id],
            read_instance,
        )
    }

    /// The instances that may have this key, the oldest first.
    pub fn correlated(&self, process: &str, key: &str) -> Result<Vec<InstanceId>> {
        let sql = "SELECT instance FROM correlations WHERE key = ?1 ORDER BY instance";
        self.column(sql, values![digest(process, key)])
    }

    /// The first `most` whose time has come `by` then, with that time.
    pub fn timers(&self, process: &str, by: Time, most: u32) -> Result<Vec<(InstanceId, Time)>> {
        let sql = "SELECT id, due FROM instances WHERE process = ?1 AND due <= ?2 ORDER BY due, id LIMIT ?3";
        self.all(sql, values![process, by, most], |record| Ok((record.get(0)?, record.get(1)?)))
    }

    /// A page of those whose ids come after this one.
    pub fn instances(
        &self,
        process: Option<&str>,
        is_suspended: Option<bool>,
        after: InstanceId,
    ) -> Result<Vec<InstanceRow>> {
        let sql = format!(
            "SELECT {INSTANCE} FROM instances WHERE id > ?1 AND process = coalesce(?2, process)
             AND suspended = coalesce(?3, suspended) ORDER BY id LIMIT 256"
        );
        self.all(&sql, values![after, process, is_suspended], read_instance)
    }

    pub fn populations(&self) -> Result<Vec<Population>> {
        let sql = "SELECT process, version, waiting, suspended FROM populations ORDER BY process, version";
        self.all(sql, &[], |record| {
            let (process, version) = (record.get(0)?, record.get(1)?);
            Ok(Population { process, version, waiting: record.get(2)?, suspended: record.get(3)? })
        })
    }

    pub fn interchanges_of(&self, process: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT interchange FROM instances WHERE process = ?1 AND interchange IS NOT NULL";
        self.column(sql, values![process])
    }

    pub fn instances_on(&self, process: &str, interchange: &str) -> Result<Vec<InstanceId>> {
        let sql = "SELECT id FROM instances WHERE process = ?1 AND interchange = ?2 AND suspended = 0 ORDER BY id";
        self.column(sql, values![process, interchange])
    }

    /// What is not suspended in `queues`, of the rows that came after this one.
    pub fn underway(
        &self,
        queues: &[String],
        after: RowId,
        interchanges: &[String],
    ) -> Result<Underway> {
        let look = || {
            let mut found = Underway { rows: Vec::new(), interchanges: Vec::new() };
            for queue in queues {
                found.rows.extend(self.moving_rows(queue, after)?);
            }
            let sql = "SELECT 1 FROM instances WHERE process = ?1 AND interchange = ?2 AND suspended = 0 LIMIT 1";
            for interchange in interchanges {
                // The first is the aggregate's own, whose instances are what waits.
                for queue in &queues[1..] {
                    if self.finds(sql, values![queue, interchange])? {
                        found.interchanges.push(interchange.clone());
                    }
                }
            }
            Ok(found)
        };
        let found = self.engine.begin_reading().and_then(|()| look());
        self.engine.roll_back();
        found
    }

    /// Makes the change, to a row that was `old`.
    pub(super) fn change_instance(
        &self,
        old: Option<&InstanceRow>,
        change: &InstanceChange,
    ) -> Result<()> {
        let InstanceRow { id, process, version, revision, due, interchange, record } = change.row();
        let new = match change {
            InstanceChange::Put(row) => {
                let sql = "INSERT INTO instances VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (id) DO UPDATE
                           SET version = ?3, revision = ?4, suspended = ?5, due = ?6, interchange = ?7, record = ?8";
                let (is_suspended, bytes) = (row.is_suspended(), super::encoded(record));
                let revision = revision + 1;
                let values =
                    values![id, process, version, revision, is_suspended, due, interchange, bytes];
                self.execute(sql, values).map(|_| &record.keys[..])?
            }
            InstanceChange::Remove(_) => {
                self.execute("DELETE FROM instances WHERE id = ?1", values![id]).map(|_| &[][..])?
            }
        };
        let old = old.map_or(&[][..], |row| &row.record.keys);
        for (sql, keys, others) in [
            ("DELETE FROM correlations WHERE key = ?1 AND instance = ?2", old, new),
            ("INSERT INTO correlations VALUES (?1, ?2) ON CONFLICT DO NOTHING", new, old),
        ] {
            for key in keys.iter().filter(|key| !others.contains(key)) {
                self.execute(sql, values![digest(process, key), id])?;
            }
        }
        Ok(())
    }
}

fn read_instance(record: Record<'_>) -> Result<InstanceRow> {
    Ok(InstanceRow {
        id: record.get(0)?,
        process: record.get(1)?,
        version: record.get(2)?,
        revision: record.get(3)?,
        due: record.get(4)?,
        interchange: record.get(5)?,
        record: super::decoded("an instance", record.get(6)?)?,
    })
}
