//! SQLite. Each transaction opens the file anew, so that it may be replaced between two.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, TransactionBehavior, params_from_iter};

use super::{Database, Dialect, Page, Target, Value, Values, refusal};
use crate::adapter::{Address, Rows, Settings};
use crate::error::{Error, ErrorKind, Result, printable};

pub(super) struct Sqlite {
    path: PathBuf,
    /// How long another's lock is waited for.
    timeout: Duration,
}

impl Sqlite {
    pub fn new(address: &Address, settings: &Settings<'_>) -> Result<Self> {
        let (_, path) = address.text().split_once("://").unwrap_or_default();
        if path.is_empty() {
            return Err(Error::usage("the address must be sqlite://PATH"));
        }
        let timeout = settings.time_limit("timeout", Duration::from_secs(60))?;
        // SQLite counts it in 31 bits of milliseconds.
        Ok(Self {
            path: settings.path_to(path)?,
            timeout: timeout.min(Duration::from_secs(1 << 21)),
        })
    }

    /// `action` completes "cannot …".
    fn with<T>(
        &self,
        action: &str,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let outcome = Connection::open_with_flags(&self.path, flags).and_then(|mut connection| {
            connection.busy_timeout(self.timeout).and_then(|()| work(&mut connection))
        });
        outcome.map_err(|error| {
            let cause = match error {
                rusqlite::Error::SqlInputError { msg, .. } => msg,
                other => other.to_string(),
            };
            let message = format!("cannot {action} in {}: {cause}", self.path.display());
            Error::new(ErrorKind::Io, printable(&message))
        })
    }
}

impl Database for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn writers(&self) -> usize {
        1
    }

    fn select(&self, query: &str) -> Result<Page> {
        self.with("run `query`", |connection| {
            let mut statement = connection.prepare(query)?;
            let columns = statement.column_names().map(|name| (name.to_owned(), None)).collect();
            let (mut page, mut rows) = (Page { columns, ..Page::default() }, statement.query([])?);
            while !page.is_full()
                && let Some(row) = rows.next()?
            {
                let values = (0..page.columns.len()).map(|at| row.get_ref(at).map(owned));
                page.push(values.collect::<rusqlite::Result<_>>()?);
            }
            Ok(page)
        })
    }

    fn mark(&self, mark: &str, rows: &[Values<'_>], check: (&str, &Values<'_>)) -> Result<bool> {
        self.with("run `mark`", |connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut statement = transaction.prepare(mark)?;
            rows.iter().try_for_each(|row| run(&mut statement, row))?;
            drop(statement);
            let is_selected = transaction.prepare(check.0)?.exists(params_from_iter(check.1))?;
            if is_selected { Ok(false) } else { transaction.commit().map(|()| true) }
        })
    }

    fn write(&self, target: &Target, rows: &Rows<'_>) -> Result<()> {
        self.with("write rows", |connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut statement = transaction.prepare(&target.statement)?;
            let written = rows.iter().try_for_each(|row| run(&mut statement, target.values(row)));
            drop(statement);
            match written.and_then(|()| transaction.commit()) {
                Err(error) if blames_row(&error) => Ok(Err(refusal(&error.to_string()))),
                outcome => outcome.map(Ok),
            }
        })?
    }
}

/// Whatever the statement gives is dropped.
fn run(
    statement: &mut rusqlite::Statement<'_>,
    values: impl IntoIterator<Item: ToSql>,
) -> rusqlite::Result<()> {
    let mut results = statement.query(params_from_iter(values))?;
    while results.next()?.is_some() {}
    Ok(())
}

/// Once a statement is prepared, an error with no code of its own is a function's, about a value.
fn blames_row(error: &rusqlite::Error) -> bool {
    use ErrorCode::{ConstraintViolation, TooBig, TypeMismatch, Unknown};
    matches!(error.sqlite_error_code(), Some(ConstraintViolation | TooBig | TypeMismatch | Unknown))
}

fn owned(value: ValueRef<'_>) -> Value<'static> {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(text) => Value::Text(text.to_vec().into()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.to_vec()),
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Real(number) => ValueRef::Real(*number),
            Self::Text(text) => ValueRef::Text(text),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
            Self::Body(text) if str::from_utf8(text).is_ok() && !text.contains(&0) => {
                ValueRef::Text(text)
            }
            Self::Body(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(parameter)
    }
}
