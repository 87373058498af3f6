//! Moves all that an embedded store holds into a shared one.

use std::io::Write;
use std::path::Path;

use hashbrown::HashMap;

use super::SharedStore;
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::messagebox::database::{Database, Value, values};
use crate::messagebox::embedded::{MOVED, has_database};
use crate::messagebox::segments::{Hold, SegmentId};
use crate::messagebox::{ID, MessageBox, Note, Site, Transaction, encoded, log};

/// Their columns are in the same order in both, and those that only PostgreSQL has come last.
const TABLES: [&str; 8] =
    ["batches", "queue", "backlog", "notes", "instances", "correlations", "populations", "trail"];

impl MessageBox {
    /// Returns whether it was still to do. The folder keeps its files, and is of no use afterwards.
    pub fn migrate(folder: &Path, to: &SharedStore) -> Result<bool> {
        let (from, shown) = (folder.display(), to.server.shown());
        if !has_database(folder)? {
            return Err(Error::usage(format!("there is no store in {from}")));
        }
        let source = Self::host_folder(folder, Disk::default())?;
        let Site::Embedded(embedded) = &source.site else { unreachable!("it is a folder") };
        let busy = || Error::usage(format!("an operator's command is using the store {from}"));
        let _guard = embedded.exclude_visitors()?.ok_or_else(busy)?;
        let target = Self::join(to, None)?;
        let name = target.cluster().map(|own| own.name.clone()).unwrap_or_default();
        match source.note::<(String, String)>(MOVED)? {
            Some((earlier, other)) if earlier != name => {
                return Err(Error::usage(format!("the store {from} has been moved to {other}")));
            }
            Some(_) => {
                // In its turn, so that the earlier commit has come to an end one way or the other.
                let id = target.read().write(target.lease()?, |own| own.note(ID, 0))?;
                if id == Some(encoded(&source.id())) {
                    return Ok(false);
                }
                source.commit(Transaction::of_notes(vec![Note::removal(MOVED.into())]))?;
            }
            None => {}
        }
        require_unused(&target.read(), &shown)?;
        // Before the files, whose names it gives: with another, they could have been collected.
        let (lease, mut copies) = (target.lease()?, HashMap::new());
        let segments = source.read().used_segments()?;
        for segment in segments {
            copies.insert(segment, copy_file(&source, segment, &target)?);
        }
        target.segments.sync()?;
        target.read().write(lease, |database| {
            require_unused(database, &shown)?;
            copy_rows(&source.read(), database, &copies)?;
            copies.values_mut().flatten().for_each(|hold| hold.is_known = true);
            database.last_row()?;
            // When nothing else can fail, and first, so that no crash leaves both able to deliver.
            source.commit(Transaction::of_notes(vec![Note::put(MOVED.into(), &(&name, &shown))]))
        })?;
        Ok(true)
    }
}

fn require_unused(database: &Database, shown: &str) -> Result<()> {
    if database.finds("SELECT 1 FROM leases WHERE digest IS NOT NULL AND expires > clock()", &[])? {
        return Err(
            Error::usage(format!("a host is running on {shown}")).with_help("stop it first")
        );
    }
    let sql = "SELECT 1 FROM batches UNION ALL SELECT 1 FROM instances UNION ALL SELECT 1 FROM trail LIMIT 1";
    if database.finds(sql, &[])? {
        let error =
            Error::usage(format!("{shown} has been in use, and a move needs an empty store"));
        return Err(error.with_help("give `store` another `schema`"));
    }
    Ok(())
}

/// A file that is missing stays so, and its messages are suspended when their turn comes.
fn copy_file(source: &MessageBox, id: SegmentId, target: &MessageBox) -> Result<Option<Hold>> {
    let Some(file) = source.segments.open(id, 0..u64::MAX)? else { return Ok(None) };
    let (mut copy, mut buffer) = (target.segments.create()?, vec![0; 1 << 20]);
    loop {
        let read = file.read_at(copy.length, &mut buffer);
        match read.map_err(|error| source.segments.unread(id, error))? {
            0 => return copy.sync().map(|()| Some(copy.hold)),
            count => copy.write_all(&buffer[..count])?,
        }
    }
}

fn copy_rows(
    from: &Database,
    to: &Database,
    copies: &HashMap<SegmentId, Option<Hold>>,
) -> Result<()> {
    for table in TABLES {
        to.execute(&format!("DELETE FROM {table}"), &[])?;
        let mut sql = None;
        from.engine.query(&format!("SELECT * FROM {table}"), &[], &mut |record| {
            let mut values = record.0.to_vec();
            match table {
                "notes" => {
                    let (key, value, expires) = (record.get(0)?, record.get(1)?, record.get(2)?);
                    return to.keep(&Note { value, expires, ..Note::removal(key) }).map(|()| true);
                }
                "batches" => {
                    let copy = copies.get(&SegmentId(record.get(1)?)).and_then(Option::as_ref);
                    values[1] = copy.map_or(values[1], |hold| Value::Integer(hold.id.0));
                }
                _ => {}
            }
            let sql = sql.get_or_insert_with(|| {
                let places = Vec::from_iter((1..=values.len()).map(|own| format!("?{own}")));
                format!("INSERT INTO {table} VALUES ({})", places.join(", "))
            });
            to.execute(sql, &values).map(|()| true)
        })?;
    }
    [MOVED, log::POSITION].into_iter().try_for_each(|key| to.keep(&Note::removal(key.into())))?;
    // Tracking still names the batches that are gone, so their numbers must not come again.
    for table in ["batches", "queue"] {
        let last = from.value("SELECT seq FROM sqlite_sequence WHERE name = ?1", values![table])?;
        let sql = "SELECT setval(pg_get_serial_sequence(?1, 'id'), ?2)";
        to.execute(sql, values![table, last.unwrap_or(1_i64)])?;
    }
    // The embedded host's deliveries that were under way are those of a shift 0.
    to.execute(
        "INSERT INTO shifts SELECT port, 0, true, 0, NULL FROM backlog WHERE waiting + retrying > 0 ON CONFLICT DO NOTHING", &[])
}
