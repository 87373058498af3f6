//! A host's spell of work at a post: a send port, a process or a polled location.
//!
//! Whatever it claims or stages is marked with its id, which is never used again. It stays in the
//! table after its end, until another at that post has completed what it left half done.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::standing::{Standing, TURNOVER};
use super::{Client, Cluster};
use crate::error::Result;
use crate::messagebox::database::{AMONG, Database, ROW, in_order, listed, read_row, values};
use crate::messagebox::lease::{Lease, lost_lease};
use crate::messagebox::{Due, Row, RowId};
use crate::parallel::lock;

pub(crate) type ShiftId = i64;

/// A claim ends with the row that brings it to so many messages, or to so many bytes of batches.
const CLAIMED_MESSAGES: u64 = 1024;
const CLAIMED_BYTES: u64 = 1 << 20;

/// Dropping it ends it.
pub(crate) struct Shift {
    pub id: ShiftId,
    pub lease: Arc<Lease>,
    post: String,
    is_alone: bool,
    /// Whether all that were alone before it have been cleared up after.
    is_clear: AtomicBool,
    standing: Arc<Standing>,
    client: Arc<dyn Client>,
    ended: Arc<Mutex<Vec<Ended>>>,
}

#[derive(Clone)]
pub(super) struct Ended {
    pub post: String,
    pub id: ShiftId,
}

impl Cluster {
    /// Gives `None` if it would work beside another, and either of them must be alone.
    pub fn begin_shift(&self, post: &str, is_alone: bool) -> Result<Option<Shift>> {
        let (lease, database) = (self.standing.lease()?, self.database());
        let sql = "SELECT 1 FROM shifts WHERE post = ?1 AND (is_alone AND id = keeper OR ?2) AND lease IN (SELECT id FROM leases)";
        let is_taken = || database.finds(sql, values![post, is_alone]);
        if is_taken()? {
            return Ok(None);
        }
        // Made first, so that it is ended even if only the answer to its commit is lost.
        let shift = Shift {
            id: (uuid::Uuid::new_v4().as_u64_pair().1 as i64 & i64::MAX).max(1),
            lease,
            post: post.to_owned(),
            is_alone,
            is_clear: false.into(),
            standing: Arc::clone(&self.standing),
            client: Arc::clone(&self.client),
            ended: Arc::clone(&self.heartbeat.ended),
        };
        let has_begun = database.write(Some(shift.lease.id), |database| {
            let sql = "INSERT INTO shifts VALUES (?1, ?2, ?3, ?2, ?4)";
            let values = values![post, shift.id, is_alone, shift.lease.id];
            (!is_taken()?).then(|| database.execute(sql, values)).transpose()
        })?;
        Ok(has_begun.map(|()| shift))
    }
}

impl Shift {
    /// Takes on the shifts at its post that have ended, and has `clear_up` complete each.
    pub fn take_over(&self, mut clear_up: impl FnMut(ShiftId) -> Result<()>) -> Result<()> {
        const LEFT: &str = "post = ?1 AND id <> ?2
            AND (keeper = ?2 OR NOT EXISTS (SELECT FROM leases WHERE leases.id = lease))";
        let (database, lease) = (Database { engine: self.client.engine() }, Some(self.lease.id));
        if !database
            .finds(&format!("SELECT 1 FROM shifts WHERE {LEFT}"), values![self.post, self.id])?
        {
            return Ok(());
        }
        let sql = format!("UPDATE shifts SET keeper = ?2, lease = ?3 WHERE {LEFT} RETURNING id");
        for id in
            database.write(lease, |own| own.column(&sql, values![self.post, self.id, lease]))?
        {
            // Another host may be able to.
            clear_up(id).inspect_err(|_| _ = self.hand_back(&database))?;
            database.write(lease, |database| {
                for sql in [
                    "UPDATE queue SET claimant = NULL WHERE port = ?1 AND suspended = 0 AND claimant = ?2",
                    "DELETE FROM shifts WHERE post = ?1 AND id = ?2",
                ] {
                    database.execute(sql, values![self.post, id])?;
                }
                announce_turnover(database)
            })?;
        }
        Ok(())
    }

