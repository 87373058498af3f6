//! Gives space back: files without batches, files with few messages left, and free pages.

use std::time::{Duration, Instant};

use super::database::values;
use super::segments::SegmentId;
use super::transaction::{BatchId, Members, Move, Transaction, now};
use super::{MessageBox, ReadBuffer, Site};
use crate::error::{ErrorKind, Result};
use crate::parallel::lock;

/// A smaller file is not worth rewriting.
const WORTH_COMPACTING: u64 = 256 << 10;
/// A file that lost messages this recently is probably being drained.
const STILL_DRAINING: Duration = Duration::from_secs(5);
const QUIET: Duration = Duration::from_secs(1);

impl MessageBox {
    /// Removes those of the files that no batch is in, and marks the others for a closer look.
    pub(super) fn reclaim(&self, segments: impl IntoIterator<Item = SegmentId>) {
        // An embedded store's host may still be appending to the file.
        let may_remove = self.is_host || self.cluster().is_some();
        for segment in segments.into_iter().filter(|_| may_remove) {
            // In this order, since a hold ends only after its commit.
            if !self.segments.is_held(segment) && matches!(self.read().is_used(segment), Ok(false))
            {
                lock(&self.recent).batches.retain(|(_, own, _)| *own != segment);
                self.segments.remove(segment);
                lock(&self.thinned).remove(&segment);
            } else {
                lock(&self.thinned).insert(segment, Instant::now());
            }
        }
    }

    /// Looks at every file, for what a crash or an operator has left. Returns whether it could.
    pub(super) fn sweep(&self) -> Result<bool> {
        let settled = match &self.site {
            Site::Embedded(own) => own.settled_files(&self.segments)?,
            Site::Shared(own) => {
                self.settle_doubts()?;
                Some(own.settled_files(&self.segments)?)
            }
        };
        Ok(settled.map(|all| self.reclaim(all)).is_some())
    }

    /// Does whatever tidying is due, or with `is_last` all of it. With none to do, it costs a few
    /// comparisons.
    pub fn tidy(&self, is_last: bool) -> Result<()> {
        *lock(&self.needs_sweep) |=
            self.cluster().is_some_and(|own| own.standing.take_need_to_sweep());
        if std::mem::take(&mut *lock(&self.needs_sweep)) && !matches!(self.sweep(), Ok(true)) {
            *lock(&self.needs_sweep) = true;
        }
        let is_quiet = |at: &mut Instant| is_last || at.elapsed() >= QUIET;
        let has_gone_quiet = lock(&self.last_commit).take_if(is_quiet).is_some();
        if has_gone_quiet {
            lock(&self.recent).batches.clear();
            let mut writer = lock(&self.writer);
            let is_worth_ending = |length| is_last || length >= WORTH_COMPACTING;
            let is_spent = |id| matches!(writer.database.is_used(id), Ok(false));
            let ends = writer
                .shared
                .as_ref()
                .is_some_and(|file| is_worth_ending(file.length) || is_spent(file.hold.id));
            let ended = writer.shared.take_if(|_| ends).map(|file| file.hold.id);
            drop(writer);
            self.reclaim(ended);
        }
        let is_settled =
            |_: &SegmentId, at: &mut Instant| is_last || at.elapsed() >= STILL_DRAINING;
        let settled: Vec<_> = lock(&self.thinned).extract_if(is_settled).collect();
        for (segment, _) in
            settled.into_iter().filter(|(segment, _)| !self.segments.is_held(*segment))
        {
            match self.compact(segment) {
                // Its port reports it when it gets there.
                Err(error) if error.kind() == ErrorKind::Corrupt => {}
                compacted => compacted?,
            }
        }
        let has_expired = self.forget_expired()? | self.shorten_trail()?;
        if has_gone_quiet {
            lock(&self.writer).database.engine.shrink()?;
        } else if has_expired {
            lock(&self.last_commit).get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    fn forget_expired(&self) -> Result<bool> {
        if !self.read().finds("SELECT 1 FROM notes WHERE expires <= ?1 LIMIT 1", values![now()])? {
            return Ok(false);
        }
        let sql = "DELETE FROM notes WHERE key IN (SELECT key FROM notes WHERE expires <= ?1 LIMIT 20000)";
        lock(&self.writer).database.write(self.lease()?, |own| own.execute(sql, values![now()]))?;
        Ok(true)
    }

    /// Drops the tracking entries that are past their age or their room, and the bodies they keep.
    fn shorten_trail(&self) -> Result<bool> {
        let Some(tracking) = lock(&self.tracking).clone() else { return Ok(false) };
        let mut has_shortened = false;
        while !self.read().overdue(&tracking, 1)?.is_empty() {
            let (overdue, mut moves) = (self.read().overdue(&tracking, 4096)?, Vec::new());
            for batch in overdue.iter().filter_map(|(_, batch)| *batch) {
                let rows = self.read().held(0, batch, 0, 1)?.into_iter();
                moves.extend(rows.map(|row| Move { row: row.id, members: row.members, to: None }));
            }
            if !moves.is_empty() {
                self.commit(Transaction { moves, ..Transaction::default() })?;
            }
            let last = overdue.last().map(|(total, _)| *total);
            lock(&self.writer).database.write(self.lease()?, |own| {
                // Another host may have been at it too.
                let is_same = own.overdue(&tracking, overdue.len() as u32)? == overdue;
                own.execute(
                    "DELETE FROM trail WHERE total <= ?1",
                    values![last.filter(|_| is_same)],
                )
            })?;
            has_shortened = true;
        }
        Ok(has_shortened)
    }

    /// Moves the messages out of a file, if they take up less than a quarter of it.
    fn compact(&self, segment: SegmentId) -> Result<()> {
        let size = self.segments.vault.size(&segment.to_string()).unwrap_or(0);
        if size < WORTH_COMPACTING {
            return Ok(());
        }
        let batches = self.read().batches_in(segment)?;
        if batches.iter().map(|(_, wanted)| wanted).sum::<f64>() * 4.0 > size as f64 {
            return Ok(());
        }
        let (mut draft, mut copied) = (self.draft(), 0);
        for (id, _) in batches {
            let wanted = self.wanted(id)?;
            let Some(batch) = self.batch(id)?.filter(|_| !wanted.is_empty()) else { continue };
            let (mut buffer, mut context) = (ReadBuffer::default(), None);
            for number in &wanted {
                let stored = batch.get(number)?;
                // The guess counted messages, and those that are left may be the large ones.
                copied += stored.stored_size();
                if copied > size / 2 {
                    return Ok(());
                }
                context.take_if(|(last, _)| !stored.shares_context(*last));
                let (_, message) = context.get_or_insert_with(|| (stored, stored.to_message([])));
                draft.add_to_batch(
                    &stored.heading(message),
                    |values| stored.own_properties().for_each(|own| values.set(own)),
                    |draft| draft.measure(|out| stored.write_stored(&mut buffer, out)),
                )?;
            }
            draft.close_in_place_of(id, &wanted)?;
        }
        self.commit(Transaction { published: Some(draft.finish()?), ..Transaction::default() })
            .map(drop)
    }

    /// The messages of a batch that are in any queue. They can only get fewer.
    fn wanted(&self, batch: BatchId) -> Result<Members> {
        let rows = self.read().rows_of(batch)?;
        Ok(rows.into_iter().fold(Members::new(), |all, row| all | row.members))
    }
}
