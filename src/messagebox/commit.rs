//! Grouped commits. Whoever gets the writer commits for all who wait.

use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hashbrown::HashSet;

use super::MessageBox;
use super::apply::{Aftermath, Changes};
use super::database::{Database, values};
use super::lease::{LeaseId, lost_lease};
use super::log::{self, Position};
use super::segments::{FULL, Hold, Segment, SegmentId};
use super::transaction::{Note, Outcome, Transaction};
use crate::disk::Operation;
use crate::error::{Error, ErrorKind, Result};
use crate::parallel::lock;

pub(super) struct Writer {
    pub database: Database,
    /// The file that small drafts share.
    pub shared: Option<Segment>,
    /// Where the database has the log's end, if it has one and that is known.
    log: Option<Option<Position>>,

    /// The files of commits that failed. A crash could still bring such a commit to light, until
    /// a later one has taken its place.
    doubtful: Vec<Hold>,
}

impl Writer {
    pub fn new(database: Database) -> Self {
        Self { database, shared: None, log: None, doubtful: Vec::new() }
    }

    fn position(&self) -> Option<Position> {
        self.shared.as_ref().map(|file| (file.hold.id, file.length))
    }
}

/// A transaction, and where its outcome goes.
pub(super) type Waiting = (Transaction, Arc<OnceLock<Result<Outcome, String>>>);

/// SQLite writes nothing for a commit that changes nothing.
pub(super) fn confirmation() -> Note {
    Note::put("confirmed".to_owned(), &fastrand::u64(..))
}

impl MessageBox {
    /// Returns when the transaction is durable. After an error it may yet come to light, until a
    /// later commit has succeeded.
    pub fn commit(&self, mut transaction: Transaction) -> Result<Outcome> {
        if !transaction.steps.is_empty() && !self.is_tracking() {
            transaction.steps.clear();
        }
        let outcome = Arc::new(OnceLock::new());
        lock(&self.waiting).push((transaction, Arc::clone(&outcome)));
        let (mut writer, mut thinned) = (lock(&self.writer), HashSet::new());
        if outcome.get().is_none() {
            let (mut waiting, lease) = (std::mem::take(&mut *lock(&self.waiting)), self.lease());
            if let Ok(Some(lease)) = lease {
                for (_, slot) in waiting.extract_if(.., |(own, _)| !own.is_all_under(lease)) {
                    _ = slot.set(Err(lost_lease().to_string()));
                }
            }
            let (group, slots): (_, Vec<_>) = waiting.into_iter().unzip();
            let outcomes =
                lease.and_then(|own| self.commit_group(&mut writer, own, group, &mut thinned));
            for (index, slot) in slots.iter().enumerate() {
                _ = slot.set(outcomes.as_ref().map(|all| all[index]).map_err(Error::to_string));
            }
        }
        drop(writer);
        self.reclaim(thinned);
        let outcome =
            outcome.get().cloned().unwrap_or_else(|| Err("a commit broke off".to_owned()));
        outcome.map_err(|message| Error::new(ErrorKind::Io, message))
    }

    /// Settles whether the commits before it took place, by making one that is certain.
    pub fn confirm(&self) -> Result<()> {
        self.commit(Transaction::of_notes(vec![confirmation()])).map(drop)
    }

    /// Frees the files of failed commits, which otherwise wait for the next commit.
    pub(super) fn settle_doubts(&self) -> Result<()> {
        let is_settled = lock(&self.writer).doubtful.is_empty();
        if is_settled { Ok(()) } else { self.confirm() }
    }

