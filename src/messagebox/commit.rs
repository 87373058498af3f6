//! Grouped commits. Whoever gets the writer commits for all who wait, with one sync of the shared
//! body file and one of the database.

use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::MessageBox;
use super::apply::{Aftermath, Changes};
use super::database::Database;
use super::segments::{FULL, Hold, Segment};
use super::transaction::{Note, Outcome, Transaction};
use crate::disk::Operation;
use crate::error::{Error, ErrorKind, Result};
use crate::parallel::lock;

pub(super) struct Writer {
    pub database: Database,
    /// The file that small drafts share.
    pub shared: Option<Segment>,
    /// The files of commits that failed. A crash could still bring such a commit to light, until
    /// a later one has taken its place in the log.
    doubtful: Vec<Hold>,
}

impl Writer {
    pub fn new(database: Database) -> Self {
        Self { database, shared: None, doubtful: Vec::new() }
    }
}

pub(super) struct Waiting {
    transaction: Transaction,
    outcome: Arc<OnceLock<Result<Outcome, String>>>,
}

/// SQLite writes nothing for a commit that changes nothing.
pub(super) fn confirmation() -> Note {
    Note::put("confirmed".to_owned(), &fastrand::u64(..))
}

impl MessageBox {
    /// Returns when the transaction is durable. After an error it is not visible, but a crash may
    /// yet make it so, until a later commit has succeeded.
    pub fn commit(&self, transaction: Transaction) -> Result<Outcome> {
        let outcome = Arc::new(OnceLock::new());
        lock(&self.waiting).push(Waiting { transaction, outcome: Arc::clone(&outcome) });
        let mut writer = lock(&self.writer);
        let mut thinned = Default::default();
        if outcome.get().is_none() {
            let mut group = std::mem::take(&mut *lock(&self.waiting));
            let committed = self
                .write_shared(&mut writer, &mut group)
                .and_then(|()| self.write_rows(&mut writer, &mut group));
            for (index, waiting) in group.into_iter().enumerate() {
                let own = committed.as_ref().map(|(outcomes, _)| outcomes[index]);
                let holds = waiting.transaction.published.into_iter().flat_map(|own| own.holds);
                match own {
                    Ok(Outcome::Conflict) => holds.for_each(|mut hold| hold.is_known = false),
                    Ok(Outcome::Committed) => {}
                    Err(_) => writer.doubtful.extend(holds.filter(|hold| hold.is_known)),
                }
                _ = waiting.outcome.set(own.map_err(Error::to_string));
            }
            if let Ok((_, aftermath)) = committed {
                thinned = aftermath.thinned;
                thinned.extend(writer.doubtful.drain(..).map(|hold| hold.id));
                self.backlog.fetch_add(aftermath.growth, Relaxed);
                thinned.extend(
                    writer.shared.take_if(|file| file.length >= FULL).map(|file| file.hold.id),
                );
            }
            *lock(&self.last_commit) = Some(Instant::now());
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

    fn write_shared(&self, writer: &mut Writer, group: &mut [Waiting]) -> Result<()> {
        let drafts = group.iter_mut().filter_map(|waiting| waiting.transaction.published.as_mut());
        let mut drafts = drafts.filter(|draft| !draft.shared.is_empty()).peekable();
        if drafts.peek().is_none() {
            return Ok(());
        }
        let mut file = match writer.shared.take() {
            Some(file) => file,
            None => self.segments.create().and_then(|file| self.segments.sync().map(|()| file))?,
        };
        let written = drafts.try_for_each(|draft| {
            draft.shared_at = Some((file.hold.id, file.length));
            file.write_all(&draft.shared)
        });
        // After a failure nothing is known of the file's end, so it gets no more.
        let synced = written.map_err(Error::from).and_then(|()| file.sync());
        match synced {
            Ok(()) => writer.shared = Some(file),
            Err(_) => writer.doubtful.extend(Some(file.hold).filter(|hold| hold.is_known)),
        }
        synced
    }

    fn write_rows(
        &self,
        writer: &mut Writer,
        group: &mut [Waiting],
    ) -> Result<(Vec<Outcome>, Aftermath)> {
        let database = &writer.database;
        let mut write = || {
            database.execute("BEGIN IMMEDIATE", [])?;
            let mut changes = Changes::new(database);
            let outcomes = group.iter_mut().map(|waiting| changes.apply(&mut waiting.transaction));
            let (outcomes, aftermath) = (outcomes.collect::<Result<_>>()?, changes.finish()?);
            let drafts =
                group.iter_mut().filter_map(|waiting| waiting.transaction.published.as_mut());
            let holds = drafts.flat_map(|draft| &mut draft.holds);
            holds
                .chain(writer.shared.as_mut().map(|file| &mut file.hold))
                .for_each(|hold| hold.is_known = true);
            let commit = || database.execute("COMMIT", []).map_err(io::Error::from);
            let committed = self.segments.disk.run(Operation::Commit, commit);
            committed.map_err(|error| Error::io("commit to the store", error))?;
            Ok((outcomes, aftermath))
        };
        write().inspect_err(|_| _ = database.execute("ROLLBACK", []))
    }
}
