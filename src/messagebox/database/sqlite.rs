//! The embedded store's database.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, TransactionBehavior};
use smallvec::SmallVec;

use super::{Engine, Record, Value};
use crate::disk::{self, Access};
use crate::error::{Error, ErrorKind, Result};
use crate::messagebox::lease::LeaseId;
use crate::messagebox::{other_version, unwritten};

/// Covers the schema, the blocks, the tables and the notes.
const FORMAT_VERSION: i32 = 2;
/// "xslu".
const APPLICATION_ID: i32 = 0x7873_6c75;

pub(in crate::messagebox) struct Sqlite {
    connection: Connection,
    path: PathBuf,
    syncs: Cell<bool>,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite gives its other files the permissions of this one. Closing a file would drop the
        // process's locks on it, so one that exists is not opened.
        match disk::options(Access::Owner).create_new(true).open(path) {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
                return Err(unwritten(path, error));
            }
            _ => {}
        }
        let connection = Connection::open(path).map_err(|error| failure(path, error))?;
        connection.set_prepared_statement_cache_capacity(64);
        let mut sqlite = Self { connection, path: path.to_owned(), syncs: true.into() };
        match sqlite.prepare().map_err(|error| failure(path, error))? {
            (APPLICATION_ID, FORMAT_VERSION) => Ok(sqlite),
            (APPLICATION_ID, version) => {
                Err(other_version(path.display(), version.into(), FORMAT_VERSION.into()))
            }
            _ => Err(Error::usage(format!("{} is not a store of xsluice", path.display()))),
        }
    }

    /// Gives an empty database its schema. Returns whose it is, and its version.
    fn prepare(&mut self) -> rusqlite::Result<(i32, i32)> {
        let identify = |connection: &Connection| {
            let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                       FROM pragma_application_id, pragma_user_version";
            connection.query_row(sql, [], |row| <(i32, i32, i64)>::try_from(row))
        };
        self.connection.busy_timeout(Duration::from_secs(60))?;
        self.connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
             PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -16384",
        )?;
        if identify(&self.connection)? == (0, 0, 0) {
            self.connection
                .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
            let creation =
                self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if identify(&creation)? == (0, 0, 0) {
                creation.execute_batch(include_str!("sqlite.sql"))?;
                creation.pragma_update(None, "application_id", APPLICATION_ID)?;
                creation.pragma_update(None, "user_version", FORMAT_VERSION)?;
            }
            creation.commit()?;
        }
        identify(&self.connection).map(|(owner, version, _)| (owner, version))
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| failure(&self.path, error))
    }
}

impl Engine for Sqlite {
    fn query(
        &self,
        sql: &str,
        values: &[Value<'_>],
        each: &mut dyn FnMut(Record<'_>) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.checked(self.connection.prepare_cached(sql))?;
        let columns = statement.column_count();
        let mut rows =
            self.checked(statement.query(rusqlite::params_from_iter(values.iter().map(bound))))?;
        while let Some(row) = self.checked(rows.next())? {
            let value = |column| {
                Ok(match row.get_ref(column)? {
                    ValueRef::Null | ValueRef::Real(_) => Value::Null,
                    ValueRef::Integer(own) => Value::Integer(own),
                    ValueRef::Blob(own) => Value::Blob(own),
                    text => Value::Text(text.as_str()?),
                })
            };
            let record: SmallVec<[_; 16]> = self.checked((0..columns).map(value).collect())?;
            if !each(Record(&record))? {
                break;
            }
        }
        Ok(())
    }

    fn execute(&self, sql: &str, values: &[Value<'_>]) -> Result<()> {
        self.query(sql, values, &mut |_| Ok(true))
    }

    fn begin_reading(&self) -> Result<()> {
        self.execute("BEGIN", &[])
    }

    fn begin_writing(&self, _: Option<LeaseId>) -> Result<()> {
        self.execute("BEGIN IMMEDIATE", &[])
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", &[])
    }

    fn roll_back(&self) {
        _ = self.execute("ROLLBACK", &[]);
    }

    fn set_syncs(&self, syncs: bool) -> Result<()> {
        if self.syncs.get() != syncs {
            let level = if syncs { "FULL" } else { "NORMAL" };
            self.checked(self.connection.pragma_update(None, "synchronous", level))?;
            self.syncs.set(syncs);
        }
        Ok(())
    }

    fn shrink(&self) -> Result<()> {
        self.set_syncs(true)?;
        self.execute("PRAGMA incremental_vacuum", &[])?;
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)", &[])
    }
}

fn bound<'a>(value: &Value<'a>) -> ValueRef<'a> {
    match *value {
        Value::Null => ValueRef::Null,
        Value::Integer(own) => ValueRef::Integer(own),
        Value::Text(own) => ValueRef::Text(own.as_bytes()),
        Value::Blob(own) => ValueRef::Blob(own),
    }
}

fn failure(path: &Path, error: rusqlite::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot use the store's database {}: {error}", path.display()),
    )
}
