//! Tables and views in a SQLite file, through one read-only connection.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::file::stamp;
use super::{Lookup, LookupRow, bare, failure, table_names};
use crate::error::{Error, Result, printable};
use crate::map::dotnet::format_double;
use crate::parallel::lock;

pub(super) struct Sqlite {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    connection: Option<Connection>,
    /// Of the file that the connection has open.
    stamp: u64,
    /// What SQLite last said, which also shows a commit that is only in the log.
    data_version: Option<i64>,
    version: u64,
}

impl Sqlite {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), state: Mutex::default() }
    }

    fn failure(&self, error: rusqlite::Error) -> Error {
        let cause = match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        };
        failure(format!("{}: {}", self.path.display(), printable(&cause)))
    }

    fn connection<'s>(&self, state: &'s mut State) -> Result<&'s Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let open = || Connection::open_with_flags(&self.path, flags);
        let connection = state.connection.take().map_or_else(open, Ok);
        Ok(state.connection.insert(connection.map_err(|error| self.failure(error))?))
    }
}

impl Lookup for Sqlite {
    fn find(&self, table: &str, column: &str, key: &str) -> Result<Option<LookupRow>> {
        let mut state = lock(&self.state);
        first_row(self.connection(&mut state)?, table, column, key)
            .map_err(|error| self.failure(error))
    }

    fn version(&self, _: &str) -> Result<u64> {
        let (mut state, stamp) = (lock(&self.state), stamp(&self.path)?);
        if stamp != state.stamp {
            // It may be another file.
            *state = State { stamp, version: state.version, ..State::default() };
        }
        let asked = self.connection(&mut state)?.prepare_cached("PRAGMA data_version");
        let said = asked.and_then(|mut own| own.query_row([], |row| row.get(0)));
        let said = said.map_err(|error| self.failure(error))?;
        state.version += u64::from(state.data_version.replace(said) != Some(said));
        Ok(state.version)
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn first_row(
    connection: &Connection,
    table: &str,
    column: &str,
    key: &str,
) -> rusqlite::Result<Option<LookupRow>> {
    // Without `t.`, SQLite would take an unknown column for a string.
    let prepare = |table| {
        let (table, column) = (quoted(table), quoted(bare(column)));
        connection.prepare_cached(&format!(
            "SELECT * FROM {table} t WHERE t.{column} IN (?1, ?2) LIMIT 1"
        ))
    };
    let [whole, last] = table_names(table);
    let mut statement = prepare(whole).or_else(|error| match whole != last {
        true if error.to_string().contains("no such table") => prepare(last),
        _ => Err(error),
    })?;
    // A column that has no declared type does not convert text to find an integer.
    let integer = key.parse::<i64>().ok().filter(|number| number.to_string() == key);
    let read = |row: &rusqlite::Row<'_>| {
        let names = row.as_ref().column_names().enumerate();
        names.map(|(at, name)| Ok((name.to_owned(), text_of(row.get_ref(at)?)))).collect()
    };
    statement.query_row((key, integer), read).optional()
}

fn text_of(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format_double(number),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into_owned(),
        ValueRef::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02X}")).collect(),
    }
}
