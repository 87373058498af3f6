//! Databases: rows polled into messages, and messages written as rows.

mod document;
#[cfg(feature = "postgres")]
mod postgres;
mod receiver;
mod sender;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statement;

use std::borrow::Cow;

#[cfg(feature = "postgres")]
pub(crate) use postgres::{PostgresLookup, StoreServer};
use receiver::SqlReceiver;
use sender::{SqlSender, Target};
use statement::Dialect;

use super::{Adapter, Address, Receiver, Rows, Sender, Settings};
use crate::error::{Error, ErrorKind, Result, printable};

/// PostgreSQL at `postgres://`, and SQLite at `sqlite://`, each with the feature of that name.
#[derive(Debug, Clone, Copy, Default)]
pub struct SqlAdapter;

impl Adapter for SqlAdapter {
    fn name(&self) -> &str {
        "SQL"
    }

    fn schemes(&self) -> &[&str] {
        &[
            #[cfg(feature = "postgres")]
            "postgres",
            #[cfg(feature = "postgres")]
            "postgresql",
            #[cfg(feature = "sqlite")]
            "sqlite",
        ]
    }

    fn receiver(&self, from: &Address, settings: &Settings<'_>) -> Result<Box<dyn Receiver>> {
        Ok(Box::new(SqlReceiver::new(database(from, settings)?, from, settings)?))
    }

    fn sender(&self, to: &Address, settings: &Settings<'_>) -> Result<Box<dyn Sender>> {
        if to.text().contains('{') {
            return Err(Error::usage("a database's address cannot hold a placeholder"));
        }
        Ok(Box::new(SqlSender::new(database(to, settings)?, settings)?))
    }
}

fn database(address: &Address, settings: &Settings<'_>) -> Result<Box<dyn Database>> {
    match address.scheme() {
        #[cfg(feature = "postgres")]
        "postgres" | "postgresql" => Ok(Box::new(postgres::Postgres::new(address, settings)?)),
        #[cfg(feature = "sqlite")]
        "sqlite" => Ok(Box::new(sqlite::Sqlite::new(address, settings)?)),
        other => Err(Error::usage(format!("this build has no database for {other}://"))),
    }
}

/// What differs between databases. Errors are of the kind `Io`, but for a row that is refused.
trait Database: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// How many transactions can write at once.
    fn writers(&self) -> usize;

    /// The first rows of a query, until the page is full.
    fn select(&self, query: &str) -> Result<Page>;

    /// In one transaction, runs `mark` for each row and then `check`. If that selects anything,
    /// it undoes all and gives false.
    fn mark(&self, mark: &str, rows: &[Values<'_>], check: (&str, &Values<'_>)) -> Result<bool>;

    /// Writes all the rows, or none.
    fn write(&self, target: &Target, rows: &Rows<'_>) -> Result<()>;
}

/// A value as its database has it, so that it finds its row again.
#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "sqlite"), expect(dead_code))]
enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, [u8]>),
    Blob(Vec<u8>),
    /// A message's body, which is text or bytes as its column needs.
    Body(&'a [u8]),
}

type Values<'a> = Vec<&'a Value<'a>>;

/// What a column's text stands for, where XML Schema spells its type in another way.
type Respelling = fn(&str) -> Option<Value<'static>>;

/// Rows that share a commit.
#[derive(Default)]
struct Page {
    columns: Vec<(String, Option<Respelling>)>,
    rows: Vec<Vec<Value<'static>>>,
    bytes: usize,
}

impl Page {
    fn push(&mut self, row: Vec<Value<'static>>) {
        let size = |value: &Value<'_>| match value {
            Value::Text(text) => text.len(),
            Value::Blob(bytes) => bytes.len(),
            _ => 0,
        };
        self.bytes += row.iter().map(size).sum::<usize>();
        self.rows.push(row);
    }

    fn is_full(&self) -> bool {
        self.bytes >= 8 << 20
    }
}

/// The error for a row that the database will not have.
fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::Record, format!("the database refused its row: {}", printable(cause)))
}