    fn hand_back(&self, database: &Database) -> Result<()> {
        let sql = "UPDATE shifts SET lease = NULL WHERE post = ?1 AND keeper = ?2 AND id <> ?2";
        database.execute(sql, values![self.post, self.id])?;
        announce_turnover(database)
    }

    /// Of its port's first `most` rows that are due and not taken, some that no other shift has.
    /// They are this shift's from now on. It takes few, so that there is work left for others.
    pub fn claim(
        &self,
        due: Due,
        is_taken: &dyn Fn(RowId) -> bool,
        most: usize,
    ) -> Result<Vec<Row>> {
        let database = Database { engine: self.client.engine() };
        if self.is_alone {
            return database.due(&self.post, due, is_taken, most);
        }
        // One that was alone has claimed nothing, and may have begun to deliver anything.
        if !self.is_clear.load(Relaxed) {
            if database
                .finds("SELECT 1 FROM shifts WHERE post = ?1 AND is_alone", values![self.post])?
            {
                return Ok(Vec::new());
            }
            self.is_clear.store(true, Relaxed);
        }
        // The lock on its own row has a take-over wait, and so release this claim too.
        let sql = format!(
            "UPDATE queue SET claimant = ?2 WHERE id IN (
                 SELECT id FROM queue WHERE coalesce(claimant, ?2) = ?2 AND id IN (SELECT id FROM (
                     SELECT q.id, sum(count) OVER earlier AS messages, sum(length) OVER earlier AS bytes
                     FROM queue AS q JOIN batches AS b ON b.id = batch WHERE q.id {AMONG}
                     WINDOW earlier AS (ORDER BY due, place, first ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW)
                 ) AS sums WHERE messages IS NULL OR messages < {CLAIMED_MESSAGES} AND bytes < {CLAIMED_BYTES})
                 FOR UPDATE SKIP LOCKED
             ) AND EXISTS (SELECT FROM shifts WHERE post = ?3 AND id = ?2 AND keeper = ?2 FOR SHARE)
             RETURNING {ROW}"
        );
        for misses in 0.. {
            let ids = database.due_ids(&self.post, due, Some(self.id), is_taken, most)?;
            if ids.is_empty() {
                break;
            }
            let rows = database.all(&sql, values![listed(&ids), self.id, self.post], read_row)?;
            if !rows.is_empty() {
                return Ok(in_order(rows));
            } else if !self.lease.is_held() {
                return Err(lost_lease());
            }
            // Another was quicker, or has the row locked for a commit.
            std::thread::sleep(Duration::from_millis(misses.min(50)));
        }
        Ok(Vec::new())
    }
}

impl Drop for Shift {
    fn drop(&mut self) {
        let ended = Ended { post: std::mem::take(&mut self.post), id: self.id };
        let database = Database { engine: self.client.engine() };
        if self.standing.outage().is_some() || ended.record(&database).is_err() {
            lock(&self.ended).push(ended);
        }
    }
}

impl Ended {
    /// Leaves it, and those that it had taken on, to the next. If it has been cleared up after
    /// already, that is done again: it may have staged more since.
    pub fn record(&self, database: &Database) -> Result<()> {
        for sql in [
            "INSERT INTO shifts VALUES (?1, ?2, false, ?2, NULL) ON CONFLICT DO NOTHING",
            "UPDATE shifts SET lease = NULL WHERE post = ?1 AND keeper = ?2",
        ] {
            database.execute(sql, values![self.post, self.id])?;
        }
        announce_turnover(database)
    }
}

fn announce_turnover(database: &Database) -> Result<()> {
    database.execute("SELECT pg_notify(current_schema(), ?1)", values![TURNOVER])
}