    /// `thinned` gets the files that may now have room to give back.
    pub(super) fn commit_group(
        &self,
        writer: &mut Writer,
        lease: Option<LeaseId>,
        mut group: Vec<Transaction>,
        thinned: &mut HashSet<SegmentId>,
    ) -> Result<Vec<Outcome>> {
        *lock(&self.last_commit) = Some(Instant::now());
        let has_log = writer.shared.is_some() && writer.log == Some(writer.position());
        let is_logged = has_log && group.iter().all(Transaction::can_be_logged);
        let written = self
            .write_shared(writer, &mut group, is_logged)
            .and_then(|()| writer.database.engine.set_syncs(!is_logged));
        let committed = written.and_then(|()| self.write_rows(writer, lease, &mut group));
        let holds = |own: Transaction| own.published.into_iter().flat_map(|draft| draft.holds);
        let (outcomes, aftermath) = match committed {
            Ok(committed) => committed,
            Err(error) => {
                // Nothing is known of the shared file's end, so it gets no more.
                let shared = writer.shared.take().map(|file| file.hold);
                let all = group.into_iter().flat_map(holds).chain(shared);
                writer.doubtful.extend(all.filter(|hold| hold.is_known));
                writer.log = None;
                return Err(error);
            }
        };
        for (own, outcome) in group.into_iter().zip(&outcomes) {
            holds(own).for_each(|mut hold| hold.is_known = *outcome == Outcome::Committed);
        }
        self.backlog.fetch_add(aftermath.growth, Relaxed);
        writer.log = self.keeps_log().then(|| writer.position());
        *thinned = aftermath.thinned;
        thinned.extend(writer.doubtful.drain(..).map(|hold| hold.id));
        // Among several hosts a file is committed once, so whoever consumes it may remove it.
        let ended = writer.shared.take_if(|file| file.length >= FULL || lease.is_some());
        let may_be_unused = lease.is_none() || outcomes.contains(&Outcome::Conflict);
        thinned.extend(ended.map(|file| file.hold.id).filter(|_| may_be_unused));
        Ok(outcomes)
    }

    fn keeps_log(&self) -> bool {
        self.is_host && self.cluster().is_none()
    }

    fn write_shared(
        &self,
        writer: &mut Writer,
        group: &mut [Transaction],
        is_logged: bool,
    ) -> Result<()> {
        if group.iter().flat_map(|own| &own.published).all(|draft| draft.shared.is_empty()) {
            return Ok(());
        }
        let file = match &mut writer.shared {
            Some(file) => file,
            none => none.insert(
                self.segments.create().and_then(|file| self.segments.sync().map(|()| file))?,
            ),
        };
        if is_logged {
            log::begin_frame(file, group)?;
        }
        for draft in group.iter_mut().flat_map(|own| &mut own.published) {
            draft.shared_at = Some((file.hold.id, file.length));
            file.write_all(&draft.shared)?;
        }
        if is_logged {
            file.prepare_ahead()?;
        }
        file.sync()
    }

    fn write_rows(
        &self,
        writer: &mut Writer,
        lease: Option<LeaseId>,
        group: &mut [Transaction],
    ) -> Result<(Vec<Outcome>, Aftermath)> {
        let (position, database) = (writer.position(), &writer.database);
        let mut write = || {
            if writer
                .shared
                .as_ref()
                .zip(lease)
                .is_some_and(|(file, own)| file.hold.id.lease() != own)
            {
                return Err(lost_lease());
            }
            database.engine.begin_writing(lease)?;
            let mut changes = Changes::new(database);
            let outcomes = group.iter_mut().map(|own| changes.apply(own)).collect::<Result<_>>()?;
            if self.keeps_log() && writer.log != Some(position) {
                let key = log::POSITION.to_owned();
                database.keep(&match position {
                    Some(position) => Note::put(key, &position),
                    None => Note::removal(key),
                })?;
            }
            let aftermath = changes.finish()?;
            if let Some((cluster, lease)) = self.cluster().zip(lease)
                && let Some(notice) = cluster.standing.notice(lease, aftermath.queues.iter())
            {
                database.execute("SELECT pg_notify(current_schema(), ?1)", values![notice])?;
            }
            let holds = group
                .iter_mut()
                .flat_map(|own| &mut own.published)
                .flat_map(|draft| &mut draft.holds);
            holds
                .chain(writer.shared.as_mut().map(|file| &mut file.hold))
                .for_each(|hold| hold.is_known = true);
            let commit = || database.engine.commit().map_err(io::Error::from);
            let committed = self.disk.run(Operation::Commit, commit);
            committed.map_err(|error| Error::io("commit to the store", error))?;
            Ok((outcomes, aftermath))
        };
        write().inspect_err(|_| database.engine.roll_back())
    }
}
